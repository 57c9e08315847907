//! The graph over open ground: waypoints at corners, along walls and on a lattice, each joined to
//! those near it that it can walk straight to.

use std::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3};
use smallvec::SmallVec;

use super::network::Network;
use crate::{
    ground::{MARGIN, STEP_HEIGHT, TILE_SIZE, Terrain, Wall, tile_at, tile_bounds},
    math::fast_angle,
    nav::{Edge, EdgeKind},
};

/// The metres between waypoints of the lattice, and along a wall.
const SPACING: f32 = TILE_SIZE / 2.0;

/// The longest edge over open ground, in metres. It takes in a knight's move on the lattice, so no
/// direction is over 3% out of the way.
pub const REACH: f32 = 18.0;

/// The metres beyond a body's radius at which a waypoint stands from a wall: by choice, and at least.
const BERTHS: [f32; 2] = [0.12, 0.02];

/// Two waypoints within this many metres of each other are one.
const SAME_WAYPOINT: f32 = 0.2;

/// An edge is left out if two others lead round it at no more than this many times its cost.
const DETOUR: f32 = 1.015;

/// A waypoint tries only the nearest few nodes in each sector round it: on its own storey, and above
/// and below it. That bounds the work on a detailed mesh.
const SECTORS: usize = 16;
const PER_SECTOR: usize = 5;

/// Adds the waypoints of one ground tile, as far as they lie in the window.
pub(super) fn add_waypoints(network: &mut Network, ground_tile: IVec2, terrain: &mut Terrain) {
    for point in waypoints(ground_tile, terrain, network.walkers.radius) {
        if network.is_in_window(point) {
            network.waypoint(point);
        }
    }
}

fn waypoints(key: IVec2, terrain: &mut Terrain, radius: f32) -> Vec<Vec3> {
    let tile = terrain.shared_tile(key).clone();
    let mut found: Vec<Vec3> = Vec::new();
    let mut offer = |post: Vec3, choices: &mut dyn Iterator<Item = Vec3>| {
        let fitting = choices.filter_map(|point| terrain.standing_room(point, radius)).next();
        let is_new = |point: &Vec3| {
            // A wide body stands so far from a wall that its tile may not know of that wall.
            let owner = if 2.0 * radius > MARGIN { post } else { *point };
            tile_at(owner.truncate()) == key
                && found.iter().all(|other| other.distance(*point) > SAME_WAYPOINT)
        };
        found.extend(fitting.filter(is_new));
    };
    for wall in tile.walls.iter().filter(|wall| !wall.is_way_side).chain(&tile.cost_borders) {
        for (point, outward) in posts(wall) {
            offer(
                point,
                &mut BERTHS
                    .iter()
                    .map(|berth| point + (outward * (wall.clearance(radius) + berth)).extend(0.0)),
            );
        }
    }
    for cell in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
        let point = tile_bounds(key, 0.0)[0] + (cell.as_vec2() + 0.5) * SPACING;
        for (_, height) in tile.floors(point).filter(|(floor, _)| floor.surface.kind.is_open()) {
            offer(point.extend(height), &mut std::iter::once(point.extend(height)));
        }
    }
    found
}

/// Returns the ends of a wall and points along it, each with the direction in which its waypoint lies.
fn posts(wall: &Wall) -> impl Iterator<Item = (Vec3, Vec2)> {
    let [from, to] = wall.ends;
    let (onward, length) = (to - from).truncate().normalize_and_length();
    let count = if length < 1.5 { 0.0 } else { (length / SPACING).ceil() };
    let along = (0..count as u32)
        .map(move |post| (from.lerp(to, (post as f32 + 0.5) / count), onward.perp()));
    [(from, onward.perp() - onward), (to, onward.perp() + onward)].into_iter().chain(along)
}

