//! Turn restrictions.

use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk::layout::TurnDef;

use super::{
    lines::Line,
    map::{Map, Relation},
};
use crate::Summary;

/// Ways in one restriction. Real ones have a handful.
const MAX_MEMBERS: usize = 32;

/// A street at a node, and whether traffic can come to the node by it and leave by it.
struct Arm<'a> {
    street: &'a Line<'a>,
    at: Vec3,
    arrives: bool,
    leaves: bool,
}

struct Streets<'a> {
    map: &'a Map,
    arms: FxHashMap<i64, Vec<Arm<'a>>>,
}

pub fn read(map: &Map, streets: &[&Line], summary: &mut Summary) -> Vec<TurnDef> {
    let (streets, mut turns) = (Streets::new(map, streets), Vec::new());
    for relation in map.relations.values().filter(|it| it.tags.is("type", &["restriction"])) {
        match streets.restriction(relation) {
            Some(found) => {
                turns.extend(found);
                summary.made.one("turn restrictions");
            }
            None => summary
                .left_out
                .one("turn restrictions that are moot, broken, conditional or too intricate"),
        }
    }
    turns
}

impl<'a> Streets<'a> {
    fn new(map: &'a Map, streets: &[&'a Line<'a>]) -> Self {
        let mut arms: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &street in streets {
            let [with, against] =
                street.highway.street.map_or([0; 2], |it| it.lanes).map(|n| n > 0);
            for (node, at, [before, after]) in street.stops() {
                let (arrives, leaves) =
                    (before && with || after && against, after && with || before && against);
                arms.entry(node).or_default().push(Arm { street, at, arrives, leaves });
            }
        }
        Self { map, arms }
    }

    fn restriction(&self, relation: &Relation) -> Option<Vec<TurnDef>> {
        let rule = relation.tags.first(&["restriction:motorcar", "restriction"])?;
        let spares_cars = relation.tags.get("except").is_some_and(|who| who.contains("motorcar"));
        let only = rule.starts_with("only_");
        if spares_cars || !only && !rule.starts_with("no_") || relation.members.len() > MAX_MEMBERS
        {
            return None;
        }
        let via_node =
            relation.members.iter().find(|member| !member.is_way && member.role == "via");
        let via: Vec<_> = relation.ways("via").collect();
        let pairs =
            relation.ways("from").flat_map(|from| relation.ways("to").map(move |to| (from, to)));
        let turns = pairs.filter_map(|(from, to)| match via_node {
            Some(node) => self.turn(from, node.id, to, only),
            None => self.along(&[&[from], &via[..], &[to]].concat(), only),
        });
        Some(turns.collect::<Vec<_>>()).filter(|turns| !turns.is_empty())
    }

    fn arms(&self, node: i64) -> impl Iterator<Item = &Arm<'a>> {
        self.arms.get(&node).into_iter().flatten()
    }

    fn turn(&self, from: i64, node: i64, to: i64, only: bool) -> Option<TurnDef> {
        let from = self.arms(node).find(|arm| arm.street.way == from && arm.arrives)?;
        let to = self.arms(node).find(|arm| arm.street.way == to && arm.leaves)?;
        let mut turn = TurnDef::new(from.street.name(), to.street.name(), from.at);
        turn.only = only;
        Some(turn)
    }

    fn nodes(&self, way: i64) -> impl Iterator<Item = i64> {
        self.map.ways.get(&way).into_iter().flat_map(|way| &way.nodes).copied()
    }

    /// A rule about a series of ways, as one about a single turn that binds nobody else.
    fn along(&self, ways: &[i64], only: bool) -> Option<TurnDef> {
        let turn = |pair: &[i64]| {
            self.nodes(pair[0])
                .find_map(|node| Some((node, self.turn(pair[0], node, pair[1], only)?)))
        };
        let mut turns: Vec<_> = ways.windows(2).map(turn).collect::<Option<_>>()?;
        let (first, last) = (turns[0].0, turns[turns.len() - 1].0);
        let has_other = |but: i64, own: &[i64], counts: fn(&Arm) -> bool| {
            let nodes = ways[1..ways.len() - 1].iter().flat_map(|way| self.nodes(*way));
            let mut arms = nodes.filter(|node| *node != but).flat_map(|node| self.arms(node));
            arms.any(|arm| counts(arm) && !own.contains(&arm.street.way))
        };
        if only || !has_other(first, &ways[1..], |arm| arm.leaves) {
            Some(turns.swap_remove(0).1)
        } else if !has_other(last, &ways[..ways.len() - 1], |arm| arm.arrives) {
            turns.pop().map(|(_, turn)| turn)
        } else {
            None
        }
    }
}
