//! Worlds, saves and a recording that Townsfolk 0.1.0 wrote, which every later version opens whole.
//!
//! `tests/fixtures/release-0.1.0/make.py` says how they came about. They are never written again.

use std::{collections::BTreeSet, fs, path::PathBuf};

use serde::Serialize;
use serde_json::Value;
use townsfolk::*;

use crate::{saves::FIXTURES, scene::seconds};

/// Each scene's name, with the world that it plays in.
const SCENES: [(&str, &str); 5] = [
    ("tasks", "stage"),
    ("village", "starter"),
    ("city", "grid"),
    ("streets", "imported"),
    ("drives", "grid"),
];

fn path(name: &str) -> PathBuf {
    [FIXTURES, "release-0.1.0", name].iter().collect()
}

fn open_world(name: &str) -> World {
    WorldBuilder::open(path(&format!("worlds/{name}"))).unwrap().build().unwrap()
}

/// A scene's world, with the settings that the program's flags overrode when the scene was saved.
fn open_world_with_flags(scene: &str) -> World {
    let (_, name) = SCENES.into_iter().find(|&(name, _)| name == scene).unwrap();
    let builder = WorldBuilder::open(path(&format!("worlds/{name}"))).unwrap();
    let builder = match scene {
        "tasks" => builder.near_radius(f32::INFINITY),
        "village" => builder.residents(4),
        "drives" => builder.people(0).vehicles(12),
        "city" => {
            let builder = builder.people(20).residents(40).vehicles(24);
            builder.start_time("07:30".parse().unwrap()).time_scale(30.0)
        }
        _ => builder.people(15).residents(6).vehicles(18),
    };
    builder.build().unwrap()
}

/// Loads a scene's save under the audit, and checks that nothing is lost.
fn load(scene: &str) -> Town {
    let save = Save::read(path(&format!("scenes/{scene}.save"))).unwrap();
    let world = open_world_with_flags(scene);
    let builder = Town::builder(&world).audited(true).event_capacity(usize::MAX);
    let town = builder.load(&save).lockstep().unwrap();
    assert_eq!((town.losses(), town.frame().tick()), (&[][..], save.tick()), "{scene}");
    town
}

