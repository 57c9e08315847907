//! Routes as corners to walk through, and their refinement on the tiles.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::BodySize;
use townsfolk_messages::intent::Passage;

use super::{
    Closures, EdgeKind, GraphEdge, GraphView,
    anchor::{Anchor, LEEWAY, Role},
    edge::right_of,
    search::{Path, Search, WalkerGraph},
    view::GraphNode,
};
use crate::{
    World,
    ground::{STEP_HEIGHT, Terrain},
};

/// A walker whose target is more than this many metres away takes a route that is about the shortest.
const LONG_WALK: f32 = 400.0;
/// The [weight](WalkerGraph::estimate_weight) with which that route is found, and any coarse path.
pub(super) const HASTY_WEIGHT: f32 = 1.15;
/// Metres ahead to which a walk over open ground is straightened.
const LOOKAHEAD: f32 = 40.0;

/// Metres before a way's corner from which a walker cuts it. Any sooner, and people going both
/// ways would leave their sides for the inside of every bend.
const CORNER_CUT: f32 = 2.5;

/// One waypoint of a route, with the straight segment that leads to it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Corner {
    pub position: Vec3,
    pub kind: SegmentKind,
    /// The cost of a metre of that walk.
    pub cost_per_metre: f32,
}

/// What a straight segment of a route runs over.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SegmentKind {
    Way,
    Open,
    /// Off the ground, or hard by a wall: walls are ignored.
    Free,
    /// Round people who stand in the way. It is never cut short.
    Detour,
    Link(Passage),
    /// Round a vehicle, which may be over a carriageway. Walls are ignored, and it is never cut short.
    RoundVehicle,
}

/// The reason why a route could not be planned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoRoute {
    /// An end is too far from the ground, or nothing joins the two.
    Unreachable,
    /// Every route has a lock, a rule or a block on it.
    Barred,
    /// The search ran out of work.
    TooFar,
}

/// A request for a walking route between two positions.
#[derive(Clone, Copy)]
pub struct PathQuery<'a> {
    pub from: Vec3,
    pub to: Vec3,
    /// How far right of a way's middle to keep, as a fraction of the room there.
    pub lateral_offset: f32,
    /// The size of the walker's body, unless that is the usual one.
    pub size: Option<BodySize>,
    pub closures: &'a Closures,
    pub may_pass: &'a dyn Fn(Passage) -> bool,
}

impl<'a> PathQuery<'a> {
    /// Returns the query with a height for each end that has none. That is the ground of an ordinary
    /// person, or else a body that does not fit there would be sent to the floor above.
    pub(super) fn on_the_usual_ground(&self, world: &World) -> Self {
        let resolve = |end: Vec3| {
            let ground = (self.size.is_some() && end.z == 0.0)
                .then(|| Terrain::new(&world.ground).snap_to_ground(end, STEP_HEIGHT));
            ground.flatten().map_or(end, |it| it.with_z(it.z + f32::EPSILON))
        };
        Self { from: resolve(self.from), to: resolve(self.to), ..*self }
    }

    /// Returns the graph as it is for this query's walker.
    pub(super) fn graph(
        &self,
        world: &'a World,
        estimate_weight: f32,
    ) -> Result<WalkerGraph<'a>, NoRoute> {
        let view =
            GraphView::new(world.walkable(self.size), self.closures).ok_or(NoRoute::Unreachable)?;
        Ok(WalkerGraph {
            view,
            places: &world.places,
            may_pass: self.may_pass,
            hazards: &self.closures.hazards,
            estimate_weight,
        })
    }
}

/// Plans walking routes. It holds the working memory of a search, so each worker keeps one.
#[derive(Default)]
pub struct Pathfinder(pub(super) Search);

