//! The results of a run, as JSON for programs and as a summary for people.

use std::{collections::BTreeMap, fmt};

use serde_json::{Value, json};
use townsfolk::{Frame, Loss, Vec3};

use crate::values::with_commas;

/// The most groups of troubles that the summary lists.
const SUMMARISED_GROUPS: usize = 5;

/// The most groups of troubles in the JSON report.
const REPORTED_GROUPS: usize = 100;

/// The figures of a run that has ended.
pub struct Report {
    /// The town's last frame.
    pub frame: Frame,
    /// Wall time from the program's start until the town was ready to step.
    pub load_seconds: f64,
    /// Wall time spent in stepping the town.
    pub wall_seconds: f64,
    pub workers: usize,
    pub seed: u64,
    pub state_hash: u64,
    /// The latitude and longitude of the world's origin, if the world came from a map.
    pub origin: Option<[f64; 2]>,
    pub observers: Vec<Vec3>,
    /// What the town lost when it was loaded into changed content.
    pub losses: Vec<Loss>,
    /// The median, the 99th percentile and the longest of the tick times.
    pub tick_ms: [f64; 3],
    /// The claims that were held at the end.
    pub claims_held: u64,
    pub violations: u64,
    /// Whether every tick was audited, and not only the last.
    pub is_checked: bool,
    /// Whether a signal has ended the run before its time.
    pub is_interrupted: bool,
}

impl Report {
    pub fn json(&self) -> Value {
        let totals = self.frame.totals();
        let [p50, p99, max] = self.tick_ms;
        let centimetres = |metres: f32| (f64::from(metres) * 100.0).round() / 100.0;
        json!({
            "ticks": self.frame.tick(),
            "sim_seconds": self.frame.seconds(),
            "interrupted": self.is_interrupted,
            "load_seconds": self.load_seconds,
            "wall_seconds": self.wall_seconds,
            "workers": self.workers,
            "seed": self.seed,
            "state_hash": format!("{:016x}", self.state_hash),
            "origin": self.origin.map(|[lat, lon]| json!({"lat": lat, "lon": lon})),
            "observers": self.observers.iter().map(|at| [at.x, at.y].map(centimetres)).collect::<Vec<_>>(),
            "people": self.frame.tiers().total(),
            "vehicles": self.frame.vehicles().len(),
            "tiers": self.frame.tiers(),
            "tick_ms": {"p50": p50, "p99": p99, "max": max},
            "messages": {
                "delivered": totals.delivered, "dropped": totals.dropped,
                "sent": totals.sent, "merged": totals.merged, "dead": totals.dead,
            },
            "claims": {"granted": totals.claims_granted, "ended": totals.claims_ended, "held": self.claims_held},
            "restarts": totals.restarts,
            "quarantines": totals.quarantines,
            "hand_offs": totals.hand_offs,
            "violations": self.violations,
            "trips": {
                "walked": totals.trips_walked, "driven": totals.trips_driven,
                "failed": totals.trips_failed, "failed_drives": totals.drives_failed,
            },
            "arrivals": {"foot": totals.arrivals_on_foot, "bus": totals.arrivals_by_bus, "car": totals.arrivals_by_car},
            "troubles": self.frame.troubles().counts(),
            "worst_troubles": self.frame.troubles().worst(REPORTED_GROUPS),
            "losses": self.losses,
            "rescues": totals.rescues,
            "jams": {
                "gridlocks": totals.gridlocks,
                "lane_changes": totals.lane_changes,
                "reroutes": totals.reroutes,
                "squeezes": totals.squeezes,
            },
        })
    }

