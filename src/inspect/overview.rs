//! The queries that a map view of a town needs. They are cheap enough to run over all of its
//! people.

use glam::{Vec2, Vec3};
use serde::Serialize;
use townsfolk_actors::directory::AgentSource;
use townsfolk_content::{MAX_DISTANCE, geometry};
use townsfolk_messages::token::COMMONS;
use townsfolk_supervisors::{preferred_worker_of, publication::PersonView};

use super::Window;
use crate::{
    AgentId, AgentKind, AlertTarget, Alertness, Channel, Error, Frame, ObserverId, Pose, Tier,
    TierCounts, World, layout::Layout,
};

/// The greatest width of a [`Navigation`], in metres.
const MAX_NAVIGATION_WIDTH: f32 = 256.0;

/// The parts of a [`Person`](crate::Person) that can be read without allocating memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Glance<'a> {
    /// The person's id.
    pub id: AgentId,
    /// The person's position, velocity and heading.
    pub pose: Pose,
    /// How much detail the person is simulated in.
    pub tier: Tier,
    /// The name by which commands can find the person.
    pub name: Option<&'a str>,
    /// The outermost and the innermost task on the primary channel. Both are empty while the person
    /// is unloaded.
    pub tasks: [&'static str; 2],
    /// The activity that the person's routine currently calls for.
    pub activity: Option<&'a str>,
    /// How alert the person is.
    pub level: Alertness,
    /// The target of the alert that the person is a member of.
    pub alert: Option<AlertTarget>,
    /// Whether the person is in a building or a vehicle.
    pub is_inside: bool,
    /// Whether the person is on a scenario point.
    pub is_seated: bool,
    /// Whether the person is dead.
    pub is_dead: bool,
    /// Whether the person is a player.
    pub is_player: bool,
    /// The person's range of sight in metres, and the width of its view cone in radians.
    pub sight: [f32; 2],
}

/// One region: a square of the world whose agents are stepped together.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Region {
    /// The region's number, as `tracing` spans show it.
    pub id: u32,
    /// The region's minimum and maximum corner.
    pub bounds: [Vec2; 2],
    /// The worker thread that the region usually runs on.
    pub worker: usize,
    /// Whether the region is loaded.
    pub is_loaded: bool,
    /// The number of people in the region, by tier.
    pub people: TierCounts,
    /// The number of places in the region.
    pub places: usize,
}

/// The walkable ground in one part of the world.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Navigation {
    /// The convex pieces of ground, each with four corners. They may overlap.
    pub floors: Vec<[Vec3; 4]>,
    /// The edges of the ground, which nobody walks across.
    pub walls: Vec<[Vec3; 2]>,
}

