//! An index of the vehicles in and round one region, which is filled afresh in each tick.

use glam::{UVec2, Vec2, Vec3};
use townsfolk_content::geometry;

use crate::{
    bodies::{Bodies, MoveContext, SolidVehicle},
    lod::tier::Tier,
    outline::VehicleOutline,
};

/// The most metres from a vehicle's centre to its outline.
const MAX_EXTENT: f32 = 10.2;

/// A vehicle *sweeps* the ground that it will reach within this many seconds.
const SWEEP_SECONDS: f32 = 1.0;

/// The most metres that a vehicle sweeps.
const MAX_SWEEP: f32 = 6.0;

/// The cells on each side of the mask. A row of them is one `u64`.
const CELLS: usize = 64;

/// The mask covers this many metres round what each vehicle sweeps, which is enough for a person.
const MASK_MARGIN: f32 = 0.7;

/// Returns a vehicle's outline, drawn out over the ground that it sweeps.
pub(super) fn swept_outline(vehicle: &SolidVehicle) -> VehicleOutline {
    let sweep = (vehicle.speed * SWEEP_SECONDS).clamp(-MAX_SWEEP, MAX_SWEEP);
    let mut outline = vehicle.outline;
    outline.middle = outline.point(sweep / 2.0, 0.0);
    outline.half.x += sweep.abs() / 2.0;
    outline
}

/// The vehicles in and round one region.
#[derive(Default)]
pub(in crate::bodies) struct NearbyVehicles {
    /// Sorted from west to east.
    all: Vec<SolidVehicle>,
    /// One bit for each cell in which a vehicle is or that it sweeps. It spares most walkers a search.
    mask: Vec<u64>,
    south_west: Vec2,
    cells_per_metre: Vec2,
}

impl NearbyVehicles {
    /// Lists the vehicles within `margin` metres of the region, or none if no body there can be seen.
    pub fn refill(&mut self, bodies: &Bodies, margin: f32, context: &MoveContext) {
        self.all.clear();
        if bodies.tier_counts()[..=Tier::Mid as usize] == [0; 2] {
            return;
        }
        let bounds = geometry::grown(context.world.regions.bounds(context.region), margin);
        context.vehicles.list_within(bounds, context.now, &mut self.all);
        self.all.sort_unstable_by(|a, b| {
            let [a, b] = [a, b].map(|it| it.outline.middle);
            a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z))
        });
        self.south_west = bounds[0];
        self.cells_per_metre = CELLS as f32 / (bounds[1] - bounds[0]);
        self.mask.clear();
        self.mask.resize(CELLS, 0);
        for index in 0..self.all.len() {
            let outline = swept_outline(&self.all[index]).grown(MASK_MARGIN);
            let reach = Vec2::new(outline.extent(Vec2::X), outline.extent(Vec2::Y));
            let [low, high] = [-reach, reach].map(|it| self.cell(outline.middle.truncate() + it));
            let columns = (u64::MAX << low.x) & (u64::MAX >> (CELLS as u32 - 1 - high.x));
            self.mask[low.y as usize..=high.y as usize].iter_mut().for_each(|row| *row |= columns);
        }
    }

    /// Returns the cell that is nearest to a position.
    #[inline]
    fn cell(&self, position: Vec2) -> UVec2 {
        let cell = ((position - self.south_west) * self.cells_per_metre).as_uvec2();
        cell.min(UVec2::splat(CELLS as u32 - 1))
    }

    pub fn all(&self) -> &[SolidVehicle] {
        &self.all
    }

    /// Returns the vehicles that may be within `reach` metres of a position, or may sweep ground that is.
    #[inline]
    pub fn sweeping(
        &self,
        position: Vec3,
        reach: f32,
    ) -> Option<impl Iterator<Item = &SolidVehicle>> {
        let is_marked = |cell: UVec2| self.mask[cell.y as usize] >> cell.x & 1 == 1;
        (!self.all.is_empty() && (reach > MASK_MARGIN || is_marked(self.cell(position.truncate()))))
            .then(|| self.around(position, reach + MAX_SWEEP))
    }

    /// Returns the vehicles whose outlines may be within `reach` metres of a position.
    #[inline]
    pub fn around(&self, position: Vec3, reach: f32) -> impl Iterator<Item = &SolidVehicle> {
        let first =
            self.all.partition_point(|it| it.outline.middle.x < position.x - reach - MAX_EXTENT);
        let strip = self.all[first..].iter();
        strip.take_while(move |it| it.outline.middle.x <= position.x + reach + MAX_EXTENT).filter(
            move |it| {
                let most = reach + it.outline.half.element_sum();
                it.outline.middle.distance_squared(position) <= most * most
            },
        )
    }
}