    /// Writes the count of each kind of trouble, and the worst groups.
    fn write_troubles(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let troubles = self.frame.troubles();
        let counts = troubles.counts().into_iter().filter(|it| it.1 > 0);
        let counts: Vec<_> =
            counts.map(|(kind, count)| format!("{} {kind}", with_commas(count))).collect();
        write!(
            f,
            "  troubles  {}",
            if counts.is_empty() { "none".into() } else { counts.join(", ") }
        )?;
        troubles.worst(SUMMARISED_GROUPS).into_iter().try_for_each(|group| {
            let latest = crate::console::printable(&group.latest.to_string());
            write!(
                f,
                "\n  {:>8}  {latest}, last at tick {}",
                with_commas(group.count),
                group.latest.tick.0
            )
        })
    }

    /// How many people are at each activity or task, such as `12 sleep, 3 wander`.
    fn activities(&self) -> String {
        let mut tasks: BTreeMap<String, u32> = BTreeMap::new();
        for person in self.frame.people() {
            let activity = person
                .life
                .and_then(|life| life.activity)
                .map(|it| crate::console::printable(&it.name));
            *tasks.entry(activity.unwrap_or(person.task.into())).or_default() += 1;
        }
        tasks.remove("");
        let tasks: Vec<_> =
            tasks.iter().map(|(task, &people)| format!("{} {task}", with_commas(people))).collect();
        if tasks.is_empty() { "nothing".into() } else { tasks.join(", ") }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let totals = self.frame.totals();
        let tiers = self.frame.tiers();
        let [p50, p99, max] = self.tick_ms;
        let seconds = self.frame.seconds();
        let wall = self.wall_seconds;
        let until = self.frame.time_of_day();
        let workers =
            if self.workers == 1 { "1 worker".into() } else { format!("{} workers", self.workers) };
        writeln!(f, "Simulated {seconds:.0} s, until {until}, in {wall:.2} s on {workers}.\n")?;
        let [people, near, mid, far, unloaded] =
            [tiers.total(), tiers.near, tiers.mid, tiers.far, tiers.unloaded].map(with_commas);
        writeln!(
            f,
            "  people    {people}: {near} near, {mid} mid, {far} far, {unloaded} unloaded"
        )?;
        writeln!(f, "  doing     {}", self.activities())?;
        writeln!(
            f,
            "  trips     {} walked, {} driven, {} failed",
            with_commas(totals.trips_walked),
            with_commas(totals.trips_driven),
            with_commas(totals.trips_failed)
        )?;
        if totals.arrivals_by_bus + totals.arrivals_by_car > 0 {
            let [foot, bus, car] =
                [totals.arrivals_on_foot, totals.arrivals_by_bus, totals.arrivals_by_car]
                    .map(with_commas);
            writeln!(f, "  arrivals  {foot} on foot, {bus} by bus, {car} by car")?;
        }
        if self.frame.vehicles().len() > 0 {
            let [vehicles, gridlocks, reroutes, squeezes, rescues] = [
                self.frame.vehicles().len() as u64,
                totals.gridlocks,
                totals.reroutes,
                totals.squeezes,
                totals.rescues,
            ]
            .map(with_commas);
            writeln!(
                f,
                "  vehicles  {vehicles}; {gridlocks} gridlocks, {reroutes} reroutes, {squeezes} squeezes, {rescues} rescues"
            )?;
        }
        let [granted, ended, held] =
            [totals.claims_granted, totals.claims_ended, self.claims_held].map(with_commas);
        writeln!(f, "  claims    {granted} granted, {ended} ended, {held} held")?;
        writeln!(
            f,
            "  messages  {} delivered, {} dropped",
            with_commas(totals.delivered),
            with_commas(totals.dropped)
        )?;
        writeln!(
            f,
            "  failures  {} restarts, {} quarantines",
            with_commas(totals.restarts),
            with_commas(totals.quarantines)
        )?;
        writeln!(f, "  tick      {p50:.3} ms median, {p99:.3} ms p99, {max:.1} ms at worst")?;
        let scope = if self.is_checked {
            "at every tick"
        } else {
            "at the end only; --check audits every tick"
        };
        writeln!(f, "  audit     {} violations ({scope})", with_commas(self.violations))?;
        writeln!(f, "  state     {:016x}", self.state_hash)?;
        self.write_troubles(f)
    }
}
