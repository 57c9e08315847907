//! Makes random agents panic at a steady rate, for the `set_faults` command.

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Cause,
    fault::{Fault, Supervisor},
    mail::Mail,
};

use super::supervision::Part;
use crate::city::context::{CityContext, RandomStream};

/// How many ids are drawn in search of a victim. A town that has emptied may have none.
const MAX_DRAWS: usize = 10_000;

/// Deals injected faults to agents in loaded regions.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FaultScatterer {
    /// Faults in each simulated second.
    per_second: u32,
}

impl FaultScatterer {
    pub fn set_rate(&mut self, per_second: u32) {
        self.per_second = per_second;
    }

    /// Deals this tick's share of the faults.
    pub fn scatter(&self, context: &mut CityContext) {
        let ticks_per_second = u64::from(context.world().settings.time.ticks_per_second);
        let due_by = |tick: u64| tick * u64::from(self.per_second) / ticks_per_second;
        let count = due_by(context.now.0) - due_by(context.now.0 - 1);
        let mut random = context.random(RandomStream::Faults);
        for _ in 0..count {
            let victim = (0..MAX_DRAWS)
                .filter_map(|_| context.directory.agent_at_index(random.bits() as u32))
                .find(|&agent| context.loaded_region_of(agent).is_some());
            let Some(victim) = victim else { return };
            context.send(victim, Mail::Fault(Fault), Cause::default());
        }
    }
}

impl Part for FaultScatterer {
    const NAME: Supervisor = Supervisor::Faults;

    /// The rate is the only state. The rest of this tick's faults are not dealt.
    fn restart(&mut self, _: &mut CityContext) {}
}
