//! What a lane has along it that its limit and its junctions do not tell: tight bends, and places where
//! it runs into another lane. Maps have such, where roads were drawn too close together.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::roads::Roads;

/// Metres a second squared, sideways, that drivers accept in a bend; and the least speed that this comes to.
const CORNERING: f32 = 3.0;
const CRAWL: f32 = 3.0;
/// Metres to either side of a corner over which it is taken.
const BEND: f32 = 4.0;
/// The share of its lane's speed below which a bend counts; and of a connector's, which allows for an even turn already.
const NOTABLE: [f32; 2] = [0.85, 0.55];
/// Metres between two lanes below which vehicles on them would touch, or this share of the narrower; and metres of height.
const TOO_CLOSE: [f32; 2] = [2.2, 0.8];
const HEADROOM: f32 = 1.5;
/// Metres between two pinches in which a vehicle can wait, and how many in a row are taken as one.
const ROOM_TO_WAIT: f32 = 7.0;
const CHAINED: usize = 2;
/// Metres of a lane that are given up to keep its end clear.
const WIDEST_MARGIN: f32 = 40.0;

/// For two lanes, the lesser first, from where to where on each they are too close.
type Spans = BTreeMap<[usize; 2], [[f32; 2]; 2]>;

/// A stretch of a lane that only one of two lanes can use at a time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pinch {
    pub span: [f32; 2],
    pub other: u32,
    pub other_span: [f32; 2],
}

#[derive(Debug, Default)]
pub(super) struct Hazards {
    /// How far along, and the metres a second there.
    pub bends: Vec<(f32, f32)>,
    pub pinches: Vec<Pinch>,
}

impl Hazards {
    /// Metres at a lane's start, and at its end, in which a vehicle that stood would be in a pinch.
    pub fn margins(&self, length: f32) -> [f32; 2] {
        [false, true].map(|is_the_end| {
            let mut spans: Vec<_> =
                self.pinches
                    .iter()
                    .map(|it| {
                        if is_the_end {
                            [length - it.span[1], length - it.span[0]]
                        } else {
                            it.span
                        }
                    })
                    .collect();
            spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
            let margin = spans.into_iter().fold(0.0, |margin: f32, [from, to]| {
                if from < margin + ROOM_TO_WAIT { margin.max(to) } else { margin }
            });
            if margin > WIDEST_MARGIN { 0.0 } else { margin.min(length) }
        })
    }
}

/// Whether following, a junction's conflicts or a change of lane keeps the vehicles on two lanes apart.
fn are_related(roads: &Roads, one: usize, other: usize) -> bool {
    let leads_to = |from: usize, to: usize| {
        let next = |lane: usize| roads.lanes[lane].next.iter().copied();
        next(from).any(|it| it == to || next(it).any(|it| it == to))
    };
    let junction = |lane: usize| roads.lanes[lane].connector.as_ref().map(|it| it.junction);
    one == other
        || leads_to(one, other)
        || leads_to(other, one)
        || roads.lanes[one].beside.contains(&Some(other))
        || junction(one).is_some() && junction(one) == junction(other)
}

/// By lane. `near` gives the lanes that may be close to a point.
pub(super) fn find<I: Iterator<Item = u32>>(
    roads: &Roads,
    near: impl Fn(Vec3) -> I,
) -> Vec<Hazards> {
    let mut spans = Spans::new();
    for (id, lane) in roads.lanes.iter().enumerate() {
        for along in (0..=lane.line.length() as u32).map(|metres| metres as f32) {
            let point = lane.line.pose(along).position;
            for other in near(point)
                .map(|it| it as usize)
                .filter(|&other| other > id && !are_related(roads, id, other))
            {
                let spot = roads.spot_on(other as u32, point);
                let least =
                    TOO_CLOSE[0].min(TOO_CLOSE[1] * lane.width.min(roads.lanes[other].width));
                if spot.foot.truncate().distance(point.truncate()) < least
                    && (spot.foot.z - point.z).abs() < HEADROOM
                {
                    let known = spans.entry([id, other]).or_insert([[f32::MAX, f32::MIN]; 2]);
                    for (span, along) in known.iter_mut().zip([along, spot.along]) {
                        *span = [span[0].min(along - 1.0), span[1].max(along + 1.0)];
                    }
                }
            }
        }
    }
    let mut all: Vec<_> = (0..roads.lanes.len())
        .map(|lane| Hazards { bends: bends(roads, lane), pinches: Vec::new() })
        .collect();
    for _ in 0..CHAINED {
        spans.extend(chained(roads, &spans));
    }
    for (lanes, spans) in spans {
        for own in 0..2 {
            all[lanes[own]].pinches.push(Pinch {
                span: spans[own],
                other: lanes[1 - own] as u32,
                other_span: spans[1 - own],
            });
        }
    }
    all
}

/// Two pinches with no room to wait between them are one, or vehicles would meet in the middle.
fn chained(roads: &Roads, spans: &Spans) -> Spans {
    let mut by_lane = BTreeMap::<usize, Vec<_>>::new();
    for (lanes, spans) in spans {
        (0..2).for_each(|own| {
            by_lane.entry(lanes[own]).or_default().push((
                spans[own],
                lanes[1 - own],
                spans[1 - own],
            ))
        });
    }
    let mut more = Spans::new();
    for (&lane, pinches) in &by_lane {
        let onward = roads.lanes[lane]
            .next
            .iter()
            .map(|&next| (next, roads.lanes[lane].line.length()))
            .chain([(lane, 0.0)]);
        for (next, start) in onward {
            for (first, then) in pinches.iter().flat_map(|first| {
                by_lane.get(&next).into_iter().flatten().map(move |then| (first, then))
            }) {
                let is_close =
                    start + then.0[0] < first.0[1] + ROOM_TO_WAIT && start + then.0[1] > first.0[0];
                let (pair, both) = if lane < then.1 {
                    ([lane, then.1], [first.0, then.2])
                } else {
                    ([then.1, lane], [then.2, first.0])
                };
                if is_close && !are_related(roads, lane, then.1) && !spans.contains_key(&pair) {
                    more.insert(pair, both);
                }
            }
        }
    }
    more
}

fn bends(roads: &Roads, lane: usize) -> Vec<(f32, f32)> {
    let lane = &roads.lanes[lane];
    let corners = (1..lane.line.points().len() - 1).map(|corner| lane.line.along(corner, 0.0));
    let speeds = corners.map(|along| {
        let [before, after] =
            [along - BEND, along + BEND].map(|along| lane.line.pose(along).direction);
        (along, (CORNERING * 2.0 * BEND / before.angle_to(after).abs().max(1e-3)).sqrt().max(CRAWL))
    });
    let notable = NOTABLE[usize::from(lane.connector.is_some())];
    speeds.filter(|it| it.1 < notable * lane.speed).collect()
}
