//! The game's side of the command queue. Commands are checked, given tickets and staged here, and
//! then queued all together or not at all.

use std::{borrow::Cow, sync::Arc};

use crossbeam_channel::Sender;
use townsfolk_content::{check_name, look_up};
use townsfolk_supervisors::{HostChannel, Instruction, OpaquePayload, QueuedCommand, save::loss};

use crate::{
    AgentId, Channel, Command, Error, Loss, LossKind, Spawn, Subject, TaskSpec, Ticket, World,
    builds::{Backlog, BlockChanges, DeferredBatch, Footprint, Mentions},
    command::VehicleSpawn,
    current_world::CurrentWorld,
    ids::HostIdAllocator,
    save::RecordedCommand,
};

/// The most commands whose results the game may leave unread. Results are never dropped, so this
/// limit bounds their memory.
const MAX_OUTSTANDING: usize = 1 << 21;

/// Gives out tickets and agent ids on the game's thread, and stages commands for the queue.
pub(crate) struct CommandSender {
    ids: HostIdAllocator,
    /// The highest ticket that has been given out.
    last_ticket: Ticket,
    /// The number of queued commands whose `Finished` event the game has not read.
    pub unread_results: usize,
    /// The changes of blocks that have gone straight to the queue since the game last stepped the town.
    pub queued_blocks: BlockChanges,
    /// The commands of the open batch.
    staged: Vec<QueuedCommand>,
}

impl CommandSender {
    pub fn new(ids: HostIdAllocator, last_ticket: Ticket) -> Self {
        Self {
            ids,
            last_ticket,
            unread_results: 0,
            queued_blocks: BlockChanges::default(),
            staged: Vec::new(),
        }
    }

    /// Opens an empty batch. With `defers_builds`, a change of world is left to the build thread.
    pub fn begin_batch<'a>(
        &'a mut self,
        backlog: &'a mut Backlog,
        host_channel: &'a HostChannel,
        defers_builds: bool,
    ) -> Batch<'a> {
        self.ids.recycle(host_channel.take_freed_ids());
        if host_channel.is_running() {
            self.queued_blocks = BlockChanges::default();
        }
        Batch {
            sender: self,
            defers_builds: defers_builds || !backlog.is_empty(),
            backlog,
            next_world: None,
            deferred: None,
            host_channel,
        }
    }

    /// Queues the commands of a save or a recording, with their original tickets and ids. Returns a
    /// loss for each command that is no longer valid.
    pub fn resend(
        &mut self,
        all: &[RecordedCommand],
        current_world: &mut CurrentWorld,
        host_channel: &HostChannel,
    ) -> Result<Vec<Loss>, Error> {
        self.ids.recycle(host_channel.take_freed_ids());
        for recorded @ &RecordedCommand { ticket, spawned, .. } in all {
            // Commands that have waited for a build come after some with higher tickets.
            if !(1..=self.last_ticket.0 + MAX_OUTSTANDING as u64).contains(&ticket.0)
                || spawned.is_some_and(|id| !self.ids.is_plausible(id))
                || !recorded.has_fitting_spawned_id()
            {
                return Err(Error::Load("it is damaged: its commands do not follow on".into()));
            }
            spawned.into_iter().for_each(|id| self.ids.reserve(id));
            self.last_ticket = self.last_ticket.max(ticket);
            self.unread_results += 1;
        }
        let mut next_world = Cow::Borrowed(&*current_world);
        let mut queue = Vec::new();
        let mut losses = Vec::new();
        let resolved = RecordedCommand::resolve_all(all, &mut next_world);
        for (&RecordedCommand { ticket, spawned, .. }, resolved) in all.iter().zip(resolved) {
            let (instruction, payload) = resolved;
            let instruction = instruction.unwrap_or_else(|error| {
                losses.push(loss(spawned, LossKind::Command, &ticket.0.to_string(), error));
                Instruction::Obsolete(spawned)
            });
            queue.push(QueuedCommand { ticket, instruction, payload });
        }
        host_channel.resubmit(&mut queue);
        if let Cow::Owned(changed) = next_world {
            *current_world = changed;
        }
        Ok(losses)
    }
}

