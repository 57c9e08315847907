//! Shares the work of building a large world among the processor's cores.

use std::{
    panic::resume_unwind,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

/// The most threads that one job uses, so that a game which is loading keeps some cores.
const MAX_THREADS: usize = 4;

/// Returns the result of `work` for each item, in order. Unless the job `is_large`, it runs on this
/// thread alone.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    is_large: bool,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    if !is_large {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_items = || -> Vec<_> {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        indices.map_while(|index| Some((index, work(items.get(index)?)))).collect()
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let mut results = thread::scope(|scope| {
        let start = |_| thread::Builder::new().spawn_scoped(scope, take_items).ok();
        let helpers: Vec<_> = (1..threads).filter_map(start).collect();
        let mut results = take_items();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|it| it.0);
    results.into_iter().map(|it| it.1).collect()
}
