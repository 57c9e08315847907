//! Turns a game's level, exported as glTF or OBJ, into a world.

mod axes;
mod floors;
pub mod gltf;
mod ground;
mod kind;
pub mod obj;

pub use axes::{Axis, Engine};
pub use ground::LevelKind;

use glam::{Mat4, Vec3};
use townsfolk::{
    PlaceSpec, WorldBuilder,
    layout::{Layout, MeshDef},
    tooling,
};

use self::axes::to_world;
use crate::{Import, Options, Summary, people_for};

/// The maximum number of triangles in a level. The navigation mesh of a large open world has a few
/// hundred thousand.
const MAX_TRIANGLES: usize = 4_000_000;
/// The maximum distance from the origin along any axis, in metres.
const EXTENT: f32 = 32_000.0;

/// With more square metres of floor than this, a mesh is more likely to be in centimetres than in
/// metres.
const LARGE_FLOOR: f32 = 1e6;

/// The contents of a level file, converted to the world's axes and to metres.
#[derive(Default)]
pub struct LevelScene {
    /// The raw geometry or the navigation mesh. Each triangle is anticlockwise from its front.
    triangles: Vec<[Vec3; 3]>,
    /// The links and occluders from marker nodes.
    layout: Layout,
    places: Vec<PlaceSpec>,
    summary: Summary,
}

/// Transforms a point and rounds it to the millimetre. A point outside the world's extent is
/// refused.
fn world_position(transform: Mat4, point: Vec3) -> Result<Vec3, String> {
    match transform.transform_point3(point) {
        at if !at.is_finite() => Err("a position is not a finite number".into()),
        at if at.abs().max_element() > EXTENT => Err(format!(
            "a position is over {EXTENT} m from the origin; if it is not in metres, give --unit"
        )),
        at => Ok((at * 1000.0).round() / 1000.0 + 0.0),
    }
}

fn too_many_triangles() -> String {
    format!(
        "it has over {MAX_TRIANGLES} triangles; export the collision geometry or the navigation mesh alone"
    )
}

/// Returns a mesh's area, in square metres.
fn floor_area(mesh: &MeshDef) -> f32 {
    let corners = |triangle: &[u32; 3]| triangle.map(|index| mesh.vertices[index as usize]);
    mesh.triangles.iter().map(|it| floors::normal(corners(it)).length() / 2.0).sum()
}

/// Builds the floors of a level, and makes a world of them and the level's markers.
pub fn import(scene: LevelScene, options: &Options) -> Result<Import, String> {
    let LevelScene { triangles, mut layout, places, mut summary } = scene;
    layout.append(ground::build(triangles, options, &mut summary)?);
    summary.made.count("places", places.len());
    summary.made.count("links", layout.link.len());
    summary.made.count("occluders", layout.obstacle.len());
    let up = options.up.unwrap_or_default();
    let unit = options.unit.unwrap_or(1.0);
    let area = layout.mesh.iter().map(floor_area).sum::<f32>();
    summary
        .notes
        .push(format!("With {up:?} up and units of {unit} m, that is {area:.0} m² of floor."));
    if options.unit.is_none() && area > LARGE_FLOOR {
        let warning = "Warning: that is over 1 km². If the file is not in metres, give --unit.";
        summary.notes.push(warning.into());
    }
    let world = WorldBuilder::new().layout(layout).people(people_for(area));
    let mut world = places.into_iter().fold(world, WorldBuilder::place);
    let declared = tooling::declare_unknown(&mut world);
    if !declared.is_empty() {
        summary
            .notes
            .push(format!("Declared for the level, with plain values: {}.", declared.join(", ")));
    }
    Ok(Import { world, origin: None, summary })
}
