use std::path::Path;

use super::{Linked, Request, link};
use crate::reflect::Shader;
use crate::source::Source;

const MAIN: &str = "\
import package::parts::maths::{twice, weights};
@group(0) @binding(0) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(1)
fn main() {
    @if(FAST)
    out[0] = twice(weights[0]);
    @if(!FAST)
    out[0] = weights[0] +
        weights[1];
}";

const MATHS: &str = "\
// What several kernels share.
@group(0) @binding(1) var<storage> weights: array<f32>;
fn unused() {}
fn twice(x: f32) -> f32 {
    return 2.0 * x;
}";

fn link_files(main: &str, maths: &str, flags: &[&str]) -> Result<Linked, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("shaders/parts")).unwrap();
    std::fs::write(folder.path().join("shaders/main.wesl"), main).unwrap();
    std::fs::write(folder.path().join("shaders/parts/maths.wgsl"), maths).unwrap();
    let flags = &Vec::from_iter(flags.iter().map(ToString::to_string));
    link(Request {
        base: folder.path(),
        file: Path::new("shaders/main.wesl"),
        package: None,
        flags,
    })
}

/// What is wrong with the shader, whether the linker or naga finds it.
fn error(main: &str, maths: &str, flags: &[&str]) -> String {
    let source = match link_files(main, maths, flags) {
        Ok(linked) => Source::join([linked.piece]),
        Err(text) => return text.replace('\\', "/"),
    };
    Shader::analyse(&source, |_| ()).unwrap_err().to_plain_text(&source).replace('\\', "/")
}

#[test]
fn imports_keep_their_names_and_flags_choose_statements() {
    let Linked { piece, files } = link_files(MAIN, MATHS, &["FAST"]).unwrap();
    assert!(piece.text().contains("out[0] = twice(weights[0]);"), "{}", piece.text());
    assert!(!piece.text().contains("weights[1]") && !piece.text().contains("unused"));
    assert_eq!(files.len(), 2);
}

#[test]
fn an_import_keeps_a_longer_name_where_its_own_would_be_shadowed() {
    let main = "@compute @workgroup_size(1) fn main() { let twice = 1.0; _ = super::parts::maths::twice(twice); }";
    let source = Source::join([link_files(main, MATHS, &[]).unwrap().piece]);
    assert!(source.text().contains("package_parts_maths_twice(twice)"), "{}", source.text());
    assert_eq!(Shader::analyse(&source, |_| ()), Ok(()));
}

#[test]
fn an_error_quotes_the_line_that_the_author_wrote() {
    let with_bom = format!("\u{feff}{}", MATHS.replace("2.0 * x", "2.0 * y").replace('\n', "\r\n"));
    let deep = format!("const A = {}1{};", "(".repeat(2000), ")".repeat(2000));
    let cases: [(&str, &str, &[&str], &str); 10] = [
        (MAIN, &with_bom, &["FAST"], "shaders/parts/maths.wgsl:5: return 2.0 * y;"),
        (MAIN, &MATHS.replace("* x;", "* ;"), &[], "shaders/parts/maths.wgsl:5: return 2.0 * ;"),
        (&MAIN.replace("s[1]", "s[one]"), MATHS, &[], "shaders/main.wesl:10: weights[one];"),
        (&MAIN.replace("out[0] = t", "oot[0] = t"), MATHS, &["FAST"], "main.wesl:7: oot[0] ="),
        (&MAIN.replace("out[0] = w", "oot[0] = w"), MATHS, &[], "main.wesl:9: oot[0] ="),
        (&MAIN.replace("maths", "math"), MATHS, &[], "main.wesl:1: import package::parts::math::"),
        (&MAIN.replace("package", "other"), MATHS, &[], "outside the package `shaders`"),
        (&MAIN.replace("twice", "thrice"), MATHS, &["FAST"], "has no declaration `thrice`"),
        (MAIN, MATHS, &["FSAT"], "no module of `shaders/main.wesl` has the flag `FSAT`"),
        (MAIN, &deep, &[], "brackets nest 1025 deep, and the limit is 1024"),
    ];
    for (main, maths, flags, expected) in cases {
        let error = error(main, maths, flags);
        assert!(error.contains(expected), "{expected:?} is not in {error:?}");
    }
}

#[test]
fn a_damaged_module_is_an_error_or_a_shader_and_never_a_panic() {
    let mut refused = 0;
    for at in 0..MAIN.len() {
        let (head, tail) = MAIN.split_at(at);
        for main in [head.into(), [head, &tail[1..]].concat(), [head, "é", tail].concat()] {
            match link_files(&main, MATHS, &[]) {
                Ok(linked) => drop(Source::join([linked.piece]).stretches()),
                Err(text) => {
                    assert!(text.contains("main.wesl"), "{text}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > MAIN.len());
}
