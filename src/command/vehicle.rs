//! The description of a vehicle that the game spawns.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{look_up, point};
use townsfolk_traffic::{VehiclePlacement, VehicleSpec};

use super::{
    checker::CommandChecker,
    values::{Checked, checked_heading, checked_position},
};
use crate::AgentId;

/// A vehicle to spawn. The town never removes such a vehicle by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VehicleSpawn {
    model: String,
    #[serde(deserialize_with = "point")]
    position: Vec3,
    heading: Option<f32>,
    name: Option<String>,
    #[serde(default)]
    game_tag: u64,
    #[serde(default)]
    parked: bool,
    #[serde(default)]
    stand_in: bool,
    #[serde(default)]
    hosted: bool,
    #[serde(default)]
    unlocked: bool,
}

impl VehicleSpawn {
    /// Describes an empty vehicle of one of the world's `vehicle` models. It is put in the lane at
    /// `position`, or exactly at `position` if there is no lane.
    pub fn new(model: impl Into<String>, position: Vec3) -> Self {
        Self { model: model.into(), position, ..Self::default() }
    }

    /// Sets the way that the vehicle faces, in radians anticlockwise from east. It is then put in a
    /// lane only if that lane runs roughly the same way.
    pub fn heading(self, radians: f32) -> Self {
        Self { heading: Some(radians), ..self }
    }

    /// Sets a name by which commands, tasks and frames can find the vehicle.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Attaches a number of the game's own, such as an entity id. Frames show it.
    pub fn game_tag(self, game_tag: u64) -> Self {
        Self { game_tag, ..self }
    }

    /// Puts the vehicle in the free parking space that is nearest to its position.
    pub fn parked(self) -> Self {
        Self { parked: true, ..self }
    }

    /// Gives the vehicle a stand-in: a driver who is not an agent, and who simply cruises.
    pub fn stand_in(self) -> Self {
        Self { stand_in: true, ..self }
    }

    /// Makes the game responsible for moving the vehicle's body from the start.
    pub fn hosted(self) -> Self {
        Self { hosted: true, ..self }
    }

    /// Lets someone who flees drive off in the vehicle. Otherwise people get in only when told to.
    pub fn unlocked(self) -> Self {
        Self { unlocked: true, ..self }
    }

    pub(super) fn resolve(
        self,
        check: CommandChecker,
        id: AgentId,
    ) -> Checked<townsfolk_supervisors::CheckedVehicleSpawn> {
        let handling = *look_up("vehicle", &self.model, &check.static_data.world.settings.vehicle)?;
        let spec = VehicleSpec {
            model: self.model.into(),
            name: self.name.map(|name| check.check_new_name(name)).transpose()?,
            game_tag: self.game_tag,
            is_unlocked: self.unlocked,
            handling,
        };
        let near = checked_position(self.position)?;
        let heading = checked_heading(self.heading)?;
        let placement = if self.parked {
            VehiclePlacement::Parked { near, may_be_seen: true }
        } else {
            VehiclePlacement::At(near, heading)
        };
        Ok(townsfolk_supervisors::CheckedVehicleSpawn {
            id,
            spec,
            placement,
            has_stand_in: self.stand_in,
            is_hosted: self.hosted,
        })
    }
}

impl From<VehicleSpawn> for super::Command {
    fn from(spawn: VehicleSpawn) -> Self {
        Self::SpawnVehicle(spawn)
    }
}
