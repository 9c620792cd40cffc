//! The kernels of a linear layer, and the choice among them.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Vec4, WgslType, Write, f16};

use crate::error::{Limit, Result};
use crate::layers::Tiling;
use crate::layers::cores::Cores;
use crate::layers::shape::Layer;
use crate::weights::{RowLayout, STRIP};

/// Fewer rows of `x` would leave most of a tile unused.
const ROWS_FOR_TILES: usize = 32;
const ROWS_FOR_CORES: usize = 16;
/// Fewer tiles would leave most of a large GPU idle.
const ENOUGH_TILES: usize = 32;
const ENOUGH_LARGE_TILES: usize = 90;
/// About this many invocations fill a large GPU. More only make more sums to add up.
const ENOUGH_LANES: usize = 1 << 17;
/// With this many outputs, a workgroup can take two strips and load `x` half as often.
const OUTPUTS_FOR_TWO_STRIPS: usize = 4096;
/// Lavapipe gives an invocation 65,535 iterations of all its loops, and a patch takes up to 110.
const MOST_PATCHES_ON_CPU: usize = 512;
/// In a tile each invocation goes along the whole row, and takes up to 50 iterations for a patch.
const MOST_TILED_ON_CPU: Limit =
    Limit { name: "the most that tiles take on a software adapter", most: 8192 };

#[derive(WgslType)]
pub(super) struct Part {
    pub(super) inputs: u32,
    pub(super) outputs: u32,
    pub(super) x_start: u32,
    pub(super) y_start: u32,
    pub(super) bias_start: u32,
    pub(super) y_stride: u32,
    pub(super) epsilon: f32,
    pub(super) patches: u32,
    pub(super) zero: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    FewRows,
    Tiled,
    LargeCores16,
    SmallCores16,
    Cores8,
    AppleCores,
}

#[derive(Kernel)]
#[kernel(proved, constants(TILE), wgsl = "src/layers/activate.wgsl")]
#[kernel(wgsl = ["src/layers/linear/patch.wgsl", "src/layers/linear/linear.wgsl"])]
pub(super) struct Project<'p> {
    #[variant(FewRows, wgsl = "src/layers/linear/few.wgsl")]
    #[variant(Tiled, wgsl = ["src/layers/linear/tile.wgsl", "src/layers/linear/tiled.wgsl"])]
    #[variant(LargeCores16, subgroup_sizes(32), wgsl = [
        "src/layers/cores/side_16.wgsl", "src/layers/cores/quads.wgsl",
        "src/layers/linear/tile.wgsl", "src/layers/linear/tensor_cores.wgsl",
    ])]
    #[variant(SmallCores16, subgroup_sizes(32), HEIGHT = 2, wgsl = [
        "src/layers/cores/side_16.wgsl", "src/layers/cores/quads.wgsl",
        "src/layers/linear/tile.wgsl", "src/layers/linear/tensor_cores.wgsl",
    ])]
    #[variant(Cores8, subgroup_sizes(8), SUBGROUP = 8, wgsl = [
        "src/layers/cores/side_8.wgsl", "src/layers/cores/scalars.wgsl",
        "src/layers/linear/tile.wgsl", "src/layers/linear/tensor_cores.wgsl",
    ])]
    #[variant(AppleCores, subgroup_sizes(32), wgsl = [
        "src/layers/cores/side_8.wgsl", "src/layers/cores/scalars.wgsl",
        "src/layers/linear/tile.wgsl", "src/layers/linear/tensor_cores.wgsl",
    ])]
    pub(super) method: Method,
    pub(super) format: u32,
    pub(super) planes: u32,
    pub(super) patches: u32,
    pub(super) high_start: u32,
    pub(super) scales_start: u32,
    pub(super) factors_start: u32,
    pub(super) stride: u32,
    pub(super) lanes: u32,
    pub(super) strips: u32,
    pub(super) inputs: u32,
    pub(super) activation: u32,
    pub(super) part: Part,
    pub(super) x: Read<'p, [Vec4]>,
    pub(super) norm: Option<Read<'p, [Vec4]>>,
    pub(super) weights: Read<'p, [Vec4<u32>]>,
    pub(super) gate: Option<Read<'p, [Vec4<u32>]>>,
    pub(super) bias: Option<Read<'p, [f32]>>,
    pub(super) residual: Option<Read<'p, [f32]>>,
    pub(super) y: Write<'p, [f32]>,
}

