//! Pursuit tactics: following, containing, ramming and driving alongside a target.
//!
//! This is the top layer of driving. It only updates the vehicle's goal as the target moves, and
//! leaves routing, avoidance and steering to the traffic simulation.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::{PoliceSettings, Side};
use townsfolk_messages::{
    AgentId, Tick,
    contact::{Locate, Sighting},
    driving::{DriveEnd, Pursuit, StopReason},
    vehicle::{DriveGoal, DrivePlan},
};
use townsfolk_traffic::CarView;

use crate::turn::TurnContext;

/// A target on foot may shift by this many metres and still count as standing still.
const STANDING_TOLERANCE: f32 = 0.5;
/// A distant target is chased at the point where it will be this many seconds from now.
const LEAD_SECONDS: f32 = 3.0;
/// A pursuer that has left its lane returns to it when the target is farther than `police.close`
/// times this.
const CLOSE_HYSTERESIS: f32 = 1.6;
/// The sideways gap with which a pursuer passes its target, in metres.
const PASSING_GAP: f32 = 0.9;
/// The gap that a pursuer leaves ahead of its target when it cuts in, in metres.
const CUT_IN_GAP: f32 = 2.0;
/// A vehicle slower than this counts as stopped, in metres a second.
pub(super) const STANDING_SPEED: f32 = 0.3;
/// A target slower than this is not worth ramming, in metres a second.
const MIN_RAM_SPEED: f32 = 3.0;
/// The height above the ground at which the line to a target must be clear, in metres.
const SIGHT_HEIGHT: f32 = 0.8;
/// The seconds for which a pursuer that has found no route drives on, before it looks for one again.
const DETOUR_SECONDS: f32 = 3.0;
/// The most such detours in a row. They count as in a row if each begins within twice that time of the last.
const MAX_DETOURS: u8 = 10;

/// The position and the motion of a pursuit's target.
#[derive(Clone, Copy)]
struct ChaseTarget {
    /// The vehicle that the target is, or is in. It is absent for a target on foot.
    vehicle: Option<AgentId>,
    position: Vec3,
    /// The direction that the target faces, as a unit vector.
    facing: Vec2,
    /// The target's speed, in metres a second.
    speed: f32,
    /// Half the target's length and half its width, in metres.
    half_size: Vec2,
}

impl ChaseTarget {
    /// The position that is this many metres ahead of the target and to its left.
    fn offset(&self, ahead: f32, left: f32) -> Vec3 {
        self.position + (self.facing * ahead + self.facing.perp() * left).extend(0.0)
    }

    /// The goal of staying at that offset from the target, at the target's speed.
    fn track_at(&self, ahead: f32, left: f32) -> DriveGoal {
        DriveGoal::Track {
            at: self.offset(ahead, left),
            velocity: (self.facing * self.speed).extend(0.0),
            rams: None,
        }
    }
}

/// What a vehicle remembers during one pursuit.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ChaseState {
    /// The latest reply about a target on foot: who it is, and its position unless it is dead or
    /// gone.
    sighting: Option<(AgentId, Option<Vec3>)>,
    /// Whether the target is close and in sight, so that the vehicle drives straight at it and not
    /// by road.
    is_close: bool,
    /// The tick since which the target has stood still with this vehicle in its way.
    held_since: Option<Tick>,
    /// Where a target on foot was when it last moved.
    held_at: Vec3,
    /// How many detours the vehicle has made in a row, and when the last one ends.
    #[serde(default)]
    detours: (u8, Tick),
}

impl ChaseState {
    /// Has the vehicle drive on for a while, because it has no route to its target. Returns whether that is
    /// still worth trying.
    pub fn begin_detour(&mut self, turn: &TurnContext) -> bool {
        let (count, until) = self.detours;
        let is_in_a_row =
            turn.now.since(until) <= turn.static_data.world.clock.ticks(DETOUR_SECONDS);
        self.detours = (
            if is_in_a_row { count.saturating_add(1) } else { 1 },
            turn.tick_after(DETOUR_SECONDS),
        );
        self.detours.0 <= MAX_DETOURS
    }

    /// The goal of a detour that is under way.
    pub fn detour(&self, turn: &TurnContext) -> Option<DriveGoal> {
        (turn.now < self.detours.1).then_some(DriveGoal::Cruise)
    }

    pub fn record_sighting(&mut self, who: AgentId, sighting: Option<Sighting>) {
        self.sighting = Some((who, sighting.filter(|it| !it.is_dead).map(|it| it.position)));
    }

    /// Finds the target, or the vehicle that it is in. The result is `None` until a target on foot
    /// has been located.
    fn find_target(
        &self,
        target: AgentId,
        own: &CarView,
        turn: &mut TurnContext,
    ) -> Result<Option<ChaseTarget>, DriveEnd> {
        let fleet = turn.fleet();
        if let Some(car) = fleet.get(target).or_else(|| {
            fleet.unordered().find(|car| car.drive_command.occupants().any(|it| it.1 == target))
        }) {
            let (position, facing) = car.kinematics.at(turn.now);
            return if car.id == own.id {
                Err(DriveEnd::TargetLost)
            } else {
                Ok(Some(ChaseTarget {
                    vehicle: Some(car.id),
                    position,
                    facing,
                    speed: car.kinematics.speed,
                    half_size: car.outline().half,
                }))
            };
        }
        turn.directory().holding_region(target).ok_or(DriveEnd::TargetLost)?;
        turn.send(target, Locate);
        let on_foot = |position: Vec3| ChaseTarget {
            vehicle: None,
            position,
            facing: (position - own.kinematics.position).truncate().normalize_or(Vec2::X),
            speed: 0.0,
            half_size: Vec2::ZERO,
        };
        self.sighting
            .filter(|it| it.0 == target)
            .map(|it| it.1.map(on_foot).ok_or(DriveEnd::TargetLost))
            .transpose()
    }

