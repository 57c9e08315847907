//! The ids of agents, places, regions and observers.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The bit that is set in the index of an id that the host allocated. The host has its own range so
/// that a spawn command can return the new id at once.
pub const HOST_ALLOCATED: u32 = 1 << 31;

/// The first index of the range for the clusters of places that a change of world adds. They have
/// their own range so that a chunk does not change the ids, and with them the random numbers, of the
/// people who are spawned after it.
pub const PLACE_ALLOCATED: u32 = 1 << 30;

/// The sender of mail that no agent wrote. No living agent ever has this id.
pub const HOST: AgentId = AgentId(u64::MAX);

/// Identifies one agent permanently. No id is used twice, so mail to a removed agent reaches
/// nobody.
///
/// As text it reads `12v1`, or `h12v1` for an agent that the host spawned.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AgentId(u64);

impl AgentId {
    /// The id as a number, for storing in the game's own data.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The id that [`to_bits`](Self::to_bits) turned into `bits`.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

/// Access to the index and the generation of an id. This is a trait so that they stay out of the
/// public API.
pub trait Generational {
    fn from_parts(index: u32, generation: u32) -> Self;
    fn index(self) -> u32;
    fn generation(self) -> u32;
    /// The next id with the same index, or `None` if the index has run out of generations.
    fn successor(self) -> Option<Self>
    where
        Self: Sized + Copy,
    {
        Some(Self::from_parts(self.index(), self.generation().checked_add(1)?))
    }
}

impl Generational for AgentId {
    #[inline]
    fn from_parts(index: u32, generation: u32) -> Self {
        Self(u64::from(generation) << 32 | u64::from(index))
    }

    #[inline]
    fn index(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    fn generation(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == HOST {
            return f.write_str("host");
        }
        let prefix = if self.index() & HOST_ALLOCATED == 0 { "" } else { "h" };
        write!(f, "{prefix}{}v{}", self.index() & !HOST_ALLOCATED, self.generation())
    }
}

impl fmt::Debug for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for AgentId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (space, rest) = text.strip_prefix('h').map_or((0, text), |r| (HOST_ALLOCATED, r));
            let (index, generation) = rest.split_once('v')?;
            let index = index.parse::<u32>().ok().filter(|index| *index < HOST_ALLOCATED)?;
            Some(Self::from_parts(space | index, generation.parse().ok()?))
        };
        parse().ok_or_else(|| format!("`{text}` is not an agent id such as `12v1`"))
    }
}

impl Serialize for AgentId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_u64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for AgentId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Accept both text and a number, because serde's buffered enums claim to be human-readable
        // even in a binary format.
        struct Either;
        impl de::Visitor<'_> for Either {
            type Value = AgentId;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an agent id such as `12v1`")
            }

            fn visit_u64<E>(self, bits: u64) -> Result<AgentId, E> {
                Ok(AgentId(bits))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<AgentId, E> {
                text.parse().map_err(E::custom)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

/// What sort of actor an agent is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AgentKind {
    /// An NPC.
    Person,
    /// The actor that owns a place's scenario points.
    Cluster,
    /// The proxy actor that shares knowledge among the members of one alert.
    Alert,
    /// The actor that owns the attack tokens, and the cover spots that are not places.
    Commons,
    /// A car, a van, a bus or the like.
    Vehicle,
}

impl AgentKind {
    /// The kind as a word, as JSON shows it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Person => "person",
            Self::Cluster => "cluster",
            Self::Alert => "alert",
            Self::Commons => "commons",
            Self::Vehicle => "vehicle",
        }
    }
}

/// A place's index in its world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlaceId(pub u32);

/// A region's index in its world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RegionId(pub u16);

impl RegionId {
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// The game's own number for a point of view, such as a player or a camera.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ObserverId(pub u32);
