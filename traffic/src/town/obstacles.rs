//! Marks the world's objects and the host's blocks on the edges that they stand in.

use std::collections::BTreeMap;

use glam::Vec3;
use townsfolk_messages::id::HOST;
use townsfolk_world::{nav::Closures, roads::Roads};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::{
    network::{EdgeId, Edges},
    occupancy::{self, Mark, MarkKind, MarkSource, Marks},
};

/// The marks of one obstacle, each with its edge.
type Footprint = Vec<(EdgeId, Mark)>;

/// The marks of the blocks that are on a lane, by name.
#[derive(Default)]
pub struct MarkedBlocks(BTreeMap<String, Footprint>);

fn footprint(outline: &[Vec3], roads: &Roads, edges: &Edges) -> Footprint {
    occupancy::project(outline, Vec3::ZERO, HOST, MarkKind::Obstacle, roads, edges)
}

fn object_source(outline: &[Vec3]) -> MarkSource {
    let mut hasher = Xxh3::new();
    outline.iter().flat_map(Vec3::to_array).for_each(|it| hasher.update(&it.to_le_bytes()));
    MarkSource::Object(hasher.digest())
}

/// Marks one of the world's objects, and returns the edges that it stands in. Objects with the same
/// outline share their marks.
pub fn mark_object(
    outline: &[Vec3],
    roads: &Roads,
    edges: &Edges,
    marks: &mut Marks,
) -> Vec<EdgeId> {
    let footprint = footprint(outline, roads, edges);
    marks.replace(object_source(outline), &footprint, &footprint);
    footprint.into_iter().map(|(edge, _)| edge).collect()
}

/// Removes the marks of an object that has left the world, and returns the edges that it stood in.
pub fn unmark_object(
    outline: &[Vec3],
    roads: &Roads,
    edges: &Edges,
    marks: &mut Marks,
) -> Vec<EdgeId> {
    let footprint = footprint(outline, roads, edges);
    marks.replace(object_source(outline), &footprint, &[]);
    footprint.into_iter().map(|(edge, _)| edge).collect()
}

impl MarkedBlocks {
    /// Brings the marks in line with the host's block of this name, which may have been lifted.
    pub fn update(
        &mut self,
        name: &str,
        closures: &Closures,
        roads: &Roads,
        edges: &Edges,
        marks: &mut Marks,
    ) {
        let old = self.0.remove(name).unwrap_or_default();
        let block = closures.blocks().get(name);
        let new = block.map(|it| footprint(&it.outline, roads, edges)).unwrap_or_default();
        marks.replace(MarkSource::Block(xxh3_64(name.as_bytes())), &old, &new);
        if !new.is_empty() {
            self.0.insert(name.into(), new);
        }
    }
}
