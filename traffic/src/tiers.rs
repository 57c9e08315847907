//! Chooses each vehicle's tier, within its sector's share of the near budget.

use serde::{Deserialize, Serialize};
use townsfolk_messages::{driving::Manoeuvre, vehicle::DriveGoal};
use townsfolk_world::lod::{
    observer::{self, Observer},
    tier::{self, Tier},
};

use crate::{events::TrafficEvent, outbox::Outbox, shared::Surroundings, vehicle::VehicleBody};

/// One sector's use of `traffic.near_budget`, as of its last review.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct NearDemand {
    /// How many of its vehicles would be near if the budget allowed.
    pub waiting: u32,
    /// How many more it may put in the near tier.
    pub allowance: u32,
}

/// Returns the tier that a vehicle's distance from the observers asks for.
pub fn tier_by_distance(body: &VehicleBody, observers: &[Observer], around: &Surroundings) -> Tier {
    let (position, _) = body.record.kinematics.at(around.now.previous());
    let tiers = &around.world.settings.tiers;
    match tier::at_distance(
        observer::lod_distance(position, observers, tiers),
        body.record.tier,
        tiers,
    ) {
        _ if body.record.is_hosted => Tier::Near,
        _ if !around.town.is_loaded(around.world.regions.at(position)) => Tier::Unloaded,
        Tier::Near if around.town.lacks_ground(position) => Tier::Mid,
        tier => tier,
    }
}

/// Gives a vehicle its tier. A vehicle that must now move at every tick is woken.
#[inline]
pub fn review(
    body: &mut VehicleBody,
    observers: &[Observer],
    demand: &mut NearDemand,
    around: &Surroundings,
    outbox: &mut Outbox,
) {
    let old = body.record.tier;
    let new = match tier_by_distance(body, observers, around) {
        tier if tier == old => return,
        Tier::Near if !body.record.is_hosted => match demand.allowance.checked_sub(1) {
            Some(left) => {
                demand.allowance = left;
                Tier::Near
            }
            None => {
                demand.waiting += 1;
                Tier::Mid
            }
        },
        // A manoeuvre is finished in its tier, but a stop may last for good.
        tier if tier > old && body.needs_every_tick(around.now) => {
            match body.record.drive_command.goal {
                DriveGoal::Manoeuvre(Manoeuvre::Stop, ..) => Tier::Mid,
                _ => old.min(Tier::Mid),
            }
        }
        tier => tier,
    };
    body.record.tier = new;
    if (old == Tier::Near) != (new == Tier::Near) {
        outbox.events.push((body.record.id, body.record.cause, TrafficEvent::CrossedNearTier));
    }
    if new <= Tier::Mid {
        body.wake(around.now, around.step);
    }
}
