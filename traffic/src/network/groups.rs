//! Gathers the crossing edges into junction groups, and the groups into sectors, by union-find.
//!
//! A *junction group* is a junction, with every junction or narrow place that is so close to it
//! that the longest vehicle cannot wait in between. A *sector* is a square block of regions. Each
//! group, with the links that lead to it, belongs to one sector, by the map alone.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::geometry::{self, Bounds};
use townsfolk_world::lists::Lists;
use townsfolk_world::{disjoint_sets::DisjointSets, math::grid_cell};

use super::{
    conflicts::Conflicts,
    design_vehicles::SizeClass,
    edges::{EdgeId, Edges},
    neighbours::Neighbour,
};

/// The ticks between the beats of two sectors side by side. Those above each other are one apart.
const STAGGER_BY_COLUMN: i32 = 7;

/// The static data of one sector.
#[derive(Debug, Serialize, Deserialize)]
pub struct SectorArea {
    /// The centre of the sector's square.
    pub centre: Vec2,
    /// Bounds round the square and all of the sector's edges.
    pub bounds: Bounds,
    pub edge_count: u32,
    /// The ticks by which the sector's beat is early. It follows from the square alone.
    pub stagger: u16,
}

/// The grid of sectors. Only squares that have a road are sectors.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sectors {
    pub all: Vec<SectorArea>,
    /// The side of a square, in metres.
    pub side: f32,
    by_cell: BTreeMap<[i32; 2], u16>,
}

impl Sectors {
    /// Returns the sector whose square contains a position, or else the nearest one.
    pub fn at(&self, position: Vec3) -> u16 {
        let point = position.truncate();
        self.by_cell.get(&grid_cell(point, self.side).to_array()).copied().unwrap_or_else(|| {
            let distance = |index: &usize| self.all[*index].centre.distance_squared(point);
            let nearest = (0..self.all.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            nearest.unwrap_or(0) as u16
        })
    }

    /// Returns, in order, the sectors that may have a vehicle within `radius` metres of a position.
    pub fn around(&self, position: Vec3, radius: f32) -> impl Iterator<Item = u16> {
        let area = [position.truncate() - radius, position.truncate() + radius];
        let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]]
            .map(|[x, y]| self.at(position + Vec3::new(x, y, 0.0) * radius));
        (0..)
            .zip(&self.all)
            .filter(move |(id, it)| geometry::overlap(it.bounds, area) || corners.contains(id))
            .map(|(id, _)| id)
    }
}

/// Returns sets in which each edge is joined to the crossing edges after it, and to those of the
/// same junction. A link that is too short for a vehicle of `length` metres joins the edges before
/// it too.
pub(super) fn join_adjacent(edges: &Edges, junctions: &[Vec<EdgeId>], length: f32) -> DisjointSets {
    let mut sets = DisjointSets::new(edges.all.len());
    for edge in 0..edges.all.len() as EdgeId {
        for &next in edges.next.of(edge).iter().filter(|&&it| !edges.can_hold(it, length)) {
            sets.join(edge as usize, next as usize);
        }
    }
    for pair in junctions.iter().flat_map(|connectors| connectors.windows(2)) {
        sets.join(pair[0] as usize, pair[1] as usize);
    }
    sets
}

/// Gives each edge its group and its sector. `sets` comes from [`join_adjacent`].
pub(super) fn assign(
    edges: &mut Edges,
    mut sets: DisjointSets,
    conflicts: &Conflicts,
    neighbours: &Lists<Neighbour>,
    side: f32,
) -> Sectors {
    let count = edges.all.len();
    for edge in 0..count {
        for conflict in conflicts.of(edge as EdgeId, SizeClass::Long) {
            sets.join(edge, conflict.other as usize);
        }
    }
    (0..count).for_each(|edge| edges.all[edge].group = sets.find(edge) as u32);

    // A lane change is settled within one sector, so links that run side by side share theirs.
    for link in 0..edges.link_count {
        neighbours.of(link).iter().for_each(|it| sets.join(link as usize, it.link as usize));
    }
    let cells: Vec<_> = (0..count)
        .map(|edge| {
            let first = sets.find(edge) as EdgeId;
            grid_cell(edges.point(first, edges[first].length).truncate(), side).to_array()
        })
        .collect();
    let mut by_cell: BTreeMap<_, _> = cells.iter().map(|&cell| (cell, 0)).collect();
    if by_cell.is_empty() {
        by_cell.insert([0, 0], 0);
    }
    let mut all = Vec::new();
    for (cell, id) in &mut by_cell {
        *id = all.len() as u16;
        let centre = (Vec2::new(cell[0] as f32, cell[1] as f32) + 0.5) * side;
        let bounds = [centre - side / 2.0, centre + side / 2.0];
        let stagger = (cell[0] * STAGGER_BY_COLUMN + cell[1]).rem_euclid(1 << 15) as u16;
        all.push(SectorArea { centre, bounds, edge_count: 0, stagger });
    }
    for (id, cell) in (0..).zip(cells) {
        let sector = by_cell[&cell];
        let area = &mut all[usize::from(sector)];
        let corners = edges.pieces.of(id).iter().map(|it| it.origin + it.direction * it.end);
        let points = corners.chain([edges.point(id, 0.0)]).map(Vec3::truncate);
        area.bounds = geometry::bounds(points.chain(area.bounds), 0.0);
        edges.all[id as usize].sector = sector;
        edges.all[id as usize].index_in_sector = area.edge_count;
        area.edge_count += 1;
    }
    Sectors { all, side, by_cell }
}
