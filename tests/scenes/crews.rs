//! The people in the town's own vehicles, and the cars that line its streets.

use std::collections::BTreeSet;

use townsfolk::*;

use crate::{
    city_parts::restart_part,
    scene::{Scene, at, seconds},
    street_scene::{LANE, blocks},
};

const FAR_AWAY: Vec3 = Vec3::new(-150.0, 150.0, 0.0);

/// Streets on which only what is within 60 m of the observer is near.
fn town(more: &str) -> Scene {
    Scene::streets(&format!("tiers.near = 60\npopulation.behaviour = 'wander'\n{more}"))
}

/// Spawns a car with a stand-in on `main`, and has it stand there.
fn standing_car(scene: &mut Scene, x: f32) -> AgentId {
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(x, -LANE)).heading(0.0).stand_in());
    scene.order(car, tasks::idle().into());
    car
}

fn driver_of(scene: &mut Scene, car: AgentId) -> AgentId {
    scene.run_until_true(seconds(3), |it| it.vehicle(car).seats[0].is_some());
    scene.vehicle(car).seats[0].unwrap()
}

/// Returns the looks and the model of a car's driver, of whom there must be exactly one.
#[track_caller]
fn looks(scene: &Scene, car: AgentId) -> (u32, Option<String>) {
    let car = scene.vehicle(car);
    let person = car.seats[0].map(|it| scene.person(it)).map(|it| (it.appearance, it.model));
    let stand_in =
        car.stand_ins.first().map(|it| (it.appearance, it.model.as_deref().map(Into::into)));
    assert_eq!(scene.frame().people().count(), usize::from(person.is_some()));
    person.xor(stand_in).expect("one driver")
}

#[test]
fn a_stand_in_is_a_person_near_an_observer_with_the_same_looks_and_no_tick_has_both_or_neither() {
    let mut scene = town("model = { one = {}, two = {}, three = {} }");
    scene.observe(FAR_AWAY);
    let car = standing_car(&mut scene, 30.);
    scene.run(2);
    let first = looks(&scene, car);
    let mut people = BTreeSet::new();

    for (observer, is_near) in [(Vec3::ZERO, true), (FAR_AWAY, false)].repeat(3) {
        scene.observe(observer);
        for _ in 0..seconds(3) {
            scene.run(1);
            assert_eq!(looks(&scene, car), first);
        }
        assert_eq!(scene.vehicle(car).has_stand_in, !is_near);
        people.extend(scene.vehicle(car).seats[0]);
    }

    assert_eq!((people.len(), scene.claims_held(), first.1.is_some()), (3, 0, true));
}

#[test]
fn the_change_of_tier_survives_a_panic_of_anyone_at_any_tick() {
    for delay in 0..12 {
        let mut scene = town("");
        scene.observe(FAR_AWAY);
        let car = standing_car(&mut scene, 30.);
        for observer in [Vec3::ZERO, FAR_AWAY, Vec3::ZERO] {
            scene.observe(observer);
            scene.run(1 + delay * 3);
            scene.fault(car, FaultSite::Message, 1);
            scene.fault(car, FaultSite::Timer, 1);
            scene.vehicle(car).seats[0]
                .into_iter()
                .for_each(|it| scene.fault(it, FaultSite::Now, 1));
            restart_part(&mut scene, Supervisor::Spawning);
            scene.run(seconds(15));
            looks(&scene, car);
            assert_eq!(scene.vehicle(car).has_stand_in, observer == FAR_AWAY, "{delay}");
        }
    }
}

#[test]
fn a_driver_witnesses_a_crime_can_be_shot_and_goes_with_a_vehicle_that_is_despawned() {
    let mut scene = town("task.fear.aboard = [{ task = 'idle' }]");
    let [one, other] = [20., 32.].map(|x| standing_car(&mut scene, x));
    let [witness, victim] = [one, other].map(|it| driver_of(&mut scene, it));
    let player = scene.player_at(at(28., -5.));
    scene.run(2);

    scene.send(Strike::new(victim, "pistol").attacker(player).damage(1.0));
    scene.run(seconds(3));

    assert!(scene.person(victim).vitals.is_dead());
    assert!(scene.frame().memories(witness).iter().any(|it| it.culprit == player));
    scene.despawn(one);
    scene.run(2);
    assert_eq!(scene.despawns(witness), ["crew"]);
}

#[test]
fn threatened_drivers_drive_off_reverse_bail_out_or_surrender() {
    let mut seen = BTreeSet::new();
    for seed in 0..24 {
        let mut scene = Scene::new(blocks("").build().unwrap(), seed);
        scene.observe(Vec3::ZERO);
        let car =
            scene.spawn_vehicle(VehicleSpawn::new("car", at(40., -LANE)).heading(0.0).stand_in());
        let driver = driver_of(&mut scene, car);

        scene.gunshot_at(scene.position(driver) + at(if seed % 2 == 0 { -8. } else { 8. }, -4.));

        for _ in 0..seconds(5) {
            scene.run(2);
            let (person, car) = (scene.person(driver), scene.vehicle(car));
            let forward = car.pose.velocity.truncate().dot(Vec2::from_angle(car.pose.heading));
            seen.extend(match person.task {
                task @ ("flee" | "surrender") => Some(task),
                _ if !scene.stack(driver).contains(&"stay_in_vehicle") => None,
                _ if forward < -1.0 => Some("reverse"),
                _ => (forward > 12.0).then_some("drive off"),
            });
        }
    }
    assert_eq!(Vec::from_iter(seen), ["drive off", "flee", "reverse", "surrender"]);
}

