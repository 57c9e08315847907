//! Loads a glTF file's buffers on demand, within the size limit and only from the level's folder.

use std::path::{Component, Path};

use base64::Engine;
use gltf::json::{Buffer, Index};

use super::document::lookup;
use crate::input_file::{MAX_BYTES, read_file};

/// The buffers of one glTF file. A buffer that no mesh needs, such as an image's, is never loaded.
pub struct Buffers<'a> {
    declared: &'a [Buffer],
    /// The folder of the glTF file, in which all buffer files must lie.
    folder: &'a Path,
    /// The binary chunk of a GLB file, which is the first buffer if that has no URI.
    binary: Option<&'a [u8]>,
    /// The bytes of each buffer that has a URI, once it has been loaded.
    loaded: Vec<Option<Vec<u8>>>,
    /// The total size of the loaded buffers.
    loaded_bytes: u64,
}

impl<'a> Buffers<'a> {
    pub fn new(declared: &'a [Buffer], folder: &'a Path, binary: Option<&'a [u8]>) -> Self {
        Self { declared, folder, binary, loaded: vec![None; declared.len()], loaded_bytes: 0 }
    }

    /// Returns a buffer's bytes, and loads them on first use.
    pub fn get(&mut self, index: Index<Buffer>) -> Result<&[u8], String> {
        let Some(uri) = &lookup(self.declared, index, "buffer")?.uri else {
            // Any later buffer without a URI only stands in for compressed data.
            return self.binary.filter(|_| index.value() == 0).ok_or_else(|| {
                "it is cut short, or its buffer is compressed; export it plain".into()
            });
        };
        match &mut self.loaded[index.value()] {
            Some(bytes) => Ok(bytes),
            missing => {
                let room = MAX_BYTES - self.loaded_bytes;
                let bytes = load(uri, self.folder, room)?;
                if bytes.len() as u64 > room {
                    return Err(buffers_too_large());
                }
                self.loaded_bytes += bytes.len() as u64;
                Ok(missing.insert(bytes))
            }
        }
    }
}

fn buffers_too_large() -> String {
    format!("its buffers hold over {} MiB", MAX_BYTES >> 20)
}

/// Decodes an embedded buffer, or reads a buffer file. A file outside `folder`, or of more than
/// `room` bytes, is refused without being read.
fn load(uri: &str, folder: &Path, room: u64) -> Result<Vec<u8>, String> {
    if let Some(data) = uri.strip_prefix("data:") {
        let text = data.split_once(";base64,").map(|(_, text)| text);
        let bytes = text.and_then(|text| base64::prelude::BASE64_STANDARD.decode(text).ok());
        return bytes.ok_or_else(|| "an embedded buffer is not sound base64".into());
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
    let refuse = |problem: &str| format!("its buffer `{name:.200}`: {problem}");
    let outside = refuse("it is not a file within the level's folder");
    let is_below = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if name.contains(':') || !Path::new(&name).components().all(is_below) {
        return Err(outside);
    }
    let real = |path: &Path| {
        path.canonicalize().map_err(|error| refuse(&format!("cannot open it: {error}")))
    };
    // A symbolic link could still lead out of the folder.
    let path = real(&folder.join(&name))?;
    match path.starts_with(real(&folder.join("."))?) && path.is_file() {
        true if path.metadata().is_ok_and(|file| file.len() > room) => Err(buffers_too_large()),
        true => read_file(&path).map_err(|problem| refuse(&problem)),
        false => Err(outside),
    }
}
