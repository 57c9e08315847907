//! What a frame shows of one person.

use glam::Vec3;
use serde::Serialize;
use townsfolk_actors::{
    npc::{NpcSnapshot, OpenRequest},
    perception::EYE_HEIGHT,
    static_data::StaticData,
    task::Seat,
};
use townsfolk_messages::{
    identity,
    perception::{Alertness, Concealment},
};
use townsfolk_supervisors::publication::PersonEntry;

use crate::{
    AgentId, Channel, Life, MotionIntent, Parameters, Pose, Question, Request, Slot, Suspended,
    TaskState, Tick, Tier, Vitals, frame::awareness::Awareness,
};

/// One person at the end of a tick. It has everything that a game needs to draw the person, or a
/// server to replicate it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Person {
    /// The person's id.
    pub id: AgentId,
    /// The person's position, velocity and heading.
    pub pose: Pose,
    /// How much detail the person is simulated in.
    pub tier: Tier,
    /// The name by which commands can find the person.
    pub name: Option<String>,
    /// The number that the game has attached to the person, or 0.
    pub game_tag: u64,
    /// Which of the world's `model`s to draw, if the town has chosen one.
    pub model: Option<String>,
    /// A number from which the game can choose the person's face and clothes. It never changes.
    pub appearance: u32,
    /// The point that the person's head should turn to: what a task looks at, or else the person's threat.
    pub look_at: Option<Vec3>,
    /// What the person holds: the weapon that it has drawn, or else the world's `prop` for its animation.
    pub prop: Option<String>,
    /// Which of the world's `archetype`s the person has.
    pub archetype: Option<String>,
    /// The building that the person is in. The pose is then at the door, and the game should not
    /// draw the person.
    pub inside: Option<String>,
    /// The person's seat in a vehicle. The pose is then that of the seat.
    pub aboard: Option<Seat>,
    /// The person's home, routine and possessions. A passer-by has none.
    pub life: Option<Life>,
    /// The faction that the person belongs to.
    pub faction: Option<String>,
    /// The person's tags, which conditions can test.
    pub tags: Vec<String>,
    /// Whether the person is essential, so that the runtime never removes it.
    pub is_essential: bool,
    /// Whether the person is a player.
    pub is_player: bool,
    /// The name of the innermost task on the primary channel. It is empty only while the person is
    /// unloaded.
    pub task: &'static str,
    /// The phase that `task` is in.
    pub phase: &'static str,
    /// The tick at which `task` began.
    pub task_started: Tick,
    /// The parameters of `task`.
    pub parameters: Parameters,
    /// Every running task, sorted by channel and then from the outermost to the innermost.
    pub tasks: Vec<TaskState>,
    /// The task that the person will go back to when an interruption is over.
    pub suspended: Option<Suspended>,
    /// The person's newest motion intent.
    pub motion: MotionIntent,
    /// The person's health, and whether physics controls the body.
    pub vitals: Vitals,
    /// The threat that the person is aware of, and how the person fights it.
    pub awareness: Awareness,
    /// How hard the game has made the person to see.
    pub concealment: Concealment,
    /// The scenario point that the person is on.
    pub seat: Option<Slot>,
    /// The animations to show: first that of the scenario point, and then those that tasks are
    /// playing.
    pub cues: Vec<Cue>,
    /// The mission that controls the person.
    pub mission: Option<Mission>,
    /// While the game moves the person's body, this is the revision from the `BodyTaken` event.
    pub hosted: Option<u32>,
    /// The person's requests that await the game's answer.
    pub requests: Vec<Request>,
}

/// An animation that the game should play on a person.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cue {
    /// The game's name for the animation.
    pub name: String,
    /// The tick at which the animation began, so that a client that joins late can start it
    /// part-way.
    pub started: Tick,
    /// The channel of the task that plays the animation.
    pub channel: Channel,
}

/// The [`Lease`](crate::Lease) that a person is under.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mission {
    /// The mission's name.
    pub name: String,
    /// The lease's priority.
    pub priority: u8,
    /// The last tick in which a renewal of the lease can take effect.
    pub until: Tick,
}

