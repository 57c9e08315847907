//! The town's physical reactions, with Rapier's ragdolls as their physics.

use townsfolk::*;
use townsfolk_rapier::rapier3d::prelude::{ImpulseJoint, JointAxis};

use crate::scene::{LANE, STREET, Scene, at};

const PAVEMENT: Vec3 = Vec3::new(0.0, -4.5, 0.0);
const FALL_AND_RISE: [&str; 5] = ["hit", "fall", "relax", "get_up", "return_to_animation"];

impl Scene {
    /// Spawns a person on the pavement, and topples the person from behind.
    fn topple_someone(&mut self) -> AgentId {
        let person = self.spawn_bystander(Spawn::at(PAVEMENT));
        self.send(Strike::new(person, "shield").direction(Vec3::X));
        self.run_until(0.5, |scene| scene.person(person).task == "fall");
        person
    }

    /// Runs until a person has begun `task`, and checks that the ragdoll's joints hold all the
    /// while.
    #[track_caller]
    fn run_until_task(&mut self, person: AgentId, task: &str, seconds: f64) -> f64 {
        let mut worst = [0.0_f32; 2];
        let taken = self.run_until(seconds, |scene| {
            for (_, joint) in scene.physics.impulse_joints() {
                let [gap, excess] = scene.joint_error(joint);
                worst = [worst[0].max(gap), worst[1].max(excess)];
            }
            scene.person(person).task == task
        });
        println!("{task} after {taken:.2} s, with joints {worst:.3?} out");
        assert!(worst[0] < 0.05 && worst[1] < 20.0, "metres and degrees: {worst:?}");
        taken
    }

    /// Metres by which a joint has come apart, and degrees by which it is past a limit.
    fn joint_error(&self, joint: &ImpulseJoint) -> [f32; 2] {
        let parent = *self.physics.bodies[joint.body1()].position() * joint.data.local_frame1;
        let child = *self.physics.bodies[joint.body2()].position() * joint.data.local_frame2;
        let turn = parent.rotation.inverse() * child.rotation;
        let axes = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];
        let excesses = axes.into_iter().zip(turn.xyz().to_array()).map(|(axis, part)| {
            let [least, most] = joint.data.limits(axis).map_or([0.0; 2], |it| [it.min, it.max]);
            let angle = 2.0 * (part / turn.w).atan();
            (angle - angle.clamp(least, most)).abs().to_degrees()
        });
        [parent.translation.distance(child.translation), excesses.fold(0.0, f32::max)]
    }

    fn height(&self, person: AgentId) -> f32 {
        self.limbs(person).iter().map(|limb| limb.pose.translation.z).fold(f32::MIN, f32::max)
    }

    /// Whether the town moves the person's body again, and no ragdoll is left.
    fn has_returned_body(&self, person: AgentId) -> bool {
        self.has_only_ground()
            && self.ragdolls.people().count() == 0
            && self.person(person).hosted.is_none()
    }
}

#[test]
fn someone_who_is_toppled_falls_settles_and_gets_up_where_the_ragdoll_lay() {
    let mut scene = Scene::street();
    let person = scene.topple_someone();
    let mass: f32 = scene.physics.rigid_bodies().map(|(_, body)| body.mass()).sum();
    assert!((mass - 75.0).abs() < 0.1 && scene.height(person) > 1.4);
    assert_eq!((scene.limbs(person).len(), scene.physics.impulse_joints.len()), (12, 11));

    scene.run_until_task(person, "relax", 5.0);
    assert!(scene.height(person) < 0.45 && scene.person(person).hosted.is_some());
    scene.run(0.9);
    let pelvis = scene.limbs(person)[0].pose.translation;
    scene.run_until_task(person, "return_to_animation", 5.0);

    let end = scene.person(person).pose.position;
    assert_eq!(scene.tasks(person), FALL_AND_RISE);
    assert!(pelvis.x > 1.0 && end.distance(pelvis.with_z(0.0)) < 0.05, "{end} and {pelvis}");
    assert!(scene.has_returned_body(person));
    scene.run_until(1.0, |scene| scene.person(person).vitals.footing == Footing::Steady);
}

