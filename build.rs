//! Names the build by its sources and its target. Two builds of one name simulate alike.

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
    "actors/src",
    "behaviours/src",
    "supervisors/src",
    "Cargo.lock",
];

fn absorb(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let inside = fs::read_dir(path)?.map(|entry| entry.map(|it| it.path()));
    let mut inside = inside.collect::<io::Result<Vec<_>>>()?;
    inside.sort();
    inside.iter().try_for_each(|path| absorb(path, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    env::var("TARGET").ok().hash(&mut hasher);
    for path in SOURCES.map(Path::new).into_iter().filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
        absorb(path, &mut hasher)?;
    }
    let version = env!("CARGO_PKG_VERSION");
    println!("cargo::rustc-env=TOWNSFOLK_BUILD={version}+{:016x}", hasher.finish());
    Ok(())
}
