//! Reading a tick's events, counting them and hashing them. The benchmarks include this file.

use super::scene::mix;
use ninegrid::{Change, EntityId, Position, Tick};
use serde::{Serialize, Serializer};
use std::{fmt, hint::black_box};

/// A [`Change`] that the benchmarks' baselines can make too, so that all are read by the same code.
#[derive(Clone, Copy)]
pub struct WatcherEvents<'a> {
    pub watcher: EntityId,
    pub left: &'a [EntityId],
    pub entered: &'a [EntityId],
    pub moved: &'a [EntityId],
    pub entered_at: &'a [Position],
    pub moved_at: &'a [Position],
}

impl<'a> From<Change<'a>> for WatcherEvents<'a> {
    #[inline]
    fn from(change: Change<'a>) -> Self {
        Self {
            watcher: change.watcher(),
            left: change.left(),
            entered: change.entered(),
            moved: change.moved(),
            entered_at: change.entered_positions(),
            moved_at: change.moved_positions(),
        }
    }
}

impl WatcherEvents<'_> {
    /// Adds every id and position to `sum`.
    #[inline]
    pub fn read(self, mut sum: u64) -> u64 {
        for ids in [self.left, self.entered, self.moved] {
            sum = read_ids(sum ^ self.watcher, ids);
        }
        self.entered_at.iter().chain(self.moved_at).map(bits).fold(sum, u64::wrapping_add)
    }
}

/// Reads every id, position, field, tag and gid once, as a server that sends them on must. It is part of a tick's
/// time.
pub fn read(tick: &Tick) {
    let mut sum = read_ids(read_ids(0, tick.unwatched()), tick.watched());
    if has_positions(tick) {
        for change in tick.changes() {
            sum = WatcherEvents::from(change).read(sum);
        }
    } else {
        // A server that asked for no moves doesn't look at three empty lists for each watcher.
        for change in tick.changes() {
            let read = |sum: u64, target: &EntityId| sum.wrapping_add(change.watcher() ^ target);
            sum = change.left().iter().chain(change.entered()).fold(sum, read);
        }
    }
    if has_extras(tick) {
        sum = tick.changes().fold(sum, read_extras);
    }
    black_box(sum);
}

/// Whether there are events of the kinds that [`WatcherEvents`] lacks.
fn has_extras(tick: &Tick) -> bool {
    tick.jumps() + tick.touches() + tick.signals() + tick.cells_left() + tick.cells_entered() > 0
}

fn read_extras(sum: u64, change: Change<'_>) -> u64 {
    let sum = read_ids(read_ids(sum, change.touched()), change.signals());
    let jumps = change.jumped_sightings().map(|jump| jump.id ^ bits(&jump.position));
    let fields = change.touched_fields().iter().map(|&fields| u64::from(fields));
    let cells = change.cells_left().iter().chain(change.cells_entered());
    jumps.chain(fields).chain(cells.map(|gid| u64::from(gid.0))).fold(sum, u64::wrapping_add)
}

/// Either every enter has a position or none has.
fn has_positions(tick: &Tick) -> bool {
    let first_enter = || tick.changes().find(|change| !change.entered().is_empty());
    tick.moves() > 0
        || tick.enters() > 0
            && first_enter().is_some_and(|change| !change.entered_positions().is_empty())
}

#[inline]
pub fn read_ids(sum: u64, ids: &[EntityId]) -> u64 {
    ids.iter().copied().fold(sum, u64::wrapping_add)
}

#[inline]
fn bits(at: &Position) -> u64 {
    u64::from(at.y.to_bits()) << 32 | u64::from(at.x.to_bits())
}

/// A run's counts. `digest` covers its enters and leaves, and `detail_digest` the positions and all
/// other events.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub commands: u64,
    pub enters: u64,
    pub leaves: u64,
    pub moves: u64,
    pub jumps: u64,
    pub touches: u64,
    pub signals: u64,
    pub cells_entered: u64,
    pub cells_left: u64,
    pub watched: u64,
    pub unwatched: u64,
    pub digest: Digest,
    pub detail_digest: Digest,
}

impl Tally {
    pub fn add(&mut self, step: u64, tick: &Tick) {
        tick.changes().for_each(|change| self.add_events(step, change.into()));
        if has_extras(tick) {
            tick.changes().for_each(|change| self.add_extras(step, change));
        }
        self.add_waking(step, tick.unwatched(), tick.watched());
    }

    fn add_extras(&mut self, step: u64, change: Change<'_>) {
        self.jumps += change.jumped().len() as u64;
        self.touches += change.touched().len() as u64;
        self.signals += change.signals().len() as u64;
        self.cells_entered += change.cells_entered().len() as u64;
        self.cells_left += change.cells_left().len() as u64;

        let jumps = change.jumped_sightings().map(|jump| (jump.id, bits(&jump.position)));
        self.add_details(4 * step + 2, change.watcher(), jumps);
        // The last four kinds share a number, so what stands beside the target tells them apart.
        let fields = change.touched_fields().iter().map(|&fields| u64::from(fields));
        let touches = change.touched().iter().copied().zip(fields);
        let signals = change.signals().iter().map(|&tag| (tag, 1 << 32));
        let entered = change.cells_entered().iter().map(|gid| (u64::from(gid.0), 2 << 32));
        let left = change.cells_left().iter().map(|gid| (u64::from(gid.0), 3 << 32));
        let others = touches.chain(signals).chain(entered).chain(left);
        self.add_details(4 * step + 3, change.watcher(), others);
    }

    /// What watchers were told, of every kind.
    pub fn events(&self) -> u64 {
        let Self {
            enters, leaves, moves, jumps, touches, signals, cells_entered, cells_left, ..
        } = *self;
        enters + leaves + moves + jumps + touches + signals + cells_entered + cells_left
    }

    pub fn add_events(&mut self, step: u64, events: WatcherEvents<'_>) {
        let WatcherEvents { watcher, left, entered, moved, entered_at, moved_at } = events;
        self.enters += entered.len() as u64;
        self.leaves += left.len() as u64;
        self.moves += moved.len() as u64;
        for (kind, targets) in [(0, entered), (1, left)] {
            let prefix = mix(mix(2 * step + kind) ^ watcher);
            self.digest.add(targets.iter().map(|target| mix(prefix ^ target)));
        }
        for (kind, targets, positions) in [(0, entered, entered_at), (1, moved, moved_at)] {
            let placed = targets.iter().copied().zip(positions.iter().map(bits));
            self.add_details(4 * step + kind, watcher, placed);
        }
    }

    pub fn add_waking(&mut self, step: u64, unwatched: &[EntityId], watched: &[EntityId]) {
        self.unwatched += unwatched.len() as u64;
        self.watched += watched.len() as u64;
        for (kind, targets) in [(2, unwatched), (3, watched)] {
            self.add_details(4 * step + kind, 0, targets.iter().map(|&target| (target, 0)));
        }
    }

    fn add_details(
        &mut self,
        step_and_kind: u64,
        watcher: EntityId,
        placed: impl Iterator<Item = (EntityId, u64)>,
    ) {
        let prefix = mix(mix(step_and_kind) ^ watcher);
        self.detail_digest.add(placed.map(|(target, at)| mix(mix(prefix ^ target) ^ at)));
    }
}

/// A sum of hashes, so it doesn't depend on the events' order.
#[derive(Debug, Default, PartialEq)]
pub struct Digest(u64);

impl Digest {
    fn add(&mut self, hashes: impl Iterator<Item = u64>) {
        self.0 = hashes.fold(self.0, u64::wrapping_add);
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}
