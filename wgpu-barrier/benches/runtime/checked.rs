//! What a submission costs because it holds a kernel that is checked as it runs.

use std::time::Duration;

use wgpu_barrier::{Context, Encoder, Grid, Kernel, Read, Result, Write};

use crate::dispatch::{ELEMENTS, host_time};
use crate::timing::{Outcome, race, time};

const ROUNDS: usize = 201;
const SUBMISSIONS: usize = 10;

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/unproved/gather.wgsl")]
struct Checked<'p> {
    len: u32,
    places: Read<'p, [u32]>,
    values: Read<'p, [u32]>,
    out: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "benches/shaders/unproved/gather.wgsl")]
#[kernel(allow(out_of_bounds, reason = "it is the baseline"))]
struct Unchecked<'p> {
    len: u32,
    places: Read<'p, [u32]>,
    values: Read<'p, [u32]>,
    out: Write<'p, [u32]>,
}

pub(crate) fn run(gpu: &Context) -> Outcome {
    let zeros = gpu.zeros::<u32>(ELEMENTS)?;
    let record = |is_checked: bool, out: Write<'_, [u32]>| -> Result<Encoder> {
        let len = ELEMENTS as u32;
        let [places, values] = [zeros.read(), zeros.read()];
        let grid = Grid::threads(ELEMENTS);
        let mut encoder = gpu.encoder();
        match is_checked {
            true => encoder.run(Checked { len, places, values, out }, grid)?,
            false => encoder.run(Unchecked { len, places, values, out }, grid)?,
        }
        Ok(encoder)
    };
    let submitting = |is_checked| -> Outcome<Duration> {
        let mut out = gpu.zeros(ELEMENTS)?;
        let mut submit = |_| Ok(record(is_checked, out.write())?.submit()?);
        host_time(gpu, || (0..SUBMISSIONS).try_for_each(&mut submit))
    };
    let reading = |is_checked| -> Outcome<Duration> {
        let mut out = gpu.zeros(ELEMENTS)?;
        gpu.sync().wait()?;
        time(|| {
            let mut encoder = record(is_checked, out.write())?;
            let download = encoder.download(out.read())?;
            encoder.submit()?;
            Ok(download.wait().map(drop)?)
        })
    };
    race(
        "a submission",
        ROUNDS,
        SUBMISSIONS,
        &mut [("checked", &mut || submitting(true)), ("unchecked", &mut || submitting(false))],
    )?;
    race(
        "a round trip",
        ROUNDS,
        1,
        &mut [("checked", &mut || reading(true)), ("unchecked", &mut || reading(false))],
    )
}
