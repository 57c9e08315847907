//! Vehicles are damaged and wrecked, and what is done with them can be a crime.

use serde_json::json;
use townsfolk::*;

use crate::{scene::*, stage::*};

/// A long street with a pavement on either side.
const STREET: &str = "road = [{ name = 'street', points = [[-200, 0], [200, 0]] }]
    area = [{ outline = [[-60, 4], [60, 4], [60, 30], [-60, 30]] }]\n";

/// The middle of the eastbound lane.
const LANE: f32 = -1.6;

fn car_at(scene: &mut Scene, x: f32) -> AgentId {
    scene.spawn_vehicle(VehicleSpawn::new("car", at(x, LANE)).heading(0.0))
}

fn seat(scene: &mut Scene, person: AgentId, car: AgentId, seat: u16) {
    let order = scene.order(person, enter_vehicle(car, seat));
    assert_eq!(scene.run_until_finished(order, seconds(30)), "succeeded (entered)");
}

#[test]
fn a_blast_wrecks_a_car_beside_it_and_hurts_its_stand_in_driver() {
    on_five_seeds(STREET, |scene| {
        let [near, far] = [0., 30.]
            .map(|x| scene.spawn_vehicle(VehicleSpawn::new("car", at(x, LANE)).stand_in()));
        scene.run(2);

        scene.stimulus("explosion", at(0., LANE + 2.9));
        scene.run(seconds(10));

        let wreck = scene.vehicle(near);
        assert_eq!((wreck.health, wreck.stop_reason), (0.0, Some(StopReason::Wrecked)));
        assert!(wreck.pose.position.x < 3.0 && !wreck.has_stand_in);
        assert_eq!((scene.count(near, "wrecked"), scene.vehicle(far).health), (1, 1.0));
        assert!(scene.frame().people().any(|it| it.vitals.harm > 0.5));
    });
}

#[test]
fn a_crash_has_a_point_and_an_impulse_and_hurts_the_occupants() {
    on_five_seeds(STREET, |scene| {
        let struck = car_at(scene, 0.);
        let [passenger, bystander] = [at(0., -4.5), at(4., 6.)].map(|it| scene.idler_at(it));
        seat(scene, passenger, struck, 1);
        let own = scene.game_vehicle("car", [-20., LANE], 0.);

        scene.slide(own, at(-20., LANE), at(16., 0.), 30, |_| {});
        scene.run(seconds(1));

        let collisions = scene.events_of(own, |kind| match *kind {
            EventKind::Collided { other, position, impulse, .. } => {
                Some((other, position, impulse))
            }
            _ => None,
        });
        let [(other, position, impulse)] = collisions[..] else { panic!("{collisions:?}") };
        // Two cars of 1,400 kg share 16 m/s, so each changes its speed by 8, which is 6 more than is harmless.
        assert!(
            other == struck
                && position.distance(at(-2.2, LANE)) < 0.7
                && (impulse - 11_200.0).abs() < 1.0
        );
        assert!([own, struck].iter().all(|&it| (scene.vehicle(it).health - 0.4).abs() < 0.01));
        assert!((scene.person(passenger).vitals.harm - 0.24).abs() < 0.01);
        assert!(scene.tasks(bystander).contains(&"fear"));
    });
}

#[test]
fn shots_wreck_a_car_and_it_stays_a_wreck_through_a_panic_until_it_is_repaired() {
    on_five_seeds(STREET, |scene| {
        let car = car_at(scene, -50.);
        let passenger = scene.idler_at(at(-50., -4.5));
        seat(scene, passenger, car, 1);
        let drive = scene.order(car, drive().with("to", at(150., LANE)));
        scene.run(seconds(3));

        (0..9).for_each(|_| _ = scene.send(Strike::new(car, "shotgun")));
        assert_eq!(scene.run_until_finished(drive, 5), "failed (wrecked)");
        scene.fault(car, FaultSite::Now, 1);
        scene.run(seconds(15));

        assert_eq!((scene.vehicle(car).health, scene.person(passenger).aboard), (0.0, None));
        let entry = scene.order(passenger, enter_vehicle(car, 0));
        assert_eq!(scene.run_until_finished(entry, 9), "failed (damaged)");
        scene.send(Command::SetHealth { agent: car.into(), health: 1.0 });
        let drive = scene.order(car, townsfolk::drive().with("to", at(150., LANE)));
        assert_eq!(scene.run_until_finished(drive, seconds(60)), "succeeded (arrived)");
    });
}

#[test]
fn running_someone_over_is_a_crime_of_the_games_car_if_nobody_sits_in_it() {
    on_five_seeds(STREET, |scene| {
        // The body lies on the guard's side, or he would turn his back to walk to a crossing.
        let guard = scene.sentry("guard", [-12., 6.]);
        let victim = scene.idler_at(at(0., -LANE));
        scene.send(Strike::new(victim, "sap"));
        let car = scene.game_vehicle("car", [-20., -LANE], 0.);
        scene.run(seconds(2));

        scene.slide(car, at(-20., -LANE), at(15., 0.), seconds(2), |_| {});

        assert!(scene.frame().memories(guard).iter().any(|it| it.culprit == car));
    });
}

#[test]
fn a_carjack_succeeds_and_is_a_crime_and_the_victim_does_not_flee_in_the_car() {
    on_five_seeds(
        &format!("{STREET}task.flee.takes_car = 1\ntask.fear.options = [{{ task = 'flee' }}]"),
        |scene| {
            let car =
                scene.spawn_vehicle(VehicleSpawn::new("car", at(0., LANE)).heading(0.0).unlocked());
            let [victim, thief] = [at(0., 5.), at(-4., 5.)].map(|it| scene.idler_at(it));
            let witness =
                scene.cast("witness", [-12, 6], json!({"behaviour": "idle", "heading": 0}));
            seat(scene, victim, car, 0);

            let order = scene.order(thief, enter_vehicle(car, 0).with("force", true));

            assert_eq!(scene.run_until_finished(order, seconds(20)), "succeeded (entered)");
            assert!(scene.frame().memories(witness).iter().any(|it| it.culprit == thief));
        },
    );
}

#[test]
fn nobody_flees_in_the_games_car_unless_it_is_unlocked() {
    on_five_seeds(
        &format!("{STREET}task.flee.takes_car = 1\ntask.fear.options = [{{ task = 'flee' }}]"),
        |scene| {
            let car = car_at(scene, 0.);
            let person = scene.idler_at(at(0., 5.));
            scene.run(2);

            scene.stimulus("gunshot", at(-10., 5.));
            scene.run(seconds(10));

            assert!(scene.tasks(person).contains(&"flee") && scene.vehicle(car).seats[0].is_none());
        },
    );
}

#[test]
fn passengers_board_a_bus_from_the_kerb() {
    on_five_seeds(STREET, |scene| {
        let bus = scene
            .spawn_vehicle(VehicleSpawn::new("bus", at(0., -LANE)).heading(std::f32::consts::PI));
        let riders = [-3., -1., 1., 3.].map(|x| scene.idler_at(at(x, 7.)));
        scene.run(2);
        riders
            .iter()
            .for_each(|&it| _ = scene.tell(it, json!({"name": "enter_vehicle", "vehicle": bus})));

        scene.run_until_true(seconds(20), |scene| {
            let mut on_foot =
                riders.iter().filter(|&&it| scene.person(it).aboard.is_none()).peekable();
            let is_done = on_foot.peek().is_none();
            assert!(on_foot.all(|&it| scene.position(it).y > 0.5));
            is_done
        });
    });
}
