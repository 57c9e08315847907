//! Walk and drive through Millbrook, or the world that is given as an argument, with the arrow keys or WASD.
//! E takes a car or leaves it, H hides, and the space bar fires a shot. The window's title shows what the police think of that.

use bevy::{core_pipeline::tonemapping::Tonemapping, prelude::*};
use townsfolk_bevy::{
    townsfolk::{self, AgentId, Alertness, EventKind, Posture, Space, Spawn, Town, WorldBuilder},
    *,
};

/// Where the player starts in Millbrook, in the town's axes.
const MILLBROOK_START: Vec3 = Vec3::new(-30.0, 59.5, 0.0);
/// The player's speed, in metres per second.
const PACE: f32 = 5.0;
/// The top speed of the player's car, in metres per second.
const TOP_SPEED: f32 = 22.0;
/// The player can take a car from within this many metres.
const REACH: f32 = 5.0;
/// The camera's offset from the player, in metres.
const CAMERA: Vec3 = Vec3::new(0.0, 42.0, 10.0);

/// The player's agent. The player's entity stands for the car instead, while the player drives one.
#[derive(Resource)]
struct Player {
    agent: AgentId,
    /// The car's speed, in metres per second.
    speed: f32,
    is_hiding: bool,
    /// The last news of the player's wanted level.
    news: String,
}

/// The content that the town is drawn from.
#[derive(Resource)]
struct Scenery(WorldBuilder);

/// The meshes and materials that people and vehicles are drawn with.
#[derive(Resource)]
struct Wardrobe {
    person: Handle<Mesh>,
    cube: Handle<Mesh>,
    calm: Handle<StandardMaterial>,
    alarmed: Handle<StandardMaterial>,
    officer: Handle<StandardMaterial>,
    wreck: Handle<StandardMaterial>,
    paints: [Handle<StandardMaterial>; 3],
}

fn main() -> Result<(), townsfolk::Error> {
    let path = std::env::args().nth(1);
    let content = path.as_ref().map_or_else(|| Ok(WorldBuilder::bundled()), WorldBuilder::open)?;
    let world = content.clone().build()?;
    let near = if path.is_some() { world.busiest_place() } else { MILLBROOK_START };
    let start = world.roads().nearest_lane(near, None)?.map_or(near, |lane| lane.position);
    let mut town = Town::builder(&world).background()?;
    town.spawn_vehicle(townsfolk::VehicleSpawn::new("car", start))?;
    let start = start.move_towards(near, REACH / 2.0);
    let player = town.spawn(Spawn::at(start).player())?;
    let mut app = App::new();
    app.add_plugins((DefaultPlugins, TownsfolkPlugin))
        .insert_resource(Townsfolk::new(town))
        .insert_resource(Player {
            agent: player,
            speed: 0.0,
            is_hiding: false,
            news: "Not wanted".into(),
        })
        .insert_resource(Scenery(content))
        .insert_resource(GlobalAmbientLight { brightness: 500.0, ..default() })
        .add_systems(Startup, (build_the_town, fill_the_wardrobe))
        .add_systems(
            Update,
            (steer, act, follow_events, show_status, dress_people, dress_vehicles),
        );
    app.world_mut().spawn((
        HostedBody(player),
        TownObserver::default(),
        Transform::from_translation(Space::BEVY.position(start)),
    ));
    app.run();
    Ok(())
}

