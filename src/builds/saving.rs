//! Puts the commands that wait for a build into a save.

use std::sync::Arc;

use townsfolk_supervisors::ResendableCommand;

use super::{Backlog, DeferredBatch, command_in, world_in};
use crate::{save::RecordedAction, world::WorldSource};

/// The backlog as it was when the game asked for a save.
pub(crate) struct DeferredCommands {
    /// The source of the world that the first batch starts from.
    start: Arc<WorldSource>,
    batches: Vec<Arc<DeferredBatch>>,
}

impl DeferredCommands {
    pub fn of(backlog: &Backlog) -> Self {
        let start = backlog.current_world.world.source.clone();
        Self { start, batches: backlog.batches.iter().cloned().collect() }
    }

    /// Returns the commands in the form of those in the town's queue. It builds no world.
    pub fn into_queued(self) -> Vec<ResendableCommand> {
        let mut source = self.start;
        let mut follows_chunk = false;
        let mut queued = Vec::new();
        for deferred in self.batches.iter().flat_map(|batch| &batch.commands) {
            let mut saved = deferred.clone();
            let command = command_in(deferred);
            let is_chunk = command.is_some_and(|it| it.chunk_edit().is_some());
            match command {
                // A save holds the chunks that a `set_world` leads to, with those sent before it.
                None => {
                    let other = &world_in(deferred).source;
                    source = source.merged_with(other).map_or_else(|| other.clone(), Arc::new);
                    saved.payload = source.clone();
                }
                Some(command) if command.changes_world() => {
                    source = source.after(command).map_or(source, Arc::new);
                    if is_chunk && follows_chunk {
                        // The load builds a run of chunks in one go.
                        let merged = RecordedAction::MergedChunk(Box::new(command.clone()));
                        saved.payload = Arc::new(merged);
                    }
                }
                Some(_) => {}
            }
            follows_chunk = is_chunk;
            queued.push(saved);
        }
        queued
    }
}
