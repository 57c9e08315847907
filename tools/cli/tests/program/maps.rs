//! Runs on real maps. They need `TOWNSFOLK_MAPS`, a folder of extracts with `helsinki.osm.pbf`.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use crate::{Workspace, assert_claims_balance, reference_map::ReferenceMap};

fn folder() -> PathBuf {
    std::env::var_os("TOWNSFOLK_MAPS").expect("TOWNSFOLK_MAPS names a folder of maps").into()
}

fn helsinki() -> Workspace {
    let workspace = Workspace::default();
    workspace.write("map.osm.pbf", fs::read(folder().join("helsinki.osm.pbf")).unwrap());
    workspace.write(
        "shot.jsonl",
        r#"{"at": 120, "command": "stimulus", "kind": "gunshot", "position": [0, 0, 0]}"#,
    );
    workspace
}

#[test]
#[ignore = "needs real maps"]
fn helsinki_lives_through_a_gunshot_and_three_thousand_panics() {
    let workspace = helsinki();
    workspace.run(
        "run map.osm.pbf --people 5000 --for 10m --workers 2 --faults 5 --script shot.jsonl --check \
         --report r.json --tracks t.csv --tracks-every 10s",
    );
    let report = workspace.json("r.json");
    assert_claims_balance(&report);
    assert!((2950..=3000).contains(&report["restarts"].as_u64().unwrap()));
    assert!(report["claims"]["held"].as_u64() > Some(100) && report["people"] == 5000);

    let tracks = workspace.read("t.csv");
    let near_the_shot = |time: &str| {
        let rows = tracks
            .lines()
            .map(|row| row.split(',').collect::<Vec<_>>())
            .filter(|row| row[0] == time);
        let near: Vec<_> = rows
            .filter(|row| row[4].parse::<f32>().unwrap().hypot(row[5].parse().unwrap()) < 60.0)
            .collect();
        (near.len(), near.iter().filter(|row| matches!(row[9], "wander" | "use_scenario")).count())
    };
    // Ten seconds after the shot, those who have not yet left are running or in cover, unless they
    // were restarted.
    let counts = ["120", "130", "600"].map(near_the_shot);
    let [(before, _), (left, calm), (_, back)] = counts;
    assert!(left < before && calm * 5 < before && back * 2 > before, "{counts:?}");
}

#[test]
#[ignore = "needs real maps"]
fn helsinki_has_one_history_with_any_workers() {
    let workspace = helsinki();
    let hash = |flags: &str| {
        workspace.run(&format!("run map.osm.pbf --people 5000 --for 130s --faults 5 --script shot.jsonl --report r.json {flags}"));
        workspace.json("r.json")["state_hash"].to_string()
    };
    let hashes = BTreeSet::from(["--workers 1", "--workers 2", "--workers 5"].map(hash));
    assert!(hashes.len() == 1 && !hashes.contains(&hash("--seed 1")));
}

#[test]
#[ignore = "needs real maps"]
fn helsinki_has_traffic_that_arrives_whatever_the_workers() {
    let workspace = helsinki();
    let [one, two] = [1, 2].map(|workers| {
        workspace.run(&format!("run map.osm.pbf --vehicles 400 --people 300 --for 4m --workers {workers} --report r.json"));
        workspace.json("r.json")
    });
    assert_claims_balance(&one);
    assert!(one["trips"]["driven"].as_u64() > Some(60) && one["rescues"] == 0, "{one}");
    assert_eq!(one["state_hash"], two["state_hash"]);
}

#[test]
#[ignore = "needs real maps"]
fn helsinkis_traffic_passes_inspection() {
    let output =
        helsinki().run("bench roads map.osm.pbf --vehicles 400 --people 200 --for 4m --json");
    let soak: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
    assert!(soak["trips"][3].as_u64() > Some(0), "{soak}");
    assert_eq!(soak["incidents"], serde_json::json!([]));
}

