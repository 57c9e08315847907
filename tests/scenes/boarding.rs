//! Entering and leaving vehicles, changing seats, and what happens to the people inside.

use std::collections::BTreeSet;

use townsfolk::*;

use crate::{
    scene::{ARRIVED, Scene, State::InPhase, at, seconds},
    street_scene::{LANE, drive_to},
};

fn run_task_to_end(scene: &mut Scene, person: AgentId, task: TaskSpec) -> String {
    let order = scene.order(person, task);
    let result = scene.drive_until_finished(order, 30);
    scene.run(2);
    result
}

#[test]
fn entry_a_move_and_exit_each_end_by_name() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-100.);
    let other = scene.car_at(-80.);
    let driver = scene.board(car, 0);
    let person = scene.idler_at(at(-110., -6.5));
    let tasks = [
        enter_vehicle(car, 0),
        enter_vehicle(car, 4),
        enter_vehicle(car, 1),
        enter_vehicle(car, 1),
        enter_vehicle(car, 3),
        enter_vehicle(other, 0),
        drive(),
    ];
    let results = tasks.map(|task| run_task_to_end(&mut scene, person, task));
    assert_eq!(
        results,
        [
            "failed (taken)",
            "failed (gone)",
            "succeeded (entered)",
            "succeeded (already_in_seat)",
            "succeeded (moved_seat)",
            "failed (in_another_vehicle)",
            "failed (not_driver)"
        ]
    );
    assert_eq!(
        (scene.vehicle(car).seats, scene.claims_held()),
        (vec![Some(driver), None, None, Some(person)], 2)
    );
    assert_eq!(
        run_task_to_end(&mut scene, person, TaskSpec::named("leave_vehicle")),
        "succeeded (left)"
    );
    assert!(scene.person(person).aboard.is_none() && (scene.position(person).y + 3.05).abs() < 0.1);
    let seats = scene.events_of(person, |kind| {
        if let EventKind::Seated { seat, .. } = kind { Some(*seat) } else { None }
    });
    assert_eq!((seats, scene.claims_held()), (vec![Some(1), Some(3), None], 1));
}

#[test]
fn a_passenger_who_dies_while_boarding_frees_the_seat_and_the_vehicle_leaves() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-100.);
    let person = scene.idler_at(at(-120., -6.5));
    scene.order(person, enter_vehicle(car, 1));
    scene.run_until(person, InPhase("approaching"), 9);
    let order = scene.order(car, drive_to(at(-40., -LANE), "stop"));
    scene.drive_for(4);
    assert_eq!(
        (scene.vehicle(car).stop_reason, scene.speed(car)),
        (Some(StopReason::Boarding), 0.0)
    );
    scene.send(Command::SetHealth { agent: person.into(), health: 0.0 });
    assert_eq!(scene.drive_until_finished(order, 20), ARRIVED);
    assert_eq!((scene.claim_ends(person), scene.claims_held()), (vec![ClaimEnd::HolderDied], 0));
}

/// Sets up a person and a vehicle for the task of this name. Returns both, and the task to order.
fn set_up_seat_task(name: &str, scene: &mut Scene) -> (AgentId, AgentId, TaskSpec) {
    let car = scene.car_at(-100.);
    match name {
        "enter" => (scene.idler_at(at(-106., -7.)), car, enter_vehicle(car, 0)),
        "move" => (scene.board(car, 1), car, enter_vehicle(car, 0)),
        "oust" => {
            scene.board(car, 0);
            (scene.idler_at(at(-103., 0.5)), car, enter_vehicle(car, 0).with("force", true))
        }
        _ => {
            let passenger = scene.board(car, 1);
            scene.order(car, drive());
            scene.run(seconds(2));
            (passenger, car, TaskSpec::named("leave_vehicle"))
        }
    }
}

/// This test disrupts the vehicle. Disruptions of the person are tested in `every_task`.
#[test]
fn each_chain_survives_the_loss_or_the_failure_of_its_vehicle_at_every_step() {
    let mut broken_in = BTreeSet::new();
    let breaks = ["despawn", "restart", "quarantine"];
    for (chain, how) in
        ["enter", "move", "oust", "leave"].map(|it| breaks.map(|how| (it, how))).concat()
    {
        for ticks in [1, 2, 3, 4, 20, 33, 34].into_iter().chain((45..300).step_by(24)) {
            let limit = if how == "quarantine" { 0 } else { 5 };
            let mut scene =
                Scene::streets(&format!("restart.agent = {{ limit = {limit}, quarantine = 2 }}"));
            let (person, car, task) = set_up_seat_task(chain, &mut scene);
            let order = scene.order(person, task);
            scene.run(ticks);
            if !scene.results(order).is_empty() {
                break;
            }
            let phases = ["reserving", "approaching", "ousting", "stopping", "opening"];
            broken_in.extend(phases.into_iter().filter(|it| scene.is(person, InPhase(it))));
            match how {
                "despawn" => _ = scene.despawn(car),
                _ => scene.fault(car, FaultSite::Message, 1),
            }
            scene.run_until_finished(order, seconds(30));
            scene.run(seconds(3));
            let frame = scene.frame();
            let case = format!("{chain} {how} {ticks}");
            let seats = frame.vehicle(car).map(|it| it.seats).unwrap_or_default();
            let own = scene.person(person).aboard.map(|it| usize::from(it.index));
            assert_eq!(own, seats.iter().position(|&seat| seat == Some(person)), "{case}");
            assert_eq!(scene.claims_held(), seats.iter().flatten().count() as u64, "{case}");
            assert_eq!(scene.results(order).len(), 1, "{case}");
            let is_driven = frame.vehicle(car).is_some_and(|it| it.authority == Authority::Driver);
            assert_eq!(is_driven, seats.first().is_some_and(Option::is_some), "{case}");
        }
    }
    assert_eq!(broken_in.len(), 5, "{broken_in:?}");
}

