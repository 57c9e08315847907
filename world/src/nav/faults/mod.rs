//! What cannot be walked as its author meant.

mod mainland;
mod reach;
mod structures;

use glam::Vec3;
use townsfolk_content::Layout;

use self::mainland::Mainland;
use super::{Closures, search::Graph};
use crate::{World, fault::LayoutFault, ground::Terrain};

struct Survey<'a> {
    world: &'a World,
    graph: Graph<'a>,
    terrain: Terrain<'a>,
    mainland: Mainland,
    faults: Vec<LayoutFault>,
}

pub fn faults(layout: &Layout, world: &World) -> Vec<LayoutFault> {
    let closures = Closures::default();
    let mut survey = Survey::new(world, &closures);
    survey.check_spots(layout);
    survey.check_ways(layout);
    survey.check_open_ground(layout);
    survey.check_roads();
    survey.check_doors(layout);
    survey.faults
}

/// Surveys only some places and people, each given as its list, its index and its positions.
pub fn spot_faults(
    spots: Vec<(&'static str, usize, Vec<Vec3>)>,
    world: &World,
) -> Vec<LayoutFault> {
    let closures = Closures::default();
    let mut survey = Survey::new(world, &closures);
    for (list, index, positions) in spots {
        survey.spots(list, index, if list == "place" { "a seat" } else { "it" }, positions);
    }
    survey.faults
}

impl<'a> Survey<'a> {
    fn new(world: &'a World, closures: &'a Closures) -> Self {
        Self {
            world,
            graph: Graph::new(world, closures, &|_| true),
            terrain: closures.terrain(world),
            mainland: Mainland::of(&world.navigation),
            faults: Vec::new(),
        }
    }

    fn report(&mut self, list: &'static str, index: usize, problem: String, remedy: &str) {
        self.faults.push(LayoutFault { list, index, problem, remedy: remedy.into() });
    }
}

fn shown(position: Vec3) -> String {
    format!("[{:.1}, {:.1}, {:.1}]", position.x, position.y, position.z)
}
