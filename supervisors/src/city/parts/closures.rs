//! Keeps the blackboard's record of what is closed or open: locked links, blocked areas and doors.

use std::sync::Arc;
use townsfolk_messages::{Tag, interrupt::Stimulus};
use townsfolk_world::nav::{Hazard, MAX_HAZARDS};

use townsfolk_content::{LinkKind, geometry::Bounds};
use townsfolk_messages::{PlaceId, fault::Supervisor};
use townsfolk_world::{
    bodies::AreaSet,
    changes::GroundChange,
    nav::{Block, Closures, MAX_BLOCKS},
};

use super::supervision::Part;
use crate::{
    city::{
        context::{CityContext, CommandFailure},
        regions::Regions,
    },
    region::RegionCommand,
};

/// The greatest radius of a hazard, in metres.
const MAX_HAZARD_RADIUS: f32 = 200.0;

/// The metres by which a hazard is wider than its stimulus. A route may graze a hazard, and its walker
/// must not take fright there.
const HAZARD_MARGIN: f32 = 2.0;

/// A stimulus only prolongs a hazard if it lies within this many times that hazard's radius.
const SAME_HAZARD: f32 = 1.1;

/// Edits the locks, blocked areas and doors. They are on the blackboard, where the regions read
/// them, so the part has no state that outlasts a tick's commands.
#[derive(Default)]
pub struct ClosureControl {
    /// The bounds of the blocks that this tick's commands have set.
    newly_blocked: Vec<Bounds>,
    /// Whether this tick's commands have locked a link.
    has_new_lock: bool,
}

impl ClosureControl {
    pub fn set_lock(&mut self, context: &mut CityContext, link: PlaceId, is_locked: bool) {
        closures_mut(context).locks.insert(link, is_locked);
        self.has_new_lock |= is_locked;
    }

    /// Has the walkers check their routes against all that this tick's commands have closed.
    pub fn tell_walkers(&mut self, context: &mut CityContext, regions: &Regions) {
        if std::mem::take(&mut self.has_new_lock) {
            recheck_links(context);
        }
        if !self.newly_blocked.is_empty() {
            let blocked = Arc::new(AreaSet::from(std::mem::take(&mut self.newly_blocked)));
            let command = || RegionCommand::RecheckRoutes(Some(blocked.clone()));
            regions.command_walkers_through(&blocked, &mut context.outbox, command);
        }
    }

    /// Ends the hazards whose time is up, and makes or prolongs one for each lasting stimulus. Walkers whose
    /// routes lead through a new one plan again.
    pub fn update_hazards(
        &mut self,
        context: &mut CityContext,
        regions: &Regions,
        stimuli: &[Stimulus],
    ) {
        let now = context.now;
        let world = context.world();
        if context.blackboard.closures.hazards.iter().any(|it| it.until <= now) {
            closures_mut(context).hazards.retain(|it| it.until > now);
        }
        let mut new = Vec::new();
        for &Stimulus { kind, position: centre, radius, .. } in stimuli {
            let mut kinds = world.settings.stimulus.values();
            let Some(kind) = kinds.find(|it| it.hazard > 0.0 && Tag::new(&it.tag) == kind) else {
                continue;
            };
            let hazard = Hazard {
                centre,
                radius: radius.min(MAX_HAZARD_RADIUS) + HAZARD_MARGIN,
                until: now + world.clock.ticks(kind.hazard),
            };
            let hazards = &mut closures_mut(context).hazards;
            let is_the_same = |it: &&mut Hazard| {
                it.centre.distance(centre) + hazard.radius <= it.radius * SAME_HAZARD
            };
            if let Some(same) = hazards.iter_mut().find(is_the_same) {
                same.until = same.until.max(hazard.until);
                continue;
            }
            hazards.push(hazard);
            hazards.sort_by_key(|it| std::cmp::Reverse(it.until));
            hazards.truncate(MAX_HAZARDS);
            new.push(hazard.bounds());
        }
        if !new.is_empty() {
            let areas = Arc::new(AreaSet::from(new));
            regions.command_walkers_through(&areas, &mut context.outbox, || {
                RegionCommand::ReplanRoutes(areas.clone())
            });
        }
    }

