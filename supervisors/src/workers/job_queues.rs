//! Shares one phase's jobs out between the workers, with work stealing.

use std::collections::VecDeque;

use parking_lot::Mutex;

/// One more worker is woken for each this much estimated cost, in tenths of a microsecond. For
/// less, waking it would take longer than the work.
const COST_PER_WORKER: usize = 1000;

/// A queue of jobs for each worker that is worth waking. A worker takes its own jobs from the
/// front, and then steals from the back of the other queues.
pub struct JobQueues<J>(Vec<Mutex<VecDeque<J>>>);

impl<J> JobQueues<J> {
    /// Queues the jobs for at most `workers` workers. A job goes to its preferred worker if that is
    /// woken. If there are several queues, each has its costliest jobs first.
    pub fn new(
        mut jobs: Vec<J>,
        workers: usize,
        cost_of: impl Fn(&J) -> usize,
        preferred_worker_of: impl Fn(&J) -> usize,
    ) -> Self {
        let total_cost: usize = jobs.iter().map(&cost_of).sum();
        let count = (1 + total_cost / COST_PER_WORKER).min(jobs.len()).min(workers);
        if count <= 1 {
            return Self(vec![Mutex::new(jobs.into())]);
        }
        let mut queues: Vec<_> =
            (0..count).map(|_| VecDeque::with_capacity(jobs.len() / count)).collect();
        jobs.sort_by_key(|job| cost_of(job).leading_zeros());
        for job in jobs {
            queues[preferred_worker_of(&job) % count].push_back(job);
        }
        Self(queues.into_iter().map(Mutex::new).collect())
    }

    /// The number of workers that should run the jobs, which is at least 1.
    pub fn worker_count(&self) -> usize {
        self.0.len()
    }

    /// Takes jobs for one worker, until no queue has any left.
    pub fn jobs_for(&self, worker: usize) -> impl Iterator<Item = J> {
        std::iter::from_fn(move || {
            let own = self.0[worker].lock().pop_front();
            own.or_else(|| self.0.iter().find_map(|queue| queue.lock().pop_back()))
        })
    }
}
