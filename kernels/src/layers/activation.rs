//! Activation functions.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, WgslFloat, Write};

use super::shape::Layer;
use crate::error::Result;
use crate::tiling::floats_a_dispatch;

/// A function that is applied to each element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activation {
    /// `x` itself.
    #[default]
    Identity,
    /// `max(x, 0)`.
    Relu,
    /// `x` times the normal distribution's integral up to `x`, as in BERT.
    Gelu,
    /// That function's approximation by `tanh`, as in GPT-2.
    GeluTanh,
    /// `x * sigmoid(x)`.
    Silu,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "forward", constants(RELU, GELU, GELU_TANH, SILU, LANES, RUN))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/activate.wgsl", "src/layers/activation.wgsl"])]
struct Activate<'p, T> {
    activation: u32,
    x: Read<'p, [T]>,
    y: Write<'p, [T]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "backward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/activate.wgsl", "src/layers/activation.wgsl"])]
struct ActivateBackward<'p, T> {
    activation: u32,
    x: Read<'p, [T]>,
    gradient: Write<'p, [T]>,
}

const PER_WORKGROUP: usize = (Activate::<f32>::LANES * Activate::<f32>::RUN) as usize;

impl Activation {
    /// What the shaders call it.
    pub(super) fn number(self) -> u32 {
        match self {
            Self::Identity => 0,
            Self::Relu => Activate::<f32>::RELU,
            Self::Gelu => Activate::<f32>::GELU,
            Self::GeluTanh => Activate::<f32>::GELU_TANH,
            Self::Silu => Activate::<f32>::SILU,
        }
    }
}

/// `y = activation(x)`. After a product, [`Matmul::activation`](super::Matmul::activation) is faster.
///
/// # Errors
///
/// If the lengths differ.
pub fn activate<T: WgslFloat>(
    encoder: &mut Encoder,
    activation: Activation,
    x: Read<'_, [T]>,
    y: Write<'_, [T]>,
) -> Result<()> {
    Layer("activate").check("y", y.len(), &[x.len()])?;
    in_pieces(encoder, x, y, |x, y| Activate { activation: activation.number(), x, y })
}

/// Turns the gradient of [`activate`]'s output into that of its input `x`, in place.
///
/// # Errors
///
/// If the lengths differ.
pub fn activate_backward<T: WgslFloat>(
    encoder: &mut Encoder,
    activation: Activation,
    x: Read<'_, [T]>,
    gradient: Write<'_, [T]>,
) -> Result<()> {
    Layer("activate_backward").check("gradient", gradient.len(), &[x.len()])?;
    in_pieces(encoder, x, gradient, |x, gradient| ActivateBackward {
        activation: activation.number(),
        x,
        gradient,
    })
}

fn in_pieces<'p, T: WgslFloat, K: Kernel<'p>>(
    encoder: &mut Encoder,
    input: Read<'p, [T]>,
    output: Write<'p, [T]>,
    kernel: impl Fn(Read<'p, [T]>, Write<'p, [T]>) -> K,
) -> Result<()> {
    let most = floats_a_dispatch(encoder, PER_WORKGROUP);
    encoder.all_or_nothing(|encoder| {
        let mut pass = encoder.pass("activation");
        for (input, output) in input.chunks(most)?.into_iter().zip(output.chunks(most)?) {
            let grid = Grid::workgroups(input.len().div_ceil(PER_WORKGROUP));
            pass.dispatch(kernel(input, output), grid)?;
        }
        Ok(())
    })
}
