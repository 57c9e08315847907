//! Welds a navigation mesh into floors, and splits floors that lie over each other into levels.
//!
//! Vertices are welded through a spatial hash. Triangles that lie over each other are found with an
//! R-tree and a separating-axis test, and their levels are flood-filled to the other triangles.

use std::collections::VecDeque;

use glam::{IVec3, Vec2, Vec3};
use rstar::{
    AABB, RTree,
    primitives::{GeomWithData, Rectangle},
};
use rustc_hash::{FxHashMap, FxHashSet};
use townsfolk::layout::MeshDef;

use crate::Summary;

/// Vertices within this many metres of each other are merged.
const WELD_DISTANCE: f32 = 0.005;
/// Floors whose heights differ by no more than this many metres are one surface.
const STEP_HEIGHT: f32 = 0.6;
/// Two triangles lie over each other only if they overlap by this many metres, seen from above.
const MIN_OVERLAP: f32 = 0.02;
/// The maximum number of levels. The tallest real tower has under 200 floors.
const MAX_LEVELS: usize = 256;
/// The maximum average number of triangles below a triangle. It bounds the work of finding levels.
const MAX_BELOW: usize = 4096;

/// The walkable triangles of a level, with shared vertices.
#[derive(Default)]
pub struct Floors {
    vertices: Vec<Vec3>,
    /// Each triangle as three indices into `vertices`.
    triangles: Vec<[usize; 3]>,
    /// The spatial hash for welding: the index of the vertex in each occupied cell.
    cells: FxHashMap<IVec3, usize>,
}

pub fn normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

pub fn middle([a, b, c]: [Vec3; 3]) -> Vec3 {
    (a + b + c) / 3.0
}

/// Whether two triangles overlap, seen from above. This is a separating-axis test.
fn overlap(a: [Vec3; 3], b: [Vec3; 3]) -> bool {
    let range = |corners: [Vec3; 3], axis: Vec2| {
        let along = Vec3::from(corners.map(|corner| (corner - a[0]).truncate().dot(axis)));
        (along.min_element(), along.max_element())
    };
    let edges = [a, b].into_iter().flat_map(|[p, q, r]| [q - p, r - q, p - r]);
    edges.map(|edge| edge.truncate().perp().normalize_or_zero()).all(|axis| {
        let a = range(a, axis);
        let b = range(b, axis);
        a.1.min(b.1) - a.0.max(b.0) > MIN_OVERLAP
    })
}

impl Floors {
    /// Welds the triangles, and drops those that are degenerate or repeated.
    pub fn new(triangles: &[[Vec3; 3]], summary: &mut Summary) -> Result<Self, String> {
        let mut floors = Self::default();
        let mut seen = FxHashSet::default();
        for corners in triangles {
            let triangle = corners.map(|corner| floors.weld(corner));
            let normal = normal(triangle.map(|it| floors.vertices[it]));
            let mut sorted = triangle;
            sorted.sort_unstable();
            if normal.length() < WELD_DISTANCE * WELD_DISTANCE || !seen.insert(sorted) {
                summary.left_out.one("triangles that are repeated or have no area");
            } else {
                floors.triangles.push(triangle);
            }
        }
        summary.made.count("triangles", floors.triangles.len());
        match floors.triangles.is_empty() {
            true => Err("none of its triangles has an area to walk on; check --unit".into()),
            false => Ok(floors),
        }
    }

    /// Returns the index of the vertex at `point`. A vertex is added if none is near enough.
    fn weld(&mut self, point: Vec3) -> usize {
        let cell = (point / WELD_DISTANCE).floor().as_ivec3();
        let around = (0..27).map(|n| cell + IVec3::new(n % 3, n / 3 % 3, n / 9) - 1);
        let mut near =
            [cell].into_iter().chain(around).filter_map(|cell| self.cells.get(&cell).copied());
        let found =
            near.find(|near| (self.vertices[*near] - point).abs().max_element() <= WELD_DISTANCE);
        found.unwrap_or_else(|| {
            self.cells.insert(cell, self.vertices.len());
            self.vertices.push(point);
            self.vertices.len() - 1
        })
    }

    fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|vertex| self.vertices[vertex])
    }

    /// Returns one mesh for each level, from the lowest up. No mesh lies over itself.
    pub fn levels(&self) -> Result<Vec<MeshDef>, String> {
        let mut meshes = Vec::new();
        let mut indices = FxHashMap::default();
        for (triangle, level) in
            self.triangles.iter().zip(self.flood_fill_levels(self.levels_of_stacked_triangles()?))
        {
            meshes
                .resize_with(meshes.len().max(level + 1), || MeshDef::new(Vec::new(), Vec::new()));
            let mesh = &mut meshes[level];
            mesh.name.get_or_insert_with(|| format!("level-{level}"));
            mesh.triangles.push(triangle.map(|vertex| {
                *indices.entry((level, vertex)).or_insert_with(|| {
                    mesh.vertices.push(self.vertices[vertex]);
                    mesh.vertices.len() as u32 - 1
                })
            }));
        }
        Ok(meshes)
    }

    /// Gives a level to each triangle that lies over or under another. A triangle's level is one
    /// more than the highest level below it.
    fn levels_of_stacked_triangles(&self) -> Result<Vec<Option<usize>>, String> {
        let heights: Vec<_> =
            (0..self.triangles.len()).map(|it| middle(self.corners(it)).z).collect();
        let bounds = |triangle: usize, bottom: f32, top: f32| {
            let [a, b, c] = self.corners(triangle);
            AABB::from_corners(
                a.min(b).min(c).with_z(bottom).to_array(),
                a.max(b).max(c).with_z(top).to_array(),
            )
        };
        let entry =
            |(it, z): (usize, &f32)| GeomWithData::new(Rectangle::from(bounds(it, *z, *z)), it);
        let tree = RTree::bulk_load(heights.iter().enumerate().map(entry).collect());
        let mut order: Vec<_> = (0..heights.len()).collect();
        order.sort_by(|a, b| heights[*a].total_cmp(&heights[*b]));
        let mut levels = vec![None; heights.len()];
        let mut tried = 0;
        for (upper, done) in order.into_iter().zip(1..) {
            let below = bounds(upper, f32::MIN, heights[upper] - STEP_HEIGHT);
            for lower in tree.locate_in_envelope_intersecting(below).map(|found| found.data) {
                tried += 1;
                if overlap(self.corners(upper), self.corners(lower)) {
                    let above = *levels[lower].get_or_insert(0) + 1;
                    levels[upper] = levels[upper].max(Some(above));
                }
            }
            if levels[upper] >= Some(MAX_LEVELS) || tried > done * MAX_BELOW {
                return Err(format!(
                    "it has over {MAX_LEVELS} levels, or over {MAX_BELOW} triangles below each; check --up"
                ));
            }
        }
        Ok(levels)
    }

    /// Gives each remaining triangle the level of the nearest connected triangle that has one, by
    /// breadth-first search.
    fn flood_fill_levels(&self, mut levels: Vec<Option<usize>>) -> Vec<usize> {
        let mut around = vec![Vec::new(); self.vertices.len()];
        for (index, triangle) in self.triangles.iter().enumerate() {
            triangle.iter().for_each(|vertex| around[*vertex].push(index));
        }
        let mut queue: VecDeque<_> = (0..levels.len()).filter(|it| levels[*it].is_some()).collect();
        while let Some(triangle) = queue.pop_front() {
            for next in
                self.triangles[triangle].into_iter().flat_map(|it| std::mem::take(&mut around[it]))
            {
                if levels[next].is_none() {
                    levels[next] = levels[triangle];
                    queue.push_back(next);
                }
            }
        }
        levels.into_iter().map(|level| level.unwrap_or(0)).collect()
    }
}
