//! Attention for a few new positions, whose keys are split over the card.

use std::ops::Range;

use wgpu_barrier::{
    Buffer, Encoder, Grid, Kernel, Read, Variable, Vec2, Vec4, WgslFloat, WgslType, Write,
};

use super::cache::Cached;
use super::qkv::Placed;
use super::shape::Attention;
use crate::error::Result;
use crate::layers::RotaryTable;
use crate::layers::shape::most_elements;
use crate::tiling::most_workgroups;

/// Each position takes dispatches of its own, so more go faster in tiles.
const FEW_POSITIONS: usize = 4;
const QUAD: usize = 4;
/// About this many workgroups are resident on a large GPU.
const ENOUGH_WORKGROUPS: usize = 272;
/// So many tiles in a row take no longer than a dispatch that merges.
const FEW_TILES: usize = 4;
/// Lavapipe gives an invocation 65,535 iterations of all its loops, and a tile takes up to 40.
const MOST_TILES_ON_CPU: usize = 1024;

#[derive(Clone, Copy, WgslType)]
struct Sizes {
    heads: u32,
    key_value_heads: u32,
    capacity: u32,
    scale: f32,
    queries: u32,
    remaining: u32,
    q_start: u32,
    k_start: u32,
    v_start: u32,
    stride: u32,
    cache_start: u32,
    mask_start: u32,
    out_start: u32,
}

#[derive(WgslType)]
struct Partial {
    sums: Vec4,
    largest: f32,
    total: f32,
}

/// The widest head that a kernel takes.
#[derive(Clone, Copy)]
enum Width {
    Narrow,
    Medium,
    Wide,
}

/// A width, and whether the kernel also appends.
#[derive(Clone, Copy)]
enum Form {
    Narrow,
    Medium,
    Wide,
    NarrowAppending,
    MediumAppending,
    WideAppending,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), constants(TILE))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/exponentials.wgsl", "src/layers/rotary/turns.wgsl"])]
#[kernel(wgsl = ["src/layers/attention/partials.wgsl", "src/layers/attention/decode.wgsl"])]
struct AttendToCache<'p, T: WgslFloat> {
    #[variant(Narrow, APPENDS = false)]
    #[variant(Medium, APPENDS = false, COLUMNS = 32)]
    #[variant(Wide, APPENDS = false, COLUMNS = 64)]
    #[variant(NarrowAppending)]
    #[variant(MediumAppending, COLUMNS = 32)]
    #[variant(WideAppending, COLUMNS = 64)]
    form: Form,
    head_width: u32,
    quads: u32,
    heads_at_once: u32,
    teams: u32,
    is_interleaved: bool,
    sizes: Sizes,
    filled: &'p Variable<u32>,
    key_counts: Option<Read<'p, [u32]>>,
    turns: Option<Read<'p, [Vec2]>>,
    qkv: Read<'p, [T]>,
    keys: Write<'p, [Vec4<T>]>,
    values: Write<'p, [Vec4<T>]>,
    mask: Option<Read<'p, [u32]>>,
    out: Write<'p, [T]>,
    new_parts: Option<Write<'p, [Partial]>>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), constants(COLUMNS))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/exponentials.wgsl"])]
#[kernel(wgsl = ["src/layers/attention/partials.wgsl", "src/layers/attention/merge.wgsl"])]
struct MergeSplits<'p, T> {
    #[variant(Narrow)]
    #[variant(Medium, COLUMNS = 32)]
    #[variant(Wide, COLUMNS = 64)]
    width: Width,
    quads: u32,
    sizes: Sizes,
    splits: &'p Variable<u32>,
    parts: Read<'p, [Partial]>,
    out: Write<'p, [T]>,
}

/// Where the new positions' keys and values are.
#[derive(Clone, Copy)]
pub(super) enum NewKeys<'p> {
    /// Beside the one query, with the cache holding this many before them.
    ToAppend { filled: &'p Variable<u32> },
    /// In the cache. The host may know how many came before them.
    Appended { filled: Option<&'p Variable<u32>>, key_counts: Read<'p, [u32]> },
}

/// How a call is divided among workgroups.
pub(super) struct Decoding<'p> {
    /// Its keys are the cache's capacity.
    shape: Attention<'p>,
    width: Width,
    heads_at_once: usize,
    splitting: Splitting,
}

#[derive(Clone, Copy)]
struct Splitting {
    tile: usize,
    most_splits: usize,
}

impl Splitting {
    /// Into how many parts to split a context, so that each has about as many tiles.
    fn splits(self, keys: usize) -> u32 {
        let tiles = keys.div_ceil(self.tile);
        if tiles <= FEW_TILES { 1 } else { tiles.div_ceil(tiles.div_ceil(self.most_splits)) as u32 }
    }
}

impl Width {
    fn form(self, appends: bool) -> Form {
        let [plain, appending] = match self {
            Self::Narrow => [Form::Narrow, Form::NarrowAppending],
            Self::Medium => [Form::Medium, Form::MediumAppending],
            Self::Wide => [Form::Wide, Form::WideAppending],
        };
        if appends { appending } else { plain }
    }
}

