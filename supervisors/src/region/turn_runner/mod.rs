//! Runs agents' turns as transactions.
//!
//! A turn is one agent's handling of one message or timer. Its effects are gathered in the
//! [`TurnContext`]. They are committed together if the agent's code returns, and rolled back if it
//! panics.

mod commands;
mod enquiries;
mod history;
mod lifecycle;
mod unloaded;
mod vehicles;

use std::panic::{AssertUnwindSafe, catch_unwind};

use history::RecordedTurn;
use townsfolk_actors::{
    npc::{NpcRecord, systems},
    static_data::StaticData,
    turn::{TurnContext, TurnTrigger},
};
use townsfolk_messages::{
    AgentId, Cause, RegionId,
    alert::AlertNews,
    claim::{ClaimEnd, Refusal, Refused, Release},
    contact::{Located, Observed},
    driving::DriveEnd,
    event::{EventData, RawEvent},
    fault::{self, FaultSite},
    grant_table::{GrantChange, LedgerWrite},
    id::HOST,
    mail::{ClusterMail, Envelope, Mail, NpcMail, VehicleMail},
    order::Exit,
    vehicle::{Driven, Halted},
};
use townsfolk_world::bodies::MoveContext;
use tracing::span::EnteredSpan;

pub use self::unloaded::CHANGE_REACH;
use super::{
    Agent, AgentSlot, LifecycleState, RegionReport, TickInputs, exit::RegionExit,
    senses::PerceptionTargetIndex, timers::Timers,
};
use crate::{ledger::Ledger, mail::OutgoingMail};

/// Runs turns in one region for one tick. It borrows every part of the region that a turn's effects
/// can reach.
pub struct TurnRunner<'a> {
    pub region: RegionId,
    pub inputs: &'a TickInputs,
    pub static_data: &'a StaticData,
    /// The context that agents run in. It holds the region's bodies during the tick.
    pub turn: &'a mut TurnContext,
    pub timers: &'a mut Timers,
    pub perception_index: &'a mut PerceptionTargetIndex,
    pub ledger: &'a mut Ledger,
    pub outgoing_mail: &'a mut OutgoingMail,
    pub report: &'a mut RegionReport,
}

