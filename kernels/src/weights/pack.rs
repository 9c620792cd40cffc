//! Lays weights out for `layers/linear/patch.wgsl`, at almost the size that they have in a file.
//!
//! A row becomes words of 32 bits. Eight neighbouring columns are a *patch*, which has a word in each
//! of the row's *planes*. After those come the high bits of quants that have more than four, then the
//! scales and then the factors. Four rows are a *strip*, and their words are interleaved. So
//! neighbouring invocations load neighbouring 16 bytes, and use each input for four rows.

use super::WeightFormat;
use super::blocks::Unpacked;

pub(crate) const PATCH: usize = 8;
pub(crate) const STRIP: usize = 4;

const LOW_NIBBLES: u32 = 0x0f0f_0f0f;

/// Where the parts of a row start, in words. One that the format lacks starts at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RowLayout {
    pub(crate) format: WeightFormat,
    pub(crate) planes: usize,
    pub(crate) patches: usize,
    pub(crate) high_start: usize,
    pub(crate) scales_start: usize,
    pub(crate) factors_start: usize,
    pub(crate) stride: usize,
}

impl RowLayout {
    pub(super) fn new(format: WeightFormat, columns: usize) -> Self {
        let planes = match format {
            WeightFormat::F32 => 8,
            WeightFormat::F16 | WeightFormat::Bf16 => 4,
            WeightFormat::Q8_0 => 2,
            _ => 1,
        };
        let patches = columns.div_ceil(PATCH);
        let mut stride = planes * patches;
        let mut place = |words: usize| {
            stride += words;
            if words == 0 { 0 } else { stride - words }
        };
        let high_start = place(patches * high_bits(format) / 4);
        let scales_start = place(if format.block_len() > 1 { patches.div_ceil(8) } else { 0 });
        let factors_start = place(if format.block_len() == 256 { patches / 32 } else { 0 });
        Self { format, planes, patches, high_start, scales_start, factors_start, stride }
    }

    /// The strips of some rows, which are given as a file has them. Rows that the last lacks are zeros.
    pub(super) fn strips(&self, rows: std::slice::ChunksExact<'_, u8>) -> Vec<u32> {
        let mut strips = vec![0; rows.len().next_multiple_of(STRIP) * self.stride];
        let mut unpacked = Unpacked::default();
        let mut words = vec![0; self.stride];
        for (row, bytes) in rows.enumerate() {
            words.fill(0);
            if self.format.block_len() == 1 {
                self.pack_floats(bytes, &mut words);
            } else {
                unpacked.read(self.format, bytes);
                self.pack_quants(&unpacked, &mut words);
            }
            let strip = &mut strips[row / STRIP * STRIP * self.stride..];
            for (quad, &word) in strip.as_chunks_mut::<STRIP>().0.iter_mut().zip(&words) {
                quad[row % STRIP] = word;
            }
        }
        strips
    }

    fn pack_floats(&self, bytes: &[u8], words: &mut [u32]) {
        let (whole, rest) = bytes.as_chunks();
        let last = rest.first_chunk().map(|&half| u16::from_le_bytes(half).into());
        let all = whole.iter().map(|&word| u32::from_le_bytes(word)).chain(last);
        let shift = self.planes.ilog2();
        for (i, word) in all.enumerate() {
            words[(i & (self.planes - 1)) * self.patches + (i >> shift)] = word;
        }
    }

    fn pack_quants(&self, row: &Unpacked, words: &mut [u32]) {
        let bits = high_bits(self.format);
        for (number, &[a, b, c, d, e, f, g, h]) in row.quants.as_chunks().0.iter().enumerate() {
            // The shader takes a word's two halves at once, which gives bytes 0 and 2 and then 1 and 3.
            let [first, second] = [[a, c, b, d], [e, g, f, h]].map(u32::from_le_bytes);
            if self.planes == 2 {
                words[number] = first;
                words[self.patches + number] = second;
            } else if bits == 0 {
                words[number] =
                    u32::from_le_bytes([a | c << 4, e | g << 4, b | d << 4, f | h << 4]);
            } else {
                words[number] = first & LOW_NIBBLES | (second & LOW_NIBBLES) << 4;
                let high = first >> 4 & LOW_NIBBLES | (second >> 4 & LOW_NIBBLES) << bits;
                words[self.high_start + number * bits / 4] |= high << (2 * number * bits % 8);
            }
        }
        for (group, &scale) in row.scales.iter().enumerate() {
            words[self.scales_start + group / 2] |= u32::from(scale) << (group % 2 * 16);
        }
        words[self.factors_start..][..row.factors.len()].copy_from_slice(&row.factors);
    }
}

/// The bits of a quant that do not fit its nibble.
fn high_bits(format: WeightFormat) -> usize {
    match format {
        WeightFormat::Q5_0 | WeightFormat::Q5_K => 1,
        WeightFormat::Q6_K => 2,
        _ => 0,
    }
}
