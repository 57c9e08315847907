//! The physics of the senses: lines of sight through open doors, and how far sounds carry.

use std::collections::BTreeMap;

use glam::Vec3;
use townsfolk_messages::{
    PlaceId,
    interrupt::{Interrupt, Stimulus},
};

use crate::{World, areas::enclosures::RoomId};

/// The doors that stand open. Each has the number of people who are holding it open, and whether
/// the host has opened it.
pub type OpenDoors = BTreeMap<PlaceId, (u16, bool)>;

impl World {
    /// Whether nothing blocks sight between two points, given the doors that are open.
    pub fn is_line_clear(&self, [from, to]: [Vec3; 2], doors: &OpenDoors) -> bool {
        match doors.is_empty() {
            true => self.ground.is_line_clear(from, to),
            false => self.ground.is_line_clear_with_doors(from, to, |link| {
                doors.contains_key(&self.places.links[link])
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

    /// Returns the interrupt that a person at `listener` gets, or `None` if the sound does not
    /// reach that far. The strength falls linearly with distance, and walls and floors shorten the range.
    pub fn hear(&self, listener: Vec3, world: &World) -> Option<Interrupt> {
        let Stimulus { kind, position, radius, strength, .. } = self.stimulus;
        let distance = Some(listener.distance(position)).filter(|&distance| distance <= radius)?;
        let is_muffled = !self.rooms.contains(&world.enclosures.room_at(listener))
            || world.ground.muffles(position, listener);
        let nearness =
            1.0 - distance / (radius * if is_muffled { world.settings.senses.muffle } else { 1.0 });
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
