//! Marks the world's objects and the host's blocks on the edges that they stand in.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use townsfolk_messages::id::HOST;
use townsfolk_world::{
    World,
    nav::{Block, Closures},
    roads::Roads,
};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    network::{EdgeId, Edges},
    occupancy::{self, Mark, MarkKind, MarkSource, Marks},
};

/// The marks of one obstacle, each with its edge.
type Footprint = Vec<(EdgeId, Mark)>;

/// The blocks that have been marked, by name.
#[derive(Default)]
pub struct MarkedBlocks(BTreeMap<String, (Arc<Block>, Footprint)>);

fn footprint(outline: &[Vec3], roads: &Roads, edges: &Edges) -> Footprint {
    occupancy::project(outline, Vec3::ZERO, HOST, MarkKind::Obstacle, roads, edges)
}

pub fn mark_objects(world: &World, edges: &Edges, marks: &mut Marks) {
    for outline in world.vehicle_obstacles.iter() {
        marks.replace(MarkSource::World, &[], &footprint(outline, &world.roads, edges));
    }
}

/// Whether an object stands in a lane that is only in `world`, or only among the `old` outlines.
pub fn have_objects_in_lanes_changed(old: &[Vec<Vec3>], world: &World, edges: &Edges) -> bool {
    let new = &world.vehicle_obstacles[..];
    if std::ptr::eq(old, new) {
        return false;
    }
    let same_start = old.iter().zip(new).take_while(|(was, is)| was == is).count();
    let [old, new] = [old, new].map(|all| &all[same_start..]);
    let from_end = old.iter().rev().zip(new.iter().rev());
    let same_end = from_end.take_while(|(was, is)| was == is).count();
    let [old, new] = [old, new].map(|all| {
        let between = all[..all.len() - same_end].iter();
        between.filter(|outline| !footprint(outline, &world.roads, edges).is_empty())
    });
    !old.eq(new)
}

impl MarkedBlocks {
    /// Brings the marks in line with the host's blocks. Only a block that is new is worked out.
    pub fn update(&mut self, closures: &Closures, roads: &Roads, edges: &Edges, marks: &mut Marks) {
        let source = |name: &str| MarkSource::Block(xxh3_64(name.as_bytes()));
        self.0.retain(|name, (block, old)| {
            let is_same = closures.blocks().get(name).is_some_and(|it| Arc::ptr_eq(it, block));
            if !is_same {
                marks.replace(source(name), old, &[]);
            }
            is_same
        });
        for (name, block) in closures.blocks() {
            if !self.0.contains_key(name) {
                let new = footprint(&block.outline, roads, edges);
                marks.replace(source(name), &[], &new);
                self.0.insert(name.clone(), (block.clone(), new));
            }
        }
    }
}
