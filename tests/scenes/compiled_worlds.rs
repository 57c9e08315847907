//! Compiling a world to one file, and running towns from that file.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tempfile::TempDir;
use townsfolk::*;
use townsfolk_supervisors::save::SaveBlock;

use crate::{
    replays::replay,
    saves::{STOOL, chunk},
    scene::plaza,
};

const PRELUDE_BYTES: usize = 12;

/// A world folder, and the file that was compiled from it.
struct Compiled {
    scratch: TempDir,
    folder: PathBuf,
    file: PathBuf,
}

impl Compiled {
    fn of(content: WorldBuilder) -> Self {
        let scratch = TempDir::new().unwrap();
        let [folder, file] = ["source", "town.world"].map(|name| scratch.path().join(name));
        content.save(&folder).unwrap();
        World::open(&folder).unwrap().compile(&file).unwrap();
        Self { scratch, folder, file }
    }

    fn millbrook() -> Self {
        Self::of(WorldBuilder::bundled().people(40).residents(20).vehicles(10))
    }

    /// Returns what `work` gives, which must be the same for the folder and for the file.
    #[track_caller]
    fn alike<T: PartialEq + std::fmt::Debug>(&self, work: impl Fn(&Path) -> T) -> T {
        let expected = work(&self.folder);
        assert_eq!(work(&self.file), expected);
        expected
    }

    /// Returns why a file with these bytes cannot be opened.
    #[track_caller]
    fn refusal(&self, bytes: &[u8]) -> String {
        let path = self.scratch.path().join("other.world");
        fs::write(&path, bytes).unwrap();
        let Err(Error::Load(text)) = World::open(&path) else { panic!("it was not refused") };
        assert!(text.contains("other.world") && text.ends_with("again from its source"), "{text}");
        text
    }
}

fn start(world: &World) -> Town {
    let mut town = Town::builder(world).seed(3).lockstep().unwrap();
    let position = world.busiest_place();
    town.send(Command::SetObserver { observer: ObserverId(0), position }).unwrap();
    town
}

fn hash_after(mut town: Town, ticks: u64) -> u64 {
    town.step(ticks).unwrap();
    town.state_hash().unwrap()
}

#[test]
fn a_town_of_walkers_and_drivers_has_the_same_history_as_from_the_folder() {
    Compiled::millbrook().alike(|path| {
        let world = World::open(path).unwrap();
        let mut town = start(&world);
        town.step(600).unwrap();
        assert!(town.frame().vehicles().count() >= 5 && town.frame().tiers().total() >= 40);
        (world.fingerprint(), town.state_hash().unwrap(), town.drain_events())
    });
}

#[test]
fn the_builder_changes_a_compiled_world_as_it_does_a_folder() {
    let compiled = Compiled::millbrook();
    let changes: [fn(WorldBuilder) -> WorldBuilder; 5] = [
        |it| it,
        |it| it.people(9).residents(5).vehicles(3).near_radius(20.).time_scale(2.),
        |it| it.start_time("21:00".parse().unwrap()),
        |it| it.people(9).drive_on(layout::Side::Left),
        |it| it.toml(STOOL).unwrap().people(9),
    ];

    let mut hashes = changes.map(|change| {
        compiled.alike(|path| {
            let world = change(WorldBuilder::open(path).unwrap()).build().unwrap();
            (world.fingerprint(), hash_after(start(&world), 60))
        })
    });

    hashes.sort();
    assert!(hashes.windows(2).all(|pair| pair[0].0 != pair[1].0));
}

#[test]
fn chunks_and_settings_change_a_running_town_as_they_do_from_the_folder() {
    let street = "road = [{ name = 'bypass', points = [[150, 400], [300, 400]] }]";
    Compiled::millbrook().alike(|path| {
        let mut town = start(&WorldBuilder::open(path).unwrap().people(30).build().unwrap());
        let commands = [
            chunk("yard", STOOL),
            Command::Configure { toml: "traffic.vehicles = 14".into() },
            chunk("bypass", street),
            Command::RemoveChunk { name: "yard".into() },
        ];
        commands.map(|command| {
            town.send(command).unwrap();
            town.step(30).unwrap();
            (town.state_hash().unwrap(), town.world().faults())
        })
    });
}

#[test]
fn a_save_moves_between_the_folder_and_the_file_with_no_loss() {
    let compiled = Compiled::millbrook();
    for [from, to] in [[&compiled.folder, &compiled.file], [&compiled.file, &compiled.folder]] {
        let mut town = start(&World::open(from).unwrap());
        town.send(chunk("yard", STOOL)).unwrap();
        town.step(90).unwrap();

        let save = town.save().unwrap();
        let loaded = Town::builder(&World::open(to).unwrap()).load(&save).lockstep().unwrap();

        assert!(loaded.losses().is_empty());
        assert_eq!(hash_after(loaded, 90), hash_after(town, 90));
    }
}

