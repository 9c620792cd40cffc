//! Shaders that are linked from WESL.

use wgpu_barrier::{Grid, Kernel, ShaderFile, Write};

use crate::sources::{faulty_line, sanitized};
use crate::support::*;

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
    let scaling = include_str!("parts/scaling.wesl");
    std::fs::create_dir(folder.path().join("parts"))?;
    std::fs::write(&root, include_str!("scale.wesl"))?;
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
