//! Reduce, scan, compact and sort.
//!
//! Each takes any length that fits in a binding, or a length that lies on the GPU. A call records
//! a few dispatches, which can be part of a plan, and one that is refused records nothing.
//!
//! ```
//! use wgpu_barrier::Context;
//! use wgpu_barrier_kernels::parallel::{Sort, compact, sort};
//!
//! let gpu = Context::blocking()?;
//! let x = gpu.buffer_from(&[2.5, 9.0, -1.0, 7.0])?;
//! let keep = gpu.buffer_from(&[1, 0, 1, 1])?;
//! let mut kept = gpu.zeros::<f32>(4)?;
//! let mut count = gpu.buffer_with(&0)?;
//!
//! let mut encoder = gpu.encoder();
//! compact(&mut encoder, keep.read(), x.read(), kept.write(), count.write())?;
//! sort(&mut encoder, Sort::new().count(count.read()), kept.write())?;
//! encoder.submit()?;
//! assert_eq!(gpu.read(kept.read()).wait()?, [-1.0, 2.5, 7.0, 0.0]);
//! # Ok::<(), wgpu_barrier_kernels::Error>(())
//! ```
//!
//! All four first sum up each stretch of their input, and then go over it again in a later dispatch.
//! So no workgroup waits for another, which WebGPU gives no way to do safely, and floats are always
//! added in the same order.

// Each module uses only those above it.
mod number;
mod workgroup;

mod count;

mod stretches;

mod reduce;

mod scan;

mod compact;
mod sort;

pub use compact::{Keep, compact, compact_indices};
pub use number::Number;
pub use reduce::{Reduce, reduce};
pub use scan::{Scan, scan};
pub use sort::{Sort, sort};
use wgpu_barrier::{Encoder, Lowering};

use crate::error::Result;

/// Records all of one call or none. Its passes are short, and a real pass for each would take
/// longer than they do.
fn record(encoder: &mut Encoder, call: impl FnOnce(&mut Encoder) -> Result<()>) -> Result<()> {
    encoder.all_or_nothing(|encoder| {
        encoder.set_lowering(Lowering::Merged);
        call(encoder)
    })
}
