//! The crew of a police vehicle. It pursues the culprits that the city reports as wanted, mans roadblocks, and
//! gets out to make an arrest.

use std::sync::Arc;

use actix::Handler;
use townsfolk_messages::{
    AgentId,
    channel::Origin,
    city_request::CityRequest,
    contact::Invite,
    driving::{DriveEnd, Pursuit, StopReason},
    order::TaskSpec,
    vehicle::{DriveGoal, DriveOrder, DrivePlan, PursuitCall},
};

use super::{ActiveOrder, OrderIssuer, Search, VehicleActor};
use crate::{
    task::{ARREST, FIGHT},
    turn::TurnContext,
};

/// How long a pursuit call lasts, in seconds. The city repeats its call every second, so a pursuit
/// ends by itself when the calls stop.
const CALL_LIFETIME: f32 = 2.5;

const STAND: DriveGoal = DriveGoal::Halt(StopReason::Ordered);

impl VehicleActor {
    /// The goal and the tactic of a patrol that has been called to a culprit.
    pub(super) fn patrol_goal(
        &mut self,
        plan: DrivePlan,
        culprit: AgentId,
        turn: &mut TurnContext,
    ) -> Result<(DriveGoal, Option<Pursuit>), DriveEnd> {
        let can_arrest = self.can_arrest(culprit, turn);
        let state = &mut self.working_state;
        // After a restart there is no search, but the next call is less than a second away.
        let Some(search) = &mut state.search else {
            return Ok((DriveGoal::Halt(StopReason::NoOrder), Some(Pursuit::Search)));
        };
        let is_in_sight = search.has_in_sight(culprit, turn);
        let steered = match is_in_sight {
            _ if search.is_roadblock => Ok((STAND, Some(Pursuit::Block))),
            true => state.chase.goal_for(plan, turn),
            false => Ok((
                state.chase.detour(turn).unwrap_or_else(|| search.goal(turn)),
                Some(Pursuit::Search),
            )),
        };
        let is_contained = steered == Err(DriveEnd::Contained);
        if can_arrest && (is_contained || is_in_sight && search.is_within_a_run(turn)) {
            self.send_officers_after(plan, turn);
            return Ok((STAND, steered.map_or(Some(Pursuit::Contain), |it| it.1)));
        }
        steered
    }

    /// Whether the crew are people who may get out, and the culprit is a person too.
    fn can_arrest(&self, culprit: AgentId, turn: &TurnContext) -> bool {
        turn.static_data.world.settings.police.arrests
            && self.record.crew.people().next().is_some()
            && turn.fleet().get(culprit).is_none()
    }

    /// Asks the crew to arrest the target of a pursuit, or at a high level to fight it. Those who are at it already
    /// ignore that.
    fn send_officers_after(&self, pursuit: DrivePlan, turn: &mut TurnContext) {
        let DrivePlan::Pursue { target, wanted_level } = pursuit else { return };
        let fights = wanted_level >= turn.static_data.world.settings.police.fight_from;
        let task = TaskSpec::named(if fights { FIGHT } else { ARREST });
        let task = Arc::new(task.with("target", target.to_string()));
        for (_, officer) in self.record.crew.people() {
            turn.send(officer, Invite { task: task.clone(), origin: Origin::Invitation });
        }
    }

    /// Tells the city how the crew's pursuit has ended, unless it has only been called off or left on foot. A
    /// vehicle that has contained its target then stays beside it.
    pub(super) fn end_pursuit(
        &mut self,
        order: DriveOrder,
        target: AgentId,
        end: DriveEnd,
        turn: &mut TurnContext,
    ) {
        if !matches!(end, DriveEnd::Done | DriveEnd::NotDriver) {
            turn.send_to_city(CityRequest::PursuitEnded(target, end));
        }
        if end == DriveEnd::Contained {
            let seconds = Some(turn.static_data.world.settings.police.stay);
            let stay = DriveOrder { plan: DrivePlan::Go(STAND), seconds, ..order };
            self.accept_order(stay, OrderIssuer::Crew, turn);
        }
    }
}

impl Handler<PursuitCall> for VehicleActor {
    type Result = ();

    fn handle(&mut self, call: PursuitCall, turn: &mut TurnContext) {
        let PursuitCall { culprit, wanted_level, last_seen, is_roadblock } = call;
        let settings = &turn.static_data.world.settings;
        let order = DriveOrder {
            plan: DrivePlan::Pursue { target: culprit, wanted_level },
            speed_factor: settings.traffic.haste,
            siren: wanted_level >= settings.police.siren_from,
            seconds: Some(CALL_LIFETIME),
        };
        let search = &mut self.working_state.search;
        *search = last_seen.map(|it| Search::updated(search.take(), culprit, it, is_roadblock));
        match self.record.driver_order {
            // Officers who are on their way back go after the culprit again, if it is seen nearby.
            _ if !self.is_crew_driving() => {
                if wanted_level > 0
                    && self.can_arrest(culprit, turn)
                    && self.working_state.search.as_mut().is_some_and(|it| {
                        it.has_in_sight(culprit, turn) && it.is_within_a_run(turn)
                    })
                {
                    self.send_officers_after(order.plan, turn);
                }
            }
            Some(ActiveOrder {
                order: DriveOrder { plan: DrivePlan::Pursue { .. }, .. },
                issuer,
                ..
            }) if wanted_level == 0 => self.end_order(issuer, DriveEnd::Done, turn),
            Some(same) if same.order == order => {
                let until = turn.tick_after(CALL_LIFETIME);
                self.edit_record(turn).driver_order = Some(ActiveOrder { until, ..same });
            }
            // The city sent this call before it heard that the culprit was contained, so ignore it.
            Some(ActiveOrder { order: DriveOrder { plan: DrivePlan::Go(STAND), .. }, .. }) => {}
            _ if wanted_level == 0 => {}
            _ => self.accept_order(order, OrderIssuer::Crew, turn),
        }
        self.finish_turn(turn);
    }
}
