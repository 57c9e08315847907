//! Car following by IDM+ (Schakel, van Arem and Netten, 2010), and the look ahead that finds what
//! to follow.

mod look_ahead;

use townsfolk_messages::AgentId;
use townsfolk_world::math::FastClamp;

pub use self::look_ahead::{LookAhead, WayBlocked};
use crate::{
    junctions::GiveWay,
    kinematics::{DrivingStyle, Ego, FIRM_BRAKING, STANDING},
    network::{Edge, SizeClass},
    occupancy::{Mark, MarkKind, Presence},
    shared::Surroundings,
};

/// The metres that a vehicle never comes nearer to anything ahead of it.
const MIN_CLEARANCE: f32 = 0.3;
/// The metres that a driver keeps to either side.
const SIDE_CLEARANCE: f32 = 0.25;
/// The further metres to either side that a vehicle needs in a bend, by size class.
const BEND_CLEARANCE: [f32; 2] = [0.15, 0.5];
/// The gap that a vehicle keeps to a line that it must not cross, in metres.
const GAP_TO_A_LINE: f32 = 0.7;
/// The share of its usual time gap that a driver keeps while it merges.
const MERGING_HEADWAY: f32 = 0.8;
/// The speed from which a vehicle in a junction is expected to keep going, in metres a second.
const UNDER_WAY: f32 = 4.0;
/// The sideways move that passing a stopped vehicle takes, in metres.
const USUAL_PASSING_OFFSET: f32 = 2.6;

/// The cosine of the angle to its leader from which a vehicle is going round a sharp corner, and
/// the metres of gap that it adds for each unit by which the cosine is less.
const SHARP_CORNER: f32 = 0.3;
const CORNER_GAP: f32 = 2.5;

/// Returns the acceleration of a driver on an empty road.
#[inline]
pub fn free_acceleration(style: &DrivingStyle, speed: f32, cruise: f32) -> f32 {
    let share = speed / cruise;
    (style.acceleration * (1.0 - (share * share) * (share * share))).at_least(-style.braking)
}

/// Returns the gap that a driver wants to a leader. `least` is the gap at a standstill.
#[inline]
pub fn desired_gap(style: &DrivingStyle, speed: f32, leader_speed: f32, least: f32) -> f32 {
    least + (speed * (style.headway + style.closing_factor * (speed - leader_speed))).at_least(0.0)
}

/// Returns the acceleration that a leader allows. Unlike in the plain IDM, it is not added to the
/// free one.
#[inline]
pub fn following_acceleration(
    style: &DrivingStyle,
    speed: f32,
    gap: f32,
    leader_speed: f32,
    least: f32,
) -> f32 {
    let ratio = desired_gap(style, speed, leader_speed, least) / gap.at_least(0.05);
    style.acceleration * (1.0 - ratio * ratio)
}

/// Returns the gap that leaves a vehicle room to pull out round whatever it has stopped behind.
#[inline]
pub fn pull_out_gap(class: SizeClass) -> f32 {
    class.shortest_shift(USUAL_PASSING_OFFSET) + 1.3
}

/// Returns the metres to either side of its line that a vehicle needs on an edge.
pub fn needed_half_width(ego: &Ego, edge: &Edge) -> f32 {
    let bend = if edge.is_curved { BEND_CLEARANCE[ego.style.class as usize] } else { 0.0 };
    ego.half_width() + SIDE_CLEARANCE + bend
}

/// What kind of thing holds a vehicle back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstruction {
    /// Other traffic, which will move on.
    Traffic,
    /// Something that stays where it is.
    Obstacle { may_pass: bool },
    Pedestrian {
        is_crossing: bool,
        /// Whether the person is on the way somewhere, and so will leave unasked.
        is_passing: bool,
    },
}

/// Something ahead that a vehicle reacts to.
#[derive(Clone, Copy, Debug)]
pub struct Leader {
    pub who: AgentId,
    pub kind: Obstruction,
    /// The metres from the vehicle's front.
    pub gap: f32,
    /// The speed along the lane, in metres a second.
    pub speed: f32,
    /// The metres that the vehicle stays behind it when both stand.
    pub least_gap: f32,
    /// The acceleration that it allows, in metres a second squared.
    pub acceleration: f32,
}

/// All that is ahead of a vehicle, reduced to what restricts it most.
pub struct WayAhead {
    /// The most restrictive thing that is not a person.
    pub vehicle: Option<Leader>,
    pub person: Option<Leader>,
    /// The metres that the vehicle may go in this step.
    pub room: f32,
    /// The most speed that it may have after this step, in metres a second.
    pub cap: f32,
    /// Whether someone who has yet to claim the next junction is ahead, so that this vehicle may
    /// not.
    pub is_queuing: bool,
    /// Whether the vehicle must stop for the lights of a pedestrian crossing.
    pub is_at_red_crossing: bool,
    /// The metres to the end of the drive. The vehicle needs no room to pull out round what lies
    /// beyond it.
    to_end: f32,
}

impl WayAhead {
    #[inline]
    pub fn clear(to_end: Option<f32>) -> Self {
        Self {
            vehicle: None,
            person: None,
            room: f32::MAX,
            cap: f32::MAX,
            is_queuing: false,
            is_at_red_crossing: false,
            to_end: to_end.unwrap_or(f32::MAX),
        }
    }