/// With 4,000 vehicles or more, the far ones take turns to step.
#[test]
#[ignore = "needs real maps"]
fn a_large_fleet_has_one_history_across_a_save_and_workers() {
    let workspace = Workspace::default();
    workspace.write("map.osm.pbf", fs::read(folder().join("geneva.osm.pbf")).unwrap());
    workspace.run("import map.osm.pbf -o world");
    let report = |flags: &str| {
        workspace.run(&format!("run world --report r.json {flags}"));
        workspace.json("r.json")
    };
    let whole = report("--vehicles 4200 --people 0 --for 20s --workers 1");
    assert!(whole["vehicles"].as_u64() >= Some(4000), "{whole}");
    report("--vehicles 4200 --people 0 --for 12s --workers 2 --save half");
    assert_eq!(report("--load half --for 8s --workers 2")["state_hash"], whole["state_hash"]);
}

#[test]
#[ignore = "needs real maps"]
fn traffic_does_not_lock_where_three_lanes_end_in_one() {
    let workspace = Workspace::default();
    workspace.write("map.osm", fs::read(folder().join("leeds_overpass.osm")).unwrap());
    let rescues = [0, 1, 2, 3].map(|seed| {
        workspace.run(&format!(
            "run map.osm --vehicles 55 --people 200 --for 15m --seed {seed} --report r.json"
        ));
        workspace.json("r.json")["rescues"].as_u64().unwrap()
    });
    assert_eq!(rescues, [0; 4]);
}

#[test]
#[ignore = "needs real maps"]
fn on_every_map_people_keep_out_of_buildings_and_water_and_few_trips_fail() {
    let paths = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let is_map =
        |path: &PathBuf| path.extension().is_some_and(|kind| kind == "pbf" || kind == "osm");
    let maps: BTreeSet<_> = paths.filter(is_map).collect();
    assert!(!maps.is_empty());
    maps.iter().for_each(|map| assert_is_walked_soundly(map));
}

fn assert_is_walked_soundly(map: &Path) {
    let workspace = Workspace::default();
    workspace.write("map", fs::read(map).unwrap());
    workspace.run("import map -o world");
    workspace.run("check world");
    workspace.run("run world --for 3m --check --report r.json --tracks t.csv --tracks-every 5s");
    let report = workspace.json("r.json");
    let tracks = workspace.read("t.csv");
    assert_claims_balance(&report);
    let [failed, walked] = ["failed", "walked"].map(|key| report["trips"][key].as_u64().unwrap());
    let reference =
        ReferenceMap::new(map, ["lon", "lat"].map(|key| report["origin"][key].as_f64().unwrap()));
    let rows = tracks.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>());
    let outdoors = rows.filter(|row| row[2] == "person" && row[10].is_empty());
    let samples: Vec<_> =
        outdoors.map(|row| [row[4], row[5]].map(|it| it.parse().unwrap())).collect();
    let inside = samples.iter().filter(|at| reference.is_in_building(**at)).count();
    let wet: Vec<_> = samples.iter().filter(|at| reference.is_on_water(**at)).collect();
    let figures = format!(
        "{}: of {} samples, {inside} in buildings and on water {wet:?}; {failed} trips failed and {walked} were walked",
        map.display(),
        samples.len()
    );
    println!("{figures}");
    assert!(inside * 200 < samples.len() && wet.is_empty() && failed * 100 < walked, "{figures}");
}

#[test]
#[ignore = "needs real maps"]
fn no_place_on_any_map_puts_its_users_in_a_lane() {
    let workspace = Workspace::default();
    let maps = fs::read_dir(folder()).unwrap().map(|it| it.unwrap().path());
    for (index, map) in maps.filter(|it| it.to_string_lossy().contains(".osm")).enumerate() {
        workspace.write("map", fs::read(&map).unwrap());
        workspace.run(&format!("import map -o world{index}"));
        let world =
            townsfolk::World::open(workspace.0.path().join(format!("world{index}"))).unwrap();
        let is_in_a_lane = |position| {
            let nearest = world.roads().nearest_lane(position, None).unwrap().unwrap();
            nearest.distance < world.roads().lane(nearest.lane).unwrap().width / 2.0
        };
        let places = world.places().iter();
        let in_lanes = places.filter(|it| it.points.iter().any(|it| is_in_a_lane(it.position)));
        assert_eq!(Vec::from_iter(in_lanes.map(|it| &it.name)), [""; 0], "{map:?}");
    }
}
