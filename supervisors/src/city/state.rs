//! The city's own part of the simulation's state.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::{board::Board, directory::Directory};
use townsfolk_messages::{
    AgentId, Generational, RegionId, Tick, Ticket, ecology::Requisition, mail::Envelope,
};
use townsfolk_world::World;

use super::{Register, streaming::Streaming};
use crate::{
    Totals,
    region::{Directive, Inbound},
};

#[derive(Serialize, Deserialize)]
pub struct CityState {
    pub tick: Tick,
    pub last_ticket: Ticket,
    pub directory: Arc<Directory>,
    pub ids: Ids,
    pub board: Arc<Board>,
    pub register: Register,
    /// The world's people who have yet to be spawned, by index.
    pub unborn: Vec<usize>,
    /// Passers-by whom the host counts on, and whom no budget removes.
    pub spared: BTreeSet<AgentId>,
    /// Those whom the host has put outside their regions of late, and when.
    pub displaced: BTreeMap<AgentId, Tick>,
    /// By region id.
    pub inbound: Vec<Inbound>,
    pub streaming: Streaming,
    pub ambient_wanted: u32,
    /// What clusters asked for in the last tick.
    pub requisitions: Vec<Requisition>,
    /// The dead who are to be removed in the next.
    pub corpses: Vec<AgentId>,
    /// Where the host last put each player, and the metres round them in which it wants no gathering.
    pub players: BTreeMap<AgentId, Vec3>,
    pub influence: f32,
    pub faults_per_second: u32,
    /// By region id, when it has failed of late.
    pub region_failures: Vec<Vec<Tick>>,
    pub totals: Totals,
}

impl CityState {
    pub fn new(world: &World) -> Self {
        let mut board = Board::default();
        Arc::make_mut(&mut board.availability)
            .off
            .extend(world.settings.ecology.off.iter().cloned());
        Self {
            tick: Tick(0),
            last_ticket: Ticket(0),
            directory: Arc::default(),
            ids: Ids::default(),
            board: Arc::new(board),
            requisitions: Vec::new(),
            corpses: Vec::new(),
            players: BTreeMap::new(),
            influence: 0.0,
            register: Register::default(),
            unborn: (0..world.people.len()).collect(),
            spared: BTreeSet::new(),
            displaced: BTreeMap::new(),
            inbound: world.regions.ids().map(|_| Inbound::default()).collect(),
            streaming: Streaming::new(world.regions.count()),
            ambient_wanted: world.settings.population.people,
            faults_per_second: 0,
            region_failures: vec![Vec::new(); world.regions.count()],
            totals: Totals::default(),
        }
    }

    /// The regions that hold someone who was put outside them, and has yet to be handed over.
    pub fn overhanging(&self) -> Vec<RegionId> {
        let homes = self.displaced.keys().filter_map(|&agent| self.directory.home(agent));
        homes.collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn direct(&mut self, region: RegionId, directive: Directive) {
        self.inbound[region.index()].directives.push(directive);
    }

    /// Sends mail to be handled in the coming tick, after what is already on its way.
    pub fn post(&mut self, home: RegionId, envelope: Envelope) {
        self.totals.sent += 1;
        match &mut self.inbound[home.index()].lanes[..] {
            [.., last] => last.push(envelope),
            [] => self.inbound[home.index()].lanes.push(vec![envelope]),
        }
    }

    /// Puts the mail in flight into the one form that does not depend on the number of workers.
    pub fn merge_lanes(&mut self) {
        for inbound in self.inbound.iter_mut().filter(|inbound| !inbound.lanes.is_empty()) {
            let mut mail: Vec<Envelope> = inbound.lanes.drain(..).flatten().collect();
            mail.sort_by_key(|envelope| (envelope.to, envelope.from));
            inbound.lanes.push(mail);
        }
    }
}

/// Allocates the ids of the agents that the runtime spawns.
#[derive(Default, Serialize, Deserialize)]
pub struct Ids {
    free: VecDeque<AgentId>,
    fresh: u32,
}

impl Ids {
    pub fn allocate(&mut self) -> AgentId {
        self.free.pop_front().unwrap_or_else(|| {
            self.fresh += 1;
            AgentId::from_parts(self.fresh - 1, 1)
        })
    }

    pub fn recycle(&mut self, spent: AgentId) {
        self.free.extend(spent.successor());
    }
}
