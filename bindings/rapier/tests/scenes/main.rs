//! Scenes in which a town and a Rapier world run side by side.

mod driving;
mod falls;
mod route;
mod scene;
mod upkeep;

#[path = "../../examples/knock_down.rs"]
#[expect(dead_code, reason = "its `main` only prints")]
mod knock_down;

#[test]
fn the_example_ends_with_its_walker_on_their_feet() {
    let story = knock_down::play().unwrap();
    assert!(story.iter().any(|line| line.contains("a ragdoll of 12 limbs")), "{story:#?}");
    assert!(
        story.iter().rev().take(2).any(|line| line.ends_with("return_to_animation")),
        "{story:#?}"
    );
}
