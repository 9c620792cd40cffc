//! Stands for any preprocessor.

fn main() -> std::io::Result<()> {
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    std::fs::write(folder.join("made.wgsl"), format!("const WEIGHTS = {}u;", 1 + 2))
}
