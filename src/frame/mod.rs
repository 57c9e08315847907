//! Frames, which are read-only snapshots of a town at the end of a tick, and the queries that they
//! answer.

mod awareness;
mod changes;
mod cursor;
mod feed;
mod life;
mod person;
mod pose;
mod read_ahead;
mod space;
mod task;
mod troubles;
mod vehicle;

use std::sync::Arc;

pub use awareness::{Alert, Awareness, Memory};
pub use changes::Changes;
pub use feed::Feed;
use glam::Vec3;
pub use life::{Activity, Life};
pub use person::{Cue, Mission, Person};
pub use pose::Pose;
pub(crate) use read_ahead::ReadAhead;
use serde::Serialize;
pub use space::Space;
pub use task::{Parameters, Suspended, TaskState};
use townsfolk_actors::{
    blackboard::{FactOwner, Situation},
    static_data::StaticData,
};
use townsfolk_content::{Condition, MAX_DISTANCE, check_position, look_up};
use townsfolk_messages::calendar::Date;
use townsfolk_supervisors::publication::{PersonView, Publication};
use townsfolk_world::nav::PathQuery;
pub use troubles::{Trouble, TroubleGroup, Troubles};
pub use vehicle::{StandIn, Vehicle};

use crate::{
    AgentId, Coverage, Destination, Error, FactValue, GatheringState, ObserverId, Tick, TimeOfDay,
    Totals, command::check_range,
};

/// A snapshot of the town at the end of one tick. A frame never changes, and may be kept or sent to
/// other threads.
///
/// None of its methods waits for the simulation.
#[derive(Clone)]
pub struct Frame {
    pub(crate) publication: Arc<Publication>,
    pub(crate) static_data: Arc<StaticData>,
    /// The town's list of feeds. Its address also tells the frames of different towns apart.
    pub(crate) read_ahead: Arc<ReadAhead>,
}

/// The state of a door, a ladder or a jump in a [`Frame`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LinkState {
    /// Whether the link is locked, so that only its owner can pass.
    pub is_locked: bool,
    /// Whether the link is a door that lets sight and sound through, because someone is passing or
    /// the game has opened it.
    pub is_open: bool,
    /// The people who have been granted passage. Draw a door open as long as there are any.
    pub users: Vec<AgentId>,
}

/// The number of people in each [`Tier`](crate::Tier).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "the fields are named for the tiers")]
#[non_exhaustive]
pub struct TierCounts {
    pub near: u32,
    pub mid: u32,
    pub far: u32,
    pub unloaded: u32,
}

impl TierCounts {
    /// Returns the number of people in all tiers together.
    pub fn total(self) -> u32 {
        self.near + self.mid + self.far + self.unloaded
    }
}

impl Frame {
    pub(crate) fn new(publication: Arc<Publication>, read_ahead: Arc<ReadAhead>) -> Self {
        Self {
            static_data: publication.static_data.clone().expect("a town publishes as it starts"),
            publication,
            read_ahead,
        }
    }

