//! The search that chose the product's tiles. It gives the library's own shaders many values of their
//! constants, and times each on a few shapes, beside the library's choice.
//!
//! Run it on another card with `cargo bench --bench tilings`. The rates are what `matmul/method.rs` goes by.

#[path = "../../wgpu-barrier/benches/runtime/timing.rs"]
#[allow(dead_code, reason = "other benchmarks use the rest")]
mod timing;

use std::rc::Rc;
use std::time::{Duration, Instant};

use timing::{Outcome, report, time};
use wgpu_barrier::{
    Buffer, Context, Encoder, Grid, Kernel, Lowering, Read, Shader, Vec4, WgslFloat, WgslType,
    Write, f16,
};
use wgpu_barrier_kernels::layers::{Matmul, matmul};
use wgpu_barrier_kernels::{Float, convert};

const CALLS: usize = 10;
const ROUNDS: usize = 3;
const WARM_UP: Duration = Duration::from_secs(1);
const CHECKED_ROWS: u32 = 128;
/// As in the library.
const TALLEST_BAND: u32 = 16;

/// Each side is a multiple of 4, and at most 4,096.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shape {
    rows: u32,
    inner: u32,
    columns: u32,
    transposed: &'static str,
}

const SHAPES: [Shape; 5] = [
    Shape { rows: 4096, inner: 4096, columns: 4096, transposed: "" },
    Shape { rows: 4096, inner: 768, columns: 3072, transposed: "" },
    Shape { rows: 4096, inner: 768, columns: 3072, transposed: "a" },
    Shape { rows: 4096, inner: 3072, columns: 768, transposed: "b" },
    Shape { rows: 512, inner: 512, columns: 512, transposed: "" },
];

/// The values of `HEIGHT`, `WIDTH`, `DOWN`, `ACROSS` and `DEPTH` in a shader.
#[derive(Clone, Copy, Debug)]
struct Tiling {
    height: u32,
    width: u32,
    down: u32,
    across: u32,
    depth: u32,
}

/// One of the two shaders, and the tilings to try.
struct Family {
    name: &'static str,
    text: String,
    /// The side of the square of sums that `down` and `across` count.
    side: u32,
    tilings: Vec<Tiling>,
}

macro_rules! layers {
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("../src/layers/", $file, ".wgsl"))),*)
    };
}

const COMMON: &str = layers!("element", "activate", "matmul/product");

#[derive(WgslType)]
struct Place {
    start: u32,
    stride: u32,
    batch_stride: u32,
}

#[derive(WgslType)]
struct Product {
    rows: u32,
    inner: u32,
    columns: u32,
    quads: u32,
    scale: f32,
    bias_start: u32,
    all_steps: u32,
    part_steps: u32,
    earlier_sums: u32,
    band: u32,
    #[wgsl(align = 16)]
    a: Place,
    #[wgsl(align = 16)]
    b: Place,
    #[wgsl(align = 16)]
    c: Place,
}

#[derive(Kernel)]
#[kernel(proved)]
struct Portable<'p> {
    a_is_transposed: bool,
    b_is_transposed: bool,
    accumulates: bool,
    activation: u32,
    product: Product,
    a: Read<'p, [f32]>,
    b: Read<'p, [f32]>,
    b_quads: Option<Read<'p, [Vec4]>>,
    bias: Option<Read<'p, [f32]>>,
    residual: Option<Read<'p, [f32]>>,
    c: Option<Write<'p, [f32]>>,
    c_quads: Option<Write<'p, [Vec4]>>,
    carried: Option<Write<'p, [Vec4]>>,
}

#[derive(Kernel)]
#[kernel(proved, subgroup_sizes(8, 32))]
struct OnCores<'p> {
    a_is_transposed: bool,
    b_is_transposed: bool,
    accumulates: bool,
    activation: u32,
    product: Product,
    a: Read<'p, [Vec4<f16>]>,
    b: Read<'p, [Vec4<f16>]>,
    bias: Option<Read<'p, [f16]>>,
    residual: Option<Read<'p, [f16]>>,
    c: Option<Write<'p, [f16]>>,
    c_quads: Option<Write<'p, [Vec4<f16>]>>,
    carried: Option<Write<'p, [Vec4]>>,
}