impl Person {
    pub(super) fn new(
        &PersonEntry { id, tier, ref snapshot }: &PersonEntry,
        pose: Pose,
        static_data: &StaticData,
    ) -> Self {
        let default_identity = Default::default();
        let default_bindings = Default::default();
        let identity = snapshot.identity.as_deref().unwrap_or(&default_identity);
        let bindings = snapshot.host_bindings().unwrap_or(&default_bindings);
        let tasks: Vec<_> = snapshot
            .tasks()
            .iter()
            .map(|task| TaskState::new(task, snapshot, static_data))
            .collect();
        let main = tasks.iter().rfind(|task| task.channel == Channel::Primary);
        let awareness = Awareness::of(snapshot);
        let played = bindings.requests.iter().filter_map(played_cue);
        let cues: Vec<_> = seat_cue(snapshot, static_data).into_iter().chain(played).collect();
        let possessions =
            snapshot.routine.as_ref().and_then(|it| it.extras.as_ref()).map(|it| &it.possessions);
        let drawn = awareness
            .weapon
            .as_ref()
            .filter(|&weapon| possessions.is_some_and(|it| it.contains_key(&**weapon)));
        let held =
            || cues.iter().rev().find_map(|cue| static_data.world.settings.prop.get(&cue.name));
        let threat = awareness.last_known.filter(|_| awareness.level != Alertness::Neutral);
        Self {
            id,
            appearance: identity::appearance(id, Some(identity)),
            look_at: bindings.gaze.map(|it| it.1).or(threat.map(|it| it + Vec3::Z * EYE_HEIGHT)),
            prop: drawn.or_else(held).cloned(),
            pose,
            tier,
            name: identity.name.as_deref().map(Into::into),
            game_tag: identity.game_tag,
            faction: identity.faction.as_deref().map(Into::into),
            tags: identity.tags.iter().map(|tag| tag.to_string()).collect(),
            is_essential: identity.is_essential,
            is_player: identity.is_player,
            archetype: identity.archetype.as_deref().map(Into::into),
            inside: snapshot
                .routine
                .as_ref()
                .and_then(|routine_state| routine_state.inside.as_deref().map(Into::into)),
            aboard: snapshot.commitments().vehicle_seat,
            life: snapshot
                .routine
                .as_ref()
                .map(|routine_state| Life::new(routine_state, static_data)),
            model: identity.model.as_deref().map(Into::into),
            task: main.map_or("", |task| task.name),
            phase: main.map_or("", |task| task.phase),
            task_started: main.map_or(Tick(0), |task| task.started),
            parameters: main.map(|task| task.parameters.clone()).unwrap_or_default(),
            tasks,
            suspended: Suspended::of(snapshot, static_data),
            motion: snapshot.motion(),
            vitals: snapshot.vitals,
            awareness,
            concealment: snapshot.perception().map(|memory| memory.concealment).unwrap_or_default(),
            seat: snapshot
                .commitments()
                .occupied_point
                .map(|(place, point, _)| Slot::new(static_data, place, point)),
            cues,
            mission: bindings.lease.as_ref().map(|lease| Mission {
                name: lease.terms.mission.to_string(),
                priority: lease.terms.priority,
                until: lease.until,
            }),
            hosted: bindings.hosted_since,
            requests: bindings
                .requests
                .iter()
                .filter(|request| request.is_served_by_host)
                .map(OpenRequest::request)
                .collect(),
        }
    }
}

fn seat_cue(snapshot: &NpcSnapshot, static_data: &StaticData) -> Option<Cue> {
    let (place, _, started) = snapshot.commitments().occupied_point?;
    let kind =
        static_data.world.settings.scenario.get(&static_data.world.places.get(place).kind)?;
    Some(Cue { name: kind.cue.clone()?, started, channel: Channel::Primary })
}

fn played_cue(request: &OpenRequest) -> Option<Cue> {
    let Question::Play { cue, .. } = &request.question else { return None };
    Some(Cue {
        name: cue.clone(),
        started: request.last_renewal.0,
        channel: request.task.channel(),
    })
}
