//! Finding and walking paths over open ground.

use proptest::prelude::*;
use townsfolk::*;

use crate::scene::*;

fn yard(more: &str) -> String {
    format!("{more}\n[[area]]\n{}", rectangle([-20., -20., 20., 20.], 0.))
}

fn length(scene: &Scene, from: Vec3, to: Vec3) -> Option<f32> {
    let path = scene.frame().path(from, to).unwrap()?;
    Some(path.windows(2).map(|leg| leg[0].distance(leg[1])).sum())
}

/// Metres from a position to a rectangle, or 0 if the position is inside it.
fn distance(position: Vec3, [w, s, e, n]: [f32; 4]) -> f32 {
    position.truncate().distance(position.truncate().clamp(Vec2::new(w, s), Vec2::new(e, n)))
}

#[test]
fn a_walker_goes_round_a_building_and_keeps_its_radius_from_it() {
    let house = [-4., -6., 4., 3.];
    for is_watched in [true, false] {
        let mut scene = Scene::from_toml(
            &yard(&format!(
                "building = [{{ name = 'house', height = 6, doors = [[4.5, 0]], {} }}]",
                rectangle(house, 0.)
            )),
            is_watched,
        );
        let walker = scene.idler_at(at(-10., 0.));
        let (result, track) = scene.walk(walker, "house", seconds(25));
        assert_eq!((&*result, track[track.len() - 1]), (ARRIVED, at(4.5, 0.)));
        assert!(track.iter().all(|&at| distance(at, house) > 0.22 && at.y > -1.0));
        assert_eq!(scene.walk(walker, at(0., 0.), 3).0, "failed (no_path)");
    }
}

#[test]
fn no_route_leads_through_a_gap_narrower_than_a_body() {
    for (gap, radius, is_open) in [(0.45, 0.25, false), (0.6, 0.25, true), (0.6, 0.35, false)] {
        let halves = [[-1., -30., 1., 0.], [-1., gap, 1., 30.]]
            .map(|half| format!("{{ height = 2, {} }}", rectangle(half, 0.)));
        let mut scene = Scene::from_toml(
            &yard(&format!("walking.radius = {radius}\nobstacle = [{}]", halves.join(", "))),
            true,
        );
        let walker = scene.idler_at(at(-4., 3.));
        assert_eq!(scene.walk(walker, at(4., 3.), seconds(20)).0 == ARRIVED, is_open, "{gap} m");
    }
}

#[test]
fn a_costly_lawn_is_gone_round_unless_that_is_too_far() {
    for (cost, is_crossed) in [(1.05, true), (4.0, false)] {
        let lawn = [-8., -8., 8., 8.];
        let mut scene = Scene::from_toml(
            &format!("{}\n[[area]]\ncost = {cost}\n{}", yard(""), rectangle(lawn, 0.)),
            true,
        );
        let walker = scene.idler_at(at(-12., 1.));
        let (_, track) = scene.walk(walker, at(12., 1.), seconds(40));
        assert_eq!(track.iter().any(|&at| distance(at, [-7., -7., 7., 7.]) == 0.0), is_crossed);
    }
}

#[test]
fn ways_join_where_they_cross_or_end_on_each_other_but_not_over_a_bridge() {
    let scene = Scene::from_toml(
        "way = [{ width = 3, points = [[-30, 0], [30, 0]] }, { width = 2, points = [[-9, -20], [-9, 20]] },
            { width = 2, points = [[9, 1], [9, 20]] }, { width = 2, points = [[0, -20], [0, -5, 4], [0, 5, 4], [0, 20]] }]",
        false,
    );
    let from_the_west = |to| length(&scene, at(-30., 0.), to).map(f32::round);
    assert_eq!(
        [at(-9., 20.), at(9., 20.), at(0., 20.)].map(from_the_west),
        [Some(41.), Some(59.), None]
    );
}

