//! The data of perception: what NPCs notice, what they know of a threat, and the crimes that they
//! remember.

use std::{fmt, sync::Arc};

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AgentId, Cause, Tag, Tick, interrupt::Interrupt};

/// How strongly a person is on its guard against a threat.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Alertness {
    /// The person has noticed nothing, or too little to matter.
    #[default]
    Neutral,
    /// The person has noticed something, and wonders what it is.
    Curious,
    /// The person thinks that something is wrong.
    Suspicious,
    /// The person is certain of the threat.
    Alert,
}

impl Alertness {
    /// The level as a word.
    pub fn name(self) -> &'static str {
        ["neutral", "curious", "suspicious", "alert"][self as usize]
    }
}

/// How one faction regards another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// The other is the same faction.
    Own,
    /// The other faction is a friend.
    Friendly,
    /// The other faction is neither friend nor enemy. This also applies to everyone who has no
    /// faction.
    Neutral,
    /// The other faction's members are a threat on sight.
    Enemy,
}

/// The width of the grid squares that group sounds with no known maker, in metres. All such sounds
/// in one square count as the same target.
const SPOT_SIZE: f32 = 8.0;

/// What an alert is about. As text it is an agent's id, or reads `spot 12,-4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AlertTarget {
    /// A particular agent.
    Agent(AgentId),
    /// A sound with no known maker, somewhere in the 8 m square that has this centre.
    Spot([i32; 2]),
}

impl AlertTarget {
    /// The agent, if the target is one.
    pub fn agent(self) -> Option<AgentId> {
        if let Self::Agent(agent) = self { Some(agent) } else { None }
    }
}

/// The alert target for a sound at `position` that has no known maker.
pub fn spot_of(position: Vec3) -> AlertTarget {
    AlertTarget::Spot(((position.truncate() / SPOT_SIZE).round() * SPOT_SIZE).as_ivec2().to_array())
}

impl fmt::Display for AlertTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agent(agent) => agent.fmt(f),
            Self::Spot([x, y]) => write!(f, "spot {x},{y}"),
        }
    }
}

/// The action of being seen as a member of an enemy faction. The runtime itself raises this and the
/// actions below.
pub const ENEMY: Tag = Tag::new("Sight.Enemy");
/// The action of being recognised as the culprit of a remembered crime.
pub const RECOGNISED: Tag = Tag::new("Sight.Recognised");
/// The same, for a grave crime.
pub const RECOGNISED_FELON: Tag = Tag::new("Sight.Recognised.Felon");
/// The sight of someone who lies dead or knocked out.
pub const BODY: Tag = Tag::new("Sight.Body");
/// The action of drawing a weapon, or of being seen with one in hand.
pub const ARMED: Tag = Tag::new("Action.Equipment.Equipped");
/// The action of hurting someone without a weapon.
pub const BRAWLED: Tag = Tag::new("Action.Violence.DealtDamage.Unarmed");
/// The action of making an alarming sound.
pub const SOUND: Tag = Tag::new("Action.Sound");
/// The action of hurting someone.
pub const DEALT_DAMAGE: Tag = Tag::new("Action.Violence.DealtDamage");
/// The action of killing someone.
pub const KILLED: Tag = Tag::new("Action.Violence.Killed");
/// The action of being in a room or a zone without the right to be there.
pub const TRESPASS: Tag = Tag::new("Action.Crime.Trespass");
/// The action of resisting a guard's challenge.
pub const RESISTED: Tag = Tag::new("Action.Crime.Resisted");

/// Everything that an NPC or an alert knows about one threat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreatInfo {
    pub target: AlertTarget,
    /// The tag of the name of the target's faction.
    pub faction: Option<Tag>,
    /// The worst action that the target has performed recently.
    pub act: Tag,
    /// The faction of that action's victim, so that someone who is only told of it can judge it.
    #[serde(default)]
    pub victim_faction: Option<Tag>,
    /// The threat level of that action.
    pub threat: f32,
    /// The tick at which the target performed that action.
    pub acted_at: Tick,
    /// The tick at which that action was last held against the target.
    pub confirmed_at: Tick,
    /// Whether the target performed that action as a keeper of order, or in self-defence.
    pub is_lawful: bool,
    /// Where the target was last perceived.
    pub position: Vec3,
    /// The tick at which the target was last perceived.
    pub perceived_at: Tick,
    /// Whether the target would be recognised on sight. One that has only been heard would not.
    pub is_identified: bool,
    /// Whether the target had its hands up when it was last perceived.
    #[serde(default)]
    pub has_surrendered: bool,
}

