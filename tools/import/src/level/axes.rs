//! Converts a level file's axes and unit to the world's, and undoes each engine's export.

use glam::{Mat4, Vec3, Vec4};

use crate::Options;

/// The axis that points up in a level file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Axis {
    X,
    /// The default. glTF prescribes it, and most OBJ files use it.
    #[default]
    Y,
    Z,
}

/// The editor that exported a level. Each writes y up by default.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Engine {
    /// Its exporters negate x.
    Unity,
    /// Its exporters swap y and z. They write metres in glTF, and centimetres in OBJ.
    Unreal,
    /// Its axes are those of glTF.
    Godot,
    /// Its exporters write (x, y, z) as (x, z, -y).
    Blender,
}

/// Returns the transform from a file's axes and units to the world's. It rotates and scales, and
/// never mirrors.
pub fn to_world(options: &Options) -> Mat4 {
    let [x, y, z] = match (options.from, options.up.unwrap_or_default()) {
        (Some(Engine::Unity), _) => [Vec4::NEG_X, Vec4::Z, Vec4::Y],
        (Some(Engine::Unreal), _) => [Vec4::Y, Vec4::Z, Vec4::X],
        (_, Axis::X) => [Vec4::Z, Vec4::X, Vec4::Y],
        (_, Axis::Y) => [Vec4::X, Vec4::Z, Vec4::NEG_Y],
        (_, Axis::Z) => [Vec4::X, Vec4::Y, Vec4::Z],
    }
    .map(|axis| axis * options.unit.unwrap_or(1.0));
    Mat4::from_cols(x, y, z, Vec4::W)
}

/// Returns the direction that a glTF node faces, in its own axes. It is the editor's forward
/// direction: +z in Unity, +x in Unreal, -z in Godot and -y in Blender.
pub fn node_front(options: &Options) -> Vec3 {
    match (options.from, options.up) {
        (Some(Engine::Unreal), _) => Vec3::X,
        (Some(Engine::Godot), _) => Vec3::NEG_Z,
        (_, Some(Axis::Z)) => Vec3::NEG_Y,
        _ => Vec3::Z,
    }
}
