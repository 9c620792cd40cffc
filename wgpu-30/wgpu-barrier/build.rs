//! Tells the source, which this package shares with its twin, which wgpu it is built for.

fn main() {
    println!("cargo::rustc-cfg=wgpu_30");
}
