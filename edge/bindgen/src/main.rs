//! Does the job of the `wasm-bindgen` command. The generator must be exactly the version of the library
//! in the wasm, and as a dependency it follows the lock file, with nothing to download or install.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [wasm, folder] = arguments.as_slice() else { bail!("usage: hopline-bindgen WASM FOLDER") };
    Bindgen::new()
        .input_path(wasm)
        .out_name("index")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .generate(folder)
}
