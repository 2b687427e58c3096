//! The order in which a limit keeps targets.

/// A lower rank is better: a higher priority, and then a shorter distance less any margin. Of two
/// targets with the same rank, the one with the lower id is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u64);

impl Rank {
    #[inline(always)]
    pub fn new(priority: u8, distance_squared: f32, margin: f32) -> Self {
        Self::at(priority, distance_squared.sqrt() - margin)
    }

    /// The margin has been taken off `distance`.
    #[inline(always)]
    pub fn at(priority: u8, distance: f32) -> Self {
        let bits = distance.to_bits();
        // This flips the bits so that their order is that of the numbers.
        let ordered = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
        Self(u64::from(u8::MAX - priority) << 32 | u64::from(ordered))
    }

    #[inline(always)]
    pub fn priority(self) -> u8 {
        u8::MAX - (self.0 >> 32) as u8
    }

    /// The distance less the margin, which may be negative.
    #[inline(always)]
    pub fn distance(self) -> f32 {
        let ordered = self.0 as u32;
        f32::from_bits(ordered ^ ((!ordered as i32 >> 31) as u32 | 1 << 31))
    }
}
