//! The checks for each kind of layout item.

use super::layout::{ItemChecker, LayoutItem};
use crate::{
    geometry::validity,
    layout::*,
    limits::{MAX_MESH_PARTS, too_many_mesh_parts},
    names::{look_up, suggest},
    schedule::BlockDef,
};

const MAX_SEATS: u16 = 256;

/// The maximum height of a building or an obstacle, in metres. No real building is as tall.
const MAX_HEIGHT: f32 = 2000.0;

/// The minimum and maximum length of a link, in metres. The minimum gives it a direction, and the
/// maximum allows a long ladder.
const LINK_LENGTH: [f32; 2] = [0.1, 200.0];

/// How far a door may be from its building's walls, in metres. It may be at the foot of a flight of
/// steps.
const DOOR_REACH: f64 = 5.0;

/// Implements [`LayoutItem`] for each type, from an expression for its name and a block of checks.
macro_rules! items {
    ($($type:ty: |$item:ident, $check:ident| $name:expr => $body:block)+) => {
        $(impl LayoutItem for $type {
            fn name(&self) -> Option<&str> {
                let $item = self;
                $name
            }

            fn check(&self, $check: &mut ItemChecker) {
                let $item = self;
                $body
            }
        })+
    };
}

items! {
    WayDef: |way, check| way.name.as_deref() => {
        check.check_line("points", &way.points, 2);
        check.check_range("width", way.width, 0.5, 100.0);
        check.check_cost(way.cost);
        if way.points.len() > 1 && way.points.iter().all(|&point| point == way.points[0]) {
            check.warn("points", "it has no length; move its points apart".into());
        }
    }
    AreaDef: |area, check| area.name.as_deref() => {
        check.check_polygon(&area.outline, &area.holes);
        check.check_cost(area.cost);
    }
    MeshDef: |mesh, check| mesh.name.as_deref() => {
        check.check_positions("vertices", &mesh.vertices);
        check.require("triangles", check_triangles(&mesh.vertices, &mesh.triangles));
        check.check_range("inset", mesh.inset, 0.0, 10.0);
        check.check_cost(mesh.cost);
    }
    SolidDef: |solid, check| solid.name.as_deref() => {
        check.check_positions("vertices", &solid.vertices);
        check.require("triangles", check_triangles(&solid.vertices, &solid.triangles));
    }
    ObstacleDef: |obstacle, check| obstacle.name.as_deref() => {
        check.check_range("height", obstacle.height, 0.0, MAX_HEIGHT);
        match obstacle.thickness {
            Some(thickness) => check_wall(obstacle, thickness, check),
            None => check.check_polygon(&obstacle.outline, &obstacle.holes),
        }
    }
    BuildingDef: |building, check| Some(&building.name) => {
        check.check_polygon(&building.outline, &building.holes);
        check.check_range("height", building.height, 0.0, MAX_HEIGHT);
        check.check_positions("doors", &building.doors);
        check_doors(building, check);
    }
    RoomDef: |room, check| Some(&room.name) => {
        check.check_polygon(&room.outline, &room.holes);
        check.check_owner(&room.owner);
        check.check_condition("access", &room.access, true);
    }
    LinkDef: |link, check| Some(&link.name) => {
        check.check_positions("from", &[link.from]);
        check.check_positions("to", &[link.to]);
        check.require("to", check_length(link));
        check.check_range("capacity", link.capacity.unwrap_or(1), 1, 64);
        link.width.iter().for_each(|&width| check.check_range("width", width, 0.0, 100.0));
        check_width(link, check);
        check.check_owner(&link.owner);
        check.check_condition("access", &link.access, true);
    }
    RoadDef: |road, check| Some(&road.name) => {
        check.check_point_count("points", &road.points);
        check.reject_all(road.problems());
    }
    LaneDef: |lane, check| Some(&lane.name) => {
        check.check_point_count("points", &lane.points);
        check.reject_all(lane.problems());
    }
    JunctionDef: |junction, check| junction.name.as_deref() => { check.reject_all(junction.problems()) }
    TurnDef: |_turn, check| None => { check.reject_all(_turn.problems()) }
    CrossingDef: |_crossing, check| None => { check.reject_all(_crossing.problems()) }
    PlaceDef: |place, check| Some(&place.name) => {
        check.check_positions("at", &[place.at]);
        check.check_facing(place.facing);
        check.check_line("path", &place.path, 0);
        place.users.iter().for_each(|tag| check.require_reference("for", check.settings.population.check_tag(tag)));
        check.check_range("seats", place.seats, 1, MAX_SEATS);
        let kind = &place.kind;
        let kinds = &check.settings.scenario;
        let least = kinds.get(kind).and_then(|kind| kind.gathering).filter(|rule| !rule.open).map_or(0, |rule| rule.members[0]);
        if place.seats < least {
            check.warn("seats", format!("a `{kind}` takes {least} people, so it is never used; give it that many seats"));
        }
        if !kinds.contains_key(kind) {
            check.require("kind", Err(format!("no kind `{kind}`; {}", suggest(kind, kinds.keys()))));
        }
    }
    BlockDef: |block, check| Some(&block.id) => {
        if block.routine.is_none() {
            check.require("", Err("it belongs to no routine; give it a `routine`".into()));
        }
    }
    PersonDef: |person, check| Some(&person.name) => {
        let population = &check.settings.population;
        check.check_positions("at", &[person.at]);
        check.check_facing(person.facing);
        check.check_condition("when", &person.when, false);
        let settings = check.settings;
        person.archetype.iter().for_each(|name| check.require("archetype", look_up("archetype", name, &settings.archetype).map(drop)));
        person.district.iter().for_each(|name| check.require("district", look_up("district", name, &settings.district).map(drop)));
        person.respawn.iter().for_each(|respawn| check.require("respawn", respawn.check()));
        check.require_reference("routine", settings.known_routine(person.routine.as_deref()));
        person.faction.iter().for_each(|name| check.require_reference("faction", population.check_faction(name)));
        person.tags.iter().for_each(|tag| check.require_reference("tags", population.check_tag(tag)));
    }
}

