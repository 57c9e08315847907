//! People on foot and vehicles: nobody steps in front of a car, and the two take turns.

use townsfolk::*;

use crate::{
    scene::{ARRIVED, Scene, at, seconds},
    street_scene::{LANE, drive_to},
};

/// A straight street, with a footway across it at the origin.
const STREET: &str = "road = [{ name = 'street', points = [[-400, 0], [400, 0]] }]
    way = [{ width = 3, points = [[0, -20], [0, 20]] }]
    tiers.near = 500";

fn count_hurt(scene: &Scene) -> usize {
    scene.pick_events(|it| matches!(it, EventKind::Hurt { .. }).then_some(())).len()
}

/// Sends people over the road at `x`, one a second from alternate sides, while a queue of cars is
/// to drive past them. Returns how many cars have passed after `length` seconds, and the most
/// seconds that a walk has taken.
fn cross_in_a_stream(scene: &mut Scene, x: f32, length: usize) -> (usize, usize) {
    let mut cars = Vec::new();
    let mut walks = Vec::new();
    let mut longest = 0;
    for second in 0..length {
        let from = at(x + [-0.7, 0.7][second % 2], [-7., 7.][second % 2]);
        let walker = scene.idler_at(from);
        walks.push((walker, scene.order(walker, go_to(at(from.x, -from.y))), second));
        for place in (0..10).filter(|_| second == 8).map(|it| it as f32) {
            let car = scene.car_at(-30. - 9. * place);
            scene.order(car, drive_to(at(135. - 11. * place, -LANE), "stop"));
            cars.push(car);
        }
        scene.drive_for(1);
        for (walker, walk, began) in std::mem::take(&mut walks) {
            longest = longest.max(second - began);
            // A walker whom the crowd pushes off the crossing may get the horn, and dodge.
            match scene.results(walk).pop() {
                Some(end) if end == ARRIVED || end == "interrupted (stimulus)" => {
                    scene.despawn(walker);
                }
                _ => walks.push((walker, walk, began)),
            }
        }
    }
    assert_eq!(count_hurt(scene), 0);
    (cars.iter().filter(|&&car| scene.vehicle(car).pose.position.x > x).count(), longest)
}

#[test]
fn nobody_who_sets_off_or_turns_at_the_kerb_steps_in_front_of_a_car() {
    for gait in ["walk", "run"] {
        // The orders come at every phase of the checks for traffic.
        for delay in 0..9 {
            let mut scene = Scene::from_toml(STREET, true);
            let person = scene.idler_at(at(0., -3.3));
            let car = scene.car_at(-110.);
            scene.order(car, drive_to(at(200., -LANE), "stop"));
            scene.drive_until(30, |scene| scene.vehicle(car).pose.position.x > -13.0);
            scene.run(delay);
            let order = scene.order(person, go_to(at(0., 8.)).with("gait", gait));
            while scene.vehicle(car).pose.position.x < 2.0 {
                scene.run(1);
                let y = scene.position(person).y;
                assert!(y < -LANE - 1.2, "{gait} after {delay} ticks: {y}");
            }
            assert_eq!(scene.drive_until_finished(order, 20), ARRIVED);
            assert_eq!(count_hurt(&scene), 0);
        }
    }
}

#[test]
fn a_queue_of_cars_shares_the_turn_of_its_first_and_the_walkers_get_theirs() {
    let mut scene = Scene::streets("");
    let (passed, longest_walk) = cross_in_a_stream(&mut scene, -7., 100);
    assert!(passed >= 8 && longest_walk < 50, "{passed} cars, {longest_walk} s");
}

#[test]
fn walkers_do_not_cross_against_the_light_in_front_of_a_queue() {
    let mut scene = Scene::streets("junction = [{ at = [0, 0], control = 'signals' }]");
    let (passed, longest_walk) = cross_in_a_stream(&mut scene, -7., 90);
    assert!(passed == 10 && longest_walk < 60, "{passed} cars, {longest_walk} s");
}

#[test]
fn a_walker_gets_across_an_unbroken_stream_of_cars() {
    // One place is on a junction's crossing, and the other is on a footway with no crossing.
    for (mut scene, x, limit) in
        [(Scene::streets(""), -7., 22), (Scene::from_toml(STREET, true), 0., 40)]
    {
        let walker = scene.idler_at(at(x, -7.));
        let mut walk = None;
        let mut cars: Vec<AgentId> = Vec::new();
        for second in 0..14 + limit {
            if second % 3 == 0 {
                cars.push(scene.car_at(-125.));
                scene.order(cars[cars.len() - 1], drive_to(at(130., -LANE), "stop"));
            }
            if second == 14 {
                walk = Some(scene.order(walker, go_to(at(x, 7.))));
            }
            scene.drive_for(1);
            if scene.vehicle(cars[0]).pose.position.x > 60.0 {
                scene.despawn(cars.remove(0));
            }
        }
        assert_eq!(scene.results(walk.unwrap()), [ARRIVED], "at {x}");
        assert_eq!(count_hurt(&scene), 0);
    }
}

#[test]
fn an_unused_green_ends_early_for_a_walker_who_waits_at_the_red() {
    let [unasked, asked] = [false, true].map(|has_walker| {
        let mut scene = Scene::streets("junction = [{ at = [0, 0], control = 'signals' }]");
        let junction = scene.world.roads().junctions().position(|it| it.position.length() < 1.0);
        let signal = |scene: &Scene| scene.frame().signal(junction.unwrap()).unwrap();
        scene.run_until_true(seconds(90), |scene| matches!(signal(scene), (0, 24.0..)));
        let walker = scene.idler_at(at(-7., -5.));
        // The cars come often enough to keep the walker on the kerb, but leave the green unused.
        (0..30).find(|&second| {
            if second % 5 == 0 {
                let car = scene.car_at(-70.);
                scene.order(car, drive_to(at(130. - 2.0 * second as f32, -LANE), "stop"));
            }
            if second == 4 && has_walker {
                scene.order(walker, go_to(at(-7., 6.5)));
            }
            scene.drive_for(1);
            signal(&scene).1 < 0.0
        })
    });
    assert!(matches!((unasked, asked), (None | Some(24..), Some(6..15))), "{unasked:?} {asked:?}");
}

#[test]
fn a_crossing_with_lights_of_its_own_stops_the_traffic_only_for_someone_who_waits() {
    let mut scene = Scene::from_toml(
        &format!("{STREET}\ncrossing = [{{ at = [0, 0], signals = true }}]"),
        true,
    );
    let cars = Vec::from_iter((0..24).map(|it| it as f32).map(|place| {
        let car = scene.car_at(-30. - 14. * place);
        scene.order(car, drive_to(at(380. - 11. * place, -LANE), "stop"));
        car
    }));
    let may_cross = |scene: &Scene| scene.frame().may_cross(0).unwrap();
    let is_held = |scene: &Scene| {
        cars.iter().any(|&it| scene.vehicle(it).junction_wait == Some(JunctionWait::Red))
    };
    let end = scene.now() + seconds(15);
    scene.drive_until(16, |scene| {
        assert!(!may_cross(scene) && !is_held(scene));
        scene.now() >= end
    });

    let walker = scene.idler_at(at(0., -7.));
    let walk = scene.order(walker, go_to(at(0., 7.)));
    scene.drive_until(12, may_cross);
    scene.drive_until(6, is_held);
    assert_eq!(scene.drive_until_finished(walk, 15), ARRIVED);
    scene.drive_until(60, |scene| cars.iter().all(|&it| scene.vehicle(it).pose.position.x > 10.0));
    assert_eq!(count_hurt(&scene), 0);
}
