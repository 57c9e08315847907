//! A chunk disturbs only the people and vehicles whose routes it touches.

use std::collections::BTreeMap;

use townsfolk::*;

use crate::{routines::*, saves::chunk, scene::*, street_scene::drive_to};

/// Where each person and vehicle was, once a second.
type Tracks = Vec<BTreeMap<AgentId, Vec3>>;

/// Runs Millbrook with traffic and residents for 40 s, and sends each command 5 s after the last.
/// More passers-by come after 22 s.
fn tracks(world: &World, commands: &[Command]) -> Tracks {
    let mut town = Town::builder(world).audited(true).lockstep().unwrap();
    town.send(Command::observe(Vec3::ZERO)).unwrap();
    let mut commands = commands.iter();
    let second = |second| {
        town.step(7).unwrap();
        if second % 5 == 4 {
            commands.next().into_iter().for_each(|it| _ = town.send(it.clone()).unwrap());
        }
        if second == 22 {
            town.send(Command::SetPeople { count: 170 }).unwrap();
            town.send(Command::Fill {}).unwrap();
        }
        town.step(seconds(1) - 7).unwrap();
        let frame = town.frame();
        let people = frame.people().map(|it| (it.id, it.pose.position));
        people.chain(frame.vehicles().map(|it| (it.id, it.pose.position))).collect()
    };
    (0..40).map(second).collect()
}

fn millbrook() -> World {
    WorldBuilder::bundled().people(150).residents(40).vehicles(12).build().unwrap()
}

#[test]
fn far_chunks_leave_every_track_as_it_was() {
    let world = millbrook();
    let shed = format!("obstacle = [{{ height = 2, {} }}]", rectangle([4005., 5., 4008., 8.], 0.));
    let commands = [
        chunk("path", "way = [{ width = 2, points = [[4000, 0], [4030, 0]] }]"),
        chunk("shed", &shed),
        chunk("seat", "place = [{ name = 'far-bench', kind = 'bench', at = [4010, 0] }]"),
        chunk("seat", "place = [{ name = 'far-bench', kind = 'bench', at = [4020, 0] }]"),
        Command::RemoveChunk { name: "seat".into() },
        Command::RemoveChunk { name: "shed".into() },
        Command::RemoveChunk { name: "path".into() },
    ];

    let [plain, streamed] = [&[][..], &commands].map(|commands| tracks(&world, commands));

    assert_same(&plain, &streamed);
}

fn assert_same(plain: &Tracks, streamed: &Tracks) {
    assert!(plain[0].len() > 100 && plain[10] != plain[39]);
    assert!(plain[39].keys().any(|id| !plain[20].contains_key(id)), "nobody was spawned later");
    for (second, (plain, streamed)) in plain.iter().zip(streamed).enumerate() {
        let moved: Vec<_> = plain.iter().filter(|it| streamed.get(it.0) != Some(it.1)).collect();
        assert!(moved.is_empty() && plain.len() == streamed.len(), "at {second} s: {moved:?}");
    }
}

#[test]
fn far_chunks_with_roads_leave_every_track_as_it_was() {
    // A crossroads in the west takes the lowest ids, so that those of the whole town shift.
    let crossroads = |x: i32| {
        let [west, east] = [x - 80, x + 80];
        format!(
            "road = [{{ name = 'along {x}', points = [[{west}, 0], [{x}, 0], [{east}, 0]] }},
                {{ name = 'across {x}', points = [[{x}, -80], [{x}, 0], [{x}, 80]] }}]
            junction = [{{ at = [{x}, 0], control = 'signals' }}]"
        )
    };
    let outline = rectangle([-3., -60., 3., 60.], 0.);
    let closure = format!("[restriction.works]\nspeed_kmh = 0\n{outline}");
    let commands = [
        chunk("west", &crossroads(-4000)),
        chunk("east", &crossroads(4000)),
        chunk("west", &crossroads(-3000)),
        Command::RemoveChunk { name: "west".into() },
        chunk("a", &crossroads(-5000)),
        Command::RemoveChunk { name: "east".into() },
    ];
    let town = WorldBuilder::bundled().people(150).residents(40).vehicles(30);
    let grid = crate::street_scene::blocks("").people(150).vehicles(24);
    for world in [town.clone(), town.toml(&closure).unwrap(), grid] {
        let world = world.build().unwrap();
        assert_same(&tracks(&world, &[]), &tracks(&world, &commands));
    }
}

#[test]
fn traffic_flows_on_while_a_side_road_comes_and_goes() {
    let mut scene = Scene::with_observer(crate::street_scene::blocks("").vehicles(24));
    for round in 0..12 {
        scene.drive_for(7);
        let road = "road = [{ name = 'spur', points = [[0, 0], [-30, -30], [-45, -45]] }]";
        let remove = Command::RemoveChunk { name: "spur".into() };
        scene.send(if round % 2 == 0 { chunk("spur", road) } else { remove });
    }
    let before = scene.totals().trips_driven;
    scene.drive_until(120, |scene| scene.totals().trips_driven > before + 20);
    assert_eq!((scene.totals().rescues, scene.totals().restarts), (0, 0));
}

#[test]
fn a_way_in_a_chunk_changes_the_roads_only_if_it_crosses_one() {
    let toml = "road = [{ name = 'high', points = [[0, 0], [200, 0]] }]";
    let world = WorldBuilder::new().toml(toml).unwrap().build().unwrap();
    let with_way = |points: &str| {
        let toml = format!("way = [{{ width = 2, points = {points} }}]");
        let layout = WorldBuilder::new().toml(&toml).unwrap().contents().clone();
        world.with_chunk("path", layout).unwrap()
    };
    let crossings = |world: &World| world.roads().crossings().len();

    assert_eq!(crossings(&with_way("[[100, 5], [100, 40]]")), crossings(&world));
    assert_eq!(crossings(&with_way("[[100, -40], [100, 40]]")), crossings(&world) + 1);
}

