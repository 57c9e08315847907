//! The graph over open ground: waypoints at corners, along walls and on a lattice, each joined to
//! those near it that it can walk straight to.

use std::{collections::BTreeSet, f32::consts::TAU};

use glam::{IVec2, Vec2, Vec3};
use rstar::{RTree, primitives::GeomWithData};
use townsfolk_content::{BodySize, LinkDef, LinkKind, Settings, geometry};

use super::{Edge, EdgeKind, PLEASANT, weave::Network};
use crate::ground::{
    DOOR_WIDTH, Ground, MARGIN, ROOM_HEIGHT, STEP_HEIGHT, SurfaceKind, TILE_SIZE, Terrain, Wall,
    tile_at, tile_bounds,
};

/// Metres between waypoints of the lattice, and along a wall.
const SPACING: f32 = TILE_SIZE / 2.0;

/// Metres. It takes in a knight's move on the lattice, so no direction is over 3% out of the way.
pub const REACH: f32 = 18.0;

/// Metres beyond a body's radius at which a waypoint stands from a wall: by choice, and at least.
const BERTHS: [f32; 2] = [0.12, 0.02];

/// Metres within which two waypoints are one.
const SAME_WAYPOINT: f32 = 0.2;

/// An edge is left out if two others lead round it at no more than this many times its cost.
const DETOUR: f32 = 1.015;

/// A waypoint tries the nearest few in each direction, which bounds the work on a detailed mesh.
const SECTORS: usize = 16;
const PER_SECTOR: usize = 5;

/// Metres that a walker would go round to avoid a link.
const LINK_PENALTY: f32 = 2.0;

