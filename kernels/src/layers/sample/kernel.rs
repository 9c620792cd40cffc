//! The sampler's one kernel, and the steps in which it is run.

use wgpu_barrier::{Kernel, Read, Variable, WgslType, Write};

#[derive(Clone, Copy, WgslType)]
pub(super) struct Settings {
    pub(super) vocabulary: u32,
    pub(super) first_row: u32,
    pub(super) logits_start: u32,
    pub(super) tokens_start: u32,
    pub(super) temperature: f32,
    pub(super) top_k: u32,
    pub(super) top_p: f32,
    pub(super) seed: u32,
    pub(super) spans: u32,
}

#[derive(WgslType)]
struct Candidate {
    score: f32,
    token: u32,
}

#[derive(WgslType)]
pub(super) struct Summary {
    best: Candidate,
    largest: f32,
    total: f32,
    not_numbers: f32,
}

#[derive(WgslType)]
pub(super) struct Search {
    largest: f32,
    total: f32,
    first_level: u32,
    last_level: u32,
    wanted: u32,
}

pub(super) type Histogram = [u32; 2048];

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Summarise,
    Begin,
    Tally,
    Narrow,
    Pick,
}

#[derive(Kernel)]
#[kernel(proved, constants(LANES, SPAN), wgsl = ["src/float/scramble.wgsl", "src/layers/ids.wgsl", "src/layers/lengths.wgsl"])]
#[kernel(wgsl = ["src/layers/exponentials.wgsl", "src/layers/row_reduce.wgsl", "src/layers/sample/common.wgsl"])]
pub(super) struct Sample<'p> {
    #[variant(Summarise, wgsl = "src/layers/sample/summarise.wgsl")]
    #[variant(Begin, wgsl = "src/layers/sample/begin.wgsl")]
    #[variant(Tally, wgsl = "src/layers/sample/tally.wgsl")]
    #[variant(Narrow, wgsl = "src/layers/sample/narrow.wgsl")]
    #[variant(Pick, wgsl = "src/layers/sample/pick.wgsl")]
    pub(super) stage: Stage,
    pub(super) is_greedy: bool,
    pub(super) measures: bool,
    pub(super) weighs: bool,
    pub(super) is_low_digit: bool,
    pub(super) settings: Settings,
    pub(super) length_or_start: &'p Variable<u32>,
    pub(super) lengths: Option<Read<'p, [u32]>>,
    pub(super) logits: Read<'p, [f32]>,
    pub(super) summaries: Write<'p, [Summary]>,
    pub(super) searches: Option<Write<'p, [Search]>>,
    pub(super) histograms: Option<Write<'p, [Histogram]>>,
    pub(super) tokens: Write<'p, [u32]>,
}

/// One dispatch. The flags are the shader's.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) stage: Stage,
    pub(super) measures: bool,
    pub(super) weighs: bool,
    pub(super) is_low_digit: bool,
}

/// `filters` has `false` for top-k and `true` for top-p, in the order in which they apply.
pub(super) fn steps(filters: &[bool]) -> Vec<Step> {
    let plain = |stage| Step { stage, measures: false, weighs: false, is_low_digit: false };
    let mut steps = Vec::new();
    if !filters.is_empty() {
        steps.extend(
            [Stage::Summarise, Stage::Begin].map(|stage| Step { measures: true, ..plain(stage) }),
        );
    }
    for &weighs in filters {
        for is_low_digit in [false, true] {
            steps.extend([Stage::Tally, Stage::Narrow].map(|stage| Step {
                weighs,
                is_low_digit,
                ..plain(stage)
            }));
        }
    }
    steps.extend([Stage::Summarise, Stage::Pick].map(plain));
    steps
}
