//! What a tick reports, in a form that can be compared.

use super::{Entity, Setup, encoding::Keys, setup::Point};
use ninegrid::{Gid, Position, Sighting, Tick};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub id: u64,
    pub point: Option<Point>,
    pub space: Option<u32>,
}

impl Target {
    pub(super) fn placed(entity: &Entity, setup: &Setup) -> Self {
        let space = setup.report_jumps.then_some(entity.properties.space);
        Self { id: entity.id, point: Some(entity.point()), space }
    }

    pub(super) fn reported(entity: &Entity, setup: &Setup) -> Self {
        let point = (setup.report_moves || setup.report_jumps).then_some(entity.point());
        Self { point, ..Self::placed(entity, setup) }
    }

    fn listed(target: &ninegrid::Target) -> Self {
        let point = target.sighting.map(|sighting| (sighting.position, sighting.z));
        Self { id: target.id, point, space: target.sighting.and_then(|sighting| sighting.space) }
    }

    /// The targets of a list, which must agree with the list's own `sightings`.
    fn list<'a>(
        targets: impl Iterator<Item = &'a ninegrid::Target>,
        mut sightings: impl Iterator<Item = Sighting>,
    ) -> Vec<Self> {
        let checked = |target: &ninegrid::Target| {
            assert_eq!(target.sighting, sightings.next(), "a list and its target disagree");
            assert!(target.sighting.is_none_or(|sighting| sighting.id == target.id), "{target:?}");
            Self::listed(target)
        };
        let list = targets.map(checked).collect();
        assert_eq!(sightings.next(), None, "a list has more sightings than ids");
        list
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    pub reset: bool,
    pub left: Vec<u64>,
    pub entered: Vec<Target>,
    pub moved: Vec<Target>,
    pub jumped: Vec<Target>,
    /// Each target comes with its fields.
    pub touched: Vec<(Target, u32)>,
    pub signals: Vec<u64>,
    pub cells_left: Vec<u32>,
    pub cells_entered: Vec<u32>,
}

impl Change {
    /// Sorts the lists whose order is not specified.
    pub fn sorted(&self) -> Self {
        let mut change = self.clone();
        change.left.sort_unstable();
        change.cells_left.sort_unstable();
        change.touched.sort_by_key(|(target, _)| target.id);
        for list in [&mut change.entered, &mut change.moved, &mut change.jumped] {
            list.sort_by_key(|target| target.id);
        }
        change
    }

    fn read(change: ninegrid::Change, keys: &Keys) -> Self {
        let entered = keys.targets(change.entered(), change.entered_keys());
        let moved = keys.targets(change.moved(), change.moved_keys());
        let jumped = keys.targets(change.jumped(), change.jumped_keys());
        let touched = keys.targets(change.touched(), change.touched_keys()).map(Target::listed);
        assert_eq!(change.touched().len(), change.touched_fields().len());
        let numbers = |gids: &[Gid]| gids.iter().map(|gid| gid.0).collect();
        let ours = Self {
            reset: change.is_reset(),
            left: change.left().to_vec(),
            entered: Target::list(entered, change.entered_sightings()),
            moved: Target::list(moved, change.moved_sightings()),
            jumped: Target::list(jumped, change.jumped_sightings()),
            touched: touched.zip(change.touched_fields().iter().copied()).collect(),
            signals: change.signals().to_vec(),
            cells_left: numbers(change.cells_left()),
            cells_entered: numbers(change.cells_entered()),
        };
        let agree = |list: &[Target], positions: &[Position]| {
            list.iter().filter_map(|target| Some(target.point?.0)).eq(positions.iter().copied())
        };
        assert!(agree(&ours.entered, change.entered_positions()));
        assert!(agree(&ours.moved, change.moved_positions()));
        ours
    }

