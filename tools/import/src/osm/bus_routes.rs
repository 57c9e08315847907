//! Reads the map's bus routes as bus lines, between those of their stops that have become places.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::map::{Map, Relation};
use crate::{bus_lines::BusLine, summary::Summary};

/// The seconds between two buses of a route that has no `interval`.
const USUAL_HEADWAY: u32 = 900;
/// The most stops that a line may have.
const MAX_STOPS: usize = 1000;

/// Returns the lines. `places` has the names of the imported places. A route that only repeats a stretch of another
/// is left out, because many routes share their few stops in a city's centre.
pub fn read(map: &Map, places: &FxHashSet<&str>, summary: &mut Summary) -> Vec<BusLine> {
    let routes = map
        .relations
        .values()
        .filter(|it| it.tags.is("type", &["route"]) && it.tags.is("route", &["bus", "trolleybus"]));
    let mut routes: Vec<_> = routes.map(|route| (route, stops_of(route, places))).collect();
    routes.sort_by_key(|it| Reverse(it.1.len()));
    let mut lines = Vec::<BusLine>::new();
    let mut lines_at = FxHashMap::<String, Vec<usize>>::default();
    let mut uses = FxHashMap::<String, u32>::default();
    for (route, stops) in routes {
        if stops.len() < 2 {
            summary.left_out.one("bus routes with fewer than two stops on the map");
            continue;
        }
        let mut others = lines_at.get(&stops[0]).into_iter().flatten();
        if others.any(|&it| lines[it].stops.windows(stops.len()).any(|it| it == stops)) {
            summary.left_out.one("bus routes that repeat a stretch of another");
            continue;
        }
        let number =
            route.tags.get("ref").unwrap_or_default().chars().filter(char::is_ascii_alphanumeric);
        let number = Some(number.take(16).collect::<String>())
            .filter(|it| !it.is_empty())
            .unwrap_or("bus".into());
        let count = uses.entry(number.clone()).or_default();
        *count += 1;
        stops.iter().for_each(|it| lines_at.entry(it.clone()).or_default().push(lines.len()));
        let headway = route.tags.get("interval").and_then(seconds_of).unwrap_or(USUAL_HEADWAY);
        lines.push(BusLine { name: format!("{number}-{count}"), stops, headway });
        summary.made.one("bus lines, each in one direction");
    }
    lines
}

fn stops_of(route: &Relation, places: &FxHashSet<&str>) -> Vec<String> {
    let names = route
        .members
        .iter()
        .map(|it| format!("stop-{}{}", if it.is_way { "w" } else { "" }, it.id));
    let mut stops: Vec<_> = names.filter(|it| places.contains(&**it)).take(MAX_STOPS).collect();
    stops.dedup();
    stops
}

/// Reads an `interval`, which is minutes, `H:MM` or `H:MM:SS`. It must be from a minute to a day.
fn seconds_of(interval: &str) -> Option<u32> {
    let parts: Option<Vec<u16>> = interval.split(':').map(|it| it.trim().parse().ok()).collect();
    let [hours, minutes, seconds] = match parts?[..] {
        [minutes] => [0, minutes, 0],
        [hours, minutes] => [hours, minutes, 0],
        [hours, minutes, seconds] => [hours, minutes, seconds],
        _ => return None,
    }
    .map(u32::from);
    Some(hours * 3600 + minutes * 60 + seconds).filter(|it| (60..=86_400).contains(it))
}
