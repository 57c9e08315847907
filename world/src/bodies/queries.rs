//! Read-only questions about a region's bodies, such as who is near a point or stands on a spot.

use glam::{Vec2, Vec3};
use townsfolk_content::MAX_BODY_RADIUS;
use townsfolk_content::{BodySize, geometry};
use townsfolk_messages::{AgentId, Tick, intent::Gait};

use super::{
    body::Presence,
    context::{GhostBodies, MoveContext},
    crowd::{MAX_ORDINARY_RADIUS, SAME_FLOOR},
    pose::Pose,
    store::Bodies,
};
use crate::{World, lod::tier::Tier, outline::VehicleOutline};

/// The gap in metres that people leave between their bodies when they stop beside each other.
pub(super) const ELBOW_ROOM: f32 = 0.15;

/// Someone who stands still, in this region or just beyond its border.
#[derive(Clone, Copy)]
pub(super) struct Stander {
    pub id: AgentId,
    pub position: Vec3,
    pub radius: f32,
    pub is_hosted: bool,
}

impl Bodies {
    /// Returns a person's speed at `gait` in metres a second, or 0 if the body is not here.
    pub fn speed(&self, id: AgentId, gait: Gait, world: &World) -> f32 {
        let walking = &world.settings.walking;
        self.find(id).map_or(0.0, |index| self.move_states[index].speed(gait, walking))
    }

    /// Returns the size of a body, unless that is the usual one or the body is not here.
    pub fn size(&self, id: AgentId) -> Option<BodySize> {
        self.move_states[self.find(id)?].size
    }

    /// Whether a body is in the unloaded tier and is not walking anywhere.
    pub fn is_unloaded_and_idle(&self, id: AgentId) -> bool {
        self.find(id).is_some_and(|index| {
            self.poses[index].tier == Tier::Unloaded && self.move_states[index].trip.is_none()
        })
    }

    /// Returns the bodies that are loaded and are not inside a building.
    pub fn outdoors(&self) -> impl Iterator<Item = (AgentId, &Pose)> {
        self.loaded_with(|presence| presence != Presence::Indoors)
    }

    /// Returns the loaded bodies that are inside a building.
    pub fn indoors(&self) -> impl Iterator<Item = (AgentId, &Pose)> {
        self.loaded_with(|presence| presence == Presence::Indoors)
    }

    /// Returns the living people on foot in the near and the mid tier, whom the town itself moves.
    /// Those who are crossing a link, are thrown or are carried are left out.
    pub fn visible_on_foot(&self) -> impl Iterator<Item = (AgentId, &Pose)> {
        let count =
            if self.tier_counts()[..=Tier::Mid as usize] == [0; 2] { 0 } else { self.count() };
        let bodies = self.range(0..count).zip(&self.move_states);
        let on_foot = bodies.filter(|((_, pose), state)| {
            pose.tier <= Tier::Mid
                && !pose.is_hosted
                && state.presence == Presence::Outdoors
                && state.trip.as_ref().is_none_or(|trip| trip.is_walk())
        });
        on_foot.map(|(body, _)| body)
    }

    /// Returns the loaded bodies whose presence passes a test.
    fn loaded_with(
        &self,
        is_wanted: impl Fn(Presence) -> bool,
    ) -> impl Iterator<Item = (AgentId, &Pose)> {
        self.range(0..self.count())
            .zip(&self.move_states)
            .filter(move |((_, pose), state)| {
                pose.tier != Tier::Unloaded && is_wanted(state.presence)
            })
            .map(|(body, _)| body)
    }

    /// Returns up to `max_count` outdoor bodies that are on the same floor as `centre` and within
    /// `radius` metres of it, the nearest first.
    pub fn nearest(
        &self,
        centre: Vec3,
        radius: f32,
        max_count: usize,
        now: Tick,
        world: &World,
    ) -> Vec<AgentId> {
        let offsets = self
            .outdoors()
            .map(|(id, pose)| (pose.position_at(now, world.clock.step()) - centre, id));
        let in_range = offsets.filter(|(offset, _)| {
            offset.z.abs() < SAME_FLOOR && offset.length_squared() <= radius * radius
        });
        // Positive floats sort in the same order as their bit patterns.
        let mut found: Vec<_> =
            in_range.map(|(offset, id)| (offset.length_squared().to_bits(), id)).collect();
        found.sort_unstable();
        found.into_iter().take(max_count).map(|(_, id)| id).collect()
    }

    /// Returns the living people on foot whom a vehicle's outline touches.
    pub fn touched_by_vehicle(
        &self,
        outline: &VehicleOutline,
        context: &MoveContext,
    ) -> Vec<AgentId> {
        let step = context.world.clock.step();
        let radius = |id| context.world.settings.body_radius(self.size(id));
        self.loaded_with(|presence| presence == Presence::Outdoors)
            .filter(|(id, pose)| outline.touches(pose.position_at(context.now, step), radius(*id)))
            .map(|(id, _)| id)
            .collect()
    }

