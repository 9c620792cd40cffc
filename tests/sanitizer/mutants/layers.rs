//! Each kernel of the layers that train, with a small valid call. The model has no cooperative matrices.

use super::subjects::{Subject, bits, buffers, floats};

pub(super) const ONE: u32 = 1f32.to_bits();

type Buffers = Vec<(&'static str, Vec<u32>)>;

/// `files` come after `element.wgsl`.
pub(super) fn layer(
    files: &str,
    entry: &'static str,
    workgroups: [u32; 3],
    overrides: &[(&'static str, u32)],
    buffers: Buffers,
) -> Subject {
    let files = format!("element {files}");
    let mut subject = Subject::new("kernels/src/layers", &files, entry, workgroups, buffers);
    subject.program.overrides =
        overrides.iter().map(|&(name, value)| (name, value.into())).collect();
    subject
}

pub(super) fn layers() -> Vec<Subject> {
    [by_element(), by_row(), products(), attention()].into_iter().flatten().collect()
}

fn by_element() -> Vec<Subject> {
    let activation = |entry| {
        let buffers = buffers! { x: floats(2100), y: floats(2100), gradient: floats(2100) };
        layer("activate activation", entry, [2, 1, 1], &[("activation", 4)], buffers)
    };
    // A band is made of 4 rows, in 2 shares.
    let column_sums = |entry, bands, overrides: &[_]| {
        let buffers = buffers! {
            size: [7, 40, 0, 0, 0], values: floats(7 * 40), x: floats(7 * 40), spreads: floats(14),
            bands: floats(2 * 40), band_sums: floats(7 * 40), sums: floats(40),
        };
        let mut subject = layer("column_sums", entry, [2, bands, 1], overrides, buffers);
        let text = &mut subject.program.text;
        *text = text.replace("SHARES = 8u", "SHARES = 2u").replace("RUN = 32u", "RUN = 2u");
        subject
    };
    // This part of the table has the rows 1 and 2 of four, of 5 columns.
    let embedding = |entry, height, overrides: &[_]| {
        let buffers = buffers! {
            part: [1, 2, 4, 5, 0, 0, 0, 0, 4], ids: [2, 0, 3, 2], table: floats(10), y: floats(20),
            new_links: [0; 6], links: [3, 4, 4, 4, 4, 0], dy: floats(20), d_table: floats(10),
            carried: floats(10),
        };
        layer("ids embedding", entry, [1, height, 1], overrides, buffers)
    };
    vec![
        activation("forward"),
        activation("backward"),
        column_sums("sum_bands", 2, &[("has_x", 1), ("has_spreads", 1)]),
        column_sums("finish", 1, &[("accumulates", 1)]),
        embedding("forward", 4, &[("accumulates", 1)]),
        embedding("link", 1, &[]),
        embedding("backward", 2, &[("has_carried", 0)]),
    ]
}

/// Two rows of 70. To give those two segments, a segment is made shorter.
fn by_row() -> Vec<Subject> {
    let by_row = |file: &str, entry, segments: u32, run, flags: &[_]| {
        let buffers = buffers! {
            piece: [0, 0, run], reductions: floats(4 * 2 * 5), epsilon: [ONE], factor: [ONE],
            loss_scale: [ONE], targets: [3, 68], losses: floats(2), spreads: floats(4),
            weight: floats(70), bias: floats(70), x: floats(140), y: floats(140), dy: floats(140),
            dx: floats(140), residual: floats(140), logits: floats(140), probabilities: floats(140),
            gradient: floats(140),
        };
        let shape = [("segments", segments), ("width", 70), ("has_reductions", segments - 1)];
        let (shape, workgroups) =
            if entry == "merge" { (&shape[..1], 2) } else { (&shape[..], 2 * segments) };
        let files = format!("ids row_reduce by_row exponentials {file}");
        let mut subject =
            layer(&files, entry, [workgroups, 1, 1], &[shape, flags].concat(), buffers);
        if segments > 1 {
            subject.program.text = subject.program.text.replace("1u << 19u", "LANES");
        }
        subject
    };
    vec![
        by_row("softmax", "forward", 1, 3, &[]),
        by_row("softmax", "backward", 2, 0, &[]),
        by_row("softmax", "backward", 2, 3, &[]),
        by_row("softmax", "merge", 2, 0, &[]),
        by_row("cross_entropy", "backward", 1, 3, &[("has_loss_scale", 1)]),
        by_row("norm", "forward", 1, 3, &[("centred", 1), ("has_bias", 1)]),
        by_row("norm", "backward", 1, 3, &[("centred", 1), ("has_residual", 1)]),
    ]
}

/// 6 × 17 by 17 × 7, which takes a tile two turns of its loop. With 8 columns, the rows are quads.
fn products() -> Vec<Subject> {
    let product = |file: &str, workgroups, columns: u32, earlier_sums: u32| {
        let is_quads = u32::from(columns == 8);
        let c_stride = if columns == 8 { 2 } else { columns };
        let sizes = [6, 17, columns, 2, ONE, 0, 17, 0, earlier_sums, 1, 0, 0];
        let places = [[0, 17, 0, 0], [0, columns, 0, 0], [0, c_stride, 0, 0]].concat();
        let rows_of = |rows: u32| floats((rows * columns) as usize);
        let buffers = buffers! {
            product: [&sizes[..], &places].concat(), a: floats(6 * 17), b: rows_of(17),
            b_quads: rows_of(17), bias: rows_of(1), residual: rows_of(6), c: rows_of(6), c_quads: rows_of(6),
            carried: floats(earlier_sums as usize * 6 * 8),
        };
        let overrides = [
            ("a_is_transposed", 0),
            ("b_is_transposed", 0),
            ("accumulates", 1),
            ("activation", 0),
            ("has_bias", 1),
            ("has_residual", 1),
            ("has_carried", 1),
            ("has_b_quads", is_quads),
            ("has_c", 1 - is_quads),
            ("has_c_quads", is_quads),
        ];
        let files = format!("activate matmul/product matmul/loads matmul/{file}");
        layer(&files, "main", [1, workgroups, 1], &overrides, buffers)
    };
    vec![
        product("tiled", 1, 8, 1),
        product("row", 6, 7, 1),
        product("direct", 1, 7, 1),
        product("parts", 1, 7, 2),
    ]
}

/// One sequence of 9 positions, with one head of 3 channels.
fn attention() -> Vec<Subject> {
    let shared = || {
        buffers! {
            stretch: [0, 0, 0, 9, 0, 0, 3], q: floats(27), k: floats(27), v: floats(27), mask: [1; 9],
            out: floats(27), dy: floats(27), y: floats(27), log_sums: floats(9), carried: [0; 24],
            key_counts: [9],
        }
    };
    let flags = [("head_width", 3), ("has_mask", 1), ("has_carried", 0)];
    let tiled = |pass: &str, overrides: &[_]| {
        let sizes =
            [[9, 9, 1, ONE], [0, 0, 0, 1], [0, 3, 0, 0], [0, 3, 0, 0], [0, 3, 0, 0], [0, 3, 0, 0]];
        let own = buffers! { sizes: sizes.concat(), summaries: bits(&[2.0; 18]) };
        let files = format!(
            "exponentials attention/stretch attention/tiles attention/not_finite \
             attention/portable attention/{pass}"
        );
        let overrides = [&flags, &[("causal", 1)][..], overrides].concat();
        let mut subject = layer(&files, "main", [1, 1, 2], &overrides, [shared(), own].concat());
        // The least that has several tiles, and several invocations on each side of one.
        subject.program.text = subject.program.text.replace("SIDE = 16u", "SIDE = 2u");
        subject
    };
    let summaries = [shared(), buffers! { starts: [0, 0], summaries: floats(18) }].concat();
    vec![
        tiled("forward", &[("has_log_sums", 1), ("has_key_counts", 0)]),
        tiled("backward", &[("wanted", 1)]),
        layer("attention/summaries", "main", [1; 3], &flags[..1], summaries),
    ]
}
