//! The part of a tick's preparation that spawns and despawns vehicles and their crews.

use actix::MailboxError;
use townsfolk_messages::{AgentId, Cause, reason::DespawnReason, vehicle::Jolt};

use crate::{
    city::{
        context::CityContext,
        parts::{
            Parts, Triggers,
            police::reinforcements,
            traffic::{NewVehicle, VehicleRequest, buses, crews, off_duty, parked_cars},
        },
    },
    region::RegionCommand,
};

/// Serves the requests for vehicles, and brings each kind of vehicle that the town keeps up to date.
pub async fn update_vehicles(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
    triggers: &Triggers,
) -> Result<(), MailboxError> {
    serve_requests(context, parts).await?;
    if triggers.is_new_second {
        let idle = parts
            .vehicles
            .run(context, |_, context| off_duty(context, &parts.traffic, &parts.streaming));
        despawn_all(context, parts, idle, DespawnReason::Abandoned);
        dispatch_police(context, parts).await?;
    }
    run_buses(context, parts, triggers).await?;
    keep_ambient_vehicles(context, parts, triggers).await?;
    keep_parked_cars(context, parts, triggers).await
}

/// Makes people of the stand-ins whom this tick's step has brought into the near tier.
pub async fn seat_near_crews(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
) -> Result<(), MailboxError> {
    if !context.world().settings.traffic.crews || context.population.is_full() {
        return Ok(());
    }
    let seated = parts.spawning.run_async(context, async |it, context| {
        let stand_ins = crews::near_stand_ins(context, &parts.traffic);
        it.seat_crews(context, stand_ins).await
    });
    seated.await.map(drop)
}

/// Carries out what the last tick's turns asked of vehicles, in the order in which they asked.
async fn serve_requests(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
) -> Result<(), MailboxError> {
    for request in parts.vehicles.run(context, |it, _| it.take_requests()).unwrap_or_default() {
        match request {
            VehicleRequest::Fetch { owner, model, from, to } => {
                let lent = parts.traffic.run_async(context, async |it, context| {
                    it.lend_vehicle(context, &parts.streaming, owner, &model, [from, to]).await
                });
                lent.await?;
            }
            VehicleRequest::Release(owner) => {
                parts
                    .traffic
                    .run(context, |it, context| it.end_loans(context, &parts.streaming, owner));
            }
            VehicleRequest::SpawnDriver(vehicle, cause, ejection) => {
                let Some(car) = parts.traffic.get(vehicle) else { continue };
                let spawned = parts.spawning.run_async(context, async |it, context| {
                    let ejected = crews::ejected(context, car, &ejection);
                    it.spawn_ejected(context, ejected, ejection.blow.map(Jolt), cause).await
                });
                spawned.await?;
            }
            VehicleRequest::BecomeStandIn { person, vehicle } => {
                let car = parts.traffic.get(vehicle).filter(|_| context.is_alive(person));
                let seat = car.and_then(|it| crews::seat_to_leave_to_a_stand_in(it, person));
                if let Some((seat, region)) = seat.zip(context.directory.holding_region(vehicle)) {
                    context
                        .outbox
                        .command(region, RegionCommand::ChangeCrew { vehicle, seat, person: None });
                    parts.despawn(context, person, DespawnReason::Crew, Cause::default());
                }
            }
        }
    }
    Ok(())
}

/// Calls patrols to the culprits, and brings on those that are lacking.
async fn dispatch_police(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
) -> Result<(), MailboxError> {
    let has_traffic = parts.vehicles.base_count() > 0;
    let needs = parts
        .police
        .run(context, |it, context| it.dispatch_patrols(context, &parts.traffic, has_traffic));
    for need in needs.unwrap_or_default() {
        let plan = parts.police.run(context, |_, context| {
            reinforcements::plan(context, &parts.traffic, &parts.streaming, need)
        });
        for choices in plan.unwrap_or_default() {
            if let Some(patrol) = spawn_first(context, parts, choices).await? {
                parts.police.run(context, |it, context| it.assign(context, need, patrol));
            }
        }
    }
    Ok(())
}