    /// Copies the near bodies along the region's border, for the neighbouring regions to avoid.
    /// Returns `None` if there are none.
    pub fn ghosts(&self) -> Option<GhostBodies> {
        let has_near_bodies = self.tier_counts()[Tier::Near as usize] > 0;
        let walking = self
            .range(0..if has_near_bodies { self.moving_count() } else { 0 })
            .filter(|(_, pose)| self.standing().is_at_border(pose));
        let standing = self.standing().border_bodies().filter_map(|id| Some((id, self.pose(id)?)));
        let all: Vec<_> =
            walking.chain(standing).map(|(id, pose)| (id, *pose, self.size(id))).collect();
        (!all.is_empty()).then(|| all.into())
    }

    /// Whether a hosted body other than `id` blocks a straight walk along `line`. The body may be
    /// in this region or be a ghost from a neighbouring one.
    pub fn is_obstructed(
        &self,
        id: AgentId,
        line: [Vec3; 2],
        ghosts: &[Option<GhostBodies>],
        world: &World,
    ) -> bool {
        let radius = world.settings.walking.radius;
        let segment = line.map(Vec3::truncate);
        let ids = self.standing().in_bounds(geometry::bounds(segment, 2.0 * radius));
        let local = ids.filter_map(|other| Some((other, self.pose(other)?)));
        let regions = world.regions.around(line[0], 0.0);
        let foreign =
            regions.iter().filter_map(|region| ghosts[region.index()].as_deref()).flatten();
        local.chain(foreign.map(|(other, pose, _)| (*other, pose))).any(|(other, pose)| {
            let fraction = geometry::nearest_fraction(segment, pose.position.truncate());
            let nearest = line[0].lerp(line[1], fraction);
            other != id && pose.is_hosted && nearest.distance(pose.position) < 1.6 * radius
        })
    }

    /// Whether somebody stands so close to `spot` that a body of this radius cannot stand there.
    pub fn is_spot_taken(&self, spot: Vec3, radius: f32) -> bool {
        // An ordinary person is taken to be no wider than the body that asks.
        let ordinary = radius.min(MAX_ORDINARY_RADIUS);
        let room = |size: Option<BodySize>| {
            radius + size.map_or(ordinary, BodySize::radius) + ELBOW_ROOM / 2.0
        };
        !self.standing().is_empty()
            && self
                .standing_near(spot, room(None))
                .any(|(other, size)| other.distance(spot.truncate()) < room(size))
    }

    /// Whether somebody stands within `reach` metres of `spot`. A body exactly at `own` is ignored,
    /// so that the caller can leave itself out.
    pub fn is_anyone_standing_near(&self, spot: Vec3, reach: f32, own: Vec3) -> bool {
        self.standing_near(spot, reach)
            .any(|(other, _)| other != own.truncate() && other.distance(spot.truncate()) < reach)
    }

    /// Returns those who stand on the same floor as `spot`, within about `reach` metres of it. Unlike the
    /// other queries, it includes the ghosts from the neighbouring regions.
    pub(super) fn standers_near(
        &self,
        spot: Vec3,
        reach: f32,
        context: &MoveContext,
    ) -> Vec<Stander> {
        let ids = self.standing().in_bounds(geometry::bounds([spot.truncate()], reach));
        let own = ids.filter_map(|id| Some((id, *self.pose(id)?, self.size(id))));
        let regions = context
            .world
            .regions
            .around(spot, reach)
            .into_iter()
            .filter(|&it| it != context.region);
        let ghosts =
            regions.filter_map(|it| context.ghosts.get(it.index())?.as_deref()).flatten().copied();
        let ghosts = ghosts.filter(|(id, pose, _)| {
            pose.velocity_at(context.now) == Vec3::ZERO
                && pose.position.distance(spot) <= reach + MAX_BODY_RADIUS
                && self.find(*id).is_none()
        });
        let level = own.chain(ghosts).filter(|it| (it.1.position.z - spot.z).abs() < SAME_FLOOR);
        let stander = |(id, pose, size): (AgentId, Pose, _)| Stander {
            id,
            position: pose.position,
            radius: context.world.settings.body_radius(size),
            is_hosted: pose.is_hosted,
        };
        level.map(stander).collect()
    }

    /// Returns the positions and sizes of the bodies that stand on the same floor as `spot` and within
    /// `reach` metres of it. Whole grid cells are searched, so some may be a little farther.
    fn standing_near(
        &self,
        spot: Vec3,
        reach: f32,
    ) -> impl Iterator<Item = (Vec2, Option<BodySize>)> {
        let ids = self.standing().in_bounds(geometry::bounds([spot.truncate()], reach));
        ids.filter_map(move |id| {
            let index = self.find(id)?;
            let position = self.poses[index].position;
            let is_level = (position.z - spot.z).abs() < SAME_FLOOR;
            is_level.then_some((position.truncate(), self.move_states[index].size))
        })
    }
}
