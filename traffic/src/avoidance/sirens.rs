//! Decides whether a driver makes room for a siren, or clears the way ahead of it.

use crate::{kinematics::Ego, occupancy::Presence, path::Path, shared::Surroundings};

/// The metres within which a driver makes room for a siren that comes from behind, and from ahead.
const SIREN_RANGE: [f32; 2] = [50.0, 30.0];
/// The metres to either side of a siren's line, and above and below it, within which it is heeded.
const SIREN_BAND: [f32; 2] = [6.0, 3.0];
/// Others stop making room for a siren once it has stood for this many seconds, since they may be
/// what holds it up.
const SIREN_IN_VAIN: f32 = 3.0;
/// The metres from a siren within which the queues on its route clear the way.
const CLEARING_RANGE: f32 = 200.0;

/// Whether a vehicle with a siren is coming towards this one, from behind or from ahead.
#[inline]
pub fn is_siren_coming(ego: &Ego, around: &Surroundings) -> bool {
    // A driver who is fleeing, or in any other haste, makes room for nobody.
    if !around.occupancy.has_sirens() || ego.has_siren || ego.style.haste > 1.0 {
        return false;
    }
    let is_heeded = |it: &&Presence| around.seconds_since(it.stands_since) < SIREN_IN_VAIN;
    around.occupancy.sirens().filter(is_heeded).any(|siren| {
        let apart = ego.kinematics.position - siren.position;
        let is_oncoming = siren.facing.dot(ego.kinematics.facing) <= 0.0;
        (-ego.length..SIREN_RANGE[usize::from(is_oncoming)])
            .contains(&apart.truncate().dot(siren.facing))
            && apart.truncate().perp_dot(siren.facing).abs() < SIREN_BAND[0]
            && apart.z.abs() < SIREN_BAND[1]
    })
}

/// Whether a vehicle with a siren has yet to drive over the link on which this one waits.
#[inline]
pub fn holds_up_a_siren(path: &Path, ego: &Ego, around: &Surroundings) -> bool {
    let link = path.resting_link();
    around.occupancy.sirens().any(|siren| {
        let is_behind = siren.edge() != path.edge() || siren.rear < path.along();
        is_behind
            && ego.style.haste <= 1.0
            && siren.route.contains(&link)
            && siren.position.distance(ego.kinematics.position) < CLEARING_RANGE
    })
}
