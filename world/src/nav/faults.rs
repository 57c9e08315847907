//! What cannot be walked to.

use glam::Vec3;
use townsfolk_content::Layout;

use super::{
    Closures,
    anchor::{Anchor, Role},
    search::Graph,
};
use crate::{
    World,
    fault::Fault,
    ground::{Kind, Terrain},
    places::inside,
};

struct Survey<'a> {
    world: &'a World,
    graph: Graph<'a>,
    terrain: Terrain<'a>,
    faults: Vec<Fault>,
}

const MOVE_IT: &str = "move it onto the ground, or lay a way to it";
const JOIN_IT: &str = "join it to the rest with a way or a link, or remove it";

pub fn faults(layout: &Layout, world: &World) -> Vec<Fault> {
    let closures = Closures::default();
    let graph = Graph { ways: &world.ways, overlay: &closures.overlay, may_pass: &|_| true };
    let mut survey = Survey { world, graph, terrain: closures.terrain(world), faults: Vec::new() };
    for (index, place) in world.places.all().iter().enumerate().take(layout.place.len()) {
        survey.spots("place", index, "a seat", place.points.iter().map(|point| point.position));
    }
    (0..)
        .zip(&layout.person)
        .for_each(|(index, person)| survey.spots("person", index, "it", [person.at]));
    (0..)
        .zip(&layout.link)
        .for_each(|(index, link)| survey.spots("link", index, "an end", [link.from, link.to]));
    (0..).zip(&layout.building).for_each(|(index, building)| {
        survey.spots("building", index, "a door", building.doors.iter().copied())
    });

    for (index, way) in layout.way.iter().enumerate() {
        survey.way(index, &way.points, if way.passage { Kind::Passage } else { Kind::Way });
    }
    (0..)
        .zip(&layout.area)
        .for_each(|(index, area)| survey.island("area", index, inside(&area.outline, &area.holes)));
    (0..)
        .zip(&layout.room)
        .for_each(|(index, room)| survey.island("room", index, inside(&room.outline, &room.holes)));
    for (index, mesh) in layout.mesh.iter().enumerate() {
        let middle = |triangle: &[u32; 3]| {
            triangle.iter().map(|&at| mesh.vertices[at as usize]).sum::<Vec3>() / 3.0
        };
        survey.island(
            "mesh",
            index,
            mesh.triangles.iter().step_by(mesh.triangles.len() / 256 + 1).map(middle).collect(),
        );
    }
    survey.faults
}

impl Survey<'_> {
    /// Whether a position is joined to the largest part of the network; `None` if to no part.
    fn is_on_the_mainland(&mut self, position: Vec3) -> Option<bool> {
        let anchor =
            Anchor::new(position, Role::Target, self.graph, &mut self.terrain, self.world)?;
        Some(
            anchor.nodes.iter().any(|&(node, _)| {
                self.world.ways.parts[node as usize] == self.world.ways.largest_part
            }),
        )
    }

    fn report(&mut self, list: &'static str, index: usize, problem: String, remedy: &str) {
        self.faults.push(Fault { list, index, problem, remedy: remedy.into() });
    }

    fn spots(
        &mut self,
        list: &'static str,
        index: usize,
        what: &str,
        spots: impl IntoIterator<Item = Vec3>,
    ) {
        for spot in spots {
            let (problem, remedy) = match self.is_on_the_mainland(spot) {
                Some(true) => continue,
                Some(false) => (
                    "on an island of ground, which nothing joins to the rest",
                    "join that ground to the rest with a way or a link",
                ),
                None => ("inside an obstacle, or too far from the ground", MOVE_IT),
            };
            return self.report(
                list,
                index,
                format!("{what} is unreachable: {} is {problem}", shown(spot)),
                remedy,
            );
        }
    }

    fn island(&mut self, list: &'static str, index: usize, samples: Vec<Vec3>) {
        if let Some(spot) =
            samples.into_iter().find(|&spot| self.is_on_the_mainland(spot) == Some(false))
        {
            self.report(
                list,
                index,
                format!("it is an island: nothing joins {} to the rest of the ground", shown(spot)),
                JOIN_IT,
            );
        }
    }

    fn way(&mut self, index: usize, points: &[Vec3], kind: Kind) {
        let ends = [points[0], points[points.len() - 1]];
        if ends.iter().all(|&end| self.is_on_the_mainland(end) != Some(false)) {
            return;
        }
        let radius = self.world.settings.walking.radius;
        match points
            .windows(2)
            .find(|ends| self.world.ground.clearance([ends[0], ends[1]], kind, radius) < radius)
        {
            Some(cut) => {
                let problem = format!(
                    "something cuts it between {} and {}, and leaves an island",
                    shown(cut[0]),
                    shown(cut[1])
                );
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

fn shown(position: Vec3) -> String {
    format!("[{:.1}, {:.1}, {:.1}]", position.x, position.y, position.z)
}
