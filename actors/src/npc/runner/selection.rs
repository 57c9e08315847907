//! Decides what an NPC does next when one of its channels has come free.
//!
//! The primary channel takes the first of these that applies: a physical reaction, a queued
//! response, a response to a threat or a crime that the NPC is still aware of, the way back to its post, the
//! suspended task, the population's assignment, and the default behaviour. A side channel only takes a queued
//! response.

use townsfolk_content::AwarenessResponse;
use townsfolk_messages::{
    Tag,
    cause::initiative,
    channel::{self, Channel, Origin, Rank},
    event::EventData,
    impact::Footing,
    interrupt::Interrupt,
    order::TaskSpec,
    perception::ThreatInfo,
};

use crate::{
    npc::{
        NpcRecord,
        interrupts::{InterruptState, QueuedResponse, SuspendedTask},
        systems::{awareness, crimes},
    },
    static_data::{ResponseRow, StaticData},
    task::{Controlled, Dead, Idle, KNOCKED_OUT, ROUTINE, TaskBox, build_task},
    turn::TurnContext,
};

/// Seconds for which an NPC stands before it retries a default behaviour that ended as soon as it
/// began.
pub(crate) const RETRY_PAUSE: f32 = 1.0;

/// The least seconds between two starts of the same response to a threat, if no new percept prompts
/// it.
const RESPONSE_RETRY_PAUSE: f32 = 1.0;

/// An NPC that is within this many metres of where it was shut down has not been moved.
const NOT_MOVED: f32 = 3.0;

/// What has happened in the present run of steps that bears on the choice of the next primary task.
#[derive(Default)]
pub(super) struct SelectionState {
    /// Whether the default behaviour has just been tried. If so, the NPC pauses before another try.
    pub has_tried_default: bool,
    /// Whether a physical reaction has just run its course.
    pub is_settled: bool,
}

/// Picks the next task for the primary channel, and its rank.
pub(super) fn primary_task(
    interrupts: &mut Option<Box<InterruptState>>,
    state: &mut SelectionState,
    record: &mut NpcRecord,
    turn: &mut TurnContext,
) -> (TaskBox, Rank) {
    recall_post(interrupts, record, turn);
    if let Some(task) = physical_reaction(state, record, turn) {
        return (task, channel::rank(Origin::Physical, 0));
    }
    if let Some(response) = queued_response(interrupts, Channel::Primary, record, turn)
        .or_else(|| threat_response(interrupts, record, turn))
    {
        return response;
    }
    if let Some(task) =
        interrupts.as_mut().and_then(|it| it.way_back_to_post(turn.position(), turn.pose().heading))
    {
        return (build_task(&turn.static_data, &task), Rank::default());
    }
    if let Some(interrupts) = interrupts
        && let Some(SuspendedTask { task, children, rank, interrupted_by }) =
            interrupts.suspended.take()
    {
        interrupts.resumed_children = children;
        let kept = record.claims.kept_point().map(|(place, point, _)| (place, point));
        turn.emit_event(EventData::Resumed { task: task.tag(), after: interrupted_by, kept });
        return (task, rank);
    }
    turn.cause = initiative(turn.agent, turn.now);
    if record.assignment.is_some()
        && let Some(task) = record.edit(turn).assignment.take()
    {
        return (build_task(&turn.static_data, &task), channel::rank(Origin::Scenario, 0));
    }
    let task = match std::mem::replace(&mut state.has_tried_default, true) {
        true => TaskBox::new(Idle::for_seconds(RETRY_PAUSE)),
        false => default_behaviour(record, &turn.static_data),
    };
    (task, Rank::default())
}

/// Takes up again the post that an unload, a skip of time or a failure found the NPC away from, unless
/// the host has moved the NPC since.
fn recall_post(
    interrupts: &mut Option<Box<InterruptState>>,
    record: &mut NpcRecord,
    turn: &mut TurnContext,
) {
    if record.perception.as_ref().is_some_and(|it| it.left_post.is_some())
        && let Some((post, position)) = record.edit_perception(turn).left_post.take()
        && position.distance(turn.position()) <= NOT_MOVED
    {
        interrupts.get_or_insert_default().departure = Some(post);
    }
}

/// The task for an NPC that is dead, down or off balance.
fn physical_reaction(
    state: &SelectionState,
    record: &NpcRecord,
    turn: &TurnContext,
) -> Option<TaskBox> {
    let static_data = &turn.static_data;
    let senseless_until = record.perception.as_ref().and_then(|it| it.senseless_until);
    let health = &static_data.world.settings.health;
    let is_dead = record.vitals.is_dead();
    match record.vitals.footing {
        _ if is_dead && state.is_settled => Some(TaskBox::new(Dead {})),
        _ if is_dead => Some(build_task(static_data, &health.when_down)),
        Footing::Down if let Some(until) = senseless_until.filter(|&it| it > turn.now) => {
            let seconds = until.since(turn.now) as f32 * static_data.world.clock.step();
            Some(build_task(static_data, &TaskSpec::named(KNOCKED_OUT).with("seconds", seconds)))
        }
        Footing::Down => Some(build_task(static_data, &health.when_down)),
        Footing::Unsteady => Some(build_task(static_data, &health.when_unsteady)),
        Footing::Steady => None,
    }
}

