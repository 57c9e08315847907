//! The task `enter_vehicle`: the person reserves a seat, walks to its door, and gets in. A person
//! who is already in another seat of the same vehicle moves over.
//!
//! Until the last step nothing changes but the reservation, which ends with the task, so an
//! interruption leaves nothing to undo.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{
    BoardingTuning, ENTER_VEHICLE, Places, Signal, Step, Task, TaskContext,
};
use townsfolk_messages::{
    AgentId,
    channel::Origin,
    claim::{ClaimId, Refused},
    intent::{Gait, Intent, MoveEnd},
    request::{Answer, Question},
};

use crate::movement::walk::{Progress, Walk};

/// A door can be opened from within this many metres.
const REACH: f32 = 1.5;
/// How long to wait for the reply to a claim, in seconds.
const CLAIM_TIMEOUT: f32 = 2.0;
/// The seconds between claims on a seat whose occupant is being pulled out.
const OUST_RETRY_INTERVAL: f32 = 0.3;
/// How many such claims may be refused before the task fails.
const MAX_OUST_RETRIES: u8 = 10;
/// A driver stands still for someone who comes to pull it out from within this many metres.
const HOLD_UP_WITHIN: f32 = 30.0;

/// Gets into a seat of a vehicle.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EnterVehicle {
    /// The vehicle's name or id.
    vehicle: String,
    /// The index of the seat, where 0 is the driver's. By default it is any passenger seat.
    seat: Option<u16>,
    /// Whether to pull out whoever is in the seat.
    #[serde(default)]
    force: bool,
    /// Whether the person is in the seat at once, without the walk and the door. A player at the wheel then
    /// gets the vehicle's body for the game.
    #[serde(default)]
    at_once: bool,
    /// The gait of the walk to the door. By default the person runs only in fright or with `force`.
    gait: Option<Gait>,
    #[serde(default)]
    phase: Phase,
}

/// The steps of getting into a vehicle.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    /// Waiting for the reply to the claim on the seat.
    #[default]
    Reserving,
    /// Waiting for a vehicle that has been held up to come to rest, with the number of looks so far.
    HoldingUp(u8),
    /// Walking towards the door at this position. The claim is absent if the person is going there
    /// to pull someone out.
    Approaching(Option<ClaimId>, Vec3, Walk),
    /// Walking round the vehicle on the carriageway, with the claim, the door, and the corners that
    /// are left.
    Rounding(Option<ClaimId>, Vec3, Vec<Vec3>),
    /// Letting traffic pass before the next of those corners.
    GivingWay(Option<ClaimId>, Vec3, Vec<Vec3>),
    /// Pulling the occupant out, with the number of claims that have been refused since.
    Ousting(u8),
    /// Opening the door at this position.
    Opening(ClaimId, Vec3),
}

impl EnterVehicle {
    /// The task of getting into this vehicle's driver's seat.
    pub fn as_driver(vehicle: AgentId) -> Self {
        Self::new(vehicle, Some(0), None)
    }

    pub fn new(vehicle: AgentId, seat: Option<u16>, gait: Option<Gait>) -> Self {
        let vehicle = vehicle.to_string();
        Self { vehicle, seat, force: false, at_once: false, gait, phase: Phase::Reserving }
    }

    /// Holds up a vehicle whose seat is to be taken by force, and goes for the door once it stands.
    fn go_to_oust(&mut self, looks: u8, vehicle: AgentId, context: &mut TaskContext) -> Step {
        let Some(door) = context.vehicles().door(vehicle, self.seat.unwrap_or(0)) else {
            return Step::fail(Refused::Gone.name());
        };
        let is_near = self.at_once || context.body().position().distance(door) <= HOLD_UP_WITHIN;
        let is_held = looks > 0 || is_near && context.vehicles().hold_up(vehicle);
        // The vehicle may move off in the tick before it hears, so look once more in any case.
        if is_held
            && (looks == 0 || !context.vehicles().is_at_rest(vehicle))
            && looks < MAX_OUST_RETRIES
        {
            self.phase = Phase::HoldingUp(looks + 1);
            return Step::wait(if looks == 0 { 0.1 } else { OUST_RETRY_INTERVAL });
        }
        match context.vehicles().is_at_rest(vehicle) {
            true => self.approach(None, door, vehicle, context),
            false => Step::fail(Refused::Moving.name()),
        }
    }

