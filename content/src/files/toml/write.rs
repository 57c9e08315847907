//! Writes content as readable TOML, with one item on each line and without default values.

use std::collections::BTreeMap;

use serde::{Serialize, de::DeserializeOwned};
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use crate::tree::{CsvCell, Entry, Node, Value};

/// A list with more values than this, such as a mesh's vertices, is written with one value on each
/// line.
const LONG_LIST: usize = 200;

/// Converts each item to a tree, and leaves out the fields that have their default values.
fn without_defaults<T: Serialize + DeserializeOwned>(items: &[T]) -> impl Iterator<Item = Node> {
    let mut defaults = BTreeMap::new();
    items.iter().map(move |item| {
        let mut node = Node::of(item);
        for Entry { key, .. } in node.entries() {
            if !defaults.contains_key(key) {
                defaults.insert(key.clone(), default_of(item, key));
            }
        }
        node.retain(|entry| defaults[&entry.key].as_ref() != Some(&entry.node));
        node
    })
}

/// Returns the value that `key` gets when it is left out, or `None` if the key is required.
fn default_of<T: Serialize + DeserializeOwned>(item: &T, key: &str) -> Option<Node> {
    let mut fields = serde_json::to_value(item).ok()?;
    fields.as_object_mut()?.remove(key);
    Node::of(&serde_json::from_value::<T>(fields).ok()?).get(key).cloned()
}

/// Returns the lines of a layout list. The lines are made lazily, so a caller can stop at a size
/// limit.
pub(crate) fn list<T: Serialize + DeserializeOwned>(
    key: &str,
    items: &[T],
) -> impl Iterator<Item = String> {
    let lines = without_defaults(items).map(|item| format!("  {},\n", inline(&item, true)));
    [format!("{key} = [\n")].into_iter().chain(lines).chain(["]\n".into()])
}

/// Returns a lower bound on the bytes that [`list`] writes for a mesh. The bound is close for a
/// large mesh. One mesh can fill a file, and writing it only to measure it would take gigabytes of
/// memory.
pub(crate) fn min_mesh_bytes(vertices: &[glam::Vec3], triangles: &[[u32; 3]]) -> u64 {
    let punctuation =
        |row: &str, rows: usize| rows * if rows > LONG_LIST { row.len() } else { row.trim().len() };
    let digits = |index: &u32| index.checked_ilog10().unwrap_or(0) as usize + 1;
    let corners: usize = triangles.as_flattened().iter().map(digits).sum();
    let length = |metres: f32| metres.to_string().len();
    let height = |z: f32| if z == 0.0 { 0 } else { ", ".len() + length(z) };
    let coordinates: usize =
        vertices.iter().map(|at| length(at.x) + length(at.y) + height(at.z)).sum();
    let triangle_bytes = corners + punctuation("    [, , ],\n", triangles.len());
    let vertex_bytes = coordinates + punctuation("    [, ],\n", vertices.len());
    (triangle_bytes + vertex_bytes) as u64
}

/// Writes the settings that differ from `defaults`, under the table header `path`.
pub(crate) fn settings(path: &str, table: &Node, defaults: Option<&Node>) -> String {
    let mut keys = String::new();
    let mut tables = String::new();
    for Entry { key, node, .. } in table.entries() {
        let default = defaults.and_then(|defaults| defaults.get(key));
        let key = key.to_toml_key();
        match &node.value {
            _ if default == Some(node) => {}
            Value::Null => {}
            Value::Table(_) if path.is_empty() => tables += &settings(&key, node, default),
            Value::Table(_) => tables += &settings(&format!("{path}.{key}"), node, default),
            _ => keys += &format!("{key} = {}\n", inline(node, false)),
        }
    }
    let has_header =
        !path.is_empty() && (!keys.is_empty() || tables.is_empty() && defaults.is_none());
    if has_header { format!("\n[{path}]\n{keys}{tables}") } else { keys + &tables }
}

/// Writes a value in TOML's inline form. With `is_terse`, whole numbers lose their `.0`, and
/// positions lose a height of 0.
pub(crate) fn inline(node: &Node, is_terse: bool) -> String {
    match &node.value {
        Value::Null => "nan".into(),
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Float(value) if is_terse && is_small_whole(*value) => value.to_string(),
        Value::Float(value) => value.to_toml_value(),
        Value::Text(text) | Value::Cell(CsvCell { text, .. }) => {
            TomlStringBuilder::new(text).as_basic().to_toml_value()
        }
        Value::List(items) => inline_list(items, is_terse),
        Value::Table(entries) => inline_table(entries, is_terse),
    }
}

fn is_small_whole(value: f64) -> bool {
    value.abs() < 1e9 && (value as i64 as f64).to_bits() == value.to_bits()
}

fn inline_list(items: &[Node], is_terse: bool) -> String {
    let is_zero = |z: &Node| matches!(z.value, Value::Float(z) if z.to_bits() == 0);
    let items = match items {
        [_, _, z] if is_terse && is_zero(z) => &items[..2],
        _ => items,
    };
    let texts: Vec<_> = items.iter().map(|item| inline(item, is_terse)).collect();
    if texts.len() > LONG_LIST {
        format!("[\n    {},\n  ]", texts.join(",\n    "))
    } else {
        format!("[{}]", texts.join(", "))
    }
}

fn inline_table(entries: &[Entry], is_terse: bool) -> String {
    let pairs = entries.iter().filter(|entry| entry.node.value != Value::Null).map(|entry| {
        // A task's parameters have no schema that would restore what is left out.
        let value = inline(&entry.node, is_terse && entry.key != "behaviour");
        format!("{} = {value}", entry.key.to_toml_key())
    });
    format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
}
