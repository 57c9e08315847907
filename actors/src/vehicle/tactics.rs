//! The fourth layer: it reshapes the goal as a target moves, and leaves all driving to the layers below.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::Side;
use townsfolk_messages::{
    AgentId, Tick,
    contact::{Locate, Sighting},
    driving::{DriveEnd, Pursuit, StopReason},
    vehicle::{Goal, Plan},
};
use townsfolk_world::traffic::CarView;

use crate::turn::Turn;

/// Metres that someone on foot may shift, and still stand.
const STEP: f32 = 0.5;
/// Seconds ahead of a target for which a route is planned.
const LEAD: f32 = 3.0;
/// The factor on `police.close` at which one who has left its lane goes back to it.
const SLACK: f32 = 1.6;
/// Metres of air with which a target is passed, and that are left ahead of it.
const PASSING: f32 = 0.9;
const CUTTING_IN: f32 = 2.0;
/// Metres a second: below the first a target stands, and below the second it is not worth ramming.
const STANDS: f32 = 0.3;
const SLOW: f32 = 3.0;
/// Metres above the ground at which the line to a target must be clear.
const BONNET: f32 = 0.8;

/// Where a target is, and how it moves.
#[derive(Clone, Copy)]
struct Quarry {
    vehicle: Option<AgentId>,
    position: Vec3,
    facing: Vec2,
    speed: f32,
    half: Vec2,
}

impl Quarry {
    fn at(&self, ahead: f32, left: f32) -> Vec3 {
        self.position + (self.facing * ahead + self.facing.perp() * left).extend(0.0)
    }

