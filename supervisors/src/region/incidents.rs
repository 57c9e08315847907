//! Notes what has gone wrong for a region's people in a tick, for the city's log of troubles. It only
//! reads the town's state.

use std::borrow::Cow;

use townsfolk_actors::task::TRAVERSE;
use townsfolk_messages::{AgentId, Tag, event::EventData, order::Outcome, routine::Venue};
use townsfolk_world::bodies::VehicleLocator;

use super::{agent::AgentTable, turn_runner::TurnRunner};
use crate::troubles::{Incident, TroubleKind};

/// The seconds between two looks for bodies that are inside something.
const SAMPLE_INTERVAL: f32 = 3.0;

/// A body is inside a vehicle if its centre is more than this many metres within the outline.
const VEHICLE_TOLERANCE: f32 = 0.05;

type Finding = (AgentId, TroubleKind, Cow<'static, str>);

/// Adds this tick's incidents to the region's report.
pub(super) fn collect(table: &AgentTable, runner: &mut TurnRunner) {
    let failed_walks = std::mem::take(&mut runner.report.failed_walks).into_iter();
    let mut found: Vec<Finding> =
        failed_walks.map(|(agent, reason)| (agent, TroubleKind::FailedWalk, reason)).collect();
    for event in &runner.report.events {
        let finding = event.agent.zip(judge_event(&event.data, runner));
        found.extend(finding.map(|(agent, (kind, reason))| (agent, kind, reason)));
    }
    find_bodies_inside_things(runner, &mut found);
    let now = runner.inputs.now;
    let incidents = found.into_iter().filter_map(|(agent, kind, reason)| {
        let position =
            runner.turn.bodies.pose(agent)?.position_at(now, runner.static_data.world.clock.step());
        let name =
            table.get(agent)?.agent.npc()?.record.identity.as_ref().and_then(|it| it.name.clone());
        Some(Incident { kind, agent, name, position, reason })
    });
    runner.report.incidents = incidents.collect();
}

/// Returns the trouble that an event is, or would be if it kept happening.
fn judge_event(event: &EventData, runner: &TurnRunner) -> Option<(TroubleKind, Cow<'static, str>)> {
    match event {
        EventData::TaskEnded { task, exit, .. } if exit.outcome == Outcome::Failed => {
            let task = runner.static_data.task_name(*task);
            Some((TroubleKind::RepeatedFailure, format!("{task}: {}", exit.reason).into()))
        }
        EventData::TaskEnded { task, exit, .. }
            if *task == Tag::new(TRAVERSE) && exit.succeeded() =>
        {
            Some((TroubleKind::Loop, "through a link".into()))
        }
        EventData::Activity(it) if it.venue == Venue::Nowhere => Some((
            TroubleKind::NothingToDo,
            format!("{}: nowhere for {}", it.routine, it.activity).into(),
        )),
        EventData::Activity(it)
            if it.fallback_level > 0 && it.venues_tried == 0 && it.redraws == 0 =>
        {
            let block = it.block.as_deref().unwrap_or("no block");
            Some((
                TroubleKind::Fallback,
                format!("{}, {block}: {} instead", it.routine, it.activity).into(),
            ))
        }
        _ => None,
    }
}

/// Every few seconds, tests the people whom an observer could see against the walls and the vehicles.
fn find_bodies_inside_things(runner: &TurnRunner, found: &mut Vec<Finding>) {
    let world = &runner.static_data.world;
    let now = runner.inputs.now;
    let slow_tick = world.slow_tick(runner.region);
    let interval = world.clock.ticks(SAMPLE_INTERVAL).max(1);
    // It is the first slow tick of each interval.
    let start = now.0 - now.0 % interval;
    if !slow_tick.falls_on(now)
        || (start..now.0).any(|it| slow_tick.falls_on(townsfolk_messages::Tick(it)))
    {
        return;
    }
    let mut vehicles = Vec::new();
    let mut people = runner.turn.bodies.visible_on_foot().peekable();
    if people.peek().is_some() {
        let bounds = townsfolk_content::geometry::grown(world.regions.bounds(runner.region), 16.0);
        runner.inputs.fleet.list_within(bounds, now, &mut vehicles);
    }
    for (agent, pose) in people {
        let position = pose.position_at(now, world.clock.step());
        if world.ground.is_in_a_wall(position) {
            found.push((agent, TroubleKind::InsideWall, "in a wall or an obstacle".into()));
        }
        if let Some(it) =
            vehicles.iter().find(|it| it.outline.depth_of(position) > VEHICLE_TOLERANCE)
        {
            let reason =
                if it.speed == 0.0 { "in a standing vehicle" } else { "in a moving vehicle" };
            found.push((agent, TroubleKind::InsideVehicle, reason.into()));
        }
    }
}
