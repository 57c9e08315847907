//! Reads the instances of a node that has the extension `EXT_mesh_gpu_instancing`.

use glam::{Mat4, Quat, Vec3};
use gltf::json::{Accessor, Index, Node};
use serde::Deserialize;

use super::{accessors::Accessors, document::malformed};

/// The accessors that hold one value for each instance. Each of them may be left out.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub struct Instances {
    translation: Option<Index<Accessor>>,
    rotation: Option<Index<Accessor>>,
    scale: Option<Index<Accessor>>,
}

impl Instances {
    /// Returns a node's instances, or `None` if it does not have the extension.
    pub fn of(node: &Node) -> Result<Option<Self>, String> {
        let extension =
            node.extensions.as_ref().and_then(|it| it.others.get("EXT_mesh_gpu_instancing"));
        extension.map(|it| Self::deserialize(&it["attributes"]).map_err(malformed)).transpose()
    }

    /// Returns the number of instances, without loading them.
    pub fn count(&self, accessors: &Accessors) -> Result<usize, String> {
        let present = [self.translation, self.rotation, self.scale].into_iter().flatten();
        let counts = present.map(|it| accessors.count(it)).collect::<Result<Vec<_>, _>>()?;
        match counts.windows(2).all(|pair| pair[0] == pair[1]) {
            true => Ok(counts.first().copied().unwrap_or(1)),
            false => {
                Err("its instances' translations, rotations and scales differ in number".into())
            }
        }
    }

    /// Returns the transform of each instance, which applies before the node's own.
    pub fn transforms(&self, accessors: &mut Accessors) -> Result<Vec<Mat4>, String> {
        let translations = self.translation.map(|it| accessors.positions(it)).transpose()?;
        let rotations = self.rotation.map(|it| accessors.rotations(it)).transpose()?;
        let scales = self.scale.map(|it| accessors.positions(it)).transpose()?;
        let transform = |index: usize| {
            Mat4::from_scale_rotation_translation(
                scales.as_ref().map_or(Vec3::ONE, |all| all[index]),
                rotations.as_ref().map_or(Quat::IDENTITY, |all| all[index]),
                translations.as_ref().map_or(Vec3::ZERO, |all| all[index]),
            )
        };
        Ok((0..self.count(accessors)?).map(transform).collect())
    }
}
