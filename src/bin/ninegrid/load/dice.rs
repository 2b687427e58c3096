//! A scenario's random numbers, which are the same on every platform.

use super::{
    quantity::{Positive, Rate},
    scene::mix,
};

/// `mix` is one-to-one, so no roll repeats, and a roll can serve as a new id.
pub struct Dice {
    state: u64,
    tick_rate: f64,
}

impl Dice {
    pub fn new(seed: u64, Rate(tick_rate): Rate) -> Self {
        Self { state: mix(seed), tick_rate }
    }

    pub fn roll(&mut self) -> u64 {
        self.state = self.state.wrapping_add(1);
        mix(self.state)
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.roll() >> 11) as f64 / (1u64 << 53) as f64)
    }

    pub fn chance(&mut self, chance: f64) -> bool {
        chance > 0.0 && self.between(0.0, 1.0) < chance
    }

    /// Whether something that happens once in `every_s` seconds, if ever, does so in this tick.
    pub fn once_in(&mut self, every_s: Option<Positive>) -> bool {
        every_s.is_some_and(|Positive(every_s)| self.chance((every_s * self.tick_rate).recip()))
    }
}
