//! A vehicle's orders: accepting and ending them, and deciding whose order is in control.

use townsfolk_content::HandlingState;
use townsfolk_messages::{
    AgentId, Tick, Ticket,
    agent_command::AgentCommand,
    city_request::CityRequest,
    driving::{Authority, DriveEnd, Ending, StopReason},
    event::EventData,
    order::{DONE, Exit, Outcome},
    vehicle::{DRIVER_SEAT, DriveGoal, DriveOrder, DrivePlan, Driven},
};

use super::{ActiveOrder, CRUISING, OrderIssuer, Script, VehicleActor, VehicleRecord};
use crate::{
    reasons::{CommandError, EndReason},
    task::TaskRegistry,
    turn::TurnContext,
};

/// The order of a crew that has parked, while its driver gets out.
const STAYING_PARKED: DriveOrder = DriveOrder {
    plan: DrivePlan::Go(DriveGoal::Halt(StopReason::Arrived)),
    seconds: Some(10.0),
    ..CRUISING
};

impl VehicleActor {
    /// Stores an order as the script's or the driver's, in place of the previous one.
    pub(super) fn accept_order(
        &mut self,
        order: DriveOrder,
        issuer: OrderIssuer,
        turn: &mut TurnContext,
    ) {
        let until = order.seconds.map_or(Tick::NEVER, |seconds| turn.tick_after(seconds));
        let record = self.edit_record(turn);
        record.order_count += 1;
        let new = Some(ActiveOrder {
            order,
            issuer,
            number: record.order_count,
            until,
            has_arrived: false,
        });
        if matches!(issuer, OrderIssuer::Script(..)) {
            record.script_order = new
        } else {
            record.driver_order = new
        }
    }

    /// Ends the script's order, and gives the host `exit` as its result. This runs no code that can
    /// fail.
    pub fn end_script_order(&mut self, exit: Exit, turn: &mut TurnContext) {
        self.edit_record(turn).script = None;
        if let Some(ActiveOrder { issuer: OrderIssuer::Script(ticket, applied), .. }) =
            self.record.script_order.take()
        {
            turn.emit_event(EventData::Finished { ticket, applied, exit });
        }
    }

    /// Cancels the script's order and turns the siren off.
    ///
    /// This method, `set_host_driving` and `withdraw_driver_order` change only the record, so the
    /// region also calls them while the actor waits to be restarted.
    pub fn cancel(&mut self, turn: &mut TurnContext) {
        self.end_script_order(EndReason::Cancelled.cancelled(), turn);
        self.edit_record(turn).siren = false;
    }

    /// Records whether the game has taken over the driving.
    pub fn set_host_driving(&mut self, is_taken: bool, turn: &mut TurnContext) {
        self.edit_record(turn).host_has_wheel = is_taken;
    }

    /// Drops the driver's order, if it is the one that this driver gave with this number.
    pub fn withdraw_driver_order(&mut self, driver: AgentId, intent: u32, turn: &mut TurnContext) {
        self.edit_record(turn)
            .driver_order
            .take_if(|it| it.issuer == OrderIssuer::Driver(driver, intent));
    }

    /// Ends an order, and tells its issuer how it ended.
    pub(super) fn end_order(&mut self, issuer: OrderIssuer, end: DriveEnd, turn: &mut TurnContext) {
        match issuer {
            OrderIssuer::Script(..) => return self.advance_script(issuer, end, turn),
            OrderIssuer::Driver(driver, number) => turn.send(driver, Driven(number, end)),
            OrderIssuer::Crew => {}
        }
        if let Some(active) = self.edit_record(turn).driver_order.take() {
            match active.order.plan {
                DrivePlan::Go(DriveGoal::To(_, Ending::Park))
                    if end == DriveEnd::Arrived && self.is_crew_driving() =>
                {
                    self.accept_order(STAYING_PARKED, OrderIssuer::Crew, turn)
                }
                _ if issuer != OrderIssuer::Crew => {}
                DrivePlan::Pursue { target, .. } => {
                    self.end_pursuit(active.order, target, end, turn)
                }
                _ => self.follow_bus_order(end, turn),
            }
        }
    }

    /// Goes on to the next drive of a composed task, or else ends the script's order.
    fn advance_script(&mut self, issuer: OrderIssuer, mut end: DriveEnd, turn: &mut TurnContext) {
        if let Some(mut script) = self.edit_record(turn).script.take() {
            // Only what has failed on the road is tried again, so that a turn cannot loop.
            let may_go_on = end.is_success()
                || matches!(end, DriveEnd::NoRoute | DriveEnd::NoParking | DriveEnd::Stuck);
            if may_go_on && script.advance(end.is_success()) {
                if let Some(order) = script.drive().to_drive_order(turn) {
                    self.record.script = Some(script);
                    return self.accept_order(order, issuer, turn);
                }
                end = DriveEnd::TargetLost;
            } else if end.is_success() {
                end = DriveEnd::Done;
            }
        }
        let outcome = if end.is_success() { Outcome::Succeeded } else { Outcome::Failed };
        self.end_script_order(Exit::new(outcome, end.name()), turn);
    }

