//! Reads a street's lane tags: how many lanes run each way, which of them cars may use, and their
//! arrows.
//!
//! The tag `lanes` counts bus lanes too, even one that runs against a one-way street, but no cycle
//! lanes. A direction is an index here: 0 is along the way, and 1 is against it.

use townsfolk::layout::{LaneArrow, Side};

use super::permissions::{self, DIRECTIONS, TransportMode};
use crate::osm::tags::Tags;

/// The most lanes that a road may have in one direction.
const MAX_LANES: usize = 8;
/// The classes of vehicle for which lanes are set aside.
const RESERVED_FOR: [&str; 4] = ["bus", "psv", "taxi", "hov"];

/// The lane tags of one way.
pub struct LaneTags<'a> {
    tags: &'a Tags,
    drive_on: Side,
    /// The direction of travel on a one-way street, or `None` on a two-way street.
    one_way_direction: Option<usize>,
    /// Whether any key may hold a per-lane list. Few streets have one.
    has_lists: bool,
}

/// What the per-lane access lists say of one lane.
struct LaneAccess {
    /// Whether cars may use the lane, if the lists say.
    admits_cars: Option<bool>,
    /// Whether the lane is set aside for buses or the like.
    is_reserved: bool,
    /// Whether the lane is marked for bicycles.
    is_for_bicycles: bool,
}

impl<'a> LaneTags<'a> {
    pub fn of(tags: &'a Tags, drive_on: Side) -> Self {
        let only = match permissions::one_way_directions(tags) {
            [true, false] => Some(0),
            [false, true] => Some(1),
            _ => None,
        };
        Self { tags, drive_on, one_way_direction: only, has_lists: tags.has_key_with(":lanes") }
    }

    /// Returns how many lanes cars may use in each direction.
    pub fn for_cars(&self) -> [u8; 2] {
        let is_open = permissions::car_directions(self.tags);
        [0, 1].map(|direction| {
            let lanes = self.open_to_cars(direction).into_iter().filter(|is_open| *is_open);
            if is_open[direction] { lanes.count().min(MAX_LANES) as u8 } else { 0 }
        })
    }

    /// Returns the arrows of each car lane, from left to right. Returns `None` unless there are
    /// several such lanes and the map gives arrows for all of them.
    pub fn arrows(&self, direction: usize) -> Option<Vec<Vec<LaneArrow>>> {
        let turns = self.car_turns(direction).filter(|turns| turns.len() > 1)?;
        let of_lane = |value: &&str| value.split(';').take(MAX_LANES).map(arrow).collect();
        Some(turns.iter().map(of_lane).collect())
    }

    /// Returns how many car lanes in a direction lead straight on, and do not turn off or merge.
    /// Returns `None` if the map does not give the lanes in that direction.
    pub fn through_lanes(&self, direction: usize) -> Option<u8> {
        let is_mapped = self.count("lanes").is_some_and(|all| all > 0)
            || self.stated_count(direction).is_some()
            || self.listed_count(direction).is_some();
        let is_through =
            |value: &str| arrow(value) == LaneArrow::Straight && !value.contains("merge");
        is_mapped.then(|| match self.car_turns(direction) {
            Some(turns) => turns.iter().filter(|it| it.split(';').any(is_through)).count() as u8,
            None => self.for_cars()[direction],
        })
    }

