//! The drive order that a driver's task gives to its vehicle.
//!
//! Each order has a number, so that news of an earlier order is not taken for news of the present
//! one.

use std::sync::Arc;

use townsfolk_messages::{
    channel::TaskKey,
    vehicle::{DriveIntent, DriveOrder},
};

use crate::{npc::NpcRecord, turn::TurnContext};

/// Sends a task's order to the vehicle that the NPC is in, in place of any earlier order.
pub fn send_order(
    record: &mut NpcRecord,
    order: DriveOrder,
    task: TaskKey,
    turn: &mut TurnContext,
) {
    let Some(seat) = record.vehicle_seat() else { return };
    let number = record.next_request_number(turn);
    record.edit_host_bindings(turn).drive_order = Some((task, seat.vehicle, number));
    turn.send(seat.vehicle, Arc::new(DriveIntent(number, Some(order))));
}

/// Withdraws the order of a task that has ended.
pub fn withdraw_order(record: &mut NpcRecord, task: TaskKey, turn: &mut TurnContext) {
    if let Some((owner, vehicle, number)) =
        record.host_bindings.as_ref().and_then(|it| it.drive_order)
        && owner == task
    {
        record.edit_host_bindings(turn).drive_order = None;
        turn.send(vehicle, Arc::new(DriveIntent(number, None)));
    }
}

/// Closes the order that the turn's sender has reported as ended, and returns the task that gave
/// it. A report from another vehicle, or with another number, is ignored.
pub fn finish_order(
    record: &mut NpcRecord,
    number: u32,
    turn: &mut TurnContext,
) -> Option<TaskKey> {
    let (task, vehicle, open_number) = record.host_bindings.as_ref()?.drive_order?;
    if vehicle != turn.sender || open_number != number {
        return None;
    }
    record.edit_host_bindings(turn).drive_order = None;
    Some(task)
}