#[test]
fn someone_who_is_told_to_walk_has_the_vehicle_stop_first() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-130.);
    let passenger = scene.board(car, 1);
    let order = scene.order(car, drive_to(at(100., -LANE), "stop"));
    scene.drive_for(5);
    let walk = scene.order(passenger, go_to(at(-75., -6.5)));
    scene.drive_until(10, |scene| scene.person(passenger).aboard.is_none());
    assert!(scene.speed(car) < 0.4);
    assert_eq!([walk, order].map(|it| scene.drive_until_finished(it, 45)), [ARRIVED; 2]);
}

#[test]
fn passengers_are_dropped_off_and_the_driver_stays() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-130.);
    let [driver, _, _] = [0, 1, 3].map(|seat| scene.board(car, seat));
    assert_eq!(run_task_to_end(&mut scene, driver, drive_to(at(-60., -8.), "drop_off")), ARRIVED);
    assert_eq!(scene.vehicle(car).seats, [Some(driver), None, None, None]);
}

#[test]
fn a_player_pulls_out_a_driver_whether_agent_or_stand_in() {
    for is_an_agent in [true, false] {
        let mut scene = Scene::streets(
            "task.fear.options = [{ task = 'flee' }]\ntask.flee.takes_car = 0\npopulation.people = 1",
        );
        let spawn = VehicleSpawn::new("car", at(-100., -LANE));
        let car = scene.spawn_vehicle(if is_an_agent { spawn } else { spawn.stand_in() });
        scene.order(car, drive().with("manoeuvre", "brake").with("seconds", 60));
        is_an_agent.then(|| scene.board(car, 0));
        let player = scene.player_at(at(-100., 0.5));
        scene.send(Command::SetPeople { count: 2 });
        assert_eq!(
            run_task_to_end(&mut scene, player, enter_vehicle(car, 0).with("force", true)),
            "succeeded (entered)"
        );
        let vehicle = scene.vehicle(car);
        assert_eq!(
            (vehicle.seats[0], vehicle.has_stand_in, vehicle.authority),
            (Some(player), false, Authority::Host)
        );
        assert!(
            scene
                .frame()
                .near(vehicle.pose.position, 15.0)
                .unwrap()
                .iter()
                .any(|it| it.task == "flee")
        );
    }
}

#[test]
fn a_threatened_driver_drives_off_or_gets_out_before_it_surrenders() {
    for (option, is_still_inside) in [
        ("'stay_in_vehicle'", true),
        ("{ name = 'sequence', steps = ['leave_vehicle', 'surrender'] }", false),
    ] {
        let mut scene = Scene::streets(&format!("task.fear.aboard = [{{ task = {option} }}]"));
        let car = scene.car_at(-100.);
        let driver = scene.board(car, 0);
        scene.gunshot_at(at(-105., -5.));
        scene.drive_for(4);
        let person = scene.person(driver);
        assert_eq!(
            (person.aboard.is_some(), scene.speed(car) > 5.0, person.task == "surrender"),
            (is_still_inside, is_still_inside, !is_still_inside)
        );
    }
}

#[test]
fn someone_who_flees_may_take_a_car_and_a_stand_in_speeds_off() {
    let mut scene =
        Scene::streets("task.fear.options = [{ task = 'flee' }]\ntask.flee.takes_car = 1");
    let ambient = scene.spawn_vehicle(VehicleSpawn::new("car", at(-60., -LANE)).stand_in());
    let person = scene.idler_at(at(-100., -6.5));
    let own = scene.spawn_vehicle(VehicleSpawn::new("car", at(-104., -LANE)).unlocked());
    let mut fastest = 0f32;
    scene.run(2);
    scene.gunshot_at(at(-110., -6.));
    scene.drive_until(12, |scene| {
        fastest = fastest.max(scene.speed(ambient));
        scene.speed(own) > 12.0
    });
    assert!(scene.vehicle(own).seats[0] == Some(person) && fastest > 13.0);
}

