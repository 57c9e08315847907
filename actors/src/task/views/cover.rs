//! The search for cover. It generates a bounded number of candidates, filters them, scores them,
//! and draws at random among the best.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{PlaceId, Tag, perception::Relation};
use townsfolk_world::ground::Terrain;

use super::Ways;
use crate::perception::{CHEST_HEIGHT, CROUCHED_HEIGHT, EYE_HEIGHT, faction_tag};

/// A spot counts as crowded if someone stands within this many metres of it.
const CROWDING_RADIUS: f32 = 1.5;
/// A route round an obstacle is assumed to be this many times as long as the straight line.
const DETOUR_FACTOR: f32 = 1.6;
/// How many of the best candidates are tested for whether the agent can walk to them at all.
const MAX_REACHABILITY_CHECKS: usize = 3;

/// The most vehicles behind which one search looks for cover.
const MAX_VEHICLES: usize = 3;

/// The metres from a vehicle at which a person crouches. It allows for the rounding of the spot.
const VEHICLE_BERTH: f32 = 0.9;

/// Somewhere to crouch out of the line of fire. Claim it with
/// [`Claims::cover`](crate::task::Claims::cover).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cover {
    /// Where the cover is.
    pub position: Vec3,
    /// The name of the place, if the cover was authored. `None` for a spot that was found behind a
    /// wall.
    pub place: Option<String>,
}

