//! The part of the world that one band has.

use super::protocol::Site;
use crate::grid::Rows;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Which spaces are *folded*. Such a space counts as lying in a single row, its *home*, so one band
/// has all of it. Homes are spread over the rows, so instances on one spot share out evenly.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Folds {
    /// The grid's rows, or 0 if no space is ever folded.
    rows: u32,
    /// In rising order. Every other space but 0 is folded.
    unfolded: Arc<[u32]>,
}

impl Folds {
    pub fn new(rows: u32) -> Self {
        Self { rows, unfolded: Arc::default() }
    }

    /// With every space folded but 0 and these.
    pub fn all_but(&self, spaces: impl IntoIterator<Item = u32>) -> Self {
        let mut unfolded: Vec<_> = spaces.into_iter().filter(|_| self.rows > 0).collect();
        unfolded.sort_unstable();
        unfolded.dedup();
        Self { rows: self.rows, unfolded: unfolded.into() }
    }

    pub fn unfolded(&self) -> &[u32] {
        &self.unfolded
    }

    /// `None` if the space is not folded.
    #[inline]
    pub fn home(&self, space: u32) -> Option<u32> {
        /// Of 2³². Its multiples lie as evenly as any, however many are taken.
        const GOLDEN_SECTION: u32 = 0x9e37_79b9;
        let is_folded = space != 0 && self.rows > 0 && self.unfolded.binary_search(&space).is_err();
        let share = u64::from(space.wrapping_mul(GOLDEN_SECTION));
        is_folded.then_some(((share * u64::from(self.rows)) >> 32) as u32)
    }

    /// The row that decides which band owns `site`.
    #[inline]
    pub fn row_of(&self, site: Site) -> u32 {
        self.home(site.space).unwrap_or(site.cell.row)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Territory {
    /// The rows whose watchers and queries the band answers for.
    pub owned: Rows,
    /// Those, and the rows around them that its watchers can see into.
    pub mirrored: Rows,
    pub folds: Folds,
}

impl Territory {
    #[inline]
    pub fn owned_in(&self, space: u32) -> Rows {
        self.in_space(space, &self.owned)
    }

    #[inline]
    pub fn mirrors(&self, site: Site) -> bool {
        self.in_space(site.space, &self.mirrored).contains(&site.cell.row)
    }

    /// Of a folded space the band has all or nothing.
    #[inline]
    fn in_space(&self, space: u32, if_unfolded: &Rows) -> Rows {
        match self.folds.home(space) {
            None => if_unfolded.clone(),
            Some(home) => 0..self.folds.rows * u32::from(self.owned.contains(&home)),
        }
    }
}
