//! A summary of a world, by which a town's state is carried over to a changed world.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use townsfolk_content::{FactValue, Scope, Settings};
use townsfolk_messages::PlaceId;
use townsfolk_world::{World, changes::WorldDiff};

/// What must be known of the old world to move a town to a new one. A save holds one, since the
/// content may be patched before the save is loaded.
#[derive(Serialize, Deserialize)]
pub struct WorldSummary {
    /// The hash of all content. `None` if nothing derived from the world can be trusted to match.
    fingerprint: Option<u64>,
    /// The hash of the content that shapes the ground and the roads. `None` as for `fingerprint`.
    ground_fingerprint: Option<u64>,
    /// Whether each place exists, by place id.
    place_exists: Vec<bool>,
    /// The names in the content's `person` list, in order.
    pub(super) person_names: Vec<String>,
    /// The setting `population.people`.
    pub(super) ambient_people: u32,
    /// The setting `traffic.vehicles`.
    pub(super) ambient_vehicles: u32,
    /// The setting `population.limit`.
    pub(super) people_limit: u32,
    /// The setting `time.scale`.
    pub(super) clock_scale: f64,
    /// The names of the content's traffic restrictions.
    pub(super) restrictions: Vec<String>,
    /// The names of the content's exclusion volumes.
    pub(super) exclusions: Vec<String>,
    /// The setting `ecology.off`: the kinds and groups of places that start switched off.
    pub(super) switched_off: Vec<String>,
    /// The world's [`definition_keys`].
    pub definitions: BTreeSet<String>,
}

fn describe_type(fact: &FactValue) -> &'static str {
    match fact {
        FactValue::Bool(_) => "as true or false",
        FactValue::Int(_) => "as a whole number",
        FactValue::Number(_) => "as a number",
        _ => "as a text",
    }
}

/// The keys of the definitions that saved state may refer to, such as `weapon.club`. The key of a
/// fact includes the fact's type.
pub fn definition_keys(settings: &Settings) -> BTreeSet<String> {
    let mut keys = BTreeSet::new();
    macro_rules! tables { ($($table:ident)+) => {
        $(keys.extend(settings.$table.keys().map(|name| format!("{}.{name}", stringify!($table))));)+
    } }
    tables!(archetype district routine vehicle weapon);
    keys.extend(settings.population.factions.iter().map(|name| format!("faction.{name}")));
    for (scope, word) in
        [(Scope::World, "world"), (Scope::Faction, "faction"), (Scope::Agent, "agent")]
    {
        for (name, value) in settings.fact.defaults(scope) {
            keys.insert(format!("fact.{word}.{name}, {}", describe_type(value)));
        }
    }
    keys
}

impl WorldSummary {
    pub fn of(world: &World) -> Self {
        let settings = &world.settings;
        let place_ids = (0..world.places.id_count() as u32).map(PlaceId);
        Self {
            fingerprint: Some(world.fingerprint),
            ground_fingerprint: Some(world.ground_fingerprint),
            place_exists: place_ids.map(|id| world.places.has(id)).collect(),
            person_names: world.people.iter().map(|person| person.name.clone()).collect(),
            ambient_people: settings.population.people,
            ambient_vehicles: settings.traffic.vehicles,
            people_limit: settings.population.limit,
            clock_scale: settings.time.scale,
            restrictions: settings.restriction.keys().cloned().collect(),
            exclusions: settings.exclusion.keys().cloned().collect(),
            switched_off: settings.ecology.off.clone(),
            definitions: definition_keys(settings),
        }
    }

    /// Makes the summary match no world. This is for a save from another build of Townsfolk, which
    /// may number the walkways and lanes of the same content differently.
    pub fn forget_fingerprints(&mut self) {
        self.fingerprint = None;
        self.ground_fingerprint = None;
    }

    pub fn has_same_content(&self, world: &World) -> bool {
        self.fingerprint == Some(world.fingerprint)
    }

    pub fn has_same_ground(&self, world: &World) -> bool {
        self.ground_fingerprint == Some(world.ground_fingerprint)
    }

    /// Describes the change from the summarised world to `new`, which must have its numbering.
    pub fn diff_to(&self, new: &World) -> WorldDiff {
        let ids = (0..new.places.id_count() as u32).map(PlaceId);
        let changed = ids.filter(|&id| self.has_place(id) != new.places.has(id));
        let (added_places, removed_places) = changed.partition(|&id| new.places.has(id));
        WorldDiff { added_places, removed_places, ..WorldDiff::unknown(self.has_same_ground(new)) }
    }

    pub fn has_place(&self, place: PlaceId) -> bool {
        self.place_exists.get(place.0 as usize) == Some(&true)
    }
}
