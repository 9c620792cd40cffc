//! The command, as a user runs it.

use std::process::Command;

fn doctor() -> Command {
    Command::new(env!("CARGO_BIN_EXE_wgpu-barrier-doctor"))
}

#[test]
fn a_sound_adapter_gets_a_short_report() {
    let output = doctor().args(["--shaders", "5"]).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{report}");
    assert!(report.ends_with("No check failed.\n"), "{report}");
    assert!(report.lines().count() < 25, "{report}");
    assert!(report.lines().any(|line| line.starts_with("random") && line.ends_with("calls")));
}

#[test]
fn a_missing_adapter_is_named() {
    let output = doctor().env("WGPU_ADAPTER_NAME", "no such card").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("no such card"));
}
