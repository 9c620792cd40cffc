//! Removes each barrier of this repository's kernels in turn.

use super::{Options, analysis_of};
use crate::source::{Piece, Source};

/// An entry point that has a barrier.
struct Case {
    /// The files that it needs beside the mutated one.
    others: &'static [&'static str],
    mutated: &'static str,
    entry: &'static str,
    one_workgroup: bool,
}

const PRODUCT: &[&str] = &[
    "kernels/src/layers/element",
    "kernels/src/layers/activate",
    "kernels/src/layers/matmul/product",
    "kernels/src/layers/matmul/loads",
];

const MAIN: Case = Case { others: &[], mutated: "", entry: "main", one_workgroup: false };

const CASES: [Case; 7] = [
    Case {
        others: &[
            "kernels/src/float/bits",
            "kernels/src/tiling/vec4",
            "kernels/src/norm/totals",
            "kernels/src/norm/tensors",
        ],
        mutated: "kernels/src/norm/squares",
        ..MAIN
    },
    Case {
        others: &[
            "kernels/src/float/bits",
            "kernels/src/norm/totals",
            "kernels/src/norm/measurement",
            "kernels/src/norm/finish",
        ],
        mutated: "kernels/src/norm/measure",
        one_workgroup: true,
        ..MAIN
    },
    Case {
        others: &[
            "kernels/src/norm/totals",
            "kernels/src/float/bits",
            "kernels/src/float/scramble",
            "kernels/src/norm/measurement",
            "kernels/src/norm/measure",
            "kernels/src/optimiser/inactive",
            "kernels/src/optimiser/outcome",
            "kernels/src/adamw/tables",
            "kernels/src/adamw/prepare",
        ],
        mutated: "kernels/src/optimiser/gate",
        one_workgroup: true,
        ..MAIN
    },
    Case {
        others: &[
            "kernels/src/layers/element",
            "kernels/src/layers/by_row",
            "kernels/src/layers/exponentials",
            "kernels/src/layers/norm",
        ],
        mutated: "kernels/src/layers/row_reduce",
        entry: "forward",
        ..MAIN
    },
    Case { others: PRODUCT, mutated: "kernels/src/layers/matmul/row", ..MAIN },
    Case { others: PRODUCT, mutated: "kernels/src/layers/matmul/tiled", ..MAIN },
    Case { mutated: "wgpu-barrier/src/probe/checks", entry: "reduce", ..MAIN },
];

/// Each way to wait, and what is left of it without the wait.
const BARRIERS: [(&str, &str); 2] = [("workgroupBarrier();", ""), ("workgroupUniformLoad(", "*(")];

fn read(file: &str) -> String {
    std::fs::read_to_string(format!("../{file}.wgsl")).unwrap()
}

impl Case {
    fn races_with(&self, mutated_text: &str) -> bool {
        let others = self.others.iter().map(|&file| Piece::new(file, read(file)));
        let own = [Piece::new(self.mutated, mutated_text)];
        let source = Source::join(others.chain(own));
        let options = Options { one_workgroup: self.one_workgroup, ..Options::default() };
        !analysis_of(&source, Some(self.entry), options).races.witnesses().is_empty()
    }
}

#[test]
fn at_least_four_in_five_removed_barriers_are_found() {
    let mut mutants = 0;
    let mut missed = Vec::new();
    for case in CASES {
        let text = read(case.mutated);
        assert!(!case.races_with(&text), "{} races as it is", case.mutated);
        let mutants_before = mutants;
        for (barrier, without) in BARRIERS {
            for (offset, _) in text.match_indices(barrier) {
                mutants += 1;
                let mut mutant = text.clone();
                mutant.replace_range(offset..offset + barrier.len(), without);
                if !case.races_with(&mutant) {
                    missed.push(format!("{}:{}", case.mutated, text[..offset].lines().count()));
                }
            }
        }
        assert!(mutants > mutants_before, "{} has no barrier", case.mutated);
    }
    assert!(5 * missed.len() <= mutants, "missed {missed:?} of {mutants}");
}
