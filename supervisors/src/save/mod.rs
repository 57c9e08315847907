//! A town's whole state between two ticks: the snapshot that a save is made from, and the decoding
//! of one into a state to start from.

mod block;
pub(crate) mod codec;
mod lengths;
mod loss;
mod migration;

use std::{collections::BTreeMap, sync::Arc, thread};

pub use block::{ReadError, SaveBlock};
pub use codec::Format;
use loss::LoadValidator;
pub use loss::{Loss, LossKind, loss};
use serde::{Deserialize, Serialize};
use townsfolk_actors::static_data::StaticData;
use townsfolk_messages::{AgentId, Tick, event::RawEvent, fault};
use townsfolk_world::{World, numbering::IdNumbering};

use crate::{
    OpaquePayload, QueuedCommand, ResendableCommand,
    city::{CityState, WorldSummary},
    region::{RegionCommand, RegionState},
};

/// Everything that the service hands to the library for a save.
pub struct Snapshot {
    pub static_data: Arc<StaticData>,
    pub tick: Tick,
    /// The hash of the whole state.
    pub hash: u64,
    /// The encoded state of the city, followed by that of each region.
    pub blocks: Vec<SaveBlock>,
    /// What the library built the world from.
    pub world_source: OpaquePayload,
    /// The commands that have not taken effect yet.
    pub queued: Vec<ResendableCommand>,
    /// The lossless events that the host had not read when it asked for the save.
    pub unread: Vec<RawEvent>,
}

/// The hash of the whole state, and a short hash of each agent.
pub struct StateHashes {
    pub hash: u64,
    pub agents: BTreeMap<AgentId, u32>,
}

/// Writes a recording. The library implements this, and the city calls it on its own thread.
pub trait ReplayWriter: Send {
    /// Records a tick's commands. It is called before the tick runs, so that they are on record
    /// even if the tick crashes.
    fn begin_tick(&mut self, tick: Tick, commands: &[QueuedCommand]);
    /// Whether the state should be hashed at the end of this tick.
    fn wants_hashes(&self, tick: Tick) -> bool;
    /// Records the hashes at the end of a tick, or the error that prevented them.
    fn write_hashes(&mut self, tick: Tick, digest: Result<StateHashes, String>);
    /// Ends the recording. Returns the first error that there was in writing it.
    fn finish(self: Box<Self>, tick: Tick) -> Result<(), String>;
}

/// What a save records about its world, so that it can be loaded into a patched one.
#[derive(Serialize, Deserialize)]
pub struct SaveHeader {
    /// The ids that the town had given to places and regions.
    pub numbering: IdNumbering,
    pub world_summary: WorldSummary,
}

impl SaveHeader {
    pub fn pack(world: &World) -> Result<SaveBlock, String> {
        codec::pack(&Self { numbering: world.numbering(), world_summary: WorldSummary::of(world) })
    }

    pub fn unpack(block: &SaveBlock, format: Format) -> Result<Self, ReadError> {
        codec::unpack(block, format)
    }
}

/// The state that a service starts from.
pub struct InitialState {
    pub(crate) city: CityState,
    /// The state of each region, by id.
    pub(crate) regions: Vec<RegionState>,
    /// A summary of the world that the state was saved in, if that has been patched since. The city
    /// adapts the state as it starts.
    pub(crate) saved_world: Option<WorldSummary>,
}

impl InitialState {
    /// Returns the state of a new town.
    pub fn fresh(world: &World) -> Self {
        let regions = world.regions.ids().map(|_| RegionState::default()).collect();
        Self { city: CityState::new(world), regions, saved_world: None }
    }

    /// Decodes a snapshot's blocks on `threads` threads. `static_data` must have the save's
    /// numbering. Also returns whatever could not be carried over.
    pub fn open(
        blocks: &[SaveBlock],
        format: Format,
        saved_world: WorldSummary,
        static_data: &StaticData,
        threads: usize,
    ) -> Result<(Self, Vec<Loss>), ReadError> {
        let (city, regions) = blocks.split_first().ok_or(ReadError::CutShort)?;
        let mut city: CityState = codec::unpack(city, format)?;
        let is_patched = !saved_world.has_same_content(&static_data.world);
        let counts = [city.inbound.len(), city.region_failures.len()];
        let wanted = static_data.world.regions.count();
        if counts != [regions.len(); 2] || counts[0] > wanted || counts[0] < wanted && !is_patched {
            return Err(ReadError::malformed("it has the wrong number of regions"));
        }
        let saved_world = is_patched.then_some(saved_world);
        let validator = LoadValidator::new(static_data, saved_world.as_ref(), city.tick);
        let (regions, mut losses) = open_regions(regions, format, &validator, threads)?;
        for command in city.inbound.iter_mut().flat_map(|inbound| &mut inbound.commands) {
            if let RegionCommand::Admit(migrating) = command {
                validator.restore_agent(&mut migrating.slot, &mut losses);
            }
        }
        losses.extend(validator.world_losses());
        losses.sort_unstable();
        losses.dedup_by(|a, b| (a.agent, a.kind, &a.name) == (b.agent, b.kind, &b.name));
        Arc::make_mut(&mut Arc::make_mut(&mut city.blackboard).closures)
            .restore_after_load(&static_data.world);
        Ok((Self { city, regions, saved_world }, losses))
    }
}

/// Decodes the regions' blocks in parallel, and restores their agents.
fn open_regions(
    blocks: &[SaveBlock],
    format: Format,
    validator: &LoadValidator,
    threads: usize,
) -> Result<(Vec<RegionState>, Vec<Loss>), ReadError> {
    // The threads take the blocks in turn, because crowded regions tend to be neighbours.
    let open = |first: usize| {
        let mut regions = Vec::new();
        let mut losses = Vec::new();
        for block in blocks.iter().skip(first).step_by(threads) {
            let mut region: RegionState = codec::unpack(block, format)?;
            region
                .agents
                .table
                .slots
                .iter_mut()
                .for_each(|it| validator.restore_agent(it, &mut losses));
            regions.push(region);
        }
        Ok::<_, ReadError>((regions.into_iter(), losses))
    };
    let mut shares = thread::scope(|scope| {
        let start = |first| thread::Builder::new().spawn_scoped(scope, move || open(first));
        let others: Vec<_> = (1..threads).map(start).collect();
        let own = open(0);
        let others = others.into_iter().map(|other| {
            other?.join().map_err(|panic| ReadError::malformed(fault::describe(&*panic)))?
        });
        Vec::from_iter([own].into_iter().chain(others)).into_iter().collect::<Result<Vec<_>, _>>()
    })?;
    let regions = (0..blocks.len()).filter_map(|at| shares[at % threads].0.next()).collect();
    Ok((regions, shares.into_iter().flat_map(|share| share.1).collect()))
}
