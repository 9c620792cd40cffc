//! The choice among the ways to make a product.
//!
//! A product with few tiles leaves most of a large GPU idle. Smaller tiles help, and so does
//! splitting each sum into *parts*, which a second dispatch adds up. Each has its price, so the time
//! of every way is estimated. wgpu does not say how large a GPU is, and the figures are an H200's.
//! `benches/tilings` measures them on another.

use wgpu_barrier::{Encoder, WgslFloat};

use super::kernels::{OnCores, Portable, Variant};
use super::piece::{Piece, most_carried_quads, most_steps};
use super::product::{Matmul, Tiling};
use crate::error::Result;
use crate::layers::cores::{Cores, QUAD};
use crate::layers::shape::{Layer, is_f16, most_elements};
use crate::tiling::most_workgroups;

/// Up to this many rows, reading `b` once for each costs less than a tile's unused sums.
const FEW_ROWS: usize = 4;
/// A shorter part would spend too much of its time on storing its sums.
const LEAST_PART_STEPS: usize = 256;
const MOST_PARTS: usize = 32;
/// A part is a whole number of any kernel's iterations.
const PART_MULTIPLE: usize = 64;

const MULTIPROCESSORS: usize = 132;
/// The share of a tile's time that is spent waiting, unless its multiprocessor has others to run.
const WAITING: f64 = 0.3;
/// In µs: the dispatch that adds up the parts, and the way of one sum through memory.
const ADDING_TIME: f64 = 5.0;
const SUM_TIME: f64 = 2.3e-6;

pub(super) struct Method {
    pub(super) variant: Variant,
    /// The steps of a part, if the sums are split. The whole product then fits one dispatch.
    pub(super) part_steps: Option<usize>,
}

/// A kernel that works in tiles.
struct Candidate {
    variant: Variant,
    /// On a full GPU.
    teraflops: f64,
    /// How many of its workgroups a multiprocessor runs at once.
    resident: usize,
}

const LARGE: Candidate =
    Candidate { variant: Variant::Portable(Portable::Large), teraflops: 48.0, resident: 2 };
const MEDIUM: Candidate =
    Candidate { variant: Variant::Portable(Portable::Medium), teraflops: 47.0, resident: 3 };
const SMALL: Candidate =
    Candidate { variant: Variant::Portable(Portable::Small), teraflops: 42.0, resident: 5 };

impl Method {
    pub(super) fn best<T: WgslFloat>(
        encoder: &Encoder,
        layer: Layer,
        product: &Matmul<'_, T>,
    ) -> Result<Self> {
        let whole = |tiling| Ok(Self { variant: Variant::Portable(tiling), part_steps: None });
        let on_cores = on_cores(encoder, product);
        let candidates: &[Candidate] = match product.tiling {
            Some(Tiling::Direct) => return whole(Portable::Direct),
            Some(Tiling::Row) => return whole(Portable::Row),
            Some(Tiling::Small) => &[SMALL],
            Some(Tiling::Medium) => &[MEDIUM],
            Some(Tiling::Large) => &[LARGE],
            Some(Tiling::TensorCores) => {
                on_cores.as_ref().map_err(|&reason| layer.refuse(reason))?
            }
            None if encoder.is_on_cpu() => return whole(Portable::Direct),
            None if product.rows <= FEW_ROWS => return whole(Portable::Row),
            None => on_cores.as_ref().map_or(&[LARGE, MEDIUM, SMALL], |candidates| candidates),
        };
        let ways = candidates.iter().map(|candidate| candidate.fastest(encoder, product));
        let (method, _) = ways
            .min_by(|(_, first), (_, second)| first.total_cmp(second))
            .expect("there is a candidate");
        Ok(method)
    }
}

/// The kernels on tensor cores, or why they cannot make this product.
fn on_cores<T: WgslFloat>(
    encoder: &Encoder,
    product: &Matmul<'_, T>,
) -> Result<[Candidate; 2], &'static str> {
    let [large, small] = match Cores::of::<T>(encoder) {
        Some(Cores::Side16) => [OnCores::Large16, OnCores::Small16],
        Some(Cores::Side8) => [OnCores::Large8, OnCores::Small8],
        Some(Cores::Apple) => [OnCores::LargeApple, OnCores::SmallApple],
        None if is_f16::<T>() => return Err(Cores::MISSING),
        None => return Err("tensor cores take `f16`, and not `f32`"),
    };
    // A piece of fewer than four of these rows would start in the middle of another operand's quad.
    let widest = product.columns.max(if product.a_is_transposed { product.rows } else { 0 });
    if widest > most_elements::<T>(encoder) / (2 * QUAD) {
        return Err(
            "tensor cores need one binding to hold eight rows of `c`, and of a transposed `a`",
        );
    }
    Ok([
        Candidate { variant: Variant::OnCores(large), teraflops: 290.0, resident: 2 },
        Candidate { variant: Variant::OnCores(small), teraflops: 140.0, resident: 2 },
    ])
}

impl Candidate {
    /// With the time that it takes.
    fn fastest<T>(&self, encoder: &Encoder, product: &Matmul<'_, T>) -> (Method, f64) {
        let whole = Piece::whole(product, self.variant.row_multiple());
        let tiles = whole.tiles(self.variant.tile()).iter().product();
        let steps = product.inner;
        let mut fastest = (None, self.time(tiles, steps));
        for parts in 2..=self.most_parts(encoder, product, &whole) {
            let part_steps = steps.div_ceil(parts).next_multiple_of(PART_MULTIPLE);
            let workgroups = tiles * steps.div_ceil(part_steps);
            let adding = ADDING_TIME + SUM_TIME * self.tile_sums() * workgroups as f64;
            let time = self.time(workgroups, part_steps) + adding;
            if time < fastest.1 && part_steps <= most_steps(encoder) {
                fastest = (Some(part_steps), time);
            }
        }
        (Method { variant: self.variant, part_steps: fastest.0 }, fastest.1)
    }

    fn most_parts<T>(&self, encoder: &Encoder, product: &Matmul<'_, T>, whole: &Piece) -> usize {
        let by_steps = product.inner / LEAST_PART_STEPS;
        let fits = |variant: Variant| whole.fits::<T>(encoder, variant.tile());
        if product.batch > 1
            || by_steps < 2
            || !fits(self.variant)
            || !fits(Variant::Portable(Portable::AddParts))
        {
            return 1;
        }
        let by_memory = most_carried_quads(encoder) / whole.quads();
        by_steps.min(by_memory).min(most_workgroups(encoder)).min(MOST_PARTS)
    }

    fn tile_sums(&self) -> f64 {
        self.variant.tile().map(f64::from).iter().product()
    }

    /// In µs, for so many workgroups of so many steps.
    fn time(&self, workgroups: usize, steps: usize) -> f64 {
        let in_turn = workgroups.div_ceil(MULTIPROCESSORS);
        let with_gaps = in_turn.next_multiple_of(self.resident);
        let tile_times = (1.0 - WAITING) * in_turn as f64 + WAITING * with_gaps as f64;
        let operations =
            2.0 * self.tile_sums() * steps as f64 * MULTIPROCESSORS as f64 * tile_times;
        operations / (self.teraflops * 1e6)
    }
}
