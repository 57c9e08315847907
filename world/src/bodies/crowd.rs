//! How people near an observer avoid each other and the walls. It knows no route and no agent.
//!
//! Each step is a series of passes: find neighbours, choose velocities, move, and part the bodies
//! that touch. `docs/navigation.md` compares the result with measurements of real crowds.

use std::ops::Range;

use glam::{Vec2, Vec3};

use super::standing::{SAME_FLOOR, cell_of};
use crate::{
    ground::{Terrain, Wall},
    plane,
};

/// Metres within which others are heeded. It is also the size of a cell.
pub(super) const SIGHT: f32 = 2.0;

/// Neighbours heeded. Only a heap of people has more in sight.
const MOST_NEIGHBOURS: usize = 64;

/// Seconds in which a walker takes up the velocity that it wants.
const RELAXATION: f32 = 0.15;

/// A collision `t` seconds ahead pushes aside with `STEERING / (t² + SOFTENING)` m/s².
const STEERING: f32 = 1.5;
const SOFTENING: f32 = 0.3;

/// Metres of air that people try to keep between them as they pass.
const PASSING_ROOM: f32 = 0.12;

/// A follower goes no faster than `(distance - STANDSTILL) / HEADWAY`: metres, and seconds.
const STANDSTILL: f32 = 0.37;
const HEADWAY: f32 = 0.5;

/// Body radii to either side within which someone ahead is in a walker's lane.
const LANE: f32 = 1.4;

/// Cosines of the angle between two walkers' ways: above the first they are not opposed, and above
/// the second they go together.
const UNOPPOSED: f32 = -0.7;
const TOGETHER: f32 = 0.5;

/// The share of its steering that a walker spends on those who go with it, and keeps when held up.
const STEERING_TOGETHER: f32 = 0.3;
const STEERING_HELD_UP: f32 = 0.2;

/// Weidmann's constants for speed against density: its steepness, and the density of a jam per m².
const WEIDMANN: [f32; 2] = [1.913, 5.4];

/// No crowd is so dense that people do not shuffle on at this fraction of their speed.
const SHUFFLE: f32 = 0.15;

/// The fraction of its speed at which someone who is held up steps aside.
const SIDESTEP: f32 = 0.6;

/// Passes that part touching bodies, and the share of the way that the one behind gives.
const PARTINGS: usize = 6;
const FOLLOWER_YIELDS: f32 = 0.97;

/// Metres kept from someone in another region, whose next move is a guess.
const DOUBT: f32 = 0.05;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// It steers round others.
    Walking,
    /// It is so near its goal that it makes straight for it.
    Homing,
    /// It stands, or something else moves it.
    Fixed,
    /// Another region moves it.
    Foreign,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub position: Vec2,
    pub velocity: Vec2,
    pub height: f32,
    /// A unit vector, and the speed at which it would go there if alone.
    pub toward: Vec2,
    pub speed: f32,
    pub part: Part,
    pub heeds_walls: bool,
    /// Whether other walkers were pressing on it, in the last step.
    pub is_in_a_throng: bool,
    /// The caller's own.
    pub body: u32,
}

impl Member {
    fn is_free(&self) -> bool {
        matches!(self.part, Part::Walking | Part::Homing)
    }

    fn at(&self, position: Vec2) -> Vec3 {
        position.extend(self.height)
    }
}

/// Working memory. Nothing in it outlasts a step.
#[derive(Default)]
pub(super) struct Crowd {
    pub members: Vec<Member>,
    /// By member.
    cells: Vec<i64>,
    next: Vec<Vec2>,
    own_walls: Vec<Range<usize>>,
    walls: Vec<Wall>,
    contacts: Vec<(u32, u32)>,
    sorted: Vec<Member>,
    order: Vec<(i64, u32)>,
}

/// Sorts by row, and then by column.
fn key(position: Vec2) -> i64 {
    let cell = cell_of(position);
    (i64::from(cell.y) << 32) + i64::from(cell.x)
}

impl Crowd {
    /// Moves every free member by `seconds`, which is at most about a tenth. It reorders them.
    pub fn step(&mut self, seconds: f32, radius: f32, terrain: &mut Terrain) {
        self.sort();
        self.gather_walls(seconds, radius, terrain);
        self.steer(seconds, radius);
        self.members.iter_mut().for_each(|member| member.is_in_a_throng = false);
        for &(a, b) in &self.contacts {
            if self.members[b as usize].is_free() {
                [a, b].into_iter().for_each(|at| self.members[at as usize].is_in_a_throng = true);
            }
        }
        for _ in 0..PARTINGS {
            let is_touching = self.part_bodies(radius);
            self.keep_off_walls(radius);
            if !is_touching {
                break;
            }
        }
        for (member, &next) in
            self.members.iter_mut().zip(&self.next).filter(|(member, _)| member.is_free())
        {
            member.velocity =
                ((next - member.position) / seconds).clamp_length_max(member.speed * 1.2);
        }
        self.members.iter_mut().zip(&self.next).for_each(|(member, &next)| member.position = next);
    }

