//! The reasons that events give. Each has a fixed word, by which the public API and JSON show it.

use serde::{Deserialize, Serialize};

/// Declares an enum of reasons, with the word for each.
macro_rules! reasons {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            /// The word that the game sees.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }
    };
}

reasons! {
    /// Why an agent was spawned.
    SpawnReason {
        /// The agent is a passer-by, or a vehicle of the ambient traffic.
        Ambient = "ambient",
        /// The game asked for the agent.
        Host = "host",
        /// The agent is in the world's `person` list.
        Authored = "authored",
        /// The agent is one of the generated residents.
        Resident = "resident",
        /// A district's spawn rule asked for the agent.
        Rule = "rule",
        /// A place asked for the agent, to fill one of its scenario points.
        Scenario = "scenario",
        /// The agent is the cluster of a place.
        Place = "place",
        /// The agent is an alert proxy, or the commons, which owns cover and attack tokens.
        Service = "service",
        /// The agent is a vehicle that a person needs for a trip.
        Fetched = "fetched",
        /// The person was a stand-in in a vehicle.
        Crew = "crew",
        /// The agent is one of the cars that line the streets.
        Parked = "parked",
        /// The agent is a bus on its line, or a police vehicle that has been sent after a culprit.
        Dispatched = "dispatched",
    }
}

reasons! {
    /// Why an agent was removed.
    DespawnReason {
        /// The game asked for the removal.
        Host = "host",
        /// A population budget has no room for the agent.
        OverBudget = "over_budget",
        /// The agent was removed to make room for someone whom a place needs.
        Recycled = "recycled",
        /// The person has lain dead for `health.corpse` seconds.
        Dead = "dead",
        /// The agent's region was unloaded, and the agent is not one that is kept as a record.
        Unloaded = "unloaded",
        /// The agent failed too often.
        Quarantined = "quarantined",
        /// The agent's place is no longer in the world.
        Removed = "removed",
        /// The agent is an alert proxy that has no member left.
        Closed = "closed",
        /// The agent is a vehicle at the root of a traffic jam.
        Jammed = "jammed",
        /// The agent is a vehicle that nobody needs any more.
        Abandoned = "abandoned",
        /// The person has become a stand-in again, or was in the crew of a vehicle that has been removed.
        Crew = "crew",
    }
}

reasons! {
    /// Why a quest's override of a routine ended.
    OverrideEnd {
        /// The override's time ran out.
        Expired = "expired",
        /// The person died.
        Died = "died",
        /// The game ended the override.
        Host = "host",
    }
}

reasons! {
    /// Why a wanted level changed.
    WantedReason {
        /// The police heard of a crime.
        Crime = "crime",
        /// The police boxed the culprit in.
        Contained = "contained",
        /// An officer arrested the culprit.
        Arrested = "arrested",
        /// The game set the level.
        Host = "host",
        /// The police gave up.
        Lapsed = "lapsed",
        /// The culprit submitted, or the game pardoned it.
        Pardoned = "pardoned",
        /// The culprit died.
        Died = "died",
        /// The culprit was removed.
        Despawned = "despawned",
    }
}

reasons! {
    /// Why an alert proxy gave up its target.
    AlertEnd {
        /// The proxy's last member calmed down.
        Calmed = "calmed",
        /// The proxy's members moved to another proxy.
        Merged = "merged",
        /// The proxy switched to another target.
        Switched = "switched",
    }
}

reasons! {
    /// Why the game no longer moves a body.
    BodyReturn {
        /// The game gave the body back.
        Host = "host",
        /// The game neither reported the body's pose nor answered its request to move.
        HostSilent = "host_silent",
        /// The agent was removed.
        Despawned = "despawned",
    }
}

reasons! {
    /// Why a mission's lease on a person ended.
    LeaseEnd {
        /// The mission ended the lease.
        HandedBack = "handed_back",
        /// The mission did not renew the lease in time.
        Expired = "expired",
        /// A mission with a higher priority took the person.
        Preempted = "preempted",
        /// The person died.
        Died = "died",
        /// The person was removed.
        Despawned = "despawned",
    }
}
