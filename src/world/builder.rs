//! Assembles the content of a world from files and from code.

use std::path::Path;

use glam::Vec3;
use townsfolk_content::{Draft, Layout, MAX_DISTANCE, PlaceDef, Side, WayDef, write_folder};

use super::{BaseContent, Chunk, World, WorldSource, compiled};
use crate::{Error, TimeOfDay};

/// Assembles a world from files and method calls. Nothing is checked until [`build`](Self::build).
///
/// Lengths are metres, with x east, y north and z up. Everything must lie within 32 km of the
/// origin.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WorldBuilder(pub(crate) BaseContent);

/// A place to add to a world.
#[derive(Clone, Debug)]
#[must_use]
pub struct PlaceSpec(PlaceDef);

impl PlaceSpec {
    /// Describes a place of one of the world's `scenario` kinds. It has one seat, which faces the
    /// nearest way.
    pub fn new(name: impl Into<String>, kind: impl Into<String>, at: Vec3) -> Self {
        Self(PlaceDef::new(name, kind, at))
    }

    /// Sets how many people the place takes, side by side.
    pub fn seats(mut self, seats: u16) -> Self {
        self.0.seats = seats;
        self
    }

    /// Puts the place in a group, whose places can be switched off and on together.
    pub fn group(mut self, group: impl Into<String>) -> Self {
        self.0.group = Some(group.into());
        self
    }

    /// Sets the way that the place's users face, in radians anticlockwise from east.
    pub fn heading(mut self, radians: f32) -> Self {
        self.0.facing = Some(radians.to_degrees() % 360.0);
        self
    }
}

impl WorldBuilder {
    /// Starts with an empty world that has the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts with the bundled town, so that it can be changed before it is built.
    pub fn bundled() -> Self {
        Self(Draft::bundled().into())
    }

    /// Starts with the world in a folder, or in a file that [`World::compile`] wrote.
    ///
    /// A compiled world stays quick to build after [`people`](Self::people),
    /// [`residents`](Self::residents), [`vehicles`](Self::vehicles),
    /// [`near_radius`](Self::near_radius), [`start_time`](Self::start_time) and
    /// [`time_scale`](Self::time_scale). After any other change, all of it is derived again.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if compiled::is_compiled(path) {
            return compiled::read(path).map(Self);
        }
        Draft::open(path).map(|draft| Self(draft.into())).map_err(Error::Content)
    }

    /// Writes a folder that [`open`](Self::open) reads back as the same world.
    ///
    /// The folder may be new, be empty, or hold a world, whose files are then replaced. Other files
    /// stay. Content with errors is refused, and after any error the folder is unchanged.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        self.0
            .check_size()
            .and_then(|()| Draft::clone(&self.0).finish())
            .map_err(Error::Content)?;
        self.0.files().and_then(|files| write_folder(folder.as_ref(), &files)).map_err(Error::save)
    }

    /// Adds `text`, which is written like a `world.toml`. Its settings override earlier ones.
    pub fn toml(mut self, text: &str) -> Result<Self, Error> {
        self.0.add_toml("TOML text", text).map_err(Error::Content)?;
        Ok(self)
    }

    /// Adds a line that people walk along. Ways join wherever they share a point.
    pub fn way(mut self, points: impl IntoIterator<Item = Vec3>, width: f32) -> Self {
        self.0.layout.way.push(WayDef::new(points.into_iter().collect(), width));
        self
    }

    /// Adds a place.
    pub fn place(mut self, place: PlaceSpec) -> Self {
        self.0.layout.place.push(place.0);
        self
    }

    /// Adds everything in `layout`.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.0.layout.append(layout);
        self
    }

    /// Returns the layout that has been added so far.
    pub fn contents(&self) -> &Layout {
        &self.0.layout
    }

    /// Sets `world.name`.
    pub fn name(mut self, name: &str) -> Self {
        self.0.set("world", "name", name);
        self
    }

    /// Sets `world.credit`: the attribution that the world's sources require.
    pub fn credit(mut self, credit: &str) -> Self {
        self.0.set("world", "credit", credit);
        self
    }

    /// Sets `world.origin`: the latitude and longitude of the origin, in degrees.
    pub fn origin(mut self, latitude: f64, longitude: f64) -> Self {
        self.0.set("world", "origin", vec![latitude, longitude]);
        self
    }

    /// Sets `world.drive_on`: the side of the road that traffic keeps to.
    pub fn drive_on(mut self, side: Side) -> Self {
        self.0.set("world", "drive_on", if side == Side::Left { "left" } else { "right" });
        self
    }

    /// Sets `world.accepted_faults`: the faults that are known and should not be reported.
    pub fn accept_faults(mut self, faults: impl IntoIterator<Item = String>) -> Self {
        self.0.set("world", "accepted_faults", faults.into_iter().collect::<Vec<_>>());
        self
    }

    /// Sets `population.people`: how many ambient people to keep on the streets.
    pub fn people(mut self, count: u32) -> Self {
        self.0.set_run_setting("population", "people", count);
        self
    }

    /// Sets `traffic.vehicles`: how many ambient vehicles to keep on the roads.
    pub fn vehicles(mut self, count: u32) -> Self {
        self.0.set_run_setting("traffic", "vehicles", count);
        self
    }

    /// Sets `population.residents`: how many people have homes and routines.
    pub fn residents(mut self, count: u32) -> Self {
        self.0.set_run_setting("population", "residents", count);
        self
    }

    /// Sets `tiers.near`. Infinity puts everyone in the near tier.
    pub fn near_radius(mut self, metres: f32) -> Self {
        self.0.set_run_setting(
            "tiers",
            "near",
            if metres > MAX_DISTANCE { MAX_DISTANCE } else { metres },
        );
        self
    }

    /// Sets `time.start`: the game clock at tick 0.
    pub fn start_time(mut self, time: TimeOfDay) -> Self {
        self.0.set_run_setting("time", "start", time.to_string());
        self
    }

    /// Sets `time.scale`: game seconds per simulated second.
    pub fn time_scale(mut self, scale: f64) -> Self {
        self.0.set_run_setting("time", "scale", scale);
        self
    }

    /// Checks the content, and builds the world's routes and regions from it.
    pub fn build(mut self) -> Result<World, Error> {
        if let Some(world) = World::from_compiled(&mut self.0)? {
            return Ok(world);
        }
        self.0.check_size().map_err(Error::Content)?;
        World::from_source(WorldSource::new(self.0, Default::default()), &[])
    }
}

/// The conversion fails if the content has settings, because a chunk holds only a layout.
impl TryFrom<WorldBuilder> for Chunk {
    type Error = Error;

    fn try_from(content: WorldBuilder) -> Result<Self, Error> {
        match &content.0.given_settings()[..] {
            [] => Ok(content.0.into_draft().layout.into()),
            keys => Err(Error::Invalid(format!(
                "a chunk holds only lists, and this content has the settings {}; send those with the command `configure`",
                keys.join(", ")
            ))),
        }
    }
}
