//! What the stages of a tick read, and the change that they write.

use super::{
    bodies::Bodies,
    cover::Drift,
    families::Families,
    index::{ArrivalIndex, BeaconIndex, CellIndex, TileIndex},
    landmarks::Landmarks,
    movers::Movers,
    protocol::TickOrder,
    renumbering::Local,
    rosters::Rosters,
};
use crate::{
    collections::bits::Bits,
    model::rules::Rules,
    sight::{Profile, Tiers},
};
use std::cell::OnceCell;

/// A band's world, with every index that its views need up to date.
pub(super) struct Scene<'a> {
    pub rules: &'a Rules,
    pub order: TickOrder,
    pub has_short_cut: bool,
    /// With the short cut: there are no new ties, and all that is [listable](Bodies::listable) has at
    /// most stepped within its cell.
    pub is_calm: bool,
    pub tiers: &'a Tiers,
    pub bodies: &'a Bodies,
    pub families: &'a Families,
    pub landmarks: &'a Landmarks,
    pub rosters: &'a Rosters,
    pub drift: &'a Drift,
    pub cells: Option<&'a CellIndex>,
    pub tiles: Option<&'a TileIndex>,
    pub beacons: BeaconIndex<'a>,
    pub arrivals: ArrivalIndex<'a>,
    pub recent_movers: &'a Bits,
    pub movers: OnceCell<Movers>,
}

impl<'a> Scene<'a> {
    pub fn movers(&self) -> &Movers {
        self.movers.get_or_init(|| Movers::new(self.bodies, self.recent_movers, self.tiers))
    }

    /// Whether such a view is plain, and its list can change only by what crosses the view's edge.
    #[inline(always)]
    pub fn is_calm_for(&self, profile: &Profile) -> bool {
        self.is_calm && profile.is_plain && !self.beacons.any_unsettled_beyond(profile.covers)
    }

    #[inline(always)]
    pub fn cells(&self) -> &'a CellIndex {
        self.cells.expect("the coordinator says when there are views of cells")
    }

    #[inline(always)]
    pub fn tiles(&self) -> &'a TileIndex {
        self.tiles.expect("the coordinator says when there are radius views")
    }
}

/// One change while it is being worked out.
#[derive(Default)]
pub(super) struct Draft {
    pub left: Vec<Local>,
    pub entered: Vec<Local>,
    pub moved: Vec<Local>,
    pub jumped: Vec<Local>,
}

impl Draft {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.left.len() + self.entered.len() + self.moved.len() + self.jumped.len()
    }

    /// Makes it the change of a watcher that is told all anew, or nothing.
    pub fn restart(
        &mut self,
        stayed: impl Iterator<Item = Local> + Clone,
        was_told: bool,
        is_told: bool,
    ) {
        for (list, is_wanted) in [(&mut self.left, was_told), (&mut self.entered, is_told)] {
            if is_wanted { list.extend(stayed.clone()) } else { list.clear() }
        }
        self.moved.clear();
        self.jumped.clear();
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.left.clear();
        self.entered.clear();
        self.moved.clear();
        self.jumped.clear();
    }
}
