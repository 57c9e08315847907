//! The read-only data of one step of the traffic, in a form that workers can share.

use std::sync::Arc;

use townsfolk_messages::Tick;
use townsfolk_world::World;

use crate::{
    network::{DrivingNetwork, Renumbering},
    occupancy::{Occupancy, Pedestrians},
    shared::{RoadConditions, SignalStates, Surroundings, TownState},
};

/// What the traffic needs from the city in one tick.
#[derive(Clone)]
pub struct TrafficContext {
    pub world: Arc<World>,
    pub now: Tick,
    pub seed: u64,
    pub town: TownState,
}

/// The state of the roads that all sectors share. Only the serial work between two steps changes
/// it.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct RoadState {
    #[serde(skip)]
    pub(crate) occupancy: Arc<Occupancy>,
    pub(crate) pedestrians: Arc<Pedestrians>,
    pub(crate) conditions: Arc<RoadConditions>,
    pub(crate) signals: Arc<SignalStates>,
}

impl RoadState {
    /// Keeps all that is on the parts of the roads that a new network has too, except the occupancy.
    pub(crate) fn renumber(&mut self, ids: &Renumbering, network: &DrivingNetwork) {
        self.signals = Arc::new(self.signals.renumbered(ids, network));
        self.conditions = Arc::new(self.conditions.renumbered(ids));
        let by_region = self.pedestrians.iter().map(|(&region, it)| (region, it.renumbered(ids)));
        self.pedestrians = Arc::new(by_region.collect());
    }

    pub(crate) fn surroundings<'a>(
        &'a self,
        context: &'a TrafficContext,
        network: &'a DrivingNetwork,
    ) -> Surroundings<'a> {
        Surroundings {
            world: &context.world,
            network,
            edges: &network.edges,
            rules: &context.world.settings.traffic,
            now: context.now,
            step: context.world.clock.step(),
            seed: context.seed,
            town: &context.town,
            occupancy: &self.occupancy,
            pedestrians: &self.pedestrians,
            conditions: &self.conditions,
            signal_states: &self.signals,
        }
    }
}

/// Everything that the sectors read in one step.
pub struct TrafficInputs {
    pub(crate) context: TrafficContext,
    pub(crate) network: Arc<DrivingNetwork>,
    pub(crate) roads: RoadState,
    /// The number of sectors that have vehicles.
    pub(crate) populated_sectors: u32,
    /// Whether anyone will look at the vehicles after this step, so that each sector should publish
    /// them.
    pub(crate) is_watched: bool,
}

impl TrafficInputs {
    pub(crate) fn surroundings(&self) -> Surroundings<'_> {
        self.roads.surroundings(&self.context, &self.network)
    }
}