    /// A link that a change of world has altered is a new place with the old name. This gives it
    /// the lock that the host had set on the `old` place.
    pub fn pass_lock_to_replacement(&mut self, context: &mut CityContext, old: PlaceId) {
        let places = &context.world().places;
        let new = places.named(&places.get(old).name).filter(|&id| places.get(id).link.is_some());
        if let Some((new, &is_locked)) = new.zip(context.blackboard.closures.locks.get(&old)) {
            closures_mut(context).locks.insert(new, is_locked);
        }
    }

    /// Blocks an area under a name, or with `None` lifts that block.
    pub fn set_block(
        &mut self,
        context: &mut CityContext,
        name: String,
        block: Option<Block>,
    ) -> Result<(), CommandFailure> {
        let closures = &context.blackboard.closures;
        let is_known = closures.blocks().contains_key(&name);
        if !is_known && block.is_none() {
            return Err(CommandFailure::UnknownName);
        }
        if !is_known && closures.block_names().len() == MAX_BLOCKS {
            return Err(CommandFailure::TooManyBlocks);
        }
        // The block is set in a copy, so that a panic cannot leave the ground half rebuilt.
        let mut edited = Closures::clone(closures);
        let blocked = edited.set_block(name, block, context.world());
        context.blackboard_mut().closures = Arc::new(edited);
        self.newly_blocked.extend(blocked);
        Ok(())
    }

    /// Works out afresh how the blocked areas alter the ground and the routes, where that has changed.
    pub fn change_ground(&mut self, context: &mut CityContext, change: &GroundChange) {
        let world = context.world();
        closures_mut(context).change_world(world, change);
    }

    /// Counts someone who has begun to pass through `place`, if it is a door. A door in use is
    /// open.
    pub fn add_door_user(&mut self, context: &mut CityContext, place: PlaceId) {
        edit_door(context, place, |users, _| *users += 1);
    }

    /// Counts off someone who has finished passing through `place`, if it is a door.
    pub fn remove_door_user(&mut self, context: &mut CityContext, place: PlaceId) {
        edit_door(context, place, |users, _| *users = users.saturating_sub(1));
    }

    /// Sets whether the host holds a door open.
    pub fn hold_door_open(&mut self, context: &mut CityContext, door: PlaceId, is_open: bool) {
        edit_door(context, door, |_, is_held_open| *is_held_open = is_open);
    }
}

impl Part for ClosureControl {
    const NAME: Supervisor = Supervisor::Closures;

    /// The locks, blocks and doors stand. A link may have been locked before the walkers were told,
    /// so they check their routes.
    fn restart(&mut self, context: &mut CityContext) {
        self.change_ground(context, &GroundChange::Everywhere);
        recheck_links(context);
    }
}

fn closures_mut<'a>(context: &'a mut CityContext) -> &'a mut Closures {
    Arc::make_mut(&mut context.blackboard_mut().closures)
}

/// Has every loaded region check that its walkers may still pass the links that they are heading for.
fn recheck_links(context: &mut CityContext) {
    context.command_loaded(context.world().regions.ids(), || RegionCommand::RecheckRoutes(None));
}

/// Edits a door's count of users, and whether the host holds it open. Only open doors are stored.
fn edit_door(context: &mut CityContext, place: PlaceId, edit: impl FnOnce(&mut u16, &mut bool)) {
    let link = context.world().places.get(place).link.as_ref();
    let is_a_door = link.is_some_and(|link| link.kind == LinkKind::Door);
    if is_a_door || context.blackboard.doors.contains_key(&place) {
        let doors = Arc::make_mut(&mut context.blackboard_mut().doors);
        let (mut users, mut is_held_open) = doors.remove(&place).unwrap_or_default();
        edit(&mut users, &mut is_held_open);
        if users > 0 || is_held_open {
            doors.insert(place, (users, is_held_open));
        }
    }
}
