//! The directory of agents: which are alive, and which region holds each. Only the city changes it,
//! and never while regions run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Generational, Name, PlaceId, RegionId, id::HOST, token::COMMONS,
};
use townsfolk_world::{
    bodies::AgentLocator,
    paged::{PagedList, PagedTable},
};

/// Where an agent came from, which decides the budget that it counts against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AgentSource {
    /// A passer-by, made to fill the streets and removed when its region unloads.
    Ambient,
    /// A person whom the host spawned.
    Host,
    /// One of the people that the world names.
    Authored,
    /// One of `population.residents`.
    Resident,
    /// A person whom a district's spawn rule keeps in the world.
    Rule,
    /// The cluster of a place.
    Place,
    /// An alert proxy, or the commons.
    Service,
    Vehicle,
}

impl AgentSource {
    pub fn is_a_person(self) -> bool {
        !matches!(self, Self::Place | Self::Service | Self::Vehicle)
    }
}

/// The district and the archetype whose budgets a person counts against, besides the world's. They
/// are fixed at the person's spawn.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BudgetGroup {
    pub district: Option<Name>,
    pub archetype: Option<Name>,
}

/// What the directory knows about one id index.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct DirectoryEntry {
    /// The generation of the index's present or last agent, or 0 if it has never had one.
    generation: u32,
    /// Where the agent came from. It is absent once the agent has been removed.
    source: Option<AgentSource>,
    /// The region that holds the agent in the coming tick. It has nothing to do with a person's
    /// dwelling; saves use this name.
    home: RegionId,
    /// An index into [`Directory::budget_groups`].
    budget_group: u32,
}

/// The cluster of each place, by place id. It is paged, so that adding a place copies one page of the
/// table that frames share. A save has it as a plain list, with [`HOST`] where there is no cluster.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<AgentId>", into = "Vec<AgentId>")]
struct PlaceOwners(Arc<PagedList<Option<AgentId>, 512>>);

impl PlaceOwners {
    fn get(&self, place: PlaceId) -> Option<AgentId> {
        self.0.get(place.0)?
    }

    fn set(&mut self, place: PlaceId, cluster: AgentId) {
        Arc::make_mut(&mut self.0).set(place.0, Some(cluster));
    }

    /// Returns the place ids that the pages have room for.
    fn places(&self) -> impl Iterator<Item = PlaceId> {
        (0..self.0.size()).map(PlaceId)
    }
}

impl From<Vec<AgentId>> for PlaceOwners {
    fn from(clusters: Vec<AgentId>) -> Self {
        let mut owners = Self::default();
        let owned = (0..).map(PlaceId).zip(clusters).filter(|&(_, cluster)| cluster != HOST);
        owned.for_each(|(place, cluster)| owners.set(place, cluster));
        owners
    }
}

impl From<PlaceOwners> for Vec<AgentId> {
    fn from(owners: PlaceOwners) -> Self {
        owners.places().map(|place| owners.get(place).unwrap_or(HOST)).collect()
    }
}

/// Looks up an agent's region, source and budget group by its id, and a place's owner by the place.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Directory {
    entries: PagedTable<DirectoryEntry, 256>,
    /// The region that will hold each agent one tick later, which therefore gets the mail sent in
    /// the coming tick. Every message reads this table, so it is kept apart from `entries` to stay
    /// small enough for the cache.
    routes: PagedTable<RegionId, 2048>,
    owners: PlaceOwners,
    commons: Option<AgentId>,
    /// Every distinct budget group so far.
    budget_groups: Arc<Vec<BudgetGroup>>,
}

impl AgentLocator for Directory {
    fn region_of(&self, agent: AgentId) -> Option<RegionId> {
        self.holding_region(agent).map(|_| self.route(agent))
    }
}

impl Directory {
    fn live_entry(&self, id: AgentId) -> Option<DirectoryEntry> {
        let entry = self.entries.get(id)?;
        (entry.generation == id.generation() && entry.source.is_some()).then_some(entry)
    }

