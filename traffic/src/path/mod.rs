//! A vehicle's place on its route, and the line that it follows from there.
//!
//! A place is that of the vehicle's rear bumper. Distances that must outlast an edge are read on
//! the vehicle's *odometer*, which counts the metres that its rear has gone on the lanes.

mod lateral;
mod probe;

use glam::{Vec2, Vec3};
use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};
use townsfolk_world::outline::VehicleOutline;

pub use self::lateral::LateralProfile;
use self::probe::Probe;
use crate::{
    kinematics::{DrivingStyle, Ego},
    network::{EdgeId, Edges, NO_EDGE, Renumbering, STOP_LINE_GAP, pose_on_path},
    occupancy::SHOWN_EDGES,
};

/// A route, and how far along it a vehicle is and may go.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Path {
    /// The metres along its edge to the vehicle's rear. It may run past the edge's end until the
    /// vehicle's next step.
    along: f32,
    /// The length of that edge, in metres.
    edge_length: f32,
    /// The metres from the start of that edge to the end of the resting link.
    resting_end: f32,
    /// The index in `edges` of the vehicle's edge.
    at: u32,
    /// The index in `edges` of the *resting link*, which is the last that the vehicle has the
    /// grants to reach.
    cleared: u32,
    /// The odometer at the start of the vehicle's edge.
    edge_start: f64,
    /// The route. Two links in a row stand for a lane change.
    edges: Vec<EdgeId>,
    pub lateral: LateralProfile,
    /// The vehicle's edge and the next ones, up to a lane change.
    shown: [EdgeId; SHOWN_EDGES],
    /// The resting link, and the edge after it in the route.
    resting: [EdgeId; 2],
    /// A cache for the rear axle, the front axle and the point that is steered for.
    #[serde(skip)]
    probes: [Probe; 3],
}

impl Path {
    /// Makes a path over some edges, which end with a link and have all been granted.
    pub fn new(route: Vec<EdgeId>, along: f32, edges: &Edges) -> Self {
        let mut path = Self {
            along,
            edge_length: 0.0,
            resting_end: 0.0,
            at: 0,
            cleared: route.len() as u32 - 1,
            edge_start: 0.0,
            edges: route,
            lateral: LateralProfile::default(),
            shown: [NO_EDGE; SHOWN_EDGES],
            resting: [NO_EDGE; 2],
            probes: Default::default(),
        };
        path.refresh(edges);
        path
    }

    /// Works out again all that follows from the route.
    fn refresh(&mut self, edges: &Edges) {
        self.probes = Default::default();
        self.refresh_edges(edges);
    }

    fn refresh_edges(&mut self, edges: &Edges) {
        let mut shown = [NO_EDGE; SHOWN_EDGES];
        shown.iter_mut().zip(self.continuous(edges)).for_each(|(slot, edge)| *slot = edge);
        self.shown = shown;
        self.edge_length = edges[shown[0]].length;
        self.refresh_resting_link(edges);
    }

    fn refresh_resting_link(&mut self, edges: &Edges) {
        self.resting_end = self.cleared_edges().iter().map(|&it| edges[it].length).sum();
        let cleared = self.cleared as usize;
        self.resting =
            [self.edges[cleared], self.edges.get(cleared + 1).copied().unwrap_or(NO_EDGE)];
    }

    #[inline]
    pub fn edge(&self) -> EdgeId {
        self.shown[0]
    }

    #[inline]
    pub fn along(&self) -> f32 {
        self.along
    }

    #[inline]
    pub fn edge_start(&self) -> f64 {
        self.edge_start
    }

    #[inline]
    pub fn odometer(&self) -> f64 {
        self.edge_start + f64::from(self.along)
    }

    /// Returns the odometer reading at the vehicle's front.
    #[inline]
    pub fn front(&self, ego: &Ego) -> f64 {
        self.odometer() + f64::from(ego.length)
    }

    #[inline]
    pub fn shown_edges(&self) -> [EdgeId; SHOWN_EDGES] {
        self.shown
    }

    #[inline]
    pub fn resting_link(&self) -> EdgeId {
        self.resting[0]
    }

    /// Returns the edge that follows the resting link in the route, or [`NO_EDGE`] at the route's
    /// end.
    #[inline]
    pub fn edge_after_resting(&self) -> EdgeId {
        self.resting[1]
    }

