//! Everyday shaders, each written as a tutorial would write it, and the arrays that they work on.
//!
//! They bind alike, so that one layout serves them all: the side of the square at 0, two inputs at
//! 1 and 2, and the output at 3. Each gives the same bits in whatever order its invocations run.

mod kernels;

use wgpu_barrier::wgpu::DeviceType;
use wgpu_barrier::{Buffer, Context, Encoder, Grid, Lowering, Read, Result, Write};

use kernels::{
    Convolution, NBody, NaiveProduct, RegisterProduct, RowMaxima, Softmax, Sum, TiledProduct,
};

pub(crate) struct Everyday {
    pub(crate) name: &'static str,
    pub(crate) source: &'static str,
    /// The workgroups for a square of this side.
    pub(crate) workgroups: fn(usize) -> [usize; 2],
    run: fn(&mut Encoder, Arguments<'_>, Grid<'_>) -> Result<()>,
}

struct Arguments<'p> {
    side: u32,
    a: Read<'p, [f32]>,
    b: Read<'p, [f32]>,
    out: Write<'p, [f32]>,
}

pub(crate) const SHADERS: [Everyday; 8] = [
    Everyday {
        name: "naive product",
        source: include_str!("naive_product.wgsl"),
        workgroups: tiles::<16>,
        run: |encoder, Arguments { side, a, b, out }, grid| {
            encoder.run(NaiveProduct { side, a, b, out }, grid)
        },
    },
    Everyday {
        name: "tiled product",
        source: include_str!("tiled_product.wgsl"),
        workgroups: tiles::<16>,
        run: |encoder, Arguments { side, a, b, out }, grid| {
            encoder.run(TiledProduct { side, a, b, out }, grid)
        },
    },
    Everyday {
        name: "register-tiled product",
        source: include_str!("register_product.wgsl"),
        workgroups: tiles::<64>,
        run: |encoder, Arguments { side, a, b, out }, grid| {
            encoder.run(RegisterProduct { side, a, b, out }, grid)
        },
    },
    Everyday {
        name: "convolution",
        source: include_str!("convolution.wgsl"),
        workgroups: tiles::<16>,
        run: |encoder, Arguments { side, a, b, out }, grid| {
            encoder.run(Convolution { side, a, b, out }, grid)
        },
    },
    Everyday {
        name: "n-body",
        source: include_str!("n_body.wgsl"),
        workgroups: tiles::<16>,
        run: |encoder, Arguments { side, a, b, out }, grid| {
            encoder.run(NBody { side, heights: a, bodies: b.cast()?, out }, grid)
        },
    },
    Everyday {
        name: "softmax",
        source: include_str!("softmax.wgsl"),
        workgroups: |side| [side, 1],
        run: |encoder, Arguments { side, a, out, .. }, grid| {
            encoder.run(Softmax { side, a, out }, grid)
        },
    },
    Everyday {
        name: "sum",
        source: include_str!("sum.wgsl"),
        workgroups: tiles::<16>,
        run: |encoder, Arguments { side, a, b, out }, grid| {
            encoder.run(Sum { side, a, b, out }, grid)
        },
    },
    Everyday {
        name: "product with compare-exchange",
        source: include_str!("row_maxima.wgsl"),
        workgroups: tiles::<16>,
        run: |encoder, Arguments { side, a, b, out }, grid| {
            encoder.run(RowMaxima { side, a, b, out: out.cast()? }, grid)
        },
    },
];

fn tiles<const TILE: usize>(side: usize) -> [usize; 2] {
    [side.div_ceil(TILE); 2]
}

impl Everyday {
    /// Clears the output and runs the shader so many times, in one real pass of one submission.
    pub(crate) fn submit(&self, gpu: &Context, squares: &mut Squares, times: usize) -> Result<()> {
        let Squares { side, a, b, out } = squares;
        let mut encoder = gpu.encoder().with_lowering(Lowering::Merged);
        encoder.clear(out.write())?;
        for _ in 0..times {
            let arguments =
                Arguments { side: *side as u32, a: a.read(), b: b.read(), out: out.write() };
            (self.run)(&mut encoder, arguments, Grid::workgroups((self.workgroups)(*side)))?;
        }
        encoder.submit()
    }
}

/// Two square matrices of values between 0 and 1, and one for a result.
pub(crate) struct Squares {
    pub(crate) side: usize,
    pub(crate) a: Buffer<[f32]>,
    pub(crate) b: Buffer<[f32]>,
    pub(crate) out: Buffer<[f32]>,
}

impl Squares {
    pub(crate) fn new(gpu: &Context, side: usize) -> Result<Self> {
        let [a, b] = noise(side);
        Ok(Self {
            side,
            a: gpu.buffer_from(&a)?,
            b: gpu.buffer_from(&b)?,
            out: gpu.zeros(side * side)?,
        })
    }

    /// The bits of the output.
    pub(crate) fn output(&self, gpu: &Context) -> Result<Vec<u32>> {
        let mut encoder = gpu.encoder();
        let bits = encoder.download(self.out.read().cast::<[u32]>()?)?;
        encoder.submit()?;
        bits.wait()
    }
}

/// The values of the two inputs, which are the same each time.
pub(crate) fn noise(side: usize) -> [Vec<f32>; 2] {
    let mut rng = fastrand::Rng::with_seed(0);
    [(); 2].map(|()| (0..side * side).map(|_| rng.f32()).collect())
}

/// `side` on a GPU, and a small one where the CPU stands in for that.
pub(crate) fn side_for(gpu: &Context, side: usize) -> usize {
    if gpu.adapter_info().device_type == DeviceType::Cpu { 128 } else { side }
}
