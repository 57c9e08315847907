//! What a step must know of all the vehicles before it begins.

use glam::{Vec2, Vec3};
use townsfolk_messages::vehicle::Goal;

use super::{Around, Car, Traffic, clearance::Clearance, limits, occupancy::Occupancy};
use crate::World;

#[derive(Default)]
pub(super) struct Survey {
    pub occupancy: Occupancy,
    pub clearance: Clearance,
    /// Where those with sirens are heading.
    pub sirens: Vec<(Vec3, Vec2)>,
    /// Whether any looks beyond its lanes.
    pub needs_fleet: bool,
}

impl Survey {
    pub fn clear(&mut self, vehicles: usize, world: &World) {
        self.occupancy.clear(&world.roads);
        self.clearance.clear(vehicles);
        self.sirens.clear();
        self.needs_fleet = false;
    }

    pub fn add(&mut self, car: &Car, world: &World) {
        self.occupancy.add(car, car.track.as_ref(), world.settings.traffic.gap, &world.roads);
        self.clearance.add(car);
        if !car.is_halted() {
            self.needs_fleet |= car.track.is_none() || !matches!(car.goal(), Goal::Cruise);
            self.sirens.extend(car.helm.siren.then_some((car.stance.position, car.stance.facing)));
        }
    }
}

impl Traffic {
    /// Works out afresh what is where.
    pub(super) fn survey(&mut self, around: &Around) {
        let (world, scratch) = (around.world, &mut self.scratch);
        scratch.limits.get_or_insert_with(|| limits(&self.restrictions, world));
        scratch.is_current = true;
        if std::mem::take(&mut scratch.is_next_sound) {
            std::mem::swap(&mut scratch.survey, &mut scratch.next);
        } else {
            scratch.survey.clear(self.cars.len(), world);
            self.cars.iter().for_each(|car| scratch.survey.add(car, world));
        }
        let occupancy = &mut scratch.survey.occupancy;
        scratch.barriers.enter(occupancy, around);
        self.shared.barred.keys().for_each(|&lane| occupancy.bar(lane));
        for mark in self.shared.marks.values().flatten() {
            occupancy.add_person(mark, world.settings.walking.radius);
        }
    }
}
