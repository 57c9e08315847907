//! A region's tick, which has four phases: deliver, move, sense and publish. This module also
//! recovers from a panic in the region's own code.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Instant,
};

use townsfolk_actors::{blackboard::Situation, npc::Npc, turn::TurnTrigger};
use townsfolk_messages::{
    AgentId, Tick,
    fault::{self, Phase},
    intent::{self, Passage},
    mail::{Envelope, Mail},
};
use townsfolk_traffic::{DrivingNetwork, Lookout};
use townsfolk_world::{bodies::TierReview, nav::Pathfinder, places::links::Link};

use super::{
    AgentSlot, AuditSnapshot, RegionAgents,
    agent::AgentTable,
    coordinator::activate_places,
    exchange::{RegionCommand, RegionFailure},
    exit::RegionExit,
    pending_work::PendingWork,
    senses::PerceptionTargetIndex,
    turn_runner::TurnRunner,
};
use crate::history::PhaseTimes;

/// How many messages ahead a recipient is prefetched, and how many ahead its task is. Without that,
/// a turn would spend far longer waiting for memory than running.
const PREFETCH_DISTANCES: [usize; 2] = [12, 6];
/// The number of turns whose outgoing mail is routed together.
const TURNS_PER_MAIL_FLUSH: usize = 64;

/// Everything that one region's tick works on.
pub struct RegionTick<'a> {
    pub pending: &'a mut PendingWork,
    pub agents: &'a mut RegionAgents,
    /// The worker's path finder.
    pub router: &'a mut Pathfinder,
    pub phase_times: &'a mut PhaseTimes,
    pub driving_network: Option<&'a DrivingNetwork>,
    pub runner: TurnRunner<'a>,
}

