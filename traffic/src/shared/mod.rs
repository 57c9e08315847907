//! What every sector reads during a step, and none changes.

mod areas;
mod conditions;
mod signals;

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{
    Side, TrafficSettings,
    geometry::{self, Bounds},
};
use townsfolk_messages::{AgentId, RegionId, Tick};
use townsfolk_world::{
    World,
    lod::observer::{self, Observer},
    nav::Closures,
    outline::VehicleOutline,
    roads::SAME_LEVEL,
};

pub use self::{
    areas::{Area, AreaSet},
    conditions::{DelayReport, RoadConditions, second_of},
    signals::{Aspect, Light, MIN_GREEN, SignalState, SignalStates, Signals},
};
use crate::{
    network::{DrivingNetwork, Edge, EdgeId, Edges, STOP_LINE_GAP},
    occupancy::{self, Mark, MarkKind, Occupancy, Pedestrians, PersonNearby, Presence},
};

/// The height above the ground at which a wall stops a vehicle, in metres.
pub const BUMPER_HEIGHT: f32 = 0.6;
/// The metres between the points of a line that are tested against the host's blocks.
const BLOCK_TEST_STEP: f32 = 0.25;
/// The metres that a queue takes for each vehicle, beyond its length and `traffic.gap`.
const QUEUE_SLACK: f32 = 0.25;

/// What the traffic needs to know of the rest of the town. The city shares each field with the part
/// that owns it, so gathering them copies nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TownState {
    pub observers: Arc<[Observer]>,
    pub closures: Arc<Closures>,
    /// Whether each region is unloaded, by region id. One beyond the end is loaded.
    pub is_unloaded: Arc<Vec<bool>>,
    /// The regions that the host has forced to be loaded (`true`) or unloaded (`false`).
    pub forced: Arc<BTreeMap<RegionId, bool>>,
    /// The areas whose collision geometry the host has yet to confirm, by name.
    pub awaiting_collision: Arc<BTreeMap<String, Bounds>>,
}

impl TownState {
    pub fn is_loaded(&self, region: RegionId) -> bool {
        self.is_unloaded.get(region.index()) != Some(&true)
    }

    pub fn lacks_ground(&self, position: Vec3) -> bool {
        self.awaiting_collision
            .values()
            .any(|&area| geometry::overlap(area, [position.truncate(); 2]))
    }
}

/// The town and its roads at the start of a tick.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub world: &'a World,
    pub network: &'a DrivingNetwork,
    pub edges: &'a Edges,
    pub rules: &'a TrafficSettings,
    pub now: Tick,
    /// The length of a tick, in seconds.
    pub step: f32,
    pub seed: u64,
    pub town: &'a TownState,
    pub occupancy: &'a Occupancy,
    pub pedestrians: &'a Pedestrians,
    pub conditions: &'a RoadConditions,
    pub signal_states: &'a SignalStates,
}

