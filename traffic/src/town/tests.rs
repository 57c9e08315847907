//! Tests of what no command can provoke or show: a panic between steps, and what a change touches.

use std::sync::Arc;

use actix::Handler;
use glam::Vec3;
use townsfolk_content::{Draft, Restriction};
use townsfolk_messages::{
    AgentId, Cause, Generational, Tick,
    driving::Authority,
    fault,
    vehicle::{DriveCommand, DriveGoal},
};
use townsfolk_world::{World, lod::tier::Tier};

use crate::*;

const VEHICLES: u32 = 30;

/// The bundled town's roads, with vehicles that cruise.
struct Scene {
    traffic: Traffic,
    context: TrafficContext,
}

impl Scene {
    fn new() -> Self {
        Self::on(Draft::bundled())
    }

    fn on(draft: Draft) -> Self {
        let world = Arc::new(World::build(draft.finish().unwrap(), &[]).unwrap());
        let handling = world.settings.vehicle["car"];
        let context = TrafficContext { world, now: Tick(0), seed: 1, town: TownState::default() };
        let spec = Arc::new(VehicleSpec {
            model: "car".into(),
            name: None,
            game_tag: 0,
            is_unlocked: false,
            handling,
        });
        let cruise = Arc::new(DriveCommand {
            revision: 1,
            authority: Authority::Driver,
            goal: DriveGoal::Cruise,
            crew: townsfolk_messages::crew::Crew::new(Default::default(), None),
            ..DriveCommand::idle(handling.seats)
        });
        let mut traffic = Traffic::default();
        for id in (0..VEHICLES).map(|index| AgentId::from_parts(index, 1)) {
            let cause = Cause::default();
            let record = VehicleRecord::new(id, spec.clone(), VehicleOwner::Ambient, 1.0, cause);
            traffic.insert(record, VehiclePlacement::Anywhere { may_be_seen: true }, &context);
            traffic.set_drive_command(id, cruise.clone(), cause, &context);
        }
        let mut scene = Self { traffic, context };
        scene.run(600);
        scene.traffic.take_events();
        scene
    }

    fn run(&mut self, ticks: u32) {
        let mut worker = SectorContext::default();
        for _ in 0..ticks {
            self.context.now = self.context.now + 1;
            if let Some((inputs, mut due)) = self.traffic.begin_step(self.context.clone(), false) {
                due.iter_mut().for_each(|it| it.handle(StepSector(inputs.clone()), &mut worker));
                assert!(self.traffic.finish_step(inputs, due).is_empty());
            }
        }
    }

    fn position(&self, id: AgentId) -> Vec3 {
        self.traffic.get(id).unwrap().kinematics.position
    }

    /// Sets a speed limit on the lanes under a vehicle.
    fn restrict_round(&mut self, id: AgentId, speed_kmh: f32) {
        let centre = self.position(id);
        let corners = [[-3.0, -3.0], [3.0, -3.0], [3.0, 3.0], [-3.0, 3.0]];
        let outline = corners.map(|[x, y]| centre + Vec3::new(x, y, 0.0)).into();
        let zone = Restriction { outline, speed_kmh, when: None };
        self.traffic.restrict("zone".into(), Some(zone), &self.context);
    }

    /// Returns each vehicle's whole state, as text.
    fn states(&self) -> Vec<(AgentId, String)> {
        self.traffic.bodies().map(|it| (it.record.id, format!("{it:?}"))).collect()
    }
}

#[test]
fn a_panic_between_steps_restarts_one_vehicle_and_ends_its_grants() {
    let mut scene = Scene::new();
    let occupancy = &scene.traffic.roads.occupancy;
    let mut vehicles = occupancy.queues.iter().flat_map(|it| it.presences());
    let victim = vehicles.find(|it| it.live_claims != 0).unwrap().id;
    let start = scene.position(victim);

    scene.traffic.edit(victim, &scene.context, |_| fault::inject());
    assert_eq!(scene.traffic.unmatched_claims(), []);
    scene.run(1800);

    let events = scene.traffic.take_events();
    let failed = events.iter().filter(|it| matches!(it.2, TrafficEvent::Failed(_)));
    assert_eq!(failed.map(|it| it.0).collect::<Vec<_>>(), [victim]);
    assert_eq!(scene.traffic.unmatched_claims(), []);
    assert!(scene.position(victim).distance(start) > 10.0, "the vehicle has not driven on");
}

#[test]
fn a_speed_zone_changes_only_the_vehicles_on_and_before_its_lanes() {
    let mut scene = Scene::new();
    let (inside, _) = scene.states()[0];
    let revision = scene.traffic.road_conditions().revision();
    let before = scene.states();

    scene.restrict_round(inside, 10.0);

    let states = before.into_iter().zip(scene.states());
    let changed: Vec<_> = states.filter(|(old, new)| old != new).map(|it| it.0.0).collect();
    assert!(changed.contains(&inside) && changed.len() < VEHICLES as usize / 3, "{changed:?}");
    assert_eq!(scene.traffic.road_conditions().revision(), revision, "every route is checked");
}

#[test]
fn far_vehicles_ride_their_queues_through_most_beats() {
    let mut draft = Draft::default();
    let road = "road = [{ name = 'long', points = [[0, 0], [3000, 0]] }]";
    draft.add_toml("road", road).unwrap();
    let mut scene = Scene::on(draft);
    let steps = |scene: &Scene| -> u64 {
        scene.traffic.bodies().map(|it| it.record.status.preview.updates).sum()
    };
    let before = steps(&scene);
    let ticks = scene.context.world.clock.ticks(60.0);

    scene.run(ticks as u32);

    let beats = u64::from(VEHICLES) * ticks / scene.context.world.clock.ticks(sector::BEAT);
    let taken = steps(&scene) - before;
    assert!(scene.traffic.bodies().all(|it| it.record.tier > Tier::Mid));
    assert!((beats / 10..beats / 3).contains(&taken), "{taken} steps in {beats} beats");
}

#[test]
fn a_closure_changes_only_the_vehicles_on_and_before_its_lanes() {
    let mut scene = Scene::new();
    let (inside, _) = scene.states()[0];
    let before = scene.states();

    scene.restrict_round(inside, 0.0);

    let states = before.into_iter().zip(scene.states());
    let changed: Vec<_> = states.filter(|(old, new)| old != new).map(|it| it.0.0).collect();
    assert!(changed.contains(&inside) && changed.len() < VEHICLES as usize / 3, "{changed:?}");
    let conditions = scene.traffic.road_conditions();
    let areas = scene.traffic.network().unwrap().edges.all.iter().map(|it| it.area);
    let is_closed = |area| conditions.closures_in([area].into_iter().collect()) != 0;
    assert!(areas.clone().any(is_closed) && !areas.clone().all(is_closed));
}
