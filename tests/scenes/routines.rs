//! Daily routines: where their activities take place, their fallbacks, and how quests override
//! them.

use townsfolk::*;

use crate::scene::{State::*, *};

fn house(name: &str, purpose: &str, x: f32) -> String {
    let walls = rectangle([x - 4., 6., x + 4., 14.], 0.);
    format!(
        "[[building]]\nname = '{name}'\nuse = '{purpose}'\nheight = 6\n{walls}\ndoors = [[{x}, 5]]\n"
    )
}

/// A street with a cottage at x = 0, a shop at 40, an office at 80 and a manor at 120.
pub fn lane(more: &str) -> WorldBuilder {
    let base = "regions = { size = 32, unload_after = 0, per_tick = 99 }
        ecology.radius = 0
        daily.stagger = 0
        population.behaviour = 'idle'
        task.wander = { visit_chance = 0, pastime_chance = 0 }
        way = [{ width = 12, points = [[-20, 0], [0, 0], [40, 0], [80, 0], [120, 0], [140, 0]] }]\n";
    let houses = [
        ("cottage", "home", 0.),
        ("store", "shop", 40.),
        ("office", "workplace", 80.),
        ("manor", "home", 120.),
    ];
    let houses = houses.map(|(name, purpose, x)| house(name, purpose, x)).concat();
    WorldBuilder::new().toml(&format!("{base}{houses}")).and_then(|it| it.toml(more)).unwrap()
}

pub fn village(more: &str) -> Scene {
    Scene::new(lane(more).build().unwrap(), 0)
}

pub fn cottager(routine: &str) -> Spawn {
    Spawn::at(at(0., 5.)).routine(routine).home("cottage").work("office")
}

/// The TOML of a routine named `day`, whose one block has these keys.
pub fn all_day(keys: &str) -> String {
    format!("routine.day.blocks = [{{ id = 'all', start = '00:00', end = '24:00', {keys} }}]\n")
}

pub const SHIFT: &str = "routine.shift.blocks = [
    { id = 'off', start = '09:02', end = '09:01', activity = 'rest' },
    { id = 'on', start = '09:01', end = '09:02', activity = 'work' }]\n";

#[test]
fn a_resident_goes_to_work_and_home_again_and_is_inside_meanwhile() {
    let mut scene = village(&format!("{SHIFT}time = {{ start = '09:00:58', scale = 0.8 }}"));
    let worker = scene.spawn(cottager("shift"));
    scene.observe(at(5., 0.));
    scene.run_until_inside(worker, "cottage", 5);
    scene.stimulus("insult", at(2., 0.));
    scene.run(9);
    assert_eq!((scene.person(worker).tier, scene.person(worker).task), (Tier::Far, "routine"));

    scene.run_until(worker, InPhase("travelling"), seconds(3));
    assert_eq!((scene.person(worker).inside, scene.person(worker).tier), (None, Tier::Near));
    scene.run_until_inside(worker, "office", seconds(75));
    assert_eq!(
        (scene.activity(worker).block.as_deref(), &*scene.activity(worker).name),
        (Some("on"), "work")
    );
    scene.run_until_inside(worker, "cottage", seconds(95));
}

#[test]
fn targets_are_taken_specific_first_then_generic_and_then_each_fallback() {
    let mut scene = village(&format!(
        "{}routine.day.fallback = 'gather'
        scenario = {{ bench.stay = [900, 900], fountain.stay = [900, 900], foraging.stay = [900, 900] }}
        place = [
          {{ name = 'anyones', kind = 'bench', at = [2, -3] }},
          {{ name = 'guards', kind = 'bench', at = [14, -3], for = 'Person.Guard' }},
          {{ name = 'vendors', kind = 'bench', at = [0, -3], for = 'Person.Vendor' }},
          {{ name = 'table', kind = 'picnic_table', at = [4, -3] }},
          {{ name = 'tap', kind = 'fountain', at = [6, -3] }},
          {{ name = 'bush', kind = 'foraging', at = [8, -3] }}]
        activity.sip = {{ tag = 'Task.Survival.Drink' }}",
        all_day("activity = 'sit', interaction = 'Scenario.Rest.Bench', fallback = 'sip'")
    ));
    let outcomes = [0., 1., 2., 3., 4.].map(|x| {
        let guard = scene.spawn(Spawn::at(at(x, 1.)).archetype("guard").routine("day"));
        scene.run(seconds(4));
        let Activity { name, venue, is_fallback, .. } = scene.activity(guard);
        format!("{name} {} {is_fallback}", venue.unwrap_or_default())
    });
    assert_eq!(
        outcomes,
        ["sit guards false", "sit anyones false", "sip tap true", "gather bush true", "roam  true"]
    );
}

