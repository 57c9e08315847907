//! Runs a turn, and commits its effects together or not at all.

use std::panic::{AssertUnwindSafe, catch_unwind};

use townsfolk_actors::{
    claims::{Change, LedgerWrite},
    npc::Record,
    turn::{Occasion, Turn},
};
use townsfolk_messages::vehicle::Halted;
use townsfolk_messages::{
    AgentId, Cause, RegionId,
    alert::News,
    claim::{ClaimEnd, Refusal, Refused, Release},
    contact::{self, Located},
    driving::DriveEnd,
    event::{Event, What},
    fault::{self, FaultSite},
    id::HOST,
    impact::Footing,
    mail::{ClusterMail, Envelope, Mail, NpcMail, VehicleMail},
    order::{Exit, Outcome},
    vehicle::Driven,
};
use tracing::span::EnteredSpan;

use super::{
    Report,
    roster::{Agent, Life, Resident},
    timers::Timers,
};
use crate::{desk::Round, ledger::Ledger, mail::Post, region::watchlist::Watchlist};

/// The parts of a region that a turn's effects reach.
pub struct Turns<'a> {
    pub region: RegionId,
    pub round: &'a Round,
    pub turn: &'a mut Turn,
    pub timers: &'a mut Timers,
    pub watchlist: &'a mut Watchlist,
    pub ledger: &'a mut Ledger,
    pub post: &'a mut Post,
    pub report: &'a mut Report,
}

