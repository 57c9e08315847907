//! How a position is joined to the graph.

use glam::{Vec2, Vec3};
use townsfolk_content::geometry;

use super::{EdgeKind, EdgePoint, open::REACH, search::Graph};
use crate::{
    World,
    ground::{Ground, STEP_HEIGHT, SurfaceKind, Terrain, clearance_from, tile_at},
};

/// Metres by which a planned walk may come nearer to a wall than a body's radius, so that someone
/// who is touching one can still set off.
pub const LEEWAY: f32 = 0.03;

/// Metres that someone who is off the ground, or caught in a block, will go to get back on it.
pub const WAY_BACK: f32 = 50.0;

/// Nodes that a position on open ground tries to see, and how many of them it needs.
const MAX_TRIED: usize = 64;
const ENOUGH_SEEN: usize = 12;

/// Metres up or down within which a position is taken to mean the floor there.
const STOREY: f32 = 1.5;

pub struct Anchor {
    /// The position, at the ground's height if it is on the ground.
    pub position: Vec3,
    /// The nearest that a body fits on the ground, if not there.
    pub ashore: Option<Vec3>,
    /// The edge by whose ends it is joined, if it is.
    pub foothold: Option<EdgePoint>,
    pub nodes: Vec<(u32, f32)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Start,
    Target,
}

impl Anchor {
    pub fn new(
        position: Vec3,
        role: Role,
        graph: Graph,
        terrain: &mut Terrain,
        world: &World,
    ) -> Option<Self> {
        let (ways, radius) = (graph.ways, graph.ways.radius);
        let key = tile_at(position.truncate());
        let is_near_a_block = graph
            .overlay
            .bounds
            .iter()
            .any(|&bounds| geometry::overlap(bounds, [position.truncate(); 2]));
        let is_open = is_near_a_block || ways.open_tiles.contains(&[key.y, key.x]);
        let nearest = ways.nearest(position);
        let (edge, apart) = (ways.edge(nearest.edge), position - nearest.position);
        let is_on_the_way = matches!(edge.kind, EdgeKind::Way(_))
            && apart.truncate().length() <= edge.room + 0.01
            && apart.z.abs() <= STEP_HEIGHT;
        if is_on_the_way && !is_open {
            return Some(Self::by_edge(position.with_z(nearest.position.z), None, nearest, graph));
        }

        // A position given without a height means the ground, however high that lies.
        let reach =
            if position.z == 0.0 && apart.z.abs() > STOREY { f32::INFINITY } else { STOREY };
        if let Some(position) =
            terrain.snap_to_ground(position, reach).or_else(|| terrain.snap_to_mesh(position))
            && let Some(standing) = off_the_walls(position, terrain, radius)
        {
            let ashore = (standing != position).then_some(standing);
            let mut sees = |point: Vec3| terrain.walk_cost(standing, point, radius - LEEWAY);
            let nodes = if is_open { visible(standing, graph, &mut sees) } else { Vec::new() };
            if !nodes.is_empty() {
                return Some(Self { position, ashore, foothold: None, nodes });
            }
            let mut footholds = ways
                .footholds(standing)
                .take(ENOUGH_SEEN)
                .filter(|foothold| !graph.is_closed(foothold.edge));
            if let Some(foothold) = footholds.find(|foothold| sees(foothold.position).is_some()) {
                return Some(Self::by_edge(position, ashore, foothold, graph));
            } else if role == Role::Target {
                return None;
            }
        }
        Self::off_the_ground(position, role, graph, terrain.ground(), world)
    }

    pub(super) fn by_edge(
        position: Vec3,
        ashore: Option<Vec3>,
        foothold: EdgePoint,
        graph: Graph,
    ) -> Self {
        let edge = graph.ways.edge(foothold.edge);
        let cost = |node| {
            graph.node(node).distance(foothold.position) * edge.cost / edge.length.max(0.01)
                + foothold.position.distance(position)
        };
        Self {
            position,
            ashore,
            foothold: Some(foothold),
            nodes: edge.ends.map(|node| (node, cost(node))).to_vec(),
        }
    }

    /// Someone who is caught inside an obstacle may walk out through it, but nobody walks in.
    fn off_the_ground(
        position: Vec3,
        role: Role,
        graph: Graph,
        ground: &Ground,
        world: &World,
    ) -> Option<Self> {
        let (ways, off_way) = (graph.ways, world.settings.walking.off_way);
        let half_width = |foothold: &EdgePoint| {
            if let EdgeKind::Way(half) = ways.edge(foothold.edge).kind { half } else { 0.5 }
        };
        let within = |reach: f32| {
            let open = ways.footholds(position).filter(|foothold| !graph.is_closed(foothold.edge));
            open.take(ENOUGH_SEEN).filter(move |foothold| {
                foothold.position.distance(position) <= reach + half_width(foothold)
            })
        };
        let is_clear = |foothold: &EdgePoint| {
            let line = [position, foothold.position];
            let is_unblocked = graph
                .overlay
                .patches
                .iter()
                .all(|patch| clearance_from(patch, line, SurfaceKind::Way) > 0.0);
            (line[0].z - line[1].z).abs() <= STOREY
                && is_unblocked
                && ground.clearance(line, SurfaceKind::Way, 1.0) > 0.0
        };
        let foothold = match role {
            Role::Target => within(off_way).find(is_clear),
            Role::Start => within(off_way.max(WAY_BACK))
                .find(is_clear)
                .or_else(|| within(off_way.max(WAY_BACK)).next()),
        }?;
        let ashore = foothold
            .position
            .move_towards(position.with_z(foothold.position.z), ways.edge(foothold.edge).room);
        Some(Self::by_edge(position, Some(ashore), foothold, graph))
    }

    /// Where its walk over the ground begins or ends.
    pub fn standing(&self) -> Vec3 {
        self.ashore.unwrap_or(self.position)
    }
}

/// `position`, or a spot just beside it, where a body fits.
fn off_the_walls(mut position: Vec3, terrain: &mut Terrain, radius: f32) -> Option<Vec3> {
    for _ in 0..4 {
        let walls = terrain.walls_within(position.truncate(), radius);
        let Some(&wall) = walls.iter().find(|wall| wall.blocks([position; 2], radius - LEEWAY))
        else {
            return terrain.snap_to_ground(position, STEP_HEIGHT);
        };
        let offset = wall.offset(position).unwrap_or(Vec2::ZERO);
        let away = offset
            .try_normalize()
            .unwrap_or((wall.line()[1] - wall.line()[0]).normalize_or_zero().perp());
        position += (away * (wall.clearance(radius) + 0.01) - offset).extend(0.0);
    }
    None
}

/// The nearest nodes that can be walked straight to, with the cost of each.
fn visible(
    from: Vec3,
    graph: Graph,
    sees: &mut impl FnMut(Vec3) -> Option<f32>,
) -> Vec<(u32, f32)> {
    let own = graph
        .ways
        .nodes_by_position
        .nearest_neighbor_iter(from.to_array())
        .take(MAX_TRIED)
        .map(|node| node.data);
    let added = (0..graph.overlay.nodes.len()).map(|index| (graph.ways.nodes.len() + index) as u32);
    let mut nodes: Vec<_> = own
        .chain(added)
        .map(|node| (graph.node(node).distance(from), node))
        .filter(|node| node.0 <= REACH)
        .collect();
    nodes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let seen = nodes
        .into_iter()
        .take(MAX_TRIED)
        .filter_map(|(_, node)| Some((node, sees(graph.node(node))?)));
    seen.take(ENOUGH_SEEN).collect()
}
