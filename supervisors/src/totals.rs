use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

macro_rules! totals {
    ($($(#[$doc:meta])+ $name:ident,)+) => {
        /// Counts since the town began.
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
    /// Messages sent. Each is later delivered, merged, dropped or dead.
    sent,
    /// Messages that reached a handler.
    delivered,
    /// Intent revisions that gave way to a newer one.
    merged,
    /// Interrupts and notes beyond a recipient's capacity or a sender's allowance.
    dropped,
    /// Messages for an agent that was gone, unloaded or waiting to restart.
    dead,
    /// Claims granted.
    claims_granted,
    /// Grants ended.
    claims_ended,
    /// Tasks started.
    tasks_started,
    /// Tasks ended.
    tasks_ended,
    /// Agents restarted.
    restarts,
    /// Agents quarantined.
    quarantines,
    /// Agents handed from one region to another.
    hand_offs,
    /// Walks that reached their target.
    trips_walked,
    /// Drives that reached their destination.
    trips_driven,
    /// Walks and drives that found no route or got stuck, and queues at a link that were given up.
    trips_failed,
    /// Those of them that were drives.
    drives_failed,
    /// People who were put on other ground, because theirs went with a chunk; and vehicles removed from jams.
    rescues,
    /// Rings of vehicles that waited on each other.
    gridlocks,
    /// Vehicles that went round a hold-up by another lane.
    lane_changes,
    /// Vehicles that took another way, because theirs was full.
    reroutes,
    /// Vehicles that entered a junction with no room beyond, or edged past someone.
    squeezes,
    /// Lines of sight that were tested, or that the host was asked about.
    sight_lines,
}
