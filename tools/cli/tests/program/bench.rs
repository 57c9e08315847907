use serde_json::Value;

use crate::Desk;

#[test]
fn the_flood_does_all_the_work_that_it_counts() {
    let flood: Value =
        serde_json::from_str(&Desk::default().run("bench flood --actors 1000 --json").stdout)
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
    let ran = Desk::default().run("bench frame --agents 100 --frames 30 --json");
    let cost: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert!(
        ["steady", "stalled"].iter().all(|run| cost[run]["people_per_tick"].as_u64() > Some(50)),
        "{cost}"
    );
}
