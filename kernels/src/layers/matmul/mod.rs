//! The matrix product.

// Each module uses only those above it.
mod product;

mod piece;

mod uniform;

mod kernels;

mod method;

mod operand;

mod forward;

mod backward;

pub use backward::{MatmulGradients, matmul_backward};
pub use forward::matmul;
pub use product::{Matmul, Tiling};
