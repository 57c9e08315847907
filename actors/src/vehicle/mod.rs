//! The vehicle actor. It owns the vehicle's seats, decides who controls the vehicle, and turns that
//! controller's order into a drive command for the traffic simulation.

mod bus;
mod crew;
mod damage;
mod orders;
mod police;
mod script;
mod search;
mod seats;
mod tactics;

use std::sync::Arc;

use actix::{Actor, Handler, Supervised};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Tick, Ticket,
    city_request::CityRequest,
    claim::GrantId,
    contact::Located,
    crew::{BusTrip, Crew},
    driving::{Authority, DriveEnd, Ending, Pursuit, StopReason},
    event::EventData,
    fault::{self, Fault},
    grant_table::GrantTable,
    interrupt::Interrupt,
    time::Wake,
    vehicle::{
        DRIVER_SEAT, DriveCommand, DriveGoal, DriveIntent, DriveOrder, DrivePlan, Driven, TakeWheel,
    },
};

use self::{script::Script, search::Search, tactics::ChaseState};
use crate::turn::TurnContext;

/// The seconds between the actor's turns while it follows a target or lets someone out.
const POLL_INTERVAL: f32 = 0.2;
/// How long the vehicle waits for someone to get out, in seconds.
const ALIGHTING_SECONDS: f32 = 8.0;

/// The actor of one vehicle. The vehicle's body is in the traffic simulation.
#[derive(Serialize, Deserialize)]
pub struct VehicleActor {
    /// The vehicle's working copy of the grants of its seats. A failure discards it, and the
    /// ledger's copy replaces it.
    pub grant_table: GrantTable,
    pub record: VehicleRecord,
    working_state: VehicleWorkingState,
}

/// The part of a vehicle's actor that survives a failure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VehicleRecord {
    crew: Crew,
    /// While someone of the crew is out of the vehicle: its seat, and until when the vehicle waits for it.
    #[serde(default)]
    absence: Option<(u16, Tick)>,
    #[serde(default)]
    bus_trip: Option<BusTrip>,
    /// While a bus waits for someone to get in, the tick at which it stops waiting.
    #[serde(default)]
    boarding_until: Option<Tick>,
    /// Whether the game has taken over the driving.
    host_has_wheel: bool,
    /// The order from the driver, or from the crew.
    driver_order: Option<ActiveOrder>,
    /// The order that the host gave to the vehicle itself.
    script_order: Option<ActiveOrder>,
    /// The composed task that that order is a step of, if it is one.
    #[serde(default)]
    script: Option<Box<Script>>,
    /// How many orders the vehicle has accepted, which numbers them.
    order_count: u32,
    /// The revision of the drive command, with the authority and the number of the order that it
    /// was made for.
    revision: (u32, Authority, u32),
    /// Whether the siren is on. It stays on after the order that turned it on has ended, until the
    /// next order.
    siren: bool,
    /// The people who want to get out. Once one has been told that it may, it has the tick until
    /// which the vehicle waits for it.
    alighting: Vec<(AgentId, Option<Tick>)>,
    /// The tick at which those who have yet to be told will have stopped waiting.
    #[serde(default)]
    alighting_lapses: Tick,
    /// The seat reservations whose holders have opened their doors.
    #[serde(default)]
    opened_doors: Vec<GrantId>,
    /// The share of its health that the vehicle has lost. At 1 it is a wreck.
    #[serde(default)]
    damage: f32,
    /// The person who has pulled someone out, for whom the vehicle stands and keeps its seats until a tick.
    #[serde(default)]
    carjacker: Option<(AgentId, Tick)>,
}

/// An order that a vehicle has accepted and not yet finished.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct ActiveOrder {
    order: DriveOrder,
    issuer: OrderIssuer,
    /// The order's number among all that this vehicle has accepted.
    number: u32,
    /// The tick at which the order's time runs out.
    until: Tick,
    /// Whether a drop-off or a pick-up has reached its destination, and is only waiting for the
    /// passengers.
    has_arrived: bool,
}