#[test]
fn a_ragdoll_falls_the_same_way_in_a_y_up_physics() {
    let ends = [Space::TOWN, Space::BEVY.with_origin(at(20.0, 30.0))].map(|space| {
        let mut scene = Scene::new(STREET, 0.0, space);
        let person = scene.topple_someone();
        scene.run_until_task(person, "relax", 5.0);
        scene.person(person).pose
    });
    assert!(ends[0].position.distance(ends[1].position) < 0.2, "{ends:?}");
    assert!(ends.iter().all(|pose| pose.heading.abs() < 0.5), "{ends:?}");
}

#[test]
fn a_lesser_blow_moves_someone_and_leaves_them_standing() {
    let ladders: [(_, &[_]); 2] = [
        ("fist", &["hit", "return_to_animation"]),
        ("club", &["hit", "stumble", "return_to_animation"]),
    ];
    for (weapon, ladder) in ladders {
        let mut scene = Scene::street();
        let person = scene.spawn_bystander(Spawn::at(PAVEMENT));
        scene.send(Strike::new(person, weapon).direction(Vec3::X));
        scene.run(0.2);
        assert!(scene.height(person) > 1.5);
        scene.run_until_task(person, "return_to_animation", 2.0);
        scene.tick();
        let moved = scene.person(person).pose.position - PAVEMENT;
        assert!((0.1..0.6).contains(&moved.x) && moved.z.abs() < 0.05, "{moved}");
        assert!(scene.tasks(person) == ladder && scene.has_returned_body(person));
    }
}

#[test]
fn a_shock_brings_down_someone_who_is_not_pushed() {
    let mut scene = Scene::street();
    let person = scene.spawn_bystander(Spawn::at(PAVEMENT));
    scene.send(Strike::new(person, "taser"));
    scene.run_until_task(person, "relax", 8.0);
    assert!(scene.height(person) < 0.6, "{}", scene.height(person));
}

#[test]
fn a_further_blow_moves_the_same_ragdoll_and_one_in_rising_makes_another_that_lies() {
    let mut scene = Scene::street();
    let person = scene.topple_someone();
    scene.run_until_task(person, "relax", 5.0);
    let before = scene.limbs(person)[0];
    scene.send(Strike::new(person, "shield").direction(Vec3::Y));
    scene.run(0.8);
    let after = scene.limbs(person)[0];
    assert!(
        after.body == before.body && after.pose.translation.y > before.pose.translation.y + 0.3
    );

    scene.run_until_task(person, "get_up", 5.0);
    scene.send(Strike::new(person, "fist"));
    scene.run(0.1);
    assert!((0.05..0.45).contains(&scene.height(person)), "{}", scene.height(person));
}

#[test]
fn a_long_drop_is_a_high_fall_that_outlasts_the_timeout_and_does_harm() {
    let mut scene = Scene::flat(&format!("{STREET}\nhost.timeout = 0.5"));
    let person = scene.spawn_bystander(Spawn::at(PAVEMENT));
    scene.send(Strike::new(person, "explosion").direction(Vec3::X).strength(1.4).damage(0.0));
    scene.run_until(10.0, |scene| scene.person(person).task == "relax");
    assert!(scene.physics.impulse_joints().all(|(_, joint)| scene.joint_error(joint)[0] < 0.01));
    assert_eq!(scene.tasks(person), ["explosion", "high_fall", "relax"]);
    assert!(scene.person(person).vitals.harm > 0.02 && scene.person(person).pose.position.x > 15.0);
}

#[test]
fn the_injured_lie_as_ragdolls_and_crawl_off_as_the_towns() {
    let mut scene = Scene::flat(&format!("{STREET}\ntask.injured_on_ground.lie = [2, 2]"));
    let person = scene.spawn_bystander(Spawn::at(PAVEMENT));
    scene.send(Strike::new(person, "shotgun").direction(Vec3::X));
    scene.run_until_task(person, "injured_on_ground", 6.0);
    assert!(scene.run_until_task(person, "crawl", 4.0) >= 2.0);
    let lay = scene.person(person).pose.position;
    scene.tick();
    assert!(scene.has_returned_body(person));
    scene.run_until_task(person, "get_up", 30.0);
    assert!(scene.person(person).pose.position.distance(lay) > 1.0);
}

