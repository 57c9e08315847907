//! A panic in a vehicle's driving, a junction or a sector is contained, and the traffic goes on.

use townsfolk::*;

use crate::{
    city_parts::restart_part,
    scene::{ARRIVED, Scene, at},
    street_scene::{LANE, blocks, drive_to},
};

/// Orders two cars along `main`, one behind the other, and lets them get going.
fn two_cars_under_way(scene: &mut Scene) -> ([AgentId; 2], [Ticket; 2]) {
    let cars = [-100., -125.].map(|x| scene.car_at(x));
    let orders = [(cars[0], 110.), (cars[1], 85.)]
        .map(|(car, x)| scene.order(car, drive_to(at(x, -LANE), "stop")));
    scene.drive_for(4);
    (cars, orders)
}

#[test]
fn a_vehicle_whose_driving_panics_in_a_junction_is_restarted_and_arrives() {
    let mut scene = Scene::streets("");
    let (cars, orders) = two_cars_under_way(&mut scene);
    scene.drive_until(20, |scene| scene.vehicle(cars[0]).pose.position.x > -3.0);
    scene.fault(cars[0], FaultSite::Drive, 1);

    assert_eq!(orders.map(|order| scene.drive_until_finished(order, 60)), [ARRIVED; 2]);
    assert_eq!(cars.map(|car| scene.restarts(car)), [vec!["injected fault"], vec![]]);
    assert_eq!(scene.claim_ends(cars[0])[0], ClaimEnd::HolderFailed);
    assert_eq!(scene.claims_held(), 0);
}

#[test]
fn a_vehicle_whose_driving_keeps_panicking_is_quarantined_and_stands() {
    let mut scene = Scene::streets("");
    let (cars, _) = two_cars_under_way(&mut scene);
    scene.fault(cars[1], FaultSite::Drive, 9);
    scene.drive_until(15, |scene| scene.speed(cars[1]) == 0.0);

    let is_quarantine = |it: &EventKind| matches!(it, EventKind::Quarantined { .. }).then_some(());
    assert_eq!(scene.events_of(cars[1], is_quarantine).len(), 1);
    assert_eq!(scene.vehicle(cars[1]).stop_reason, Some(StopReason::Recovering));
}

#[test]
fn only_a_vehicle_can_panic_in_its_driving() {
    let mut scene = Scene::streets("");
    let agent = scene.idler_at(at(20., 7.)).into();
    let fault = Command::Fault { agent, site: FaultSite::Drive, times: None };
    assert_eq!(scene.send_and_finish(fault), "failed (not_a_vehicle)");
}

#[test]
fn a_junction_that_panics_is_restarted_and_keeps_its_grants() {
    let mut scene = Scene::streets("");
    let (cars, orders) = two_cars_under_way(&mut scene);
    scene.drive_until(20, |scene| scene.claims_held() == 1);
    scene.send(Command::FaultRegion { position: at(0., 0.), phase: Phase::Junction });

    assert_eq!(orders.map(|order| scene.drive_until_finished(order, 40)), [ARRIVED; 2]);
    let restarts = scene.pick_events(|kind| match kind {
        EventKind::JunctionRestarted { position, reason, .. } => {
            Some((position.length() < 15.0, reason.clone()))
        }
        _ => None,
    });
    assert_eq!(restarts, [(true, "injected fault".to_owned())]);
    assert_eq!(cars.map(|car| scene.claim_ends(car)), [[ClaimEnd::Released]; 2]);
}

#[test]
fn a_sector_that_panics_is_restarted_and_its_vehicles_drive_on() {
    let mut scene = Scene::streets("");
    let (cars, orders) = two_cars_under_way(&mut scene);
    for x in [-40., 0., 40.] {
        scene.drive_until(20, |scene| scene.vehicle(cars[0]).pose.position.x > x);
        scene.send(Command::FaultRegion { position: at(x, -LANE), phase: Phase::Traffic });
    }

    assert_eq!(orders.map(|order| scene.drive_until_finished(order, 40)), [ARRIVED; 2]);
    let is_restart = |it: &EventKind| matches!(it, EventKind::RegionRestarted { .. }).then_some(());
    assert_eq!(scene.pick_events(is_restart).len(), 3);
    assert_eq!((scene.totals().restarts, scene.claims_held()), (0, 0));
}

#[test]
fn a_sector_that_keeps_failing_stops_the_service_with_an_error() {
    let world = blocks("restart.region.limit = 2").vehicles(5).build().unwrap();
    let mut town = Town::builder(&world).lockstep().unwrap();
    let mut fail = || {
        town.send(Command::FaultRegion { position: at(50., 0.), phase: Phase::Traffic })?;
        town.step(1)
    };
    assert_eq!([fail(), fail()], [Ok(()), Ok(())]);

    let error = fail().unwrap_err();
    assert!(matches!(&error, Error::Stopped(it) if it.contains("keeps failing")), "{error}");
}

#[test]
fn a_restart_of_the_citys_traffic_part_changes_no_vehicles_course() {
    let [undisturbed, restarted] = [false, true].map(|is_restarted| {
        let mut scene = Scene::with_observer(blocks("task.crew.parks_after = 0").vehicles(20));
        scene.drive_for(15);
        if is_restarted {
            restart_part(&mut scene, Supervisor::Traffic)
        } else {
            scene.run(1)
        }
        scene.drive_for(15);
        scene.frame().vehicles().collect::<Vec<_>>()
    });
    assert_eq!(undisturbed.iter().filter(|it| it.authority == Authority::Driver).count(), 20);
    assert_eq!(undisturbed, restarted);
}