/// Who gave an order, and so must be told how it ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum OrderIssuer {
    /// The vehicle itself, for its crew.
    Crew,
    /// This driver, with its own number for the order.
    Driver(AgentId, u32),
    /// The host, with its command's ticket and the tick at which the command was applied.
    Script(Ticket, Tick),
}

/// The part of a vehicle's actor that a restart discards.
#[derive(Default, Serialize, Deserialize)]
struct VehicleWorkingState {
    /// The command that the traffic simulation was last sent.
    last_command: Option<Arc<DriveCommand>>,
    chase: ChaseState,
    /// What a patrol knows of the culprit that it has been called to.
    #[serde(default)]
    search: Option<Search>,
}

/// The order of a crew that has nothing else to do.
const CRUISING: DriveOrder = DriveOrder {
    plan: DrivePlan::Go(DriveGoal::Cruise),
    speed_factor: 1.0,
    siren: false,
    seconds: None,
};

impl VehicleActor {
    pub fn new(crew: Crew, bus_trip: Option<BusTrip>) -> Self {
        Self {
            grant_table: GrantTable::default(),
            record: VehicleRecord { crew, bus_trip, ..VehicleRecord::default() },
            working_state: VehicleWorkingState::default(),
        }
    }

    /// Gives write access to the record. The first call in a turn saves a copy, which is restored
    /// if the turn fails.
    fn edit_record(&mut self, turn: &mut TurnContext) -> &mut VehicleRecord {
        turn.back_up(&self.record);
        &mut self.record
    }

    /// Puts the record back to how it was before a turn that has failed.
    pub fn roll_back(&mut self, turn: &mut TurnContext) {
        turn.restore(&mut self.record);
    }

    /// Brings the orders up to date, sends the traffic simulation a new drive command if it has
    /// changed, and sets the timer. Every handler that may have changed these ends with this.
    fn finish_turn(&mut self, turn: &mut TurnContext) {
        self.update_alighting(turn);
        self.empty_a_wreck(turn);
        self.review_crew(turn);
        self.limit_boarding(turn);
        self.end_stale_orders_or_cruise(turn);
        let (authority, active) = self.arbitrate(turn);
        self.update_revision(authority, active, turn);
        let idle = DriveGoal::Halt(match authority {
            _ if self.is_wrecked() => StopReason::Wrecked,
            Authority::Nobody => StopReason::NoDriver,
            _ => StopReason::NoOrder,
        });
        let (goal, pursuit) = match active.map(|it| (it.issuer, self.goal_for(it, turn))) {
            Some((issuer, Err(end))) => {
                self.end_order(issuer, end, turn);
                return self.finish_turn(turn);
            }
            Some((_, Ok(steered))) => steered,
            None => (idle, None),
        };
        let is_police = turn.fleet().get(turn.agent).is_some_and(|it| it.spec.handling.police);
        self.send_drive_command(
            DriveCommand {
                revision: self.record.revision.0,
                authority,
                goal,
                speed_factor: active.map_or(1.0, |it| it.order.speed_factor),
                siren: self.record.siren && is_police,
                temporary_stop: self.temporary_stop(turn.now),
                pursuit,
                seats: self.grant_table.holders_by_slot(),
                open_doors: self.open_doors(),
                crew: self.record.crew.clone(),
                bus_trip: self.record.bus_trip.clone(),
                damage: self.record.damage,
            },
            turn,
        );
        self.set_timer(active, turn);
    }

    /// The goal and the tactic for an order. A patrol knows only what it sees and is told, while a driver
    /// whom the game has given a target always knows where that is.
    fn goal_for(
        &mut self,
        active: ActiveOrder,
        turn: &mut TurnContext,
    ) -> Result<(DriveGoal, Option<Pursuit>), DriveEnd> {
        match (active.issuer, active.order.plan) {
            (OrderIssuer::Crew, plan @ DrivePlan::Pursue { target, wanted_level: 1.. }) => {
                self.patrol_goal(plan, target, turn)
            }
            (_, plan) => self.working_state.chase.goal_for(plan, turn),
        }
    }

