//! Tests of importing glTF and OBJ levels.

use std::path::Path;

use base64::Engine;
use glam::Vec3;
use serde_json::{Value, json};
use townsfolk::layout::LinkKind;

use super::{assert_refused, try_import};
use crate::{Axis, Engine as Editor, LevelKind, Options, convert};

/// Two floors of 10 m by 10 m, a ramp from one to the other, and a wall.
pub const HOUSE: &str = "v 0 0 0\nv 10 0 0\nv 10 0 -10\nv 0 0 -10\nf 1/1/1 2/2/1 3/3/1 4/4/1\n\
    v 0 3 0\nv 10 3 0\nv 10 3 -10\nv 0 3 -10\nf -4 -3 -2 -1\n\
    v 10.001 0 0\nv 12 0 0\nv 12 3 -10\nf 9 10 \\\n11 7\nf 1 2 6 5 # the wall\n";

/// A square of 10 m, as a strip.
fn square() -> Vec<u8> {
    let corners = [[0.0, 0.0, 0.0], [10.0, 0.0, 0.0], [0.0, 0.0, -10.0], [10.0, 0.0, -10.0_f32]];
    corners.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn gltf(nodes: Value) -> Value {
    let uri = format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(square()));
    json!({
        "asset": {"version": "2.0"},
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}],
        "buffers": [{"byteLength": 48, "uri": uri}],
    })
}

pub fn glb(nodes: Value) -> Vec<u8> {
    let mut document = gltf(nodes);
    document["buffers"] = json!([{"byteLength": 48}]);
    glb_of(&[chunk(b"JSON", document.to_string().as_bytes()), chunk(b"BIN\0", &square())])
}

fn chunk(kind: &[u8], data: &[u8]) -> Vec<u8> {
    [&(data.len() as u32).to_le_bytes(), kind, data].concat()
}

fn glb_of(chunks: &[Vec<u8>]) -> Vec<u8> {
    let body = chunks.concat();
    [&b"glTF\x02\0\0\0"[..], &(body.len() as u32 + 12).to_le_bytes(), &body].concat()
}

#[test]
fn the_floors_of_a_navigation_mesh_are_welded_and_become_levels() {
    let options = Options { kind: Some(LevelKind::Baked), ..Options::default() };
    let import = convert(HOUSE.into(), Path::new("."), &options).unwrap();
    let [lower, upper] = &import.world.contents().mesh[..] else { panic!("{}", import.summary) };
    assert_eq!(lower.triangles.len() + upper.triangles.len(), 8);
    assert!(
        upper.vertices.contains(&Vec3::new(0.0, 10.0, 3.0)) && lower.vertices.contains(&Vec3::ZERO)
    );
    assert!(!lower.vertices.iter().chain(&upper.vertices).any(|vertex| vertex.x == 10.001));
}

#[test]
fn a_concave_face_in_centimetres_with_z_up_keeps_its_shape() {
    let face =
        "v 400 200 0\nv 200 200 0\nv 200 400 0\nv 0 400 0\nv 0 0 0\nv 400 0 0\nf 1 2 3 4 5 6";
    let options = Options { up: Some(Axis::Z), unit: Some(0.01), ..Options::default() };
    let import = convert(face.into(), Path::new("."), &options).unwrap();
    assert!(import.summary.to_string().contains(" 12 m²"), "{}", import.summary);
    assert_refused(face, "check --up");
}

#[test]
fn named_nodes_become_places_links_and_occluders_where_their_parents_put_them() {
    let nodes = json!([
        {"translation": [100, 0, 0], "children": [1, 2, 3, 5, 6]},
        {"name": "NavMesh", "mesh": 0},
        {"name": "Place_Cafe_Table.001", "translation": [2, 0, -3], "extras": {"seats": 2}},
        {"name": "ladder_loft", "children": [4], "extras": {"one_way": 1}},
        {"translation": [0, 3, -1]},
        {"name": "occluder_crate", "translation": [5, 2, -5], "scale": [1, 2, 1]},
        {"name": "scenery", "mesh": 0, "translation": [0, 9, 0]},
    ]);
    for bytes in [gltf(nodes.clone()).to_string().into_bytes(), glb(nodes)] {
        let import = try_import(bytes).unwrap();
        let layout = import.world.contents();
        let place = &layout.place[0];
        let link = &layout.link[0];
        let occluder = &layout.obstacle[0];
        assert_eq!((layout.mesh.len(), layout.mesh[0].triangles.len()), (1, 2));
        assert_eq!(
            (&*place.kind, place.at, place.seats),
            ("cafe_table", Vec3::new(102.0, 3.0, 0.0), 2)
        );
        assert_eq!(
            (link.kind, link.to, link.one_way),
            (LinkKind::Ladder, Vec3::new(100.0, 1.0, 3.0), true)
        );
        assert_eq!((occluder.outline.len(), occluder.height, occluder.solid), (4, 4.0, false));
    }
}