impl ThreatInfo {
    /// Merges in more information about the same target. A lesser action replaces a worse one only
    /// when the worse one has gone unconfirmed for more than `fresh` ticks.
    pub fn merge(&mut self, new: Self, fresh: u64) {
        if new.perceived_at >= self.perceived_at {
            self.position = new.position;
            self.perceived_at = new.perceived_at;
            self.faction = new.faction;
            self.has_surrendered = new.has_surrendered;
        }
        if new.threat >= self.threat || new.perceived_at.since(self.confirmed_at) > fresh {
            self.act = new.act;
            self.victim_faction = new.victim_faction;
            self.threat = new.threat;
            self.acted_at = new.acted_at;
            self.confirmed_at = new.confirmed_at;
            self.is_lawful = new.is_lawful;
        }
        self.is_identified |= new.is_identified;
    }
}

/// How an NPC learnt of a threat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PerceptSource {
    /// The NPC has the target in sight. The longer that lasts, the more certain it becomes.
    SeenPerson,
    /// The NPC saw the target perform an action.
    SeenAction,
    /// The target hurt the NPC.
    Pain,
    /// The NPC heard a sound.
    Hearing,
    /// An alert proxy or a witness told the NPC.
    Hearsay,
}

/// One observation of a threat, as it reaches one NPC.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Percept {
    pub threat_info: ThreatInfo,
    pub source: PerceptSource,
    /// How clearly the threat was perceived, from 0 to 1.
    pub clarity: f32,
    /// Whether a zone of poor visibility lies on the line of sight.
    pub is_obscured: bool,
    /// Whether the NPC takes the action for a crime.
    pub is_a_crime: bool,
    /// The stimulus that was sensed along with the observation, if any.
    pub interrupt: Option<Interrupt>,
    /// The person whom the NPC has seen lying dead or knocked out, or being killed.
    #[serde(default)]
    pub body: Option<AgentId>,
}

impl Percept {
    /// A perfectly clear percept that is no crime and comes with no stimulus.
    pub fn plain(threat_info: ThreatInfo, source: PerceptSource) -> Self {
        Self {
            threat_info,
            source,
            clarity: 1.0,
            is_obscured: false,
            is_a_crime: false,
            interrupt: None,
            body: None,
        }
    }
}

/// A [`Percept`] as mail, behind a pointer to keep envelopes small.
pub type Perceived = Arc<Percept>;

/// A line of sight for the host to test, with the percept to deliver if the line is clear.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SightQuery {
    pub perceiver: AgentId,
    /// The line from the perceiver's eyes to the target.
    pub line: [Vec3; 2],
    /// Whether a vehicle blocked the line when it was asked about. The town needs that if it has to
    /// answer in the host's place. Format 1 lacks it.
    #[serde(default)]
    pub is_behind_vehicle: bool,
    pub percept: Perceived,
    pub cause: Cause,
}

/// How hard someone is to see.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Concealment {
    /// Whether the person is in stealth. Then only those who perceive stealth can see it, except at
    /// close range.
    pub is_stealthy: bool,
    /// Whether the person is crouched, so that low walls hide it.
    pub is_crouched: bool,
    /// A factor on the range from which the person can be seen.
    pub visibility: f32,
}

impl Default for Concealment {
    fn default() -> Self {
        Self { is_stealthy: false, is_crouched: false, visibility: 1.0 }
    }
}

/// An agent, together with the tag of its faction's name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FactionMember {
    pub agent: AgentId,
    pub faction: Option<Tag>,
}

/// An action, as it is broadcast to the NPCs that may notice it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActionStimulus {
    pub performer: FactionMember,
    pub victim: Option<FactionMember>,
    /// The action's tag.
    pub act: Tag,
    /// Where the performer is.
    pub position: Vec3,
    /// How hard the performer is to see.
    pub concealment: Concealment,
    /// Whether the performer keeps order or acts in self-defence, so that the action is no crime.
    pub is_lawful: bool,
    pub cause: Cause,
}

/// A crime that an NPC remembers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrimeMemory {
    pub threat_info: ThreatInfo,
    /// How sure the NPC is of the crime, from 0 to 1.
    pub certainty: f32,
    /// When the NPC learnt of the crime, in seconds on the game clock.
    pub time: u64,
    /// Whether the NPC has finished with reporting the crime.
    pub is_reported: bool,
}

/// A [`CrimeMemory`] as mail, which a witness sends to a keeper of order.
pub type Testimony = Arc<CrimeMemory>;

/// Tells the recipient that someone is looking for it, so its region must list it among the
/// perception targets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expose;

messages!(Percept, CrimeMemory, Expose);
