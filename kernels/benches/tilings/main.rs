//! The search that chose the product's tiles. It gives the library's own shaders many values of their
//! constants, and times each on a few shapes, beside the library's choice.
//!
//! Run it on another card with `cargo bench --bench tilings`. The rates are what `matmul/method.rs` goes by.

mod call;
mod family;
#[path = "../../../wgpu-barrier/benches/runtime/timing.rs"]
#[allow(dead_code, reason = "other benchmarks use the rest")]
mod timing;
#[path = "../../src/layers/matmul/uniform.rs"]
mod uniform;

use std::rc::Rc;
use std::time::{Duration, Instant};

use call::{Call, Element, Shape};
use family::{Family, Tiling};
use timing::{Outcome, report, time};
use wgpu_barrier::{Buffer, Context, Lowering, Shader, f16};
use wgpu_barrier_kernels::convert;
use wgpu_barrier_kernels::layers::matmul;

const CALLS: usize = 10;
const ROUNDS: usize = 3;
const WARM_UP: Duration = Duration::from_secs(1);
const CHECKED_ROWS: u32 = 128;

const SHAPES: [Shape; 5] = [
    Shape { rows: 4096, inner: 4096, columns: 4096, transposed: "" },
    Shape { rows: 4096, inner: 768, columns: 3072, transposed: "" },
    Shape { rows: 4096, inner: 768, columns: 3072, transposed: "a" },
    Shape { rows: 4096, inner: 3072, columns: 768, transposed: "b" },
    Shape { rows: 512, inner: 512, columns: 512, transposed: "" },
];

/// A tiling, and its shader.
#[derive(Clone)]
struct Way {
    tiling: Tiling,
    shader: Rc<Shader>,
    /// Its rows and columns.
    tile: [u32; 2],
}

struct Trial {
    shape: Shape,
    /// Without one, the library chooses.
    way: Option<Way>,
}

impl Trial {
    fn name(&self) -> String {
        let Shape { rows, inner, columns, transposed } = self.shape;
        let shape = format!("{rows} {inner} {columns} {transposed}");
        match &self.way {
            None => format!("{}/as chosen", shape.trim_end()),
            Some(Way { tiling, tile, .. }) => format!("{}/{tile:?}, {tiling:?}", shape.trim_end()),
        }
    }

    /// Both operands are the start of `values`.
    fn run<T: Element>(
        &self,
        gpu: &Context,
        values: &Buffer<[T]>,
        c: &mut Buffer<[T]>,
        calls: usize,
    ) -> Outcome<Duration> {
        let shape @ Shape { rows, inner, columns, .. } = self.shape;
        let a = values.read().slice(..(rows * inner) as usize)?;
        let b = values.read().slice(..(inner * columns) as usize)?;
        let mut encoder = gpu.encoder();
        encoder.clear(c.write())?;
        encoder.submit()?;
        gpu.sync().wait()?;

        let mut encoder = gpu.encoder();
        for _ in 0..calls {
            let c = c.write().slice(..(rows * columns) as usize)?;
            match self.way {
                Some(Way { ref shader, tile, .. }) => {
                    T::record(&mut encoder, Call { shader, shape, tile, a, b, c })?
                }
                None => matmul(&mut encoder, shape.product(), a, b, c)?,
            }
        }
        time(|| Ok(encoder.submit().and_then(|()| gpu.sync().wait())?))
    }
}

/// Checks each tiling's result, and then times them all. A card slows down while it waits for the
/// host, so the two do not take turns.
fn search<T: Element>(family: &Family, gpu: &Context) -> Outcome {
    let a = small_integers::<T>(gpu)?;
    let mut c = gpu.zeros(a.len())?;
    let mut trials = Vec::from_iter(SHAPES.map(|shape| Trial { shape, way: None }));
    for &tiling in &family.tilings {
        let shader = Rc::new(family.shader(tiling)?);
        let tile = [tiling.height * tiling.down, tiling.width * tiling.across];
        let way = Way { tiling, shader, tile: tile.map(|side| side * family.side) };
        let own = SHAPES.map(|shape| Trial { shape, way: Some(way.clone()) });
        match own[0].run(gpu, &a, &mut c, 1) {
            Ok(_) => trials.extend(own),
            // Such as for more workgroup memory than the card has.
            Err(refusal) => eprintln!("{tiling:?} is left out: {refusal}"),
        }
    }
    trials.sort_by_key(|trial| trial.shape);

    for of_one_shape in trials.chunk_by(|first, second| first.shape == second.shape) {
        let Shape { rows, columns, .. } = of_one_shape[0].shape;
        let last_rows = ((rows - CHECKED_ROWS) * columns) as usize..(rows * columns) as usize;
        let mut expected = None;
        for trial in of_one_shape {
            trial.run(gpu, &a, &mut c, 1)?;
            let found = gpu.read(c.read().slice(last_rows.clone())?).wait()?;
            if found != *expected.get_or_insert_with(|| found.clone()) {
                return Err(format!("{}: the result is wrong", trial.name()).into());
            }
        }
    }

    let started = Instant::now();
    while started.elapsed() < WARM_UP {
        trials[0].run(gpu, &a, &mut c, CALLS)?;
    }
    for trial in &trials {
        let times = (0..ROUNDS).map(|_| trial.run(gpu, &a, &mut c, CALLS));
        let least = times.collect::<Outcome<Vec<_>>>()?.into_iter().min().unwrap_or_default();
        let Shape { rows, inner, columns, .. } = trial.shape;
        let operations = 2.0 * [rows, inner, columns].map(f64::from).iter().product::<f64>();
        let rate = operations * CALLS as f64 / least.as_secs_f64();
        report(&format!("tilings, {} {}", family.name, trial.name()), rate / 1e12, "TFLOP/s");
    }
    Ok(())
}

/// Their sums are exact, and so the same in any order.
fn small_integers<T: Element>(gpu: &Context) -> Outcome<Buffer<[T]>> {
    let value =
        |index: u32| (index.wrapping_mul(index).wrapping_mul(0x9e37_79b9) >> 29) as f32 - 3.0;
    let values = gpu.buffer_from(&Vec::from_iter((0..4096 * 4096).map(value)))?;
    let mut converted = gpu.zeros(values.len())?;
    let mut encoder = gpu.encoder();
    convert(&mut encoder, values.read(), converted.write())?;
    encoder.submit()?;
    Ok(converted)
}

fn main() -> Outcome {
    search::<f32>(&Family::portable(), &timing::open(Lowering::Merged)?)?;
    // SAFETY: only the library's own shaders run, and each tiling of them is proved.
    let builder = unsafe { Context::builder().cooperative_matrices() };
    let gpu = builder.probe(false).lowering(Lowering::Merged).blocking()?;
    match Family::on_cores(&gpu.encoder()) {
        Some(family) => search::<f16>(&family, &gpu),
        None => Err("this adapter has no cooperative matrices".into()),
    }
}