/// A group of commands that take effect in the same tick, in the order in which they were added.
/// See [`Town::batch`](crate::Town::batch).
pub struct Batch<'a> {
    sender: &'a mut CommandSender,
    backlog: &'a mut Backlog,
    /// Whether a change of world is left to the build thread, and not built as it is added.
    defers_builds: bool,
    /// The world that the commands so far lead to, if this batch has built one.
    next_world: Option<CurrentWorld>,
    /// Set once the batch must wait for a build, with the changes of world that it has so far.
    deferred: Option<Footprint>,
    host_channel: &'a HostChannel,
}

impl Batch<'_> {
    /// Adds a command to the batch, like [`Town::send`](crate::Town::send).
    pub fn send(&mut self, command: impl Into<Command>) -> Result<Ticket, Error> {
        let command: Command = command.into();
        self.check_room()?;
        let instruction = if command.changes_world() && self.defers_builds {
            self.defer_change(&command)?
        } else if self.backlog.is_empty() && self.deferred.is_none() {
            self.resolve(command.clone())?
        } else {
            self.resolve_during_build(&command)?
        };
        // A block does not wait behind a slow build only to have its tiles prepared.
        if matches!(instruction, Instruction::Block(..))
            && self.host_channel.is_running()
            && !self.backlog.footprint.has_a_change_of_world()
        {
            self.deferred.get_or_insert_default();
        }
        Ok(self.stage(instruction, Arc::new(command)))
    }

    /// Adds a change of world to the batch, like [`Town::set_world`](crate::Town::set_world).
    pub fn set_world(&mut self, world: &World) -> Result<Ticket, Error> {
        self.check_room()?;
        if self.defers_builds {
            self.backlog.current_world.check_fixed_settings(world)?;
            self.deferred.get_or_insert_default().add_reload();
            return Ok(self.stage(Self::UNRESOLVED, Arc::new(world.clone())));
        }
        let instruction = self.advance(|current| {
            let world = current.world.merged_with(world)?;
            CurrentWorld::switch_to(current, world, None)
        })?;
        let source = self.next_world.as_ref().expect("the world has changed").world.source.clone();
        Ok(self.stage(instruction, source))
    }

    /// Stands in for the instruction of a deferred command, which the build thread works out.
    const UNRESOLVED: Instruction = Instruction::Obsolete(None);

    fn check_room(&self) -> Result<(), Error> {
        let staged = self.sender.staged.len();
        let capacity = self.host_channel.command_capacity();
        if staged == capacity {
            return Err(Error::Invalid(format!("a batch holds at most {capacity} commands")));
        }
        if self.sender.unread_results + staged >= MAX_OUTSTANDING {
            return Err(Error::ResultsUnread);
        }
        Ok(())
    }

    /// Runs `work` on the world that the commands so far lead to, and keeps any new one.
    fn advance(
        &mut self,
        work: impl FnOnce(&mut Cow<CurrentWorld>) -> Result<Instruction, Error>,
    ) -> Result<Instruction, Error> {
        let mut world =
            Cow::Borrowed(self.next_world.as_ref().unwrap_or(&self.backlog.current_world));
        let instruction = work(&mut world)?;
        if let Cow::Owned(next) = world {
            self.next_world = Some(next);
        }
        Ok(instruction)
    }

    fn resolve(&mut self, command: Command) -> Result<Instruction, Error> {
        let spawned = self.sender.ids.peek();
        self.advance(|world| CurrentWorld::resolve(world, command, spawned))
    }

    /// Whether `test` holds for the changes that wait, in the backlog or in this batch.
    fn is_awaited(&self, test: impl Fn(&Footprint) -> bool) -> bool {
        test(&self.backlog.footprint) || self.deferred.as_ref().is_some_and(test)
    }

    /// Makes the checks of a change of world that need no build, and defers the batch.
    fn defer_change(&mut self, command: &Command) -> Result<Instruction, Error> {
        let world = &self.backlog.current_world.world;
        let Some((name, chunk)) = command.chunk_edit() else {
            self.deferred.get_or_insert_default().add_reload();
            return Ok(Self::UNRESOLVED);
        };
        if let Some(chunk) = chunk {
            check_name("chunk", name).map_err(Error::Invalid)?;
            if !self.is_awaited(Footprint::is_everything) && !chunk.has_schedules() {
                chunk.0.check_items(&world.built.settings).map_err(Error::Content)?;
            }
        } else if !self.is_awaited(|it| it.may_change_chunk(name)) {
            look_up("chunk", name, &world.source.additions.chunks).map_err(Error::Invalid)?;
        }
        self.deferred.get_or_insert_default().add_chunk(name, chunk, world);
        Ok(Self::UNRESOLVED)
    }

    /// Checks a command while a world is yet to be built, and defers the batch if the command
    /// depends on that.
    fn resolve_during_build(&mut self, command: &Command) -> Result<Instruction, Error> {
        let mentions = Mentions::of(command, &self.host_channel.latest().blackboard);
        let instruction = match self.is_awaited(|it| it.affects_check(&mentions)) {
            true => Instruction::Obsolete(command.is_a_spawn().then(|| self.sender.ids.peek())),
            false => self.resolve(command.clone())?,
        };
        if self.backlog.footprint.holds_back(&mentions) {
            self.deferred.get_or_insert_default();
        }
        Ok(instruction)
    }

    /// Gives a command its ticket, and takes the id of any agent that it spawns.
    fn stage(&mut self, instruction: Instruction, payload: OpaquePayload) -> Ticket {
        let sender = &mut *self.sender;
        if instruction.spawned().is_some() {
            sender.ids.allocate();
        }
        let ticket = Ticket(sender.last_ticket.0 + 1 + sender.staged.len() as u64);
        sender.staged.push(QueuedCommand { ticket, instruction, payload });
        ticket
    }

    /// Adds the spawn of a person. The returned id can be used in the rest of the batch.
    pub fn spawn(&mut self, spawn: Spawn) -> Result<AgentId, Error> {
        let id = self.sender.ids.peek();
        self.send(spawn).map(|_| id)
    }

    /// Adds the spawn of a vehicle. The returned id can be used in the rest of the batch.
    pub fn spawn_vehicle(&mut self, spawn: VehicleSpawn) -> Result<AgentId, Error> {
        let id = self.sender.ids.peek();
        self.send(spawn).map(|_| id)
    }

    /// Adds an order for `agent` to run `task` on its primary channel.
    pub fn order(
        &mut self,
        agent: impl Into<Subject>,
        task: impl Into<TaskSpec>,
    ) -> Result<Ticket, Error> {
        self.send(Command::order(agent, Channel::Primary, task))
    }

    /// Puts the staged commands in the town's queue, or else in the backlog, in which case it
    /// returns `true`. For `reply`, see [`DeferredBatch::reply`].
    pub(crate) fn submit(mut self, reply: Option<Sender<Error>>) -> Result<bool, Error> {
        let count = self.sender.staged.len();
        let is_deferred = self.deferred.is_some();
        if let Some(footprint) = self.deferred.take() {
            self.backlog.push(self.to_deferred(footprint, reply), self.host_channel)?;
            self.sender.staged.clear();
        } else {
            let blocks = BlockChanges::of(&self.sender.staged);
            if !self.host_channel.submit(&mut self.sender.staged) {
                return Err(Error::QueueFull);
            }
            self.sender.queued_blocks.append(blocks);
        }
        self.sender.last_ticket.0 += count as u64;
        self.sender.unread_results += count;
        if let Some(world) = self.next_world.take() {
            self.backlog.current_world = world;
        }
        Ok(is_deferred)
    }

    fn to_deferred(&self, mut footprint: Footprint, reply: Option<Sender<Error>>) -> DeferredBatch {
        let commands: Vec<_> = self.sender.staged.iter().map(|it| it.to_resendable()).collect();
        let blackboard = &self.host_channel.latest().blackboard;
        for staged in &commands {
            let command = staged.payload.downcast_ref::<Command>();
            if let Some(command) = command.filter(|it| !it.changes_world()) {
                footprint.add_command(Mentions::of(command, blackboard), staged.spawned);
            }
        }
        DeferredBatch { commands, footprint, reply }
    }
}

/// Dropping a batch that was not submitted discards its commands and frees their ids.
impl Drop for Batch<'_> {
    fn drop(&mut self) {
        for queued in self.sender.staged.drain(..) {
            queued.instruction.spawned().into_iter().for_each(|id| self.sender.ids.put_back(id));
        }
    }
}
