//! Small scenes, played through the public API.

mod alerts;
mod arrests;
mod background_builds;
mod blame;
mod blocked_roads;
mod boarding;
mod body_and_place;
mod body_sizes;
mod budgets;
mod buses;
mod channels;
#[path = "../../examples/chase.rs"]
#[expect(dead_code, reason = "its `main` only prints")]
mod chase;
mod chunk_properties;
mod chunks_and_reloads;
mod city_parts;
mod claims;
mod clock;
mod combat;
mod commands;
mod companions;
mod compiled_worlds;
mod composition;
mod content;
mod corrupt_files;
mod crashes;
mod crews;
mod crime;
mod crossings;
mod crowds;
mod death;
mod determinism;
mod driving;
mod ecology;
mod embedding;
mod every_task;
mod explaining;
mod facts;
mod far_chunks;
mod fear;
mod frames;
mod gatherings;
#[path = "../../examples/getaway.rs"]
#[expect(dead_code, reason = "its `main` only prints")]
mod getaway;
mod groups;
mod hosted_bodies;
mod interruptions;
mod links;
mod mail;
mod missions;
mod motion;
mod navigation;
mod overlapping_builds;
mod parallel_traffic;
mod patched_saves;
mod physical_reactions;
mod physics_seam;
mod police;
mod population;
mod properties;
#[path = "../../examples/quest.rs"]
#[expect(dead_code, reason = "its `main` only prints")]
mod quest;
mod reach;
mod released_files;
mod replays;
mod requests;
mod residents;
mod returning_to_scenarios;
mod road_properties;
mod road_queries;
mod roads;
mod roundabouts;
mod routines;
mod saves;
mod scene;
mod schedules;
mod senses;
mod solid_vehicles;
mod stage;
#[path = "../../examples/stealth.rs"]
#[expect(dead_code, reason = "its `main` only prints")]
mod stealth;
mod streaming;
mod street_scene;
mod supervision;
mod tasks;
mod test_tasks;
mod tight_roads;
mod traffic;
mod traffic_faults;
mod traffic_flow;
mod troubles;
mod unread_events;
mod unreliable_host;
mod watchdog;
mod world_edge;
mod world_faults;
mod world_folders;
