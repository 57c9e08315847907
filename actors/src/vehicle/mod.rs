//! The vehicle actor. It owns its seats, says who has authority, and turns that one's errand into a helm for the traffic.

mod patrol;
mod seats;
mod tactics;

use std::sync::Arc;

use self::tactics::Chase;
use actix::{Actor, Handler, Supervised};
use serde::{Deserialize, Serialize};
use townsfolk_content::HandlingState;
use townsfolk_messages::{
    AgentId, Tick, Ticket,
    alert::Dispatch,
    claim::GrantId,
    contact::Located,
    direction::Act,
    driving::{Authority, DriveEnd, Ending, StopReason},
    event::What,
    fault::{self, Fault},
    interrupt::Interrupt,
    order::{Exit, Outcome},
    time::Wake,
    vehicle::{DriveIntent, Driven, Errand, Goal, Helm, Plan, TakeWheel, WHEEL},
};

use crate::{
    claims::Book,
    task::{DRIVE, DriveSpec},
    turn::Turn,
};

/// Seconds between looks, while it pursues or waits to come to rest.
const LOOK_EVERY: f32 = 0.2;
/// Seconds for which it stands for someone who is to get out.
const DOORS_OPEN: f32 = 8.0;

#[derive(Serialize, Deserialize)]
pub struct Vehicle {
    /// Its own working copy. A failure discards it, and the ledger's takes its place.
    pub book: Book,
    pub log: Log,
    mind: Mind,
}