impl<'a> Surroundings<'a> {
    pub fn signals(&self) -> Signals<'a> {
        Signals {
            world: self.world,
            network: self.network,
            states: self.signal_states,
            now: self.now,
        }
    }

    #[inline]
    pub fn seconds_since(&self, tick: Tick) -> f32 {
        self.now.since(tick) as i64 as f32 * self.step
    }

    pub fn tick_after(&self, seconds: f32) -> Tick {
        self.now + self.world.clock.ticks(seconds).max(1)
    }

    /// Returns 1 if the kerb is on the right, and -1 if it is on the left.
    pub fn kerb_side(&self) -> f32 {
        if self.world.settings.world.drive_on == Side::Left { -1.0 } else { 1.0 }
    }

    pub fn is_in_view(&self, position: Vec3) -> bool {
        observer::is_in_view(position, &self.town.observers, self.world)
    }

    /// Whether either end of an edge is held unloaded, or lacks its collision geometry.
    pub fn is_missing(&self, edge: EdgeId) -> bool {
        let town = self.town;
        !(town.forced.is_empty() && town.awaiting_collision.is_empty())
            && [0.0, self.edges[edge].length].into_iter().any(|along| {
                let point = self.edges.point(edge, along);
                town.forced.get(&self.world.regions.at(point)) == Some(&false)
                    || town.lacks_ground(point)
            })
    }

    /// Whether a straight line meets neither a wall nor a block. A line that starts inside a block
    /// leads out of it.
    pub fn is_open(&self, from: Vec3, to: Vec3) -> bool {
        let closures = &self.town.closures;
        let steps = (from.distance(to) / BLOCK_TEST_STEP).ceil();
        let meets_a_block = !closures.blocks().is_empty()
            && !closures.is_blocked(from)
            && (1..=steps as u32)
                .any(|step| closures.is_blocked(from.lerp(to, step as f32 / steps)));
        let [from, to] = [from, to].map(|it| it + Vec3::Z * BUMPER_HEIGHT);
        !meets_a_block && self.world.ground.is_line_clear(from, to)
    }

    /// Whether a vehicle with this outline would touch neither a wall nor a block.
    pub fn has_room_for(&self, outline: &VehicleOutline) -> bool {
        let corners = outline.corners();
        !self.town.closures.is_blocked(outline.middle)
            && corners.iter().all(|&corner| self.is_open(outline.middle, corner))
            && geometry::ring_edges(corners.into_iter()).all(|[from, to]| self.is_open(from, to))
    }

    /// Returns the other vehicles within about `radius` metres and on the same level, with their
    /// present outlines.
    pub fn vehicles_around(
        &self,
        own: AgentId,
        position: Vec3,
        radius: f32,
    ) -> Vec<(&'a Presence, VehicleOutline)> {
        let others =
            self.occupancy.around(position, radius, self.network).filter(|it| it.id != own);
        let outlines = others.map(|it| (it, it.outline_at(self.now, self.step)));
        outlines.filter(|it| (it.1.middle.z - position.z).abs() < 2.0 * SAME_LEVEL).collect()
    }

    /// Returns the people within `radius` metres and on the same level whom drivers have been told
    /// of.
    pub fn people_around(&self, position: Vec3, radius: f32) -> Vec<PersonNearby> {
        if self.pedestrians.is_empty() {
            return Vec::new();
        }
        let regions = self.world.regions.around(position, radius);
        let all =
            regions.iter().filter_map(|it| self.pedestrians.get(it)).flat_map(|it| &it.positions);
        let is_near = |there: Vec3| {
            there.distance(position) < radius && (there - position).z.abs() < SAME_LEVEL
        };
        all.filter(|it| is_near(it.position)).copied().collect()
    }

    /// Returns the marks that an outline makes on the edges that it is in the way of.
    pub fn marks_of(
        &self,
        outline: &VehicleOutline,
        velocity: Vec3,
        who: AgentId,
        kind: MarkKind,
    ) -> Vec<(EdgeId, Mark)> {
        occupancy::project(&outline.corners(), velocity, who, kind, &self.world.roads, self.edges)
    }

    /// Returns the metres of queue that a vehicle of this length takes.
    #[inline]
    pub fn queue_length(&self, length: f32) -> f32 {
        length + self.rules.gap + QUEUE_SLACK
    }

    /// Returns the metres of queue that a link has left, not counting the vehicle `except` or those
    /// who have yet to reach it.
    pub fn room_on(&self, link: EdgeId, except: AgentId) -> f32 {
        let edge: &Edge = &self.edges[link];
        let waiting = self.occupancy.queue(edge).filter(|it| it.resting == link && it.id != except);
        let lying = self.occupancy.marks.on(link).filter(|it| {
            matches!(it.kind, MarkKind::Obstacle | MarkKind::Vehicle | MarkKind::ChangingLane)
                && it.who != except
                && it.is_across(0.0, 1.0)
        });
        let lengths = waiting.map(|it| it.length).chain(lying.map(|it| it.span[1] - it.span[0]));
        let taken: f32 = lengths.map(|length| self.queue_length(length)).sum();
        edge.length - STOP_LINE_GAP + self.rules.gap - taken
    }
}
