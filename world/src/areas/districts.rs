//! Finds which named district a position is in. Where two districts overlap, the one whose name
//! sorts first wins.

use glam::Vec3;
use townsfolk_content::{
    District, Settings,
    geometry::{self, Bounds},
};
use townsfolk_messages::{Name, Random};

use crate::{World, ground::Terrain};

/// The most random points that are tried in a search for a walkable spot.
const MAX_SPOT_TRIES: usize = 32;

/// The districts of a world, sorted by name.
#[derive(Clone)]
pub struct Districts(Vec<DistrictArea>);

/// The shape of one district.
#[derive(Clone)]
pub struct DistrictArea {
    /// The district's key in the settings.
    pub name: Name,
    /// The corners of the district's polygon.
    outline: Vec<Vec3>,
    /// The bounding box of the outline.
    pub bounds: Bounds,
}

impl DistrictArea {
    /// Whether a position is within the outline, at any height.
    pub fn contains(&self, position: Vec3) -> bool {
        geometry::overlap(self.bounds, [position.truncate(); 2])
            && geometry::contains(
                self.outline.iter().map(|corner| corner.truncate()),
                position.truncate(),
            )
    }

    /// Returns a random spot in the district that people can walk to, by rejection sampling.
    /// Returns `None` if a limited number of tries finds none.
    pub fn random_spot(&self, world: &World, random: &mut Random) -> Option<Vec3> {
        let [low, high] = self.bounds;
        (0..MAX_SPOT_TRIES).find_map(|_| {
            let drawn = Vec3::new(
                random.between(low.x, high.x),
                random.between(low.y, high.y),
                self.outline[0].z,
            );
            let ground =
                Terrain::new(&world.ground).standing_room(drawn, world.settings.walking.radius);
            let spot = ground.unwrap_or_else(|| {
                let edge = world.navigation.nearest(drawn).edge;
                world.ground.follow_slope(edge.random_spot(random))
            });
            (self.contains(spot) && world.is_reachable(spot)).then_some(spot)
        })
    }
}

impl Districts {
    pub(crate) fn new(settings: &Settings) -> Self {
        let area = |(name, district): (&Name, &District)| DistrictArea {
            name: name.clone(),
            outline: district.outline.clone(),
            bounds: geometry::bounds(district.outline.iter().map(|corner| corner.truncate()), 0.0),
        };
        Self(settings.district.iter().map(area).collect())
    }

    /// Returns the districts, sorted by name.
    pub fn all(&self) -> &[DistrictArea] {
        &self.0
    }

    /// Returns the district with this name.
    pub fn named(&self, name: &str) -> Option<&DistrictArea> {
        self.0.binary_search_by(|area| (*area.name).cmp(name)).ok().map(|at| &self.0[at])
    }

    /// Returns the district that contains a position.
    pub fn at(&self, position: Vec3) -> Option<&DistrictArea> {
        self.0.iter().find(|area| area.contains(position))
    }
}