fn check_triangles(vertices: &[glam::Vec3], triangles: &[[u32; 3]]) -> Result<(), String> {
    let count = vertices.len();
    let is_beyond = |triangle: &&[u32; 3]| triangle.iter().any(|&corner| corner as usize >= count);
    if count.max(triangles.len()) > MAX_MESH_PARTS {
        Err(too_many_mesh_parts())
    } else if triangles.is_empty() {
        Err("it has none; add some, or remove the mesh".into())
    } else if let Some(triangle) = triangles.iter().find(is_beyond) {
        Err(format!("{triangle:?} points beyond the {count} vertices; count them from 0"))
    } else {
        Ok(())
    }
}

fn check_wall(wall: &ObstacleDef, thickness: f32, check: &mut ItemChecker) {
    check.check_line("outline", &wall.outline, 2);
    check.check_range("thickness", thickness, 0.01, 100.0);
    if !wall.holes.is_empty() {
        check.require("holes", Err("a wall has no holes; remove them, or its `thickness`".into()));
    }
}

fn check_length(link: &LinkDef) -> Result<(), String> {
    let [least, most] = LINK_LENGTH;
    let length = link.from.distance(link.to);
    if length < least || length > most {
        return Err(format!(
            "its ends are {length:.2} m apart; put them {least} to {most} m apart"
        ));
    }
    Ok(())
}

fn check_doors(building: &BuildingDef, check: &mut ItemChecker) {
    if building.doors.is_empty() && building.purpose != BuildingUse::Other {
        let problem =
            "it has a use but no door, so nobody can go there; add `doors`, or remove `use`";
        check.warn("use", problem.into());
    }
    if let Some(door) =
        validity::farther_than(DOOR_REACH, &building.doors, &building.outline, &building.holes)
    {
        let problem = format!(
            "[{:.1}, {:.1}] is over {DOOR_REACH} m from its walls; put the door just outside one",
            door.x, door.y
        );
        check.warn("doors", problem);
    }
}

/// Warns of a door that is too narrow for a body. A width of 0 is allowed: such a door closes
/// nothing, and only makes people queue.
fn check_width(link: &LinkDef, check: &mut ItemChecker) {
    let body = 2.0 * check.settings.walking.radius;
    if link.kind == LinkKind::Door && link.width.is_some_and(|width| 0.0 < width && width < body) {
        check.warn("width", format!("the door is narrower than a body; make it {body} m or more"));
    }
}