    /// The region that holds a living agent in the coming tick.
    pub fn holding_region(&self, id: AgentId) -> Option<RegionId> {
        self.live_entry(id).map(|entry| entry.home)
    }

    pub fn source(&self, id: AgentId) -> Option<AgentSource> {
        self.live_entry(id)?.source
    }

    /// The region to which mail for `id` is sent. For a stale id it is an arbitrary region, which
    /// will count the mail as dead.
    #[inline]
    pub fn route(&self, id: AgentId) -> RegionId {
        self.routes.get(id).unwrap_or_default()
    }

    /// The actor that owns a place, or [`HOST`] if none does.
    pub fn owner(&self, place: PlaceId) -> AgentId {
        if place == COMMONS { self.commons } else { self.owners.get(place) }.unwrap_or(HOST)
    }

    /// The place that a cluster owns. This is a linear search.
    pub fn place_of(&self, cluster: AgentId) -> Option<PlaceId> {
        self.owners.places().find(|&place| self.owners.get(place) == Some(cluster))
    }

    /// The latest id that used this index, with its source if the agent is still alive.
    fn last_at(&self, index: u32) -> Option<(AgentId, Option<AgentSource>)> {
        let entry = self.entries.get(AgentId::from_parts(index, 0))?;
        (entry.generation > 0)
            .then_some((AgentId::from_parts(index, entry.generation), entry.source))
    }

    /// The latest id of every index that has been used, each with its source if the agent is still
    /// alive.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = (AgentId, Option<AgentSource>)> {
        self.entries.indices().filter_map(|index| self.last_at(index))
    }

    /// The living agent at the `nth` index, if any. `nth` wraps round, so any random number will
    /// do.
    pub fn agent_at_index(&self, nth: u32) -> Option<AgentId> {
        let nth = nth.checked_rem(self.entries.size())?;
        let (id, source) = self.last_at(self.entries.indices().nth(nth as usize)?)?;
        source.map(|_| id)
    }

    pub fn budget_group(&self, id: AgentId) -> Option<&BudgetGroup> {
        self.live_entry(id).map(|entry| &self.budget_groups[entry.budget_group as usize])
    }

    pub fn insert(
        &mut self,
        id: AgentId,
        source: AgentSource,
        budget_group: &BudgetGroup,
        region: RegionId,
    ) {
        let budget_group =
            self.budget_groups.iter().position(|known| known == budget_group).unwrap_or_else(
                || {
                    Arc::make_mut(&mut self.budget_groups).push(budget_group.clone());
                    self.budget_groups.len() - 1
                },
            );
        self.entries.set(
            id,
            DirectoryEntry {
                generation: id.generation(),
                source: Some(source),
                home: region,
                budget_group: budget_group as u32,
            },
        );
        self.routes.set(id, region);
    }

    pub fn set_owner(&mut self, place: PlaceId, id: AgentId) {
        if place == COMMONS {
            return self.commons = Some(id);
        }
        self.owners.set(place, id);
    }

    /// Records that `id` has been used up, whether or not its agent was ever spawned.
    pub fn retire(&mut self, id: AgentId) {
        self.entries
            .set(id, DirectoryEntry { generation: id.generation(), ..DirectoryEntry::default() });
    }

    /// Sends later mail for a living agent to another region. This is the first tick of a hand-off.
    pub fn set_route(&mut self, id: AgentId, route: RegionId) {
        if self.live_entry(id).is_some() {
            self.routes.set(id, route);
        }
    }

    /// Records that another region now holds a living agent. This is the second tick of a hand-off.
    pub fn set_holding_region(&mut self, id: AgentId, region: RegionId) {
        if let Some(entry) = self.live_entry(id) {
            self.entries.set(id, DirectoryEntry { home: region, ..entry });
        }
    }
}
