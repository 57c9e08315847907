//! Property tests: however a world came by its chunks, it is the world that one build would give.

use std::collections::BTreeMap;

use proptest::prelude::*;
use townsfolk::{layout::Layout, *};

use crate::scene::*;

/// Two streets that cross, a road and a square. They lie across the borders of several tiles.
const BASE: &str = "world.name = 'crossroads'
    scenario.conversation.scatter = 25
    population.people = 25
    archetype.giant = { radius = 0.9, height = 4 }
    way = [
        { width = 4, points = [[-100, 0], [0, 0], [100, 0]] },
        { width = 3, points = [[0, -100], [0, 0], [0, 100]] }]
    road = [{ name = 'high', points = [[-100, 70], [100, 70]] }]
    area = [{ outline = [[-70, -70], [-2, -70], [-2, -2], [-70, -2]] }]";

const CHUNK_NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// The text of one random item for the chunk `name`.
fn item(name: &'static str) -> impl Strategy<Value = String> {
    // Multiples of 4 often fall on a street, or on the border of a tile.
    let coordinate = || prop_oneof![(-25..25).prop_map(|it| it as f32 * 4.0), -100f32..100.];
    (0..7, coordinate(), coordinate(), 2f32..60., 2f32..60.).prop_map(move |(kind, x, y, w, h)| {
        let (east, north) = (x + w, y + h);
        let plot = rectangle([x, y, east, north], 0.);
        let hut = rectangle([x, y, x + w / 4.0 + 2.0, y + h / 4.0 + 2.0], 0.);
        match kind {
            0 => format!("way = [{{ width = 3, points = [[{x}, 0], [{east}, {north}]] }}]"),
            1 => format!("area = [{{ {plot} }}]"),
            2 => format!("obstacle = [{{ height = 2, {hut} }}]"),
            3 => format!(
                "building = [{{ name = '{name}', height = 5, {hut}, doors = [[{}, {y}]] }}]",
                x + 1.0
            ),
            4 => format!("place = [{{ name = '{name}', kind = 'bench', at = [{x}, 1] }}]"),
            5 => format!("link = [{{ name = '{name}', from = [{x}, 0], to = [1, {north}] }}]"),
            _ => format!("road = [{{ name = '{name}', points = [[{x}, 70], [{east}, -40]] }}]"),
        }
    })
}

/// Chunks that are set or, with no text, removed.
fn edits() -> impl Strategy<Value = Vec<(&'static str, Option<String>)>> {
    let edit = prop::sample::select(&CHUNK_NAMES[..])
        .prop_flat_map(|name| (Just(name), prop::option::weighted(0.8, item(name))));
    prop::collection::vec(edit, 1..9)
}

fn layout(toml: &str) -> Layout {
    WorldBuilder::new().toml(toml).unwrap().contents().clone()
}

/// Applies the edits one at a time. Returns the last world and the chunks that it has.
fn stream(
    base: &World,
    edits: &[(&'static str, Option<String>)],
) -> (World, BTreeMap<&'static str, Layout>) {
    let mut world = base.clone();
    let mut chunks = BTreeMap::new();
    for (name, toml) in edits {
        if let Some(toml) = toml {
            world = world.with_chunk(name, layout(toml)).unwrap();
            chunks.insert(*name, layout(toml));
        } else if chunks.remove(name).is_some() {
            world = world.without_chunk(name).unwrap();
        }
    }
    (world, chunks)
}

fn start(world: &World) -> Town {
    let mut town = Town::builder(world).audited(true).lockstep().unwrap();
    town.send(Command::observe(Vec3::ZERO)).unwrap();
    town.step(seconds(1)).unwrap();
    town
}

proptest! {
    #![proptest_config(property_test_config(24))]

    #[test]
    fn a_streamed_world_has_the_ways_places_faults_and_distances_of_one_built_at_once(edits in edits()) {
        let base = || WorldBuilder::new().toml(BASE).unwrap();
        let (streamed, chunks) = stream(&base().build().unwrap(), &edits);
        let whole = chunks.into_values().fold(base(), WorldBuilder::layout).build().unwrap();

        prop_assert!(streamed.ways().eq(whole.ways()));
        prop_assert_eq!(format!("{:?}", streamed.places()), format!("{:?}", whole.places()));
        prop_assert_eq!(format!("{:?}", streamed.links()), format!("{:?}", whole.links()));
        prop_assert_eq!(streamed.faults(), whole.faults());
        let frames = [&streamed, &whole].map(|world| start(world).frame());
        let ends = [at(-98., 0.), at(98., 0.), at(0., 98.), at(0., -98.), at(-68., -68.)];
        for (&from, &to) in ends.iter().zip(ends.iter().cycle().skip(2)) {
            let [a, b] = frames.each_ref().map(|it| it.walking_distance(None, from, to).unwrap());
            // The two worlds have different landmarks, so they may pick different routes of one cost.
            let is_alike = a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() < 0.1 * b);
            prop_assert!(is_alike, "{from} to {to}: {a:?} against {b:?}");
        }
    }

    #[test]
    fn a_town_that_has_streamed_chunks_goes_on_alike_after_a_save(edits in edits()) {
        let base = WorldBuilder::new().toml(BASE).unwrap().build().unwrap();
        let mut town = start(&base);
        for (name, toml) in &edits {
            let command = match toml {
                Some(toml) => crate::saves::chunk(name, toml),
                None => Command::RemoveChunk { name: (*name).into() },
            };
            // Removing a chunk that is not there is refused, which changes nothing.
            prop_assert!(town.send(command).is_ok() || toml.is_none());
            town.step(5).unwrap();
        }
        let save = Save::from_bytes(&town.save().unwrap().to_bytes()).unwrap();
        let mut twin = Town::builder(&base).audited(true).load(&save).lockstep().unwrap();
        prop_assert_eq!(twin.losses(), []);

        for town in [&mut town, &mut twin] {
            town.send(Command::SetPeople { count: 50 }).unwrap();
            town.send(Command::Fill {}).unwrap();
            town.step(seconds(4)).unwrap();
        }
        prop_assert_eq!(town.state_hash(), twin.state_hash());
    }
}