#[test]
fn a_car_stops_for_a_crate_that_a_chunk_puts_in_its_lane_and_goes_on_without_it() {
    let road = "road = [{ name = 'high', points = [[0, 0], [400, 0]] }]";
    let mut scene = Scene::from_toml(road, true);
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(10., -1.5)));
    scene.order(car, drive_to(at(380., -1.5), "stop"));
    scene.run(seconds(1));
    let x = |scene: &Scene| scene.frame().vehicle(car).unwrap().pose.position.x;

    let barrier = rectangle([80., -9., 82., 9.], 0.);
    scene.send(chunk("crate", &format!("obstacle = [{{ height = 2, {barrier} }}]")));
    scene.run(seconds(14));
    assert!((40.0..80.0).contains(&x(&scene)), "{}", x(&scene));

    scene.send(Command::RemoveChunk { name: "crate".into() });
    scene.run_until_true(seconds(30), |scene| x(scene) > 100.0);
}

#[test]
fn a_crate_in_one_lane_leaves_the_vehicles_on_another_road_as_they_were() {
    let road = "road = [{ name = 'siding', points = [[4000, 0], [4200, 0]] }]";
    let world = WorldBuilder::bundled().toml(road).unwrap().people(150).vehicles(12);
    let world = world.build().unwrap();
    let barrier =
        format!("obstacle = [{{ height = 2, {} }}]", rectangle([4080., -9., 4082., 9.], 0.));
    let commands = [chunk("crate", &barrier), Command::RemoveChunk { name: "crate".into() }];

    assert!(tracks(&world, &[]) == tracks(&world, &commands));
}

/// A walker at the west end of a street, 500 m from where the street loops round an island.
fn walker_far_from_a_loop() -> (Scene, AgentId, Ticket) {
    let ways = "regions.size = 32\nway = [
        { width = 3, points = [[0, 0], [250, 0], [500, 0], [520, 0], [540, 0], [560, 0]] },
        { width = 3, points = [[500, 0], [500, 20], [540, 20], [540, 0]] }]";
    let mut scene = Scene::from_toml(ways, false);
    let walker = scene.idler_at(at(0., 0.));
    let order = scene.order(walker, go_to(at(560., 0.)).with("gait", "run"));
    scene.run(seconds(2));
    (scene, walker, order)
}

#[test]
fn a_walker_goes_round_a_wall_or_a_block_that_comes_far_ahead_on_its_route() {
    let wall = [519., -4., 521., 4.];
    for is_a_chunk in [true, false] {
        let (mut scene, walker, order) = walker_far_from_a_loop();
        if is_a_chunk {
            let toml = format!("obstacle = [{{ height = 2, {} }}]", rectangle(wall, 0.));
            scene.send(chunk("wall", &toml));
        } else {
            scene.block("elsewhere", [100., 50., 101., 51.]);
            scene.block("wall", wall);
        }
        scene.run_until_true(seconds(300), |scene| scene.position(walker).x > 519.0);
        assert!(scene.position(walker).y > 3.0, "{}", scene.position(walker));
        assert_eq!(scene.run_until_finished(order, seconds(60)), ARRIVED);
    }
}

#[test]
fn someone_whose_far_workplace_goes_finds_out_by_the_time_of_arriving() {
    for is_loaded in [true, false] {
        let mut scene = village(&format!("time.scale = 1\n{}", all_day("activity = 'work'")));
        let walls = rectangle([131., -14., 139., -6.], 0.);
        let mill = "name = 'mill', use = 'workplace', height = 6, doors = [[135, -5]]";
        scene.send(chunk("mill", &format!("building = [{{ {mill}, {walls} }}]")));
        scene.run(1);
        if !is_loaded {
            scene.configure("regions.by_observers = false");
        }
        let miller = scene.spawn(cottager("day").work("mill"));
        scene.run(seconds(2));
        let at_first = format!("{:?}", scene.activity(miller));

        scene.send(Command::RemoveChunk { name: "mill".into() });

        scene.run_until_true(seconds(130), |it| format!("{:?}", it.activity(miller)) != at_first);
        assert_eq!(scene.totals().restarts, 0);
    }
}

#[test]
fn tiles_that_are_prepared_for_a_burst_of_blocks_are_those_that_a_town_derives_itself() {
    let blocks = Vec::from_iter((0..40).map(|number| {
        let corner = at((number % 8 * 17 - 60) as f32, (number / 8 * 19 - 40) as f32);
        let outline = [at(0., 0.), at(3., 0.), at(3., 3.), at(0., 3.)].map(|it| corner + it);
        Command::block(&format!("crate {number}"), &outline)
    }));
    let mut town = Town::builder(&millbrook()).lockstep().unwrap();
    town.send(Command::observe(Vec3::ZERO)).unwrap();
    town.step(seconds(2)).unwrap();
    blocks.into_iter().for_each(|it| _ = town.send(it).unwrap());
    town.step(1).unwrap();

    // A town that is loaded into a world of its own has nothing prepared.
    let mut loaded = Town::builder(&millbrook()).load(&town.save().unwrap()).lockstep().unwrap();

    for town in [&mut town, &mut loaded] {
        town.step(seconds(20)).unwrap();
    }
    assert_eq!(town.state_hash().unwrap(), loaded.state_hash().unwrap());
}
