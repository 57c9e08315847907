//! Finds gridlocks: cycles of standing vehicles that each wait for the next.
//!
//! Each vehicle waits for at most one other, so one walk along those links finds every cycle. The
//! search is central and rare, and it moves nobody: it only tells the members.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use townsfolk_messages::AgentId;

/// A vehicle that has stood for some time because of another.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stalled {
    pub id: AgentId,
    pub waits_for: AgentId,
}

/// The vehicles that were in a gridlock at the last search.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Gridlocks(BTreeSet<AgentId>);

/// What a search has found.
pub struct GridlockSearch {
    /// Each cycle, and whether it is new.
    pub cycles: Vec<(Vec<AgentId>, bool)>,
    /// The vehicles that are no longer in one.
    pub freed: Vec<AgentId>,
}

impl Gridlocks {
    pub fn search(&mut self, mut stalled: Vec<Stalled>) -> GridlockSearch {
        stalled.sort_unstable_by_key(|it| it.id);
        let next =
            |index: usize| stalled.binary_search_by_key(&stalled[index].waits_for, |it| it.id).ok();
        // For each vehicle, the first one whose walk came to it.
        let mut walks = vec![usize::MAX; stalled.len()];
        let mut cycles = Vec::new();
        for first in 0..stalled.len() {
            let mut at = Some(first);
            while let Some(unseen) = at.filter(|&it| walks[it] == usize::MAX) {
                walks[unseen] = first;
                at = next(unseen);
            }
            if let Some(start) = at.filter(|&it| walks[it] == first) {
                let members =
                    std::iter::successors(Some(start), |&it| next(it).filter(|&it| it != start));
                let cycle: Vec<_> = members.map(|it| stalled[it].id).collect();
                let is_new = !cycle.iter().all(|id| self.0.contains(id));
                cycles.push((cycle, is_new));
            }
        }
        let members: BTreeSet<_> = cycles.iter().flat_map(|it| it.0.iter().copied()).collect();
        let freed = self.0.difference(&members).copied().collect();
        self.0 = members;
        GridlockSearch { cycles, freed }
    }
}
