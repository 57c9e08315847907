//! Chooses what sort of person to spawn.

use std::sync::Arc;

use townsfolk_content::{Model, ScenarioKind};
use townsfolk_messages::Random;

use crate::board::Situation;

/// There is no model that may be spawned here and now.
pub struct NoModel;

/// A model for the street, or for a kind of place. It is `None` in a world that has no models.
pub fn choose(
    kind: Option<&ScenarioKind>,
    situation: Situation,
    random: &mut Random,
) -> Result<Option<Arc<str>>, NoModel> {
    let (models, when) =
        (&situation.world.settings.model, kind.and_then(|kind| kind.when.as_ref()));
    if models.is_empty() {
        return situation.meets(when).then_some(None).ok_or(NoModel);
    }
    let listed = kind.map_or(&[][..], |kind| &kind.models);
    let weight = |(name, model): (&String, &Model)| {
        let may_use =
            || Situation { identity: Some(&model.identity(name)), ..situation }.meets(when);
        match listed {
            _ if !situation.meets(model.when.as_ref()) || when.is_some() && !may_use() => 0.0,
            [] => model.weight,
            _ if !listed.contains(name) => 0.0,
            _ if model.weight == 0.0 => 1.0,
            _ => model.weight,
        }
    };
    let chosen = random.weighted(models.iter().map(weight)).ok_or(NoModel)?;
    Ok(models.keys().nth(chosen).map(|name| name.as_str().into()))
}
