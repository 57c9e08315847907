//! People deal only with what they can reach, make way for each other, and keep out of danger.

use serde_json::json;
use townsfolk::*;

use crate::{
    scene::{State::*, *},
    stage::*,
};

const BACK_ROOM: &str =
    "room = [{ name = 'back-room', outline = [[0, -5], [10, -5], [10, 5], [0, 5]] }]
    link = [{ name = 'door', from = [10.7, 0], to = [9.3, 0] }]";

/// A passage 0.9 m wide and 6 m long, through a wall that reaches `reach` metres to either side.
fn passage(reach: f32) -> String {
    let [north, south] =
        [rectangle([-3., 0.45, 3., reach], 0.), rectangle([-3., -reach, 3., -0.45], 0.)];
    format!("{FIELD}obstacle = [{{ height = 3, {north} }}, {{ height = 3, {south} }}]")
}

#[test]
fn nobody_talks_or_meets_through_a_wall() {
    on_five_seeds(&format!("{FIELD}{BACK_ROOM}"), |scene| {
        let caller = scene.cast("caller", [-0.6, 0.], json!({}));
        scene.cast("clerk", [0.6, 0.], json!({}));
        let greeter = scene.cast("greeter", [1.5, 3.], json!({}));
        scene.player_at(at(-1., 3.));

        let wait = scene.tell(greeter, json!({"name": "wait_for_player", "seconds": 5}));
        let talk = scene.tell(caller, json!({"name": "converse", "who": "clerk", "seconds": 2}));

        assert_eq!(scene.run_until_finished(talk, seconds(60)), "succeeded (talked)");
        assert!(scene.position(caller).x > 0.0);
        assert_eq!(scene.results(wait), ["failed (timed_out)"]);
    });
}

#[test]
fn nobody_gets_into_or_out_of_a_car_through_a_wall() {
    let world = format!(
        "road = [{{ name = 'street', points = [[-100, 0], [100, 0]], pavements = [0, 0] }}]
        area = [{{ {} }}]\nobstacle = [{{ height = 3, {} }}]",
        rectangle([-30., -20., 30., 6.], 0.),
        rectangle([-15., -2.8, 15., -2.7], 0.)
    );
    on_five_seeds(&world, |scene| {
        let rider = scene.cast("rider", [0., -3.6], json!({}));
        scene.command(json!({"command": "spawn_vehicle", "name": "cab", "model": "car", "position": [0, -1.6], "heading": 0}));
        scene.run(2);

        let entry =
            scene.tell(rider, json!({"name": "enter_vehicle", "vehicle": "cab", "seat": 1}));
        scene.run_until_true(seconds(30), |scene| scene.position(rider).x.abs() > 14.5);
        assert_eq!(scene.run_until_finished(entry, seconds(40)), "succeeded (entered)");

        let exit = scene.tell(rider, json!("leave_vehicle"));
        assert_eq!(scene.run_until_finished(exit, seconds(10)), "succeeded (left)");
        assert!(scene.position(rider).y > -2.7);
    });
}

#[test]
fn someone_whom_a_lock_keeps_out_of_a_building_takes_the_fallback() {
    let world = format!(
        "{FIELD}building = [{{ name = 'inn', use = 'shop', height = 5, {}, doors = [[6, -1]] }}]
        room = [{{ name = 'taproom', {} }}]
        link = [{{ name = 'door', from = [6, -0.8], to = [6, 1], locked = true }}]
        place = [{{ name = 'seat', kind = 'bench', at = [6, 8] }}]
        routine.r.blocks = [{{ id = 'all', start = '00:00', end = '00:00', activity = 'sit', location = 'inn', fallback = 'roam' }}]",
        rectangle([0., 0., 12., 12.], 0.),
        rectangle([0.2, 0.2, 11.8, 11.8], 0.)
    );
    on_five_seeds(&world, |scene| {
        let guest = scene.cast("guest", [6, -10], json!({"routine": "r"}));
        scene.run(seconds(15));

        assert_eq!((scene.person(guest).inside, &*scene.activity(guest).name), (None, "roam"));
        let trouble = &scene.frame().troubles().recent()[0];
        assert_eq!((trouble.kind, trouble.name.as_deref()), (TroubleKind::Fallback, Some("guest")));
    });
}

