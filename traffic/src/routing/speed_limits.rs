//! The speed that limits and bends allow. It changes only now and then, and is cached in between.

use serde::{Deserialize, Serialize};
use townsfolk_world::math::FastClamp;

use crate::{kinematics::Ego, path::Path, shared::Surroundings};

/// The most metres for which the limits are cached.
const MAX_CACHED: f32 = 60.0;

/// The limit that applies now, and the lower one ahead that the vehicle must brake for first.
/// Places are odometer readings.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SpeedLimits {
    /// The speed that the driver wants here, in metres a second.
    pub cruise: f32,
    /// The speed of the limit ahead, in metres a second.
    next_speed: f32,
    /// Where the limit ahead begins.
    next_at: f64,
    /// Where these figures stop being valid.
    valid_until: f64,
    /// Up to where they are good enough for a far vehicle, since the limit stays the same.
    usable_until: f64,
}

impl SpeedLimits {
    /// Has the limits worked out again at the next step.
    pub fn forget(&mut self) {
        self.valid_until = f64::MIN;
    }

    /// Returns the highest speed from which the vehicle can still slow down for every limit ahead.
    #[inline]
    pub fn cap(&mut self, path: &Path, ego: &Ego, around: &Surroundings) -> f32 {
        if path.odometer() >= self.valid_until {
            *self = Self::ahead_of(path, ego, around);
        }
        ego.approach_speed((self.next_at - path.odometer()) as f32, self.next_speed)
    }

    /// Returns what [`cap`](Self::cap) will be at an odometer reading, if these figures hold there.
    #[inline]
    pub fn cap_at(&self, odometer: f64, ego: &Ego) -> Option<f32> {
        (odometer < self.usable_until)
            .then(|| ego.approach_speed((self.next_at - odometer) as f32, self.next_speed))
    }

    #[inline(never)]
    fn ahead_of(path: &Path, ego: &Ego, around: &Surroundings) -> Self {
        let style = ego.style;
        let mut cruise = style.handling.top_speed_kmh / 3.6;
        let mut valid = MAX_CACHED;
        // Where the present limit ends, and where the nearest lower one begins.
        let [mut ends, mut falls] = [f32::MAX; 2];
        // The braking curves of all limits are parallel, so the one that is lowest here is so
        // everywhere.
        let mut next = (cruise, 1e6);
        let curve = |(speed, metres): (f32, f32)| speed * speed + 2.0 * style.braking * metres;
        let mut add = |[from, to]: [f32; 2], limit: f32| {
            let limit = limit * style.speed_factor;
            if from > 0.0 {
                valid = valid.at_most(from);
                ends =
                    if limit == cruise && from <= ends + 0.01 { ends.at_least(to) } else { ends };
                next = if curve((limit, from)) < curve(next) { (limit, from) } else { next };
                if limit < cruise {
                    falls = falls.at_most(from);
                }
            } else if to > 0.0 {
                valid = valid.at_most(to);
                ends = if limit < cruise { to } else { ends };
                cruise = cruise.at_most(limit);
            }
        };
        // The distances are those that the vehicle has to go until its centre is at a place.
        let mut start = -path.along() - ego.length / 2.0;
        for (index, &id) in path.cleared_edges().iter().enumerate() {
            let edge = &around.edges[id];
            let from = if index == 0 { f32::MIN } else { start };
            let to = if index + 1 == path.cleared_edges().len() {
                f32::MAX
            } else {
                start + edge.length
            };
            add([from, to], around.conditions.speed_on(edge));
            for bend in if edge.is_curved { around.edges.bends.of(id) } else { &[] } {
                add([start + bend.along - ego.length, start + bend.along + 1.0], bend.speed);
            }
            start += edge.length;
        }
        let at = |metres: f32| path.odometer() + f64::from(metres);
        Self {
            cruise: cruise.at_least(0.01),
            next_speed: next.0,
            next_at: at(next.1),
            valid_until: at(valid),
            usable_until: at(ends.at_most(falls).at_most(MAX_CACHED)),
        }
    }
}
