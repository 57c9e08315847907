//! Gives a person the host's word, and sounds the alarms of its lease and requests.

use townsfolk_actors::{
    directory::Source,
    npc::Reaction,
    turn::{Occasion, Turn},
    vehicle::Vehicle,
};
use townsfolk_messages::{
    Cause,
    direction::{Act, Direction},
    fault::FaultSite,
    mail::Envelope,
    order::{Exit, Outcome},
};

use super::{
    roster::{Agent, Life, Resident},
    turns::Turns,
};

impl Turns<'_> {
    pub fn direct(&mut self, resident: &mut Resident, envelope: &Envelope, direction: &Direction) {
        if matches!(resident.agent, Agent::Cluster(_) | Agent::Vehicle(_))
            && resident.life == Life::Running
        {
            return self.direct_owner(resident, envelope, &direction.act);
        }
        if matches!((&resident.agent, &direction.act), (Agent::Vehicle(_), Act::Cancel(_))) {
            return self.amend_log(resident, envelope, Vehicle::cancel);
        }
        self.break_journey(resident);
        let can_follow = resident.life == Life::Running || !direction.act.needs_mind();
        let (Agent::Npc(npc), Some(ticket), true) =
            (&mut resident.agent, envelope.command(), can_follow)
        else {
            self.carry_on(resident, true);
            return self.bury(envelope, Some(resident.life));
        };
        self.report.totals.delivered += 1;
        (self.turn.sender, self.turn.cause) = (envelope.from, envelope.cause);
        let _span = self.span(|| direction.act.name());
        let followed = npc.record.follow(direction, ticket, self.turn);
        self.commit(resident);
        self.carry_on(resident, true);
        let failure = match followed {
            Ok(reaction) => self.react(resident, reaction),
            Err(exit) => {
                self.note_hold(resident);
                return self.finish(envelope, exit);
            }
        };
        if failure.is_some() && direction.act.needs_mind() {
            self.finish(envelope, Exit::new(Outcome::Failed, "panicked"));
        } else if !matches!(direction.act, Act::Order(..)) {
            self.finish(envelope, Exit::new(Outcome::Succeeded, "done"));
        }
        self.note_hold(resident);
        failure.into_iter().for_each(|reason| self.fail(resident, reason));
    }

    fn direct_owner(&mut self, resident: &mut Resident, envelope: &Envelope, act: &Act) {
        self.report.totals.delivered += 1;
        (self.turn.sender, self.turn.cause) = (envelope.from, envelope.cause);
        let (_span, mut exit) = (self.span(|| act.name()), None);
        let heard = self.attempt(resident, FaultSite::Message, |agent, turn| {
            exit = match (agent, envelope.command()) {
                (Agent::Cluster(cluster), _) => Some(cluster.hear(act, turn)),
                (Agent::Vehicle(vehicle), Some(ticket)) => vehicle.hear(act, ticket, turn),
                _ => None,
            };
        });
        let exit = if heard.is_ok() { exit } else { Some(Exit::new(Outcome::Failed, "panicked")) };
        exit.into_iter().for_each(|exit| self.finish(envelope, exit));
        heard.unwrap_or_else(|reason| self.fail(resident, reason));
    }

    /// Carries out a command to a vehicle that is not running. It acts on that once it has restarted.
    pub fn amend_log(
        &mut self,
        resident: &mut Resident,
        envelope: &Envelope,
        amend: impl FnOnce(&mut Vehicle, &mut Turn),
    ) {
        let Agent::Vehicle(vehicle) = &mut resident.agent else {
            return self.bury(envelope, Some(resident.life));
        };
        self.report.totals.delivered += 1;
        (self.turn.sender, self.turn.cause) = (envelope.from, envelope.cause);
        amend(vehicle, self.turn);
        self.commit(resident);
        self.finish(envelope, Exit::new(Outcome::Succeeded, "done"));
    }

    /// Ends whatever the host has let run out.
    pub fn sound_alarm(&mut self, resident: &mut Resident) {
        self.turn.visit(resident.id, Occasion::Alarm);
        while let Agent::Npc(npc) = &mut resident.agent
            && npc.record.alarm() <= self.turn.now
        {
            (self.turn.sender, self.turn.cause) = (resident.id, Cause::default());
            let _span = self.span(|| "Alarm");
            let reaction = npc.record.lapse(self.turn);
            self.commit(resident);
            self.react(resident, reaction)
                .into_iter()
                .for_each(|reason| self.fail(resident, reason));
        }
        self.note_hold(resident);
    }

    /// Returns why the mind failed, if it did. One that is not running starts from the record later.
    pub fn react(&mut self, resident: &mut Resident, reaction: Option<Reaction>) -> Option<String> {
        if matches!(reaction, Some(Reaction::Rescheduled | Reaction::Freed(_))) {
            self.break_journey(resident);
            self.carry_on(resident, true);
        }
        let reaction = reaction.filter(|_| resident.life == Life::Running)?;
        let react = |agent: &mut Agent, turn: &mut Turn| {
            if let Agent::Npc(npc) = agent {
                npc.react(reaction, turn);
            }
        };
        self.attempt(resident, FaultSite::Message, react).err()
    }

    pub fn note_hold(&mut self, resident: &Resident) {
        if resident.source == Source::Ambient {
            self.report.held.push((resident.id, resident.is_held()));
        }
    }
}
