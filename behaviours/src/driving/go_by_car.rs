//! The task `go_by_car`: a whole trip. The person walks to a vehicle of its own, drives, parks near
//! its destination, and gets out.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::RoutineTuning;
use townsfolk_actors::task::{Destination, Places, Signal, Step, Task, TaskContext};
use townsfolk_messages::driving::{DriveEnd, Ending};

use super::drive::Drive;
use crate::boarding::{enter_vehicle::EnterVehicle, leave_vehicle::LeaveVehicle};

/// How long to wait for a requested vehicle to appear, in seconds.
const FETCH_SECONDS: f32 = 2.5;

/// Travels to a destination by car.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GoByCar {
    to: Destination,
    #[serde(default)]
    phase: Phase,
}

/// The steps of a trip by car.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Starting,
    /// Waiting for a vehicle, which will appear within this many metres.
    Fetching(f32),
    Boarding,
    Driving(Ending),
    /// Getting out. If the drive failed, this holds the reason with which the task will fail.
    Leaving(Option<String>),
}

impl GoByCar {
    pub fn to(position: Vec3) -> Self {
        Self { to: position.into(), phase: Phase::Starting }
    }
}

impl Task for GoByCar {
    const NAME: &'static str = "go_by_car";
    const STATE: &'static [&'static str] = &["phase"];
    const EXAMPLE: &'static str = r#"{"to": [10, -8]}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let Ok(to) = self.to.find(context.places()) else { return Step::fail("gone") };
        let driving = |end| (Phase::Driving(end), Step::run(Drive::to(to, end)));
        let (phase, step) = match (self.phase.clone(), signal) {
            (_, Signal::Started)
                if context.vehicles().seat().is_some_and(|seat| seat.index == 0) =>
            {
                driving(Ending::Park)
            }
            (_, Signal::Started) => {
                let model = context.tuning::<RoutineTuning>().vehicle;
                (Phase::Fetching(context.vehicles().fetch(&model, to)), Step::wait(FETCH_SECONDS))
            }
            (Phase::Fetching(radius), Signal::Deadline) => {
                match context.vehicles().nearest_empty(radius, false) {
                    Some(own) => (Phase::Boarding, Step::run(EnterVehicle::as_driver(own))),
                    None => return Step::fail("no_vehicle"),
                }
            }
            (Phase::Boarding, Signal::ChildEnded(exit)) if exit.succeeded() => {
                driving(Ending::Park)
            }
            (Phase::Driving(Ending::Park), Signal::ChildEnded(exit))
                if exit.reason == DriveEnd::NoParking.name() =>
            {
                driving(Ending::PullOver)
            }
            (Phase::Driving(_), Signal::ChildEnded(exit)) => {
                let failure = (!exit.succeeded()).then(|| exit.reason.to_string());
                (Phase::Leaving(failure), Step::run(LeaveVehicle::default()))
            }
            (Phase::Leaving(failure), Signal::ChildEnded(exit)) if exit.succeeded() => {
                return failure.map_or_else(|| Step::succeed("arrived"), Step::fail);
            }
            _ => return Step::keep_waiting(),
        };
        self.phase = phase;
        step
    }

    fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Starting | Phase::Fetching(_) => "fetching",
            Phase::Boarding => "boarding",
            Phase::Driving(_) => "driving",
            Phase::Leaving(_) => "leaving",
        }
    }

    fn check(&self, places: Places) -> Result<(), String> {
        self.to.find(places).map(drop)
    }

    fn resume(&self) -> Option<Self> {
        Some(Self { to: self.to.clone(), phase: Phase::Starting })
    }
}
