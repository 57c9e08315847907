//! The parameters of a drive, as content and orders give them to a driver or to a vehicle.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{MAX_DURATION, check_position, optional_point};
use townsfolk_messages::{
    driving::{Ending, Manoeuvre},
    vehicle::{DriveGoal, DriveOrder, DrivePlan, MAX_WANTED_LEVEL},
};

use super::{Destination, Others, Places};
use crate::turn::TurnContext;

/// The factors on the speed limits that a drive may ask for.
const HASTE_RANGE: std::ops::RangeInclusive<f32> = 0.1..=5.0;
/// Metres to the left of a vehicle at which another drives beside it, by default.
const DEFAULT_SIDE_OFFSET: f32 = 3.2;

/// The parameters of the task `drive`.
///
/// Give at most one of `to`, `flee`, `pursue`, `alongside` and `manoeuvre`. With none of them, the
/// vehicle cruises.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DriveSpec {
    /// The destination to drive to.
    pub to: Option<Destination>,
    /// What the vehicle does when it reaches `to`.
    pub end: Option<Ending>,
    /// A position to get away from.
    #[serde(deserialize_with = "optional_point")]
    pub flee: Option<Vec3>,
    /// The name or id of a vehicle or a person to pursue.
    pub pursue: Option<String>,
    /// The wanted level of the target of `pursue`, from 0 to 5. The default is 1.
    pub wanted: Option<u8>,
    /// The name or id of a vehicle to drive beside.
    pub alongside: Option<String>,
    /// Metres to the left of that vehicle at which to drive. A negative number is to its right.
    pub aside: Option<f32>,
    /// A manoeuvre to make on the spot.
    pub manoeuvre: Option<Manoeuvre>,
    /// The seconds after which the drive or the manoeuvre is done.
    pub seconds: Option<f32>,
    /// A factor on the speed limits, from 0.1 to 5.
    pub haste: Option<f32>,
    /// Whether a police vehicle sounds its siren.
    pub siren: Option<bool>,
}

impl DriveSpec {
    /// Checks that the parameters go together, are in range, and name a place that exists.
    pub fn check(&self, places: Places) -> Result<(), String> {
        let goals = [
            self.to.is_some(),
            self.flee.is_some(),
            self.pursue.is_some(),
            self.alongside.is_some(),
            self.manoeuvre.is_some(),
        ];
        let problems = [
            (
                goals.iter().filter(|&&it| it).count() > 1,
                "give only one of `to`, `flee`, `pursue`, `alongside` and `manoeuvre`",
            ),
            (self.end.is_some() && self.to.is_none(), "`end` goes with `to`"),
            (
                self.wanted.is_some_and(|level| level > MAX_WANTED_LEVEL || self.pursue.is_none()),
                "`wanted` goes with `pursue`, and is from 0 to 5",
            ),
            (
                self.aside.is_some_and(|metres| {
                    !(2.0..=50.0).contains(&metres.abs()) || self.alongside.is_none()
                }),
                "`aside` goes with `alongside`, and is from 2 to 50 either way",
            ),
            (
                self.seconds.is_some_and(|seconds| !(0.0..=MAX_DURATION).contains(&seconds)),
                "`seconds` is not from 0 to a year",
            ),
            (
                self.haste.is_some_and(|haste| !HASTE_RANGE.contains(&haste)),
                "`haste` is not from 0.1 to 5",
            ),
        ];
        problems.into_iter().find(|it| it.0).map_or(Ok(()), |it| Err(it.1.to_owned()))?;
        self.flee.map_or(Ok(()), check_position)?;
        self.to.iter().try_for_each(|to| to.find(places).map(drop))
    }

    /// Looks up the names and fills in the defaults. Returns `None` if the destination or the
    /// target is gone.
    pub(crate) fn to_drive_order(&self, turn: &mut TurnContext) -> Option<DriveOrder> {
        let static_data = turn.static_data.clone();
        let others = Others(turn);
        let plan = match self {
            Self { to: Some(to), .. } => DrivePlan::Go(DriveGoal::To(
                to.find(Places::new(&static_data.world)).ok()?,
                self.end.unwrap_or_default(),
            )),
            &Self { flee: Some(from), .. } => DrivePlan::Go(DriveGoal::Flee(from)),
            Self { pursue: Some(name), .. } => DrivePlan::Pursue {
                target: others.find(name)?,
                wanted_level: self.wanted.unwrap_or(1),
            },
            Self { alongside: Some(name), .. } => DrivePlan::Alongside {
                target: others.find(name)?,
                offset_left: self.aside.unwrap_or(DEFAULT_SIDE_OFFSET),
            },
            &Self { manoeuvre: Some(manoeuvre), .. } => {
                let usual_seconds = if manoeuvre == Manoeuvre::Stop { 0.0 } else { 1.0 };
                DrivePlan::Go(DriveGoal::Manoeuvre(
                    manoeuvre,
                    self.seconds.unwrap_or(usual_seconds),
                ))
            }
            _ => DrivePlan::Go(DriveGoal::Cruise),
        };
        let is_urgent = self.flee.is_some()
            || self.alongside.is_some()
            || self.pursue.is_some() && self.wanted != Some(0);
        let settings = &static_data.world.settings;
        let usual_speed_factor = if is_urgent { settings.traffic.haste } else { 1.0 };
        let calls_for_siren = match plan {
            DrivePlan::Pursue { wanted_level, .. } => wanted_level >= settings.police.siren_from,
            _ => false,
        };
        Some(DriveOrder {
            plan,
            speed_factor: self.haste.unwrap_or(usual_speed_factor),
            siren: self.siren.unwrap_or(calls_for_siren),
            seconds: self.seconds.filter(|_| self.manoeuvre.is_none()),
        })
    }
}
