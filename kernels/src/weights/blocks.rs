//! Reads GGUF's quantised blocks, which each scatter their bits in a way of their own.

use wgpu_barrier::f16;

use super::WeightFormat;

/// The weights that share a scale, or two in Q6_K.
pub(super) const GROUP: usize = 32;

/// Quantised weights, in the one form that serves every format.
#[derive(Default)]
pub(super) struct Unpacked {
    /// One for each weight, counted from the least that the format has.
    pub(super) quants: Vec<u8>,
    /// One for each group: an `f16`; or in Q4_K and Q5_K a byte of scale and one of minimum; or in
    /// Q6_K two bytes of scale, counted from -128.
    pub(super) scales: Vec<u16>,
    /// In the K formats, for each block, the two `f16`s that multiply its scales and its minima.
    pub(super) factors: Vec<u32>,
}

impl Unpacked {
    /// Takes these whole blocks in place of those that it had.
    pub(super) fn read(&mut self, format: WeightFormat, bytes: &[u8]) {
        let blocks = bytes.chunks_exact(format.block_bytes());
        self.quants.resize(blocks.len() * format.block_len(), 0);
        self.scales.clear();
        self.factors.clear();
        for (block, quants) in blocks.zip(self.quants.chunks_exact_mut(format.block_len())) {
            match format {
                WeightFormat::Q8_0 => {
                    self.scales.push(half_at(block, 0));
                    quants
                        .iter_mut()
                        .zip(&block[2..])
                        .for_each(|(quant, byte)| *quant = byte ^ 0x80);
                }
                WeightFormat::Q4_0 => {
                    self.scales.push(half_at(block, 0));
                    split_nibbles(&block[2..18], quants);
                }
                WeightFormat::Q5_0 => {
                    self.scales.push(half_at(block, 0));
                    split_nibbles(&block[6..22], quants);
                    for (i, quant) in quants.iter_mut().enumerate() {
                        *quant |= (block[2 + i / 8] >> (i % 8) & 1) << 4;
                    }
                }
                WeightFormat::Q4_K | WeightFormat::Q5_K => {
                    self.factors
                        .push(u32::from(half_at(block, 0)) | u32::from(half_at(block, 2)) << 16);
                    self.scales.extend((0..8).map(|group| scale_and_minimum(&block[4..16], group)));
                    let (high, low) = block[16..].split_at(block.len() - 16 - 128);
                    for (bytes, quants) in low.chunks_exact(32).zip(quants.chunks_exact_mut(64)) {
                        split_nibbles(bytes, quants);
                    }
                    add_high_bits(high, 1, quants);
                }
                WeightFormat::Q6_K => {
                    self.factors.push(half_at(block, 208).into());
                    self.scales
                        .extend((0..8).map(|group| half_at(block, 192 + 2 * group) ^ 0x8080));
                    for (half, quants) in quants.chunks_exact_mut(128).enumerate() {
                        split_nibbles(&block[64 * half..][..64], quants);
                        add_high_bits(&block[128 + 32 * half..][..32], 2, quants);
                    }
                }
                WeightFormat::F32 | WeightFormat::F16 | WeightFormat::Bf16 => {
                    unreachable!("floats have no blocks")
                }
            }
        }
    }

    fn value(&self, format: WeightFormat, index: usize) -> f32 {
        let float = |bits: u16| f16::from_bits(bits).to_f32();
        let quant = f32::from(self.quants[index]);
        let scale = self.scales[index / GROUP];
        let bytes = scale.to_le_bytes().map(f32::from);
        let factor = |shift: u32| float((self.factors[index / 256] >> shift) as u16);
        match format {
            WeightFormat::Q8_0 => float(scale) * (quant - 128.0),
            WeightFormat::Q4_0 => float(scale) * (quant - 8.0),
            WeightFormat::Q5_0 => float(scale) * (quant - 16.0),
            WeightFormat::Q6_K => factor(0) * (bytes[index / 16 % 2] - 128.0) * (quant - 32.0),
            _ => factor(0) * bytes[0] * quant - factor(16) * bytes[1],
        }
    }
}

/// The numbers that some whole blocks stand for.
pub(crate) fn decode(format: WeightFormat, bytes: &[u8]) -> Vec<f32> {
    if let Some(precision) = format.precision() {
        return precision.decode(&bytemuck::pod_collect_to_vec(bytes));
    }
    let mut unpacked = Unpacked::default();
    unpacked.read(format, bytes);
    (0..unpacked.quants.len()).map(|index| unpacked.value(format, index)).collect()
}

/// Whether each `f16` that multiplies some quants is a number.
#[cfg(feature = "checkpoint")]
pub(crate) fn has_finite_scales(format: WeightFormat, bytes: &[u8]) -> bool {
    let offsets: &[usize] = match format {
        WeightFormat::F32 | WeightFormat::F16 | WeightFormat::Bf16 => return true,
        WeightFormat::Q8_0 | WeightFormat::Q4_0 | WeightFormat::Q5_0 => &[0],
        WeightFormat::Q4_K | WeightFormat::Q5_K => &[0, 2],
        WeightFormat::Q6_K => &[208],
    };
    let is_sound = |block| offsets.iter().all(|&at| f16::from_bits(half_at(block, at)).is_finite());
    bytes.chunks_exact(format.block_bytes()).all(is_sound)
}

fn half_at(block: &[u8], offset: usize) -> u16 {
    u16::from_le_bytes([block[offset], block[offset + 1]])
}

/// The low nibbles are the first half of the quants, and the high ones the second.
fn split_nibbles(bytes: &[u8], quants: &mut [u8]) {
    let (first, second) = quants.split_at_mut(bytes.len());
    for ((byte, first), second) in bytes.iter().zip(first).zip(second) {
        *first = byte & 0xf;
        *second = byte >> 4;
    }
}

/// Each byte has `bits` more bits of its own place in each group.
fn add_high_bits(bytes: &[u8], bits: usize, quants: &mut [u8]) {
    for (group, quants) in quants.chunks_exact_mut(GROUP).enumerate() {
        for (quant, byte) in quants.iter_mut().zip(bytes) {
            *quant |= (byte >> (bits * group) & ((1 << bits) - 1)) << 4;
        }
    }
}

/// Both have six bits. Those of the last four groups are made up of what the first four leave.
fn scale_and_minimum(packed: &[u8], group: usize) -> u16 {
    let [scale, minimum, spare] = [0, 4, 8].map(|start| packed[start + group % 4]);
    u16::from_le_bytes(match group {
        0..4 => [scale & 63, minimum & 63],
        _ => [spare & 0xf | scale >> 6 << 4, spare >> 4 | minimum >> 6 << 4],
    })
}
