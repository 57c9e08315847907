//! Chooses where a person does an activity: at a place, in a building, or on the spot.

use glam::Vec3;
use townsfolk_content::{Activity, BlockDef, HOME, WORK};
use townsfolk_messages::{PlaceId, Random, routine::Venue};
use townsfolk_world::{World, places::Place};

use super::RoutinePlanner;

/// The most places that are tried in each of two groups: those meant for this person, and those
/// open to everyone.
const MAX_PLACES: usize = 3;
/// A building is drawn at random from this many of the nearest.
const MAX_BUILDINGS: usize = 4;

/// Whether a venue is still in the world. A change of world can remove a place or a building.
pub fn venue_exists(venue: &Venue, world: &World) -> bool {
    match venue {
        Venue::Place(place) => world.places.has(*place),
        Venue::Building(name) => world.buildings.named(name).is_some(),
        _ => true,
    }
}

impl RoutinePlanner<'_> {
    /// The venues for an activity, with the best first. `block` is given only if the activity is
    /// the block's own, and not a fallback.
    pub(super) fn venues(
        &self,
        activity: &str,
        block: Option<&BlockDef>,
        origin: Vec3,
        key: u64,
    ) -> Vec<Venue> {
        let world = self.situation.world;
        let state = self.state;
        let Some(activity) = world.settings.activity.get(activity) else { return Vec::new() };
        let location =
            block.and_then(|block| block.location.as_ref()).or(activity.location.as_ref());
        let name = location.and_then(|location| match &**location {
            HOME => state.current_home(),
            WORK => state.current_work(),
            _ => Some(location),
        });
        let target =
            block.and_then(|block| block.interaction.as_deref()).or(activity.target.as_deref());
        let key = Random::keyed([key, origin.x.to_bits().into(), origin.y.to_bits().into()]).bits();
        let has_behaviour = block.is_some_and(|block| block.behaviour.is_some());

        // A place that `location` names is used even if its kind does not suit the activity. A home
        // or a workplace must suit it, and otherwise is only the centre of the search.
        let is_asked_for = has_behaviour || name == location;
        let suits = |&place: &PlaceId| {
            is_asked_for
                || world
                    .settings
                    .scenario
                    .get(&world.places.get(place).kind)
                    .is_some_and(|kind| activity.suits(kind, target))
        };
        if let Some(place) = name.and_then(|name| world.places.named(name)).filter(suits) {
            return Vec::from_iter(self.admits(place).then_some(Venue::Place(place)));
        } else if let Some(building) =
            name.and_then(|name| world.buildings.named(name)).filter(|_| activity.indoors)
        {
            let mut venues = self.ranked_places(
                activity,
                target,
                (building.door, building.radius_from_door()),
                key,
                |place| building.contains(place.position),
            );
            if has_behaviour {
                venues.push(Venue::Spot(building.door));
            } else if self.situation.may_enter(building.door) {
                venues.push(Venue::Building(building.name.clone()));
            }
            return venues;
        }
        let named = name.and_then(|name| world.places.position(name));
        let centre = named.or(location.map(|_| state.spawn_position));
        let mut venues = self.ranked_places(
            activity,
            target,
            (centre.unwrap_or(origin), activity.radius),
            key,
            |_| true,
        );
        venues.extend(self.nearby_building(activity, centre.unwrap_or(origin), key));
        if activity.task.is_some() || has_behaviour || named.is_some() && activity.indoors {
            venues.push(centre.map_or(Venue::Anywhere, Venue::Spot));
        }
        venues
    }

    /// Draws one of the nearest buildings of the kind that the activity can use, if it names one.
    fn nearby_building(&self, activity: &Activity, centre: Vec3, key: u64) -> Option<Venue> {
        let world = self.situation.world;
        let around = world.buildings.around(centre, activity.radius, activity.buildings?, world);
        let nearest: Vec<_> =
            around.take(MAX_BUILDINGS).filter(|it| self.situation.may_enter(it.door)).collect();
        let building = nearest.get(self.random(key, 0).below(nearest.len()))?;
        Some(Venue::Building(building.name.clone()))
    }

    /// Whether the person may use the place, and the place is open.
    fn admits(&self, place: PlaceId) -> bool {
        self.situation.may_use(place) && self.situation.open_points(place).is_ok()
    }

    /// The places near `centre` that suit an activity. Those meant for this person come first.
    /// Within each group the order is by distance with a random factor, so the nearer ones mostly
    /// come first.
    fn ranked_places(
        &self,
        activity: &Activity,
        target: Option<&str>,
        (centre, radius): (Vec3, f32),
        key: u64,
        is_wanted: impl Fn(&Place) -> bool,
    ) -> Vec<Venue> {
        let world = self.situation.world;
        let kinds = world.settings.scenario.iter().filter(|(_, kind)| activity.suits(kind, target));
        let kinds: Vec<_> = kinds.map(|(name, _)| name).collect();
        if kinds.is_empty() {
            return Vec::new();
        }
        let points = world
            .places
            .around(centre, radius)
            .into_iter()
            .filter(|&id| world.places.get(id).path.is_empty());
        let all = points
            .chain(world.places.patrols().iter().copied())
            .map(|id| (id, world.places.get(id)));
        let fit = all.filter(|(_, place)| {
            kinds.contains(&&place.kind) && place.distance(centre) <= radius && is_wanted(place)
        });
        // The bits of a positive float sort in the same order as the float.
        let jittered_distance = |id: PlaceId, place: &Place| {
            ((place.distance(centre) + 10.0) * self.random(key, id.0.into()).between(1.0, 2.0))
                .to_bits()
        };
        let mut ranked: Vec<_> = fit
            .map(|(id, place)| (place.users.is_none(), jittered_distance(id, place), id))
            .collect();
        ranked.sort_unstable();
        let groups = ranked.chunk_by(|a, b| a.0 == b.0);
        groups
            .flat_map(|group| group.iter().filter(|it| self.admits(it.2)).take(MAX_PLACES))
            .map(|it| Venue::Place(it.2))
            .collect()
    }
}
