//! Manages the set of agents in a region: arrivals, hand-offs, loading, unloading, timers and
//! removal.

use serde::{Deserialize, Serialize};
use townsfolk_actors::{directory::AgentSource, npc::systems};
use townsfolk_messages::{AgentId, Cause, RegionId, Tick, claim::ClaimEnd, reason::DespawnReason};
use townsfolk_world::{
    bodies::Presence,
    lod::{observer::is_in_view, tier::Tier},
};

use super::{
    Agent, AgentSlot, LifecycleState, MigratingAgent, agent::AgentTable, exit::RegionExit,
    turn_runner::TurnRunner,
};
use crate::mail::ClaimBacklog;

/// The most routine alarms that are run in one tick, over all regions of a large world.
const ROUTINE_CHECKS_PER_TICK: f32 = 8192.0;

/// The agents of one region, and the mail that waits for them.
#[derive(Default, Serialize, Deserialize)]
pub struct RegionAgents {
    pub table: AgentTable,
    /// The claims that their owners have not had time for yet.
    pub backlog: ClaimBacklog,
    /// Whether the region is unloaded, so that most of its agents are only records.
    pub is_unloaded: bool,
    /// The agents that move to another region at the end of the coming tick. They first handle the
    /// mail that was already sent here.
    pub leaving: Vec<(AgentId, RegionId)>,
    /// The agents that may need to be started or unloaded, once all of the tick's commands have
    /// been applied.
    #[serde(skip)]
    pending_load_sync: Vec<AgentId>,
}

impl RegionAgents {
    /// Takes in an agent that is new or comes from another region. It is started or unloaded later
    /// in the tick.
    pub fn admit(&mut self, migrating: MigratingAgent, runner: &mut TurnRunner) {
        let MigratingAgent { mut slot, body, account, backlog } = migrating;
        let id = slot.id;
        body.into_iter().for_each(|body| runner.turn.bodies.insert(body));
        account.into_iter().for_each(|account| runner.ledger.insert(id, account));
        runner.timers.insert(&mut slot);
        runner.perception_index.update_membership(&slot, runner.static_data);
        runner.mark_for_audit(id);
        self.backlog.put(id, backlog);
        self.table.insert(slot);
        self.pending_load_sync.push(id);
    }

    /// Marks the region as loaded or unloaded. Its agents follow later in the tick.
    pub fn set_loaded(&mut self, is_loaded: bool) {
        self.is_unloaded = !is_loaded;
        self.pending_load_sync = self.table.ids();
    }

    /// Starts or unloads each pending agent, to match the region. An unloaded region removes its
    /// passers-by and its dead instead, unless they are retained.
    pub fn sync_load_state(&mut self, runner: &mut TurnRunner) {
        let context = runner.move_context();
        self.pending_load_sync.reverse();
        while let Some(id) = self.pending_load_sync.pop() {
            let Some(slot) = self.table.get_mut(id) else { continue };
            runner.begin_supervision(slot, Cause::default());
            let is_body_unloaded =
                runner.turn.bodies.pose(id).is_some_and(|pose| pose.tier == Tier::Unloaded);
            if !self.is_unloaded || slot.runs_while_unloaded() {
                if slot.lifecycle == LifecycleState::Dormant {
                    runner.stop_unloaded_walk(slot);
                    runner.turn.bodies.reassign_tier_of(id, &context);
                    runner.start(slot);
                }
            } else if slot.source == AgentSource::Ambient && !slot.is_retained() {
                self.remove(id, DespawnReason::Unloaded, Cause::default(), runner);
            } else if is_body_unloaded {
                runner.resume_unloaded_routine(slot, true);
            } else if slot.agent.npc().is_some_and(|npc| npc.record.vitals.is_dead())
                && !slot.is_retained()
            {
                self.remove(id, DespawnReason::Dead, Cause::default(), runner);
            } else {
                runner.unload(slot, RegionExit::Unloaded, ClaimEnd::HolderUnloaded);
                runner.resume_unloaded_routine(slot, true);
            }
        }
    }

    /// Removes a person, unless it is retained or an observer can see it.
    pub fn recycle(&mut self, id: AgentId, reason: DespawnReason, runner: &mut TurnRunner) {
        let inputs = runner.inputs;
        let npc = self.table.get(id).and_then(|slot| slot.agent.npc());
        let Some((npc, pose)) = npc.zip(runner.turn.bodies.pose(id)) else { return };
        let position = pose.position_at(inputs.now, runner.static_data.world.clock.step());
        if !npc.record.is_retained()
            && (npc.record.presence() == Presence::Indoors
                || !is_in_view(position, &inputs.observers, &runner.static_data.world))
        {
            self.remove(id, reason, Cause::default(), runner);
        }
    }

    /// Despawns an agent. The claims that waited for it are refused.
    pub fn remove(
        &mut self,
        id: AgentId,
        reason: DespawnReason,
        cause: Cause,
        runner: &mut TurnRunner,
    ) {
        let Some(slot) = self.table.remove(id) else { return };
        runner.begin_supervision(&slot, cause);
        runner.despawn(slot, reason);
        self.backlog.take(id).iter().for_each(|envelope| runner.dead_letter(envelope, None));
    }

