//! The queue of vehicles on each edge of one sector, as linked lists that run from back to front.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Tick};
use townsfolk_world::outline::VehicleOutline;

use crate::network::{EdgeId, Edges, NO_EDGE, SizeClass};

/// The index that stands for no vehicle.
const NOBODY: u32 = u32::MAX;
/// How many edges of its route a vehicle shows to others.
pub const SHOWN_EDGES: usize = 8;

/// What other drivers know of a vehicle. A far vehicle is simulated ahead of the present, so its
/// figures hold for the start of the tick `due`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Presence {
    pub id: AgentId,
    /// The tick in which the vehicle is next stepped.
    pub due: Tick,
    /// The metres along its edge to the vehicle's rear.
    pub rear: f32,
    /// The speed, in metres a second. It is negative in reverse.
    pub speed: f32,
    /// The length, in metres.
    pub length: f32,
    /// The metres beyond its rear that its front is committed to reach. The vehicle will not stop
    /// for anything nearer that it is merely asked to stop for.
    pub reach: f32,
    /// The last link that the vehicle has the grants to reach, on which it has room to wait.
    pub resting: EdgeId,
    pub class: SizeClass,
    /// One bit for each claim that the vehicle holds, by the claim's number.
    pub live_claims: u8,
    /// Whether the vehicle is about to stop or is stuck, so that others should leave room to pass
    /// it.
    pub is_stopping: bool,
    /// Whether the vehicle is at rest off the lanes, or in one with nowhere to go.
    pub is_at_rest: bool,
    pub notice: Notice,
    /// The vehicle's odometer at the start of its edge, in metres.
    pub edge_start: f64,
    /// The tick since which the vehicle has stood still, or [`Tick::NEVER`].
    pub stands_since: Tick,
    /// The edge that its rear is on, followed by the next ones of its route. All are [`NO_EDGE`]
    /// for a vehicle that does not follow the lanes.
    pub route: [EdgeId; SHOWN_EDGES],
    /// The centre, on the ground.
    pub position: Vec3,
    pub facing: Vec2,
    /// Half the width, in metres.
    pub half_width: f32,
}

/// Why people and drivers round a vehicle must take special notice of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    /// Its siren is on.
    pub has_siren: bool,
    /// It has waited so long for pedestrians that they are to let it go.
    pub has_its_turn: bool,
    /// It is moving outside its lane, so it must be told of everyone nearby.
    pub is_off_lane: bool,
}

impl Presence {
    #[inline]
    pub fn edge(&self) -> EdgeId {
        self.route[0]
    }

    /// Returns the metres by which its figures are ahead of the start of the tick `now`.
    #[inline]
    pub fn metres_ahead_of(&self, now: Tick, step: f32) -> f32 {
        self.due.since(now) as i32 as f32 * step * self.speed
    }

    /// Returns the metres along its edge to the vehicle's rear, at the start of the tick `now`.
    #[inline]
    pub fn rear_at(&self, now: Tick, step: f32) -> f32 {
        self.rear - self.metres_ahead_of(now, step)
    }

    /// Returns the vehicle's outline at the start of the tick `now`.
    pub fn outline_at(&self, now: Tick, step: f32) -> VehicleOutline {
        let middle = self.position - (self.facing * self.metres_ahead_of(now, step)).extend(0.0);
        let half = Vec2::new(self.length / 2.0, self.half_width);
        VehicleOutline { middle, facing: self.facing, half }
    }
}

/// The vehicles of one sector, by their index in it, and the order in which they are on each edge.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Queues {
    sector: u16,
    presences: Vec<Presence>,
    /// For each vehicle, the next one ahead of it on its edge.
    ahead: Vec<u32>,
    /// For each of the sector's edges, the rearmost vehicle on it.
    rearmost: Vec<u32>,
}

impl Queues {
    pub fn new(sector: u16, edge_count: u32) -> Self {
        Self { sector, rearmost: vec![NOBODY; edge_count as usize], ..Self::default() }
    }

    /// Becomes a copy of other queues, in the memory that these already have.
    pub fn copy_from(&mut self, source: &Self) {
        self.sector = source.sector;
        self.presences.clone_from(&source.presences);
        self.ahead.clone_from(&source.ahead);
        self.rearmost.clone_from(&source.rearmost);
    }

    #[inline]
    pub fn presences(&self) -> &[Presence] {
        &self.presences
    }

