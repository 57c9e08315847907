//! `townsfolk bench`, at small sizes.

use serde_json::Value;

use crate::Workspace;

#[test]
fn the_flood_does_all_the_work_that_it_counts() {
    let flood: Value =
        serde_json::from_str(&Workspace::default().run("bench flood --actors 1000 --json").stdout)
            .unwrap();
    assert!(
        ["messages_per_second", "baseline_messages_per_second"]
            .iter()
            .all(|key| flood[key].as_f64() > Some(0.0))
    );

    let runs = flood["runs"].as_array().unwrap();
    let calm = |pattern: &str| {
        let run = runs
            .iter()
            .find(|run| run["pattern"] == pattern && run["with_panics"] == false)
            .unwrap();
        ["handled", "dropped"].map(|key| run[key].as_u64().unwrap())
    };
    assert_eq!(calm("tokens"), [1000 * (1 + 20), 0]);
    assert_eq!(calm("fan-in"), [10 * (1000 + 64), 10 * (1000 - 64)]);
    assert_eq!(calm("broadcast"), [10 * 1000, 0]);
    assert_eq!(calm("host"), [5 * 1000, 0]);
    assert!(calm("claims")[0] > 3 * 1000);
    assert_eq!(runs.iter().filter(|run| run["restarts"].as_u64() > Some(0)).count(), 5);
}

#[test]
fn the_frame_benchmark_mirrors_a_crowd_that_moves() {
    let output = Workspace::default().run("bench frame --agents 100 --frames 30 --json");
    let cost: Value = serde_json::from_str(&output.stdout).unwrap();
    assert!(
        ["steady", "stalled"].iter().all(|run| cost[run]["people_per_tick"].as_u64() > Some(50)),
        "{cost}"
    );
}

#[test]
fn a_crowd_walks_through_itself_with_headway_and_no_overlap() {
    let crowd: Value =
        serde_json::from_str(&Workspace::default().run("bench crowd --agents 400 --json").stdout)
            .unwrap();
    assert!(crowd["progress"].as_f64() >= Some(1.1) && crowd["overlaps"] == 0, "{crowd}");
    assert!(crowd["baseline"]["progress"].as_f64() > Some(0.5));
}

#[test]
fn people_walk_as_they_did_in_the_published_experiments() {
    let walking: Value =
        serde_json::from_str(&Workspace::default().run("bench walking --json").stdout).unwrap();
    let number = |value: &Value| value.as_f64().unwrap();
    let rows = |key: &str| walking[key].as_array().unwrap();
    assert!((26.0..=34.0).contains(&number(&walking["corridor_seconds"])));
    assert!(walking["corner"]["arrived"] == 20 && number(&walking["corner"]["nearest_wall"]) > 0.2);
    assert!(
        rows("speeds")
            .iter()
            .all(|row| (number(&row["speed"]) - number(&row["weidmann"])).abs() <= 0.25),
        "{}",
        walking["speeds"]
    );

    let specific = |row: &Value| number(&row["people_per_metre_second"]);
    assert!(
        rows("flows").iter().all(|row| (1.2..=2.1).contains(&specific(row))),
        "{}",
        walking["flows"]
    );
    assert!(
        rows("flows").is_sorted_by_key(|row| specific(row) * number(&row["width"])),
        "{}",
        walking["flows"]
    );
}

#[test]
fn a_gunshot_opens_one_proxy_and_its_messages_grow_with_the_crowd() {
    let output = Workspace::default().run("bench senses --hearers 1200 --lookers 200 --json");
    let senses: Value = serde_json::from_str(&output.stdout).unwrap();
    let shots = senses["gunshots"].as_array().unwrap();
    let each = |shot: &Value| shot["messages"].as_f64().unwrap() / shot["people"].as_f64().unwrap();
    assert!(
        shots.iter().all(|it| it["proxies"] == 1 && it["most_members"] == it["people"]),
        "{senses}"
    );
    assert!(each(&shots[2]) < 1.3 * each(&shots[0]), "{senses}");
    assert!(senses["sight"][1]["lines_per_tick"].as_f64().unwrap() > 15.0, "{senses}");
}

