//! The commit step of a tick: the city takes in the regions' reports, serially and in region order.

use glam::Vec2;
use townsfolk_messages::{
    Cause, RegionId,
    event::{EventData, RawEvent},
    reason::{DespawnReason, WantedReason},
};

use super::{Simulation, requests};
use crate::{
    ServiceError,
    city::{context::CityContext, parts::Parts},
    region::{RegionCommand, RegionFailure, RegionReport},
    restart,
    workers::TickResults,
};

impl Simulation {
    /// Fails if a region has failed more often than `restart.region` allows.
    pub(super) fn commit(&mut self, results: TickResults) -> Result<(), ServiceError> {
        self.runtime.log.add_region_times(results.phase_times);
        for (region, batch) in results.mail {
            self.state.inbound[region.index()].mail.push(batch);
        }
        let (mut context, parts) = self.split();
        parts.traffic.run(&mut context, |it, context| it.forget_pedestrians(context));
        let first_event = self.runtime.log.event_count();
        let mut city_requests = Vec::new();
        let mut sight_queries = Vec::new();
        let mut removed = Vec::new();
        let committed = results.reports.into_iter().try_for_each(|(region, mut report)| {
            city_requests.append(&mut report.city_requests);
            sight_queries.append(&mut report.sight_queries);
            removed.extend(&report.removed);
            self.commit_region(region, report)
        });

        // The rest sends mail, so it waits until the directory has every hand-off.
        let (mut context, parts) = self.split();
        let context = &mut context;
        let events = context.outbox.log.take_events();
        for event in &events[first_event..] {
            follow_event(context, parts, event);
        }
        context.outbox.log.put_back_events(events);
        for (agent, reason) in removed {
            parts.forget_agent(context, agent, reason);
        }
        requests::serve_requests(context, parts, city_requests);
        parts.sight_lines.run(context, |it, context| it.ask_host(context, &sight_queries));
        self.audit_changes();
        committed
    }

    fn commit_region(
        &mut self,
        region: RegionId,
        mut report: Box<RegionReport>,
    ) -> Result<(), ServiceError> {
        self.regions.update_summary(region, &mut report);
        self.state.totals += report.totals;
        for incident in report.incidents {
            self.runtime.troubles.note(
                incident,
                self.state.tick,
                &self.runtime.static_data.world.clock,
            );
        }
        self.runtime.log.append(report.events, report.history);
        if let Some(auditor) = &mut self.auditor {
            let removed: Vec<_> = report.removed.iter().map(|&(agent, _)| agent).collect();
            auditor.record_snapshots(report.audit_snapshots, &removed);
        }

        let (mut context, parts) = self.split();
        let retention_changes = report.retention_changes;
        let spawn_requests = report.requisitions;
        parts.spawning.run(&mut context, |spawning, context| {
            for (agent, is_retained) in retention_changes {
                spawning.set_retained(agent, is_retained && context.is_alive(agent));
            }
            spawning.queue_requests(spawn_requests);
        });
        let road_users = report.road_users;
        if !road_users.is_empty() {
            parts
                .traffic
                .run(&mut context, |it, context| it.set_pedestrians(context, region, road_users));
        }
        for (agent, passer) in report.in_the_way {
            if let Some(region) = context.directory.holding_region(agent) {
                context.outbox.command(region, RegionCommand::MakeWay(agent, Box::new(passer)));
            }
        }
        for corpse in report.expired_corpses {
            context.outbox.despawn_next_tick(corpse, DespawnReason::Dead, Cause::default());
        }
        for (to, migrant) in report.departures {
            context.directory_mut().set_holding_region(migrant.slot.id, to);
            context.outbox.command(to, RegionCommand::Admit(migrant));
        }
        for (agent, to) in report.leaving {
            context.directory_mut().set_route(agent, to);
        }
        let Some(failure) = report.failure else { return Ok(()) };
        let centre = self.runtime.static_data.world.regions.centre(region);
        self.handle_region_failure(region, centre, failure)
    }

    /// Tells the host that a region has restarted, or stops the service if the region cannot go on.
    /// `centre` is that of the region, or of the sector whose failure counts against it.
    pub(super) fn handle_region_failure(
        &mut self,
        region: RegionId,
        centre: Vec2,
        RegionFailure { reason, is_recovered }: RegionFailure,
    ) -> Result<(), ServiceError> {
        let world = &self.runtime.static_data.world;
        let failures = &mut self.state.region_failures[region.index()];
        let policy = &world.settings.restart.region;
        let can_go_on = is_recovered
            && restart::tolerates_region_failure(failures, self.state.tick, policy, &world.clock);
        if !can_go_on {
            let message = format!("the region at {centre} keeps failing: {reason}");
            return Err(ServiceError::Stopped(message));
        }
        tracing::warn!(%centre, reason, "a region failed, and was restarted");
        self.announce(EventData::RegionRestarted { centre, reason });
        Ok(())
    }

    /// Audits the agents that changed in this tick, if the town is audited.
    fn audit_changes(&mut self) {
        if let Some(auditor) = &mut self.auditor {
            let is_large = self.runtime.static_data.world.is_large();
            let violations = auditor.audit_changes(self.state.tick, is_large);
            self.report_violations(&violations);
        }
    }
}

/// Updates what the city knows from one of the regions' events.
fn follow_event(context: &mut CityContext, parts: &mut Parts, event: &RawEvent) {
    context.host_index.apply_event(event);
    match (&event.data, event.agent) {
        (&EventData::Tended { place, is_tended }, _) => {
            parts
                .places
                .run(context, |it, _| it.queue_tending_change(place, is_tended, event.cause));
        }
        (&EventData::ClaimGranted { place, .. }, _) => {
            parts.closures.run(context, |it, context| it.add_door_user(context, place));
        }
        (&EventData::ClaimEnded { place, .. }, _) => {
            parts.closures.run(context, |it, context| it.remove_door_user(context, place));
        }
        (EventData::Gathering { place, state }, Some(cluster)) => {
            parts.vehicles.run(context, |it, context| {
                it.follow_gathering(context.world(), cluster, *place, state.stage)
            });
        }
        (EventData::Died { .. }, Some(agent)) => {
            parts.pardon(context, agent, WantedReason::Died, event.cause);
        }
        _ => {}
    }
}
