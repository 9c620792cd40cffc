//! Checks in the less usual places, and what `allow` does to them.

use wgpu_barrier::format::R32Uint;
use wgpu_barrier::sanitizer::Fault;
use wgpu_barrier::{Context, Error, Grid, Kernel, Read, Shader, Texture, Write, f16, wgpu};

use super::{defaults, finding, plain};
use crate::support::{Test, fetch, foreign_device, is_alone, run};

macro_rules! arguments {
    ($($name:ident $(allows $($rule:ident),+)?;)*) => {$(
        #[derive(Kernel)]
        $(#[kernel(allow($($rule),+, reason = "that is what is tried"))])?
        struct $name<'p> {
            ids: Read<'p, [u32]>,
            dst: Write<'p, [u32]>,
        }
    )*};
}

arguments! {
    Strict;
    Stray allows out_of_bounds;
    LastWins allows shared_write;
    InPlace allows in_place_race;
}

fn shader(body: &str) -> Shader {
    let text = format!(
        "@group(0) @binding(0) var<storage> ids: array<u32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
        var<workgroup> counts: array<atomic<u32>, 5>;
        fn count(at: u32) -> u32 {{ return atomicLoad(&counts[at]); }}
        fn lock(at: u32) -> bool {{ return atomicCompareExchangeWeak(&counts[at], 0u, 1u).exchanged; }}
        fn wait() {{ workgroupBarrier(); }}
        @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {{
            let i = id.x;
            {body}
        }}"
    );
    Shader::from_source(&text).unwrap()
}

/// The four elements that `body` leaves with these `ids`, or the rule that would allow its fault.
macro_rules! outcome {
    ($gpu:ident, $arguments:ident, $body:expr, $ids:expr) => {{
        let ids = $gpu.buffer_from(&$ids).unwrap();
        let mut dst = $gpu.zeros(4).unwrap();
        let shader = shader($body);
        let kernel = shader.with($arguments { ids: ids.read(), dst: dst.write() }).unwrap();
        run(&$gpu, kernel, Grid::threads(4)).unwrap();
        $gpu.read(dst.read()).wait().map_err(|error| match error {
            Error::Sanitizer(report) => report.findings[0].rule.unwrap(),
            other => panic!("{other}"),
        })
    }};
}

#[test]
fn the_rule_that_an_error_gives_allows_just_that_fault() {
    let gpu = plain();
    let scatter = "dst[ids[i]] = 1u + i / 2u;";
    assert_eq!(outcome!(gpu, Strict, scatter, [0, 0, 1, 1]), Err("shared_write"));
    assert_eq!(outcome!(gpu, LastWins, scatter, [0, 0, 1, 1]), Ok(vec![1, 2, 0, 0]));
    assert_eq!(outcome!(gpu, LastWins, scatter, [0, 0, 1, 4]), Err("out_of_bounds"));
    assert_eq!(outcome!(gpu, Stray, scatter, [0, 9, 1, 4]), Ok(vec![1, 2, 0, 0]));
    assert_eq!(outcome!(gpu, Stray, scatter, [0, 0, 1, 4]), Err("shared_write"));

    let visit = "if dst[ids[i]] == 0u { dst[ids[i]] = 1u; }";
    assert_eq!(outcome!(gpu, Strict, visit, [0, 1, 2, 3]), Ok(vec![1; 4]));
    assert_eq!(outcome!(gpu, Strict, visit, [0, 1, 2, 2]), Err("in_place_race"));
    assert_eq!(outcome!(gpu, LastWins, visit, [0, 1, 2, 2]), Err("in_place_race"));
    assert_eq!(outcome!(gpu, InPlace, visit, [0, 1, 2, 2]), Ok(vec![1, 1, 1, 0]));
    let apart = "let at = ids[i]; let old = dst[at]; let more = count(0u); dst[at] = old + more;";
    assert_eq!(outcome!(gpu, LastWins, apart, [0, 1, 2, 2]), Err("in_place_race"));
    assert_eq!(outcome!(gpu, InPlace, "dst[ids[i]] += 1u;", [0, 1, 2, 2]), Err("shared_write"));
}

#[test]
fn an_invocation_may_write_its_own_place_twice_but_not_behind_a_constant() {
    let gpu = plain();
    assert_eq!(
        outcome!(gpu, Strict, "dst[ids[i]] = i; dst[ids[i]] = 2u * i;", [3, 2, 1, 0]),
        Ok(vec![6, 4, 2, 0])
    );
    let hidden = "if i == 1u { dst[ids[i]] = i; } dst[ids[i]] = 7u;";
    assert_eq!(outcome!(gpu, Strict, hidden, [0, 1, 0, 0]), Ok(vec![7, 7, 0, 0]));
    assert_eq!(outcome!(gpu, Strict, hidden, [0, 0, 0, 0]), Err("shared_write"));
}

