//! Carries out the host's commands, by routing each to the part that serves it.
//!
//! Every command gets exactly one result, as a `Finished` event. The city gives that result itself,
//! unless the command is mail for an agent: then the agent's region gives it.

mod agents;

use std::sync::Arc;

use actix::MailboxError;
use townsfolk_messages::{
    AgentId, Cause, Ticket,
    claim::Evict,
    event::EventData,
    fault::{self, Phase, Supervisor},
    interrupt::Stimulus,
    order::{DONE, Exit, Outcome},
    perception::Relation,
    tag::Tag,
};

use super::{
    context::{CityContext, CommandFailure},
    parts::{Parts, places},
};
use crate::{CheckedVehicleSpawn, CommandTarget, Instruction, PersonSpawn, region::RegionCommand};

/// How the city has dealt with a command that did not fail.
pub enum Handled {
    /// The command has succeeded. Its result names this agent, if any.
    Done(Option<AgentId>),
    /// The command came too late to matter.
    Stale,
    /// The command has been mailed to an agent, whose region gives the result.
    Mailed,
}

/// How the city has dealt with one of the host's commands.
pub type CommandResult = Result<Handled, CommandFailure>;

/// What the commands of one tick share.
#[derive(Default)]
pub struct CommandBatch {
    /// The number of the current command, counted from 1. Of two motion intents that the host
    /// sends in one tick, the one with the higher number wins.
    number: u32,
    /// The stimuli so far, which are spread after the last command.
    stimuli: Vec<Stimulus>,
}

impl CommandBatch {
    pub fn begin_command(&mut self) {
        self.number += 1;
    }

    pub fn stimuli(&self) -> &[Stimulus] {
        &self.stimuli
    }

    /// Carries out one command. It fails outright only if the population supervisor cannot restart.
    pub async fn run_command(
        &mut self,
        context: &mut CityContext<'_>,
        parts: &mut Parts,
        instruction: Instruction,
        cause: Cause,
    ) -> Result<CommandResult, MailboxError> {
        let (id, spawned) = match instruction {
            Instruction::Spawn(spawn) => {
                (spawn.id, spawn_person(context, parts, *spawn, cause).await?)
            }
            Instruction::SpawnVehicle(spawn) => {
                (spawn.id, spawn_vehicle(context, parts, *spawn, cause).await?)
            }
            Instruction::Obsolete(Some(id)) => (id, Err(CommandFailure::Obsolete)),
            Instruction::Stimulus(stimulus) => {
                self.stimuli.push(Stimulus { cause, ..stimulus });
                return Ok(Ok(Handled::Done(None)));
            }
            Instruction::FaultSupervisor(supervisor) => {
                inject_fault(context, parts, supervisor).await?;
                return Ok(Ok(Handled::Done(None)));
            }
            other => {
                return Ok(CommandRunner { context, parts, cause, number: self.number }
                    .run_instruction(other));
            }
        };
        if spawned.is_err() {
            context.discard_host_id(id);
        }
        Ok(spawned.map(|()| Handled::Done(Some(id))))
    }

    /// Tells the host a command's result. `spawned` is the id that the command was to spawn, which
    /// the result names even if the spawn failed.
    pub fn report_result(
        context: &mut CityContext,
        ticket: Ticket,
        spawned: Option<AgentId>,
        result: CommandResult,
    ) {
        let (agent, exit) = match result {
            Ok(Handled::Mailed) => return,
            Ok(Handled::Done(agent)) => (agent, DONE),
            Ok(Handled::Stale) => (None, Exit::new(Outcome::Cancelled, "stale")),
            Err(failure) => (spawned, failure.into()),
        };
        let finished = EventData::Finished { ticket, applied: context.now, exit };
        context.outbox.emit(agent, ticket.into(), finished);
    }
}

async fn spawn_person(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
    spawn: PersonSpawn,
    cause: Cause,
) -> Result<Result<(), CommandFailure>, MailboxError> {
    let id = spawn.id;
    let spawned = parts
        .spawning
        .run_async(context, async |it, context| it.spawn_for_host(context, spawn, cause).await)
        .await?;
    Ok(spawned.unwrap_or_else(|| result_after_panic(context, id)))
}

async fn spawn_vehicle(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
    spawn: CheckedVehicleSpawn,
    cause: Cause,
) -> Result<Result<(), CommandFailure>, MailboxError> {
    let id = spawn.id;
    let spawned = parts.traffic.run_async(context, async |it, context| {
        it.spawn_for_host(context, &parts.streaming, spawn, cause).await
    });
    Ok(spawned.await?.unwrap_or_else(|| result_after_panic(context, id)))
}

