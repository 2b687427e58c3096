//! Stayers with a plain radius view: no limit, follow, beacon or move to report. They are most of a
//! radius world, so they skip the ledger, and a whole cell's worth goes through the kernel at once.

use super::{
    held::{Held, Holder},
    index::Index,
    kernel::{Crossing, Rover},
    lanes::Lanes,
    protocol::Side,
    store::Spot,
    watcher::Watcher,
};
use crate::{
    bits::Bits,
    buffers::push_if,
    model::events::{EventCounts, Events, Sighting},
};
use fearless_simd::Level;

/// Working memory that is kept from tick to tick.
#[derive(Default)]
pub(super) struct CircleViews {
    rovers: Vec<Rover>,
    masks: Vec<u8>,
    crossings: Vec<Crossing>,
    sightings: Vec<Sighting>,
}

/// Where the results go.
pub(super) struct Output<'a> {
    pub events: &'a mut Events,
    pub counts: &'a mut EventCounts,
    pub held: &'a mut Held,
    pub visited: &'a mut Bits,
}

impl CircleViews {
    /// The most watchers for one [`Self::sweep`], which bounds its memory and its output.
    pub const MOST: usize = 32;

    pub fn sweep(
        &mut self,
        level: Level,
        index: &Index,
        lanes: &Lanes,
        watchers: &[Watcher],
        out: Output,
    ) {
        let has_margin = index.rules.view.radius_margin > 0.0;
        self.rovers.clear();
        self.rovers.extend(watchers.iter().map(|watcher| Rover {
            spot: Spot { was: watcher.there.unwrap_or(watcher.here).at, at: watcher.here.at },
            view: watcher.here.profile.view,
        }));
        let crossings =
            lanes.crossings(level, &self.rovers, has_margin, &mut self.masks, &mut self.crossings);
        for crossings in crossings.chunk_by(|a, b| a.rover == b.rover) {
            let place = crossings[0].rover as usize;
            let (watcher, Rover { spot: own, view }) = (&watchers[place], self.rovers[place]);
            let was_held = if has_margin { index.held.of(watcher.slot) } else { &[] };
            if has_margin {
                out.held.hold_all(was_held);
            }
            self.sightings.clear();
            for &Crossing { lane, .. } in crossings {
                let (spot, (id, role)) = (lanes.spot(lane), lanes.name(index, lane));
                let (old, new) =
                    (own.was.distance_squared(spot.was), own.at.distance_squared(spot.at));
                let (mut saw, mut sees) = (old <= view.inner, new <= view.inner);
                if has_margin {
                    let slot = lanes.slot(index, lane);
                    let is_in_margin = !sees & (new <= view.outer);
                    if saw & is_in_margin {
                        out.held.hold_if(slot, role.finds(Side::New));
                    } else if !saw & (old <= view.outer) && was_held.contains(&slot) {
                        // It has crossed a circle, so it has left the margin one way or the other.
                        out.held.release(slot);
                        saw = true;
                    }
                    sees |= saw & is_in_margin;
                }
                let side = if sees { Side::New } else { Side::Old };
                push_if(
                    &mut self.sightings,
                    Sighting { id, enters: sees },
                    (saw != sees) & role.finds(side),
                );
            }
            if has_margin {
                out.held.finish(Holder { slot: watcher.slot, row: watcher.here.cell.row });
                out.visited.insert(watcher.slot);
            }
            if !self.sightings.is_empty() {
                out.counts.add(out.events.write_sightings(
                    &self.sightings,
                    watcher.id,
                    watcher.here.profile.wakes,
                ));
            }
        }
    }
}
