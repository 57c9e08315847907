//! Tests of the plugin, in an app with no window.

use std::time::Duration;

use bevy_app::{App, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use townsfolk::{
    AgentId, Command, EventKind, ObserverId, Spawn, Town, Vec3, VehicleSpawn, WorldBuilder, go_to,
};
use townsfolk_bevy::*;

/// The game's frames per second. That is four frames for each tick.
const RATE: u32 = 120;

/// A Bevy app with the plugin and a town.
struct Game(App);

impl Game {
    fn new() -> Self {
        let world = "population.behaviour = 'idle'
            area = [{ outline = [[-200, -30], [200, -30], [200, 30], [-200, 30]] }]
            road = [{ name = 'main', points = [[-200, 40], [200, 40]] }]";
        let world = WorldBuilder::new().toml(world).unwrap().build().unwrap();
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, TownsfolkPlugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / RATE))
            .insert_resource(Townsfolk::new(Town::builder(&world).lockstep().unwrap()));
        Self(app)
    }

    fn town(&mut self) -> Mut<'_, Townsfolk> {
        self.0.world_mut().resource_mut()
    }

    fn observe(&mut self, id: u32, x: f32) -> Entity {
        self.0
            .world_mut()
            .spawn((TownObserver::new(id).radius(50.0), Transform::from_xyz(x, 0.0, 0.0)))
            .id()
    }

    fn spawn(&mut self, x: f32, y: f32) -> AgentId {
        self.town().spawn(Spawn::at(Vec3::new(x, y, 0.0))).unwrap()
    }

    fn run(&mut self, frames: u32) -> Vec<TownEvent> {
        let frame = |_| {
            self.0.update();
            self.0.world_mut().resource_mut::<Messages<TownEvent>>().drain().collect::<Vec<_>>()
        };
        (0..frames).flat_map(frame).collect()
    }

    fn mirrored(&mut self) -> Vec<AgentId> {
        let mut all: Vec<_> =
            self.0.world_mut().query::<&Agent>().iter(self.0.world()).map(|it| it.0).collect();
        all.sort();
        all
    }

    fn transform(&mut self, agent: AgentId) -> Transform {
        let entity = self.town().entity(agent).unwrap();
        *self.0.world().get(entity).unwrap()
    }
}

#[test]
fn a_walker_moves_a_little_at_every_frame_and_faces_its_way() {
    let mut game = Game::new();
    game.observe(0, 0.0);
    let walker = game.spawn(5.0, -10.0);
    game.town().order(walker, go_to(Vec3::new(5.0, 20.0, 0.0))).unwrap();
    game.run(2 * RATE);

    let places: Vec<_> = (0..24).map(|_| (game.run(1), game.transform(walker)).1).collect();
    for pair in places.windows(2) {
        let speed = (pair[0].translation.z - pair[1].translation.z) * RATE as f32;
        assert!((0.8..2.0).contains(&speed), "north is -z, and it goes at {speed}");
    }
    assert!(
        places[0].forward().dot(Vec3::NEG_Z) > 0.99 && (places[0].translation.x - 5.0).abs() < 0.1
    );
}

#[test]
fn mirrors_come_and_go_with_the_observers_and_nobody_has_two() {
    let mut game = Game::new();
    let [west, middle, east] = [-70.0, 0.0, 70.0].map(|x| game.spawn(x, 0.0));
    let car =
        game.town().spawn_vehicle(VehicleSpawn::new("car", Vec3::new(40.0, 38.4, 0.0))).unwrap();
    game.observe(0, -35.0);
    game.run(20);
    assert_eq!(game.mirrored(), [west, middle]);

    let second = game.observe(1, 35.0);
    game.run(20);
    assert_eq!(game.mirrored(), [west, middle, east, car]);

    game.0.world_mut().despawn(second);
    game.town().send(Command::Despawn { agent: west.into() }).unwrap();
    game.run(20);
    assert_eq!(
        (game.mirrored(), game.town().frame().observer(ObserverId(1))),
        (vec![middle], None)
    );
}

