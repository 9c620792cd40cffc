//! The checks that a dispatch makes as it runs, and what they report.
//!
//! Whatever is not proved of a dispatch is checked. A [`Finding`] then becomes an
//! [`Error::Sanitizer`](crate::Error::Sanitizer) of each download that depends on that dispatch, or else
//! of a later `sync` or `submit`.
//!
//! ```
//! use wgpu_barrier::sanitizer::Fault;
//! use wgpu_barrier::{Context, Error, Grid, Kernel, Write};
//!
//! #[derive(Kernel)]
//! #[kernel(source = "
//!     @group(0) @binding(0) var<storage, read_write> out: array<u32>;
//!     @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
//!         out[id.x] = id.x;
//!     }
//! ")]
//! struct Count<'p> {
//!     out: Write<'p, [u32]>,
//! }
//!
//! let gpu = Context::blocking()?;
//! let mut out = gpu.zeros(42)?;
//! let mut encoder = gpu.encoder();
//! encoder.run(Count { out: out.write() }, Grid::threads(42))?; // a whole workgroup of 64
//! encoder.submit()?;
//!
//! let Err(Error::Sanitizer(report)) = gpu.read(out.read()).wait() else { panic!() };
//! let finding = &report.findings[0];
//! assert!(matches!(finding.fault, Fault::OutOfBounds { len: 42, .. }));
//! assert_eq!(finding.line.as_ref().unwrap().text, "out[id.x] = id.x;");
//! assert_eq!(finding.count, 22);
//! # Ok::<(), Error>(())
//! ```

mod display;
mod finding;
mod notice;
mod tally;

pub use finding::{Access, Collision, Fault, Finding, FloatBits, Invocation, Line, Report};
pub use notice::{Check, Notice, Print, Unwatched};
pub(crate) use notice::{Listener, print};
