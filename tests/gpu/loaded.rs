//! Shaders that are known only at run time.

use wgpu_barrier::{
    Arguments, Atomic, Error, Grid, Kernel, Read, Shader, ShaderFile, ShaderProblem, Variable,
    WgslType, Write,
};

use crate::support::*;

const SCALE: &str = "\
struct Settings { factor: f32, len: u32 }
@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read> src: array<f32>;
@group(0) @binding(2) var<storage, read_write> dst: array<f32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < settings.len { dst[id.x] = src[id.x] * settings.factor; }
}";

#[derive(Clone, Copy, WgslType)]
struct Settings {
    factor: f32,
    len: u32,
}

// Its fields are in another order than the bindings.
#[derive(Kernel)]
struct Scale<'p> {
    dst: Write<'p, [f32]>,
    src: Read<'p, [f32]>,
    settings: Settings,
}

#[derive(Kernel)]
#[kernel(proved)]
struct ProvedScale<'p> {
    settings: &'p Variable<Settings>,
    src: Read<'p, [f32]>,
    dst: Write<'p, [f32]>,
}

fn problem<'p, K: Arguments<'p>>(text: &str) -> ShaderProblem {
    match Shader::from_source(text).and_then(|shader| shader.check::<K>()) {
        Err(Error::BadShader { mut problems, .. }) => problems.remove(0),
        other => panic!("{other:?} for:\n{text}"),
    }
}

fn scaled(shader: &Shader) -> wgpu_barrier::Result<Vec<f32>> {
    let src = gpu().buffer_from(&[1.0, 2.0])?;
    let mut dst = gpu().zeros(2)?;
    let settings = Settings { factor: 3.0, len: 2 };
    run(
        gpu(),
        shader.with(Scale { settings, src: src.read(), dst: dst.write() })?,
        Grid::threads(2),
    )?;
    gpu().read(dst.read()).wait()
}

#[test]
fn one_struct_runs_several_texts_whatever_their_slots() -> Test {
    assert_eq!(scaled(&Shader::from_source(SCALE)?)?, [3.0, 6.0]);
    let moved = SCALE.replace("(0) @binding(1)", "(1) @binding(7)").replace("] * s", "] + s");
    assert_eq!(scaled(&Shader::from_source(&moved)?)?, [4.0, 5.0]);
    Ok(())
}

#[test]
fn each_check_of_the_derive_is_a_typed_error() {
    for (old, new, rule, expected) in [
        ("src[id.x] *", "srd[id.x] *", "parse", "source:7: if id.x < settings.len"),
        ("dst[id.x] =", "src[id.x] =", "validation", "source:7"),
        (
            "@compute @workgroup_size(64)\nfn main(@builtin(global_invocation_id) ",
            "fn main(",
            "entry_point",
            "no `@compute`",
        ),
        ("dst[id.x]", "dst[0]", "shared_write", "source:7"),
        ("src", "input", "mismatch", "`Scale::src` matches no binding or override"),
        (
            "factor: f32,",
            "factor: f32, @align(16)",
            "mismatch",
            "`settings.len` has offset 4 in Rust but 16 in WGSL",
        ),
        ("var<uniform> settings", "var<storage> settings", "mismatch", "the field is a value"),
        (
            "@compute @workgroup_size(64)",
            "override n: u32; @compute @workgroup_size(n)",
            "mismatch",
            "no field for `n`",
        ),
    ] {
        let problem = problem::<Scale<'_>>(&SCALE.replace(old, new));
        assert!(problem.rule == rule && problem.message.contains(expected), "{problem:?}");
    }
    let from_data = SCALE.replace("src[id.x]", "src[u32(src[id.x])]");
    assert_eq!(problem::<ProvedScale<'_>>(&from_data).rule, "unproved");
}

#[test]
fn no_text_writes_through_a_read_or_does_more_than_an_atomic_allows() {
    let writable = SCALE.replace("read> src", "read_write> src");
    let helper = "fn put(x: ptr<function, f32>) { src[0] = *x; }\n";
    for (before, statement) in [
        ("", "src[id.x] = 0.0;"),
        ("", "let alias_of_it = &src; (*alias_of_it)[id.x] += 1.0;"),
        ("", "if false { src[id.x] = 0.0; }"),
        (helper, "if id.x == 0u { var x = 1.0; put(&x); }"),
    ] {
        let text = before.to_owned()
            + &writable.replace(
                "dst[id.x] = src[id.x] * settings.factor;",
                &format!("dst[id.x] = 1.0; {statement}"),
            );
        let problem = problem::<Scale<'_>>(&text);
        assert!(
            problem.field == Some("src") && problem.message.contains("the field is a `Read`"),
            "{problem:?}"
        );
    }

    // A second name for the same slot would be a binding with no field.
    let twin = "@group(0) @binding(1) var<storage, read_write> twin: array<f32>;";
    let text = SCALE.replace("dst[id.x] = src[id.x]", "twin[id.x] = dst[id.x]") + twin;
    assert!(problem::<Scale<'_>>(&text).message.contains("no field for `twin`"));

    #[derive(Kernel)]
    struct Count<'p> {
        total: Atomic<'p, u32>,
    }
    let text = "@group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
        @compute @workgroup_size(1) fn main() { atomicMax(&total, 1u); }";
    assert!(problem::<Count<'_>>(text).message.contains("applies `Max`"));
}

#[test]
fn the_text_of_an_error_is_the_derives() {
    let compiled = include_str!("../compile/derive/loaded_says_the_same.stderr");
    let source = include_str!("../compile/derive/loaded_says_the_same.rs");

    #[derive(Kernel)]
    struct Clear<'p> {
        x: Read<'p, [u32]>,
    }
    #[derive(Kernel)]
    struct Last<'p> {
        x: Write<'p, [u32]>,
    }
    let texts = Vec::from_iter(source.split('"').skip(1).step_by(2));
    for problem in [problem::<Clear<'_>>(texts[0]), problem::<Last<'_>>(texts[1])] {
        assert!(problem.message.lines().all(|line| compiled.contains(line)), "{problem}");
    }
}

