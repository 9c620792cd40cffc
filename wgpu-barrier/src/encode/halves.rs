//! Copies that start or end in the middle of a word, as ranges of 16-bit values can.
//!
//! WebGPU copies only whole words. So the words around each side go to a scratch buffer, a kernel
//! moves the halves from one to the other, and the destination's words are copied back.

use wgpu::BufferUsages;

use super::Encoder;
use crate::device::WORD;
use crate::error::Result;
use crate::grid::Grid;
use crate::resource::{Read, Region, Write};
use crate::{Kernel, WgslType};

const HALF: u64 = WORD / 2;
/// As in the shader.
const WORKGROUP_SIZE: u64 = 64;

#[derive(WgslType)]
struct Halves {
    from_start: u32,
    to_start: u32,
    count: u32,
}

#[derive(Kernel)]
#[kernel(proved, wgsl = "src/encode/halves.wgsl")]
struct MoveHalves<'p> {
    halves: Halves,
    src: Read<'p, [u32]>,
    dst: Write<'p, [u32]>,
}

impl Encoder {
    /// Copies `from` to `to`, which is as long and in another buffer, and keeps `to`'s neighbours.
    pub(super) fn copy_halves(&mut self, from: Region<'_>, to: Region<'_>) -> Result<()> {
        to.memory.check_buffer_usage(BufferUsages::COPY_SRC)?;
        let limits = self.limits();
        let most_threads = u64::from(self.runtime.device.most_proved_workgroups()) * WORKGROUP_SIZE;
        let most_words = most_threads.min(limits.max_storage_buffer_binding_size / WORD);
        // A piece that starts in the middle of a word touches one more than it fills.
        let piece_bytes = (most_words.saturating_sub(1).max(1) * WORD).min(to.size());
        let scratch_bytes = (piece_bytes + HALF).next_multiple_of(WORD);
        let source = self.halfway(scratch_bytes)?;
        let target = self.halfway(scratch_bytes)?;

        self.all_or_nothing(|encoder| {
            for offset in (0..to.size()).step_by(piece_bytes as usize) {
                let size = piece_bytes.min(to.size() - offset);
                let from = from.bytes(offset, size);
                let to = to.bytes(offset, size);
                let src = Region::whole(&source).bytes(0, from.words().size());
                let dst = Region::whole(&target).bytes(0, to.words().size());
                let halves = Halves {
                    from_start: (from.start % WORD / HALF) as u32,
                    to_start: (to.start % WORD / HALF) as u32,
                    count: (size / HALF) as u32,
                };
                encoder.recording.copy(from, src);
                encoder.recording.copy(to, dst);
                let kernel = MoveHalves { halves, src: Read::new(src), dst: Write::new(dst) };
                encoder.run(kernel, Grid::threads((dst.size() / WORD) as usize))?;
                encoder.recording.copy(dst, to);
            }
            Ok(())
        })
    }
}
