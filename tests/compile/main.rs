//! Each file beside this one is named for a mistake, and must fail with the message next to it.
//!
//! `TRYBUILD=overwrite` rewrites the messages.

use std::fs;
use std::path::{Path, PathBuf};

const FOLDERS: [&str; 3] = ["tokens", "derive", "races"];

#[test]
fn each_mistake_is_a_compile_error() {
    let cases = trybuild::TestCases::new();
    for folder in FOLDERS {
        cases.compile_fail(format!("{folder}/*.rs"));
    }
}

fn files(folder: &str, extension: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(move |path| path.extension().is_some_and(|found| found == extension))
}

/// Whether the file has each line that a reader of the block sees.
fn has_lines(file: &Path, block: &str) -> bool {
    let text = fs::read_to_string(file).unwrap();
    block.lines().filter(|line| !line.starts_with("# ")).all(|line| text.contains(line.trim()))
}

/// rustdoc takes any error for the one that a `compile_fail` block is about.
#[test]
fn each_error_in_the_manual_has_a_twin_here() {
    let cases = || FOLDERS.into_iter().flat_map(|folder| files(folder, "rs"));
    let mut checked = 0;
    for page in files("../../docs", "md").chain(files("../..", "md")) {
        let text = fs::read_to_string(&page).unwrap();
        for (kind, block) in
            text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
        {
            let has_twin = if let Some((_, code)) = kind.split_once("compile_fail") {
                let code = code.trim_start_matches(',');
                cases().any(|case| {
                    has_lines(&case, block) && has_lines(&case.with_extension("stderr"), code)
                })
            } else if block.starts_with("error") && !block.contains("--> ") {
                cases().any(|case| has_lines(&case.with_extension("stderr"), block))
            } else {
                continue;
            };
            assert!(has_twin, "{page:?}:\n{block}");
            checked += 1;
        }
    }
    assert!(checked > 0);
}
