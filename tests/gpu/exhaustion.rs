//! When memory runs out, the call that failed has changed nothing, and the context goes on.

use fastrand::Rng;
use wgpu_barrier::format::R32Uint;
use wgpu_barrier::{Buffer, Context, Download, Encoder, Error, Grid, Texture, Variable};

use crate::support::*;

#[test]
fn memory_comes_back_after_it_has_all_been_taken() -> Test {
    let gpu = builder().memory_limit(8 << 20).blocking()?;
    let fill = || Vec::from_iter((0..).map_while(|n| gpu.buffer_from(&[n as u32; 4096]).ok()));
    let buffers = fill();
    let first_count = buffers.len();
    assert!(first_count > 470, "only {first_count} of 480 fit");
    gpu.sync().wait()?;
    drop(buffers);

    let mut buffers = fill();
    assert_eq!(buffers.len(), first_count);
    let last = buffers.pop().unwrap();
    drop(buffers);
    assert_eq!(fetch(&gpu, last.read()), [first_count as u32 - 1; 4096]);
    assert!(gpu.stats().peak_bytes <= 8 << 20, "{:?}", gpu.stats());
    Ok(())
}

#[test]
fn a_long_list_of_uploads_runs_whole_or_not_at_all() -> Test {
    let mut outcomes = Vec::new();
    for limit in [700 << 10, 1400 << 10] {
        let gpu = builder().memory_limit(limit).blocking()?;
        let mut counters = gpu.zeros::<u32>(1100)?;
        let mut large = gpu.zeros::<u32>(4096)?;
        let mut encoder = gpu.encoder();
        for index in 0..1100 {
            encoder.upload_at(counters.write(), index, &[1])?;
        }
        for round in 1..=200 {
            encoder.upload(large.write(), &[round; 4096])?;
        }
        let ran = encoder.submit().is_ok();
        assert_eq!(fetch(&gpu, counters.read()), [u32::from(ran); 1100]);
        assert_eq!(fetch(&gpu, large.read()), [200 * u32::from(ran); 4096]);
        outcomes.push(ran);
    }
    assert_eq!(outcomes, [false, true]);
    Ok(())
}

#[test]
fn a_destroyed_resource_at_the_end_of_a_long_list_stops_its_start() -> Test {
    let gpu = own_gpu();
    for destroy_the_texture in [false, true] {
        let mut first = gpu.zeros::<u32>(1)?;
        let mut buffer = gpu.labelled("lent").lendable().zeros::<u32>(1)?;
        let mut texture: Texture<R32Uint> = gpu.labelled("lent").lendable().texture([1, 1])?;
        let mut encoder = gpu.encoder();
        for _ in 0..3000 {
            encoder.upload(first.write(), &[1])?;
        }
        encoder.clear(buffer.write())?;
        encoder.upload_texture(texture.write(), &[1])?;
        if destroy_the_texture {
            texture.raw()?.destroy();
        } else {
            buffer.raw()?.destroy();
        }
        assert_refused!(encoder.submit(), Error::Validation { .. }, "lent");
        assert_eq!(fetch(&gpu, first.read()), [0]);
    }
    Ok(())
}

const LIMIT: u64 = 4 << 20;
const LEN: usize = 20_000;

/// Two buffers of 16-bit values, and what they should hold.
struct Pair {
    gpu: Context,
    buffers: [Buffer<[u16]>; 2],
    expected: [Vec<u16>; 2],
}

/// One try at a random list of commands, in which any may fail for want of memory.
struct Attempt {
    rng: Rng,
    encoder: Encoder,
    /// What the buffers will hold if the encoder is submitted.
    contents: [Vec<u16>; 2],
    downloads: Vec<Expected>,
    first_failure: Option<Error>,
}

struct Expected {
    download: Download<Vec<u16>>,
    values: Vec<u16>,
}

