//! Why a watcher saw a target at the last tick, or didn't. Whether it did is looked up, and the
//! rules only name the cause, so the answer can't disagree with the events.

mod verdict;
mod watcher;
mod wording;

use super::Coordinator;
use crate::model::{
    EntityId,
    error::{Reason, Rejection},
    why::Why,
};
use watcher::Watcher;

impl Coordinator {
    /// Explains the last tick, whatever has happened since. It asks no band.
    pub fn why(&self, watcher: EntityId, target: EntityId) -> Result<Why, Rejection> {
        let at_last_tick = |id| {
            let slot = self.world.table.entities.find_old(id);
            slot.and_then(|slot| Watcher::new(&self.world, slot)).ok_or_else(|| {
                let message = format_args!("no entity had the id {id} at the last tick");
                Rejection::new(Reason::UnknownEntity, message)
            })
        };
        let (watcher, target) = (at_last_tick(watcher)?, at_last_tick(target)?.slot);
        let mut why = wording::explain(&watcher, target, watcher.verdict(target));
        if self.world.retuned.is_some() {
            why.message += ", by this config; the last tick had another";
        }
        Ok(why)
    }
}
