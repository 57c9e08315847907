//! What cannot be walked to, or away from.

use glam::Vec3;
use townsfolk_content::{Layout, WayDef};

use super::{Survey, mainland::Joined, shown};
use crate::{ground::SurfaceKind, nav::GraphView, places::points_inside};

/// Triangles of a mesh that are tried.
const MESH_SAMPLES: usize = 256;

const MOVE_IT: &str = "move it onto the ground, or lay a way to it";
const JOIN_IT: &str = "join it to the rest with a way or a link, or remove it";
const LINK_IT: &str = "add a way or a link in the other direction, or remove `one_way`";

fn one_way_problem(spot: Vec3, joined: Joined) -> String {
    let (way, lead) =
        if joined == Joined::NoWayIn { ("in", "away from") } else { ("out", "towards") };
    format!("there is no way {way}: one-way links lead only {lead} {}", shown(spot))
}

impl Survey<'_> {
    pub(super) fn check_spots(&mut self, layout: &Layout) {
        let places = &self.world.places;
        for (index, id) in layout.place.iter().map(|it| places.named(&it.name)).enumerate() {
            let seats = id.into_iter().flat_map(|id| &places.get(id).points);
            self.spots("place", index, "a seat", seats.map(|point| point.position));
        }
        for (index, person) in layout.person.iter().enumerate() {
            self.spots("person", index, "it", [person.at]);
        }
        for (index, link) in layout.link.iter().enumerate() {
            self.spots("link", index, "an end", [link.from, link.to]);
        }
        for (index, building) in layout.building.iter().enumerate() {
            self.spots("building", index, "a door", building.doors.iter().copied());
        }
    }

    pub(super) fn check_ways(&mut self, layout: &Layout) {
        for (index, way) in layout.way.iter().enumerate() {
            let found = self.faults.len();
            self.check_ends(index, way);
            if self.faults.len() == found {
                self.check_course(index, way);
            }
        }
    }

    pub(super) fn check_open_ground(&mut self, layout: &Layout) {
        for (index, area) in layout.area.iter().enumerate() {
            self.island("area", index, points_inside(&area.outline, &area.holes));
        }
        for (index, room) in layout.room.iter().enumerate() {
            self.island("room", index, points_inside(&room.outline, &room.holes));
        }
        // Ground that was baked from solids has an island on every roof and crate.
        for (index, mesh) in layout.mesh.iter().enumerate().filter(|_| layout.solid.is_empty()) {
            let middle = |triangle: &[u32; 3]| {
                triangle.iter().map(|&at| mesh.vertices[at as usize]).sum::<Vec3>() / 3.0
            };
            let tried = mesh.triangles.iter().step_by(mesh.triangles.len() / MESH_SAMPLES + 1);
            self.island("mesh", index, tried.map(middle).collect());
        }
    }

    /// `None` if the position is joined to no part of the network.
    fn joined(&mut self, position: Vec3) -> Option<Joined> {
        let pieces =
            GraphView::from(&*self.world.navigation).pieces_at(position, &mut self.terrain);
        pieces.into_iter().map(|piece| self.mainland.joins(piece)).min()
    }

    fn spots(
        &mut self,
        list: &'static str,
        index: usize,
        what: &str,
        spots: impl IntoIterator<Item = Vec3>,
    ) {
        for spot in spots {
            let unreachable = |cause| format!("{what} is unreachable: {} is {cause}", shown(spot));
            let (problem, remedy) = match (self.joined(spot), list) {
                // A person starts where they are, and a link's ground has a fault of its own.
                (Some(Joined::BothWays), _)
                | (Some(Joined::NoWayIn), "person")
                | (Some(Joined::NoWayIn | Joined::NoWayOut), "link") => continue,
                (Some(Joined::Island), _) => (
                    unreachable("on an island of ground, which nothing joins to the rest"),
                    "join that ground to the rest with a way or a link",
                ),
                (Some(joined), _) => (one_way_problem(spot, joined), LINK_IT),
                (None, _) => {
                    (unreachable("inside an obstacle, or too far from the ground"), MOVE_IT)
                }
            };
            return self.report(list, index, problem, remedy);
        }
    }

    fn island(&mut self, list: &'static str, index: usize, samples: Vec<Vec3>) {
        for spot in samples {
            let (problem, remedy) = match self.joined(spot) {
                None | Some(Joined::BothWays) => continue,
                Some(Joined::Island) => (
                    format!(
                        "it is an island: nothing joins {} to the rest of the ground",
                        shown(spot)
                    ),
                    JOIN_IT,
                ),
                Some(joined) => (one_way_problem(spot, joined), LINK_IT),
            };
            return self.report(list, index, problem, remedy);
        }
    }

    fn check_ends(&mut self, index: usize, way: &WayDef) {
        let ends = [way.points[0], way.points[way.points.len() - 1]];
        let worst = ends.into_iter().filter_map(|end| self.joined(end)).max();
        if worst.is_none_or(|joined| joined == Joined::BothWays) {
            return;
        }
        let radius = self.world.settings.walking.radius;
        let kind = if way.passage { SurfaceKind::Passage } else { SurfaceKind::Way };
        let is_cut =
            |ends: &&[Vec3]| self.world.ground.clearance([ends[0], ends[1]], kind, radius) < radius;
        match way.points.windows(2).find(is_cut).filter(|_| worst == Some(Joined::Island)) {
            Some(cut) => {
                let [from, to] = [cut[0], cut[1]].map(shown);
                let problem =
                    format!("something cuts it between {from} and {to}, and leaves an island");
                self.report(
                    "way",
                    index,
                    problem,
                    "move it clear, give it `passage = true`, or add a door",
                );
            }
            None => self.island("way", index, ends.into()),
        }
    }
}
