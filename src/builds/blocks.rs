//! Derives the navigation tiles round new blocks before the tick in which those take effect.

use townsfolk_messages::Tick;
use townsfolk_supervisors::{HostChannel, Instruction, QueuedCommand};
use townsfolk_world::nav::{Block, Closures};

/// A town in lockstep has its tiles prepared for at least this many changes of blocks, because the work
/// can then be shared among threads. For fewer, it derives only the tiles that it needs.
const BURST: usize = 16;

/// Some changes of blocks that the town has yet to make.
#[derive(Default)]
pub(crate) struct BlockChanges(Vec<(String, Option<Block>)>);

impl BlockChanges {
    pub fn of(commands: &[QueuedCommand]) -> Self {
        let changes = commands.iter().filter_map(|it| match &it.instruction {
            Instruction::Block(name, block) => Some((name.clone(), block.clone())),
            _ => None,
        });
        Self(changes.collect())
    }

    pub fn append(&mut self, mut later: Self) {
        self.0.append(&mut later.0);
    }

    pub fn is_a_burst(&self) -> bool {
        self.0.len() >= BURST
    }
}

/// Prepares the tiles for one town.
#[derive(Default)]
pub(crate) struct BlockPreparer {
    /// The closures after the last changes, with the town's tick and ground when those were prepared.
    last: Option<(Tick, u64, Closures)>,
}

impl BlockPreparer {
    pub fn prepare(&mut self, changes: BlockChanges, host_channel: &HostChannel) {
        let latest = host_channel.latest();
        let data = latest.static_data.as_ref().filter(|_| !changes.0.is_empty());
        let Some(world) = data.map(|it| &it.world) else { return };
        // The tick that was under way may have missed the last changes, but the next one has them.
        let unpublished = self.last.take().filter(|&(tick, ground, _)| {
            latest.tick < tick + 2 && ground == world.ground_fingerprint
        });
        let published = || Closures::clone(&latest.blackboard.closures);
        let mut closures = unpublished.map_or_else(published, |it| it.2);
        closures.prepare(changes.0, world);
        self.last = Some((host_channel.latest().tick, world.ground_fingerprint, closures));
    }
}
