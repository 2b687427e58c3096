//! What waits for the next caller of a tick.

use crate::model::{error::Rejected, limits::MAX_WAITING_REJECTIONS, tick::Tick};

#[derive(Clone, Debug, Default)]
pub(crate) struct Backlog {
    pub rejected: Vec<Rejected>,
    pub unlisted_rejections: u64,
    /// Ticks whose callers had gone.
    pub unclaimed: Vec<Tick>,
}

impl Backlog {
    /// Keeps rejections for the next tick.
    pub fn defer(&mut self, mut rejected: Vec<Rejected>) {
        let room = MAX_WAITING_REJECTIONS.saturating_sub(self.rejected.len());
        let excess = rejected.len().saturating_sub(room) as u64;
        self.unlisted_rejections = self.unlisted_rejections.saturating_add(excess);
        rejected.truncate(room);
        self.rejected.append(&mut rejected);
    }

    /// The oldest unclaimed tick, which takes the place of a new one.
    pub fn claim(&mut self) -> Option<Tick> {
        self.unclaimed.sort_unstable_by_key(|tick| std::cmp::Reverse(tick.number()));
        // None of its rejections is of the batch that its new caller gave.
        self.unclaimed.pop().map(|tick| Tick { own_rejections: 0, ..tick })
    }
}