impl Turns<'_> {
    #[inline]
    pub fn deliver(&mut self, resident: &mut Resident, envelope: &Envelope) {
        let note =
            self.open_note([envelope.to, envelope.from], envelope.cause, Some(&envelope.mail));
        self.hand_over(resident, envelope);
        note.into_iter().for_each(|note| self.close_note(note));
    }

    #[inline]
    fn hand_over(&mut self, resident: &mut Resident, envelope: &Envelope) {
        match &envelope.mail {
            Mail::Host(direction) => return self.direct(resident, envelope, direction),
            Mail::Npc(NpcMail::Locate(_)) => return self.locate(resident, envelope),
            &Mail::Vehicle(VehicleMail::TakeWheel(word)) if resident.life != Life::Running => {
                return self.amend_log(resident, envelope, |it, turn| it.give_wheel(word.0, turn));
            }
            Mail::Vehicle(VehicleMail::Intended(intent)) if intent.1.is_none() => {
                self.withdraw_intent(resident, envelope.from, intent.0)
            }
            Mail::Alert(news) => self.file(resident, news),
            Mail::Npc(NpcMail::MoveReport(report)) if resident.life == Life::Dormant => {
                self.end_journey(resident, report.end)
            }
            _ => {}
        }
        if resident.life != Life::Running || !resident.agent.accepts(&envelope.mail) {
            self.heed_revocation(resident, envelope);
            self.bury(envelope, Some(resident.life));
            return self.pull_up(resident);
        }
        self.report.totals.delivered += 1;
        (self.turn.sender, self.turn.cause) = (envelope.from, envelope.cause);
        let _span = self.span(|| envelope.mail.name());
        let handle = |agent: &mut Agent, turn: &mut Turn| agent.handle(&envelope.mail, turn);
        if let Err(reason) = self.attempt(resident, FaultSite::Message, handle) {
            self.salvage(envelope, Refused::Unavailable, "panicked");
            self.heed_revocation(resident, envelope);
            self.fail(resident, reason);
        } else if envelope.from == HOST {
            self.finish(envelope, Exit::new(Outcome::Succeeded, "done"));
        }
    }

    /// A seat in a vehicle outlasts a failure, so its revocation must not be lost to one.
    pub fn heed_revocation(&mut self, resident: &mut Resident, envelope: &Envelope) {
        if let (Agent::Npc(npc), &Mail::Npc(NpcMail::Revoke(revoke))) =
            (&mut resident.agent, &envelope.mail)
        {
            (self.turn.sender, self.turn.cause) = (envelope.from, envelope.cause);
            npc.record.yield_berth(revoke, self.turn);
            self.commit(resident);
        }
    }

    /// Puts news into a proxy's dossier, which needs no mind.
    pub fn file(&mut self, resident: &mut Resident, news: &News) {
        if let Agent::Alert(alert) = &mut resident.agent {
            alert.dossier.file(news, self.turn.now, &self.round.stage.world);
            self.note_change(resident.id);
        }
    }

    /// Says where someone is. It needs no mind, so the unloaded can be found too.
    fn locate(&mut self, resident: &Resident, envelope: &Envelope) {
        self.report.totals.delivered += 1;
        let (now, step) = (self.turn.now, self.turn.stage.world.clock.step());
        let found =
            resident.agent.npc().zip(self.turn.bodies.pose(resident.id)).map(|(npc, pose)| {
                let vitals = npc.record.vitals;
                contact::sighting(
                    pose.position_at(now.previous(), step),
                    vitals.footing == Footing::Down,
                    vitals.is_dead(),
                )
            });
        self.send(envelope.reply(Located(found)));
    }

    /// Gives the result of the command that `envelope` is, if it is one.
    pub fn finish(&mut self, envelope: &Envelope, exit: Exit) {
        if let Some(ticket) = envelope.command() {
            let finished = What::Finished { ticket, applied: self.turn.now, exit };
            self.tell_host(envelope.to, envelope.cause, finished);
        }
    }

    /// Runs the timer of an agent that is running.
    pub fn wake(&mut self, resident: &mut Resident) {
        self.turn.visit(resident.id, Occasion::Timer);
        (self.turn.sender, self.turn.cause) = (resident.id, resident.agent.cause());
        let (_span, note) =
            (self.span(|| "Wake"), self.open_note([resident.id; 2], self.turn.cause, None));
        if let Err(reason) = self.attempt(resident, FaultSite::Timer, Agent::wake) {
            self.fail(resident, reason);
        }
        note.into_iter().for_each(|note| self.close_note(note));
    }

    /// The span of the present turn, if its agent is watched.
    #[inline]
    pub fn span(&self, message: impl FnOnce() -> &'static str) -> Option<EnteredSpan> {
        let (Turn { agent, sender, cause, .. }, filter) =
            (&*self.turn, self.round.watch.turns.as_ref()?);
        let message = message();
        filter.admits(*agent, self.region, message).then(|| {
            tracing::debug_span!("turn", %agent, message, from = %sender, %cause).entered()
        })
    }

    /// Runs the agent's code. If that fails, nothing of the turn remains but a spoilt mind.
    #[inline]
    pub fn attempt(
        &mut self,
        resident: &mut Resident,
        site: FaultSite,
        work: impl FnOnce(&mut Agent, &mut Turn),
    ) -> Result<(), String> {
        let trips = resident.trips_at(site);
        let ran = catch_unwind(AssertUnwindSafe(|| {
            work(&mut resident.agent, self.turn);
            if trips {
                fault::inject();
            }
        }));
        let reason = match ran {
            Ok(()) if self.turn.effects.fault.is_none() => {
                self.commit(resident);
                return Ok(());
            }
            Ok(()) => self.turn.effects.fault.take().unwrap_or_default(),
            Err(panic) => fault::describe(&*panic),
        };
        self.undo(resident);
        Err(reason)
    }

    fn undo(&mut self, resident: &mut Resident) {
        if let (Agent::Vehicle(vehicle), Some(log)) =
            (&mut resident.agent, self.turn.log_backup.take())
        {
            vehicle.log = *log;
        }
        match (&mut resident.agent, self.turn.abandon()) {
            (Agent::Npc(npc), (Some(record), _)) => *npc.record = record,
            (Agent::Cluster(cluster), (_, Some(gathering))) => cluster.gathering = gathering,
            _ => {}
        }
    }

    #[inline]
    pub fn commit(&mut self, resident: &mut Resident) {
        self.turn.committed = self.turn.outbox.len();
        if self.turn.effects.has_more {
            self.commit_more(resident);
        }
    }

    /// Puts the committed mail into its lanes. The routes are looked up first, in a loop tight
    /// enough for the processor to overlap its waits on memory.
    pub fn post_mail(&mut self) {
        self.report.totals.sent += self.turn.committed as u64;
        self.turn.hand_over_mail(|directory, mail| {
            let routes: Vec<_> = mail.iter().map(|envelope| directory.route(envelope.to)).collect();
            routes
                .into_iter()
                .zip(mail)
                .for_each(|(region, envelope)| self.post.send(region, envelope));
        });
    }

    fn commit_more(&mut self, resident: &mut Resident) {
        let has_teleported = std::mem::take(&mut self.turn.effects.has_teleported);
        if let Some(before) = self.turn.backup.as_ref().map(Record::berth)
            && let Some(after) =
                resident.agent.npc().map(|npc| npc.record.berth()).filter(|&after| after != before)
        {
            self.change_seat(resident.id, [before, after], has_teleported);
        }
        (self.turn.backup, self.turn.gathering_backup, self.turn.log_backup) = (None, None, None);
        let Turn { effects, bodies, stage, now, .. } = &mut *self.turn;
        (effects.has_more, effects.sides_started) = (false, 0);
        let [walked, failed] = std::mem::take(&mut effects.trips).map(u64::from);
        self.report.totals.trips_walked += walked;
        self.report.totals.trips_failed += failed;
        self.report.requisitions.extend(effects.requisition.take());
        self.report
            .dispatches
            .extend(effects.dispatches.drain(..).map(|(it, cause)| (resident.id, it, cause)));
        let region = effects
            .relocation
            .take()
            .and_then(|position| stage.world.regions.leaves(self.region, position));
        self.report.relocations.extend(region.map(|region| (resident.id, region)));
        self.report.corpses.extend(std::mem::take(&mut effects.is_leaving).then_some(resident.id));
        let dropped = u64::from(std::mem::take(&mut effects.notes_dropped));
        self.report.totals.sent += dropped;
        self.report.totals.dropped += dropped;
        effects.events.drain(..).for_each(|event| self.report.record(event));
        if let Some(wake) = effects.wake.take() {
            self.timers.set(resident, wake);
        }
        if let Some((motion, cause)) = effects.intent.take() {
            bodies.revise(resident.id, &motion, cause, *now, &stage.world);
        }
        if let Agent::Npc(npc) = &mut resident.agent {
            npc.record.settle();
            bodies.touch(resident.id, npc.record.presence());
            self.timers.set_alarm(resident);
            self.watchlist.follow(resident, stage);
        }
        for (write, cause) in std::mem::take(&mut effects.ledger) {
            self.write_ledger(resident.id, write, cause);
        }
        self.note_change(resident.id);
    }

    pub fn write_ledger(&mut self, owner: AgentId, write: LedgerWrite, cause: Cause) {
        let places = &self.round.stage.world.places;
        let before = self.ledger.tending(owner, places);
        if let Some(what) = self.ledger.write(owner, write) {
            self.tell_host(write.holder, cause, what);
        }
        if let Some((place, is_tended)) =
            self.ledger.tending(owner, places).filter(|&after| Some(after) != before)
        {
            self.tell_host(write.holder, cause, What::Tended { place, is_tended });
        }
        self.note_change(owner);
    }

    /// Has the audit, if it is on, look at this agent when the tick ends.
    pub fn note_change(&mut self, agent: AgentId) {
        if self.round.is_audited {
            self.report.changed.push(agent);
        }
    }

    pub fn tell_host(&mut self, agent: AgentId, cause: Cause, what: What) {
        self.report.record(Event { tick: self.turn.now, agent: Some(agent), cause, what });
    }

    /// Sends mail between turns.
    pub fn send(&mut self, envelope: Envelope) {
        self.turn.outbox.push(envelope);
        self.turn.committed = self.turn.outbox.len();
    }

    /// Deals with mail that no handler will see. `life` is that of its recipient, if it is here.
    pub fn bury(&mut self, envelope: &Envelope, life: Option<Life>) {
        self.report.totals.dead += 1;
        let (refused, reason) = match life {
            None => (Refused::Gone, "gone"),
            Some(Life::Dormant) => (Refused::Unloaded, "unloaded"),
            Some(Life::Quarantined) => (Refused::Unavailable, "quarantined"),
            Some(Life::BackingOff | Life::Running) => (Refused::Unavailable, "recovering"),
        };
        self.salvage(envelope, refused, reason);
    }

    /// Does, in its recipient's name, the least that a lossless message is owed.
    fn salvage(&mut self, envelope: &Envelope, refused: Refused, reason: &'static str) {
        let &Envelope { to, from: holder, cause, .. } = envelope;
        match envelope.mail {
            Mail::Cluster(ClusterMail::Claim(claim)) if holder != HOST => {
                self.send(envelope.reply(Refusal { claim: claim.claim, reason: refused }));
            }
            Mail::Cluster(ClusterMail::ClaimToken(ref asked)) => {
                self.send(envelope.reply(Refusal { claim: asked.claim, reason: refused }));
            }
            Mail::Cluster(ClusterMail::Occupy(occupy)) => {
                self.write_ledger(
                    to,
                    LedgerWrite { grant: occupy.grant, holder, change: Change::Occupy },
                    cause,
                );
            }
            Mail::Cluster(ClusterMail::Release(Release { grant, reason })) => {
                self.write_ledger(
                    to,
                    LedgerWrite { grant, holder, change: Change::End(reason) },
                    cause,
                );
            }
            Mail::Npc(NpcMail::Grant(grant)) => {
                self.send(
                    envelope.reply(Release { grant: grant.grant, reason: ClaimEnd::Returned }),
                );
            }
            Mail::Vehicle(VehicleMail::Intended(ref intent)) if intent.1.is_some() => {
                self.send(envelope.reply(Driven(intent.0, DriveEnd::Unavailable)))
            }
            // Whoever asked finds that it has not stopped, and asks again.
            Mail::Vehicle(VehicleMail::LetMeOut(_)) => {
                self.send(envelope.reply(Halted { is_drop_off: false }))
            }
            Mail::Npc(NpcMail::Locate(_)) if refused == Refused::Gone => {
                self.send(envelope.reply(Located(None)))
            }
            _ => self.finish(envelope, Exit::new(Outcome::Failed, reason)),
        }
    }
}