impl Ways<'_> {
    /// Whether someone who crouches at `spot` is out of the line of fire from `threat`.
    pub fn is_sheltered(&self, spot: Vec3, threat: Vec3) -> bool {
        !self.turn.is_line_clear([threat + Vec3::Z * EYE_HEIGHT, spot + Vec3::Z * CROUCHED_HEIGHT])
    }

    /// The nearest authored cover that the agent may use, followed by spots behind walls that are
    /// not next to any of it. Apart from those behind vehicles, there are at most `cover.candidates`.
    fn cover_candidates(&self, threat: Vec3) -> Vec<Cover> {
        let world = &self.turn.static_data.world;
        let here = self.turn.position();
        let situation = self.record.situation(self.turn);
        let rules = &world.settings.cover;
        let places = &world.places;
        let tag = Tag::new(&world.settings.scenario[&rules.kind].tag);
        let is_open = |&id: &PlaceId| {
            world.tags.is_within(places.get(id).tag, tag)
                && situation.may_use(id)
                && situation.open_points(id).is_ok()
        };
        let mut authored: Vec<_> = places
            .around(here, rules.radius)
            .into_iter()
            .filter(is_open)
            .map(|id| places.get(id))
            .collect();
        authored.sort_by_key(|place| place.position.distance(here).to_bits());
        authored.truncate(rules.candidates);
        let mut spots =
            world.ground.cover_spots(here, threat, rules.radius, rules.candidates - authored.len());
        spots.extend(self.spots_behind_vehicles(threat));
        spots.retain(|&spot| {
            authored
                .iter()
                .flat_map(|place| &place.points)
                .all(|point| point.position.distance(spot) >= 1.0)
        });
        let authored = authored
            .into_iter()
            .map(|place| Cover { position: place.position, place: Some(place.name.clone()) });
        authored.chain(spots.into_iter().map(|position| Cover { position, place: None })).collect()
    }

    /// The spots on the far side of the nearest vehicles that stand and are not about to drive on.
    fn spots_behind_vehicles(&self, threat: Vec3) -> Vec<Vec3> {
        let here = self.turn.position();
        let around =
            self.turn.fleet().around(here, self.turn.static_data.world.settings.cover.radius);
        let at_rest =
            around.filter(|it| it.is_at_rest && (it.is_hosted || it.stop_reason.is_some()));
        let mut outlines: Vec<_> = at_rest.map(|it| it.outline().grown(VEHICLE_BERTH)).collect();
        outlines.sort_by_key(|it| it.middle.distance(here).to_bits());
        let spots = outlines.into_iter().take(MAX_VEHICLES).flat_map(|outline| {
            let far = -outline.to_local(threat).signum() * outline.half;
            [
                outline.point(far.x / 3.0, far.y),
                outline.point(-far.x / 3.0, far.y),
                outline.point(far.x, 0.0),
            ]
        });
        spots.map(|spot| spot.truncate().round().extend(spot.z)).collect()
    }

    /// Whether a member of an enemy faction is within `cover.nearest` metres of a spot.
    fn is_near_an_enemy(&self, spot: Vec3) -> bool {
        let turn = &*self.turn;
        let own_faction = faction_tag(self.record.identity.as_deref());
        let mut found = Vec::new();
        let nearest = turn.static_data.world.settings.cover.nearest;
        for targets in
            turn.perception_targets_around(spot, nearest).filter(|_| own_faction.is_some())
        {
            for faction in targets.factions().filter(|&it| {
                turn.static_data.sense_profiles.relation(own_faction, Some(it), &turn.blackboard)
                    == Relation::Enemy
            }) {
                targets.collect_nearby(
                    faction,
                    (spot, nearest),
                    false,
                    |it| it.pose.position.distance(spot) < nearest,
                    &mut found,
                );
            }
        }
        !found.is_empty()
    }

    /// The cost of a candidate, where lower is better, or `None` if it is unusable. A candidate
    /// that was not authored is first moved to where there is room to stand.
    fn cover_cost(
        &self,
        cover: &mut Cover,
        threat: Vec3,
        band: Option<[f32; 2]>,
        terrain: &mut Terrain,
    ) -> Option<f32> {
        let turn = &*self.turn;
        let world = &self.turn.static_data.world;
        let here = self.turn.position();
        let rules = &world.settings.cover;
        let radius = world.settings.walking.radius;
        let range = cover.position.distance(threat);
        if cover.place.is_none() {
            cover.position = terrain.standing_room(cover.position, radius).filter(|&spot| {
                spot.distance(here) < radius || !turn.bodies.is_spot_taken(spot, radius)
            })?;
        }
        let spot = cover.position;
        let can_shoot =
            || turn.is_line_clear([spot + Vec3::Z * EYE_HEIGHT, threat + Vec3::Z * CHEST_HEIGHT]);
        if range < rules.nearest
            || !self.is_sheltered(spot, threat)
            || band.is_some() && !can_shoot()
            || self.is_near_an_enemy(spot)
        {
            return None;
        }
        let path = terrain
            .walk_cost(here, spot, radius / 2.0)
            .unwrap_or(here.distance(spot) * DETOUR_FACTOR);
        let misplaced = match band {
            Some([least, most]) => rules.weight.band * (least - range).max(range - most).max(0.0),
            None => rules.weight.advance * (here.distance(threat) - range).max(0.0),
        };
        let crowded = if turn.bodies.is_anyone_standing_near(spot, CROWDING_RADIUS, here) {
            rules.weight.spacing
        } else {
            0.0
        };
        Some(
            rules.weight.path * path
                + misplaced
                + crowded
                + if cover.place.is_none() { rules.weight.authored } else { 0.0 },
        )
    }

    /// Finds cover from `threat` within `cover.radius`, other than any in `tried`. If `band` is
    /// given, the agent must be able to shoot from the cover, which should be between those two
    /// distances from the threat.
    pub fn cover(self, threat: Vec3, band: Option<[f32; 2]>, tried: &[Cover]) -> Option<Cover> {
        let static_data = self.turn.static_data.clone();
        let blackboard = self.turn.blackboard.clone();
        let world = &static_data.world;
        let mut terrain = blackboard.closures.terrain(&static_data.world);
        self.turn.searches.count += 1;
        let scored = self.cover_candidates(threat).into_iter().filter_map(|mut cover| {
            Some((self.cover_cost(&mut cover, threat, band, &mut terrain)?, cover))
        });
        let mut scored: Vec<_> = scored.filter(|(_, cover)| !tried.contains(cover)).collect();
        scored.sort_by(|a, b| a.0.total_cmp(&b.0));
        // The draw is among candidates of the same sort as the best, so chance never passes over
        // authored cover for a worse spot.
        let best = scored
            .iter()
            .take((scored.len() as f32 * world.settings.cover.top).ceil() as usize)
            .take_while(|it| it.1.place.is_some() == scored[0].1.place.is_some())
            .count();
        scored[..best].rotate_left(self.turn.random.below(best));
        let component = world.component_at(self.turn.position());
        scored
            .into_iter()
            .map(|it| it.1)
            .take(MAX_REACHABILITY_CHECKS)
            .find(|cover| world.component_at(cover.position) == component)
    }

    /// The kind of place whose animations a person in cover plays, and the seconds to leave between
    /// searches.
    pub fn cover_rules(&self) -> (String, f32) {
        let rules = &self.turn.static_data.world.settings.cover;
        (rules.kind.clone(), rules.cooldown)
    }
}