#[test]
fn a_barrier_that_the_data_lets_some_skip_is_a_fault() {
    let gpu = plain();
    let body = "if ids[i] == 0u { workgroupBarrier(); } dst[i] = i;";
    assert_eq!(outcome!(gpu, Strict, body, [1; 4]), Ok(vec![0, 1, 2, 3]));
    assert_eq!(outcome!(gpu, Strict, body, [0; 4]), Ok(vec![0, 1, 2, 3]));
    assert_eq!(outcome!(gpu, Strict, body, [0, 0, 1, 0]), Err("divergent_barrier"));
}

#[test]
fn so_is_one_that_all_reach_but_not_together() {
    let gpu = plain();
    let in_turns =
        "for (var turn = 0u; turn < 2u; turn++) { if ids[i] == turn { workgroupBarrier(); } }";
    let by_calls = "if ids[i] == 0u { wait(); } else { wait(); }";
    let after_uneven_work = "for (var turn = 0u; turn < i; turn++) { dst[i] = 0u; }";
    for barriers in [in_turns, by_calls] {
        let body = &format!("{after_uneven_work} {barriers} dst[i] = i;");
        assert_eq!(outcome!(gpu, Strict, body, [1; 4]), Ok(vec![0, 1, 2, 3]));
        assert_eq!(outcome!(gpu, Strict, body, [0, 0, 1, 1]), Err("divergent_barrier"));
    }
}

#[test]
fn with_int64_an_index_of_64_bits_is_checked_whole() -> Test {
    let gpu = defaults().features(wgpu::Features::SHADER_INT64).blocking()?;
    let body = "dst[(u64(ids[i]) << 32u) + u64(i)] = i;";
    assert_eq!(outcome!(gpu, Strict, body, [0; 4]), Ok(vec![0, 1, 2, 3]));
    assert_eq!(outcome!(gpu, Strict, body, [0, 0, 1, 0]), Err("out_of_bounds"));
    Ok(())
}

#[test]
fn an_update_is_lost_however_the_old_value_was_read() {
    let gpu = plain();
    let bodies = [
        "atomicStore(&counts[ids[i]], atomicLoad(&counts[ids[i]]) + 1u);",
        "atomicStore(&counts[ids[i]], atomicAdd(&counts[ids[i]], 0u) + 1u);",
        "let old = count(ids[i]); atomicStore(&counts[ids[i]], old + count(4u));",
        "if ids[i] == 0u { atomicStore(&counts[0], atomicLoad(&counts[0]) + 1u); }",
        "let attempt = atomicCompareExchangeWeak(&counts[ids[i]], 9u, 1u);
        if !attempt.exchanged { atomicStore(&counts[ids[i]], attempt.old_value + 1u); }",
        "loop {
            let seen = count(ids[i]);
            if atomicCompareExchangeWeak(&counts[ids[i]], seen, seen + 1u).exchanged { break; }
        }
        if i == 0u { atomicStore(&counts[0], 0u); }",
        "let old = workgroupUniformLoad(&counts[0]);
        if ids[i] == 0u { atomicStore(&counts[0], old + 1u); }",
        "_ = atomicCompareExchangeWeak(&counts[4], 0u, 1u);
        if i == 0u { atomicStore(&counts[ids[i]], 0u); } else { atomicAdd(&counts[ids[i]], 1u); }",
    ];
    for body in bodies {
        let body = &format!("{body} dst[i] = 1u;");
        assert_eq!(outcome!(gpu, Strict, body, [0, 1, 2, 3]), Ok(vec![1; 4]), "{body}");
        assert_eq!(outcome!(gpu, Strict, body, [0, 0, 2, 3]), Err("split_atomic"), "{body}");
    }
}

#[test]
fn to_raise_a_flag_or_free_a_lock_loses_no_update() {
    let gpu = plain();
    let flag = "if count(ids[i]) == 0u { atomicStore(&counts[ids[i]], ids[0] + 1u); }";
    let two_locks = "if lock(ids[i]) {
        if lock(4u) { atomicStore(&counts[4], 0u); }
        atomicStore(&counts[ids[i]], 0u);
    }";
    let exchange =
        "if atomicExchange(&counts[ids[i]], 1u) == 0u { atomicStore(&counts[ids[i]], 0u); }";
    let between_loads = "atomicStore(&counts[ids[i] + 1u], count(0u) + count(2u));";
    for body in [flag, two_locks, exchange, between_loads] {
        assert_eq!(outcome!(gpu, Strict, &format!("{body} dst[i] = 1u;"), [0; 4]), Ok(vec![1; 4]));
    }
}

#[test]
fn stores_of_different_values_to_an_atomic_collide_only_for_the_sanitizer() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var<storage> ids: array<u32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<atomic<u32>>;
        @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
            atomicStore(&dst[ids[id.x]], id.x);
            atomicStore(&dst[2], 1u);
        }
    ")]
    struct Store<'p> {
        ids: Read<'p, [u32]>,
        dst: Write<'p, [u32]>,
    }

    for (is_sanitized, ids, is_right) in
        [(false, [0, 0], true), (true, [0, 1], true), (true, [0, 0], false)]
    {
        let gpu = defaults().sanitize(is_sanitized).blocking()?;
        run(
            &gpu,
            Store { ids: gpu.buffer_from(&ids)?.read(), dst: gpu.zeros(3)?.write() },
            Grid::threads(2),
        )?;
        assert_eq!(gpu.sync().wait().is_ok(), is_right);
    }
    Ok(())
}

