//! `bench roads`: a soak test that runs traffic among people for a long time, and counts all that
//! goes wrong.

use std::collections::BTreeMap;
use townsfolk::RouteState;

use serde::Serialize;
use townsfolk::{AgentId, Command, Error, EventKind, Town, Vec3, WorldBuilder};

use super::{
    offences::{Offence, OffenceDetector},
    stands::Stands,
};

/// Seconds between checks for offences. At 50 km/h, a car goes less than its length in that time.
const INSPECT_EVERY: f64 = 0.2;

/// The first time that one vehicle was seen committing one offence.
#[derive(Serialize)]
pub struct Incident {
    /// Simulated seconds from the start.
    pub seconds: f64,
    pub vehicle: AgentId,
    pub position: Vec3,
    pub offence: Offence,
}

/// A blow that a vehicle dealt to someone on foot.
#[derive(Serialize)]
pub struct Strike {
    /// Simulated seconds from the start.
    pub seconds: f64,
    pub person: AgentId,
    /// Where the person was just after the blow, unless it has left the town.
    pub position: Option<Vec3>,
}

/// The results of `bench roads`.
#[derive(Serialize)]
pub struct TrafficSoak {
    pub vehicles: u32,
    pub people: u32,
    pub sim_seconds: f64,
    /// Drives that were finished in each quarter of the time. Each goes to the one destination that
    /// was drawn at its start, whatever the queues on the way.
    pub trips: [u64; 4],
    pub failed_drives: u64,
    pub rescues: u64,
    /// Rescues and failed drives together, for each 1,000 finished drives. It is absent if no drive
    /// was finished.
    pub failures_per_1000_trips: Option<f64>,
    pub gridlocks: u64,
    /// How many times a person was hurt. Nobody is armed, so every blow came from a vehicle.
    pub people_struck: u64,
    /// The longest that one vehicle stood, in seconds. The counts of trips would not reveal a lane
    /// that never gets its turn.
    pub longest_stand: f64,
    /// How many times a vehicle has stood still for a second or more.
    pub stands: u64,
    /// How many of those stands lasted 3 minutes or more.
    pub long_stands: u64,
    /// The share of the stands that were shorter than 3 minutes, from 0 to 1.
    pub share_of_short_stands: f64,
    /// Each offence of each vehicle, in order of time.
    pub incidents: Vec<Incident>,
    /// Each time that a person was struck, in order of time.
    pub strikes: Vec<Strike>,
}

impl TrafficSoak {
    pub fn measure(
        content: WorldBuilder,
        seconds: f64,
        seed: u64,
        workers: usize,
    ) -> Result<Self, Error> {
        let world = content.build()?;
        let mut town = Town::builder(&world).seed(seed).workers(workers).lockstep()?;
        let position = world.busiest_place();
        town.send(Command::observe(position))?;
        let detector = OffenceDetector::new(&world);
        let mut seen = BTreeMap::new();
        let mut trips = [0; 4];
        let mut strikes = Vec::new();
        let mut stands = Stands::default();
        for quarter in 0..4 {
            while town.frame().seconds() < seconds * (quarter + 1) as f64 / 4.0 {
                town.step(world.ticks(INSPECT_EVERY).max(1))?;
                let events = town.drain_events();
                let frame = town.frame();
                let blows = events.iter().filter(|it| matches!(it.kind, EventKind::Hurt { .. }));
                strikes.extend(blows.filter_map(|it| it.agent).map(|person| Strike {
                    seconds: frame.seconds(),
                    person,
                    position: frame.person(person).map(|it| it.pose.position),
                }));
                let vehicles: Vec<_> = frame.vehicles().collect();
                for it in &vehicles {
                    // A parked car is not held up, so it counts as moving.
                    let speed = if it.route == RouteState::Parked {
                        f32::INFINITY
                    } else {
                        it.pose.velocity.length()
                    };
                    stands.observe(it.id, speed, frame.seconds());
                }
                for (it, offence) in detector.find_offences(vehicles) {
                    let seconds = frame.seconds();
                    let vehicle = it.id;
                    let position = it.pose.position;
                    let incident = Incident { seconds, vehicle, position, offence };
                    seen.entry((vehicle, offence)).or_insert(incident);
                }
            }
            trips[quarter] = town.frame().totals().trips_driven - trips.iter().sum::<u64>();
        }
        let frame = town.frame();
        let mut incidents = Vec::from_iter(seen.into_values());
        incidents.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let totals = frame.totals();
        let failures = totals.drives_failed + totals.rescues;
        Ok(Self {
            vehicles: frame.vehicles().len() as u32,
            people: frame.tiers().total(),
            sim_seconds: frame.seconds(),
            trips,
            failed_drives: totals.drives_failed,
            rescues: totals.rescues,
            failures_per_1000_trips: (totals.trips_driven > 0)
                .then(|| 1000.0 * failures as f64 / totals.trips_driven as f64),
            gridlocks: totals.gridlocks,
            people_struck: strikes.len() as u64,
            longest_stand: stands.longest,
            stands: stands.count,
            long_stands: stands.long_count,
            share_of_short_stands: 1.0 - stands.long_count as f64 / stands.count.max(1) as f64,
            incidents,
            strikes,
        })
    }
}
