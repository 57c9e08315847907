//! The physics of the senses: lines of sight through open doors, and how far sounds carry.

use std::collections::BTreeMap;

use glam::Vec3;
use townsfolk_messages::{
    PlaceId,
    interrupt::{Interrupt, Stimulus},
};

use crate::{World, areas::enclosures::RoomId, ground::RoomWalls};

/// The doors that stand open. Each has the number of people who are holding it open, and whether
/// the host has opened it.
pub type OpenDoors = BTreeMap<PlaceId, (u16, bool)>;

impl World {
    /// Whether nothing blocks sight between two points, given the doors that are open.
    pub fn is_line_clear(&self, [from, to]: [Vec3; 2], doors: &OpenDoors) -> bool {
        match doors.is_empty() {
            true => self.ground.is_line_clear(from, to),
            false => self.ground.is_line_clear_with_doors(from, to, |link| {
                self.places.with_key(link).is_some_and(|door| doors.contains_key(&door))
            }),
        }
    }
}

/// An audible stimulus, with the rooms in which it is heard unmuffled.
pub struct Sound {
    /// The sound's kind, position, radius and strength.
    pub stimulus: Stimulus,
    /// The room of the source, and the rooms that open doors join to it. `None` stands for
    /// outdoors.
    rooms: Vec<Option<RoomId>>,
}

impl Sound {
    /// Works out which rooms a stimulus reaches through the open doors.
    pub fn new(stimulus: Stimulus, world: &World, doors: &OpenDoors) -> Self {
        let own = world.enclosures.room_at(stimulus.position);
        let links = doors.keys().filter_map(|&door| world.places.get(door).link.as_ref());
        let near = links.filter(|link| link.ends[0].distance(stimulus.position) <= stimulus.radius);
        let joined = near
            .map(|link| link.ends.map(|end| world.enclosures.room_at(end)))
            .filter(|ends| ends.contains(&own));
        Self { stimulus, rooms: joined.flatten().chain([own]).collect() }
    }

    /// Returns the share of its radius that the sound keeps on its way to `listener`. Each wall and
    /// floor between the two multiplies it by `senses.muffle`.
    pub fn transmission(&self, listener: Vec3, world: &World) -> f32 {
        let is_reached_freely = |point| self.rooms.contains(&world.enclosures.room_at(point));
        let ends = [self.stimulus.position, listener];
        let barriers = match is_reached_freely(listener) {
            true => world.ground.count_sound_barriers(ends, RoomWalls::Bypassed),
            // A room is closed all round, so there is a barrier even if the line passes its ceiling.
            false => {
                let rooms = RoomWalls::CountedAfter(&is_reached_freely);
                world.ground.count_sound_barriers(ends, rooms).max(1)
            }
        };
        std::iter::repeat_n(world.settings.senses.muffle, barriers).product()
    }

    /// Returns the interrupt that a person at `listener` gets, or `None` if the sound does not
    /// reach that far. The strength falls linearly with distance, and walls and floors shorten the range.
    pub fn hear(&self, listener: Vec3, world: &World) -> Option<Interrupt> {
        let Stimulus { kind, position, radius, strength, .. } = self.stimulus;
        let distance = Some(listener.distance(position)).filter(|&distance| distance <= radius)?;
        let nearness = 1.0 - distance / (radius * self.transmission(listener, world));
        (nearness >= 0.0).then_some(Interrupt::new(kind, position, strength * nearness))
    }
}

/// Fills `heard` with the strongest sounds that reach `listener`, up to `most` of them. Each is
/// paired with its index in `sounds`, and they are sorted by that index. Returns how many more
/// sounds reached the listener and were dropped.
pub fn hear_strongest(
    sounds: &[Sound],
    listener: Vec3,
    world: &World,
    most: usize,
    heard: &mut Vec<(usize, Interrupt)>,
) -> u64 {
    let numbered = sounds.iter().enumerate();
    heard.extend(numbered.filter_map(|(index, sound)| Some((index, sound.hear(listener, world)?))));
    let surplus = heard.len().saturating_sub(most);
    if surplus > 0 {
        heard.select_nth_unstable_by(most, |a, b| {
            b.1.strength.total_cmp(&a.1.strength).then(a.0.cmp(&b.0))
        });
        heard.truncate(most);
        heard.sort_unstable_by_key(|&(index, _)| index);
    }
    surplus as u64
}

