//! Whether new borders have promised enough, for long enough, to be worth the move.

use std::cmp::Ordering;

/// New borders must promise the busiest band more relief than this in each window …
const LEAST_GAIN: f64 = 0.025;
/// … until the excess adds up to this. So the smaller a gain, the longer it has to last.
const GAIN_TO_ACT: f64 = 0.25;
/// Work can follow a border: one walker keeps the whole of its band busy, whichever that is. So each
/// time that borders turn back doubles the gain that the next turn takes. Each window leaves this much of that.
const FADING: f64 = 0.97;

/// What one window's best borders would do.
#[derive(Clone, Copy)]
pub(super) struct Promise {
    /// The share of its time that they would spare the busiest band.
    pub gain: f64,
    /// Which way they would move the first border that they move.
    pub lean: Ordering,
}

impl Promise {
    pub const NOTHING: Self = Self { gain: 0.0, lean: Ordering::Equal };
}

pub(super) struct Resolve {
    /// The excess of the latest windows that all lean one way.
    so_far: Promise,
    last_move: Ordering,
    gain_to_turn: f64,
}

impl Resolve {
    pub const NEW: Self =
        Self { so_far: Promise::NOTHING, last_move: Ordering::Equal, gain_to_turn: GAIN_TO_ACT };

    /// Once for each window. Gives whether to move.
    pub fn weigh(&mut self, Promise { gain, lean }: Promise) -> bool {
        self.gain_to_turn = (FADING * self.gain_to_turn).max(GAIN_TO_ACT);
        let earlier = if self.so_far.lean == lean { self.so_far.gain } else { 0.0 };
        let gain = if gain > LEAST_GAIN { earlier + gain - LEAST_GAIN } else { 0.0 };
        let turns = lean == self.last_move.reverse();
        if gain < if turns { self.gain_to_turn } else { GAIN_TO_ACT } {
            self.so_far = Promise { gain, lean };
            return false;
        }
        let gain_to_turn = self.gain_to_turn * if turns { 2.0 } else { 1.0 };
        *self = Self { so_far: Promise::NOTHING, last_move: lean, gain_to_turn };
        true
    }
}
