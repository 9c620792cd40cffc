//! Runs the built-in kernels and random shaders against their references, and prints a short report.

mod suite;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use wgpu_barrier::wgpu::Features;
use wgpu_barrier::{Context, ContextBuilder};

use suite::{Check, Outcome};

/// A longer reason would not fit in a bug report.
const LONGEST_REASON: usize = 400;

/// Checks that this machine's GPU computes what it should.
///
/// WGPU_BACKEND and WGPU_ADAPTER_NAME choose another adapter than the one that a program would get.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// How many random shaders to run
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..))]
    shaders: u64,
    /// Also checks tensor cores, which wgpu calls experimental
    #[arg(long)]
    tensor_cores: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // What the checks plant on purpose is not for the report.
    let mut builder = Context::builder().probe(false).sanitize(false).on_notice(drop);
    if arguments.tensor_cores {
        // SAFETY: The user has asked for it, and only proved kernels use the matrices.
        builder = unsafe { builder.cooperative_matrices() };
    }
    match builder.clone().blocking() {
        Ok(gpu) => describe(&gpu),
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::from(2);
        }
    }
    std::panic::set_hook(Box::new(|_| {}));
    let checks = suite::all(arguments.shaders, arguments.tensor_cores);
    let failures = checks.iter().filter(|check| !report(check, builder.clone())).count();
    if failures == 0 {
        println!("\nNo check failed.");
        return ExitCode::SUCCESS;
    }
    println!(
        "\n{failures} of {} checks failed. Please put all of this in a bug report.",
        checks.len()
    );
    ExitCode::FAILURE
}

fn describe(gpu: &Context) {
    use std::env::consts::{ARCH, OS};

    let info = gpu.adapter_info();
    let limits = gpu.limits();
    let shown =
        Features::SHADER_F16 | Features::SUBGROUP | Features::EXPERIMENTAL_COOPERATIVE_MATRIX;
    let features = Vec::from_iter((gpu.features() & shown).iter_names().map(|(name, _)| name));
    println!("wgpu-barrier {} on {OS}, {ARCH}", env!("CARGO_PKG_VERSION"));
    println!("adapter   {} ({:?})", info.name, info.device_type);
    println!("driver    {}", wgpu_barrier::AdapterId::from(&info));
    println!("features  [{}]", features.join(", "));
    println!(
        "limits    bindings of {} MiB, {} workgroups a side, subgroups of {:?}\n",
        limits.max_storage_buffer_binding_size >> 20,
        limits.max_compute_workgroups_per_dimension,
        gpu.encoder().subgroup_sizes(),
    );
}

/// Runs a check on a device of its own, since an earlier one may have lost its. Says whether all is well.
fn report(check: &Check, builder: ContextBuilder) -> bool {
    let start = Instant::now();
    let run = || (check.run)(&builder.blocking()?);
    let result = match catch_unwind(AssertUnwindSafe(run)) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(panic) => Err(match panic.downcast::<String>() {
            Ok(message) => *message,
            Err(other) => other.downcast_ref::<&str>().map_or("it panicked", |text| text).into(),
        }),
    };
    let verdict = match &result {
        Ok(Outcome::Passed) => "ok".into(),
        Ok(Outcome::Agreed { calls }) => format!("ok, {calls} calls"),
        Ok(Outcome::NotRun { reason }) => format!("not run: {reason}"),
        Err(reason) => {
            let one_line = Vec::from_iter(reason.split_whitespace()).join(" ");
            format!("FAILED: {one_line:.LONGEST_REASON$}")
        }
    };
    println!("{:<20}{:>6.1} s  {verdict}", check.name, start.elapsed().as_secs_f64());
    result.is_ok()
}

#[test]
fn a_wrong_answer_or_an_error_fails_its_check() {
    let passes = |run: fn(&Context) -> _| report(&Check::new("check", run), Context::builder());
    assert!(passes(|_| Ok(Outcome::NotRun { reason: "the adapter has none" })));
    assert!(!passes(|_| panic!("2 + 2 is {}", 5)));
    assert!(!passes(|_| Err("the device is lost".into())));
}