    /// Starts a new revision of the drive command if another authority or order has taken control.
    fn update_revision(
        &mut self,
        authority: Authority,
        active: Option<ActiveOrder>,
        turn: &mut TurnContext,
    ) {
        let (revision, last_authority, last_number) = self.record.revision;
        let number = active.map_or(0, |it| it.number);
        if last_authority == authority && last_number == number {
            return;
        }
        let record = self.edit_record(turn);
        record.revision = (revision + 1, authority, number);
        record.siren = active.map_or(record.siren, |it| it.order.siren);
        self.working_state.chase = ChaseState::default();
    }

    /// Sets the timer for the next poll, the end of an order's time, or the deadline of a revoked seat.
    fn set_timer(&self, active: Option<ActiveOrder>, turn: &mut TurnContext) {
        let is_following = active.is_some_and(|it| !matches!(it.order.plan, DrivePlan::Go(_)));
        let must_poll =
            is_following || !self.record.alighting.is_empty() || self.has_people_to_evacuate(turn);
        let next_poll = if must_poll { turn.tick_after(POLL_INTERVAL) } else { Tick::NEVER };
        let orders = [self.record.script_order, self.record.driver_order].into_iter().flatten();
        let revocations = self.grant_table.grants().filter_map(|(_, entry)| entry.revoke_by);
        let carjack_ends = self.record.carjacker.map(|it| it.1).filter(|&it| it > turn.now);
        let next = orders
            .map(|it| it.until)
            .chain(self.record.absence.map(|it| it.1))
            .chain(self.record.boarding_until)
            .chain(revocations)
            .chain(carjack_ends)
            .fold(next_poll, Tick::min);
        turn.effects_mut().wake_at = Some(next.max(turn.now + 1));
    }

    /// Sends a command unless it equals the last one, and tells the host if the authority or the
    /// pursuit tactic has changed.
    fn send_drive_command(&mut self, command: DriveCommand, turn: &mut TurnContext) {
        let before = self.working_state.last_command.as_deref();
        if before == Some(&command) {
            return;
        }
        if before
            .is_none_or(|it| (it.authority, it.pursuit) != (command.authority, command.pursuit))
        {
            turn.emit_event(EventData::Driving {
                authority: command.authority,
                pursuit: command.pursuit,
            });
        }
        turn.send_to_city(CityRequest::Drive(
            self.working_state.last_command.insert(Arc::new(command)).clone(),
        ));
    }
}

impl Actor for VehicleActor {
    type Context = TurnContext;

    fn started(&mut self, turn: &mut TurnContext) {
        self.grant_table = turn.grant_table.take().expect("an owner starts with its ledger");
        // The report that the goal has ended may have been lost in a failure. A new revision makes
        // the traffic simulation start on the goal again, and report again.
        self.edit_record(turn).revision.0 += 1;
        self.finish_turn(turn);
    }
}

impl Supervised for VehicleActor {
    fn restarting(&mut self, _: &mut TurnContext) {
        self.grant_table = GrantTable::default();
        self.working_state = VehicleWorkingState::default();
    }
}

impl Handler<DriveIntent> for VehicleActor {
    type Result = ();

    fn handle(&mut self, DriveIntent(number, order): DriveIntent, turn: &mut TurnContext) {
        let issuer = OrderIssuer::Driver(turn.sender, number);
        match order {
            Some(order) if self.occupant(DRIVER_SEAT) == Some(turn.sender) => {
                self.accept_order(order, issuer, turn)
            }
            Some(_) => turn.send(turn.sender, Driven(number, DriveEnd::NotDriver)),
            None => self.withdraw_driver_order(turn.sender, number, turn),
        }
        self.finish_turn(turn);
    }
}