#[test]
fn weights_and_conditions_decide_what_is_drawn() {
    let choices = "choices = [{ activity = 'rest', weight = 3 }, { activity = 'work' }, { activity = 'shop', weight = 99, when = 'has Person.Guard' }]";
    let mut scene = village(&all_day(choices));
    let people: Vec<_> = (0..400).map(|_| scene.spawn(cottager("day"))).collect();
    scene.run(1);
    let count = |name| people.iter().filter(|&&id| scene.activity(id).name == name).count();
    assert!(
        (270..330).contains(&count("rest")) && count("rest") + count("work") == 400,
        "{}",
        count("rest")
    );
}

#[test]
fn a_stall_is_open_only_while_its_keeper_is_at_the_counter() {
    let mut scene = village(&format!(
        "{}place = [{{ name = 'stall', kind = 'stall', at = [4, -2] }}, {{ name = 'counter', kind = 'counter', at = [4, -4], opens = 'stall' }}]",
        all_day("activity = 'work'")
    ));
    let customer = scene.idler_at(at(6., 0.));
    let early = scene.order(customer, use_scenario("stall"));
    assert_eq!(scene.run_until_finished(early, 5), "failed (closed)");

    let keeper = scene.spawn(Spawn::at(at(0., -4.)).archetype("vendor").routine("day"));
    scene.run_until_true(seconds(6), |scene| scene.frame().is_open("stall"));
    let visit = scene.order(customer, use_scenario("stall"));
    scene.run_until(customer, Occupying("stall"), seconds(5));
    scene.send(Command::SetHealth { agent: keeper.into(), health: 0.0 });
    assert_eq!(scene.run_until_finished(visit, 5), "failed (closed)");
    let told = scene.events_of(keeper, |kind| {
        if let EventKind::Tended { is_tended, .. } = kind { Some(*is_tended) } else { None }
    });
    assert_eq!(told, [true, false]);
}

#[test]
fn one_routine_serves_for_a_plain_place_and_for_a_gathering_of_several_steps() {
    for (kind, cues) in [("bench", vec!["sit_down"]), ("conversation", vec!["greet", "chat"])] {
        let mut scene = village(&format!(
            "{}scenario.bench.serves = ['Task.Leisure']\nplace = [{{ name = 'spot', kind = '{kind}', at = [10, -2], seats = 2 }}]",
            all_day("activity = 'socialise'")
        ));
        let people = [2., 18.].map(|x| scene.spawn(Spawn::at(at(x, 0.)).routine("day")));
        let seen = std::cell::RefCell::new(Vec::new());
        scene.run_until_true(seconds(30), |scene| {
            let played = scene.person(people[0]).cues.into_iter().skip(1).map(|cue| cue.name);
            seen.borrow_mut().extend(played);
            seen.borrow_mut().dedup();
            *seen.borrow() == cues
        });
        scene.run_until(people[1], Occupying("spot"), seconds(3));
    }
}

#[test]
fn a_patrol_is_joined_at_its_nearest_point_walked_round_walls_and_not_overmanned() {
    let yard = rectangle([-30., -30., 30., 30.], 0.);
    let wall = rectangle([19., 4., 26., 5.], 0.);
    let mut scene = Scene::from_toml(
        &format!(
            "area = [{{ {yard} }}]\nobstacle = [{{ height = 2, {wall} }}]\n{}
            place = [{{ name = 'beat', kind = 'patrol', at = [-20, -20], path = [[20, -20], [20, 20], [-20, 20], [-20, -20]] }}]",
            all_day("activity = 'patrol'")
        ),
        true,
    );
    let guard = scene.spawn(Spawn::at(at(18., -17.)).routine("day"));
    scene.run(5);
    let spare = scene.spawn(Spawn::at(at(0., 0.)).routine("day"));
    let track: Vec<_> = (0..330)
        .map(|_| {
            scene.run(15);
            scene.position(guard)
        })
        .collect();
    let reached = [(20., -20.), (20., 20.), (-20., 20.), (-20., -20.)]
        .map(|(x, y)| track.iter().position(|it| it.distance(at(x, y)) < 2.5).unwrap());
    assert!(reached.is_sorted() && reached[0] < 10, "{reached:?}");
    assert!(!track.iter().any(|it| (19.0..26.0).contains(&it.x) && (4.0..5.0).contains(&it.y)));
    assert!(scene.activity(spare).is_fallback && scene.claims_held() == 1);
}