#[test]
fn traffic_moves_and_a_queue_leaves_a_green_light_as_measured_queues_do() {
    let output = Workspace::default().run("bench traffic --vehicles 12 --for 20s --json");
    let traffic: Value = serde_json::from_str(&output.stdout).unwrap();
    let number = |key: &str| traffic[key].as_f64().unwrap();
    assert!(traffic["vehicles"] == 12 && number("mean_speed") > 2.0, "{traffic}");
    assert!(traffic["near_vehicles"] == 12 && number("updates_per_second") > 0.0, "{traffic}");
    assert!((1650.0..=2050.0).contains(&number("saturation_flow")), "{traffic}");
}

#[test]
fn the_bundled_towns_traffic_passes_inspection() {
    let output = Workspace::default().run("bench roads --vehicles 20 --people 30 --for 2m --json");
    let soak: Value = serde_json::from_str(&output.stdout).unwrap();
    assert!(
        soak["trips"][3].as_u64() > Some(0) && soak["incidents"] == serde_json::json!([]),
        "{soak}"
    );
    // Some vehicle waits at a junction, but none stands for the whole run.
    assert!((1.0..110.0).contains(&soak["longest_stand"].as_f64().unwrap()), "{soak}");
    assert!(soak["stands"].as_u64() > Some(0) && soak["share_of_short_stands"] == 1.0, "{soak}");
    assert_eq!(soak["failures_per_1000_trips"], 0.0);
}

#[test]
fn the_saves_benchmark_loads_what_it_saves_at_three_sizes() {
    let sizes: Value = serde_json::from_str(
        &Workspace::default().run("bench saves --residents 200 --json").stdout,
    )
    .unwrap();
    let bytes = [0, 1, 2].map(|size| sizes[size]["bytes"].as_u64().unwrap());
    assert!(bytes[0] < bytes[1] && bytes[1] < bytes[2], "{sizes}");
}

#[test]
fn the_inspectors_benchmark_serves_views_and_counts_spans() {
    let output = Workspace::default().run("bench inspector --residents 40 --for 2s --json");
    let cost: Value = serde_json::from_str(&output.stdout).unwrap();
    assert!(
        cost["is_hash_the_same"] == true && cost["bytes_per_view"].as_u64() > Some(1000),
        "{cost}"
    );
    assert!(cost["spans_per_second"].as_f64() > Some(100.0), "{cost}");
}

#[test]
fn every_cell_of_the_chunk_benchmark_takes_effect() {
    let output = Workspace::default().run("bench chunks --for 1s --json");
    let runs: Vec<Value> = serde_json::from_str(&output.stdout).unwrap();
    let cells: Vec<_> = runs.iter().map(|it| (&it["has_ground"], &it["cells"])).collect();
    assert_eq!(cells, [(&false.into(), &10.into()), (&true.into(), &10.into())]);
}

#[test]
fn the_route_benchmark_answers_random_pairs_or_those_of_a_file() {
    let workspace = Workspace::default();
    let bench = |flags: &str| -> Value {
        let output = workspace.run(&format!("bench routes {flags} --for 0.1s --json"));
        serde_json::from_str(&output.stdout).unwrap()
    };
    let random = bench("--pairs 20");
    assert!(random["queries"] == 20 && random["found"].as_u64() > Some(10), "{random}");

    workspace.write("street/world.toml", "way = [{ width = 4, points = [[0, 0], [90, 0]] }]");
    workspace.write("ends.csv", "x0,y0,x1,y1\n5,0,65,0\n5,0,0,900\n");
    let listed = bench("street --queries ends.csv");
    assert_eq!([&listed["queries"], &listed["found"]], [2, 1]);
    assert_eq!(listed["mean_metres"].as_f64().map(f64::round), Some(60.0));
}
