//! Local avoidance: how people near an observer keep clear of each other and of walls. The crowd
//! knows nothing of routes or actors.
//!
//! A step has four passes. It finds each agent's neighbours (`proximity_grid`), chooses velocities
//! (`steering`), moves the agents, and then pushes overlapping agents apart by iterated position
//! correction. `docs/navigation.md` compares the result with measurements of real crowds.

mod agent;
mod proximity_grid;
mod steering;

use std::{ops::Range, sync::LazyLock};

use glam::Vec2;
use townsfolk_content::geometry;

pub use self::agent::{
    AVOIDANCE_RANGE, CrowdAgent, CrowdRole, MAX_ORDINARY_RADIUS, SAME_FLOOR, cell_of,
};
use self::{
    proximity_grid::{MAX_NEIGHBOURS, Neighbourhood, ProximityGrid},
    steering::{COS_UNOPPOSED, choose_velocity, speed_fraction_at_density},
};
use crate::ground::Wall;

/// The most passes that separate agents in one step: in a short step, and in a long step.
const MAX_SEPARATION_PASSES: [usize; 2] = [6, 12];

/// The overlap in metres at which separation stops: during the passes that every step may have,
/// and during the extra passes of a long step. So the extra passes run only for deep overlaps.
const TOLERATED_OVERLAPS: [f32; 2] = [0.003162, 0.04];

/// A step of at least this many seconds may have the extra separation passes. In a shorter step
/// agents overlap less, and separating them harder would slow the flow through a narrow gap.
const LONG_STEP: f32 = 0.06;

/// When two walkers overlap, the one behind moves by this fraction of the overlap.
const FOLLOWER_YIELDS: f32 = 0.97;

/// The most speed that pushes can add, in metres a second. People who overlap when they enter the
/// near tier, or when they come out of one door, therefore separate over a few ticks.
const MAX_PUSH_SPEED: f32 = 2.5;

/// The extra metres that walkers keep from a ghost body, because its next move is only a guess.
const GHOST_MARGIN: f32 = 0.05;

/// The fraction of its desired speed that a walker keeps, indexed by the number of people ahead.
static SPEED_BY_DENSITY: LazyLock<[f32; MAX_NEIGHBOURS + 1]> =
    LazyLock::new(|| std::array::from_fn(speed_fraction_at_density));

/// The working memory of local avoidance. It is refilled in every tick, and is never saved.
#[derive(Default)]
pub struct Crowd {
    /// The agents. The caller fills this list, and a step reorders it.
    pub agents: Vec<CrowdAgent>,
    /// The agents' positions, sorted for neighbour searches.
    neighbours: ProximityGrid,
    /// For each agent, where it will be at the end of the step.
    next_positions: Vec<Vec2>,
    /// For each agent, the range of `walls` that it could touch in this step.
    wall_ranges: Vec<Range<usize>>,
    /// The nearby walls of all the agents, one agent's after another's.
    walls: Vec<Wall>,
    /// The pairs of agents that could touch in this step. The first of each pair is steered.
    contacts: Vec<(u32, u32)>,
}

impl Crowd {
    /// Moves every steered agent by `seconds`, which should be at most about 0.1. An ordinary
    /// person has this `radius`, in metres. `list_walls` adds the walls within so many metres of an
    /// agent to a list.
    ///
    /// When two agents meet head on, the one whose direction is closer to `priority_direction`
    /// goes first.
    pub fn step(
        &mut self,
        seconds: f32,
        radius: f32,
        priority_direction: Vec2,
        list_walls: impl FnMut(&CrowdAgent, f32, &mut Vec<Wall>),
    ) {
        self.neighbours.sort(&mut self.agents, seconds);
        self.gather_walls(seconds, list_walls);
        self.steer(seconds, radius, priority_direction);
        self.mark_crowded();
        for pass in 1..=MAX_SEPARATION_PASSES[usize::from(seconds >= LONG_STEP)] {
            let deepest = self.separate_agents(priority_direction);
            self.keep_off_walls(seconds);
            if deepest <= TOLERATED_OVERLAPS[usize::from(pass >= MAX_SEPARATION_PASSES[0])] {
                break;
            }
        }
        self.apply_next_positions(seconds);
    }

    /// Lists the walls that each steered agent could reach in this step.
    fn gather_walls(
        &mut self,
        seconds: f32,
        mut list_walls: impl FnMut(&CrowdAgent, f32, &mut Vec<Wall>),
    ) {
        self.walls.clear();
        self.wall_ranges.clear();
        for agent in &self.agents {
            let first = self.walls.len();
            if agent.is_steered() && agent.avoids_walls {
                list_walls(
                    agent,
                    2.0 * agent.radius + 1.2 * agent.desired_speed * seconds,
                    &mut self.walls,
                );
            }
            self.wall_ranges.push(first..self.walls.len());
        }
    }