    /// Decides who controls the vehicle, and which order applies. The host outranks a script, which
    /// outranks the driver. A player in the driver's seat who has given no order counts as the
    /// host.
    pub(super) fn arbitrate(&self, turn: &TurnContext) -> (Authority, Option<ActiveOrder>) {
        let VehicleRecord { host_has_wheel, script_order, driver_order, .. } = &self.record;
        let at_the_wheel = self.occupant(DRIVER_SEAT);
        match (script_order, driver_order, at_the_wheel) {
            _ if *host_has_wheel => (Authority::Host, None),
            (_, None, Some(person)) if turn.blackboard.players.contains(&person) => {
                (Authority::Host, None)
            }
            (Some(_), ..) => (Authority::Script, *script_order),
            (None, None, None) => (Authority::Nobody, None),
            (None, ..) => (Authority::Driver, *driver_order),
        }
    }

    /// Handles the host's order to drive, its cancellation, a blow or a repair. Returns the command's result, or
    /// `None` if the result will come when the drive ends.
    pub fn handle_host_command(
        &mut self,
        command: &AgentCommand,
        ticket: Ticket,
        turn: &mut TurnContext,
    ) -> Option<Exit> {
        let exit = match command {
            AgentCommand::Order(task, _) => {
                let Some(script) = Script::of(task, TaskRegistry::of(&turn.static_data)) else {
                    return Some(CommandError::NotAPerson.into());
                };
                let Some(order) = script.drive().to_drive_order(turn) else {
                    return Some(Exit::new(Outcome::Failed, DriveEnd::TargetLost.name()));
                };
                self.end_script_order(EndReason::Ordered.cancelled(), turn);
                self.accept_order(order, OrderIssuer::Script(ticket, turn.now), turn);
                self.record.script = (!matches!(script, Script::Drive(_))).then(|| script.into());
                None
            }
            &AgentCommand::SetWanted(level) => {
                let position = turn.fleet().get(turn.agent).map(|it| it.kinematics.position);
                turn.send_to_city(CityRequest::SetWanted(level, position.unwrap_or_default()));
                Some(DONE)
            }
            AgentCommand::Strike(blow) => {
                self.take_blow(blow, turn);
                Some(DONE)
            }
            &AgentCommand::SetHealth(health) => {
                self.set_health(health, turn);
                Some(DONE)
            }
            _ => {
                self.cancel(turn);
                Some(DONE)
            }
        };
        self.finish_turn(turn);
        exit
    }

    /// Ends the orders that are finished or can no longer be carried out, and gives an idle crew its
    /// next.
    pub(super) fn end_stale_orders_or_cruise(&mut self, turn: &mut TurnContext) {
        let is_drivable = turn
            .fleet()
            .get(turn.agent)
            .is_some_and(|it| it.spec.handling.state() == HandlingState::Valid);
        for ActiveOrder { order, issuer, until, has_arrived, .. } in
            [self.record.script_order, self.record.driver_order].into_iter().flatten()
        {
            match issuer {
                _ if self.is_wrecked() => self.end_order(issuer, DriveEnd::Wrecked, turn),
                OrderIssuer::Driver(driver, _) if self.occupant(DRIVER_SEAT) != Some(driver) => {
                    self.end_order(issuer, DriveEnd::NotDriver, turn)
                }
                OrderIssuer::Crew if !self.is_crew_driving() => {
                    self.end_order(issuer, DriveEnd::NotDriver, turn)
                }
                _ if !is_drivable => self.end_order(issuer, DriveEnd::IncompleteHandling, turn),
                _ if has_arrived && self.has_served_passengers(order) => {
                    self.end_order(issuer, DriveEnd::Arrived, turn)
                }
                _ if until <= turn.now => self.end_order(issuer, DriveEnd::Done, turn),
                _ => {}
            }
        }
        if self.is_crew_driving() && self.record.driver_order.is_none() && is_drivable {
            let order = self.next_bus_order(turn).unwrap_or(CRUISING);
            self.accept_order(order, OrderIssuer::Crew, turn);
        }
    }

    /// Whether a passenger has got in at a pick-up and nobody else is coming, or all have got out at a
    /// drop-off.
    fn has_served_passengers(&self, order: DriveOrder) -> bool {
        match order.plan {
            DrivePlan::Go(DriveGoal::To(_, Ending::PickUp)) => {
                !self.passengers().is_empty()
                    && self.grant_table.grants().all(|it| it.1.is_occupied)
            }
            _ => self.record.alighting.is_empty(),
        }
    }
}
