//! The kinds of agent that a region hosts, and the dispatch of each message to its handler.

mod slot;
mod table;

use actix::{Actor, Handler, Supervised};
use serde::{Deserialize, Serialize};
pub use slot::{AgentSlot, LifecycleState, MigratingAgent};
pub use table::AgentTable;
use townsfolk_actors::{
    alert::AlertProxy, cluster::Cluster, commons::Commons, npc::Npc, turn::TurnContext,
    vehicle::VehicleActor,
};
use townsfolk_messages::{
    AgentKind, Cause, Tick,
    alert::AlertNews,
    combat::AttackAttempt,
    impact::Blow,
    mail::{ClusterMail, Mail, NpcMail, VehicleMail},
    time::Wake,
};

/// An agent of any kind. People are by far the most common, so the other kinds are boxed.
#[derive(Serialize, Deserialize)]
pub enum Agent {
    Npc(Npc),
    Cluster(Box<Cluster>),
    Alert(Box<AlertProxy>),
    Commons(Box<Commons>),
    Vehicle(Box<VehicleActor>),
}

/// Evaluates the same expression for whichever kind of actor an [`Agent`] holds.
macro_rules! any_kind {
    ($agent:expr, $actor:ident => $body:expr) => {
        match $agent {
            Agent::Npc($actor) => $body,
            Agent::Cluster($actor) => $body,
            Agent::Alert($actor) => $body,
            Agent::Commons($actor) => $body,
            Agent::Vehicle($actor) => $body,
        }
    };
}

impl Agent {
    pub fn kind(&self) -> AgentKind {
        match self {
            Self::Npc(_) => AgentKind::Person,
            Self::Cluster(_) => AgentKind::Cluster,
            Self::Alert(_) => AgentKind::Alert,
            Self::Commons(_) => AgentKind::Commons,
            Self::Vehicle(_) => AgentKind::Vehicle,
        }
    }

    pub fn npc(&self) -> Option<&Npc> {
        if let Self::Npc(npc) = self { Some(npc) } else { None }
    }

    /// Returns when the agent's alarm is due. Only people have one.
    pub fn alarm(&self) -> Tick {
        self.npc().map_or(Tick::NEVER, |npc| npc.record.next_alarm())
    }

    /// Returns the cause of what the agent is doing now.
    pub fn cause(&self) -> Cause {
        self.npc().map_or_else(Cause::default, Npc::cause)
    }

    /// Whether this kind of agent has a handler for this mail.
    #[inline]
    pub fn accepts(&self, mail: &Mail) -> bool {
        match (self, mail) {
            (Self::Npc(_), Mail::Npc(_))
            | (Self::Alert(_), Mail::Alert(_))
            | (_, Mail::Fault(_)) => true,
            (Self::Cluster(_), Mail::Cluster(mail)) => !matches!(mail, ClusterMail::ClaimToken(_)),
            (Self::Vehicle(_), mail) => matches!(
                mail,
                Mail::Vehicle(_)
                    | Mail::Cluster(
                        ClusterMail::ClaimToken(_)
                            | ClusterMail::Occupy(_)
                            | ClusterMail::Release(_)
                    )
                    | Mail::Npc(
                        NpcMail::Driven(_)
                            | NpcMail::Interrupt(_)
                            | NpcMail::Located(_)
                            | NpcMail::Wounded(_)
                    )
            ),
            (Self::Commons(_), Mail::Cluster(mail)) => {
                matches!(mail, ClusterMail::ClaimToken(_) | ClusterMail::Release(_))
            }
            _ => false,
        }
    }

