//! Bodies of different sizes take different routes, and keep apart by their own radii.

use townsfolk::*;

use crate::{saves::reloaded, scene::*};

const SIZES: &str = "
    archetype.dog = { radius = 0.12, height = 0.5 }
    archetype.child = { radius = 0.2, height = 1.1 }
    archetype.adult = {}
    archetype.horse = { radius = 0.6, height = 2.2 }
    archetype.giant = { radius = 1.5, height = 5 }";

/// A yard that a wall cuts in two along x = 0. The wall has five gaps, each farther north and
/// larger than the last.
fn walled_yard(is_watched: bool) -> Scene {
    // Each gap's middle, its width, and the height of its lintel.
    let gaps = [[0., 0.32, 9.], [8., 1., 1.3], [16., 1., 9.], [24., 4., 3.], [34., 4., 9.]];
    let mut south = -20.0;
    let mut walls = Vec::new();
    for [y, width, lintel] in gaps {
        walls.push(rectangle([-0.5, south, 0.5, y - width / 2.], 0.));
        south = y + width / 2.;
        walls.push(rectangle([-0.5, y - width / 2., 0.5, south], lintel));
    }
    walls.push(rectangle([-0.5, south, 0.5, 50.], 0.));
    let walls: Vec<_> = walls.iter().map(|it| format!("{{ height = 10, {it} }}")).collect();
    let ground = rectangle([-20., -10., 20., 44.], 0.);
    let world = format!("{SIZES}\nobstacle = [{}]\narea = [{{ {ground} }}]", walls.join(", "));
    Scene::from_toml(&world, is_watched)
}

const GAP_OF: [(&str, f32); 5] =
    [("dog", 0.), ("child", 8.), ("adult", 16.), ("horse", 24.), ("giant", 34.)];

#[test]
fn each_body_takes_the_nearest_gap_that_it_fits_through() {
    for is_watched in [true, false] {
        for (archetype, gap) in GAP_OF {
            let mut scene = walled_yard(is_watched);
            let walker = scene.spawn_facing(archetype, at(-6., 0.), at(6., 0.));
            let (result, track) = scene.walk(walker, at(6., 0.), seconds(90));

            assert_eq!(result, ARRIVED, "{archetype}");
            let crossing = track.iter().find(|it| it.x > 0.0).unwrap();
            assert!((crossing.y - gap).abs() < 2.0, "{archetype} crossed at {crossing}");
        }
    }
}

#[test]
fn the_game_can_ask_how_far_each_body_would_walk_and_what_it_could_see() {
    let mut scene = walled_yard(true);
    let distance = |scene: &Scene, archetype| {
        scene.frame().walking_distance(archetype, at(-6., 0.), at(6., 0.)).unwrap()
    };
    let metres = GAP_OF.map(|it| distance(&scene, Some(it.0)).unwrap());
    assert!(metres.windows(2).all(|it| it[0] + 5.0 < it[1]), "{metres:?}");
    assert_eq!(distance(&scene, None), Some(metres[2]));

    // A crate leaves 1.5 m of the last gap.
    scene.block("crate", [-1., 32., 1., 34.5]);
    scene.run(2);
    assert_eq!(distance(&scene, Some("giant")), None);
    assert_eq!(distance(&scene, Some("horse")), Some(metres[3]));

    let frame = scene.frame();
    let is_clear = |y, z| frame.is_line_clear(Vec3::new(-6., y, z), Vec3::new(6., y, z)).unwrap();
    assert_eq!([is_clear(8., 1.), is_clear(8., 1.6), is_clear(4., 1.)], [true, false, false]);
    let error = frame.walking_distance(Some("hors"), at(0., 0.), at(1., 1.)).unwrap_err();
    assert!(error.to_string().contains("horse"), "{error}");
}

