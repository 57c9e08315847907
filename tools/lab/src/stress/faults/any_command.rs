//! A fuzzer for commands: it draws any command as JSON, with random fields, and notes what undoes it.
//!
//! The other kinds of fault build up likely situations. This one is for the unlikely ones: every
//! command, channel and task, with any values that the town accepts. A test fails if a command is
//! missing from the table.

use serde_json::{Value, json};
use townsfolk::{Channel, Command, World, tooling};

use crate::stress::{
    Abort,
    harness::Harness,
    picker::Picker,
    unreliable_host::{ANSWERS, QUESTION_KINDS},
};

/// Draws the fields of a command, as a JSON object.
type Fields = fn(&mut Picker) -> Value;

/// Each command's name, its weight in the draw, and its fields. Commands that stall the whole town
/// have low weights.
const COMMANDS: &[(&str, f32, Fields)] = &[
    ("spawn", 3.0, |picker| {
        let optional = json!({
            "heading": picker.heading(), "behaviour": picker.task(), "essential": picker.flag(), "player": picker.flag(),
            "archetype": picker.declared("/archetype"), "routine": picker.declared("/routine"),
            "faction": picker.declared("/population/factions"), "home": picker.place(), "work": picker.place(),
        });
        joined(
            json!({ "position": picker.position(), "name": picker.agent_name() }),
            picker.some_of(optional),
        )
    }),
    ("spawn_vehicle", 2.0, |picker| {
        let optional = json!({ "heading": picker.heading(), "parked": true, "stand_in": true, "hosted": true });
        let model = picker.declared("/vehicle");
        joined(
            json!({ "model": model, "position": picker.position(), "name": picker.agent_name() }),
            picker.some_of(optional),
        )
    }),
    ("take_wheel", 1.0, |picker| json!({ "vehicle": picker.vehicle(), "taken": picker.flag() })),
    (
        "set_wanted",
        0.5,
        |picker| json!({ "agent": picker.person_or_vehicle(), "level": picker.json_one_of([0, 1, 3, 5]) }),
    ),
    (
        "enter_vehicle",
        1.0,
        |picker| json!({ "agent": picker.person(), "vehicle": picker.vehicle(), "seat": picker.json_one_of([0, 1, 99]), "force": picker.flag() }),
    ),
    ("leave_vehicle", 0.5, |picker| json!({ "agent": picker.person() })),
    ("set_vehicles", 0.3, |picker| json!({ "count": picker.json_one_of([0, 3, 20]) })),
    (
        "restrict",
        0.5,
        |picker| json!({ "name": picker.some_name(), "outline": picker.outline(), "speed_kmh": picker.json_one_of([0, 1, 30]) }),
    ),
    ("unrestrict", 0.5, |picker| json!({ "name": picker.some_name() })),
    ("despawn", 1.0, |picker| json!({ "agent": picker.person_or_vehicle() })),
    ("amend", 1.0, |picker| {
        let optional = json!({
            "essential": picker.flag(), "game_tag": u64::MAX, "faction": picker.declared("/population/factions"),
            "tags": [], "armour": picker.share(), "armed": picker.flag(),
        });
        joined(json!({ "agent": picker.person() }), picker.some_of(optional))
    }),
    ("strike", 3.0, |picker| {
        let optional = json!({
            "direction": picker.vector(), "position": picker.position(), "velocity": picker.vector(),
            "part": picker.json_one_of(["head", "torso", "arm", "leg"]), "action": picker.declared("/health/action"),
            "strength": picker.json_one_of([0, 1, 10]), "damage": picker.share(), "fatal": picker.flag(),
            "on_stairs": picker.flag(), "attacker": picker.someone(),
        });
        joined(
            json!({ "agent": picker.person(), "weapon": picker.declared("/weapon") }),
            picker.some_of(optional),
        )
    }),
    ("set_health", 3.0, |picker| json!({ "agent": picker.person(), "health": picker.share() })),
    ("order", 30.0, |picker| {
        let channel =
            if picker.random.chance(0.4) { Channel::Primary } else { picker.one_of(Channel::ALL) };
        let task = picker.task();
        let agent = if task["name"] == "drive" && picker.random.chance(0.7) {
            picker.vehicle()
        } else {
            picker.person()
        };
        json!({ "agent": agent, "task": task, "channel": channel, "mission": picker.mostly_no_mission() })
    }),
    ("cancel", 2.0, |picker| {
        let channel = picker.random.chance(0.5).then(|| picker.one_of(Channel::ALL));
        json!({ "agent": picker.person_or_vehicle(), "channel": channel, "mission": picker.mostly_no_mission() })
    }),
    ("steer", 1.0, |picker| {
        let position = picker.random.chance(0.8).then(|| picker.position());
        json!({ "agent": picker.person(), "position": position, "gait": picker.gait(), "mission": picker.mostly_no_mission() })
    }),
    (
        "note",
        0.5,
        |picker| json!({ "agent": picker.agent(), "topic": picker.some_name(), "value": u64::MAX }),
    ),
    (
        "teleport",
        2.0,
        |picker| json!({ "agent": picker.person(), "position": picker.position(), "heading": picker.heading() }),
    ),
    ("take_control", 1.0, |picker| {
        let optional = json!({ "priority": 9, "allows": ["Stimulus.Threat"], "keep_seat": true });
        joined(
            json!({ "agent": picker.person(), "mission": picker.mission(), "seconds": picker.seconds() }),
            picker.some_of(optional),
        )
    }),
    (
        "renew",
        0.5,
        |picker| json!({ "agent": picker.person(), "mission": picker.mission(), "seconds": picker.seconds() }),
    ),
    ("hand_back", 1.0, |picker| json!({ "agent": picker.person(), "mission": picker.mission() })),
    ("take_body", 1.0, |picker| json!({ "agent": picker.person_or_vehicle() })),
    ("return_body", 1.5, |picker| json!({ "agent": picker.person_or_vehicle() })),
    ("pose", 2.0, |picker| {
        let optional =
            json!({ "heading": picker.heading(), "velocity": picker.vector(), "revision": 0 });
        joined(
            json!({ "agent": picker.person_or_vehicle(), "position": picker.position() }),
            picker.some_of(optional),
        )
    }),
    (
        "serve",
        0.3,
        |picker| json!({ "kinds": [picker.one_of(QUESTION_KINDS), picker.one_of(QUESTION_KINDS)] }),
    ),
    (
        "answer",
        1.0,
        |picker| json!({ "request": picker.request(), "revision": picker.json_one_of([1, 2]), "answer": picker.one_of(ANSWERS) }),
    ),
    ("extend", 0.5, |picker| json!({ "request": picker.request(), "seconds": picker.seconds() })),
    ("set_fact", 1.0, |picker| {
        let (scope, holder) = match picker.random.below(3) {
            0 => ("/fact/agent", json!({ "agent": picker.person() })),
            1 => ("/fact/faction", json!({ "faction": picker.declared("/population/factions") })),
            _ => ("/fact/world", json!({})),
        };
        let value = picker.element(&[json!(true), json!(false), json!(7), json!("rain")]);
        joined(json!({ "name": picker.declared(scope), "value": value }), holder)
    }),
    ("lock", 0.5, |picker| json!({ "link": picker.link(), "locked": picker.flag() })),
    (
        "block",
        0.5,
        |picker| json!({ "name": picker.some_name(), "outline": picker.outline(), "height": picker.json_one_of([0, 2, 100]) }),
    ),
    ("unblock", 0.5, |picker| json!({ "name": picker.some_name() })),
    ("evict", 0.5, |picker| json!({ "place": picker.place() })),
    ("set_coverage", 0.5, |picker| {
        let coverage = picker.json_one_of([
            "working",
            "degraded",
            "damaged",
            "prop_unavailable",
            "interior_not_streamed",
        ]);
        json!({ "place": picker.place(), "coverage": coverage })
    }),
    ("exclude", 0.5, |picker| json!({ "name": picker.some_name(), "outline": picker.outline() })),
    ("unexclude", 0.5, |picker| json!({ "name": picker.some_name() })),
    ("switch", 0.5, |picker| json!({ "name": picker.declared("/scenario"), "on": picker.flag() })),
    ("set_influence", 0.3, |picker| json!({ "radius": picker.json_one_of([0, 10, 1000]) })),
    ("report_motion", 0.3, |picker| json!({ "on": picker.flag() })),
    ("stimulus", 1.5, |picker| {
        let radius = picker.element(&[None, None, Some(0.01), Some(300.0)]);
        json!({ "kind": picker.declared("/stimulus"), "position": picker.position(), "radius": radius })
    }),
    ("act", 1.5, |picker| {
        let victim = picker.random.chance(0.5).then(|| picker.person_or_vehicle());
        json!({ "agent": picker.person(), "action": picker.declared("/action"), "victim": victim })
    }),
    (
        "conceal",
        0.5,
        |picker| json!({ "agent": picker.person(), "stealthy": picker.flag(), "crouched": picker.flag(), "visibility": picker.json_one_of([0, 1, 10]) }),
    ),
    ("calm", 0.5, |picker| json!({ "agent": picker.person(), "forget": picker.flag() })),
    ("pardon", 0.5, |picker| json!({ "agent": picker.person_or_vehicle() })),
    ("set_relation", 0.5, |picker| {
        let [faction, toward] = [(); 2].map(|()| picker.faction());
        let relation = picker.json_one_of(["friendly", "neutral", "enemy"]);
        json!({ "faction": faction, "toward": toward, "relation": relation, "mutual": picker.flag() })
    }),
    ("set_difficulty", 0.3, |picker| json!({ "factor": picker.json_one_of([0.1, 1.0, 10.0]) })),
    ("open", 0.5, |picker| json!({ "link": picker.link(), "open": picker.flag() })),
    (
        "set_observer",
        0.7,
        |picker| json!({ "observer": picker.json_one_of([1, 2]), "position": picker.position() }),
    ),
    ("remove_observer", 0.3, |picker| json!({ "observer": picker.json_one_of([1, 2]) })),
    (
        "set_view",
        0.3,
        |picker| json!({ "observer": picker.json_one_of([0, 1]), "heading": picker.heading(), "angle": picker.json_one_of([0, 1, 6]) }),
    ),
    ("pin", 0.7, |picker| json!({ "agent": picker.person(), "pinned": picker.flag() })),
    ("force_area", 0.3, |picker| json!({ "outline": picker.outline(), "loaded": picker.loaded() })),
    (
        "force_district",
        0.3,
        |picker| json!({ "district": picker.declared("/district"), "loaded": picker.loaded() }),
    ),
    (
        "force_region",
        0.3,
        |picker| json!({ "position": picker.position(), "loaded": picker.loaded() }),
    ),
    ("set_chunk", 0.3, |picker| {
        let name = picker.some_name();
        let place =
            json!({ "name": name, "kind": picker.declared("/scenario"), "at": picker.position() });
        json!({ "name": name, "chunk": { "place": [place] }, "await_collision": picker.flag() })
    }),
    ("remove_chunk", 0.3, |picker| json!({ "name": picker.chunk() })),
    (
        "configure",
        0.2,
        |picker| json!({ "toml": picker.json_one_of(["tiers.near_budget = 5", "tiers.near_budget = 200", "health.corpse = 3"]) }),
    ),
    (
        "await_collision",
        0.3,
        |picker| json!({ "name": picker.some_name(), "outline": picker.outline() }),
    ),
    ("confirm_collision", 0.3, |picker| json!({ "name": picker.some_name() })),
    (
        "set_clock",
        0.3,
        |picker| json!({ "scale": picker.json_one_of([0, 1, 60, 600]), "paused": picker.flag() }),
    ),
    ("skip_time", 0.2, |picker| match picker.random.chance(0.5) {
        true => json!({ "minutes": picker.json_one_of([0, 5, 100_000]) }),
        false => json!({ "to": picker.json_one_of(["0:00", "8:00", "17:59"]) }),
    }),
    ("override", 1.0, |picker| {
        let optional = json!({
            "priority": 3, "minutes": picker.json_one_of([0, 1, 600]), "routine": picker.declared("/routine"),
            "home": picker.place(), "work": picker.place(), "archetype": picker.declared("/archetype"),
        });
        joined(
            json!({ "agent": picker.person(), "quest": picker.some_name() }),
            picker.some_of(optional),
        )
    }),
    (
        "end_override",
        0.5,
        |picker| json!({ "agent": picker.person(), "quest": picker.some_name() }),
    ),
    (
        "give",
        0.5,
        |picker| json!({ "agent": picker.person(), "item": picker.some_name(), "count": picker.json_one_of([1, -1, i32::MAX, i32::MIN]) }),
    ),
    ("set_density", 0.3, |picker| {
        let district = picker.random.chance(0.5).then(|| picker.declared("/district"));
        json!({ "district": district, "factor": picker.json_one_of([0.0, 0.5, 1.5]) })
    }),
    ("set_limit", 0.3, |picker| json!({ "limit": picker.json_one_of([0, 30, 100_000]) })),
    ("fill", 0.3, |_| json!({})),
    ("set_people", 0.3, |picker| json!({ "count": picker.json_one_of([0, 10, 80]) })),
    (
        "fault",
        1.0,
        |picker| json!({ "agent": picker.person_or_vehicle(), "site": picker.json_one_of(["now", "message", "timer", "start", "restart", "drive"]) }),
    ),
    (
        "fault_region",
        0.3,
        |picker| json!({ "position": picker.position(), "phase": picker.json_one_of(["deliver", "move", "sense", "publish", "traffic", "junction"]) }),
    ),
    // A panic of the city stops the town, so it has a kind of fault of its own.
    ("fault_supervisor", 0.3, |_| json!({ "supervisor": "population" })),
    (
        "set_faults",
        0.3,
        |picker| json!({ "per_second": picker.min_panics_per_second() + picker.one_of([0, 0, 5]) }),
    ),
];

