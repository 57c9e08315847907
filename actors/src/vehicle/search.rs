//! What a patrol knows of a culprit: whether it sees the culprit, and otherwise where to look.
//!
//! The search goes first to where the culprit was last seen, and then to random spots in a circle that
//! widens round there.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Tick, city_request::CityRequest, vehicle::DriveGoal};

use super::tactics::STANDING_SPEED;
use crate::{
    perception::{CHEST_HEIGHT, CROUCHED_HEIGHT, EYE_HEIGHT},
    turn::TurnContext,
};

/// A patrol has searched a spot once it is within this many metres of it.
const AT_THE_SPOT: f32 = 15.0;
/// The most seconds that a patrol spends on getting to one random spot.
const SECONDS_FOR_A_SPOT: f32 = 30.0;
/// The seconds for which a patrol keeps track of a culprit who has passed out of sight.
const GLIMPSE: f32 = 1.5;
/// The factor on `police.get_out_within` for a patrol that is at a standstill.
const HELD_UP_REACH: f32 = 3.0;

/// One patrol's search for one culprit.
#[derive(Serialize, Deserialize)]
pub(super) struct Search {
    culprit: AgentId,
    /// Where and when anyone last saw the culprit.
    last_seen: (Vec3, Tick),
    /// When this patrol last saw the culprit itself.
    seen_at: Option<Tick>,
    /// The spot on a lane that the patrol is heading for, and when it gives that up.
    spot: Option<(Vec3, Tick)>,
    /// Whether the patrol is part of a roadblock, and so only watches.
    pub is_roadblock: bool,
    /// The ticks since which the patrol has stood still, and since which the culprit has been on foot or in a
    /// vehicle that stands.
    standing_since: [Option<Tick>; 2],
}

impl Search {
    /// Takes the news of a call, in a search that is under way or else in a new one.
    pub fn updated(
        search: Option<Self>,
        culprit: AgentId,
        last_seen: (Vec3, Tick),
        is_roadblock: bool,
    ) -> Self {
        match search.filter(|it| it.culprit == culprit) {
            Some(search) if search.last_seen.1 >= last_seen.1 => Self { is_roadblock, ..search },
            Some(search) => Self { last_seen, spot: None, is_roadblock, ..search },
            None => Self {
                culprit,
                last_seen,
                seen_at: None,
                spot: None,
                is_roadblock,
                standing_since: [None; 2],
            },
        }
    }

    /// Whether the culprit, who is in sight, is better reached on foot. It must be on foot itself or have
    /// stopped, and must be near unless the patrol gets no nearer.
    pub fn is_within_a_run(&mut self, turn: &TurnContext) -> bool {
        let world = &turn.static_data.world;
        let police = &world.settings.police;
        let Some(own) = turn.fleet().get(turn.agent) else { return false };
        let (position, _) = self.last_seen;
        let vehicle = turn.fleet().vehicle_of(self.culprit, position, police.sight);
        let stands = [Some(own), vehicle]
            .map(|it| it.is_none_or(|it| it.kinematics.speed.abs() < STANDING_SPEED));
        let [is_held_up, has_stopped] = [0, 1].map(|index| {
            let since = &mut self.standing_since[index];
            *since = stands[index].then(|| since.unwrap_or(turn.now));
            since.is_some_and(|it| turn.now.since(it) >= world.clock.ticks(police.hold))
        });
        let reach = police.get_out_within * if is_held_up { HELD_UP_REACH } else { 1.0 };
        (vehicle.is_none() || has_stopped) && own.kinematics.position.distance(position) <= reach
    }

    /// Looks for the culprit, and tells the police if it is in sight.
    pub fn has_in_sight(&mut self, culprit: AgentId, turn: &mut TurnContext) -> bool {
        if let Some(position) = sighting_of(culprit, turn) {
            self.last_seen = (position, turn.now);
            self.seen_at = Some(turn.now);
            self.spot = None;
            turn.send_to_city(CityRequest::Sighted(culprit, position));
        }
        let glimpse = turn.static_data.world.clock.ticks(GLIMPSE);
        self.seen_at.is_some_and(|it| turn.now.since(it) <= glimpse)
    }

    pub fn give_up_spot(&mut self) {
        self.spot = Some((self.last_seen.0, Tick(0)));
    }

    /// Returns where the patrol is to drive while it does not see the culprit.
    pub fn goal(&mut self, turn: &mut TurnContext) -> DriveGoal {
        let static_data = turn.static_data.clone();
        let world = &static_data.world;
        let Some(here) = turn.fleet().get(turn.agent).map(|it| it.kinematics.position) else {
            return DriveGoal::Cruise;
        };
        let on_a_lane = |position: Vec3| {
            let nearest =
                world.roads.nearest_by(position, |at| Some((at.foot.distance(position), at.foot)));
            nearest.unwrap_or(position)
        };
        let (centre, since) = self.last_seen;
        let (spot, until) = *self.spot.get_or_insert_with(|| (on_a_lane(centre), Tick::NEVER));
        if turn.now < until && here.distance(spot) > AT_THE_SPOT {
            return DriveGoal::Chase(spot);
        }
        let police = &world.settings.police;
        let widened = police.search_speed * turn.now.since(since) as f32 * world.clock.step();
        let radius = widened.max(2.0 * AT_THE_SPOT).min(police.search_radius);
        let offset = Vec2::from_angle(turn.random.between(0.0, TAU))
            * radius
            * turn.random.between(0.0, 1.0).sqrt();
        let spot = on_a_lane(centre + offset.extend(0.0));
        self.spot = Some((spot, turn.tick_after(SECONDS_FOR_A_SPOT)));
        DriveGoal::Chase(spot)
    }
}

/// Returns where the culprit is, if the patrol can see it. A vehicle, and anyone in one, cannot hide.
fn sighting_of(culprit: AgentId, turn: &TurnContext) -> Option<Vec3> {
    let fleet = turn.fleet();
    let world = &turn.static_data.world;
    let here = fleet.get(turn.agent)?.kinematics.position;
    let sight = world.settings.police.sight;
    let vehicle = fleet.vehicle_of(culprit, here, sight);
    let (position, height, range) = match vehicle {
        Some(vehicle) => (vehicle.kinematics.position, CHEST_HEIGHT, sight),
        None => {
            let target =
                turn.perception_targets_around(here, sight).find_map(|it| it.get(culprit))?;
            let position = target.pose.position_at(turn.now, world.clock.step());
            let concealment = target.concealment;
            let visibility =
                if concealment.is_stealthy { 0.0 } else { concealment.visibility.min(1.0) };
            let height = if concealment.is_crouched { CROUCHED_HEIGHT } else { CHEST_HEIGHT };
            (position, height, sight * visibility * turn.world_situation().light_at(position))
        }
    };
    let line = [here + Vec3::Z * EYE_HEIGHT, position + Vec3::Z * height];
    let range = (range * turn.world_situation().visibility(line)).max(world.settings.senses.close);
    (here.distance(position) <= range && turn.is_line_clear(line)).then_some(position)
}