    fn sort(&mut self) {
        self.order.clear();
        self.order.extend(self.members.iter().map(|member| key(member.position)).zip(0..));
        self.order.sort_unstable();
        self.cells.clear();
        self.cells.extend(self.order.iter().map(|&(cell, _)| cell));
        self.sorted.clear();
        self.sorted.extend(self.order.iter().map(|&(_, at)| self.members[at as usize]));
        std::mem::swap(&mut self.members, &mut self.sorted);
    }

    fn gather_walls(&mut self, seconds: f32, radius: f32, terrain: &mut Terrain) {
        self.walls.clear();
        self.own_walls.clear();
        for member in &self.members {
            let (first, reach) = (self.walls.len(), 2.0 * radius + 1.2 * member.speed * seconds);
            if member.is_free() && member.heeds_walls {
                let is_near = |wall: &&Wall| {
                    wall.offset(member.at(member.position))
                        .is_some_and(|offset| offset.length_squared() < reach * reach)
                };
                self.walls.extend(
                    terrain
                        .tile(member.position)
                        .walls_near(member.position)
                        .iter()
                        .filter(is_near),
                );
            }
            self.own_walls.push(first..self.walls.len());
        }
    }

    fn steer(&mut self, seconds: f32, radius: f32) {
        self.next.clear();
        self.contacts.clear();
        let paces: [f32; MOST_NEIGHBOURS + 1] = std::array::from_fn(pace_with);
        // For each of three rows, the run of members in the three cells round this one. They only
        // ever move forward.
        let mut runs = [[0; 2]; 3];
        let mut seen = [0; MOST_NEIGHBOURS + 1];
        for (at, member) in self.members.iter().enumerate() {
            if !member.is_free() {
                self.next.push(member.position + member.velocity * seconds);
                continue;
            }
            let mut count = 0;
            for (row, run) in [-1i64, 0, 1].into_iter().zip(&mut runs) {
                let middle = self.cells[at] + (row << 32);
                for (end, limit) in run.iter_mut().zip([middle - 1, middle + 2]) {
                    *end += self.cells[*end..].iter().take_while(|&&cell| cell < limit).count();
                }
                for other in (run[0]..run[1]).take(2 * MOST_NEIGHBOURS) {
                    let neighbour = &self.members[other];
                    let is_seen = (neighbour.position.distance_squared(member.position)
                        < SIGHT * SIGHT)
                        & ((neighbour.height - member.height).abs() < SAME_FLOOR)
                        & (other != at);
                    seen[count] = other as u32;
                    count = (count + usize::from(is_seen)).min(MOST_NEIGHBOURS);
                }
            }

            let neighbours = seen[..count].iter().map(|&other| &self.members[other as usize]);
            let velocity = match member.part {
                Part::Homing => member.toward * member.speed,
                _ => choose_velocity(
                    member,
                    neighbours,
                    &self.walls[self.own_walls[at].clone()],
                    &paces,
                    seconds,
                    radius,
                ),
            };
            self.next.push(member.position + velocity * seconds);
            for &other in &seen[..count] {
                let neighbour = &self.members[other as usize];
                let reach = 2.0 * radius + (member.speed + neighbour.speed) * seconds + 0.1;
                if (other as usize > at || !neighbour.is_free())
                    && neighbour.position.distance_squared(member.position) < reach * reach
                {
                    self.contacts.push((at as u32, other));
                }
            }
        }
    }

    /// Returns whether any two were touching.
    fn part_bodies(&mut self, radius: f32) -> bool {
        let mut is_touching = false;
        for &(a, b) in &self.contacts {
            let (a, b) = (a as usize, b as usize);
            let (own, other, apart) =
                (&self.members[a], &self.members[b], self.next[b] - self.next[a]);
            let least = 2.0 * radius + if other.part == Part::Foreign { DOUBT } else { 0.0 };
            if apart.length_squared() >= least * least {
                continue;
            }
            // Two on one very spot part in a direction that depends on who they are.
            let way = apart.try_normalize().unwrap_or_else(|| Vec2::from_angle(own.body as f32));
            let share = match (other.is_free(), (own.toward + other.toward).dot(way)) {
                (false, _) => 1.0,
                (_, 1e-3..) => FOLLOWER_YIELDS,
                (_, ..-1e-3) => 1.0 - FOLLOWER_YIELDS,
                _ => 0.5,
            };
            let push = way * (least - apart.length());
            is_touching |= push.length_squared() > 1e-5;
            self.next[a] -= push * share;
            self.next[b] += push * (1.0 - share);
        }
        is_touching
    }

