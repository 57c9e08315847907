//! What a body makes of a stimulus.

use glam::Vec3;
use townsfolk_messages::interrupt::{Interrupt, Stimulus};

/// Fills `heard` with the strongest `most` of what reaches `listener`, each with its stimulus's index
/// and in that order. Returns how many more reached it.
pub fn hear_strongest(
    stimuli: &[Stimulus],
    listener: Vec3,
    most: usize,
    heard: &mut Vec<(usize, Interrupt)>,
) -> u64 {
    let numbered = stimuli.iter().enumerate();
    heard.extend(numbered.filter_map(|(index, stimulus)| Some((index, hear(stimulus, listener)?))));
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

fn hear(stimulus: &Stimulus, listener: Vec3) -> Option<Interrupt> {
    let nearness = 1.0 - listener.distance(stimulus.position) / stimulus.radius;
    (nearness >= 0.0).then_some(Interrupt {
        kind: stimulus.kind,
        position: stimulus.position,
        strength: stimulus.strength * nearness,
    })
}
