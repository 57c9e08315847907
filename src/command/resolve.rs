//! Checks a command on the host's thread, and resolves the names that the world fixes.

use std::{fmt::Display, sync::Arc};

use glam::Vec3;
use townsfolk_actors::stage::Stage;
use townsfolk_content::{
    EVERYWHERE, Exclusion, LONGEST, LinkKind, MAX_DENSITY, MAX_PEOPLE, MAX_SCALE, MAX_VEHICLES,
    Restriction, check_name, check_position, known,
};
use townsfolk_messages::{
    Name,
    direction::{Act, Direction},
    id::HOST,
    note::Note,
};
use townsfolk_supervisors::{Instruction, Skip};
use townsfolk_world::{nav::Block, observer::Cone, plane};

use super::{Command, checker::Checker};
use crate::{AgentId, Tag};

const MAX_FAULTS_PER_SECOND: u32 = 1_000_000;
const MAX_FAULT_REPEATS: u32 = 100;

/// They bound the work of one block: a count, and metres.
const MAX_BLOCK_CORNERS: usize = 256;
const MAX_BLOCK_BREADTH: f32 = 256.0;

pub(super) type Checked<T> = Result<T, String>;

pub(crate) fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    least: T,
    most: T,
) -> Checked<T> {
    if least <= value && value <= most {
        Ok(value)
    } else {
        Err(format!("{name} {value} is not from {least} to {most}"))
    }
}

pub(super) fn position(position: Vec3) -> Checked<Vec3> {
    check_position(position).map(|()| position)
}

pub(super) fn heading(heading: Option<f32>) -> Checked<Option<f32>> {
    match heading {
        Some(heading) if !heading.is_finite() => {
            Err(format!("heading {heading} is not a finite number"))
        }
        _ => Ok(heading),
    }
}

pub(super) fn seconds(seconds: f32) -> Checked<f32> {
    within("seconds", seconds, 0.0, LONGEST)
}

fn block(outline: Vec<Vec3>, height: Option<f32>) -> Checked<Block> {
    within("the number of corners", outline.len(), 3, MAX_BLOCK_CORNERS)?;
    outline.iter().copied().try_for_each(check_position)?;
    let [low, high] = plane::bounds(outline.iter().map(|corner| corner.truncate()), 0.0);
    within("the block's breadth", (high - low).max_element(), 0.0, MAX_BLOCK_BREADTH)?;
    let from_first = |at: usize| (outline[at] - outline[0]).truncate();
    if (2..outline.len()).map(|at| from_first(at - 1).perp_dot(from_first(at))).sum::<f32>().abs()
        < 1e-3
    {
        return Err("the block's outline encloses nothing, or crosses itself".into());
    }
    Ok(Block { outline, height: within("height", height.unwrap_or(2.0), 0.0, EVERYWHERE)? })
}

pub(super) fn word(what: &str, name: String) -> Checked<Name> {
    check_name(what, &name).map(|()| name.into())
}

pub(super) fn game_seconds(minutes: f64) -> Checked<u64> {
    within("minutes", minutes, 0.0, f64::from(LONGEST) / 60.0)
        .map(|minutes| (minutes * 60.0).round() as u64)
}

fn area(outline: Vec<Vec3>) -> Checked<plane::Bounds> {
    within("the number of corners", outline.len(), 1, MAX_BLOCK_CORNERS)?;
    outline.iter().copied().try_for_each(check_position)?;
    Ok(plane::bounds(outline.into_iter().map(Vec3::truncate), 0.0))
}

