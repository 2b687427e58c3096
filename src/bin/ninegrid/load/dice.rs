//! A scenario's random numbers, which are the same on every platform.

use super::scene::mix;

/// `mix` is one-to-one, so no roll repeats, and a roll can serve as a new id.
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    pub fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(1);
        mix(self.0)
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.roll() >> 11) as f64 / (1u64 << 53) as f64)
    }

    pub fn chance(&mut self, chance: f64) -> bool {
        chance > 0.0 && self.between(0.0, 1.0) < chance
    }
}
