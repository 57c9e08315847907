//! The one rule that decides which of two claims goes first, or whether a walker or a vehicle does.

use std::cmp::Ordering;

use townsfolk_content::TrafficSettings;

use super::protocol::{PathClaim, Standing};
use crate::network::RightOfWay;

/// Returns how many steps a claim has been raised above the right of way. It rises by one for every
/// `traffic.push_in_after` seconds of waiting, and a siren is above them all.
pub fn urgency(claim: &PathClaim, rules: &TrafficSettings) -> u32 {
    match claim.standing {
        Standing::Siren | Standing::Inherited(_) => u32::MAX,
        _ => steps(claim.waited, rules),
    }
}

fn steps(waited: f32, rules: &TrafficSettings) -> u32 {
    (waited / rules.push_in_after) as u32
}

/// Orders two road users by their urgencies, and then by the right of way that the first has over
/// the second. The one that goes first is less.
fn precedence([one, other]: [u32; 2], right_of_way: RightOfWay) -> Ordering {
    other.cmp(&one).then(RightOfWay::Equal.cmp(&right_of_way))
}

/// Whether a walker who has waited so many seconds goes before a vehicle of this urgency.
pub fn walker_goes_first(
    waited: f32,
    right_of_way: RightOfWay,
    urgency: u32,
    rules: &TrafficSettings,
) -> bool {
    precedence([steps(waited, rules), urgency], right_of_way).is_lt()
}

/// Orders two claims so that the one that goes first is less: by urgency, then by the right of way
/// that `one` has over `other`, then by which has waited longer or is nearer, and last by id.
pub fn order(
    one: &PathClaim,
    other: &PathClaim,
    right_of_way: RightOfWay,
    rules: &TrafficSettings,
) -> Ordering {
    let inherited = |it: &PathClaim| match it.standing {
        Standing::Inherited(tick) => tick.0,
        _ => u64::MAX,
    };
    (inherited(one).cmp(&inherited(other)))
        .then(precedence([one, other].map(|it| urgency(it, rules)), right_of_way))
        .then(other.waited.total_cmp(&one.waited))
        .then(one.via[0].1.total_cmp(&other.via[0].1))
        .then(one.vehicle.cmp(&other.vehicle))
}