/// Joins each waypoint to the nodes that it can see, unless the edges so far lead there as cheaply.
pub(super) fn connect_waypoints(network: &mut Network, terrain: &mut Terrain) {
    let candidates = candidate_pairs(network);
    if candidates.is_empty() {
        return;
    }
    let mut neighbours = Neighbours(vec![SmallVec::new(); network.nodes.len()]);
    for (edge, nodes) in network.edges.iter().filter(|it| !it.0.is_link()) {
        neighbours.join(*nodes, edge.cost);
    }
    for nodes in candidates {
        let mut edge = Edge::new(nodes.map(|node| network.nodes[node as usize]), EdgeKind::Open);
        let round = neighbours.cost_between(nodes);
        if round > edge.cost * DETOUR
            && let Some(cost) =
                terrain.walk_cost(edge.ends[0], edge.ends[1], network.walkers.radius)
            && round > cost * DETOUR
        {
            edge.cost = cost.max(edge.cost);
            neighbours.join(nodes, edge.cost);
            network.edges.push((edge, nodes));
        }
    }
}

/// For each node, the nodes that an edge joins it to, with the edge's cost.
struct Neighbours(Vec<SmallVec<[(u32, f32); 8]>>);

impl Neighbours {
    fn join(&mut self, [one, other]: [u32; 2], cost: f32) {
        self.0[one as usize].push((other, cost));
        self.0[other as usize].push((one, cost));
    }

    /// Returns the cost of the cheapest walk of one or two edges between two nodes.
    fn cost_between(&self, [from, to]: [u32; 2]) -> f32 {
        let onward = |&(via, first): &(u32, f32)| match via == to {
            true => first,
            false => {
                let second = self.0[to as usize].iter().find(|it| it.0 == via);
                second.map_or(f32::INFINITY, |it| first + it.1)
            }
        };
        self.0[from as usize].iter().map(onward).fold(f32::INFINITY, f32::min)
    }
}

/// Returns the pairs of nodes that are worth trying, the shortest first. Their order, and that within
/// each pair, follow from the positions alone, so neighbouring tiles mostly make the same choices.
fn candidate_pairs(network: &Network) -> Vec<[u32; 2]> {
    if !network.is_waypoint.contains(&true) {
        return Vec::new();
    }
    let nodes = network.nodes.iter().copied().zip(0u32..);
    let mut nodes: Vec<_> = nodes.filter(|it| network.is_in_window(it.0)).collect();
    nodes.sort_unstable_by(|(a, _), (b, _)| {
        a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z))
    });
    let mut pairs = Vec::new();
    for (index, &(here, _)) in
        (0u32..).zip(&nodes).filter(|it| network.is_waypoint[it.1.1 as usize])
    {
        let mut sectors = [[(u32::MAX, 0); PER_SECTOR]; 3 * SECTORS];
        let first = nodes.partition_point(|it| it.0.x < here.x - REACH);
        let strip =
            (first as u32..).zip(&nodes[first..]).take_while(|it| it.1.0.x <= here.x + REACH);
        for (other, &(there, _)) in strip.filter(|it| it.0 != index) {
            let Some(sector) = sector_of(there - here) else { continue };
            // The bits of a positive float sort as the float does.
            let mut entry = (here.distance_squared(there).to_bits(), other);
            if entry > sectors[sector][PER_SECTOR - 1] {
                continue;
            }
            for kept in &mut sectors[sector] {
                (*kept, entry) = (entry.min(*kept), entry.max(*kept));
            }
        }
        let nearest = sectors.as_flattened().iter().filter(|it| it.0 != u32::MAX);
        pairs
            .extend(nearest.map(|&(length, other)| (length, [index.min(other), index.max(other)])));
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs.into_iter().map(|(_, pair)| pair.map(|index| nodes[index as usize].1)).collect()
}

/// Returns the sector that an offset points into, unless it is too long or too steep for an edge.
#[inline]
fn sector_of(offset: Vec3) -> Option<usize> {
    if offset.length_squared() > REACH * REACH
        || offset.z.abs() > offset.truncate().length() + STEP_HEIGHT
    {
        return None;
    }
    let turns = fast_angle(offset.truncate()) / TAU + 1.0;
    let storey = usize::from(offset.z > -1.0) + usize::from(offset.z >= 1.0);
    Some(storey * SECTORS + (turns * SECTORS as f32 + 0.5) as usize % SECTORS)
}
