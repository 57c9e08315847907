//! The settings of built-in tasks that the runtime reads too, for people and vehicles that run no task.

use serde::Deserialize;
use townsfolk_content::MAX_DURATION;

use super::{ENTER_VEHICLE, Places, ROUTINE, Tuning};

/// Refuses a value that is outside the range from 0 to `most`. An absent value is accepted.
pub fn up_to(name: &str, value: impl Into<Option<f32>>, most: f32) -> Result<(), String> {
    match value.into().filter(|value| !(0.0..=most).contains(value)) {
        Some(value) => {
            Err(format!("{name}: {value} is not from 0 to {most}; write a number in that range"))
        }
        None => Ok(()),
    }
}

/// The settings in `[task.routine]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RoutineTuning {
    /// A place is claimed only from within this many metres. The person first walks towards one
    /// that is farther off.
    pub claim_within: f32,
    /// How long a person waits for others to make up a gathering, in seconds.
    pub company: f32,
    /// The share of people who drive on a long trip, in a town that has traffic.
    pub drives: f32,
    /// The straight distance beyond which they do, in metres.
    pub drive_beyond: f32,
    /// The model of vehicle that those people drive.
    pub vehicle: String,
    /// The share of people who take a bus on a long trip.
    pub rides: f32,
    /// The straight distance beyond which they do, in metres.
    pub ride_beyond: f32,
    /// The greatest share of a trip by bus that is on foot.
    pub ride_walk: f32,
    pub unloaded_speeds: UnloadedSpeeds,
}

/// The speeds from door to door of people who are unloaded, in metres a second.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UnloadedSpeeds {
    pub car: f32,
    pub bus: f32,
}

impl Tuning for RoutineTuning {
    const NAME: &'static str = ROUTINE;

    fn check(&self, places: Places) -> Result<(), String> {
        let UnloadedSpeeds { car, bus } = self.unloaded_speeds;
        if ![car, bus].iter().all(|speed| (0.1..=100.0).contains(speed)) {
            return Err("unloaded_speeds: write speeds from 0.1 to 100".into());
        }
        up_to("drives", self.drives, 1.0)?;
        up_to("rides", self.rides, 1.0)?;
        up_to("ride_walk", self.ride_walk, 10.0)?;
        up_to("drive_beyond", self.drive_beyond, 1e6)?;
        up_to("ride_beyond", self.ride_beyond, 1e6)?;
        up_to("claim_within", self.claim_within, 1e6)?;
        up_to("seconds", self.company, MAX_DURATION)?;
        places.check_vehicle(&self.vehicle)
    }
}

/// The settings in `[task.enter_vehicle]`, which also apply to getting out.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoardingTuning {
    /// How long it takes to open a door and get in or out, in seconds.
    pub door: f32,
    /// How long to allow for the walk to the door, or for the vehicle to stop, in seconds.
    pub patience: f32,
}

impl Tuning for BoardingTuning {
    const NAME: &'static str = ENTER_VEHICLE;

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("seconds", self.door, MAX_DURATION).and(up_to("seconds", self.patience, MAX_DURATION))
    }
}