    /// Whether the vehicle's rear is on its resting link, so that it holds no grant.
    #[inline]
    pub fn is_on_resting_link(&self) -> bool {
        self.at == self.cleared
    }

    /// Returns the metres from the vehicle's rear to where its front must stop without another
    /// grant.
    #[inline]
    pub fn to_stop_line(&self) -> f32 {
        self.resting_end - STOP_LINE_GAP - self.along
    }

    /// Returns how far along the resting link the vehicle's rear is. It is negative before that
    /// link.
    pub fn along_resting_link(&self, edges: &Edges) -> f32 {
        self.along - (self.resting_end - edges[self.resting_link()].length)
    }

    /// Returns the edges from the vehicle's own to the resting link.
    #[inline]
    pub fn cleared_edges(&self) -> &[EdgeId] {
        match (self.cleared - self.at) as usize {
            // The copy in `shown` saves a visit to memory that is seldom in the cache.
            last @ ..SHOWN_EDGES => &self.shown[..=last],
            _ => &self.edges[self.at as usize..=self.cleared as usize],
        }
    }

    /// Returns the first few of the [`cleared_edges`](Self::cleared_edges), without reading the
    /// route.
    #[inline]
    pub fn next_cleared_edges(&self) -> &[EdgeId] {
        &self.shown[..SHOWN_EDGES.min((self.cleared - self.at) as usize + 1)]
    }

    /// Returns the route after the resting link.
    pub fn uncleared_edges(&self) -> &[EdgeId] {
        &self.edges[self.cleared as usize + 1..]
    }

