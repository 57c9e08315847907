//! The data that Townsfolk's actors exchange: ids, time, tags, and one module for each message
//! protocol.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`. It
//! holds plain serialisable data, and knows nothing of the world or of who handles a message. The
//! folders group the modules by subject, and every module is exported from the crate's root.

/// Marks types as actix messages. No message has a return value: a reply is a separate message.
macro_rules! messages {
    ($($message:ty),+) => {
        $(
            #[doc(hidden)]
            impl actix::Message for $message {
                type Result = ();
            }
        )+
    };
}

pub mod city_request;
mod claims;
mod common;
pub mod fault;
mod host;
pub mod mail;
mod movement;
pub mod static_name;
mod tasks;
mod threats;
mod vehicles;

pub use claims::{claim, ecology, grant_table, token};
pub use common::{calendar, cause, id, name, random, tag, time};
pub use host::{agent_command, event, identity, reason, request};
pub use movement::{impact, intent, motion};
pub use tasks::{channel, contact, note, order, routine};
pub use threats::{alert, combat, interrupt, perception};
pub use vehicles::{crew, driving, vehicle};

pub use cause::{Cause, Ticket};
pub use id::{AgentId, AgentKind, Generational, ObserverId, PlaceId, RegionId};
pub use name::Name;
pub use random::Random;
pub use tag::Tag;
pub use time::{Tick, TimeOfDay};
