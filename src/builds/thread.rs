//! The build thread, which turns deferred batches into instructions for the town.

use std::{
    borrow::Cow,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use townsfolk_messages::{fault, id::HOST};
use townsfolk_supervisors::{HostChannel, Instruction, QueuedCommand, ResendableCommand};

use super::{
    Backlog, BlockChanges, BlockPreparer, DeferredBatch, SharedBacklog, command_in, world_in,
};
use crate::{Error, current_world::CurrentWorld, save::RecordedAction};

/// How often an idle build thread looks for old worlds that it can free.
const SWEEP_INTERVAL: Duration = Duration::from_millis(50);

/// Some batches that have been built: their commands, and the world that they lead to.
type Built = (Vec<QueuedCommand>, CurrentWorld);

/// Serves the backlog until the town is dropped.
pub(super) fn run(shared: &SharedBacklog, host_channel: &HostChannel) {
    // A large world is slow to free. So each is kept here until nothing else uses it, and is then
    // freed on this thread, and not in a tick or in one of the game's frames.
    let mut old_worlds: Vec<CurrentWorld> = Vec::new();
    let mut blocks = BlockPreparer::default();
    loop {
        old_worlds.retain(|it| Arc::strong_count(&it.static_data) > 1);
        let mut backlog = shared.backlog.lock();
        if backlog.is_stopping {
            return;
        }
        if backlog.is_empty() {
            match old_worlds.is_empty() {
                true => shared.changed.wait(&mut backlog),
                false => _ = shared.changed.wait_for(&mut backlog, SWEEP_INTERVAL),
            }
            continue;
        }
        let start = backlog.current_world.clone();
        let mut group = next_group(&backlog);
        drop(backlog);

        // If a group is invalid, its first half is tried, until the batch at fault is alone.
        let built = loop {
            match build(&start, &group) {
                Err(_) if group.len() > 1 => group.truncate(group.len() / 2),
                built => break built,
            }
        };

        if let Ok((commands, _)) = &built {
            // After a panic here, the town derives the tiles itself, under its supervisors.
            let changes = BlockChanges::of(commands);
            _ = catch_unwind(AssertUnwindSafe(|| blocks.prepare(changes, host_channel)));
        }

        let mut backlog = shared.backlog.lock();
        match built {
            Ok((mut commands, world)) => {
                host_channel.resubmit(&mut commands);
                if !Arc::ptr_eq(&world.static_data, &start.static_data) {
                    old_worlds.push(std::mem::replace(&mut backlog.current_world, world));
                }
            }
            Err(error) => refuse(&group[0], error, &mut backlog, host_channel),
        }
        backlog.pop(group.len());
        drop(backlog);
        shared.changed.notify_all();
    }
}

/// Returns the oldest batches, as many as one build can serve. All the chunks that have come in
/// during one build share the next, so the backlog does not grow when builds are slow.
fn next_group(backlog: &Backlog) -> Vec<Arc<DeferredBatch>> {
    let first = &backlog.batches[0];
    let needs_build = first.changes_world();
    let is_reload = first.is_reload();
    let can_join = |batch: &&Arc<DeferredBatch>| match needs_build {
        true => !is_reload && !batch.is_reload(),
        false => !batch.changes_world(),
    };
    [first].into_iter().chain(backlog.batches.range(1..).take_while(can_join)).cloned().collect()
}

/// Builds a group's world, and checks its commands. A panic counts as an error.
fn build(start: &CurrentWorld, group: &[Arc<DeferredBatch>]) -> Result<Built, Error> {
    catch_unwind(AssertUnwindSafe(|| resolve_group(start, group))).unwrap_or_else(|panic| {
        Err(Error::Invalid(format!("building the world failed: {}", fault::describe(&*panic))))
    })
}

fn resolve_group(start: &CurrentWorld, group: &[Arc<DeferredBatch>]) -> Result<Built, Error> {
    let all: Vec<_> = group.iter().flat_map(|batch| &batch.commands).collect();
    let shares_one_build = !group[0].is_reload();
    let mut world = Cow::Borrowed(start);
    let mut queued = Vec::new();
    for (at, &deferred) in all.iter().enumerate() {
        let ResendableCommand { ticket, spawned, mut payload } = deferred.clone();
        let instruction = match command_in(deferred) {
            None => {
                let merged = world.world.merged_with(world_in(deferred))?;
                payload = merged.source.clone();
                CurrentWorld::switch_to(&mut world, merged, None)?
            }
            Some(command) if shares_one_build && command.changes_world() => {
                if let Cow::Borrowed(_) = world {
                    let later = all[at + 1..].iter().filter_map(|it| command_in(it));
                    CurrentWorld::resolve_chunks(&mut world, command, later)?
                } else {
                    payload = Arc::new(RecordedAction::MergedChunk(Box::new(command.clone())));
                    CurrentWorld::merged_chunk(command)
                }
            }
            Some(command) => {
                CurrentWorld::resolve(&mut world, command.clone(), spawned.unwrap_or(HOST))?
            }
        };
        queued.push(QueuedCommand { ticket, instruction, payload });
    }
    Ok((queued, world.into_owned()))
}

/// Tells the game that a batch is invalid: by its reply if it has one, or else by failing each of
/// its commands in the next tick.
fn refuse(batch: &DeferredBatch, error: Error, backlog: &mut Backlog, host_channel: &HostChannel) {
    if let Some(reply) = &batch.reply {
        backlog.dropped_commands += batch.commands.len();
        _ = reply.send(error);
        return;
    }
    let problem = error.to_string();
    let refused = |&ResendableCommand { ticket, spawned, .. }: &ResendableCommand| QueuedCommand {
        ticket,
        instruction: Instruction::Refused { spawned, problem: problem.clone() },
        payload: Arc::new(RecordedAction::Refused(problem.clone())),
    };
    host_channel.resubmit(&mut batch.commands.iter().map(refused).collect());
}
