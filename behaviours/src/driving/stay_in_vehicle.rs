//! The task `stay_in_vehicle`: a frightened person in a vehicle drives away if it is the driver,
//! and otherwise ducks. From a threat that is close ahead, a driver first backs away and turns round.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{
    DriveSpec, Places, Signal, Step, Task, TaskContext, Tuning, VehicleNews,
};
use townsfolk_content::optional_point;
use townsfolk_messages::{driving::Manoeuvre, motion::Posture};

use super::drive::Drive;
use crate::{
    checks::{position, up_to},
    fear::{flee_tuning::FleeTuning, threat::threat_position},
};

/// A threat is ahead if the cosine of its angle from the vehicle's heading is above this.
const AHEAD: f32 = 0.8;
/// A threat within this many metres of the driver is at the vehicle, and not ahead of it.
const TOUCHING: f32 = 3.0;
/// The most seconds that a driver spends on backing away, or on turning round.
const LONGEST_MANOEUVRE: f32 = 15.0;

/// The settings in `[task.stay_in_vehicle]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StayInVehicleTuning {
    /// A driver backs away from a threat that is ahead, within this many metres.
    reverse_within: f32,
    /// How long the driver backs away, in seconds.
    reverse: f32,
}

impl Tuning for StayInVehicleTuning {
    const NAME: &'static str = StayInVehicle::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("reverse_within", self.reverse_within, 1e6).and(up_to(
            "reverse",
            self.reverse,
            LONGEST_MANOEUVRE,
        ))
    }
}

/// Responds to a threat without leaving the vehicle.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StayInVehicle {
    /// The position of the threat. By default it is the source of the interrupt that the task
    /// responds to.
    #[serde(deserialize_with = "optional_point")]
    from: Option<Vec3>,
    /// The manoeuvre that the driver is making before it flees.
    manoeuvre: Option<Manoeuvre>,
}

impl StayInVehicle {
    pub fn from(threat: Vec3) -> Self {
        Self { from: Some(threat), manoeuvre: None }
    }

    /// Makes a manoeuvre, or with `None` drives away.
    fn drive(&mut self, manoeuvre: Option<Manoeuvre>, context: &mut TaskContext) -> Step {
        self.manoeuvre = manoeuvre;
        let mut spec = DriveSpec::default();
        if manoeuvre.is_some() {
            spec.manoeuvre = manoeuvre;
            spec.seconds = Some(context.tuning::<StayInVehicleTuning>().reverse);
            return Step::run(Drive(spec)).within(LONGEST_MANOEUVRE);
        }
        spec.flee = Some(threat_position(self.from, context));
        spec.seconds = Some(context.tuning::<FleeTuning>().longest / 2.0);
        Step::run(Drive(spec))
    }

    fn is_threat_close_ahead(&self, context: &mut TaskContext) -> bool {
        let apart = (threat_position(self.from, context) - context.body().position()).truncate();
        let within = context.tuning::<StayInVehicleTuning>().reverse_within;
        (TOUCHING..within).contains(&apart.length())
            && apart.normalize().dot(Vec2::from_angle(context.body().heading())) > AHEAD
    }
}

impl Task for StayInVehicle {
    const NAME: &'static str = "stay_in_vehicle";
    const STATE: &'static [&'static str] = &["manoeuvre"];
    const EXAMPLE: &'static str = r#"{"from": [-4, 0]}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let seconds = context.tuning::<FleeTuning>().longest / 2.0;
        match (signal, context.vehicles().seat()) {
            (Signal::Started | Signal::Vehicle(VehicleNews::Unseated), None) => {
                Step::fail("not_in_vehicle")
            }
            (Signal::Started, Some(seat)) if seat.index == 0 => {
                let backs_away = self.is_threat_close_ahead(context);
                self.drive(backs_away.then_some(Manoeuvre::Reverse), context)
            }
            (Signal::ChildEnded(_) | Signal::Deadline, Some(_)) if self.manoeuvre.is_some() => {
                let has_backed_away = self.manoeuvre == Some(Manoeuvre::Reverse);
                self.drive(has_backed_away.then_some(Manoeuvre::TurnRound), context)
            }
            (Signal::Started, _) => {
                context.body().pose(Posture::Crouched, None);
                Step::wait(seconds)
            }
            (Signal::Deadline, _) => Step::succeed("calmed"),
            _ => Step::keep_waiting(),
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        position(self.from)
    }
}
