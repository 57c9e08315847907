//! The traffic step of a tick. It precedes the regions, so that the people in a vehicle move in the
//! same tick as it does.

use townsfolk_messages::event::EventData;
use townsfolk_traffic::TrafficFailure;

use super::Simulation;
use crate::{ServiceError, region::RegionFailure};

impl Simulation {
    /// Moves all vehicles by one tick. Fails if a sector has failed more often than
    /// `restart.region` allows.
    pub(super) fn step_traffic(&mut self, is_published: bool) -> Result<(), ServiceError> {
        if self.state.parts.traffic.network().is_none() {
            return Ok(());
        }
        let _span = tracing::debug_span!("phase", phase = "traffic").entered();
        let now = self.state.tick;
        if !self.state.parts.traffic.is_empty() {
            // Each of these regions reports afresh in this tick who is on its roads.
            for region in self.runtime.static_data.world.regions_on_slow_tick(now) {
                self.regions.summaries[region.index()].wake_if_populated(now);
            }
        }
        let is_watched = is_published || self.regions.has_populated_region_due(now);
        let (mut context, parts) = self.state.split(&mut self.runtime);
        let workers = &mut self.regions.workers;
        // The sectors contain their own panics. While they are away, the part cannot be restarted.
        let traffic = parts.traffic.unsupervised();
        let failures = traffic.step(&context, &parts.streaming, workers, is_watched)?;
        let first_event = context.outbox.log.event_count();
        parts.traffic.run(&mut context, |it, context| it.follow_step(context, &parts.streaming));
        self.note_traffic_troubles(first_event);
        failures.into_iter().try_for_each(|failure| self.handle_traffic_failure(failure))
    }

    /// Tells the host of a restart. A sector's failure counts against the region at its centre.
    fn handle_traffic_failure(&mut self, failure: TrafficFailure) -> Result<(), ServiceError> {
        match failure {
            TrafficFailure::Junction { position, reason } => {
                tracing::warn!(%position, reason, "a junction failed, and was restarted");
                self.announce(EventData::JunctionRestarted { position, reason });
                Ok(())
            }
            TrafficFailure::Sector { centre, reason, is_recovered } => {
                let region = self.runtime.static_data.world.regions.at(centre);
                let failure = RegionFailure { reason, is_recovered };
                self.handle_region_failure(region, centre.truncate(), failure)
            }
        }
    }
}