/// The result of a spawn that has panicked. The directory says whether the agent was spawned first.
fn result_after_panic(context: &CityContext, id: AgentId) -> Result<(), CommandFailure> {
    context.is_alive(id).then_some(()).ok_or(CommandFailure::PartFailed)
}

/// Makes a supervisor or a part panic. A panic of the city itself stops the service.
async fn inject_fault(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
    supervisor: Supervisor,
) -> Result<(), MailboxError> {
    match supervisor {
        Supervisor::Population => context.inject_population_fault().await?,
        Supervisor::Spawning => parts.spawning.inject_fault(context),
        Supervisor::Streaming => parts.streaming.inject_fault(context),
        Supervisor::Budgets => parts.budgets.inject_fault(context),
        Supervisor::Places => parts.places.inject_fault(context),
        Supervisor::Alerts => parts.alerts.inject_fault(context),
        Supervisor::Police => parts.police.inject_fault(context),
        Supervisor::SightLines => parts.sight_lines.inject_fault(context),
        Supervisor::Clock => parts.clock.inject_fault(context),
        Supervisor::Closures => parts.closures.inject_fault(context),
        Supervisor::Stimuli => parts.stimuli.inject_fault(context),
        Supervisor::Vehicles => parts.vehicles.inject_fault(context),
        Supervisor::Traffic => parts.traffic.inject_fault(context),
        Supervisor::Faults => parts.faults.inject_fault(context),
        // The tick owns the recording, and has dealt with that fault itself. This is the city's.
        _ => fault::inject(),
    }
    Ok(())
}

/// Carries out one command that needs no admission, and so is done at once.
struct CommandRunner<'a, 'b> {
    context: &'a mut CityContext<'b>,
    parts: &'a mut Parts,
    cause: Cause,
    /// See [`CommandBatch::number`].
    number: u32,
}

impl CommandRunner<'_, '_> {
    fn run_instruction(&mut self, instruction: Instruction) -> CommandResult {
        match instruction {
            Instruction::AgentCommand(target, command) => self.command_agent(&target, command),
            Instruction::PerformAction(performer, action, victim) => {
                self.perform_action(&performer, action, victim)
            }
            Instruction::Note(target, note) => self.mail(&target, note.into()),
            Instruction::Evict(place) => self.mail(&CommandTarget::Place(place), Evict.into()),
            Instruction::TakeWheel(target, is_taken) => self.take_wheel(&target, is_taken),
            Instruction::Despawn(target) => self.despawn(&target),
            Instruction::Pardon(target) => self.pardon(&target),
            Instruction::Pin(target, is_pinned) => self.pin(&target, is_pinned),
            Instruction::SetFact(owner, name, value) => self.set_fact(&owner, name, value),
            Instruction::Fault { target, site, times } => self.inject_fault(&target, site, times),
            Instruction::AnswerSightLines(answer) => {
                let is_open = self.parts.sight_lines.try_run(self.context, |it, context| {
                    it.take_answer(context, &answer, self.cause)
                })?;
                Ok(if is_open { Handled::Done(None) } else { Handled::Stale })
            }
            other => self.run_town_command(other).map(|()| Handled::Done(None)),
        }
    }

