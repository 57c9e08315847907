//! The edges of doors, ladders and jumps, and those that join their ends to the ground.

use glam::Vec3;
use townsfolk_content::{LinkDef, LinkKind, geometry};

use super::network::Network;
use crate::{
    ground::{DOOR_WIDTH, Ground, ROOM_HEIGHT, STEP_HEIGHT, SurfaceKind, Terrain},
    nav::{Edge, EdgeKind},
    places::name_key,
};

/// The metres that a walker would go round to avoid a link.
const LINK_PENALTY: f32 = 2.0;

/// Adds a waypoint at each end of a link, and an edge for each link that starts in the tile. Returns
/// the keys of those links' names.
pub(super) fn add_links(network: &mut Network, ground: &Ground) -> Vec<u64> {
    let walkers = network.walkers;
    let fits = |link: &&LinkDef| {
        walkers.size.filter(|_| link.kind == LinkKind::Door).is_none_or(|size| {
            2.0 * size.radius() <= link.width.unwrap_or(DOOR_WIDTH) && size.height() <= ROOM_HEIGHT
        })
    };
    let ends_here =
        |link: &&LinkDef| network.is_in_window(link.from) || network.is_in_window(link.to);
    let mut links: Vec<_> =
        ground.layers.links(network.window).filter(fits).filter(ends_here).collect();
    links.sort_unstable_by_key(|link| &link.name);
    // A block must not move a link's end, which another tile may share.
    let mut terrain = Terrain::new(ground);
    let mut keys = Vec::new();
    for link in links {
        let ends =
            [link.from, link.to].map(|end| terrain.snap_to_ground(end, STEP_HEIGHT).unwrap_or(end));
        let nodes = ends.map(|end| network.waypoint(end));
        if nodes[0] == nodes[1] {
            continue;
        }
        let is_here = ends.map(|end| network.is_in_tile(end));
        network.link_ends.extend((0..2).filter(|&end| is_here[end]).map(|end| nodes[end]));
        if is_here[0] {
            let kind = EdgeKind::Link { index: keys.len() as u32, is_one_way: link.one_way };
            let mut edge = Edge::new(ends, kind);
            let slowness =
                if link.kind == LinkKind::Ladder { walkers.ladder_slowness } else { 1.0 };
            edge.cost = edge.cost * slowness + LINK_PENALTY;
            network.edges.push((edge, nodes));
            keys.push(name_key(&link.name));
        }
    }
    keys
}

/// Returns edges that join each end of a link that has no other edge, because it is off the ground or
/// hard by a wall, to the nearest edge.
pub(super) fn join_loose_ends(network: &mut Network, terrain: &Terrain) -> Vec<(Edge, [u32; 2])> {
    let mut is_joined = vec![false; network.nodes.len()];
    for (_, nodes) in network.edges.iter().filter(|it| !it.0.is_link()) {
        nodes.iter().for_each(|&node| is_joined[node as usize] = true);
    }
    let mut added = Vec::new();
    for end in std::mem::take(&mut network.link_ends) {
        if std::mem::replace(&mut is_joined[end as usize], true) {
            continue;
        }
        let here = network.nodes[end as usize];
        let Some((edge, foot)) = nearest_clear_edge(here, network, terrain) else { continue };
        let walks = edge.ends.map(|node| Edge::new([foot, node], EdgeKind::Open));
        for edge in walks.into_iter().chain([Edge::new([here, foot], EdgeKind::Free)]) {
            let nodes = edge.ends.map(|it| network.node(it));
            added.extend((nodes[0] != nodes[1]).then_some((edge, nodes)));
        }
    }
    added
}

/// Returns the nearest edge to which nothing blocks the step from `here`, and its nearest point.
fn nearest_clear_edge(here: Vec3, network: &Network, terrain: &Terrain) -> Option<(Edge, Vec3)> {
    let with_foot = |edge: Edge| {
        let along = geometry::nearest_fraction(edge.ends.map(Vec3::truncate), here.truncate());
        (edge, edge.ends[0].lerp(edge.ends[1], along))
    };
    let is_in_reach = |&(edge, foot): &(Edge, Vec3)| {
        let half_width = if let EdgeKind::Way(half) = edge.kind { half } else { 0.0 };
        (foot.z - here.z).abs() <= STEP_HEIGHT
            && foot.distance(here) <= network.walkers.off_way + half_width
            && terrain.clearance([here, foot], SurfaceKind::Way, 1.0) > 0.0
    };
    let walks = network.edges.iter().map(|it| it.0).filter(|edge| !edge.is_link());
    walks
        .map(with_foot)
        .filter(is_in_reach)
        .min_by(|a, b| a.1.distance(here).total_cmp(&b.1.distance(here)))
}
