//! Shaders that are named by macros, and those that are linked from WESL.

use wgpu_barrier::sanitizer::Line;
use wgpu_barrier::{Context, Error, Grid, Kernel, ShaderFile, Write};

use crate::support::*;

fn sanitized() -> Context {
    builder().sanitize(true).on_notice(drop).blocking().unwrap()
}

/// The line of the first finding, as `file:number: text`.
fn faulty_line(gpu: &Context) -> String {
    let Err(Error::Sanitizer(report)) = gpu.sync().wait() else { panic!("nothing was found") };
    let Line { file, number, text, .. } = report.findings[0].line.clone().unwrap();
    format!("{}:{number}: {text}", file.replace('\\', "/"))
}

#[test]
fn a_path_may_be_made_by_macros_and_a_file_that_is_named_again_is_joined_once() -> Test {
    #[derive(Kernel)]
    #[kernel(wgsl = [concat!(env!("CARGO_MANIFEST_DIR"), "/gpu/pieces/", "value.wgsl"), "gpu/pieces/fill.wgsl"])]
    #[kernel(wgsl = include_str!("pieces/value.wgsl"), source = include_str!("../gpu/pieces/fill.wgsl"))]
    struct Fill<'p> {
        out: Write<'p, [u32]>,
    }

    let mut out = gpu().zeros(4)?;
    run(gpu(), Fill { out: out.write() }, Grid::threads(4))?;
    assert_eq!(fetch(gpu(), out.read()), [7; 4]);
    Ok(())
}

#[test]
fn concatenated_text_may_split_a_token_and_keeps_the_lines_of_its_files() -> Test {
    macro_rules! fill {
        ($name:ident, $value:expr) => {
            #[derive(Kernel)]
            #[kernel(source = concat!("\n\nconst VALUE = ", $value, 'u', ";", include_str!("pieces/fill.wgsl")))]
            struct $name<'p> {
                out: Write<'p, [u32]>,
            }
        };
    }
    fill!(Fill, 12);

    let gpu = &sanitized();
    let mut out = gpu.zeros(4)?;
    run(gpu, Fill { out: out.write() }, Grid::threads(4))?;
    assert_eq!(fetch(gpu, out.read()), [12; 4]);
    run(gpu, Fill { out: out.write() }, Grid::threads(8))?;
    assert_eq!(faulty_line(gpu), "gpu/pieces/fill.wgsl:5: out[id.x] = VALUE;");
    Ok(())
}

#[derive(Kernel)]
#[kernel(wgsl = "gpu/wesl/scale.wesl", wesl(flags(GUARDED)), proved)]
struct Guarded<'p> {
    factor: f32,
    x: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "gpu/wesl/scale.wesl", wesl(package = "gpu/wesl"))]
struct Unguarded<'p> {
    factor: f32,
    x: Write<'p, [f32]>,
}

#[test]
fn wesl_is_linked_and_findings_point_into_the_module_at_fault() -> Test {
    let gpu = &sanitized();
    let mut x = gpu.buffer_from(&[2.0, 4.0, 6.0])?;
    run(gpu, Guarded { factor: 2.0, x: x.write() }, Grid::threads(3))?;
    assert_eq!(fetch(gpu, x.read()), [2.0, 3.0, 4.0]);

    run(gpu, Unguarded { factor: 1.0, x: x.write() }, Grid::threads(3))?;
    assert_eq!(faulty_line(gpu), "gpu/wesl/scale.wesl:11: x[id.x] = scaled(x[id.x]);");
    run(gpu, Guarded { factor: 0.0, x: x.write() }, Grid::threads(3))?;
    assert_eq!(
        faulty_line(gpu),
        "gpu/wesl/parts/scaling.wesl:6: value / factor; // Nothing keeps the factor from being zero."
    );
    Ok(())
}

#[test]
fn an_edit_of_an_import_is_taken_up_at_run_time() -> Test {
    let folder = tempfile::tempdir()?;
    let root = folder.path().join("scale.wesl");
    let import = folder.path().join("parts/scaling.wesl");
    let scaling = include_str!("wesl/parts/scaling.wesl");
    std::fs::create_dir(folder.path().join("parts"))?;
    std::fs::write(&root, include_str!("wesl/scale.wesl"))?;
    std::fs::write(&import, scaling)?;

    let mut shader = ShaderFile::open_wesl(&root, folder.path(), &["GUARDED"])?;
    std::fs::write(&import, scaling.replace("1.0 +", "10.0 +"))?;
    assert!(shader.reload(gpu())?);
    std::fs::write(&import, scaling.replace("/ factor", "/ fcator"))?;
    let error = shader.reload(gpu()).unwrap_err().to_string();
    assert!(error.contains("scaling.wesl:6: value / fcator;"), "{error}");

    let mut x = gpu().buffer_from(&[2.0])?;
    run(gpu(), shader.with(Guarded { factor: 2.0, x: x.write() })?, Grid::threads(1))?;
    assert_eq!(fetch(gpu(), x.read()), [11.0]);
    Ok(())
}
