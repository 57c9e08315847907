//! The world and the helpers that the scenes with vehicles share.

use townsfolk::*;

use crate::scene::{Scene, at, seconds};

/// Metres from the middle of a street to the middle of each lane.
pub const LANE: f32 = 1.6;

/// Four blocks, 150 m each way, round a crossroads at the origin. `main` runs east, with parking on both sides.
pub fn blocks(more: &str) -> WorldBuilder {
    let streets = [("south", -150), ("north", 150)].map(|(name, y)| {
        format!("{{ name = '{name}', points = [[-150, {y}], [0, {y}], [150, {y}]] }}")
    });
    let avenues = [("west", -150), ("middle", 0), ("east", 150)].map(|(name, x)| {
        format!("{{ name = '{name}', points = [[{x}, -150], [{x}, 0], [{x}, 150]] }}")
    });
    let roads = [&streets[..], &avenues].concat().join(", ");
    let text = format!("regions.size = 100\npopulation.behaviour = 'idle'\necology.radius = 0\ntiers.near = 400\ntime.ticks_per_second = 30
        road = [{{ name = 'main', priority = 5, parking = [true, true], points = [[-150, 0], [0, 0], [150, 0]] }}, {roads}]");
    WorldBuilder::new().toml(&text).and_then(|world| world.toml(more)).unwrap()
}

/// Settings under which no vehicle is parked, or parks.
pub const NO_PARKING: &str = "traffic.parked = 0\ntask.crew.parks_after = 0";

pub fn drive_to(position: Vec3, end: &str) -> TaskSpec {
    drive().with("to", position).with("end", end)
}

/// The metres by which two vehicles overlap.
pub fn overlap(one: &Vehicle, other: &Vehicle) -> f32 {
    let apart = one.pose.position - other.pose.position;
    let ways = [one, other].map(|it| Vec2::from_angle(it.pose.heading));
    let reach = |axis: Vec2| {
        [one, other]
            .iter()
            .zip(ways)
            .map(|(it, way)| {
                it.handling.length * way.dot(axis).abs()
                    + it.handling.width * way.perp_dot(axis).abs()
            })
            .sum::<f32>()
            / 2.0
    };
    let axes = ways.into_iter().flat_map(|way| [way, way.perp()]);
    axes.map(|axis| reach(axis) - apart.truncate().dot(axis).abs())
        .fold(1.5 - apart.z.abs(), f32::min)
}

impl Scene {
    pub fn streets(more: &str) -> Self {
        Self::with_observer(blocks(more))
    }

    pub fn with_observer(world: WorldBuilder) -> Self {
        let mut scene = Self::new(world.build().unwrap(), 0);
        scene.observe(Vec3::ZERO);
        scene
    }

    /// Spawns an empty car on `main`, heading east.
    pub fn car_at(&mut self, x: f32) -> AgentId {
        self.spawn_vehicle(VehicleSpawn::new("car", at(x, -LANE)))
    }

    pub fn vehicle(&self, id: AgentId) -> Vehicle {
        self.frame().vehicle(id).unwrap()
    }

    pub fn speed(&self, id: AgentId) -> f32 {
        self.vehicle(id).pose.velocity.length()
    }

    pub fn board(&mut self, vehicle: AgentId, seat: u16) -> AgentId {
        self.run(1);
        let person = self.idler_at(self.vehicle(vehicle).pose.position - Vec3::Y * 2.0);
        let order = self.order(person, enter_vehicle(vehicle, seat));
        assert_eq!(self.run_until_finished(order, seconds(10)), "succeeded (entered)");
        self.run(2);
        person
    }

    /// Has a car drive along `main` for `length` seconds. Returns the car and its driver.
    pub fn cruise_for(&mut self, length: u64) -> (AgentId, AgentId) {
        let car = self.car_at(-120.);
        let driver = self.board(car, 0);
        self.order(driver, drive());
        self.drive_for(length);
        (car, driver)
    }

    /// Runs until `is_done`, in steps of a tenth of a second. After each step it checks that no
    /// vehicles overlap or have jumped.
    #[track_caller]
    pub fn drive_until(&mut self, limit: u64, mut is_done: impl FnMut(&Self) -> bool) {
        for _ in 0..limit * 10 {
            let before = self.frame();
            self.run(3);
            let vehicles: Vec<_> = self.frame().vehicles().collect();
            for (index, one) in vehicles.iter().enumerate() {
                let other = vehicles[..index].iter().find(|other| overlap(one, other) > 0.05);
                assert!(other.is_none(), "they overlap: {one:?} {other:?}");
                let gone = before.vehicle(one.id).map_or(0.0, |it| {
                    it.pose.position.distance(one.pose.position)
                        - it.pose.velocity.length().max(one.pose.velocity.length()) / 10.0
                });
                assert!(gone < 0.5, "it jumped {gone} m: {one:?}");
            }
            if is_done(self) {
                return;
            }
        }
        let state = |it: Vehicle| {
            (
                it.id,
                it.pose.position,
                it.pose.heading,
                it.pose.velocity.length(),
                it.route,
                it.avoidance,
                it.junction_wait,
                it.blocker,
            )
        };
        panic!(
            "it did not happen in time: {:?}",
            self.frame().vehicles().map(state).collect::<Vec<_>>()
        );
    }

    #[track_caller]
    pub fn drive_until_finished(&mut self, order: Ticket, limit: u64) -> String {
        self.drive_until(limit, |scene| !scene.results(order).is_empty());
        self.results(order).remove(0)
    }

    pub fn drive_for(&mut self, length: u64) {
        let end = self.now() + seconds(length);
        self.drive_until(length + 1, |scene| scene.now() >= end);
    }

    pub fn remedies(&self) -> Vec<Remedy> {
        self.pick_events(|kind| {
            if let EventKind::Remedied { remedy, .. } = kind { Some(*remedy) } else { None }
        })
    }
}
