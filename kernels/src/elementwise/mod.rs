//! Kernels that rewrite each element of one array, from the same element of another.
//!
//! They share `each_word.wgsl`, which takes any two types of float.

mod accumulate;
mod convert;

use wgpu_barrier::{Encoder, Grid, Kernel, Pass, Read, Write};

pub use accumulate::accumulate;
pub(crate) use accumulate::accumulate_floats;
pub use convert::convert;
pub(crate) use convert::convert_floats;

use crate::error::Result;
use crate::float::{Floats, FloatsMut, Padded, PaddedMut};
use crate::tiling::{TILE, floats_a_dispatch};

/// Declares a kernel on `each_word.wgsl`. The file is its own, and the fields are that file's.
macro_rules! elementwise_kernel {
    ($name:ident, $($file:literal),+, { $($field:ident: $ty:ty),* }) => {
        #[derive(wgpu_barrier::Kernel)]
        #[kernel(proved, entry = "each_word", wgsl = [
            "src/float/bits.wgsl",
            "src/float/halves.wgsl",
            "src/elementwise/each_word.wgsl",
            $($file),+
        ])]
        struct $name<'p> {
            src_format: u32,
            dst_format: u32,
            src: Option<wgpu_barrier::Read<'p, [u32]>>,
            dst: wgpu_barrier::Write<'p, [u32]>,
            $($field: $ty,)*
        }

        impl<'p> $name<'p> {
            fn new(words: $crate::elementwise::Words<'p>, $($field: $ty),*) -> Self {
                let $crate::elementwise::Words { src_format, dst_format, src, dst } = words;
                Self { src_format, dst_format, src, dst, $($field),* }
            }
        }
    };
}
pub(crate) use elementwise_kernel;

/// What one dispatch binds.
pub(crate) struct Words<'p> {
    pub(crate) src_format: u32,
    pub(crate) dst_format: u32,
    pub(crate) src: Option<Read<'p, [u32]>>,
    pub(crate) dst: Write<'p, [u32]>,
}

/// Adds the dispatches that cover `dst` to a pass. Both arrays must be whole words.
pub(crate) fn dispatch<'p, K: Kernel<'p>>(
    pass: &mut Pass<'_, 'p>,
    piece_len: usize,
    src: Option<Floats<'p>>,
    dst: FloatsMut<'p>,
    kernel: impl Fn(Words<'p>) -> K,
) -> Result<()> {
    let dst_format = dst.precision.format();
    let src_format = src.map_or(dst_format, |src| src.precision.format());
    let mut sources = src.map(|src| src.chunks(piece_len)).transpose()?.into_iter().flatten();
    for dst in dst.chunks(piece_len)? {
        let src = sources.next().map(Floats::cast).transpose()?;
        let dst = dst.cast()?;
        let grid = Grid::workgroups(dst.len().div_ceil(TILE));
        pass.dispatch(kernel(Words { src_format, dst_format, src, dst }), grid)?;
    }
    Ok(())
}

/// Has `record` work on two arrays of one length, padded to whole words where they need it.
fn in_whole_words(
    encoder: &mut Encoder,
    label: &'static str,
    src: Floats<'_>,
    dst: FloatsMut<'_>,
    record: impl for<'p> FnOnce(&mut Pass<'_, 'p>, usize, Floats<'p>, FloatsMut<'p>) -> Result<()>,
) -> Result<()> {
    let piece_len = floats_a_dispatch(encoder, TILE);
    encoder.all_or_nothing(|encoder| {
        let src = Padded::to::<u32>(encoder, src)?;
        let mut dst = PaddedMut::new(encoder, dst)?;
        record(&mut encoder.pass(label), piece_len, src.read(), dst.write())?;
        dst.finish(encoder)
    })
}
