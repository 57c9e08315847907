//! The city's view of the regions: the workers that step them, and what each region last reported.

use std::sync::Arc;

use actix::MailboxError;
use townsfolk_actors::{perception::PerceptionTargets, static_data::StaticData};
use townsfolk_content::geometry::Bounds;
use townsfolk_messages::{RegionId, Tick};
use townsfolk_world::bodies::{AreaSet, GhostBodies};

use super::context::Outbox;
use crate::{
    publication::RegionView,
    region::{GetSummary, RegionCommand, RegionInput, RegionReport},
    workers::{RegionJob, WorkerPool},
};

/// What the city last heard from one region. It follows from the region's state, and is not saved.
#[derive(Default)]
pub struct RegionSummary {
    /// The next tick in which the region has work, unless mail or a command comes sooner.
    next_work: Tick,
    /// How many people are in each tier: near, mid, far and unloaded.
    pub tier_counts: [u32; 4],
    /// How many people would be in the near and mid tiers if there were no budgets.
    pub desired_tier_counts: [u32; 2],
    /// A box round the region's loaded walkers and their routes, if it has any.
    route_bounds: Option<Bounds>,
    /// Whether anyone in the region looks for perception targets.
    has_perceivers: bool,
    /// The region's people, as the host's frames show them.
    pub view: RegionView,
    /// Whether the region has run since it made `view`.
    is_view_stale: bool,
}

impl RegionSummary {
    /// Makes the region run in the tick `now`, if it has anyone who is not unloaded.
    pub fn wake_if_populated(&mut self, now: Tick) {
        if self.tier_counts[..3] != [0; 3] {
            self.next_work = now;
        }
    }

    /// A guess at the cost of stepping the region with this input, in tenths of a microsecond.
    fn estimate_cost(&self, input: &RegionInput) -> usize {
        let [near, mid, far, unloaded] = self.tier_counts.map(|count| count as usize);
        let mail: usize = input.mail.iter().map(Vec::len).sum();
        20 + 5 * near + mid + far / 4 + unloaded / 16 + 2 * mail + 10 * input.commands.len()
    }
}

/// The worker pool, and the regions' latest reports. Each list is indexed by region id.
pub struct Regions {
    pub workers: WorkerPool,
    pub summaries: Vec<RegionSummary>,
    /// The bodies near each region's border, which its neighbours avoid.
    pub ghost_bodies: Arc<Vec<Option<GhostBodies>>>,
    /// The people in each region whom others may perceive.
    pub perception_targets: Arc<Vec<Option<Arc<PerceptionTargets>>>>,
}

impl Regions {
    /// Asks every region for its summary.
    pub async fn new(workers: WorkerPool) -> Result<Self, MailboxError> {
        let mut summaries = Vec::new();
        let mut ghost_bodies = Vec::new();
        let mut perception_targets = Vec::new();
        for summary in workers.query_regions(|| GetSummary).await? {
            summaries.push(RegionSummary {
                next_work: Tick(0),
                tier_counts: summary.tier_counts,
                desired_tier_counts: summary.desired_tier_counts,
                route_bounds: summary.route_bounds,
                has_perceivers: summary.perception.has_perceivers,
                view: summary.view,
                is_view_stale: false,
            });
            ghost_bodies.push(summary.ghost_bodies);
            perception_targets.push(summary.perception.targets);
        }
        Ok(Self {
            workers,
            summaries,
            ghost_bodies: ghost_bodies.into(),
            perception_targets: perception_targets.into(),
        })
    }

    /// Gives the workers a changed world, and starts the regions that it adds.
    pub fn change_world(&mut self, static_data: &Arc<StaticData>) {
        let count = static_data.world.regions.count();
        self.workers.set_static_data(static_data);
        if count > self.summaries.len() {
            self.summaries.resize_with(count, RegionSummary::default);
            Arc::make_mut(&mut self.ghost_bodies).resize(count, None);
            Arc::make_mut(&mut self.perception_targets).resize(count, None);
        }
    }

    /// Sends a command to each region that may have a loaded walker whose route meets one of the
    /// `areas`. Which other regions get it differs after a load, so it must affect only such walkers.
    pub fn command_walkers_through(
        &self,
        areas: &AreaSet,
        outbox: &mut Outbox,
        command: impl Fn() -> RegionCommand,
    ) {
        for (region, summary) in (0..=u16::MAX).map(RegionId).zip(&self.summaries) {
            // A command that waits may bring a walker whom the region has yet to report.
            if summary.route_bounds.is_some_and(|it| areas.overlaps(it))
                || outbox.has_commands_for(region)
            {
                outbox.command(region, command());
            }
        }
    }

    pub fn has_perception_targets(&self) -> bool {
        self.perception_targets.iter().any(Option::is_some)
    }

    /// Whether a region that has people who are not unloaded will run in this tick.
    pub fn has_populated_region_due(&self, now: Tick) -> bool {
        self.summaries.iter().any(|it| it.next_work <= now && it.tier_counts[..3] != [0; 3])
    }

    /// Makes a job for each region that must run in this tick, and moves its input into the job.
    /// `has_targets` says whether the town has any perception target.
    pub fn take_jobs(
        &self,
        inbound: &mut [RegionInput],
        now: Tick,
        is_published: bool,
        has_targets: bool,
    ) -> Vec<RegionJob> {
        let mut jobs = Vec::new();
        for (index, (input, summary)) in inbound.iter_mut().zip(&self.summaries).enumerate() {
            let is_due = summary.next_work <= now
                || !input.is_empty()
                || is_published && summary.is_view_stale
                || has_targets && summary.has_perceivers;
            if is_due {
                let region = RegionId(index as u16);
                let estimated_cost = summary.estimate_cost(input);
                jobs.push(RegionJob { region, input: std::mem::take(input), estimated_cost });
            }
        }
        jobs
    }

    /// Takes a region's new summary out of its report.
    pub fn update_summary(&mut self, region: RegionId, report: &mut RegionReport) {
        let index = region.index();
        let summary = &mut self.summaries[index];
        summary.next_work = report.next_work;
        summary.tier_counts = report.tier_counts;
        summary.desired_tier_counts = report.desired_tier_counts;
        summary.route_bounds = report.route_bounds;
        summary.has_perceivers = report.perception.has_perceivers;
        summary.is_view_stale = report.view.is_none();
        if let Some(view) = report.view.take() {
            summary.view = view;
        }
        if report.ghost_bodies.is_some() || self.ghost_bodies[index].is_some() {
            Arc::make_mut(&mut self.ghost_bodies)[index] = report.ghost_bodies.take();
        }
        if report.perception.targets.is_some() || self.perception_targets[index].is_some() {
            Arc::make_mut(&mut self.perception_targets)[index] = report.perception.targets.take();
        }
    }
}
