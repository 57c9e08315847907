//! Tells raw level geometry from a navigation mesh that is already baked.
//!
//! A navigation mesh has steep triangles too, at steps and as slivers, so slope alone does not
//! tell. What it never has is an upright edge, a steep face that stands on another face, or a face
//! that turns its back on another.

use glam::Vec3;
use rustc_hash::FxHashSet;
use townsfolk::tooling::Columns;

use super::floors::{middle, normal};

/// An edge is upright if it leans by less than this many metres for each metre of its height.
const MAX_LEAN: f32 = 0.02;
/// Differences in height of up to this many metres are ignored.
const MIN_HEIGHT: f32 = 0.1;
/// A face is steep above this many degrees. Engines bake slopes of up to about 45° by default.
const STEEP_DEGREES: f32 = 50.0;
/// Steep faces are cliffs if they make up this share of the area, and span `CLIFF_HEIGHT`.
const CLIFF_SHARE: f32 = 0.08;
/// A height in metres that no step of a navigation mesh has.
const CLIFF_HEIGHT: f32 = 1.5;

type Triangle = [Vec3; 3];

/// Returns what shows that the triangles are raw geometry, or `None` if nothing does.
pub fn sign_of_raw_geometry(triangles: &[Triangle]) -> Option<&'static str> {
    let faces: Vec<_> = triangles.iter().copied().filter(|it| normal(*it) != Vec3::ZERO).collect();
    if faces.iter().any(has_upright_edge) {
        return Some("walls");
    }
    let columns = Columns::new(&faces);
    if faces.iter().any(|face| is_steep(face) && stands_on_another(face, &columns)) {
        Some("props")
    } else if has_ceiling(&columns) {
        Some("ceilings")
    } else {
        has_cliffs(&faces).then_some("cliffs")
    }
}

fn has_upright_edge(&[a, b, c]: &Triangle) -> bool {
    [b - a, c - b, a - c]
        .iter()
        .any(|edge| edge.z.abs() > MIN_HEIGHT && edge.truncate().length() < MAX_LEAN * edge.z.abs())
}

fn is_steep(face: &Triangle) -> bool {
    normal(*face).normalize_or_zero().z.abs() < STEEP_DEGREES.to_radians().cos()
}

/// Returns the lowest and the highest of some corners' heights.
fn height_range<'a>(corners: impl IntoIterator<Item = &'a Vec3>) -> [f32; 2] {
    let widen = |[low, high]: [f32; 2], corner: &Vec3| [low.min(corner.z), high.max(corner.z)];
    corners.into_iter().fold([f32::MAX, f32::MIN], widen)
}

/// Whether a gentle face, which is no neighbour of `face`, passes through or just under it.
fn stands_on_another(face: &Triangle, columns: &Columns) -> bool {
    let [low, high] = height_range(face);
    let is_its_base = |(index, height): (usize, f32)| {
        let other = &columns.triangles[index];
        (low - MIN_HEIGHT..high - MIN_HEIGHT).contains(&height)
            && !is_steep(other)
            && !other.iter().any(|corner| face.contains(corner))
    };
    columns.at(middle(*face).truncate()).any(is_its_base)
}

/// Whether a face that is turned down lies over one that is turned up. A sheet with two sides
/// counts as turned up.
fn has_ceiling(columns: &Columns) -> bool {
    let key = |face: &Triangle| {
        let mut corners = face.map(|corner| corner.to_array().map(f32::to_bits));
        corners.sort_unstable();
        corners
    };
    let gentle = columns.triangles.iter().filter(|face| !is_steep(face));
    let (up, down): (Vec<&Triangle>, Vec<_>) = gentle.partition(|face| normal(**face).z > 0.0);
    let up: FxHashSet<_> = up.into_iter().map(key).collect();
    down.into_iter().filter(|face| !up.contains(&key(face))).any(|face| {
        let middle = middle(*face);
        columns.at(middle.truncate()).any(|(index, height)| {
            middle.z - height > MIN_HEIGHT && up.contains(&key(&columns.triangles[index]))
        })
    })
}

fn has_cliffs(faces: &[Triangle]) -> bool {
    let area = |face: &Triangle| normal(*face).length();
    let steep = faces.iter().filter(|face| is_steep(face));
    let [low, high] = height_range(steep.clone().flatten());
    high - low > CLIFF_HEIGHT
        && steep.map(area).sum::<f32>() > CLIFF_SHARE * faces.iter().map(area).sum::<f32>()
}
