//! The world beacons that stand still. A list that begins with some need not measure them.
//!
//! They are among the [settled](super::index::BeaconIndex::settled) beacons, so every watcher has judged them.

use super::{
    bodies::Bodies,
    body::flag,
    renumbering::{Local, Renumbering},
};
use crate::{collections::bits::Bits, model::properties::Beacon};
use std::mem;

#[derive(Default)]
pub(super) struct Landmarks {
    now: Bits,
    before: Bits,
    /// Since the last tick.
    pub have_changed: bool,
}

impl Landmarks {
    /// Once a tick. `movers` are those whose moves may be due.
    pub fn find(&mut self, bodies: &Bodies, movers: &Bits) {
        mem::swap(&mut self.now, &mut self.before);
        self.now.clear();
        let is_landmark = |&beacon: &Local| {
            !(bodies.changed().contains(beacon)
                || movers.contains(beacon)
                || bodies[beacon].has(flag::KIN))
                && bodies.profile_of(beacon).properties.beacon == Some(Beacon::World)
        };
        bodies.beacons().iter().filter(is_landmark).for_each(|it| _ = self.now.insert(it));
        self.have_changed = !self.now.iter().eq(self.before.iter());
    }

    pub fn renumber(&mut self, numbers: &Renumbering) {
        numbers.rename(&mut self.now);
    }

    #[inline(always)]
    pub fn contains(&self, target: Local) -> bool {
        self.now.contains(target)
    }
}
