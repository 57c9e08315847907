//! The helper of the common-sense scenes: a world in TOML and commands in JSON, played on five seeds.

use serde_json::{Value, json};
use townsfolk::*;

use crate::scene::*;

/// Open ground, 160 m by 120 m.
pub const FIELD: &str = "area = [{ outline = [[-80, -60], [80, -60], [80, 60], [-80, 60]] }]\n";

/// Plays a scene once for each of five seeds, with an observer at the origin.
pub fn on_five_seeds(toml: &str, play: impl Fn(&mut Scene)) {
    let base =
        WorldBuilder::new().toml("population.behaviour = 'idle'\necology.radius = 0").unwrap();
    let world = base.toml(toml).unwrap().build().unwrap();
    for seed in 0..5 {
        println!("seed {seed}");
        let mut scene = Scene::new(world.clone(), seed);
        scene.observe(Vec3::ZERO);
        play(&mut scene);
    }
}

impl Scene {
    /// Sends a command that is written as in a script.
    pub fn command(&mut self, command: Value) -> Ticket {
        self.send(serde_json::from_value::<Command>(command).unwrap())
    }

    /// Spawns a person with a name and further `fields`, and runs until it is in the frames.
    pub fn cast(
        &mut self,
        name: &str,
        position: impl serde::Serialize,
        mut fields: Value,
    ) -> AgentId {
        fields["command"] = "spawn".into();
        fields["name"] = name.into();
        fields["position"] = json!(position);
        self.command(fields);
        self.run(2);
        self.frame().find(name).unwrap()
    }

    /// Spawns a guard who stands at its post and faces east.
    pub fn sentry(&mut self, name: &str, position: [f32; 2]) -> AgentId {
        self.cast(name, position, json!({"archetype": "guard", "behaviour": "idle", "heading": 0}))
    }

    /// Spawns a vehicle that the game moves.
    pub fn game_vehicle(&mut self, model: &str, position: [f32; 2], heading: f32) -> AgentId {
        self.command(json!({"command": "spawn_vehicle", "name": model, "model": model,
            "position": position, "heading": heading, "hosted": true}));
        self.run(2);
        self.frame().find(model).unwrap()
    }

    pub fn tell(&mut self, agent: AgentId, task: Value) -> Ticket {
        self.command(json!({"command": "order", "agent": agent, "task": task}))
    }

    pub fn hit(&mut self, attacker: AgentId, victim: AgentId, weapon: &str) {
        self.command(
            json!({"command": "strike", "agent": victim, "weapon": weapon, "attacker": attacker}),
        );
    }

    /// Moves a body or a vehicle of the game's at a steady velocity, and calls `watch` after each tick.
    pub fn slide(
        &mut self,
        agent: AgentId,
        from: Vec3,
        velocity: Vec3,
        ticks: u64,
        mut watch: impl FnMut(&Self),
    ) {
        for tick in 1..=ticks {
            let position = from + velocity * tick as f32 / 30.0;
            let heading = velocity.y.atan2(velocity.x);
            self.command(json!({"command": "pose", "agent": agent, "position": position, "velocity": velocity, "heading": heading}));
            self.run(1);
            watch(self);
        }
    }

    /// Returns the names of the tasks that a person is running, the outermost first.
    pub fn stack(&self, agent: AgentId) -> Vec<&'static str> {
        self.person(agent).tasks.iter().map(|it| it.name).collect()
    }

    /// Counts an agent's events of one kind, by the name that JSON shows.
    pub fn count(&self, agent: AgentId, event: &str) -> usize {
        self.events_of(agent, |it| (json!(it)["event"] == event).then_some(())).len()
    }

    /// Counts the attacks of one person on another.
    pub fn attacks(&self, by: AgentId, on: AgentId) -> usize {
        self.events_of(on, |it| {
            matches!(it, EventKind::Attacked { attacker, .. } if *attacker == by).then_some(())
        })
        .len()
    }
}
