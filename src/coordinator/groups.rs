//! What each group shows to its *viewers*, the members that see.
//!
//! A small group's members are simply put in each viewer's list, as if it followed them. A large one,
//! or one with scouts, has a [`Roster`], so that it costs its members and not their square.

use crate::{
    band::protocol::Roster,
    collections::{
        bits::Bits,
        buffers::{self, Map},
        shared_set::SharedSet,
    },
    model::GroupId,
    partition::BandSet,
    table::{Slot, Table, Tie, When},
};
use std::collections::BTreeSet;

/// A group in which more than this many are seen is large.
const MOST_LISTED: usize = 8;

#[derive(Default)]
pub(super) struct Groups {
    /// But for those that show nobody, as most audiences do.
    pub all: Map<GroupId, Group>,
    /// Those that have ceased to show anybody, or whose rosters may differ from the last tick's.
    changed: BTreeSet<GroupId>,
    /// The groups that the last tick changed, in rising order, each with any roster that it had before.
    earlier: Vec<(GroupId, Option<Shown>)>,
}

struct Shown {
    roster: Roster,
    /// Sorted.
    viewers: Vec<Slot>,
}

/// As it was when the latest tick began.
#[derive(Default)]
pub(super) struct Group {
    /// The members that are seen, and that no roster has.
    pub listed: Vec<Slot>,
    /// At the last tick, and now.
    pub old: Option<Showing>,
    pub now: Option<Showing>,
    /// The owners of its viewers, which hold all that it shows.
    pub holders: BandSet,
    /// The bands that have its rosters.
    pub told: Bits,
    /// The bands to which all that its scouts see has been lent.
    pub borrowers: BandSet,
}

impl Group {
    /// What its holders have been lent.
    pub fn borrowed(&self) -> Roster {
        let showing = self.now.as_ref().filter(|_| self.borrowers == self.holders);
        showing.map(|now| now.roster.clone()).unwrap_or_default()
    }
}

#[derive(Clone)]
pub(super) struct Showing {
    pub roster: Roster,
    wakers: Wakers,
}

/// The viewers that have `wakes`.
#[derive(Clone, Copy, PartialEq)]
enum Wakers {
    None,
    Sole(Slot),
    Many,
}

impl Wakers {
    fn of(Table { entities, ties, .. }: &Table, group: GroupId) -> Self {
        let mut wakers = ties[Tie::Sees]
            .slots_of(group, When::Now)
            .filter(|&it| entities.profile_of(it).wakes());
        match (wakers.next(), wakers.next()) {
            (None, _) => Self::None,
            (Some(sole), None) => Self::Sole(sole),
            _ => Self::Many,
        }
    }

    /// Nobody sees itself.
    fn wake(self, target: Slot) -> bool {
        self != Self::None && self != Self::Sole(target)
    }
}

impl Shown {
    /// As of the last tick.
    fn new(Table { entities, ties, .. }: &Table, group: GroupId, roster: Roster) -> Self {
        let watched =
            |&it: &Slot| entities.profile(entities.old(it)).is_some_and(|it| it.watches());
        let viewers = ties[Tie::Sees].slots_of(group, When::LastTick).filter(watched).collect();
        Self { roster, viewers }
    }
}

fn shows_nobody(table: &Table, group: GroupId) -> bool {
    [Tie::Seen, Tie::Scouts].iter().all(|&role| table.ties[role].count_slots(group) == 0)
}

/// Keeps a set's identity unless it differs, which spares everyone else the comparison.
fn renew(set: &mut SharedSet, new: SharedSet) -> bool {
    let differs = *set != new;
    if differs {
        *set = new;
    }
    differs
}

impl Groups {
    /// Whether there is anything to keep of a group, or to forget.
    pub fn concern(&self, table: &Table, id: GroupId) -> bool {
        self.all.contains_key(&id) || !shows_nobody(table, id)
    }

    /// Brings a group up to date, but for what its scouts see. Gives whether its viewers' ties change.
    pub fn settle(&mut self, table: &Table, id: GroupId) -> bool {
        let (group, ties) = (self.all.entry(id).or_default(), &table.ties);
        let has_scouts = ties[Tie::Scouts].count_slots(id) > 0;
        let has_roster = has_scouts || ties[Tie::Seen].count_slots(id) > MOST_LISTED;
        let seen = ties[Tie::Seen].slots_of(id, When::Now);
        let (members, listed): (Vec<_>, Vec<_>) =
            seen.partition(|&slot| has_roster && table.is_simple(slot));
        let has_other_ties = !listed.iter().eq(&group.listed) || has_roster != group.now.is_some();
        let roster = group.now.take().map(|now| now.roster);
        group.listed = listed;
        group.now = has_roster.then(|| {
            let mut roster = roster.unwrap_or_default();
            renew(&mut roster.members, members.into_iter().collect());
            if !has_scouts {
                roster = Roster { members: roster.members, ..Roster::default() };
            }
            Showing { roster, wakers: Wakers::of(table, id) }
        });
        if has_roster || group.old.is_some() || group.listed.is_empty() {
            self.changed.insert(id);
        }
        has_other_ties
    }

