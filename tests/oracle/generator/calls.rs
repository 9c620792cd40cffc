//! Random grids and inputs for a random shader.

use fastrand::Rng;

use super::{Family, Generated};
use crate::model::{Buffers, Call, Mapping, Subgroups};

/// The most invocations in a workgroup.
pub const MOST_LANES: usize = 100;
const LONGEST: u32 = 96;
const ROWS: &[[u32; 3]] = &[[1, 1, 1], [2, 1, 1], [2, 1, 1], [3, 1, 1], [7, 1, 1]];
const GRIDS: &[[u32; 3]] = &[[1, 2, 1], [1, 4, 1], [2, 2, 1], [3, 2, 1], [1, 1, 2], [2, 1, 2]];

impl Generated {
    pub fn call(&mut self, workgroup_size: [u32; 3]) -> Call {
        let rng = &mut self.rng;
        // A shader that ignores the y axis races as soon as the grid has one, which shows little.
        let uses_y = ["g.y", "w.y"].iter().any(|id| self.program.text.contains(id));
        let is_row = rng.u32(..8) < if uses_y { 4 } else { 7 };
        let workgroups = *rng.choice(if is_row { ROWS } else { GRIDS }).unwrap();
        // A product of three sizes fits in a buffer only if they are very small.
        let small = rng.choice([4, 6, 12]).unwrap();
        let mut numbers = |len| Vec::from_iter((0..len).map(|_| number(rng, small)));
        let buffers = [("p", 4), ("q", 3), ("a", LONGEST), ("o", LONGEST)];
        let mut buffers = Buffers::from(buffers.map(|(name, len)| (name.into(), numbers(len))));
        for (name, len) in [("total", 1), ("counters", 4)] {
            let start = |_| [0, 0, rng.u32(..4), u32::MAX - rng.u32(..6)][rng.usize(..4)];
            buffers.insert(name.into(), (0..len).map(start).collect());
        }

        // `q.order` starts with a permutation of the lanes.
        let lanes = workgroup_size.iter().product();
        let mut order = Vec::from_iter(0..MOST_LANES as u32);
        rng.shuffle(&mut order[..lanes as usize]);
        buffers.get_mut("q").unwrap().extend(order);
        if self.families.contains(&Family::Planned) {
            buffers.extend(planned(rng, lanes, lanes * workgroups.iter().product::<u32>()));
        }
        let size = rng.choice([4, 4, 8]).unwrap();
        let mapping = rng.choice([Mapping::Consecutive, Mapping::Dealt]).unwrap();
        Call { subgroups: Subgroups { size, mapping }, ..Call::new(workgroups, buffers) }
    }

    /// Gives a call other inputs in storage, and keeps its grid, its lengths and its uniforms.
    pub fn change_data(&mut self, call: &mut Call, workgroup_size: [u32; 3]) {
        let mut other = self.call(workgroup_size).buffers;
        for name in ["a", "q", "total", "counters"] {
            call.buffers.insert(name.into(), other.remove(name).unwrap());
        }
    }
}

/// Mostly small, and else zero, huge, about to wrap, or about where an `f32` starts to round.
fn number(rng: &mut Rng, small: u32) -> u32 {
    match rng.u32(..32) {
        0 | 1 => 0,
        2 | 3 => u32::MAX - rng.u32(..9).saturating_sub(2),
        4..7 => (1u32 << rng.choice([16, 24, 24, 25, 28, 30, 31]).unwrap()) + rng.u32(..9) - 4,
        7 => rng.u32(..),
        _ => rng.u32(1..=small),
    }
}

/// The arrays that plans share out have `count` elements, which is often fewer than the threads.
fn planned(rng: &mut Rng, lanes: u32, threads: u32) -> [(String, Vec<u32>); 5] {
    let count = threads - rng.u32(..lanes.min(4));
    let params = vec![count, rng.u32(1..100), rng.u32(1..4), 0];
    let mut noise = |len| Vec::from_iter((0..len).map(|_| rng.u32(..1000)));
    let buffers = [
        ("params", [params, noise(12)].concat()),
        ("matrices", noise(4 * count).into_iter().map(|word| (word as f32).to_bits()).collect()),
        ("o", noise(count)),
        ("items", noise(12 * count)),
        ("table", noise(4 + 4 * count)),
    ];
    buffers.map(|(name, words)| (name.into(), words))
}
