//! Records a linear layer, in as many dispatches as it needs.

use wgpu_barrier::{Buffer, Encoder, Read, Write};

use super::kernels::{Division, Method, Part, Problem, Project};
use super::product::Linear;
use crate::columns::Columns;
use crate::error::Result;
use crate::layers::normalise;
use crate::layers::shape::{Layer, Rows, Window};
use crate::tiling::most_workgroups;
use crate::weights::{Band, PATCH};

/// `y = x weightsᵀ`, with whatever `product` fuses into it. The weights keep their own format, and
/// the sums are in `f32`. It needs no `f16` in shaders.
///
/// In a context with [cooperative matrices](wgpu_barrier::ContextBuilder::cooperative_matrices), 16 rows
/// or more use those. Both operands are then rounded to `f16`.
///
/// # Errors
///
/// If a length does not suit the weights' shape, or a [`Tiling`](crate::layers::Tiling) was asked for
/// that cannot be had.
pub fn linear(
    encoder: &mut Encoder,
    product: Linear<'_>,
    x: Read<'_, [f32]>,
    mut y: Write<'_, [f32]>,
) -> Result<()> {
    let layer = Layer("linear");
    let rows = product.check(layer, x.len(), y.len())?;
    if y.is_empty() {
        return Ok(());
    }
    let [outputs, inputs] = product.weights.shape();
    let problem = Problem { rows: rows.count(), outputs, has_gate: product.gate.is_some() };
    let method = Method::best(encoder, layer, problem, inputs, product.tiling)?;
    let width = inputs.next_multiple_of(PATCH);
    let most = layer.items_a_binding::<f32>(encoder, "a row", rows.count(), width.max(outputs))?;
    let pieces = Rows { width, ..rows }.cut(most.min(most_workgroups(encoder)));

    let can_fuse = method == Method::FewRows && width == inputs;
    let fused = product.norm.filter(|_| can_fuse).and_then(|norm| norm.as_plain_rms());
    encoder.all_or_nothing(|encoder| {
        let mut copy = None;
        if let Some(norm) = product.norm.filter(|_| fused.is_none()) {
            let normed = copy.insert(encoder.uncleared_scratch(x.len())?);
            normalise(encoder, norm, x, normed.write())?;
        }
        if width != inputs {
            let mut padded = encoder.scratch(problem.rows * width)?;
            let columns = Columns { rows: problem.rows, stride: width, offset: 0, width: inputs };
            columns.join(encoder, copy.as_ref().map_or(x, Buffer::read), padded.write())?;
            copy = Some(padded);
        }
        let call = Call { product, method, norm: fused, x: copy.as_ref().map_or(x, Buffer::read) };
        for piece in &pieces {
            for (position, band) in product.weights.bands.iter().enumerate() {
                let gate = product.gate.map(|gate| &gate.bands[position]);
                call.run(encoder, piece, band, gate, &mut y)?;
            }
        }
        Ok(())
    })
}

/// What all the dispatches of a call share.
struct Call<'p> {
    product: Linear<'p>,
    method: Method,
    /// The weight and the epsilon of an RMSNorm that `x` has yet to go through.
    norm: Option<(Read<'p, [f32]>, f32)>,
    x: Read<'p, [f32]>,
}

impl Call<'_> {
    fn run(
        &self,
        encoder: &mut Encoder,
        rows: &Rows,
        band: &Band,
        gate: Option<&Band>,
        y: &mut Write<'_, [f32]>,
    ) -> Result<()> {
        let Self { product, method, norm, x } = *self;
        let Band { rows: outputs, layout, words } = band;
        let problem =
            Problem { rows: rows.count(), outputs: outputs.len(), has_gate: gate.is_some() };
        let Division { lanes, strips, inputs, grid } = method.divide(encoder, problem, layout);
        let [y_stride, _] = product.weights.shape();
        let in_y = Window::around(
            rows.range.start * y_stride + outputs.start
                ..(rows.range.end - 1) * y_stride + outputs.end,
        );
        let in_bias = Window::around(outputs.clone());
        let kernel = Project {
            method,
            format: layout.format as u32,
            planes: layout.planes as u32,
            patches: layout.patches as u32,
            high_start: layout.high_start as u32,
            scales_start: layout.scales_start as u32,
            factors_start: layout.factors_start as u32,
            stride: layout.stride as u32,
            lanes,
            strips,
            inputs,
            activation: product.activation.number(),
            part: Part {
                inputs: problem.rows as u32,
                outputs: problem.outputs as u32,
                x_start: rows.matrix().start / 4,
                y_start: in_y.start,
                bias_start: in_bias.start,
                y_stride: y_stride as u32,
                epsilon: norm.map_or(0.0, |(_, epsilon)| epsilon),
                patches: layout.patches as u32,
                zero: 0,
            },
            x: rows.matrix().of(x)?.cast()?,
            norm: norm.map(|(weight, _)| weight.cast()).transpose()?,
            weights: words.read().cast()?,
            gate: gate.map(|gate| gate.words.read().cast()).transpose()?,
            bias: product.bias.map(|bias| in_bias.of(bias)).transpose()?,
            residual: product.residual.map(|residual| in_y.of(residual)).transpose()?,
            y: in_y.of_mut(y)?,
        };
        Ok(encoder.run(kernel, grid)?)
    }
}