    /// Claims the seat, and waits for the reply.
    fn reserve(&mut self, vehicle: AgentId, context: &mut TaskContext) -> Step {
        context
            .vehicles()
            .claim(vehicle, self.seat)
            .map_or_else(|refused| Step::fail(refused.name()), |_| Step::wait(CLAIM_TIMEOUT))
    }

    /// Sets off for the door. `claim` is absent if the person is going there to pull someone out.
    fn approach(
        &mut self,
        claim: Option<ClaimId>,
        door: Vec3,
        vehicle: AgentId,
        context: &mut TaskContext,
    ) -> Step {
        let here = context.body().position();
        let way = Self::path_to_door(door, vehicle, context);
        let is_at_the_door =
            here.distance(door) <= REACH && way.as_ref().is_none_or(|it| it[0] == here);
        if context.vehicles().seat().is_some() || is_at_the_door || self.at_once {
            return self.arrive_at_door(claim, door, vehicle, context);
        }
        let Some(way) = way else { return Step::fail(Refused::Moving.name()) };
        if way[0] == here {
            return self.walk_round_vehicle(claim, door, way[1..].into(), vehicle, context);
        }
        let gait = self.gait(context);
        let metres = context.ways().distance_to(way[0]).unwrap_or(0.0).max(here.distance(door));
        let patience =
            context.tuning::<BoardingTuning>().patience + metres * 2.0 / context.body().speed(gait);
        let (walk, step) = Walk::near(way[0], REACH, gait, context);
        self.phase = Phase::Approaching(claim, door, walk);
        step.within(patience)
    }

    fn gait(&self, context: &TaskContext) -> Gait {
        let is_urgent = context.rank().origin == Origin::Response || self.force;
        self.gait.unwrap_or(if is_urgent { Gait::Run } else { Gait::Walk })
    }

    /// The corners of the path round the vehicle to the door at `door`. Returns `None` if the
    /// vehicle has moved, and has no door there any more.
    fn path_to_door(door: Vec3, vehicle: AgentId, context: &mut TaskContext) -> Option<Vec<Vec3>> {
        let vehicles = context.vehicles();
        let doors =
            (0..).map_while(|seat| Some((seat, vehicles.door(vehicle, seat)?.distance(door))));
        vehicles.way_to_door(
            vehicle,
            doors.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|it| it.1 <= REACH)?.0,
        )
    }

    /// Walks straight to the next corner of the path, or arrives at the door if none is left.
    fn walk_round_vehicle(
        &mut self,
        claim: Option<ClaimId>,
        door: Vec3,
        mut corners: Vec<Vec3>,
        vehicle: AgentId,
        context: &mut TaskContext,
    ) -> Step {
        if corners.is_empty() {
            return self.arrive_at_door(claim, door, vehicle, context);
        }
        let from = context.body().position();
        let vehicles = context.vehicles();
        if vehicles.is_traffic_coming(corners[0]) && !vehicles.is_traffic_coming(from) {
            context.body().stand(None);
            self.phase = Phase::GivingWay(claim, door, corners);
            return Step::wait(OUST_RETRY_INTERVAL);
        }
        let gait = self.gait(context);
        context.body().intend(Intent::Cross { from, to: corners.remove(0), gait, speed: None });
        self.phase = Phase::Rounding(claim, door, corners);
        Step::wait(context.tuning::<BoardingTuning>().patience)
    }

    /// Opens the door, or pulls the occupant out if the person has no claim on the seat yet.
    fn arrive_at_door(
        &mut self,
        claim: Option<ClaimId>,
        door: Vec3,
        vehicle: AgentId,
        context: &mut TaskContext,
    ) -> Step {
        let seconds = context.tuning::<BoardingTuning>().door;
        let is_inside = context.vehicles().seat().is_some();
        context.body().stand(None);
        let cue = match claim {
            _ if !context.vehicles().is_at_rest(vehicle) => {
                return Step::fail(Refused::Moving.name());
            }
            Some(claim) if self.at_once => return self.take_seat(claim, door, vehicle, context),
            Some(claim) => {
                self.phase = Phase::Opening(claim, door);
                if is_inside {
                    "change_seat"
                } else {
                    context.vehicles().open_door(vehicle);
                    "enter_vehicle"
                }
            }
            None => {
                context.vehicles().oust(vehicle, self.seat.unwrap_or(0));
                self.phase = Phase::Ousting(0);
                return Step::wait(if self.at_once { 0.1 } else { seconds });
            }
        };
        context.host().ask(Question::Play { cue: cue.into(), seconds });
        Step::wait(f32::INFINITY)
    }

    /// Puts the person in the seat, unless the vehicle has moved or the grant has been revoked.
    fn take_seat(
        &self,
        claim: ClaimId,
        door: Vec3,
        vehicle: AgentId,
        context: &mut TaskContext,
    ) -> Step {
        let was_inside = context.vehicles().seat().is_some();

        match (self.at_once || Self::path_to_door(door, vehicle, context).is_some())
            && context.vehicles().is_at_rest(vehicle)
        {
            true if context.vehicles().take(claim) => {
                if self.at_once {
                    context.vehicles().hand_body_to_game();
                }
                Step::succeed(if was_inside { "moved_seat" } else { "entered" })
            }
            true => Step::fail(Refused::Revoked.name()),
            false => Step::fail(Refused::Moving.name()),
        }
    }
}

