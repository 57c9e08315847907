//! What driving needs to know of the roads, beyond their shape. It follows from them alone.

use std::{collections::BTreeSet, sync::OnceLock};

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use townsfolk_content::Turn;
use townsfolk_messages::Random;

use super::{
    asphalt::Asphalt,
    hazards::{self, Pinch},
    lists::Lists,
    router::Network,
};
use crate::roads::{Piece, Roads, largest_circuit, project, too_close};

/// Stands for no lane.
pub const NO_LANE: u32 = u32::MAX;
/// Metres of lane that one change of lane takes.
pub(super) const CHANGE_ROOM: f32 = 20.0;
/// Metres across a cell of the index, and from a lane's middle within which a cell lists it.
const CELL: f32 = 8.0;
pub(super) const REACH: f32 = 4.0;
/// Metres of height within which something is on a lane.
pub(super) const SAME_LEVEL: f32 = 2.0;
/// Metres between two ways out of one lane, from which the vehicles on them are clear of each other.
const PARTED: f32 = 2.8;
/// Metres of kerb for each parking space, which leave room to drive in and out forwards.
const BAY: f32 = 12.0;
/// Metres that a lane must have for a trip to begin or end on it.
const SHORTEST_TERMINUS: f32 = 25.0;

/// The figures of a lane that every step reads.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub length: f32,
    pub speed: f32,
    /// For a connector: the lanes at its ends, its junction, and how far it runs beside another from the same lane.
    pub from: u32,
    pub to: u32,
    pub junction: u32,
    pub parting: f32,
    /// Whether it has a crossing with lights of its own.
    pub has_lights: bool,
    pub has_bends: bool,
    pub has_pinches: bool,
    /// Metres short of its end at which vehicles wait, and the metres in which they can.
    pub setback: f32,
    pub storage: f32,
}

impl Stretch {
    pub fn is_connector(&self) -> bool {
        self.to != NO_LANE
    }
}

/// A position, as seen from a lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub lane: u32,
    pub along: f32,
    /// Metres to the right of its middle.
    pub offset: f32,
    /// The nearest point of its middle, and its direction there.
    pub foot: Vec3,
    pub direction: Vec2,
}

#[derive(Debug)]
pub(crate) struct Chart {
    pub(super) lanes: Vec<Stretch>,
    pub(super) pieces: Lists<Piece>,
    /// How far along, and the metres a second there.
    pub(super) bends: Lists<(f32, f32)>,
    pub(super) pinches: Lists<Pinch>,
    /// The pieces of lane in each cell, by lane.
    cells: FxHashMap<[i32; 2], Vec<(u32, u32)>>,
    /// Whether a lane is among those that all lead to each other, with no turning round if there are enough such.
    pub(super) is_core: Vec<bool>,
    /// Where trips end, each with the metres up to its own end: for any vehicle, and for a long one.
    termini: [Vec<(u32, f32)>; 2],
    pub(super) bays: Vec<(Spot, Vec3)>,
    pub(super) network: OnceLock<Network>,
    pub(super) asphalt: Asphalt,
}

fn cell(position: Vec2) -> [i32; 2] {
    crate::plane::cell(position, CELL).to_array()
}

fn cells_round(position: Vec2, reach: f32) -> impl Iterator<Item = [i32; 2]> {
    let [low, high] = [position - reach, position + reach].map(cell);
    (low[0]..=high[0]).flat_map(move |x| (low[1]..=high[1]).map(move |y| [x, y]))
}

impl Roads {
    pub(crate) fn chart(&self) -> &Chart {
        self.chart.get_or_init(|| Chart::new(self))
    }

    /// The lanes within `reach` metres of a position, which is at most [`REACH`].
    pub(crate) fn spots(&self, position: Vec3, reach: f32) -> impl Iterator<Item = Spot> {
        let pieces =
            self.chart().cells.get(&cell(position.truncate())).map_or(&[][..], Vec::as_slice);
        pieces.chunk_by(|a, b| a.0 == b.0).filter_map(move |pieces| {
            let line = &self.lanes[pieces[0].0 as usize].line;
            let nearest = pieces.iter().map(|&(_, piece)| {
                (
                    piece as usize,
                    project(
                        position.with_z(0.0),
                        line.stretch(piece as usize).map(|end| end.with_z(0.0)),
                    ),
                )
            });
            let (piece, (share, _)) = nearest
                .filter(|(_, (_, squared))| *squared <= reach * reach)
                .min_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
            Some(self.spot(pieces[0].0, line.along(piece, share), position))
                .filter(|spot| (spot.foot.z - position.z).abs() < SAME_LEVEL)
        })
    }

