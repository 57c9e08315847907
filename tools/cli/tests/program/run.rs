//! `townsfolk run`: its flags, scripts and outputs.

use std::{
    collections::BTreeSet,
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::Value;

use crate::{Workspace, assert_claims_balance, pbf};

const GUNSHOT: &str =
    r#"{"at": 5, "command": "stimulus", "kind": "gunshot", "position": [0, 0, 0]}"#;

#[test]
fn a_run_writes_its_report_events_and_tracks() {
    let workspace = Workspace::default();
    let output = workspace.write("shot.jsonl", GUNSHOT).run(
        "run --for 20s --people 100 --vehicles 0 --faults 2 --check --script shot.jsonl --start 23:59 --time-scale 6 \
         --observer -5,0 --near all --report r.json --events e.jsonl --tracks t.csv --tracks-every 2s",
    );
    assert!(
        output.stdout.contains("until 00:01:00") && output.stderr.is_empty(),
        "{}{}",
        output.stdout,
        output.stderr
    );

    let report = workspace.json("r.json");
    assert_claims_balance(&report);
    // The town has a few people and animals of its own, even at night.
    let people = report["people"].as_u64().unwrap();
    assert!((101..120).contains(&people), "{people}");
    assert_eq!([&report["ticks"], &report["tiers"]["near"]], [600, people]);
    assert_eq!((&report["origin"], &report["observers"][0][0]), (&Value::Null, &(-5.0).into()));

    let events = workspace.events("e.jsonl");
    let named = |name: &'static str| events.iter().filter(move |event| event["event"] == name);
    assert!(events.iter().all(|event| event["agent"].is_string()));
    assert!(events.is_sorted_by_key(|event| event["time"].as_f64()));
    assert!(named("restarted").count() > 35 && named("restarted").count() == report["restarts"]);
    assert_eq!(named("claim_granted").count(), report["claims"]["granted"]);
    let fled = named("task_started").find(|event| event["task"] == "fear").unwrap();
    assert_eq!(fled["tick"], 151, "the shot is at tick 150, and is heard in the next");

    let tracks = workspace.read("t.csv");
    assert_eq!(tracks.lines().next(), Some("time,id,kind,tier,x,y,z,heading,speed,task,inside"));
    let times: Vec<&str> = tracks.lines().skip(1).filter_map(|row| row.split(',').next()).collect();
    let samples: Vec<usize> = times.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    assert!(samples.len() == 10 && samples.iter().all(|rows| *rows > 100), "{samples:?}");
    assert_eq!(samples[9] as u64, people + report["vehicles"].as_u64().unwrap());
    assert!(tracks.lines().all(|row| row.split(',').count() == 11));
}

#[test]
fn a_script_reads_the_same_however_an_editor_saved_it() {
    let hash = |script: &[u8]| {
        let workspace = Workspace::default();
        workspace.write("s.jsonl", script).run("run --for 6s --script s.jsonl --report r.json");
        workspace.json("r.json")["state_hash"].clone()
    };
    let windows = format!("\u{feff}\r\n{GUNSHOT}\r\n\r\n");
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = hash(GUNSHOT.as_bytes());
    assert_eq!(hash(format!("# Old line ends.\r{GUNSHOT}\r").as_bytes()), clean);
    assert!(hash(windows.as_bytes()) == clean && hash(&utf16) == clean && hash(b"") != clean);
}

#[test]
fn a_script_may_have_comment_lines_which_count_in_line_numbers() {
    let workspace = Workspace::default();
    let comments = format!("# A shot.\n  // {GUNSHOT}\n\t#\n");
    workspace
        .write("plain", GUNSHOT)
        .write("commented", format!("{comments}{GUNSHOT}\n// The end."));
    let state = |script| {
        let summary = workspace.run(&format!("run --for 6s --script {script}")).stdout;
        summary.lines().last().unwrap().to_owned()
    };
    assert_eq!(state("commented"), state("plain"));

    workspace.write("broken", format!("{comments}/ half a comment"));
    for command in ["run", "explain --agent miller --at 1s"] {
        let error = workspace.try_run(&format!("{command} --script broken")).stderr;
        assert!(error.contains("broken: line 4: "), "{error}");
    }
}

/// The TOML of a lane, with a bench this many metres away from it.
fn lane_with_bench(metres: u32) -> String {
    format!(
        "way = [{{ width = 3, points = [[0, 0], [40, 0]] }}]\n\
         place = [{{ name = 'seat', kind = 'bench', at = [9, {metres}] }}]"
    )
}

#[test]
fn a_run_tells_of_the_faults_that_check_finds() {
    let workspace = Workspace::default();
    workspace.write("sound/world.toml", lane_with_bench(1));
    workspace.write("faulty/world.toml", lane_with_bench(300));
    assert_eq!(workspace.try_run("check faulty").status, 1);

    let warning = workspace.run("run faulty --for 1s").stderr;

    for part in ["the world has 1 fault", "townsfolk check faulty", "world.toml:2: ", "seat"] {
        assert!(warning.contains(part), "{warning}");
    }
    assert_eq!(workspace.run("run sound --for 1s").stderr, "");
}

#[test]
fn a_reload_tells_of_the_faults_that_it_brings() {
    let workspace = Workspace::default();
    workspace.write("lane/world.toml", lane_with_bench(1));
    let mut command = workspace.command("run lane --watch --serve 0 --for 2m");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().starts_with("The inspector is at"));

    workspace.write("lane/world.toml", lane_with_bench(300));

    let told: Vec<_> = lines.take(3).collect();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(told[0].ends_with("the world was reloaded"), "{told:?}");
    assert!(told[1].contains("has 1 fault") && told[2].contains("world.toml:2: "), "{told:?}");
}