#[test]
fn a_ramp_leads_up_to_a_floor_that_lies_over_the_ground() {
    let deck = format!("[[area]]\n{}", rectangle([0., -5., 10., 5.], 3.));
    for is_watched in [true, false] {
        let mut scene = Scene::from_toml(
            &(yard("way = [{ width = 2, points = [[-8, 0], [0, 0, 3], [1, 0, 3]] }]")
                + "\n"
                + &deck),
            is_watched,
        );
        let walker = scene.idler_at(at(6., 2.));
        let (result, track) = scene.walk(walker, Vec3::new(6., 2., 3.), seconds(40));
        assert_eq!((&*result, track[track.len() - 1].z), (ARRIVED, 3.0));
        let is_on_the_ramp =
            |at: &Vec3| (at.z - (at.x + 8.0) * 3.0 / 8.0).abs() < 0.3 && at.y.abs() < 1.0;
        assert!(track.iter().all(|at| at.z < 0.6 || at.z > 2.9 || is_on_the_ramp(at)));

        let (result, track) = scene.walk(walker, at(6., 2.), seconds(40));
        assert!(result == ARRIVED && track.iter().any(|at| at.x < -6.0));
    }
}

#[test]
fn an_engines_mesh_is_walked_to_its_very_edge() {
    let mesh = "vertices = [[0, 0], [10, 0], [10, 0.2], [0, 0.2], [10, 9], [9.8, 9], [9.8, 0.2]]
        triangles = [[0, 1, 6], [0, 6, 3], [1, 2, 6], [6, 2, 4], [6, 4, 5]]";
    let mut scene = Scene::from_toml(&format!("[[mesh]]\ninset = 0.3\n{mesh}"), true);
    let walker = scene.idler_at(at(1., 0.1));
    let (result, track) = scene.walk(walker, at(9.9, 8.), seconds(25));
    assert!(result == ARRIVED && track.iter().all(|at| at.y < 0.21 || at.x > 9.79));
}

#[test]
fn a_walker_goes_round_an_area_that_is_blocked_on_its_way() {
    let streets = "way = [{ width = 6, points = [[-20, 0], [20, 0]] }, { width = 2, points = [[-20, 0], [-20, 9], [20, 9], [20, 0]] }]";
    for (is_watched, south, takes_the_lane) in
        [(true, -1.5, false), (false, -1.5, false), (true, -4., true), (false, -4., true)]
    {
        let mut scene = Scene::from_toml(streets, is_watched);
        let walker = scene.idler_at(at(-12., 0.));
        let works = [-1., south, 1., 4.];
        let order = scene.order(walker, go_to(at(12., 0.)));
        scene.run(seconds(2));
        scene.block("works", works);

        let mut track = Vec::new();
        while scene.results(order).is_empty() && track.len() < 400 {
            scene.run(6);
            track.push(scene.person(walker).pose.position);
        }
        assert_eq!(scene.results(order), [ARRIVED]);
        assert!(track.iter().all(|&at| distance(at, works) > 0.2));
        assert_eq!(track.iter().any(|at| at.y > 8.0), takes_the_lane);
    }
}

#[test]
fn blocks_can_bar_every_route_and_be_lifted_and_whoever_is_caught_in_one_walks_out() {
    let mut scene = Scene::from_toml("way = [{ width = 3, points = [[-20, 0], [20, 0]] }]", true);
    let walker = scene.idler_at(at(-12., 0.));
    let caught = scene.idler_at(at(0.5, 0.));
    scene.block("works", [-1., -4., 1., 4.]);
    assert_eq!(scene.walk(walker, at(12., 0.), 3).0, "failed (barred)");
    assert_eq!(scene.walk(caught, at(6., 0.), seconds(10)).0, ARRIVED);

    scene.send(Command::Unblock { name: "works".into() });
    assert_eq!(scene.walk(walker, at(3., 0.), seconds(20)).0, ARRIVED);
    assert_eq!(
        scene.send_and_finish(Command::Unblock { name: "works".into() }),
        "failed (unknown_name)"
    );
}

