//! All that a frame shows of an NPC besides its pose.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use townsfolk_messages::{PlaceId, Tick, identity::Identity};

use super::{Npc, OpenTask, Ties};

#[derive(Debug, PartialEq)]
pub struct Profile {
    pub identity: Option<Arc<Identity>>,
    /// The innermost task, its phase, and its parameters as a JSON object.
    pub task: Option<OpenTask>,
    pub phase: &'static str,
    pub parameters: Option<Arc<str>>,
    /// The scenario point that it is on, and since when.
    pub seat: Option<(PlaceId, u16, Tick)>,
    pub ties: Option<Box<Ties>>,
}

impl Npc {
    /// It is the same allocation for as long as the NPC has not changed.
    pub fn profile(&self) -> &Arc<Profile> {
        self.record.profile.get_or_init(|| {
            let (record, task) = (&self.record, self.mind.stack.last());
            // Looking must change nothing, so a task that panics here is only shown as blank.
            let look = || task.map(|task| (task.live().phase(), task.parameters()));
            let (phase, parameters) =
                catch_unwind(AssertUnwindSafe(look)).ok().flatten().unwrap_or_default();
            let mut holdings = record.holdings.iter();
            Arc::new(Profile {
                identity: record.identity.clone(),
                task: record.tasks.last().copied(),
                phase,
                parameters,
                seat: holdings.find_map(|held| Some((held.place, held.grant?.slot, held.seated?))),
                ties: record.ties.clone(),
            })
        })
    }
}