/// The task for an NPC that has nothing else to do.
fn default_behaviour(record: &NpcRecord, static_data: &StaticData) -> TaskBox {
    let settings = &static_data.world.settings;
    let archetype =
        record.identity.as_ref().and_then(|who| settings.archetype.get(who.archetype.as_ref()?));
    let behaviour = record.behaviour.as_deref().or(archetype.and_then(|it| it.behaviour.as_ref()));
    if record.lease().is_some() || record.is_player() && behaviour.is_none() {
        TaskBox::new(Controlled {})
    } else if record.vehicle_seat().is_some() && !record.is_crew() {
        build_task(static_data, &settings.traffic.aboard)
    } else if record.appointment().is_some() {
        build_task(static_data, &TaskSpec::named(ROUTINE))
    } else {
        // A reload may have removed the NPC's own behaviour, or something that the behaviour names.
        let own = behaviour.filter(|task| static_data.check_task(task).is_ok());
        build_task(static_data, own.unwrap_or(&settings.population.behaviour))
    }
}

/// Takes the queued response of the highest priority for a channel, and makes it the active one.
pub(super) fn queued_response(
    interrupts: &mut Option<Box<InterruptState>>,
    channel: Channel,
    record: &NpcRecord,
    turn: &mut TurnContext,
) -> Option<(TaskBox, Rank)> {
    let interrupts = interrupts.as_mut()?;
    let QueuedResponse { row, interrupt, cause, .. } =
        interrupts.dequeue(channel, |stimulus| record.may_respond_to(stimulus, turn), turn)?;
    interrupts.begin_response(channel, row, interrupt, None);
    turn.cause = cause;
    let row = turn.static_data.response_row(row);
    Some((build_task(&turn.static_data, row.response.task.as_ref()?), response_rank(row)))
}

/// The response to a threat that the NPC still wants to deal with, or else to a crime that it has
/// yet to report.
fn threat_response(
    interrupts: &mut Option<Box<InterruptState>>,
    record: &mut NpcRecord,
    turn: &mut TurnContext,
) -> Option<(TaskBox, Rank)> {
    record.perception.as_ref()?;
    let now = turn.now;
    let pause = turn.static_data.world.clock.ticks(RESPONSE_RETRY_PAUSE);
    let has_just_reported =
        interrupts.as_ref().is_some_and(|state| now.since(state.last_crime_report) < pause);
    let (wanted, threat_info) = match (awareness::wanted_response(record, turn), record.awareness())
    {
        (
            wanted @ (AwarenessResponse::Investigate
            | AwarenessResponse::Angry
            | AwarenessResponse::Challenge),
            Some(awareness),
        ) if awareness
            .last_response
            .is_none_or(|(last, began)| last != wanted || now.since(began) >= pause) =>
        {
            (wanted, awareness.threat_info)
        }
        _ if has_just_reported => return None,
        _ => (AwarenessResponse::Report, crimes::unreported(record, turn)?.threat_info),
    };
    let interrupt = threat_interrupt(wanted, threat_info)
        .filter(|interrupt| record.may_respond_to(interrupt.kind, turn))?;
    let response = primary_response(interrupts, interrupt, record, turn)?;
    match record.edit_awareness(turn) {
        Some(awareness) if wanted != AwarenessResponse::Report => {
            awareness.last_response = Some((wanted, now))
        }
        _ => interrupts.get_or_insert_default().last_crime_report = now,
    }
    Some(response)
}

/// Makes the response to an interrupt the active one on the free primary channel. Returns `None` if
/// its row is for another channel, is suppressed, has no task, or fails its chance.
fn primary_response(
    interrupts: &mut Option<Box<InterruptState>>,
    interrupt: Interrupt,
    record: &NpcRecord,
    turn: &mut TurnContext,
) -> Option<(TaskBox, Rank)> {
    let row = turn.static_data.response_row(response_row_for(record, interrupt.kind, turn)?);
    let is_barred = row.response.channel != Channel::Primary
        || interrupts.as_ref().is_some_and(|state| state.suppresses(row, interrupt.kind, turn));
    let task = row.response.task.as_ref()?;
    if is_barred || !turn.random.chance(row.response.chance) {
        return None;
    }
    interrupts.get_or_insert_default().begin_response(Channel::Primary, row.tag, interrupt, None);
    Some((build_task(&turn.static_data, task), response_rank(row)))
}

/// The tag of the row of the response table that applies to this NPC for a stimulus. None applies
/// to a player, to a dead NPC, or to one whose sense profile ignores the stimulus. Officers in their own
/// vehicle leave it to that to pursue, and anyone in a vehicle who would flee chooses how, by being afraid.
pub fn response_row_for(record: &NpcRecord, stimulus: Tag, turn: &TurnContext) -> Option<Tag> {
    let static_data = &turn.static_data;
    let profile = static_data.sense_profiles.of(record.identity.as_deref());
    let is_aboard = record.vehicle_seat().is_some();
    let is_ignored = record.is_player()
        || record.vitals.is_dead()
        || is_aboard && record.is_crew() && profile.perception.keeps_order
        || profile.ignores.iter().any(|&tag| static_data.world.tags.is_within(stimulus, tag));
    let would_flee = is_aboard && AwarenessResponse::Flee.tag() == Some(stimulus);
    let stimulus = AwarenessResponse::Afraid.tag().filter(|_| would_flee).unwrap_or(stimulus);
    let row = static_data.find_response(stimulus, &record.situation(turn))?;
    (!(is_ignored || is_aboard && static_data.response_row(row).response.on_foot)).then_some(row)
}

/// The rank with which a row's task runs.
pub fn response_rank(row: &ResponseRow) -> Rank {
    channel::rank(Origin::Response, row.response.priority)
}

/// The interrupt by which the response table is asked for the task of a wanted response.
pub fn threat_interrupt(wanted: AwarenessResponse, threat_info: ThreatInfo) -> Option<Interrupt> {
    Some(Interrupt::new(wanted.tag()?, threat_info.position, threat_info.threat))
}
