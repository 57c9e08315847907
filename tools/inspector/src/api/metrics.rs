//! `/metrics`: the town's counters and gauges, in the OpenMetrics text format that Prometheus
//! reads.

use std::sync::atomic::AtomicU64;

use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};
use townsfolk::inspect::Window;

use crate::reply::Reply;

/// The labels of one sample, as names and values.
type Labels = Vec<(&'static str, String)>;

/// A sample's one label, or no label if `label` is empty. A label's value is never a user's text.
fn labels(label: &'static str, value: &str) -> Labels {
    Vec::from_iter((!label.is_empty()).then(|| (label, value.into())))
}

/// Registers a gauge. Each sample is a value of the label, and a number.
fn gauges<'a>(
    to: &mut Registry,
    [name, label, help]: [&'static str; 3],
    samples: impl IntoIterator<Item = (&'a str, f64)>,
) {
    let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
    samples
        .into_iter()
        .for_each(|(key, value)| _ = family.get_or_create(&labels(label, key)).set(value));
    to.register(name, help, family);
}

/// Registers a counter. Each sample is a value of the label, and a number.
fn counters<'a>(
    to: &mut Registry,
    (name, label, help): (&str, &'static str, &str),
    samples: impl IntoIterator<Item = (&'a str, f64)>,
) {
    let family = Family::<Labels, Counter<f64, AtomicU64>>::default();
    samples
        .into_iter()
        .for_each(|(key, value)| _ = family.get_or_create(&labels(label, key)).inc_by(value));
    to.register(name, help, family);
}

pub fn scrape(window: &Window) -> Reply {
    let health = window.health();
    let frame = window.frame();
    let mut all = Registry::with_prefix("townsfolk");
    let to = &mut all;
    let tiers = health.tiers;
    counters(to, ("ticks", "", "Ticks since the town began"), [("", frame.tick().0 as f64)]);
    counters(
        to,
        ("phase_seconds", "phase", "Wall time in each phase, summed over the workers"),
        health.phase_seconds,
    );
    counters(
        to,
        ("messages", "type", "Messages that reached a region"),
        health.messages.iter().map(|it| (*it.0, *it.1 as f64)),
    );
    for (name, count) in serde_json::json!(health.totals).as_object().into_iter().flatten() {
        counters(
            to,
            (name, "", "As in `Totals`, since the town began"),
            count.as_f64().map(|it| ("", it)),
        );
    }
    counters(
        to,
        ("troubles", "kind", "Troubles since the town was started or loaded"),
        frame.troubles().counts().into_iter().map(|(kind, count)| (kind, count as f64)),
    );
    let quantiles = ["0.5", "0.99", "1"].into_iter().zip(health.tick_seconds);
    gauges(
        to,
        ["tick_seconds", "within", "The wall time within which this share of ticks have run"],
        quantiles,
    );
    let people = [
        ("near", tiers.near),
        ("mid", tiers.mid),
        ("far", tiers.far),
        ("unloaded", tiers.unloaded),
    ];
    gauges(to, ["people", "tier", "People in each tier"], people.map(|it| (it.0, it.1.into())));
    gauges(to, ["vehicles", "", "Vehicles, loaded or not"], [("", frame.vehicles().len() as f64)]);
    gauges(to, ["alerts", "", "Open alerts"], [("", frame.alerts().count() as f64)]);
    gauges(
        to,
        ["budget_used", "budget", "How much of a budget is in use"],
        health.budgets.iter().map(|it| (it.name, it.used.into())),
    );
    gauges(
        to,
        ["budget_limit", "budget", "How large a budget is"],
        health.budgets.iter().map(|it| (it.name, it.limit.into())),
    );
    gauges(
        to,
        ["behind", "", "1 while the town runs slower than asked"],
        [("", health.is_behind.into())],
    );
    gauges(
        to,
        ["stopped", "", "1 once the service has stopped by itself"],
        [("", health.failure.is_some().into())],
    );
    let mut text = String::new();
    encode(&mut text, &all).expect("a string takes any text");
    Reply {
        content_type: "application/openmetrics-text; version=1.0.0; charset=utf-8",
        body: text.into(),
    }
}