    /// Returns the value of `turn:lanes` for each car lane, if the map gives one for all of them.
    fn car_turns(&self, direction: usize) -> Option<Vec<&'a str>> {
        let turns = keep_lanes(self.per_lane("turn", direction)?, &self.open_to_cars(direction));
        (turns.len() == usize::from(self.for_cars()[direction])).then_some(turns)
    }

    /// Returns whether cars may use each lane in a direction, from the driver's left to right.
    fn open_to_cars(&self, direction: usize) -> Vec<bool> {
        let total = self.total(direction);
        let listed = self.listed_access(direction);
        let has_cycle_lane = self.motor_lanes(direction).contains(&false);
        if listed.len() >= total && (listed.contains(&false) || has_cycle_lane) {
            return listed;
        }
        if self.is_wholly_reserved() {
            return vec![false; total];
        }
        // Some mappers leave bus lanes out of the count, so at least one lane is kept for cars. The
        // exception is a two-way street that has a count for this direction.
        let is_exact =
            self.one_way_direction.is_none() && self.count_in("lanes", direction).is_some();
        let spared = usize::from(!is_exact);
        let reserved = self.reserved_count(direction).min(total.saturating_sub(spared));
        let mut lanes: Vec<_> = (0..total).map(|from_left| from_left >= reserved).collect();
        if self.bus_lane_side(direction) == Side::Right {
            lanes.reverse();
        }
        lanes
    }

    /// Whether the street has as many reserved lanes as it has lanes. That is taken for a miscount if
    /// other tags admit cars, or put a bus lane beside other traffic.
    fn is_wholly_reserved(&self) -> bool {
        let reserved = RESERVED_FOR.iter().filter_map(|class| self.count_joined(&["lanes", class]));
        let most = reserved.max().unwrap_or(0);
        self.count("lanes").is_some_and(|all| all > 0 && most >= all)
            && !(self.has_bus_lane(0) || self.has_bus_lane(1))
            && TransportMode::Car.own_permission(self.tags).is_none()
    }

    /// Returns how many lanes run in a direction, including reserved lanes.
    fn total(&self, direction: usize) -> usize {
        let opposite = 1 - direction;
        let reserved = self.reserved_count(direction);
        let all = self.count("lanes").filter(|all| *all > 0);
        if let Some(stated) = self.stated_count(direction) {
            // On a two-way street, one direction's count must leave a lane for the other direction.
            let must_share = self.one_way_direction.is_none()
                && self.count_in("lanes", direction).is_some()
                && self.stated_count(opposite).is_none();
            return all.filter(|_| must_share).map_or(stated, |all| stated.min(all.max(2) - 1));
        }
        let Some(all) = all else {
            let is_motorway =
                self.one_way_direction.is_some() && self.tags.is("highway", &["motorway"]);
            let usual = reserved + if is_motorway { 2 } else { 1 };
            return self.listed_count(direction).unwrap_or(usual);
        };
        let all = all.saturating_sub(self.count("lanes:both_ways").unwrap_or(0));
        let total = match self.stated_count(opposite) {
            Some(other) => all.saturating_sub(other),
            None if self.one_way_direction.is_some() => {
                all.saturating_sub(self.reserved_count(opposite))
            }
            None => {
                let shared = all.saturating_sub(reserved + self.reserved_count(opposite));
                reserved + (shared + opposite) / 2
            }
        };
        total.max(1)
    }

    /// Returns the number of lanes in a direction, if that direction's own tags count or list them.
    fn stated_count(&self, direction: usize) -> Option<usize> {
        let listed =
            || self.listed_count(direction).filter(|_| self.one_way_direction != Some(direction));
        let counted = self.count_in("lanes", direction);
        counted
            .filter(|count| *count > 0 || self.one_way_direction != Some(direction))
            .or_else(listed)
    }

    /// Returns the length of the longest per-lane list in a direction, if there is any.
    fn listed_count(&self, direction: usize) -> Option<usize> {
        let arrows = self.per_lane("turn", direction).map_or(0, |arrows| arrows.len());
        Some(arrows.max(self.listed_access(direction).len())).filter(|length| *length > 0)
    }

    /// Returns how many lanes in a direction are reserved for buses and the like.
    fn reserved_count(&self, direction: usize) -> usize {
        let of_class = |class: &str| {
            let directed =
                DIRECTIONS.map(|direction| self.count_joined(&["lanes", class, direction]));
            let all = self.count_joined(&["lanes", class]).unwrap_or(0);
            directed[direction].unwrap_or_else(|| match directed[1 - direction] {
                Some(other) => all.saturating_sub(other),
                None => self.reserved_share(all, direction),
            })
        };
        let listed = self.listed_access(direction).into_iter().filter(|is_open| !is_open).count();
        let least = listed.max(usize::from(self.has_bus_lane(direction)));
        RESERVED_FOR.into_iter().map(of_class).fold(least, usize::max)
    }

    /// Returns how many of `all` reserved lanes run in a direction, when the map gives only their
    /// total.
    fn reserved_share(&self, all: usize, direction: usize) -> usize {
        let has_lane = |direction: usize| self.has_bus_lane(direction);
        match self.one_way_direction {
            Some(only) if only == direction => {
                all.saturating_sub(usize::from(has_lane(1 - direction)))
            }
            Some(_) => 0,
            None if has_lane(0) != has_lane(1) => usize::from(has_lane(direction)) * all,
            None => (all + 1 - direction) / 2,
        }
    }

    /// Whether a direction has a bus lane, according to the `busway` tags or to an exemption of
    /// buses from a one-way rule.
    fn has_bus_lane(&self, direction: usize) -> bool {
        let has = |keys: &[&str], value| keys.iter().any(|key| self.tags.is(key, &[value]));
        let any_side = ["busway", "busway:both", "busway:left", "busway:right"];
        match self.one_way_direction {
            Some(only) if only == direction => has(&any_side, "lane"),
            Some(_) => has(&any_side, "opposite_lane") || has(&["oneway:bus", "oneway:psv"], "no"),
            None => {
                let kerb = busway_key(self.drive_on, direction);
                let keys = ["busway", "busway:both", kerb];
                has(&keys, "lane") || has(&[kerb], "opposite_lane")
            }
        }
    }

    /// Returns the side, seen by the driver, on which bus lanes lie. That is the kerb side, unless
    /// a one-way street's tags say otherwise.
    fn bus_lane_side(&self, direction: usize) -> Side {
        let is_on = |side: &Side| self.tags.is(busway_key(*side, direction), &["lane"]);
        let sides = [self.drive_on, Side::Left, Side::Right];
        sides
            .into_iter()
            .filter(|_| self.one_way_direction.is_some())
            .find(is_on)
            .unwrap_or(self.drive_on)
    }

    /// Returns whether cars may use each lane, according to keys such as `access:lanes`. The list
    /// is empty if there is no such key.
    fn listed_access(&self, direction: usize) -> Vec<bool> {
        let is_open = |lane: &LaneAccess| lane.admits_cars.unwrap_or(!lane.is_reserved);
        let listed = self.lane_access(direction).iter().map(is_open).collect();
        keep_lanes(listed, &self.motor_lanes(direction))
    }

    /// Returns whether each entry of the per-lane lists is a lane for motor traffic, as opposed to a
    /// cycle lane.
    fn motor_lanes(&self, direction: usize) -> Vec<bool> {
        let lanes = self.lane_access(direction);
        let counted = match self.one_way_direction {
            Some(_) => self.count_in("lanes", direction).or(self.count("lanes")),
            None => self.count_in("lanes", direction),
        };
        // Bicycles share the lanes that the map counts, and they share a street's only lanes.
        let are_shared = counted.is_some_and(|counted| counted >= lanes.len())
            || lanes.iter().all(|lane| lane.is_for_bicycles);
        let is_cycle_lane = |lane: &LaneAccess| {
            let is_for_motors = lane.is_reserved || lane.admits_cars == Some(true);
            lane.is_for_bicycles && !is_for_motors && !are_shared
        };
        lanes.iter().map(|lane| !is_cycle_lane(lane)).collect()
    }

    /// Reads the per-lane access lists in a direction, including the entries of cycle lanes.
    fn lane_access(&self, direction: usize) -> Vec<LaneAccess> {
        if !self.has_lists {
            return Vec::new();
        }
        let keys = TransportMode::Car.classes().iter().chain(&["access", "bicycle", "cycleway"]);
        let keys = keys.chain(&RESERVED_FOR);
        let lists: Vec<_> =
            keys.filter_map(|key| Some((*key, self.whole_list(key, direction)?))).collect();
        let length = lists.iter().map(|(_, values)| values.len()).max().unwrap_or(0);
        let access = |lane: usize| {
            let value_of = |key: &str| lists.iter().find(|it| it.0 == key)?.1.get(lane).copied();
            let is_for = |class: &str| value_of(class) == Some("designated");
            let is_cycleway = matches!(value_of("cycleway"), Some("lane" | "track"));
            let permission = TransportMode::Car.permission(value_of).map(|it| it.admits());
            LaneAccess {
                admits_cars: permission.or(is_cycleway.then_some(false)),
                is_reserved: RESERVED_FOR.into_iter().any(is_for),
                is_for_bicycles: is_cycleway || is_for("bicycle"),
            }
        };
        (0..length).map(access).collect()
    }

    /// Returns the values of `KEY:lanes` in a direction, without those of cycle lanes.
    fn per_lane(&self, key: &str, direction: usize) -> Option<Vec<&'a str>> {
        Some(keep_lanes(self.whole_list(key, direction)?, &self.motor_lanes(direction)))
    }

    /// Returns the values of `KEY:lanes` in a direction, from the driver's left to right.
    fn whole_list(&self, key: &str, direction: usize) -> Option<Vec<&'a str>> {
        let directed = self.tags.get_joined(&[key, "lanes", DIRECTIONS[direction]]);
        let plain = self
            .tags
            .get_joined(&[key, "lanes"])
            .filter(|_| self.one_way_direction == Some(direction));
        Some(directed.or(plain)?.split('|').take(2 * MAX_LANES).map(str::trim).collect())
    }

    fn count(&self, key: &str) -> Option<usize> {
        self.count_joined(&[key])
    }

    fn count_joined(&self, parts: &[&str]) -> Option<usize> {
        let count = self.tags.number_joined(parts).filter(|count| *count >= 0.0)?;
        Some((count as usize).min(2 * MAX_LANES))
    }

    fn count_in(&self, key: &str, direction: usize) -> Option<usize> {
        self.count_joined(&[key, DIRECTIONS[direction]])
    }
}

/// Keeps the values of the lanes that are wanted. If the two lists differ in length, they describe
/// different lanes, and all the values are kept.
fn keep_lanes<T>(mut values: Vec<T>, is_wanted: &[bool]) -> Vec<T> {
    if values.len() == is_wanted.len() {
        let mut is_wanted = is_wanted.iter();
        values.retain(|_| is_wanted.next() == Some(&true));
    }
    values
}

/// Returns the `busway` key for the driver's `side` when travelling in a direction.
fn busway_key(side: Side, direction: usize) -> &'static str {
    if (side == Side::Left) == (direction == 0) { "busway:left" } else { "busway:right" }
}

/// Reads one value of `turn:lanes`. A lane with no arrow, or one that merges, leads straight on.
fn arrow(value: &str) -> LaneArrow {
    match value.trim() {
        "slight_left" => LaneArrow::SlightLeft,
        "left" => LaneArrow::Left,
        "sharp_left" => LaneArrow::SharpLeft,
        "slight_right" => LaneArrow::SlightRight,
        "right" => LaneArrow::Right,
        "sharp_right" => LaneArrow::SharpRight,
        "reverse" => LaneArrow::Round,
        _ => LaneArrow::Straight,
    }
}
