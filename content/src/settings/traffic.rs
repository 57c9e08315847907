//! The settings for vehicle models, traffic, the police, buses and road restrictions.

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{Name, order::TaskSpec};

use super::Exclusion;
use crate::{
    condition::Condition,
    layout::{Point, points},
    task_schema::TaskSchema,
};

/// The size and the performance of a vehicle model. A figure that is left out is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Handling {
    /// The vehicle's length, in metres.
    pub length: f32,
    /// The vehicle's width, in metres.
    pub width: f32,
    /// The height up to which the vehicle blocks sight, in metres. For a car that is the bottom of its
    /// windows. With 0, it follows from the length.
    pub height: f32,
    /// The distance between the front and rear axles, in metres.
    pub wheelbase: f32,
    /// The vehicle's mass, in kilograms.
    pub mass: f32,
    /// The top speed, in kilometres an hour.
    pub top_speed_kmh: f32,
    /// The acceleration at full throttle, in metres a second squared.
    pub acceleration: f32,
    /// The deceleration under full braking, in metres a second squared.
    pub braking: f32,
    /// The angle of the front wheels at full lock, in degrees.
    pub steering: f32,
    /// The number of seats. The first seat is the driver's.
    pub seats: u16,
    /// How common the model is in traffic, relative to the other models.
    pub weight: f32,
    /// Whether the vehicle has a siren, and may box in and ram its target.
    pub police: bool,
}

/// Whether a vehicle with a given [`Handling`] can be driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HandlingState {
    /// The vehicle can be driven.
    Valid,
    /// Every figure is in range, but one that driving needs is 0.
    Incomplete,
    /// A figure is out of range.
    Invalid,
}

impl Handling {
    /// Returns the height up to which the vehicle blocks sight, in metres.
    #[doc(hidden)]
    pub fn opaque_height(&self) -> f32 {
        match (self.height, self.length) {
            (0.0, ..5.0) => 1.1,
            (0.0, ..8.0) => 2.2,
            (0.0, _) => 3.1,
            (height, _) => height,
        }
    }

    /// Returns the key, the value and the allowed range of each figure that is out of range.
    pub(crate) fn out_of_range_figures(
        &self,
    ) -> impl Iterator<Item = (&'static str, f32, [f32; 2])> {
        [
            ("length", self.length, [1.0, 20.0]),
            ("width", self.width, [0.5, 3.0]),
            ("height", self.height, [0.0, 6.0]),
            ("wheelbase", self.wheelbase, [0.0, self.length]),
            ("mass", self.mass, [0.0, 1e5]),
            ("top_speed_kmh", self.top_speed_kmh, [0.0, 400.0]),
            ("acceleration", self.acceleration, [0.0, 20.0]),
            ("braking", self.braking, [0.0, 20.0]),
            ("steering", self.steering, [0.0, 70.0]),
            ("seats", self.seats.into(), [1.0, 64.0]),
            ("weight", self.weight, [0.0, 1e6]),
        ]
        .into_iter()
        .filter(|(_, value, [least, most])| !(least..=most).contains(&value))
    }

    /// Checks whether the figures are in range, and complete enough for driving.
    pub fn state(&self) -> HandlingState {
        match [
            self.wheelbase,
            self.mass,
            self.top_speed_kmh,
            self.acceleration,
            self.braking,
            self.steering,
        ]
        .contains(&0.0)
        {
            _ if self.out_of_range_figures().next().is_some() => HandlingState::Invalid,
            true => HandlingState::Incomplete,
            false => HandlingState::Valid,
        }
    }
}

/// How many vehicles there are, and how they are driven.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TrafficSettings {
    pub vehicles: u32,
    pub limit: u32,
    pub near_budget: u32,
    pub headway: f32,
    pub gap: f32,
    pub acceleration: f32,
    pub braking: f32,
    pub spread: f32,
    pub margin: f32,
    pub push_in_after: f32,
    pub reroute_after: f32,
    pub squeeze_after: f32,
    pub remove_after: f32,
    pub horn_after: f32,
    pub abandoned_after: f32,
    pub parking_radius: f32,
    pub fright: f32,
    pub haste: f32,
    pub weapon: String,
    pub horn: String,
    /// The kind of stimulus that makes people dive from a vehicle that comes at them.
    pub near_miss: String,
    #[schemars(with = "TaskSchema")]
    pub aboard: TaskSpec,
    pub crews: bool,
    pub passengers: f32,
    pub crew_waits: [f32; 2],
    pub parked: f32,
    pub parked_within: f32,
    pub parked_limit: u32,
}

/// Wanted levels, and how police vehicles pursue a target.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PoliceSettings {
    pub contain_from: u8,
    pub ram_from: u8,
    pub siren_from: u8,
    pub close: f32,
    pub distance: f32,
    pub lose_beyond: f32,
    pub hold: f32,
    pub petty: u8,
    pub grave: u8,
    pub escalate_after: f32,
    pub lapse_after: f32,
    pub patrols: u32,
    pub respond_within: f32,
    pub stay: f32,
    pub sight: f32,
    pub search_speed: f32,
    pub search_radius: f32,
    pub extra_patrols: [u32; 5],
    pub dispatch: bool,
    pub vehicle: Name,
    pub dispatch_within: [f32; 2],
    pub dispatch_limit: u32,
    pub officer: Name,
    pub arrests: bool,
    pub fight_from: u8,
    pub get_out_within: f32,
    pub roadblock_from: u8,
    pub roadblock_ahead: [f32; 2],
    pub roadblock_for: f32,
}

/// The settings that apply to every bus line.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BusSettings {
    pub run: bool,
    pub vehicle: Name,
    pub small_vehicle: Name,
    pub dwell: f32,
    pub longest_stop: f32,
}

/// A bus line in one direction.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BusLine {
    /// The names of the places at which the buses stop, in order. A circular line ends with its first stop.
    pub stops: Vec<String>,
    /// The simulated seconds between two buses.
    #[serde(default = "ten_minutes")]
    pub headway: f32,
    /// The model of vehicle that serves the line. By default it is the one in `[buses]` that suits its roads.
    pub vehicle: Option<Name>,
    /// Buses set off only while this condition holds.
    pub when: Option<Condition>,
}

fn ten_minutes() -> f32 {
    600.0
}

/// What a collision does to two vehicles and to the people in them.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CrashSettings {
    pub harmless: f32,
    pub wrecks_at: f32,
    pub injury: f32,
    pub stimulus: String,
}

/// An area in which lanes have a lower speed limit, or are closed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Restriction {
    /// The area's corners, in order round it. The restriction covers every lane that runs through
    /// the area, on any level.
    #[serde(deserialize_with = "points")]
    #[schemars(with = "Vec<Point>")]
    pub outline: Vec<Vec3>,
    /// The speed limit, in kilometres an hour. The default of 0 closes the lanes.
    #[serde(default)]
    pub speed_kmh: f32,
    /// The restriction is active only while this condition holds.
    pub when: Option<Condition>,
}

impl Restriction {
    /// Checks the speed limit and the outline.
    pub fn check(&self) -> Result<(), String> {
        if !(0.0..=400.0).contains(&self.speed_kmh) {
            return Err(format!("speed_kmh {} is not from 0 to 400", self.speed_kmh));
        }
        Exclusion { outline: self.outline.clone(), height: None, when: None }.check()
    }
}
