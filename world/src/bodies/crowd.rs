//! How people near an observer avoid each other and the walls. It knows no route and no agent.
//!
//! Each step is a series of passes: find neighbours, choose velocities, move, and part the bodies
//! that touch. `docs/navigation.md` compares the result with measurements of real crowds.

use std::{ops::Range, sync::LazyLock};

use glam::{Vec2, Vec3};

use super::{
    neighbours::{MOST_NEIGHBOURS, Neighbours, Round},
    steering::{UNOPPOSED, choose_velocity, pace_with},
};
use crate::{
    ground::{Terrain, Wall},
    plane,
};

/// Metres within which others are heeded. It is also the size of a cell.
pub(super) const SIGHT: f32 = 2.0;

/// The most passes that part bodies: while any touch, and while any are deep in each other. And the
/// metres of overlap from which they are so.
const PARTINGS: [usize; 2] = [6, 12];
const OVERLAPS: [f32; 2] = [0.003162, 0.04];
/// Seconds from which a step may have the further passes. In a shorter one bodies sink in less, and
/// parting them harder would slow the flow through a narrow gap.
const LONG_STEP: f32 = 0.06;
/// The share of the way that the one behind gives.
const FOLLOWER_YIELDS: f32 = 0.97;

/// Metres a second that pushes may add. Those who overlap as they come near, or out of one door,
/// then part over a few ticks.
const JOSTLE: f32 = 2.5;
/// Metres kept from someone in another region, whose next move is a guess.
const DOUBT: f32 = 0.05;

static PACES: LazyLock<[f32; MOST_NEIGHBOURS + 1]> =
    LazyLock::new(|| std::array::from_fn(pace_with));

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
    pub fn is_free(&self) -> bool {
        matches!(self.part, Part::Walking | Part::Homing)
    }

    pub fn at(&self, position: Vec2) -> Vec3 {
        position.extend(self.height)
    }
}

/// Working memory. Nothing in it outlasts a step.
#[derive(Default)]
pub(super) struct Crowd {
    pub members: Vec<Member>,
    neighbours: Neighbours,
    /// By member.
    next: Vec<Vec2>,
    own_walls: Vec<Range<usize>>,
    walls: Vec<Wall>,
    contacts: Vec<(u32, u32)>,
}

impl Crowd {
    /// Moves every free member by `seconds`, which is at most about a tenth. It reorders them.
    /// Of two who meet head on and touch, the one whose way is more like `tide` goes first.
    pub fn step(&mut self, seconds: f32, radius: f32, tide: Vec2, terrain: &mut Terrain) {
        self.neighbours.sort(&mut self.members);
        self.gather_walls(seconds, radius, terrain);
        self.steer(seconds, radius, tide);
        self.members.iter_mut().for_each(|member| member.is_in_a_throng = false);
        for &(a, b) in &self.contacts {
            if self.members[b as usize].is_free() {
                [a, b].into_iter().for_each(|at| self.members[at as usize].is_in_a_throng = true);
            }
        }
        for pass in 1..=PARTINGS[usize::from(seconds >= LONG_STEP)] {
            let deepest = self.part_bodies(radius, tide);
            self.keep_off_walls(seconds, radius);
            if deepest <= OVERLAPS[usize::from(pass >= PARTINGS[0])] {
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

    fn steer(&mut self, seconds: f32, radius: f32, tide: Vec2) {
        self.next.clear();
        self.contacts.clear();
        let (paces, mut round) = (&*PACES, Round::new());
        for (at, member) in self.members.iter().enumerate() {
            if !member.is_free() {
                self.next.push(member.position + member.velocity * seconds);
                continue;
            }
            self.neighbours.find(at, member, 2.0 * radius + 0.1, seconds, &mut round);
            let ahead = round.ahead.places().iter().map(|&other| &self.members[other as usize]);
            let velocity = match member.part {
                Part::Homing => member.toward * member.speed,
                _ => choose_velocity(
                    member,
                    (ahead, round.in_sight),
                    &self.walls[self.own_walls[at].clone()],
                    paces,
                    tide,
                    seconds,
                    radius,
                ),
            };
            self.next.push(member.position + velocity * seconds);
            for &other in round.within_reach.places() {
                if other as usize > at || !self.members[other as usize].is_free() {
                    self.contacts.push((at as u32, other));
                }
            }
        }
    }

    /// Returns the most metres by which any two overlapped.
    fn part_bodies(&mut self, radius: f32, tide: Vec2) -> f32 {
        let mut deepest = 0.0f32;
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
            let is_behind = match own.toward.dot(other.toward) < UNOPPOSED {
                true => (other.toward - own.toward).dot(tide),
                false => (own.toward + other.toward).dot(way),
            };
            let share = match (other.is_free(), is_behind) {
                (false, _) => 1.0,
                (_, 1e-3..) => FOLLOWER_YIELDS,
                (_, ..-1e-3) => 1.0 - FOLLOWER_YIELDS,
                _ => 0.5,
            };
            let depth = least - apart.length();
            let push = way * depth;
            deepest = deepest.max(depth);
            self.next[a] -= push * share;
            self.next[b] += push * (1.0 - share);
        }
        deepest
    }

    fn keep_off_walls(&mut self, seconds: f32, radius: f32) {
        for ((member, next), walls) in self.members.iter().zip(&mut self.next).zip(&self.own_walls)
        {
            if !member.is_free() {
                continue;
            }
            // No push may carry someone beyond the walls that were gathered for it.
            let walls = &self.walls[walls.clone()];
            let most = (radius + member.speed * 0.1).min((1.2 * member.speed + JOSTLE) * seconds);
            *next = member.position + (*next - member.position).clamp_length_max(most);
            if walls.is_empty() {
                continue;
            }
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