    fn spot(&self, lane: u32, along: f32, position: Vec3) -> Spot {
        let pose = self.lanes[lane as usize].line.pose(along);
        Spot {
            lane,
            along,
            offset: (position - pose.position).truncate().perp_dot(pose.direction),
            foot: pose.position,
            direction: pose.direction,
        }
    }

    pub(super) fn spot_on(&self, lane: u32, position: Vec3) -> Spot {
        self.spot(lane, self.lanes[lane as usize].line.nearest(position, f32::INFINITY).0, position)
    }

    /// The spot that is nearest, with `handicap` metres added, on a connected lane that has room for a vehicle of this length.
    pub(super) fn nearest_spot(
        &self,
        position: Vec3,
        length: f32,
        handicap: impl Fn(&Spot) -> f32,
    ) -> Option<Spot> {
        let chart = self.chart();
        let best = |lanes: &mut dyn Iterator<Item = u32>| {
            let fit = lanes.filter(|&lane| {
                self.lanes[lane as usize].is_connected
                    && !chart.lanes[lane as usize].is_connector()
                    && chart.lanes[lane as usize].length >= length + 2.0
            });
            let spots = fit.map(|lane| self.spot_on(lane, position));
            spots
                .map(|spot| (spot.foot.distance(position) + handicap(&spot), spot))
                .min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let nearby = [16.0, 64.0].into_iter().find_map(|reach| {
            let lanes: BTreeSet<_> = cells_round(position.truncate(), reach)
                .filter_map(|cell| chart.cells.get(&cell))
                .flatten()
                .map(|it| it.0)
                .collect();
            best(&mut lanes.into_iter()).filter(|it| it.0 <= reach)
        });
        nearby.or_else(|| best(&mut (0..self.lanes.len() as u32))).map(|it| it.1)
    }

    /// The lanes that a vehicle can change to from this one.
    pub(super) fn changes(&self, lane: usize) -> impl Iterator<Item = usize> {
        self.lanes[lane]
            .beside
            .into_iter()
            .flatten()
            .filter(move |_| self.lanes[lane].line.length() >= CHANGE_ROOM)
    }
}

impl Chart {
    fn new(roads: &Roads) -> Self {
        let cells = index(roads);
        let hazards = hazards::find(roads, |point| {
            cells
                .get(&cell(point.truncate()))
                .map_or(&[][..], Vec::as_slice)
                .chunk_by(|a, b| a.0 == b.0)
                .map(|pieces| pieces[0].0)
        });
        let lanes: Vec<_> = (0..roads.lanes.len())
            .map(|lane| {
                let plain = stretch(roads, lane);
                let [start, setback] = hazards[lane].margins(plain.length);
                Stretch {
                    has_bends: !hazards[lane].bends.is_empty(),
                    has_pinches: !hazards[lane].pinches.is_empty(),
                    setback,
                    storage: plain.length - start - setback,
                    ..plain
                }
            })
            .collect();
        let is_core = core(roads);
        let termini = |is_fit: &dyn Fn(usize) -> bool| -> Vec<_> {
            let fit = (0..lanes.len())
                .filter(|&lane| is_core[lane] && !lanes[lane].is_connector() && is_fit(lane));
            fit.scan(0.0, |sum, lane| {
                *sum += lanes[lane].length;
                Some((lane as u32, *sum))
            })
            .collect()
        };
        let long = termini(&|lane| lanes[lane].storage >= SHORTEST_TERMINUS);
        let any = if long.is_empty() { termini(&|_| true) } else { long };
        let mut priorities: Vec<_> =
            any.iter().map(|&(lane, _)| roads.lanes[lane as usize].priority).collect();
        priorities.sort_unstable();
        let main = priorities.get(priorities.len() * 3 / 4).copied().unwrap_or(0);
        let on_main_roads = termini(&|lane| {
            roads.lanes[lane].priority >= main
                && any.binary_search_by_key(&(lane as u32), |it| it.0).is_ok()
        });
        Self {
            cells,
            pieces: roads.lanes.iter().map(|lane| lane.line.pieces()).collect(),
            bends: hazards.iter().map(|it| it.bends.iter().copied()).collect(),
            pinches: hazards.into_iter().map(|it| it.pinches).collect(),
            network: OnceLock::new(),
            termini: [any, on_main_roads],
            bays: bays(roads),
            asphalt: Asphalt::of(roads),
            lanes,
            is_core,
        }
    }