    /// Carries out a command that concerns no one agent.
    fn run_town_command(&mut self, instruction: Instruction) -> Result<(), CommandFailure> {
        let context = &mut *self.context;
        let parts = &mut *self.parts;
        let cause = self.cause;
        let regions = &context.world().regions;
        match instruction {
            Instruction::SetObserver(id, position) => {
                parts.streaming.try_run(context, |it, _| it.set_observer(id, position))?
            }
            Instruction::SetView(id, cone) => {
                parts.streaming.try_run(context, |it, _| it.set_view_cone(id, cone))?
            }
            Instruction::ForceRegion(at, is_loaded) => parts
                .streaming
                .run_command(context, |it, _| it.force_region(regions.at(at), is_loaded))?,
            Instruction::ForceArea(area, is_loaded) => {
                parts.streaming.run_command(context, |it, context| {
                    it.force_area(context.world(), area, is_loaded)
                })?
            }
            Instruction::AwaitCollision(name, area) => parts
                .streaming
                .try_run(context, |it, context| it.await_collision(context, name, area))?,

            Instruction::SetPeople(count) => {
                parts.spawning.run_command(context, |it, _| it.set_ambient_count(count))?
            }
            Instruction::SetVehicles(count) => {
                parts.vehicles.run_command(context, |it, _| it.set_base_count(count))?
            }
            Instruction::SetLimit(limit) => context.set_population_limit(limit),
            Instruction::SetDensity(district, factor) => {
                context.blackboard_mut().densities.insert(district, factor);
            }
            // The tick's triggers have noted this command, and the spawners act on those.
            Instruction::Fill => {}

            Instruction::SetCoverage(place, coverage) => {
                parts.places.run_command(context, |it, context| {
                    it.set_coverage(context, place, coverage, cause)
                })?
            }
            Instruction::Exclude(name, volume) => parts
                .places
                .try_run(context, |it, context| it.set_exclusion(context, name, volume, cause))?,
            Instruction::Switch(name, is_on) => {
                parts.places.run_command(context, |it, context| {
                    it.switch_kind_or_group(context, name, is_on, cause)
                })?
            }
            Instruction::SetInfluence(radius) => {
                parts.places.run_command(context, |it, _| it.set_influence_radius(radius))?
            }

            Instruction::Lock(link, is_locked) => parts
                .closures
                .run_command(context, |it, context| it.set_lock(context, link, is_locked))?,
            Instruction::OpenDoor(door, is_open) => parts
                .closures
                .run_command(context, |it, context| it.hold_door_open(context, door, is_open))?,
            Instruction::Block(name, block) => {
                parts
                    .closures
                    .try_run(context, |it, context| it.set_block(context, name.clone(), block))?;
                parts.traffic.run_command(context, |it, context| {
                    it.update_block(context, &parts.streaming, &name)
                })?
            }
            Instruction::Restrict(name, area) => {
                parts.traffic.try_run(context, |it, context| {
                    it.set_restriction(context, &parts.streaming, name, area)
                })?
            }

            Instruction::SetClock(scale, is_paused) => {
                parts
                    .clock
                    .run_command(context, |it, context| it.set_rate(context, scale, is_paused))?;
                places::recheck_users_of_places(context, |it| it.has_hours(), cause);
            }
            Instruction::SkipTime(skip) => {
                let ticks = parts
                    .clock
                    .try_run(context, |it, context| Ok(it.skip_time(context, skip, cause)))?;
                parts.spawning.run(context, |it, _| it.bring_respawns_forward(ticks));
            }

            Instruction::Serve(kinds) => context.blackboard_mut().host_answers = kinds,
            Instruction::ReportMotion(is_on) => context.blackboard_mut().reports_motion = is_on,
            Instruction::SetDifficulty(factor) => {
                context.blackboard_mut().difficulty = Some(factor)
            }
            Instruction::SetRelation(factions, relation, is_mutual) => {
                set_relation(context, factions, relation, is_mutual)
            }

            Instruction::FaultRegion(at, Phase::Traffic) => {
                parts.traffic.run_command(context, |it, context| {
                    it.inject_sector_fault(context, &parts.streaming, at)
                })?
            }
            Instruction::FaultRegion(at, Phase::Junction) => {
                parts.traffic.run_command(context, |it, context| {
                    it.inject_junction_fault(context, &parts.streaming, at)
                })?
            }
            Instruction::FaultRegion(at, phase) => {
                context.outbox.command(regions.at(at), RegionCommand::InjectRegionFault(phase))
            }
            Instruction::SetFaults(per_second) => {
                parts.faults.run_command(context, |it, _| it.set_rate(per_second))?
            }
            Instruction::Obsolete(_) => return Err(CommandFailure::Obsolete),

            Instruction::Spawn(_)
            | Instruction::SpawnVehicle(_)
            | Instruction::Stimulus(_)
            | Instruction::ChangeWorld(_)
            | Instruction::MergedChunk(_)
            | Instruction::Refused { .. }
            | Instruction::FaultSupervisor(_)
            | Instruction::AgentCommand(..)
            | Instruction::PerformAction(..)
            | Instruction::Note(..)
            | Instruction::Evict(_)
            | Instruction::TakeWheel(..)
            | Instruction::Despawn(_)
            | Instruction::Pardon(_)
            | Instruction::Pin(..)
            | Instruction::SetFact(..)
            | Instruction::Fault { .. }
            | Instruction::AnswerSightLines(_) => unreachable!("a caller carries out this command"),
        }
        Ok(())
    }
}

/// Sets how the faction `own` regards `other`, and if `is_mutual` also the reverse.
fn set_relation(
    context: &mut CityContext,
    [own, other]: [Tag; 2],
    relation: Relation,
    is_mutual: bool,
) {
    let relations = Arc::make_mut(&mut context.blackboard_mut().relations);
    relations.insert((own, other), relation);
    if is_mutual {
        relations.insert((other, own), relation);
    }
}