#[cfg(test)]
mod tests {
    use glam::vec3;
    use townsfolk_content::Draft;
    use townsfolk_messages::Tag;

    use super::*;

    /// A house of three storeys, each with three rooms in a row from x = 0 to 30. A door joins the
    /// first two rooms on the ground floor, and a bridge crosses the yard to the south.
    fn house() -> World {
        let mut toml = "area = [{ outline = [[-20, -20], [50, -20], [50, 20], [-20, 20]] }]
            way = [{ width = 6, points = [[0, -10, 5], [30, -10, 5]] }]
            link = [{ name = 'door', from = [9, 8], to = [11, 8] }]\n"
            .to_owned();
        for z in [0, 3, 6] {
            for [w, e] in [[0.0, 9.8], [10.0, 20.0], [20.0, 30.0]] {
                let outline =
                    format!("[[{w}, 0, {z}], [{e}, 0, {z}], [{e}, 10, {z}], [{w}, 10, {z}]]");
                toml += &format!("[[room]]\nname = 'room-{w}-{z}'\noutline = {outline}\n");
            }
        }
        let mut draft = Draft::default();
        draft.add_toml("house", &toml).unwrap();
        World::build(draft.finish().unwrap(), &[]).unwrap()
    }

    /// Returns how many barriers a sound passes, from the share of its radius that it keeps.
    fn barriers(world: &World, doors: &OpenDoors, position: Vec3, listener: Vec3) -> f32 {
        let kind = Tag::new("noise");
        let noise = Stimulus { kind, position, radius: 99.0, strength: 1.0, cause: <_>::default() };
        let kept = Sound::new(noise, world, doors).transmission(listener, world);
        kept.log(world.settings.senses.muffle).round()
    }

    #[test]
    fn each_wall_of_a_room_muffles_once_unless_an_open_door_leads_past_it() {
        let world = house();
        let from_first_room = |doors: &OpenDoors| {
            [8.0, 15.0, 25.0, 35.0]
                .map(|x| barriers(&world, doors, vec3(5.0, 2.0, 0.0), vec3(x, 2.0, 0.0)))
        };
        let open = [(world.places.named("door").unwrap(), (0, true))].into();

        assert_eq!(from_first_room(&OpenDoors::new()), [0.0, 1.0, 2.0, 3.0]);
        assert_eq!(from_first_room(&open), [0.0, 0.0, 1.0, 2.0]);
    }

    #[test]
    fn each_floor_muffles_once() {
        let world = house();
        let between = |from, to| barriers(&world, &OpenDoors::new(), from, to);

        assert_eq!([3.0, 6.0].map(|z| between(vec3(5.0, 2.0, 0.0), vec3(6.0, 7.0, z))), [1.0, 2.0]);
        assert_eq!([3.0, 0.0].map(|z| between(vec3(5.0, 2.0, 6.0), vec3(6.0, 7.0, z))), [1.0, 2.0]);
        assert_eq!(between(vec3(5.0, 2.0, 1.6), vec3(6.0, 7.0, 6.0)), 2.0);
        assert_eq!(between(vec3(9.0, -10.0, 0.0), vec3(12.0, -10.0, 5.0)), 1.0);
    }

    #[test]
    fn a_sound_outdoors_goes_round_a_house() {
        let [west, east] = [vec3(-5.0, 2.0, 0.0), vec3(35.0, 2.0, 0.0)];
        assert_eq!(barriers(&house(), &OpenDoors::new(), west, east), 0.0);
    }
}