/// The part that outlives a failure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Log {
    has_stand_in: bool,
    host_has_wheel: bool,
    driver: Option<Commission>,
    script: Option<Commission>,
    /// How many commissions there have been; and the revision of its helm, with who had the say then and by which.
    commissions: u32,
    revision: (u32, Authority, u32),
    /// It stays on after the errand that turned it on, until the next.
    siren: bool,
    /// Those who are to get out, and once they have been told, until when it waits for them.
    alighting: Vec<(AgentId, Option<Tick>)>,
    /// The reservations whose holders have opened their doors.
    #[serde(default)]
    opened: Vec<GrantId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Commission {
    errand: Errand,
    issuer: Issuer,
    number: u32,
    until: Tick,
    has_arrived: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Issuer {
    StandIn,
    Driver(AgentId, u32),
    Script(Ticket, Tick),
}

#[derive(Default, Serialize, Deserialize)]
struct Mind {
    helm: Option<Arc<Helm>>,
    chase: Chase,
}

const CRUISING: Errand =
    Errand { plan: Plan::Go(Goal::Cruise), haste: 1.0, siren: false, seconds: None };

impl Vehicle {
    pub fn new(has_stand_in: bool) -> Self {
        Self {
            book: Book::default(),
            log: Log { has_stand_in, ..Log::default() },
            mind: Mind::default(),
        }
    }

    /// The first change in a turn keeps a copy, which a failure puts back.
    fn edit(&mut self, turn: &mut Turn) -> &mut Log {
        turn.more();
        turn.log_backup.get_or_insert_with(|| Box::new(self.log.clone()));
        &mut self.log
    }

    fn commission(&mut self, errand: Errand, issuer: Issuer, turn: &mut Turn) {
        let (until, log) =
            (errand.seconds.map_or(Tick::NEVER, |seconds| turn.after(seconds)), self.edit(turn));
        log.commissions += 1;
        let new =
            Some(Commission { errand, issuer, number: log.commissions, until, has_arrived: false });
        if matches!(issuer, Issuer::Script(..)) { log.script = new } else { log.driver = new }
    }

    /// Ends the script's commission. It runs no code that could fail.
    pub fn dismiss_script(&mut self, exit: Exit, turn: &mut Turn) {
        if let Some(Commission { issuer: Issuer::Script(ticket, applied), .. }) =
            self.edit(turn).script.take()
        {
            turn.tell_host(What::Finished { ticket, applied, exit });
        }
    }

    /// This and the next two touch only its log, so they are heeded while it waits to be restarted too.
    pub fn cancel(&mut self, turn: &mut Turn) {
        self.dismiss_script(Exit::new(Outcome::Cancelled, "cancelled"), turn);
        self.edit(turn).siren = false;
    }

    pub fn give_wheel(&mut self, is_taken: bool, turn: &mut Turn) {
        self.edit(turn).host_has_wheel = is_taken;
    }

    pub fn withdraw(&mut self, driver: AgentId, intent: u32, turn: &mut Turn) {
        self.edit(turn).driver.take_if(|it| it.issuer == Issuer::Driver(driver, intent));
    }

    fn conclude(&mut self, issuer: Issuer, end: DriveEnd, turn: &mut Turn) {
        match issuer {
            Issuer::Script(..) => {
                return self.dismiss_script(
                    Exit::new(
                        if end.is_success() { Outcome::Succeeded } else { Outcome::Failed },
                        end.name(),
                    ),
                    turn,
                );
            }
            Issuer::Driver(driver, number) => turn.send(driver, Driven(number, end)),
            Issuer::StandIn => {}
        }
        if let Some(commission) = self.edit(turn).driver.take() {
            self.stand_down(commission, end, turn);
        }
    }

    /// Who has the say, and by which commission.
    fn arbitrate(&self, turn: &Turn) -> (Authority, Option<Commission>) {
        let (Log { host_has_wheel, script, driver, .. }, at_the_wheel) =
            (&self.log, self.occupant(WHEEL));
        match (script, driver, at_the_wheel) {
            _ if *host_has_wheel => (Authority::Host, None),
            (_, None, Some(person)) if turn.board.players.contains(&person) => {
                (Authority::Host, None)
            }
            (Some(_), ..) => (Authority::Script, *script),
            (None, None, None) => (Authority::Nobody, None),
            (None, ..) => (Authority::Driver, *driver),
        }
    }

    /// Takes the host's order, or its word to stop. Returns the command's result, unless that is the drive's.
    pub fn hear(&mut self, act: &Act, ticket: Ticket, turn: &mut Turn) -> Option<Exit> {
        let exit = match act {
            Act::Order(task, _) => {
                let spec =
                    DriveSpec::deserialize(task.parameters()).ok().filter(|_| task.name() == DRIVE);
                let Some(spec) = spec else {
                    return Some(Exit::new(Outcome::Failed, "not_a_person"));
                };
                let Some(errand) = spec.errand(turn) else {
                    return Some(Exit::new(Outcome::Failed, DriveEnd::TargetLost.name()));
                };
                self.dismiss_script(Exit::new(Outcome::Cancelled, "ordered"), turn);
                self.commission(errand, Issuer::Script(ticket, turn.now), turn);
                None
            }
            _ => {
                self.cancel(turn);
                Some(Exit::new(Outcome::Succeeded, "done"))
            }
        };
        self.carry_on(turn);
        exit
    }

    /// Ends what is over, and gives the stand-in something to do.
    fn review(&mut self, turn: &mut Turn) {
        let is_drivable = turn
            .fleet()
            .get(turn.agent)
            .is_some_and(|it| it.kit.handling.state() == HandlingState::Valid);
        for Commission { issuer, until, has_arrived, .. } in
            [self.log.script, self.log.driver].into_iter().flatten()
        {
            match issuer {
                Issuer::Driver(driver, _) if self.occupant(WHEEL) != Some(driver) => {
                    self.conclude(issuer, DriveEnd::NotDriver, turn)
                }
                Issuer::StandIn if !self.log.has_stand_in => {
                    self.conclude(issuer, DriveEnd::NotDriver, turn)
                }
                _ if !is_drivable => self.conclude(issuer, DriveEnd::IncompleteHandling, turn),
                _ if has_arrived && self.log.alighting.is_empty() => {
                    self.conclude(issuer, DriveEnd::Arrived, turn)
                }
                _ if until <= turn.now => self.conclude(issuer, DriveEnd::Done, turn),
                _ => {}
            }
        }
        if self.log.has_stand_in && self.log.driver.is_none() && is_drivable {
            self.commission(CRUISING, Issuer::StandIn, turn);
        }
    }

    /// Ends every turn: tells the traffic what has changed, and sets the timer.
    fn carry_on(&mut self, turn: &mut Turn) {
        self.see_to_doors(turn);
        self.review(turn);
        let (authority, commission) = self.arbitrate(turn);
        let (revision, number) = (self.log.revision, commission.map_or(0, |it| it.number));
        if (revision.1, revision.2) != (authority, number) {
            let siren = commission.map_or(self.log.siren, |it| it.errand.siren);
            (self.edit(turn).revision, self.log.siren, self.mind.chase) =
                ((revision.0 + 1, authority, number), siren, Chase::default());
        }
        let idle = Goal::Halt(if authority == Authority::Nobody {
            StopReason::NoDriver
        } else {
            StopReason::NoOrder
        });
        let (goal, pursuit) =
            match commission.map(|it| (it.issuer, self.mind.chase.steer(it.errand.plan, turn))) {
                Some((issuer, Err(end))) => {
                    self.conclude(issuer, end, turn);
                    return self.carry_on(turn);
                }
                Some((_, Ok(steered))) => steered,
                None => (idle, None),
            };
        let is_police = turn.fleet().get(turn.agent).is_some_and(|it| it.kit.handling.police);
        self.set_helm(
            Helm {
                revision: self.log.revision.0,
                authority,
                goal,
                haste: commission.map_or(1.0, |it| it.errand.haste),
                siren: self.log.siren && is_police,
                hold: self.hold(),
                pursuit,
                seats: self.book.takers(),
                doors: self.open_doors(),
                has_stand_in: self.log.has_stand_in,
            },
            turn,
        );
        let is_watching = !self.log.alighting.is_empty()
            || commission.is_some_and(|it| !matches!(it.errand.plan, Plan::Go(_)));
        let ends = [self.log.script, self.log.driver]
            .into_iter()
            .flatten()
            .map(|it| it.until)
            .chain(self.book.grants().filter_map(|(_, entry)| entry.revoke_by));
        turn.more().wake = Some(
            ends.fold(if is_watching { turn.after(LOOK_EVERY) } else { Tick::NEVER }, Tick::min)
                .max(turn.now + 1),
        );
    }

    fn set_helm(&mut self, helm: Helm, turn: &mut Turn) {
        let before = self.mind.helm.as_deref();
        if before == Some(&helm) {
            return;
        }
        if before.is_none_or(|it| (it.authority, it.pursuit) != (helm.authority, helm.pursuit)) {
            turn.tell_host(What::Helmed { authority: helm.authority, pursuit: helm.pursuit });
        }
        turn.dispatch(Dispatch::Helm(self.mind.helm.insert(Arc::new(helm)).clone()));
    }
}

impl Actor for Vehicle {
    type Context = Turn;

    fn started(&mut self, turn: &mut Turn) {
        self.book = turn.book.take().expect("an owner starts with its ledger");
        // Word that its goal had ended may have been lost, so it sets that afresh.
        self.edit(turn).revision.0 += 1;
        self.carry_on(turn);
    }
}

impl Supervised for Vehicle {
    fn restarting(&mut self, _: &mut Turn) {
        (self.book, self.mind) = Default::default();
    }
}

impl Handler<DriveIntent> for Vehicle {
    type Result = ();

    fn handle(&mut self, DriveIntent(number, errand): DriveIntent, turn: &mut Turn) {
        let issuer = Issuer::Driver(turn.sender, number);
        match errand {
            Some(errand) if self.occupant(WHEEL) == Some(turn.sender) => {
                self.commission(errand, issuer, turn)
            }
            Some(_) => turn.send(turn.sender, Driven(number, DriveEnd::NotDriver)),
            None => self.withdraw(turn.sender, number, turn),
        }
        self.carry_on(turn);
    }
}

impl Handler<Driven> for Vehicle {
    type Result = ();

    fn handle(&mut self, Driven(revision, end): Driven, turn: &mut Turn) {
        match self.arbitrate(turn).1.filter(|_| revision == self.log.revision.0) {
            Some(Commission {
                errand: Errand { plan: Plan::Go(Goal::To(_, Ending::DropOff)), .. },
                number,
                ..
            }) if end == DriveEnd::Arrived => {
                self.drop_off(turn);
                let log = self.edit(turn);
                log.script
                    .iter_mut()
                    .chain(&mut log.driver)
                    .filter(|it| it.number == number)
                    .for_each(|it| it.has_arrived = true);
            }
            // With nowhere to go it stands, until the roads change or it is cleared away.
            Some(Commission { issuer: Issuer::StandIn, errand: CRUISING, .. }) | None => {}
            Some(commission) => self.conclude(commission.issuer, end, turn),
        }
        self.carry_on(turn);
    }
}

impl Handler<TakeWheel> for Vehicle {
    type Result = ();

    fn handle(&mut self, TakeWheel(is_taken): TakeWheel, turn: &mut Turn) {
        self.give_wheel(is_taken, turn);
        self.carry_on(turn);
    }
}

/// A stand-in who is threatened stays where it is, and drives off.
impl Handler<Interrupt> for Vehicle {
    type Result = ();

    fn handle(&mut self, Interrupt { position, .. }: Interrupt, turn: &mut Turn) {
        let rules = &turn.stage.world.settings.traffic;
        let flight = Errand {
            plan: Plan::Go(Goal::Flee(position)),
            haste: rules.haste,
            siren: false,
            seconds: Some(rules.fright),
        };
        if self.log.has_stand_in && self.log.driver.is_none_or(|it| it.errand == CRUISING) {
            self.commission(flight, Issuer::StandIn, turn);
        }
        self.carry_on(turn);
    }
}

impl Handler<Located> for Vehicle {
    type Result = ();

    fn handle(&mut self, Located(sighting): Located, turn: &mut Turn) {
        self.mind.chase.note(turn.sender, sighting);
    }
}

impl Handler<Wake> for Vehicle {
    type Result = ();

    fn handle(&mut self, _: Wake, turn: &mut Turn) {
        self.carry_on(turn);
    }
}

impl Handler<Fault> for Vehicle {
    type Result = ();

    fn handle(&mut self, _: Fault, _: &mut Turn) {
        fault::inject();
    }
}
