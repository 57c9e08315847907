//! Hands a town's events to C one at a time, as a struct of the most used fields or as JSON.

use std::{borrow::Cow, ffi::c_char};

use townsfolk::{AgentId, Event, EventKind, Exit, Question};

use crate::{
    agents::{TF_WORD, TfAgent, TfRequest},
    commands::TfTicket,
    pointers::{TfBuffer, Versioned, inline_text, required, write_struct},
    service::{TfService, call},
    status::{TfStatus, nothing},
    towns::{RunningTown, TfTown},
};

/// The most used fields of an event. A text that does not apply is empty. tf_town_event_json gives
/// all the fields.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TfEvent {
    pub size: u32,
    pub reserved: u32,
    pub tick: u64,
    /// The agent to whom the event happened, or 0.
    pub agent: TfAgent,
    /// The command that started the chain of causes that led to the event, or 0.
    pub cause: TfTicket,
    /// For "finished" and "command_refused", the command that the event is about.
    pub ticket: TfTicket,
    /// For "requested" and "request_ended", the request.
    pub request: TfRequest,
    /// The event's name, such as "task_started".
    pub kind: [c_char; TF_WORD],
    /// The task, slot, alert level, voice line, act, activity, place or kind of agent that the
    /// event is about. For "requested", it is the kind of question.
    pub subject: [c_char; TF_WORD],
    /// The event's `reason`, if it has one. For "requested", it is the question's cue, action,
    /// asset or link.
    pub detail: [c_char; TF_WORD],
    /// For the end of a task, a command or a request: "succeeded", "failed", "cancelled" or
    /// "interrupted".
    pub outcome: [c_char; TF_WORD],
    /// For the outcome "interrupted", the stimulus, weapon or task that did it.
    pub by: [c_char; TF_WORD],
}

unsafe impl Versioned for TfEvent {
    const LEAST: usize = std::mem::offset_of!(Self, by);
}

/// The texts of a [`TfEvent`]. A text that does not apply to the event is empty.
#[derive(Default)]
struct Summary<'a> {
    kind: &'static str,
    subject: Cow<'a, str>,
    detail: Cow<'a, str>,
    outcome: &'static str,
    by: &'a str,
}

impl<'a> Summary<'a> {
    fn new(kind: &'static str) -> Self {
        Self { kind, ..Self::default() }
    }

    fn subject(self, subject: impl Into<Cow<'a, str>>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    fn detail(self, detail: impl Into<Cow<'a, str>>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    fn exit(self, exit: &'a Exit) -> Self {
        Self {
            outcome: exit.outcome.name(),
            by: exit.by.as_deref().unwrap_or_default(),
            ..self.detail(&*exit.reason)
        }
    }
}

/// Picks an event's texts. Each `kind` is the name that the event has in JSON.
// The enum is non-exhaustive, so this lint is what reports a new kind that lacks an arm.
#[deny(clippy::wildcard_enum_match_arm)]
fn summarise(event: &EventKind) -> Summary<'_> {
    use EventKind::*;
    let named = Summary::new;
    match event {
        Spawned { kind, reason, .. } => named("spawned").subject(kind.name()).detail(*reason),
        Despawned { kind, reason, .. } => named("despawned").subject(kind.name()).detail(*reason),
        Restarted { kind, reason, .. } => named("restarted").subject(kind.name()).detail(reason),
        Quarantined { kind, reason, .. } => {
            named("quarantined").subject(kind.name()).detail(reason)
        }
        TaskStarted { task, .. } => named("task_started").subject(*task),
        TaskEnded { task, exit, .. } => named("task_ended").subject(*task).exit(exit),
        Adjudicated { .. } => named("adjudicated"),
        Resumed { task, .. } => named("resumed").subject(*task),
        MotionRevised { task, .. } => named("motion_revised").subject(*task),
        Hurt { .. } => named("hurt"),
        Died { .. } => named("died"),
        Awareness { level, .. } => named("awareness").subject(level.name()),
        AlertOpened { .. } => named("alert_opened"),
        AlertClosed { reason, .. } => named("alert_closed").detail(*reason),
        Voice { line, .. } => named("voice").subject(line),
        Acted { act, .. } => named("acted").subject(act),
        Witnessed { act, .. } => named("witnessed").subject(act),
        CrimeReported { act, .. } => named("crime_reported").subject(act),
        BodyFound { .. } => named("body_found"),
        Challenged { .. } => named("challenged"),
        Attacked { .. } => named("attacked"),
        Generated { place, .. } => named("generated").subject(place),
        Gathering { place, state, .. } => named("gathering").subject(place).detail(&state.reason),
        BlockBegan { .. } => named("block_began"),
        Activity { activity, .. } => named("activity").subject(&activity.name),
        OverrideEnded { reason, .. } => named("override_ended").detail(*reason),
        Tended { place, .. } => named("tended").subject(place),
        Clock { .. } => named("clock"),
        Driving { .. } => named("driving"),
        Seated { .. } => named("seated"),
        Remedied { .. } => named("remedied"),
        Gridlock { .. } => named("gridlock"),
        Wanted { reason, .. } => named("wanted").detail(*reason),
        Travelled { mode, .. } => named("travelled").subject(mode.name()),
        Horn => named("horn"),
        Collided { .. } => named("collided"),
        Damaged { .. } => named("damaged"),
        Wrecked { .. } => named("wrecked"),
        ClaimGranted { slot, .. } => named("claim_granted").subject(slot.to_string()),
        ClaimEnded { slot, reason, .. } => {
            named("claim_ended").subject(slot.to_string()).detail(reason.name())
        }
        Finished { exit, .. } => named("finished").exit(exit),
        Requested { request, .. } => {
            let (kind, detail) = summarise_question(&request.question);
            named("requested").subject(kind).detail(detail)
        }
        RequestEnded { exit, .. } => named("request_ended").exit(exit),
        BodyTaken { .. } => named("body_taken"),
        BodyReturned { reason, .. } => named("body_returned").detail(*reason),
        ControlEnded { reason, .. } => named("control_ended").detail(*reason),
        RegionLoaded { .. } => named("region_loaded"),
        RegionUnloaded { .. } => named("region_unloaded"),
        RegionRestarted { reason, .. } => named("region_restarted").detail(reason),
        JunctionRestarted { reason, .. } => named("junction_restarted").detail(reason),
        PopulationRestarted => named("population_restarted"),
        PartRestarted { reason, .. } => named("part_restarted").detail(reason),
        CommandRefused { problem, .. } => named("command_refused").detail(problem),
        Violation { .. } => named("violation"),
        FellBehind => named("fell_behind"),
        Gap { .. } => named("gap"),
        _ => Summary::default(),
    }
}