#[test]
fn a_block_says_whether_it_may_be_interrupted_and_whether_a_point_is_reserved() {
    let bench = "scenario.bench.stay = [900, 900]\nplace = [{ name = 'bench', kind = 'bench', at = [2, -3] }]";
    for (keys, task, claims) in [
        ("", "fear", 1),
        (", interruptible = false", "routine", 1),
        (", reserve = false", "fear", 0),
    ] {
        let mut scene =
            village(&(all_day(&format!("activity = 'sit', location = 'bench'{keys}")) + bench));
        let sitter = scene.spawn(Spawn::at(at(2., -1.)).routine("day"));
        scene.run(seconds(4));
        assert_eq!((&*scene.person(sitter).cues[0].name, scene.claims_held()), ("sit", claims));
        scene.gunshot_at(at(-9., 0.));
        scene.run(3);
        assert_eq!(scene.person(sitter).tasks[0].name, task);
    }
}

#[test]
fn a_routine_is_taken_up_again_after_a_fright_a_panic_an_order_and_an_unload() {
    let more = "scenario.bench.stay = [900, 900]\nplace = [{ name = 'bench', kind = 'bench', at = [2, -3] }]
        response.'Stimulus.Threat'.task = { name = 'idle', seconds = 1 }";
    let breaks: [fn(&mut Scene, AgentId); 4] = [
        |scene, _| _ = scene.gunshot_at(at(0., 0.)),
        |scene, sitter| scene.fault(sitter, FaultSite::Now, 1),
        |scene, sitter| _ = scene.order(sitter, go_to(at(5., 0.))),
        |scene, _| {
            scene.force_region(at(2., -3.), Some(false));
            scene.run(3);
            scene.force_region(at(2., -3.), None);
        },
    ];
    for upset in breaks {
        let mut scene = village(&(all_day("activity = 'sit'") + more));
        let sitter = scene.spawn(Spawn::at(at(2., -1.)).routine("day"));
        scene.run_until(sitter, Occupying("bench"), seconds(4));
        upset(&mut scene, sitter);
        scene.run(5);
        assert_eq!(scene.exits(sitter, "routine").len(), 1);
        scene.run_until(sitter, Occupying("bench"), seconds(12));
    }
}

#[test]
fn overrides_count_by_priority_expire_and_outlast_a_panic() {
    let mut scene = village(&format!(
        "{}time.scale = 60\nroutine.drudge.blocks = [{{ id = 'toil', start = '00:00', end = '00:00', activity = 'work' }}]",
        all_day("activity = 'rest'")
    ));
    let person = scene.spawn(cottager("day").archetype("villager"));
    let venue = |scene: &Scene| scene.activity(person).venue.unwrap();
    scene.send_and_finish(Override::new(person, "heir").home("manor"));
    assert_eq!(venue(&scene), "manor");
    scene.send_and_finish(
        Override::new(person, "debt").routine("drudge").work("store").priority(5).minutes(3.0),
    );
    scene.send_and_finish(Override::new(person, "favour").work("office").priority(1));
    scene.fault(person, FaultSite::Now, 1);
    scene.run(seconds(2));
    assert_eq!(
        (venue(&scene), scene.person(person).life.unwrap().quests),
        ("store".into(), ["debt", "favour", "heir"].map(String::from).into())
    );
    scene.run(seconds(1));
    assert_eq!(venue(&scene), "manor");

    scene.send_and_finish(Override::new(person, "draft").archetype("guard"));
    assert_eq!(
        (scene.person(person).tags, scene.activity(person).routine),
        (vec!["Person.Guard".into()], "guard".into())
    );
    let end = |quest: &str| Command::EndOverride { agent: person.into(), quest: quest.into() };
    assert_eq!(
        ["draft", "heir", "debt"].map(|quest| scene.send_and_finish(end(quest))),
        ["succeeded (done)", "succeeded (done)", "failed (unknown_quest)"]
    );
    assert_eq!(
        (scene.person(person).tags, venue(&scene)),
        (vec!["Person.Villager".into()], "cottage".into())
    );
    assert!(
        scene
            .check_error(Override::new(person, "q").routine("drugde"))
            .contains("did you mean `drudge`")
    );
}

#[test]
fn a_fact_gates_a_routine_and_people_notice_one_by_one() {
    let mut scene = village(&format!(
        "{}routine.day.when = 'not curfew'\nroutine.day.otherwise = 'indoors'\nfact.world.curfew = false
        time = {{ scale = 60, interval = 2 }}
        routine.indoors.blocks = [{{ id = 'in', start = '00:00', end = '00:00', activity = 'rest' }}]",
        all_day("activity = 'work'")
    ));
    let people: Vec<_> = (0..20).map(|_| scene.spawn(cottager("day"))).collect();
    scene.run(1);
    scene.send(Command::set_fact("curfew", true));
    let indoors = [1, 1].map(|more| {
        scene.run(seconds(more) + 1);
        people.iter().filter(|&&id| scene.activity(id).routine == "indoors").count()
    });
    assert!((3..18).contains(&indoors[0]) && indoors[1] == 20, "{indoors:?}");
}

