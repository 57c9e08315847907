//! The view through which a task searches for somewhere to go.

use glam::Vec3;

use crate::{npc::NpcRecord, turn::TurnContext};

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
        let world = &self.turn.static_data.world;
        let size = self.turn.bodies.size(self.turn.agent);
        self.turn.blackboard.closures.terrain_for(size, world).farthest_walkable(
            self.turn.position(),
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
        let spot = world.graph_for(size).escape(position, threat, length, &mut self.turn.random);
        spot.map(|spot| world.ground.follow_slope(spot))
    }
}
