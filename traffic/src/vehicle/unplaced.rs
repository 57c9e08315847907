//! Vehicles from a save that does not say where on the driving network they are.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{Tick, claim::ClaimEnd};

use super::{VehicleBody, VehicleRecord};
use crate::{
    events::{TrafficEvent, VehicleEvent},
    outbox::Outbox,
    shared::Surroundings,
};

/// A saved vehicle that has yet to be found on the lanes. Its timers are in seconds, because the
/// migration of a save does not know the length of a tick.
#[derive(Serialize, Deserialize)]
pub struct UnplacedVehicle {
    record: VehicleRecord,
    was_on_lanes: bool,
    /// The grants that the vehicle held, which end as it is placed: the connector, the slot, and a
    /// number that is lower for an earlier grant.
    grants: Vec<(u32, u16, u64)>,
    /// The seconds since the vehicle was given its goal.
    goal_age: f32,
    /// The seconds for which the vehicle has yet to stand after a collision.
    stunned_for: f32,
    /// The direction in which a three-point turn that is under way is to end.
    turning_towards: Option<Vec2>,
}

impl UnplacedVehicle {
    /// Finds each vehicle on the lanes. Those in a junction claim it again, in the order of their
    /// old grants.
    pub(crate) fn place_all(
        mut vehicles: Vec<Self>,
        around: &Surroundings,
        outbox: &mut Outbox,
        events: &mut Vec<VehicleEvent>,
    ) -> Vec<VehicleBody> {
        vehicles.sort_by_key(|it| it.grants.first().map_or(u64::MAX, |grant| grant.2));
        let mut bodies = Vec::with_capacity(vehicles.len());
        // Inherited claims are ordered by the ticks of their grants, and only that order is known.
        let mut granted_at = Tick(0);
        for vehicle in vehicles {
            let VehicleRecord { id, cause, .. } = vehicle.record;
            events.extend(vehicle.grants.iter().map(|&(lane, slot, _)| {
                (id, cause, TrafficEvent::Released { lane, slot, reason: ClaimEnd::Released })
            }));
            let next = granted_at + u64::from(!vehicle.grants.is_empty());
            bodies.push(vehicle.place(granted_at, around, outbox));
            granted_at = next;
        }
        bodies
    }

    fn place(self, granted_at: Tick, around: &Surroundings, outbox: &mut Outbox) -> VehicleBody {
        let clock = &around.world.clock;
        let first_step = around.now + 1;
        let mut record = self.record;
        record.goal_set_at = Tick(first_step.0.saturating_sub(clock.ticks(self.goal_age)));
        if self.stunned_for > 0.0 {
            record.stunned_until = first_step + clock.ticks(self.stunned_for);
        }
        // A stand-in who has found nowhere to go keeps trying.
        record.is_done &= !record.is_cruising_by_itself();

        let mut body =
            VehicleBody::find_on_lanes(record, self.was_on_lanes, Some(granted_at), around, outbox);
        body.resume_turn(self.turning_towards, around);
        body
    }
}
