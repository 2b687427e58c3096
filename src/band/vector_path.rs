//! The choice of instruction set.

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

/// One of the instruction sets that this processor can run the kernel on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VectorPath(usize);

impl VectorPath {
    /// The best first.
    pub fn available() -> Vec<Self> {
        (0..levels().len()).map(Self).collect()
    }

    /// Such as `Avx2`.
    pub fn name(self) -> String {
        format!("{:?}", self.level()).chars().take_while(|&c| c != '(').collect()
    }

    pub(super) fn level(self) -> Level {
        let levels = levels();
        levels[self.0.min(levels.len() - 1)]
    }
}

fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![best];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    levels.extend(
        [best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)]
            .into_iter()
            .flatten(),
    );
    levels.extend([Level::baseline(), Level::fallback()]);
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}
