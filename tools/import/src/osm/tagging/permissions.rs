//! Decides who may use a way or pass a barrier, and in which direction.
//!
//! OpenStreetMap has one rule for all access tags. Modes of transport form a hierarchy, and the key
//! of the most specific mode decides. All vehicles in a world follow the rules for cars.

use crate::osm::tags::Tags;

/// The suffixes of keys that apply along a way (0) and against it (1).
pub const DIRECTIONS: [&str; 2] = ["forward", "backward"];
/// A car's width and height in metres, each with the key that limits it.
const CAR_SIZE: [(&str, f32); 2] = [("maxwidth", 1.8), ("maxheight", 1.6)];

/// A mode of transport.
#[derive(Clone, Copy, PartialEq)]
pub enum TransportMode {
    Foot,
    Car,
}

/// What an access tag allows the public to do. A more generous permission compares as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    Closed,
    /// The mode must keep to the path beside the carriageway.
    Sidepath,
    /// The way is open to anyone whose destination is there.
    Local,
    Open,
}

impl Permission {
    /// Whether the public may use the way.
    pub fn admits(self) -> bool {
        self >= Self::Local
    }
}

impl TransportMode {
    /// Returns the access classes that the mode belongs to, the most specific first.
    pub fn classes(self) -> &'static [&'static str] {
        match self {
            Self::Foot => &["foot"],
            Self::Car => &["motorcar", "motor_vehicle", "vehicle"],
        }
    }

    /// Returns the value of `key:CLASS` for the most specific class that has one, or else the value
    /// of `key`.
    pub fn value<'a>(self, tags: &'a Tags, key: &str) -> Option<&'a str> {
        let mut classes = self.classes().iter();
        classes.find_map(|class| tags.get_joined(&[key, class])).or_else(|| tags.get(key))
    }

    /// Returns the permission from the most specific access key that gives one. `value_of` looks up
    /// a key's value.
    pub fn permission<'a>(self, value_of: impl Fn(&str) -> Option<&'a str>) -> Option<Permission> {
        self.classes().iter().chain(&["access"]).find_map(|key| {
            value_of(key)?.split(';').filter_map(|value| self.grant(value.trim())).max()
        })
    }

    /// Returns the permission from the mode's own classes, ignoring the general key `access`.
    pub fn own_permission(self, tags: &Tags) -> Option<Permission> {
        self.permission(|key| tags.get(key).filter(|_| key != "access"))
    }

    fn grant(self, value: &str) -> Option<Permission> {
        match value {
            "" | "unknown" => None,
            "yes" | "permissive" | "designated" | "official" | "public" => Some(Permission::Open),
            "destination" | "customers" | "discouraged" => Some(Permission::Local),
            "use_sidepath" => Some(Permission::Sidepath),
            "no" | "private" | "permit" | "restricted" | "military" | "agricultural"
            | "forestry" => Some(Permission::Closed),
            _ if self.classes().contains(&value) => Some(Permission::Open),
            // Any other value, such as `psv` or `delivery`, names the only vehicles that may enter.
            _ => (self == Self::Car).then_some(Permission::Closed),
        }
    }
}

/// Returns the permission for walkers, if the tags give one.
pub fn on_foot(tags: &Tags) -> Option<Permission> {
    TransportMode::Foot.permission(|key| tags.get(key))
}

/// Whether the tags keep the public from walking there.
pub fn bars_walkers(tags: &Tags) -> bool {
    on_foot(tags).is_some_and(|permission| !permission.admits())
}

/// Whether the one-way rules let cars go along a way, and against it.
pub fn one_way_directions(tags: &Tags) -> [bool; 2] {
    let is_implied =
        tags.is("junction", &["roundabout", "circular"]) || tags.is("highway", &["motorway"]);
    match TransportMode::Car.value(tags, "oneway") {
        Some("yes" | "true" | "1") => [true, false],
        Some("-1" | "reverse") => [false, true],
        Some("no" | "false" | "0" | "alternating") => [true, true],
        // Its direction changes with the time of day, so neither can be relied on.
        Some("reversible") => [false, false],
        _ => [true, !is_implied],
    }
}

/// Whether cars may go along a way, and against it, by its one-way rules and its access tags.
pub fn car_directions(tags: &Tags) -> [bool; 2] {
    // Beside a key for single lanes, `hov=designated` only says that the street has such a lane.
    let has_hov_lanes = || {
        ["hov:lanes", "lanes:hov"].iter().any(|key| {
            ["", ":forward", ":backward"].iter().any(|end| tags.is_set(&format!("{key}{end}")))
        })
    };
    let is_reserved = tags.is("service", &["emergency_access"])
        || tags.is("hov", &["designated"]) && !has_hov_lanes();
    let is_passable = fits_a_car(tags)
        && !tags.is("impassable", &["yes"])
        && !tags.is("smoothness", &["impassable"]);
    let flow = one_way_directions(tags);
    [0, 1].map(|direction| {
        let value_of =
            |key: &str| tags.get_joined(&[key, DIRECTIONS[direction]]).or_else(|| tags.get(key));
        let is_open =
            TransportMode::Car.permission(value_of).map_or(!is_reserved, Permission::admits);
        flow[direction] && is_open && is_passable
    })
}

fn fits_a_car(tags: &Tags) -> bool {
    CAR_SIZE.iter().all(|(key, size)| tags.metres(key).is_none_or(|limit| limit >= *size))
}

/// Whether a node is a barrier that stops a mode of transport.
pub fn is_stopped_by(mode: TransportMode, node: &Tags) -> bool {
    let Some(kind) = node.get("barrier").filter(|kind| *kind != "no") else { return false };
    let is_locked = node.is("locked", &["yes"]);
    let is_closed = |permission: Permission| !permission.admits();
    match mode {
        TransportMode::Car => {
            let permission = mode.permission(|key| node.get(key));
            is_locked
                || !fits_a_car(node)
                || permission.map_or(!lets_cars_by(kind, node), is_closed)
        }
        TransportMode::Foot => match kind {
            "gate"
            | "wicket_gate"
            | "sliding_gate"
            | "kissing_gate"
            | "hampshire_gate"
            | "door"
            | "turnstile"
            | "full-height_turnstile" => is_locked || bars_walkers(node),
            "wall" | "fence" | "hedge" => on_foot(node).is_none_or(is_closed),
            // People walk round a bollard or a boom, whose `access` is meant for vehicles.
            _ => mode.own_permission(node).is_some_and(is_closed),
        },
    }
}

/// Whether cars pass a kind of barrier that has no access tags.
fn lets_cars_by(kind: &str, node: &Tags) -> bool {
    match kind {
        "gate" | "lift_gate" | "swing_gate" | "sliding_gate" | "sliding_beam" | "bump_gate"
        | "hampshire_gate" | "entrance" | "arch" | "sally_port" | "cattle_grid" | "toll_booth"
        | "border_control" | "height_restrictor" | "spikes" => true,
        "bollard" => node.is("bollard", &["rising"]),
        "kerb" => {
            node.is("kerb", &["lowered", "flush", "rolled", "no"])
                || node.is("highway", &["crossing"])
        }
        _ => false,
    }
}
