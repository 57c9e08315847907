//! Adds bus lines to a world's settings.

use townsfolk::WorldBuilder;

/// A bus line in one direction. Its name and those of its stops have only letters, digits and hyphens.
pub struct BusLine {
    pub name: String,
    pub stops: Vec<String>,
    /// The seconds between two buses.
    pub headway: u32,
}

pub fn add(world: WorldBuilder, lines: &[BusLine]) -> WorldBuilder {
    let tables = lines.iter().map(|BusLine { name, stops, headway }| {
        format!("[bus_line.{name}]\nstops = {stops:?}\nheadway = {headway}\n")
    });
    world.toml(&tables.collect::<String>()).expect("the lines are sound")
}
