//! Passes the built-in mover's reports to the task that is moving the body.

use actix::Handler;
use townsfolk_messages::{impact::FlightReport, intent::MoveReport};

use crate::{
    npc::{
        Npc,
        systems::{motion, physics},
    },
    task::Signal,
    turn::TurnContext,
};

impl Handler<MoveReport> for Npc {
    type Result = ();

    /// A report about an earlier intent is ignored.
    fn handle(&mut self, report: MoveReport, turn: &mut TurnContext) {
        if report.revision == self.record.motion.revision()
            && let Some(task) = motion::end_move(&mut self.record, report.end, turn)
        {
            self.runner.signal(task, Signal::Moved(report.end), &mut self.record, turn);
        }
    }
}

impl Handler<FlightReport> for Npc {
    type Result = ();

    fn handle(&mut self, report: FlightReport, turn: &mut TurnContext) {
        if let Some(follow_up) = physics::apply_flight_report(&mut self.record, report, turn) {
            self.run_follow_up(follow_up, turn);
        }
    }
}