    /// Takes in what a group's scouts see. Gives whether its roster changes.
    pub fn lend(&mut self, table: &Table, id: GroupId, seen: SharedSet) -> bool {
        let Some(Showing { roster, .. }) = self.all.get_mut(&id).and_then(|it| it.now.as_mut())
        else {
            return false;
        };
        let seen = seen.less(&roster.members);
        let offered = match table.are_all_simple() {
            true => SharedSet::default(),
            false => seen.iter().filter(|&slot| !table.is_simple(slot)).collect(),
        };
        let has_changed =
            renew(&mut roster.lent, seen.less(&offered)) | renew(&mut roster.offered, offered);
        self.changed.extend(has_changed.then_some(id));
        has_changed
    }

    /// For an empty world that is given its last tick.
    pub fn restore(&mut self, table: &Table, id: GroupId, roster: Roster) {
        let showing = Some(Showing { roster, wakers: Wakers::of(table, id) });
        self.all.insert(id, Group { old: showing.clone(), now: showing, ..Group::default() });
    }

    pub fn old_roster(&self, id: GroupId) -> Option<&Roster> {
        Some(&self.all.get(&id)?.old.as_ref()?.roster)
    }

    /// What a watcher was shown one tick before the last, at which it saw in `sees_in`.
    pub fn earlier_rosters(
        &self,
        watcher: Slot,
        sees_in: &[GroupId],
    ) -> impl Iterator<Item = &Roster> {
        let is_steady = |id: &&GroupId| self.earlier.binary_search_by_key(*id, |it| it.0).is_err();
        let changed = self.earlier.iter().filter_map(|(_, shown)| shown.as_ref());
        let changed = changed.filter(move |it| it.viewers.binary_search(&watcher).is_ok());
        let steady = sees_in.iter().filter(is_steady).filter_map(|&id| self.old_roster(id));
        changed.map(|it| &it.roster).chain(steady)
    }

    /// The targets that each roster kept awake at the last tick.
    pub fn woken(&self) -> impl Iterator<Item = Slot> {
        let showings = self.all.values().filter_map(|group| group.old.as_ref());
        showings.flat_map(|it| it.roster.shown().filter(|&target| it.wakers.wake(target)))
    }

    /// How this tick changes the wakers of targets. A roster counts as one, whatever its viewers.
    pub fn count_wakers(&self) -> Vec<(Slot, i32)> {
        let mut changes = Vec::new();
        for Group { old, now, .. } in self.changed.iter().map(|id| &self.all[id]) {
            match (old, now) {
                (Some(old), Some(Showing { roster, wakers })) if old.wakers == *wakers => {
                    let differences = old
                        .roster
                        .members
                        .differences(&roster.members)
                        .chain(old.roster.lent.differences(&roster.lent));
                    let woken = differences.filter(|&(target, _)| wakers.wake(target));
                    changes.extend(
                        woken.map(|(target, is_new)| (target, if is_new { 1 } else { -1 })),
                    );
                }
                _ => {
                    for (showing, change) in [(old, -1), (now, 1)] {
                        let woken = showing
                            .iter()
                            .flat_map(|it| it.roster.shown().filter(|&t| it.wakers.wake(t)));
                        changes.extend(woken.map(|target| (target, change)));
                    }
                }
            }
        }
        changes
    }

    /// Makes now the last tick, and forgets the groups that show nobody.
    pub fn commit(&mut self, table: &mut Table) {
        buffers::recycle(&mut self.earlier);
        for id in std::mem::take(&mut self.changed) {
            let Some(group) = self.all.get_mut(&id) else { continue };
            let earlier = std::mem::replace(&mut group.old, group.now.clone());
            self.earlier.push((id, earlier.map(|it| Shown::new(table, id, it.roster))));
            if group
                .told
                .iter()
                .any(|band| group.now.is_none() || !group.holders.contains(band as usize))
            {
                table.ties.unsent_groups.insert(id);
            } else if shows_nobody(table, id) {
                self.all.remove(&id);
            }
        }
    }
}
