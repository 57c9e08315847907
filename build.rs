//! Names the build by its sources and its target. Two builds of one name simulate alike, and two
//! builds of the same sources read each other's compiled worlds.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::Path,
};

/// In a published package only the first is there, and the version stands for the rest.
const SOURCES: [&str; 9] = [
    "src",
    "messages/src",
    "content/src",
    "content/data",
    "world/src",
    "traffic/src",
    "actors/src",
    "behaviours/src",
    "supervisors/src",
];

fn absorb(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        // A checkout on Windows may have other line endings.
        let mut bytes = fs::read(path)?;
        bytes.retain(|&byte| byte != b'\r');
        bytes.hash(hasher);
        return Ok(());
    }
    let inside = fs::read_dir(path)?.map(|entry| entry.map(|it| it.path()));
    let mut inside = inside.collect::<io::Result<Vec<_>>>()?;
    inside.sort();
    inside.iter().try_for_each(|path| absorb(path, hasher))
}

/// Adds those of `paths` that exist to the hash, and gives the crate the result as `variable`.
fn publish(variable: &str, paths: &[&str], hasher: &mut DefaultHasher) -> io::Result<()> {
    for path in paths.iter().map(Path::new).filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
        absorb(path, hasher)?;
    }
    let version = env!("CARGO_PKG_VERSION");
    println!("cargo::rustc-env={variable}={version}+{:016x}", hasher.finish());
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    publish("TOWNSFOLK_SOURCES", &SOURCES, &mut hasher)?;
    env::var("TARGET").ok().hash(&mut hasher);
    publish("TOWNSFOLK_BUILD", &["Cargo.lock"], &mut hasher)
}
