//! Entry, exit and seat moves, and what becomes of those in a vehicle.

use townsfolk::*;

use crate::{
    scene::{ARRIVED, Scene, State::InPhase, at, seconds},
    streets::{LANE, drive_to},
};

fn ended(scene: &mut Scene, person: AgentId, task: TaskSpec) -> String {
    let order = scene.order(person, task);
    let result = scene.drive_out(order, 30);
    scene.run(2);
    result
}

#[test]
fn entry_a_move_and_exit_each_end_by_name() {
    let mut scene = Scene::streets("");
    let (car, other) = (scene.car_at(-100.), scene.car_at(-80.));
    let (driver, person) = (scene.board(car, 0), scene.idler_at(at(-110., -6.5)));
    let tasks = [
        enter_vehicle(car, 0),
        enter_vehicle(car, 4),
        enter_vehicle(car, 1),
        enter_vehicle(car, 1),
        enter_vehicle(car, 3),
        enter_vehicle(other, 0),
        drive(),
    ];
    let results = tasks.map(|task| ended(&mut scene, person, task));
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
    assert_eq!(ended(&mut scene, person, TaskSpec::named("leave_vehicle")), "succeeded (left)");
    assert!(scene.person(person).aboard.is_none() && (scene.position(person).y + 3.05).abs() < 0.1);
    let seats = scene.story(person, |kind| {
        if let EventKind::Seated { seat, .. } = kind { Some(*seat) } else { None }
    });
    assert_eq!((seats, scene.claims_held()), (vec![Some(1), Some(3), None], 1));
}

#[test]
fn a_passenger_who_dies_while_boarding_frees_the_seat_and_the_vehicle_leaves() {
    let mut scene = Scene::streets("");
    let (car, person) = (scene.car_at(-100.), scene.idler_at(at(-120., -6.5)));
    scene.order(person, enter_vehicle(car, 1));
    scene.run_until(person, InPhase("approaching"), 9);
    let order = scene.order(car, drive_to(at(-40., -LANE), "stop"));
    scene.drive_for(4);
    assert_eq!(
        (scene.vehicle(car).stop_reason, scene.speed(car)),
        (Some(StopReason::Boarding), 0.0)
    );
    scene.send(Command::SetHealth { agent: person.into(), health: 0.0 });
    assert_eq!(scene.drive_out(order, 20), ARRIVED);
    assert_eq!((scene.claim_ends(person), scene.claims_held()), (vec![ClaimEnd::HolderDied], 0));
}

/// The breaks that come to the person are in `every_task`.
#[test]
fn each_chain_survives_the_loss_of_its_vehicle_at_every_step() {
    type Chain = (Option<u16>, fn(AgentId) -> TaskSpec);
    let chains: [Chain; 3] = [
        (None, |car| enter_vehicle(car, 0)),
        (Some(1), |car| enter_vehicle(car, 0)),
        (Some(0), |_| TaskSpec::named("leave_vehicle")),
    ];
    for (seat, task) in chains {
        for (ticks, is_despawned) in
            [1, 2, 3, 4, 20, 33, 34].into_iter().flat_map(|ticks| [(ticks, true), (ticks, false)])
        {
            let mut scene = Scene::streets("");
            let car = scene.car_at(-100.);
            let person = match seat {
                Some(seat) => scene.board(car, seat),
                None => scene.idler_at(at(-100., 0.5)),
            };
            let order = scene.order(person, task(car));
            scene.run(ticks);
            if is_despawned {
                scene.despawn(car);
            } else {
                scene.fault(car, FaultSite::Message, 1);
            }
            scene.run(seconds(4));
            let (own, vehicle) = (
                scene.person(person).aboard.map(|it| usize::from(it.index)),
                scene.frame().vehicle(car),
            );
            let theirs = vehicle
                .as_ref()
                .and_then(|it| it.seats.iter().position(|&seat| seat == Some(person)));
            assert_eq!(
                (own, scene.claims_held(), scene.results(order).len()),
                (theirs, own.is_some().into(), 1),
                "{seat:?} {ticks} {is_despawned}"
            );
            assert_eq!(vehicle.is_some_and(|it| it.authority == Authority::Driver), own == Some(0));
        }
    }
}

#[test]
fn someone_who_is_told_to_walk_has_the_vehicle_stop_first() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-130.);
    let passenger = scene.board(car, 1);
    let order = scene.order(car, drive_to(at(100., -LANE), "stop"));
    scene.drive_for(5);
    let walk = scene.order(passenger, go_to(at(-75., -6.5)));
    scene.drive_till(10, |scene| scene.person(passenger).aboard.is_none());
    assert!(scene.speed(car) < 0.4);
    assert_eq!([walk, order].map(|it| scene.drive_out(it, 45)), [ARRIVED; 2]);
}

#[test]
fn passengers_are_dropped_off_and_the_driver_stays() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-130.);
    let [driver, _, _] = [0, 1, 3].map(|seat| scene.board(car, seat));
    assert_eq!(ended(&mut scene, driver, drive_to(at(-60., -8.), "drop_off")), ARRIVED);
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
            ended(&mut scene, player, enter_vehicle(car, 0).with("force", true)),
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
    let (ambient, person) = (
        scene.spawn_vehicle(VehicleSpawn::new("car", at(-60., -LANE)).stand_in()),
        scene.idler_at(at(-100., -6.5)),
    );
    let (own, mut fastest) = (scene.car_at(-104.), 0f32);
    scene.run(2);
    scene.gunshot_at(at(-110., -6.));
    scene.drive_till(12, |scene| {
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
    assert!(scene.drive_out(order, 45) == ARRIVED && scene.vehicle(car).tier == Tier::Unloaded);
    scene.drive_till(10, |scene| scene.person(passenger).tier == Tier::Unloaded);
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
