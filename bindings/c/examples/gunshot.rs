//! The scene of `samples/gunshot.c` through the Rust API. Every sample must print what this does.

use townsfolk::*;

fn main() -> Result<(), Error> {
    let world =
        WorldBuilder::open(concat!(env!("CARGO_MANIFEST_DIR"), "/samples/yard"))?.build()?;
    let mut town = Town::builder(&world).seed(7).lockstep()?;
    town.send(Command::SetObserver { observer: ObserverId(0), position: Vec3::ZERO })?;
    let sitter = town.spawn(Spawn::at(Vec3::NEG_Y).heading(0.0).named("sitter"))?;
    town.order(sitter, use_scenario("bench"))?;
    town.step(120)?;

    let position = Vec3::new(5.0, 2.0, 0.0);
    let shot = town.send(Command::Stimulus { kind: "gunshot".into(), position, radius: None })?;
    town.step(30)?;
    for event in town.drain_events() {
        if let EventKind::TaskStarted { task, .. } = event.kind
            && (event.agent, event.cause.ticket()) == (Some(sitter), Some(shot))
        {
            println!("the sitter begins {task}");
        }
    }
    town.step(30)?;
    println!("hash {:016x}", town.state_hash()?);
    Ok(())
}
