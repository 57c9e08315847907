//! The crowd's view of one person, and the grid in which neighbours are found.

use glam::{IVec2, Vec2, Vec3};
use townsfolk_content::BodySize;

use crate::{
    ground::{Terrain, Wall},
    math,
};

/// The metres within which a walker avoids other people. It is also the size of a grid cell.
pub const AVOIDANCE_RANGE: f32 = 2.0;

/// The largest that `walking.radius` may be, in metres. A wider body is noticed from farther off.
pub const MAX_ORDINARY_RADIUS: f32 = 0.45;

/// Two people count as being on the same floor if their heights differ by less than this, in
/// metres.
pub const SAME_FLOOR: f32 = 1.5;

/// Returns the column and row of the grid cell that contains `position`.
#[inline]
pub fn cell_of(position: Vec2) -> IVec2 {
    math::grid_cell(position, AVOIDANCE_RANGE)
}

/// How the crowd treats an agent.
#[derive(Clone, Copy, PartialEq)]
pub enum CrowdRole {
    /// The agent steers round others, and can be pushed.
    Walking,
    /// The agent is so close to its goal that it goes straight there. It can still be pushed.
    Homing,
    /// The agent stands still, or something other than the crowd moves it.
    Fixed,
    /// The agent is a copy of a body that a neighbouring region moves.
    Ghost,
}

/// One person in the crowd, as a disc on the ground.
#[derive(Clone, Copy)]
pub struct CrowdAgent {
    /// The centre of the disc, seen from above.
    pub position: Vec2,
    /// The current velocity, in metres a second.
    pub velocity: Vec2,
    /// The height of the feet, in metres.
    pub height: f32,
    /// The radius of the disc, in metres.
    pub radius: f32,
    /// The size of the body, unless that is the usual one.
    pub size: Option<BodySize>,
    /// The unit vector in which the agent would walk if it were alone.
    pub desired_direction: Vec2,
    /// The speed at which the agent would walk if it were alone, in metres a second.
    pub desired_speed: f32,
    /// How the crowd treats the agent.
    pub role: CrowdRole,
    /// Whether walls stop the agent. They do not on route segments that are off the ground.
    pub avoids_walls: bool,
    /// Whether the agent was within touching distance of another walker in the last step.
    pub is_crowded: bool,
    /// The index of the agent's body, by which the caller finds it after the agents are reordered.
    pub body_index: u32,
}

impl CrowdAgent {
    /// Whether the crowd moves this agent, as opposed to only avoiding it.
    pub fn is_steered(&self) -> bool {
        matches!(self.role, CrowdRole::Walking | CrowdRole::Homing)
    }

    /// Returns the metres that the agent's width adds to [`AVOIDANCE_RANGE`].
    #[inline]
    pub fn extra_range(&self) -> f32 {
        if self.radius > MAX_ORDINARY_RADIUS { self.radius } else { 0.0 }
    }

    /// Adds the walls that are within `reach` metres of the agent to a list.
    #[inline]
    pub fn list_walls(&self, reach: f32, terrain: &mut Terrain, walls: &mut Vec<Wall>) {
        let is_near = |wall: &&Wall| {
            wall.offset(self.with_height(self.position))
                .is_some_and(|offset| offset.length_squared() < reach * reach)
        };
        let range = if self.size.is_some() { reach } else { 0.0 };
        walls.extend(terrain.walls_within(self.position, range).iter().filter(is_near));
    }

    /// Lifts `position` to the agent's height.
    pub fn with_height(&self, position: Vec2) -> Vec3 {
        position.extend(self.height)
    }
}
