//! A few far watchers are *visitors*: each band works out what they see in its own rows, which
//! spares one band mirroring all of those. A visitor jumps in every tick, if only to where it is, so
//! that its change is one to be joined.

use super::world::World;
use crate::band::{
    Held,
    protocol::{Jump, Record, Report, Site, Slot, State},
};

/// For more far watchers than this, mirroring rows is cheaper.
const MOST_VISITORS: usize = 16;

impl World {
    /// Comes before a tick's jumps are routed. A limit can't be worked out in parts.
    pub fn choose_visitors(&mut self) {
        let Self { directory, router, visitors, .. } = self;
        let sees_across_bands = |state: &State| {
            let profile = directory.profile(state);
            profile.is_far() && router.folds.home(profile.properties.space).is_none()
        };
        let can_visit = |record: Record| {
            record.states().any(sees_across_bands)
                && !record.states().any(|state| directory.profile(state).is_limited())
        };
        let candidates = directory.far.iter().filter(|&slot| can_visit(directory.record(slot)));
        *visitors = candidates.take(MOST_VISITORS + 1).collect();
        if visitors.len() > MOST_VISITORS {
            visitors.clear();
        }
        visitors.iter().for_each(|&slot| _ = directory.begin_jump(slot));
    }

    pub fn is_visitor(&self, slot: Slot) -> bool {
        self.visitors.contains(&slot)
    }

    pub fn visitors_jumps(&self) -> Vec<Jump> {
        let numbers = self.visitors.iter().filter_map(|&slot| self.directory.jump_number(slot));
        numbers.map(|number| self.directory.jump(number)).collect()
    }

    /// The bands that own the visitors that had `site` within reach at the last tick.
    pub fn owners_of_visitors_near(&self, site: Site) -> impl Iterator<Item = usize> {
        let directory = &self.directory;
        let states = self.visitors.iter().filter_map(|&slot| directory.record(slot).old);
        let is_near =
            move |old: &State| old.cell.steps_to(site.cell) <= directory.profile(old).reach;
        states.filter(is_near).map(|old| self.router.owner(directory.site(&old)))
    }

    /// Puts the parts of the visitors' held lists together, and gives the whole to every band.
    pub fn share_visitors_held(&mut self, reports: &[Report]) -> Held {
        let mut parts: Vec<_> =
            reports.iter().flat_map(|report| report.visitors_held.iter()).collect();
        parts.sort_by_key(|(holder, _)| holder.slot);
        let mut whole = Held::default();
        for parts in parts.chunk_by(|a, b| a.0.slot == b.0.slot) {
            parts.iter().flat_map(|&(_, targets)| targets).for_each(|&target| whole.hold(target));
            whole.finish(parts[0].0);
        }
        for outbox in &mut self.router.outboxes {
            whole.iter().for_each(|(holder, targets)| outbox.held.push(holder, targets));
        }
        whole
    }
}
