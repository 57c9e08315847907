//! A player's car on Rapier knocks someone down, who tumbles as a ragdoll and gets up again.

use std::error::Error;

use townsfolk::*;
use townsfolk_rapier::{
    Ragdolls, Vehicles,
    rapier3d::prelude::{ColliderBuilder, PhysicsWorld},
};

/// A street whose people never dive out of a car's way.
const STREET: &str = "road = [{ name = 'main', points = [[-60, 0], [60, 0]] }]
    response.'Stimulus.Hazard'.chance = 0";

/// The game's own physics: flat ground, with z up as in the town.
fn ground() -> PhysicsWorld {
    let mut physics = PhysicsWorld { gravity: Vec3::NEG_Z * 9.81, ..PhysicsWorld::new() };
    physics.insert_collider(ColliderBuilder::cuboid(80.0, 20.0, 1.0).translation(-Vec3::Z), None);
    physics
}

/// Plays the scene, and returns a line for each thing that happened.
pub fn play() -> Result<Vec<String>, Box<dyn Error>> {
    let world = WorldBuilder::new().toml(STREET)?.build()?;
    let mut town = Town::builder(&world).lockstep()?;
    town.send(Command::SetObserver { observer: ObserverId(0), position: Vec3::ZERO })?;
    town.send(Command::Serve { kinds: vec![QuestionKind::Physics] })?;
    let walker =
        town.spawn(Spawn::at(Vec3::new(0.0, -1.6, 0.0)).behaviour(TaskSpec::named("idle")))?;
    let car = town.spawn_vehicle(VehicleSpawn::new("car", Vec3::new(-12.0, -1.6, 0.0)).hosted())?;
    town.send(Command::TakeWheel { vehicle: car.into(), taken: true })?;
    town.step(1)?;

    let mut physics = ground();
    let mut vehicles = Vehicles::new();
    let mut ragdolls = Ragdolls::new();
    vehicles.insert(&town.frame().vehicle(car).ok_or("the car was not spawned")?, &mut physics)?;
    let mut story = Vec::new();
    let mut controls = Controls::default();
    controls.throttle = 1.0;
    for _ in 0..world.ticks(30.0) {
        town.step(1)?;
        let events = town.drain_events();
        let frame = town.frame();
        vehicles.read(&frame, &mut physics);
        ragdolls.read(&frame, &events, &mut physics);
        vehicles.set_controls(car, controls);

        // The town has 30 ticks a second, and the physics 60 steps.
        for _ in 0..2 {
            vehicles.step(&mut physics);
            ragdolls.step(&physics);
            physics.step();
        }
        vehicles.report(&mut town, &physics)?;
        ragdolls.report(&mut town, &physics)?;

        for event in events.iter().filter(|event| event.agent == Some(walker)) {
            let what = match event.kind {
                EventKind::Hurt { damage, .. } => {
                    controls.throttle = 0.0;
                    controls.brake = 1.0;
                    let limbs = ragdolls.limbs(walker, &physics).count();
                    format!("loses {:.0}% of health, as a ragdoll of {limbs} limbs", damage * 100.0)
                }
                EventKind::TaskStarted { task, .. } => {
                    let x = frame.person(walker).map_or(0.0, |person| person.pose.position.x);
                    format!("{x:.1} m down the street, begins {task}")
                }
                _ => continue,
            };
            story.push(format!("{:5.2} s  {what}", event.time));
            if what.ends_with("return_to_animation") {
                return Ok(story);
            }
        }
    }
    Ok(story)
}

/// Prints the story.
pub fn main() -> Result<(), Box<dyn Error>> {
    play()?.iter().for_each(|line| println!("{line}"));
    Ok(())
}