impl Command {
    /// A spawn gets the id `spawned`.
    pub(crate) fn resolve(self, stage: &Stage, spawned: AgentId) -> Checked<Instruction> {
        let check = Checker(stage);
        Ok(match self {
            Self::Spawn(spawn) => Instruction::Spawn(Box::new(check.spawn(spawn, spawned)?)),
            Self::SpawnVehicle(spawn) => {
                Instruction::SpawnVehicle(Box::new(spawn.resolve(check, spawned)?))
            }
            Self::TakeWheel { vehicle, taken } => {
                Instruction::TakeWheel(check.target(vehicle)?, taken)
            }
            Self::SetVehicles { count } => {
                Instruction::SetVehicles(within("count", count, 0, MAX_VEHICLES)?)
            }
            Self::Restrict { name, .. } | Self::Unrestrict { name }
                if stage.world.settings.restriction.contains_key(&name) =>
            {
                return Err(format!(
                    "the restriction `{name}` is the world's own, and follows its condition"
                ));
            }
            Self::Restrict { name, outline, speed_kmh } => {
                let area = Restriction { outline, speed_kmh, when: None };
                check_name("restriction", &name).and(area.check())?;
                Instruction::Restrict(name, Some(area))
            }
            Self::Unrestrict { name } => Instruction::Restrict(name, None),
            Self::Despawn { agent } => Instruction::Despawn(check.target(agent)?),
            Self::Note { agent, topic, value } => {
                Instruction::Note(check.target(agent)?, Note { topic: Tag::new(&topic), value })
            }
            Self::Evict { place } => Instruction::Evict(check.place(&place)?),
            Self::SetCoverage { place, coverage } => {
                Instruction::SetCoverage(check.place(&place)?, coverage)
            }
            Self::Exclude { name, .. } | Self::Unexclude { name }
                if stage.world.settings.exclusion.contains_key(&name) =>
            {
                return Err(format!(
                    "the volume `{name}` is the world's own, and follows its condition"
                ));
            }
            Self::Exclude { name, outline, height } => {
                let volume = Exclusion { outline, height, when: None };
                check_name("exclusion volume", &name).and(volume.check())?;
                Instruction::Exclude(name, Some(volume))
            }
            Self::Unexclude { name } => Instruction::Exclude(name, None),
            Self::Switch { name, on } => Instruction::Switch(check.kind_or_group(name)?, on),
            Self::SetInfluence { radius } => {
                Instruction::SetInfluence(within("radius", radius, 0.0, EVERYWHERE)?)
            }
            Self::ReportMotion { on } => Instruction::ReportMotion(on),
            Self::Act { agent, action, victim } => {
                let act = Tag::new(&known("action", &action, &stage.world.settings.action)?.tag);
                Instruction::Act(
                    check.target(agent)?,
                    act,
                    victim.map(|it| check.target(it)).transpose()?,
                )
            }
            Self::Pardon { agent } => Instruction::Pardon(check.target(agent)?),
            Self::SetRelation { faction, toward, .. } if faction == toward => {
                return Err(format!("`{faction}` is always its own"));
            }
            Self::SetRelation { faction, toward, relation, mutual } => Instruction::SetRelation(
                [Tag::new(&check.faction(faction)?), Tag::new(&check.faction(toward)?)],
                relation,
                mutual,
            ),
            Self::SetDifficulty { factor } => {
                Instruction::SetDifficulty(within("factor", factor, 0.1, 10.0)?)
            }
            Self::Open { link, open } => {
                let places = &stage.world.places;
                let door = places.named(&link).filter(|&id| {
                    places.get(id).link.as_ref().is_some_and(|it| it.kind == LinkKind::Door)
                });
                Instruction::Open(door.ok_or_else(|| format!("no door `{link}`"))?, open)
            }
            Self::Lock { link, locked } => {
                let places = &stage.world.places;
                let id = places.named(&link).filter(|&id| places.get(id).link.is_some());
                Instruction::Lock(id.ok_or_else(|| format!("no link `{link}`"))?, locked)
            }
            Self::Block { name, outline, height } => {
                check_name("block", &name)?;
                Instruction::Block(name, Some(block(outline, height)?))
            }
            Self::Unblock { name } => Instruction::Block(name, None),
            Self::Stimulus { kind, position: at, radius } => {
                Instruction::Stimulus(check.stimulus(&kind, position(at)?, radius)?)
            }
            Self::SetObserver { observer, position: at } => {
                Instruction::Observer(observer, Some(position(at)?))
            }
            Self::RemoveObserver { observer } => Instruction::Observer(observer, None),
            Self::SetFact { name, value, agent, faction } => {
                check.fact(name, value, agent, faction)?
            }
            Self::Serve { mut kinds } => {
                kinds.sort_unstable_by_key(|&kind| kind as u8);
                kinds.dedup();
                Instruction::Serve(kinds)
            }
            Self::SetPeople { count } => {
                Instruction::SetPeople(within("count", count, 0, MAX_PEOPLE)?)
            }
            Self::SetLimit { limit } => {
                Instruction::SetLimit(within("limit", limit, 0, MAX_PEOPLE)?)
            }
            Self::Fill {} => Instruction::Fill,
            Self::SetDensity { district, factor } => {
                district.iter().try_for_each(|name| {
                    known("district", name, &stage.world.settings.district).map(drop)
                })?;
                Instruction::SetDensity(
                    district.map(Into::into),
                    within("factor", factor, 0.0, MAX_DENSITY)?,
                )
            }
            Self::SetView { observer, heading: facing, angle } => {
                let angle = within("angle", angle, 0.0, std::f32::consts::TAU)?;
                Instruction::View(observer, heading(facing)?.map(|facing| Cone::new(facing, angle)))
            }
            Self::Pin { agent, pinned } => Instruction::Pin(check.target(agent)?, pinned),
            Self::ForceArea { outline, loaded } => Instruction::ForceArea(area(outline)?, loaded),
            Self::ForceDistrict { district, loaded } => Instruction::ForceArea(
                area(
                    known("district", &district, &stage.world.settings.district)?.outline.clone(),
                )?,
                loaded,
            ),
            Self::AwaitCollision { name, outline } => {
                check_name("area", &name)?;
                Instruction::AwaitCollision(name, Some(area(outline)?))
            }
            Self::ConfirmCollision { name } => Instruction::AwaitCollision(name, None),
            Self::SetClock { scale, paused } => Instruction::SetClock(
                scale.map(|it| within("scale", it, 0.0, MAX_SCALE)).transpose()?,
                paused,
            ),
            Self::SkipTime { minutes: Some(minutes), to: None } => {
                Instruction::SkipTime(Skip::By(game_seconds(minutes)?))
            }
            Self::SkipTime { minutes: None, to: Some(time) } => {
                Instruction::SkipTime(Skip::To(time))
            }
            Self::SkipTime { .. } => return Err("a skip takes either `minutes` or `to`".into()),
            Self::ForceRegion { position: at, loaded } => {
                Instruction::ForceRegion(position(at)?, loaded)
            }
            Self::Fault { agent, site, times } => {
                let times = within("times", times.unwrap_or(1), 1, MAX_FAULT_REPEATS)?;
                Instruction::Fault { target: check.target(agent)?, site, times }
            }
            Self::FaultRegion { position: at, phase } => {
                Instruction::FaultRegion(position(at)?, phase)
            }
            Self::FaultSupervisor { supervisor } => Instruction::FaultSupervisor(supervisor),
            Self::SetFaults { per_second } => {
                let rate = within("faults per second", per_second, 0, MAX_FAULTS_PER_SECOND)?;
                Instruction::SetFaults(rate)
            }
            to_a_person => {
                let (agent, name, act) = check.direction(to_a_person)?;
                if matches!(act, Act::Answer { request, .. } | Act::Extend { request, .. } if request.agent() == HOST)
                {
                    return Ok(Instruction::SightLines(act));
                }
                let direction =
                    Direction { mission: name.map(|name| word("mission", name)).transpose()?, act };
                Instruction::Direct(check.target(agent)?, Arc::new(direction))
            }
        })
    }
}
