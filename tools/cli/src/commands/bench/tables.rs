//! Formats the benchmarks' results for people to read.

use std::fmt::Write;

use townsfolk_lab::{
    ChunkBench, CrowdBench, FloodBench, FrameCost, Offence, RouteBench, SaveBench, SleepBench,
    TrafficSoak, WalkingBench,
};

use crate::values::with_commas;

pub fn chunks_table(runs: &[ChunkBench]) -> String {
    let mut text = String::new();
    for run in runs {
        let kind = if run.has_ground { "ground and places" } else { "places only" };
        let heading = format!("{} cells of {kind}, ms", run.cells);
        let _ = writeln!(text, "{heading:<38} {:>9} {:>9}", "median", "worst");
        for (name, times) in [
            ("on the game's thread", &run.send),
            ("a tick with a cell", &run.tick_with_cell),
            ("the same tick without it", &run.tick_without),
            ("added to the tick", &run.added_to_tick),
            ("until it takes effect", &run.until_effect),
        ] {
            let _ = writeln!(text, "  {name:<36} {:>9.3} {:>9.3}", times.median_ms, times.worst_ms);
        }
        let memory: Vec<_> = run.memory_mb.iter().map(|mb| format!("{mb:.0}")).collect();
        let _ = writeln!(text, "  memory over the run, MB: {}\n", memory.join(" "));
    }
    text.trim_end().into()
}

pub fn routes_text(bench: &RouteBench) -> String {
    format!(
        "{} of {} routes were found, with a mean of {:.1} m and {:.1} corners.\n\
         Routes per CPU second: {:.0}, and {:.0} in the first pass, which makes the tiles.",
        bench.found,
        bench.queries,
        bench.mean_metres,
        bench.mean_corners,
        bench.routes_per_second,
        bench.first_routes_per_second,
    )
}

pub fn crowd_table(crowd: &CrowdBench) -> String {
    let mut text = format!(
        "{} people\n\n           steps per CPU second  progress, m/s  overlaps",
        with_commas(crowd.agents)
    );
    for (name, run) in [("Townsfolk", &crowd.own), ("dodgy_2d", &crowd.baseline)] {
        let _ = write!(
            text,
            "\n{name:<10} {:>20} {:>14.2} {:>9}",
            with_commas(run.steps_per_cpu_second as u64),
            run.progress,
            run.overlaps
        );
    }
    text
}

pub fn walking_text(walking: &WalkingBench) -> String {
    let corner = &walking.corner;
    let mut text = format!(
        "A 40 m corridor takes {:.1} s; RiMEA allows 26 to 34.\n",
        walking.corridor_seconds
    );
    let _ = writeln!(
        text,
        "{} of 20 round a corner, none nearer to a wall than {:.2} m.",
        corner.arrived, corner.nearest_wall
    );
    text += "\npeople/m²    m/s  Weidmann\n";
    for row in &walking.speeds {
        let _ = writeln!(text, "{:<9.1} {:>6.2} {:>9.2}", row.density, row.speed, row.weidmann);
    }
    text += "\nwidth, m  people per metre and second; Seyfried measured 1.6 to 2.0\n";
    for row in &walking.flows {
        let _ = writeln!(text, "{:<9.1} {:.2}", row.width, row.people_per_metre_second);
    }
    text.trim_end().into()
}

pub fn frame_table(cost: &FrameCost) -> String {
    let mut text = format!(
        "{} near agents, {} frames at 60 Hz\n\n",
        with_commas(cost.agents),
        with_commas(cost.frames)
    );
    text += "µs a frame      mean  with a new tick      p99    worst   tick, ms  people told\n";
    for (name, run) in [("steady", &cost.steady), ("stalled", &cost.stalled)] {
        let _ = writeln!(
            text,
            "{name:<10} {:>9.1} {:>16.1} {:>8.1} {:>8.1} {:>10.2} {:>12}",
            run.mean_us,
            run.new_tick_us,
            run.p99_us,
            run.max_us,
            run.tick_ms,
            with_commas(run.people_per_tick as u64)
        );
    }
    text + &format!("\nCopying everyone out of a frame takes {:.0} µs.", cost.baseline_us)
}

pub fn flood_table(flood: &FloodBench) -> String {
    let mut text = format!("{} actors, {} workers\n\n", with_commas(flood.actors), flood.workers);
    text += "pattern    panics   M msg/s  latency p50     p99     handled     dropped  restarts  peak MB\n";
    for run in &flood.runs {
        let _ = writeln!(
            text,
            "{:<10} {:<6} {:>9.2} {:>9.2} ms {:>4.0} ms {:>11} {:>11} {:>9} {:>8.0}",
            run.pattern.name(),
            if run.with_panics { "yes" } else { "no" },
            run.messages_per_second / 1e6,
            run.latency_ms_p50,
            run.latency_ms_p99,
            with_commas(run.handled),
            with_commas(run.dropped),
            with_commas(run.restarts),
            run.peak_memory_bytes as f64 / 1e6,
        );
    }
    if let Some((ours, plain)) = flood.messages_per_second.zip(flood.baseline_messages_per_second) {
        let _ = write!(text, "\nPlain actix passes the same tokens at {:.2} M msg/s.", plain / 1e6);
        let _ = write!(text, " Townsfolk is {:.1} times as fast.", ours / plain);
    }
    text.trim_end().into()
}

