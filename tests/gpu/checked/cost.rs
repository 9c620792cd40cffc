//! Only what is not proved is checked, and only as often as data can change the outcome.

use checks::everyday::Double;
use wgpu_barrier::{
    Context, Encoder, Error, Grid, Kernel, Profile, Read, Result, Shader, WgslType, Write,
};

use super::plain;
use crate::support::{Test, fetch, run};

#[derive(Clone, Copy, WgslType)]
struct Settings {
    distance: u32,
    seed: u32,
}

#[derive(Kernel)]
struct Step<'p> {
    settings: Settings,
    ids: Read<'p, [u32]>,
    keys: Write<'p, [u32]>,
    other: Write<'p, [u32]>,
}

fn shader(body: &str) -> Shader {
    let text = format!(
        "struct Settings {{ distance: u32, seed: u32 }}
        @group(0) @binding(0) var<uniform> settings: Settings;
        @group(0) @binding(1) var<storage> ids: array<u32>;
        @group(0) @binding(2) var<storage, read_write> keys: array<u32>;
        @group(0) @binding(3) var<storage, read_write> other: array<u32>;
        var<private> kept: u32;
        fn keep(value: u32) {{ kept = value; }}
        fn put(to: ptr<function, u32>, value: u32) {{ *to = value; }}
        fn first(limit: u32) -> u32 {{ if ids[0] < limit {{ return 0u; }} return 1u; }}
        // No prover follows this, but it only shuffles 0 to 63.
        fn place(i: u32) -> u32 {{ return reverseBits(i) >> 26u; }}
        @compute @workgroup_size(32) fn main(@builtin(global_invocation_id) id: vec3u) {{
            let i = id.x;
            {body}
        }}"
    );
    Shader::from_source(&text).unwrap()
}

/// What a profile says was checked, apart from the driver.
fn checked(profile: &Profile) -> Vec<&str> {
    let checks = profile.spans().iter().flat_map(|span| &span.checks);
    checks.map(|check| &*check.what).filter(|what| !what.contains("driver")).collect()
}

/// Runs 32 invocations on 64 elements, with `first_id` in place of the identity's 0.
fn step(gpu: &Context, shader: &Shader, settings: Settings, first_id: u32) -> Result<Profile> {
    let ids = gpu.buffer_from(&Vec::from_iter([first_id].into_iter().chain(1..64)))?;
    let mut keys = gpu.buffer_from(&[first_id; 64])?;
    let mut other = gpu.zeros(64)?;
    let mut encoder: Encoder = gpu.encoder();
    let kernel = Step { settings, ids: ids.read(), keys: keys.write(), other: other.write() };
    encoder.run(shader.with(kernel)?, Grid::threads(32))?;
    let profile = encoder.submit_profiled()?.wait()?;
    gpu.sync().wait().map(|()| profile)
}

const SETTINGS: Settings = Settings { distance: 1, seed: 0 };

#[test]
fn with_timestamps_a_proved_kernel_has_no_check_and_no_hidden_binding() -> Test {
    let gpu = plain();
    let mut dst = gpu.zeros(100)?;
    run(
        &gpu,
        Double { src: gpu.buffer_from(&[1; 100])?.read(), dst: dst.out() },
        Grid::threads(100),
    )?;
    assert_eq!(fetch(&gpu, dst.read()), [2; 100]);
    let profile = step(&gpu, &shader("keys[i] = ids[i + settings.distance];"), SETTINGS, 0)?;
    assert_eq!((checked(&profile), gpu.stats().shadow_bytes), (Vec::new(), 0));
    Ok(())
}

#[test]
fn with_timestamps_the_profile_says_what_is_checked_where_and_why() -> Test {
    let gpu = plain();
    let shader = shader("other[i] = ids[i + settings.distance];\nkeys[ids[i]] = i;");
    let text = step(&gpu, &shader, SETTINGS, 0)?.to_string();
    let expected = "

`Step` is checked as it runs:
    source:15: races on `keys`, because it is not proved (1 of 1 calls)
    source:15: an index into `keys`, because it is not proved (1 of 1 calls)";
    assert!(text.ends_with(expected), "{text}");

    let guarded = self::shader("if i * i < 9u { other[i] = ids[i + settings.distance]; }");
    let text = step(&gpu, &guarded, Settings { distance: 60, ..SETTINGS }, 0)?.to_string();
    assert!(
        text.contains("an index into `ids`, once for each shape, because the call fails `"),
        "{text}"
    );
    Ok(())
}

