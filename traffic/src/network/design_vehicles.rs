//! The two design vehicles for which the network is laid out, and how a body sits on its path.
//!
//! A road engineer checks a layout against a *design vehicle*, which is as large as any that will
//! use it. Here one stands for cars and vans, and one for buses and lorries.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::{Handling, Settings};

/// A vehicle of at least this many metres counts as long.
const LONG_FROM: f32 = 7.0;
/// The most metres by which a vehicle's centre cuts a bend. A long vehicle swings wide to keep to
/// it.
const MAX_CORNER_CUT: f32 = 1.0;
/// The steepest sideways move of an ordinary and of a long vehicle, in metres for each metre ahead.
const STEEPEST_SHIFT: [f32; 2] = [0.5, 0.25];
/// The wheelbase that lane changes are planned for, of an ordinary and of a long vehicle, in
/// metres.
const WHEELBASE: [f32; 2] = [3.5, 7.0];

/// The size class of a vehicle. As a number, it indexes the tables that differ by class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SizeClass {
    Ordinary,
    Long,
}

impl SizeClass {
    pub const ALL: [Self; 2] = [Self::Ordinary, Self::Long];

    pub fn of(handling: &Handling) -> Self {
        if handling.length >= LONG_FROM { Self::Long } else { Self::Ordinary }
    }

    /// Returns the metres by which the rear axle of such a vehicle may trail the front one.
    pub fn wheelbase(self) -> f32 {
        WHEELBASE[self as usize]
    }

    /// Returns the fewest metres of road in which such a vehicle moves `sideways` metres across it.
    pub fn shortest_shift(self, sideways: f32) -> f32 {
        sideways.abs() / STEEPEST_SHIFT[self as usize]
    }
}

/// The measurements of a design vehicle, in metres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DesignVehicle {
    pub length: f32,
    pub width: f32,
    pub wheelbase: f32,
}

impl DesignVehicle {
    /// Returns, for each size class, a vehicle that is as large as any of the world's models that
    /// can be driven. The long one is at least as large as the ordinary one.
    pub fn for_each_class(settings: &Settings) -> [Self; 2] {
        let mut largest = Self { length: 4.0, width: 1.5, wheelbase: 2.0 };
        SizeClass::ALL.map(|class| {
            let models = settings.vehicle.values();
            for model in models.filter(|it| it.wheelbase > 0.0 && SizeClass::of(it) == class) {
                largest.length = largest.length.max(model.length);
                largest.width = largest.width.max(model.width);
                largest.wheelbase = largest.wheelbase.max(model.wheelbase);
            }
            largest
        })
    }
}

/// Returns the centre and the direction of a body whose axles are at two points of a path.
/// `path_middle` gives the point of the path that is half-way between them.
#[inline(always)]
pub fn pose_on_path(
    [rear, front]: [Vec3; 2],
    wheelbase: f32,
    path_middle: impl FnOnce() -> Vec3,
) -> (Vec3, Vec2) {
    let centre = rear.midpoint(front);
    let facing = (front - rear).truncate().normalize_or(Vec2::X);
    // The path can be no farther from the chord than if it had one corner, at its middle.
    let slack = wheelbase * wheelbase - front.distance_squared(rear);
    if slack <= 4.0 * MAX_CORNER_CUT * MAX_CORNER_CUT {
        return (centre, facing);
    }
    let middle = path_middle();
    (middle + (centre - middle).clamp_length_max(MAX_CORNER_CUT), facing)
}
