//! Finds libtg through pkg-config and links it.

use std::error::Error;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

fn main() {
    if let Err(error) = link() {
        eprintln!("{error}");
        eprintln!("Install libtg, and add its PREFIX/lib/pkgconfig to PKG_CONFIG_PATH.");
        process::exit(1);
    }
}

fn link() -> Result<(), Box<dyn Error>> {
    // docs.rs has no libtg, and links nothing.
    if env::var_os("DOCS_RS").is_some() {
        return Ok(());
    }
    let is_static = cfg!(feature = "static");
    // Left to itself, the pkg-config crate never links statically from a system folder.
    let library = pkg_config::Config::new()
        .atleast_version(env!("CARGO_PKG_VERSION"))
        .statik(is_static)
        .cargo_metadata(false)
        .probe("tg")?;

    let file = if is_static { "libtg.a" } else { "libtg.so" };
    let folder = (library.link_paths.iter())
        .find(|folder| folder.join(file).exists())
        .ok_or_else(|| format!("there is no {file} in {:?}", library.link_paths))?;
    println!("cargo::rerun-if-changed={}", folder.join(file).display());
    println!("cargo::metadata=libdir={}", folder.display());
    for folder in &library.link_paths {
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
    for name in &library.libs {
        let kind = if is_static && name == "tg" { "static" } else { "dylib" };
        println!("cargo::rustc-link-lib={kind}={name}");
    }
    if !is_static {
        show_to_cargo_run(folder)?;
    }
    Ok(())
}

/// Cargo gives a dependency no way to set a program's run path. But `cargo run` and `cargo test`
/// search the link folders under `target`, so links there find libtg in any prefix.
fn show_to_cargo_run(folder: &Path) -> io::Result<()> {
    let links = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("lib");
    if links.exists() {
        fs::remove_dir_all(&links)?;
    }
    fs::create_dir(&links)?;
    for entry in fs::read_dir(folder.canonicalize()?)? {
        let entry = entry?;
        let name = entry.file_name();
        if name.to_string_lossy().starts_with("libtg.so.") {
            symlink(entry.path(), links.join(name))?;
        }
    }
    println!("cargo::rustc-link-search=native={}", links.display());
    Ok(())
}