/// One dispatch of a tiling.
struct Call<'p, T> {
    shader: &'p Shader,
    shape: Shape,
    product: Product,
    grid: Grid<'static>,
    a: Read<'p, [T]>,
    b: Read<'p, [T]>,
    c: Write<'p, [T]>,
}

type Record<T> = fn(&mut Encoder, Call<'_, T>) -> Outcome;

fn portable(encoder: &mut Encoder, call: Call<'_, f32>) -> Outcome {
    let Call { shader, shape, product, grid, a, b, c } = call;
    let kernel = Portable {
        a_is_transposed: shape.transposed == "a",
        b_is_transposed: shape.transposed == "b",
        accumulates: false,
        activation: 0,
        product,
        a,
        b,
        b_quads: (shape.transposed != "b").then_some(b.cast()?),
        bias: None,
        residual: None,
        c: None,
        c_quads: Some(c.cast()?),
        carried: None,
    };
    Ok(encoder.run(shader.with(kernel)?, grid)?)
}

fn on_cores(encoder: &mut Encoder, call: Call<'_, f16>) -> Outcome {
    let Call { shader, shape, product, grid, a, b, c } = call;
    let kernel = OnCores {
        a_is_transposed: shape.transposed == "a",
        b_is_transposed: shape.transposed == "b",
        accumulates: false,
        activation: 0,
        product,
        a: a.cast()?,
        b: b.cast()?,
        bias: None,
        residual: None,
        c: None,
        c_quads: Some(c.cast()?),
        carried: None,
    };
    Ok(encoder.run(shader.with(kernel)?, grid)?)
}

impl Shape {
    fn uniform(self, band: u32) -> Product {
        let Self { rows, inner, columns, transposed } = self;
        let place = |stride| Place { start: 0, stride, batch_stride: 0 };
        Product {
            rows,
            inner,
            columns,
            quads: columns / 4,
            scale: 1.0,
            bias_start: 0,
            all_steps: inner,
            part_steps: 0,
            earlier_sums: 0,
            band,
            a: place(if transposed == "a" { rows } else { inner }),
            b: place(if transposed == "b" { inner } else { columns }),
            c: place(columns / 4),
        }
    }

    fn product<T: WgslFloat>(self) -> Matmul<'static, T> {
        let product = Matmul::new(self.rows as usize, self.inner as usize, self.columns as usize);
        match self.transposed {
            "a" => product.transpose_a(),
            "b" => product.transpose_b(),
            _ => product,
        }
    }
}

/// Gives `const NAME` another value, if the shader has it.
fn with_constant(text: &str, name: &str, value: u32) -> String {
    let declaration = format!("const {name} = ");
    let line = |line: &str| match line.starts_with(&declaration) {
        true => format!("{declaration}{value}u;\n"),
        false => format!("{line}\n"),
    };
    text.lines().map(line).collect()
}

impl Family {
    fn portable() -> Self {
        let layouts = [[8, 16, 2, 2], [8, 16, 2, 1], [16, 16, 2, 2], [16, 8, 2, 2], [8, 8, 2, 2]];
        let more_sums = [[8, 16, 4, 2], [16, 8, 2, 4]];
        Self {
            name: "f32",
            text: [COMMON, layers!("matmul/loads", "matmul/tiled")].concat(),
            side: 4,
            tilings: Self::tilings(&[&layouts[..], &more_sums].concat(), [8, 16]),
        }
    }

    fn on_cores(encoder: &Encoder) -> Option<Self> {
        let side = encoder.cooperative_matrices().iter().map(|matrices| matrices.m_size).max()?;
        let matrices = match side {
            16 => layers!("cores/side_16", "cores/quads"),
            _ => layers!("cores/side_8", "cores/scalars"),
        };
        let text = [matrices, COMMON, layers!("matmul/tensor_cores")].concat();
        let text = with_constant(&text, "SUBGROUP", *encoder.subgroup_sizes().end());
        let layouts =
            [[2, 2, 4, 4], [2, 2, 3, 4], [2, 2, 2, 4], [2, 4, 4, 4], [4, 2, 2, 4], [4, 1, 1, 4]];
        let mut tilings = Self::tilings(&layouts, [2 * side, 4 * side]);
        // The shader stages whole squares.
        tilings.retain(|tiling| (side * tiling.height * tiling.down).is_multiple_of(tiling.depth));
        Some(Self {
            name: "f16",
            text: text.replace("alias T = f32;", "alias T = f16;"),
            side,
            tilings,
        })
    }

