//! Removes each barrier of this repository's kernels in turn.

use crate::find::find;
use crate::reflect::Shader;
use crate::source::{Piece, Source};

/// The files and entry point of each kernel that has a barrier. The last file is the one mutated.
const KERNELS: &[(&[&str], &str)] = &[
    (
        &[
            "kernels/src/tiling/vec4",
            "kernels/src/norm/totals",
            "kernels/src/norm/tensors",
            "kernels/src/norm/squares",
        ],
        "main",
    ),
    (&["kernels/src/norm/totals", "kernels/src/norm/clip", "kernels/src/norm/measure"], "finish"),
    (
        &[
            "kernels/src/norm/totals",
            "kernels/src/norm/measure",
            "kernels/src/adamw/tables",
            "kernels/src/adamw/prepare",
        ],
        "main",
    ),
    (&["examples/src/layers/layer_norm", "examples/src/layers/row_reduce"], "forward"),
    (&["examples/src/layers/column_sums"], "main"),
    (&["examples/src/layers/matmul"], "main"),
    (&["wgpu-barrier/src/probe/checks"], "reduce"),
];

/// Each way to wait, and what is left of it without the wait.
const BARRIERS: [(&str, &str); 2] = [("workgroupBarrier();", ""), ("workgroupUniformLoad(", "*(")];

#[test]
fn at_least_four_in_five_removed_barriers_are_found() {
    let (mut mutants, mut missed) = (0, Vec::new());
    for &(files, entry) in KERNELS {
        let read = |file| std::fs::read_to_string(format!("../{file}.wgsl")).unwrap();
        let (last, others) = files.split_last().unwrap();
        let is_racy = |text: String| {
            let pieces = others.iter().map(read).chain([text]).map(|text| Piece::new("", text));
            let one_workgroup = last.ends_with("measure") || last.ends_with("prepare");
            let source = Source::join(pieces);
            let shader = Shader::parse(&source).unwrap();
            !find(&shader.entry_point(Some(entry)).unwrap(), one_workgroup).races.is_empty()
        };
        let (text, before) = (read(last), mutants);
        assert!(!is_racy(text.clone()), "{last}");
        for (barrier, without) in BARRIERS {
            for (at, _) in text.match_indices(barrier) {
                mutants += 1;
                if !is_racy([&text[..at], without, &text[at + barrier.len()..]].concat()) {
                    missed.push(format!("{last}:{}", text[..at].lines().count()));
                }
            }
        }
        assert!(mutants > before, "{last} has no barrier");
    }
    assert!(5 * missed.len() <= mutants, "missed {missed:?} of {mutants}");
}
