//! The view through which a task searches for somewhere to go.

use crate::perception::EYE_HEIGHT;
use glam::Vec3;
use std::sync::Arc;
use townsfolk_world::nav::PathQuery;

use crate::{npc::NpcRecord, turn::TurnContext};

/// Two people whose heights differ by more than this many metres are on different floors, unless a slope
/// lies between them.
const SAME_FLOOR: f32 = 1.2;

/// Searches for somewhere to go from where the agent stands. Each search has a bound on its work.
pub struct Ways<'a> {
    pub(in crate::task) turn: &'a mut TurnContext,
    pub(in crate::task) record: &'a NpcRecord,
}

impl Ways<'_> {
    /// The end of a random walk of `length` metres along the footways.
    pub fn stroll(self, length: f32) -> Vec3 {
        let position = self.turn.position();
        let size = self.turn.bodies.size(self.turn.agent);
        let heading = self.turn.pose().heading;
        let world = &self.turn.static_data.world;
        let spot = world.graph_for(size).stroll(position, heading, length, &mut self.turn.random);
        world.ground.follow_slope(spot)
    }

    /// The farthest point that the agent could walk to in a straight line along `direction`, within
    /// `length` metres and at most 50.
    pub fn ahead(self, direction: Vec3, length: f32) -> Vec3 {
        self.ahead_of(self.turn.position(), direction, length)
    }

    /// Like [`ahead`](Self::ahead), for a walk that starts at `from`.
    pub fn ahead_of(&self, from: Vec3, direction: Vec3, length: f32) -> Vec3 {
        let world = &self.turn.static_data.world;
        let size = self.turn.bodies.size(self.turn.agent);
        self.turn.blackboard.closures.terrain_for(size, world).farthest_walkable(
            townsfolk_content::clamp_position(from),
            direction.truncate(),
            length.min(50.0),
            world.settings.body_radius(size) * 0.8,
        )
    }

    /// A point within about `length` metres that is well away from `threat`, and whose route does
    /// not pass the threat. `None` means that the agent is cornered.
    pub fn escape(self, threat: Vec3, length: f32) -> Option<Vec3> {
        let position = self.turn.position();
        let world = &self.turn.static_data.world;
        let size = self.turn.bodies.size(self.turn.agent);
        let is_beside =
            |other: Vec3| world.ground.is_line_clear(position + Vec3::Z, other + Vec3::Z);
        let shared = self.turn.searches.refuges_near([position, threat], is_beside);
        let refuges = shared.filter(|_| size.is_none()).unwrap_or_else(|| {
            let found: Arc<[_]> = world.graph_for(size).refuges(position, threat, length).into();
            match size {
                None => self.turn.searches.note_refuges([position, threat], found.clone()),
                Some(_) => self.turn.searches.count += 1,
            }
            found
        });
        let refuge = refuges.get(self.turn.random.below(refuges.len()))?;
        Some(world.ground.follow_slope(refuge.random_spot(&mut self.turn.random)))
    }

    /// Whether the agent is within a lasting hazard, such as a fire, which cannot be waited out.
    pub fn is_in_a_hazard(&self) -> bool {
        let here = self.turn.position();
        let mut hazards = self.turn.blackboard.closures.hazards.iter();
        hazards.any(|it| it.until > self.turn.now && it.covers(here))
    }

    /// Whether the agent is in the way of the traffic, and so should not linger where it is.
    pub fn is_in_a_lane(&self) -> bool {
        self.is_a_lane_at(self.turn.position())
    }

    /// Whether someone who stood at `position` would be in the way of the traffic.
    pub fn is_a_lane_at(&self, position: Vec3) -> bool {
        let world = &self.turn.static_data.world;
        let radius = world.settings.walking.radius;
        world.roads.lanes_under(position, radius).next().is_some()
    }

    /// Whether `position` is on a lane, and not at a crossing or anywhere else that routes lead to.
    pub fn is_in_the_road(&self, position: Vec3) -> bool {
        self.is_a_lane_at(position) && self.nearest_ground(position) != position
    }

    /// The walkable point that is nearest to `position`, which may be that position itself.
    pub fn nearest_ground(&self, position: Vec3) -> Vec3 {
        let world = &self.turn.static_data.world;
        let mut terrain = self.turn.blackboard.closures.terrain(world);
        match terrain.standing_room(position, world.settings.walking.radius) {
            Some(_) => position,
            None => world.navigation.nearest(position).position,
        }
    }

    /// Whether the region has made fewer than `senses.searches_per_tick` searches for an escape or for
    /// cover in this tick. If not, a task should put its own off until the next.
    pub fn may_search(&self) -> bool {
        self.turn.searches.count < self.turn.static_data.world.settings.senses.searches_per_tick
    }

    /// Whether someone who stands at `other` is within `metres`, on the same floor, with no wall or
    /// closed door between the two. A counter or a low fence does not part them.
    pub fn is_within_reach(&self, other: Vec3, metres: f32) -> bool {
        let here = self.turn.position();
        let rise = (other.z - here.z).abs();
        here.distance(other) <= metres
            && rise <= SAME_FLOOR.max(here.truncate().distance(other.truncate()))
            && self
                .turn
                .world_situation()
                .is_line_clear([here, other].map(|it| it + Vec3::Z * EYE_HEIGHT))
    }

    /// The metres that the agent would walk to `to`, or `None` if it cannot get there. This plans a whole
    /// route, so ask it once for a walk, and not at every step.
    pub fn distance_to(&self, to: Vec3) -> Option<f32> {
        let situation = self.record.situation(self.turn);
        let query = PathQuery {
            from: self.turn.position(),
            to: townsfolk_content::clamp_position(to),
            lateral_offset: 0.0,
            size: self.turn.bodies.size(self.turn.agent),
            closures: &self.turn.blackboard.closures,
            may_pass: &|passage| situation.may_pass(passage),
        };
        let corners = situation.world.path(&query).ok()?;
        Some(corners.windows(2).map(|it| it[0].distance(it[1])).sum())
    }
}