impl Handler<Driven> for VehicleActor {
    type Result = ();

    fn handle(&mut self, Driven(revision, end): Driven, turn: &mut TurnContext) {
        match self.arbitrate(turn).1.filter(|_| revision == self.record.revision.0) {
            Some(ActiveOrder {
                order:
                    DriveOrder {
                        plan:
                            DrivePlan::Go(DriveGoal::To(_, ending @ (Ending::DropOff | Ending::PickUp))),
                        ..
                    },
                number,
                ..
            }) if end == DriveEnd::Arrived => {
                if ending == Ending::DropOff {
                    self.drop_off(turn);
                }
                let record = self.edit_record(turn);
                record
                    .script_order
                    .iter_mut()
                    .chain(&mut record.driver_order)
                    .filter(|it| it.number == number)
                    .for_each(|it| it.has_arrived = true);
            }
            // A patrol that cannot get to a spot searches another.
            Some(ActiveOrder {
                issuer: OrderIssuer::Crew,
                order: DriveOrder { plan: DrivePlan::Pursue { .. }, .. },
                ..
            }) if matches!(end, DriveEnd::NoRoute | DriveEnd::Stuck) => {
                self.working_state.search.iter_mut().for_each(Search::give_up_spot);
                self.working_state.chase.begin_detour(turn);
                self.edit_record(turn).revision.0 += 1;
            }
            // A pursuer that has missed a turn drives on, and looks for a route from there.
            Some(ActiveOrder {
                order: DriveOrder { plan: DrivePlan::Pursue { .. }, .. }, ..
            }) if end == DriveEnd::NoRoute && self.working_state.chase.begin_detour(turn) => {
                self.edit_record(turn).revision.0 += 1;
            }
            // A cruising vehicle with nowhere to go stays where it is, until the roads change or it
            // is removed.
            Some(ActiveOrder { issuer: OrderIssuer::Crew, order: CRUISING, .. }) | None => {}
            Some(active) => self.end_order(active.issuer, end, turn),
        }
        self.finish_turn(turn);
    }
}

impl Handler<TakeWheel> for VehicleActor {
    type Result = ();

    fn handle(&mut self, TakeWheel(is_taken): TakeWheel, turn: &mut TurnContext) {
        self.set_host_driving(is_taken, turn);
        self.finish_turn(turn);
    }
}

/// A blast damages the vehicle. A stand-in driver that is threatened stays in it, and drives away.
impl Handler<Interrupt> for VehicleActor {
    type Result = ();

    fn handle(
        &mut self,
        interrupt @ Interrupt { position, .. }: Interrupt,
        turn: &mut TurnContext,
    ) {
        self.take_blast(&interrupt, turn);
        let rules = &turn.static_data.world.settings.traffic;
        let flight = DriveOrder {
            plan: DrivePlan::Go(DriveGoal::Flee(position)),
            speed_factor: rules.haste,
            siren: false,
            seconds: Some(rules.fright),
        };
        if self.record.crew.has_stand_in(DRIVER_SEAT)
            && self.record.driver_order.is_none_or(|it| it.order == CRUISING)
        {
            self.accept_order(flight, OrderIssuer::Crew, turn);
        }
        self.finish_turn(turn);
    }
}

impl Handler<Located> for VehicleActor {
    type Result = ();

    fn handle(&mut self, Located(sighting): Located, turn: &mut TurnContext) {
        self.working_state.chase.record_sighting(turn.sender, sighting);
    }
}

impl Handler<Wake> for VehicleActor {
    type Result = ();

    fn handle(&mut self, _: Wake, turn: &mut TurnContext) {
        self.finish_turn(turn);
    }
}

impl Handler<Fault> for VehicleActor {
    type Result = ();

    fn handle(&mut self, _: Fault, _: &mut TurnContext) {
        fault::inject();
    }
}
