//! Parses the geometry of a glTF or GLB file into the `gltf` crate's types.

use gltf::json::{Accessor, Asset, Buffer, Index, Mesh, Node, buffer::View};
use serde::Deserialize;
use townsfolk::decode_text;

/// The size of a GLB file's header, in bytes.
const GLB_HEADER_BYTES: usize = 12;

/// The parts of a glTF document that describe geometry.
///
/// This stands in for the crate's `Root`, which would refuse a level for a material or an animation
/// that it cannot parse. Indices are not validated up front, but when [`lookup`] follows them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    asset: Option<Asset>,
    /// The default scene.
    pub scene: Option<Index<Scene>>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<View>,
    pub buffers: Vec<Buffer>,
}

/// The root nodes of a scene. The crate's own type requires the key `nodes`, which the format lets
/// an empty scene leave out.
#[derive(Deserialize)]
pub struct Scene {
    #[serde(default)]
    pub nodes: Vec<Index<Node>>,
}

/// Follows an index into one of the document's lists. `what` names the list's items in the error.
pub fn lookup<'a, T>(list: &'a [T], index: Index<T>, what: &str) -> Result<&'a T, String> {
    list.get(index.value()).ok_or_else(|| format!("it has no {what} {}", index.value()))
}

pub fn malformed(error: serde_json::Error) -> String {
    format!("it is not a sound glTF 2 file: {error}")
}

/// Returns the document, and the binary chunk if the file is a GLB that has one.
pub fn read(bytes: &[u8]) -> Result<(Document, Option<&[u8]>), String> {
    if !bytes.starts_with(b"glTF") {
        return Ok((parse_json(bytes)?, None));
    }
    let mut chunks = glb_chunks(bytes);
    let Some((b"JSON", json)) = chunks.next() else {
        return Err("it is cut short or damaged, or is not glTF 2".into());
    };
    let binary = chunks.find(|&(kind, _)| kind == b"BIN\0").map(|(_, data)| data);
    Ok((parse_json(json)?, binary))
}

/// The type and the data of each whole chunk of a GLB file.
///
/// The crate's `Glb` refuses a second chunk of an unknown type, which the format says to ignore.
/// The header's length and version are not needed: each chunk has a length, and the JSON has a
/// version.
fn glb_chunks(file: &[u8]) -> impl Iterator<Item = (&[u8; 4], &[u8])> {
    let mut unread = file.get(GLB_HEADER_BYTES..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (length, rest) = unread.split_first_chunk()?;
        let (kind, rest) = rest.split_first_chunk()?;
        let (data, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        unread = rest;
        Some((kind, data))
    })
}

fn parse_json(bytes: &[u8]) -> Result<Document, String> {
    let document: Document = serde_json::from_str(&decode_text(bytes)).map_err(malformed)?;
    match &document.asset {
        Some(asset) if asset.version.starts_with('2') => Ok(document),
        _ => Err("it is JSON, but not glTF 2".into()),
    }
}