#[test]
fn a_recording_replays_without_the_compiled_file() {
    let compiled = Compiled::millbrook();
    let tape = compiled.scratch.path().join("tape");
    let mut town = start(&WorldBuilder::open(&compiled.file).unwrap().people(12).build().unwrap());
    fs::remove_file(&compiled.file).unwrap();

    town.start_recording(&tape, 20).unwrap();
    town.send(chunk("yard", STOOL)).unwrap();
    let hash = hash_after(town, 100);

    assert_eq!(replay(&tape, |it| it).unwrap().town().state_hash().unwrap(), hash);
}

#[test]
fn faults_and_errors_still_point_into_the_source() {
    let mistakes = "population.behaviour = 'dance'
        place = [{ name = 'lost', kind = 'bench', at = [900, 900] }]";
    let compiled = Compiled::of(plaza(mistakes));

    let faults = compiled.alike(|path| World::open(path).unwrap().faults());
    let unknown_task =
        compiled.alike(|path| Town::builder(&World::open(path).unwrap()).lockstep().err());
    let bad_setting =
        compiled.alike(|path| WorldBuilder::open(path).unwrap().time_scale(-1.).build().err());

    assert!(faults[0].location.as_ref().unwrap().file.ends_with("places.csv"), "{faults}");
    assert!(unknown_task.unwrap().to_string().contains("world.toml:"));
    assert!(bad_setting.unwrap().to_string().contains("time.scale"));
    compiled.alike(|path| WorldBuilder::open(path).unwrap().check());
}

#[test]
fn compiling_is_repeatable_and_keeps_the_whole_source() {
    let compiled = Compiled::millbrook();
    let [again, restored] = ["again", "restored"].map(|name| compiled.scratch.path().join(name));

    World::open(&compiled.folder).unwrap().compile(&again).unwrap();
    WorldBuilder::open(&compiled.file).unwrap().save(&restored).unwrap();

    let texts = |folder| Vec::from_iter(authoring::files(folder).iter().flat_map(fs::read));
    assert!(fs::read(again).unwrap() == fs::read(&compiled.file).unwrap());
    assert!(texts(&restored) == texts(&compiled.folder));
}

#[test]
fn a_file_that_is_cut_flipped_or_extended_is_refused() {
    let compiled = Compiled::of(plaza(""));
    let bytes = fs::read(&compiled.file).unwrap();

    for at in (8..200).chain((200..bytes.len()).rev().step_by(37)) {
        assert!(compiled.refusal(&bytes[..at]).contains("it is cut short"));
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        let cause = if at < PRELUDE_BYTES { "it has format" } else { "a checksum does not match" };
        assert!(compiled.refusal(&flipped).contains(cause));
    }
    assert!(compiled.refusal(&[&bytes[..], b"x"].concat()).contains("more after its end"));
}

#[test]
fn a_file_from_another_version_is_refused_and_can_be_compiled_over() {
    let compiled = Compiled::of(plaza(""));
    let bytes = fs::read(&compiled.file).unwrap();
    let (prelude, mut rest) = bytes.split_at(PRELUDE_BYTES);
    SaveBlock::read(&mut rest).unwrap();
    let version = SaveBlock::pack(&rmp_serde::to_vec("0.0.9+abc").unwrap()).unwrap();
    let older = [prelude, version.bytes(), rest].concat();

    assert!(compiled.refusal(&older).contains("compiled by Townsfolk 0.0.9+abc, and this is"));
    assert!(Save::from_bytes(&bytes).unwrap_err().to_string().ends_with("it is a compiled world"));

    fs::write(&compiled.file, older).unwrap();
    World::open(&compiled.folder).unwrap().compile(&compiled.file).unwrap();
    World::open(&compiled.file).unwrap();
}

#[test]
fn compiling_replaces_no_source_and_takes_no_chunk() {
    let compiled = Compiled::of(plaza(""));
    let world = World::open(&compiled.folder).unwrap();
    let refusal = |world: &World, path: &Path| {
        let before = fs::read(path).ok();
        let Err(Error::Invalid(text)) = world.compile(path) else { panic!("it was not refused") };
        assert_eq!(fs::read(path).ok(), before);
        text
    };
    let map = compiled.scratch.path().join("map.osm");
    fs::write(&map, "<osm/>").unwrap();
    let with_chunk = world.with_chunk("yard", layout::Layout::default()).unwrap();

    assert!(refusal(&world, &map).contains("is no compiled world"));
    assert!(refusal(&world, &compiled.folder).contains("it is a folder"));
    for name in ["world.toml", "new.TOML", "people.csv"] {
        assert!(refusal(&world, &compiled.folder.join(name)).contains("a world's source"));
    }
    assert!(refusal(&with_chunk, &compiled.file).contains("the chunk `yard`"));
}