#[test]
fn a_plan_keeps_its_shader_and_its_proof_and_then_every_pipeline_is_freed() -> Test {
    let gpu = own_gpu();
    let src = gpu.buffer_from(&[1.0, 2.0])?;
    let mut dst = gpu.zeros(2)?;
    let settings = Variable::new(Settings { factor: 2.0, len: 2 });
    let before = gpu.stats().live_pipelines;

    let mut recorder = gpu.encoder();
    let mut pass = recorder.pass("scale");
    let kernel = ProvedScale { settings: &settings, src: src.read(), dst: dst.write() };
    pass.dispatch(Shader::from_source(SCALE)?.with(kernel)?, Grid::threads(2))?;
    pass.end();
    let plan = recorder.into_plan()?;
    gpu.sync().wait()?;

    let mut encoder = gpu.encoder();
    settings.set(Settings { factor: 5.0, len: 3 });
    assert!(matches!(encoder.replay(&plan), Err(Error::ConditionFailed { .. })));
    settings.set(Settings { factor: 5.0, len: 2 });
    encoder.replay(&plan)?;
    encoder.submit()?;
    assert_eq!(gpu.read(dst.read()).wait()?, [5.0, 10.0]);
    assert!(gpu.stats().live_pipelines > before);

    drop(plan);
    gpu.sync().wait()?;
    assert_eq!(gpu.stats().live_pipelines, before);
    Ok(())
}

#[test]
fn the_sanitizer_names_the_line_of_a_loaded_shader() -> Test {
    let gpu = builder().sanitize(true).on_notice(drop).blocking()?;
    let src = gpu.zeros(2)?;
    let mut dst = gpu.zeros(3)?;
    let kernel =
        Scale { settings: Settings { factor: 1.0, len: 3 }, src: src.read(), dst: dst.write() };
    run(&gpu, Shader::from_source(SCALE)?.with(kernel)?, Grid::threads(3))?;
    let Err(Error::Sanitizer(report)) = gpu.sync().wait() else { panic!("nothing was found") };
    assert_eq!(report.findings[0].kernel, "Scale");
    assert_eq!(report.findings[0].line.as_ref().map(|line| line.number), Some(7));
    Ok(())
}

#[test]
fn a_check_gives_warnings_and_the_workgroup_and_refuses_constants_that_have_drifted() -> Test {
    let nan_test =
        SCALE.replace("id.x < settings.len", "id.x < settings.len && src[id.x] != src[id.x]");
    let info = Shader::from_source(&nan_test)?.check::<Scale<'_>>()?;
    assert_eq!(info.workgroup_size, Some([64, 1, 1]));
    assert_eq!(Vec::from_iter(info.warnings.iter().map(|warning| warning.rule)), ["nan_test"]);

    #[derive(Kernel)]
    #[kernel(source = "const TILE = 64u; @compute @workgroup_size(8) fn main() {}")]
    #[kernel(constants(TILE, workgroup_size))]
    struct Tiled {}
    let text = |tile: u32, size: u32| {
        format!("const TILE = {tile}u; @compute @workgroup_size({size}) fn main() {{}}")
    };
    Shader::from_source(&text(Tiled::TILE, Tiled::WORKGROUP_SIZE[0]))?.check::<Tiled>()?;
    assert!(
        problem::<Tiled>(&text(128, 8)).message.starts_with("`Tiled::TILE` is 64, but it is 128")
    );
    assert!(problem::<Tiled>(&text(64, 4)).message.contains("is [8, 1, 1], but it is [4, 1, 1]"));
    Ok(())
}

