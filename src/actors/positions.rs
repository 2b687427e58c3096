//! Tells the bands of moves within a cell only when something depends on them.

use super::world::{STRIDE, World};
use crate::{
    Error,
    band::protocol::{Outcome, Search, Searches, Slot, Task},
};
use std::sync::Arc;

/// Up to this many radius views and beacons are served by fetching the positions along their rims.
const FEW_CIRCLES: usize = 16;

/// How many ticks the bands go on hearing of every move after a query that needed positions.
const QUERY_TICKS: u64 = 8;

impl World {
    pub fn needs_every_position(&self) -> bool {
        let directory = &self.directory;
        directory.rules.view.report_moves
            || directory.profiles.any_limited()
            || directory.circles.len() > FEW_CIRCLES
            || self.tick < self.positions_wanted_until
    }

    pub async fn send_positions_for_query(&mut self) {
        self.positions_wanted_until = self.tick + QUERY_TICKS;
        self.send_every_position().await;
    }

    /// Routes the jumps, and the positions that the tick depends on.
    pub async fn route_for_tick(&mut self) -> Result<(), Error> {
        if self.needs_every_position() {
            self.send_every_position().await;
        } else if !self.router.sends_shifts {
            self.directory.resend_moved_jumps();
        }
        self.route_jumps().await;
        self.adjust_territories(false).await;
        if !self.router.sends_shifts && self.directory.circles.len() > 0 {
            self.send_rims().await?;
        }
        Ok(())
    }

    async fn send_every_position(&mut self) {
        if !std::mem::replace(&mut self.router.sends_shifts, true) {
            self.directory.resend_moved_jumps();
            let untold = self.directory.take_untold();
            self.send_stayers(untold.iter()).await;
        }
    }

    async fn send_rims(&mut self) -> Result<(), Error> {
        let circles: Vec<Slot> = self.directory.circles.iter().collect();
        let others = circles.iter().map(|&slot| Search::Rim(self.directory.record(slot))).collect();
        let searches =
            Arc::new(Searches { others, max_ids: u32::MAX.into(), ..Searches::default() });
        for outcome in self.ask(|_| Some(Task::Search(searches.clone()))).await? {
            let Outcome::Findings(Some(rims)) = outcome else {
                unreachable!("rims hold fewer slots than that")
            };
            rims.ids.iter().for_each(|&slot| self.directory.prefetch_record(slot as Slot));
            self.send_stayers(rims.ids.iter().map(|&slot| slot as Slot)).await;
        }
        self.send_stayers(circles.into_iter()).await;
        Ok(())
    }

    async fn send_stayers(&mut self, slots: impl Iterator<Item = Slot>) {
        for (sent, slot) in slots.enumerate() {
            if let (None, Some(site)) =
                (self.directory.jump_number(slot), self.directory.site_of(slot))
            {
                self.router.send_stayer(&self.directory.record(slot), site);
            }
            if sent % STRIDE == 0 {
                self.post_full().await;
            }
        }
    }
}
