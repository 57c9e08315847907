//! The parts of a glTF 2 file that hold its geometry. Materials and the rest are passed over.

use serde::Deserialize;
use serde_json::Value;
use townsfolk::decode_text;

/// The codes of a primitive's `mode`.
pub const TRIANGLES: u32 = 4;
pub const STRIP: u32 = 5;
pub const FAN: u32 = 6;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Root {
    asset: Asset,
    pub scene: usize,
    pub scenes: Vec<Nodes>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<View>,
    pub buffers: Vec<Buffer>,
}

#[derive(Default, Deserialize)]
struct Asset {
    version: String,
}

#[derive(Deserialize)]
pub struct Nodes {
    #[serde(default)]
    pub nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: String,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub matrix: Option<[f32; 16]>,
    pub translation: [f32; 3],
    pub rotation: Option<[f32; 4]>,
    pub scale: Option<[f32; 3]>,
    pub extras: Value,
}

#[derive(Deserialize)]
pub struct Mesh {
    pub primitives: Vec<Primitive>,
}

#[derive(Deserialize)]
pub struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<usize>,
    pub mode: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub struct Attributes {
    pub position: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<usize>,
    #[serde(default)]
    pub byte_offset: usize,
    pub component_type: u32,
    pub count: usize,
    #[serde(rename = "type")]
    pub shape: String,
    pub sparse: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    #[serde(default)]
    pub byte_stride: usize,
}

#[derive(Deserialize)]
pub struct Buffer {
    pub uri: Option<String>,
}

pub fn lookup<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T, String> {
    list.get(index).ok_or_else(|| format!("it has no {what} {index}"))
}

/// The document, and a GLB file's own buffer.
pub fn read(bytes: &[u8]) -> Result<(Root, Option<&[u8]>), String> {
    const GLB_HEADER_BYTES: usize = 12;
    let (json, binary) = if bytes.starts_with(b"glTF") {
        let chunks = bytes.get(GLB_HEADER_BYTES..).and_then(|rest| chunk(rest, b"JSON"));
        let (json, rest) = chunks.ok_or("it is cut short or damaged, or is not glTF 2")?;
        (json, chunk(rest, b"BIN\0").map(|(binary, _)| binary))
    } else {
        (bytes, None)
    };
    let root: Root = serde_json::from_str(&decode_text(json))
        .map_err(|error| format!("it is not a sound glTF 2 file: {error}"))?;
    match root.asset.version.starts_with('2') {
        true => Ok((root, binary)),
        false => Err("it is JSON, but not glTF 2".into()),
    }
}

/// The data of the first chunk, if it is of this kind, and what follows it.
fn chunk<'a>(bytes: &'a [u8], kind: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.strip_prefix(kind)?.split_at_checked(u32::from_le_bytes(*length) as usize)
}