impl Pathfinder {
    /// The routes' worth of work that it has done since the last call.
    pub fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.0.work)
    }

    /// The corners of the cheapest walk, the next one last. `terrain` must be that of the query's
    /// size.
    pub fn route(
        &mut self,
        query: &PathQuery,
        terrain: &mut Terrain,
        world: &World,
    ) -> Result<Vec<Corner>, NoRoute> {
        let is_long = query.from.distance(query.to) > LONG_WALK;
        let graph = query.graph(world, if is_long { HASTY_WEIGHT } else { 1.0 })?;
        self.search(&query.on_the_usual_ground(world), graph, Role::Start, terrain)
    }

    /// Plans a route. The query's first position must be fit for `start_role`.
    fn search(
        &mut self,
        query: &PathQuery,
        graph: WalkerGraph,
        start_role: Role,
        terrain: &mut Terrain,
    ) -> Result<Vec<Corner>, NoRoute> {
        self.0.work += 1;
        let radius = graph.view.radius();
        if let Some(end) = across_open_ground(query, radius, terrain) {
            return Ok(vec![Corner::new(end, SegmentKind::Open)]);
        }
        let mut anchor = |position, role| Anchor::new(position, role, graph.view, terrain);
        let start = anchor(query.from, start_role).ok_or(NoRoute::Unreachable)?;
        let end = anchor(query.to, Role::Target).ok_or_else(|| {
            if query.closures.is_blocked(query.to) { NoRoute::Barred } else { NoRoute::Unreachable }
        })?;

        if query.from.distance(end.position) < radius / 2.0 {
            return Ok(vec![Corner::new(end.position, SegmentKind::Free)]);
        }
        let mut corners =
            Vec::from_iter(start.on_ground.map(|it| Corner::new(it, SegmentKind::Free)));
        if is_straight(&start, &end, radius, terrain) {
            corners.push(Corner::new(end.standing(), SegmentKind::Open));
        } else {
            let path = self.0.path(graph, &start, &end)?;
            corners.extend(keep_to_side(
                &centre_line(graph, &start, &path, &end),
                query.lateral_offset,
                [&start, &end].map(Anchor::standing),
            ));
        }
        // An edge runs straight through hills, so a point on one may be off the ground.
        for corner in corners.iter_mut().filter(|corner| corner.kind == SegmentKind::Open) {
            corner.position = terrain.follow_slope(corner.position);
        }
        corners.extend(end.on_ground.map(|_| Corner::new(end.position, SegmentKind::Free)));
        corners.reverse();
        Ok(corners)
    }

    /// The whole of the cheapest walk, refined as it would be for someone near an observer.
    pub(crate) fn path(&mut self, query: &PathQuery, world: &World) -> Result<Vec<Vec3>, NoRoute> {
        let query = &query.on_the_usual_ground(world);
        let mut terrain = query.closures.terrain_for(query.size, world);
        let graph = query.graph(world, 1.0)?;
        let mut corners = self.search(query, graph, Role::Target, &mut terrain)?;
        let mut path = vec![
            terrain
                .snap_to_ground(query.from, f32::INFINITY)
                .filter(|_| query.from.z == 0.0)
                .or_else(|| terrain.snap_to_mesh(query.from))
                .unwrap_or(query.from),
        ];
        while !corners.is_empty() {
            while try_shortcut(
                path[path.len() - 1],
                &mut corners,
                &mut terrain,
                graph.view.radius(),
            ) {}
            path.extend(corners.pop().map(|corner| corner.position));
        }
        Ok(path)
    }
}

impl SegmentKind {
    /// Whether a walker on such a segment may leave the walkable ground.
    pub fn ignores_walls(self) -> bool {
        matches!(self, Self::Free | Self::RoundVehicle)
    }
}

impl Corner {
    pub fn new(position: Vec3, leg: SegmentKind) -> Self {
        Self { position, kind: leg, cost_per_metre: 1.0 }
    }
}

impl World {
    /// Whether a walk can end at `position`, on ground that passers-by come by.
    pub fn is_reachable(&self, position: Vec3) -> bool {
        self.component_at(position).is_some()
    }

    /// Returns the connected component of the graph that a [reachable](Self::is_reachable) position
    /// is on.
    pub fn component_at(&self, position: Vec3) -> Option<u32> {
        let pieces =
            GraphView::from(&*self.navigation).pieces_at(position, &mut Terrain::new(&self.ground));
        pieces.into_iter().find_map(|piece| self.navigation.frequented_component(piece))
    }
}

/// The target on the ground, if a short, plain walk over open ground leads there. It spares most
/// walks in a crowd the search for their anchors.
fn across_open_ground(query: &PathQuery, radius: f32, terrain: &mut Terrain) -> Option<Vec3> {
    let PathQuery { from, to, .. } = *query;
    let mut is_open = |point| terrain.sample(point).is_some_and(|ground| ground.kind.is_open());
    if !(radius..=LOOKAHEAD).contains(&from.distance(to)) || !is_open(from) || !is_open(to) {
        return None;
    }
    terrain
        .walk_cost(from, to, radius - LEEWAY)
        .filter(|&cost| cost <= from.distance(to) * 1.02)?;
    terrain.snap_to_ground(to, STEP_HEIGHT)
}

/// Whether the straight line is a walk that no route could better.
fn is_straight(start: &Anchor, end: &Anchor, radius: f32, terrain: &mut Terrain) -> bool {
    let (from, to) = (start.standing(), end.standing());
    let on_one_edge = start.edge_point.zip(end.edge_point).map(|(a, b)| {
        let room = a.edge.room + 0.02;
        a.edge == b.edge && a.position.distance(from) <= room && b.position.distance(to) <= room
    });
    let mut is_plain = || {
        terrain
            .walk_cost(from, to, radius - LEEWAY)
            .is_some_and(|cost| cost <= from.distance(to) * 1.02 + 0.01)
    };
    let is_near =
        from.distance(to) <= if on_one_edge.is_some() { 2.0 * CORNER_CUT } else { LOOKAHEAD };
    on_one_edge == Some(true) || is_near && is_plain()
}

