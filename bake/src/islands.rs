//! Finds the islands of baked ground on which nobody belongs: rooftops, and floors inside props.
//!
//! They stay in the world, because a ladder may lead there or the game may put someone there.

use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk_world::disjoint_sets::DisjointSets;

use crate::{BakeOptions, Columns, Triangle, normal};

/// An island is large if it has this share of the largest island's area.
const LARGE_SHARE: f32 = 0.8;

/// The nearest thing above a spot on the ground.
#[derive(Clone, Copy, PartialEq)]
enum Overhead {
    Sky,
    /// A triangle that faces down.
    Ceiling,
    /// The back of a triangle that faces up, as seen from inside a prop.
    BackFace,
}

/// The areas of one connected piece of ground, in square metres.
#[derive(Clone, Copy, Default)]
struct Island {
    area: f32,
    /// The part that lies under a back face.
    enclosed: f32,
    /// The part that is open to the sky, and lies over a floor that has a ceiling.
    over_a_room: f32,
    /// The part that is open to the sky, and lies over a floor inside a prop.
    over_a_prop: f32,
}

/// Returns the ground on which people belong, and the rest.
pub fn split_off_rooftops(
    ground: &[Triangle],
    level: &Columns,
    options: &BakeOptions,
) -> (Vec<Triangle>, Vec<Triangle>) {
    let labels = island_labels(ground, options);
    let islands = measure(ground, &labels, level, options);
    let largest = islands.iter().map(|island| island.area).fold(0.0, f32::max);
    // A large island may be a storey whose floor has no underside, and not a prop at all.
    let is_cut_off = |Island { area, enclosed, over_a_room, over_a_prop }: Island| {
        over_a_room > area / 2.0
            || enclosed + over_a_prop > area / 2.0 && area < LARGE_SHARE * largest
    };
    let part = |wanted: bool| {
        let labelled = ground.iter().zip(&labels);
        let kept = labelled.filter(|(_, label)| is_cut_off(islands[**label]) == wanted);
        kept.map(|(triangle, _)| *triangle).collect()
    };
    (part(false), part(true))
}

/// Labels each triangle with the index of one triangle of its island. Triangles are connected if
/// they have a corner on the same voxel column at about the same height.
fn island_labels(ground: &[Triangle], options: &BakeOptions) -> Vec<usize> {
    let mut sets = DisjointSets::new(ground.len());
    let mut corners = FxHashMap::<_, Vec<(f32, usize)>>::default();
    for (index, triangle) in ground.iter().enumerate() {
        for corner in triangle {
            let column = (corner.truncate() / options.cell).round().as_ivec2();
            let stack = corners.entry(column).or_default();
            match stack.iter().find(|(height, _)| (height - corner.z).abs() < options.height / 2.0)
            {
                Some(&(_, other)) => sets.join(index, other),
                None => stack.push((corner.z, index)),
            }
        }
    }
    (0..ground.len()).map(|index| sets.find(index)).collect()
}

/// Returns the islands by their labels. Each triangle is judged at its middle.
fn measure(
    ground: &[Triangle],
    labels: &[usize],
    level: &Columns,
    options: &BakeOptions,
) -> Vec<Island> {
    let floors = Columns::new(ground);
    let mut islands = vec![Island::default(); ground.len()];
    for (&triangle, &label) in ground.iter().zip(labels) {
        let middle = triangle.iter().sum::<Vec3>() / 3.0;
        let area = normal(triangle).z.abs() / 2.0;
        let heights = floors.at(middle.truncate()).map(|(_, height)| height);
        let below = heights.filter(|height| middle.z - height > options.height / 2.0);
        let below = below.reduce(f32::max).map(|z| overhead(middle.with_z(z), level, options));
        let island = &mut islands[label];
        island.area += area;
        match (overhead(middle, level, options), below) {
            (Overhead::BackFace, _) => island.enclosed += area,
            (Overhead::Sky, Some(Overhead::Ceiling)) => island.over_a_room += area,
            (Overhead::Sky, Some(Overhead::BackFace)) => island.over_a_prop += area,
            _ => {}
        }
    }
    islands
}

fn overhead(spot: Vec3, level: &Columns, options: &BakeOptions) -> Overhead {
    let above = level.at(spot.truncate()).filter(|(_, z)| z - spot.z > options.height / 2.0);
    let facing = above.map(|(index, height)| (height, normal(level.triangles[index]).z));
    // Of the two sides of a sheet, the one that faces down is the nearer.
    match facing.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))) {
        None => Overhead::Sky,
        Some((_, ..0.0)) => Overhead::Ceiling,
        Some(_) => Overhead::BackFace,
    }
}