#[test]
fn a_buffer_outside_the_folder_is_not_read() {
    for uri in ["../x.bin", "%2E%2E/x.bin", "/x.bin", "file:x.bin", "a\\..\\..\\x.bin"] {
        let mut document = gltf(json!([{"mesh": 0}]));
        document["buffers"][0]["uri"] = uri.into();
        assert_refused(document.to_string(), "not a file within the level's folder");
    }
}

#[test]
fn unsound_levels_are_refused_by_their_cause() {
    let chain: Vec<_> =
        (1..300).map(|child| json!({"children": [child]})).chain([json!({})]).collect();
    assert_refused(gltf(chain.into()).to_string(), "nest more than 256");
    assert_refused(gltf(json!([{"children": [1]}, {"children": [1]}])).to_string(), "own ancestor");
    assert_refused(gltf(json!([{"mesh": 0, "scale": [1e4, 1, 1]}])).to_string(), "--unit");
    assert_refused(gltf(json!([{"name": "jump"}])).to_string(), "node `jump`: it needs");
    let nested = "[".repeat(9999) + &"]".repeat(9999);
    let document = gltf(json!([{"extras": "NESTED"}])).to_string();
    assert_refused(document.replace(r#""NESTED""#, &nested), "recursion limit");
    assert_refused("v 0 0 0\nf 1 2 3", "line 2: `2` is none of the 1 vertices");
}

/// Returns a glTF file with a navmesh and these nodes.
fn level(nodes: &[Value]) -> String {
    gltf([&[json!({"name": "NavMesh", "mesh": 0})], nodes].concat().into()).to_string()
}

#[test]
fn extras_are_read_in_any_case_and_a_near_miss_is_refused() {
    let door = |extras| level(&[json!({"name": "door", "extras": extras})]);
    let import =
        try_import(door(json!({"Locked": 1, "OneWay": "true", "width": 3, "lod": 2}))).unwrap();
    let link = &import.world.contents().link[0];
    assert!(link.locked && link.one_way && link.width == Some(3.0));
    assert!(import.summary.to_string().contains("no meaning here: 1, such as `lod`"));
    assert_refused(door(json!({"lockd": true})), "did you mean `locked`?");
    assert_refused(level(&[json!({"name": "place_bench", "extras": {"seat": 4}})]), "`seats`?");
}

#[test]
fn the_kinds_and_facts_that_a_level_uses_are_declared_for_it() {
    let access = json!({"access": "self.has_key or in guards and alarm < 2 or has Person.Old"});
    let nodes = [json!({"name": "place_forge"}), json!({"name": "door", "extras": access})];
    let import = try_import(level(&nodes)).unwrap();
    let summary = import.summary.to_string();
    assert!(
        summary.contains("[scenario.forge]") && summary.contains("`has_key` in [fact.agent]"),
        "{summary}"
    );
    assert!(import.world.contents().link[0].access.is_some());
    assert_eq!(import.world.build().unwrap().places()[0].kind, "forge");
    assert_refused(level(&[json!({"name": "place_bnech"})]), "did you mean `bench`?");
}

#[test]
fn nodes_with_no_role_are_listed_and_a_doors_model_is_no_link() {
    let empties = ["PlaceBench", "plcae_bench", "Sun", "landing"].map(|name| json!({"name": name}));
    let others = [
        json!({"name": "Door_Frame", "mesh": 0}),
        json!({"name": "jump", "extras": {"to": "landing"}}),
    ];
    let import = try_import(level(&[&empties[..], &others].concat())).unwrap();
    let summary = import.summary.to_string();
    for text in
        ["no role: 3, such as `Sun`", "mean `Place_Bench`?", "mean `place_bench`?", "`Door_Frame`"]
    {
        assert!(summary.contains(text), "{summary}");
    }
    assert_eq!(import.world.contents().link.len(), 1);
}

#[test]
fn a_floor_of_over_a_square_kilometre_is_doubted_unless_its_unit_is_given() {
    for unit in [None, Some(1.0)] {
        let floor = "v 0 0 0\nv 2000 0 0\nv 0 0 -2000\nf 1 2 3";
        let import = convert(floor.into(), Path::new("."), &Options { unit, ..Options::default() });
        assert_eq!(import.unwrap().summary.to_string().contains("give --unit"), unit.is_none());
    }
}

#[test]
fn an_obj_file_reads_the_same_in_every_exporters_style() {
    let meshes = |text: &str| try_import(text).unwrap().world.contents().mesh.clone();
    let plain = meshes("v 0 0 0\nv 2.5 0 0\nv 0 0 -2.5\nf 1 2 3");
    for text in [
        "v 0 0 0\rV 2,5 0 0 # east\rv 0 0 \\\r-2,5\rF -3 -2 -1",
        "v 0 0 0 0\nv 2.5 0 0 2\nv 0 0 -2.5 1 0 0 1\nf 1 2 3",
        "mtllib gone.mtl\nv 0 0 0\nv 2.5 0 0\nv 0 0 -2.5\nvt 0\nusemtl\nl 1 2\nf 1/9 2//9 3/9/9\ng",
    ] {
        assert_eq!(meshes(text), plain, "{text}");
    }
}

#[test]
fn an_obj_vertex_that_no_face_uses_may_lie_anywhere() {
    let meshes = |text: &str| try_import(text).unwrap().world.contents().mesh.clone();
    let plain = meshes("v 0 0 0\nv 2 0 0\nv 0 0 -2\nf 1 2 3");
    for unused in ["v 0 nan 1", "v 0 0 40000"] {
        assert_eq!(meshes(&format!("v 0 0 0\n{unused}\nv 2 0 0\nv 0 0 -2\nf 1 3 4")), plain);
    }
}

#[test]
fn a_bad_obj_statement_is_refused_with_its_line() {
    let with = |statement: &str| format!("# a floor\nv 0 0 0\nv 1 0 \\\n0\n{statement}\nf 1 2 3");
    assert_refused(with("v 0 zero 1"), "line 5: `zero` is not a number");
    assert_refused(with("v 0, 0, 1"), "line 5: `0,` is not a number");
    assert_refused(with("v 0 0"), "line 5: a vertex needs three numbers");
    assert_refused(with("v 0 nan 1"), "line 5: a position is not a finite number");
    assert_refused(with("v 0 0 40000"), "line 5: a position is over 32000 m");
    assert_refused(with("f 1 2 0"), "line 5: `0` is none of the 2 vertices");
    assert_refused(with("f 1 2"), "line 5: a face has from 3 to 4096 corners");
    assert_refused(with(&format!("f{}", " 1".repeat(4097))), "line 5: a face has from 3 to 4096");
}

#[test]
fn what_a_gltf_file_has_besides_its_geometry_is_ignored() {
    let mut document = gltf(json!([{"mesh": 0}]));
    document["scenes"] = json!([{"nodes": [0]}, {"name": "empty"}]);
    document["animations"] = json!([{"channels": [{"target": {"path": "pointer"}}]}]);
    document["extensionsRequired"] = json!(["KHR_texture_basisu"]);
    document["textures"] = json!([{}]);
    assert_eq!(try_import(document.to_string()).unwrap().summary.made.of("triangles"), 2.0);
}

#[test]
fn a_gltf_file_with_a_bad_index_or_size_is_refused() {
    for (pointer, value, cause) in [
        ("/nodes/0/mesh", 7, "no mesh 7"),
        ("/meshes/0/primitives/0/attributes/POSITION", 7, "no accessor 7"),
        ("/accessors/0/bufferView", 7, "no buffer view 7"),
        ("/accessors/0/componentType", 7, "not three floats"),
        ("/accessors/0/count", 0, "no triangles"),
        ("/accessors/0/count", 5, "past the end"),
        ("/bufferViews/0/buffer", 7, "no buffer 7"),
        ("/bufferViews/0/byteLength", u64::MAX, "past the end"),
    ] {
        let mut document = gltf(json!([{"mesh": 0}]));
        *document.pointer_mut(pointer).unwrap() = value.into();
        assert_refused(document.to_string(), cause);
    }
}

#[test]
fn a_glb_chunk_of_an_unknown_type_is_ignored() {
    let unknown = chunk(b"XTRA", b"data");
    let embedded = chunk(b"JSON", gltf(json!([{"mesh": 0}])).to_string().as_bytes());
    let plain = glb(json!([{"mesh": 0}]));
    let binary = chunk(b"BIN\0", &square());
    let json = plain[12..plain.len() - binary.len()].to_vec();
    for file in [
        glb_of(&[embedded, unknown.clone()]),
        glb_of(&[json.clone(), binary.clone(), unknown.clone()]),
        glb_of(&[json, unknown, binary]),
    ] {
        assert_eq!(try_import(file).unwrap().summary.made.of("triangles"), 2.0);
    }
}

#[test]
fn a_whole_glb_file_is_read_whatever_version_and_length_its_header_states() {
    for (version, length) in [(2, 0), (2, 20), (2, u32::MAX), (1, 0), (3_u32, 0)] {
        let mut file = glb(json!([{"mesh": 0}]));
        file[4..8].copy_from_slice(&version.to_le_bytes());
        file[8..12].copy_from_slice(&length.to_le_bytes());
        assert_eq!(try_import(file).unwrap().summary.made.of("triangles"), 2.0);
    }
}

#[test]
fn a_glb_file_that_is_cut_short_is_refused() {
    let file = glb(json!([{"mesh": 0}]));
    for length in [8, 16, 40, file.len() - 1] {
        assert_refused(file[..length].to_vec(), "cut short");
    }
}

/// Returns a level whose one node has two instances of the square. The second lies 30 m along x,
/// is turned by a right angle, and is half the size.
fn instanced() -> Value {
    let floats = [[0.0, 0.0, 0.0], [30.0, 0.0, 0.0], [1.0; 3], [0.5_f32; 3]];
    let rotations = [0, 0, 0, 32767, 0, 23170, 0, 23170_i16];
    let mut bytes: Vec<_> = floats.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
    bytes.extend(rotations.iter().flat_map(|it| it.to_le_bytes()));
    let attributes = json!({"TRANSLATION": 1, "SCALE": 2, "ROTATION": 3});
    let extensions = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    let mut document =
        gltf(json!([{"mesh": 0, "translation": [100, 0, 0], "extensions": extensions}]));
    let mut add = |list: &str, item| document[list].as_array_mut().unwrap().push(item);
    let uri = format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes));
    add("buffers", json!({"byteLength": 64, "uri": uri}));
    add("bufferViews", json!({"buffer": 1, "byteLength": 64}));
    for (offset, component, shape) in [(0, 5126, "VEC3"), (24, 5126, "VEC3"), (48, 5122, "VEC4")] {
        add(
            "accessors",
            json!({
                "bufferView": 1, "byteOffset": offset, "componentType": component, "count": 2, "type": shape,
            }),
        );
    }
    document
}