/// Merges two JSON objects.
fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

/// Draws one command and sends it.
pub fn send(harness: &mut Harness) -> Result<(), Abort> {
    let weights: Vec<_> = COMMANDS.iter().map(|&(_, weight, _)| weight).collect();
    let (name, _, fields) = COMMANDS[harness.random().weighted(weights).unwrap_or(0)];
    let json = joined(json!({ "command": name }), fields(&mut harness.picker()));
    // A field is null if the world has nothing that it could name. Such a command is skipped.
    let Ok(command) = serde_json::from_value::<Command>(json.clone()) else { return Ok(()) };
    match undo_command(name, &json, harness.town().world()) {
        Some(undo) => {
            let undo = serde_json::from_value(undo).expect("an undo is a valid command");
            harness.send_with_undo(command, undo)
        }
        None => harness.send(command),
    }
}

/// The command that undoes the lasting effect of the command `json`, if it has such an effect.
fn undo_command(name: &str, json: &Value, world: &World) -> Option<Value> {
    let settings = tooling::settings(world);
    let undo = |command: &str, kept: &[&str], more: Value| {
        let kept = kept.iter().map(|&key| (key.to_owned(), json[key].clone())).collect();
        joined(joined(json!({ "command": command }), Value::Object(kept)), more)
    };
    let undo_with_same = |command, kept| undo(command, kept, json!({}));
    Some(match name {
        "spawn" | "spawn_vehicle" => undo("despawn", &[], json!({ "agent": json["name"] })),
        "take_wheel" => undo(name, &["vehicle"], json!({ "taken": false })),
        "order" | "steer" => undo_with_same("cancel", &["agent"]),
        "strike" if json["attacker"].is_string() => {
            undo("pardon", &[], json!({ "agent": json["attacker"] }))
        }
        "act" => undo_with_same("pardon", &["agent"]),
        "take_control" => undo_with_same("hand_back", &["agent", "mission"]),
        "take_body" => undo_with_same("return_body", &["agent"]),
        "serve" => undo(name, &[], json!({ "kinds": [] })),
        "extend" => undo(name, &["request"], json!({ "seconds": 0 })),
        "restrict" => undo_with_same("unrestrict", &["name"]),
        "block" => undo_with_same("unblock", &["name"]),
        "exclude" => undo_with_same("unexclude", &["name"]),
        "lock" => undo(name, &["link"], json!({ "locked": false })),
        "set_relation" => undo(name, &["faction", "toward"], json!({ "relation": "neutral" })),
        "set_difficulty" => undo(name, &[], json!({ "factor": settings.combat.difficulty })),
        "set_observer" => undo_with_same("remove_observer", &["observer"]),
        "pin" => undo(name, &["agent"], json!({ "pinned": false })),
        "force_area" => undo_with_same(name, &["outline"]),
        "force_district" => undo_with_same(name, &["district"]),
        "force_region" => undo_with_same(name, &["position"]),
        "set_chunk" | "await_collision" => undo_with_same("confirm_collision", &["name"]),
        "set_clock" => undo(name, &[], json!({ "scale": settings.time.scale, "paused": false })),
        "override" => undo_with_same("end_override", &["agent", "quest"]),
        "set_limit" => undo(name, &[], json!({ "limit": settings.population.limit })),
        _ => return None,
    })
}