    fn keep_off_walls(&mut self, radius: f32) {
        for ((member, next), walls) in self.members.iter().zip(&mut self.next).zip(&self.own_walls)
        {
            if !member.is_free() {
                continue;
            }
            // No push may carry someone beyond the walls that were gathered for it.
            let walls = &self.walls[walls.clone()];
            *next = member.position
                + (*next - member.position).clamp_length_max(radius + member.speed * 0.1);
            let is_through = |next: Vec2| {
                walls.iter().any(|wall| {
                    plane::crossing([member.position, next], wall.line())
                        .is_some_and(|[along, _]| along > 0.0)
                })
            };
            if is_through(*next) {
                *next = member.position;
            }
            for wall in walls {
                let Some((away, distance)) =
                    wall.offset(member.at(*next)).map(Vec2::normalize_and_length)
                else {
                    continue;
                };
                let pushed = *next + away * (wall.clearance(radius) - distance);
                if distance < wall.clearance(radius) && !is_through(pushed) {
                    *next = pushed;
                }
            }
        }
    }
}

/// The fraction of its speed that someone keeps with this many people in the half circle ahead.
fn pace_with(ahead: usize) -> f32 {
    // Half of the walker's own space is in that half circle too.
    let density = (ahead as f32 + 0.5) / (SIGHT * SIGHT * std::f32::consts::FRAC_PI_2);
    let [steepness, jam] = WEIDMANN;
    (1.0 - (-steepness * (density.recip() - jam.recip())).exp()).max(SHUFFLE)
}

#[inline]
fn choose_velocity<'a>(
    own: &Member,
    neighbours: impl Iterator<Item = &'a Member>,
    walls: &[Wall],
    paces: &[f32],
    seconds: f32,
    radius: f32,
) -> Vec2 {
    let (right, keen) = (-own.toward.perp(), own.velocity.lerp(own.toward * own.speed, 0.5));
    let (mut push, mut ahead, mut leader) = (Vec2::ZERO, 0, None::<(f32, f32, bool)>);
    for other in neighbours {
        let apart = other.position - own.position;
        let (forward, aside) = (apart.dot(own.toward), apart.dot(right));
        if forward <= 0.0 {
            continue;
        }
        ahead += 1;
        // Of two who converge, only the one behind gives way, or both would wait.
        let alike = other.toward.dot(own.toward);
        let is_converging = alike > UNOPPOSED && other.speed > 0.0;
        if is_converging && apart.dot(own.toward + other.toward) <= 0.0 {
            continue;
        }
        let along = other.velocity.dot(own.toward);
        if aside.abs() < LANE * radius
            && along > -0.2
            && leader.is_none_or(|(nearest, ..)| apart.length() < nearest)
        {
            leader = Some((apart.length(), aside, is_converging));
        }
        if let Some((time, miss)) =
            collision(apart, keen - other.velocity, 2.0 * radius + PASSING_ROOM)
        {
            let share = if alike > TOGETHER && is_converging { STEERING_TOGETHER } else { 1.0 };
            // Dead ahead, both keep to their right.
            push += (right * 0.05 - miss).normalize_or_zero()
                * (share * STEERING / (time * time + SOFTENING));
        }
    }

    let gap_allows =
        leader.map_or(f32::MAX, |(distance, ..)| (distance - STANDSTILL).max(0.0) / HEADWAY);
    let most = gap_allows.min(own.speed * paces[ahead]);
    let mut wanted = own.toward * most;
    if let Some((_, aside, false)) = leader.filter(|_| gap_allows < own.speed) {
        wanted +=
            right * (own.speed * SIDESTEP * (1.0 - gap_allows / own.speed)).copysign(0.02 - aside);
    }
    for wall in walls {
        let (away, distance) =
            wall.offset(own.at(own.position)).unwrap_or_default().normalize_and_length();
        let nearness = (1.0 - (distance - wall.clearance(radius)) / radius).clamp(0.0, 1.0);
        push -= away * push.dot(away).min(0.0) * nearness;
    }
    // Steering turns a walker aside. How fast it goes on is for the gap and the density to say.
    let sideways = (push.dot(right) * RELAXATION).clamp(-0.7 * own.speed, 0.7 * own.speed);
    wanted += right * sideways * (most / own.speed).max(STEERING_HELD_UP);
    own.velocity.lerp(wanted.clamp_length_max(own.speed), (seconds / RELAXATION).min(1.0))
}

/// In how many seconds someone who is `apart` and is closed on at `closing` comes within `reach`,
/// and on which side it would pass.
#[inline]
fn collision(apart: Vec2, closing: Vec2, reach: f32) -> Option<(f32, Vec2)> {
    let (approach, rate) = (apart.dot(closing), closing.length_squared());
    let room = approach * approach - rate * (apart.length_squared() - reach * reach);
    (approach > 0.0 && room > 0.0)
        .then(|| (((approach - room.sqrt()) / rate).max(0.0), apart - closing * (approach / rate)))
}
