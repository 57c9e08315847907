//! Runs on real game levels. They need `TOWNSFOLK_LEVELS`, a folder with the levels of Recast's
//! demo, and with the lengths of the routes that Detour finds on them.

use std::{fs, path::PathBuf};

use townsfolk::{Vec3, WorldBuilder, layout::SolidDef};

use crate::{Workspace, levels::tracks};

fn read(name: &str) -> Vec<u8> {
    let folder = std::env::var_os("TOWNSFOLK_LEVELS").expect("TOWNSFOLK_LEVELS names a folder");
    fs::read(PathBuf::from(folder).join(name)).unwrap()
}

/// Imports a level into the folder `world`. Returns its solid triangles, or the triangles of its
/// meshes if it has no solid.
fn import(level: &str) -> (Workspace, Vec<[Vec3; 3]>) {
    let workspace = Workspace::default();
    workspace.write(level, read(level)).run(&format!("import {level} -o world"));
    let world = WorldBuilder::open(workspace.0.path().join("world")).unwrap();
    let mesh = world.contents().mesh[0].clone();
    let solid = world.contents().solid.first().cloned();
    let solid = solid.unwrap_or(SolidDef::new(mesh.vertices, mesh.triangles));
    let corners = |triangle: &[u32; 3]| triangle.map(|index| solid.vertices[index as usize]);
    (workspace, solid.triangles.iter().map(corners).collect())
}

/// Whether a line passes through a triangle, by the signs of the volumes that they span.
fn pierces([from, to]: [Vec3; 2], triangle: &[Vec3; 3]) -> bool {
    let [a, b, c] = triangle.map(|corner| corner - from);
    let line = to - from;
    let sides = Vec3::from([a.cross(b), b.cross(c), c.cross(a)].map(|side| side.dot(line)));
    let normal = (b - a).cross(c - a);
    (sides.min_element() >= 0.0 || sides.max_element() <= 0.0)
        && normal.dot(a) * normal.dot(a - line) < 0.0
}

/// Returns the corners of each route, and fails if one is not found.
fn routes(workspace: &Workspace, queries: &str) -> Vec<Vec<Vec3>> {
    let output = workspace.write("q.csv", queries).run("path world --queries q.csv --corners");
    assert!(!output.stdout.contains("unreachable"));
    let corner = |text: &str| {
        Vec3::from_slice(&text.split(',').map(|it| it.parse().unwrap()).collect::<Vec<_>>())
    };
    output.stdout.lines().map(|line| line.split(' ').skip(1).map(corner).collect()).collect()
}

#[test]
#[ignore = "needs real levels"]
fn routes_on_real_levels_are_within_a_tenth_of_detours() {
    for (level, queries) in [
        ("nav_test.obj", "nav_test_routes.csv"),
        ("undulating.obj", "undulating_routes.csv"),
        ("undulating_baked.obj", "undulating_routes.csv"),
    ] {
        let queries = String::from_utf8(read(queries)).unwrap();
        for (route, row) in routes(&import(level).0, &queries).iter().zip(queries.lines().skip(1)) {
            let length: f32 = route.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
            let detours: f32 = row.rsplit(',').next().unwrap().parse().unwrap();
            assert!(length <= detours * 1.1, "{level}: {length} m for {row}");
        }
    }
}

#[test]
#[ignore = "needs real levels"]
fn none_of_recasts_own_queries_cuts_a_wall() {
    let mut queries = String::from("x0,y0,z0,x1,y1,z1\n");
    let text = String::from_utf8(read("nav_mesh_test.txt")).unwrap();
    for line in text.lines().filter_map(|line| line.strip_prefix("pf")) {
        let it: Vec<f32> = line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        queries += &format!("{},{},{},{},{},{}\n", it[0], -it[2], it[1], it[3], -it[5], it[4]);
    }
    let (workspace, triangles) = import("nav_test.obj");
    let routes = routes(&workspace, &queries);
    assert_eq!(routes.len(), 21);
    for leg in routes.iter().flat_map(|route| route.windows(2)) {
        let line = [leg[0], leg[1]].map(|end| end + Vec3::Z * 0.7);
        assert!(!triangles.iter().any(|triangle| pierces(line, triangle)), "{leg:?}");
    }
}

#[test]
#[ignore = "needs real levels"]
fn fifty_people_roam_each_real_level_on_its_ground() {
    for level in ["nav_test.obj", "undulating.obj", "undulating_baked.obj", "room.glb"] {
        let (workspace, triangles) = import(level);
        let tracks = tracks(&workspace, "world", "--people 50 --for 2m --tracks-every 10s");
        assert_eq!(tracks.len(), 50);
        let is_grounded = |position: &&Vec3| {
            let line = [**position + Vec3::Z * 0.6, **position - Vec3::Z * 0.6];
            triangles.iter().any(|triangle| pierces(line, triangle))
        };
        for track in tracks {
            // A walker may lag behind the ground on a very steep polygon, but only for a moment.
            assert!(
                track.iter().filter(is_grounded).count() + 1 >= track.len(),
                "{level}: {track:?}"
            );
            assert!(track.iter().any(|position| position.distance(track[0]) > 2.0), "{level}");
        }
    }
}