/// A question's kind as JSON names it, and the cue, asset, link or action that it is about.
#[deny(clippy::wildcard_enum_match_arm)]
fn summarise_question(question: &Question) -> (&'static str, &str) {
    match question {
        Question::Play { cue, .. } => ("play", cue),
        Question::AssetLoaded { asset } => ("asset_loaded", asset),
        Question::LineClear { .. } => ("line_clear", ""),
        Question::Traverse { link, .. } => ("traverse", link),
        Question::Physics { .. } => ("physics", ""),
        Question::Action { action, .. } => ("action", action),
        Question::SightLines { .. } => ("sight_lines", ""),
        Question::Attack { .. } => ("attack", ""),
        Question::Challenge { .. } => ("challenge", ""),
        Question::Move { .. } => ("move", ""),
        _ => ("", ""),
    }
}

impl From<&Event> for TfEvent {
    fn from(event: &Event) -> Self {
        let ticket = match &event.kind {
            EventKind::Finished { ticket, .. } | EventKind::CommandRefused { ticket, .. } => {
                ticket.0
            }
            _ => 0,
        };
        let request = match &event.kind {
            EventKind::Requested { request, .. } => request.into(),
            EventKind::RequestEnded { request, .. } => TfRequest::new(*request, 0),
            _ => TfRequest::default(),
        };
        let summary = summarise(&event.kind);
        Self {
            size: 0,
            reserved: 0,
            tick: event.tick.0,
            agent: event.agent.map_or(0, AgentId::to_bits),
            cause: event.cause.ticket().map_or(0, |it| it.0),
            ticket,
            request,
            kind: inline_text(summary.kind),
            subject: inline_text(&summary.subject),
            detail: inline_text(&summary.detail),
            outcome: inline_text(summary.outcome),
            by: inline_text(summary.by),
        }
    }
}

/// Takes the next event, or gives TF_STATUS_NOTHING. Events come in the order in which they took
/// effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_town_next_event(
    service: Option<&TfService>,
    town: TfTown,
    event: *mut TfEvent,
) -> TfStatus {
    call(service, |objects| {
        let RunningTown { town, open_requests, last_event: last } = objects.get(town)?;
        let next = || {
            *last = open_requests.pop_front().or_else(|| town.next_event());
            last.as_ref().map(Into::into).ok_or_else(nothing)
        };
        unsafe { write_struct(event, "event", next) }
    })
}

/// Writes every field of the event that was last taken, as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_town_event_json(
    service: Option<&TfService>,
    town: TfTown,
    json: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| {
        let event = objects.get::<RunningTown>(town)?.last_event.as_ref().ok_or_else(nothing)?;
        unsafe { required(json, "json")?.fill_json(event) }
    })
}
