//! Reads what the importer needs from an `.osm.pbf` file, in whatever order it comes.

use std::{
    fs::File,
    io::{BufReader, Read, Seek},
    path::Path,
};

use osmpbf::{BlobDecode, BlobReader, Element};
use rustc_hash::FxHashMap;

use super::{
    LatLon,
    tags::{Tags, Walkable},
};

/// A file of this size is a country, and a world is at most 64 km across.
const MAX_FILE_BYTES: u64 = 1 << 30;
/// The features that a file may require of its reader.
const KNOWN_FEATURES: [&str; 2] = ["OsmSchema-V0.6", "DenseNodes"];

#[derive(Default)]
pub struct Map {
    pub nodes: FxHashMap<i64, LatLon>,
    pub ways: Vec<MapWay>,
    /// By name: each bench's nodes, its seats and its heading.
    benches: std::collections::BTreeMap<String, (Vec<i64>, u16, Option<f32>)>,
}

pub struct MapWay {
    pub nodes: Vec<i64>,
    pub walkable: Walkable,
}

pub struct Bench {
    pub name: String,
    pub at: LatLon,
    pub seats: u16,
    pub heading: Option<f32>,
}

pub fn read(path: &Path) -> Result<Map, String> {
    let mut file = File::open(path).map_err(|error| format!("cannot open it: {error}"))?;
    let size = check_start(&mut file)?;
    let mut map = Map::default();
    let damaged = |error| format!("it is cut short or damaged: {error}");
    let mut blobs = BlobReader::new_seekable(BufReader::new(file)).map_err(damaged)?;
    let mut whole = 0;
    while let Some(blob) = blobs.next() {
        match blob.map_err(damaged)?.decode().map_err(damaged)? {
            BlobDecode::OsmData(block) => block.elements().for_each(|element| map.add(element)),
            BlobDecode::OsmHeader(header) => check_features(header.required_features())?,
            BlobDecode::Unknown(_) => {}
        }
        whole = blobs.seek_raw(std::io::SeekFrom::Current(0)).map_err(damaged)?;
    }
    // The reader takes a cut within a block's first four bytes for the end of the file.
    if whole == size {
        Ok(map)
    } else {
        Err("it is cut short or damaged: its last block is not whole".into())
    }
}

/// Tells other kinds of file by their first bytes, and returns the file's size.
fn check_start(file: &mut File) -> Result<u64, String> {
    let unreadable = |error| format!("cannot read it: {error}");
    let size = file.metadata().map_err(unreadable)?.len();
    let mut start = Vec::new();
    file.take(64).read_to_end(&mut start).and_then(|_| file.rewind()).map_err(unreadable)?;
    let has = |text: &[u8]| start.windows(text.len()).any(|window| window == text);
    if size == 0 {
        Err("it is empty".into())
    } else if has(b"<?xml") || has(b"<osm") {
        Err("it is XML, and only .osm.pbf maps can be read; `osmium cat` converts one".into())
    } else if !has(b"OSMHeader") {
        Err("it is not an OpenStreetMap .osm.pbf file".into())
    } else if size > MAX_FILE_BYTES {
        Err(format!("it is over {} MiB; `osmium extract` cuts out a city", MAX_FILE_BYTES >> 20))
    } else {
        Ok(size)
    }
}

fn check_features(required: &[String]) -> Result<(), String> {
    match required.iter().find(|feature| !KNOWN_FEATURES.contains(&feature.as_str())) {
        Some(feature) => {
            Err(format!("it needs the feature {feature:?}, which a plain map does not"))
        }
        None => Ok(()),
    }
}

impl Map {
    fn add(&mut self, element: Element) {
        match element {
            Element::Node(n) => self.add_node(n.id(), n.lat(), n.lon(), &Tags(n.tags().collect())),
            Element::DenseNode(n) => {
                self.add_node(n.id(), n.lat(), n.lon(), &Tags(n.tags().collect()))
            }
            Element::Way(way) => {
                let tags = Tags(way.tags().collect());
                self.ways.extend(
                    tags.walkable()
                        .map(|walkable| MapWay { nodes: way.refs().collect(), walkable }),
                );
                if let Some((seats, heading)) = tags.bench() {
                    self.benches.insert(
                        format!("bench-w{}", way.id()),
                        (way.refs().collect(), seats, heading),
                    );
                }
            }
            Element::Relation(_) => {}
        }
    }

    fn add_node(&mut self, id: i64, lat: f64, lon: f64, tags: &Tags) {
        self.nodes.insert(id, LatLon { lat, lon });
        if let Some((seats, heading)) = tags.bench() {
            self.benches.insert(format!("bench-{id}"), (vec![id], seats, heading));
        }
    }

    /// The benches, each at its middle node.
    pub fn benches(&self) -> Vec<Bench> {
        let bench = |(name, (nodes, seats, heading)): (&String, &(Vec<i64>, u16, Option<f32>))| {
            let at = *self.nodes.get(nodes.get(nodes.len() / 2)?)?;
            Some(Bench { name: name.clone(), at, seats: *seats, heading: *heading })
        };
        self.benches.iter().filter_map(bench).collect()
    }
}
