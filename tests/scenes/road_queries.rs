//! What a game can ask of the roads: the nearest lane, a lane's neighbours, and a route.

use std::f32::consts::PI;

use townsfolk::{
    layout::{Side, Turn},
    roads::{LaneId, Roads, Route},
    *,
};

use crate::{
    scene::{ARRIVED, Scene, at, seconds},
    street_scene::drive_to,
};

/// The metres from a street's centre line to the middle of its lanes.
const LANE: f32 = 1.6;

/// Two blocks of 200 m side by side. The street between them is one-way, to the north.
const TWO_BLOCKS: &str = "road = [
    { name = 'south', smooth = false, points = [[-200, 0], [0, 0], [200, 0]] },
    { name = 'north', smooth = false, points = [[-200, 200], [0, 200], [200, 200]] },
    { name = 'west', points = [[-200, 0], [-200, 200]] },
    { name = 'east', points = [[200, 0], [200, 200]] },
    { name = 'middle', profile = 'one_way', points = [[0, 0], [0, 200]] },
]\n";

/// An avenue with two lanes each way, and a street that leaves it to the north.
const AVENUE: &str = "road = [
    { name = 'avenue', profile = 'avenue', points = [[-200, 0], [0, 0], [200, 0]] },
    { name = 'side', points = [[0, 0], [0, 200]] },
]\n";

fn content(text: &str) -> WorldBuilder {
    WorldBuilder::new().toml(text).unwrap()
}

fn built(text: &str) -> World {
    content(text).build().unwrap()
}

fn lane_at(roads: Roads, position: Vec3) -> LaneId {
    roads.nearest_lane(position, None).unwrap().unwrap().lane
}

/// Finds a route, and checks that its lanes join up and that its line runs forwards along them.
#[track_caller]
fn route(roads: Roads, from: Vec3, to: Vec3) -> Route {
    let route = roads.route(from, to).unwrap().expect("a route");
    for pair in route.lanes.windows(2) {
        let around = roads.neighbours(pair[0]).unwrap();
        let is_beside = [around.left, around.right].contains(&Some(pair[1]));
        assert!(is_beside || around.successors.contains(&pair[1]), "{route:?}");
    }
    let mut length = 0.0;
    for leg in route.points.windows(2).filter(|leg| leg[0] != leg[1]) {
        let heading = (leg[1] - leg[0]).truncate().to_angle();
        let under = roads.nearest_lane(leg[0].midpoint(leg[1]), Some(heading)).unwrap().unwrap();
        assert!(under.distance < LANE + 0.1, "{leg:?} of {route:?}");
        length += leg[0].distance(leg[1]);
    }
    assert!((route.length - length).abs() < 0.01, "{route:?}");
    route
}

#[track_caller]
fn assert_about(found: f32, expected: f32, within: f32) {
    assert!((found - expected).abs() <= within, "{found} is not about {expected}");
}

fn restrict(scene: &mut Scene, middle: Vec3, speed_kmh: f32) {
    let corners = [(-5., -5.), (5., -5.), (5., 5.), (-5., 5.)].map(|(x, y)| middle + at(x, y));
    scene.send(Command::Restrict { name: "works".into(), outline: corners.into(), speed_kmh });
    scene.run(1);
}

#[test]
fn the_nearest_lane_is_found_from_any_distance_and_for_a_heading() {
    let world = built(TWO_BLOCKS);
    let nearest =
        |position, heading| world.roads().nearest_lane(position, heading).unwrap().unwrap();

    let eastbound = nearest(at(-100., -4.), None);
    assert!(eastbound.position.distance(at(-100., -LANE)) < 0.001);
    assert_about(eastbound.heading, 0.0, 0.001);
    assert_about(eastbound.offset, 2.4, 0.001);
    let start = world.roads().lane(eastbound.lane).unwrap().points[0];
    assert_about(eastbound.along, -100.0 - start.x, 0.001);

    let westbound = nearest(at(-100., -4.), Some(PI));
    assert!(westbound.position.distance(at(-100., LANE)) < 0.001);
    assert_about(westbound.offset, -5.6, 0.001);

    let from_afar = nearest(at(-100., -5000.), None);
    assert_eq!(from_afar.lane, eastbound.lane);
    assert_about(from_afar.distance, 5000.0 - LANE, 0.01);
}

