use std::fmt;

use serde::{Serialize, Serializer, ser::SerializeStruct};
use townsfolk_supervisors::publication::PageKey;
use townsfolk_world::bodies::PAGE;

use crate::{AgentId, Frame, Person, Pose, Space, Tick};

/// A bit for each person in a page.
pub(super) type Mask = u64;

const _: () = assert!(PAGE <= Mask::BITS as usize);

/// The indices of the bits that are set.
#[inline]
pub(super) fn bits(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let (rest, lowest) = (mask.checked_sub(1)?, mask.trailing_zeros());
        mask &= rest;
        Some(lowest as usize)
    })
}

/// Who in one page is in range, and which of those have only moved.
#[derive(Clone, Copy)]
pub(super) struct Shown {
    pub page: PageKey,
    pub in_range: Mask,
    pub moved: Mask,
}

/// What is different since a [`Feed`](crate::Feed) was last read. Nobody is in two of its lists.
#[derive(Clone, Default)]
pub struct Changes {
    /// The tick of the frame that was read.
    pub tick: Tick,
    /// Whether this is the first read, in which `appeared` is everyone in range. A mirror should
    /// drop whatever it had.
    pub is_snapshot: bool,
    /// Those who have been spawned or loaded, or have come into range.
    pub appeared: Vec<Person>,
    /// Those of whom more than the pose has changed.
    pub changed: Vec<Person>,
    /// Those who have been despawned or unloaded, or have gone out of range.
    pub vanished: Vec<AgentId>,
    pub(super) frame: Option<Frame>,
    pub(super) space: Space,
    /// In the order of the pages.
    pub(super) shown: Vec<Shown>,
}

impl Changes {
    /// Those of whom at most the pose has changed. Whoever stands still is soon left out.
    #[inline]
    pub fn moved(&self) -> impl Iterator<Item = (AgentId, Pose)> {
        self.frame.iter().flat_map(move |frame| {
            let step = frame.stage.world.clock.step();
            self.shown.iter().filter(|shown| shown.moved != 0).flat_map(move |shown| {
                let page = frame.publication.page(shown.page);
                bits(shown.moved).map(move |at| {
                    (
                        page.entries[at].id,
                        self.space.pose(&Pose::of(&page.poses[at], self.tick, step)),
                    )
                })
            })
        })
    }
}

impl Serialize for Changes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Changes", 6)?;
        fields.serialize_field("tick", &self.tick)?;
        fields.serialize_field("is_snapshot", &self.is_snapshot)?;
        fields.serialize_field("appeared", &self.appeared)?;
        fields.serialize_field("changed", &self.changed)?;
        fields.serialize_field("moved", &self.moved().collect::<Vec<_>>())?;
        fields.serialize_field("vanished", &self.vanished)?;
        fields.end()
    }
}

impl fmt::Debug for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Changes").field("tick", &self.tick).finish_non_exhaustive()
    }
}