#[test]
fn with_f16_a_write_past_an_odd_view_of_halves_does_not_reach_its_neighbour() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        enable f16;
        @group(0) @binding(0) var<storage, read_write> x: array<f16>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] = 1.0; }
    ")]
    struct Ones<'p> {
        x: Write<'p, [f16]>,
    }

    let gpu = plain();
    let mut x = gpu.zeros(4)?;
    run(&gpu, Ones { x: x.write().slice(0..3)? }, Grid::threads(3))?;
    gpu.sync().wait()?;
    run(&gpu, Ones { x: x.write().slice(0..3)? }, Grid::threads(4))?;
    assert!(matches!(finding(&gpu, x.read()).fault, Fault::OutOfBounds { index: 3, len: 3, .. }));
    assert_eq!(fetch(&gpu, x.read()), [1.0, 1.0, 1.0, 0.0].map(f16::from_f32));
    Ok(())
}

#[test]
fn with_texture_atomics_one_past_the_edge_is_a_fault() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(0) var image: texture_storage_2d<r32uint, atomic>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            textureAtomicAdd(image, id.xy, 1u);
        }
    ")]
    struct Count<'p> {
        image: Write<'p, Texture<R32Uint>>,
    }

    let gpu = plain();
    let mut image = gpu.texture([2, 1])?;
    for (threads, is_right) in [(2, true), (3, false)] {
        run(&gpu, Count { image: image.write() }, Grid::threads(threads))?;
        assert_eq!(gpu.sync().wait().is_ok(), is_right);
    }
    Ok(())
}

#[test]
fn a_kernel_that_uses_every_bind_group_of_a_wrapped_device_is_checked() -> Test {
    #[derive(Kernel)]
    #[kernel(source = "
        @group(0) @binding(5) var<uniform> a: u32;
        @group(1) @binding(0) var<uniform> b: u32;
        @group(2) @binding(0) var<storage> ids: array<u32>;
        @group(3) @binding(0) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
            dst[ids[id.x]] = a + b * id.x;
        }
    ")]
    struct Spread<'p> {
        a: u32,
        b: u32,
        ids: Read<'p, [u32]>,
        dst: Write<'p, [u32]>,
    }

    if !is_alone(
        "checked::places::a_kernel_that_uses_every_bind_group_of_a_wrapped_device_is_checked",
        &[],
    ) {
        return Ok(());
    }
    let (device, queue) = foreign_device(wgpu::Limits::default());
    let gpu = defaults().wrap(&device, &queue)?;
    let mut dst = gpu.zeros(2)?;
    let mut spread = |ids: [u32; 2]| {
        let ids = gpu.buffer_from(&ids)?;
        run(&gpu, Spread { a: 5, b: 2, ids: ids.read(), dst: dst.write() }, Grid::threads(2))?;
        gpu.read(dst.read()).wait()
    };
    assert_eq!(spread([1, 0])?, [7, 5]);
    assert!(matches!(spread([1, 1]), Err(Error::Sanitizer(_))));
    Ok(())
}

/// Limits that the checks of a small program already pass.
fn tight_limits() -> wgpu::Limits {
    wgpu::Limits {
        max_buffer_size: 512 << 10,
        max_storage_buffer_binding_size: 16 << 10,
        ..Default::default()
    }
}

/// Dispatches a scatter whose last two invocations collide, in so many passes.
fn collide_at_the_end(gpu: &Context, len: u32, passes: usize) -> wgpu_barrier::Result<()> {
    let ids = gpu.buffer_from(&[0, 1, len - 1, len - 1])?;
    let mut dst = gpu.zeros(len as usize)?;
    let shader = shader("dst[ids[i]] += 1u;");
    let mut encoder = gpu.encoder();
    for _ in 0..passes {
        encoder
            .run(shader.with(Strict { ids: ids.read(), dst: dst.write() })?, Grid::threads(4))?;
    }
    encoder.submit()?;
    gpu.sync().wait()
}

#[test]
fn the_checks_may_pass_the_limits_that_the_program_asked_for() -> Test {
    let gpu = defaults().limits(tight_limits()).blocking()?;
    assert!(matches!(collide_at_the_end(&gpu, 4096, 200), Err(Error::Sanitizer(_))));
    Ok(())
}

#[test]
fn a_log_that_a_wrapped_device_has_no_room_for_is_an_error() -> Test {
    if !is_alone("checked::places::a_log_that_a_wrapped_device_has_no_room_for_is_an_error", &[]) {
        return Ok(());
    }
    let (device, queue) = foreign_device(tight_limits());
    let gpu = defaults().wrap(&device, &queue)?;
    assert!(matches!(collide_at_the_end(&gpu, 4, 1), Err(Error::Sanitizer(_))));
    assert!(matches!(collide_at_the_end(&gpu, 4, 200), Err(Error::LimitExceeded { .. })));
    Ok(())
}
