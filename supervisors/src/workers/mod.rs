//! The pool of workers that step the traffic's sectors, and then the regions, in parallel.
//!
//! Each worker is an actor on a thread of its own, and is woken at most once for each of the two.

mod job_queues;
mod sectors;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use actix::{Actor, Addr, ArbiterHandle, Context, Handler, MailboxError, Message, MessageResult};
use parking_lot::Mutex;
use townsfolk_actors::{static_data::StaticData, watchdog_slot::WatchdogSlot};
use townsfolk_messages::RegionId;
use townsfolk_traffic::SectorContext;
use townsfolk_world::World;

use self::job_queues::JobQueues;
use crate::{
    history::PhaseTimes,
    mail::MailBatch,
    region::{
        Region, RegionInput, RegionReport, RegionState, SharedTick, StepRegion, WorkerContext,
    },
};

/// One region's work for one tick.
pub struct RegionJob {
    pub region: RegionId,
    pub input: RegionInput,
    /// The expected run time, in tenths of a microsecond. It affects only which worker runs the job
    /// and when, and never the result.
    pub estimated_cost: usize,
}

/// Every region, by id. The locks are never contended, since only the worker with a region's job
/// takes one.
type SharedRegions = Arc<Vec<Arc<Mutex<Region>>>>;

/// The actor that runs jobs on one thread.
struct Worker {
    /// The worker's index in the pool, which is also that of its job queue.
    index: usize,
    context: WorkerContext,
    sector_context: SectorContext,
}

impl Actor for Worker {
    type Context = Context<Self>;
}

/// Tells a worker that the town has moved to another world.
struct SetStaticData(Arc<StaticData>);

impl Message for SetStaticData {
    type Result = ();
}

impl Handler<SetStaticData> for Worker {
    type Result = ();

    fn handle(&mut self, SetStaticData(static_data): SetStaticData, _: &mut Context<Self>) {
        self.context.change_world(static_data);
    }
}

/// Tells a worker to run its part of a tick.
struct JobBatch(Arc<SharedTick>, SharedRegions, Arc<JobQueues<RegionJob>>);

/// Everything that the regions have produced in one tick.
#[derive(Default)]
pub struct TickResults {
    /// The report of each region that was stepped, sorted by region.
    pub reports: Vec<(RegionId, Box<RegionReport>)>,
    /// The mail that was sent, in batches, each with the region that it is for.
    pub mail: Vec<(RegionId, MailBatch)>,
    /// The time that the regions spent in each phase, if history is kept.
    pub phase_times: PhaseTimes,
}

impl Message for JobBatch {
    type Result = TickResults;
}

impl Handler<JobBatch> for Worker {
    type Result = MessageResult<JobBatch>;

    fn handle(
        &mut self,
        JobBatch(tick, regions, queues): JobBatch,
        _: &mut Context<Self>,
    ) -> Self::Result {
        self.context.begin_tick(tick);
        let step = |RegionJob { region, input, .. }| {
            (region, regions[region.index()].lock().handle(StepRegion(input), &mut self.context).0)
        };
        let reports = queues.jobs_for(self.index).map(step).collect();
        MessageResult(TickResults {
            reports,
            mail: self.context.end_tick(),
            phase_times: self.context.phase_times,
        })
    }
}

/// Has a worker deliver a query to each of these regions, between ticks.
struct QueryRegions<M>(Vec<(RegionId, M)>, SharedRegions);

impl<M: Message> Message for QueryRegions<M> {
    type Result = Vec<(RegionId, M::Result)>;
}

impl<M: Message + 'static> Handler<QueryRegions<M>> for Worker
where
    Region: Handler<M, Result = MessageResult<M>>,
{
    type Result = MessageResult<QueryRegions<M>>;

    fn handle(
        &mut self,
        QueryRegions(queries, regions): QueryRegions<M>,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let answer = |(id, query): (RegionId, M)| {
            (id, regions[id.index()].lock().handle(query, &mut self.context).0)
        };
        MessageResult(queries.into_iter().map(answer).collect())
    }
}

/// Returns the worker in whose queue a region's jobs are put. Neighbouring regions get different
/// workers, because the work is concentrated around observers.
pub fn preferred_worker_of(region: RegionId, workers: usize, world: &World) -> usize {
    let cell = world.regions.cell(region);
    let stride = workers.isqrt() as i32;
    (cell.x + cell.y * stride).rem_euclid(workers as i32) as usize
}

