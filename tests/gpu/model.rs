//! Random programs over several encoders, against a model on the CPU.

use std::ops::Range;

use fastrand::Rng;
use wgpu_barrier::{Buffer, Context, Download, Encoder, Grid, Lowering};

use crate::support::*;

const BLOCK: usize = 64;

/// A range of the buffer that was created with this number.
#[derive(Clone, Debug)]
struct View {
    buffer: usize,
    range: Range<usize>,
}

enum Effect {
    Upload(View, Vec<u32>),
    /// Sets the second view to `factor` times the first, plus `addend`.
    Map {
        from: View,
        to: View,
        factor: u32,
        addend: u32,
    },
    Download(View, Download<Vec<u32>>),
}

struct Machine<'a> {
    gpu: &'a Context,
    rng: Rng,
    /// `None` once dropped.
    buffers: Vec<Option<Buffer<[u32]>>>,
    memory: Vec<Vec<u32>>,
    encoders: Vec<(Encoder, Vec<Effect>)>,
    expected: Vec<(Download<Vec<u32>>, Vec<u32>)>,
}

impl Machine<'_> {
    fn create(&mut self) -> Test {
        let len = BLOCK * self.rng.usize(2..100);
        let zeros = self.rng.bool();
        let values: Vec<_> = (0..len).map(|_| if zeros { 0 } else { self.rng.u32(..) }).collect();
        self.buffers.push(Some(if zeros {
            self.gpu.zeros(len)?
        } else {
            self.gpu.buffer_from(&values)?
        }));
        self.memory.push(values);
        Ok(())
    }

    fn live(&mut self) -> usize {
        let live: Vec<_> =
            (0..self.buffers.len()).filter(|&buffer| self.buffers[buffer].is_some()).collect();
        self.rng.choice(live).unwrap()
    }

    /// Two views of one length that do not overlap, and may be of one buffer.
    fn views(&mut self) -> (View, View) {
        loop {
            let pair = [self.live(), self.live()];
            let starts =
                pair.map(|buffer| BLOCK * self.rng.usize(..self.memory[buffer].len() / BLOCK));
            let room = (self.memory[pair[0]].len() - starts[0])
                .min(self.memory[pair[1]].len() - starts[1]);
            let len = self.rng.usize(..=room);
            if pair[0] != pair[1] || starts[0].abs_diff(starts[1]) >= len {
                let view = |side: usize| View {
                    buffer: pair[side],
                    range: starts[side]..starts[side] + len,
                };
                return (view(0), view(1));
            }
        }
    }

    fn record(&mut self, which: usize) -> Test {
        let (from, to) = self.views();
        let (encoder, effects) = &mut self.encoders[which];
        let [src, dst] = if from.buffer == to.buffer {
            self.buffers[to.buffer]
                .as_mut()
                .unwrap()
                .write()
                .disjoint([from.range.clone(), to.range.clone()])?
        } else {
            let [src, dst] = self
                .buffers
                .get_disjoint_mut([from.buffer, to.buffer])?
                .map(|buffer| buffer.as_mut().unwrap());
            [src.write().slice(from.range.clone())?, dst.write().slice(to.range.clone())?]
        };
        let src = src.into_read();
        let len = dst.len();
        let factor = self.rng.u32(..);
        effects.push(match self.rng.u8(..7) {
            0 => {
                let values: Vec<_> = (0..len).map(|_| self.rng.u32(..)).collect();
                encoder.upload(dst, &values)?;
                Effect::Upload(to, values)
            }
            1 => encoder.clear(dst).map(|()| Effect::Upload(to, vec![0; len]))?,
            2 => encoder.copy(src, dst).map(|()| Effect::Map { from, to, factor: 1, addend: 0 })?,
            3 => Effect::Download(from, encoder.download(src)?),
            4 => {
                encoder.all_or_nothing(|encoder| {
                    encoder.run(affine(factor, src, dst), Grid::threads(len))
                })?;
                Effect::Map { from, to, factor, addend: 1 }
            }
            _ => {
                // A wave, which is narrow or wide.
                let mut pass = encoder.pass("wave");
                let chunk = BLOCK * self.rng.usize(1..20);
                for (src, dst) in src.chunks(chunk)?.into_iter().zip(dst.chunks(chunk)?) {
                    pass.dispatch(affine(factor, src, dst), Grid::threads(src.len()))?;
                }
                Effect::Map { from, to, factor, addend: 1 }
            }
        });
        Ok(())
    }

    fn submit(&mut self, encoder: Encoder, effects: Vec<Effect>) -> Test {
        for effect in effects {
            match effect {
                Effect::Upload(View { buffer: to, range }, values) => {
                    self.memory[to][range].copy_from_slice(&values)
                }
                Effect::Map { from, to, factor, addend } => {
                    let values = self.memory[from.buffer][from.range].iter();
                    let values: Vec<_> =
                        values.map(|x| x.wrapping_mul(factor).wrapping_add(addend)).collect();
                    self.memory[to.buffer][to.range].copy_from_slice(&values);
                }
                Effect::Download(View { buffer: from, range }, download) => {
                    // Some are dropped in flight.
                    let kept = self.rng.u8(..5) > 0;
                    self.expected.extend(kept.then(|| (download, self.memory[from][range].into())));
                }
            }
        }
        Ok(encoder.submit()?)
    }

    fn step(&mut self, lowering: Lowering) -> Test {
        while self.encoders.len() < 3 {
            self.encoders.push((self.gpu.encoder().with_lowering(lowering), Vec::new()));
        }
        let which = self.rng.usize(..3);
        match self.rng.u8(..30) {
            0..3 => {
                let dropped = self.live();
                self.buffers[dropped] = None;
                self.create()?;
            }
            3..7 => {
                let (encoder, effects) = self.encoders.remove(which);
                self.submit(encoder, effects)?;
            }
            7 => drop(self.encoders.remove(which)),
            8 => self.gpu.sync().wait()?,
            _ => self.record(which)?,
        }
        Ok(())
    }
}

#[test]
fn random_programs_match_the_model_under_both_lowerings() -> Test {
    let gpu = own_gpu();
    for (seed, lowering) in
        (0..10).flat_map(|seed| [(seed, Lowering::Separate), (seed, Lowering::Merged)])
    {
        let rng = Rng::with_seed(seed);
        let mut machine = Machine {
            gpu: &gpu,
            rng,
            buffers: vec![],
            memory: vec![],
            encoders: vec![],
            expected: vec![],
        };
        (0..4).try_for_each(|_| machine.create())?;
        (0..300).try_for_each(|_| machine.step(lowering))?;

        assert!(!machine.expected.is_empty());
        for (download, expected) in machine.expected {
            assert!(download.wait()? == expected, "a download of seed {seed}, {lowering:?}");
        }
        for (buffer, expected) in machine.buffers.iter().zip(machine.memory) {
            let agrees =
                buffer.as_ref().is_none_or(|buffer| fetch(&gpu, buffer.read()) == expected);
            assert!(agrees, "a buffer of seed {seed}, {lowering:?}");
        }
    }
    Ok(())
}