    /// Runs the alarms that are due, and then the timers. A failed agent's timer ends its back-off
    /// or quarantine.
    pub fn run_timers(&mut self, runner: &mut TurnRunner) {
        let context = runner.move_context();
        let mut ration = context
            .slow_tick
            .budget_share(context.now, (ROUTINE_CHECKS_PER_TICK * context.time_scale) as usize);
        while let Some(id) = runner.timers.pop_alarm(context.now, &mut ration) {
            self.table.get_mut(id).into_iter().for_each(|slot| runner.run_alarm(slot));
        }
        while let Some(id) = runner.timers.pop_wake(runner.turn.now) {
            let Some(slot) = self.table.get_mut(id) else { continue };
            slot.wake_at = Tick::NEVER;
            runner.mark_for_audit(id);
            match slot.lifecycle {
                LifecycleState::Running => runner.wake(slot),
                LifecycleState::Quarantined if !slot.is_retained() => {
                    self.remove(id, DespawnReason::Quarantined, Cause::default(), runner);
                }
                LifecycleState::BackingOff | LifecycleState::Quarantined => {
                    runner.begin_supervision(slot, Cause::default());
                    runner.restart(slot);
                }
                LifecycleState::Dormant => {}
            }
        }
    }

    /// In an unloaded region, unloads or removes the people who were kept only because they were
    /// retained or in a vehicle, and no longer are.
    pub fn unload_released(&mut self, runner: &mut TurnRunner) {
        if self.is_unloaded {
            let released = runner.report.retention_changes.iter().filter(|(_, is_held)| !is_held);
            self.pending_load_sync.extend(released.map(|&(id, _)| id));
            self.pending_load_sync.append(&mut runner.report.alighted);
            self.sync_load_state(runner);
        }
    }

    /// Restarts every running agent after a panic of the region itself. This does not count towards
    /// any agent's limit of failures.
    pub fn restart_all(&mut self, reason: &str, runner: &mut TurnRunner) {
        for slot in
            self.table.slots.iter_mut().filter(|slot| slot.lifecycle == LifecycleState::Running)
        {
            slot.failure_history.get_or_insert_default().last_reason =
                format!("its region failed: {reason}");
            runner.begin_supervision(slot, Cause::default());
            runner.halt(slot, RegionExit::RegionFailed, ClaimEnd::HolderFailed);
            runner.restart(slot);
        }
    }

    /// Sends off the agents whose move was announced in the last tick, and announces that the
    /// `strays` will move in the next. A stray is an agent that is now outside the region.
    pub fn hand_off(&mut self, strays: &mut Vec<(AgentId, RegionId)>, runner: &mut TurnRunner) {
        for (id, to) in self.leaving.drain(..) {
            let Some(slot) = self.table.remove(id) else { continue };
            runner.timers.remove(&slot);
            runner.perception_index.remove(id);
            let body = runner.turn.bodies.remove(id);
            let account = runner.ledger.remove(id);
            let migrating = MigratingAgent { slot, body, account, backlog: self.backlog.take(id) };
            runner.report.departures.push((to, Box::new(migrating)));
            runner.report.totals.hand_offs += 1;
        }
        self.leaving.extend(strays.drain(..).filter(|&(id, _)| self.table.get(id).is_some()));
        runner.report.leaving.clone_from(&self.leaving);
    }

    /// Handles a jump of the game clock from the time `since`. People end their tasks, and are put
    /// where their routines would have taken them. Those who are dead or under the host's control
    /// stay as they are.
    pub fn skip_time(&mut self, since: u64, cause: Cause, runner: &mut TurnRunner) {
        let world = &runner.static_data.world;
        for slot in &mut self.table.slots {
            if !follows_time_skips(slot) {
                runner.reschedule_routine(slot, true);
                continue;
            }
            runner.begin_supervision(slot, cause);
            runner.stop_unloaded_walk(slot);
            runner.unload(slot, RegionExit::TimeSkipped, ClaimEnd::TaskEnded);
            let Agent::Npc(npc) = &mut slot.agent else { continue };
            let Some(here) = runner.turn.bodies.pose(slot.id).map(|pose| pose.position) else {
                continue;
            };
            let there = systems::routine::skip_time(&mut npc.record, since, runner.turn);
            runner.commit(slot);
            runner.report_retention(slot);
            if there != here {
                runner.turn.bodies.teleport(
                    slot.id,
                    there,
                    None,
                    runner.turn.now,
                    world.clock.step(),
                );
            }
            // A person who has landed outside this region is started by the region that it is
            // handed to.
            if there == here || world.regions.handover_target(runner.region, there).is_none() {
                self.pending_load_sync.push(slot.id);
            }
        }
    }
}

/// Whether a jump of the clock resets and moves this agent. It does so to a person who acts by itself
/// and has not failed, except one who is in a vehicle and has no routine.
fn follows_time_skips(slot: &AgentSlot) -> bool {
    let Some(npc) = slot.agent.npc() else { return false };
    npc.record.is_autonomous()
        && (npc.record.vehicle_seat().is_none() || npc.record.appointment().is_some())
        && matches!(slot.lifecycle, LifecycleState::Running | LifecycleState::Dormant)
}
