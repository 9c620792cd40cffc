//! Turns numbers into a format's bytes, as llama.cpp's own tools would.

use wgpu_barrier::f16;

use super::WeightFormat;
use super::blocks::GROUP;
use crate::error::{Error, Result};

/// `values` are whole blocks.
pub(crate) fn encode(format: WeightFormat, tensor: &str, values: &[f32]) -> Result<Vec<u8>> {
    if let Some(precision) = format.precision() {
        return Ok(bytemuck::pod_collect_to_vec(&precision.narrow(tensor, values)?));
    }
    let refuse = |reason| Error::BadWeights { tensor: tensor.into(), reason };
    let quantise = match format {
        WeightFormat::Q8_0 => quantise_q8_0,
        WeightFormat::Q4_0 => quantise_q4_0,
        _ => return Err(refuse(format!("only Q8_0 and Q4_0 can be made here, and not {format}"))),
    };
    let mut bytes = vec![0; format.bytes(values.len())];
    let blocks = bytes.chunks_exact_mut(format.block_bytes());
    for (values, block) in values.as_chunks().0.iter().zip(blocks) {
        let farthest = farthest_from_zero(values);
        let scale = f16::from_f32(quantise(values, farthest, &mut block[2..]));
        if !scale.is_finite() {
            return Err(refuse(format!("it holds {farthest:?}, which {format} cannot")));
        }
        block[..2].copy_from_slice(&scale.to_le_bytes());
    }
    Ok(bytes)
}

/// The first of those, or a NaN if there is one.
fn farthest_from_zero(values: &[f32; GROUP]) -> f32 {
    let magnitude = |value: &f32| value.abs().to_bits();
    let most = values.iter().map(magnitude).max().unwrap_or_default();
    values.iter().copied().find(|value| magnitude(value) == most).unwrap_or_default()
}

fn inverse(scale: f32) -> f32 {
    if scale == 0.0 { 0.0 } else { scale.recip() }
}

// Each of these writes a block's quants, and gives its scale.

fn quantise_q8_0(values: &[f32; GROUP], farthest: f32, quants: &mut [u8]) -> f32 {
    let scale = farthest.abs() / 127.0;
    let inverse = inverse(scale);
    for (quant, value) in quants.iter_mut().zip(values) {
        *quant = ((value * inverse).round() as i8).cast_unsigned();
    }
    scale
}

/// The farthest value becomes -8, which has no opposite.
fn quantise_q4_0(values: &[f32; GROUP], farthest: f32, quants: &mut [u8]) -> f32 {
    let scale = farthest / -8.0;
    let inverse = inverse(scale);
    let nibbles = values.map(|value| ((value * inverse + 8.5) as u8).min(15));
    for (i, byte) in quants.iter_mut().enumerate() {
        *byte = nibbles[i] | nibbles[i + GROUP / 2] << 4;
    }
    scale
}
