//! The tick, as the city runs it:
//!
//! 1. **Prepare**, serially: the host's commands, streaming, spawns and tier budgets.
//! 2. Step the **traffic**'s sectors in parallel, up to the first barrier.
//! 3. Run the **regions** in parallel, up to the second barrier.
//! 4. **Commit** their reports, serially and in region order.
//! 5. **Publish** a frame, and hand the events to the host.

mod commit;
mod prepare;
mod requests;
mod saving;
mod traffic;
mod traffic_troubles;
mod vehicles;
mod world_change;

use std::{
    sync::{Arc, OnceLock, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use actix::ArbiterHandle;
use townsfolk_actors::static_data::StaticData;
use townsfolk_messages::{Generational, event::EventData, id::HOST_ALLOCATED};
use tracing::{Instrument, Span};

use super::{
    context::{CityContext, CityRuntime, EventLog},
    parts::{Parts, Supervised, recording::ActiveRecording},
    regions::Regions,
    state::CityState,
};
use crate::{
    DebugSettings, HostChannel, OpaquePayload, QueuedCommand, ServiceError,
    audit::{Auditor, FULL_AUDIT_INTERVAL_TICKS},
    publication::{Publication, RegionView},
    region::{AuditSnapshot, GetAuditSnapshots, RegionInput, SharedTick, TickInputs},
    save::InitialState,
    workers::{TickResults, WorkerPool},
};

/// A running town: the city's state, and the regions that it steps.
pub struct Simulation {
    state: CityState,
    runtime: CityRuntime,
    regions: Regions,
    /// What the library built the world from. The city only passes it on to snapshots.
    world_source: OpaquePayload,
    recording: Supervised<ActiveRecording>,
    /// `Some` if every tick is audited.
    auditor: Option<Auditor>,
    /// The host's debug settings, as they stood when the tick began.
    debug_settings: Arc<DebugSettings>,
}

impl Simulation {
    /// Starts the workers and the population supervisor, and publishes the first frame. A save from
    /// an older version of the world is carried over to this one.
    pub async fn new(
        (static_data, world_source): (Arc<StaticData>, OpaquePayload),
        host_channel: Arc<HostChannel>,
        arbiters: &[ArbiterHandle],
        InitialState { city: state, regions, saved_world }: InitialState,
        is_audited: bool,
    ) -> Result<Self, ServiceError> {
        let workers =
            WorkerPool::start(arbiters, &host_channel.watchdog_slots, &static_data, regions);
        let regions = Regions::new(workers).await?;
        // The host may reuse the indices of its own agents that were gone by the time of the save.
        for (id, source) in state.directory.ids() {
            if id.index() >= HOST_ALLOCATED && source.is_none() {
                host_channel.free_id(id);
            }
        }
        let mut simulation = Self {
            state,
            runtime: CityRuntime {
                static_data,
                host_channel,
                log: EventLog::new(),
                troubles: Default::default(),
            },
            regions,
            world_source,
            recording: Supervised::default(),
            auditor: is_audited.then(Auditor::default),
            debug_settings: Arc::default(),
        };
        let (mut context, parts) = simulation.split();
        context.start_population();
        parts.traffic.unsupervised().restore_after_load(&mut context, &parts.streaming);
        if is_audited {
            simulation.audit().await?;
        }
        if let Some(saved_world) = saved_world {
            simulation.adapt_to_patch(&saved_world);
        }
        simulation.publish_frame();
        simulation.flush_events();
        Ok(simulation)
    }

    /// Runs one tick. The host gets a frame of it only if `is_published`.
    pub async fn tick(&mut self, is_published: bool) -> Result<(), ServiceError> {
        let began = Instant::now();
        let commands = self.begin_tick(began);
        let span = tracing::info_span!("tick", tick = self.state.tick.0);
        let result = self.run_steps(commands, is_published, &span).instrument(span.clone()).await;
        // The events follow the frame, so that a host that hears of something can also see it.
        self.flush_events();
        self.host_channel().running_tick.store(0, Relaxed);
        result.inspect(|()| self.host_channel().record_tick_time(began.elapsed()))
    }

    async fn run_steps(
        &mut self,
        commands: Vec<QueuedCommand>,
        is_published: bool,
        span: &Span,
    ) -> Result<(), ServiceError> {
        let phase = |phase| tracing::debug_span!(parent: span, "phase", phase);
        self.prepare(commands, is_published).instrument(phase("prepare")).await?;
        let results = self.run_regions(is_published, span).await?;
        phase("commit").in_scope(|| self.commit(results))?;
        self.run_periodic_checks().await?;
        self.publish(is_published);
        Ok(())
    }

    /// Advances the tick number, and takes and records the commands that belong to the new tick.
    fn begin_tick(&mut self, began: Instant) -> Vec<QueuedCommand> {
        let now = self.state.tick + 1;
        self.state.tick = now;
        self.host_channel().running_tick.store(now.0, Relaxed);
        let commands = self.host_channel().take_commands();
        self.with_recording(|recording| recording.write_commands(now, &commands));
        self.debug_settings = self.host_channel().debug_settings();
        self.runtime.log.begin_tick(began, self.debug_settings.keeps_history());
        self.runtime.log.record_commands(now, &commands);
        commands
    }

    /// Steps every region that has work, in parallel, and waits for them all.
    async fn run_regions(
        &mut self,
        is_published: bool,
        span: &Span,
    ) -> Result<TickResults, ServiceError> {
        let has_targets = self.regions.has_perception_targets();
        let jobs = self.regions.take_jobs(
            &mut self.state.inbound,
            self.state.tick,
            is_published,
            has_targets,
        );
        let mut results = TickResults::default();
        if !jobs.is_empty() {
            let inputs = self.tick_inputs(is_published, has_targets);
            let static_data = self.runtime.static_data.clone();
            let driving_network = self.state.parts.traffic.network().cloned();
            let tick = SharedTick { inputs, static_data, driving_network, span: span.clone() };
            results = self.regions.workers.step_regions(tick, jobs).await?;
        }
        // The regions time their own phases.
        self.runtime.log.skip_phase();
        Ok(results)
    }

    /// Gathers what every region reads during this tick.
    fn tick_inputs(&mut self, is_published: bool, has_perception_targets: bool) -> TickInputs {
        let parts = &mut self.state.parts;
        TickInputs {
            now: self.state.tick,
            directory: self.state.directory.clone(),
            blackboard: self.state.blackboard.clone(),
            observers: parts.streaming.observer_list().clone(),
            allowances: parts.budgets.allowances().clone(),
            ghost_bodies: self.regions.ghost_bodies.clone(),
            perception_targets: self.regions.perception_targets.clone(),
            has_perception_targets,
            fleet: parts.traffic.unsupervised().fleet(),
            traffic_hazards: parts.traffic.hazards(),
            debug_settings: self.debug_settings.clone(),
            is_published,
            is_audited: self.auditor.is_some(),
        }
    }

    /// Runs the full audit, and writes the state hashes to the recording, if either is due.
    async fn run_periodic_checks(&mut self) -> Result<(), ServiceError> {
        let now = self.state.tick;
        if self.auditor.is_some() && now.0.is_multiple_of(FULL_AUDIT_INTERVAL_TICKS) {
            self.audit().await?;
        }
        if self.with_recording(|recording| recording.wants_hashes(now)) == Some(true) {
            self.record_hashes().await;
        }
        self.runtime.log.end_phase("commit");
        Ok(())
    }

    fn publish(&mut self, is_published: bool) {
        // The history precedes the frame, so that a host that sees something can also ask why.
        self.runtime.log.flush_history(&self.runtime.host_channel, true);
        if is_published {
            self.publish_frame();
        }
    }

    fn publish_frame(&mut self) {
        let fleet = self.state.parts.traffic.unsupervised().fleet();
        let state = &self.state;
        let summaries = &self.regions.summaries;
        let arrivals = state.inbound.iter().flat_map(RegionInput::arriving_agents);
        let between_regions: Vec<_> =
            arrivals.filter_map(|it| it.body.as_ref().zip(it.slot.agent.npc())).collect();
        let mut tier_counts: [u32; 4] =
            std::array::from_fn(|tier| summaries.iter().map(|it| it.tier_counts[tier]).sum());
        for (body, _) in &between_regions {
            tier_counts[body.pose.tier as usize] += 1;
        }
        let views = summaries.iter().map(|summary| summary.view.clone());
        let host_channel = self.host_channel();
        host_channel.publish(Publication {
            static_data: Some(self.runtime.static_data.clone()),
            tick: state.tick,
            totals: state.totals,
            troubles: self.runtime.troubles.log().clone(),
            tier_counts,
            population_limit: state.population.limit(),
            unread_requests: host_channel.unread_requests.clone(),
            blackboard: state.blackboard.clone(),
            host_index: state.host_index.clone(),
            fleet,
            road_conditions: state.parts.traffic.road_conditions(),
            signal_states: state.parts.traffic.signal_states(),
            driving_network: state
                .parts
                .traffic
                .network()
                .cloned()
                .map(OnceLock::from)
                .unwrap_or_default(),
            alerts: state.parts.alerts.open().clone(),
            wanted: state.parts.police.wanted_levels(),
            observers: state.parts.streaming.observers().clone(),
            directory: state.directory.clone(),
            pace: host_channel.is_running().then(|| (Instant::now(), self.tick_period())),
            regions_with_outliers: state.parts.streaming.regions_with_outliers(&state.directory),
            regions: views.chain([RegionView::of(&between_regions)]).collect(),
        });
    }

    /// Audits everything. Returns the violations that are new, and the number of grants held.
    pub async fn audit(&mut self) -> Result<(Vec<String>, u64), ServiceError> {
        let mut snapshots = self.regions.workers.query_regions(|| GetAuditSnapshots).await?;
        for (snapshots, input) in snapshots.iter_mut().zip(&self.state.inbound) {
            snapshots.extend(input.arriving_agents().map(AuditSnapshot::of_migrating_agent));
        }
        let in_ledgers: u64 = snapshots.iter().flatten().map(AuditSnapshot::grants_in_ledger).sum();
        let grants = in_ledgers + self.state.parts.traffic.grants();
        let mut temporary = Auditor::default();
        let auditor = self.auditor.as_mut().unwrap_or(&mut temporary);
        let is_large = self.runtime.static_data.world.is_large();
        let violations = auditor.audit_all(snapshots, &self.state, is_large);
        self.report_violations(&violations);
        Ok((violations, grants))
    }

    fn report_violations(&mut self, violations: &[String]) {
        for description in violations.iter().cloned() {
            tracing::error!(description, "the audit found a violation");
            self.announce(EventData::Violation { description });
        }
    }

    /// Queues an event that concerns no agent and has no cause.
    pub fn announce(&mut self, data: EventData) {
        self.split().0.outbox.announce(data);
    }

    /// Hands the queued events to the host.
    pub fn flush_events(&mut self) {
        self.runtime.log.flush(&self.runtime.host_channel);
    }

    pub fn host_channel(&self) -> &Arc<HostChannel> {
        &self.runtime.host_channel
    }

    /// How long a tick lasts by the wall clock, in background mode.
    pub fn tick_period(&self) -> Duration {
        let step = f64::from(self.runtime.static_data.world.clock.step());
        Duration::from_secs_f64(step / self.host_channel().speed())
    }

    /// How many indices the host has used for the ids of its own agents.
    pub fn host_ids_used(&self) -> u32 {
        let last = self.state.directory.ids().next_back().map(|(id, _)| id.index());
        last.and_then(|index| index.checked_sub(HOST_ALLOCATED)).map_or(0, |index| index + 1)
    }

    fn split(&mut self) -> (CityContext<'_>, &mut Parts) {
        self.state.split(&mut self.runtime)
    }
}
