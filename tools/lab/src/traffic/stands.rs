//! Counts the times that vehicles stand still, and how long they do.

use std::collections::BTreeMap;

use townsfolk::AgentId;

/// A vehicle that is slower than this, in metres per second, is standing.
const STANDING_SPEED: f32 = 0.3;
/// A halt counts as a stand once it has lasted this many seconds.
const SHORTEST_STAND: f64 = 1.0;
/// A stand is long once it has lasted this many seconds.
const LONG_STAND: f64 = 180.0;

/// The stands so far. Each is counted as it goes on, so one that never ends is counted too.
#[derive(Default)]
pub struct Stands {
    pub count: u64,
    pub long_count: u64,
    /// The seconds of the longest stand.
    pub longest: f64,
    /// For each vehicle, the time at which it last moved, and the seconds that it had stood when it
    /// was last observed.
    by_vehicle: BTreeMap<AgentId, (f64, f64)>,
}

impl Stands {
    /// Takes in a vehicle's speed, in metres per second, at a time in simulated seconds.
    pub fn observe(&mut self, vehicle: AgentId, speed: f32, now: f64) {
        let (last_moved, stood) = self.by_vehicle.entry(vehicle).or_insert((now, 0.0));
        if speed >= STANDING_SPEED {
            *last_moved = now;
        }
        let before = std::mem::replace(stood, now - *last_moved);
        let has_reached = |seconds| u64::from(before < seconds && *stood >= seconds);
        self.count += has_reached(SHORTEST_STAND);
        self.long_count += has_reached(LONG_STAND);
        self.longest = self.longest.max(*stood);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stand_is_counted_once_even_if_it_never_ends() {
        let vehicle = "1v1".parse().unwrap();
        let mut stands = Stands::default();
        for second in 0..=300 {
            let is_standing = (11..=40).contains(&second) || second > 100;
            stands.observe(vehicle, if is_standing { 0.1 } else { 5.0 }, f64::from(second));
        }
        assert_eq!((stands.count, stands.long_count, stands.longest), (2, 1, 200.0));
    }
}