#[test]
fn a_rider_is_carried_through_unloaded_regions_and_rests_once_it_is_out() {
    let mut scene = Scene::streets(
        "tiers = { near = 20, mid = 30 }\nsight.range = 30\nregions = { load_radius = 40, unload_margin = 0, unload_after = 0 }\ntask.ride.linger = 3",
    );
    scene.observe(at(-140., 0.));
    let car = scene.car_at(-130.);
    let passenger = scene.board(car, 1);
    let order = scene.order(car, drive_to(at(120., -LANE), "pull_over"));
    assert!(
        scene.drive_until_finished(order, 45) == ARRIVED
            && scene.vehicle(car).tier == Tier::Unloaded
    );
    scene.drive_until(10, |scene| scene.person(passenger).tier == Tier::Unloaded);
    scene.run(2);
    assert!(scene.position(passenger).distance(at(120., -3.7)) < 1.5 && scene.claims_held() == 0);
}

#[test]
fn someone_whose_vehicle_goes_is_put_outside_even_if_it_fails_as_it_hears_so() {
    for case in ["in quarantine", "in its handler", "with its region"] {
        let mut scene = Scene::streets("restart.agent = { limit = 0, quarantine = 2 }");
        let car = scene.car_at(-100.);
        let rider = scene.board(car, 1);
        let position = scene.position(rider);
        match case {
            "in quarantine" => scene.fault(rider, FaultSite::Now, 1),
            "in its handler" => scene.fault(rider, FaultSite::Message, 1),
            _ => {}
        }
        scene.despawn(car);
        scene.run(1);
        if case == "with its region" {
            scene.send(Command::FaultRegion { position, phase: Phase::Deliver });
        }
        scene.run(4);

        assert_eq!((scene.person(rider).aboard, scene.claims_held()), (None, 0), "{case}");
    }
}

#[test]
fn a_driver_who_is_shot_keeps_its_seat_unless_that_kills_it() {
    let mut scene = Scene::streets("");
    let (car, driver) = scene.cruise_for(4);
    scene.send(Strike::new(driver, "pistol"));
    scene.drive_for(1);
    let person = scene.person(driver);
    assert!(person.aboard.is_some() && person.vitals.health() < 1.0, "{person:?}");
    scene.send(Strike::new(driver, "pistol").fatal());
    scene.drive_until(8, |scene| scene.speed(car) == 0.0);
    assert_eq!(
        (scene.person(driver).aboard, scene.vehicle(car).authority),
        (None, Authority::Nobody)
    );
}

#[test]
fn a_player_stays_in_a_taxi_that_waits_and_anyone_else_gets_out() {
    let mut scene = Scene::streets("task.ride.linger = 2");
    let car = scene.car_at(-100.);
    let player = scene.player_at(at(-100., -3.5));
    assert_eq!(run_task_to_end(&mut scene, player, enter_vehicle(car, 1)), "succeeded (entered)");
    let other = scene.spawn(Spawn::at(at(-100., -3.5)));
    assert_eq!(run_task_to_end(&mut scene, other, enter_vehicle(car, 3)), "succeeded (entered)");
    scene.run(seconds(8));
    assert_eq!([player, other].map(|it| scene.person(it).aboard.is_some()), [true, false]);
}

/// Has a person leave a parked car by a door that takes `door` seconds, just as another car sets
/// off to pass. Returns the parked car, the person and the passing car, and the passing car's
/// order.
fn get_out_before_a_car(scene: &mut Scene, seat: u16, door: u8) -> ([AgentId; 3], Ticket) {
    let parked = scene.car_at(-100.);
    let person = scene.board(parked, seat);
    scene.configure(&format!("task.enter_vehicle.door = {door}"));
    scene.order(person, TaskSpec::named("idle"));
    let order = scene.order(parked, drive_to(at(-60., -4.), "park"));
    assert_eq!(scene.drive_until_finished(order, 30), ARRIVED);
    let there = scene.vehicle(parked).pose.position.x;
    let passer = scene.car_at(there - 14.);
    scene.order(person, TaskSpec::named("leave_vehicle"));
    ([parked, person, passer], scene.order(passer, drive_to(at(60., -LANE), "stop")))
}

#[test]
fn traffic_waits_for_a_door_that_opens_into_its_lane_and_not_for_one_at_the_kerb() {
    for (seat, is_in_the_way) in [(0, true), (1, false)] {
        let mut scene = Scene::streets("");
        let ([parked, person, passer], order) = get_out_before_a_car(&mut scene, seat, 4);
        let there = scene.vehicle(parked).pose.position.x;
        scene.drive_until(10, |scene| scene.person(person).aboard.is_none());
        assert_eq!(scene.vehicle(passer).pose.position.x < there - 3.0, is_in_the_way);
        scene.despawn(person);
        assert_eq!(scene.drive_until_finished(order, 30), ARRIVED);
    }
}

#[test]
fn the_doors_of_a_vehicle_that_has_failed_hold_up_no_traffic() {
    let mut scene = Scene::streets("restart.agent = { limit = 0, quarantine = 120 }");
    let ([parked, _, passer], order) = get_out_before_a_car(&mut scene, 0, 20);
    scene.drive_for(8);
    assert_eq!(scene.vehicle(passer).blocker, Some(parked));

    scene.fault(parked, FaultSite::Now, 1);
    assert_eq!(scene.drive_until_finished(order, 40), ARRIVED);
    assert_eq!(scene.vehicle(parked).stop_reason, Some(StopReason::Recovering));
}