#[test]
fn a_corpse_lies_as_a_ragdoll_until_the_town_removes_it() {
    let mut scene = Scene::flat(&format!("{STREET}\nhealth.corpse = 8"));
    let person = scene.spawn_bystander(Spawn::at(PAVEMENT));
    scene.send(Strike::new(person, "pistol").fatal());
    scene.run_until_task(person, "dead", 7.0);
    scene.run(0.5);
    assert!((0.05..0.5).contains(&scene.height(person)), "{}", scene.height(person));
    scene.run_until(10.0, |scene| scene.town.frame().person(person).is_none());
    assert!(scene.has_only_ground());
}

#[test]
fn a_fall_that_is_cancelled_or_panics_leaves_no_ragdoll() {
    let panic = |agent| Command::Fault { agent, site: FaultSite::Now, times: Some(1) };
    for upset in [|agent| Command::cancel(agent), panic] {
        let mut scene = Scene::street();
        let person = scene.topple_someone();
        scene.run(0.3);
        scene.send(upset(Subject::from(person)));
        scene.run(0.2);
        assert!(scene.person(person).task == "relax" && scene.physics.bodies.len() == 12);
        scene.run_until_task(person, "get_up", 6.0);
        scene.tick();
        assert!(scene.has_returned_body(person));
    }
}

#[test]
fn a_ragdoll_goes_with_a_cancelled_stumble_or_a_despawn() {
    let mut scene = Scene::street();
    let person = scene.spawn_bystander(Spawn::at(PAVEMENT));
    scene.send(Strike::new(person, "club"));
    scene.run_until_task(person, "stumble", 1.0);
    assert!(!scene.has_only_ground());
    scene.send(Command::cancel(person));
    scene.run(0.1);
    assert!(scene.has_returned_body(person));

    let person = scene.topple_someone();
    scene.send(Command::Despawn { agent: person.into() });
    scene.tick();
    assert!(scene.has_only_ground());
}

#[test]
fn a_teleport_takes_the_ragdoll_along() {
    let mut scene = Scene::street();
    let person = scene.topple_someone();
    let to = at(-40.0, 4.5);
    scene.run(0.3);
    scene.send(Command::Teleport { agent: person.into(), position: to, heading: None });
    scene.run_until_task(person, "get_up", 6.0);
    assert!(scene.person(person).pose.position.distance(to) < 1.0);
}

#[test]
fn a_players_body_stays_the_games() {
    let mut scene = Scene::street();
    let player = scene.spawn_bystander(Spawn::at(PAVEMENT).player());
    scene.send(Strike::new(player, "shield").direction(Vec3::X));
    scene.run_until_task(player, "return_to_animation", 8.0);
    assert!(scene.person(player).hosted.is_some() && scene.person(player).pose.position.x > 1.0);
}

#[test]
fn with_no_ground_to_land_on_the_ladder_goes_on_without_a_ragdoll() {
    let mut scene = Scene::street();
    let ground = scene.physics.all_colliders().next().unwrap().0;
    scene.physics.remove_collider(ground);
    let person = scene.spawn_bystander(Spawn::at(PAVEMENT));
    let start = scene.person(person).pose.position;
    scene.send(Strike::new(person, "shield"));
    scene.run_until_task(person, "return_to_animation", 0.5);
    assert!(scene.physics.bodies.is_empty() && scene.person(person).pose.position == start);
}

#[test]
fn a_car_on_rapier_throws_whoever_it_strikes() {
    let mut scene = Scene::flat(&format!("{STREET}\nresponse.'Stimulus.Hazard'.chance = 0"));
    let person = scene.spawn_bystander(Spawn::at(at(0.0, -LANE)));
    let car = scene.spawn_on_rapier("car", at(-12.0, -LANE));
    scene.take_wheel(car, true);
    scene.set_controls(car, [0.0, 1.0, 0.0]);
    scene.run_until_task(person, "fall", 4.0);
    scene.set_controls(car, [0.0, 0.0, 1.0]);
    scene.run_until_task(person, "relax", 6.0);

    let victim = scene.person(person);
    let bumper = scene.chassis(car).translation().x + 2.2;
    assert_eq!(scene.tasks(person), FALL_AND_RISE[..3]);
    assert!((0.3..0.7).contains(&victim.vitals.harm), "{:?}", victim.vitals);
    assert!(victim.pose.position.x > bumper.max(3.0), "{:?} and {bumper}", victim.pose);
}