pub fn senses_table(senses: &townsfolk_lab::SensesBench) -> String {
    let mut text = "a gunshot among  proxies  members  messages  for each\n".to_owned();
    for shot in &senses.gunshots {
        let each = shot.messages as f64 / f64::from(shot.people);
        let _ = writeln!(
            text,
            "{:>15} {:>8} {:>8} {:>9} {each:>9.2}",
            with_commas(shot.people),
            shot.proxies,
            with_commas(shot.most_members),
            with_commas(shot.messages)
        );
    }
    text += "\n    sight among  µs a tick  with no enemy  lines a tick";
    for run in &senses.sight {
        let _ = write!(
            text,
            "\n{:>15} {:>10.0} {:>14.0} {:>13.0}",
            with_commas(run.people),
            run.tick_us,
            run.baseline_tick_us,
            run.lines_per_tick
        );
    }
    text
}

pub fn sleep_text(sleep: &SleepBench) -> String {
    format!(
        "A tick of the bundled town takes {:.1} µs alone, and {:.1} µs with {} sleepers: {:.2} ns for each.",
        sleep.baseline_tick_us,
        sleep.tick_us,
        with_commas(sleep.sleepers),
        (sleep.tick_us - sleep.baseline_tick_us).max(0.0) * 1000.0 / f64::from(sleep.sleepers),
    )
}

pub fn traffic_text(traffic: &townsfolk_lab::TrafficBench) -> String {
    format!(
        "{} vehicles for {} s, at {:.1} m/s on average.\n\n  \
         near  {} updates of 0.1 s per CPU second, and {} per second with --workers {}\n  \
         far   {} per CPU second\n\n\
         A queue at a green light passes {:.0} cars an hour; the Highway Capacity Manual has 1,900.",
        with_commas(traffic.vehicles),
        traffic.sim_seconds,
        traffic.mean_speed,
        with_commas(traffic.updates_per_cpu_second as u64),
        with_commas(traffic.updates_per_second as u64),
        traffic.workers,
        with_commas(traffic.far_updates_per_cpu_second as u64),
        traffic.saturation_flow
    )
}

pub fn soak_text(soak: &TrafficSoak) -> String {
    let offences = |is_it: fn(Offence) -> bool| {
        soak.incidents.iter().filter(|incident| is_it(incident.offence)).count()
    };
    format!(
        "{} vehicles among {} people for {:.0} s.\n\n  \
         trips     {}; by quarter, {}\n  \
         trouble   {} failed drives, {} rescues, {} gridlocks, {} people struck\n  \
         failures  {} rescues or failed drives in 1,000 trips\n  \
         standing  {:.2}% of {} stands under 3 minutes; {:.0} s at the longest\n  \
         offences  {} overlaps, {} off the road, {} the wrong way",
        with_commas(soak.vehicles),
        with_commas(soak.people),
        soak.sim_seconds,
        with_commas(soak.trips.iter().sum::<u64>()),
        soak.trips.map(with_commas).join(" then "),
        soak.failed_drives,
        soak.rescues,
        soak.gridlocks,
        soak.people_struck,
        soak.failures_per_1000_trips.map_or("-".into(), |it| format!("{it:.2}")),
        100.0 * soak.share_of_short_stands,
        with_commas(soak.stands),
        soak.longest_stand,
        offences(|it| matches!(it, Offence::Overlap(_))),
        offences(|it| it == Offence::OffRoad),
        offences(|it| it == Offence::WrongWay),
    )
}

pub fn saves_table(sizes: &[SaveBench]) -> String {
    let row = |it: &SaveBench| {
        let people = with_commas(it.residents);
        let megabytes = it.bytes as f64 / 1e6;
        format!(
            "\n{people:>9} {megabytes:>6.1} {:>8.3} {:>8.3} {:>10.0}",
            it.save_seconds, it.load_seconds, it.call_us
        )
    };
    "   people     MB  save, s  load, s  call, µs".to_owned()
        + &sizes.iter().map(row).collect::<String>()
}

pub fn inspector_cost_text(it: &townsfolk_lab::InspectorCost) -> String {
    let [town, process, off] =
        [it.town_cost, it.process_cost, it.tracing_off_cost].map(|share| share * 100.0);
    format!(
        "{} people and {} vehicles take {:.1} ms of CPU for a simulated second.\n\n  \
         inspector open  {town:+.1}% for the town, and {process:+.1}% with the serving; {} bytes a view\n  \
         state hash      {}\n  \
         tracing off     {off:.2}%, for {:.0} spans a second at {:.1} ns",
        with_commas(it.people),
        with_commas(it.vehicles),
        it.plain_ms,
        with_commas(it.bytes_per_view),
        if it.is_hash_the_same { "the same" } else { "differs" },
        it.spans_per_second,
        it.span_ns,
    )
}
