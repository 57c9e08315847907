//! Where a vehicle's seats and doors are.

use glam::{Vec2, Vec3};
use townsfolk_content::{Handling, Side};
use townsfolk_world::outline::VehicleOutline;

/// The metres from a vehicle's side at which a person stands to use a door.
const DOOR_STANDOFF: f32 = 0.55;
/// Half of a person's width, in metres.
const SHOULDER: f32 = 0.3;
/// The side of the square that an open door sweeps, in metres.
const DOOR_SWEEP: f32 = 1.0;

/// The seats of a model. They are in pairs from the front, and the driver's is away from the kerb.
#[derive(Clone, Copy)]
pub struct SeatLayout<'a> {
    pub handling: &'a Handling,
    pub drive_on: Side,
}

impl SeatLayout<'_> {
    /// Returns the metres by which a seat is ahead of the centre, and 1 if it is on the left or
    /// else -1.
    fn place(&self, seat: u16) -> (f32, f32) {
        let rows = f32::from(self.handling.seats.div_ceil(2));
        let ahead =
            (self.handling.length - 3.0).max(0.0) * (0.5 - (f32::from(seat / 2) + 0.5) / rows);
        (ahead, if seat.is_multiple_of(2) == (self.drive_on == Side::Left) { -1.0 } else { 1.0 })
    }

    pub fn seat(&self, body: VehicleOutline, seat: u16) -> Vec3 {
        let (ahead, side) = self.place(seat);
        body.point(ahead, side * body.half.y / 2.0)
    }

    /// Returns where a person stands to get into a seat.
    pub fn door(&self, body: VehicleOutline, seat: u16) -> Vec3 {
        let (ahead, side) = self.place(seat);
        // The two of a rear row use one door, and do not stand on one spot outside it.
        let back = if seat >= 2 && seat % 2 == 1 { 2.0 * SHOULDER } else { 0.0 };
        body.point(ahead - back, side * (body.half.y + DOOR_STANDOFF))
    }

    /// Returns the corners of a walk to a seat's door. It goes round the nearer end if the door is
    /// on the far side.
    pub fn way_to_door(&self, body: VehicleOutline, from: Vec3, seat: u16) -> Vec<Vec3> {
        let (_, side) = self.place(seat);
        let apart = (from - body.middle).truncate();
        let berth = body.half + DOOR_STANDOFF;
        let corners = [-side, side]
            .map(|side| body.point(berth.x.copysign(apart.dot(body.facing)), side * berth.y));
        let is_on_far_side = body.facing.perp_dot(apart) * side < body.half.y;
        corners.into_iter().filter(|_| is_on_far_side).chain([self.door(body, seat)]).collect()
    }

    /// Returns the ground that the doors in a bit mask of seats sweep.
    pub(crate) fn open_doors(
        &self,
        body: VehicleOutline,
        mask: u64,
    ) -> impl Iterator<Item = VehicleOutline> {
        (0..self.handling.seats).filter(move |seat| mask >> seat & 1 == 1).map(move |seat| {
            // Passengers get in and out on the kerb side.
            let (ahead, side) = self.place(if seat == 0 { seat } else { seat | 1 });
            let middle = body.point(ahead, side * (body.half.y + DOOR_SWEEP / 2.0));
            VehicleOutline { middle, facing: body.facing, half: Vec2::splat(DOOR_SWEEP / 2.0) }
        })
    }
}
