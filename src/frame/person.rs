use std::sync::Arc;

use serde::{Serialize, Serializer, de::DeserializeOwned, ser};
use serde_json::Value;
use townsfolk_actors::{
    npc::{Ask, Profile},
    stage::Stage,
};
use townsfolk_supervisors::publication::Entry;

use crate::{AgentId, Pose, Question, Request, Slot, Tick, Tier};

/// One person at the end of a tick: all that a game needs to draw it, or a server to replicate it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Person {
    /// Who.
    pub id: AgentId,
    /// Where.
    pub pose: Pose,
    /// How closely it is simulated.
    pub tier: Tier,
    /// The name by which commands find it.
    pub name: Option<String>,
    /// The game's own number for it; 0 unless one was given.
    pub game_tag: u64,
    /// The faction that it belongs to.
    pub faction: Option<String>,
    /// The tags that conditions can ask about.
    pub tags: Vec<String>,
    /// Whether it is marked as never to be removed by the runtime.
    pub is_essential: bool,
    /// Whether it is a player.
    pub is_player: bool,
    /// Its innermost task; empty only while it is unloaded.
    pub task: &'static str,
    /// That task's phase.
    pub phase: &'static str,
    /// When that task began.
    pub task_started: Tick,
    /// What that task was given.
    pub parameters: Parameters,
    /// The scenario point that it is on.
    pub seat: Option<Slot>,
    /// The animations that it should be seen in: its seat's, and then those that its tasks play.
    pub cues: Vec<Cue>,
    /// The mission that controls it.
    pub mission: Option<Mission>,
    /// While the host moves its body, the revision of the hand-over.
    pub hosted: Option<u32>,
    /// Its requests that await the host's answer.
    pub requests: Vec<Request>,
}

/// An animation that a person should be seen in.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cue {
    /// The game's name for it.
    pub name: String,
    /// When it began, so that a late joiner can start it part-way.
    pub started: Tick,
}

/// The [`Lease`](crate::Lease) that a person is under.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mission {
    /// The mission's name.
    pub name: String,
    /// Its priority.
    pub priority: u8,
    /// The last tick in which a renewal can take effect.
    pub until: Tick,
}

/// A task's parameters: its fields, without its [state](crate::task::Task::STATE).
#[derive(Clone, Debug, PartialEq)]
pub struct Parameters(Option<Arc<str>>);

impl Parameters {
    /// All of them, as a JSON object.
    pub fn json(&self) -> &str {
        self.0.as_deref().unwrap_or("{}")
    }

    /// One of them, if it is there and is a `T`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(serde_json::from_str::<Value>(self.json()).ok()?.get(name)?).ok()
    }
}

impl Serialize for Parameters {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<Value>(self.json())
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}

impl Person {
    pub(super) fn new(&Entry { id, tier, ref profile }: &Entry, pose: Pose, stage: &Stage) -> Self {
        let (nobody, none) = Default::default();
        let identity = profile.identity.as_deref().unwrap_or(&nobody);
        let ties = profile.ties.as_deref().unwrap_or(&none);
        Self {
            id,
            pose,
            tier,
            name: identity.name.as_deref().map(Into::into),
            game_tag: identity.game_tag,
            faction: identity.faction.as_deref().map(Into::into),
            tags: identity.tags.iter().map(|tag| tag.to_string()).collect(),
            is_essential: identity.is_essential,
            is_player: identity.is_player,
            task: profile.task.map_or("", |task| stage.task_name(task.name)),
            phase: profile.phase,
            task_started: profile.task.map_or(Tick(0), |task| task.started),
            parameters: Parameters(profile.parameters.clone()),
            seat: profile.seat.map(|(place, point, _)| Slot::new(stage, place, point)),
            cues: seat_cue(profile, stage)
                .into_iter()
                .chain(ties.asks.iter().filter_map(played_cue))
                .collect(),
            mission: ties.lease.as_ref().map(|lease| Mission {
                name: lease.terms.mission.to_string(),
                priority: lease.terms.priority,
                until: lease.until,
            }),
            hosted: ties.hosted,
            requests: ties.asks.iter().filter(|ask| ask.is_served).map(Ask::request).collect(),
        }
    }
}

fn seat_cue(profile: &Profile, stage: &Stage) -> Option<Cue> {
    let (place, _, started) = profile.seat?;
    let kind = stage.world.settings.scenario.get(&stage.world.places.get(place).kind)?;
    Some(Cue { name: kind.cue.clone()?, started })
}

fn played_cue(ask: &Ask) -> Option<Cue> {
    let Question::Play { cue, .. } = &ask.question else { return None };
    Some(Cue { name: cue.clone(), started: ask.since.0 })
}