#[test]
fn a_position_on_a_bridge_finds_the_bridge_and_not_the_road_below() {
    let world = built(
        "road = [{ name = 'below', points = [[-90, 0], [90, 0]] },
        { name = 'bridge', points = [[0, -90, 8], [0, 90, 8]] }]",
    );
    let height =
        |z| world.roads().nearest_lane(Vec3::new(1.0, 1.0, z), None).unwrap().unwrap().position.z;

    assert_eq!([0.5, 7.5].map(height), [0.0, 8.0]);
}

#[test]
fn a_world_without_roads_has_no_answers_and_an_unsound_position_is_an_error() {
    let world = built("way = [{ width = 2, points = [[0, 0], [9, 0]] }]");
    let roads = world.roads();

    assert_eq!(roads.nearest_lane(Vec3::ZERO, None), Ok(None));
    assert_eq!(roads.route(Vec3::ZERO, Vec3::X), Ok(None));
    assert_eq!(roads.neighbours(LaneId::from_bits(0)), None);
    for error in [
        roads.nearest_lane(Vec3::NAN, None).unwrap_err(),
        roads.nearest_lane(Vec3::ZERO, Some(f32::NAN)).unwrap_err(),
        roads.route(Vec3::ZERO, Vec3::INFINITY).unwrap_err(),
    ] {
        assert!(matches!(error, Error::Invalid(_)), "{error}");
    }
}

#[test]
fn a_lanes_left_and_right_are_its_drivers_on_either_side_of_the_road() {
    for (side, north) in [(Side::Right, -1.0), (Side::Left, 1.0)] {
        let world = content(AVENUE).drive_on(side).build().unwrap();
        let roads = world.roads();
        let [kerb, inner, oncoming] =
            [3.0, 1.0, -1.0].map(|lanes| lane_at(roads, at(-100., north * lanes * LANE)));
        let [of_kerb, of_inner] = [kerb, inner].map(|it| roads.neighbours(it).unwrap());

        let mut found = [[of_kerb.left, of_kerb.right], [of_inner.left, of_inner.right]];
        if side == Side::Left {
            found.iter_mut().for_each(|it| it.reverse());
        }
        assert_eq!(found, [[Some(inner), None], [None, Some(kerb)]], "{side:?}");
        assert_eq!([of_kerb.oncoming, of_inner.oncoming], [Some(oncoming); 2]);
    }
}

#[test]
fn successors_lead_through_the_junction_and_a_one_way_street_has_no_oncoming_lane() {
    let world = built(TWO_BLOCKS);
    let roads = world.roads();
    let [eastbound, one_way] = [at(-100., -LANE), at(0., 100.)].map(|it| lane_at(roads, it));

    let successors = roads.neighbours(eastbound).unwrap().successors;
    let is_left = |id: &&LaneId| roads.lane(**id).unwrap().turn == Some(Turn::Left);
    let turn = roads.neighbours(*successors.iter().find(is_left).unwrap()).unwrap();

    assert_eq!(successors.len(), 2);
    assert_eq!((turn.predecessors, turn.successors), (vec![eastbound], vec![one_way]));
    assert_eq!(roads.neighbours(one_way).unwrap().oncoming, None);
}

