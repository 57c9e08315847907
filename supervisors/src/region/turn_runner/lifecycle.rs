//! Starts, unloads, restarts and despawns agents. A failed agent is restarted, backed off or
//! quarantined, as the restart policy decides.

use std::panic::{AssertUnwindSafe, catch_unwind};

use townsfolk_actors::{npc::systems, turn::TurnTrigger};
use townsfolk_messages::{
    Cause, Tick,
    claim::{ClaimEnd, Refused, Revoke},
    event::EventData,
    fault::FaultSite,
    grant_table::{GrantChange, LedgerWrite},
    id::HOST,
    mail::Envelope,
    order::Exit,
    reason::DespawnReason,
};

use super::TurnRunner;
use crate::{
    region::{Agent, AgentSlot, LifecycleState, exit::RegionExit},
    restart::{self, RestartDecision},
};

impl TurnRunner<'_> {
    /// Sets the turn up for work on an agent that the region does by itself, and not for a message.
    pub fn begin_supervision(&mut self, slot: &AgentSlot, cause: Cause) {
        self.turn.begin_agent(slot.id, TurnTrigger::Supervision);
        self.turn.sender = HOST;
        self.turn.cause = cause;
    }

    /// Starts an agent. One that was backing off or quarantined when it was unloaded goes back to
    /// that state.
    pub fn start(&mut self, slot: &mut AgentSlot) {
        if let Some((lifecycle, until)) =
            slot.failure_history.as_mut().and_then(|history| history.suspended.take())
        {
            return self.suspend(slot, lifecycle, until);
        }
        let _span = self.turn_span(|| "Start");
        self.prepare_start(slot);
        if let Err(reason) = self.try_turn(slot, FaultSite::Start, Agent::start) {
            self.handle_failure(slot, reason);
        }
    }

    /// Marks an agent as running. If it is an owner, it gets a copy of its grants from the ledger.
    fn prepare_start(&mut self, slot: &mut AgentSlot) {
        slot.lifecycle = LifecycleState::Running;
        self.turn.grant_table = self.ledger.grants_of(slot.id).cloned();
    }

    /// Ends an agent's tasks, releases its claims and drops its task runner. This cannot fail.
    pub fn halt(&mut self, slot: &mut AgentSlot, exit: RegionExit, claims: ClaimEnd) {
        let exit = &Exit::from(exit);
        if let Agent::Npc(npc) = &mut slot.agent {
            let task_runner = npc.shut_down(exit, claims, self.turn);
            // A task may panic as it is dropped. That can be ignored, because its state is being
            // discarded anyway.
            let _ = catch_unwind(AssertUnwindSafe(|| drop(task_runner)));
        } else if let Agent::Cluster(cluster) = &mut slot.agent {
            cluster.wind_down(&exit.reason, self.turn);
        } else if let Agent::Vehicle(vehicle) = &mut slot.agent
            && claims == ClaimEnd::HolderDespawned
        {
            vehicle.end_script_order(exit.clone(), self.turn);
        }
        self.turn.effects_mut().wake_at = Some(Tick::NEVER);
        self.commit(slot);
    }

    /// Halts an agent that has panicked, and applies the restart policy. If the restart panics too,
    /// the policy is applied again.
    pub fn handle_failure(&mut self, slot: &mut AgentSlot, mut reason: String) {
        let static_data = self.turn.static_data.clone();
        let now = self.turn.now;
        let policy = &static_data.world.settings.restart.agent;
        let clock = &static_data.world.clock;
        let (lifecycle, until) = loop {
            tracing::debug!(agent = %slot.id, reason, "an agent failed");
            self.halt(slot, RegionExit::Panicked, ClaimEnd::HolderFailed);
            let history = slot.failure_history.get_or_insert_default();
            history.last_reason = reason;
            match restart::decide_agent_restart(&mut history.failures, now, policy, clock) {
                RestartDecision::BackOff { until } => break (LifecycleState::BackingOff, until),
                RestartDecision::Quarantine { until } => {
                    break (LifecycleState::Quarantined, until);
                }
                RestartDecision::Restart => match self.try_restart(slot) {
                    Ok(()) => return,
                    Err(again) => reason = again,
                },
            }
        };
        if lifecycle == LifecycleState::Quarantined {
            self.turn.emit_event(EventData::Quarantined {
                kind: slot.agent.kind(),
                reason: last_failure_reason(slot),
            });
        }
        self.suspend(slot, lifecycle, until);
    }

    /// Leaves a failed agent backing off or quarantined, and sets its timer to `until`.
    fn suspend(&mut self, slot: &mut AgentSlot, lifecycle: LifecycleState, until: Tick) {
        slot.lifecycle = lifecycle;
        if let Agent::Npc(npc) = &mut slot.agent {
            npc.show_recovering(self.turn);
        }
        self.stop_failed_vehicle(slot);
        self.turn.effects_mut().wake_at = Some(until);
        self.commit(slot);
    }

    /// Restarts a halted agent. A panic in the restart counts as another failure.
    pub fn restart(&mut self, slot: &mut AgentSlot) {
        if let Err(reason) = self.try_restart(slot) {
            self.handle_failure(slot, reason);
        }
    }

    fn try_restart(&mut self, slot: &mut AgentSlot) -> Result<(), String> {
        let _span = self.turn_span(|| "Restart");
        self.prepare_start(slot);
        // The event is an effect of the restart's own turn, so it is rolled back if the restart
        // fails.
        self.turn.emit_event(EventData::Restarted {
            kind: slot.agent.kind(),
            reason: last_failure_reason(slot),
        });
        self.try_turn(slot, FaultSite::Restart, Agent::restart)
    }

    /// Halts an agent, so that only its record is left. An owner keeps its grants.
    pub fn unload(&mut self, slot: &mut AgentSlot, exit: RegionExit, claims: ClaimEnd) {
        if matches!(slot.lifecycle, LifecycleState::BackingOff | LifecycleState::Quarantined) {
            slot.failure_history.get_or_insert_default().suspended =
                Some((slot.lifecycle, slot.wake_at));
        }
        self.halt(slot, exit, claims);
        slot.lifecycle = LifecycleState::Dormant;
        if let Agent::Npc(npc) = &mut slot.agent {
            npc.record.drop_closed_motion();
        }
        self.turn.bodies.unload(slot.id, self.turn.now, self.turn.static_data.world.clock.step());
    }

    /// Cleans up after an agent that has been taken out of the table for good. An owner's grants
    /// are revoked.
    pub fn despawn(&mut self, mut slot: AgentSlot, reason: DespawnReason) {
        let id = slot.id;
        let cause = self.turn.cause;
        self.halt(&mut slot, RegionExit::Despawned, ClaimEnd::HolderDespawned);
        if let Agent::Npc(npc) = &mut slot.agent
            && npc.record.host_bindings.is_some()
        {
            systems::commands::end_host_bindings(&mut npc.record, self.turn);
            self.commit(&mut slot);
        }
        let grants: Vec<_> =
            self.ledger.grants_of(id).into_iter().flat_map(|grants| grants.grants()).collect();
        for (grant, entry) in grants {
            let holder = entry.holder;
            let change = GrantChange::End(ClaimEnd::OwnerDespawned);
            self.write_ledger(id, LedgerWrite { grant, holder, change }, cause);
            self.send(Envelope {
                to: holder,
                from: id,
                cause,
                mail: Revoke { grant, has_ended: true, reason: Refused::Revoked }.into(),
            });
        }
        self.ledger.remove(id);
        self.perception_index.remove(id);
        self.turn.bodies.remove(id);
        self.emit_event(id, cause, EventData::Despawned { kind: slot.agent.kind(), reason });
        self.report.removed.push((id, reason));
    }
}

fn last_failure_reason(slot: &AgentSlot) -> String {
    slot.failure_history.as_ref().map(|history| history.last_reason.clone()).unwrap_or_default()
}
