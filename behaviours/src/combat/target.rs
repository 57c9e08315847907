//! Finds the target of a combat task, which is either named in an order or picked by perception.

use townsfolk_actors::task::{Signal, Step, TaskContext, Threat};
use townsfolk_messages::AgentId;

use crate::social::person_tracker::find_person;

/// The seconds between a combat task's decisions.
pub const DECISION_INTERVAL: f32 = 0.2;
/// How long to wait for the reply about where a target is, in seconds.
const LOCATE_TIMEOUT: f32 = 2.0;

/// Locates the `target` that an order has named, and makes it the person's threat. It returns `Ok`
/// once that is done, or if no target was named. The error is the step to take while the search is
/// under way, or when it has failed.
pub fn mark_ordered_target(
    target: Option<&str>,
    is_marked: &mut bool,
    signal: &Signal,
    context: &mut TaskContext,
) -> Result<(), Step> {
    if target.is_none() || *is_marked {
        return Ok(());
    }
    let who = find_person(target, context).map_err(Step::fail)?;
    match *signal {
        Signal::Started => {
            context.others().locate(who);
            Err(Step::wait(LOCATE_TIMEOUT))
        }
        Signal::Located(other, sighting) if other == who => {
            let sighting = sighting.filter(|it| !it.is_dead).ok_or(Step::fail("gone"))?;
            context.senses().mark(who, sighting.position);
            *is_marked = true;
            Ok(())
        }
        _ => Err(Step::keep_waiting()),
    }
}

/// The person's threat, and the agent that it is. If there is none to act on, the error is the step
/// that ends the task.
pub fn current_target(context: &mut TaskContext) -> Result<(Threat, AgentId), Step> {
    let threat = context.senses().threat().ok_or(Step::succeed("over"))?;
    let Some(who) = threat.target.agent().filter(|_| !threat.is_lost) else {
        context.senses().say("lost");
        return Err(Step::fail("lost"));
    };
    if threat.is_beyond_the_limit {
        context.senses().say("give_up");
        context.senses().stand_down();
        return Err(Step::fail("out_of_bounds"));
    }
    if threat.calls_for_another {
        return Err(Step::succeed("over"));
    }
    context.senses().dwell(2.0);
    context.senses().attend_to(threat.position);
    Ok((threat, who))
}
