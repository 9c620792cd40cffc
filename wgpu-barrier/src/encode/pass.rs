//! The typestate wrapper of a compute pass.

use std::marker::PhantomData;

use super::Encoder;
use crate::bind::Call;
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::Kernel;

/// A wave of independent dispatches.
///
/// Every token dispatched here stays borrowed, for `'p`, until the pass ends. A dispatch that
/// depends on another of the same pass therefore does not compile.
///
/// ```
/// # use wgpu_barrier::{Context, Grid, Kernel, Write};
/// #[derive(Kernel)]
/// #[kernel(source = "
///     @group(0) @binding(0) var<storage, read_write> out: array<u32>;
///     @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
///         if id.x < arrayLength(&out) { out[id.x] = id.x; }
///     }
/// ")]
/// struct Iota<'p> {
///     out: Write<'p, [u32]>,
/// }
///
/// # let gpu = Context::blocking()?;
/// let mut outputs = [gpu.zeros(100)?, gpu.zeros(100)?];
/// let mut encoder = gpu.encoder();
/// let mut pass = encoder.pass("fill");
/// for out in &mut outputs {
///     pass.dispatch(Iota { out: out.write() }, Grid::threads(100))?;
/// }
/// pass.end();
/// encoder.submit()?;
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[must_use = "a pass does nothing until something is dispatched in it"]
#[derive(Debug)]
pub struct Pass<'e, 'p> {
    open: Open<'e>,
    /// Invariant, so that `'p` cannot shrink to fit one dispatch at a time.
    tokens: PhantomData<fn(&'p ()) -> &'p ()>,
}

/// The destructor is here, where it cannot name `'p`, so that a pass may take buffers that are
/// declared after it.
#[derive(Debug)]
struct Open<'e> {
    encoder: &'e mut Encoder,
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.encoder.pass.end();
    }
}

impl<'e, 'p> Pass<'e, 'p> {
    pub(super) fn new(encoder: &'e mut Encoder) -> Self {
        Self { open: Open { encoder }, tokens: PhantomData }
    }

    /// Records a dispatch. One with an empty grid records nothing.
    ///
    /// # Errors
    ///
    /// For what the compiler cannot know: a hazard on a [`Shared`](crate::Shared) resource, a
    /// grid or binding past a limit, an empty binding, a missing feature, or another context's
    /// resource.
    #[inline]
    pub fn dispatch(&mut self, kernel: impl Kernel<'p>, grid: Grid<'p>) -> Result<()> {
        kernel.with_arguments(|kernel, arguments, overrides| {
            self.open.encoder.dispatch(Call { kernel, arguments, overrides }, grid)
        })
    }

    /// Ends the pass, and with it the borrows of its tokens. Dropping it does the same.
    pub fn end(self) {}
}