/// Sends off the buses that are due. A town that has just opened or skipped time has its buses under way.
async fn run_buses(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
    triggers: &Triggers,
) -> Result<(), MailboxError> {
    let settings = &context.world().settings;
    let has_buses =
        settings.buses.run && parts.vehicles.base_count() > 0 && !settings.bus_line.is_empty();
    if context.blackboard.has_buses != has_buses {
        context.blackboard_mut().has_buses = has_buses;
    }
    if has_buses && triggers.is_instant {
        let under_way =
            parts.vehicles.run(context, |_, context| buses::under_way(context, &parts.traffic));
        for bus in under_way.unwrap_or_default() {
            spawn_first(context, parts, [bus]).await?;
        }
    }
    if has_buses && triggers.is_new_second {
        for line in parts
            .vehicles
            .run(context, |it, context| it.take_due_lines(context))
            .unwrap_or_default()
        {
            let bus = parts.vehicles.run(context, |_, context| buses::departure(context, &line));
            if spawn_first(context, parts, bus.flatten()).await?.is_none() {
                parts.vehicles.run(context, |it, _| it.delay_bus(line));
            }
        }
    }
    Ok(())
}

/// Despawns or spawns ambient vehicles until there are as many as are wanted.
async fn keep_ambient_vehicles(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
    triggers: &Triggers,
) -> Result<(), MailboxError> {
    let has_no_traffic = parts.vehicles.base_count() == 0 && parts.traffic.is_empty();
    if has_no_traffic || !triggers.is_recount_due() {
        return Ok(());
    }
    parts.traffic.run(context, |it, context| it.end_orphaned_loans(context, &parts.streaming));
    let is_instant = triggers.is_instant;
    let change = parts.vehicles.run(context, |it, context| {
        it.compare_with_target(context, &parts.traffic, &parts.streaming, is_instant)
    });
    let Some(change) = change else { return Ok(()) };
    despawn_all(context, parts, Some(change.surplus), DespawnReason::OverBudget);
    let spawned = parts.traffic.run_async(context, async |it, context| {
        it.spawn_ambient(context, &parts.streaming, change.lacking, is_instant).await
    });
    spawned.await.map(drop)
}

/// Fills the bays around each observer once a second, each observer in a tick of its own.
async fn keep_parked_cars(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
    triggers: &Triggers,
) -> Result<(), MailboxError> {
    let is_any_wanted = parts.vehicles.base_count() > 0;
    let may_be_seen = triggers.is_instant || triggers.has_observer_jumped;
    if triggers.is_new_second || may_be_seen {
        let surplus = parts.vehicles.run(context, |_, context| {
            parked_cars::surplus(context, &parts.traffic, &parts.streaming, is_any_wanted)
        });
        despawn_all(context, parts, surplus, DespawnReason::Recycled);
    }
    let second = context.world().clock.ticks(1.0);
    let observers = parts.streaming.observer_list().clone();
    for (observer, turn) in observers.iter().zip(context.now.0..).filter(|_| is_any_wanted) {
        if may_be_seen || turn.is_multiple_of(second) {
            let lacking = parts.vehicles.run(context, |_, context| {
                parked_cars::lacking(
                    context,
                    &parts.traffic,
                    &parts.streaming,
                    observer.position,
                    may_be_seen,
                )
            });
            for car in lacking.unwrap_or_default() {
                spawn_first(context, parts, [car]).await?;
            }
        }
    }
    Ok(())
}

/// Spawns the first of these vehicles that there is room for.
async fn spawn_first(
    context: &mut CityContext<'_>,
    parts: &mut Parts,
    choices: impl IntoIterator<Item = NewVehicle>,
) -> Result<Option<AgentId>, MailboxError> {
    for new in choices {
        let spawned = parts.traffic.run_async(context, async |it, context| {
            it.spawn_own(context, &parts.streaming, new).await
        });
        if let Some(vehicle) = spawned.await?.flatten() {
            return Ok(Some(vehicle));
        }
    }
    Ok(None)
}

/// Despawns the vehicles that a part has listed, unless it has failed.
fn despawn_all(
    context: &mut CityContext,
    parts: &mut Parts,
    vehicles: Option<Vec<AgentId>>,
    reason: DespawnReason,
) {
    for vehicle in vehicles.unwrap_or_default() {
        parts.despawn(context, vehicle, reason, Cause::default());
    }
}