    /// Follows something that is `gap` metres ahead, and that the vehicle stays `least` metres
    /// behind.
    #[inline]
    pub fn follow(
        &mut self,
        who: AgentId,
        kind: Obstruction,
        [gap, speed, least]: [f32; 3],
        ego: &Ego,
    ) {
        let least = if gap - 1.0 > self.to_end { least.at_most(0.5) } else { least };
        let acceleration = following_acceleration(ego.style, ego.speed, gap, speed, least);
        let is_a_person = matches!(kind, Obstruction::Pedestrian { .. });
        let slot = if is_a_person { &mut self.person } else { &mut self.vehicle };
        if slot.is_none_or(|it| acceleration < it.acceleration) {
            *slot = Some(Leader { who, kind, gap, speed, least_gap: least, acceleration });
        }
        // Only brakes can stop a vehicle for a person, who may step out at any distance.
        if !is_a_person {
            self.room = self.room.at_most(gap - MIN_CLEARANCE);
        }
    }

    /// Follows a vehicle in a queue whose edge starts `start` metres from this vehicle's front.
    #[inline]
    pub fn follow_vehicle(
        &mut self,
        leader: &Presence,
        start: f32,
        ego: &Ego,
        around: &Surroundings,
    ) {
        let mut gap = start + leader.rear_at(around.now, around.step);
        if gap < 2.0 * CORNER_GAP {
            // Round a sharp corner two bodies are nearer to each other than the way between them is
            // long.
            let turned = SHARP_CORNER - leader.facing.dot(ego.kinematics.facing);
            gap -= CORNER_GAP * turned.at_least(0.0);
        }
        let least =
            if leader.is_stopping { pull_out_gap(ego.style.class) } else { around.rules.gap };
        self.follow(leader.id, Obstruction::Traffic, [gap, leader.speed, least], ego);
    }

    /// Reacts to a mark that is `gap` metres ahead. The vehicle is committed to going `committed`
    /// metres.
    pub fn heed(
        &mut self,
        mark: &Mark,
        gap: f32,
        committed: f32,
        ego: &Ego,
        around: &Surroundings,
    ) {
        let pull_out = pull_out_gap(ego.style.class);
        let is_still = mark.speed.abs() < STANDING;
        let (kind, least) = match mark.kind {
            MarkKind::Obstacle => (Obstruction::Obstacle { may_pass: true }, pull_out),
            MarkKind::Vehicle if is_still => (Obstruction::Obstacle { may_pass: false }, pull_out),
            MarkKind::Vehicle => (Obstruction::Traffic, pull_out),
            MarkKind::ChangingLane => (Obstruction::Traffic, around.rules.gap),
            MarkKind::Pedestrian { is_on_crossing: is_crossing, is_passing } => (
                Obstruction::Pedestrian { is_crossing, is_passing },
                if is_crossing { around.rules.gap } else { pull_out },
            ),
            MarkKind::KeepClear { is_long_only: true, .. }
                if ego.style.class != SizeClass::Long =>
            {
                return;
            }
            MarkKind::KeepClear { is_held: true, .. } if gap > -MIN_CLEARANCE => {
                (Obstruction::Traffic, GAP_TO_A_LINE)
            }
            MarkKind::KeepClear { .. } | MarkKind::Door if gap > committed => {
                (Obstruction::Traffic, GAP_TO_A_LINE)
            }
            MarkKind::PedestrianComing if gap > ego.firm_stopping_distance() => {
                (Obstruction::Pedestrian { is_crossing: true, is_passing: true }, around.rules.gap)
            }
            _ => return,
        };
        self.is_queuing |= mark.kind == MarkKind::ChangingLane;
        self.follow(mark.who, kind, [gap, mark.speed, least], ego);
    }

    /// Stays behind an earlier grant. Returns whether that grant is still in the way.
    #[inline]
    pub fn give_way(
        &mut self,
        rule: &GiveWay,
        front: f64,
        resting: u32,
        ego: &Ego,
        around: &Surroundings,
    ) -> bool {
        let Some(other) = around.occupancy.find(rule.to) else { return false };
        let rear = other.edge_start + f64::from(other.rear_at(around.now, around.step));
        if other.live_claims >> rule.claim & 1 == 0 || rear > rule.clear_at {
            return false;
        }
        self.is_queuing |= other.resting == resting;
        let to_conflict = (rule.hold_at - front) as f32;
        let behind = (rear + rule.lead - front) as f32;
        let room = to_conflict.at_least(behind);
        // Behind a vehicle that it merges with, the driver keeps a shorter headway than usual.
        let following = ego
            .approach_speed(behind, other.speed)
            .at_most(behind / (MERGING_HEADWAY * ego.style.headway));
        // A holder that is well under way will be gone in time, so the driver counts on firm
        // braking.
        let trust = if other.speed > UNDER_WAY { FIRM_BRAKING } else { 1.0 };
        let cap = ego.approach_speed(room * trust, 0.0).at_least(following);
        self.room = self.room.at_most(room);
        self.cap = self.cap.at_most(cap);
        if cap < STANDING && self.vehicle.is_none_or(|it| it.acceleration > 0.0) {
            self.vehicle = Some(Leader {
                who: rule.to,
                kind: Obstruction::Traffic,
                gap: room,
                speed: 0.0,
                least_gap: 0.0,
                acceleration: 0.0,
            });
        }
        true
    }
}