/// The waypoints of one tile.
pub fn waypoints(key: IVec2, terrain: &mut Terrain, radius: f32) -> Vec<Vec3> {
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

/// Points of a wall, each with the way in which a waypoint lies off it: past its ends, and along it.
fn posts(wall: &Wall) -> impl Iterator<Item = (Vec3, Vec2)> {
    let [from, to] = wall.ends;
    let (onward, length) = (to - from).truncate().normalize_and_length();
    let count = if length < 1.5 { 0.0 } else { (length / SPACING).ceil() };
    let along = (0..count as u32)
        .map(move |post| (from.lerp(to, (post as f32 + 0.5) / count), onward.perp()));
    [(from, onward.perp() - onward), (to, onward.perp() + onward)].into_iter().chain(along)
}

/// The edges that join each waypoint to the nodes that it can see, beside those that are `known`.
pub fn connect(
    nodes: &[Vec3],
    is_waypoint: &[bool],
    known: &[Edge],
    terrain: &mut Terrain,
    radius: f32,
) -> Vec<Edge> {
    let mut neighbours: Vec<Vec<(u32, f32)>> = vec![Vec::new(); nodes.len()];
    let meet = |neighbours: &mut [Vec<_>], edge: &Edge| {
        edge.ends
            .into_iter()
            .for_each(|end| neighbours[end as usize].push((edge.other_end(end), edge.cost)));
    };
    known.iter().filter(|edge| !edge.is_link()).for_each(|edge| meet(&mut neighbours, edge));

    let mut edges = Vec::new();
    for mut edge in candidates(nodes, is_waypoint) {
        let [from, to] = edge.ends.map(|end| &neighbours[end as usize]);
        let onward = |&(via, first): &(u32, f32)| match to.iter().find(|(other, _)| *other == via) {
            _ if via == edge.ends[1] => first,
            found => found.map_or(f32::INFINITY, |(_, second)| first + second),
        };
        let round = from.iter().map(onward).fold(f32::INFINITY, f32::min);
        let [from, to] = edge.ends.map(|end| nodes[end as usize]);
        if round > edge.length * DETOUR
            && let Some(cost) =
                terrain.walk_cost(from, to, radius).filter(|cost| round > cost * DETOUR)
        {
            edge.cost = cost.max(edge.length);
            meet(&mut neighbours, &edge);
            edges.push(edge);
        }
    }
    edges
}

/// The pairs worth trying, shortest first.
fn candidates(nodes: &[Vec3], is_waypoint: &[bool]) -> Vec<Edge> {
    let waypoints: Vec<u32> =
        (0..nodes.len() as u32).filter(|&node| is_waypoint[node as usize]).collect();
    if waypoints.is_empty() {
        return Vec::new();
    }
    let tree = RTree::bulk_load(
        (0..).zip(nodes).map(|(node, at)| GeomWithData::new(at.to_array(), node)).collect(),
    );
    let (mut pairs, mut around) = (Vec::new(), Vec::new());
    for node in waypoints {
        let here = nodes[node as usize];
        around.extend(tree.locate_within_distance(here.to_array(), REACH * REACH).filter_map(
            |other| {
                let way = nodes[other.data as usize] - here;
                let sector = (way.truncate().to_angle() / TAU * SECTORS as f32)
                    .round()
                    .rem_euclid(SECTORS as f32) as usize;
                let storey = (way.z / 2.0).round().clamp(-1.0, 1.0) as i8;
                let is_gentle = way.z.abs() <= way.truncate().length() + STEP_HEIGHT;
                // The bits of a positive float sort as the float does.
                (other.data != node && is_gentle).then_some((
                    (storey, sector),
                    way.length().to_bits(),
                    other.data,
                ))
            },
        ));
        around.sort_unstable();
        let nearest =
            around.chunk_by(|a, b| a.0 == b.0).flat_map(|sector| sector.iter().take(PER_SECTOR));
        pairs.extend(
            nearest.map(|&(_, length, other)| (length, [node.min(other), node.max(other)])),
        );
        around.clear();
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs.into_iter().map(|(_, ends)| Edge::new(ends, nodes, EdgeKind::Open)).collect()
}

pub fn add_open_ground(
    network: &mut Network,
    tiles: &BTreeSet<[i32; 2]>,
    terrain: &mut Terrain,
    radius: f32,
) {
    for point in tiles
        .iter()
        .flat_map(|&[y, x]| waypoints(IVec2::new(x, y), terrain, radius))
        .collect::<Vec<_>>()
    {
        let node = network.node(point);
        network.is_waypoint[node as usize] = true;
    }
    let edges = connect(&network.nodes, &network.is_waypoint, &network.edges, terrain, radius);
    network.edges.extend(edges);
}

pub fn add_links(
    network: &mut Network,
    links: &[LinkDef],
    size: Option<BodySize>,
    terrain: &mut Terrain,
    settings: &Settings,
) {
    let fits = |link: &LinkDef| {
        size.filter(|_| link.kind == LinkKind::Door).is_none_or(|size| {
            2.0 * size.radius() <= link.width.unwrap_or(DOOR_WIDTH) && size.height() <= ROOM_HEIGHT
        })
    };
    for (link, id) in links.iter().zip(0..).filter(|it| fits(it.0)) {
        let ends = [link.from, link.to]
            .map(|end| network.node(terrain.snap_to_ground(end, STEP_HEIGHT).unwrap_or(end)));
        ends.into_iter().for_each(|end| network.is_waypoint[end as usize] = true);
        let mut edge =
            Edge::new(ends, &network.nodes, EdgeKind::Link { link: id, is_one_way: link.one_way });
        let slowness = if link.kind == LinkKind::Ladder {
            settings.walking.walk / settings.links.climb
        } else {
            1.0
        };
        edge.cost = edge.length * slowness.max(1.0) + LINK_PENALTY;
        network.edges.extend((ends[0] != ends[1]).then_some(edge));
    }
}

/// Joins each end of a link that is off the ground, or hard by a wall, to the nearest edge.
pub fn moor_links(network: &mut Network, ground: &Ground, off_way: f32) {
    let Network { nodes, edges, .. } = network;
    let mut loose: BTreeSet<u32> =
        edges.iter().filter(|edge| edge.is_link()).flat_map(|edge| edge.ends).collect();
    edges
        .iter()
        .filter(|edge| !edge.is_link())
        .flat_map(|edge| edge.ends)
        .for_each(|end| _ = loose.remove(&end));
    for end in loose {
        let (here, line) =
            (nodes[end as usize], |edge: &Edge| edge.ends.map(|node| nodes[node as usize]));
        let foot = |edge: &Edge| {
            line(edge)[0].lerp(
                line(edge)[1],
                geometry::nearest_fraction(line(edge).map(Vec3::truncate), here.truncate()),
            )
        };
        let half_width = |edge: &Edge| if let EdgeKind::Way(half) = edge.kind { half } else { 0.0 };
        let near = edges.iter().filter(|edge| {
            !edge.is_link()
                && (foot(edge).z - here.z).abs() <= STEP_HEIGHT
                && foot(edge).distance(here) <= off_way + half_width(edge)
        });
        let clear =
            near.filter(|edge| ground.clearance([here, foot(edge)], SurfaceKind::Way, 1.0) > 0.0);
        let Some(edge) =
            clear.min_by(|a, b| foot(a).distance(here).total_cmp(&foot(b).distance(here))).copied()
        else {
            continue;
        };
        let (mooring, foot) = (nodes.len() as u32, foot(&edge));
        nodes.push(foot);
        edges.extend(edge.ends.map(|node| Edge::new([mooring, node], nodes, EdgeKind::Open)));
        edges.push(Edge::new([end, mooring], nodes, EdgeKind::Free));
    }
}

/// Marks the edges on which passers-by appear and stroll: those that are cheap to walk on, and
/// outdoors. In a level that is mostly roofed, such as a dungeon, the roofed edges count too.
pub fn mark_streets(nodes: &[Vec3], edges: &mut [Edge], ground: &Ground) {
    let mut roofed = Vec::new();
    let mut outdoor_metres = 0.0;
    for edge in edges.iter_mut().filter(|it| matches!(it.kind, EdgeKind::Way(_) | EdgeKind::Open)) {
        let ends = edge.ends.map(|end| nodes[end as usize]);
        let middle = ends[0].midpoint(ends[1]);
        edge.is_street =
            edge.cost <= PLEASANT * edge.length && !ground.is_in_room_or_building(middle);
        if edge.is_street && ends.iter().any(|&end| ground.is_roofed(end)) {
            roofed.push(edge);
        } else if edge.is_street {
            outdoor_metres += edge.length;
        }
    }
    if roofed.iter().map(|edge| edge.length).sum::<f32>() < outdoor_metres {
        roofed.into_iter().for_each(|edge| edge.is_street = false);
    }
}
