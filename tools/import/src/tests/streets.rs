//! Tests of importing OpenStreetMap streets.

use townsfolk::layout::Control;

use super::{
    assert_refused,
    test_map::{TestMap, block},
};
use crate::geometry::segments;

fn street(tags: &str) -> TestMap {
    let spur = TestMap::default().way(&[(0, 0), (0, -50)], "highway=footway");
    spur.way(&[(0, 0), (200, 0)], tags)
}

fn crossroads() -> TestMap {
    let arms = [[(-90, 0), (-10, 0)], [(90, 0), (50, 0)], [(0, 90), (0, 50)], [(0, -90), (0, -50)]];
    let add = |map: TestMap, [far, near]: [_; 2]| map.way(&[far, near, (0, 0)], "highway=tertiary");
    arms.into_iter().fold(TestMap::default(), add)
}

#[test]
fn a_street_has_its_lanes_speed_parking_and_pavements() {
    let imported = street(
        "highway=primary lanes=3 lanes:backward=2 maxspeed=20mph sidewalk=left parking:right=lane",
    )
    .import();
    let road = imported.road(2);
    assert_eq!((road.lanes, road.speed_kmh), (Some([1, 2]), Some(32.0)));
    assert_eq!((road.pavements, road.parking), (Some([2.0, 0.0]), Some([false, true])));
    assert_eq!(street("highway=service oneway=-1").import().road(2).lanes, Some([0, 1]));
}

#[test]
fn a_pavement_is_implied_only_on_the_side_that_has_no_footway() {
    let imported =
        street("highway=residential").way(&[(0, 0), (0, 6), (200, 6)], "highway=footway").import();
    assert_eq!(imported.road(2).pavements, Some([0.0, 2.0]));
}

#[test]
fn nobody_walks_on_motorways_or_in_road_tunnels() {
    for tags in ["highway=motorway", "highway=primary tunnel=yes", "highway=primary foot=no"] {
        let imported = street(tags).import();
        assert_eq!(
            (imported.road(2).walking_cost, imported.road(2).pavements),
            (Some(0.0), Some([0.0; 2]))
        );
    }
}

#[test]
fn a_signal_belongs_to_the_junction_ahead_and_a_far_one_to_its_crossing() {
    let map = crossroads().node((-10, 0), "highway=traffic_signals");
    let imported = map.node((50, 0), "highway=traffic_signals crossing=traffic_signals").import();
    let ([junction], [crossing]) =
        (&imported.layout().junction[..], &imported.layout().crossing[..])
    else {
        panic!("{}", imported.0.summary)
    };
    assert!(
        junction.control == Control::Signals && junction.at.distance(imported.at((0, 0))) < 0.1
    );
    assert!(crossing.signals && crossing.at.distance(imported.at((50, 0))) < 0.1);
}

#[test]
fn turns_are_banned_by_way_of_a_node_or_of_a_way_that_leads_nowhere_else() {
    let map = crossroads().way(&[(90, 0), (90, 40)], "highway=tertiary");
    let map = map.relation(
        &[("from", 1), ("to", 3)],
        Some((0, 0)),
        "type=restriction restriction=only_left_turn",
    );
    let map = map.relation(
        &[("from", 4), ("via", 2), ("to", 5)],
        None,
        "type=restriction restriction=no_left_turn",
    );
    let imported = map
        .relation(
            &[("from", 4), ("to", 99)],
            Some((0, 0)),
            "type=restriction restriction=no_u_turn",
        )
        .import();
    let turns: Vec<_> =
        imported.layout().turn.iter().map(|it| (&*it.from, &*it.to, it.only)).collect();
    assert_eq!(turns, [("way-1", "way-3", true), ("way-4", "way-2", false)]);
}

