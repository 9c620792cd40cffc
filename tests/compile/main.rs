//! Each file beside this one is named for a mistake, and must fail with the message next to it.
//!
//! `TRYBUILD=overwrite` rewrites the messages.

#[test]
fn each_mistake_is_a_compile_error() {
    let cases = trybuild::TestCases::new();
    for folder in ["tokens", "derive", "races"] {
        cases.compile_fail(format!("compile/{folder}/*.rs"));
    }
}
