//! Each of our kernels but the layers and `parallel`, with a small valid call.
//!
//! Where a kernel allows it, the call has two workgroups or more, and sizes that do not fill the
//! last. Without those, a guard would have nothing to do.

use std::path::Path;

use super::edits::without_comments;
use oracle::model::{Call, Program};

pub(super) struct Subject {
    /// The last of its files, and its entry point.
    pub(super) name: String,
    pub(super) program: Program,
    pub(super) call: Call,
}

/// Pairs of a binding's name and its words.
macro_rules! buffers {
    ($($name:ident: $words:expr),* $(,)?) => {
        vec![$((stringify!($name), Vec::from($words))),*]
    };
}
pub(super) use buffers;

const INACTIVE: u32 = u32::MAX;

impl Subject {
    /// `files` are the names of shaders in `folder`, with spaces between.
    pub(super) fn new(
        folder: &str,
        files: &str,
        entry: &'static str,
        workgroups: [u32; 3],
        buffers: Vec<(&str, Vec<u32>)>,
    ) -> Self {
        // Tests run in their package's folder.
        let read = |file| {
            std::fs::read_to_string(Path::new("../..").join(folder).join(format!("{file}.wgsl")))
        };
        let text: String = files.split(' ').map(|file| read(file).unwrap()).collect();
        let buffers = buffers.into_iter().map(|(name, words)| (name.into(), words)).collect();
        Self {
            name: format!("{}.wgsl, `{entry}`", files.rsplit(' ').next().unwrap()),
            program: Program { entry, ..Program::new(without_comments(&text)) },
            call: Call::new(workgroups, buffers),
        }
    }
}

pub(super) fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

/// Floats between 0.25 and 1.25.
pub(super) fn floats(len: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| (0.25 + rng.f32()).to_bits()).collect()
}

pub(super) fn kernels() -> Vec<Subject> {
    let kernel = |files, entry, width, buffers| {
        Subject::new("kernels/src", files, entry, [width, 1, 1], buffers)
    };

    let mut arena_squares = kernel(
        "float/bits tiling/vec4 arena/tile_index norm/totals norm/squares optimiser/inactive optimiser/flat",
        "main",
        2,
        buffers! {
            bins: [0; 80], peaks: [0, 0], origin: [0, 5, 2], tile_index: [1, 17, 0],
            any_inactive: [1], group_of: [INACTIVE, 0], gradients: quarters(17 * 1024),
        },
    );
    arena_squares.program.overrides.push(("may_saturate", 1.0));

    let mut columns = kernel(
        "columns/block columns/words",
        "main",
        2,
        buffers! {
            block: [1100, 11, 2, 13, 1, 12], src: floats(1300), dst: floats(1200),
        },
    );
    columns.program.text += "alias Word = u32;";

    let clipping = [0, 1, 1f32.to_bits()];
    let bins: Vec<_> =
        (0..128).map(|bin| if (38..42).contains(&bin) { 100 + bin } else { 0 }).collect();
    let totals = |peak| [bins.clone(), bits(&[peak, 0.0])].concat();

    let group =
        [bits(&[0.01, 0.99, 0.1, 0.999, 0.001, -0.105, -0.001, 1e-8, 1e30, 1.0]), vec![0]].concat();
    let coefficients = |live, amsgrad| {
        [
            vec![live, amsgrad],
            bits(&[1.0, 0.5, 0.99, 0.1, 0.999, 0.001, 0.1, 30.0, 1e-8, 1e30]),
            vec![7],
        ]
        .concat()
    };
    let update = |entry| {
        let files =
            "tiling/scalar float/bits arena/tile_index adamw/tables adamw/arithmetic adamw/update";
        kernel(
            files,
            entry,
            5,
            buffers! {
                origin: [0, 1, 2], tile_index: [1, 2, 0],
                coefficients: [coefficients(0, 0), coefficients(1, 1)].concat(),
                gradients: floats(1100), weights: floats(1100),
                exp_avg: floats(1100), exp_avg_sq: floats(1100), max_exp_avg_sq: floats(1100),
            },
        )
    };

    let mut accumulate = kernel(
        "float/bits float/halves elementwise/each_word elementwise/accumulate",
        "each_word",
        2,
        buffers! { factor: bits(&[0.5]), src: floats(550), dst: floats(1100) },
    );
    accumulate.program.overrides = vec![("src_format", 2.0), ("dst_format", 0.0), ("has_src", 1.0)];

    let mut too_large = kernel(
        "float/bits float/halves arena/tile_index optimiser/master",
        "main",
        2,
        buffers! {
            origin: [0, 1, 2], tile_index: [1, 2, 0], master: bits(&[1e5; 2048]), too_large: [0, 0],
        },
    );
    too_large.program.overrides = vec![("copy_format", 1.0)];

    vec![
        columns,
        kernel(
            "columns/block columns/halves",
            "main",
            2,
            buffers! { block: [2200, 11, 2, 13, 1, 12], src: floats(1300), dst: floats(1200) },
        ),
        accumulate,
        too_large,
        kernel(
            "float/bits tiling/scalar norm/totals norm/squares norm/tensors",
            "main",
            2,
            buffers! {
                bins: [0; 80], peaks: [0, 0],
                sources: [[300, 0, 1, 0], [70, 1, 2, 0], [0; 4], [0; 4], [0; 4], [0; 4]].concat(),
                a: quarters(300), b: quarters(70), c: [0], d: [0], e: [0], f: [0],
            },
        ),
        arena_squares,
        kernel(
            "float/bits norm/totals norm/measurement norm/measure norm/finish",
            "main",
            1,
            buffers! { clipping: clipping, totals: totals(2.0), measurement: [0; 3] },
        ),
        // So large a peak makes the first invocation read the histories.
        kernel(
            "float/bits float/scramble norm/totals norm/measurement norm/measure optimiser/inactive \
             optimiser/outcome optimiser/gate adamw/tables adamw/prepare",
            "main",
            1,
            buffers! {
                clipping: [0; 3], totals: totals(4e19), is_sharded: [0], rounds_moments: [0],
                policy: [bits(&[2.0, 0.5]), vec![100, 0, 1, 2]].concat(), progress: bits(&[1.0, 0.0, 0.0]),
                groups: group, group_of: [0, INACTIVE, 0, 0, INACTIVE],
                outcome: [0; 6], histories: [0; 10], coefficients: [0; 65],
            },
        ),
        update("plain"),
        update("amsgrad"),
    ]
}

/// Floats whose squares add up exactly, so that the bins do not depend on how a device rounds.
fn quarters(len: usize) -> Vec<u32> {
    (0..len).map(|index| ((index % 11) as f32 / 4.0).to_bits()).collect()
}
