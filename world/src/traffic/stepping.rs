//! One tick of all the traffic.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use townsfolk_content::EVERYWHERE;
use townsfolk_messages::vehicle::Goal;

use super::{Around, Car, Drive, JAMS_EVERY, Scratch, Traffic, limits};
use crate::{World, tier::Tier};

/// Seconds that a far vehicle sleeps, and the longest that any dozes. The far ones all wake together, and
/// only then does a tier change.
const FAR_STEP: f32 = 0.5;
/// Vehicles whose lanes are fetched together. In a tight loop the processor overlaps its waits on memory.
const WARM_AHEAD: usize = 32;

impl Scratch {
    fn warm(&self, cars: &[Car], world: &World) {
        let chart = world.roads.chart();
        cars.iter()
            .filter_map(|car| car.track.as_ref())
            .for_each(|it| it.warm(chart, &self.occupancy));
    }
}

/// What a step must know of all the vehicles before it begins.
#[derive(Default)]
pub(super) struct Survey {
    sirens: Vec<(Vec3, Vec2)>,
    /// Whether any looks beyond its lanes.
    needs_fleet: bool,
}

impl Traffic {
    /// Works out afresh what is where.
    pub(super) fn survey(&mut self, around: &Around) -> Survey {
        let (world, scratch, mut survey) = (around.world, &mut self.scratch, Survey::default());
        scratch.limits.get_or_insert_with(|| limits(&self.restrictions, world));
        scratch.is_current = true;
        scratch.occupancy.clear(&world.roads);
        scratch.clearance.clear(self.cars.len());
        for cars in self.cars.chunks(WARM_AHEAD) {
            scratch.warm(cars, world);
            for car in cars {
                scratch.occupancy.add(
                    car,
                    car.track.as_ref(),
                    world.settings.traffic.gap,
                    &world.roads,
                );
                scratch.clearance.add(car);
                if !car.is_halted() {
                    survey.needs_fleet |=
                        car.track.is_none() || !matches!(car.goal(), Goal::Cruise);
                    survey
                        .sirens
                        .extend(car.helm.siren.then_some((car.stance.position, car.stance.facing)));
                }
            }
        }
        scratch.barriers.enter(&mut scratch.occupancy, around);
        self.shared.barred.keys().for_each(|&lane| scratch.occupancy.bar(lane));
        for mark in self.shared.marks.values().flatten() {
            scratch.occupancy.add_person(mark, world.settings.walking.radius);
        }
        survey
    }

    /// Drives every vehicle that is due through this tick.
    pub fn step(&mut self, around: &Around) {
        let (clock, before) = (&around.world.clock, around.now.previous());
        let sleep = clock.ticks(FAR_STEP).max(1);
        let do_all_wake = before.0.is_multiple_of(sleep);
        if do_all_wake {
            self.review_tiers(around);
        } else if self.cars.iter().all(|car| car.tier > Tier::Mid) {
            return;
        }
        let Survey { sirens, needs_fleet } = self.survey(around);
        let fleet = if needs_fleet { self.fleet() } else { Arc::default() };
        self.shared.work = 0;
        for at in 0..self.cars.len() {
            let is_close = self.cars[at].tier <= Tier::Mid;
            if !is_close && !do_all_wake {
                continue;
            } else if at % WARM_AHEAD == 0 {
                self.scratch
                    .warm(&self.cars[at..self.cars.len().min(at + WARM_AHEAD)], around.world);
            }
            let (car, ticks) = (&mut self.cars[at], if is_close { 1 } else { sleep });
            if !car.is_hosted {
                (car.stance.before.1, car.stance.span) =
                    (car.stance.facing, (before, ticks as u16));
            }
            let mut drive = Drive {
                seconds: ticks as f32 * clock.step(),
                ..self.scratch.drive(car, &mut self.shared, around, (&fleet, &sirens))
            };
            if do_all_wake || !drive.doze() {
                drive.step();
                self.scratch.clearance.update(at, &car.stance);
            }
        }
        if before.0.is_multiple_of(sleep * (JAMS_EVERY / FAR_STEP) as u64) {
            self.review_jams(around);
            self.shared.barred.retain(|_, until| *until > around.now);
        }
        self.touch();
    }

    fn review_tiers(&mut self, around: &Around) {
        let settings = &around.world.settings;
        let budget =
            if settings.tiers.near < EVERYWHERE { settings.traffic.near_budget } else { u32::MAX };
        let mut room = budget
            .saturating_sub(self.cars.iter().filter(|car| car.tier == Tier::Near).count() as u32);
        for car in &mut self.cars {
            let is_acting = matches!(car.goal(), Goal::Manoeuvre(..));
            car.tier = match around.tier_of(car) {
                _ if car.is_hosted => Tier::Near,
                Tier::Near if car.tier != Tier::Near => {
                    room.checked_sub(1).map_or(Tier::Mid, |left| {
                        room = left;
                        Tier::Near
                    })
                }
                tier if is_acting => tier.min(car.tier).min(Tier::Mid),
                // Off the lanes nothing keeps long steps safe.
                tier if car.roam.is_some() && !car.is_halted()
                    || matches!(car.goal(), Goal::Keep { .. }) =>
                {
                    tier.min(Tier::Mid)
                }
                tier => tier,
            };
        }
    }
}