impl Attempt {
    /// Records a random command, and changes `contents` only if that succeeds.
    fn record(&mut self, gpu: &Context, buffers: &mut [Buffer<[u16]>; 2]) -> Result<(), Error> {
        let Self { rng, encoder, contents, .. } = self;
        let [source, target] = buffers;
        let most = if rng.bool() { 40 } else { LEN };
        let len = rng.usize(1..=most);
        let from = rng.usize(..=LEN - len);
        let to = rng.usize(..=LEN - len);
        let values = Vec::from_iter((0..len).map(|_| rng.u16(..)));
        match rng.u8(..9) {
            0 => {
                encoder.upload_at(source.write(), to, &values)?;
                contents[0][to..][..len].copy_from_slice(&values);
            }
            1 => {
                encoder.copy_range(source.read(), from..from + len, target.write(), to)?;
                let copied = contents[0][from..][..len].to_vec();
                contents[1][to..][..len].copy_from_slice(&copied);
            }
            2 => {
                encoder.clear(target.write().slice(..len)?)?;
                contents[1][..len].fill(0);
            }
            3 => {
                encoder.copy_range(gpu.buffer_from(&values)?.read(), .., source.write(), to)?;
                contents[0][to..][..len].copy_from_slice(&values);
            }
            4 => {
                encoder.upload_variable(
                    target.write().slice(..len)?,
                    &Variable::from_slice(&values),
                )?;
                contents[1][..len].copy_from_slice(&values);
            }
            5 => {
                let count = gpu.buffer_with(&1u32)?;
                let data = target.write().slice(..2)?.cast()?;
                encoder.run(Increment { data }, Grid::count(count.read(), 1))?;
                let (low, carry) = contents[1][0].overflowing_add(1);
                contents[1][0] = low;
                contents[1][1] = contents[1][1].wrapping_add(carry.into());
            }
            6 => {
                let (head, tail) = target.write().split_at(128)?;
                encoder.copy_range(head.into_read(), from % 64..64, tail, to % 64)?;
                contents[1].copy_within(from % 64..64, 128 + to % 64);
            }
            7 => {
                // This is too much for one submission.
                for _ in 0..1100 {
                    encoder.upload_at(source.write(), 0, &[values[0]; 2])?;
                }
                contents[0][..2].fill(values[0]);
            }
            _ => {
                let download = encoder.download_range(target.read(), from..from + len)?;
                self.downloads
                    .push(Expected { download, values: contents[1][from..][..len].into() });
            }
        }
        Ok(())
    }
}

impl Pair {
    /// Runs the commands of `seed` with only `room` bytes to spare. Gives the first failure.
    fn attempt(&mut self, seed: u64, room: u64) -> Result<Option<Error>, Error> {
        let gpu = &self.gpu;
        gpu.sync().wait()?;
        gpu.trim();
        let taken = LIMIT - gpu.stats().live_bytes - room;
        let ballast = gpu.labelled("ballast").lendable().zeros::<u32>(taken as usize / 4)?;

        let mut attempt = Attempt {
            rng: Rng::with_seed(seed),
            encoder: gpu.encoder(),
            contents: self.expected.clone(),
            downloads: Vec::new(),
            first_failure: None,
        };
        for _ in 0..5 {
            let failure = attempt.record(gpu, &mut self.buffers).err();
            attempt.first_failure = attempt.first_failure.or(failure);
        }
        let submitted = match seed % 3 {
            0 => attempt.encoder.submit(),
            1 if can_profile(gpu) => attempt.encoder.submit_profiled().map(drop),
            _ => attempt.encoder.finish().map(|commands| _ = gpu.queue().submit([commands])),
        };
        drop(ballast);

        for Expected { download, values } in attempt.downloads {
            assert!(download.wait() == submitted.clone().map(|()| values), "seed {seed}");
        }
        if submitted.is_ok() {
            self.expected = attempt.contents;
        }
        for (buffer, expected) in self.buffers.iter().zip(&self.expected) {
            assert!(fetch(gpu, buffer.read()) == *expected, "seed {seed}, with {room} bytes");
        }
        Ok(attempt.first_failure.or(submitted.err()))
    }
}

/// How many more bytes the allocation that failed would have needed.
fn shortfall(error: &Error) -> u64 {
    assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
    let message = error.to_string();
    let numbers = message.split([' ', '(']).filter_map(|word| word.parse().ok());
    let [wanted, held, limit] = numbers.collect::<Vec<u64>>()[..] else { panic!("{message}") };
    held + wanted - limit
}

#[test]
fn each_allocation_of_a_random_program_can_fail_and_changes_nothing() -> Test {
    let gpu = builder().memory_limit(LIMIT).blocking()?;
    let buffers = [gpu.zeros(LEN)?, gpu.zeros(LEN)?];
    let mut pair = Pair { gpu, buffers, expected: [vec![0; LEN], vec![0; LEN]] };
    let mut failures = 0;
    for seed in 0..24 {
        // Each try has just the room for the allocation at which the last one failed.
        let mut room = 0;
        while let Some(failure) = pair.attempt(seed, room)? {
            room += shortfall(&failure);
            failures += 1;
        }
    }
    assert!(failures > 150, "only {failures} allocations failed");
    assert!(pair.gpu.stats().peak_bytes <= LIMIT);
    Ok(())
}
