//! What budgets held back at the last tick.

use crate::{
    band::protocol::{Account, Arrears, Debt, Debts},
    collections::buffers::{Map, recycle_map},
    table::Slot,
};

#[derive(Default)]
pub(super) struct Ledger {
    /// As each band reported them.
    books: Vec<Arrears>,
    /// By watcher: its book, the place of its first debt there, and its account.
    places: Map<Slot, (usize, usize, Account)>,
}

impl Ledger {
    /// Takes the bands' arrears, and leaves the last ones in their place.
    pub fn replace<'a>(&mut self, arrears: impl ExactSizeIterator<Item = &'a mut Arrears>) {
        recycle_map(&mut self.places);
        self.books.resize_with(arrears.len(), Arrears::default);
        for (number, (book, arrears)) in self.books.iter_mut().zip(arrears).enumerate() {
            std::mem::swap(book, arrears);
            let mut start = 0;
            for &account in &book.accounts {
                self.places.insert(account.watcher, (number, start, account));
                start += account.enters as usize + account.moves as usize;
            }
        }
    }

    /// A watcher's enters and moves.
    pub fn slices(&self, watcher: Slot) -> (&[Debt], &[Debt]) {
        let Some(&(book, start, Account { enters, moves, .. })) = self.places.get(&watcher) else {
            return (&[], &[]);
        };
        self.books[book].debts[start..][..enters as usize + moves as usize]
            .split_at(enters as usize)
    }

    pub fn debts(&self, watcher: Slot) -> Debts {
        let (enters, moves) = self.slices(watcher);
        Debts { enters: enters.into(), moves: moves.into() }
    }
}
