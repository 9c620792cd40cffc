//! Each shader with its data. All bind a uniform, then their inputs, and then the output.

use fastrand::Rng;
use wgpu_barrier::{Buffer, Encoder, Grid, Result};

use super::kernels::{Bitonic, Gather, Histogram, Scatter, SparseProduct};

/// A place is nearby if it is in the same run of so many.
const NEARBY: usize = 256;
const BINS: usize = 1 << 16;
const ENTRIES_A_ROW: usize = 16;

pub(super) struct Case {
    pub(super) name: String,
    pub(super) source: &'static str,
    pub(super) threads: usize,
    /// One run has a dispatch for each.
    pub(super) uniforms: Vec<Vec<u32>>,
    pub(super) inputs: Vec<Vec<u32>>,
    /// What the output starts as.
    pub(super) out: Vec<u32>,
    pub(super) run: fn(&mut Encoder, Arguments<'_>, Grid<'_>) -> Result<()>,
}

pub(super) struct Arguments<'a> {
    pub(super) uniform: &'a [u32],
    pub(super) inputs: &'a [Buffer<[u32]>],
    pub(super) out: &'a mut Buffer<[u32]>,
}

pub(super) fn all(len: usize) -> Vec<Case> {
    let rng = &mut Rng::with_seed(0);
    let adjacent = Vec::from_iter((0..len as u32).map(|place| place ^ 5));
    let nearby = shuffled(rng, len, NEARBY);
    let random = shuffled(rng, len, len);
    vec![
        gather("nearby", &nearby),
        gather("random", &random),
        histogram(&random),
        sparse_product(rng, &nearby),
        bitonic_sort(shuffled(rng, len.next_power_of_two() / 4, len)),
        scatter("adjacent", &adjacent),
        scatter("nearby", &nearby),
        scatter("random", &random),
    ]
}

/// The numbers below `len`, shuffled within each `run` of them.
fn shuffled(rng: &mut Rng, len: usize, run: usize) -> Vec<u32> {
    let mut numbers = Vec::from_iter(0..len as u32);
    numbers.chunks_mut(run).for_each(|run| rng.shuffle(run));
    numbers
}

fn gather(kind: &str, places: &[u32]) -> Case {
    let len = places.len();
    Case {
        name: format!("gather, {kind}"),
        source: include_str!("gather.wgsl"),
        threads: len,
        uniforms: vec![vec![len as u32]],
        inputs: vec![places.to_vec(), (0..len as u32).collect()],
        out: vec![0; len],
        run: |encoder, Arguments { uniform, inputs, out }, grid| {
            let [places, values] = [0, 1].map(|input| inputs[input].read());
            encoder.run(Gather { len: uniform[0], places, values, out: out.out() }, grid)
        },
    }
}

fn scatter(kind: &str, places: &[u32]) -> Case {
    Case {
        name: format!("scatter, {kind}"),
        source: include_str!("scatter.wgsl"),
        run: |encoder, Arguments { uniform, inputs, out }, grid| {
            let [places, values] = [0, 1].map(|input| inputs[input].read());
            encoder.run(Scatter { len: uniform[0], places, values, out: out.write() }, grid)
        },
        ..gather(kind, places)
    }
}

fn histogram(numbers: &[u32]) -> Case {
    Case {
        name: "histogram".into(),
        source: include_str!("histogram.wgsl"),
        threads: numbers.len(),
        uniforms: vec![vec![numbers.len() as u32]],
        inputs: vec![numbers.iter().map(|number| number % BINS as u32).collect()],
        out: vec![0; BINS],
        run: |encoder, Arguments { uniform, inputs, out }, grid| {
            let places = inputs[0].read();
            encoder.run(Histogram { len: uniform[0], places, out: out.atomic() }, grid)
        },
    }
}

/// Its entries are near the diagonal. They are small integers, so that every order sums them alike.
fn sparse_product(rng: &mut Rng, nearby: &[u32]) -> Case {
    let rows = nearby.len() / ENTRIES_A_ROW;
    let starts = (0..=rows).map(|row| (row * ENTRIES_A_ROW) as u32).collect();
    let columns = nearby.iter().map(|place| place / ENTRIES_A_ROW as u32).collect();
    let mut floats = |len| (0..len).map(|_| f32::from(rng.u8(..)).to_bits()).collect();
    Case {
        name: "sparse product".into(),
        source: include_str!("sparse_product.wgsl"),
        threads: rows,
        uniforms: vec![vec![rows as u32]],
        inputs: vec![starts, columns, floats(nearby.len()), floats(rows)],
        out: vec![0; rows],
        run: |encoder, Arguments { uniform, inputs, out }, grid| {
            let kernel = SparseProduct {
                rows: uniform[0],
                starts: inputs[0].read(),
                columns: inputs[1].read(),
                entries: inputs[2].read().cast()?,
                x: inputs[3].read().cast()?,
                out: out.out().cast()?,
            };
            encoder.run(kernel, grid)
        },
    }
}

fn bitonic_sort(keys: Vec<u32>) -> Case {
    let merge = |run: u32| (0..run).rev().map(move |distance| vec![1 << run, 1 << distance]);
    Case {
        name: "bitonic sort".into(),
        source: include_str!("bitonic.wgsl"),
        threads: keys.len(),
        uniforms: (1..=keys.len().ilog2()).flat_map(merge).collect(),
        inputs: Vec::new(),
        out: keys,
        run: |encoder, Arguments { uniform, out, .. }, grid| {
            encoder.run(Bitonic { stage: [uniform[0], uniform[1]].into(), keys: out.write() }, grid)
        },
    }
}