#[test]
fn a_driver_who_has_surrendered_goes_back_to_the_car_and_drives_on() {
    let mut scene = town(
        "task.fear.aboard = [{ task = { name = 'sequence', steps = ['leave_vehicle', { name = 'surrender', seconds = 3 }] } }]",
    );
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(20., -LANE)).heading(0.0).stand_in());
    let driver = driver_of(&mut scene, car);

    scene.gunshot_at(at(25., -6.));

    scene.run_until_true(seconds(10), |it| it.person(driver).aboard.is_none());
    scene.run_until_true(seconds(60), |it| {
        it.person(driver).aboard.is_some() && it.speed(car) > 5.0
    });
}

#[test]
fn streets_have_parked_cars_which_people_leave_and_drive_off_in() {
    let mut scene = Scene::streets(
        "traffic.vehicles = 6\npopulation = { people = 30, behaviour = 'wander' }
        task = { crew.parks_after = 10, wander.drive_chance = 0.5 }",
    );
    scene.run(2);
    let is_parked =
        |it: &Vehicle| it.route == RouteState::Parked && it.authority == Authority::Nobody;
    let parked: Vec<_> = scene.frame().vehicles().filter(is_parked).map(|it| it.id).collect();
    let moving: Vec<_> =
        scene.frame().vehicles().filter(|it| !is_parked(it)).map(|it| it.id).collect();
    assert!((12..40).contains(&parked.len()) && moving.len() == 6, "{}", parked.len());

    let is_any = |scene: &Scene, cars: &[AgentId], test: &dyn Fn(&Vehicle) -> bool| {
        cars.iter().any(|&it| scene.frame().vehicle(it).is_some_and(|it| test(&it)))
    };
    scene.drive_until(120, |it| {
        is_any(it, &parked, &|car| car.pose.velocity.length() > 5.0 && car.seats[0].is_some())
    });
    scene.drive_until(180, |it| is_any(it, &moving, &is_parked));

    scene.observe(at(0., 3000.));
    scene.run(seconds(3));
    // Only a car that someone is on the way to stays.
    assert!(
        scene
            .frame()
            .vehicles()
            .filter(is_parked)
            .all(|it| it.stop_reason == Some(StopReason::Boarding))
    );
}

#[test]
fn a_player_takes_a_car_with_one_call_and_leaves_it_with_another() {
    let mut scene = town("");
    let car = standing_car(&mut scene, 30.);
    let driver = driver_of(&mut scene, car);
    let player = scene.player_at(at(30., 1.));

    let refused = scene.send(Command::enter_vehicle(player, car, 0));
    assert_eq!(scene.run_until_finished(refused, 9), "failed (taken)");
    let taken = scene.send(Command::carjack(player, car));
    assert_eq!(scene.run_until_finished(taken, seconds(3)), "succeeded (entered)");
    scene.run(2);
    assert!(scene.vehicle(car).is_hosted && scene.person(driver).aboard.is_none());

    scene.slide(car, at(30., -LANE), at(10., 0.), seconds(2), |_| {});
    let left = scene.send(Command::leave_vehicle(player));
    assert_eq!(scene.run_until_finished(left, 9), "succeeded (left)");
    scene.run(3);
    assert!(!scene.vehicle(car).is_hosted && (scene.position(player).x - 50.0).abs() < 3.0);
}

#[test]
fn a_taxi_waits_for_its_fare_and_lets_it_out_through_a_door() {
    let mut scene = Scene::streets("");
    let taxi =
        scene.spawn_vehicle(VehicleSpawn::new("car", at(-120., -LANE)).heading(0.0).stand_in());
    let fare = scene.idler_at(at(-60., -6.5));
    let legs = [(-60., Ending::PickUp), (90., Ending::DropOff)];
    let job = scene.order(
        taxi,
        tasks::sequence(legs.map(|(x, end)| tasks::drive().to(at(x, -LANE)).end(end).into()))
            .into(),
    );

    scene.drive_for(40);
    assert!(
        scene.speed(taxi) == 0.0
            && scene.vehicle(taxi).pose.position.distance(at(-60., -LANE)) < 8.0
    );
    scene.order(fare, tasks::enter_vehicle(taxi).into());
    scene.run_until_true(seconds(90), |it| {
        it.vehicle(taxi).open_doors != 0 && it.position(fare).x > 0.0
    });

    assert_eq!(scene.drive_until_finished(job, 10), "succeeded (done)");
    assert!(scene.person(fare).aboard.is_none() && scene.position(fare).y < -LANE);
}

