//! The first step of a tick: the city's serial work before the regions run.

use actix::MailboxError;
use townsfolk_messages::{
    PlaceId, Tick, Ticket,
    event::EventData,
    fault::{self, Supervisor},
};

use super::{Simulation, vehicles};
use crate::{
    Instruction, QueuedCommand, ServiceError,
    city::{
        commands::{CommandBatch, CommandResult, Handled},
        context::{CityContext, CommandFailure},
        parts::{Parts, Triggers, places},
        regions::RegionSummary,
    },
};

const FIRST_TICK: Tick = Tick(1);

impl Simulation {
    pub(super) async fn prepare(
        &mut self,
        commands: Vec<QueuedCommand>,
        is_published: bool,
    ) -> Result<(), ServiceError> {
        let is_first = self.state.tick == FIRST_TICK;
        let (mut context, parts) = self.split();
        let mut triggers = Triggers::new(&context, is_first);
        if is_first {
            open_new_town(&mut context, parts).await?;
        }
        self.finish_last_tick();
        self.run_commands(commands, &mut triggers).await?;

        let (mut context, parts) = self.state.split(&mut self.runtime);
        let context = &mut context;
        let summaries = &mut self.regions.summaries;
        recheck_conditions(context, parts, &triggers).await?;
        stream_regions(context, parts, summaries, &mut triggers);
        parts.spawn_people(context, &triggers).await?;
        parts
            .budgets
            .run(context, |it, context| it.share_out_if_due(context, &parts.streaming, summaries));
        vehicles::update_vehicles(context, parts, &triggers).await?;
        context.outbox.log.end_phase("prepare");
        self.step_traffic(is_published)?;

        let (mut context, parts) = self.split();
        let context = &mut context;
        context.outbox.log.end_phase("traffic");
        vehicles::seat_near_crews(context, parts).await?;
        if is_first {
            // The commons takes the id after those of the first tick's people and vehicles.
            places::spawn_commons(context);
        }
        parts.places.run(context, |it, context| it.run_coordinators(context, &parts.streaming));
        parts.faults.run(context, |it, context| it.scatter(context));
        context.outbox.log.end_phase("prepare");
        Ok(())
    }

    /// Does the work that the last tick left for this one.
    fn finish_last_tick(&mut self) {
        let despawns = std::mem::take(&mut self.state.pending_despawns);
        let (mut context, parts) = self.split();
        for (agent, reason, cause) in despawns {
            parts.despawn(&mut context, agent, reason, cause);
        }
        parts.places.run(&mut context, |it, context| it.apply_tending_changes(context));
        parts.streaming.run(&mut context, |it, context| it.forget_old_outliers(context.now));
    }

    /// Carries out the host's commands in order. Each gets exactly one result.
    async fn run_commands(
        &mut self,
        commands: Vec<QueuedCommand>,
        triggers: &mut Triggers,
    ) -> Result<(), MailboxError> {
        let mut batch = CommandBatch::default();
        for QueuedCommand { ticket, instruction, .. } in commands {
            self.state.last_ticket = self.state.last_ticket.max(ticket);
            triggers.note_command(&instruction);
            let (mut context, parts) = self.split();
            let is_for_unknown_name =
                |name| triggers.has_changed_facts && !context.is_name_taken(name);
            if instruction.target_name().is_some_and(is_for_unknown_name) {
                // The command may be for someone whose spawn condition this tick's facts have met.
                parts.spawn_authored(&mut context, true, triggers.is_instant).await?;
            }
            let spawned = instruction.spawned();
            batch.begin_command();
            let result = self.run_command(instruction, ticket, &mut batch).await?;
            CommandBatch::report_result(&mut self.split().0, ticket, spawned, result);
        }
        let (mut context, parts) = self.state.split(&mut self.runtime);
        parts.closures.run(&mut context, |it, context| it.tell_walkers(context, &self.regions));
        parts.closures.run(&mut context, |it, context| {
            it.update_hazards(context, &self.regions, batch.stimuli())
        });
        // Stimuli go last, so that they reach people where this tick's teleports have put them.
        parts.stimuli.run(&mut context, |it, context| {
            it.spread_stimuli(context, &parts.streaming, &parts.traffic, batch.stimuli())
        });
        Ok(())
    }

    /// Carries out the commands that reach beyond the city's state, and leaves the rest to `batch`.
    async fn run_command(
        &mut self,
        instruction: Instruction,
        ticket: Ticket,
        batch: &mut CommandBatch,
    ) -> Result<CommandResult, MailboxError> {
        match instruction {
            Instruction::ChangeWorld(change) => self.change_world(change, ticket.into()),
            Instruction::MergedChunk(collision) => self.set_chunk_collision(collision),
            Instruction::Refused { spawned, problem } => {
                let (mut context, _) = self.split();
                spawned.into_iter().for_each(|id| context.discard_host_id(id));
                let refused = EventData::CommandRefused { ticket, problem };
                context.outbox.emit(spawned, ticket.into(), refused);
                return Ok(Err(CommandFailure::Refused));
            }
            Instruction::FaultSupervisor(Supervisor::Recording) => {
                self.with_recording(|_| fault::inject());
            }
            other => {
                let (mut context, parts) = self.split();
                return batch.run_command(&mut context, parts, other, ticket.into()).await;
            }
        }
        Ok(Ok(Handled::Done(None)))
    }
}

/// Opens a new town, in its first tick: every place gets its cluster, and the authored people who
/// have no spawn condition appear. This precedes the commands, which may name any of them.
async fn open_new_town(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
) -> Result<(), MailboxError> {
    for place in 0..context.world().places.id_count() as u32 {
        let cluster = context.ids.allocate();
        places::spawn_cluster(context, PlaceId(place), cluster);
    }
    parts.spawn_authored(context, false, true).await
}

/// Looks again at all that depends on facts or on the game clock, if either may have changed.
async fn recheck_conditions(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
    triggers: &Triggers,
) -> Result<(), MailboxError> {
    let clock = &context.blackboard.clock;
    let is_due = triggers.has_changed_facts
        || triggers.is_new_second
        || triggers.is_instant
        || clock.time(context.now) != clock.time(context.now.previous());
    if is_due {
        parts.spawn_authored(context, true, triggers.is_instant).await?;
        parts.places.run(context, |it, context| it.recheck_exclusion_conditions(context));
        parts.traffic.run(context, |it, context| {
            it.recheck_restriction_conditions(context, &parts.streaming)
        });
        if parts.clock.run(context, |it, context| it.announce_new_interval(context)) == Some(true) {
            parts.police.run(context, |it, context| it.forget_old_pardons(context));
        }
    }
    Ok(())
}

/// Loads and unloads regions, and notes in `triggers` which have loaded.
fn stream_regions(
    context: &mut CityContext,
    parts: &mut Parts,
    summaries: &[RegionSummary],
    triggers: &mut Triggers,
) {
    let is_housing = parts.spawning.is_housing_residents(context);
    parts.streaming.run(context, |it, context| {
        it.load_and_unload_regions(context, summaries, is_housing, triggers)
    });
}
