//! Shaders that are named by macros.

use wgpu_barrier::sanitizer::Line;
use wgpu_barrier::{Context, Error, Grid, Kernel, Write};

use crate::support::*;

pub(crate) fn sanitized() -> Context {
    builder().sanitize(true).on_notice(drop).blocking().unwrap()
}

/// The line of the first finding, as `file:number: text`.
pub(crate) fn faulty_line(gpu: &Context) -> String {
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
