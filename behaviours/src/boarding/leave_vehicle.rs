//! The task `leave_vehicle`: the person asks the vehicle to stop, opens the door and gets out. It
//! keeps its seat until the last step.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{
    BoardingTuning, LEAVE_VEHICLE, Signal, Step, Task, TaskContext, VehicleNews,
};
use townsfolk_messages::{
    claim::Refused,
    request::{Answer, Question},
};

/// The seconds between a person's looks at the traffic, while it waits to step out.
const LOOK_INTERVAL: f32 = 0.2;

/// Gets out of the vehicle that the person is in.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LeaveVehicle {
    /// Whether the person is outside at once, even if the vehicle is moving.
    at_once: bool,
    /// Whether the vehicle has stopped, and the door is being opened.
    is_opening: bool,
}

impl Task for LeaveVehicle {
    const NAME: &'static str = LEAVE_VEHICLE;
    const STATE: &'static [&'static str] = &["is_opening"];

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let tuning = context.tuning::<BoardingTuning>();
        match (self.is_opening, signal) {
            (_, Signal::Started) if context.vehicles().seat().is_none() => {
                Step::succeed("not_in_vehicle")
            }
            (_, Signal::Started) if self.at_once => {
                context.vehicles().jump_out();
                Step::succeed("left")
            }
            (_, Signal::Started) => {
                context.vehicles().ask_to_stop();
                Step::wait(tuning.patience)
            }
            (_, Signal::Vehicle(VehicleNews::Unseated)) => Step::succeed("left"),
            (false, Signal::Vehicle(VehicleNews::Halted))
                if let Some(seat) = context.vehicles().seat()
                    && !context.vehicles().is_at_rest(seat.vehicle) =>
            {
                context.vehicles().ask_to_stop();
                Step::keep_waiting()
            }
            (false, Signal::Vehicle(VehicleNews::Halted)) => {
                self.is_opening = true;
                context
                    .host()
                    .ask(Question::Play { cue: "leave_vehicle".into(), seconds: tuning.door });
                Step::wait(f32::INFINITY)
            }
            (true, Signal::Answered(_, Answer::Failed)) => Step::fail("door_blocked"),
            (true, Signal::Answered(..) | Signal::Unanswered(_) | Signal::Deadline) => {
                if context.vehicles().is_traffic_at_the_door() {
                    context.vehicles().ask_to_stop();
                    Step::wait(LOOK_INTERVAL)
                } else if context.vehicles().get_out() {
                    Step::succeed("left")
                } else {
                    Step::fail(Refused::Moving.name())
                }
            }
            (false, Signal::Deadline) => Step::fail(Refused::Moving.name()),
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        if self.is_opening { "opening" } else { "stopping" }
    }
}
