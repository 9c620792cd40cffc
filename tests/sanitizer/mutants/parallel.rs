//! Each kernel of `parallel` as it is with no subgroups, with a small valid call.

use super::subjects::{Subject, buffers};

const SUMS: &str = "stretches workgroup/sums workgroup/portable";

/// The flags in `set` are true.
fn kernel(
    files: &str,
    workgroups: [u32; 3],
    set: &[&'static str],
    buffers: Vec<(&str, Vec<u32>)>,
) -> Subject {
    let mut subject = Subject::new("kernels/src/parallel", files, "main", workgroups, buffers);
    subject.program.overrides = set.iter().map(|&flag| (flag, 1.0)).collect();
    subject
}

fn words(len: u32) -> Vec<u32> {
    (0..len).map(|index| index.wrapping_mul(0x9e37_79b9) >> 16).collect()
}

/// A sort's tile and 16 more. Their two lowest bits are the digit.
fn keys() -> Vec<u32> {
    (0..3600).collect()
}

pub(super) fn kernels() -> Vec<Subject> {
    let sum = kernel(
        &format!("{SUMS} reduce/sum"),
        [2, 1, 1],
        &["has_count"],
        buffers! { tiles_each: [1], count: [1900], x: words(1900), sums: [0; 2] },
    );
    let extreme = kernel(
        "stretches order reduce/extreme",
        [2, 1, 1],
        &["has_count", "is_float", "has_origins", "has_places"],
        buffers! {
            tiles_each: [1], count: [2100], x: words(2100), order: [0, 0], identity: [0],
            origins: words(2100), extremes: [0; 2], places: [0; 2],
        },
    );
    let scan = kernel(
        &format!("{SUMS} carry scan"),
        [2, 1, 1],
        &["has_count", "has_stretch_sums", "has_total", "is_inclusive"],
        buffers! {
            tiles_each: [2], count: [3700], x: words(3700), stretch_sums: [5, 6],
            sums: [0; 3700], total: [0],
        },
    );
    let mark = kernel(
        &format!("{SUMS} compact/mark"),
        [2, 1, 1],
        &["has_count"],
        buffers! { tiles_each: [1], count: [8300], x: words(8300), marks: [0; 512], sums: [0; 2] },
    );
    let mut keep = kernel(
        &format!("{SUMS} carry compact/keep"),
        [2, 1, 1],
        &["has_count", "has_stretch_sums"],
        buffers! {
            tiles_each: [1], count: [8300], x: words(8300), marks: [[5; 260].as_slice(), &[0; 252]].concat(),
            stretch_sums: [512, 8], kept_len: [0], kept: [0; 516],
        },
    );
    keep.program.overrides.push(("keeps_indices", 0.0));
    let mut gather = kernel(
        "compact/gather",
        [2, 1, 1],
        &[],
        buffers! {
            tiles_each: [1], kept_len: [201], indices: Vec::from_iter(0..201), x: words(302), kept: [0; 302],
        },
    );
    gather.program.overrides.push(("halves_each", 3.0));

    let histogram = kernel(
        "stretches order sort/digit sort/histogram",
        [1, 1, 1],
        &["has_count"],
        buffers! {
            tiles_each: [2], count: [3600], x: keys(), order: [0, 0], digit: [0, 3],
            counts: [0; 256], before_tile: [0; 512],
        },
    );
    let copy = kernel(
        "stretches sort/copy",
        [2, 1, 1],
        &["has_count"],
        buffers! { tiles_each: [1], count: [2100], x: words(2100), copy: [0; 2100] },
    );
    vec![sum, extreme, scan, mark, keep, gather, histogram, copy]
}

/// It is not mutated. Its places pass through atomics, so which fault a mistake leads to depends on
/// the schedule, and a missing barrier between those is no race.
pub(super) fn scatter() -> Subject {
    let for_digits = |four: [u32; 4]| [four.as_slice(), &[0; 252]].concat();
    kernel(
        &format!("{SUMS} order sort/digit sort/rank sort/scatter"),
        [2, 1, 1],
        &["has_count", "has_values", "has_sorted_values"],
        buffers! {
            tiles_each: [2], count: [3600], x: keys(), order: [0, 0], digit: [0, 3], values: keys(),
            starts: for_digits([0, 900, 1800, 2700]),
            before_tile: [for_digits([0; 4]), for_digits([896; 4])].concat(),
            sorted_keys: [0; 3600], sorted_values: [0; 3600],
        },
    )
}
