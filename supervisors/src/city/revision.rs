//! Takes the town over to another world, between ticks: after a reload, or a change of chunks.

use std::{collections::BTreeMap, sync::Arc};

use actix::MailboxError;
use townsfolk_actors::stage::Stage;
use townsfolk_content::{PersonDef, Settings};
use townsfolk_messages::{Cause, PlaceId};

use super::town::Town;
use crate::{
    population::Budgets,
    region::{Directive, Dismissal},
};

impl Town {
    /// Its world is numbered as the present one is, so every id still means what it did.
    pub(super) async fn go_over_to(
        &mut self,
        stage: Arc<Stage>,
        cause: Cause,
    ) -> Result<(), MailboxError> {
        let (old, new) =
            (std::mem::replace(&mut self.stage, stage).world.clone(), self.stage.world.clone());
        self.state.numbering = Some(new.numbering());
        self.identities.clear();
        self.add_regions().await?;
        let is_ground_new = old.ground_print != new.ground_print;
        if is_ground_new {
            Arc::make_mut(&mut Arc::make_mut(&mut self.state.board).closures).revive(&new);
            self.with_traffic(|traffic, around| traffic.change_roads(around));
        }
        for place in (0..new.places.all().len() as u32).map(PlaceId) {
            match (old.places.has(place), new.places.has(place)) {
                (true, false) => {
                    self.despawn(self.state.directory.owner(place), Dismissal::Removed, cause)
                }
                (false, true) => self.open_place(place),
                _ => {}
            }
        }
        self.direct_all(|| Directive::Restage { is_ground_new });
        self.follow_settings(&old.settings, cause);
        self.follow_people(&old.people);
        self.review_all(|_| true, cause);
        Ok(())
    }

    /// What the host has changed stands, unless the content has changed it too.
    fn follow_settings(&mut self, old: &Settings, cause: Cause) {
        let world = self.stage.world.clone();
        let new = &world.settings;
        if old.population.people != new.population.people {
            self.state.ambient.people = new.population.people;
        }
        if old.traffic.vehicles != new.traffic.vehicles {
            self.state.vehicles = new.traffic.vehicles;
        }
        old.restriction
            .keys()
            .for_each(|name| self.state.traffic.restrict(name.clone(), None, &world));
        self.review_restrictions();
        if old.population.limit != new.population.limit {
            self.state.limit = new.population.limit;
        }
        self.population.do_send(Budgets(world.clone(), self.state.limit));
        if old.time.scale != new.time.scale {
            self.set_clock(Some(new.time.scale), None);
        }
        old.exclusion.keys().for_each(|name| _ = self.exclude(name.clone(), None, cause));
        self.review_exclusions();
        for (list, other, is_on) in [
            (&old.ecology.off, &new.ecology.off, true),
            (&new.ecology.off, &old.ecology.off, false),
        ] {
            list.iter()
                .filter(|name| !other.contains(name))
                .for_each(|name| self.switch(name.clone(), is_on, cause));
        }
    }

    /// Those who were never born are awaited, and those who were due back still are.
    fn follow_people(&mut self, old: &[PersonDef]) {
        let muster = &mut self.state.muster;
        let returns: BTreeMap<_, _> = muster
            .absent
            .iter()
            .filter_map(|&(index, due)| Some((&old[index].name, due?)))
            .collect();
        let people = self.stage.world.people.iter().enumerate();
        let absent = people.filter_map(|(index, person)| match returns.get(&person.name) {
            Some(&due) => person.respawn.as_ref().map(|_| (index, Some(due))),
            None => (!muster.born.contains(&person.name)).then_some((index, None)),
        });
        muster.absent = absent.collect();
    }
}
