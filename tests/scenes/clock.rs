//! The game clock, and skipping time.

use townsfolk::*;

use crate::{
    routines::*,
    scene::{State::*, *},
};

fn dates(scene: &Scene) -> Vec<Date> {
    scene
        .events
        .iter()
        .filter_map(
            |event| if let EventKind::Clock { date, .. } = event.kind { Some(date) } else { None },
        )
        .collect()
}

#[test]
fn the_clock_is_scaled_and_paused_and_tells_its_intervals_days_and_seasons() {
    let mut scene = village(
        "time = { start = '19:00', scale = 1800, weekday = 'sunday', season = 'winter', days_per_season = 1, interval = 120 }",
    );
    scene.run(seconds(22));
    let told = dates(&scene).into_iter().map(|it| {
        format!(
            "{} {} {} {}",
            it.time_of_day.seconds() / 3600,
            it.weekday.name(),
            it.season.name(),
            it.is_night
        )
    });
    assert_eq!(
        told.collect::<Vec<_>>(),
        [
            "19 sunday winter true",
            "20 sunday winter true",
            "22 sunday winter true",
            "0 monday spring true",
            "2 monday spring true",
            "4 monday spring true",
            "6 monday spring false"
        ]
    );
    assert_eq!(
        scene
            .frame()
            .holds("weekday == 'monday' and season == 'spring' and not night and day == 2", None),
        Ok(true)
    );

    scene.send_and_finish(Command::SetClock { scale: Some(1.0), paused: Some(true) });
    scene.run(seconds(5));
    assert_eq!(scene.frame().time_of_day().to_string(), "06:01:00");
    scene.send_and_finish(Command::SetClock { scale: None, paused: Some(false) });
    scene.run(seconds(5));
    assert_eq!(scene.frame().time_of_day().to_string(), "06:01:05");
}

#[test]
fn a_block_changes_by_the_clock_as_it_runs_now() {
    let mut scene = village(&format!("{SHIFT}time.start = '09:00:58'"));
    let worker = scene.spawn(cottager("shift"));
    scene.send_and_finish(Command::SetClock { scale: None, paused: Some(true) });
    scene.run(seconds(4));
    assert_eq!(scene.activity(worker).name, "rest");
    scene.send_and_finish(Command::SetClock { scale: Some(2.0), paused: Some(false) });
    assert_eq!(scene.run_until_true(seconds(2), |scene| scene.activity(worker).name == "work"), 30);
}

#[test]
fn through_a_week_every_block_changes_on_its_minute_though_departures_are_staggered() {
    let blocks = [
        ("late", "20:00", "00:30", "work"),
        ("a", "00:30", "00:35", "shop"),
        ("b", "00:35", "00:40", "work"),
        ("rest", "00:40", "20:00", "rest"),
    ];
    let rows = blocks.map(|(id, start, end, activity)| {
        format!("{{ id = '{id}', start = '{start}', end = '{end}', activity = '{activity}' }}")
    });
    let text = format!(
        "time = {{ ticks_per_second = 1, scale = 5 }}\ndaily.stagger = 10\nroutine.week.blocks = [{}]",
        rows.join(", ")
    );
    let world = lane(&text).build().unwrap();
    let mut town = Town::builder(&world).lockstep().unwrap();
    town.send(Command::ForceArea {
        outline: vec![at(50., -9.), at(150., 9.)],
        loaded: Some(false),
    })
    .unwrap();

    let people: Vec<_> = (0..6).map(|_| town.spawn(cottager("week")).unwrap()).collect();
    town.step(7 * 86_400 / 5).unwrap();

    let events = town.drain_events();
    let clock = |event: &Event| TimeOfDay::from_seconds(9 * 3600 + event.tick.0 * 5);
    for person in &people {
        let changes =
            events.iter().filter(|event| event.agent == Some(*person)).filter_map(|event| {
                match &event.kind {
                    EventKind::BlockBegan { block, .. } => {
                        Some((block.clone().unwrap(), clock(event)))
                    }
                    _ => None,
                }
            });
        let expected = blocks
            .iter()
            .cycle()
            .take(28)
            .map(|(id, start, ..)| (id.to_string(), start.parse().unwrap()));
        assert_eq!(changes.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    }
    let sets_off = |event: &&Event| matches!(event.kind, EventKind::Activity { .. });
    let evening = events
        .iter()
        .filter(sets_off)
        .map(|event| clock(event).seconds())
        .filter(|time| (72_000..72_600).contains(time));
    assert!(evening.collect::<std::collections::BTreeSet<_>>().len() > 20);
}

#[test]
fn eight_hours_skipped_in_mid_walk_leave_everyone_in_the_right_block() {
    let world = WorldBuilder::bundled()
        .people(20)
        .residents(150)
        .start_time("08:00".parse().unwrap())
        .build()
        .unwrap();
    let mut scene = Scene::new(world, 0);
    scene.observe(Vec3::ZERO);
    let errand = scene.idler_at(at(5., 0.));
    let escort = scene.idler_at(at(-5., 0.));
    let order = scene.order(errand, go_to("farm"));
    let lease = Lease::new(escort, "escort", 60.0);
    scene.send(lease.take());
    let mission = scene.send(lease.order(go_to("farm")));
    scene.run(seconds(5));
    let is_walking = |person: &Person| person.phase == "travelling";
    assert!(scene.frame().people().filter(is_walking).count() >= 3);

    scene.send(Command::SkipTime { minutes: Some(480.0), to: None });
    scene.run(4);
    assert_eq!(
        (scene.results(order), scene.results(mission)),
        (vec!["cancelled (time_skipped)".into()], vec![])
    );
    let villagers: Vec<_> =
        scene.frame().people().filter(|it| it.archetype.as_deref() == Some("villager")).collect();
    assert!(villagers.len() > 80);
    for person in villagers {
        let life = person.life.unwrap();
        assert_eq!(
            (life.activity.unwrap().block.as_deref(), person.inside),
            (Some("afternoon"), life.work)
        );
    }
    for person in scene.frame().people().filter(|it| it.inside.is_none() && it.aboard.is_none()) {
        assert!(
            person.tier != Tier::Unloaded
                && scene.frame().path(person.pose.position, Vec3::ZERO).unwrap().is_some(),
            "{person:#?}"
        );
    }
}

#[test]
fn a_short_skip_leaves_a_walker_on_its_way() {
    let mut scene = village(&format!("{SHIFT}time.start = '09:00'"));
    let worker = scene.spawn(cottager("shift"));
    scene.run(2);
    scene.skip_to("09:01:30");
    assert!(
        scene.is(worker, InPhase("travelling")) && (25.0..45.0).contains(&scene.position(worker).x),
        "{}",
        scene.position(worker)
    );
    assert!(
        scene
            .check_error(Command::SkipTime { minutes: Some(-1.0), to: None })
            .contains("minutes -1")
    );
}
