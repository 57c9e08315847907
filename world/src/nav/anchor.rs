//! Joins a position to the navigation graph, as the start or the target of a route.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::{EdgeKind, EdgePoint, GraphView, PieceId, build::REACH, view::GraphNode};
use crate::ground::{STEP_HEIGHT, SurfaceKind, Terrain};

/// The metres by which a planned walk may come nearer to a wall than a body's radius, so that someone
/// who is touching one can still set off.
pub const LEEWAY: f32 = 0.03;

/// The metres that someone who is off the ground, or caught in a block, will go to get back on it.
pub const WAY_BACK: f32 = 50.0;

/// The most nodes that a position on open ground tries to see.
const MAX_TRIED: usize = 64;
/// The number of visible nodes, or of nearby edges, that is enough.
const ENOUGH_SEEN: usize = 12;

/// A position within this many metres above or below a floor is taken to mean that floor.
const STOREY: f32 = 1.5;

/// A position, and the nodes by which it is joined to a graph.
pub(super) struct Anchor<'a> {
    /// The position, at the ground's height if it is on the ground.
    pub position: Vec3,
    /// The nearest spot at which a body fits on the ground, if it does not fit at the position.
    pub on_ground: Option<Vec3>,
    /// The edge by whose ends it is joined, if it is not joined straight to nodes.
    pub edge_point: Option<EdgePoint<'a>>,
    /// The nodes, each with the cost of the walk there.
    pub nodes: SmallVec<[(GraphNode<'a>, f32); 2]>,
}

/// Which end of a route an anchor is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Start,
    Target,
}

impl<'a> Anchor<'a> {
    pub fn new(
        position: Vec3,
        role: Role,
        view: GraphView<'a>,
        terrain: &mut Terrain,
    ) -> Option<Self> {
        let is_open = view.is_open_at(position);
        if !is_open && let Some(anchor) = Self::on_a_way(position, view) {
            return Some(anchor);
        }
        // A position given without a height means the ground, however high that lies.
        let is_far_from_ground =
            || view.nearest(position).is_some_and(|it| it.position.z.abs() > STOREY);
        let reach = if position.z == 0.0 && is_far_from_ground() { f32::INFINITY } else { STOREY };
        if let Some(position) =
            terrain.snap_to_ground(position, reach).or_else(|| terrain.snap_to_mesh(position))
            && let Some(standing) = off_the_walls(position, terrain, view.radius())
        {
            let on_ground = (standing != position).then_some(standing);
            let mut sees = |point: Vec3| terrain.walk_cost(standing, point, view.radius() - LEEWAY);
            let nodes =
                if is_open { visible_nodes(standing, view, &mut sees) } else { SmallVec::new() };
            if !nodes.is_empty() {
                return Some(Self { position, on_ground, edge_point: None, nodes });
            }
            let mut points = view.nearest_edges(standing).take(ENOUGH_SEEN);
            if let Some(point) = points.find(|point| sees(point.position).is_some()) {
                return Some(Self::by_edge(position, on_ground, point, view));
            } else if role == Role::Target {
                return None;
            }
        }
        Self::off_the_ground(position, role, view, terrain)
    }

    /// Joins a position that is within the room of the nearest way. That needs no ground tile.
    fn on_a_way(position: Vec3, view: GraphView<'a>) -> Option<Self> {
        let nearest = view.nearest(position)?;
        let apart = position - nearest.position;
        let is_on_it = matches!(nearest.edge.kind, EdgeKind::Way(_))
            && apart.truncate().length() <= nearest.edge.room + 0.01
            && apart.z.abs() <= STEP_HEIGHT;
        is_on_it.then(|| Self::by_edge(position.with_z(nearest.position.z), None, nearest, view))
    }

    pub fn by_edge(
        position: Vec3,
        on_ground: Option<Vec3>,
        point: EdgePoint<'a>,
        view: GraphView<'a>,
    ) -> Self {
        let with_cost = |end: Vec3| {
            let along = end.distance(point.position) * point.edge.cost_per_metre();
            Some((view.node_at(end)?, along + point.position.distance(position)))
        };
        let nodes = point.edge.ends.into_iter().filter_map(with_cost).collect();
        Self { position, on_ground, edge_point: Some(point), nodes }
    }

    /// Joins a position that is not on the ground. Someone who is caught inside an obstacle may walk
    /// out through it, but nobody walks in.
    fn off_the_ground(
        position: Vec3,
        role: Role,
        view: GraphView<'a>,
        terrain: &Terrain,
    ) -> Option<Self> {
        let off_way = view.graph.walkers.off_way;
        let within = |reach: f32| {
            view.nearest_edges(position).take(ENOUGH_SEEN).filter(move |point| {
                let half_width = if let EdgeKind::Way(half) = point.edge.kind { half } else { 0.5 };
                point.position.distance(position) <= reach + half_width
            })
        };
        let is_clear = |point: &EdgePoint| {
            (position.z - point.position.z).abs() <= STOREY
                && terrain.clearance([position, point.position], SurfaceKind::Way, 1.0) > 0.0
        };
        let way_back = off_way.max(WAY_BACK);
        let point = match role {
            Role::Target => within(off_way).find(is_clear),
            Role::Start => within(way_back).find(is_clear).or_else(|| within(way_back).next()),
        }?;
        let on_ground =
            point.position.move_towards(position.with_z(point.position.z), point.edge.room);
        Some(Self::by_edge(position, Some(on_ground), point, view))
    }

    /// Returns where the walk over the ground begins or ends.
    pub fn standing(&self) -> Vec3 {
        self.on_ground.unwrap_or(self.position)
    }
}

impl GraphView<'_> {
    /// Returns the pieces of the graph from which a walk can end at `position`.
    pub(crate) fn pieces_at(self, position: Vec3, terrain: &mut Terrain) -> Vec<PieceId> {
        let mut pieces = Vec::new();
        let nodes =
            Anchor::new(position, Role::Target, self, terrain).into_iter().flat_map(|it| it.nodes);
        for piece in nodes.map(|(node, _)| node.piece_id()) {
            if !pieces.contains(&piece) {
                pieces.push(piece);
            }
        }
        pieces
    }
}

/// Returns `position`, or a spot just beside it, at which a body fits.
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

/// Returns the nearest nodes that can be walked straight to, each with the cost of that walk.
fn visible_nodes<'a>(
    from: Vec3,
    view: GraphView<'a>,
    sees: &mut impl FnMut(Vec3) -> Option<f32>,
) -> SmallVec<[(GraphNode<'a>, f32); 2]> {
    let mut nodes = view.nodes_within(from, REACH);
    let order = |&(apart, node): &(f32, GraphNode)| (apart.to_bits(), node.key, node.index);
    if nodes.len() > MAX_TRIED {
        nodes.select_nth_unstable_by_key(MAX_TRIED, order);
        nodes.truncate(MAX_TRIED);
    }
    nodes.sort_unstable_by_key(order);
    let seen = nodes.into_iter().filter_map(|(_, node)| Some((node, sees(node.position())?)));
    seen.take(ENOUGH_SEEN).collect()
}
