//! Steps the traffic's sectors on the workers.
//!
//! The first worker's thread is the city's own, so the city runs that worker's share itself. It
//! then waits only for the sectors that others have taken, and not for a worker that woke too late
//! to take any.

use std::sync::Arc;

use actix::{Context, Handler, MailboxError, Message};
use crossbeam_channel::Sender;
use townsfolk_traffic::{Sector, SectorContext, StepSector, TrafficInputs};
use tracing::Span;

use super::{Worker, WorkerPool, job_queues::JobQueues};

/// One sector's work for one tick.
struct SectorJob {
    sector: Box<Sector>,
    /// Each job has its own reference to the inputs, so that none is left once all have run. The
    /// city can then change the roads' state without copying it.
    step: StepSector,
    /// Where the sector goes once it has stepped.
    done: Sender<Box<Sector>>,
}

/// Tells a worker to step sectors. The span is the parent of each sector's.
#[derive(Clone)]
struct SectorBatch(Arc<JobQueues<SectorJob>>, Span);

impl SectorBatch {
    fn run(&self, worker: usize, context: &mut SectorContext) {
        for SectorJob { mut sector, step, done } in self.0.jobs_for(worker) {
            tracing::debug_span!(parent: &self.1, "sector", sector = sector.index(), worker)
                .in_scope(|| sector.handle(step, context));
            // The city stops listening only if it has panicked.
            let _ = done.send(sector);
        }
    }
}

impl Message for SectorBatch {
    type Result = ();
}

impl Handler<SectorBatch> for Worker {
    type Result = ();

    fn handle(&mut self, batch: SectorBatch, _: &mut Context<Self>) {
        batch.run(self.index, &mut self.sector_context);
    }
}

impl WorkerPool {
    /// Steps these sectors in parallel, and returns them in any order. This is the tick's first
    /// barrier. It fails if a worker has died with a sector.
    #[expect(clippy::vec_box, reason = "a sector is large, and is moved several times in a tick")]
    pub fn step_sectors(
        &mut self,
        inputs: &Arc<TrafficInputs>,
        sectors: Vec<Box<Sector>>,
    ) -> Result<Vec<Box<Sector>>, MailboxError> {
        let count = sectors.len();
        let (done, stepped) = crossbeam_channel::bounded(count);
        let job = move |sector| SectorJob {
            sector,
            step: StepSector(inputs.clone()),
            done: done.clone(),
        };
        let queues = JobQueues::new(
            sectors.into_iter().map(job).collect(),
            self.workers.len(),
            |job| job.sector.estimated_cost(),
            |job| job.sector.index(),
        );
        let batch = SectorBatch(Arc::new(queues), Span::current());
        for worker in &self.workers[1..batch.0.worker_count()] {
            worker.do_send(batch.clone());
        }
        batch.run(0, &mut self.sector_context);
        let mut sectors = Vec::with_capacity(count);
        sectors.extend(stepped.iter().take(count));
        if sectors.len() == count { Ok(sectors) } else { Err(MailboxError::Closed) }
    }
}
