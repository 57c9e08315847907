//! Bakes small levels, and checks the ground, sight, sound and headroom of the resulting worlds.

use glam::{Quat, Vec2, Vec3, vec3};
use townsfolk_bake::{BakeError, BakeOptions, bake};
use townsfolk_content::{Draft, Layout};
use townsfolk_messages::{Tag, interrupt::Stimulus};
use townsfolk_world::{
    World,
    ground::Terrain,
    sense::{OpenDoors, Sound},
};

/// The faces of a box, which all look outwards.
fn cuboid(low: [f32; 3], high: [f32; 3]) -> Vec<[Vec3; 3]> {
    let corner = |n: usize| Vec3::from([0, 1, 2].map(|axis| [low, high][n >> axis & 1][axis]));
    [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]]
        .into_iter()
        .flat_map(|[a, b, c, d]| [[a, b, c].map(corner), [a, c, d].map(corner)])
        .collect()
}

/// A yard of 30 m by 20 m, with a wall at x = 10, and a deck 2.5 m above its eastern third.
fn yard() -> Vec<[Vec3; 3]> {
    let ground = cuboid([0.0, 0.0, -1.0], [30.0, 20.0, 0.0]);
    let wall = cuboid([10.0, 0.0, 0.0], [10.2, 15.0, 3.0]);
    let deck = cuboid([20.0, 0.0, 2.5], [30.0, 20.0, 2.7]);
    let beam = cuboid([4.9, 0.0, 4.0], [5.1, 20.0, 4.2]);
    [ground, wall, deck, beam].concat()
}

fn baked(triangles: &[[Vec3; 3]]) -> Layout {
    bake(triangles, &BakeOptions::default()).unwrap()
}

fn world_of(layout: Layout) -> World {
    let mut draft = Draft::default();
    draft.layout = layout;
    World::build(draft.finish().unwrap(), &[]).unwrap()
}

fn can_walk(world: &World, from: Vec3, to: Vec3) -> bool {
    Terrain::new(&world.ground).walk_cost(from, to, 0.25).is_some()
}

#[test]
fn walls_and_floors_block_sight() {
    let world = world_of(baked(&yard()));
    let sees = |from, to| world.ground.is_line_clear(from, to);
    assert!(!sees(vec3(8.0, 5.0, 1.6), vec3(12.0, 5.0, 1.6)));
    assert!(sees(vec3(8.0, 17.0, 1.6), vec3(12.0, 17.0, 1.6)));
    assert!(sees(vec3(8.0, 5.0, 3.5), vec3(12.0, 5.0, 3.5)));
    assert!(!sees(vec3(25.0, 5.0, 1.6), vec3(25.0, 5.0, 4.3)));
}

#[test]
fn walls_and_floors_muffle_sound() {
    let world = world_of(baked(&yard()));
    let hears = |position, listener| {
        let kind = Tag::new("noise");
        let noise = Stimulus { kind, position, radius: 6.0, strength: 1.0, cause: <_>::default() };
        Sound::new(noise, &world, &OpenDoors::new()).hear(listener, &world).is_some()
    };
    assert!(hears(vec3(8.0, 17.0, 0.0), vec3(12.0, 17.0, 0.0)));
    assert!(!hears(vec3(8.0, 5.0, 0.0), vec3(12.0, 5.0, 0.0)));
    assert!(hears(vec3(9.5, 5.0, 0.0), vec3(11.0, 5.0, 0.0)));
    assert!(!hears(vec3(25.0, 5.0, 0.0), vec3(25.0, 7.0, 2.7)));
    assert!(hears(vec3(25.0, 5.0, 1.6), vec3(25.0, 9.0, 0.0)));
}

#[test]
fn a_wall_gives_cover_and_the_edge_of_the_ground_does_not() {
    let world = world_of(baked(&yard()));
    let spots = world.ground.cover_spots(vec3(15.0, 5.0, 0.0), vec3(-9.0, 5.0, 0.0), 20.0, 99);
    assert!(spots.len() > 5 && spots.iter().all(|spot| spot.x == 11.0), "{spots:?}");
}

#[test]
fn ground_under_a_roof_is_indoors_and_ground_under_a_beam_is_not() {
    let world = world_of(baked(&yard()));
    let spots = [vec3(25.0, 5.0, 0.0), vec3(25.0, 5.0, 2.7), vec3(5.0, 5.0, 0.0)];
    assert_eq!(spots.map(|spot| world.ground.is_indoors(spot)), [true, false, false]);
}

#[test]
fn the_ground_lies_on_the_floors_and_records_its_inset() {
    let layout = baked(&yard());
    let mut vertices = layout.mesh.iter().flat_map(|mesh| &mesh.vertices);
    assert!(vertices.all(|vertex| [0.0, 2.7].contains(&vertex.z)));
    assert!(layout.mesh.iter().all(|mesh| mesh.inset == 0.1));
    assert_eq!(layout.solid[0].triangles.len(), 48);
}

