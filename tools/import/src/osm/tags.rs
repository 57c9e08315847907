//! What OpenStreetMap's tags mean to a walker.

/// Metres between the levels of bridges and tunnels.
const LEVEL_HEIGHT: f32 = 5.0;

pub struct Tags<'a>(pub Vec<(&'a str, &'a str)>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Walkable {
    pub width: f32,
    pub height: f32,
}

impl Tags<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(other, _)| *other == key).map(|(_, value)| *value)
    }

    fn is_set(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value != "no")
    }

    /// The number that a value begins with, as in `2.5 m` or `2,5`.
    fn number(&self, key: &str) -> Option<f32> {
        let value = self.get(key)?.split([' ', ';', 'm']).next()?;
        value.replace(',', ".").parse().ok().filter(|number: &f32| number.is_finite())
    }

    pub fn walkable(&self) -> Option<Walkable> {
        let foot = self.get("foot");
        let is_allowed = matches!(foot, Some("yes" | "designated" | "permissive"));
        let is_barred = matches!(foot, Some("no" | "private" | "use_sidepath"))
            || !is_allowed && matches!(self.get("access"), Some("no" | "private"));
        let pavements_apart =
            ["sidewalk", "sidewalk:both"].iter().any(|key| self.get(key) == Some("separate"));
        let usual_width = match self.get("highway")? {
            "pedestrian" | "living_street" => 5.0,
            "footway" | "path" | "track" | "platform" => 2.5,
            "steps" => 2.0,
            "cycleway" | "bridleway" if is_allowed => 2.5,
            "service" => 4.0,
            "residential" | "unclassified" | "tertiary" | "tertiary_link" | "secondary"
            | "secondary_link" | "primary" | "primary_link"
                if !pavements_apart && self.get("tunnel") != Some("yes") =>
            {
                8.0
            }
            _ => return None,
        };
        let layer = self.number("layer").map(|layer| layer.clamp(-5.0, 5.0));
        let level = match self.get("tunnel") {
            _ if self.is_set("bridge") => layer.unwrap_or(1.0).max(1.0),
            Some("yes") => layer.unwrap_or(-1.0).min(-1.0),
            _ => 0.0,
        };
        let width = self.number("width").map_or(usual_width, |width| width.clamp(0.5, 20.0));
        (!is_barred && !self.is_set("indoor"))
            .then_some(Walkable { width, height: level * LEVEL_HEIGHT })
    }

    /// A bench's seats, and the way that its sitters face if the map says.
    pub fn bench(&self) -> Option<(u16, Option<f32>)> {
        let seats = self.number("seats").map_or(3, |seats| seats.clamp(1.0, 20.0) as u16);
        // The map gives compass degrees, clockwise from north.
        let heading = self.number("direction").map(|bearing| (90.0 - bearing % 360.0).to_radians());
        (self.get("amenity") == Some("bench")).then_some((seats, heading))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walkable(tags: &'static str) -> Option<(f32, f32)> {
        let tags = Tags(tags.split('|').filter_map(|tag| tag.split_once('=')).collect());
        tags.walkable().map(|way| (way.width, way.height))
    }

    #[test]
    fn walkers_keep_off_motorways_private_ground_and_roads_with_mapped_pavements() {
        assert_eq!(walkable("highway=motorway"), None);
        assert_eq!(walkable("highway=service|access=private"), None);
        assert_eq!(walkable("highway=service|access=private|foot=yes"), Some((4.0, 0.0)));
        assert_eq!(walkable("highway=primary|sidewalk=separate"), None);
        assert_eq!(walkable("highway=cycleway"), None);
    }

    #[test]
    fn widths_and_levels_come_from_the_map_where_they_make_sense() {
        assert_eq!(walkable("highway=footway|width=3,5 m|bridge=yes|layer=2"), Some((3.5, 10.0)));
        assert_eq!(walkable("highway=footway|width=NaN|tunnel=yes"), Some((2.5, -5.0)));
        assert_eq!(walkable("highway=footway|tunnel=building_passage"), Some((2.5, 0.0)));
    }
}
