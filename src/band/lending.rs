//! What a band's scouts see, gathered by group.

use super::{
    protocol::{Lent, Ties},
    renumbering::Local,
    scene::Scene,
};
use crate::{collections::shared_set::SetMaker, model::GroupId, table::Slot};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Lending {
    seen: BTreeMap<GroupId, Vec<Slot>>,
    /// How many scouts for the first group have seen the second's roster.
    rosters_seen: BTreeMap<(GroupId, GroupId), u32>,
    maker: SetMaker,
}

impl Lending {
    pub fn add(&mut self, scene: &Scene, scout: Local, ties: &Ties, scouted: &[Local]) {
        for &group in &ties.scouts_for {
            let seen = self.seen.entry(group).or_default();
            seen.extend(scouted.iter().map(|&target| scene.bodies[target].slot));
            for other in ties.rosters.iter().filter(|&&other| other != group) {
                let scouts = self.rosters_seen.entry((group, *other)).or_default();
                *scouts += 1;
                // Nobody sees itself, so it takes two to see them all.
                let members = scene.rosters[other].now.members.iter();
                if *scouts <= 2 {
                    seen.extend(members.filter(|&slot| slot != scene.bodies[scout].slot));
                }
            }
        }
    }

    pub fn finish(&mut self) -> Lent {
        self.rosters_seen.clear();
        self.seen.retain(|_, seen| !seen.is_empty());
        let sets = self.seen.iter_mut().map(|(&group, seen)| {
            self.maker.add(seen);
            seen.clear();
            (group, self.maker.finish())
        });
        sets.collect()
    }
}