impl Task for EnterVehicle {
    const NAME: &'static str = ENTER_VEHICLE;
    const STATE: &'static [&'static str] = &["phase"];
    const EXAMPLE: &'static str = r#"{"vehicle": "car", "seat": 1}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let Some(vehicle) = context.others().find(&self.vehicle) else {
            return Step::fail(Refused::Gone.name());
        };
        match (&mut self.phase, signal) {
            (_, Signal::Started) => match context.vehicles().seat() {
                Some(own) if own.vehicle != vehicle => Step::fail("in_another_vehicle"),
                Some(own) if self.seat.map_or(own.index > 0, |seat| seat == own.index) => {
                    Step::succeed("already_in_seat")
                }
                _ => self.reserve(vehicle, context),
            },
            (_, Signal::Granted(claim, door)) => {
                self.approach(Some(claim), door.position, vehicle, context)
            }
            (Phase::Reserving, Signal::Refused(_, Refused::Taken | Refused::Moving))
                if self.force =>
            {
                self.go_to_oust(0, vehicle, context)
            }
            (&mut Phase::HoldingUp(looks), Signal::Deadline) => {
                self.go_to_oust(looks, vehicle, context)
            }
            (Phase::Ousting(tries @ ..MAX_OUST_RETRIES), Signal::Refused(_, Refused::Taken)) => {
                *tries += 1;
                Step::wait(OUST_RETRY_INTERVAL)
            }
            (Phase::Ousting(_), Signal::Deadline) => self.reserve(vehicle, context),
            (_, Signal::Refused(_, reason) | Signal::Revoked(_, reason)) => {
                Step::fail(reason.name())
            }
            (&mut Phase::Approaching(claim, door, ref mut walk), signal) => {
                match walk.follow(&signal, context) {
                    Progress::Going(step) => step,
                    Progress::Arrived => match Self::path_to_door(door, vehicle, context) {
                        Some(way) => {
                            self.walk_round_vehicle(claim, door, way[1..].into(), vehicle, context)
                        }
                        None => Step::fail(Refused::Moving.name()),
                    },
                    Progress::Failed(reason) => Step::fail(reason),
                }
            }
            (Phase::Rounding(claim, door, corners), Signal::Moved(MoveEnd::Arrived))
            | (Phase::GivingWay(claim, door, corners), Signal::Deadline) => {
                let claim = *claim;
                let door = *door;
                let corners = std::mem::take(corners);
                self.walk_round_vehicle(claim, door, corners, vehicle, context)
            }
            (Phase::Rounding(..), Signal::Moved(end)) => Step::fail(end.name()),
            (Phase::Opening(..), Signal::Answered(_, Answer::Failed)) => Step::fail("door_blocked"),
            (&mut Phase::Opening(claim, door), Signal::Answered(..) | Signal::Unanswered(_)) => {
                self.take_seat(claim, door, vehicle, context)
            }
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Reserving | Phase::HoldingUp(_) => "reserving",
            Phase::Approaching(..) | Phase::Rounding(..) | Phase::GivingWay(..) => "approaching",
            Phase::Ousting(_) => "ousting",
            Phase::Opening(..) => "opening",
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        if self.force && self.seat.is_none() {
            Err("`force` needs a `seat`".into())
        } else {
            Ok(())
        }
    }
}
