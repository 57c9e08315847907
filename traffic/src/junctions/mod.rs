//! Junction groups: the actors that grant ways through junctions and narrow places.
//!
//! `protocol` has the messages, and `actor` answers them, by the rule in `priority` and the model
//! in `gap_acceptance`. `actuation` fits the lights to the traffic, and `ledger` records the
//! grants.

mod actor;
mod actuation;
mod gap_acceptance;
mod ledger;
mod priority;
mod protocol;

pub use self::{
    actor::{JunctionActor, JunctionContext},
    gap_acceptance::travel_time,
    ledger::JunctionLedger,
    priority::{order, walker_goes_first},
    protocol::{Answer, CrossingCall, Decision, GiveWay, PathClaim, PathRelease, Standing},
};
