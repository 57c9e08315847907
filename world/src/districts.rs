//! Where the districts of a world lie. Of two that overlap, the first by name has the ground.

use std::collections::BTreeMap;

use glam::Vec3;
use townsfolk_content::{District, Settings};
use townsfolk_messages::{Name, Random, RegionId};

use crate::{
    Regions, Terrain, Tiles, Ways, World,
    plane::{self, Bounds},
};

/// Spots that are drawn in search of one that can be stood on.
const TRIES: usize = 32;

#[derive(Default)]
pub struct Districts(Vec<Area>);

pub struct Area {
    pub name: Name,
    outline: Vec<Vec3>,
    pub bounds: Bounds,
    /// Its metres of street in each region.
    pub streets: BTreeMap<RegionId, f32>,
}

impl Area {
    pub fn contains(&self, position: Vec3) -> bool {
        plane::overlap(self.bounds, [position.truncate(); 2])
            && plane::contains(
                self.outline.iter().map(|corner| corner.truncate()),
                position.truncate(),
            )
    }

    /// A spot in it that can be walked to, if one is soon found.
    pub fn spot(&self, world: &World, random: &mut Random) -> Option<Vec3> {
        let ([low, high], unchanged) = (self.bounds, Tiles::default());
        (0..TRIES).find_map(|_| {
            let drawn = Vec3::new(
                random.between(low.x, high.x),
                random.between(low.y, high.y),
                self.outline[0].z,
            );
            let ground = Terrain::new(&world.ground, &unchanged)
                .standing_room(drawn, world.settings.walking.radius);
            let spot = ground
                .unwrap_or_else(|| world.ways.spot_on(world.ways.nearest(drawn).edge, random));
            (self.contains(spot) && world.is_reachable(spot)).then_some(spot)
        })
    }
}

impl Districts {
    pub(crate) fn new(settings: &Settings, ways: &Ways, regions: &Regions) -> Self {
        let area = |(name, district): (&Name, &District)| Area {
            name: name.clone(),
            outline: district.outline.clone(),
            bounds: plane::bounds(district.outline.iter().map(|corner| corner.truncate()), 0.0),
            streets: BTreeMap::new(),
        };
        let mut areas: Vec<_> = settings.district.iter().map(area).collect();
        for edge in ways.edges() {
            if let Some(area) = areas.iter_mut().find(|area| area.contains(ways.middle(edge))) {
                *area.streets.entry(regions.at(ways.middle(edge))).or_default() +=
                    ways.frontage(edge);
            }
        }
        Self(areas)
    }

    pub fn all(&self) -> &[Area] {
        &self.0
    }

    pub fn named(&self, name: &str) -> Option<&Area> {
        self.0.binary_search_by(|area| (*area.name).cmp(name)).ok().map(|at| &self.0[at])
    }

    pub fn at(&self, position: Vec3) -> Option<&Area> {
        self.0.iter().find(|area| area.contains(position))
    }
}
