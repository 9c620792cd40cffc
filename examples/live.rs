//! Runs a shader that can be edited meanwhile, and after each good edit looks for its fastest tile.
//!
//! `cargo run --release --example live [FILE]` goes on until it is interrupted.

use std::time::{Duration, Instant};

use wgpu_barrier::{Buffer, Context, Error, Grid, Kernel, Read, Result, Shader, ShaderFile, Write};

const SIDE: usize = 256;
const TILES: [u32; 5] = [4, 8, 16, 32, 64];
const RUNS_TO_TIME: u32 = 4;

/// This names no shader, so it runs with whichever it is given. Each of those must be proved.
#[derive(Kernel)]
#[kernel(proved)]
struct Product<'p> {
    side: u32,
    a: Read<'p, [f32]>,
    b: Read<'p, [f32]>,
    product: Write<'p, [f32]>,
}

struct Bench {
    gpu: Context,
    ones: Buffer<[f32]>,
    product: Buffer<[f32]>,
}

impl Bench {
    /// Runs the shader so many times, and gives the first element of the product.
    fn run(&mut self, shader: &Shader, times: u32) -> Result<f32> {
        let mut encoder = self.gpu.encoder();
        for _ in 0..times {
            let ones = self.ones.read();
            let kernel =
                Product { side: SIDE as u32, a: ones, b: ones, product: self.product.write() };
            encoder.run(shader.with(kernel)?, Grid::threads([SIDE, SIDE]))?;
        }
        encoder.submit()?;
        self.gpu.read(self.product.read().element(0)?).wait()
    }

    /// The time of one run. The first is left out, since it compiles the shader.
    fn time(&mut self, shader: &Shader) -> Result<Duration> {
        self.run(shader, 1)?;
        let started = Instant::now();
        self.run(shader, RUNS_TO_TIME)?;
        Ok(started.elapsed() / RUNS_TO_TIME)
    }

    /// The shader with its fastest tile. The others are dropped, and their pipelines with them.
    fn tune(&mut self, written: &Shader) -> Result<Shader> {
        let mut fastest = written.clone();
        let mut least = self.time(written)?;
        for tile in TILES {
            let candidate = Shader::from_source(&with_tile(written.source(), tile))?;
            match self.time(&candidate) {
                Ok(time) => {
                    println!("  tile {tile}: {time:.2?}");
                    if time < least {
                        fastest = candidate;
                        least = time;
                    }
                }
                Err(error @ (Error::LimitExceeded { .. } | Error::BadShader { .. })) => {
                    println!("  tile {tile}: {error}");
                }
                Err(error) => return Err(error),
            }
        }
        let first = self.run(&fastest, 1)?;
        println!("the fastest takes {least:.2?}, and its product starts with {first}");
        Ok(fastest)
    }
}

fn with_tile(text: &str, tile: u32) -> String {
    let line = |line: &str| match line.starts_with("const TILE") {
        true => format!("const TILE = {tile}u;\n"),
        false => format!("{line}\n"),
    };
    text.lines().map(line).collect()
}

fn main() -> anyhow::Result<()> {
    let default = concat!(env!("CARGO_MANIFEST_DIR"), "/live.wgsl");
    let mut file = ShaderFile::open(std::env::args_os().nth(1).unwrap_or(default.into()))?;
    let gpu = Context::blocking()?;
    let ones = gpu.buffer_from(&vec![1.0; SIDE * SIDE])?;
    let product = gpu.zeros(SIDE * SIDE)?;
    let mut bench = Bench { gpu, ones, product };

    let mut shader = bench.tune(&file)?;
    loop {
        let tuned = file
            .reload(&bench.gpu)
            .and_then(|is_new| is_new.then(|| bench.tune(&file)).transpose());
        match tuned {
            Ok(Some(tuned)) => shader = tuned,
            Ok(None) => {}
            Err(error) => {
                let first = bench.run(&shader, 1)?;
                println!(
                    "{error}\nthe last good shader goes on, and its product starts with {first}"
                );
            }
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}
