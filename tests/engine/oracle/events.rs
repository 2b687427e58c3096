//! What a tick reports, in a form that can be compared.

use super::{Entity, Setup, setup::Point};
use ninegrid::{Position, Sighting, Tick};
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

    fn list(ids: &[u64], sightings: impl Iterator<Item = Sighting>) -> Vec<Self> {
        let placed =
            |it: Sighting| Self { id: it.id, point: Some((it.position, it.z)), space: it.space };
        let mut list: Vec<_> = sightings.map(placed).collect();
        if list.is_empty() {
            list.extend(ids.iter().map(|&id| Self { id, point: None, space: None }));
        }
        assert!(list.iter().map(|it| &it.id).eq(ids), "{list:?} are not the sightings of {ids:?}");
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
}

impl Change {
    fn sorted(&self) -> Self {
        let mut change = Self { left: sorted(self.left.clone()), ..self.clone() };
        for list in [&mut change.entered, &mut change.moved, &mut change.jumped] {
            list.sort_by_key(|it| it.id);
        }
        change
    }
}

impl From<ninegrid::Change<'_>> for Change {
    fn from(change: ninegrid::Change) -> Self {
        let ours = Self {
            reset: change.is_reset(),
            left: change.left().to_vec(),
            entered: Target::list(change.entered(), change.entered_sightings()),
            moved: Target::list(change.moved(), change.moved_sightings()),
            jumped: Target::list(change.jumped(), change.jumped_sightings()),
        };
        let agree = |list: &[Target], positions: &[Position]| {
            list.iter().filter_map(|it| Some(it.point?.0)).eq(positions.iter().copied())
        };
        assert!(agree(&ours.entered, change.entered_positions()));
        assert!(agree(&ours.moved, change.moved_positions()));
        ours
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
    /// Each child's parent, at this tick and at the one before. Only the oracle knows these.
    pub(super) parents: BTreeMap<u64, u64>,
    pub(super) old_parents: BTreeMap<u64, u64>,
}

impl Events {
    /// Leaves, enters, moves and jumps.
    fn counts(&self) -> [u64; 4] {
        let lens = |it: &Change| [it.left.len(), it.entered.len(), it.moved.len(), it.jumped.len()];
        [0, 1, 2, 3].map(|list| self.changes.values().map(|it| lens(it)[list] as u64).sum())
    }

    pub fn count(&self) -> u64 {
        self.counts().iter().sum()
    }

    /// Those that count towards `max_events_per_tick`: all but the leaves.
    pub fn limited(&self) -> u64 {
        self.counts()[1..].iter().sum()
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
        assert_eq!(self.move_waits, expected.move_waits, "moves that wait in tick {tick}");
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
        let mut changes = BTreeMap::new();
        for change in tick.changes() {
            let earlier = changes.insert(change.watcher(), change.into());
            assert!(earlier.is_none(), "watcher {} has two changes", change.watcher());
        }
        let events = Self {
            number: tick.number(),
            changes,
            unwatched: sorted(tick.unwatched().to_vec()),
            watched: sorted(tick.watched().to_vec()),
            enter_waits: tick.enter_waits().into(),
            move_waits: tick.move_waits().into(),
            ..Self::default()
        };
        assert_eq!(events.counts(), [tick.leaves(), tick.enters(), tick.moves(), tick.jumps()]);
        events
    }
}

pub fn sorted(mut ids: Vec<u64>) -> Vec<u64> {
    ids.sort_unstable();
    ids
}