#[test]
fn the_driving_side_follows_roundabouts_and_dual_carriageways() {
    let note = |map: TestMap| map.import().0.summary.notes[0].clone();
    let mut ring = block([0, 0, 30, 30]);
    assert!(
        note(TestMap::default().way(&ring, "highway=primary junction=roundabout"))
            .contains("right, judging")
    );
    ring.reverse();
    assert!(
        note(TestMap::default().way(&ring, "highway=primary junction=roundabout")).contains("left")
    );
    let dual = [(0, 12), (400, 12), (400, 0), (0, 0)];
    assert!(
        note(TestMap::default().way(&dual, "highway=primary oneway=yes name=A")).contains("left")
    );
}

#[test]
fn a_bridge_clears_the_street_below_by_gentle_ramps_and_a_tunnel_dives_under_it() {
    for (tag, height) in [("bridge=yes", 5.0), ("tunnel=yes", -5.0)] {
        let map = TestMap::default().way(&[(0, -15), (0, 15)], &format!("highway=primary {tag}"));
        let map = map.way(&[(0, 15), (0, 100), (100, 0)], "highway=primary");
        let imported =
            map.way(&[(0, -15), (0, -100), (-100, 0), (100, 0)], "highway=primary").import();
        assert!(imported.road(1).points.iter().all(|point| point.z == height));
        assert_eq!(imported.road(3).points.last().unwrap().z, 0.0);
        let mut all = imported.layout().road.iter().flat_map(|road| segments(&road.points));
        assert!(all.all(|it| (it.1.z - it.0.z).abs() <= it.length() * 0.125));
    }
}

#[test]
fn a_clipped_way_keeps_its_runs_and_an_island_is_left_out() {
    let map = TestMap::default()
        .way(&[(0, 0), (300, 0), (300, 50), (300, 99), (0, 99), (0, 0)], "highway=residential");
    let imported =
        map.without_node((300, 50)).way(&[(50, 50), (55, 50)], "highway=footway").import();
    let names: Vec<_> = imported.layout().road.iter().map(|road| &road.name).collect();
    assert_eq!(names, ["way-1", "way-1-2"]);
    assert!(
        imported.layout().way.is_empty()
            && imported.0.summary.left_out.of("ways that join nothing") > 0.0
    );
}

#[test]
fn far_members_of_a_route_are_dropped_and_a_map_that_is_too_wide_is_refused() {
    let far: Vec<_> = (0..9).map(|step| (90_000 + step * 500, 0)).collect();
    let map = street("highway=residential").way(&far, "highway=primary");
    assert_refused(map.xml(), "over 31 km");
    let imported = map.relation(&[("", 3)], None, "type=route").import();
    assert!(imported.layout().road.len() == 1 && imported.at((0, 0)).length() < 300.0);
}

#[test]
fn a_bus_route_becomes_a_line_that_buses_serve_unless_another_covers_it() {
    let stops = [(40, -6), (100, -6), (160, -6)];
    let map = stops
        .iter()
        .fold(street("highway=primary sidewalk=both"), |map, &at| map.node(at, "highway=bus_stop"));
    let imported = map
        .route(&stops[1..], "type=route route=bus ref=8")
        .route(&stops, "type=route route=bus ref=7/A interval=00:02")
        .route(&[stops[0], (9000, 0)], "type=route route=bus")
        .route(&[stops[2], stops[0]], "type=route route=tram")
        .import();
    let summary = &imported.0.summary;
    assert_eq!(summary.made.of("bus lines, each in one direction"), 1.0);
    assert_eq!(summary.left_out.of("bus routes that repeat a stretch of another"), 1.0);

    let world = imported.0.world.clone().people(0).vehicles(1).build().unwrap();
    let mut town = townsfolk::Town::builder(&world).lockstep().unwrap();
    town.step(world.ticks(130.0)).unwrap();
    let spawned = town
        .drain_events()
        .into_iter()
        .filter(|it| matches!(it.kind, townsfolk::EventKind::Spawned { reason: "dispatched", .. }));
    assert_eq!(spawned.count(), 2);
    assert!(town.frame().vehicles().any(|it| it.bus_line.as_deref() == Some("7A-1")));
}
