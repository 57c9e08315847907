//! The places that people use.

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::point;
use crate::layout::Point;

/// Metres between neighbouring seats: a seated adult's shoulders and a little more.
const SEAT_SPACING: f32 = 0.6;

/// A row of scenario points with one owner, such as a bench and its seats.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PlaceDef {
    /// Unique in the world.
    pub name: String,
    /// A key of the `scenario` settings.
    pub kind: String,
    /// The middle of the row.
    #[serde(deserialize_with = "point")]
    #[schemars(with = "Point")]
    pub at: Vec3,
    /// Degrees anticlockwise from east. Without it, the place faces the nearest way.
    pub facing: Option<f32>,
    /// How many people it takes, side by side: 1 to 256.
    #[serde(default = "one")]
    pub seats: u16,
    /// A name under which it is switched off and on with others.
    pub group: Option<String>,
    /// The tag of those whom it is for, in place of its kind's.
    #[serde(rename = "for")]
    pub users: Option<String>,
    /// Another place, which is open only while someone is at this one, as a stall is with its keeper.
    pub opens: Option<String>,
    /// Points after `at`, through which a spline makes it a patrol. One that ends at `at` is a loop.
    #[serde(default, deserialize_with = "super::points")]
    #[schemars(with = "Vec<Point>")]
    pub path: Vec<Vec3>,
}

impl PlaceDef {
    /// A place with one seat that faces the nearest way.
    pub fn new(name: impl Into<String>, kind: impl Into<String>, at: Vec3) -> Self {
        Self {
            name: name.into(),
            kind: kind.into(),
            at,
            facing: None,
            seats: 1,
            group: None,
            users: None,
            opens: None,
            path: Vec::new(),
        }
    }

    /// The position of each seat, side by side for someone facing `heading` radians.
    pub fn seat_positions(&self, heading: f32) -> impl Iterator<Item = Vec3> + use<> {
        let along = Vec3::new(-heading.sin(), heading.cos(), 0.0) * SEAT_SPACING;
        let first = self.at - along * f32::from(self.seats - 1) / 2.0;
        (0..self.seats).map(move |seat| first + along * f32::from(seat))
    }
}

fn one() -> u16 {
    1
}