    fn tilings(layouts: &[[u32; 4]], depths: [u32; 2]) -> Vec<Tiling> {
        let with_depths = |&[height, width, down, across]: &[u32; 4]| {
            depths.map(|depth| Tiling { height, width, down, across, depth })
        };
        layouts.iter().flat_map(with_depths).collect()
    }

    fn shader(&self, tiling: Tiling) -> Outcome<Shader> {
        let Tiling { height, width, down, across, depth } = tiling;
        let names = ["HEIGHT", "WIDTH", "DOWN", "ACROSS", "DEPTH"];
        let constants = names.into_iter().zip([height, width, down, across, depth]);
        let text = constants
            .fold(self.text.clone(), |text, (name, value)| with_constant(&text, name, value));
        Ok(Shader::from_source(&text)?)
    }

    /// Checks each tiling's result, and then times them all. A card slows down while it waits for the
    /// host, so the two do not take turns.
    fn search<T: WgslFloat + Float + PartialEq>(
        &self,
        gpu: &Context,
        record: Record<T>,
    ) -> Outcome {
        let a = small_integers::<T>(gpu)?;
        let mut c = gpu.zeros(a.len())?;
        let mut trials = Vec::from_iter(SHAPES.map(|shape| Trial { shape, way: None }));
        for &tiling in &self.tilings {
            let shader = Rc::new(self.shader(tiling)?);
            let tile = [tiling.height * tiling.down, tiling.width * tiling.across];
            let way = Way { tiling, shader, tile: tile.map(|side| side * self.side), record };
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
            report(&format!("tilings, {} {}", self.name, trial.name()), rate / 1e12, "TFLOP/s");
        }
        Ok(())
    }
}

/// A tiling's shader, and how to dispatch it.
#[derive(Clone)]
struct Way<T> {
    tiling: Tiling,
    shader: Rc<Shader>,
    /// Its rows and columns.
    tile: [u32; 2],
    record: Record<T>,
}

struct Trial<T> {
    shape: Shape,
    /// Without one, the library chooses.
    way: Option<Way<T>>,
}

impl<T: WgslFloat> Trial<T> {
    fn name(&self) -> String {
        let Shape { rows, inner, columns, transposed } = self.shape;
        let shape = format!("{rows} {inner} {columns} {transposed}");
        match &self.way {
            None => format!("{}/as chosen", shape.trim_end()),
            Some(Way { tiling, tile, .. }) => format!("{}/{tile:?}, {tiling:?}", shape.trim_end()),
        }
    }

    /// Both operands are the start of `values`.
    fn run(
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
            let Some(Way { shader, tile: [height, width], record, .. }) = &self.way else {
                matmul(&mut encoder, shape.product(), a, b, c)?;
                continue;
            };
            let down = rows.div_ceil(*height);
            let band = (2..=TALLEST_BAND).rfind(|&band| down.is_multiple_of(band)).unwrap_or(1);
            let sides = [columns.div_ceil(*width) * band, down / band];
            let grid = Grid::workgroups(sides.map(|side| side as usize));
            record(
                &mut encoder,
                Call { shader, shape, product: shape.uniform(band), grid, a, b, c },
            )?;
        }
        time(|| Ok(encoder.submit().and_then(|()| gpu.sync().wait())?))
    }
}

/// Their sums are exact, and so the same in any order.
fn small_integers<T: WgslFloat + Float>(gpu: &Context) -> Outcome<Buffer<[T]>> {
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
    Family::portable().search(&timing::open(Lowering::Merged)?, portable)?;
    // SAFETY: only the library's own shaders run, and each tiling of them is proved.
    let builder = unsafe { Context::builder().cooperative_matrices() };
    let gpu = builder.probe(false).lowering(Lowering::Merged).blocking()?;
    match Family::on_cores(&gpu.encoder()) {
        Some(family) => family.search(&gpu, on_cores),
        None => Err("this adapter has no cooperative matrices".into()),
    }
}