    /// Calls the agent's handler for mail that it [accepts](Self::accepts).
    #[inline]
    pub fn handle(&mut self, mail: &Mail, turn: &mut TurnContext) {
        match (self, mail) {
            (Self::Npc(npc), Mail::Npc(mail)) => match mail {
                NpcMail::Grant(message) => npc.handle(*message, turn),
                NpcMail::Refusal(message) => npc.handle(*message, turn),
                NpcMail::Revoke(message) => npc.handle(*message, turn),
                NpcMail::Regrant(message) => npc.handle(*message, turn),
                NpcMail::MoveReport(message) => npc.handle(*message, turn),
                NpcMail::Interrupt(message) => npc.handle(*message, turn),
                NpcMail::Note(message) => npc.handle(*message, turn),
                NpcMail::FlightReport(message) => npc.handle(*message, turn),
                NpcMail::Located(message) => npc.handle(*message, turn),
                NpcMail::Invite(message) => npc.handle(message.clone(), turn),
                NpcMail::Call(message) => npc.handle(*message, turn),
                NpcMail::Perceived(message) => npc.handle(**message, turn),
                NpcMail::Briefing(message) => npc.handle(**message, turn),
                NpcMail::Testimony(message) => npc.handle(**message, turn),
                NpcMail::Expose(message) => npc.handle(*message, turn),
                NpcMail::Attack(message) => npc.handle(AttackAttempt::clone(message), turn),
                NpcMail::Wounded(message) => npc.handle(*message, turn),
                NpcMail::Driven(message) => npc.handle(*message, turn),
                NpcMail::Halted(message) => npc.handle(*message, turn),
                NpcMail::RunOver(message) => npc.handle(Blow::clone(message), turn),
                NpcMail::Jolt(message) => npc.handle(message.clone(), turn),
                NpcMail::DoorOpened(message) => npc.handle(*message, turn),
                NpcMail::Observed(message) => npc.handle(message.clone(), turn),
                NpcMail::Locate(_) | NpcMail::Observe(_) => unreachable!("its region answers"),
            },
            (Self::Cluster(cluster), Mail::Cluster(mail)) => match *mail {
                ClusterMail::Claim(message) => cluster.handle(message, turn),
                ClusterMail::Occupy(message) => cluster.handle(message, turn),
                ClusterMail::Release(message) => cluster.handle(message, turn),
                ClusterMail::Evict(message) => cluster.handle(message, turn),
                ClusterMail::Activate(message) => cluster.handle(message, turn),
                ClusterMail::Review(message) => cluster.handle(message, turn),
                ClusterMail::Volunteer(message) => cluster.handle(message, turn),
                ClusterMail::Supplied(message) => cluster.handle(message, turn),
                ClusterMail::ClaimToken(_) => unreachable!("it is for the commons"),
            },
            (Self::Commons(commons), Mail::Cluster(ClusterMail::ClaimToken(message))) => {
                commons.handle(**message, turn)
            }
            (Self::Commons(commons), Mail::Cluster(ClusterMail::Release(message))) => {
                commons.handle(*message, turn)
            }
            (Self::Alert(alert), Mail::Alert(news)) => alert.handle(AlertNews::clone(news), turn),
            (agent, Mail::Fault(message)) => {
                any_kind!(agent, actor => actor.handle(*message, turn))
            }
            (Self::Vehicle(vehicle), mail) => match mail {
                Mail::Vehicle(VehicleMail::Intended(message)) => vehicle.handle(**message, turn),
                Mail::Vehicle(VehicleMail::LetMeOut(message)) => vehicle.handle(*message, turn),
                Mail::Vehicle(VehicleMail::OpenDoor(message)) => vehicle.handle(*message, turn),
                Mail::Vehicle(VehicleMail::Hailed(message)) => vehicle.handle(**message, turn),
                Mail::Vehicle(VehicleMail::Oust(message)) => vehicle.handle(*message, turn),
                Mail::Vehicle(VehicleMail::OccupantHit(message)) => vehicle.handle(*message, turn),
                Mail::Vehicle(VehicleMail::HoldUp(message)) => vehicle.handle(*message, turn),
                Mail::Vehicle(VehicleMail::SetCrew(message)) => {
                    vehicle.handle(message.clone(), turn)
                }
                Mail::Vehicle(VehicleMail::TakeWheel(message)) => vehicle.handle(*message, turn),
                Mail::Cluster(ClusterMail::ClaimToken(message)) => vehicle.handle(**message, turn),
                Mail::Cluster(ClusterMail::Occupy(message)) => vehicle.handle(*message, turn),
                Mail::Cluster(ClusterMail::Release(message)) => vehicle.handle(*message, turn),
                Mail::Npc(NpcMail::Driven(message)) => vehicle.handle(*message, turn),
                Mail::Npc(NpcMail::Interrupt(message)) => vehicle.handle(*message, turn),
                Mail::Vehicle(VehicleMail::Crashed(message)) => vehicle.handle(**message, turn),
                Mail::Npc(NpcMail::Wounded(message)) => vehicle.handle(*message, turn),
                Mail::Npc(NpcMail::Located(message)) => vehicle.handle(*message, turn),
                _ => unreachable!("it accepts no other"),
            },
            _ => unreachable!("mail of another kind is dead, and the host's is directed"),
        }
    }

    /// Tells the agent that its timer has run out.
    pub fn wake(&mut self, turn: &mut TurnContext) {
        any_kind!(self, actor => actor.handle(Wake, turn));
    }

    pub fn start(&mut self, turn: &mut TurnContext) {
        any_kind!(self, actor => actor.started(turn));
    }

    pub fn restart(&mut self, turn: &mut TurnContext) {
        any_kind!(self, actor => { actor.restarting(turn); actor.started(turn); });
    }
}
