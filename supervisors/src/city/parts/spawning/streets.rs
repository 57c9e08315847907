//! Draws random spots on the streets, in proportion to the districts' densities. It draws a region
//! by its weighted street length, and then a spot in that region by rejection sampling.

use glam::Vec3;
use townsfolk_actors::blackboard::Situation;
use townsfolk_messages::{Random, RegionId};
use townsfolk_world::World;

/// How many spots are drawn in a region before the search for one is given up.
const MAX_SPOT_TRIES: usize = 64;
/// A weighted length below this many metres is what rounding has left of a density of 0.
const MIN_WEIGHTED_LENGTH: f32 = 0.01;

/// The streets of some regions, weighted by the densities of one tick.
pub struct StreetSampler {
    /// The regions that have streets, each with the weighted length of itself and all before it.
    running_totals: Vec<(RegionId, f32)>,
    /// The density of each district, in the world's order. Outside all districts it is 1.
    densities: Vec<f32>,
    /// The greatest density anywhere.
    max_density: f32,
}

impl StreetSampler {
    pub fn new(situation: Situation, is_included: impl Fn(RegionId) -> bool) -> Self {
        let world = situation.world;
        let districts = world.districts.all();
        let densities: Vec<_> =
            districts.iter().map(|it| situation.density(Some(&it.name))).collect();
        let lengths = world.regions.ids().map(|id| {
            let districts = world.regions.district_streets(id).iter();
            let extra = districts.map(|&(district, metres)| metres * (densities[district] - 1.0));
            extra.fold(world.regions.way_length(id), |sum, more| sum + more)
        });
        let mut running_totals = Vec::new();
        let mut total = 0.0;
        for (region, length) in world.regions.ids().zip(lengths) {
            if is_included(region) && length > MIN_WEIGHTED_LENGTH {
                total += length;
                running_totals.push((region, total));
            }
        }
        let max_density = densities.iter().copied().fold(1.0, f32::max);
        Self { running_totals, densities, max_density }
    }

    /// Whether every district has the same density as the rest of the world.
    pub fn is_uniform(&self) -> bool {
        self.densities.iter().all(|&density| density == 1.0)
    }

    /// The length of all the streets in metres, with each metre multiplied by its density.
    pub fn weighted_length(&self) -> f32 {
        self.running_totals.last().map_or(0.0, |&(_, total)| total)
    }

    /// The fraction of the weighted length that lies in one region.
    pub fn share(&self, region: RegionId) -> f32 {
        let totals = &self.running_totals;
        let Ok(index) = totals.binary_search_by_key(&region, |it| it.0) else { return 0.0 };
        let before = index.checked_sub(1).map_or(0.0, |previous| totals[previous].1);
        (totals[index].1 - before) / self.weighted_length()
    }

    /// Draws a spot in any of the regions.
    pub fn spot(&self, world: &World, random: &mut Random) -> Option<Vec3> {
        let drawn = random.between(0.0, self.weighted_length());
        let last = self.running_totals.len().checked_sub(1)?;
        let index = self.running_totals.partition_point(|&(_, total)| total < drawn).min(last);
        self.spot_in(self.running_totals[index].0, world, random)
    }

    /// Draws a spot in one region.
    pub fn spot_in(&self, region: RegionId, world: &World, random: &mut Random) -> Option<Vec3> {
        (0..MAX_SPOT_TRIES).find_map(|_| {
            let spot = world.regions.random_spot(region, &world.navigation, random)?;
            let spot = world.ground.follow_slope(spot);
            let district = world.districts.all().iter().position(|it| it.contains(spot));
            let density = district.map_or(1.0, |index| self.densities[index]);
            (density == self.max_density || random.chance(density / self.max_density))
                .then_some(spot)
        })
    }
}