impl<'p> Decoding<'p> {
    /// There is none for a shape that is better taken in tiles, or that these kernels cannot take.
    pub(super) fn new(encoder: &Encoder, shape: &Attention<'p>, sequences: usize) -> Option<Self> {
        let quads = shape.head_width / QUAD;
        let fits = |&width: &Width| quads <= MergeSplits::<f32>::columns(width) as usize;
        let width = [Width::Narrow, Width::Medium, Width::Wide].into_iter().find(fits)?;
        let tile = AttendToCache::<f32>::tile(width.form(false)) as usize;
        let tiles = shape.keys.div_ceil(tile);
        let is_whole =
            shape.head_width.is_multiple_of(QUAD) && shape.heads <= most_workgroups(encoder);
        let is_too_long = encoder.is_on_cpu() && tiles > MOST_TILES_ON_CPU;
        if shape.queries > FEW_POSITIONS || !is_whole || is_too_long {
            return None;
        }
        let heads_at_once = (1..=4).rfind(|&heads| shape.group_size().is_multiple_of(heads))?;
        let by_card = ENOUGH_WORKGROUPS / (sequences * shape.heads / heads_at_once);
        let by_binding = most_elements::<[f32; 8]>(encoder) / (sequences * shape.heads * quads);
        let most_splits = by_card.min(by_binding).min(most_workgroups(encoder)).clamp(1, tiles);
        Some(Self {
            shape: *shape,
            width,
            heads_at_once,
            splitting: Splitting { tile, most_splits },
        })
    }

    pub(super) fn run<T: WgslFloat>(
        &self,
        encoder: &mut Encoder,
        sequences: &Range<usize>,
        placed: &Placed<'_, T>,
        new_keys: NewKeys<'_>,
        mut cached: Cached<'_, T>,
        y: &mut Write<'_, [T]>,
    ) -> Result<()> {
        let Self { shape, width, heads_at_once, splitting } = *self;
        let (filled, key_counts) = match new_keys {
            NewKeys::ToAppend { filled } => (Some(filled), None),
            NewKeys::Appended { filled, key_counts } => (filled, Some(key_counts)),
        };
        // The host cannot see a length on the GPU, and must be ready for the longest.
        let filled = filled.cloned().unwrap_or_else(|| Variable::new(shape.keys as u32));
        let Attention { queries, keys: capacity, heads, .. } = shape;
        let splits =
            filled.map(move |filled| splitting.splits(capacity.min(filled as usize + queries)));
        let [across, count] = [heads / heads_at_once, sequences.len()].map(|side| side as u32);
        let grid = splits.map(move |splits| [across, count, splits]);
        let merge_grid = splits.map(move |splits| [heads as u32, count, u32::from(splits > 1)]);

        let quads = shape.head_width / QUAD;
        let parts_len = splitting.most_splits * sequences.len() * heads * quads;
        let may_split = splitting.splits(capacity) > 1;
        let mut parts = may_split.then(|| encoder.uncleared_scratch(parts_len)).transpose()?;
        let (mask, mask_start) = shape.mask_of(sequences)?;
        let out = shape.output_of(sequences);
        let [q, k, v] = placed.places;
        for query in 0..queries as u32 {
            let sizes = Sizes {
                heads: heads as u32,
                key_value_heads: shape.key_value_heads as u32,
                capacity: capacity as u32,
                scale: shape.scale,
                queries: queries as u32,
                remaining: queries as u32 - query,
                q_start: q.start + query * q.stride,
                k_start: k.start,
                v_start: v.start,
                stride: queries as u32 * q.stride,
                cache_start: cached.start / QUAD as u32,
                mask_start,
                out_start: out.place.start + query * out.place.stride,
            };
            let attend = AttendToCache {
                form: width.form(key_counts.is_none()),
                head_width: shape.head_width as u32,
                quads: quads as u32,
                heads_at_once: heads_at_once as u32,
                teams: (shape.group_size() / heads_at_once) as u32,
                is_interleaved: cached.rotary.is_some_and(|table| table.is_interleaved),
                sizes,
                filled: &filled,
                key_counts,
                turns: cached.rotary.map(RotaryTable::read),
                qkv: placed.tokens[0],
                keys: cached.keys.reborrow().cast()?,
                values: cached.values.reborrow().cast()?,
                mask,
                out: out.window.of_mut(y)?,
                new_parts: parts.as_mut().map(Buffer::write),
            };
            encoder.run(attend, Grid::workgroups(&grid))?;
            if let Some(parts) = &parts {
                let (parts, out) = (parts.read(), out.window.of_mut(y)?);
                let merge =
                    MergeSplits { width, quads: quads as u32, sizes, splits: &splits, parts, out };
                encoder.run(merge, Grid::workgroups(&merge_grid))?;
            }
        }
        Ok(())
    }
}
