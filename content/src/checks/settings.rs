//! The range of every plain setting, and the entry point for checking the settings.

use townsfolk_messages::vehicle::MAX_WANTED_LEVEL;

use super::{
    CheckResult, at_key, check_range, combat::check_combat, perception::check_perception,
    reactions::check_reactions, scenarios::check_ecology, traffic::check_traffic,
};
use crate::{
    limits::{
        MAX_DISTANCE, MAX_DURATION, MAX_FACTOR, MAX_PEOPLE, MAX_SIGHT, MAX_TIME_SCALE, MAX_VEHICLES,
    },
    problems::ContentError,
    settings::Settings,
};

/// Returns an error for each plain number that is out of range.
fn check_ranges(settings: &Settings) -> Vec<ContentError> {
    let mut errors = Vec::new();
    macro_rules! ranges {
        ($($($key:ident).+: $least:expr, $most:expr;)+) => {
            $(errors.extend(check_range(stringify!($($key).+), settings.$($key).+, $least, $most).err());)+
        };
    }
    ranges! {
        time.ticks_per_second: 1, 240;
        time.scale: 0.0, MAX_TIME_SCALE;
        regions.size: 32.0, 64_000.0;
        regions.load_radius: 0.0, MAX_DISTANCE;
        regions.unload_margin: 0.0, MAX_DISTANCE;
        tiers.near: 0.0, MAX_DISTANCE;
        tiers.mid: 0.0, MAX_DISTANCE;
        tiers.hysteresis: 0.0, 1000.0;
        population.limit: 0, MAX_PEOPLE;
        population.people: 0, MAX_PEOPLE;
        population.residents: 0, MAX_PEOPLE;
        population.per_km: 0.0, 10_000.0;
        population.commute: 0.0, MAX_DISTANCE;
        time.days_per_season: 1, 100_000;
        time.interval: 1, 1440;
        regions.unload_after: 0.0, MAX_DURATION;
        regions.per_tick: 1, 65_536;
        tiers.behind: 1.0, 100.0;
        sight.close: 0.0, MAX_DISTANCE;
        sight.range: 0.0, MAX_DISTANCE;
        daily.stagger: 0.0, 1440.0;
        walking.walk: 0.1, 15.0;
        walking.jog: 0.1, 15.0;
        walking.run: 0.1, 15.0;
        walking.crawl: 0.1, 15.0;
        walking.spread: 0.0, 0.9;
        walking.radius: 0.05, 0.45;
        walking.off_way: 0.0, 100.0;
        walking.patience: 1.0, MAX_DURATION;
        links.climb: 0.05, 15.0;
        links.jump: 0.1, 15.0;
        links.turn: 1, 1000;
        walking.routes_per_tick: 1, 1_000_000;
        signals.green: 1.0, 600.0;
        signals.minor_green: 1.0, 600.0;
        signals.walk: 1.0, 600.0;
        signals.amber: 0.0, 60.0;
        signals.all_red: 0.0, 60.0;
        traffic.vehicles: 0, MAX_VEHICLES;
        traffic.limit: 0, MAX_VEHICLES;
        traffic.headway: 0.5, 10.0;
        traffic.gap: 0.5, 20.0;
        traffic.acceleration: 0.1, 20.0;
        traffic.braking: 0.5, 20.0;
        traffic.spread: 0.0, 0.5;
        traffic.margin: 0.0, 60.0;
        traffic.push_in_after: 0.0, MAX_DURATION;
        traffic.reroute_after: 1.0, MAX_DURATION;
        traffic.squeeze_after: 1.0, MAX_DURATION;
        traffic.remove_after: 1.0, MAX_DURATION;
        traffic.horn_after: 0.5, MAX_DURATION;
        traffic.abandoned_after: 0.0, MAX_DURATION;
        traffic.parking_radius: 0.0, MAX_DISTANCE;
        traffic.fright: 0.0, MAX_DURATION;
        traffic.haste: 1.0, 5.0;
        police.close: 0.0, 200.0;
        police.distance: 1.0, 200.0;
        police.lose_beyond: 0.0, MAX_DISTANCE;
        police.hold: 0.0, MAX_DURATION;
        police.petty: 0, MAX_WANTED_LEVEL;
        police.grave: 0, MAX_WANTED_LEVEL;
        police.escalate_after: 0.0, MAX_DURATION;
        police.lapse_after: 0.0, MAX_DURATION;
        police.patrols: 0, 64;
        police.respond_within: 0.0, MAX_DISTANCE;
        police.stay: 0.0, MAX_DURATION;
        police.sight: 0.0, crate::MAX_SIGHT;
        police.search_speed: 0.0, 100.0;
        police.search_radius: 0.0, MAX_DISTANCE;
        police.get_out_within: 0.0, crate::MAX_SIGHT;
        police.roadblock_for: 1.0, MAX_DURATION;
        traffic.passengers: 0.0, 1.0;
        traffic.parked: 0.0, 1.0;
        traffic.parked_within: 0.0, 2000.0;
        traffic.parked_limit: 0, MAX_VEHICLES;
        buses.dwell: 2.0, 3600.0;
        buses.longest_stop: 2.0, 3600.0;
        crash.harmless: 0.0, 1000.0;
        crash.wrecks_at: 0.1, 1000.0;
        crash.injury: 0.0, 1.0;
        mail.capacity: 32, 65_536;
        mail.notes_per_tick: 0, 65_536;
        claims.per_agent: 1, 64;
        claims.per_tick: 1, 65_536;
        claims.revoke_grace: 0.0, MAX_DURATION;
        restart.agent.limit: 0, 1000;
        restart.agent.window: 0.0, MAX_DURATION;
        restart.agent.back_off: 0.0, MAX_DURATION;
        restart.agent.back_off_max: 0.0, MAX_DURATION;
        restart.agent.quarantine: 0.0, MAX_DURATION;
        restart.region.limit: 0, 1000;
        restart.region.window: 0.0, MAX_DURATION;
        host.timeout: 0.0, MAX_DURATION;
        host.requests_per_agent: 1, 64;
        host.top_speed: 1.0, 10_000.0;
        ecology.radius: 0.0, MAX_DISTANCE;
        ecology.interval: 0.1, MAX_DURATION;
        ecology.period: 1.0, MAX_DURATION;
        ecology.match_radius: 0.0, 1000.0;

        ecology.player_influence: 0.0, MAX_DISTANCE;
        ecology.assemble_within: 1.0, MAX_DURATION;
        health.corpse: 0.0, MAX_DURATION;
        senses.interval: 0.0, 5.0;
        senses.close: 0.0, MAX_SIGHT;
        senses.muffle: 0.0, 1.0;
        senses.lines_per_look: 1, 16;
        senses.lines_per_tick: 16, 1_000_000;
        senses.witnesses: 0, 10_000;
        senses.host_timeout: 0.0, 60.0;
        awareness.curious: 0.01, 1.0;
        awareness.notice: 0.01, 1000.0;
        awareness.hold: 0.0, MAX_DURATION;
        awareness.decay: 0.001, 1000.0;
        awareness.fresh: 0.0, MAX_DURATION;
        awareness.lose_after: 0.1, MAX_DURATION;
        awareness.margin: 1.0, MAX_FACTOR;
        awareness.pain: 0.0, MAX_FACTOR;
        alert.brief_every: 0.0, MAX_DURATION;
        alert.call_every: 0.1, MAX_DURATION;
        alert.call_radius: 0.0, MAX_SIGHT;
        alert.reach: 0.0, MAX_DISTANCE;
        alert.voice_every: 0.0, MAX_DURATION;
        crime.memories: 0, 64;
        crime.forget_after: 0.0, MAX_DURATION;
        crime.report_radius: 0.0, 2000.0;
        combat.difficulty: 0.1, 10.0;
        combat.scatter: 0.0, 1.0;
        combat.lunge: 0.0, 10.0;
        combat.dodging: 0.0, 1.0;
        crime.doubt: 0.0, 1.0;
        senses.fading: 0.0, 1.0;
        senses.wake: 0.0, 100.0;
        senses.darkness: 0.0, 1.0;
        senses.searches_per_tick: 1, 1_000_000;
        crime.self_defence: 0.0, MAX_DURATION;
        combat.restock: 0.0, 1e6;
        health.healing: 0.0, 1e6;
        combat.melee_tokens: 1, 1000;
        combat.ranged_tokens: 1, 1000;
        cover.radius: 0.0, MAX_SIGHT;
        cover.candidates: 1, 256;
        cover.nearest: 0.0, MAX_SIGHT;
        cover.top: 0.0, 1.0;
        cover.cooldown: 0.0, MAX_DURATION;
        cover.weight.path: 0.0, 1000.0;
        cover.weight.band: 0.0, 1000.0;
        cover.weight.spacing: 0.0, 1000.0;
        cover.weight.advance: 0.0, 1000.0;
        cover.weight.authored: 0.0, 1000.0;
    }
    errors
}

/// Returns an error for each invalid setting. Routines and the population refer to the layout, so
/// [`check_routines`](super::routines::check_routines) checks them later.
pub(crate) fn check_settings(settings: &Settings) -> Vec<ContentError> {
    let mut errors = check_ranges(settings);
    errors.extend(settings.fact.check().chain(settings.population.check_names()));
    let rows = [
        check_origin_and_road_profiles(settings),
        check_reactions(settings),
        check_ecology(settings),
        check_perception(settings),
        check_combat(settings),
        check_traffic(settings),
    ];
    errors.extend(rows.into_iter().flatten().filter_map(Result::err));
    errors
}

fn check_origin_and_road_profiles(settings: &Settings) -> Vec<CheckResult> {
    let [latitude, longitude] = settings.world.origin.unwrap_or_default();
    let mut checks = vec![
        check_range("world.origin", latitude, -90.0, 90.0),
        check_range("world.origin", longitude, -180.0, 180.0),
    ];
    for (name, profile) in &settings.profile {
        let refuse = |(key, problem)| at_key(format!("profile.{name}.{key}"), Err(problem));
        checks.extend(profile.problems().into_iter().map(refuse));
    }
    checks
}