#[test]
fn an_occluder_hides_what_is_behind_it_up_to_its_height() {
    for (height, solid, result) in
        [(1.0, true, "succeeded (seen)"), (2.0, false, "failed (hidden)")]
    {
        let mut scene = Scene::from_toml(
            &yard(&format!(
                "obstacle = [{{ outline = [[0, -5], [0, 5]], thickness = 0.4, height = {height}, solid = {solid} }}]"
            )),
            false,
        );
        let watcher = scene.idler_at(at(-4., 0.));
        let order = scene.order(watcher, TaskSpec::named("look_at").with("at", [4.0, 0.0, 1.6]));
        assert_eq!(scene.run_until_finished(order, seconds(2)), result);
        assert_eq!(length(&scene, at(-4., 0.), at(4., 0.)) == Some(8.0), !solid);
    }
}

proptest! {
    #![proptest_config(property_test_config(24))]

    /// The reference is a flood fill over cells of 10 cm. It is run with a little more and a little
    /// less than the body's radius.
    #[test]
    fn among_random_boxes_a_path_exists_when_it_should_and_touches_none(
        boxes in prop::collection::vec((-20f32..16., -20f32..16., 0.3f32..14., 0.3f32..14.), 4..22),
        ends in prop::collection::vec((5..395usize, 5..395usize), 12),
    ) {
        let boxes: Vec<_> = boxes.into_iter().map(|(x, y, w, h)| if w > h { [x, y, x + w, y + h / 4.0] } else { [x, y, x + w / 4.0, y + h] }).collect();
        let list: Vec<_> = boxes.iter().map(|&sides| format!("{{ height = 2, {} }}", rectangle(sides, 0.))).collect();
        let scene = Scene::from_toml(&yard(&format!("obstacle = [{}]", list.join(", "))), false);
        let place = |(x, y): (usize, usize)| at(x as f32 / 10.0 - 20.0, y as f32 / 10.0 - 20.0);
        let room = |at: Vec3| boxes.iter().map(|&sides| distance(at, sides)).fold(20.0 - at.x.abs().max(at.y.abs()), f32::min);

        let mut reached = vec![[false; 401]; 401];
        let mut open = vec![ends[0]];
        while let Some((x, y)) = open.pop() {
            if !std::mem::replace(&mut reached[x][y], true) && room(place((x, y))) > 0.45 {
                open.extend([(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]);
            }
        }
        for &(x, y) in ends[1..].iter().filter(|&&end| room(place(end)).min(room(place(ends[0]))) > 0.45) {
            let path = scene.frame().path(place(ends[0]), place((x, y))).unwrap();
            prop_assert!(path.is_some() || !reached[x][y], "none from {} to {}", place(ends[0]), place((x, y)));
            for leg in path.unwrap_or_default().windows(2) {
                prop_assert!((0..=200).all(|n| room(leg[0].lerp(leg[1], n as f32 / 200.0)) > 0.2), "{leg:?}");
            }
        }
    }
}

#[test]
fn a_walker_who_keeps_sliding_off_a_slope_notices() {
    let [below, above] = [rectangle([-20., -5., 0., 5.], 0.), rectangle([1., -5., 20., 5.], 9.)];
    let world = format!(
        "walking.patience = 2
        area = [{{ {below} }}, {{ {above} }}]
        way = [{{ width = 2, points = [[-0.5, 0], [1.5, 0, 9]] }}]"
    );
    let mut scene = Scene::from_toml(&world, true);
    let walker = scene.idler_at(at(-5., 0.));
    let order = scene.order(walker, go_to(Vec3::new(5., 0., 9.)));
    assert_eq!(scene.run_until_finished(order, seconds(30)), "failed (stuck)");
}

#[test]
fn a_solid_across_a_way_cuts_it() {
    let street = "way = [{ width = 3, points = [[0, 0], [60, 0]] }]";
    let wall = "solid = [{ vertices = [[30.2, -5, 0], [30.2, 5, 0], [30.2, 5, 3], [30.2, -5, 3]], triangles = [[0, 1, 2], [0, 2, 3]] }]";
    let distance = |toml: &str| {
        let frame = Scene::from_toml(toml, false).frame();
        frame.walking_distance(None, at(1., 0.), at(59., 0.)).unwrap()
    };

    assert!(distance(street).is_some());
    assert_eq!(distance(&format!("{street}\n{wall}")), None);
}