#[test]
fn a_scripts_failed_and_unreached_lines_are_named() {
    let script = r#"{"at": 0, "command": "despawn", "agent": "h5v1"}
        {"at": 99, "command": "evict", "place": "forge"}"#;
    let output = Workspace::default().write("s.jsonl", script).run("run --for 1s --script s.jsonl");
    assert!(
        output.stderr.contains("line 1 of the script failed (gone)")
            && output.stderr.contains("such as line 2")
    );
}

#[test]
fn a_map_is_imported_and_what_was_left_out_is_told() {
    let workspace = Workspace::default();
    let output = workspace
        .write("m.osm.pbf", pbf::square("footway"))
        .run("run m.osm.pbf --for 5s --check --report r.json");
    assert!(output.stderr.contains("Map data © OpenStreetMap"), "{}", output.stderr);
    assert!(output.stderr.contains("ways that join nothing: 0.1 km"), "{}", output.stderr);
    assert!((workspace.json("r.json")["origin"]["lat"].as_f64().unwrap() - 60.0).abs() < 0.02);
}

#[test]
fn a_world_folder_sets_the_restart_policy() {
    let world = "way = [{ width = 2, points = [[0, 0], [90, 0]] }]\n[population]\npeople = 4\n[restart.agent]\nlimit = 0";
    let workspace = Workspace::default();
    workspace
        .write("village/world.toml", world)
        .run("run village --for 1s --faults 1 --report r.json");
    assert_eq!(
        ["restarts", "quarantines"].map(|key| workspace.json("r.json")[key].clone()),
        [0, 1]
    );
}

#[test]
fn a_trace_nests_its_spans_and_links_one_gunshot_across_threads() {
    let workspace = Workspace::default();
    workspace.write("s.jsonl", GUNSHOT);
    let distinct = |values: Vec<&Value>| {
        values.iter().map(|value| value.to_string()).collect::<BTreeSet<_>>().len()
    };
    let is_heard = |span: &&Value| span["cat"] == "turn" && span["name"] == "Interrupt";
    let is_shared = |trace: &Value| {
        distinct(trace.as_array().unwrap().iter().filter(is_heard).map(|it| &it["tid"]).collect())
            == 2
    };
    // On a busy machine, one worker may take over all of the other's regions in that tick.
    let command = "run --for 6s --workers 2 --script s.jsonl --trace t.json --trace-agent all";
    let mut runs = (0..30).map(|_| (workspace.run(command), workspace.json("t.json")));
    let (traced, trace) = runs.find(|it| is_shared(&it.1)).expect("both workers take a part");
    let plain = workspace.run("run --for 6s --script s.jsonl");
    assert_eq!(
        traced.stdout.lines().last(),
        plain.stdout.lines().last(),
        "tracing leaves the hash alone"
    );

    let of = |kind: &'static str| {
        trace.as_array().unwrap().iter().filter(move |span| span["cat"] == kind)
    };
    assert_eq!(
        (of("tick").count(), distinct(of("phase").map(|span| &span["name"]).collect())),
        (180, 7)
    );
    let heard: Vec<_> = of("turn").filter(is_heard).collect();
    let arrows = |phase: &str| {
        of("cause")
            .filter(|it| it["ph"] == phase && it["name"] == heard[0]["args"]["cause"])
            .count()
    };
    assert!(arrows("f") >= heard.len() && arrows("s") == arrows("f"));
    let time = |span: &Value, key: &str| span[key].as_f64().unwrap();
    let lies_in = |inner: &Value, outer: &Value| {
        (0.0..time(outer, "dur")).contains(&(time(inner, "ts") - time(outer, "ts")))
    };
    assert!(heard.iter().all(|turn| {
        of("region").any(|region| region["tid"] == turn["tid"] && lies_in(turn, region))
    }));
}

#[test]
fn a_script_sets_a_fact_and_runs_a_mission_with_the_person_that_it_brings() {
    let script = r#"{"at": 1, "command": "set_fact", "name": "mill_burned", "value": true}
{"at": 2, "command": "take_control", "agent": "miller", "mission": "inquest", "seconds": 3}
{"at": 2, "command": "serve", "kinds": ["play"]}
{"at": 2, "command": "order", "agent": "miller", "mission": "inquest", "task": {"name": "play", "cue": "weep", "seconds": 9}}"#;
    let workspace = Workspace::default();
    workspace
        .write("s.jsonl", script)
        .run("run --for 6s --people 0 --check --script s.jsonl --events e.jsonl");

    let events = workspace.events("e.jsonl");
    let miller = &events.iter().rfind(|event| event["reason"] == "authored").unwrap()["agent"];
    let of = |name: &str| {
        events.iter().rfind(|event| event["event"] == name && event["agent"] == *miller).unwrap()
    };
    assert_eq!(of("requested")["request"]["question"]["cue"], "weep");
    assert_eq!([&of("control_ended")["reason"], &of("finished")["reason"]], ["expired"; 2]);
    assert_eq!([&of("finished")["applied"], &of("finished")["tick"]], [60, 150]);
}

#[test]
fn vehicles_are_in_the_report_and_the_tracks() {
    let workspace = Workspace::default();
    workspace.run("run --vehicles 9 --people 20 --for 3m --check --report r.json --tracks t.csv --tracks-every 1m");
    let report = workspace.json("r.json");
    let tracks = workspace.read("t.csv");
    assert_claims_balance(&report);
    assert!(
        report["vehicles"].as_u64() > Some(9) && report["trips"]["driven"].as_u64() > Some(3),
        "{report}"
    );
    let rows = tracks.lines().filter(|row| row.starts_with("180,") && row.contains(",vehicle,"));
    assert_eq!(report["vehicles"], rows.count());
}