    /// Returns a presence to change, which must stay on its edge. Call
    /// [`restore_order`](Self::restore_order) afterwards.
    #[inline]
    pub fn presence_mut(&mut self, index: usize) -> &mut Presence {
        &mut self.presences[index]
    }

    /// Returns the vehicles on the edge with this index in the sector, from back to front.
    #[inline]
    pub fn on(&self, index_in_sector: u32) -> impl Iterator<Item = &Presence> {
        self.starting_with(self.rearmost[index_in_sector as usize]).map(|it| &self.presences[it])
    }

    /// Returns the next vehicle ahead of one, on the same edge.
    #[inline]
    pub fn ahead_of(&self, index: usize) -> Option<&Presence> {
        self.presences.get(self.ahead[index] as usize)
    }

    #[inline]
    fn starting_with(&self, mut next: u32) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let index = next as usize;
            next = *self.ahead.get(index)?;
            Some(index)
        })
    }

    pub fn push(&mut self, presence: Presence, edges: &Edges) {
        self.presences.push(presence);
        self.ahead.push(NOBODY);
        self.link(self.presences.len() - 1, edges);
    }

    /// Removes a vehicle, and gives its index to the last one.
    pub fn swap_remove(&mut self, index: usize, edges: &Edges) -> Presence {
        let last = self.presences.len() - 1;
        self.unlink(index, edges);
        if index != last {
            self.unlink(last, edges);
        }
        let removed = self.presences.swap_remove(index);
        self.ahead.pop();
        if index != last {
            self.link(index, edges);
        }
        removed
    }

    /// Replaces a vehicle's presence. If it may have passed another on its edge, call
    /// [`restore_order`](Self::restore_order) once all have been updated.
    #[inline]
    pub fn update(&mut self, index: usize, presence: Presence, edges: &Edges) {
        if self.presences[index].edge() == presence.edge() {
            self.presences[index] = presence;
        } else {
            self.reinsert(index, presence, edges);
        }
    }

    /// Replaces a vehicle's presence, and finds its place in its queue afresh.
    pub fn reinsert(&mut self, index: usize, presence: Presence, edges: &Edges) {
        self.unlink(index, edges);
        self.presences[index] = presence;
        self.link(index, edges);
    }

    /// Sorts a vehicle's queue again, if the vehicle is no longer behind the next one.
    #[inline]
    pub fn restore_order(&mut self, index: usize, edges: &Edges) {
        if self.ahead_of(index).is_some_and(|it| is_behind(it, &self.presences[index])) {
            self.sort_queue_of(index, edges);
        }
    }

    #[cold]
    fn sort_queue_of(&mut self, index: usize, edges: &Edges) {
        if let Some(queue) = self.queue_of(index, edges) {
            let members: Vec<_> = self.starting_with(self.rearmost[queue]).collect();
            self.rearmost[queue] = NOBODY;
            members.into_iter().for_each(|member| self.link(member, edges));
        }
    }

    /// Returns the queue that a vehicle belongs in, unless it is off the lanes or has left the
    /// sector.
    fn queue_of(&self, index: usize, edges: &Edges) -> Option<usize> {
        let edge = Some(self.presences[index].edge()).filter(|&it| it != NO_EDGE)?;
        (edges[edge].sector == self.sector).then_some(edges[edge].index_in_sector as usize)
    }

    fn link(&mut self, index: usize, edges: &Edges) {
        self.ahead[index] = NOBODY;
        let Some(queue) = self.queue_of(index, edges) else { return };
        let members = self.starting_with(self.rearmost[queue]);
        let behind =
            members.take_while(|&it| is_behind(&self.presences[it], &self.presences[index]));
        let pointer = match behind.last() {
            Some(follower) => &mut self.ahead[follower],
            None => &mut self.rearmost[queue],
        };
        self.ahead[index] = std::mem::replace(pointer, index as u32);
    }

    fn unlink(&mut self, index: usize, edges: &Edges) {
        let Some(queue) = self.queue_of(index, edges) else { return };
        let leader = self.ahead[index];
        match self.starting_with(self.rearmost[queue]).take_while(|&it| it != index).last() {
            Some(follower) => self.ahead[follower] = leader,
            None => self.rearmost[queue] = leader,
        }
    }
}

/// The order of a queue. It is total, so that a queue that is rebuilt after a load is the same.
#[inline]
fn is_behind(one: &Presence, other: &Presence) -> bool {
    one.rear < other.rear || one.rear == other.rear && one.id < other.id
}