    fn continuous<'a>(&'a self, edges: &'a Edges) -> impl Iterator<Item = EdgeId> {
        let mut was_link = false;
        self.edges[self.at as usize..].iter().copied().take_while(move |&edge| {
            !(std::mem::replace(&mut was_link, edges.is_link(edge)) && edges.is_link(edge))
        })
    }

    /// Returns the route from the vehicle's edge up to the next lane change. Each edge comes with
    /// the metres from the vehicle's rear to its start.
    pub fn ahead<'a>(&'a self, edges: &'a Edges) -> impl Iterator<Item = (EdgeId, f32)> {
        self.continuous(edges).scan(-self.along, |start, edge| {
            Some((edge, std::mem::replace(start, *start + edges[edge].length)))
        })
    }

    /// Moves the vehicle along its route.
    #[inline]
    pub fn advance(&mut self, metres: f32) {
        self.along += metres;
    }

    /// Takes the vehicle back along its route.
    pub fn retreat(&mut self, metres: f32) {
        self.along -= metres;
        self.probes = Default::default();
    }

    /// If the vehicle's rear has passed the end of its edge, moves on to the next, and returns the
    /// one that it has left.
    #[inline]
    pub fn pass_edge(&mut self, edges: &Edges) -> Option<EdgeId> {
        (self.along > self.edge_length && self.at < self.cleared).then(|| {
            let left = self.edge();
            self.along -= self.edge_length;
            self.edge_start += f64::from(self.edge_length);
            self.at += 1;
            self.refresh_edges(edges);
            left
        })
    }

    /// Makes a link farther along the route the resting link, or with a negative `count` a nearer
    /// one.
    pub fn move_resting_link(&mut self, count: i32, edges: &Edges) {
        self.cleared = self.cleared.saturating_add_signed(count);
        self.refresh_resting_link(edges);
    }

    /// Replaces the route after the resting link.
    pub fn set_route(&mut self, route: &[EdgeId], edges: &Edges) {
        self.edges = [self.cleared_edges(), route].concat();
        self.cleared -= std::mem::take(&mut self.at);
        self.refresh(edges);
    }

    /// Moves a vehicle that is on its resting link over to the next link of its route, which runs
    /// beside it. Its rear is then `along` that link.
    pub fn change_link(&mut self, along: f32, edges: &Edges) {
        self.edge_start = self.odometer() - f64::from(along);
        self.along = along;
        self.at += 1;
        self.cleared += 1;
        self.refresh(edges);
    }

    /// Gives the edges their ids in a new network, unless one up to the resting link is gone. If one
    /// beyond that is gone, the route is cut off at the resting link. Returns whether it was.
    pub fn renumber(&mut self, ids: &Renumbering, edges: &Edges) -> Option<bool> {
        let (cleared, rest) = self.edges.split_at_mut(self.cleared as usize + 1);
        ids.apply(&mut cleared[self.at as usize..])?;
        let is_cut_off = ids.apply(rest).is_none();
        if is_cut_off {
            self.edges.truncate(self.cleared as usize + 1);
        }
        self.refresh(edges);
        Some(is_cut_off)
    }

    /// Returns the metres by which a body's rear axle and front axle are to the right of the path.
    pub fn axle_offsets(
        &self,
        body: &VehicleOutline,
        style: &DrivingStyle,
        edges: &Edges,
    ) -> [f32; 2] {
        let (centre, facing) = self.pose_after(0.0, &LateralProfile::default(), style, edges);
        let offset = (body.middle - centre).truncate().perp_dot(facing);
        let slant = body.facing.perp_dot(facing) / body.facing.dot(facing).max(0.3);
        [-0.5, 0.5].map(|share| offset + share * slant * style.handling.wheelbase)
    }

    /// Sets the place and the sideways offsets that give the vehicle the pose of a body that is
    /// beside the path. Returns the offset of the front axle.
    pub fn fit_to(&mut self, body: &VehicleOutline, style: &DrivingStyle, edges: &Edges) -> f32 {
        // In a bend a body's centre is not level with the middle of its path, so the place is
        // refined.
        for _ in 0..2 {
            let (centre, facing) = self.pose_after(0.0, &LateralProfile::default(), style, edges);
            let ahead = (body.middle - centre).truncate().dot(facing);
            self.along += ahead;
            self.edge_start -= f64::from(ahead);
        }
        self.probes = Default::default();
        let [rear, front] = self.axle_offsets(body, style, edges);
        let rear_axle = self.odometer() + f64::from(style.overhang());
        let knots = [(rear_axle, rear), (rear_axle + f64::from(style.handling.wheelbase), front)];
        self.lateral.0 = knots.into_iter().filter(|_| rear.abs().max(front.abs()) > 0.01).collect();
        front
    }

    /// Starts a move to a sideways offset, which the front axle reaches after so many metres.
    pub fn shift_to(&mut self, offset: f32, metres: f32, style: &DrivingStyle) {
        self.lateral = self.profile_through(&[(metres.max(0.1), offset)], style);
    }

    /// Returns a profile that starts from the vehicle's present offsets, and goes through some
    /// more. Each is given by the metres beyond the front axle.
    pub fn profile_through(&self, knots: &[(f32, f32)], style: &DrivingStyle) -> LateralProfile {
        let rear_axle = self.odometer() + f64::from(style.overhang());
        let front_axle = rear_axle + f64::from(style.handling.wheelbase.max(0.1));
        let present = [rear_axle, front_axle].map(|it| (it, self.lateral.offset_at(it)));
        let later = knots.iter().map(|&(metres, offset)| (front_axle + f64::from(metres), offset));
        LateralProfile(present.into_iter().chain(later).collect())
    }

    /// Returns the metres that the vehicle has yet to go until its sideways move is over.
    #[inline]
    pub fn rest_of_shift(&self, style: &DrivingStyle) -> f32 {
        let end = self.lateral.0.last().map_or(f64::MIN, |it| it.0);
        ((end - self.odometer()) as f32 - style.overhang()).max(0.0)
    }

    /// Drops a lateral profile that has brought the whole vehicle back to the centre line.
    #[inline]
    pub fn drop_finished_shift(&mut self, style: &DrivingStyle) {
        let rear_axle = self.odometer() + f64::from(style.overhang());
        if self.lateral.0.last().is_some_and(|it| it.1 == 0.0 && it.0 <= rear_axle) {
            self.lateral = LateralProfile::default();
        }
    }

    /// Returns the odometer reading that is so many metres ahead of the vehicle's rear.
    #[inline]
    fn reading(&self, metres: f32) -> f64 {
        self.edge_start + f64::from(self.along + metres)
    }

    /// Finds the piece of the route at an odometer reading. The search begins at `last`, if that is
    /// on the way.
    #[inline(never)]
    fn find_piece(&self, reading: f64, last: &Probe, edges: &Edges) -> Probe {
        let edge_at = |index: usize| match self.shown.get(index) {
            Some(&edge) => edge,
            None => self.continuous(edges).nth(index).unwrap_or(NO_EDGE),
        };
        Probe::find(reading, self.edge_start, edge_at, last, edges)
    }

    /// Returns the point of the centre line that is so many metres ahead of the vehicle's rear.
    fn point_at(&self, metres: f32, edges: &Edges) -> Vec3 {
        let reading = self.reading(metres);
        self.find_piece(reading, &self.probes[0], edges).point(reading)
    }

    /// Does what [`point_at`](Self::point_at) does, through one of the caches.
    #[inline]
    fn probe(&mut self, probe: usize, metres: f32, edges: &Edges) -> Vec3 {
        let reading = self.reading(metres);
        if !self.probes[probe].covers(reading) {
            self.probes[probe] = self.find_piece(reading, &self.probes[probe], edges);
        }
        self.probes[probe].point(reading)
    }

    /// Asks the processor for the parts of the route that a decision reads.
    #[inline]
    pub fn prefetch_route(&self, edges: &Edges) {
        prefetch_index(&self.edges, self.cleared as usize + 1);
        self.shown[..3].iter().for_each(|&edge| prefetch_index(&edges.all, edge as usize));
    }

    /// Asks the processor for the pieces that the vehicle's next move may need.
    #[inline]
    pub fn prefetch_pieces(&self, edges: &Edges) {
        self.probes.iter().for_each(|it| it.prefetch_next(edges));
    }

    /// Returns the vehicle's centre and direction.
    #[inline(always)]
    pub fn pose(&mut self, style: &DrivingStyle, edges: &Edges) -> (Vec3, Vec2) {
        let rear = self.probe(0, style.overhang(), edges);
        let front = self.probe(1, style.overhang() + style.handling.wheelbase, edges);
        self.pose_between([rear, front], 0.0, &self.lateral, style, edges)
    }

    /// Returns the centre and the direction that the vehicle would have after so many metres, with
    /// this lateral profile.
    pub fn pose_after(
        &self,
        metres: f32,
        lateral: &LateralProfile,
        style: &DrivingStyle,
        edges: &Edges,
    ) -> (Vec3, Vec2) {
        let rear = metres + style.overhang();
        let axles = [rear, rear + style.handling.wheelbase].map(|it| self.point_at(it, edges));
        self.pose_between(axles, metres, lateral, style, edges)
    }

    #[inline(always)]
    fn pose_between(
        &self,
        axles: [Vec3; 2],
        metres: f32,
        lateral: &LateralProfile,
        style: &DrivingStyle,
        edges: &Edges,
    ) -> (Vec3, Vec2) {
        let wheelbase = style.handling.wheelbase;
        let middle = || self.point_at(metres + style.handling.length / 2.0, edges);
        let (centre, facing) = pose_on_path(axles, wheelbase, middle);
        if lateral.is_empty() {
            return (centre, facing);
        }
        let rear_axle = self.odometer() + f64::from(metres + style.overhang());
        let [rear, front] = [0.0, wheelbase].map(|it| lateral.offset_at(rear_axle + f64::from(it)));
        let turned = facing * wheelbase - facing.perp() * (front - rear);
        (centre - (facing.perp() * rear.midpoint(front)).extend(0.0), turned.normalize_or(facing))
    }

    /// Returns the point to steer for, which is so many metres ahead of the vehicle's rear.
    #[inline]
    pub fn steering_target(&mut self, metres: f32, edges: &Edges) -> Vec3 {
        let point = self.probe(2, metres, edges);
        if self.lateral.is_empty() {
            return point;
        }
        let offset = self.lateral.offset_at(self.odometer() + f64::from(metres));
        point - (self.probes[2].direction().truncate().perp() * offset).extend(0.0)
    }

    /// Returns the metres from the vehicle's rear to the end of its edge.
    #[inline]
    pub fn rest_of_edge(&self) -> f32 {
        self.edge_length - self.along
    }

    /// Returns about how far the vehicle's centre strays from a straight line, in its next so many metres.
    #[inline]
    pub fn bow(&self, metres: f32, style: &DrivingStyle, edges: &Edges) -> f32 {
        let centre = style.handling.length / 2.0;
        if [centre, centre + metres].iter().all(|&it| self.probes[0].covers(self.reading(it))) {
            return 0.0;
        }
        let [start, early, late, end] =
            [0.0, 0.3, 0.7, 1.0].map(|share| self.point_at(centre + share * metres, edges));
        early.distance(start.lerp(end, 0.3)).max(late.distance(start.lerp(end, 0.7)))
    }
}
