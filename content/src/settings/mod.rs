//! The types of a world's settings.
//!
//! `data/defaults.toml` gives each key's meaning, unit and default. That file is also the source of
//! the schema's descriptions, so the fields of the plain tables are documented there and not here.

mod activities;
mod combat;
mod perception;
mod population;
mod reactions;
mod scenarios;
mod span;
mod traffic;

pub use activities::*;
pub use combat::*;
pub use perception::*;
pub use population::*;
pub use reactions::*;
pub use scenarios::*;
pub use span::*;
pub use traffic::*;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Name, Tag, TimeOfDay,
    calendar::{Season, Weekday},
    identity::Identity,
    order::TaskSpec,
    perception::Alertness,
};

use crate::{
    facts::FactSettings,
    layout::{RoadProfile, Side},
    names::{look_up, suggest},
    schedule::Schedule,
    tags::tag_is_within,
    task_schema::TaskSchema,
};

/// The version of the world file format that this crate reads and writes.
pub const FORMAT: u32 = 1;

/// Declares a table of settings, in which an unknown key is an error.
macro_rules! tables {
    ($(#[$doc:meta] $name:ident { $($(#[$about:meta])* $key:ident: $type:ty),+ $(,)? })+) => {
        $(
            #[$doc]
            #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
            #[serde(deny_unknown_fields)]
            pub struct $name {
                $($(#[$about])* pub $key: $type),+
            }
        )+
    };
}

tables! {
    /// All of a world's settings. Each field is a top-level key or table of its TOML files.
    Settings {
        format: u32,
        world: WorldSettings,
        time: TimeSettings,
        regions: RegionSettings,
        tiers: TierSettings,
        sight: SightSettings,
        population: PopulationSettings,
        archetype: BTreeMap<Name, Archetype>,
        district: BTreeMap<Name, District>,
        daily: DailySettings,
        activity: BTreeMap<Name, Activity>,
        routine: BTreeMap<Name, Schedule>,
        walking: WalkingSettings,
        links: LinkSettings,
        profile: BTreeMap<String, RoadProfile>,
        signals: SignalSettings,
        traffic: TrafficSettings,
        police: PoliceSettings,
        crash: CrashSettings,
        buses: BusSettings,
        bus_line: BTreeMap<Name, BusLine>,
        prop: BTreeMap<String, String>,
        vehicle: BTreeMap<Name, Handling>,
        restriction: BTreeMap<String, Restriction>,
        mail: MailSettings,
        claims: ClaimSettings,
        restart: RestartSettings,
        host: HostSettings,
        fact: FactSettings,
        stimulus: BTreeMap<String, StimulusKind>,
        response: BTreeMap<String, Response>,
        scenario: BTreeMap<String, ScenarioKind>,
        ecology: EcologySettings,
        exclusion: BTreeMap<String, Exclusion>,
        model: BTreeMap<String, Model>,
        health: HealthSettings,
        weapon: BTreeMap<String, Weapon>,
        senses: SenseSettings,
        awareness: AwarenessSettings,
        alert: AlertSettings,
        crime: CrimeSettings,
        perception: BTreeMap<String, Perception>,
        sensitivity: BTreeMap<String, Sensitivity>,
        action: BTreeMap<String, Action>,
        affiliation: BTreeMap<String, Affiliation>,
        zone: BTreeMap<String, Zone>,
        combat: CombatSettings,
        fighter: BTreeMap<String, Fighter>,
        style: BTreeMap<String, CombatStyle>,
        cover: CoverSettings,
        #[schemars(with = "BTreeMap<String, TaskSchema>")]
        behaviour: BTreeMap<String, TaskSpec>,
        retired: BTreeMap<String, String>,
        task: BTreeMap<String, serde_json::Value>,
    }

    /// The world's name, its origin on the earth, and its driving side.
    WorldSettings {
        /// The world's name.
        name: Option<String>,
        /// The credit that the world's sources ask to have shown with it.
        credit: Option<String>,
        /// The [latitude, longitude] from which x and y are metres east and north.
        origin: Option<[f64; 2]>,
        drive_on: Side,
        #[serde(skip_serializing)]
        accepted_faults: Vec<String>,
    }

    /// The tick rate, the game clock and the calendar.
    TimeSettings {
        ticks_per_second: u32,
        #[schemars(with = "String")]
        start: TimeOfDay,
        scale: f64,
        weekday: Weekday,
        season: Season,
        days_per_season: u32,
        #[schemars(with = "[[String; 2]; 4]")]
        daylight: [[TimeOfDay; 2]; 4],
        interval: u32,
    }

    /// The size of regions, and when they load and unload.
    RegionSettings {
        size: f32,
        by_observers: bool,
        load_radius: f32,
        unload_margin: f32,
        unload_after: f32,
        per_tick: usize,
        limit: usize,
    }

    /// The distances and budgets of the simulation's levels of detail.
    TierSettings {
        near: f32,
        mid: f32,
        hysteresis: f32,
        behind: f32,
        near_budget: u32,
        mid_budget: u32,
        far_budget: u32,
    }

    /// What counts as in an observer's view, where nobody is spawned or despawned.
    SightSettings {
        close: f32,
        range: f32,
    }

    /// The settings that apply to every routine.
    DailySettings {
        stagger: f32,
        fallback: Name,
    }

    /// How many people there are, and the factions and tags that they may have.
    PopulationSettings {
        people: u32,
        per_km: f32,
        residents: u32,
        commute: f32,
        groups: Vec<f32>,
        density: Vec<Density>,
        spawn: Vec<SpawnRule>,
        limit: u32,
        #[schemars(with = "TaskSchema")]
        behaviour: TaskSpec,
        factions: Vec<String>,
        tags: Vec<String>,
    }

    /// The limits on requests to the game, and on the poses that it reports.
    HostSettings {
        timeout: f32,
        requests_per_agent: usize,
        top_speed: f32,
    }

    /// The speeds and the size of people on foot, and the limits on their route searches.
    WalkingSettings {
        walk: f32,
        jog: f32,
        run: f32,
        crawl: f32,
        spread: f32,
        radius: f32,
        off_way: f32,
        patience: f32,
        routes_per_tick: u32,
    }

    /// How doors, ladders and jumps are crossed.
    LinkSettings {
        climb: f32,
        jump: f32,
        turn: u16,
    }

    /// The timing of derived traffic signals.
    SignalSettings {
        green: f32,
        minor_green: f32,
        walk: f32,
        amber: f32,
        all_red: f32,
    }

    /// The limits on the messages that one agent sends and handles in a tick.
    MailSettings {
        capacity: usize,
        notes_per_tick: u32,
    }

    /// The limits on claims to places and links.
    ClaimSettings {
        per_agent: usize,
        per_tick: usize,
        revoke_grace: f32,
    }

    /// How often people look and listen, and the budgets for lines of sight.
    SenseSettings {
        perception: String,
        interval: f32,
        close: f32,
        muffle: f32,
        fading: f32,
        /// The least strength of a stimulus that a sleeper, or someone inside a building, notices.
        wake: f32,
        /// The kind of stimulus that someone inside a building responds to, in place of a threat outside.
        indoors: String,
        /// The times between which it is fully light. Twilight lasts an hour on either side.
        #[schemars(with = "[String; 2]")]
        daylight: [townsfolk_messages::TimeOfDay; 2],
        /// A factor on the range from which someone is seen at night, unless that person is in a `lit` zone.
        darkness: f32,
        /// The most searches for an escape or for cover that one region begins in a tick.
        searches_per_tick: u32,
        lines_per_look: usize,
        lines_per_tick: usize,
        witnesses: usize,
        host_timeout: f32,
    }

    /// How a person's awareness of a threat, from 0 to 1, rises and decays.
    AwarenessSettings {
        curious: f32,
        suspicious: f32,
        alert: f32,
        notice: f32,
        hearing: f32,
        obscured: f32,
        hold: f32,
        decay: f32,
        fresh: f32,
        lose_after: f32,
        margin: f32,
        pain: f32,
    }

    /// How people who are aware of one target share what they know.
    AlertSettings {
        join_at: Alertness,
        brief_every: f32,
        call_every: f32,
        call_radius: f32,
        reach: f32,
        voice_every: f32,
    }

    /// How witnesses remember and report crimes.
    CrimeSettings {
        memories: usize,
        forget_after: f32,
        report_radius: f32,
        /// Seconds after an attack in which its victim may hit back without committing a crime.
        self_defence: f32,
        doubt: f32,
        victim: RelationFactors,
    }

    /// The combat settings that apply to every fighter.
    CombatSettings {
        fighter: String,
        difficulty: f32,
        melee_tokens: u16,
        ranged_tokens: u16,
        pause: Span,
        aim: Span,
        scatter: f32,
        lunge: f32,
        dodging: f32,
        /// How much of its archetype's ammunition a person regains in a game hour, outside a fight.
        restock: f32,
        #[schemars(with = "TaskSchema")]
        fallback: TaskSpec,
    }

    /// How people search for cover.
    CoverSettings {
        kind: String,
        radius: f32,
        candidates: usize,
        nearest: f32,
        top: f32,
        cooldown: f32,
        weight: CoverWeights,
    }

    /// The penalties that make up a cover spot's score. A lower score is better.
    CoverWeights {
        path: f32,
        band: f32,
        spacing: f32,
        advance: f32,
        authored: f32,
    }

    /// The policies for restarting agents and regions that fail.
    RestartSettings {
        agent: AgentRestart,
        region: RegionRestart,
    }

    /// The policy for restarting an agent that fails.
    AgentRestart {
        limit: u32,
        window: f32,
        back_off: f32,
        back_off_max: f32,
        quarantine: f32,
    }

    /// The policy for restarting a region that fails.
    RegionRestart {
        limit: u32,
        window: f32,
    }
}

impl Settings {
    /// Changes the archetype of `identity`. The old archetype's tags and faction are removed, and
    /// the new one's are added.
    pub fn apply_archetype(&self, identity: &mut Identity, archetype: Option<Name>) {
        let [was, is] =
            [&identity.archetype, &archetype].map(|name| self.archetype.get(name.as_ref()?));
        if let Some(was) = was {
            identity.tags.retain(|tag| !was.tags.iter().any(|old| **old == **tag));
            identity.faction.take_if(|faction| was.faction.as_deref() == Some(faction));
        }
        if let Some(is) = is {
            let new: Vec<_> = is
                .tags
                .iter()
                .map(|tag| tag.as_str().into())
                .filter(|tag| !identity.tags.contains(tag))
                .collect();
            identity.tags.extend(new);
            identity.faction =
                identity.faction.take().or_else(|| is.faction.as_deref().map(Into::into));
        }
        identity.archetype = archetype;
        identity.is_creature = is.is_some_and(|it| it.creature);
    }

    /// Returns the tag called `name`. The name must be the tag of a stimulus or an awareness
    /// response, or an ancestor of one.
    pub fn stimulus_tag(&self, name: &str) -> Result<Tag, String> {
        let tags = || self.stimulus.values().map(|kind| &*kind.tag).chain(AWARENESS_RESPONSE_TAGS);
        let refuse = || format!("no stimulus has the tag `{name}`; {}", suggest(name, tags()));
        tags().any(|tag| tag_is_within(tag, name)).then(|| Tag::new(name)).ok_or_else(refuse)
    }

    /// Refuses a name that is not a key of the `routine` table. `None` is accepted.
    pub fn known_routine(&self, name: Option<&str>) -> Result<(), String> {
        name.iter().try_for_each(|name| look_up("routine", name, &self.routine).map(drop))
    }

    /// Adds every archetype's tags to `population.tags`, if they are not there yet.
    pub(crate) fn declare_archetype_tags(&mut self) {
        let tags: BTreeSet<_> = self
            .archetype
            .values()
            .flat_map(|it| &it.tags)
            .filter(|tag| !self.population.tags.contains(tag))
            .cloned()
            .collect();
        self.population.tags.extend(tags);
    }

    /// Adds each key of the `affiliation` table to `population.factions`, if it is not there yet.
    pub(crate) fn declare_affiliations(&mut self) {
        let factions = &mut self.population.factions;
        let new: Vec<_> =
            self.affiliation.keys().filter(|name| !factions.contains(name)).cloned().collect();
        factions.extend(new);
    }
}