/// The city's handle to the workers, and the owner of the regions.
pub struct WorkerPool {
    workers: Vec<Addr<Worker>>,
    regions: SharedRegions,
    /// The index of each region's preferred worker, by region id.
    preferred_workers: Vec<usize>,
    /// The context of the sectors that the city steps on its own thread.
    sector_context: SectorContext,
}

impl WorkerPool {
    /// Starts one worker on each arbiter, and one region for each state. `arbiters[0]` is the
    /// caller's own.
    pub fn start(
        arbiters: &[ArbiterHandle],
        watchdog_slots: &[Arc<WatchdogSlot>],
        static_data: &Arc<StaticData>,
        states: Vec<RegionState>,
    ) -> Self {
        let start_worker = |(index, (arbiter, watchdog_slot)): (_, (_, &Arc<WatchdogSlot>))| {
            let static_data = static_data.clone();
            let watchdog_slot = watchdog_slot.clone();
            Worker::start_in_arbiter(arbiter, move |_| Worker {
                index,
                context: WorkerContext::new(static_data, watchdog_slot),
                sector_context: SectorContext::default(),
            })
        };
        let workers = arbiters.iter().zip(watchdog_slots).enumerate().map(start_worker).collect();
        let mut pool = Self {
            workers,
            regions: SharedRegions::default(),
            preferred_workers: Vec::new(),
            sector_context: SectorContext::default(),
        };
        pool.add_regions(static_data, states);
        pool
    }

    /// Starts the world's regions that the pool does not have yet, from these states.
    fn add_regions(
        &mut self,
        static_data: &Arc<StaticData>,
        states: impl IntoIterator<Item = RegionState>,
    ) {
        for (id, state) in
            static_data.world.regions.ids().skip(self.preferred_workers.len()).zip(states)
        {
            Arc::make_mut(&mut self.regions).push(Arc::new(Mutex::new(Region::new(
                id,
                state,
                static_data,
            ))));
            self.preferred_workers.push(preferred_worker_of(
                id,
                self.workers.len(),
                &static_data.world,
            ));
        }
    }

    /// Moves every worker to another world, and starts the regions that it adds. It need not wait,
    /// since each worker gets its later jobs through the same mailbox.
    pub fn set_static_data(&mut self, static_data: &Arc<StaticData>) {
        for worker in &self.workers {
            worker.do_send(SetStaticData(static_data.clone()));
        }
        self.add_regions(static_data, std::iter::repeat_with(RegionState::default));
    }

    /// Runs these jobs in parallel, and waits for all of them. This is the tick's second barrier.
    pub async fn step_regions(
        &self,
        tick: SharedTick,
        jobs: Vec<RegionJob>,
    ) -> Result<TickResults, MailboxError> {
        #[cfg(test)]
        let (tick, jobs) = tests::transmit_inputs(tick, jobs);
        let tick = Arc::new(tick);
        let queues = Arc::new(JobQueues::new(
            jobs,
            self.workers.len(),
            |job| job.estimated_cost,
            |job| self.preferred_workers[job.region.index()],
        ));
        let begin = |worker: &Addr<Worker>| {
            worker.send(JobBatch(tick.clone(), self.regions.clone(), queues.clone()))
        };
        let mut all = TickResults::default();
        for pending in self.workers[..queues.worker_count()].iter().map(begin).collect::<Vec<_>>() {
            let mut results = pending.await?;
            all.reports.append(&mut results.reports);
            all.mail.append(&mut results.mail);
            all.phase_times += results.phase_times;
        }
        all.reports.sort_unstable_by_key(|&(region, _)| region);
        #[cfg(test)]
        let all = tests::transmit_results(all, &tick.static_data);
        Ok(all)
    }

    /// Sends a query to every region, between ticks. Returns the answers by region id.
    pub async fn query_regions<M>(
        &self,
        query: impl Fn() -> M,
    ) -> Result<Vec<M::Result>, MailboxError>
    where
        M: Message<Result: Send> + Send + 'static,
        Region: Handler<M, Result = MessageResult<M>>,
    {
        let send_queries = |(index, worker): (usize, &Addr<Worker>)| {
            let own = self.preferred_workers.iter().enumerate().filter(|it| *it.1 == index);
            worker.send(QueryRegions(
                own.map(|(id, _)| (RegionId(id as u16), query())).collect(),
                self.regions.clone(),
            ))
        };
        let mut answers = Vec::with_capacity(self.preferred_workers.len());
        for pending in self.workers.iter().enumerate().map(send_queries).collect::<Vec<_>>() {
            answers.append(&mut pending.await?);
        }
        answers.sort_by_key(|it| it.0);
        Ok(answers.into_iter().map(|it| it.1).collect())
    }
}