fn read_lines(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(path(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn json(value: impl Serialize) -> Value {
    serde_json::to_value(value).unwrap()
}

/// Lists where `found` differs from `expected`. `found` may have further keys, because a later
/// version may add some.
fn differences(at: &str, expected: &Value, found: &Value) -> Vec<String> {
    match (expected, found) {
        (Value::Object(fields), Value::Object(_)) => fields
            .iter()
            .flat_map(|(key, field)| differences(&format!("{at}.{key}"), field, &found[key]))
            .collect(),
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => items
            .iter()
            .zip(others)
            .flat_map(|(item, other)| differences(at, item, other))
            .collect(),
        _ if expected == found => Vec::new(),
        _ => vec![format!("{at} was {expected}, and is {found}")],
    }
}

/// Steps a town and returns its events. It checks that none is a violation or a restart.
fn step_soundly(town: &mut Town, ticks: u64) -> Vec<Event> {
    town.step(ticks).unwrap();
    let events = town.drain_events();
    for event in &events {
        match &event.kind {
            EventKind::Restarted { reason, .. } => assert_eq!(reason, "injected fault"),
            EventKind::Violation { .. }
            | EventKind::RegionRestarted { .. }
            | EventKind::JunctionRestarted { .. }
            | EventKind::PartRestarted { .. } => panic!("{event:?}"),
            _ => {}
        }
    }
    events
}

#[test]
fn the_worlds_open_with_their_places_and_roads_and_no_problem() {
    for (_, name) in SCENES {
        assert_eq!(authoring::check(path(&format!("worlds/{name}"))).to_string(), "", "{name}");
    }
    let [starter, grid, imported] = ["starter", "grid", "imported"].map(open_world);
    assert_eq!((starter.name(), starter.places().len()), (Some("My town"), 4));
    assert!(grid.place("shop-1-1-3-stall").is_some() && imported.origin().is_some());
    let layout = |name| WorldBuilder::open(path(name)).unwrap().contents().clone();
    let [grid, imported] = ["worlds/grid", "worlds/imported"].map(layout);
    assert_eq!((grid.road.len(), grid.place.len()), (8, 30));
    assert_eq!((imported.building.len(), imported.junction.len(), imported.turn.len()), (4, 2, 1));
}

#[test]
fn everyone_is_where_they_were_at_the_same_task_and_in_the_same_vehicle_or_building() {
    for (scene, _) in SCENES {
        let frame = load(scene).frame();
        let tracks = fs::read_to_string(path(&format!("scenes/{scene}.tracks.csv"))).unwrap();
        let rows: Vec<_> = tracks.lines().skip(1).collect();
        assert_eq!(frame.people().count() + frame.vehicles().len(), rows.len(), "{scene}");
        for row in rows {
            let cells: Vec<_> = row.split(',').collect();
            let [_, id, kind, tier, x, y, z, heading, speed, task, inside] = cells[..] else {
                panic!("{row}");
            };
            let id = id.parse().unwrap();
            let (pose, found_tier) = if kind == "vehicle" {
                let vehicle = frame.vehicle(id).unwrap();
                assert_eq!(vehicle.route == RouteState::Parked, task == "parked", "{scene}: {row}");
                (vehicle.pose, vehicle.tier)
            } else {
                let person = frame.person(id).unwrap();
                let within = person.aboard.map(|seat| seat.vehicle.to_string()).or(person.inside);
                let found = (person.task, &*within.unwrap_or_default());
                assert_eq!(found, (task, inside), "{scene}: {row}");
                (person.pose, person.tier)
            };
            let at = pose.position;
            let found = [at.x, at.y, at.z, pose.heading, pose.velocity.length()];
            let expected = [x, y, z, heading, speed].map(|cell| cell.parse::<f32>().unwrap());
            let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01);
            assert!(
                is_close && json(found_tier) == tier,
                "{scene}: {row}: {found:?} {found_tier:?}"
            );
        }
    }
}

#[test]
fn every_named_agent_shows_all_that_it_showed_at_the_save() {
    let mut changes = Vec::new();
    for (scene, _) in SCENES {
        let frame = load(scene).frame();
        for expected in read_lines(&format!("scenes/{scene}.cast.ndjson")) {
            let name = expected["name"].as_str().unwrap();
            let id = frame.find(name).unwrap();
            let found = frame.person(id).map_or_else(|| json(frame.vehicle(id)), json);
            changes.extend(differences(&format!("{scene}: {name}"), &expected, &found));
        }
    }
    assert!(changes.is_empty(), "{changes:#?}");
}

#[test]
fn the_saves_hold_every_task_of_that_version_that_lasts() {
    let frames = SCENES.map(|(scene, _)| load(scene).frame());
    let people = frames.iter().flat_map(Frame::people);
    let tasks: BTreeSet<_> = people.flat_map(|person| person.tasks).map(|task| task.name).collect();
    assert_eq!(tasks.len(), 64, "{tasks:?}");
}

#[test]
fn orders_that_were_under_way_end_once_as_and_when_they_did() {
    let events = step_soundly(&mut load("tasks"), seconds(22));
    let results: Vec<_> = events.iter().map(json).filter(|it| it["event"] == "finished").collect();
    for expected in read_lines("scenes/tasks.results.ndjson") {
        let own: Vec<_> = results.iter().filter(|it| it["ticket"] == expected["ticket"]).collect();
        let [found] = own[..] else { panic!("{expected} has become {own:?}") };
        if expected["reason"] == "caught" {
            // The length of a chase is drawn in the tick of the pounce, so a new route can tip a hunt.
            assert!(found["reason"] == "caught" || found["reason"] == "gave_up", "{found}");
            continue;
        }
        let is_alike = ["agent", "outcome", "reason"].iter().all(|key| found[key] == expected[key]);
        // Routes are planned afresh after an upgrade, which may shift a walk's end a little.
        let shift = found["tick"].as_u64().unwrap().abs_diff(expected["tick"].as_u64().unwrap());
        assert!(is_alike && shift <= seconds(1), "{expected} has become {found}");
    }
}

#[test]
fn mail_in_flight_arrives_and_open_requests_can_be_answered() {
    let mut town = load("tasks");
    let frame = town.frame();
    let [hearer, fisher] = ["hearer", "fisher"].map(|name| frame.find(name).unwrap());
    assert_eq!(frame.person(hearer).unwrap().task, "idle");

    town.send(Command::answer(&frame.person(fisher).unwrap().requests[0], Answer::Done)).unwrap();
    let events = step_soundly(&mut town, 3);

    assert_eq!(town.frame().person(hearer).unwrap().tasks[0].name, "fear");
    let mut fishers = events.iter().filter(|event| event.agent == Some(fisher)).map(json);
    assert!(fishers.any(|it| it["task"] == "host_action" && it["outcome"] == "succeeded"));
}

#[test]
fn the_village_keeps_its_chunks_settings_facts_and_gatherings() {
    let mut town = load("village");
    let frame = town.frame();
    let baker = frame.person(frame.find("baker").unwrap()).unwrap();

    assert_eq!(frame.fact("market_day"), Some(&true.into()));
    assert_eq!(frame.faction_fact("watch", "anger"), Some(&3.into()));
    assert_eq!(frame.agent_fact(baker.id, "met"), Some(&true.into()));
    assert_eq!(frame.relation("watch", "rebels"), Some(Relation::Friendly));
    assert_eq!((baker.game_tag, baker.vitals.armour, baker.vitals.is_armed), (77, 0.5, true));
    assert_eq!(frame.holder("stool/0"), Ok(frame.find("bo")));
    assert_eq!(frame.coverage("north-bench"), Some(Coverage::Degraded));
    assert_eq!(frame.observer(ObserverId(1)), Some(Vec3::new(-40.0, 20.0, 0.0)));
    assert!(frame.link("shed-door").unwrap().is_locked);
    let is_open = ["well", "south-bench", "fruit-stall"].map(|place| frame.is_open(place));
    assert_eq!(is_open, [true, false, false], "one is excluded, and one switched off");

    // The configured stay is far longer than this, and the clock runs at four times the pace.
    step_soundly(&mut town, seconds(30));
    let cards = town.frame().gathering("cards").cloned().unwrap();
    assert_eq!((cards.stage, cards.members), (GatheringStage::Active, 4));
    assert_eq!(town.frame().time_of_day().seconds() - frame.time_of_day().seconds(), 120);
}

#[test]
fn the_city_keeps_its_alerts_crimes_and_unloaded_regions() {
    let frame = load("city").frame();
    let [robber, witness] = ["robber", "witness"].map(|name| frame.find(name).unwrap());

    assert!(frame.wanted().any(|wanted| wanted == (robber, 2)));
    assert!(
        frame.alerts().any(|alert| alert.target == AlertTarget::Agent(robber) && alert.members > 0)
    );
    assert!(!frame.memories(witness).is_empty());
    assert!(frame.tiers().unloaded > 0 && !frame.is_loaded(Vec3::new(190.0, 190.0, 0.0)));
    assert!(frame.vehicles().any(|vehicle| vehicle.junction_wait.is_some()));
}

#[test]
fn traffic_drives_on_with_its_passengers() {
    for (scene, vehicle, occupants) in [("city", "bus", 4), ("streets", "car", 1)] {
        let mut town = load(scene);
        let before = town.frame();

        step_soundly(&mut town, seconds(60));

        let after = town.frame();
        let driving = before.vehicles().filter(|it| it.route != RouteState::Parked);
        let distances: Vec<_> = driving
            .filter_map(|it| Some(after.vehicle(it.id)?.pose.position.distance(it.pose.position)))
            .collect();
        let moved = distances.iter().filter(|&&metres| metres > 5.0).count();
        assert!(moved >= 15 && moved * 4 >= distances.len() * 3, "{scene}: {distances:?}");
        let seats = after.vehicle(after.find(vehicle).unwrap()).unwrap().seats;
        assert_eq!(seats.iter().flatten().count(), occupants, "{scene}");
    }
}

#[test]
fn vehicles_that_were_driving_are_on_their_lanes_and_do_not_jump() {
    for scene in ["city", "streets", "drives"] {
        let mut town = load(scene);
        let at_load = town.frame();
        let is_cruising = |it: &Vehicle| it.route == RouteState::Cruise && it.name.is_none();
        let cruising: Vec<_> = at_load.vehicles().filter(is_cruising).map(|it| it.id).collect();
        assert!(cruising.len() > 5, "{scene}");
        for _ in 0..seconds(3) {
            let before = town.frame();
            step_soundly(&mut town, 1);
            for vehicle in town.frame().vehicles() {
                let Some(earlier) = before.vehicle(vehicle.id) else { continue };
                let metres = vehicle.pose.position.distance(earlier.pose.position);
                let speed = vehicle.pose.velocity.length().max(earlier.pose.velocity.length());
                assert!(metres < speed / 30.0 + 0.15, "{scene}: {earlier:?} became {vehicle:?}");
                let is_astray = vehicle.route == RouteState::GetToRoad;
                assert!(!(is_astray && cruising.contains(&vehicle.id)), "{scene}: {vehicle:?}");
            }
        }
    }
}

#[test]
fn drives_that_were_under_way_end_once_as_they_did_with_their_occupants_aboard() {
    let mut town = load("drives");
    let [taxi, fare, coupe, driver, bus, turner, revver, parker] =
        ["taxi", "fare", "coupe", "driver", "bus", "turner", "revver", "parker"]
            .map(|name| town.frame().find(name).unwrap());
    let expected = read_lines("scenes/drives.results.ndjson");
    assert_eq!(expected.len(), 8);

    // Each result, with the frame of the second before it.
    let mut results = Vec::new();
    for _ in 0..300 {
        let frame = town.frame();
        let events = step_soundly(&mut town, seconds(1)).into_iter().map(json);
        results.extend(events.filter(|it| it["event"] == "finished").map(|it| (it, frame.clone())));
    }

    for expected in &expected {
        let own = results.iter().map(|it| &it.0).filter(|it| it["ticket"] == expected["ticket"]);
        let own: Vec<_> = own.collect();
        let [found] = own[..] else { panic!("{expected} has become {own:?}") };
        let is_alike = ["agent", "outcome", "reason"].iter().all(|key| found[key] == expected[key]);
        assert!(is_alike, "{expected} has become {found}");
        if expected["agent"] == json(revver) {
            let shift =
                found["tick"].as_u64().unwrap().abs_diff(expected["tick"].as_u64().unwrap());
            assert!(shift <= 2, "a timed manoeuvre keeps its time: {found}");
        }
    }
    let near_the_end = |order_of: AgentId, vehicle: AgentId| {
        let (_, frame) = results.iter().find(|it| it.0["agent"] == json(order_of)).unwrap();
        frame.vehicle(vehicle).unwrap()
    };
    let is_at = |it: &Vehicle, x, y| it.pose.position.distance(Vec3::new(x, y, 0.0)) < 20.0;
    let taxi = near_the_end(taxi, taxi);
    let coupe = near_the_end(driver, coupe);
    assert!(is_at(&taxi, -100.0, 150.0) && taxi.seats[2] == Some(fare), "{taxi:?}");
    assert!(is_at(&coupe, 198.0, -50.0) && coupe.seats[0] == Some(driver), "{coupe:?}");
    assert!(is_at(&near_the_end(bus, bus), 50.0, 198.0));
    let frame = town.frame();
    assert_eq!(frame.person(fare).unwrap().aboard, None);
    assert_eq!(frame.vehicle(parker).unwrap().route, RouteState::Parked);
    let heading = frame.vehicle(turner).unwrap().pose.heading;
    assert!(heading.cos() < -0.8, "it was halfway through turning from east to west: {heading}");
}

#[test]
fn a_closure_that_the_game_had_set_still_holds() {
    let [from, to] = [Vec3::new(50.0, 98.4, 0.0), Vec3::new(201.6, 120.0, 0.0)];
    let frame = load("drives").frame();
    let is_in_closure = |it: &Vec3| (120.0..180.0).contains(&it.x) && (it.y - 100.0).abs() < 5.0;
    let passes = |route: roads::Route| {
        route.points.windows(2).any(|it| is_in_closure(&it[0].midpoint(it[1])))
    };

    assert!(passes(open_world("grid").roads().route(from, to).unwrap().unwrap()));
    assert!(!passes(frame.roads().route(from, to).unwrap().unwrap()));
}

#[test]
fn a_town_that_is_saved_again_goes_on_as_the_one_that_was_loaded() {
    for (scene, _) in SCENES {
        let mut town = load(scene);
        step_soundly(&mut town, 1);
        let save = Save::from_bytes(&town.save().unwrap().to_bytes()).unwrap();
        let world = open_world_with_flags(scene);
        let mut twin = Town::builder(&world).audited(true).load(&save).lockstep().unwrap();

        let events = [&mut town, &mut twin].map(|town| step_soundly(town, seconds(3)));

        assert!(events[0] == events[1] && town.state_hash() == twin.state_hash(), "{scene}");
    }
}

#[test]
fn the_recording_replays_to_its_end_with_all_its_commands() {
    let recording = Recording::open(path("scenes/city.recording")).unwrap();
    assert!(recording.is_whole());
    let builder = Town::builder(recording.world()).audited(true).event_capacity(usize::MAX);
    let mut replay = recording.replay(builder).unwrap();
    let poses = |frame: Frame| frame.people().map(|it| (it.id, it.pose)).collect::<Vec<_>>();
    assert_eq!(replay.town().losses(), []);
    assert_eq!(poses(replay.town().frame()), poses(load("city").frame()));

    assert_eq!(replay.step(u64::MAX), Ok(false));

    let is_trouble =
        |it: &Event| matches!(it.kind, EventKind::Violation { .. } | EventKind::Restarted { .. });
    assert_eq!(replay.drain_events().into_iter().find(is_trouble), None);
    let frame = replay.town().frame();
    let world = replay.town().world();
    assert_eq!(frame.tick(), Tick(seconds(96)));
    assert!(world.place("barrow").is_some() && world.place("perch").is_none());
    assert!(frame.find("newcomer").is_some());
}