/// `SCALE` with an override of 0, a declaration that uses it, and a statement that uses that.
fn with_override(declaration: &str, statement: &str) -> String {
    let shader = SCALE.replace("    if id.x", &format!("{statement} if id.x"));
    format!("{shader} override parts = 0u; {declaration}")
}

#[test]
fn an_edit_is_tried_with_the_overrides_that_are_in_use() -> Test {
    #[derive(Kernel)]
    #[kernel(one_workgroup)]
    struct Divide<'p> {
        parts: u32,
        share: Write<'p, u32>,
    }

    let folder = tempfile::tempdir()?;
    let file = folder.path().join("divide.wgsl");
    let write = |share: &str| {
        let text = format!(
            "override parts = 1u;
            override SHARE = {share};
            @group(0) @binding(0) var<storage, read_write> share: u32;
            @compute @workgroup_size(1) fn main() {{ share = SHARE; }}"
        );
        std::fs::write(&file, text)
    };
    let divided = |shader: &Shader| {
        let mut share = gpu().buffer_with(&0)?;
        run(gpu(), shader.with(Divide { parts: 3, share: share.write() })?, Grid::workgroups(1))?;
        gpu().read(share.read()).wait()
    };
    write("12u / parts")?;
    let mut shader = ShaderFile::open(&file)?;
    assert_eq!(divided(&shader)?, 4);
    write("12u / (parts - 3u)")?;
    assert_refused!(shader.reload(gpu()), Error::Validation { .. }, "by zero");
    assert_eq!(divided(&shader)?, 4);
    write("12u / (parts - 1u)")?;
    assert!(shader.reload(gpu())?, "the default is not in use");
    assert_eq!(divided(&shader)?, 6);
    Ok(())
}

#[test]
fn the_last_good_shader_goes_on_after_a_bad_edit_that_came_before_the_first_use() -> Test {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("scale.wgsl");
    let sum = SCALE.replace("] * s", "] + s");
    for (edit, expected) in [
        (SCALE.replace("dst[id.x]", "dst[0]"), "shared_write"),
        (SCALE.replace("len", "count"), "`count` in WGSL"),
        (SCALE.replace("(64)", "(1024)"), "1024"),
        (with_override("override SHARE = 4u / parts;", "_ = SHARE;"), "by zero"),
    ] {
        std::fs::write(&file, SCALE)?;
        let mut shader = ShaderFile::open(&file)?;
        std::fs::write(&file, &sum)?;
        assert!(shader.reload(gpu())?);
        std::fs::write(&file, edit)?;
        let at_once = shader.reload(gpu());
        assert_eq!(scaled(&shader)?, [4.0, 5.0]);
        let error = at_once.and_then(|_| shader.reload(gpu())).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert!(!shader.reload(gpu())?);
    }
    Ok(())
}

#[test]
fn a_bad_edit_is_reported_once_and_the_last_good_shader_goes_on() -> Test {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("scale.wgsl");
    assert!(ShaderFile::open(&file).unwrap_err().to_string().contains("cannot read"));
    std::fs::write(&file, SCALE)?;
    let mut shader = ShaderFile::open(&file)?;
    assert_eq!(scaled(&shader)?, [3.0, 6.0]);
    assert!(!shader.reload(gpu())?);

    let utf_16 = SCALE.encode_utf16().flat_map(u16::to_le_bytes);
    for (edit, expected) in [
        (SCALE.replace(" * ", " ** ").into_bytes(), "scale.wgsl:7"),
        (Vec::new(), "no `@compute` entry point"),
        (SCALE.replace("dst[id.x]", "dst[0]").into(), "shared_write"),
        (SCALE.replace("len", "count").into(), "is `len` in Rust but `count` in WGSL"),
        (SCALE.replace("(64)", "(1024)").into(), "max_compute_workgroup_size_x"),
        (SCALE.replace("(2)", "(4000000)").into(), "max_bindings_per_bind_group"),
        (with_override("override SHARE = 4u / parts;", "_ = SHARE;").into(), "by zero"),
        (
            with_override("var<workgroup> t: array<f32, parts>;", "_ = t[0];").into(),
            "kernel `Scale`",
        ),
        ([0xff, 0xfe].into_iter().chain(utf_16).collect(), "UTF-8"),
    ] {
        std::fs::write(&file, edit)?;
        let error = shader.reload(gpu()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert!(!shader.reload(gpu())?);
        assert_eq!(scaled(&shader)?, [3.0, 6.0]);
    }

    std::fs::write(
        &file,
        format!("\u{feff}{}", SCALE.replace("] * s", "] + s").replace('\n', "\r\n")),
    )?;
    assert!(shader.reload(gpu())?);
    assert_eq!(scaled(&shader)?, [4.0, 5.0]);
    Ok(())
}
