//! Finds libatenbind through pkg-config, or else through `atenbind config`.

use std::path::PathBuf;
use std::process::{exit, Command, Stdio};
use std::{env, fs};

fn ask(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).stderr(Stdio::inherit()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}

fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    std::iter::from_fn(|| characters.next().and_then(|next| if next == '\\' { characters.next() } else { Some(next) }))
        .collect()
}

fn main() {
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
    println!("cargo:rerun-if-env-changed=VIRTUAL_ENV");
    let library = ask("pkg-config", &["--silence-errors", "--variable=libdir", "atenbind"])
        .map(|folder| format!("{}/libatenbind.so", unescape(&folder)))
        .or_else(|| ask("atenbind", &["config", "--library"]));
    let Some(library) = library else {
        eprintln!(
            "cannot find libatenbind: put atenbind on PATH, or set PKG_CONFIG_PATH=\"$(atenbind config --pkg-config-dir)\""
        );
        exit(1);
    };
    // Cargo passes no rpath on to dependants. A linker script that names the library by its path needs none.
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(folder.join("libatenbind_path.so"), format!("INPUT(\"{library}\")\n")).expect("OUT_DIR is writable");
    println!("cargo:rustc-link-search=native={}", folder.display());
    println!("cargo:rustc-link-lib=dylib=atenbind_path");
}
