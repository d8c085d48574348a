//! Finds the library in the bundle that holds this crate, or through pkg-config, or else through `atenbind config`.

use std::path::{Path, PathBuf};
use std::process::{exit, Command, Stdio};
use std::{env, fs};

const LIBRARY: &str = "atenbind";

fn ask(command: &mut Command) -> Option<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output().ok()?;
    output.status.success().then(|| output.stdout.strip_suffix(b"\n").unwrap_or(&output.stdout).to_vec())
}

/// The folder of bindings that holds this crate.
fn bindings() -> Option<PathBuf> {
    Some(Path::new(&env::var_os("CARGO_MANIFEST_DIR")?).canonicalize().ok()?.parent()?.to_owned())
}

fn from_bundle() -> Option<String> {
    let bindings = bindings()?;
    let folder = bindings.parent()?.parent()?.join("lib");
    let is_bundle = bindings.join("files.txt").exists() && folder.join(format!("lib{LIBRARY}.so")).exists();
    is_bundle.then_some(folder.to_str()?.to_owned())
}

fn from_pkg_config() -> Option<String> {
    let answer = ask(Command::new("pkg-config").args(["--silence-errors", "--variable=libdir", LIBRARY]))?;
    // A backslash may stand before each byte of one character.
    let mut bytes = answer.into_iter();
    let plain =
        std::iter::from_fn(|| bytes.next().and_then(|next| if next == b'\\' { bytes.next() } else { Some(next) }));
    String::from_utf8(plain.collect()).ok()
}

fn from_atenbind() -> Option<String> {
    let mut command = Command::new("atenbind");
    command.args(["config", "--library"]);
    // Stubs that were generated with this crate have a library of their own.
    let bindings = bindings()?;
    if bindings.join("c/schemas.json").exists() {
        println!("cargo:rerun-if-changed={}", bindings.join("c/schemas.json").display());
        command.arg(bindings);
    }
    let library = String::from_utf8(ask(&mut command)?).ok()?;
    Some(library.rsplit_once('/')?.0.to_owned())
}

fn main() {
    for name in ["PKG_CONFIG_PATH", "VIRTUAL_ENV", "LIBTORCH", "ATENBIND_CACHE_DIR", "ATENBIND_NO_SIMULATOR"] {
        println!("cargo:rerun-if-env-changed={name}");
    }
    // docs.rs has no library, and links nothing.
    if env::var_os("DOCS_RS").is_some() {
        return;
    }
    let Some(folder) = from_bundle().or_else(from_pkg_config).or_else(from_atenbind) else {
        eprintln!("cannot find lib{LIBRARY}: put atenbind on PATH, or a bundle's lib/pkgconfig in PKG_CONFIG_PATH");
        exit(1);
    };
    println!("cargo:rerun-if-changed={folder}/lib{LIBRARY}.so");

    // Cargo passes search paths on to dependants, but no run path. The C compiler that links reads `@FILE` as more
    // arguments, of which the first here completes the search path.
    let file = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("run-paths");
    let quoted = folder.replace('\\', "\\\\").replace('"', "\\\"");
    let arguments = format!("\"{quoted}\" -Xlinker \"-rpath=$ORIGIN/../lib:{quoted}\"\n");
    fs::write(&file, arguments).expect("OUT_DIR is writable");
    println!("cargo:rustc-link-search=native={folder}");
    println!("cargo:rustc-link-search=native=@{}", file.display());
    println!("cargo:rustc-link-lib=dylib={LIBRARY}");
    println!("cargo:libdir={folder}");
}
