//! How people in a crowd avoid each other.

use townsfolk::*;

use crate::scene::*;

fn square() -> Scene {
    Scene::from_toml(&format!("[[area]]\n{}", rectangle([-20., -20., 20., 20.], 0.)), true)
}

fn closest_pair(scene: &Scene) -> f32 {
    let all: Vec<_> = scene.frame().people().map(|person| person.pose.position).collect();
    let distances = (0..all.len())
        .flat_map(|a| (0..a).map(move |b| (a, b)))
        .map(|(a, b)| all[a].distance(all[b]));
    distances.fold(f32::MAX, f32::min)
}

#[test]
fn people_who_swap_sides_of_a_circle_pass_without_touching_even_where_four_regions_meet() {
    let mut scene = square();
    let orders: Vec<_> = (0..16)
        .map(|n| {
            let start =
                (Vec2::from_angle(n as f32 * std::f32::consts::TAU / 16.0) * 7.0).extend(0.0);
            let walker = scene.idler_at(start);
            scene.order(walker, go_to(-start))
        })
        .collect();
    for _ in 0..seconds(25) {
        scene.run(1);
        assert!(closest_pair(&scene) > 0.45, "{} m at tick {}", closest_pair(&scene), scene.now());
    }
    assert!(orders.iter().all(|&order| scene.results(order) == [ARRIVED]));
}

#[test]
fn two_who_meet_head_on_turn_aside_before_they_touch_and_each_to_its_right() {
    let mut scene = square();
    let [east, west] = [4., 16.].map(|x| scene.idler_at(at(x, 10.)));
    scene.order(west, go_to(at(4., 10.)));
    let (result, track) = scene.walk(east, at(16., 10.), seconds(13));
    assert!(
        result == ARRIVED
            && track.iter().all(|at| at.y < 10.01)
            && track.iter().any(|at| at.y < 9.8)
    );
    assert!(
        track[15..track.len() - 3].windows(2).all(|step| step[1].x - step[0].x > 0.025),
        "it never slows much"
    );
}

#[test]
fn a_walker_goes_round_the_player_standing_or_moving() {
    for speed in [0.0, -1.2] {
        let mut scene = square();
        let walker = scene.idler_at(at(3., 10.));
        let player = scene.spawn(Spawn::at(at(11., 10.)).player());
        let order = scene.order(walker, go_to(at(16., 10.)));
        for tick in 0..seconds(14) {
            scene.send_and_finish(PoseReport::new(
                player,
                at(11. + speed * tick as f32 / 30.0, 10.),
            ));
            assert!(closest_pair(&scene) > 0.47);
        }
        assert_eq!(scene.results(order), [ARRIVED]);
    }
}

#[test]
fn a_crowd_sent_to_one_spot_spreads_round_it_watched_or_not() {
    for is_watched in [true, false] {
        let mut scene = Scene::from_toml(
            &format!("[[area]]\n{}", rectangle([0., 0., 30., 30.], 0.)),
            is_watched,
        );
        let crowd: Vec<_> =
            (0..40).map(|n| scene.idler_at(at(2. + (n % 5) as f32, 6. + (n / 5) as f32))).collect();
        let orders: Vec<_> =
            crowd.iter().map(|&person| scene.order(person, go_to(at(16., 16.)))).collect();
        scene.run(seconds(35));
        assert!(orders.iter().all(|&order| scene.results(order) == [ARRIVED]));
        assert!(
            closest_pair(&scene) > 0.45
                && scene.frame().near(at(16., 16.), 5.0).unwrap().len() == 40
        );
    }
}

#[test]
fn a_walker_who_cannot_get_past_fails_as_stuck() {
    let mut scene = Scene::from_toml(
        "way = [{ width = 0.8, points = [[0, 5], [20, 5]] }]\nwalking.patience = 4",
        true,
    );
    let walker = scene.idler_at(at(2., 5.));
    scene.player_at(at(6., 5.));
    // The walker looks for another route once, and then waits out its patience.
    let (result, track) = scene.walk(walker, at(18., 5.), seconds(14));
    assert!(
        result == "failed (stuck)"
            && track.iter().all(|at| at.x < 5.6 && (at.y - 5.0).abs() < 0.16)
    );
}

#[test]
fn a_walker_goes_round_a_huddle_to_its_far_side() {
    let mut scene =
        Scene::from_toml(&format!("area = [{{ {} }}]", rectangle([2., 2., 20., 20.], 0.)), true);
    for (x, y) in [(10., 9.65), (10., 10.35), (10.5, 9.1), (10.5, 10.9)] {
        scene.idler_at(at(x, y));
    }
    let walker = scene.idler_at(at(6., 10.));
    let order = scene.order(walker, go_to(at(11., 10.)).with("within", 0.0));
    assert_eq!(scene.run_until_finished(order, seconds(15)), ARRIVED);
}
