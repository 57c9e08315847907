//! A helper for any task that needs cover: it finds a spot, claims it, runs there, and checks that
//! it is still cover.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Cover, Signal, Step, TaskContext};
use townsfolk_messages::{Tick, claim::ClaimId, intent::Gait};

use crate::{Progress, Walk, scenario::visit::CLAIM_TIMEOUT};

/// The most spots that one search tries before it gives up.
const MAX_TRIED: usize = 4;

/// A search for cover, which a task keeps among its fields.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CoverSeeker {
    /// The spots that this search has tried. The last is the present one.
    tried: Vec<Cover>,
    /// The least and the greatest distance to keep from the threat, in metres, if the cover is to
    /// shoot from.
    band: Option<[f32; 2]>,
    /// The claim on the present spot.
    claim: Option<ClaimId>,
    /// The run to the spot, once it has been granted.
    run: Option<Walk>,
    /// The tick at which the last search began.
    searched: Option<Tick>,
}

/// How a search for cover is going.
pub enum CoverProgress {
    /// The search goes on, and the task should return this step.
    Going(Step),
    /// The person is in cover, and holds this claim. The name is that of the place, if the cover is
    /// one.
    Reached(ClaimId, Option<String>),
    /// No cover was found, and the person holds no claim.
    Exposed,
}

impl CoverSeeker {
    pub fn is_running(&self) -> bool {
        self.run.is_some()
    }

    pub fn has_searched(&self) -> bool {
        self.searched.is_some()
    }

    /// Whether enough time has passed since the last search for another to begin.
    pub fn has_cooled_down(&self, context: &mut TaskContext) -> bool {
        let (_, cooldown) = context.ways().cover_rules();
        self.searched.is_none_or(|tick| context.seconds_since(tick) >= cooldown)
    }

    /// Starts a new search. With a `band` of distances to keep, it looks for cover to shoot from.
    pub fn search(
        &mut self,
        threat: Vec3,
        band: Option<[f32; 2]>,
        context: &mut TaskContext,
    ) -> CoverProgress {
        self.tried = Vec::new();
        self.band = band;
        self.searched = Some(context.tick());
        self.try_another(threat, context)
    }

    /// Gives up the present spot.
    pub fn leave(&mut self, context: &mut TaskContext) {
        self.run = None;
        self.claim.take().into_iter().for_each(|claim| context.claims().release(claim));
    }

    /// Claims the next spot that this search has not tried.
    fn try_another(&mut self, threat: Vec3, context: &mut TaskContext) -> CoverProgress {
        self.leave(context);
        while self.tried.len() < MAX_TRIED
            && let Some(cover) = context.ways().cover(threat, self.band, &self.tried)
        {
            self.claim = context.claims().cover(&cover).ok();
            self.tried.push(cover);
            if self.claim.is_some() {
                return CoverProgress::Going(Step::wait(CLAIM_TIMEOUT));
            }
        }
        CoverProgress::Exposed
    }

    /// Handles one of the task's signals during a search.
    pub fn handle_signal(
        &mut self,
        signal: &Signal,
        threat: Vec3,
        context: &mut TaskContext,
    ) -> CoverProgress {
        let (Some(own), Some(cover)) = (self.claim, self.tried.last()) else {
            return CoverProgress::Exposed;
        };
        let progress = match (&mut self.run, signal) {
            (None, &Signal::Granted(claim, point)) if claim == own => {
                let (walk, step) = Walk::start(
                    if cover.place.is_some() { point.position } else { cover.position },
                    Gait::Run,
                    context,
                );
                self.run = Some(walk);
                Progress::Going(step)
            }
            (_, &(Signal::Refused(claim, _) | Signal::Revoked(claim, _))) if claim == own => {
                Progress::Failed("refused")
            }
            (None, Signal::Deadline) => Progress::Failed("timed_out"),
            (None, _) => Progress::Going(Step::keep_waiting()),
            (Some(walk), signal) => walk.follow(signal, context),
        };
        match progress {
            Progress::Going(step) => CoverProgress::Going(step),
            // Check the cover again, because the threat may have moved during the run.
            Progress::Arrived if context.ways().is_sheltered(cover.position, threat) => {
                self.run = None;
                context.claims().occupy(own);
                CoverProgress::Reached(own, cover.place.clone())
            }
            _ => self.try_another(threat, context),
        }
    }
}
