//! The stand-in driver of a police vehicle, which pursues the culprits that the city reports as
//! wanted.

use actix::Handler;
use townsfolk_messages::{
    city_request::CityRequest,
    driving::{DriveEnd, StopReason},
    vehicle::{DriveGoal, DriveOrder, DrivePlan, PursuitCall},
};

use super::{ActiveOrder, OrderIssuer, Search, VehicleActor};
use crate::turn::TurnContext;

/// How long a pursuit call lasts, in seconds. The city repeats its call every second, so a pursuit
/// ends by itself when the calls stop.
const CALL_LIFETIME: f32 = 2.5;

impl VehicleActor {
    /// If the order that has ended was a stand-in's pursuit, tells the city the result. A vehicle
    /// that has contained its target then stays beside it.
    pub(super) fn end_pursuit(
        &mut self,
        ended: ActiveOrder,
        end: DriveEnd,
        turn: &mut TurnContext,
    ) {
        let (OrderIssuer::StandIn, DrivePlan::Pursue { target, .. }) =
            (ended.issuer, ended.order.plan)
        else {
            return;
        };
        if end != DriveEnd::Done {
            turn.send_to_city(CityRequest::PursuitEnded(target, end));
        }
        if end == DriveEnd::Contained {
            let plan = DrivePlan::Go(DriveGoal::Halt(StopReason::Ordered));
            let seconds = Some(turn.static_data.world.settings.police.stay);
            self.accept_order(
                DriveOrder { plan, seconds, ..ended.order },
                OrderIssuer::StandIn,
                turn,
            );
        }
    }
}

impl Handler<PursuitCall> for VehicleActor {
    type Result = ();

    fn handle(
        &mut self,
        PursuitCall { culprit, wanted_level, last_seen }: PursuitCall,
        turn: &mut TurnContext,
    ) {
        let settings = &turn.static_data.world.settings;
        let order = DriveOrder {
            plan: DrivePlan::Pursue { target: culprit, wanted_level },
            speed_factor: settings.traffic.haste,
            siren: wanted_level >= settings.police.siren_from,
            seconds: Some(CALL_LIFETIME),
        };
        let search = &mut self.working_state.search;
        *search = last_seen.map(|it| Search::updated(search.take(), culprit, it));
        match self.record.driver_order {
            _ if !self.record.has_stand_in => {}
            Some(same) if same.order == order => {
                let until = turn.tick_after(CALL_LIFETIME);
                self.edit_record(turn).driver_order = Some(ActiveOrder { until, ..same });
            }
            // The city sent this call before it heard that the culprit was contained, so ignore it.
            Some(ActiveOrder {
                order: DriveOrder { plan: DrivePlan::Go(DriveGoal::Halt(_)), .. },
                ..
            }) => {}
            _ => self.accept_order(order, OrderIssuer::StandIn, turn),
        }
        self.finish_turn(turn);
    }
}
