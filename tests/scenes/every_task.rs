//! Disrupts every registered task in every way, at each of its steps. A new task is covered as soon
//! as it is registered.

use std::collections::{BTreeMap, BTreeSet};

use townsfolk::*;

use crate::scene::{at, rectangle, seconds};

/// The most ticks for which a task's example is followed.
const MAX_TICKS: u64 = 450;
/// The ticks that a disruption gets to take effect.
const TICKS_AFTER_DISRUPTION: u64 = 6;

/// Makes the command that disrupts an agent's task.
type Disruption = fn(AgentId) -> Command;

const DISRUPTIONS: [(&str, Disruption); 7] = [
    ("interrupt", |_| Command::Stimulus {
        kind: "gunshot".into(),
        position: at(-9., 0.),
        radius: None,
    }),
    ("strike", |agent| Strike::new(agent, "club").into()),
    ("cancel", Command::cancel),
    ("panic", |agent| Command::Fault { agent: agent.into(), site: FaultSite::Now, times: None }),
    ("kill", |agent| Strike::new(agent, "pistol").fatal().into()),
    ("despawn", |agent| Command::Despawn { agent: agent.into() }),
    ("unload", |_| Command::ForceRegion { position: Vec3::ZERO, loaded: Some(false) }),
];

/// A world of four regions round the origin, with everything that a task's example may name.
fn world() -> World {
    let yard = rectangle([-15., -15., 15., 3.], 0.);
    let hall = rectangle([-15., 3., 15., 9.], 0.);
    let text = format!(
        "regions.size = 32000
        population.behaviour = 'idle'
        ecology.radius = 0
        task.brace.reaction = [0.3, 0.4]
        sensitivity.civilian.event.Action.multiplier = 0.01
        traffic = {{ vehicles = 1, parked = 0 }}
        population.density = [{{ factor = 0 }}]
        road = [{{ name = 'lane', points = [[-40, -22], [40, -22]] }}]
        bus_line.one.stops = ['bench', 'bench']
        area = [{{ {yard} }}]
        room = [{{ name = 'hall', {hall} }}]
        link = [{{ name = 'door', from = [1, 2.3], to = [1, 3.7] }}]
        routine.errand.blocks = [{{ id = 'all', start = '00:00', end = '00:00', activity = 'stay_near', location = 'hall' }}]
        place = [{{ name = 'bench', kind = 'bench', at = [2, 1] }}]"
    );
    WorldBuilder::new().toml(&text).and_then(WorldBuilder::build).unwrap()
}

/// Steps a town, and counts each task and request up when it begins and down when it ends.
#[derive(Clone, Default)]
struct OpenTaskCounter {
    open: BTreeMap<(AgentId, String), i32>,
    results: Vec<Ticket>,
}

impl OpenTaskCounter {
    fn step(&mut self, town: &mut Town, ticks: u64) -> Vec<Event> {
        town.step(ticks).unwrap();
        let events = town.drain_events();
        for event in &events {
            let (what, change) = match &event.kind {
                EventKind::TaskStarted { task, .. } => (task.to_string(), 1),
                EventKind::TaskEnded { task, .. } => (task.to_string(), -1),
                EventKind::Finished { ticket, .. } => {
                    self.results.push(*ticket);
                    continue;
                }
                EventKind::Violation { description, .. } => panic!("{description}"),
                EventKind::Restarted { reason, .. } if reason != "injected fault" => {
                    panic!("{reason}")
                }
                _ => continue,
            };
            *self.open.entry((event.agent.unwrap(), what)).or_default() += change;
        }
        events
    }

    /// Checks that the tasks and requests that have begun and not ended are exactly those that the
    /// frame shows.
    fn assert_balances(&self, frame: &Frame, case: &str) {
        let mut open = self.open.clone();
        for person in frame.people() {
            person
                .tasks
                .iter()
                .for_each(|task| *open.entry((person.id, task.name.into())).or_default() -= 1);
        }
        open.retain(|_, count| *count != 0);
        assert_eq!(open, BTreeMap::new(), "{case}");
    }
}

