//! The task `crew`: the behaviour of a driver or a passenger whom the town has put in a vehicle. The vehicle
//! does the driving. The person goes back to its seat after a fright, and now and then parks and walks off.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{CREW, Places, Signal, Step, Task, TaskContext, Tuning, VehicleNews};
use townsfolk_messages::{AgentId, driving::Ending, intent::Gait, vehicle::DRIVER_SEAT};

use super::drive::Drive;
use crate::{
    boarding::{enter_vehicle::EnterVehicle, leave_vehicle::LeaveVehicle},
    checks::{duration, up_to},
    movement::go_to::GoTo,
};

/// The seconds between a seated person's looks at its vehicle.
const POLL_INTERVAL: f32 = 1.0;
/// The seconds that a vehicle needs to learn of a new member of its crew.
const SETTLING_IN: f32 = 0.2;
/// The most seconds that a driver spends on parking.
const LONGEST_PARKING: f32 = 90.0;
/// The most seconds that a person spends on getting off the road.
const LONGEST_STEPPING_CLEAR: f32 = 20.0;
/// How often in a row a person tries to get back in.
const MAX_ATTEMPTS: u8 = 3;

/// The settings in `[task.crew]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CrewTuning {
    /// The mean seconds for which a driver drives before it parks, or 0 if it never does.
    parks_after: f32,
    /// A person goes back to its vehicle from within this many metres.
    returns_within: f32,
}

impl Tuning for CrewTuning {
    const NAME: &'static str = Crew::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        duration(self.parks_after).and(up_to("returns_within", self.returns_within, 1e6))
    }
}

/// Serves in a vehicle's crew. It succeeds once the person has left the crew.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crew {
    /// The vehicle's name or id.
    vehicle: String,
    #[serde(default)]
    phase: Phase,
}

/// What a member of a crew is doing.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Riding,
    /// Going back to the seat, with the number of the attempt.
    Returning(u8),
    Parking,
    /// Getting out for good.
    Leaving,
    /// Walking from the door to the pavement.
    SteppingClear,
}

impl Crew {
    fn decide(&mut self, vehicle: AgentId, context: &mut TaskContext) -> Option<Step> {
        let own_seat = context.crew().seat_in(vehicle);
        let attempts = if let Phase::Returning(attempts) = self.phase { attempts } else { 0 };
        let (phase, step) = match (context.vehicles().seat(), own_seat) {
            (Some(seat), _) if seat.vehicle != vehicle => return None,
            (Some(_), None) => (Phase::Leaving, Step::run(LeaveVehicle::default())),
            (Some(seat), Some(_)) => Self::ride(seat.index, context),
            (None, Some(seat)) if attempts < MAX_ATTEMPTS && is_near(vehicle, context) => {
                let entry = EnterVehicle::new(vehicle, Some(seat), Some(Gait::Jog));
                (Phase::Returning(attempts + 1), Step::run(entry))
            }
            (None, _) => return None,
        };
        self.phase = phase;
        Some(step)
    }

    fn ride(seat: u16, context: &mut TaskContext) -> (Phase, Step) {
        let parks_after = context.tuning::<CrewTuning>().parks_after;
        if seat == DRIVER_SEAT
            && parks_after > 0.0
            && context.random().chance(POLL_INTERVAL / parks_after)
            && let Some(bay) = context.crew().bay_ahead()
        {
            return (
                Phase::Parking,
                Step::run(Drive::to(bay, Ending::Park)).within(LONGEST_PARKING),
            );
        }
        context.crew().become_a_stand_in_if_far();
        (Phase::Riding, Step::wait(POLL_INTERVAL))
    }
}

fn is_near(vehicle: AgentId, context: &mut TaskContext) -> bool {
    let here = context.body().position();
    let within = context.tuning::<CrewTuning>().returns_within;
    context.vehicles().motion(vehicle).is_some_and(|[there, _]| here.distance(there) <= within)
}

impl Task for Crew {
    const NAME: &'static str = CREW;
    const STATE: &'static [&'static str] = &["phase"];
    const EXAMPLE: &'static str = r#"{"vehicle": "car"}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let vehicle = context.others().find(&self.vehicle);
        let step = match (self.phase, signal) {
            (_, Signal::Started) => Some(Step::wait(SETTLING_IN)),
            (Phase::Parking, Signal::ChildEnded(exit)) if exit.succeeded() => {
                self.phase = Phase::Leaving;
                Some(Step::run(LeaveVehicle::default()))
            }
            (Phase::Leaving, Signal::ChildEnded(exit)) if exit.succeeded() => {
                self.phase = Phase::SteppingClear;
                let here = context.body().position();
                let pavement = context.ways().nearest_ground(here);
                Some(Step::run(GoTo::position(pavement)).within(LONGEST_STEPPING_CLEAR))
            }
            (Phase::SteppingClear, Signal::ChildEnded(_)) => None,
            (_, Signal::ChildEnded(_)) => Some(Step::wait(POLL_INTERVAL)),
            (_, Signal::Deadline) | (Phase::Riding, Signal::Vehicle(VehicleNews::Unseated)) => {
                vehicle.and_then(|it| self.decide(it, context))
            }
            _ => Some(Step::keep_waiting()),
        };
        step.unwrap_or_else(|| {
            context.crew().leave(vehicle);
            Step::succeed("left")
        })
    }

    fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Riding => "riding",
            Phase::Returning(_) => "returning",
            Phase::Parking => "parking",
            Phase::Leaving | Phase::SteppingClear => "leaving",
        }
    }
}
