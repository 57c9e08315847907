//! Where things are: the ways that people walk, and the places that they use.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{ContentError, check_agent_name, settings::within};

/// Metres from the origin along any axis. Out there an `f32` still resolves 2 mm.
pub const EXTENT: f32 = 32_000.0;
/// Metres between neighbouring seats: a seated adult's shoulders and a little more.
const SEAT_SPACING: f32 = 0.6;
const MAX_SEATS: u16 = 256;

/// Says what is wrong with a position that is not finite or lies outside every world.
pub fn check_position(position: Vec3) -> Result<(), String> {
    if !position.is_finite() {
        Err(format!("position {position} is not a finite number"))
    } else if position.abs().max_element() > EXTENT {
        Err(format!("position {position} is more than {EXTENT} m from the origin"))
    } else {
        Ok(())
    }
}

/// A line that people walk along. Ways join wherever they share a point.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WayDef {
    #[serde(deserialize_with = "points")]
    pub points: Vec<Vec3>,
    pub width: f32,
}

impl WayDef {
    pub(crate) fn check(&self, index: usize) -> Result<(), ContentError> {
        let subject = format!("way {}", index + 1);
        within(&format!("{subject}, width"), self.width, 0.5, 100.0)?;
        if self.points.len() < 2 {
            return Err(ContentError::new(subject, "it needs at least two points"));
        }
        let checked = self.points.iter().copied().try_for_each(check_position);
        checked.map_err(|problem| ContentError::new(subject, problem))
    }
}

/// A row of scenario points with one owner, such as a bench and its seats.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlaceDef {
    pub name: String,
    /// A key of the `scenario` settings.
    pub kind: String,
    #[serde(deserialize_with = "point")]
    pub at: Vec3,
    /// Degrees anticlockwise from east. Without it, the place faces the nearest way.
    pub facing: Option<f32>,
    #[serde(default = "one")]
    pub seats: u16,
}

impl PlaceDef {
    /// The position of each seat, side by side for someone facing `heading` radians.
    pub fn seat_positions(&self, heading: f32) -> impl Iterator<Item = Vec3> + use<> {
        let along = Vec3::new(-heading.sin(), heading.cos(), 0.0) * SEAT_SPACING;
        let first = self.at - along * f32::from(self.seats - 1) / 2.0;
        (0..self.seats).map(move |seat| first + along * f32::from(seat))
    }

    pub(crate) fn check(&self) -> Result<(), ContentError> {
        let subject = format!("place `{}`", self.name);
        check_agent_name("place", &self.name)
            .map_err(|problem| ContentError::new(format!("place at {}", self.at), problem))?;
        within(&format!("{subject}, seats"), self.seats, 1, MAX_SEATS)?;
        within(&format!("{subject}, facing"), self.facing.unwrap_or(0.0), -360.0, 360.0)?;
        check_position(self.at).map_err(|problem| ContentError::new(subject, problem))
    }
}

fn one() -> u16 {
    1
}

/// A position written `[x, y]` or `[x, y, z]`.
#[derive(Deserialize)]
#[serde(try_from = "Vec<f32>")]
struct Point(Vec3);

impl TryFrom<Vec<f32>> for Point {
    type Error = &'static str;

    fn try_from(numbers: Vec<f32>) -> Result<Self, Self::Error> {
        match numbers[..] {
            [x, y] => Ok(Self(Vec3::new(x, y, 0.0))),
            [x, y, z] => Ok(Self(Vec3::new(x, y, z))),
            _ => Err("a position is [x, y] or [x, y, z]"),
        }
    }
}

/// Reads a position whose height may be left out.
pub fn point<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec3, D::Error> {
    Ok(Point::deserialize(deserializer)?.0)
}

/// Reads a position that may be null, and whose height may be left out.
pub fn optional_point<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec3>, D::Error> {
    Ok(Option::<Point>::deserialize(deserializer)?.map(|point| point.0))
}

fn points<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Vec3>, D::Error> {
    Ok(Vec::<Point>::deserialize(deserializer)?.into_iter().map(|point| point.0).collect())
}