#[test]
fn no_post_is_paved_over() {
    let spot =
        |n: u8| vec3(1.0 + f32::from(n) * 7.31 % 28.0, 1.0 + f32::from(n) * 3.77 % 18.0, 0.0);
    let post = |at: Vec3| cuboid(at.into(), (at + vec3(0.04, 0.04, 2.0)).into());
    let mut level = cuboid([0.0, 0.0, -1.0], [30.0, 20.0, 0.0]);
    level.extend((0..150).map(spot).flat_map(post));
    let world = world_of(baked(&level));
    assert!((0..150).map(spot).all(|at| !can_walk(&world, at, at + Vec3::X * 0.04)));
}

#[test]
fn a_heap_of_tilted_boxes_bakes_with_extreme_limits() {
    let mut level = cuboid([0.0, 0.0, -1.0], [30.0, 30.0, 0.0]);
    for n in (0..250_u8).map(f32::from) {
        let turn = Quat::from_rotation_z(n * 2.4) * Quat::from_rotation_y(n * 0.37 % 1.0);
        let at = vec3(n * 7.31 % 30.0, n * 3.77 % 30.0, n * 1.13 % 7.0);
        let faces = cuboid([0.0; 3], [0.4 + n * 1.7 % 7.0, 0.2 + n * 0.9 % 4.0, 0.5]);
        level.extend(faces.iter().map(|face| face.map(|corner| at + turn * corner)));
    }
    let limits = BakeOptions { slope: 80.0, step: 2.0, height: 0.2, ..BakeOptions::default() };
    assert!(bake(&level, &limits).unwrap().mesh[0].triangles.len() > 1000);
}

#[test]
fn parts_that_are_baked_separately_join() {
    let part = |west, east| {
        let bounds = Some([Vec2::new(west, -5.0), Vec2::new(east, 25.0)]);
        bake(&yard(), &BakeOptions { bounds, ..BakeOptions::default() }).unwrap()
    };
    let [from, to] = [vec3(12.0, 5.0, 0.0), vec3(18.0, 5.0, 0.0)];
    let mut layout = part(-5.0, 14.3);
    assert!(!can_walk(&world_of(layout.clone()), from, to));
    layout.append(part(14.3, 35.0));
    assert!(can_walk(&world_of(layout), from, to));
}

#[test]
fn a_level_that_cannot_be_baked_is_refused_by_its_cause() {
    let refusal = |triangles: &[_], options| bake(triangles, &options).unwrap_err();
    let usual = BakeOptions::default();
    assert_eq!(refusal(&[], usual), BakeError::NoFloor);
    assert!(matches!(refusal(&[[Vec3::NAN; 3]], usual), BakeError::Invalid(_)));
    assert!(matches!(refusal(&cuboid([0.0; 3], [9e3, 9e3, 1.0]), usual), BakeError::TooLarge(_)));
    let too_steep = refusal(&yard(), BakeOptions { slope: 90.0, ..usual });
    assert_eq!(too_steep.to_string(), "the slope is 90; give from 0 to 80 degrees");
}

/// Returns how many barriers a sound passes, from the share of its radius that it keeps.
fn barriers(world: &World, position: Vec3, listener: Vec3) -> f32 {
    let kind = Tag::new("noise");
    let noise = Stimulus { kind, position, radius: 99.0, strength: 1.0, cause: <_>::default() };
    let kept = Sound::new(noise, world, &OpenDoors::new()).transmission(listener, world);
    kept.log(world.settings.senses.muffle).round()
}

#[test]
fn each_solid_wall_and_floor_muffles_once_however_thick_it_is() {
    let mut level = yard();
    level.extend(cuboid([13.0, 0.0, 0.0], [16.0, 15.0, 3.0]));
    level.extend(cuboid([20.0, 0.0, 5.2], [30.0, 20.0, 6.2]));
    let world = world_of(baked(&level));
    let both_ways = |a, b| [barriers(&world, a, b), barriers(&world, b, a)];

    assert_eq!(both_ways(vec3(8.0, 17.0, 0.0), vec3(18.0, 17.0, 0.0)), [0.0; 2]);
    assert_eq!(both_ways(vec3(9.5, 1.0, 0.0), vec3(10.7, 14.0, 0.0)), [1.0; 2]);
    assert_eq!(both_ways(vec3(12.0, 5.0, 0.0), vec3(18.0, 5.0, 0.0)), [1.0; 2]);
    assert_eq!(both_ways(vec3(8.0, 5.0, 0.0), vec3(18.0, 5.0, 0.0)), [2.0; 2]);
    assert_eq!(both_ways(vec3(25.0, 5.0, 0.0), vec3(25.0, 9.0, 2.7)), [1.0; 2]);
    assert_eq!(both_ways(vec3(25.0, 5.0, 0.0), vec3(25.0, 9.0, 6.2)), [2.0; 2]);
}
