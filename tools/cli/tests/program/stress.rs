use std::collections::BTreeSet;

use serde_json::Value;

use crate::Desk;

#[test]
fn a_few_seeds_deal_most_kinds_of_fault_and_find_no_violation() {
    let output = Desk::default().run("stress --seeds 4 --for 30s --people 80 --json").stdout;
    let runs: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds = |key: &str| -> BTreeSet<_> {
        runs.iter().flat_map(|run| run[key].as_object().unwrap().keys()).collect()
    };
    let sum = |key: &str| runs.iter().map(|run| run[key].as_u64().unwrap()).sum::<u64>();

    assert!(kinds("faults").len() >= 20 && kinds("panics").len() >= 6, "{output}");
    assert!(sum("refused") * 10 < sum("commands"), "{output}");
}

#[test]
fn a_seed_that_fails_is_named_and_recorded() {
    let desk = Desk::default();
    // Whoever fails once is set aside for longer than anyone may take to recover.
    let world = "way = [{ width = 3, points = [[0, 0], [40, 0]] }]
        population.people = 10
        restart.agent = { limit = 0, quarantine = 9000 }";
    desk.write("lane/world.toml", world);

    let ran = desk.try_run("stress lane --seed 3 --for 3s --faults 5 --recovery 5s");

    assert!(
        ran.status == 1 && ran.stderr.contains("has not recovered in 5 s: it is in quarantine"),
        "{}",
        ran.stderr
    );
    assert!(ran.stderr.contains("these seeds failed: 3"));
    assert!(desk.run("replay stress-3.recording --check").stdout.contains("agree"));
}
