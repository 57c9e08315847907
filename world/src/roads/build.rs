//! Runs the stages that turn a layout's roads into the lane graph.

use std::sync::Arc;

use townsfolk_content::{Layout, ObstacleDef, Settings, geometry};

use super::{
    Roads, components,
    faults::RoadFaults,
    lanes::{connectors, explicit_lanes, road_lanes},
    plan::{
        RoadPlan, approaches::Approaches, crossing_sites::CrossingSites,
        junction_groups::JunctionGroups, network::RoadNetwork, overrides::JunctionOverrides,
        turn_rules::TurnRules, via_turns::ViaTurns,
    },
    right_of_way::{conflicts, control, signals},
    walkways::{crossings, pavements::PavementBuilder},
};

/// Vehicles ignore an obstacle that is more than this many metres across, so a road that is drawn
/// through such an obstacle is open.
const LARGEST_OBJECT: f32 = 30.0;

/// Builds the lanes, junctions, crossings and pavements of a layout, and collects its faults. It
/// stops early if one of the `earlier` networks was derived from the same things.
pub fn build_roads(layout: &Layout, settings: &Settings, earlier: &[&Arc<Roads>]) -> Arc<Roads> {
    let mut roads = Roads::default();
    let mut faults = RoadFaults::new(layout);
    faults.check_roads(settings);

    // Decide where the junctions and the crossings are.
    let network = RoadNetwork::build(&layout.road, settings, &mut faults);
    let mut groups = JunctionGroups::gather(&network);
    let via_turns = ViaTurns::find(layout, &network, &mut groups, &mut faults);
    groups.renumber_and_fit_arms(&network);
    road_lanes::add_junctions(&mut roads, &network, &groups);
    explicit_lanes::add_explicit_lanes(&mut roads, layout, settings, &mut faults);
    let overrides = JunctionOverrides::find(layout, &roads, &network, &groups, &mut faults);
    let sites = CrossingSites::find(layout, &network, &groups, &overrides, &mut faults);
    let plan = RoadPlan { network: &network, groups: &groups, sites: &sites };

    // The layout's ways matter only where they cross a road.
    roads.fingerprint = crate::fingerprint_of(&(
        (&layout.road, &layout.lane, &layout.junction, &layout.turn, &layout.crossing),
        (settings.world.drive_on, &settings.profile, &settings.signals),
        sites.way_crossings(),
    ));
    if let Some(&same) = earlier.iter().find(|it| it.fingerprint == roads.fingerprint) {
        return same.clone();
    }

    // Lay out what vehicles drive on.
    let lanes = road_lanes::add_lanes(&mut roads, &plan);
    let turn_rules = TurnRules::find(layout, via_turns, &plan, &mut faults);
    let approaches = Approaches::find(layout, &network, &mut faults);
    connectors::add_connectors(&mut roads, &plan, &lanes, &turn_rules, &approaches);

    // Lay out what people walk on.
    let mut pavements = PavementBuilder::new(&plan);
    pavements.add_pavements();
    roads.carriageways = pavements.add_carriageways(layout, settings);
    let (ways, driveways) = pavements.into_ways_and_driveways();
    Arc::make_mut(&mut roads.walkways).way = ways;
    crossings::add_crossings(&mut roads, &plan, &lanes, &driveways);

    add_right_of_way(&mut roads, &overrides, settings, &mut faults);
    components::mark_connected(&mut roads);
    faults.check_lanes(&roads);
    roads.faults = faults.into_sorted_faults();
    Arc::new(roads)
}

/// Decides for each junction who gives way, who stops, and what its lights show.
fn add_right_of_way(
    roads: &mut Roads,
    overrides: &JunctionOverrides,
    settings: &Settings,
    faults: &mut RoadFaults,
) {
    for junction in 0..roads.junctions.len() {
        control::set_control(roads, junction, overrides.control(junction));
        conflicts::add_conflicts(roads, junction, settings, faults);
        control::mark_stops(roads, junction);
        overrides.change_conflicts(junction, roads, faults);
        overrides.set_phases(junction, roads, faults);
        signals::add_signals(roads, junction, settings);
    }
}

/// Whether vehicles must avoid an obstacle that stands in a lane. Walls and water do not count,
/// because maps draw them on top of the roads that run along or across them.
pub(crate) fn blocks_vehicles(obstacle: &ObstacleDef) -> bool {
    let [low, high] =
        geometry::bounds(obstacle.outline.iter().map(|corner| corner.truncate()), 0.0);
    obstacle.solid
        && obstacle.height > 0.0
        && obstacle.thickness.is_none()
        && (high - low).max_element() <= LARGEST_OBJECT
}
