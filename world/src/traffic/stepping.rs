//! One tick of all the traffic.

use std::sync::Arc;

use townsfolk_content::EVERYWHERE;
use townsfolk_messages::vehicle::Goal;

use super::{Around, Drive, Fleet, JAMS_EVERY, Traffic};
use crate::tier::Tier;

/// Seconds that a far vehicle sleeps, and the longest that any dozes. The far ones all wake together, and
/// only then does a tier change.
const FAR_STEP: f32 = 0.5;

impl Traffic {
    /// Drives every vehicle that is due through this tick.
    pub fn step(&mut self, around: &Around) {
        let (world, before) = (around.world, around.now.previous());
        let sleep = world.clock.ticks(FAR_STEP).max(1);
        let do_all_wake = before.0.is_multiple_of(sleep);
        if do_all_wake {
            self.review_tiers(around);
        } else if self.cars.iter().all(|car| car.tier > Tier::Mid) {
            return;
        }
        self.survey(around);
        let fleet = if self.scratch.survey.needs_fleet { self.fleet() } else { Arc::default() };
        let chart = world.roads.chart();
        self.shared.work = 0;
        self.scratch.next.clear(self.cars.len(), world);
        for at in 0..self.cars.len() {
            self.scratch.fetch_ahead(&self.cars[at..], at, chart);
            let is_close = self.cars[at].tier <= Tier::Mid;
            if is_close || do_all_wake {
                self.step_one(at, if is_close { 1 } else { sleep }, !do_all_wake, &fleet, around);
            }
            self.scratch.next.add(&self.cars[at], world);
        }
        (self.scratch.is_current, self.scratch.is_next_sound, self.scratch.fleet) =
            (false, true, None);
        if before.0.is_multiple_of(sleep * (JAMS_EVERY / FAR_STEP) as u64) {
            self.review_jams(around);
            self.shared.barred.retain(|_, until| *until > around.now);
            self.touch();
        }
    }

    fn step_one(&mut self, at: usize, ticks: u64, may_doze: bool, fleet: &Fleet, around: &Around) {
        let car = &mut self.cars[at];
        if !car.is_hosted {
            (car.stance.before.1, car.stance.span) =
                (car.stance.facing, (around.now.previous(), ticks as u16));
        }
        let mut drive = Drive {
            seconds: ticks as f32 * around.world.clock.step(),
            ..self.scratch.drive(car, &mut self.shared, around, fleet)
        };
        if !(may_doze && drive.doze()) {
            drive.step();
            self.scratch.survey.clearance.update(at, &car.stance);
        }
    }

    fn review_tiers(&mut self, around: &Around) {
        let settings = &around.world.settings;
        let budget =
            if settings.tiers.near < EVERYWHERE { settings.traffic.near_budget } else { u32::MAX };
        let mut room = budget
            .saturating_sub(self.cars.iter().filter(|car| car.tier == Tier::Near).count() as u32);
        for car in &mut self.cars {
            let is_acting = matches!(car.goal(), Goal::Manoeuvre(..));
            let swings_wide = car.will_swing_wide(FAR_STEP, &around.world.roads);
            car.tier = match around.tier_of(car) {
                _ if car.is_hosted => Tier::Near,
                Tier::Near if car.tier != Tier::Near => {
                    room.checked_sub(1).map_or(Tier::Mid, |left| {
                        room = left;
                        Tier::Near
                    })
                }
                tier if is_acting => tier.min(car.tier).min(Tier::Mid),
                // Off the lanes nothing keeps long steps safe, and in a hairpin they would cut across.
                tier if car.roam.is_some() && !car.is_halted()
                    || swings_wide
                    || matches!(car.goal(), Goal::Keep { .. }) =>
                {
                    tier.min(Tier::Mid)
                }
                tier => tier,
            };
        }
    }
}
