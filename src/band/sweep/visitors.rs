//! The path for visitors: far watchers, of any band, for which each band looks through its own rows.

use super::{Scratch, Sweep, jumpers::news_on};
use crate::band::{
    ledger::Ledger,
    passers::Passer,
    protocol::{Jump, Side, Slot},
    watcher::Watcher,
};
use std::mem;

impl Sweep<'_> {
    #[inline(always)]
    pub(super) fn is_visitor(&self, slot: Slot) -> bool {
        self.order.visitors.iter().any(|visitor| visitor.record.slot == slot)
    }

    pub(super) fn serve_visitors(&mut self) {
        let residents_held = mem::take(&mut self.scratch.books.held);
        for jump in &self.order.visitors {
            self.serve_half(jump, Side::Old);
            self.serve_half(jump, Side::New);
        }
        self.recorder.report.visitors_held =
            mem::replace(&mut self.scratch.books.held, residents_held);
    }

    fn serve_half(&mut self, jump: &Jump, side: Side) {
        let index = self.index;
        let watcher = Watcher::jumper(index, jump, side).filter(|_| !self.recorder.is_full());
        let Some(watcher @ Watcher { here, there, .. }) = watcher else { return };
        let (rows, needs_only_cells) =
            (&index.territory.owned_in(here.profile.space), self.needs_only_cells(&watcher));
        let Scratch { lanes, books, .. } = &mut *self.scratch;
        books.draft.clear();
        let mut ledger = Ledger::open(index, self.order, &watcher, books);
        if needs_only_cells {
            let (passer, list) =
                (Passer::new(index, jump, 0, side), news_on(side, &mut ledger.books.draft));
            self.cell_views.list_half_in(rows, &passer, here.profile, there, list);
        } else {
            lanes.gather(index, Some(self.passers), &[watcher], rows);
            lanes.show(self.level, index, &watcher, &mut ledger);
        }
        ledger.close_part();
        self.record(&watcher);
    }
}
