//! Imports raw and baked levels, and walks on them.

use std::fmt::Write;

use townsfolk::{Space, Vec3, WorldBuilder};

use crate::Workspace;

/// An OBJ file that is written face by face, from positions in the town's axes.
#[derive(Default)]
struct Level(String);

impl Level {
    fn face(mut self, corners: [[f32; 3]; 4]) -> Self {
        for [x, y, z] in corners {
            writeln!(self.0, "v {x} {z} {}", -y).unwrap();
        }
        self.0 += "f -4 -3 -2 -1\n";
        self
    }

    /// Adds a floor that runs east from one (x, z) to another, between two values of y.
    fn floor(self, [x0, z0]: [f32; 2], [x1, z1]: [f32; 2], [y0, y1]: [f32; 2]) -> Self {
        self.face([[x0, y0, z0], [x1, y0, z1], [x1, y1, z1], [x0, y1, z0]])
    }

    /// Adds a strip of floor that is 6 m wide and passes through each (x, z).
    fn strip(self, points: &[[f32; 2]]) -> Self {
        points.windows(2).fold(self, |level, ends| level.floor(ends[0], ends[1], [0.0, 6.0]))
    }

    fn ceiling(self, [west, east]: [f32; 2], z: f32) -> Self {
        self.floor([east, z], [west, z], [0.0, 6.0])
    }

    fn wall(self, x: f32, [south, north]: [f32; 2]) -> Self {
        self.floor([x, 0.0], [x, 3.0], [south, north])
    }

    /// Imports the level into the folder `world`, and returns what the import said.
    fn import(&self, flags: &str) -> (Workspace, String) {
        let workspace = Workspace::default();
        let command = format!("import level.obj -o world {flags}");
        let said = workspace.write("level.obj", &self.0).run(command.trim()).stderr;
        (workspace, said)
    }

    /// Returns the length of the walk between two positions, if there is one.
    fn walk(&self, flags: &str, query: &str) -> Option<f32> {
        let (workspace, _) = self.import(flags);
        workspace.write("walk.csv", format!("x0,y0,z0,x1,y1,z1\n{query}"));
        workspace.run("path world --queries walk.csv").stdout.trim().parse().ok()
    }
}

fn flat() -> Level {
    Level::default().strip(&[[0.0, 0.0], [20.0, 0.0]])
}

/// Lets `people` roam a level, and returns each one's position at every second.
pub fn tracks(workspace: &Workspace, level: &str, flags: &str) -> Vec<Vec<Vec3>> {
    workspace.run(&format!("run {level} {flags} --check --tracks t.csv --events e.jsonl"));
    assert!(!workspace.read("e.jsonl").contains("stuck"));
    let mut tracks = std::collections::BTreeMap::<_, Vec<_>>::new();
    for row in workspace.read("t.csv").lines().skip(1) {
        let cells: Vec<_> = row.split(',').collect();
        let position = Vec3::from([4, 5, 6].map(|column| cells[column].parse().unwrap()));
        tracks.entry(cells[1].to_owned()).or_default().push(position);
    }
    tracks.into_values().collect()
}

#[test]
fn a_wall_stops_walkers_and_a_doorway_lets_them_through() {
    assert_eq!(flat().wall(10.0, [0.0, 6.0]).walk("", "2,1,0,18,1,0"), None);
    let with_doorway = flat().wall(10.0, [0.0, 4.0]).wall(10.0, [4.9, 6.0]);
    let length = with_doorway.walk("", "2,1,0,18,1,0").unwrap();
    assert!((17.2..17.8).contains(&length), "{length}");
    let (workspace, said) = with_doorway.import("");
    assert!(said.contains("raw geometry, since it has walls"), "{said}");
    assert!(workspace.read("world/solids.toml").contains("triangles"));
}

#[test]
fn slope_step_and_height_each_decide_what_can_be_walked() {
    let ramp = Level::default().strip(&[[0.0, 0.0], [8.0, 0.0], [12.0, 3.0], [20.0, 3.0]]);
    let ledge = Level::default().strip(&[[0.0, 0.0], [9.0, 0.0], [9.0, 0.75], [20.0, 0.75]]);
    for (level, height, allowing, barring) in [
        (ramp, 3.0, "--slope 40", "--slope 30"),
        (ledge, 0.75, "--step 0.8", ""),
        (flat().ceiling([8.0, 12.0], 1.5), 0.0, "--height 1.2", ""),
    ] {
        let query = format!("2,3,0,18,3,{height}");
        assert!(level.walk(allowing, &query).is_some(), "{allowing}");
        assert_eq!(level.walk(barring, &query), None, "{allowing}");
    }
}