#[test]
fn an_idler_in_a_passage_makes_way_and_then_goes_back() {
    on_five_seeds(&passage(70.), |scene| {
        let walker = scene.idler_at(at(-8., 0.));
        let idler = scene.idler_at(at(0., 0.));

        let (result, track) = scene.walk(walker, at(8., 0.), seconds(40));

        assert_eq!((&*result, track.last()), ("succeeded (arrived)", Some(&at(8., 0.))));
        assert!(
            scene.position(idler).length() > 1.0 || scene.person(idler).pose.velocity != Vec3::ZERO
        );
        scene.run(seconds(12));
        assert!(scene.position(idler).length() < 0.5 && scene.exits(idler, "idle").is_empty());
    });
}

#[test]
fn an_idler_makes_way_for_the_player() {
    on_five_seeds(FIELD, |scene| {
        let idler = scene.idler_at(at(0., 0.1));
        let player = scene.player_at(at(-3., 0.));

        scene.slide(player, at(-3., 0.), at(0.7, 0.), seconds(5), |_| {});

        assert!(scene.position(idler).y.abs() > 0.5);
    });
}

#[test]
fn someone_backs_out_of_a_deep_passage_for_the_player() {
    let walls = "obstacle = [{ outline = [[-14, 0.45], [9, 0.45], [9, 3], [-14, 3]], height = 3 },
        { outline = [[-14, -3], [9, -3], [9, -0.45], [-14, -0.45]], height = 3 }]";
    on_five_seeds(&format!("{FIELD}{walls}"), |scene| {
        let idler = scene.idler_at(at(4., 0.));
        let player = scene.player_at(at(6., 0.));

        scene.slide(player, at(6., 0.), at(-1.2, 0.), seconds(20), |scene| {
            assert!(scene.position(idler).distance(scene.position(player)) > 0.4);
        });
    });
}

#[test]
fn a_walker_takes_another_route_round_a_player_who_blocks_a_passage() {
    on_five_seeds(&passage(10.), |scene| {
        let walker = scene.idler_at(at(-8., 0.));
        scene.player_at(at(0., 0.));

        let (result, track) = scene.walk(walker, at(8., 0.), seconds(70));

        assert_eq!((&*result, track.last()), ("succeeded (arrived)", Some(&at(8., 0.))));
        assert!(track.iter().any(|it| it.y.abs() > 10.0));
    });
}

#[test]
fn everyone_finds_a_seat_in_the_pews() {
    let world = format!(
        "{FIELD}place = [{{ name = 'front', kind = 'pew', at = [0, 6], seats = 12, facing = 90 }},
            {{ name = 'back', kind = 'pew', at = [0, 3], seats = 12, facing = 90 }}]
        scenario.pew = {{ tag = 'Scenario.Rest.Pew', serves = ['Task.Leisure.Sit'], posture = 'seated', stay = [600, 900] }}
        routine.r.blocks = [{{ id = 'all', start = '00:00', end = '00:00', activity = 'sit' }}]"
    );
    on_five_seeds(&world, |scene| {
        let cast = |it: u8| {
            scene.cast(&format!("p{it}"), [0., -1.7 * f32::from(it)], json!({"routine": "r"}))
        };
        let people: Vec<_> = (1..=22).map(cast).collect();

        scene.run_until_true(seconds(70), |scene| {
            people.iter().all(|&it| scene.is(it, InPhase("using")))
        });

        assert_eq!(scene.totals().trips_failed, 0);
    });
}

#[test]
fn a_follower_matches_the_pace_of_a_strolling_player() {
    on_five_seeds(FIELD, |scene| {
        let friend = scene.idler_at(at(-12., 0.));
        let player = scene.player_at(at(-10., 0.));
        scene.tell(friend, json!("follow"));
        scene.slide(player, at(-10., 0.), at(1., 0.), seconds(5), |_| {});

        scene.slide(player, at(-5., 0.), at(1., 0.), seconds(10), |scene| {
            let speed = scene.person(friend).pose.velocity.length();
            assert!((0.6..1.5).contains(&speed), "{speed}");
        });
    });
}

