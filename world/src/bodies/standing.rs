//! Those who are not walking, by where they stand. Walkers go round them, and do not stop on them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::{IVec2, Vec2, Vec3};
use townsfolk_messages::{AgentId, id::HOST};

use super::{Bodies, Pose, crowd::SIGHT};
use crate::{
    World,
    bodies::Presence,
    ground::Terrain,
    plane::{self, Bounds},
    tier::Tier,
};

/// Metres from a region's border within which a body matters to those beyond it: a walker's sight,
/// and as far as one strays before it is handed over.
const BORDER: f32 = SIGHT + 3.0;

/// Of a heap of people on one spot, only so many are looked at.
const MOST_IN_A_CELL: usize = 12;
const MOST_AT_THE_BORDER: usize = 2048;

/// Metres of air between people who stop beside each other.
const ELBOW_ROOM: f32 = 0.15;

/// Spots that someone tries before stopping on a taken one.
const MOST_TRIED: usize = 24;

/// Metres of height within which two people are on one floor.
pub(super) const SAME_FLOOR: f32 = 1.5;

/// The near bodies along a region's border, as last published.
pub type Fringe = Arc<[(AgentId, Pose)]>;

/// Row and column.
type Cell = [i32; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stance {
    cell: Cell,
    is_on_the_fringe: bool,
}

#[derive(Debug, Default)]
pub(super) struct Standing {
    /// The region's own cell, less its border.
    heart: Bounds,
    cells: BTreeMap<Cell, BTreeSet<AgentId>>,
    fringe: BTreeSet<AgentId>,
}

#[inline]
pub(super) fn cell_of(position: Vec2) -> IVec2 {
    plane::cell(position, SIGHT)
}

impl Standing {
    pub fn new([low, high]: Bounds) -> Self {
        Self { heart: [low + BORDER, high - BORDER], ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    fn is_on_the_fringe(&self, pose: &Pose) -> bool {
        pose.tier == Tier::Near && !plane::overlap(self.heart, [pose.position.truncate(); 2])
    }

    pub fn forget(&mut self, id: AgentId, stance: Option<Stance>) {
        let Some(Stance { cell, .. }) = stance else { return };
        self.fringe.remove(&id);
        if self.cells.get_mut(&cell).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
            self.cells.remove(&cell);
        }
    }

    /// Those in one row of cells, from one column to another.
    pub fn in_row(&self, row: i32, [first, last]: [i32; 2]) -> impl Iterator<Item = AgentId> {
        self.cells
            .range([row, first]..=[row, last])
            .flat_map(|(_, ids)| ids.range(..HOST).take(MOST_IN_A_CELL))
            .copied()
    }
}

impl Bodies {
    /// Follows every change to whether a body walks, and to where or in which tier it stands.
    pub(super) fn restand(&mut self, at: usize) {
        let (id, pose) = (self.ids[at], &self.poses[at]);
        let cell = cell_of(pose.position.truncate());
        let stance = Stance {
            cell: [cell.y, cell.x],
            is_on_the_fringe: self.standing.is_on_the_fringe(pose),
        };
        let stance = (at >= self.moving
            && pose.tier != Tier::Unloaded
            && self.courses[at].presence == Presence::Outdoors)
            .then_some(stance);
        if self.courses[at].stance != stance {
            self.standing.forget(id, std::mem::replace(&mut self.courses[at].stance, stance));
            if let Some(stance) = stance {
                self.standing.cells.entry(stance.cell).or_default().insert(id);
                self.standing.fringe.extend(stance.is_on_the_fringe.then_some(id));
            }
        }
    }

    pub fn fringe(&self) -> Option<Fringe> {
        let walking =
            self.range(0..if self.census[Tier::Near as usize] > 0 { self.moving } else { 0 });
        let standing = self
            .standing
            .fringe
            .iter()
            .take(MOST_AT_THE_BORDER)
            .filter_map(|&id| Some((id, self.pose(id)?)));
        let all = walking.filter(|(_, pose)| self.standing.is_on_the_fringe(pose)).chain(standing);
        let all: Vec<_> = all.map(|(id, pose)| (id, *pose)).collect();
        (!all.is_empty()).then(|| all.into())
    }

    /// Where those on the same floor stand, within about `reach` metres.
    pub(super) fn standing_near(&self, spot: Vec3, reach: f32) -> impl Iterator<Item = Vec2> {
        let [low, high] = plane::bounds([spot.truncate()], reach).map(cell_of);
        let ids = (low.y..=high.y).flat_map(move |row| self.standing.in_row(row, [low.x, high.x]));
        let positions = ids.filter_map(|id| Some(self.pose(id)?.position));
        positions.filter(move |other| (other.z - spot.z).abs() < SAME_FLOOR).map(Vec3::truncate)
    }

    /// Whether a body that the host moves, other than `id`, is in the way of a straight walk.
    pub fn is_obstructed(
        &self,
        id: AgentId,
        line: [Vec3; 2],
        fringes: &[Option<Fringe>],
        world: &World,
    ) -> bool {
        let radius = world.settings.walking.radius;
        let flat = line.map(Vec3::truncate);
        let [low, high] = plane::bounds(flat, 2.0 * radius).map(cell_of);
        let ids = (low.y..=high.y).flat_map(|row| self.standing.in_row(row, [low.x, high.x]));
        let own = ids.filter_map(|other| Some((other, self.pose(other)?)));
        let regions = world.regions.around(line[0], 0.0);
        let foreign =
            regions.iter().filter_map(|region| fringes[region.index()].as_deref()).flatten();
        own.chain(foreign.map(|(other, pose)| (*other, pose))).any(|(other, pose)| {
            let nearest = line[0].lerp(line[1], plane::along(flat, pose.position.truncate()));
            other != id && pose.is_hosted && nearest.distance(pose.position) < 1.6 * radius
        })
    }

    /// Whether someone stands too near `spot` for another to stand there.
    pub fn is_taken(&self, spot: Vec3, radius: f32) -> bool {
        let room = 2.0 * radius + ELBOW_ROOM / 2.0;
        !self.standing.is_empty()
            && self.standing_near(spot, room).any(|other| other.distance(spot.truncate()) < room)
    }

    /// Whether someone stands within `reach` metres of `spot`, other than at `own`.
    pub fn has_company(&self, spot: Vec3, reach: f32, own: Vec3) -> bool {
        self.standing_near(spot, reach)
            .any(|other| other != own.truncate() && other.distance(spot.truncate()) < reach)
    }

    /// The free spot within `within` metres of `target` that best suits someone coming from `here`.
    pub(super) fn free_spot(
        &self,
        [here, target]: [Vec3; 2],
        within: f32,
        radius: f32,
        terrain: &mut Terrain,
    ) -> Option<Vec3> {
        let spacing = 2.0 * radius + ELBOW_ROOM;
        let rings = (within / spacing * 1.2) as i32;
        let lattice =
            (-rings..=rings).flat_map(|row| (-rings..=rings).map(move |column| (row, column)));
        let offsets = lattice.map(|(row, column)| {
            Vec2::new(column as f32 + (row & 1) as f32 / 2.0, row as f32 * 0.866) * spacing
        });
        let mut spots: Vec<Vec3> = offsets
            .filter(|offset| offset.length() <= within)
            .map(|offset| target + offset.extend(0.0))
            .collect();
        let trouble = |spot: &Vec3| spot.distance(target) + 0.7 * spot.distance(here);
        spots.sort_by(|a, b| trouble(a).total_cmp(&trouble(b)));

        let mut free =
            spots.into_iter().filter(|&spot| !self.is_taken(spot, radius)).take(MOST_TRIED);
        free.find_map(|spot| {
            let spot = terrain.standing_room(spot, radius)?;
            [here, target]
                .iter()
                .all(|&from| terrain.walk(from, spot, radius / 2.0).is_some())
                .then_some(spot)
        })
    }
}
