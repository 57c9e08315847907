//! What cannot be walked as its author meant.

mod mainland;
mod reach;
mod structures;

use glam::Vec3;
use townsfolk_content::Layout;

use self::mainland::Mainland;
use crate::{World, fault::LayoutFault, ground::Terrain};

struct Survey<'a> {
    world: &'a World,
    terrain: Terrain<'a>,
    mainland: Mainland<'a>,
    faults: Vec<LayoutFault>,
}

/// Surveys a world, whose layouts have been merged into `layout`.
pub fn faults(layout: &Layout, world: &World) -> Vec<LayoutFault> {
    let mut survey = Survey::new(world);
    survey.check_spots(layout);
    survey.check_ways(layout);
    survey.check_open_ground(layout);
    survey.check_roads();
    survey.check_doors(layout);
    survey.faults
}

impl<'a> Survey<'a> {
    fn new(world: &'a World) -> Self {
        Self {
            world,
            terrain: Terrain::new(&world.ground),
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