impl Frame {
    /// Returns everyone in the rectangle with this minimum and maximum corner, in no particular
    /// order.
    pub fn glances(&self, bounds @ [low, high]: [Vec2; 2]) -> impl Iterator<Item = Glance<'_>> {
        let world = &self.static_data.world;
        let radius = (low.distance(high) / 2.0).min(MAX_DISTANCE);
        let pages = self.publication.pages_around(low.midpoint(high).extend(0.0), radius, world);
        pages.flat_map(|(_, page)| page.people()).filter_map(move |view| {
            let position = view.pose.position_at(self.tick(), world.clock.step());
            geometry::overlap(bounds, [position.truncate(); 2]).then(|| self.glance(view))
        })
    }

    fn glance<'a>(&'a self, PersonView { pose, entry }: PersonView<'a>) -> Glance<'a> {
        let snapshot = &entry.snapshot;
        let static_data = &self.static_data;
        let identity = snapshot.identity.as_deref();
        let routine_state = snapshot.routine.as_deref();
        let awareness = snapshot.perception().and_then(|it| it.awareness.as_ref());
        let primary =
            || snapshot.tasks().iter().filter(|it| it.open.key.channel() == Channel::Primary);
        let perception = &static_data.sense_profiles.of(identity).perception;
        Glance {
            id: entry.id,
            pose: Pose::of(pose, self.tick(), static_data.world.clock.step()),
            tier: entry.tier,
            name: identity.and_then(|it| it.name.as_deref()),
            tasks: [primary().next(), primary().next_back()]
                .map(|it| it.map_or("", |it| static_data.task_name(it.open.name))),
            activity: routine_state.and_then(|it| Some(&*it.appointment.as_ref()?.activity)),
            level: awareness.map(|it| it.level).unwrap_or_default(),
            alert: awareness.and_then(|it| it.joined_alert),
            is_inside: routine_state.is_some_and(|it| it.inside.is_some())
                || snapshot.commitments().vehicle_seat.is_some(),
            is_seated: snapshot.commitments().occupied_point.is_some(),
            is_dead: snapshot.vitals.is_dead(),
            is_player: identity.is_some_and(|it| it.is_player),
            sight: [perception.sight, perception.cone.to_radians()],
        }
    }

    /// Returns what kind of agent this is, or `None` if it does not exist.
    pub fn kind(&self, agent: AgentId) -> Option<AgentKind> {
        Some(match self.publication.directory.source(agent)? {
            AgentSource::Place => AgentKind::Cluster,
            AgentSource::Vehicle => AgentKind::Vehicle,
            AgentSource::Service if self.publication.directory.owner(COMMONS) == agent => {
                AgentKind::Commons
            }
            AgentSource::Service => AgentKind::Alert,
            _ => AgentKind::Person,
        })
    }

    /// Returns the name of a person or a vehicle, if it has one. For a cluster, it returns the name
    /// of its place.
    pub fn name(&self, agent: AgentId) -> Option<&str> {
        match self.kind(agent)? {
            AgentKind::Cluster => Some(
                &self
                    .static_data
                    .world
                    .places
                    .get(self.publication.directory.place_of(agent)?)
                    .name,
            ),
            _ => self.publication.host_index.name(agent).map(|name| &**name),
        }
    }

    /// Returns every named person and vehicle, sorted by name.
    pub fn names(&self) -> impl Iterator<Item = (&str, AgentId)> {
        self.publication.blackboard.names.iter().map(|(name, &id)| (&**name, id))
    }

    /// Returns every observer, with its position.
    pub fn observers(&self) -> impl Iterator<Item = (ObserverId, Vec3)> {
        self.publication.observers.iter().map(|(&id, it)| (id, it.position))
    }

    /// Returns how far the near tier and the mid tier reach from an observer, in metres.
    pub fn tier_radii(&self) -> [f32; 2] {
        let tiers = &self.static_data.world.settings.tiers;
        [tiers.near, tiers.mid]
    }

    /// Returns the name and the outline of each exclusion volume that is in force.
    pub fn exclusions(&self) -> impl Iterator<Item = (&str, &[Vec3])> {
        self.publication
            .blackboard
            .availability
            .exclusions
            .iter()
            .map(|(name, it)| (&**name, &it.outline[..]))
    }
}

impl Window {
    /// Returns every region, as it was in `frame`.
    pub fn regions(&self, frame: &Frame) -> Vec<Region> {
        let world = &frame.static_data.world;
        let describe = |id| {
            let mut tiers = [0; 4];
            frame.publication.people_of(id).for_each(|it| tiers[it.entry.tier as usize] += 1);
            let [near, mid, far, unloaded] = tiers;
            Region {
                people: TierCounts { near, mid, far, unloaded },
                bounds: world.regions.bounds(id),
                worker: preferred_worker_of(id, self.host_channel.workers(), world),
                is_loaded: frame.publication.blackboard.is_unloaded.get(id.index()) != Some(&true),
                places: world.regions.places(id).len(),
                id: id.index() as u32,
            }
        };
        world.regions.ids().map(describe).collect()
    }
}

impl World {
    /// Returns the layouts that the world was built from: first that of its content, and then that
    /// of each chunk.
    pub fn layouts(&self) -> impl Iterator<Item = &Layout> {
        std::iter::once(&self.source.base.layout)
            .chain(self.source.additions.chunks.values().map(|it| &*it.0))
    }

    /// Returns a hash of the world's content. Worlds with the same content have the same hash,
    /// within one build of Townsfolk.
    pub fn fingerprint(&self) -> u64 {
        self.built.fingerprint
    }

    /// Returns the walkable ground in the rectangle with this minimum and maximum corner. Neither
    /// side may be longer than 256 m.
    pub fn navigation(&self, bounds @ [low, high]: [Vec2; 2]) -> Result<Navigation, Error> {
        bounds
            .into_iter()
            .try_for_each(|it| townsfolk_content::check_position(it.extend(0.0)))
            .map_err(Error::Invalid)?;
        if !(0.0..=MAX_NAVIGATION_WIDTH).contains(&(high - low).max_element()) {
            return Err(Error::Invalid(format!(
                "navigation is shown for up to {MAX_NAVIGATION_WIDTH} m across"
            )));
        }
        Ok(Navigation {
            floors: self.built.ground.floors(bounds).iter().map(|it| it.corners()).collect(),
            walls: self.built.ground.boundary_walls(bounds).map(|it| it.ends).collect(),
        })
    }
}