    fn keep(&self, ahead: f32, left: f32) -> Goal {
        Goal::Keep {
            at: self.at(ahead, left),
            velocity: (self.facing * self.speed).extend(0.0),
            rams: None,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Chase {
    /// The last answer about a target on foot.
    sighting: Option<(AgentId, Option<Vec3>)>,
    is_close: bool,
    /// Since when the target has stood, shut in.
    held_since: Option<Tick>,
    held_at: Vec3,
}

impl Chase {
    pub fn note(&mut self, who: AgentId, sighting: Option<Sighting>) {
        self.sighting = Some((who, sighting.filter(|it| !it.is_dead).map(|it| it.position)));
    }

    /// Someone in a vehicle is pursued as that is. `None` until someone on foot has been found.
    fn find(
        &self,
        target: AgentId,
        own: &CarView,
        turn: &mut Turn,
    ) -> Result<Option<Quarry>, DriveEnd> {
        let fleet = turn.fleet();
        if let Some(car) = fleet.get(target).or_else(|| {
            fleet.all().iter().find(|car| car.helm.occupants().any(|it| it.1 == target))
        }) {
            let (position, facing) = car.stance.at(turn.now);
            return if car.id == own.id {
                Err(DriveEnd::TargetLost)
            } else {
                Ok(Some(Quarry {
                    vehicle: Some(car.id),
                    position,
                    facing,
                    speed: car.stance.speed,
                    half: car.outline().half,
                }))
            };
        }
        turn.directory().home(target).ok_or(DriveEnd::TargetLost)?;
        turn.send(target, Locate);
        let on_foot = |position: Vec3| Quarry {
            vehicle: None,
            position,
            facing: (position - own.stance.position).truncate().normalize_or(Vec2::X),
            speed: 0.0,
            half: Vec2::ZERO,
        };
        self.sighting
            .filter(|it| it.0 == target)
            .map(|it| it.1.map(on_foot).ok_or(DriveEnd::TargetLost))
            .transpose()
    }

    /// The goal for now, or how the plan has ended.
    pub fn steer(
        &mut self,
        plan: Plan,
        turn: &mut Turn,
    ) -> Result<(Goal, Option<Pursuit>), DriveEnd> {
        let target = match plan {
            Plan::Go(goal) => return Ok((goal, None)),
            Plan::Pursue { wanted: 0, .. } => return Ok((Goal::Cruise, Some(Pursuit::Cruise))),
            Plan::Pursue { target, .. } | Plan::Alongside { target, .. } => target,
        };
        let (own, stage) = (
            turn.fleet().get(turn.agent).ok_or(DriveEnd::Unavailable)?.clone(),
            turn.stage.clone(),
        );
        let Some(quarry) = self.find(target, &own, turn)? else {
            return Ok((Goal::Halt(StopReason::NoOrder), None));
        };
        let (police, distance) =
            (&stage.world.settings.police, quarry.position.distance(own.stance.position));
        if distance > police.lose_beyond {
            return Err(DriveEnd::TargetLost);
        }
        let pursuit = match plan {
            Plan::Pursue { wanted, .. }
                if own.kit.handling.police && wanted >= police.ram_from && quarry.speed > SLOW =>
            {
                Some(Pursuit::Ram)
            }
            Plan::Pursue { wanted, .. }
                if own.kit.handling.police && wanted >= police.contain_from =>
            {
                Some(Pursuit::Contain)
            }
            Plan::Pursue { .. } => Some(Pursuit::Follow),
            _ => None,
        };
        self.is_close = distance <= police.close * if self.is_close { SLACK } else { 1.0 }
            && (quarry.position.z - own.stance.position.z).abs() < 3.0
            && turn.circumstances().is_line_clear(
                [own.stance.position, quarry.position].map(|it| it + Vec3::Z * BONNET),
            );
        let behind = quarry.half.x + own.outline().half.x + police.distance;
        let goal = match (plan, pursuit) {
            _ if !self.is_close => Goal::Chase(quarry.at(quarry.speed * LEAD, 0.0)),
            (Plan::Alongside { aside, .. }, _) => quarry.keep(0.0, aside),
            (_, Some(Pursuit::Ram)) => Goal::Keep {
                at: quarry.at(quarry.half.x, 0.0),
                velocity: (quarry.facing * quarry.speed).extend(0.0),
                rams: quarry.vehicle,
            },
            (_, Some(Pursuit::Contain)) => self.contain(&quarry, &own, turn)?,
            _ => quarry.keep(-behind, 0.0),
        };
        Ok((goal, pursuit))
    }

    /// Passes the target on the side away from the kerb, cuts in, and slows to a stand.
    fn contain(&mut self, quarry: &Quarry, own: &CarView, turn: &Turn) -> Result<Goal, DriveEnd> {
        let (world, apart, reach) = (
            &turn.stage.world,
            (own.stance.position - quarry.position).truncate(),
            quarry.half + own.outline().half,
        );
        let (ahead, left, police) =
            (apart.dot(quarry.facing), quarry.facing.perp_dot(apart), &world.settings.police);
        let is_in_the_way = match quarry.vehicle {
            Some(_) => {
                (0.0..reach.x + 2.0 * police.distance).contains(&ahead) && left.abs() < reach.y
            }
            None => apart.length() < reach.x + police.distance,
        };
        let is_held = is_in_the_way && quarry.speed.abs() < STANDS;
        // All that is known of the speed of someone on foot is that it gets somewhere.
        if quarry.vehicle.is_none() && self.held_at.distance(quarry.position) > STEP {
            (self.held_at, self.held_since) = (quarry.position, None);
        }
        self.held_since = is_held.then(|| self.held_since.unwrap_or(turn.now));
        if self
            .held_since
            .is_some_and(|since| turn.now.since(since) >= world.clock.ticks(police.hold))
            && own.stance.speed.abs() < STANDS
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
        Ok(match quarry.vehicle {
            _ if is_held => Goal::Halt(StopReason::Ordered),
            None => quarry.keep(-reach.x, 0.0),
            Some(_) if ahead < reach.x + CUTTING_IN => {
                quarry.keep(reach.x + 3.0 * CUTTING_IN, offside * (reach.y + PASSING))
            }
            Some(_) if left.abs() > reach.y / 2.0 => quarry.keep(ahead + 2.0 * CUTTING_IN, 0.0),
            Some(_) => Quarry { speed: (quarry.speed - SLOW).max(0.0), ..*quarry }.keep(ahead, 0.0),
        })
    }
}