    /// Whether a vehicle that keeps to a lane can get on from it.
    pub(super) fn leads_on(&self, lane: u32, roads: &Roads) -> bool {
        roads.lanes[lane as usize].next.iter().any(|&next| self.is_core[next])
    }

    /// A lane on which a trip may begin or end, and metres along it: any metre as likely as another.
    pub(super) fn draw(&self, is_long: bool, random: &mut Random) -> Option<(u32, f32)> {
        let termini = &self.termini[usize::from(is_long)];
        let metres = random.between(0.0, termini.last()?.1);
        let (lane, end) =
            termini[termini.partition_point(|it| it.1 < metres).min(termini.len() - 1)];
        Some((lane, end - metres))
    }
}

fn stretch(roads: &Roads, id: usize) -> Stretch {
    let lane = &roads.lanes[id];
    let has_lights = lane.crossings.iter().any(|&(crossing, _)| roads.has_own_lights(crossing));
    let plain = Stretch {
        length: lane.line.length(),
        speed: lane.speed,
        from: NO_LANE,
        to: NO_LANE,
        junction: NO_LANE,
        parting: 0.0,
        has_lights,
        has_bends: false,
        has_pinches: false,
        setback: 0.0,
        storage: 0.0,
    };
    let Some(connector) = &lane.connector else { return plain };
    let siblings = roads.lanes[connector.from].next.iter().filter(|&&other| other != id);
    let parting = siblings
        .filter_map(|&other| too_close(&lane.line, &roads.lanes[other].line, PARTED))
        .map(|span| span[1])
        .fold(0.0, f32::max);
    Stretch {
        from: connector.from as u32,
        to: connector.to as u32,
        junction: connector.junction as u32,
        parting,
        ..plain
    }
}

fn index(roads: &Roads) -> FxHashMap<[i32; 2], Vec<(u32, u32)>> {
    let mut cells = FxHashMap::<_, Vec<_>>::default();
    for (lane, id) in roads.lanes.iter().zip(0..) {
        for (ends, piece) in lane.line.points().windows(2).zip(0..) {
            let steps = ends[0].distance(ends[1]).ceil().max(1.0);
            let points = (0..=steps as u32)
                .map(|step| ends[0].lerp(ends[1], step as f32 / steps).truncate());
            for cell in points.flat_map(|point| cells_round(point, REACH + 0.5)) {
                let pieces = cells.entry(cell).or_default();
                if pieces.last() != Some(&(id, piece)) {
                    pieces.push((id, piece));
                }
            }
        }
    }
    cells
}

fn core(roads: &Roads) -> Vec<bool> {
    let circuit = |may_turn_round: bool| {
        let is_open = |&lane: &usize| {
            may_turn_round
                || roads.lanes[lane].connector.as_ref().is_none_or(|it| it.turn != Turn::Round)
        };
        let onward: Vec<Vec<_>> = (0..roads.lanes.len())
            .map(|lane| {
                roads.lanes[lane]
                    .next
                    .iter()
                    .copied()
                    .filter(is_open)
                    .chain(roads.changes(lane))
                    .collect()
            })
            .collect();
        largest_circuit(&onward, |part| {
            part.iter().any(|&lane| roads.lanes[lane].connector.is_some())
        })
    };
    let (through, all, mut is_core) =
        (circuit(false), circuit(true), vec![false; roads.lanes.len()]);
    if through.len() * 3 >= all.len() { through } else { all }
        .into_iter()
        .for_each(|lane| is_core[lane] = true);
    is_core
}

fn bays(roads: &Roads) -> Vec<(Spot, Vec3)> {
    let strips = roads.parking.iter().filter(|strip| roads.lanes[strip.lane].is_connected);
    let bays = strips.flat_map(|strip| {
        (0..(strip.line.length() / BAY) as u32).map(move |bay| {
            let position = strip.line.pose((bay as f32 + 0.6) * BAY).position;
            (roads.spot_on(strip.lane as u32, position), position)
        })
    });
    bays.collect()
}
