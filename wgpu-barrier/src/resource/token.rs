//! Access tokens: borrows of GPU memory that the compiler tracks.

use std::marker::PhantomData;

use super::Region;
use super::op::{Add, AtomicOp};

/// The right to read a buffer, a view of one, or a texture. It may share a pass with other reads.
///
/// A token is also a view: [`slice`](Self::slice) narrows it and [`cast`](Self::cast) retypes it.
///
/// ```
/// # use wgpu_barrier::{Context, Vec4};
/// # let gpu = Context::blocking()?;
/// let x = gpu.zeros::<f32>(1024)?;
/// let second_half = x.read().slice(512..)?.cast::<[Vec4]>()?;
/// assert_eq!(second_half.len(), 128);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
pub struct Read<'p, T: ?Sized> {
    pub(crate) region: Region<'p>,
    contents: PhantomData<fn() -> Box<T>>,
}

/// The right to do anything to a buffer, a view of one, or a texture. It shares a pass with no
/// other token for the same memory.
///
/// ```
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let mut arena = gpu.zeros::<f32>(1024)?;
/// let [a, b] = arena.write().disjoint([0..100, 512..1024])?;
/// assert_eq!((a.len(), b.len()), (100, 512));
/// assert!(arena.write().disjoint([0..600, 512..1024]).is_err());
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
pub struct Write<'p, T: ?Sized> {
    pub(crate) region: Region<'p>,
    contents: PhantomData<fn() -> Box<T>>,
}

/// A [`Write`] for an output, all of which each dispatch must write. One that leaves a part as it
/// was, such as for a grid that is too small, is a [fault](crate::sanitizer).
///
/// ```
/// use wgpu_barrier::{Context, Grid, Kernel, Out};
///
/// #[derive(Kernel)]
/// #[kernel(source = "
///     @group(0) @binding(0) var<storage, read_write> dst: array<u32>;
///     @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
///         if id.x < arrayLength(&dst) { dst[id.x] = id.x; }
///     }
/// ")]
/// struct Iota<'p> {
///     dst: Out<'p, [u32]>,
/// }
///
/// let gpu = Context::blocking()?;
/// let mut x = gpu.zeros(100)?;
/// let mut encoder = gpu.encoder();
/// encoder.run(Iota { dst: x.out() }, Grid::workgroups(100 / 64))?;
/// encoder.submit()?;
/// let message = gpu.read(x.read()).wait().unwrap_err().to_string();
/// assert!(message.starts_with("`dst` is an `Out`, and only 64 of its 100 values were written"));
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
pub struct Out<'p, T: ?Sized> {
    pub(crate) region: Region<'p>,
    contents: PhantomData<fn() -> Box<T>>,
}

/// The right to apply one atomic operation and ignore its result. It may share a pass with its own
/// copies: many dispatches can add to one total, and none can look at it.
///
/// ```
/// use wgpu_barrier::{Atomic, Context, Grid, Kernel};
///
/// #[derive(Kernel)]
/// #[kernel(source = "
///     @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
///     @compute @workgroup_size(64) fn main() { atomicAdd(&total, 1u); }
/// ")]
/// struct Count<'p> {
///     total: Atomic<'p, u32>,
/// }
///
/// let gpu = Context::blocking()?;
/// let mut count = gpu.buffer_with(&0u32)?;
/// let mut encoder = gpu.encoder();
/// let mut pass = encoder.pass("count");
/// let total = count.atomic();
/// pass.dispatch(Count { total }, Grid::workgroups(1))?;
/// pass.dispatch(Count { total }, Grid::workgroups(2))?;
/// pass.end();
/// let count = encoder.download(count.read())?;
/// encoder.submit()?;
/// assert_eq!(count.wait()?, 192);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
pub struct Atomic<'p, T: ?Sized, Op = Add> {
    pub(crate) region: Region<'p>,
    contents: PhantomData<fn(Op) -> Box<T>>,
}

macro_rules! token {
    ($name:ident $(, $op:ident)?) => {
        impl<'p, T: ?Sized $(, $op)?> $name<'p, T $(, $op)?> {
            #[inline]
            pub(crate) fn new(region: Region<'p>) -> Self {
                Self { region, contents: PhantomData }
            }

            /// The label of the resource that this is a token for.
            pub fn label(&self) -> &'p str {
                &self.region.memory.label
            }
        }

        impl<T: ?Sized $(, $op)?> std::fmt::Debug for $name<'_, T $(, $op)?> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.region).finish()
            }
        }
    };
}

token!(Read);
token!(Write);
token!(Out);
token!(Atomic, Op);

impl<T: ?Sized> Copy for Read<'_, T> {}

impl<T: ?Sized> Clone for Read<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized, Op> Copy for Atomic<'_, T, Op> {}

impl<T: ?Sized, Op> Clone for Atomic<'_, T, Op> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'p, T: ?Sized> Write<'p, T> {
    /// A shorter-lived token for the same memory, so that this one can be used again afterwards.
    pub fn reborrow(&mut self) -> Write<'_, T> {
        Write::new(self.region)
    }

    /// A token to read with, which borrows this one.
    pub fn read(&self) -> Read<'_, T> {
        Read::new(self.region)
    }

    /// Trades the right to write for one to read.
    pub fn into_read(self) -> Read<'p, T> {
        Read::new(self.region)
    }

    /// Promises that a dispatch will write all of it.
    pub fn into_out(self) -> Out<'p, T> {
        Out::new(self.region)
    }

    /// Trades the right to write for one to apply `Op`.
    pub fn into_atomic<Op: AtomicOp>(self) -> Atomic<'p, T, Op> {
        Atomic::new(self.region)
    }
}

impl<'p, T: ?Sized> Out<'p, T> {
    /// A shorter-lived token for the same memory, so that this one can be used again afterwards.
    pub fn reborrow(&mut self) -> Out<'_, T> {
        Out::new(self.region)
    }
}
