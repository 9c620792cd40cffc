//! Each kernel that a language model adds to the layers, with a small valid call.

use super::layers::{ONE, layer};
use super::subjects::{Subject, bits, buffers, floats};

/// Q4_0 in rows of 32 columns, whose fifth word has the scale.
const Q4_0: [(&str, u32); 7] = [
    ("format", 4),
    ("planes", 1),
    ("patches", 4),
    ("high_start", 0),
    ("scales_start", 4),
    ("factors_start", 0),
    ("stride", 5),
];

pub(super) fn kernels() -> Vec<Subject> {
    [linear(), by_sequence(), decoding(), sampling()].into_iter().flatten().collect()
}

/// Two strips. Each half of a word is a small number.
fn weights() -> Vec<u32> {
    floats(40).into_iter().map(|word| (word & 0x0fff_0fff) | 0x1000_1000).collect()
}

/// Three rows of `x`, and seven of the weights.
fn linear() -> Vec<Subject> {
    let project = |files: &str, workgroups, own: &[_]| {
        let buffers = buffers! {
            part: [3, 7, 0, 0, 0, 7, ONE, 4, 0], x: floats(3 * 32), weights: weights(), gate: weights(),
            bias: floats(7), residual: floats(3 * 7), y: floats(3 * 7), norm: floats(32),
        };
        let shared = [("activation", 0), ("has_bias", 1), ("has_residual", 1), ("lanes", 16)];
        let files = format!("activate linear/patch linear/linear {files}");
        layer(&files, "main", workgroups, &[&Q4_0, &shared[..], own].concat(), buffers)
    };
    let few = [("has_gate", 1), ("has_norm", 1), ("strips", 1), ("inputs", 2)];
    let picked = buffers! { picking: [0, 7, 9, 30, 0, 0], ids: [6, 8, 1], weights: weights(), y: floats(90) };
    vec![
        project("linear/few", [2, 2, 1], &few),
        project("linear/tile linear/tiled", [1; 3], &[("has_gate", 0)]),
        layer("ids linear/patch linear/embed", "main", [3, 1, 1], &Q4_0, picked),
    ]
}

/// Two sequences, with three positions each of two heads of 4 channels.
fn by_sequence() -> Vec<Subject> {
    let kernel = |file: &str, own: &[_]| {
        let buffers = buffers! {
            extent: [3, 8], length_or_start: [0], lengths: [2, 0], turns: floats(5 * 4),
            from_x: [0, 8], to_y: [0, 8], x: floats(48), y: floats(48),
            places: [0, 8, 0, 0, 0, 8, 0, 0, 0, 5, 0, 0], k: floats(48), v: floats(48),
            keys: floats(80), values: floats(80), key_counts: [0; 2],
            place: [0, 8], shares: floats(96), gradient: floats(48),
        };
        let shared =
            [("head_width", 4), ("has_lengths", 1), ("has_turns", 1), ("is_interleaved", 0)];
        let files = format!("ids lengths by_sequence rotary/turns {file}");
        layer(&files, "main", [1, 2, 2], &[&shared, own].concat(), buffers)
    };
    vec![
        kernel("rotary/rotate", &[("is_backward", 0), ("asserts", 1)]),
        kernel("attention/append", &[]),
        kernel("attention/groups", &[("group_size", 2)]),
    ]
}

/// Three query heads of 12 channels share their keys. There are 40, which is three tiles of a
/// smaller workgroup, in two parts.
fn decoding() -> Vec<Subject> {
    let kernel = |files: &str, workgroups, own: &[_]| {
        let buffers = buffers! {
            sizes: [3, 1, 40, ONE, 1, 1, 0, 36, 48, 60, 0, 0, 0], filled: [39], key_counts: [0],
            qkv: floats(60), keys: floats(480), values: floats(480), mask: [1; 40], turns: floats(480),
            out: floats(36), new_parts: [0; 144], splits: [2], parts: floats(144),
        };
        let files = format!("exponentials attention/partials {files}");
        let mut subject =
            layer(&files, "main", workgroups, &[&[("quads", 3)], own].concat(), buffers);
        subject.program.text = subject.program.text.replace("LANES = 256u", "LANES = 64u");
        subject
    };
    let flags = [
        ("head_width", 12),
        ("heads_at_once", 3),
        ("teams", 1),
        ("is_interleaved", 1),
        ("has_turns", 1),
        ("has_mask", 1),
        ("has_key_counts", 0),
        ("has_new_parts", 1),
    ];
    let decode = kernel("rotary/turns attention/decode", [1, 1, 2], &flags);
    vec![decode, kernel("attention/merge", [3, 1, 1], &[])]
}

/// Two rows of 300 logits, in two spans of a shorter run.
fn sampling() -> Vec<Subject> {
    let stage = |file: &str, workgroups, measures| {
        let search = [bits(&[1.25, 200.0]), vec![0, (1 << 22) - 1, 0]].concat();
        let buffers = buffers! {
            settings: [300, 0, 0, 0, ONE, 40, ONE, 0, 2], length_or_start: [0], lengths: [0], logits: floats(600),
            summaries: [ONE, 7, ONE, ONE, 0].repeat(4), searches: search.repeat(2), histograms: [1; 4096], tokens: [0; 2],
        };
        let flags = [
            ("measures", measures),
            ("is_greedy", 0),
            ("weighs", 0),
            ("is_low_digit", 0),
            ("has_lengths", 0),
            ("has_searches", 1),
            ("has_histograms", 1),
        ];
        let files = format!(
            "../float/scramble ids lengths exponentials row_reduce sample/common sample/{file}"
        );
        let mut subject = layer(&files, "main", workgroups, &flags, buffers);
        subject.program.text = subject.program.text.replace("RUN = 8u", "RUN = 1u");
        subject
    };
    vec![
        stage("summarise", [2, 2, 1], 0),
        stage("begin", [2, 1, 1], 1),
        stage("tally", [2, 2, 1], 0),
        stage("narrow", [2, 1, 1], 0),
        stage("pick", [2, 1, 1], 0),
    ]
}
