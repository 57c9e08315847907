//! A police vehicle's stand-in, who pursues whomever the city says is wanted.

use actix::Handler;
use townsfolk_messages::{
    alert::Dispatch,
    driving::{DriveEnd, StopReason},
    vehicle::{Errand, Goal, Hail, Plan},
};

use super::{Commission, Issuer, Vehicle};
use crate::turn::Turn;

/// Seconds for which a hail holds. They come every second, so a pursuit needs no word to end it.
const HEEDED_FOR: f32 = 2.5;

impl Vehicle {
    /// Tells the city how a stand-in's pursuit has ended. One that has contained its target stays by it.
    pub(super) fn stand_down(&mut self, over: Commission, end: DriveEnd, turn: &mut Turn) {
        let (Issuer::StandIn, Plan::Pursue { target, .. }) = (over.issuer, over.errand.plan) else {
            return;
        };
        if end != DriveEnd::Done {
            turn.dispatch(Dispatch::Pursued(target, end));
        }
        if end == DriveEnd::Contained {
            let plan = Plan::Go(Goal::Halt(StopReason::Ordered));
            let seconds = Some(turn.stage.world.settings.police.stay);
            self.commission(Errand { plan, seconds, ..over.errand }, Issuer::StandIn, turn);
        }
    }
}

impl Handler<Hail> for Vehicle {
    type Result = ();

    fn handle(&mut self, Hail { culprit, wanted }: Hail, turn: &mut Turn) {
        let settings = &turn.stage.world.settings;
        let errand = Errand {
            plan: Plan::Pursue { target: culprit, wanted },
            haste: settings.traffic.haste,
            siren: wanted >= settings.police.siren_from,
            seconds: Some(HEEDED_FOR),
        };
        match self.log.driver {
            _ if !self.log.has_stand_in => {}
            Some(same) if same.errand == errand => {
                let until = turn.after(HEEDED_FOR);
                self.edit(turn).driver = Some(Commission { until, ..same });
            }
            // This hail has crossed its word that the culprit is contained.
            Some(Commission { errand: Errand { plan: Plan::Go(Goal::Halt(_)), .. }, .. }) => {}
            _ => self.commission(errand, Issuer::StandIn, turn),
        }
        self.carry_on(turn);
    }
}
