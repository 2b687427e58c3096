//! The order in which moves come. Games tend to repeat it, so the last round is a good guess at
//! the next, and a guess is far cheaper than a hash lookup.

use crate::{
    band::protocol::Slot,
    bits::Bits,
    buffers::{self, recycle},
};

/// A slot beyond the table stands for an unknown id.
#[derive(Default)]
pub(super) struct Trail {
    last_round: Vec<Slot>,
    /// By slot: its place in `last_round`, if that agrees.
    turns: Vec<u32>,
    /// The place in `last_round` of the next guess.
    cursor: usize,
    /// Left empty for as long as every guess has been right.
    round: Vec<Slot>,
    /// Holds the first `folded` slots of `round`. The rest wait until someone asks, which keeps
    /// this out of the loop that applies moves.
    moved: Bits,
    folded: usize,
}

impl Trail {
    /// The number of moves in this round.
    pub fn len(&self) -> usize {
        if self.round.is_empty() { self.cursor } else { self.round.len() }
    }

    #[inline]
    pub fn guesses(&self) -> &[Slot] {
        &self.last_round[self.cursor..]
    }

    /// The first `count` guesses were right.
    #[inline]
    pub fn confirm(&mut self, count: usize) {
        if !self.round.is_empty() {
            self.round.extend_from_slice(&self.last_round[self.cursor..][..count]);
        }
        self.cursor += count;
    }

    /// These came instead. Guessing goes on from the last of them, if it was in the last round.
    pub fn extend(&mut self, slots: &[Slot]) {
        if self.round.is_empty() {
            self.round.extend_from_slice(&self.last_round[..self.cursor]);
        }
        self.round.extend_from_slice(slots);
        if let Some(last) = slots.last()
            && let Some(&turn) = self.turns.get(*last as usize)
            && self.last_round.get(turn as usize) == Some(last)
        {
            self.cursor = turn as usize + 1;
        }
    }

    pub fn note(&mut self, slot: Slot) {
        self.moved.insert(slot);
    }

    /// Every slot that has moved since [`Self::take_moved`]. Where many have, it is all of them.
    pub fn moved(&mut self, table_len: usize) -> &Bits {
        let round = if self.round.is_empty() { &self.last_round } else { &self.round };
        let fresh = &round[self.folded..self.len()];
        if fresh.len() > table_len / 2 {
            self.moved.insert_below(table_len);
        } else {
            let known = fresh.iter().filter(|&&slot| (slot as usize) < table_len);
            known.for_each(|&slot| _ = self.moved.insert(slot));
        }
        self.folded = self.len();
        &self.moved
    }

    /// Only straight after [`Self::end_round`].
    pub fn take_moved(&mut self) -> Bits {
        std::mem::take(&mut self.moved)
    }

    pub fn end_round(&mut self, table_len: usize) {
        self.moved(table_len);
        if !self.round.is_empty() {
            buffers::entry(&mut self.turns, table_len, 0);
            for (turn, &slot) in (0..).zip(&self.round) {
                self.turns[(slot as usize).min(table_len)] = turn;
            }
            std::mem::swap(&mut self.round, &mut self.last_round);
            recycle(&mut self.round);
        }
        (self.cursor, self.folded) = (0, 0);
    }
}
