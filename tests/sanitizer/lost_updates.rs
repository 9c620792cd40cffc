//! Holds the default checks to the model on random atomic operations, whose places come from data.
//!
//! The order of atomics decides what they give, so the other generator keeps most of them from a device.
//! Here nothing depends on that.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use wgpu_barrier::Error;
use wgpu_barrier::sanitizer::{Fault, Finding};

use crate::compare::gpu;
use crate::device::Loaded;
use crate::seeds::{failing_seeds, seeds};
use oracle::model::{Buffers, Call, Model, Program};

const WORKGROUPS: u32 = 2;
const INVOCATIONS: usize = 4;
const STATEMENTS: usize = 4;
const CALLS_A_SHADER: usize = 8;

fn program(rng: &mut Rng) -> Program {
    let (variable, barrier) = [("total", "storage"), ("tile", "workgroup")][rng.usize(..2)];
    let value = ["1u", "id.x + 100u"][rng.usize(..2)];
    let statement = |number| {
        let choice = format!("choices[id.x * {STATEMENTS}u + {}u]", rng.usize(..=number));
        let place = format!("&{variable}[{choice} / 2u]");
        let operation = match rng.u32(..8) {
            0 | 1 => format!("kept += atomicLoad({place});"),
            2 | 3 => format!("atomicStore({place}, {value});"),
            4 => format!("atomicExchange({place}, {value});"),
            5 => format!("atomicAdd({place}, 1u);"),
            6 => format!("kept += atomicMax({place}, id.x);"),
            _ => return format!("{barrier}Barrier();\n"),
        };
        format!("if {choice} % 2u == 0u {{ {operation} }}\n")
    };
    let body = String::from_iter((0..STATEMENTS).map(statement));
    Program::new(format!(
        "@group(0) @binding(0) var<storage> choices: array<u32>;
        @group(0) @binding(1) var<storage, read_write> total: array<atomic<u32>, 3>;
        @group(0) @binding(2) var<storage, read_write> results: array<u32>;
        var<workgroup> tile: array<atomic<u32>, 3>;
        @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {{
            var kept = 0u;
            {body}
            results[id.x] = kept;
        }}"
    ))
}

fn call(rng: &mut Rng) -> Call {
    let choices = Vec::from_iter((0..INVOCATIONS * STATEMENTS).map(|_| rng.u32(..6)));
    let buffers = [("choices", choices), ("total", vec![0; 3]), ("results", vec![0; INVOCATIONS])];
    let buffers = Buffers::from_iter(buffers.map(|(name, words)| (name.into(), words)));
    Call::new([WORKGROUPS, 1, 1], buffers)
}

/// Once a place has lost an update, any other store to it may be blamed too. So lines are not compared.
fn is_a_lost_update(finding: &Finding) -> bool {
    matches!(finding.fault, Fault::LostUpdate(_)) && finding.line.is_some()
}

#[test]
#[ignore = "long; scripts/test-long runs it"]
fn a_lost_update_is_reported_exactly_when_the_model_has_one() {
    let seeds = seeds("SEEDS", 100);
    let faulty_calls = AtomicUsize::new(0);
    let check = |seed| {
        let gpu = gpu(false);
        let rng = &mut Rng::with_seed(seed);
        let program = program(rng);
        let model = Model::new(&program);
        let kernel = Loaded::analysed(&program, &[]);
        for _ in 0..CALLS_A_SHADER {
            let call = call(rng);
            let verdict = model.run(&call).unwrap();
            let findings = match kernel.run(&gpu, &call) {
                Ok(_) => Vec::new(),
                Err(Error::Sanitizer(report)) => report.findings,
                Err(other) => panic!("{other}"),
            };
            let case = format!("seed {seed}: {}\n{call:?}\n{findings:?}", program.text);
            assert_eq!(findings.is_empty(), verdict.lost_updates.is_empty(), "{case}");
            assert!(findings.iter().all(is_a_lost_update), "{case}");
            faulty_calls.fetch_add(usize::from(!findings.is_empty()), Relaxed);
        }
    };
    assert_eq!(failing_seeds(seeds.clone(), check), []);
    let faulty_calls = faulty_calls.into_inner();
    println!("seeds {seeds:?}: {faulty_calls} calls lose an update");
    assert!(seeds.count() < 100 || faulty_calls >= 50);
}