    fn situation(&self) -> Situation<'_> {
        Situation::new(&self.static_data.world, &self.publication.blackboard, self.tick())
    }

    /// Returns the tick at whose end this frame was made.
    pub fn tick(&self) -> Tick {
        self.publication.tick
    }

    /// Returns the simulated seconds since the start.
    pub fn seconds(&self) -> f64 {
        self.static_data.world.clock.seconds(self.tick())
    }

    /// Returns the time on the game clock.
    pub fn time_of_day(&self) -> TimeOfDay {
        self.date().time_of_day
    }

    /// Returns the day, weekday and season on the game clock.
    pub fn date(&self) -> Date {
        self.situation().date()
    }

    /// Returns whether the region at `position` is loaded.
    pub fn is_loaded(&self, position: Vec3) -> bool {
        self.publication
            .blackboard
            .is_unloaded
            .get(self.static_data.world.regions.at(position).index())
            != Some(&true)
    }

    /// Returns whether the place with this name accepts new users.
    pub fn is_open(&self, place: &str) -> bool {
        self.static_data
            .world
            .places
            .named(place)
            .is_some_and(|place| self.situation().open_points(place).is_ok())
    }

    /// Returns the share of a tick, from 0 to 1, that has passed in real time since this frame was
    /// made. Pass it to [`Pose::blend`]. It is always 1 unless the town runs in the background.
    pub fn blend(&self) -> f32 {
        self.publication
            .pace
            .map_or(1.0, |(made, tick)| made.elapsed().div_duration_f32(tick).min(1.0))
    }

    /// Returns every person, in no particular order.
    pub fn people(&self) -> impl Iterator<Item = Person> {
        self.publication.people().map(|view| self.person_from_view(view))
    }

    /// Returns one person, loaded or not, or `None` once it has been despawned.
    pub fn person(&self, id: AgentId) -> Option<Person> {
        self.publication.person(id).map(|view| self.person_from_view(view))
    }

    /// Returns the id of the living person or the vehicle with this name. For the name of a place,
    /// it returns the id of that place's cluster.
    pub fn find(&self, name: &str) -> Option<AgentId> {
        let Publication { blackboard, directory, tick, .. } = &*self.publication;
        let place = self.static_data.world.places.named(name).filter(|_| *tick > Tick(0));
        let cluster = place.map(|place| directory.owner(place));
        blackboard
            .agent_named(name)
            .or(cluster.filter(|&id| directory.holding_region(id).is_some()))
    }

    /// Returns everyone within `radius` metres of a place, a scenario point or a position, the
    /// nearest first.
    pub fn near(&self, place: impl Into<Destination>, radius: f32) -> Result<Vec<Person>, Error> {
        let centre = self.locate(place.into()).map_err(Error::Invalid)?;
        check_range("radius", radius, 0.0, f32::INFINITY).map_err(Error::Invalid)?;
        let pages = self.publication.pages_around(
            centre,
            radius.min(MAX_DISTANCE),
            &self.static_data.world,
        );
        let step = self.static_data.world.clock.step();
        let mut found: Vec<_> = pages
            .flat_map(|(_, page)| page.people())
            .map(|view| (view.pose.position_at(self.tick(), step).distance(centre), view))
            .filter(|&(distance, _)| distance <= radius)
            .collect();
        found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.entry.id.cmp(&b.1.entry.id)));
        Ok(found.into_iter().map(|(_, view)| self.person_from_view(view)).collect())
    }

    fn locate(&self, place: Destination) -> Result<Vec3, String> {
        match place {
            Destination::Position(position) => check_position(position).map(|()| position),
            Destination::Place(name) => self
                .static_data
                .world
                .places
                .position(&name)
                .ok_or_else(|| format!("no place `{name}`")),
            other => Err(format!("{other:?} has no fixed position")),
        }
    }

    /// Returns who has been granted the scenario point with this name, such as `bench/0`.
    pub fn holder(&self, point: &str) -> Result<Option<AgentId>, Error> {
        let refuse =
            || Error::Invalid(format!("no scenario point `{point}`; one reads as `bench/0`"));
        let (place, index) = self.static_data.world.places.point(point).ok_or_else(refuse)?;
        Ok(self.publication.host_index.holder(place, index))
    }

    /// Returns the state of the gathering at a place, or how the last one there ended.
    pub fn gathering(&self, place: &str) -> Option<&GatheringState> {
        self.find(place)
            .and(self.publication.host_index.gathering(self.static_data.world.places.named(place)?))
    }

    /// Returns what the game last reported about a place with
    /// [`Command::SetCoverage`](crate::Command::SetCoverage).
    pub fn coverage(&self, place: &str) -> Option<Coverage> {
        Some(self.situation().coverage(self.static_data.world.places.named(place)?))
    }

    /// Returns the state of the door, ladder or jump with this name.
    pub fn link(&self, name: &str) -> Option<LinkState> {
        let world = &self.static_data.world;
        let id = world.places.named(name).filter(|&id| world.places.get(id).link.is_some())?;
        let users = (0..world.places.get(id).points.len() as u16)
            .filter_map(|token| self.publication.host_index.holder(id, token));
        Some(LinkState {
            is_locked: self.publication.blackboard.closures.is_locked(id, world),
            is_open: self.publication.blackboard.doors.contains_key(&id),
            users: users.collect(),
        })
    }

    /// Finds the shortest walk between two positions, as a person with no key or privilege would
    /// take it now. Returns `None` if there is no such walk. The search runs on the calling thread.
    pub fn path(&self, from: Vec3, to: Vec3) -> Result<Option<Vec<Vec3>>, Error> {
        self.path_for(None, from, to)
    }

    /// Does what [`path`](Self::path) does, for a body of an archetype's size. `None` stands for an
    /// ordinary person.
    pub fn path_for(
        &self,
        archetype: Option<&str>,
        from: Vec3,
        to: Vec3,
    ) -> Result<Option<Vec<Vec3>>, Error> {
        check_position(from).and(check_position(to)).map_err(Error::Invalid)?;
        let world = &*self.static_data.world;
        let archetype = archetype.map(|name| look_up("archetype", name, &world.settings.archetype));
        let archetype = archetype.transpose().map_err(Error::Invalid)?;
        let blackboard = &*self.publication.blackboard;
        let situation = self.situation();
        let query = PathQuery {
            from,
            to,
            lateral_offset: 0.0,
            size: archetype.and_then(|it| world.settings.body_size(it)),
            closures: &blackboard.closures,
            may_pass: &|passage| situation.may_pass(passage),
        };
        Ok(world.path(&query).ok())
    }

    /// Returns the metres that a body of an archetype's size would walk from one position to
    /// another, or `None` if it cannot get there. It is the length of [`path_for`](Self::path_for).
    pub fn walking_distance(
        &self,
        archetype: Option<&str>,
        from: Vec3,
        to: Vec3,
    ) -> Result<Option<f32>, Error> {
        let length = |path: Vec<Vec3>| path.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
        Ok(self.path_for(archetype, from, to)?.map(length))
    }

    /// Whether nothing that blocks sight lies between two points: no wall, obstacle, floor or shut
    /// door. This is the test that people's own sight uses. Give the points at eye height.
    pub fn is_line_clear(&self, from: Vec3, to: Vec3) -> Result<bool, Error> {
        check_position(from).and(check_position(to)).map_err(Error::Invalid)?;
        Ok(self.static_data.world.is_line_clear([from, to], &self.publication.blackboard.doors)
            && !self.publication.fleet.blocks_sight([from, to], self.tick()))
    }

    /// Returns the position of an observer, if there is one with this id.
    pub fn observer(&self, observer: ObserverId) -> Option<Vec3> {
        self.publication.observers.get(&observer).map(|it| it.position)
    }

    /// Returns a fact about the world, if the world declares it.
    pub fn fact(&self, name: &str) -> Option<&FactValue> {
        self.publication.blackboard.fact(FactOwner::World, name, &self.static_data.world)
    }

    /// Returns a fact about a faction, if the world declares both the fact and the faction.
    pub fn faction_fact(&self, faction: &str, name: &str) -> Option<&FactValue> {
        self.static_data.world.settings.population.check_faction(faction).ok()?;
        self.publication.blackboard.fact(FactOwner::Faction(faction), name, &self.static_data.world)
    }

    /// Returns a fact about an agent, if the world declares the fact and the agent exists.
    pub fn agent_fact(&self, agent: AgentId, name: &str) -> Option<&FactValue> {
        self.publication.directory.holding_region(agent)?;
        self.publication.blackboard.fact(FactOwner::Agent(agent), name, &self.static_data.world)
    }

    /// Evaluates a condition, written as in content files. Terms about a person refer to `about`.
    pub fn holds(&self, condition: &str, about: Option<AgentId>) -> Result<bool, Error> {
        let world = &self.static_data.world;
        let condition = Condition::try_from(condition.to_owned()).map_err(Error::Invalid)?;
        condition.check(&world.settings, about.is_some()).map_err(Error::Invalid)?;
        let find = |id| {
            self.publication.person(id).ok_or_else(|| Error::Invalid(format!("no person {id}")))
        };
        let identity =
            about.map(find).transpose()?.and_then(|view| view.entry.snapshot.identity.as_deref());
        Ok(condition.holds(&Situation { agent: about, identity, ..self.situation() }))
    }

    /// Returns the number of people in each tier.
    pub fn tiers(&self) -> TierCounts {
        let [near, mid, far, unloaded] = self.publication.tier_counts;
        TierCounts { near, mid, far, unloaded }
    }

    /// Returns the running counts of messages, claims, tasks and restarts.
    pub fn totals(&self) -> Totals {
        self.publication.totals
    }

    fn person_from_view(&self, view: PersonView) -> Person {
        let pose = Pose::of(view.pose, self.tick(), self.static_data.world.clock.step());
        Person::new(view.entry, pose, &self.static_data)
    }
}