/// Runs a task, and tries each disruption at each of its steps. Returns the phases that the task
/// went through.
fn disrupt_at_each_step(
    world: &World,
    task: &TaskSpec,
    is_friend_down: bool,
) -> BTreeSet<(&'static str, &'static str)> {
    let mut town = Town::builder(world).audited(true).lockstep().unwrap();
    let mut tally = OpenTaskCounter::default();
    let mut phases = BTreeSet::new();
    town.send(Command::SetObserver { observer: ObserverId(0), position: Vec3::ZERO }).unwrap();
    let spawn = Spawn::at(at(1., 1.));
    let agent =
        town.spawn(if task.name() == "routine" { spawn.routine("errand") } else { spawn }).unwrap();
    let friend = town.spawn(Spawn::at(at(3., 0.5)).named("friend")).unwrap();
    let needs_a_seat =
        ["drive", "go_by_car", "leave_vehicle", "ride", "stay_in_vehicle"].contains(&task.name());
    if needs_a_seat || task.name() == "enter_vehicle" {
        town.spawn_vehicle(VehicleSpawn::new("car", at(0., -2.)).named("car")).unwrap();
    }
    if needs_a_seat {
        town.order(
            agent,
            enter_vehicle("car", if task.name() == "stay_in_vehicle" { 1 } else { 0 }),
        )
        .unwrap();
        // The passenger's door is on the far side of the car.
        tally.step(&mut town, seconds(12));
    }
    if task.name() == "report_crime" {
        town.spawn(
            Spawn::at(at(-6., -6.))
                .archetype("guard")
                .behaviour(TaskSpec::named("idle"))
                .heading(-2.0),
        )
        .unwrap();
        town.send(Strike::new(agent, "fist").attacker(friend).damage(0.0)).unwrap();
        tally.step(&mut town, seconds(3));
    }
    if is_friend_down {
        town.send(Command::SetHealth { agent: "friend".into(), health: 0.0 }).unwrap();
    }
    let order = town
        .order(agent, task.clone())
        .unwrap_or_else(|error| panic!("`{}` needs a sound example: {error}", task.name()));
    let mut last = Vec::new();
    while !tally.results.contains(&order) && town.frame().tick().0 < MAX_TICKS {
        let has_events = tally.step(&mut town, 1).iter().any(|event| event.agent == Some(agent));
        let now: Vec<_> = town
            .frame()
            .person(agent)
            .unwrap()
            .tasks
            .iter()
            .map(|task| (task.name, task.phase))
            .collect();
        phases.extend(now.iter().copied());
        if std::mem::replace(&mut last, now.clone()) == now && !has_events {
            continue;
        }
        let save = town.save().unwrap();
        for (name, command) in DISRUPTIONS {
            let case = format!("{name} {} at tick {}", task.name(), town.frame().tick().0);
            let mut town = Town::builder(world).audited(true).load(&save).lockstep().unwrap();
            let mut tally = tally.clone();
            town.send(command(agent)).unwrap();
            for corner in
                [at(-1., 1.), at(1., -1.), at(-1., -1.)].into_iter().filter(|_| name == "unload")
            {
                town.send(Command::ForceRegion { position: corner, loaded: Some(false) }).unwrap();
            }
            tally.step(&mut town, TICKS_AFTER_DISRUPTION);
            tally.assert_balances(&town.frame(), &case);
            // Someone in a vehicle is not unloaded.
            if name == "unload" && town.frame().person(agent).is_some_and(|it| it.aboard.is_some())
            {
                town.send(Command::cancel(agent)).unwrap();
                tally.step(&mut town, TICKS_AFTER_DISRUPTION);
            }
            // An ordered fight outlasts a blow.
            if (name, task.name()) == ("strike", "fight") && !tally.results.contains(&order) {
                town.send(Command::cancel(agent)).unwrap();
                tally.step(&mut town, TICKS_AFTER_DISRUPTION);
            }
            // A stimulus does not displace a physical reaction, and a blow only redirects one.
            let is_reacting = town.frame().person(agent).is_some_and(|it| {
                it.tasks.first().is_some_and(|task| task.rank.origin == Origin::Physical)
            });
            if is_reacting && !tally.results.contains(&order) {
                assert!(["interrupt", "strike", "kill"].contains(&name), "{case}");
                (0..60)
                    .take_while(|_| {
                        tally.step(&mut town, seconds(1));
                        !tally.results.contains(&order)
                    })
                    .for_each(drop);
            }
            assert_eq!(
                tally.results.iter().filter(|&&ticket| ticket == order).count(),
                1,
                "{case}"
            );
            let audit = town.audit().unwrap();
            let seated: Vec<_> =
                town.frame().vehicles().flat_map(|it| it.seats).flatten().collect();
            assert_eq!(
                seated.len(),
                town.frame().people().filter(|it| it.aboard.is_some()).count(),
                "{case}"
            );
            // The routine that runs afterwards may have brought the person back to the door.
            let has_routine = task.name() == "routine"
                && town.frame().link("door").is_some_and(|door| door.users == [agent]);
            assert_eq!(
                (audit.violations, audit.claims_held),
                (Vec::new(), u64::from(has_routine) + seated.len() as u64),
                "{case}"
            );
        }
    }
    phases
}

#[test]
fn every_task_broken_at_each_step_has_one_exit_and_leaves_no_claim() {
    let world = world();
    let tasks = Town::builder(&world).lockstep().unwrap().tasks();
    let mut phases = BTreeSet::new();
    for task in &tasks {
        let has_a_partner = task.parameters().values().any(|value| value == "friend");
        for is_friend_down in [false, true].into_iter().take(1 + usize::from(has_a_partner)) {
            phases.extend(disrupt_at_each_step(&world, task, is_friend_down));
        }
    }
    let never_seen: Vec<_> = tasks
        .iter()
        .map(TaskSpec::name)
        .filter(|name| !phases.iter().any(|(seen, _)| seen == name))
        .collect();
    assert_eq!(never_seen, ["dead", "retired"], "only these end as they begin");
    assert!(
        phases.contains(&("traverse", "crossing")) && phases.contains(&("drag", "bearing")),
        "{phases:?}"
    );
}
