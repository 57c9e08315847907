//! The running counts that frames show and the audit checks.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// Declares [`Totals`] with these counters, and the addition of two of them.
macro_rules! totals {
    ($($(#[$doc:meta])+ $name:ident,)+) => {
        /// Running counts of what has happened since the town began.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub struct Totals {
            $($(#[$doc])+ pub $name: u64,)+
        }

        #[doc(hidden)]
        impl AddAssign for Totals {
            fn add_assign(&mut self, more: Self) {
                $(self.$name += more.$name;)+
            }
        }
    };
}

totals! {
    /// The messages that were sent. Each is later counted as delivered, merged, dropped or dead.
    sent,
    /// The messages that reached a handler.
    delivered,
    /// The intent revisions that were replaced by a newer one before delivery.
    merged,
    /// The interrupts and notes that exceeded their recipient's capacity or their sender's
    /// allowance.
    dropped,
    /// The messages for an agent that was gone, unloaded or waiting for its restart.
    dead,
    /// The claims that were granted.
    claims_granted,
    /// The grants that have ended.
    claims_ended,
    /// The tasks that were started.
    tasks_started,
    /// The tasks that have ended.
    tasks_ended,
    /// The restarts of agents.
    restarts,
    /// The quarantines of agents.
    quarantines,
    /// The moves of agents from one region to another.
    hand_offs,
    /// The walks that reached their target.
    trips_walked,
    /// The drives that reached their destination.
    trips_driven,
    /// The walks and drives that found no route or got stuck, plus the times that someone gave up
    /// queuing at a link.
    trips_failed,
    /// The part of `trips_failed` that were drives.
    drives_failed,
    /// The people who were moved because their ground was removed with a chunk, plus the vehicles
    /// that were removed from jams.
    rescues,
    /// The rings of vehicles that waited for each other.
    gridlocks,
    /// The times that a vehicle changed lanes to pass a hold-up.
    lane_changes,
    /// The times that a vehicle took another route because its own was full.
    reroutes,
    /// The times that a vehicle entered a junction with no room beyond it, or edged past someone.
    squeezes,
    /// The arrivals at a routine's venue on foot.
    #[serde(default)]
    arrivals_on_foot,
    /// Those by bus.
    #[serde(default)]
    arrivals_by_bus,
    /// Those by car.
    #[serde(default)]
    arrivals_by_car,
    /// The sight lines that were tested, either by the town or by the game.
    sight_lines,
}
