//! Tests of the roads that are built from a layout.

use townsfolk_content::Draft;

use super::Roads;

const CROSSROADS: &str = "road = [
    { name = 'main', points = [[-80, 0], [0, 0], [80, 0]] },
    { name = 'side', points = [[0, -80], [0, 0], [0, 80]] },
]\n";

fn faults(text: &str) -> Vec<String> {
    let mut draft = Draft::default();
    draft.add_toml("a test", text).unwrap();
    faults_of(draft)
}

fn faults_of(draft: Draft) -> Vec<String> {
    let content = draft.finish().unwrap();
    let faults = Roads::build(&content.layout, &content.settings, &[]).faults.clone().into_iter();
    faults.map(|fault| format!("{} {}: {}", fault.list, fault.index, fault.problem)).collect()
}

#[test]
fn sound_roads_have_no_faults() {
    assert_eq!(faults(CROSSROADS), [""; 0]);
    assert_eq!(faults_of(Draft::bundled()), [""; 0]);
}

#[test]
fn each_fault_of_a_road_or_lane_is_named() {
    for (text, fault) in [
        (
            "road = [{ name = 'a', lanes = [2, 0], points = [[0, 0], [90, 0]] }]",
            "road 0: its traffic leads nowhere at",
        ),
        (
            "road = [{ name = 'a', lanes = [0, 1], points = [[0, 0], [90, 0]] }]",
            "road 0: no traffic reaches it at",
        ),
        (
            "road = [{ name = 'a', profile = 'stret', points = [[0, 0], [9, 0]] }]",
            "road 0: no profile `stret`",
        ),
        ("road = [{ name = 'a', points = [[1, 1], [1, 1]] }]", "road 0: it has no length"),
        (
            "road = [{ name = 'a', points = [[0, 0], [9, 0]] }, { name = 'b', points = [[9, 0], [0, 0]] }]",
            "road 1: it repeats",
        ),
        (
            "road = [{ name = 'a', roundabout = true, points = [[9, 0], [0, -9], [0, 9], [9, 0]] }]",
            "road 0: the roundabout runs the wrong way",
        ),
        (
            "road = [{ name = 'a', points = [[0, 0], [200, 0]], approaches = [{ at = [100, 0], sign = 'stop' }] }]",
            "road 0: the traffic of its approach comes to no junction",
        ),
        (
            "road = [{ name = 'a', points = [[0, 0], [90, 0]], approaches = [{ at = [0, 0], arrows = [['left'], ['right']] }] }]",
            "road 0: its approach to [0, 0] has arrows for 2 lanes, and not for 1",
        ),
        ("lane = [{ name = 'a', points = [[0, 0], [9, 0]], next = ['b'] }]", "lane 0: no lane `b`"),
        (
            "lane = [{ name = 'a', points = [[0, 0], [300, 0]], next = ['a'] }]",
            "lane 0: lane `a` starts 300 m",
        ),
    ] {
        let found = faults(text);
        assert!(found.iter().any(|found| found.starts_with(fault)), "{text}: {found:?}");
    }
}

#[test]
fn each_rule_that_matches_nothing_or_is_unsafe_is_named() {
    let junction = |rest: &str| format!("junction = [{{ at = [0, 0], {rest} }}]");
    let phase = |rest: &str| junction(&format!("phases = [{{ seconds = 9, {rest} }}]"));
    for (text, fault) in [
        ("turn = [{ from = 'main', to = 'sid', at = [0, 0] }]".into(), "turn 0: no road `sid`"),
        ("turn = [{ from = 'main', to = 'side', at = [70, 0] }]".into(), "do not meet within"),
        (
            "turn = [{ from = 'main', via = ['sid'], to = 'main', at = [0, 0] }]".into(),
            "no road `sid`",
        ),
        (
            "turn = [{ from = 'main', via = ['side'], to = 'main', at = [0, 0] }]".into(),
            "do not lead from",
        ),
        ("junction = [{ at = [200, 0] }]".into(), "junction 0: no junction is within"),
        ("crossing = [{ at = [40, 40] }]".into(), "crossing 0: no road is within"),
        (junction("crossings = ['mian']"), "no road `mian` leaves it"),
        (
            junction(
                "conflicts = [{ first = { from = 'main', turn = 'right' }, second = { from = 'side', turn = 'right' } }]",
            ),
            "never meets",
        ),
        (
            phase("green = [{ from = 'main', turn = 'round' }]"),
            "no traffic goes from `main` (round)",
        ),
        (phase("green = [{ from = 'main' }, { from = 'side' }]"), "phase 1 gives green to both"),
        (
            phase("green = [{ from = 'main', turn = 'straight' }], walk = ['main']"),
            "people in its path",
        ),
        (phase("permitted = [{ from = 'main' }]"), "traffic from `side` to"),
        (phase("walk = ['main']"), "people never get green to cross `side`"),
    ] {
        let found = faults(&format!("{CROSSROADS}{text}"));
        assert!(found.iter().any(|found| found.contains(fault)), "{text}: {found:?}");
    }
}