#[test]
fn a_shot_goes_in_as_a_message_and_the_reaction_comes_out_with_its_entity() {
    let mut game = Game::new();
    game.observe(0, 0.0);
    let bystander = game.spawn(5.0, 0.0);
    game.run(20);

    game.0.world_mut().write_message(TownCommand(Command::stimulus("gunshot", Vec3::ZERO)));
    let events = game.run(20);

    let fright = events
        .iter()
        .find(|it| matches!(it.event.kind, EventKind::TaskStarted { task: "fear", .. }))
        .unwrap();
    assert_eq!(fright.entity, game.town().entity(bystander));
    assert_eq!(
        game.0.world().get::<Townsperson>(fright.entity.unwrap()).unwrap().0.tasks[0].name,
        "fear"
    );

    game.0.world_mut().write_message(TownCommand(Command::stimulus("laser", Vec3::ZERO)));
    game.run(1);
    let errors: Vec<_> = game.0.world_mut().resource_mut::<Messages<TownError>>().drain().collect();
    assert!(errors[0].0.to_string().contains("laser"));
}

#[test]
fn a_hosted_body_is_reported_and_has_no_mirror() {
    let mut game = Game::new();
    let player = game.town().spawn(Spawn::at(Vec3::ZERO).player()).unwrap();
    let at = Transform::from_xyz(3.0, 0.0, -4.0).looking_to(Vec3::NEG_X, Vec3::Y);
    game.0.world_mut().spawn((HostedBody(player), TownObserver::default(), at));
    game.run(20);

    let pose = game.town().frame().person(player).unwrap().pose;
    assert!(
        pose.position.abs_diff_eq(Vec3::new(3.0, 4.0, 0.0), 1e-3) && pose.heading.cos() < -0.99,
        "{pose:?}"
    );
    assert_eq!(game.mirrored(), []);
}

#[test]
fn a_loaded_town_takes_the_place_of_the_last_and_the_origin_can_shift() {
    let mut game = Game::new();
    game.observe(0, 0.0);
    let early = game.spawn(5.0, 0.0);
    game.run(20);
    let save = game.town().save().unwrap();
    game.spawn(-5.0, 0.0);
    game.run(20);

    let loaded = Town::builder(game.town().world()).load(&save).lockstep().unwrap();
    game.0.insert_resource(Townsfolk::new(loaded));
    game.town().set_origin(Vec3::X * 2.0);
    game.run(20);
    assert_eq!((game.mirrored(), game.transform(early).translation.x), (vec![early], 3.0));

    game.0.world_mut().remove_resource::<Townsfolk>();
    game.run(1);
    assert_eq!(game.mirrored(), []);
}

#[test]
fn a_hosted_vehicle_gets_the_controls_of_its_driver_until_it_has_none() {
    let mut game = Game::new();
    let car = game
        .town()
        .spawn_vehicle(VehicleSpawn::new("car", Vec3::new(0.0, 38.4, 0.0)).hosted())
        .unwrap();
    let at = Transform::from_xyz(0.0, 0.0, -38.4).looking_to(Vec3::X, Vec3::Y);
    let entity = game
        .0
        .world_mut()
        .spawn((HostedBody(car), TownControls::default(), TownObserver::default(), at))
        .id();
    let throttle = |game: &Game| {
        game.0.world().get::<TownControls>(entity).unwrap().request().map(|it| it.controls.throttle)
    };

    game.town().order(car, townsfolk::tasks::drive().to(Vec3::new(150.0, 38.4, 0.0))).unwrap();
    game.run(RATE);
    assert!(throttle(&game) > Some(0.0));

    game.town().send(Command::cancel(car)).unwrap();
    game.run(20);
    assert_eq!(throttle(&game), None);
}
