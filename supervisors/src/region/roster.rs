//! The agents that a region supervises.

use std::collections::VecDeque;

use actix::{Actor, Handler, Supervised};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use townsfolk_actors::{
    alert::Alert, cluster::Cluster, commons::Commons, directory::Source, npc::Npc, turn::Turn,
    vehicle::Vehicle,
};
use townsfolk_messages::{
    AgentId, AgentKind, Cause, Tick,
    alert::News,
    combat::Swing,
    fault::FaultSite,
    impact::Blow,
    mail::{ClusterMail, Envelope, Mail, NpcMail, VehicleMail},
    time::Wake,
};
use townsfolk_world::{bodies::Body, packed};

use crate::{ledger::Account, mail::NOBODY};

#[derive(Serialize, Deserialize)]
pub enum Agent {
    Npc(Npc),
    Cluster(Box<Cluster>),
    Alert(Box<Alert>),
    Commons(Box<Commons>),
    Vehicle(Box<Vehicle>),
}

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

    pub fn alarm(&self) -> Tick {
        self.npc().map_or(Tick::NEVER, |npc| npc.record.alarm())
    }

    /// What set its present work going.
    pub fn cause(&self) -> Cause {
        self.npc().map_or_else(Cause::default, Npc::cause)
    }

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
                    | Mail::Npc(NpcMail::Driven(_) | NpcMail::Interrupt(_) | NpcMail::Located(_))
            ),
            (Self::Commons(_), Mail::Cluster(mail)) => {
                matches!(mail, ClusterMail::ClaimToken(_) | ClusterMail::Release(_))
            }
            _ => false,
        }
    }

    #[inline]
    pub fn handle(&mut self, mail: &Mail, turn: &mut Turn) {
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
                NpcMail::Attack(message) => npc.handle(Swing::clone(message), turn),
                NpcMail::Wounded(message) => npc.handle(*message, turn),
                NpcMail::Driven(message) => npc.handle(*message, turn),
                NpcMail::Halted(message) => npc.handle(*message, turn),
                NpcMail::RunOver(message) => npc.handle(Blow::clone(message), turn),
                NpcMail::Locate(_) => unreachable!("its region answers"),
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
            (Self::Alert(alert), Mail::Alert(news)) => alert.handle(News::clone(news), turn),
            (agent, Mail::Fault(message)) => {
                any_kind!(agent, actor => actor.handle(*message, turn))
            }
            (Self::Vehicle(vehicle), mail) => match mail {
                Mail::Vehicle(VehicleMail::Intended(message)) => vehicle.handle(**message, turn),
                Mail::Vehicle(VehicleMail::LetMeOut(message)) => vehicle.handle(*message, turn),
                Mail::Vehicle(VehicleMail::OpenDoor(message)) => vehicle.handle(*message, turn),
                Mail::Vehicle(VehicleMail::Hailed(message)) => vehicle.handle(**message, turn),
                Mail::Vehicle(VehicleMail::Oust(message)) => vehicle.handle(*message, turn),
                Mail::Vehicle(VehicleMail::TakeWheel(message)) => vehicle.handle(*message, turn),
                Mail::Cluster(ClusterMail::ClaimToken(message)) => vehicle.handle(**message, turn),
                Mail::Cluster(ClusterMail::Occupy(message)) => vehicle.handle(*message, turn),
                Mail::Cluster(ClusterMail::Release(message)) => vehicle.handle(*message, turn),
                Mail::Npc(NpcMail::Driven(message)) => vehicle.handle(*message, turn),
                Mail::Npc(NpcMail::Interrupt(message)) => vehicle.handle(*message, turn),
                Mail::Npc(NpcMail::Located(message)) => vehicle.handle(*message, turn),
                _ => unreachable!("it accepts no other"),
            },
            _ => unreachable!("mail of another kind is dead, and the host's is directed"),
        }
    }

    pub fn wake(&mut self, turn: &mut Turn) {
        any_kind!(self, actor => actor.handle(Wake, turn));
    }

    pub fn start(&mut self, turn: &mut Turn) {
        any_kind!(self, actor => actor.started(turn));
    }

    pub fn restart(&mut self, turn: &mut Turn) {
        any_kind!(self, actor => { actor.restarting(turn); actor.started(turn); });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Life {
    /// Not running: just spawned, or in a region that is not loaded.
    Dormant,
    Running,
    /// Failed, and to be restarted when its timer runs out.
    BackingOff,
    /// Failed too often. When its timer runs out it is removed, unless it is held.
    Quarantined,
}

/// An agent, with what its supervisor knows of it.
#[derive(Serialize, Deserialize)]
pub struct Resident {
    pub id: AgentId,
    pub life: Life,
    pub source: Source,

    pub wake: Tick,
    pub alarm: Tick,
    /// Whether that is among its region's chores.
    #[serde(skip)]
    pub has_a_chore: bool,
    pub troubles: Option<Box<Troubles>>,
    pub agent: Agent,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Troubles {
    pub failures: Vec<Tick>,
    pub last_reason: String,
    /// The back-off or quarantine that an unload cut into, and its end.
    pub suspended: Option<(Life, Tick)>,
    /// Where it has been told to panic, and how many more times.
    pub armed: Option<(FaultSite, u32)>,
}

impl Resident {
    pub fn new(id: AgentId, source: Source, agent: Agent) -> Self {
        Self {
            id,
            life: Life::Dormant,
            source,
            wake: Tick::NEVER,
            alarm: agent.alarm(),
            has_a_chore: false,
            troubles: None,
            agent,
        }
    }

    /// Whether it runs even in a region that is not loaded.
    pub fn never_rests(&self) -> bool {
        matches!(self.source, Source::Service | Source::Vehicle)
            || self.agent.npc().is_some_and(|npc| npc.record.berth().is_some())
    }

    /// Whether the runtime must never remove it.
    pub fn is_held(&self) -> bool {
        self.agent.npc().is_none_or(|npc| npc.record.is_held())
    }

    /// Whether it is to panic at `site` now.
    #[inline]
    pub fn trips_at(&mut self, site: FaultSite) -> bool {
        let Some(troubles) = &mut self.troubles else { return false };
        let Some((_, times)) = troubles.armed.take_if(|armed| armed.0 == site) else {
            return false;
        };
        troubles.armed = (times > 1).then(|| (site, times - 1));
        true
    }
}

/// An agent between regions, with all that is its own.
#[derive(Serialize, Deserialize)]
pub struct Traveller {
    pub resident: Resident,
    pub body: Option<Body>,
    pub account: Option<Account>,
    pub waiting: VecDeque<Envelope>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Roster {
    pub residents: Vec<Resident>,
    #[serde(skip)]
    slots: FxHashMap<AgentId, u32>,
}

impl Roster {
    /// Rebuilds what is not saved.
    pub fn reindex(&mut self) {
        self.slots = self.residents.iter().map(|resident| resident.id).zip(0..).collect();
    }

    #[inline]
    pub fn slot(&self, id: AgentId) -> u32 {
        self.slots.get(&id).copied().unwrap_or(NOBODY)
    }

    pub fn get(&self, id: AgentId) -> Option<&Resident> {
        self.residents.get(self.slot(id) as usize)
    }

    pub fn get_mut(&mut self, id: AgentId) -> Option<&mut Resident> {
        let slot = self.slot(id);
        self.residents.get_mut(slot as usize)
    }

    pub fn ids(&self) -> Vec<AgentId> {
        self.residents.iter().map(|resident| resident.id).collect()
    }

    pub fn insert(&mut self, resident: Resident) {
        self.slots.insert(resident.id, self.residents.len() as u32);
        packed::push(&mut self.residents, resident);
    }

    pub fn remove(&mut self, id: AgentId) -> Option<Resident> {
        let slot = self.slots.remove(&id)?;
        let resident = self.residents.swap_remove(slot as usize);
        packed::trim(&mut self.residents);
        packed::trim_index(&mut self.slots);
        if let Some(moved) = self.residents.get(slot as usize) {
            self.slots.insert(moved.id, slot);
        }
        Some(resident)
    }
}
