//! Reading a tick's events, counting them and hashing them.

use super::scene::mix;
use ninegrid::{EntityId, Position, Tick};
use serde::{Serialize, Serializer};
use std::{fmt, hint::black_box};

/// Reads every event once, as a server that sends them on must. It is part of a tick's time.
pub fn read(tick: &Tick) {
    let mut sum = read_ids(0, tick.watched()).wrapping_add(read_ids(0, tick.unwatched()));
    for change in tick.changes() {
        let read = |sum: u64, target: &EntityId| sum.wrapping_add(change.watcher() ^ target);
        sum = change.left().iter().chain(change.entered()).fold(sum, read);
    }
    // Only a world that reports moves has any, or has positions.
    let first_enter = tick.changes().find(|change| !change.entered().is_empty());
    if tick.moves() > 0 || first_enter.is_some_and(|change| !change.entered_positions().is_empty())
    {
        for change in tick.changes() {
            sum = sum.wrapping_add(read_ids(change.watcher(), change.moved()));
            for positions in [change.entered_positions(), change.moved_positions()] {
                sum = sum.wrapping_add(read_positions(positions));
            }
        }
    }
    black_box(sum);
}

fn read_ids(watcher: EntityId, targets: &[EntityId]) -> u64 {
    targets.iter().fold(0, |sum, target| sum.wrapping_add(watcher ^ target))
}

fn read_positions(positions: &[Position]) -> u64 {
    positions.iter().fold(0, |sum, at| sum ^ at.x.to_bits() ^ at.y.to_bits()).into()
}

#[derive(Default, Serialize)]
pub struct Tally {
    pub commands: u64,
    pub enters: u64,
    pub leaves: u64,
    pub moves: u64,
    pub watched: u64,
    pub unwatched: u64,
    pub digest: Digest,
}

impl Tally {
    pub fn add(&mut self, step: u64, commands: usize, tick: &Tick) {
        self.commands += commands as u64;
        self.enters += tick.enters();
        self.leaves += tick.leaves();
        self.moves += tick.moves();
        self.watched += tick.watched().len() as u64;
        self.unwatched += tick.unwatched().len() as u64;
        self.digest.add(step, tick);
    }
}

/// A hash of every enter and leave that doesn't depend on their order.
#[derive(Default)]
pub struct Digest(u64);

impl Digest {
    fn add(&mut self, step: u64, tick: &Tick) {
        let [enter, leave] = [0, 1].map(|kind| mix(2 * step + kind));
        for change in tick.changes() {
            for (kind, targets) in [(enter, change.entered()), (leave, change.left())] {
                let watcher = mix(kind ^ change.watcher());
                let hashes = targets.iter().map(|target| mix(watcher ^ target));
                self.0 = hashes.fold(self.0, u64::wrapping_add);
            }
        }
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
