//! Marks the world's objects and the host's blocks on the edges that they stand in.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use townsfolk_messages::id::HOST;
use townsfolk_world::{
    nav::{Block, Closures},
    roads::Roads,
};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    network::{EdgeId, Edges},
    occupancy::{self, Mark, MarkKind, MarkSource, Marks},
};

/// The blocks that have been marked, by name, each with the edges that it is on.
#[derive(Default)]
pub struct MarkedBlocks(BTreeMap<String, (Arc<Block>, Vec<EdgeId>)>);

fn mark(
    outline: &[Vec3],
    source: MarkSource,
    roads: &Roads,
    edges: &Edges,
    marks: &mut Marks,
) -> Vec<EdgeId> {
    let template =
        Mark { who: HOST, kind: MarkKind::Obstacle, span: [0.0; 2], band: [0.0; 2], speed: 0.0 };
    let found = occupancy::project(outline, Vec3::ZERO, template, roads, edges);
    found.iter().for_each(|&(edge, mark)| marks.add(source, edge, mark));
    found.into_iter().map(|it| it.0).collect()
}

pub fn mark_objects(roads: &Roads, edges: &Edges, marks: &mut Marks) {
    roads
        .obstacle_outlines
        .iter()
        .for_each(|it| _ = mark(it, MarkSource::World, roads, edges, marks));
}

impl MarkedBlocks {
    /// Brings the marks in line with the host's blocks. Only a block that is new is worked out.
    pub fn update(&mut self, closures: &Closures, roads: &Roads, edges: &Edges, marks: &mut Marks) {
        let source = |name: &str| MarkSource::Block(xxh3_64(name.as_bytes()));
        self.0.retain(|name, (block, marked)| {
            let is_same = closures.blocks().get(name).is_some_and(|it| Arc::ptr_eq(it, block));
            marked.iter().filter(|_| !is_same).for_each(|&edge| marks.clear(source(name), edge));
            is_same
        });
        for (name, block) in closures.blocks() {
            if !self.0.contains_key(name) {
                self.0.insert(
                    name.clone(),
                    (block.clone(), mark(&block.outline, source(name), roads, edges, marks)),
                );
            }
        }
    }
}