#[test]
fn a_lane_keeps_its_id_when_other_roads_come_and_go_and_a_changed_one_is_not_found() {
    let layout = |text| content(text).contents().clone();
    let base = built("road = [{ name = 'far', points = [[-100, -300], [100, -300]] }]");
    let first = base
        .with_chunk("a", layout("road = [{ name = 'gone', points = [[-99, 500], [100, 500]] }]"));
    let before = first.unwrap().with_chunk("b", layout(TWO_BLOCKS)).unwrap();
    let side_street = layout("road = [{ name = 'spur', points = [[200, 0], [200, -100]] }]");
    let after = before.without_chunk("a").unwrap().with_chunk("c", side_street).unwrap();
    let [kept, removed, shortened] =
        [at(0., 100.), at(0., 499.), at(201., 100.)].map(|it| lane_at(before.roads(), it));

    let [old, new] = [&before, &after].map(|world| world.roads().lane(kept).unwrap());
    assert!(old.points == new.points && old.index != new.index);
    assert!(after.roads().lane(removed).is_none() && after.roads().neighbours(removed).is_none());
    assert_ne!(lane_at(after.roads(), at(201., 100.)), shortened);
    assert!(after.roads().lane(shortened).is_none());
}

#[test]
fn every_lane_has_an_id_of_its_own_even_where_two_lie_on_each_other() {
    let doubled = "lane = [
        { name = 'a', points = [[-50, 0], [0, 0]], next = ['c'] },
        { name = 'b', points = [[-50, 0], [0, 0]], next = ['c'] },
        { name = 'c', points = [[5, 0], [50, 0]] }]
        way = [{ width = 2, points = [[0, 9], [9, 9]] }]";
    for world in [World::bundled(), built(doubled)] {
        for lane in world.roads().lanes() {
            assert_eq!(world.roads().lane(lane.id).unwrap().index, lane.index);
        }
    }
}

#[test]
fn a_route_along_one_lane_is_that_stretch_and_one_to_a_place_behind_goes_round() {
    let world = built(TWO_BLOCKS);
    let [behind, ahead] = [-150., -50.].map(|x| at(x, -LANE));

    let onward = route(world.roads(), behind, ahead);
    assert_eq!(onward.lanes, [lane_at(world.roads(), ahead)]);
    assert_about(onward.length, 100.0, 0.001);

    let round = route(world.roads(), ahead, behind);
    assert_about(round.length, 700.0, 20.0);
    assert!(round.points[0].distance(ahead) + round.points.last().unwrap().distance(behind) < 0.01);

    let nowhere = route(world.roads(), ahead, ahead);
    assert_eq!((nowhere.length, nowhere.seconds), (0.0, 0.0));
}

#[test]
fn a_route_keeps_to_one_way_streets_and_from_a_centre_line_sets_off_either_way() {
    let world = built(TWO_BLOCKS);
    let [south, north] = [at(-50., 0.), at(-50., 200.)];
    let one_way = lane_at(world.roads(), at(0., 100.));

    let [up, down] =
        [[south, north], [north, south]].map(|[from, to]| route(world.roads(), from, to));

    assert!(up.lanes.contains(&one_way) && !down.lanes.contains(&one_way));
    assert_about(up.length, 300.0, 15.0);
    assert_about(down.length, 500.0, 15.0);
}

#[test]
fn a_route_makes_no_turn_that_is_banned() {
    let ban = "turn = [{ from = 'middle', to = 'north', at = [0, 200] }]";
    let onward = "road = [{ name = 'onward', points = [[0, 200], [0, 300]] }]";
    let length = |rules: &str| {
        let world = content(TWO_BLOCKS).toml(onward).unwrap().toml(rules).unwrap().build().unwrap();
        route(world.roads(), at(0., 100.), at(-50., 200. + LANE)).length
    };

    assert_about(length(""), 150.0, 10.0);
    // The route goes straight on, and turns round at the dead end.
    assert_about(length(ban), 350.0, 25.0);
}