impl<'a> TurnRunner<'a> {
    /// Returns what the region's bodies need to know in order to move in this tick.
    pub fn move_context(&self) -> MoveContext<'a> {
        self.inputs.move_context(&self.static_data.world, self.region)
    }

    /// Delivers one message, and records that in the history.
    #[inline]
    pub fn deliver(&mut self, slot: &mut AgentSlot, envelope: &Envelope) {
        let Envelope { to, from, cause, mail } = envelope;
        let recorded = RecordedTurn::begin(self.report, self.turn, *to, *from, *cause, Some(mail));
        self.dispatch_mail(slot, envelope);
        if let Some(recorded) = recorded {
            recorded.end(self.report, self.turn);
        }
    }

    /// Runs the recipient's handler for a message. The region itself handles the messages that must
    /// work even while their recipient is not running.
    #[inline]
    fn dispatch_mail(&mut self, slot: &mut AgentSlot, envelope: &Envelope) {
        match &envelope.mail {
            Mail::Host(direction) => return self.run_command(slot, envelope, direction),
            Mail::Npc(NpcMail::Locate(_)) => return self.answer_locate(slot, envelope),
            &Mail::Npc(NpcMail::Observe(asked)) => {
                return self.answer_observe(slot, envelope, asked);
            }
            &Mail::Vehicle(VehicleMail::TakeWheel(take_wheel))
                if slot.lifecycle != LifecycleState::Running =>
            {
                return self.command_stopped_vehicle(slot, envelope, |it, turn| {
                    it.set_host_driving(take_wheel.0, turn)
                });
            }
            Mail::Vehicle(VehicleMail::Intended(intent)) if intent.1.is_none() => {
                self.withdraw_intent(slot, envelope.from, intent.0)
            }
            Mail::Alert(news) => self.record_alert_news(slot, news),
            Mail::Npc(NpcMail::MoveReport(report)) if slot.lifecycle == LifecycleState::Dormant => {
                self.end_unloaded_walk(slot, report.end)
            }
            _ => {}
        }
        if slot.lifecycle != LifecycleState::Running || !slot.agent.accepts(&envelope.mail) {
            self.apply_seat_revocation(slot, envelope);
            self.dead_letter(envelope, Some(slot.lifecycle));
            return self.stop_failed_vehicle(slot);
        }
        self.report.totals.delivered += 1;
        self.turn.sender = envelope.from;
        self.turn.cause = envelope.cause;
        let _span = self.turn_span(|| envelope.mail.name());
        let handle = |agent: &mut Agent, turn: &mut TurnContext| agent.handle(&envelope.mail, turn);
        if let Err(reason) = self.try_turn(slot, FaultSite::Message, handle) {
            self.answer_undelivered(envelope, Refused::Unavailable, RegionExit::Panicked);
            self.apply_seat_revocation(slot, envelope);
            self.handle_failure(slot, reason);
        } else if envelope.from == HOST {
            self.finish_command(envelope, RegionExit::Done);
        }
    }

    /// Applies a revocation to the record of a person who cannot handle it. A seat in a vehicle
    /// survives its holder's failure, so its revocation must too.
    pub fn apply_seat_revocation(&mut self, slot: &mut AgentSlot, envelope: &Envelope) {
        if let (Agent::Npc(npc), &Mail::Npc(NpcMail::Revoke(revoke))) =
            (&mut slot.agent, &envelope.mail)
        {
            self.turn.sender = envelope.from;
            self.turn.cause = envelope.cause;
            systems::presence::give_up_revoked_vehicle_seat(&mut npc.record, revoke, self.turn);
            self.commit(slot);
        }
    }

    /// Applies news to an alert's state. This runs no code that can fail, so a restart of the proxy
    /// loses no member.
    pub fn record_alert_news(&mut self, slot: &mut AgentSlot, news: &AlertNews) {
        if let Agent::Alert(alert) = &mut slot.agent {
            alert.state.apply_news(news, self.turn.now, &self.static_data.world);
            self.mark_for_audit(slot.id);
        }
    }

    /// Reports `exit` as the command's result, if `envelope` is a command from the host.
    pub fn finish_command(&mut self, envelope: &Envelope, exit: impl Into<Exit>) {
        if let Some(ticket) = envelope.command() {
            let finished =
                EventData::Finished { ticket, applied: self.turn.now, exit: exit.into() };
            self.emit_event(envelope.to, envelope.cause, finished);
        }
    }

    /// Runs the turn for the timer of a running agent.
    pub fn wake(&mut self, slot: &mut AgentSlot) {
        self.turn.begin_agent(slot.id, TurnTrigger::Timer);
        self.turn.sender = slot.id;
        self.turn.cause = slot.agent.cause();
        let _span = self.turn_span(|| "Wake");
        let recorded =
            RecordedTurn::begin(self.report, self.turn, slot.id, slot.id, self.turn.cause, None);
        if let Err(reason) = self.try_turn(slot, FaultSite::Timer, Agent::wake) {
            self.handle_failure(slot, reason);
        }
        if let Some(recorded) = recorded {
            recorded.end(self.report, self.turn);
        }
    }

    /// Enters a `tracing` span for the current turn, if the debug settings select it.
    #[inline]
    pub fn turn_span(&self, message: impl FnOnce() -> &'static str) -> Option<EnteredSpan> {
        let TurnContext { agent, sender, cause, .. } = &*self.turn;
        let filter = self.inputs.debug_settings.traced_turns.as_ref()?;
        let message = message();
        filter.matches(*agent, self.region, message).then(|| {
            tracing::debug_span!("turn", %agent, message, from = %sender, %cause).entered()
        })
    }

    /// Runs `work`, which calls the agent's own code, and commits its effects.
    ///
    /// If it panics, the effects are rolled back and the panic's message is returned. The agent's
    /// tasks may then be in any state, so the caller must halt it.
    #[inline]
    pub fn try_turn(
        &mut self,
        slot: &mut AgentSlot,
        site: FaultSite,
        work: impl FnOnce(&mut Agent, &mut TurnContext),
    ) -> Result<(), String> {
        let must_panic = slot.take_injected_fault(site);
        let ran = catch_unwind(AssertUnwindSafe(|| {
            work(&mut slot.agent, self.turn);
            if must_panic {
                fault::inject();
            }
        }));
        let reason = match ran {
            Ok(()) if self.turn.effects.fault.is_none() => {
                self.commit(slot);
                return Ok(());
            }
            Ok(()) => self.turn.effects.fault.take().unwrap_or_default(),
            Err(panic) => fault::describe(&*panic),
        };
        self.roll_back(slot);
        Err(reason)
    }

    /// Discards the current turn's effects, and restores the agent's durable state.
    fn roll_back(&mut self, slot: &mut AgentSlot) {
        match &mut slot.agent {
            Agent::Npc(npc) => npc.roll_back(self.turn),
            Agent::Cluster(cluster) => cluster.roll_back(self.turn),
            Agent::Vehicle(vehicle) => vehicle.roll_back(self.turn),
            Agent::Alert(_) | Agent::Commons(_) => {}
        }
        self.turn.abandon();
    }

    /// Commits the current turn. Most turns have only sent mail, which makes this very cheap.
    #[inline]
    pub fn commit(&mut self, slot: &mut AgentSlot) {
        self.turn.outbox.commit();
        if self.turn.effects.is_dirty {
            self.commit_effects(slot);
        }
    }

    /// Moves the committed mail into the batches for its destinations.
    ///
    /// All routes are looked up first, in a loop that is tight enough for the processor to overlap
    /// the cache misses.
    pub fn flush_mail(&mut self) {
        self.report.totals.sent += self.turn.outbox.committed() as u64;
        self.turn.drain_committed_mail(|directory, mail| {
            let routes: Vec<_> = mail.iter().map(|envelope| directory.route(envelope.to)).collect();
            routes
                .into_iter()
                .zip(mail)
                .for_each(|(region, envelope)| self.outgoing_mail.send(region, envelope));
        });
    }

    /// Commits everything that a turn has done besides sending mail.
    fn commit_effects(&mut self, slot: &mut AgentSlot) {
        self.commit_seat_change(slot);
        self.turn.discard_backup();
        self.turn.effects.is_dirty = false;
        self.turn.effects.side_tasks_started = 0;
        self.report_effects(slot.id);
        self.apply_effects(slot);
        self.mark_for_audit(slot.id);
    }

    /// Compares a person's vehicle seat with that from before the turn, and acts on a change.
    fn commit_seat_change(&mut self, slot: &AgentSlot) {
        let has_teleported = std::mem::take(&mut self.turn.effects.has_teleported);
        if let Some(before) = self.turn.backup().map(NpcRecord::vehicle_seat)
            && let Some(after) = slot.agent.npc().map(|npc| npc.record.vehicle_seat())
            && after != before
        {
            self.change_seat(slot.id, [before, after], has_teleported);
        }
    }

    /// Moves the effects that are for the city or the host into the report.
    fn report_effects(&mut self, agent: AgentId) {
        let effects = &mut self.turn.effects;
        let report = &mut *self.report;
        if effects.trips_failed > 0 {
            report.failed_walks.push((agent, effects.walk_failure.into()));
        }
        report.totals.trips_walked += u64::from(std::mem::take(&mut effects.trips_walked));
        report.totals.trips_failed += u64::from(std::mem::take(&mut effects.trips_failed));
        let dropped = u64::from(std::mem::take(&mut effects.notes_dropped));
        report.totals.sent += dropped;
        report.totals.dropped += dropped;

        report.requisitions.extend(effects.requisition.take());
        let requests = effects.city_requests.drain(..);
        report.city_requests.extend(requests.map(|(request, cause)| (agent, request, cause)));
        if let Some(position) = effects.relocation.take()
            && let Some(region) =
                self.static_data.world.regions.handover_target(self.region, position)
        {
            report.relocations.push((agent, region));
        }
        if std::mem::take(&mut effects.wants_despawn) {
            report.expired_corpses.push(agent);
        }
        effects.events.drain(..).for_each(|event| report.push_event(event));
    }

    /// Applies the effects on the region itself: its timers, bodies, perception index and ledger.
    fn apply_effects(&mut self, slot: &mut AgentSlot) {
        let TurnContext { effects, bodies, now, .. } = &mut *self.turn;
        if let Some(wake_at) = effects.wake_at.take() {
            self.timers.set_wake(slot, wake_at);
        }
        if let Some((motion, cause)) = effects.intent.take() {
            bodies.set_intent(slot.id, &motion, cause, *now, &self.static_data.world);
        }
        if let Agent::Npc(npc) = &mut slot.agent {
            npc.record.after_commit();
            bodies.mark_profile_changed(slot.id, npc.record.presence());
            self.timers.update_alarm(slot);
            self.perception_index.update_membership(slot, self.static_data);
        }
        for (write, cause) in std::mem::take(&mut effects.ledger_writes) {
            self.write_ledger(slot.id, write, cause);
        }
    }

    /// Applies a change to an owner's grants, and reports the events that follow from it.
    pub fn write_ledger(&mut self, owner: AgentId, write: LedgerWrite, cause: Cause) {
        let places = &self.static_data.world.places;
        let before = self.ledger.tended_state(owner, places);
        if let Some(data) = self.ledger.write(owner, write) {
            self.emit_event(write.holder, cause, data);
        }
        if let Some((place, is_tended)) =
            self.ledger.tended_state(owner, places).filter(|&after| Some(after) != before)
        {
            self.emit_event(write.holder, cause, EventData::Tended { place, is_tended });
        }
        self.mark_for_audit(owner);
    }

    /// Has the audit check this agent when the tick ends, if the audit is on.
    pub fn mark_for_audit(&mut self, agent: AgentId) {
        if self.inputs.is_audited {
            self.report.changed.push(agent);
        }
    }

    /// Reports an event about `agent` to the host.
    pub fn emit_event(&mut self, agent: AgentId, cause: Cause, data: EventData) {
        self.report.push_event(RawEvent { tick: self.turn.now, agent: Some(agent), cause, data });
    }

    /// Sends mail from outside any turn, so that no rollback can take it back.
    pub fn send(&mut self, envelope: Envelope) {
        self.turn.outbox.push_with(|| envelope);
        self.turn.outbox.commit();
    }

    /// Counts and answers mail that no handler will see. `lifecycle` is the recipient's state, or
    /// `None` if it is not in the region.
    pub fn dead_letter(&mut self, envelope: &Envelope, lifecycle: Option<LifecycleState>) {
        self.report.totals.dead += 1;
        let (refused, exit) = match lifecycle {
            None => (Refused::Gone, RegionExit::RecipientGone),
            Some(LifecycleState::Dormant) => (Refused::Unloaded, RegionExit::RecipientUnloaded),
            Some(LifecycleState::Quarantined) => {
                (Refused::Unavailable, RegionExit::RecipientQuarantined)
            }
            Some(LifecycleState::BackingOff | LifecycleState::Running) => {
                (Refused::Unavailable, RegionExit::RecipientRecovering)
            }
        };
        self.answer_undelivered(envelope, refused, exit);
    }

    /// Does, on the recipient's behalf, the minimum that keeps a sender from waiting for ever or a
    /// grant from leaking.
    fn answer_undelivered(&mut self, envelope: &Envelope, refused: Refused, exit: RegionExit) {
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
                    LedgerWrite { grant: occupy.grant, holder, change: GrantChange::Occupy },
                    cause,
                );
            }
            Mail::Cluster(ClusterMail::Release(Release { grant, reason })) => {
                self.write_ledger(
                    to,
                    LedgerWrite { grant, holder, change: GrantChange::End(reason) },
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
            // The passenger will find that the vehicle has not stopped, and ask again.
            Mail::Vehicle(VehicleMail::LetMeOut(_)) => {
                self.send(envelope.reply(Halted { is_drop_off: false }))
            }
            Mail::Npc(NpcMail::Locate(_)) if refused == Refused::Gone => {
                self.send(envelope.reply(Located(None)))
            }
            Mail::Npc(NpcMail::Observe(_)) if refused == Refused::Gone => {
                self.send(envelope.reply(Observed(None)))
            }
            _ => self.finish_command(envelope, exit),
        }
    }
}
