//! Reads a file, and tells its kind by its content.

use std::{fs, path::Path};

pub enum Source {
    Grid(Vec<u8>),
    Other,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, String> {
        let bytes = fs::read(path).map_err(|error| format!("cannot open it: {error}"))?;
        Ok(if bytes.starts_with(b"type") { Self::Grid(bytes) } else { Self::Other })
    }
}