fn build_the_town(
    mut commands: Commands,
    (town, scenery): (Res<Townsfolk>, Res<Scenery>),
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let cube = meshes.add(Cuboid::default());
    let [grass, asphalt, paving, plaster] =
        [[118, 150, 96], [78, 80, 86], [190, 182, 166], [226, 204, 170]]
            .map(|[red, green, blue]| materials.add(Color::srgb_u8(red, green, blue)));
    // Spawns a box along a line in the town, with its top `top` metres above the line.
    let mut lay = |line: [Vec3; 2], width: f32, top: f32, material: &Handle<StandardMaterial>| {
        let [from, to] = line.map(|end| Space::BEVY.position(end));
        let depth = top.max(0.1);
        let shape = Transform::from_translation(from.midpoint(to) + Vec3::Y * (top - depth / 2.0))
            .looking_to(to - from, Vec3::Y)
            .with_scale(Vec3::new(width, depth, from.distance(to)));
        commands.spawn((Mesh3d(cube.clone()), MeshMaterial3d(material.clone()), shape));
    };
    lay([Vec3::X * -4000.0, Vec3::X * 4000.0], 8000.0, -0.06, &grass);
    let roads = town.world().roads();
    let streets = roads.carriageways().map(|(points, width)| (points, width, 0.0, &asphalt));
    let content = &scenery.0;
    let ways = roads.ways().iter().chain(&content.contents().way);
    for (points, width, top, material) in
        streets.chain(ways.map(|way| (&way.points[..], way.width, -0.02, &paving)))
    {
        points.windows(2).for_each(|ends| lay([ends[0], ends[1]], width, top, material));
    }
    let layout = content.contents();
    let squares =
        layout.area.iter().filter(|it| it.cost <= 1.0).map(|it| (&it.outline, -0.04, &paving));
    let houses = layout.building.iter().map(|it| (&it.outline, it.height, &plaster));
    for (outline, top, material) in squares.chain(houses) {
        let [low, high] =
            [Vec3::min, Vec3::max].map(|pick| outline.iter().copied().fold(outline[0], pick));
        let middle = low.midpoint(high);
        lay([middle.with_x(low.x), middle.with_x(high.x)], high.y - low.y, top, material);
    }
    commands.spawn((
        DirectionalLight { illuminance: 2500.0, ..default() },
        Transform::from_xyz(1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    commands.spawn((Camera3d::default(), Tonemapping::Linear));
}

fn fill_the_wardrobe(
    mut commands: Commands,
    player: Single<Entity, With<HostedBody>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let person = meshes.add(Mesh::from(Capsule3d::new(0.25, 1.25)).translated_by(Vec3::Y * 0.875));
    let cube = meshes.add(Mesh::from(Cuboid::default()).translated_by(Vec3::Y * 0.5));
    let mut colour = |[red, green, blue]: [u8; 3]| materials.add(Color::srgb_u8(red, green, blue));
    let [own, calm, alarmed, officer, wreck] =
        [[255, 255, 255], [52, 104, 196], [226, 58, 44], [16, 24, 90], [30, 30, 30]]
            .map(&mut colour);
    let paints = [[232, 186, 54], [70, 160, 150], [190, 90, 130]].map(colour);
    commands.entity(*player).insert((Mesh3d(person.clone()), MeshMaterial3d(own)));
    commands.insert_resource(Wardrobe { person, cube, calm, alarmed, officer, wreck, paints });
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut state: ResMut<Player>,
    body: Single<(&HostedBody, &mut Transform)>,
    mut camera: Single<&mut Transform, (With<Camera3d>, Without<HostedBody>)>,
) {
    let (body, mut player) = body.into_inner();
    let seconds = time.delta_secs();
    let ways = [
        ([KeyCode::KeyW, KeyCode::ArrowUp], Vec3::NEG_Z),
        ([KeyCode::KeyS, KeyCode::ArrowDown], Vec3::Z),
        ([KeyCode::KeyA, KeyCode::ArrowLeft], Vec3::NEG_X),
        ([KeyCode::KeyD, KeyCode::ArrowRight], Vec3::X),
    ];
    let way: Vec3 = ways.into_iter().filter(|it| keys.any_pressed(it.0)).map(|it| it.1).sum();
    if body.0 != state.agent {
        state.speed += (-way.z * TOP_SPEED - state.speed) * seconds.min(1.0);
        player.rotate_y(-way.x * (state.speed / 5.0).clamp(-1.5, 1.5) * seconds);
        let forward = player.forward();
        player.translation += forward * state.speed * seconds;
    } else if let Some(way) = way.try_normalize() {
        player.translation += way * PACE * seconds;
        player.look_to(way, Vec3::Y);
    }
    **camera = Transform::from_translation(player.translation + CAMERA)
        .looking_at(player.translation, Vec3::Y);
}

fn act(
    keys: Res<ButtonInput<KeyCode>>,
    mut state: ResMut<Player>,
    body: Single<(&HostedBody, &Transform)>,
    vehicles: Query<(&Agent, &Transform), With<TownVehicle>>,
    mut town: MessageWriter<TownCommand>,
) {
    use townsfolk::Command;
    let (body, here) = *body;
    let cars = vehicles.iter().map(|(car, at)| (at.translation.distance(here.translation), car.0));
    let car = cars.filter(|it| it.0 <= REACH).min_by(|a, b| a.0.total_cmp(&b.0));
    for key in keys.get_just_pressed() {
        town.write(TownCommand(match (key, car) {
            (KeyCode::Space, _) => Command::act(state.agent, "fired"),
            (KeyCode::KeyE, _) if body.0 != state.agent => Command::leave_vehicle(state.agent),
            (KeyCode::KeyE, Some((_, car))) => Command::carjack(state.agent, car),
            (KeyCode::KeyH, _) => {
                state.is_hiding = !state.is_hiding;
                let is_on = Some(state.is_hiding);
                Command::Conceal {
                    agent: state.agent.into(),
                    stealthy: is_on,
                    crouched: is_on,
                    visibility: None,
                }
            }
            _ => continue,
        }));
    }
}

/// Notes the wanted level, and makes the player's entity the car or the person as the player gets in or out.
fn follow_events(
    mut events: MessageReader<TownEvent>,
    (town, wardrobe): (Res<Townsfolk>, Res<Wardrobe>),
    mut state: ResMut<Player>,
    body: Single<(&mut HostedBody, &mut Transform, &mut Mesh3d)>,
) {
    let (mut body, mut transform, mut mesh) = body.into_inner();
    let frame = town.frame();
    let agent = state.agent;
    for TownEvent { event, .. } in events.read().filter(|it| it.event.agent == Some(agent)) {
        let (id, pose, size) = match event.kind {
            EventKind::Wanted { level, reason, .. } => {
                state.news = format!("Wanted level {level}: {reason}");
                continue;
            }
            EventKind::Seated { vehicle, seat: Some(_), .. }
                if let Some(car) = frame.vehicle(vehicle) =>
            {
                mesh.0 = wardrobe.cube.clone();
                (vehicle, car.pose, Vec3::new(car.handling.width, 1.5, car.handling.length))
            }
            EventKind::Seated { .. } if let Some(person) = frame.person(agent) => {
                mesh.0 = wardrobe.person.clone();
                (agent, person.pose, Vec3::ONE)
            }
            _ => continue,
        };
        let pose = town.space().pose(&pose);
        *transform = Transform::from_translation(pose.position)
            .with_rotation(Quat::from_rotation_y(pose.heading))
            .with_scale(size);
        body.0 = id;
        state.speed = 0.0;
    }
}

/// Puts the wanted level in the window's title, with the distance to the nearest roadblock.
fn show_status(
    state: Res<Player>,
    player: Single<&Transform, With<HostedBody>>,
    vehicles: Query<(&TownVehicle, &Transform)>,
    mut window: Single<&mut Window>,
) {
    let blocking = vehicles.iter().filter(|it| it.0.0.pursuit == Some(townsfolk::Pursuit::Block));
    let metres = blocking.map(|it| it.1.translation.distance(player.translation) as u32).min();
    let roadblock = metres.map(|it| format!(". Roadblock in {} m", it / 10 * 10));
    let title = format!("{}{}", state.news, roadblock.unwrap_or_default());
    if window.title != title {
        window.title = title;
    }
}

fn dress_people(
    mut commands: Commands,
    (wardrobe, player): (Res<Wardrobe>, Res<Player>),
    people: Query<(Entity, &Townsperson, &mut Transform), Changed<Townsperson>>,
) {
    for (entity, Townsperson(person), mut transform) in people {
        let is_calm = person.awareness.level == Alertness::Neutral && person.suspended.is_none();
        let clothes = match person.archetype.as_deref() {
            Some("patrol_officer") => &wardrobe.officer,
            _ if is_calm => &wardrobe.calm,
            _ => &wardrobe.alarmed,
        };
        // The town's view of a player who drives is a tick behind the car, which the game moves.
        let is_shown = person.inside.is_none() && person.id != player.agent;
        let visibility = if is_shown { Visibility::Inherited } else { Visibility::Hidden };
        transform.scale.y = match person.motion.posture {
            Posture::Lying => 0.25,
            Posture::Crouched | Posture::Seated => 0.65,
            _ => 1.0,
        };
        commands.entity(entity).insert((
            Mesh3d(wardrobe.person.clone()),
            MeshMaterial3d(clothes.clone()),
            visibility,
        ));
    }
}

fn dress_vehicles(
    mut commands: Commands,
    wardrobe: Res<Wardrobe>,
    vehicles: Query<(Entity, &TownVehicle, &mut Transform), Changed<TownVehicle>>,
) {
    for (entity, TownVehicle(vehicle), mut transform) in vehicles {
        transform.scale = Vec3::new(vehicle.handling.width, 1.5, vehicle.handling.length);
        let paint = match vehicle.handling.police {
            _ if vehicle.health == 0.0 => &wardrobe.wreck,
            true => &wardrobe.officer,
            false => &wardrobe.paints[vehicle.appearance as usize % wardrobe.paints.len()],
        };
        commands
            .entity(entity)
            .insert((Mesh3d(wardrobe.cube.clone()), MeshMaterial3d(paint.clone())));
    }
}