#[test]
fn with_timestamps_a_shape_is_checked_once_and_only_what_data_reaches_stays() -> Test {
    let gpu = plain();
    let shader = shader(
        "let near = place(2u * i);
        let far = place(2u * i + settings.distance);
        if keys[near] > keys[far] + settings.seed {
            let key = keys[near];
            keys[near] = keys[far];
            keys[far] = key;
        }
        other[i] = ids[ids[i]];",
    );
    assert!(checked(&step(&gpu, &shader, SETTINGS, 0)?).contains(&"races on `keys`"));
    let again = step(&gpu, &shader, Settings { seed: 5, ..SETTINGS }, 7)?;
    assert_eq!(checked(&again), ["an index into `ids`"]);
    assert!(matches!(step(&gpu, &shader, SETTINGS, 64), Err(Error::Sanitizer(_))));
    // Neighbours now read one place, and would race if the keys were not all equal.
    for _ in 0..2 {
        let contended = step(&gpu, &shader, Settings { distance: 2, ..SETTINGS }, 0)?;
        assert!(checked(&contended).contains(&"races on `keys`"));
    }
    Ok(())
}

#[test]
fn with_timestamps_a_clean_run_clears_nothing_that_other_data_could_break() {
    let gpu = plain();
    let settings = Settings { distance: 2, ..SETTINGS };
    for body in [
        "keys[place(i + ids[0])] = i; keys[place(i)] = i + 1u;",
        "var j = i; if ids[0] == 1u { j = 0u; } keys[place(j)] = i;",
        "var j = i; put(&j, i * (1u - ids[0])); keys[place(j)] = i;",
        "if ids[0] == 1u { keep(64u); } keys[place(i) + kept] = i;",
        "keys[place(i) + 64u * first(1u)] = i;",
        "if ids[0] == 0u { return; } keys[place(i / settings.distance)] = i;",
        "for (var j = 0u; j < 2u; j++) { keys[place(i + j * (settings.distance - 1u))] = i; if ids[0] == 0u { break; } }",
        "for (var j = 0u; j < 2u; j++) { if j > ids[0] { continue; } keys[place(i + j * (settings.distance - 1u))] = i; }",
        "var j = 0u; loop { keys[place(i + j * (settings.distance - 1u))] = i; continuing { j++; break if j > ids[0]; } }",
        "switch ids[0] { case 0u: {} default: { keys[place(i / settings.distance)] = i; } }",
        "if keys[place(i / settings.distance)] == 1u { keys[place(i / settings.distance)] = i; }",
        "var j = place(i); let key = keys[j]; j = place(i / settings.distance); if key == 1u { keys[j] = i; }",
        "other[i] = select(0u, keys[place(i) + 64u], ids[0] == 1u);",
        "let key = keys[place(i) + 64u]; if ids[0] == 1u { other[i] = select(0u, key, i < 99u); }",
        "var js = array(i, 0u); keys[place(js[ids[0]])] = i;",
        "other[i] = i * (1u - ids[0]); keys[place(other[i])] = i;",
    ] {
        let shader = shader(body);
        for _ in 0..2 {
            step(&gpu, &shader, settings, 0).unwrap_or_else(|error| panic!("{body}: {error}"));
        }
        assert!(matches!(step(&gpu, &shader, settings, 1), Err(Error::Sanitizer(_))), "{body}");
    }
}

#[test]
fn a_scatter_takes_a_bit_for_each_element() -> Test {
    const LEN: u32 = 1 << 21;
    let gpu = plain();
    let ids = gpu.buffer_from(&Vec::from_iter((0..LEN).map(|id| id ^ 5)))?;
    let [mut keys, mut other] = [gpu.zeros(LEN as usize)?, gpu.zeros(1)?];
    let shader = shader("keys[ids[i]] = i;");
    let kernel =
        Step { settings: SETTINGS, ids: ids.read(), keys: keys.write(), other: other.write() };
    run(&gpu, shader.with(kernel)?, Grid::threads(LEN / 2))?;
    gpu.sync().wait()?;
    assert_eq!(gpu.stats().shadow_bytes, u64::from(LEN) / 8 + (64 << 10));
    Ok(())
}
