//! `wasm-bindgen --target web`, at the version in the lock file, which the installed tool's must
//! otherwise match exactly.

fn main() -> anyhow::Result<()> {
    let [_, module, folder] = &Vec::from_iter(std::env::args())[..] else {
        anyhow::bail!("usage: bindgen MODULE.wasm FOLDER")
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen
        .input_path(module)
        .web(true)?
        .omit_default_module_path(false)
        .typescript(true)
        .generate(folder)
}