#[test]
fn a_giant_fits_through_no_door_and_on_no_path() {
    let world = format!(
        "{SIZES}
        area = [{{ {} }}]
        way = [{{ width = 2, points = [[9, 0], [40, 0]] }}]
        room = [{{ name = 'stable', {} }}]
        link = [{{ name = 'door', from = [-3.2, 0], to = [-4.8, 0] }}]",
        rectangle([-10., -10., 10., 10.], 0.),
        rectangle([-10., -4., -4., 4.], 0.),
    );
    let mut scene = Scene::from_toml(&world, true);
    let giant = scene.spawn_facing("giant", at(3., 6.), Vec3::ZERO);
    let horse = scene.spawn_facing("horse", at(3., 0.), Vec3::ZERO);
    for goal in [at(-7., 0.), at(35., 0.)] {
        assert_eq!(scene.walk(giant, goal, seconds(1)).0, "failed (no_path)");
        assert_eq!(scene.walk(horse, goal, seconds(60)).0, ARRIVED);
    }
}

#[test]
fn a_tall_body_goes_round_a_roof_that_is_too_low_for_it() {
    let world = format!(
        "{SIZES}
        area = [{{ {} }}]
        solid = [{{ vertices = [[-3, -8, 3], [3, -8, 3], [3, 8, 3], [-3, 8, 3]], triangles = [[0, 1, 2], [0, 2, 3]] }}]",
        rectangle([-20., -20., 20., 20.], 0.)
    );
    let frame = Scene::from_toml(&world, false).frame();
    let distance =
        |it| frame.walking_distance(Some(it), at(-10., 0.), at(10., 0.)).unwrap().unwrap();
    assert_eq!(distance("horse"), 20.0);
    assert!((28.0..34.0).contains(&distance("giant")), "{}", distance("giant"));
}

#[test]
fn a_mixed_crowd_keeps_apart_by_size_and_a_save_changes_nothing() {
    let world = format!("{SIZES}\narea = [{{ {} }}]", rectangle([-30., -30., 30., 30.], 0.));
    let mut scene = Scene::from_toml(&world, true);
    let kinds = [("giant", 1.5), ("adult", 0.25), ("horse", 0.6), ("dog", 0.12), ("child", 0.2)];
    let mut bodies = vec![(scene.spawn_facing("giant", at(3., 3.), Vec3::ZERO), 1.5)];
    let mut orders = Vec::new();
    for (number, (archetype, radius)) in kinds.into_iter().cycle().take(15).enumerate() {
        let start = (Vec2::from_angle(number as f32 * 0.41) * 16.0).extend(0.0);
        let walker = scene.spawn_facing(archetype, start, Vec3::ZERO);
        orders.push(scene.order(walker, go_to(-start)));
        bodies.push((walker, radius));
    }
    scene.run(seconds(5));
    let mut copy = reloaded(&scene.town, 1);

    for _ in 0..seconds(60) {
        scene.run(1);
        for (index, &(one, radius)) in bodies.iter().enumerate() {
            for &(other, other_radius) in &bodies[..index] {
                let gap =
                    scene.position(one).distance(scene.position(other)) - radius - other_radius;
                assert!(gap > -0.06, "{one} and {other} overlap by {} m", -gap);
            }
        }
    }
    assert!(orders.iter().all(|&order| scene.results(order) == [ARRIVED]));
    copy.step(seconds(60)).unwrap();
    assert!(
        bodies
            .iter()
            .all(|it| copy.frame().person(it.0).unwrap().pose.position == scene.position(it.0))
    );
}

#[test]
fn too_many_sizes_and_impossible_ones_are_refused() {
    let error = |toml: &str| WorldBuilder::bundled().toml(toml).unwrap().build().unwrap_err();
    let many: String = (1..=9).map(|it| format!("archetype.a{it}.radius = 1.{it}\n")).collect();
    assert!(error(&many).to_string().contains("8 is the most"));
    assert!(error("archetype.a.radius = 3").to_string().contains("archetype.a.radius"));
}
