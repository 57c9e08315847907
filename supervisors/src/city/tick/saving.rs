//! Encodes the town's state between ticks, for a save, a hash or a recording.

use std::collections::BTreeMap;

use townsfolk_messages::event::RawEvent;
use xxhash_rust::xxh3::Xxh3;

use super::Simulation;
use crate::{
    ServiceError,
    city::parts::recording::{ActiveRecording, RECORDING_PANICKED, ReplayWriterFactory},
    host_channel::QueuePosition,
    region::{GetAgentHashes, RegionInput, SaveRegion},
    save::{SaveBlock, Snapshot, StateHashes, codec},
};

impl Simulation {
    /// Returns the state hash and, if `keep_bytes`, the city's block followed by each region's.
    async fn encode(&mut self, keep_bytes: bool) -> Result<(u64, Vec<SaveBlock>), ServiceError> {
        self.state.merge_mail_batches();
        let regions = self.regions.workers.query_regions(|| SaveRegion { keep_bytes }).await?;
        let static_data = &self.runtime.static_data;
        let mut hasher = Xxh3::with_seed(static_data.seed);
        hasher.update(&static_data.world.fingerprint.to_le_bytes());
        let mut blocks = Vec::new();
        for encoded in [codec::hash_and_pack(&self.state, keep_bytes)].into_iter().chain(regions) {
            let encoded = encoded.map_err(ServiceError::Save)?;
            hasher.update(&encoded.hash.to_le_bytes());
            blocks.extend(encoded.block);
        }
        Ok((hasher.digest(), blocks))
    }

    pub async fn hash(&mut self) -> Result<u64, ServiceError> {
        Ok(self.encode(false).await?.0)
    }

    /// Takes a snapshot. It includes the queued commands up to `until`, and the events
    /// in `unread`.
    pub async fn snapshot(
        &mut self,
        until: QueuePosition,
        unread: Vec<RawEvent>,
    ) -> Result<Snapshot, ServiceError> {
        let queued = self.host_channel().release_commands(until);
        let (hash, blocks) = self.encode(true).await?;
        Ok(Snapshot {
            static_data: self.runtime.static_data.clone(),
            tick: self.state.tick,
            hash,
            blocks,
            world_source: self.world_source.clone(),
            queued,
            unread,
        })
    }

    /// Hashes the whole state, and each agent by itself, so that a replay can say who differs.
    pub async fn state_hashes(&mut self) -> Result<StateHashes, ServiceError> {
        let hash = self.hash().await?;
        let by_region = self.regions.workers.query_regions(|| GetAgentHashes).await?;
        let mut agents: BTreeMap<_, _> = by_region.into_iter().flatten().collect();
        let arrivals = self.state.inbound.iter().flat_map(RegionInput::arriving_agents);
        agents.extend(arrivals.map(|it| (it.slot.id, codec::short_hash(it))));
        for body in self.state.parts.traffic.bodies() {
            *agents.entry(body.record.id).or_default() ^= codec::short_hash(body);
        }
        Ok(StateHashes { hash, agents })
    }

    pub async fn begin_recording(&mut self, open: ReplayWriterFactory) -> Result<(), ServiceError> {
        // A replay tells only what happens in the recorded ticks, so it needs no earlier events.
        let snapshot = self.snapshot(QueuePosition::default(), Vec::new()).await?;
        self.try_recording(|recording| recording.begin(open, snapshot))?;
        self.record_hashes().await;
        Ok(())
    }

    pub async fn end_recording(&mut self) -> Result<(), ServiceError> {
        self.record_hashes().await;
        let now = self.state.tick;
        self.try_recording(|recording| recording.end(now))
    }

    /// Writes the state hashes to the recording, if there is one.
    pub(super) async fn record_hashes(&mut self) {
        if self.recording.is_active() {
            let now = self.state.tick;
            let hashes = self.state_hashes().await.map_err(|error| error.to_string());
            self.with_recording(|recording| recording.write_hashes(now, hashes));
        }
    }

    /// Runs `work` on the recording. Returns `None` if it panicked.
    pub(super) fn with_recording<T>(
        &mut self,
        work: impl FnOnce(&mut ActiveRecording) -> T,
    ) -> Option<T> {
        let (mut context, _) = self.state.split(&mut self.runtime);
        self.recording.run(&mut context, |recording, _| work(recording))
    }

    /// Runs `work` on the recording for a call of the host's, to which a panic is an error.
    fn try_recording(
        &mut self,
        work: impl FnOnce(&mut ActiveRecording) -> Result<(), String>,
    ) -> Result<(), ServiceError> {
        let result = self.with_recording(work).unwrap_or_else(|| Err(RECORDING_PANICKED.into()));
        result.map_err(ServiceError::Save)
    }
}
