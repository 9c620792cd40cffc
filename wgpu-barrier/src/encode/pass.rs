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

    /// Records an operation that takes an encoder, such as a layer, as one more independent part of
    /// this pass. Its own steps may depend on each other. If it fails, none of them is recorded.
    ///
    /// All that the closure borrows stays borrowed until the pass ends, as a token does.
    ///
    /// ```
    /// # use wgpu_barrier::{Context, Encoder, Result, Write};
    /// fn restart(encoder: &mut Encoder, counter: Write<[u32]>) -> Result<()> {
    ///     encoder.upload(counter, &[1])
    /// }
    ///
    /// # let gpu = Context::blocking()?;
    /// let mut counters = [gpu.zeros(1)?, gpu.zeros(1)?];
    /// let mut encoder = gpu.encoder();
    /// let mut pass = encoder.pass("restart");
    /// for counter in &mut counters {
    ///     pass.record(|encoder| restart(encoder, counter.write()))?;
    /// }
    /// pass.end();
    /// encoder.submit()?;
    /// assert_eq!(gpu.read(counters[1].read()).wait()?, [1]);
    /// # Ok::<(), wgpu_barrier::Error>(())
    /// ```
    ///
    /// What it does to a [`Shared`](crate::Shared) resource is not compared with the rest of the
    /// pass, and happens in the order written.
    pub fn record<E>(
        &mut self,
        operation: impl FnOnce(&mut Encoder) -> Result<(), E> + 'p,
    ) -> Result<(), E> {
        self.open.encoder.record_within_pass(operation)
    }

    /// Ends the pass, and with it the borrows of its tokens. Dropping it does the same.
    pub fn end(self) {}
}
