//! Turns a map's ways into one walkable network.

use rustc_hash::FxHashMap;
use townsfolk::Vec3;

use super::{pbf::Map, projection::Projection};

/// A part of the network is kept if it has this fraction of the length of the largest.
const SMALLEST_PART: f32 = 0.05;

pub struct Way {
    pub points: Vec<Vec3>,
    pub width: f32,
}

impl Way {
    pub fn length(&self) -> f32 {
        self.points.windows(2).map(|ends| ends[0].distance(ends[1])).sum()
    }
}

/// The ways to keep, and the metres of those that were left out as islands.
pub fn weave(map: &Map, projection: &Projection) -> (Vec<Way>, f32) {
    // A clipped way names nodes that the file lacks. Each run of those that it has is a way.
    let runs = map.ways.iter().flat_map(|way| {
        let runs = way.nodes.split(|id| !map.nodes.contains_key(id));
        runs.filter(|run| run.len() > 1).map(|run| (run, way.walkable))
    });
    let runs: Vec<_> = runs.collect();
    // Where a bridge or a tunnel meets another way, the one nearer the ground sets the height.
    let mut heights: FxHashMap<i64, f32> = FxHashMap::default();
    let mut parts = Parts::default();
    for &(run, walkable) in &runs {
        for &node in run {
            let height = heights.entry(node).or_insert(walkable.height);
            *height = if walkable.height.abs() < height.abs() { walkable.height } else { *height };
            parts.join(run[0], node);
        }
    }
    let point = |node: &i64| projection.metres(map.nodes[node]).extend(heights[node]);
    let mut lengths: FxHashMap<i64, f32> = FxHashMap::default();
    let mut ways = Vec::new();
    for (run, walkable) in runs {
        let (way, part) = (
            Way { points: run.iter().map(point).collect(), width: walkable.width },
            parts.root(run[0]),
        );
        *lengths.entry(part).or_default() += way.length();
        ways.push((way, part));
    }
    let least = lengths.values().copied().fold(0.0, f32::max) * SMALLEST_PART;
    let (kept, islands): (Vec<_>, Vec<_>) =
        ways.into_iter().partition(|(_, part)| lengths[part] >= least);
    (
        kept.into_iter().map(|(way, _)| way).collect(),
        islands.iter().map(|(way, _)| way.length()).sum(),
    )
}

/// Which nodes are joined to which: a union-find.
#[derive(Default)]
struct Parts(FxHashMap<i64, i64>);

impl Parts {
    fn root(&mut self, mut node: i64) -> i64 {
        while let Some(&parent) = self.0.get(&node) {
            let above = self.0.get(&parent).copied().unwrap_or(parent);
            self.0.insert(node, above);
            node = above;
        }
        node
    }

    fn join(&mut self, a: i64, b: i64) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.0.insert(b, a);
        }
    }
}