#[test]
fn a_hunter_stalks_a_grazer_which_runs_and_neither_uses_a_bench() {
    let field = rectangle([0., 0., 120., 120.], 0.);
    let mut scene = Scene::from_toml(
        &format!(
            "regions.size = 128\narea = [{{ {field} }}]\nplace = [{{ name = 'bench', kind = 'bench', at = [60, 62] }}]"
        ),
        false,
    );
    let sheep = scene.spawn(Spawn::at(at(60., 60.)).archetype("grazer"));
    let fox =
        scene.spawn(Spawn::at(at(40., 60.)).archetype("hunter").behaviour(TaskSpec::named("hunt")));
    scene.run_until_true(seconds(30), |scene| {
        scene.person(sheep).cues.iter().any(|cue| cue.name == "graze")
    });
    scene.run_until(fox, InPhase("chasing"), seconds(120));
    scene.run_until(sheep, Doing("flee"), 3);
    let order = scene.order(fox, use_scenario("bench"));
    assert_eq!(scene.run_until_finished(order, 3), "failed (barred)");
}

#[test]
fn mistakes_in_routines_are_named() {
    let cases = [
        (all_day("activity = 'slepe'"), "did you mean `sleep`"),
        (
            all_day("activity = 'sit', interaction = 'Scenario.Rset'"),
            "did you mean `Scenario.Rest`",
        ),
        (all_day("activity = 'sit', location = 'manner'"), "did you mean `manor`"),
        (all_day("activity = 'sit', behaviour = 'wnader'"), "did you mean `wander`"),
        (all_day("activity = 'sit', days = ['weekdays']"), "covers saturday at 00:00"),
        (all_day("activity = 'sit', when = \"weekday == 'mondy'\""), "did you mean `monday`"),
        ("scenario.bench.serves = ['Task.Liesure']".into(), "did you mean `Task.Leisure`"),
        ("archetype.guard.routine = 'gaurd'".into(), "did you mean `guard`"),
        (
            "population.spawn = [{ archetype = 'rebel', min = 3, max = 2 }]".into(),
            "make `min` the smaller",
        ),
    ];
    for (text, remedy) in cases {
        let problems = lane(&text).check().to_string();
        assert!(problems.contains(remedy), "{text}: {problems}");
    }
}

#[test]
fn until_it_sets_off_for_a_new_block_a_person_goes_on_with_the_old() {
    let mut scene = village(&format!("{SHIFT}time.start = '09:01:59'\ndaily.stagger = 600"));
    let worker = scene.spawn(cottager("shift"));
    scene.run_until_inside(worker, "office", seconds(80));
    let begun = scene.events_of(worker, |kind| {
        if let EventKind::BlockBegan { block, .. } = kind { block.clone() } else { None }
    });
    assert_eq!((begun, scene.activity(worker).name), (vec!["off".into()], "work".into()));
}

#[test]
fn someone_who_is_teleported_out_of_bed_goes_home_and_one_who_dies_is_free_of_quests() {
    let mut scene = village(&all_day("activity = 'sleep'"));
    let sleeper = scene.spawn(cottager("day"));
    scene.run_until_inside(sleeper, "cottage", 5);
    scene.teleport(sleeper, at(8., 0.));
    scene.run_until(sleeper, InPhase("travelling"), 1);
    scene.run_until_inside(sleeper, "cottage", seconds(10));

    scene.send(Override::new(sleeper, "witness").work("store"));
    scene.send_and_finish(Command::SetHealth { agent: sleeper.into(), health: 0.0 });
    assert_eq!(
        (scene.person(sleeper).inside, scene.person(sleeper).life.unwrap().quests),
        (None, vec![])
    );
}

#[test]
fn a_workplace_that_does_not_suit_is_where_the_search_begins_and_a_routine_cannot_run_itself() {
    let beat = "place = [{ name = 'beat', kind = 'patrol', at = [70, 0], path = [[90, 0]] }]";
    let mut scene = village(&(all_day("activity = 'patrol'") + beat));
    let guard = scene.spawn(cottager("day"));
    scene.run(1);
    assert_eq!(scene.activity(guard).venue.as_deref(), Some("beat"));
    scene.configure(&all_day("activity = 'roam', behaviour = 'routine'"));
    scene.run(seconds(2));
    assert!(scene.activity(guard).is_fallback && scene.totals().restarts == 0);
}
