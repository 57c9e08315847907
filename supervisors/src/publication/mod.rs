//! The state that the city publishes at the end of a tick. The library wraps it in a frame.

mod pages;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use glam::Vec3;
pub use pages::{PeoplePage, PersonEntry, PersonView, RegionView};
use townsfolk_actors::{blackboard::Blackboard, directory::Directory, static_data::StaticData};
use townsfolk_messages::{AgentId, ObserverId, RegionId, Tick, request::RequestId};
use townsfolk_traffic::{DrivingNetwork, Fleet, RoadConditions, SignalStates, Signals};
use townsfolk_world::{World, lod::observer::Observer};

use crate::{
    Totals,
    city::{HostIndex, OpenAlert},
};

/// The index of a page's region, and the page's index in that region. The people who are between
/// regions count as one more region.
pub type PageKey = (u32, u32);

/// Everything that the host can see of one tick. Its large parts are shared with the city and with
/// earlier publications.
#[derive(Default)]
pub struct Publication {
    /// The world and the tasks. This is `None` only until the service has started.
    pub static_data: Option<Arc<StaticData>>,
    pub tick: Tick,
    pub totals: Totals,
    pub troubles: crate::troubles::TroubleLog,
    /// The number of people in each tier, from near to unloaded.
    pub tier_counts: [u32; 4],
    /// The most people that there may be.
    pub population_limit: u32,
    /// The requests, each with its revision, whose `Requested` event was unread in the save that
    /// the town was loaded from.
    pub unread_requests: Arc<BTreeSet<(RequestId, u32)>>,
    pub blackboard: Arc<Blackboard>,
    pub host_index: HostIndex,
    /// Every vehicle.
    pub fleet: Arc<Fleet>,
    /// The closures, speed zones and measured delays of the roads.
    pub road_conditions: Arc<RoadConditions>,
    /// The state in which each signal controller was last left.
    pub(crate) signal_states: Arc<SignalStates>,
    /// The network that the lights belong to. A town that has never had a vehicle has none, until
    /// the host asks about a light.
    pub(crate) driving_network: OnceLock<Arc<DrivingNetwork>>,
    /// The open alerts, by the id of their proxy.
    pub alerts: Arc<BTreeMap<AgentId, OpenAlert>>,
    /// The wanted level of each person whom the police want.
    pub wanted: BTreeMap<AgentId, u8>,
    pub observers: Arc<BTreeMap<ObserverId, Observer>>,
    pub directory: Arc<Directory>,
    /// While the town advances by itself: when this was published, and how long a tick lasts in
    /// real time.
    pub pace: Option<(Instant, Duration)>,
    /// The regions that hold a person who was put far outside their bounds. A search by position
    /// must include them.
    pub(crate) regions_with_outliers: Vec<RegionId>,
    /// The people of each region by region id, followed by the people who are between regions.
    pub(crate) regions: Vec<RegionView>,
}

impl Publication {
    /// Returns the traffic lights of this tick.
    pub fn signals<'a>(&'a self, world: &'a World) -> Signals<'a> {
        let network = self.driving_network.get_or_init(|| DrivingNetwork::of(world));
        Signals { world, network, states: &self.signal_states, now: self.tick }
    }

    pub fn people(&self) -> impl Iterator<Item = PersonView<'_>> {
        self.regions.iter().flat_map(RegionView::pages).flat_map(PeoplePage::people)
    }

    pub fn people_of(&self, region: RegionId) -> impl Iterator<Item = PersonView<'_>> {
        self.regions[region.index()].pages().flat_map(PeoplePage::people)
    }

    pub fn person(&self, id: AgentId) -> Option<PersonView<'_>> {
        let views =
            [&self.regions[self.directory.holding_region(id)?.index()], self.regions.last()?];
        views
            .into_iter()
            .flat_map(RegionView::pages)
            .flat_map(PeoplePage::people)
            .find(|person| person.entry.id == id)
    }

    /// Returns every page that may hold someone within `radius` metres of `position`, in the order
    /// of their keys.
    pub fn pages_around(
        &self,
        position: Vec3,
        radius: f32,
        world: &World,
    ) -> impl Iterator<Item = (PageKey, &PeoplePage)> {
        let regions = world
            .regions
            .around_including(position, radius, &self.regions_with_outliers)
            .into_iter();
        regions.map(RegionId::index).chain([self.regions.len() - 1]).flat_map(|region| {
            (0..).map(move |number| (region as u32, number)).zip(self.regions[region].pages())
        })
    }

    pub fn page(&self, (region, number): PageKey) -> &PeoplePage {
        &self.regions[region as usize].0[number as usize]
    }
}