    /// The goal and the tactic that carry out `plan` at this moment. The error is how the plan has
    /// ended.
    pub fn goal_for(
        &mut self,
        plan: DrivePlan,
        turn: &mut TurnContext,
    ) -> Result<(DriveGoal, Option<Pursuit>), DriveEnd> {
        let target = match plan {
            DrivePlan::Go(goal) => return Ok((goal, None)),
            DrivePlan::Pursue { wanted_level: 0, .. } => {
                return Ok((DriveGoal::Cruise, Some(Pursuit::Cruise)));
            }
            DrivePlan::Pursue { target, .. } | DrivePlan::Alongside { target, .. } => target,
        };
        let own = turn.fleet().get(turn.agent).ok_or(DriveEnd::Unavailable)?.clone();
        let static_data = turn.static_data.clone();
        let Some(chased) = self.find_target(target, &own, turn)? else {
            return Ok((DriveGoal::Halt(StopReason::NoOrder), None));
        };
        let police = &static_data.world.settings.police;
        let distance = chased.position.distance(own.kinematics.position);
        if distance > police.lose_beyond {
            return Err(DriveEnd::TargetLost);
        }

        let pursuit = choose_pursuit(plan, &own, &chased, police);
        self.is_close = distance
            <= police.close * if self.is_close { CLOSE_HYSTERESIS } else { 1.0 }
            && (chased.position.z - own.kinematics.position.z).abs() < 3.0
            && turn.world_situation().is_line_clear(
                [own.kinematics.position, chased.position].map(|it| it + Vec3::Z * SIGHT_HEIGHT),
            );
        let behind = chased.half_size.x + own.outline().half.x + police.distance;
        let goal = match (plan, pursuit) {
            _ if !self.is_close => {
                let ahead = chased.offset(chased.speed * LEAD_SECONDS, 0.0);
                self.detour(turn).unwrap_or(DriveGoal::Chase(ahead))
            }
            (DrivePlan::Alongside { offset_left, .. }, _) => chased.track_at(0.0, offset_left),
            (_, Some(Pursuit::Ram)) => DriveGoal::Track {
                at: chased.offset(chased.half_size.x, 0.0),
                velocity: (chased.facing * chased.speed).extend(0.0),
                rams: chased.vehicle,
            },
            (_, Some(Pursuit::Contain)) => self.contain(&chased, &own, turn)?,
            _ => chased.track_at(-behind, 0.0),
        };
        Ok((goal, pursuit))
    }

    /// The goal that boxes the target in: the vehicle passes it on the side away from the kerb,
    /// cuts in, and slows to a stop.
    fn contain(
        &mut self,
        chased: &ChaseTarget,
        own: &CarView,
        turn: &TurnContext,
    ) -> Result<DriveGoal, DriveEnd> {
        let world = &turn.static_data.world;
        let apart = (own.kinematics.position - chased.position).truncate();
        let reach = chased.half_size + own.outline().half;
        let ahead = apart.dot(chased.facing);
        let left = chased.facing.perp_dot(apart);
        let police = &world.settings.police;
        let is_in_the_way = match chased.vehicle {
            Some(_) => {
                (0.0..reach.x + 2.0 * police.distance).contains(&ahead) && left.abs() < reach.y
            }
            None => apart.length() < reach.x + police.distance,
        };
        let is_held = is_in_the_way && chased.speed.abs() < STANDING_SPEED;
        // The speed of a target on foot is unknown, so judge by its position whether it is moving.
        if chased.vehicle.is_none() && self.held_at.distance(chased.position) > STANDING_TOLERANCE {
            self.held_at = chased.position;
            self.held_since = None;
        }
        self.held_since = is_held.then(|| self.held_since.unwrap_or(turn.now));
        if self
            .held_since
            .is_some_and(|since| turn.now.since(since) >= world.clock.ticks(police.hold))
            && own.kinematics.speed.abs() < STANDING_SPEED
        {
            return Err(DriveEnd::Contained);
        }
        let offside = if left.abs() > reach.y {
            left.signum()
        } else if world.settings.world.drive_on == Side::Left {
            -1.0
        } else {
            1.0
        };
        Ok(match chased.vehicle {
            _ if is_held => DriveGoal::Halt(StopReason::Ordered),
            None => chased.track_at(-reach.x, 0.0),
            Some(_) if ahead < reach.x + CUT_IN_GAP => {
                chased.track_at(reach.x + 3.0 * CUT_IN_GAP, offside * (reach.y + PASSING_GAP))
            }
            Some(_) if left.abs() > reach.y / 2.0 => chased.track_at(ahead + 2.0 * CUT_IN_GAP, 0.0),
            Some(_) => ChaseTarget { speed: (chased.speed - MIN_RAM_SPEED).max(0.0), ..*chased }
                .track_at(ahead, 0.0),
        })
    }
}

/// Chooses the tactic of a pursuit. Only a police vehicle contains or rams, and only from the wanted
/// levels that the settings give.
fn choose_pursuit(
    plan: DrivePlan,
    own: &CarView,
    chased: &ChaseTarget,
    police: &PoliceSettings,
) -> Option<Pursuit> {
    let DrivePlan::Pursue { wanted_level, .. } = plan else { return None };
    let is_police = own.spec.handling.police;
    Some(if is_police && wanted_level >= police.ram_from && chased.speed > MIN_RAM_SPEED {
        Pursuit::Ram
    } else if is_police && wanted_level >= police.contain_from {
        Pursuit::Contain
    } else {
        Pursuit::Follow
    })
}
