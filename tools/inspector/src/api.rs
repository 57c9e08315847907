//! The routes. `docs/inspector.md` describes them.

use std::{fmt::Display, time::Duration};

use hyper::{StatusCode, body::Bytes};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;
use tokio::{sync::oneshot, time::timeout};

use crate::{
    control::Request,
    metrics, page, search,
    shared::{Shared, Source},
    tile, view,
};

/// For the game to take a control up.
const ATTENDED_WITHIN: Duration = Duration::from_secs(5);
const MOST_FAILURES: usize = 20;

pub struct Reply {
    pub media: &'static str,
    pub body: Bytes,
}

impl Reply {
    pub fn json(value: impl Serialize) -> Self {
        Self {
            media: "application/json",
            body: serde_json::to_vec(&value).expect("answers are plain data").into(),
        }
    }
}

pub struct Refusal(pub StatusCode, pub String);

pub fn bad(problem: impl Display) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, problem.to_string())
}

fn missing(problem: impl Display) -> Refusal {
    Refusal(StatusCode::NOT_FOUND, problem.to_string())
}

fn parse<T: DeserializeOwned>(query: &str) -> Result<T, Refusal> {
    serde_urlencoded::from_str(query).map_err(|error| bad(format!("the query is unsound: {error}")))
}

/// An agent, an entry or a text; at the newest tick unless another is given.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct About<T> {
    #[serde(alias = "text")]
    id: T,
    tick: Option<u64>,
}

pub fn get(path: &str, query: &str, shared: &Shared) -> Result<Reply, Refusal> {
    let source = shared.source();
    match path {
        "/api/world" => Ok(world(&source, shared)),
        "/api/view" => view::view(&parse(query)?, &source, shared.pace()),
        "/api/tile" => tile::tile(&parse(query)?, &source),
        "/api/agent" => agent(parse(query)?, &source),
        "/api/entry" => entry(parse(query)?, &source),
        "/api/search" => {
            let About::<String> { id: text, tick } = parse(query)?;
            Ok(Reply::json(search::search(
                &text,
                &source.frame(tick),
                &source.world,
                source.atlas(),
            )))
        }
        "/api/health" => Ok(health(&source)),
        "/metrics" => Ok(metrics::scrape(&source.window)),
        _ => page::file(path).ok_or_else(|| missing("there is no such route")),
    }
}

fn world(source: &Source, shared: &Shared) -> Reply {
    let world = &source.world;
    Reply::json(json!({
        "name": world.name(),
        "credit": world.credit(),
        "origin": world.origin(),
        "fingerprint": format!("{:016x}", world.fingerprint()),
        "ticks_per_second": world.ticks_per_second(),
        "bounds": source.atlas().bounds,
        "has_controls": shared.requests.is_some(),
    }))
}

fn agent(About { id, tick }: About<String>, source: &Source) -> Result<Reply, Refusal> {
    source.window.history(&source.frame(tick)).explain(&*id).map(Reply::json).map_err(missing)
}

fn entry(About { id, tick }: About<u64>, source: &Source) -> Result<Reply, Refusal> {
    let history = source.window.history(&source.frame(tick));
    let entry = history
        .entry(id)
        .ok_or_else(|| missing(format!("entry {id} is forgotten, or has yet to happen")))?;
    let freed = history.freed_by(id).map(|end| history.causes(end.id)).unwrap_or_default();
    Ok(Reply::json(
        json!({ "entry": entry, "causes": history.causes(id), "freed_by": freed, "effects": history.effects(id) }),
    ))
}

fn health(source: &Source) -> Reply {
    let (window, frame) = (&source.window, source.window.frame());
    let history = window.history(&frame);
    Reply::json(json!({
        "time": frame.seconds(),
        "service": window.health(),
        "regions": window.regions(&frame),
        "vehicles": frame.vehicles().len(),
        "alerts": frame.alerts().count(),
        "failures": history.failures().take(MOST_FAILURES).collect::<Vec<_>>(),
        "history_since": history.since(),
    }))
}

pub async fn control(body: &[u8], shared: &Shared) -> Result<Reply, Refusal> {
    let read_only =
        || Refusal(StatusCode::FORBIDDEN, "the game has not switched the controls on".into());
    let requests = shared.requests.as_ref().ok_or_else(read_only)?;
    let (control, (reply, outcome)) =
        (serde_json::from_slice(body).map_err(bad)?, oneshot::channel());
    let unheard = || {
        Refusal(StatusCode::SERVICE_UNAVAILABLE, "the game does not attend to the inspector".into())
    };
    requests.try_send(Request { control, reply }).map_err(|_| unheard())?;
    let outcome =
        timeout(ATTENDED_WITHIN, outcome).await.ok().and_then(Result::ok).ok_or_else(unheard)?;
    outcome.map(|ticket| Reply::json(json!({ "ticket": ticket }))).map_err(bad)
}