/// The sizes of a product, or of the part that one dispatch has.
#[derive(Clone, Copy)]
pub(super) struct Problem {
    pub(super) rows: usize,
    pub(super) outputs: usize,
    pub(super) has_gate: bool,
}

/// How a dispatch is divided. Only [`Method::FewRows`] has more than its grid.
pub(super) struct Division {
    pub(super) lanes: u32,
    pub(super) strips: u32,
    pub(super) inputs: u32,
    pub(super) grid: Grid<'static>,
}

impl Method {
    pub(super) fn best(
        encoder: &Encoder,
        layer: Layer,
        problem: Problem,
        columns: usize,
        asked: Option<Tiling>,
    ) -> Result<Self> {
        let on_cores = Cores::of::<f16>(encoder).map(|cores| match cores {
            Cores::Side16 if Self::LargeCores16.count_tiles(problem) >= ENOUGH_LARGE_TILES => {
                Self::LargeCores16
            }
            Cores::Side16 => Self::SmallCores16,
            Cores::Side8 => Self::Cores8,
            Cores::Apple => Self::AppleCores,
        });
        let fills_tiles =
            problem.rows >= ROWS_FOR_TILES && Self::Tiled.count_tiles(problem) >= ENOUGH_TILES;
        let method = match asked {
            Some(Tiling::Row | Tiling::Direct) => Self::FewRows,
            Some(Tiling::Large | Tiling::Medium | Tiling::Small) => Self::Tiled,
            Some(Tiling::TensorCores) => on_cores.ok_or_else(|| layer.refuse(Cores::MISSING))?,
            None if encoder.is_on_cpu() || problem.rows < ROWS_FOR_CORES => Self::FewRows,
            None => on_cores.unwrap_or(if fills_tiles { Self::Tiled } else { Self::FewRows }),
        };
        if method != Self::FewRows && encoder.is_on_cpu() {
            MOST_TILED_ON_CPU.check(columns as u64, || "the columns of the weights".into())?;
        }
        Ok(method)
    }

    /// How many tiles there are of the rows of `x`, and of those of the weights.
    fn tiles(self, problem: Problem) -> [usize; 2] {
        let [rows, outputs] = Project::tile(self).map(|side| side as usize);
        let outputs = if problem.has_gate { outputs / 2 } else { outputs };
        [problem.rows.div_ceil(rows), problem.outputs.div_ceil(outputs)]
    }

    fn count_tiles(self, problem: Problem) -> usize {
        self.tiles(problem).iter().product()
    }

    pub(super) fn divide(
        self,
        encoder: &Encoder,
        problem: Problem,
        layout: &RowLayout,
    ) -> Division {
        if self != Self::FewRows {
            return Division {
                lanes: 0,
                strips: 0,
                inputs: 0,
                grid: Grid::workgroups(self.tiles(problem)),
            };
        }
        let [bundles, _] = self.tiles(problem);
        let is_large = encoder.is_on_cpu() || problem.outputs * bundles >= OUTPUTS_FOR_TWO_STRIPS;
        let strips = if is_large && !problem.has_gate { 2 } else { 1 };
        let across = problem.outputs.div_ceil(strips * STRIP);
        let lanes = match encoder.is_on_cpu() {
            true => layout.patches.div_ceil(MOST_PATCHES_ON_CPU).next_multiple_of(8),
            false => {
                let wanted = 1 << (ENOUGH_LANES / (across * bundles)).clamp(32, 256).ilog2();
                layout.patches.next_multiple_of(32).min(wanted)
            }
        };
        Division {
            lanes: lanes as u32,
            strips: strips as u32,
            inputs: problem.rows.div_ceil(bundles) as u32,
            grid: Grid::workgroups([across, bundles]),
        }
    }
}
