//! One person's body: a pose, and the movement state that goes with it.

use std::f32::consts::PI;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{BodySize, WalkingSettings};
use townsfolk_messages::{AgentId, Random, Tick, intent::Gait};

use super::{
    flight::Flight,
    pose::Pose,
    standing_grid::GridEntry,
    trip::{PassiveMotion, Trip},
};
use crate::lod::tier::Tier;

/// How a body takes part in the street scene. It is derived from the NPC's record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Presence {
    /// The person is alive and on foot, so others walk round the body.
    #[default]
    Outdoors,
    /// The person is dead, so others step over the body.
    Dead,
    /// The person is inside a building that has no interior. The body stays at the door, in the
    /// far tier, where nobody sees or avoids it.
    Indoors,
    /// The person is in a vehicle, and the body takes the vehicle's tier.
    Aboard,
}

/// The data of a body that is read less often than its [`Pose`]: its traits and its current trip.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct MoveState {
    /// This person's speed divided by the mean speed.
    pub speed_factor: f32,
    /// How far to the right of a way's centre line this person walks, as a fraction of the room.
    pub lateral_offset: f32,
    /// The size of the body, unless that is the usual one.
    #[serde(default)]
    pub size: Option<BodySize>,
    /// The revision of the last motion intent that the body accepted.
    pub revision: u32,
    /// The ticks between the host's last two pose reports.
    pub report_gap: u16,
    /// The movement in progress. A body that stands still has none.
    pub trip: Option<Box<Trip>>,
    /// The tier that the body would have if there were no tier budgets.
    pub desired_tier: Tier,
    /// Whether the body asks for the near tier at any distance from the observers.
    pub is_pinned: bool,
    /// Whether the person is outdoors, indoors, dead or in a vehicle.
    pub presence: Presence,
    /// Whether the person sits, crouches or lies, and so cannot step aside for others.
    #[serde(default)]
    pub is_posed: bool,
    /// A doorway in which this person has seen a player stand, and until when its routes avoid that.
    #[serde(default)]
    pub blocked_doorway: Option<Box<(Vec3, Tick)>>,
    /// Where the region's grid of standing bodies lists this body, if it does.
    #[serde(skip)]
    pub grid_entry: Option<GridEntry>,
}

impl MoveState {
    /// Returns this person's speed at `gait`, in metres a second.
    pub fn speed(&self, gait: Gait, walking: &WalkingSettings) -> f32 {
        self.speed_factor
            * match gait {
                Gait::Run => walking.run,
                Gait::Jog => walking.jog,
                Gait::Crawl => walking.crawl,
                _ => walking.walk,
            }
    }

    /// Returns how the body is being moved, if it is thrown or carried.
    #[inline]
    pub fn passive_motion(&self) -> Option<&PassiveMotion> {
        self.trip.as_ref()?.passive_motion.as_deref()
    }

    /// Returns the body's flight, if it has been thrown and is not yet at rest.
    pub fn flight_mut(&mut self) -> Option<&mut Flight> {
        match self.trip.as_mut()?.passive_motion.as_deref_mut()? {
            PassiveMotion::Flight(flight) => Some(flight),
            PassiveMotion::Carried { .. } => None,
        }
    }
}

/// A body that is outside any region's arrays, because it is new or is changing region.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Body {
    /// The NPC that the body belongs to.
    pub id: AgentId,
    /// Where the body is and how it is moving.
    pub pose: Pose,
    /// The body's traits and current trip.
    pub(super) move_state: MoveState,
}

impl Body {
    /// Makes a standing body with a random speed and lateral offset. Without a `heading`, it faces
    /// in a random direction.
    pub fn new(
        id: AgentId,
        position: Vec3,
        heading: Option<f32>,
        walking: &WalkingSettings,
        random: &mut Random,
    ) -> Self {
        // Two draws are summed, so that most people are near the mean speed.
        let speed_factor =
            1.0 + walking.spread * (random.between(-0.5, 0.5) + random.between(-0.5, 0.5));
        let move_state = MoveState {
            speed_factor,
            lateral_offset: random.between(0.15, 0.9),
            size: None,
            revision: 0,
            report_gap: 1,
            trip: None,
            grid_entry: None,
            desired_tier: Tier::Far,
            is_pinned: false,
            is_posed: false,
            blocked_doorway: None,
            presence: Presence::Outdoors,
        };
        let heading = heading.unwrap_or_else(|| random.between(-PI, PI));
        let pose = Pose {
            position,
            velocity: Vec3::ZERO,
            heading,
            is_hosted: false,
            teleports: 0,
            previous: (position, heading),
            tier: Tier::Far,
            as_of: Tick(0),
            due: Tick::NEVER,
        };
        Self { id, pose, move_state }
    }

    /// Multiplies the body's speed at every gait by `factor`.
    pub fn scale_speed(&mut self, factor: f32) {
        self.move_state.speed_factor *= factor;
    }

    pub fn set_size(&mut self, size: Option<BodySize>) {
        self.move_state.size = size;
    }

    /// Puts the body in a vehicle, before it is inserted into a region.
    pub fn put_aboard(&mut self) {
        self.move_state.presence = Presence::Aboard;
    }

    /// Returns this person's walking speed, in metres a second.
    pub fn walking_speed(&self, walking: &WalkingSettings) -> f32 {
        self.move_state.speed(Gait::Walk, walking)
    }

    /// Moves the body before it is inserted into a region.
    pub fn set_position(&mut self, position: Vec3) {
        self.pose.position = position;
        self.pose.previous.0 = position;
    }
}
