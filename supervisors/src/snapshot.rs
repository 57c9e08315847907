//! A town's whole state at a barrier. The state hash is taken over these same bytes.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use serde::{Serialize, de::DeserializeOwned};
use townsfolk_actors::stage::Stage;
use townsfolk_messages::fault;
use townsfolk_world::numbering::Numbering;
use xxhash_rust::xxh3::Xxh3;

use crate::{
    city::CityState,
    region::{Directive, RegionState},
};

#[derive(Clone, PartialEq)]
pub struct Snapshot {
    pub(crate) world: u64,
    pub seed: u64,
    /// What its ids stand for, if that is not as in the world when it was built.
    pub numbering: Option<Numbering>,
    pub(crate) city: Vec<u8>,
    pub(crate) regions: Vec<Vec<u8>>,
}

/// Saving runs the code of the game's tasks, so it may panic.
pub(crate) fn encode(state: &impl Serialize) -> Result<Vec<u8>, String> {
    let encoded = catch_unwind(AssertUnwindSafe(|| rmp_serde::to_vec(state)));
    encoded.map_err(|panic| fault::describe(&*panic))?.map_err(|error| error.to_string())
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    rmp_serde::from_slice(bytes).map_err(|error| error.to_string())
}

/// No position in a world is NaN.
impl Eq for Snapshot {}

impl Snapshot {
    pub fn hash(&self) -> u64 {
        let mut hasher = Xxh3::with_seed(self.seed);
        hasher.update(&self.world.to_le_bytes());
        std::iter::once(&self.city).chain(&self.regions).for_each(|part| hasher.update(part));
        hasher.digest()
    }

    pub(crate) fn open(&self, stage: &Stage) -> Result<(CityState, Vec<RegionState>), String> {
        if self.world != stage.world.fingerprint {
            return Err("it was taken in another world, or with other settings".into());
        }
        let mut city: CityState = decode(&self.city)?;
        city.traffic.revive();
        city.numbering.clone_from(&self.numbering);
        Arc::make_mut(&mut Arc::make_mut(&mut city.board).closures).revive(&stage.world);
        let mut regions: Vec<RegionState> =
            self.regions.iter().map(|r| decode(r)).collect::<Result<_, _>>()?;
        for directive in city.inbound.iter_mut().flat_map(|inbound| &mut inbound.directives) {
            if let Directive::Admit(traveller) = directive {
                traveller.resident.revive(&stage.tasks, city.tick)?;
            }
        }
        for resident in regions.iter_mut().flat_map(|region| &mut region.0.roster.residents) {
            resident.revive(&stage.tasks, city.tick)?;
        }
        Ok((city, regions))
    }
}