impl RegionTick<'_> {
    /// Runs the tick. A panic is caught, recovered from if possible, and noted in the report.
    pub fn run(&mut self) {
        let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.run_phases())) else { return };
        let reason = fault::describe(&*panic);
        let is_recovered = catch_unwind(AssertUnwindSafe(|| self.recover(&reason))).is_ok();
        if !is_recovered {
            // The worker's next region must not inherit the unfinished work.
            *self.pending = PendingWork::default();
        }
        self.runner.report.failure = Some(RegionFailure { reason, is_recovered });
    }

    fn run_phases(&mut self) {
        self.run_phase("deliver", Self::deliver);
        self.run_phase("move", Self::move_bodies);
        self.run_phase("sense", Self::sense);
        self.run_phase("publish", Self::publish);
    }

    /// Runs one phase in a `tracing` span, and times it if history is kept.
    fn run_phase(&mut self, phase: &'static str, work: fn(&mut Self)) {
        let _span = tracing::debug_span!("phase", phase).entered();
        let began = self.runner.report.history.is_some().then(Instant::now);
        work(self);
        if let Some(began) = began {
            self.phase_times.add(phase, began.elapsed());
        }
    }

    /// Panics if the host has asked for a fault in this phase.
    fn panic_if_injected(&mut self, phase: Phase) {
        if self.pending.injected_fault.take_if(|fault| *fault == phase).is_some() {
            fault::inject();
        }
    }

    /// The first phase: applies the city's commands, delivers the mail, and runs the timers that
    /// are due.
    fn deliver(&mut self) {
        self.prepare_delivery();
        // An injected fault comes half-way, so that recovery is tested with both delivered and
        // undelivered mail.
        self.deliver_mail(self.pending.inbox.planned_count() / 2);
        self.panic_if_injected(Phase::Deliver);
        self.deliver_mail(usize::MAX);
        self.agents.run_timers(&mut self.runner);
        self.agents.unload_released(&mut self.runner);
    }

    /// Applies the city's commands and sorts the mail. After a panic, another call continues where
    /// the first one stopped.
    fn prepare_delivery(&mut self) {
        while let Some(command) = self.pending.commands.pop_front() {
            self.apply_command(command);
        }
        self.agents.sync_load_state(&mut self.runner);
        if !std::mem::replace(&mut self.pending.is_delivery_planned, true) {
            let RegionAgents { table, backlog, .. } = self.agents;
            let settings = &self.runner.static_data.world.settings;
            let totals = &mut self.runner.report.totals;
            self.pending.inbox.plan_delivery(
                table.slots.len(),
                |id| table.index_of(id),
                backlog,
                settings,
                totals,
            );
            for envelope in self.pending.inbox.superseded.drain(..) {
                self.runner.finish_command(&envelope, RegionExit::Superseded);
            }
        }
    }

    /// Applies one command from the city, or notes it for a later phase.
    fn apply_command(&mut self, command: RegionCommand) {
        match command {
            RegionCommand::Admit(migrating) => self.agents.admit(*migrating, &mut self.runner),
            RegionCommand::Despawn { agent, reason, cause } => {
                self.agents.remove(agent, reason, cause, &mut self.runner);
            }
            RegionCommand::SetLoaded(is_loaded) => self.agents.set_loaded(is_loaded),
            RegionCommand::Recycle { agent, reason } => {
                self.agents.recycle(agent, reason, &mut self.runner)
            }
            RegionCommand::Pin(agent, is_pinned) => self.runner.turn.bodies.pin(agent, is_pinned),
            RegionCommand::ClockRateChanged => self.reschedule_routines(false),
            RegionCommand::SkipTime { since, cause } => {
                self.agents.skip_time(since, cause, &mut self.runner)
            }
            RegionCommand::WorldChanged { is_ground_new } => {
                *self.runner.perception_index =
                    PerceptionTargetIndex::of(&self.agents.table, self.runner.static_data);
                if is_ground_new {
                    self.agents
                        .table
                        .slots
                        .iter_mut()
                        .for_each(|slot| self.runner.move_to_valid_ground(slot));
                    self.runner.turn.bodies.replan_all();
                }
                self.reschedule_routines(true);
            }
            RegionCommand::GroundChanged(areas) => {
                for slot in &mut self.agents.table.slots {
                    if self.runner.is_near_change(slot, &areas) {
                        self.runner.move_to_valid_ground(slot);
                    }
                }
                self.runner.turn.bodies.recheck_placement_within(&areas);
            }
            RegionCommand::ReplanRoutes(areas) => self.runner.turn.bodies.replan_within(&areas),
            RegionCommand::VenuesChanged(areas) => {
                for slot in self.agents.table.slots.iter_mut().filter(|slot| has_routine(slot)) {
                    if self.runner.is_near_change(slot, &areas) {
                        self.runner.reschedule_routine(slot, true);
                    }
                }
            }
            RegionCommand::ReviewTiers(why) => {
                self.pending.tier_review = self.pending.tier_review.max(Some(why))
            }
            RegionCommand::RecheckRoutes(Some(blocked)) => {
                self.runner.turn.bodies.replan_blocked(&blocked, &self.runner.move_context())
            }
            RegionCommand::RecheckRoutes(None) => {
                let context = self.runner.move_context();
                let may_pass = passage_test(&self.agents.table, &self.runner);
                self.runner.turn.bodies.replan_barred(&context, &may_pass);
            }
            RegionCommand::Stimulus(stimulus) => self.pending.sense_inputs.stimuli.push(stimulus),
            RegionCommand::ActionStimulus(action) => self.pending.sense_inputs.actions.push(action),
            RegionCommand::BackupCall(call, cause) => {
                self.pending.sense_inputs.backup_calls.push((call, cause))
            }
            RegionCommand::ActivatePlaces(input) => {
                activate_places(&input, &self.agents.table, &mut self.runner)
            }
            RegionCommand::InjectAgentFault { agent, site, times } => {
                if let Some(slot) = self.agents.table.get_mut(agent) {
                    slot.failure_history.get_or_insert_default().injected_fault =
                        Some((site, times));
                }
            }
            RegionCommand::SetPassengerPose(agent, pose) => {
                self.runner.turn.bodies.move_passenger(agent, pose, &self.runner.move_context())
            }
            RegionCommand::RunOver(outline, blow, cause) => {
                self.runner.run_over(&outline, &blow, cause)
            }
            RegionCommand::MakeWay(agent, passer) => {
                self.runner.turn.bodies.make_way(agent, &passer, &self.runner.move_context())
            }
            RegionCommand::FailVehicle { vehicle, reason, cause } => {
                if let Some(slot) = self.agents.table.get_mut(vehicle) {
                    self.runner.fail_vehicle(slot, reason, cause);
                }
            }
            RegionCommand::ChangeCrew { vehicle, seat, person } => {
                if let Some(slot) = self.agents.table.get_mut(vehicle) {
                    self.runner.change_crew(slot, seat, person);
                }
            }
            RegionCommand::InjectRegionFault(phase) => self.pending.injected_fault = Some(phase),
        }
    }

    fn reschedule_routines(&mut self, is_urgent: bool) {
        self.agents
            .table
            .slots
            .iter_mut()
            .filter(|slot| has_routine(slot))
            .for_each(|slot| self.runner.reschedule_routine(slot, is_urgent));
    }

    /// Delivers messages until there are none left, or until at least `enough` are delivered and
    /// their last recipient has had all its mail.
    fn deliver_mail(&mut self, enough: usize) {
        let inbox = &mut self.pending.inbox;
        let mut visiting = None;
        for delivered in 0.. {
            if delivered >= enough && inbox.upcoming_table_indices().next() != visiting {
                return;
            }
            if delivered % TURNS_PER_MAIL_FLUSH == 0 {
                self.runner.flush_mail();
            }
            let [later, sooner] = PREFETCH_DISTANCES
                .map(|ahead| self.agents.table.slots.get(inbox.prefetch(ahead)? as usize));
            later.into_iter().for_each(townsfolk_world::packed::prefetch);
            sooner.and_then(|it| it.agent.npc()).into_iter().for_each(Npc::prefetch);
            let Some((index, envelope)) = inbox.next() else { return };
            let Some(slot) = self.agents.table.slots.get_mut(index as usize) else {
                self.runner.dead_letter(envelope, None);
                continue;
            };
            if visiting.replace(index) != Some(index) {
                self.runner.turn.begin_agent(slot.id, TurnTrigger::Mail);
            }
            self.runner.deliver(slot, envelope);
        }
    }

    /// The second phase: moves the bodies, and mails each person whose walk or flight has ended.
    fn move_bodies(&mut self) {
        self.panic_if_injected(Phase::Move);
        let runner = &mut self.runner;
        let context = runner.move_context();
        let inputs = runner.inputs;
        let traffic = inputs.traffic_hazards.as_ref().zip(self.driving_network);
        let mut lookout = traffic
            .map(|(hazards, network)| Lookout::new(hazards, context.world, network, context.now));
        if context.slow_tick.falls_on(context.now)
            && let Some(lookout) = &mut lookout
            && runner.turn.bodies.tier_counts()[..3] != [0; 3]
        {
            runner.turn.bodies.check_traffic(lookout, &context);
            runner.report.road_users = lookout.take_road_users();
            runner.mind_vehicles(&mut self.pending.moved);
        }
        let may_pass = passage_test(&self.agents.table, runner);
        runner.report.next_work = runner.turn.bodies.advance(
            &context,
            self.router,
            &may_pass,
            lookout.as_ref(),
            &mut self.pending.moved,
        );

        runner.report.in_the_way.append(&mut self.pending.moved.in_the_way);
        for (id, report, cause) in self.pending.moved.reports.drain(..) {
            runner.send(Envelope { to: id, from: id, cause, mail: report.into() });
        }
        for (id, report, cause) in self.pending.moved.flights.drain(..) {
            runner.send(Envelope { to: id, from: id, cause, mail: report.into() });
        }
        self.reassign_tiers_if_needed();
    }

    /// Reassigns the tiers if the city has asked for that, if the region is over its allowance, or
    /// if an earlier review is unfinished.
    fn reassign_tiers_if_needed(&mut self) {
        let context = self.runner.move_context();
        let bodies = &mut self.runner.turn.bodies;
        let asked = self.pending.tier_review.take().filter(|_| !self.agents.is_unloaded);
        let own = bodies.is_over_budget(context.tier_budget).then_some(TierReview::BudgetFull);
        if let Some(why) =
            asked.or(own).or(bodies.is_sweep_unfinished().then_some(TierReview::ContinueSweep))
        {
            bodies.reassign_tiers(why, &context);
            self.runner.report.next_work = context.now + 1;
        }
    }

    /// The third phase: works out what the region's people perceive.
    fn sense(&mut self) {
        self.panic_if_injected(Phase::Sense);
        super::senses::sense(
            std::mem::take(&mut self.pending.sense_inputs),
            &self.agents.table,
            &mut self.runner,
        );
    }

    /// The last phase: completes the report, hands agents off to other regions, and works out when
    /// the region next has work.
    fn publish(&mut self) {
        self.panic_if_injected(Phase::Publish);
        self.runner.flush_mail();
        self.snapshot_changed_agents();
        super::incidents::collect(&self.agents.table, &mut self.runner);
        self.pending.moved.migrations.append(&mut self.runner.report.relocations);
        self.agents.hand_off(&mut self.pending.moved.migrations, &mut self.runner);
        self.runner.report.next_work = self.runner.report.next_work.min(self.next_agent_work());
        self.pending.inbox.clear();
        self.pending.is_delivery_planned = false;
    }

    /// Adds an audit snapshot to the report for each agent that has changed in this tick.
    fn snapshot_changed_agents(&mut self) {
        let TurnRunner { report, ledger, turn, .. } = &mut self.runner;
        let mut changed = std::mem::take(&mut report.changed);
        changed.sort_unstable();
        changed.dedup();
        let present = changed.iter().filter_map(|&id| self.agents.table.get(id));
        let snapshot =
            |slot| AuditSnapshot::of_agent(slot, &self.agents.backlog, ledger, &turn.bodies);
        report.audit_snapshots = present.map(snapshot).collect();
    }

    /// Returns the next tick in which a hand-off, a waiting claim, a timer or an alarm is due.
    fn next_agent_work(&self) -> Tick {
        let now = self.runner.turn.now;
        let slow_tick = self.runner.static_data.world.slow_tick(self.runner.region);
        let next_timer = self.runner.timers.next_due(now, slow_tick);
        let is_busy = !self.agents.leaving.is_empty() || !self.agents.backlog.is_empty();
        if is_busy { next_timer.min(now + 1) } else { next_timer }
    }

    /// Finishes the tick after a panic outside any agent's turn.
    ///
    /// Turns that were committed stay so. The mail that was not reached is answered as
    /// undeliverable, and every running agent is restarted.
    fn recover(&mut self, reason: &str) {
        self.runner.turn.abandon();
        self.runner.report.history.iter_mut().for_each(|history| history.open_turn = None);
        self.prepare_delivery();
        self.pending.injected_fault = None;
        while let Some((index, envelope)) = self.pending.inbox.next() {
            match (self.agents.table.slots.get_mut(index as usize), &envelope.mail) {
                // A command that changes only a record or a body is still carried out.
                (Some(slot), Mail::Host(host_command))
                    if !host_command.command.needs_task_runner() =>
                {
                    self.runner.begin_supervision(slot, envelope.cause);
                    self.runner.run_command(slot, envelope, host_command);
                }
                (Some(slot), Mail::Alert(news)) => {
                    self.runner.record_alert_news(slot, news);
                    self.runner.dead_letter(envelope, Some(slot.lifecycle));
                }
                (Some(slot), _) => {
                    self.runner.begin_supervision(slot, envelope.cause);
                    self.runner.apply_seat_revocation(slot, envelope);
                    self.runner.dead_letter(envelope, Some(slot.lifecycle));
                }
                (None, _) => self.runner.dead_letter(envelope, None),
            }
        }
        self.agents.restart_all(reason, &mut self.runner);
        self.agents.run_timers(&mut self.runner);
        self.agents.unload_released(&mut self.runner);
        self.pending.moved.reports.clear();
        self.pending.moved.flights.clear();
        let context = self.runner.move_context();
        self.runner.turn.bodies.recheck_placed_bodies(&context, &mut self.pending.moved);
        self.reassign_tiers_if_needed();
        self.sense();
        self.runner.report.next_work = self.runner.turn.now + 1;
        self.publish();
    }
}

fn has_routine(slot: &AgentSlot) -> bool {
    slot.agent.npc().is_some_and(|npc| npc.record.routine.is_some())
}

/// Returns a test for whether an agent is allowed to use a door or another link.
fn passage_test<'t, 'a>(
    table: &'t AgentTable,
    runner: &TurnRunner<'a>,
) -> impl Fn(AgentId, Passage) -> bool + Copy + use<'t, 'a> {
    let world = &*runner.static_data.world;
    let inputs = runner.inputs;
    move |agent, passage| {
        let identity =
            table.get(agent).and_then(|slot| slot.agent.npc()?.record.identity.as_deref());
        // A vehicle that only waits in traffic will soon clear the link.
        let is_parked_across = |link: &Link| {
            let mut across =
                inputs.fleet.standing_across(link.ends, world.settings.walking.radius, inputs.now);
            across.any(|it| it.is_hosted || it.stop_reason.is_some())
        };
        Situation::new(world, &inputs.blackboard, inputs.now)
            .about(agent, identity)
            .may_pass(passage)
            && !world
                .places
                .get(intent::link_of(passage))
                .link
                .as_ref()
                .is_some_and(is_parked_across)
    }
}
