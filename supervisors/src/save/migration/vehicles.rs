//! Turns the traffic of a format 1 save into a list of unplaced vehicles, which the traffic finds on
//! the lanes by their poses as the town starts.
//!
//! A vehicle keeps its pose, its occupants, its order and that order's timers. Its route, its parking
//! bay and its count of the time that it has waited belong to a lane graph and to rules that are gone.

use rmpv::Value;

use super::{move_fields, put, take};

/// The struct that holds all the vehicles.
pub const TRAFFIC: &str = "Traffic";

/// For each field of a vehicle that is kept, its path in format 1 and in an `UnplacedVehicle`.
const KEPT_FIELDS: &[(&str, &str)] = &[
    ("id", "record.id"),
    ("cause", "record.cause"),
    ("stance", "record.kinematics"),
    ("status", "record.status"),
    ("tier", "record.tier"),
    ("is_hosted", "record.is_hosted"),
    ("is_done", "record.is_done"),
    ("pace", "record.pace"),
    ("keeper", "record.owner"),
    ("kit", "record.spec"),
    ("helm", "record.drive_command"),
    ("delays.goal", "goal_age"),
    ("delays.stunned", "stunned_for"),
    ("roam.shunt.toward", "turning_towards"),
];

/// The ticks of a vehicle's record that format 1 does not have.
const NEW_TICKS: [&str; 3] = ["record.goal_set_at", "record.stunned_until", "record.collided_at"];

/// Migrates the node of the whole traffic. The restrictions stay as they are.
pub fn migrate_traffic(traffic: &mut Value) {
    take(traffic, "shared");
    if let Some(mut cars) = take(traffic, "cars") {
        if let Value::Array(cars) = &mut cars {
            cars.iter_mut().for_each(migrate_vehicle);
        }
        put(traffic, "unplaced", cars);
    }
}

fn migrate_vehicle(car: &mut Value) {
    let track = take(car, "track").unwrap_or(Value::Nil);
    let grant = |pass: &Value| {
        Value::Array(["connector", "slot", "sequence"].map(|key| pass[key].clone()).into())
    };
    let grants = track["passes"].as_array().into_iter().flatten().map(grant).collect();

    move_fields(car, KEPT_FIELDS);
    for dropped in ["roam", "delays", "bay"] {
        take(car, dropped);
    }
    put(car, "was_on_lanes", (!track.is_nil()).into());
    put(car, "grants", Value::Array(grants));
    for path in NEW_TICKS {
        put(car, path, 0.into());
    }
}

/// Turns a node's flag for a stand-in driver, if it has one, into a crew.
pub fn migrate_stand_in(node: &mut Value) {
    if let Some(has_stand_in) = take(node, "has_stand_in") {
        let driver = if has_stand_in == true.into() { Value::Map(Vec::new()) } else { Value::Nil };
        put(node, "crew", Value::Array(vec![driver, Value::Nil]));
    }
}
