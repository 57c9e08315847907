//! Tests of the file readers and writers. The property tests use seeded random input.

use glam::Vec3;
use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use townsfolk_messages::{TimeOfDay, order::TaskSpec};

use super::{csv::places::places_csv, replace::write_folder};
use crate::{
    tree::{CsvCell, Value},
    *,
};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(super) fn open(files: &[(&str, &[u8])]) -> Result<Content, Problems> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [("world.toml", &b""[..])].iter().chain(files) {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    Draft::open(folder.path())?.finish()
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

fn position() -> impl Strategy<Value = Vec3> {
    let metres = || {
        prop_oneof![
            -EXTENT..EXTENT,
            Just(0.0),
            Just(-0.0),
            (-2000..2000).prop_map(|mm| mm as f32 / 1000.0)
        ]
    };
    [metres(), metres(), metres()].prop_map(Vec3::from)
}

/// Generates places. Each name ends in the place's index, to keep the names unique.
fn places(name: &'static str) -> impl Strategy<Value = Vec<PlaceDef>> {
    vec((name, position(), option::of(-360..360), 1..9_u16), 1..6).prop_map(|rows| {
        let place = |((name, at, facing, seats), number): ((_, _, Option<i32>, _), u8)| PlaceDef {
            facing: facing.map(|degrees| degrees as f32),
            seats,
            ..PlaceDef::new(format!("{name}_{number}"), "bench", at)
        };
        rows.into_iter().zip(0..).map(place).collect()
    })
}

/// The ways in which different spreadsheet programs save a CSV file.
#[derive(Clone, Debug)]
struct Habits {
    delimiter: char,
    has_decimal_commas: bool,
    quotes_all: bool,
    shouts: bool,
    title: &'static str,
    line_end: &'static str,
    encoding: u8,
}

prop_compose! {
    fn habits()(
        delimiter in select(&[',', ';', '\t'][..]),
        [has_decimal_commas, quotes_all, shouts] in any::<[bool; 3]>(),
        title in select(&["", "Places, by name; 2nd draft\n\n", "sep=;\n", ",,,\n;;;\n"][..]),
        line_end in select(&["\n", "\r\n", "\r", "\n\n"][..]),
        encoding in 0..5_u8,
    ) -> Habits {
        Habits { delimiter, has_decimal_commas, quotes_all, shouts, title, line_end, encoding }
    }
}

impl Habits {
    fn line(&self, cells: impl IntoIterator<Item = String>) -> String {
        let quoted = |cell: String| {
            let is_needed = self.quotes_all || cell.contains([self.delimiter, '"']);
            if is_needed { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
        };
        cells.into_iter().map(quoted).collect::<Vec<_>>().join(&self.delimiter.to_string()) + "\n"
    }

    fn save(&self, places: &[PlaceDef]) -> Vec<u8> {
        let heading =
            |h: &str| if self.shouts { format!(" {} ", h.to_uppercase()) } else { h.into() };
        let number =
            |n: f32| format!("{n:?}").replace('.', if self.has_decimal_commas { "," } else { "." });
        let mut text = self.title.to_owned();
        text += &self.line(["x", "name", "seats", "kind", "y", "z", "facing"].map(heading));
        for PlaceDef { name, kind, at, facing, seats, .. } in places {
            let [x, y, z, seats] = [at.x, at.y, at.z, f32::from(*seats)].map(number);
            let facing = facing.map(number).unwrap_or_default();
            text += &self.line([x, name.clone(), seats, kind.clone(), y, z, facing]);
        }
        let text = text.replace('\n', self.line_end);
        let marked = format!("\u{feff}{text}");
        match self.encoding {
            0 => text.into_bytes(),
            1 => marked.into_bytes(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            3 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => encoding_rs::WINDOWS_1252.encode(&text).0.into(),
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_table_reads_the_same_however_it_was_saved(places in places("[a-zé][a-z€ ,;\"]{0,8}"), habits in habits()) {
        let content = open(&[("places.csv", &habits.save(&places))]).unwrap_or_else(|p| panic!("{p}"));
        prop_assert_eq!(json(&content.layout.place), json(&places));
    }

    #[test]
    fn no_cell_that_is_written_could_run_as_a_formula(places in places("[-=+@'a][-=+@'a(1 ]{0,5}")) {
        // An escape mark inside a name would not be removed on reading, so such places are saved as
        // TOML.
        let text = places_csv(&places);
        prop_assert_eq!(text.is_none(), places.iter().any(|place| place.name.contains(" =")));
        let Some(text) = text else { return Ok(()) };
        for record in csv::Reader::from_reader(text.as_bytes()).records() {
            prop_assert!(!record.unwrap()[0].starts_with(['=', '+', '-', '@']));
        }
        prop_assert_eq!(json(&open(&[("places.csv", text.as_bytes())]).unwrap().layout.place), json(&places));
    }

    #[test]
    fn any_text_is_read_or_refused_with_problems_that_can_be_shown(
        toml in vec(select(&["way", "place", "=", "[", "]", "{", "}", ",", "\n", "\"", "é", "1", "1e99", ".", "time", "name", "at", " ", "8:00", "\u{1b}"][..]), 0..30),
        rows in "[-0-9,;.\"'{=é\t\n x#\u{1b}]{0,60}",
    ) {
        let rows = format!("name,x,y,behaviour,tags\n{rows}");
        let opened = open(&[("a.toml", toml.concat().as_bytes()), ("people.csv", rows.as_bytes())]);
        for problem in opened.err().unwrap_or_default().iter() {
            prop_assert!(problem.location.is_some(), "{}", problem);
            prop_assert!(!problem.to_string().contains('\u{1b}'), "an escape is shown");
        }
    }

    #[test]
    fn a_meshs_size_is_told_closely_without_writing_it(
        vertices in vec(position(), 3..300),
        triangles in vec(any::<[u32; 3]>(), 1..300),
    ) {
        // An import never makes a negative zero, which is written with more characters than the
        // estimate allows. Adding 0 removes them here too.
        let mesh = MeshDef::new(vertices.iter().map(|&at| at + 0.0).collect(), triangles);
        let least = super::toml::write::min_mesh_bytes(&mesh.vertices, &mesh.triangles);
        let written = super::toml::write::list("mesh", &[mesh]).collect::<String>().len() as u64;
        prop_assert!(least <= written && written <= least * 11 / 10 + 100, "{} {}", least, written);
    }

    #[test]
    fn a_time_reads_the_same_on_either_clock(hour in 0..24_u32, minute in 0..60_u32) {
        let short = (hour + 11) % 12 + 1;
        let half = if hour < 12 { "AM" } else { "PM" };
        for text in [
            format!("{hour}:{minute:02}"),
            format!("{hour:02}:{minute:02}:00"),
            format!("{short}:{minute:02} {half}"),
            format!(" {short:02}:{minute:02}:00\u{202f}{}", half.to_lowercase()),
        ] {
            prop_assert_eq!(text.parse().map(TimeOfDay::seconds), Ok(hour * 3600 + minute * 60));
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_saved_world_opens_as_the_same_world(
        place in places("(?s).{0,4}"),
        points in vec(position(), 3..300),
        title in "(?s).{0,12}",
        (game_tag, parameter, is_set) in (any::<u64>(), -1e9..1e9_f64, any::<bool>()),
    ) {
        let mut draft = Draft::bundled();
        draft.set("world", "name", &*title);
        draft.add_toml("more", "fact.agent.'höhe' = 2.0\ntask.own = {}\nprofile.bare = {}").unwrap();
        let task = TaskSpec::named("own").with("at", [parameter, 1.0, 0.0]);
        draft.layout.append(Layout {
            way: vec![WayDef { passage: is_set, name: Some(title), ..WayDef::new(points.clone(), 2.5) }],
            obstacle: vec![ObstacleDef { solid: is_set, ..ObstacleDef::new(points.clone(), 0.0) }],
            person: vec![PersonDef { game_tag, behaviour: Some(task), ..PersonDef::new("own", points[0]) }],
            solid: vec![crate::SolidDef::new(points.clone(), vec![[0, 1, 2]])],
            mesh: vec![MeshDef::new(points, vec![[2, 1, 0]])],
            place,
            ..Layout::default()
        });
        let folder = tempfile::tempdir().unwrap();
        write_folder(folder.path(), &draft.files().unwrap()).unwrap();
        let [before, after] = [draft, Draft::open(folder.path()).unwrap()].map(|d| d.finish().unwrap());
        prop_assert_eq!(json(&(after.settings, after.layout)), json(&(before.settings, before.layout)));
    }
}

#[test]
fn a_number_is_never_guessed() {
    let read = |text, mark| CsvCell::new(text, Some(mark)).number();
    for (text, number) in
        [("1,234", 1.234), ("1.234,5", 1234.5), ("−0.125", -0.125), ("1 234,5", 1234.5)]
    {
        assert_eq!(read(text, ','), Ok(Value::Float(number)));
    }
    for (text, mark) in [("1,234", '.'), ("-1.234", ',')] {
        assert!(read(text, mark).unwrap_err().contains("ambiguous"));
    }
    for text in ["1,2,3", "1 2", "12 m", "NaN", "inf", "1.2.", "-", "50%"] {
        assert!(read(text, '.').unwrap_err().contains("not a number"), "{text}");
    }
}

#[test]
fn midnight_has_many_spellings_and_nonsense_has_none() {
    for text in ["24:00", "0:00", "12:00 AM", "12 a.m.", "24:00:00"] {
        assert_eq!(text.parse().map(TimeOfDay::seconds), Ok(0), "{text}");
    }
    for text in ["24:01", "13:00 PM", "0:30 AM", "8", "8.30", "8:60", "", "pm", "8:00 apple"] {
        assert!(text.parse::<TimeOfDay>().is_err(), "{text}");
    }
    let content =
        open(&[("a.toml", b"time.start = 08:30:00\nscenario.bench.hours = [07:15, '9 PM']")]);
    let settings = content.unwrap().settings;
    assert_eq!(
        json(&(settings.time.start, settings.scenario["bench"].hours)),
        r#"["08:30:00",["07:15:00","21:00:00"]]"#
    );
}

#[test]
fn what_is_ambiguous_or_beyond_a_limit_is_refused_with_its_cause() {
    let nested = format!("task.own.x = {}", "[".repeat(100_000));
    let many = "way = [".to_owned() + &"{ x = 1 },".repeat(5000) + "]";
    for (name, text, cause) in [
        (
            "places.csv",
            "name,kind,x,y,z\na,bench,1,5,2,\nb,bench,1,2,",
            "more cells than the header",
        ),
        ("places.csv", "a,bench,1,2\nname,kind,x,y", "above the header"),
        ("places.csv", "a,bench,1,2", "no header"),
        ("places.csv", "name,kind,x,X,y", "a second column `x`"),
        ("places.csv", "name,kind,x", "no column `y`"),
        ("places.csv", "name,kind,x,y\n\"a,bench,1,2\nb,bench,1,2", "never closed"),
        ("places.csv", "name,kind,x,y,notes\na,bench,1,2,\"old\nb,bench,1,2,", "never closed"),
        ("people.csv", "name,x,y\na,1,2\nTotal,1,2", "spreadsheet's total"),
        ("places.csv", "PK\u{3}\u{4}\0", "workbook"),
        ("people.csv", "name,x,y,game_tag\na,1,2,1.23E+18", "whole number"),
        ("plcaes.csv", "", "did you mean `places.csv`?"),
        ("people.xlsx", "", "did you mean `people.csv`?"),
        ("more.toml.txt", "", "did you mean `more.toml`?"),
        ("ways.csv", "", "write this list in TOML"),
        ("a.toml", "[time]\nway = []", "above the file's first [table]"),
        ("a.toml", "scenario.bench.stay = [1, 2, 3]", "a list of 3"),
        ("a.toml", &nested, "nested over 32 deep"),
        ("a.toml", &many, "and 981 more"),
    ] {
        let problems = open(&[(name, text.as_bytes())]).err().unwrap_or_default().to_string();
        assert!(problems.contains(cause), "{cause}: {problems}");
    }
}

#[test]
fn every_key_in_the_schema_has_a_description() {
    fn undescribed(schema: &serde_json::Value, path: &str) -> Vec<String> {
        let keys = schema["properties"].as_object().into_iter().flatten();
        let lacking = keys.flat_map(|(key, inner)| {
            let is_bare = inner["description"].is_null()
                && inner["type"] != "object"
                && inner["properties"].is_null();
            let path = format!("{path}.{key}");
            [
                undescribed(inner, &path),
                undescribed(&inner["items"], &path),
                Vec::from_iter(is_bare.then_some(path)),
            ]
            .concat()
        });
        lacking.collect()
    }
    assert_eq!(undescribed(&serde_json::from_str(&schema()).unwrap(), ""), [""; 0]);
}

#[test]
fn one_slip_of_syntax_is_one_problem() {
    for text in [
        "way = [\n{ width = 2, points = [[0, 0], [1, 1] },\n]\n[tiers]\nnear = 3",
        "[[way]]\nwidth 2\npoints = [[0, 0], [1, 1]]",
        "[time]\nstart = 8:00",
    ] {
        let problems = open(&[("a.toml", text.as_bytes())]).unwrap_err();
        let lines: Vec<_> = problems.iter().map(|p| p.location.as_ref().unwrap().line).collect();
        assert_eq!(lines, [2], "{problems}");
    }
}

#[test]
fn a_short_table_is_read_rightly_in_each_legacy_encoding() {
    use encoding_rs::{BIG5, EUC_KR, GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
    let western = ["château", "Hélène", "fenêtre", "naïve", "œuf", "Æbleø", "£3", "Straße", "niño"];
    let others = [
        (SHIFT_JIS, "駅前のベンチ 井戸"),
        (SHIFT_JIS, "山田 太郎"),
        (GBK, "长椅 公园"),
        (BIG5, "廣場的長椅"),
        (EUC_KR, "벤치 공원"),
        (WINDOWS_1251, "скамья колодец"),
    ];
    for (encoding, names) in western.map(|name| (WINDOWS_1252, name)).into_iter().chain(others) {
        let rows: String = names.split(' ').map(|name| format!("{name},bench,1,2\r\n")).collect();
        let text = format!("name,kind,x,y\r\n{rows}");
        let places = open(&[("places.csv", &encoding.encode(&text).0)]).unwrap().layout.place;
        assert_eq!(Vec::from_iter(places.iter().map(|place| &*place.name)).join(" "), names);
    }
}

#[test]
fn a_whole_number_may_have_an_exponent_or_a_point_unless_it_has_lost_digits() {
    let priority = |cell: &str| {
        let text = format!("routine;id;start;end;activity;priority\nr;b;0:00;0:00;rest;{cell}");
        open(&[("schedules.csv", text.as_bytes())])
            .map(|content| content.layout.schedule[0].priority)
    };
    for (cell, number) in
        [("0E+00", 0), ("1,20E+02", 120), ("-5e0", -5), ("3,00", 3), ("-0", 0), ("－１２", -12)]
    {
        assert_eq!(priority(cell), Ok(number), "{cell}");
    }
    let problems = priority("2,5E+00").unwrap_err().to_string();
    assert!(problems.contains("write a whole number") && !problems.contains("i32"), "{problems}");
    let content = open(&[("a.toml", b"population.people = 1e3")]).unwrap();
    assert_eq!(content.settings.population.people, 1000);
}