#[test]
fn a_staircase_is_climbed_from_its_foot_whichever_way_it_faces() {
    for degrees in (0..180_u8).step_by(17) {
        let (sin, cos) = f32::from(degrees).to_radians().sin_cos();
        let turned = |[x, y, z]: [f32; 3]| [x * cos - y * sin, x * sin + y * cos, z];
        let quad = |level: Level, [x0, z0]: [f32; 2], [x1, z1]: [f32; 2], half: f32| {
            level.face(
                [[x0, -half, z0], [x1, -half, z1], [x1, half, z1], [x0, half, z0]].map(turned),
            )
        };
        let mut level = quad(Level::default(), [-3.0, 0.0], [9.0, 0.0], 3.0);
        level = quad(level, [4.5, 3.0], [9.0, 3.0], 3.0);
        for step in 0..15_u8 {
            let [x, z] = [0.3, 0.2].map(|size| size * f32::from(step));
            level = quad(level, [x, z], [x, z + 0.2], 0.6);
            level = quad(level, [x, z + 0.2], [x + 0.3, z + 0.2], 0.6);
        }
        let [x, y, _] = turned([7.0, 2.0, 0.0]);
        let length = level.walk("", &format!("{x},{y},0,{x},{y},3")).unwrap();
        assert!((14.0..17.5).contains(&length), "{degrees}°: {length}");
    }
}

#[test]
fn a_navigation_mesh_keeps_its_steep_polygons() {
    for run in [0.7, 0.3] {
        let mesh = Level::default().strip(&[[0.0, 0.0], [9.0, 0.0], [9.0 + run, 0.9], [20.0, 0.9]]);
        let (_, said) = mesh.import("");
        assert!(said.contains("already baked") && said.contains("triangles: 6"), "{said}");
        assert!(mesh.walk("", "2,3,0,18,3,0.9").is_some_and(|length| length < 16.6));
    }
}

#[test]
fn a_position_well_above_a_navigation_mesh_stands_for_the_mesh() {
    assert_eq!(flat().walk("", "2,3,3,18,3,-2.5"), Some(16.0));
}

#[test]
fn props_ceilings_and_cliffs_each_mark_a_level_as_raw() {
    let cliff = Level::default().strip(&[[0.0, 0.0], [8.0, 0.0], [10.0, 4.0], [20.0, 4.0]]);
    for (level, sign) in [
        (flat().floor([9.0, 0.0], [9.5, 1.0], [2.0, 3.0]), "props"),
        (flat().ceiling([0.0, 20.0], 3.0), "ceilings"),
        (cliff, "cliffs"),
    ] {
        assert!(level.import("").1.contains(&format!("since it has {sign}")), "{sign}");
        assert!(level.import("--kind baked").1.contains("already baked"));
    }
}

#[test]
fn people_roam_inside_a_closed_room_and_not_on_its_ceiling_or_roof() {
    let room = flat().ceiling([0.0, 20.0], 3.0).strip(&[[0.0, 3.2], [20.0, 3.2]]);
    let (workspace, _) = room.import("");
    workspace.run("check world");
    let tracks = tracks(&workspace, "world", "--people 10 --for 20s");
    assert!(tracks.len() == 10 && tracks.iter().flatten().all(|position| position.z == 0.0));
}

#[test]
fn people_in_every_tier_stay_on_hilly_ground() {
    let height = |x: f32| 2.0 * (x / 3.0).sin();
    let profile: Vec<_> = (0..=60_u8).map(f32::from).map(|x| [x, height(x)]).collect();
    let (workspace, _) = Level::default().strip(&profile).import("--kind raw");
    for near in ["all", "1"] {
        let tracks = tracks(&workspace, "world", &format!("--people 10 --for 60s --near {near}"));
        for position in tracks.iter().flatten() {
            assert!((position.z - height(position.x)).abs() < 0.35, "{near}: {position}");
        }
    }
}

#[test]
fn each_engines_space_gives_back_the_editors_coordinates() {
    for (engine, space, exported, in_editor) in [
        ("unity", Space::UNITY, [-10.0, 3.0, 20.0], [10.0, 3.0, 20.0]),
        ("unreal", Space::UNREAL, [1000.0, 300.0, 2000.0], [1000.0, 2000.0, 300.0]),
        ("godot", Space::GODOT, [10.0, 3.0, 20.0], [10.0, 3.0, 20.0]),
        ("blender", Space::TOWN, [10.0, 3.0, -20.0], [10.0, 20.0, 3.0]),
    ] {
        let [x, y, z]: [f32; 3] = exported;
        let floor = Level(format!("v {x} {y} {z}\nv 0 {y} 0\nv {x} {y} 0\nf 1 2 3"));
        let (workspace, _) = floor.import(&format!("--from {engine}"));
        let world = WorldBuilder::open(workspace.0.path().join("world")).unwrap();
        let mut vertices = world.contents().mesh[0].vertices.iter();
        assert!(vertices.any(|&it| space.position(it) == Vec3::from(in_editor)), "{engine}");
    }
}
