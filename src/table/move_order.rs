//! The order in which moves come. Games tend to repeat it, so the last round is a good guess at
//! the next, and a guess is far cheaper than a hash lookup.

use crate::collections::buffers::{self, recycle};

/// A round is a list of slots, in which one beyond the table stands for an unknown id.
#[derive(Default)]
pub(super) struct MoveOrder {
    last_round: Vec<u32>,
    /// By slot: its place in `last_round`, if that agrees.
    turns: Vec<u32>,
    /// The place in `last_round` of the next guess.
    cursor: usize,
    /// Left empty for as long as every guess has been right.
    round: Vec<u32>,
}

impl MoveOrder {
    /// The moves of this round so far.
    #[inline]
    pub fn round(&self) -> &[u32] {
        if self.round.is_empty() { &self.last_round[..self.cursor] } else { &self.round }
    }

    pub fn is_as_guessed(&self) -> bool {
        self.round.is_empty()
    }

    #[inline]
    pub fn guesses(&self) -> &[u32] {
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

    /// The next guess was wrong. At least one [`Self::push`] follows.
    pub fn depart(&mut self) {
        if self.round.is_empty() {
            self.round.extend_from_slice(&self.last_round[..self.cursor]);
        }
    }

    /// This came instead.
    #[inline(always)]
    pub fn push(&mut self, slot: u32) {
        self.round.push(slot);
    }

    /// Guessing goes on from the latest move that came instead, if that was in the last round.
    pub fn resume(&mut self) {
        if let Some(last) = self.round.last()
            && let Some(&turn) = self.turns.get(*last as usize)
            && self.last_round.get(turn as usize) == Some(last)
        {
            self.cursor = turn as usize + 1;
        }
    }

    pub fn end_round(&mut self, table_len: usize) {
        if !self.round.is_empty() {
            buffers::entry(&mut self.turns, table_len, 0);
            for (turn, &slot) in (0..).zip(&self.round) {
                self.turns[(slot as usize).min(table_len)] = turn;
            }
            std::mem::swap(&mut self.round, &mut self.last_round);
            recycle(&mut self.round);
        }
        self.cursor = 0;
    }
}
