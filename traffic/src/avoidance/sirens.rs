//! Decides whether a driver makes room for a siren.

use crate::{kinematics::Ego, shared::Surroundings};

/// The metres within which a driver makes room for a siren that comes from behind, and from ahead.
const SIREN_RANGE: [f32; 2] = [50.0, 30.0];
/// The metres to either side of a siren's line, and above and below it, within which it is heeded.
const SIREN_BAND: [f32; 2] = [6.0, 3.0];

/// Whether a vehicle with a siren is coming towards this one, from behind or from ahead.
#[inline]
pub fn is_siren_coming(ego: &Ego, around: &Surroundings) -> bool {
    // A driver who is fleeing, or in any other haste, makes room for nobody.
    if around.occupancy.noticeable.is_empty() || ego.has_siren || ego.style.haste > 1.0 {
        return false;
    }
    around.occupancy.noticeable().filter(|it| it.notice.has_siren).any(|siren| {
        let apart = ego.kinematics.position - siren.position;
        let is_oncoming = siren.facing.dot(ego.kinematics.facing) <= 0.0;
        (-ego.length..SIREN_RANGE[usize::from(is_oncoming)])
            .contains(&apart.truncate().dot(siren.facing))
            && apart.truncate().perp_dot(siren.facing).abs() < SIREN_BAND[0]
            && apart.z.abs() < SIREN_BAND[1]
    })
}