#[test]
fn a_route_changes_into_the_lane_that_its_turn_leaves_from() {
    let world = built(AVENUE);
    let roads = world.roads();
    let [kerb, inner] = [3.0, 1.0].map(|lanes| lane_at(roads, at(-150., -lanes * LANE)));

    let left_turn = route(roads, at(-150., -3.0 * LANE), at(LANE, 100.));
    assert_eq!((&left_turn.lanes[..2], left_turn.lanes.len()), (&[kerb, inner][..], 4));
    assert_about(left_turn.length, 250.0, 10.0);

    let backwards = route(roads, at(-100., -3.0 * LANE), at(-150., -LANE));
    assert!(backwards.length > 400.0, "{backwards:?}");
}

#[test]
fn a_route_may_begin_and_end_inside_a_junction() {
    let world = built(TWO_BLOCKS);
    let [from, to] = [at(-1., -LANE), at(0., 198.)];

    let route = route(world.roads(), from, to);

    assert!(
        route.points[0].distance(from) < 0.3 && route.points.last().unwrap().distance(to) < 1.5
    );
    assert!(world.roads().lane(route.lanes[0]).unwrap().turn.is_some());
}

#[test]
fn every_pair_of_places_in_the_bundled_town_has_a_sound_route() {
    let world = World::bundled();
    let roads = world.roads();
    let middles =
        roads.lanes().filter(|it| it.is_connected).map(|it| it.points[0].midpoint(it.points[1]));
    let middles: Vec<_> = middles.step_by(7).collect();
    assert!(middles.len() > 10);

    for (&from, &to) in middles.iter().flat_map(|from| middles.iter().map(move |to| (from, to))) {
        let route = route(roads, from, to);
        assert!(route.points[0].distance(from) + route.points.last().unwrap().distance(to) < 0.6);
    }
}

#[test]
fn roads_that_do_not_meet_have_no_route() {
    let world = built(
        "road = [{ name = 'south', points = [[0, 0], [90, 0]] },
        { name = 'north', points = [[0, 90], [90, 90]] }]",
    );

    assert_eq!(world.roads().route(at(40., 0.), at(40., 90.)), Ok(None));
}

#[test]
fn a_frames_route_goes_round_a_closure_and_slows_for_a_speed_zone() {
    let mut scene = Scene::from_toml(TWO_BLOCKS, false);
    let trip = |frame: &Frame| route(frame.roads(), at(-50., 0.), at(-50., 200.));
    let at_first = scene.frame();

    restrict(&mut scene, at(0., 100.), 0.0);
    assert_about(trip(&scene.frame()).length, 500.0, 15.0);
    let to_closed_street = route(scene.frame().roads(), at(-50., 0.), at(0., 20.));
    assert!(to_closed_street.points.last().unwrap().y < 15.0, "it ends on an open lane");

    restrict(&mut scene, at(0., 100.), 30.0);
    let [slowed, free] = [&scene.frame(), &at_first].map(trip);
    assert_eq!(slowed.lanes, free.lanes, "an earlier frame does not change");
    assert_about(slowed.seconds - free.seconds, 5.0, 1.5);
}

#[test]
fn a_car_takes_the_route_that_was_found_in_about_its_time() {
    let mut scene = Scene::from_toml(TWO_BLOCKS, true);
    let [from, to] = [at(-150., -LANE), at(100., 200. - LANE)];
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", from));
    let route = route(scene.frame().roads(), from, to);
    let order = scene.order(car, drive_to(to, "stop"));

    let start = scene.frame().seconds();
    while scene.results(order).is_empty() {
        scene.run(seconds(1));
        let frame = scene.frame();
        let position = frame.vehicle(car).unwrap().pose.position;
        let is_on = |leg: &[Vec3]| {
            let detour = position.distance(leg[0]) + position.distance(leg[1]);
            detour < leg[0].distance(leg[1]) + 2.0
        };
        assert!(route.points.windows(2).any(is_on) && frame.seconds() < 120.0, "{position}");
    }

    assert_eq!(scene.results(order), [ARRIVED]);
    assert_about((scene.frame().seconds() - start) as f32, route.seconds, 0.2 * route.seconds);
}