    /// The lengths of the two lists of what is left, and then of the others.
    fn lens(&self) -> [usize; 8] {
        [
            self.left.len(),
            self.cells_left.len(),
            self.entered.len(),
            self.moved.len(),
            self.jumped.len(),
            self.touched.len(),
            self.signals.len(),
            self.cells_entered.len(),
        ]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Waits {
    pub waiting: u64,
    pub late: u64,
    pub late_ticks: u64,
    pub longest_ticks: u64,
}

impl Waits {
    /// Counts an event that is reported this many ticks after it was due.
    pub(super) fn note(&mut self, ticks: u64) {
        self.late += u64::from(ticks > 0);
        self.late_ticks += ticks;
        self.longest_ticks = self.longest_ticks.max(ticks);
    }
}

impl From<ninegrid::Waits> for Waits {
    fn from(
        ninegrid::Waits { waiting, late, late_ticks, longest_ticks, .. }: ninegrid::Waits,
    ) -> Self {
        Self { waiting, late, late_ticks, longest_ticks }
    }
}

/// A tick. The lists of a change are in the order of whoever made them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Events {
    pub number: u64,
    pub changes: BTreeMap<u64, Change>,
    pub unwatched: Vec<u64>,
    pub watched: Vec<u64>,
    pub enter_waits: Waits,
    pub move_waits: Waits,
    pub cell_waits: Waits,
    pub full_links: u64,
    /// Each child's parent, at this tick and at the one before. Only the oracle knows these.
    pub(super) parents: BTreeMap<u64, u64>,
    pub(super) old_parents: BTreeMap<u64, u64>,
}

impl Events {
    /// In the order of [`Change::lens`].
    fn counts(&self) -> [u64; 8] {
        let count = |list: usize| self.changes.values().map(move |change| change.lens()[list]);
        std::array::from_fn(|list| count(list).sum::<usize>() as u64)
    }

    pub fn count(&self) -> u64 {
        self.counts().iter().sum()
    }

    /// Those that count towards `max_events_per_tick`: all but the leaves and the cells left.
    pub fn limited(&self) -> u64 {
        self.counts()[2..].iter().sum()
    }

    /// Names the first watcher that differs, rather than printing two whole ticks.
    #[track_caller]
    pub fn assert_same(&self, expected: &Self) {
        let tick = expected.number;
        assert_eq!(self.number, tick);
        let others = expected.changes.keys().filter(|it| !self.changes.contains_key(it));
        for watcher in self.changes.keys().chain(others) {
            let [ours, theirs] =
                [self, expected].map(|it| it.changes.get(watcher).map(Change::sorted));
            assert_eq!(ours, theirs, "watcher {watcher} in tick {tick}");
        }
        for (watcher, Change { left, entered, .. }) in &self.changes {
            let early = before_parent(entered.iter().map(|it| it.id), &expected.parents);
            assert_eq!(early, None, "enters before its parent, for {watcher} in tick {tick}");
            let late = before_parent(left.iter().rev().copied(), &expected.old_parents);
            assert_eq!(late, None, "leaves after its parent, for {watcher} in tick {tick}");
        }
        assert_eq!(self.unwatched, expected.unwatched, "unwatched in tick {tick}");
        assert_eq!(self.watched, expected.watched, "watched in tick {tick}");
        assert_eq!(self.enter_waits, expected.enter_waits, "enters that wait in tick {tick}");
        assert_eq!(self.move_waits, expected.move_waits, "updates that wait in tick {tick}");
        assert_eq!(self.cell_waits, expected.cell_waits, "cells that wait in tick {tick}");
        assert_eq!(self.full_links, expected.full_links, "full links in tick {tick}");
    }
}

/// The first of `ids` whose parent comes later.
fn before_parent(
    mut ids: impl Iterator<Item = u64> + Clone,
    parents: &BTreeMap<u64, u64>,
) -> Option<u64> {
    while let Some(id) = ids.next() {
        if parents.get(&id).is_some_and(|&parent| ids.clone().any(|later| later == parent)) {
            return Some(id);
        }
    }
    None
}

impl From<&Tick> for Events {
    fn from(tick: &Tick) -> Self {
        let keys = Keys::of(tick);
        let mut changes = BTreeMap::new();
        for change in tick.changes() {
            let earlier = changes.insert(change.watcher(), Change::read(change, &keys));
            assert!(earlier.is_none(), "watcher {} has two changes", change.watcher());
        }
        let events = Self {
            number: tick.number(),
            changes,
            unwatched: sorted(tick.unwatched().to_vec()),
            watched: sorted(tick.watched().to_vec()),
            enter_waits: tick.enter_waits().into(),
            move_waits: tick.move_waits().into(),
            cell_waits: tick.cell_waits().into(),
            full_links: tick.full_links(),
            ..Self::default()
        };
        let counts = [
            tick.leaves(),
            tick.cells_left(),
            tick.enters(),
            tick.moves(),
            tick.jumps(),
            tick.touches(),
            tick.signals(),
            tick.cells_entered(),
        ];
        assert_eq!(events.counts(), counts, "the counts of tick {}", tick.number());
        events
    }
}

pub fn sorted(mut ids: Vec<u64>) -> Vec<u64> {
    ids.sort_unstable();
    ids
}