#[test]
fn a_passenger_who_is_given_a_walk_waits_for_the_door() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-60.);
    let passenger = scene.board(car, 1);

    scene.order(passenger, go_to(at(-30., -6.5)));

    let opened = scene.run_until_true(seconds(1), |it| it.vehicle(car).open_doors == 0b10);
    assert!(
        opened + scene.run_until_true(seconds(3), |it| it.person(passenger).aboard.is_none())
            >= seconds(1)
    );
}

#[test]
fn a_frame_has_what_a_renderer_needs() {
    for near in [400, 1] {
        let mut scene = Scene::streets(&format!("tiers.near = {near}\ntime.start = '23:00'"));
        let car =
            scene.spawn_vehicle(VehicleSpawn::new("car", at(-60., -LANE)).heading(0.0).stand_in());
        let empty = scene.car_at(100.);
        scene.order(car, tasks::drive().to(at(LANE, 100.)).into());

        scene.drive_until(20, |it| it.vehicle(car).indicator == Indicator::Left);
        assert!(scene.vehicle(car).wheel_angle.abs() < 0.01);
        scene.run_until_true(seconds(20), |it| it.vehicle(car).wheel_angle > 0.2);
        scene.drive_until(20, |it| it.vehicle(car).indicator == Indicator::Off);
        assert!(scene.vehicle(car).headlights && !scene.vehicle(empty).headlights);
    }

    let mut scene = Scene::streets("");
    let person = scene.idler_at(at(-60., -6.5));
    scene.send(Command::order(
        person,
        Channel::Secondary,
        tasks::look_at().at(at(-50., 6.5)).seconds(5.0),
    ));
    let call = scene.order(person, play("hold_phone", 60.0));
    scene.run(3);
    let seen = scene.person(person);
    assert_eq!(
        (seen.look_at.map(Vec3::truncate), seen.prop.as_deref()),
        (Some(Vec2::new(-50., 6.5)), Some("phone"))
    );
    scene.gunshot_at(at(-55., -6.5));
    scene.run(5);
    let exit = scene.events.iter().find_map(|it| it.result_of(call)).unwrap();
    assert_eq!(exit.by.as_deref(), Some("Stimulus.Threat.Gunshot"));
}

#[test]
fn shots_at_a_car_or_its_driver_frighten_those_in_it() {
    for is_at_the_driver in [false, true] {
        let mut scene = town("");
        let car = standing_car(&mut scene, 30.);
        let driver = driver_of(&mut scene, car);
        let passenger = scene.board(car, 1);
        let player = scene.player_at(at(-100., 6.));

        let target = if is_at_the_driver { driver } else { car };
        scene.send(Strike::new(target, "pistol").attacker(player).damage(if is_at_the_driver {
            1.0
        } else {
            0.1
        }));
        scene.run(seconds(1));

        assert!(scene.tasks(passenger).contains(&"fear"));
        assert!(acts(&scene, player).iter().any(|it| it.starts_with("Action.Violence")));
    }
}

fn acts(scene: &Scene, performer: AgentId) -> Vec<String> {
    scene.events_of(performer, |kind| match kind {
        EventKind::Acted { act, .. } => Some(act.to_string()),
        _ => None,
    })
}

#[test]
fn a_player_steals_a_parked_car_and_not_one_of_the_games() {
    let mut scene = town("traffic.vehicles = 1");
    scene.run(seconds(2));
    let parked = scene.frame().vehicles().find(|it| it.route == RouteState::Parked).unwrap();
    let own = scene.car_at(-100.);
    for (car, expected) in [(parked.id, &["Action.Crime.Stole"][..]), (own, &[])] {
        let player = scene.player_at(scene.vehicle(car).pose.position + at(0., 2.));
        let entry = scene.send(Command::enter_vehicle(player, car, 0));
        assert_eq!(scene.run_until_finished(entry, seconds(3)), "succeeded (entered)");
        scene.run(2);
        assert_eq!(acts(&scene, player), expected);
    }
}

#[test]
fn drivers_who_have_parked_are_not_run_over_and_do_not_stay_in_the_road() {
    let mut scene = Scene::streets("traffic.vehicles = 24\ntask.crew.parks_after = 20");
    scene.drive_for(240);

    let frame = scene.frame();
    let idlers =
        Vec::from_iter(frame.people().filter(|it| it.task == "idle").map(|it| it.pose.position));
    assert!(idlers.len() > 8 && idlers.iter().all(|it| it.y.abs() > 5.0), "{idlers:?}");
    assert_eq!(scene.pick_events(|it| matches!(it, EventKind::Hurt { .. }).then_some(())), []);
}

#[test]
fn a_companion_follows_a_player_on_to_the_carriageway_and_off_it() {
    let mut scene = Scene::streets("traffic.parked = 0");
    let player = scene.player_at(at(60., -7.));
    let companion = scene.idler_at(at(57., -7.));
    scene.order(companion, tasks::follow().into());
    scene.run(1);
    for spot in [at(72., 0.), at(84., -7.)] {
        let from = scene.position(player);
        scene.slide(player, from, (spot - from) / 10.0, seconds(10), |_| {});
        scene.run(seconds(5));
        assert!(scene.position(companion).distance(spot) < 3.0, "{}", scene.position(companion));
    }
}
