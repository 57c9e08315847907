//! A bus on its line: it drives from stop to stop, stands at each, and sets everyone down at the last.

use townsfolk_messages::{
    claim::Refused,
    driving::{DriveEnd, Ending, StopReason},
    vehicle::{DriveGoal, DriveOrder, DrivePlan},
};

use super::{CRUISING, VehicleActor};
use crate::turn::TurnContext;

impl VehicleActor {
    /// Returns the crew's next order on its line, unless it has none or has come to the end.
    pub(super) fn next_bus_order(&mut self, turn: &mut TurnContext) -> Option<DriveOrder> {
        let static_data = turn.static_data.clone();
        let trip = self.record.bus_trip.as_ref()?;
        let is_at_stop = trip.is_at_stop;
        let Some(next) = static_data.bus_lines.stops_from(&trip.line, trip.stop).first() else {
            self.end_bus_trip(turn);
            return None;
        };
        self.edit_record(turn).bus_trip.as_mut()?.stop = next.index;
        Some(match is_at_stop {
            true => DriveOrder {
                plan: DrivePlan::Go(DriveGoal::Halt(StopReason::Arrived)),
                seconds: Some(static_data.world.settings.buses.dwell),
                ..CRUISING
            },
            false => DriveOrder {
                plan: DrivePlan::Go(DriveGoal::To(next.position, Ending::PullOver)),
                ..CRUISING
            },
        })
    }

    /// Moves the trip on, now that the crew's order has ended. A stop that no road leads to is left out.
    pub(super) fn follow_bus_order(&mut self, end: DriveEnd, turn: &mut TurnContext) {
        let Some(trip) = &mut self.edit_record(turn).bus_trip else { return };
        trip.is_at_stop = end == DriveEnd::Arrived;
        match end {
            DriveEnd::Done | DriveEnd::NoRoute => trip.stop += 1,
            DriveEnd::Stuck | DriveEnd::Wrecked => self.end_bus_trip(turn),
            _ => {}
        }
    }

    fn end_bus_trip(&mut self, turn: &mut TurnContext) {
        self.edit_record(turn).bus_trip = None;
        self.drop_off(turn);
    }

    /// Revokes the seats that have kept a bus waiting for longer than `buses.longest_stop`.
    pub(super) fn limit_boarding(&mut self, turn: &mut TurnContext) {
        let grants = self.grant_table.grants().take_while(|_| self.record.bus_trip.is_some());
        let reserved: Vec<_> =
            grants.filter(|(_, it)| !it.is_occupied && it.revoke_by.is_none()).collect();
        match self.record.boarding_until {
            None if reserved.is_empty() => {}
            None => {
                let longest = turn.static_data.world.settings.buses.longest_stop;
                self.edit_record(turn).boarding_until = Some(turn.tick_after(longest));
            }
            Some(until) if until > turn.now && !reserved.is_empty() => {}
            Some(_) => {
                self.edit_record(turn).boarding_until = None;
                for (grant, entry) in reserved {
                    self.revoke(grant, entry.holder, Refused::Moving, turn);
                }
            }
        }
    }
}