/// Returns the points of a route along its edges. Each has the room on the segment that leads to it, and
/// whether that segment is on a road.
pub(super) fn centre_line(
    graph: WalkerGraph,
    start: &Anchor,
    path: &Path,
    end: &Anchor,
) -> Vec<(Corner, f32, bool)> {
    let along = |edge: GraphEdge, is_reversed: bool, position: Vec3| {
        let kind = match edge.kind {
            EdgeKind::Way(_) => SegmentKind::Way,
            EdgeKind::Open => SegmentKind::Open,
            _ => graph.passage(edge, is_reversed).map_or(SegmentKind::Free, SegmentKind::Link),
        };
        (
            Corner { position, kind, cost_per_metre: edge.cost_per_metre() },
            edge.room,
            edge.is_on_a_road,
        )
    };
    let reach = |anchor: &Anchor, node: GraphNode, position: Vec3| match anchor.edge_point {
        Some(point) => along(point.edge, false, position),
        None => {
            let cost = anchor.nodes.iter().find(|it| it.0 == node).map_or(0.0, |it| it.1);
            let rate = (cost / node.position().distance(anchor.standing()).max(0.01)).max(1.0);
            (Corner { position, kind: SegmentKind::Open, cost_per_metre: rate }, 0.0, false)
        }
    };
    let mut line = Vec::with_capacity(path.edges.len() + 4);
    line.extend(start.edge_point.map(|point| reach(start, path.first, point.position)));
    if start.edge_point.zip(end.edge_point).is_none_or(|(a, b)| a.edge != b.edge) {
        line.push(reach(start, path.first, path.first.position()));
        line.extend(path.edges.iter().map(|&(edge, is_reversed)| {
            along(edge, is_reversed, edge.ends[usize::from(!is_reversed)])
        }));
    }
    line.extend(end.edge_point.map(|point| reach(end, path.last, point.position)));
    line.push(reach(end, path.last, end.standing()));
    line
}

/// Shifts a centre line to the right by the fraction `side` of the room at each point, or on a road by
/// all of it.
fn keep_to_side(line: &[(Corner, f32, bool)], side: f32, [from, to]: [Vec3; 2]) -> Vec<Corner> {
    let mut corners: Vec<Corner> = Vec::with_capacity(line.len());
    for (index, pair) in line.windows(2).enumerate() {
        let ((corner, room, is_on_a_road), (after, room_after, leads_to_a_road)) =
            (pair[0], pair[1]);
        let side = if side > 0.0 && (is_on_a_road || leads_to_a_road) { 1.0 } else { side };
        let (point, before) = (corner.position, line[index.saturating_sub(1)].0.position);
        let (room, is_last) = (room.min(room_after), index + 2 == line.len());
        let after_point =
            if is_last && corner.kind == SegmentKind::Way { point } else { after.position };
        let onward =
            (point - before).normalize_or_zero() + (after_point - point).normalize_or_zero();
        let position = point + right_of(onward) * side * room;

        // Whoever is on the way already need not step to its side first, nor at the far end.
        let is_at_hand = corners.is_empty() && point.distance(from) <= room
            || point.distance(to) <= room && index + 3 >= line.len();
        // On the inside of a tight bend, the shifted line would double back.
        let doubles_back =
            corners.last().is_some_and(|last| (position - last.position).dot(point - before) < 0.0);
        if room == 0.0 || !is_at_hand && !doubles_back {
            corners.push(Corner { position, ..corner });
        }
    }
    corners.extend(line.last().map(|&(corner, ..)| corner));
    corners
}

/// Drops the next corner if the one after can be walked straight to from `here`, at no more cost.
pub fn try_shortcut(
    here: Vec3,
    corners: &mut Vec<Corner>,
    terrain: &mut Terrain,
    radius: f32,
) -> bool {
    let &mut [.., ref mut after, next] = &mut corners[..] else { return false };
    let (first, second) = (here.distance(next.position), next.position.distance(after.position));
    let is_in_reach = match (next.kind, after.kind) {
        (SegmentKind::Way, SegmentKind::Way) => first <= CORNER_CUT,
        (SegmentKind::Way | SegmentKind::Open, SegmentKind::Way | SegmentKind::Open) => {
            first <= CORNER_CUT || first + second <= LOOKAHEAD
        }
        _ => false,
    };
    // Someone at the corner goes on whatever it costs, since nobody hits a point exactly.
    let most = if first < 0.5 {
        f32::INFINITY
    } else {
        (first * next.cost_per_metre + second * after.cost_per_metre) * 1.01
    };
    let walk = is_in_reach.then(|| terrain.walk_cost(here, after.position, radius - LEEWAY));
    let Some(cost) = walk.flatten().filter(|&cost| cost <= most) else { return false };
    after.cost_per_metre = (cost / here.distance(after.position).max(0.01)).max(1.0);
    corners.pop().is_some()
}
