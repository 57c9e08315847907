//! Mail between agents: the envelope, an enum of messages for each kind of recipient, and the rules
//! for a full mailbox.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    AgentId, Cause, Ticket,
    agent_command::{AgentCommand, AgentCommandEnvelope},
    alert::{AlertNews, Briefing},
    claim::{Claim, Evict, Grant, Occupy, Refusal, Regrant, Release, Revoke},
    combat::{Attack, Wounded},
    contact::{Invite, Locate, Located, Observe, Observed},
    crew::SetCrew,
    ecology::{Activate, Call, Review, Supplied, Volunteer},
    fault::Fault,
    id::HOST,
    impact::{FlightReport, RunOver},
    intent::MoveReport,
    interrupt::Interrupt,
    note::Note,
    perception::{Expose, Perceived, Testimony},
    token::ClaimToken,
    vehicle::{
        Crashed, DoorOpened, Driven, Hailed, Halted, HoldUp, Intended, Jolt, LetMeOut, OccupantHit,
        OpenDoor, Oust, TakeWheel,
    },
};

/// One message, with its recipient, its sender and its cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Envelope {
    pub to: AgentId,
    pub from: AgentId,
    pub cause: Cause,
    pub mail: Mail,
}

impl Envelope {
    /// The ticket of the host's command, if this envelope carries one.
    #[inline]
    pub fn command(&self) -> Option<Ticket> {
        let is_command = self.from == HOST
            && matches!(
                self.mail,
                Mail::Host(_)
                    | Mail::Npc(NpcMail::Note(_))
                    | Mail::Cluster(ClusterMail::Evict(_))
                    | Mail::Vehicle(VehicleMail::TakeWheel(_))
            );
        self.cause.ticket().filter(|_| is_command)
    }

    /// Builds a reply from this envelope's recipient to its sender, with the same cause.
    pub fn reply(&self, mail: impl Into<Mail>) -> Self {
        Self { to: self.from, from: self.to, cause: self.cause, mail: mail.into() }
    }
}

/// Any message that an agent can receive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Mail {
    Npc(NpcMail),
    Cluster(ClusterMail),
    Vehicle(VehicleMail),
    /// A command from the host, to any kind of agent.
    Host(Arc<AgentCommandEnvelope>),
    Alert(Arc<AlertNews>),
    Fault(Fault),
}

/// Declares the enum of one kind of recipient's mail, with a variant and a conversion for each
/// message. The name of a message's type is also its name in traces and metrics, so users see it.
macro_rules! mail {
    ($recipient:ident, $kind:ident { $($message:ident),+ }) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum $kind {
            $($message($message)),+
        }

        impl $kind {
            fn name(&self) -> &'static str {
                match self {
                    $(Self::$message(_) => stringify!($message)),+
                }
            }
        }

        $(
            #[doc(hidden)]
            impl From<$message> for Mail {
                #[inline]
                fn from(message: $message) -> Self {
                    Self::$recipient($kind::$message(message))
                }
            }
        )+
    };
}

mail!(
    Npc,
    NpcMail {
        Grant,
        Regrant,
        Refusal,
        Revoke,
        MoveReport,
        FlightReport,
        Interrupt,
        Note,
        Locate,
        Located,
        Invite,
        Call,
        Perceived,
        Briefing,
        Testimony,
        Expose,
        Attack,
        Wounded,
        Driven,
        Halted,
        RunOver,
        Jolt,
        DoorOpened,
        Observe,
        Observed
    }
);
mail!(
    Cluster,
    ClusterMail {
        Claim,
        Occupy,
        Release,
        Evict,
        Activate,
        Review,
        Volunteer,
        Supplied,
        ClaimToken
    }
);

mail!(
    Vehicle,
    VehicleMail {
        Intended,
        LetMeOut,
        OpenDoor,
        Oust,
        TakeWheel,
        Hailed,
        Crashed,
        HoldUp,
        SetCrew,
        OccupantHit
    }
);

/// What happens to a message when its recipient has more mail in one tick than its limit allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OverflowRule {
    /// The message is handled regardless. Its protocol limits how many there can be.
    AlwaysDeliver,
    /// The message waits for a later tick.
    Defer,
    /// Of these messages, only the one with the highest revision is handled.
    KeepNewest(u32),
    /// The messages with the greatest strength are handled, and the rest are dropped.
    KeepStrongest(f32),
    /// The first messages are handled, and the rest are dropped.
    KeepFirst,
}

impl Mail {
    #[inline]
    pub fn overflow_rule(&self) -> OverflowRule {
        match self {
            Self::Cluster(ClusterMail::Claim(_) | ClusterMail::ClaimToken(_)) => {
                OverflowRule::Defer
            }
            // Intents from a mission are never merged. Otherwise an intent from someone who does
            // not hold the lease could displace the mission's, and then be refused.
            Self::Host(envelope) => match **envelope {
                AgentCommandEnvelope { command: AgentCommand::Steer(intent), mission: None } => {
                    OverflowRule::KeepNewest(intent.revision)
                }
                _ => OverflowRule::AlwaysDeliver,
            },
            Self::Npc(NpcMail::Interrupt(interrupt)) => {
                OverflowRule::KeepStrongest(interrupt.strength)
            }
            Self::Npc(NpcMail::Perceived(percept)) => {
                OverflowRule::KeepStrongest(percept.threat_info.threat)
            }
            Self::Npc(
                NpcMail::Note(_) | NpcMail::Invite(_) | NpcMail::Call(_) | NpcMail::Testimony(_),
            ) => OverflowRule::KeepFirst,
            _ => OverflowRule::AlwaysDeliver,
        }
    }

    /// The message's name in traces and metrics.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Npc(mail) => mail.name(),
            Self::Cluster(mail) => mail.name(),
            Self::Vehicle(mail) => mail.name(),
            Self::Host(envelope) => envelope.command.name(),
            Self::Alert(news) => news.name(),
            Self::Fault(_) => "Fault",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The speed of delivery is limited by memory traffic. Put a larger message behind a pointer,
    /// and do not raise these sizes.
    #[test]
    fn mail_stays_small() {
        assert_eq!(size_of::<Mail>(), 24);
        assert_eq!(size_of::<Envelope>(), 48);
    }
}
