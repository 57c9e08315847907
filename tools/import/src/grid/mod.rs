//! Generates a city of square blocks on a grid of streets.

mod block;
mod buses;

use townsfolk::{
    Vec2, Vec3, WorldBuilder,
    layout::{Control, CrossingDef, JunctionDef, Layout, RoadDef},
    task::Random,
};

use self::block::CityBlock;

/// The maximum number of blocks along one side, which makes a city 10 km across.
pub const MAX_GRID: u32 = 100;
/// The distance between the centre lines of neighbouring streets, in metres.
const BLOCK_SIZE: f32 = 100.0;
/// One street in this many is an avenue.
const AVENUE_EVERY: i32 = 4;
const PEOPLE_PER_BLOCK: u32 = 30;
const MAX_GRID_PEOPLE: u32 = 20_000;

/// Generates a city of `n` by `n` blocks, with a junction at the origin. `n` is clamped to between
/// 1 and [`MAX_GRID`].
pub fn grid(n: u32) -> WorldBuilder {
    let n = n.clamp(1, MAX_GRID);
    let first = -(n as i32 / 2);
    let lines = first..=first + n as i32;
    let mut layout = Layout::default();
    for line in lines.clone() {
        let along = |point: fn(i32, i32) -> Vec3| lines.clone().map(|at| point(line, at)).collect();
        layout.road.push(road(format!("north-south-{}", line - first + 1), line, along(corner)));
        let points = along(|y, x| corner(x, y));
        layout.road.push(road(format!("east-west-{}", line - first + 1), line, points));
    }
    let is_edge = |line: i32| line == *lines.start() || line == *lines.end();
    for (x, y) in lines.clone().flat_map(|y| lines.clone().map(move |x| (x, y))) {
        if (is_avenue(x) || is_avenue(y)) && !(is_edge(x) && is_edge(y)) {
            layout.junction.push(JunctionDef::new(corner(x, y), Control::Signals));
        }
        if x < *lines.end() && y < *lines.end() {
            let name = format!("{}-{}", x - first + 1, y - first + 1);
            let from_centre = Vec2::new(x as f32, y as f32).length() / n as f32;
            let mut random = Random::keyed([x as u64, y as u64]);
            let block = CityBlock::new(name, x, y);
            match (x, y) {
                (0, 0) if n > 1 => block.add_square(&mut layout),
                (-1, 0) => block.add_park(&mut layout),
                _ if n > 2 && random.chance(0.06) => block.add_park(&mut layout),
                _ if n > 2 && random.chance(0.03) => block.add_square(&mut layout),
                _ => block.add_buildings(from_centre, &mut random, &mut layout),
            }
        }
    }
    if n == 1 {
        // A lone block has only corners, at which no crossing is derived.
        layout.crossing.push(CrossingDef::new(corner(1, 0) / 2.0));
    }
    let people = (n * n * PEOPLE_PER_BLOCK).min(MAX_GRID_PEOPLE);
    let bus_lines = buses::add_stops(lines, &mut layout);
    let city = crate::city().name(&format!("Grid of {n} by {n}")).people(people).layout(layout);
    crate::bus_lines::add(city, &bus_lines)
}

fn corner(x: i32, y: i32) -> Vec3 {
    Vec3::new(x as f32, y as f32, 0.0) * BLOCK_SIZE
}

fn is_avenue(line: i32) -> bool {
    line % AVENUE_EVERY == 0
}

fn road(name: String, line: i32, points: Vec<Vec3>) -> RoadDef {
    let mut road = RoadDef::new(name, points);
    road.smooth = false;
    if is_avenue(line) {
        road.profile = Some("avenue".into());
    } else {
        road.parking = Some([true; 2]);
    }
    road
}

/// Returns the distance from a road's centre line to its kerb, and the width of its pavement. Both
/// are in metres, and match the default road profiles.
fn kerb_and_pavement(line: i32) -> (f32, f32) {
    if is_avenue(line) { (6.4, 3.5) } else { (5.2, 2.5) }
}