    /// Chooses each agent's velocity, which gives its next position, and lists the contacts.
    fn steer(&mut self, seconds: f32, radius: f32, priority_direction: Vec2) {
        self.next_positions.clear();
        self.contacts.clear();
        let speed_by_density = &*SPEED_BY_DENSITY;
        let mut nearby = Neighbourhood::new();
        for (index, agent) in self.agents.iter().enumerate() {
            if !agent.is_steered() {
                self.next_positions.push(agent.position + agent.velocity * seconds);
                continue;
            }
            self.neighbours.find(index, agent, &mut nearby);
            let ahead = nearby.ahead.indices().iter().map(|&other| &self.agents[other as usize]);
            let velocity = match agent.role {
                CrowdRole::Homing => agent.desired_direction * agent.desired_speed,
                _ => choose_velocity(
                    agent,
                    (ahead, nearby.in_range),
                    &self.walls[self.wall_ranges[index].clone()],
                    speed_by_density,
                    priority_direction,
                    seconds,
                    radius,
                ),
            };
            self.next_positions.push(agent.position + velocity * seconds);
            for &other in nearby.within_reach.indices() {
                if other as usize > index || !self.agents[other as usize].is_steered() {
                    self.contacts.push((index as u32, other));
                }
            }
        }
    }

    /// Sets `is_crowded` on the agents that could touch another steered agent.
    fn mark_crowded(&mut self) {
        self.agents.iter_mut().for_each(|agent| agent.is_crowded = false);
        for &(a, b) in &self.contacts {
            if self.agents[b as usize].is_steered() {
                self.agents[a as usize].is_crowded = true;
                self.agents[b as usize].is_crowded = true;
            }
        }
    }

    /// Pushes each overlapping pair apart, and returns the deepest overlap in metres.
    fn separate_agents(&mut self, priority_direction: Vec2) -> f32 {
        let mut deepest = 0.0f32;
        for &(a, b) in &self.contacts {
            let [a, b] = [a as usize, b as usize];
            let own = &self.agents[a];
            let other = &self.agents[b];
            let offset = self.next_positions[b] - self.next_positions[a];
            let min_distance = own.radius
                + other.radius
                + if other.role == CrowdRole::Ghost { GHOST_MARGIN } else { 0.0 };
            if offset.length_squared() >= min_distance * min_distance {
                continue;
            }
            // Two agents at exactly the same point separate in a direction that the index chooses.
            let normal =
                offset.try_normalize().unwrap_or_else(|| Vec2::from_angle(own.body_index as f32));
            // This is positive if `own` must give way, because it lacks priority or is behind.
            let deference = match own.desired_direction.dot(other.desired_direction) < COS_UNOPPOSED
            {
                true => (other.desired_direction - own.desired_direction).dot(priority_direction),
                false => (own.desired_direction + other.desired_direction).dot(normal),
            };
            let own_share = match (other.is_steered(), deference) {
                (false, _) => 1.0,
                // Of two bodies of different sizes, the lighter one gives way.
                _ if own.size != other.size => {
                    let [own, other] = [own, other].map(|it| it.radius * it.radius);
                    other / (own + other)
                }
                (_, 1e-3..) => FOLLOWER_YIELDS,
                (_, ..-1e-3) => 1.0 - FOLLOWER_YIELDS,
                _ => 0.5,
            };
            let depth = min_distance - offset.length();
            let push = normal * depth;
            deepest = deepest.max(depth);
            self.next_positions[a] -= push * own_share;
            self.next_positions[b] += push * (1.0 - own_share);
        }
        deepest
    }

    /// Limits how far each steered agent moves, and pushes it out of any wall that it overlaps.
    fn keep_off_walls(&mut self, seconds: f32) {
        let agents = self.agents.iter().zip(&mut self.next_positions).zip(&self.wall_ranges);
        for ((agent, next), walls) in agents {
            if !agent.is_steered() {
                continue;
            }
            // A push must not carry an agent beyond the range in which its walls were gathered.
            let walls = &self.walls[walls.clone()];
            let radius = agent.radius;
            let max_move = (radius + agent.desired_speed * 0.1)
                .min((1.2 * agent.desired_speed + MAX_PUSH_SPEED) * seconds);
            *next = agent.position + (*next - agent.position).clamp_length_max(max_move);
            if walls.is_empty() {
                continue;
            }
            let is_through_a_wall = |next: Vec2| {
                walls.iter().any(|wall| {
                    geometry::segment_intersection([agent.position, next], wall.line())
                        .is_some_and(|[fraction, _]| fraction > 0.0)
                })
            };
            if is_through_a_wall(*next) {
                *next = agent.position;
            }
            for wall in walls {
                let Some((away, distance)) =
                    wall.offset(agent.with_height(*next)).map(Vec2::normalize_and_length)
                else {
                    continue;
                };
                let pushed = *next + away * (wall.clearance(radius) - distance);
                if distance < wall.clearance(radius) && !is_through_a_wall(pushed) {
                    *next = pushed;
                }
            }
        }
    }

    /// Moves each agent to its next position, and derives a steered agent's velocity from the move.
    fn apply_next_positions(&mut self, seconds: f32) {
        for (agent, &next) in self.agents.iter_mut().zip(&self.next_positions) {
            if agent.is_steered() {
                agent.velocity =
                    ((next - agent.position) / seconds).clamp_length_max(agent.desired_speed * 1.2);
            }
            agent.position = next;
        }
    }
}