#[test]
fn each_instance_of_a_mesh_is_moved_turned_and_scaled() {
    let import = try_import(instanced().to_string()).unwrap();
    assert!(import.summary.to_string().contains(" 125 m²"), "{}", import.summary);
    assert!(import.world.contents().mesh[0].vertices.contains(&Vec3::new(125.0, 5.0, 0.0)));

    let mut uneven = instanced();
    uneven["accessors"][2]["count"] = 1.into();
    assert_refused(uneven.to_string(), "differ in number");
}

#[test]
fn a_mesh_under_a_mirrored_node_is_still_a_floor() {
    let document = gltf(json!([{"mesh": 0}, {"mesh": 0, "scale": [-1, 1, 1]}])).to_string();
    let options = Options { kind: Some(LevelKind::Raw), ..Options::default() };
    let import = convert(document.into(), Path::new("."), &options).unwrap();
    let vertices = &import.world.contents().mesh[0].vertices;
    assert!(vertices.iter().any(|it| it.x < -9.0) && vertices.iter().any(|it| it.x > 9.0));
}

#[test]
fn a_place_faces_the_way_that_it_did_in_the_editor() {
    // A node with no rotation faces north in these three engines, and south in Blender.
    for (editor, at, facing) in [
        (Editor::Unity, [-1.0, 2.0], 90.0),
        (Editor::Unreal, [2.0, 1.0], 90.0),
        (Editor::Godot, [1.0, -2.0], 90.0),
        (Editor::Blender, [1.0, -2.0], -90.0),
    ] {
        let file = level(&[json!({"name": "place_bench", "translation": [1, 0, 2]})]);
        let options = Options { from: Some(editor), ..Options::default() };
        let import = convert(file.into(), Path::new("."), &options).unwrap();
        let bench = &import.world.contents().place[0];
        assert_eq!(
            (bench.at.truncate().to_array(), bench.facing),
            (at, Some(facing)),
            "{editor:?}"
        );
    }
}

#[test]
fn the_stand_in_for_a_compressed_buffer_is_not_read_from_the_binary_chunk() {
    let mut document = gltf(json!([{"mesh": 0}]));
    document["buffers"] = json!([{"byteLength": 48}, {"byteLength": 48}]);
    document["bufferViews"][0]["buffer"] = 1.into();
    let chunks = [chunk(b"JSON", document.to_string().as_bytes()), chunk(b"BIN\0", &square())];
    assert_refused(glb_of(&chunks), "compressed");
}
