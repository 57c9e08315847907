//! What the tags of a `highway` mean to walkers and drivers.

use super::tags::Tags;

/// The keys that say who may use a way, the most specific first.
pub const ON_FOOT: [&str; 2] = ["foot", "access"];
const BY_CAR: [&str; 4] = ["motorcar", "motor_vehicle", "vehicle", "access"];
/// People take a ramp if it is not much longer.
const STEPS_COST: f32 = 1.4;
/// Walkers share the carriageway of a street that costs up to this, and stroll along it.
pub const SHARED_COST: f32 = 1.2;
const MAX_LANES: f32 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Highway {
    /// Metres: of the path, or of the carriageway's lanes.
    pub width: f32,
    /// Of walking along its middle, if people may.
    pub cost: Option<f32>,
    /// Bridges count up from 1, and tunnels down from -1.
    pub level: i8,
    /// The steepest that its ramps may be, as rise over run.
    pub slope: f32,
    pub street: Option<Street>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Street {
    pub lanes: [u8; 2],
    pub lane_width: f32,
    pub speed_kmh: f32,
    pub priority: u8,
    pub is_roundabout: bool,
    /// Whether such a street has pavements when the map does not say.
    pub implies_pavements: bool,
}

/// What a class of street is like when the map says no more.
struct Class {
    priority: u8,
    speed_kmh: f32,
    lane_width: f32,
    cost: Option<f32>,
}

impl Class {
    fn of(highway: &str) -> Option<Self> {
        let (priority, speed_kmh, lane_width, cost) = match highway.trim_end_matches("_link") {
            "motorway" => (14, 110.0, 3.5, None),
            "trunk" => (12, 70.0, 3.5, Some(8.0)),
            "primary" => (10, 50.0, 3.2, Some(6.0)),
            "secondary" => (8, 50.0, 3.2, Some(5.0)),
            "tertiary" => (6, 50.0, 3.0, Some(4.0)),
            "residential" | "unclassified" | "road" => (4, 30.0, 2.8, Some(3.0)),
            "living_street" => (2, 15.0, 2.5, Some(1.0)),
            "service" => (1, 15.0, 2.5, Some(SHARED_COST)),
            _ => return None,
        };
        Some(match highway.ends_with("_link") {
            true => Self {
                priority: priority - 1,
                speed_kmh: f32::min(speed_kmh, 60.0),
                lane_width,
                cost,
            },
            false => Self { priority, speed_kmh, lane_width, cost },
        })
    }
}

pub fn is_indoors(tags: &Tags) -> bool {
    tags.is_set("indoor") || tags.is("highway", &["corridor", "elevator"])
}

/// Whether it is a square at street level, and not a line.
pub fn is_square(tags: &Tags) -> bool {
    let is_paved = tags.is("highway", &["pedestrian", "footway", "platform", "path"])
        && (tags.is("area", &["yes"]) || tags.is("type", &["multipolygon"]));
    // A market may be a hall, and a street that runs round a square stays a street.
    let is_named_one = (tags.is("place", &["square"]) || tags.is("amenity", &["marketplace"]))
        && !tags.is_set("building")
        && (!tags.is_set("highway") || tags.is("highway", &["pedestrian"]));
    (is_paved || is_named_one) && level(tags) == 0 && !tags.bars(&ON_FOOT) && !is_indoors(tags)
}

/// Whether the map says that it leads through or over whatever is in its way.
pub fn is_passage(tags: &Tags) -> bool {
    ["tunnel", "covered", "bridge", "ford"].iter().any(|key| tags.is_set(key)) || level(tags) != 0
}

fn level(tags: &Tags) -> i8 {
    match () {
        () if tags.is_set("bridge") => tags.layer().max(1),
        () if tags.is_underground() => tags.layer().min(-1),
        () => 0,
    }
}

impl Highway {
    /// Or else what to call it among the things left out.
    pub fn of(tags: &Tags) -> Result<Self, &'static str> {
        let kind = tags.get("highway").unwrap_or("");
        match Class::of(kind) {
            _ if is_indoors(tags) => Err("indoor ways"),
            Some(class) if !tags.bars(&BY_CAR) && !tags.is("area", &["yes"]) => {
                Ok(Self::street(tags, &class))
            }
            _ if tags.bars(&ON_FOOT) => Err("ways closed to the public"),
            Some(Class { cost: Some(_), .. }) => Ok(Self::path(tags, 4.0)),
            _ => match kind {
                "pedestrian" => Ok(Self::path(tags, 5.0)),
                "footway" | "path" | "track" | "platform" => Ok(Self::path(tags, 2.5)),
                "steps" => {
                    Ok(Self { cost: Some(STEPS_COST), slope: 0.45, ..Self::path(tags, 2.0) })
                }
                "cycleway" | "bridleway" | "busway" if tags.is_set("foot") => {
                    Ok(Self::path(tags, 2.5))
                }
                _ => Err("cycleways, building sites and other ways not for walkers or cars"),
            },
        }
    }

    fn path(tags: &Tags, usual_width: f32) -> Self {
        let width = tags.metres("width").map_or(usual_width, |width| width.clamp(1.0, 20.0));
        Self { width, cost: Some(1.0), level: level(tags), slope: 0.18, street: None }
    }

    fn street(tags: &Tags, class: &Class) -> Self {
        let is_roundabout = tags.is("junction", &["roundabout", "circular"]);
        let lanes = lanes(tags, is_roundabout);
        let count = f32::from(lanes[0] + lanes[1]);
        // A mapped width may take in parked cars, so it only ever narrows the lanes.
        let mapped_width = tags.metres("width").map_or(f32::MAX, |width| width / count);
        let lane_width = (mapped_width.clamp(2.2, class.lane_width) * 10.0).round() / 10.0;
        let speed = ["maxspeed", "maxspeed:forward"].iter().find_map(|key| tags.kmh(key));
        let is_closed = tags.bars(&ON_FOOT) || tags.is_set("motorroad") || level(tags) < 0;
        let cost = class.cost.filter(|_| !is_closed);
        let street = Street {
            lanes,
            lane_width,
            speed_kmh: speed.map_or(class.speed_kmh, |kmh| kmh.clamp(5.0, 200.0).round()),
            priority: class.priority,
            is_roundabout,
            implies_pavements: cost.is_some_and(|cost| cost > SHARED_COST),
        };
        Self {
            width: lane_width * count,
            cost,
            level: level(tags),
            slope: 0.12,
            street: Some(street),
        }
    }
}

/// How many run with the way, and how many against it.
fn lanes(tags: &Tags, is_roundabout: bool) -> [u8; 2] {
    let count = |key| tags.number(key).filter(|n| *n >= 1.0).map(|n| n.min(2.0 * MAX_LANES) as u8);
    let (all, is_motorway) = (count("lanes"), tags.is("highway", &["motorway"]));
    let one_way = all.unwrap_or(if is_motorway { 2 } else { 1 });
    let lanes = match tags.get("oneway") {
        Some("yes" | "true" | "1") => [one_way, 0],
        Some("-1" | "reverse") => [0, one_way],
        None if is_roundabout || is_motorway => [one_way, 0],
        _ => {
            let all = all.unwrap_or(2).saturating_sub(count("lanes:both_ways").unwrap_or(0));
            let rest = |other: u8| all.saturating_sub(other).max(1);
            let forward = count("lanes:forward").or(count("lanes:backward").map(rest));
            let forward = forward.unwrap_or(all.div_ceil(2).max(1));
            [forward, count("lanes:backward").unwrap_or(rest(forward))]
        }
    };
    lanes.map(|count| count.min(MAX_LANES as u8))
}