#[test]
fn a_walker_goes_round_a_fire_by_the_back_lane_until_it_is_out() {
    let world = "way = [{ width = 5, points = [[-60, 0], [-30, 0], [30, 0], [60, 0]] },
        { width = 5, points = [[-30, 0], [-30, 30], [30, 30], [30, 0]] }]";
    on_five_seeds(world, |scene| {
        let smith = scene.idler_at(at(-40., 0.));
        let order = scene.order(smith, go_to(at(40., 0.)).with("gait", "run"));
        while scene.results(order).is_empty() {
            scene.stimulus("fire", Vec3::ZERO);
            scene.run(seconds(1));
            assert!(scene.position(smith).length() > 20.0 && scene.now() < seconds(60));
        }
        assert_eq!(scene.results(order), ["succeeded (arrived)"]);

        scene.run(seconds(16));
        assert!(
            scene.frame().walking_distance(None, at(-40., 0.), at(40., 0.)).unwrap().unwrap()
                < 81.0
        );
    });
}

#[test]
fn flight_from_a_room_is_by_the_door_that_the_threat_is_not_at() {
    let world = format!(
        "{FIELD}room = [{{ name = 'hall', {} }}]
        link = [{{ name = 'front', from = [-0.7, 0], to = [0.7, 0] }}, {{ name = 'back', from = [16.7, 0], to = [15.3, 0] }}]",
        rectangle([0., -4., 16., 4.], 0.)
    );
    on_five_seeds(&world, |scene| {
        let person = scene.idler_at(at(4.5, 0.));
        scene.tell(person, json!({"name": "flee", "from": [1.5, 0]}));

        scene.run_until_true(seconds(20), |scene| {
            assert!(scene.position(person).distance(at(1.5, 0.)) > 2.0);
            scene.position(person).x > 17.0
        });
    });
}

/// A shop with a door at either end.
const SHOP: &str = "room = [{ name = 'shop', outline = [[0, -5], [12, -5], [12, 5], [0, 5]] }]
    link = [{ name = 'front', from = [-0.7, 0], to = [0.7, 0] }, { name = 'back', from = [12.7, 0], to = [11.3, 0] }]";

#[test]
fn a_walker_takes_the_other_door_when_a_player_stands_in_one() {
    on_five_seeds(&format!("{FIELD}{SHOP}"), |scene| {
        let walker = scene.idler_at(at(3., 1.));
        scene.player_at(at(0.7, 0.));
        scene.run(5);

        let (result, track) = scene.walk(walker, at(-10., 0.), seconds(60));

        assert_eq!(result, "succeeded (arrived)");
        assert!(track.iter().any(|it| it.x > 12.0));
    });
}

#[test]
fn an_idler_gets_out_of_a_doorway() {
    for x in [0., -0.7] {
        on_five_seeds(&format!("{FIELD}{SHOP}"), |scene| {
            let [walker, idler] = [at(4., 0.), at(x, 0.)].map(|it| scene.idler_at(it));
            scene.order(walker, go_to(at(-10., 0.)));

            for _ in 0..seconds(20) {
                scene.run(1);
                assert!(scene.position(walker).distance(scene.position(idler)) > 0.3, "{x}");
            }
            assert!(scene.position(walker).x < -9.0);
        });
    }
}

#[test]
fn a_walker_on_open_ground_skirts_a_fire_without_taking_fright() {
    on_five_seeds(FIELD, |scene| {
        let walker = scene.idler_at(at(-50., 2.));
        scene.stimulus("fire", Vec3::ZERO);
        let order = scene.order(walker, go_to(at(50., 0.)));

        for _ in 0..120 {
            scene.stimulus("fire", Vec3::ZERO);
            scene.run(seconds(1));
        }

        assert_eq!(scene.results(order), ["succeeded (arrived)"]);
    });
}

#[test]
fn nobody_cowers_beside_a_fire_that_goes_on_burning() {
    on_five_seeds(FIELD, |scene| {
        let people = [-9., -3., 3., 9.].map(|y| scene.idler_at(at(10., y)));

        for _ in 0..40 {
            scene.stimulus("fire", Vec3::ZERO);
            scene.run(seconds(1));
        }

        assert!(people.iter().all(|&it| !scene.stack(it).contains(&"take_cover")));
    });
}

#[test]
fn someone_who_is_cornered_by_a_gunman_cowers() {
    let dead_end = "way = [{ width = 3, points = [[-60, 0], [8, 0]] }]";
    on_five_seeds(dead_end, |scene| {
        let victim = scene.idler_at(at(5., 0.));
        let gunman = scene.player_at(Vec3::ZERO);
        scene.run(5);

        scene.command(json!({"command": "act", "agent": gunman, "action": "fired"}));
        scene.run(seconds(120));

        assert!(scene.exits(victim, "flee").len() < 15, "{:?}", scene.tasks(victim));
    });
}
