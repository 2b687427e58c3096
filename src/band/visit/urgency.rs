//! The order in which what can wait is told: by higher urgency, then smaller distance, then kind, then lower id.

use crate::model::{EntityId, tiers::Rings};
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ItemKind {
    Cell,
    Family,
    Update,
}

/// Something that can wait. All of its order but the id is one number, which is quick to compare.
#[derive(Clone, Copy)]
pub(super) struct Item {
    order: u128,
    /// Its gid, or the id of its target or root.
    id: EntityId,
    pub kind: ItemKind,
    /// Its place among the waiting cells or in the deferred table, or that of its root among the enters.
    pub place: u32,
}

/// How long something has waited, how much it matters and how far away it is.
pub(super) struct Claim {
    pub waited: u32,
    pub priority: u8,
    pub distance_squared: f32,
    pub id: EntityId,
}

impl Item {
    #[inline(always)]
    pub fn new(kind: ItemKind, place: usize, claim: Claim, rings: &Rings) -> Self {
        let Claim { waited, priority, distance_squared, id } = claim;
        let weight =
            (u64::from(priority) + 1) << (rings.longest - rings.period_at(distance_squared));
        let urgency = (u64::from(waited) + 1).saturating_mul(weight);
        // The bits of a squared distance are in its order.
        let order = u128::from(!urgency) << 64
            | u128::from(distance_squared.to_bits()) << 32
            | kind as u128;
        Self { order, id, kind, place: place as u32 }
    }

    #[inline(always)]
    fn precedes(&self, other: &Self) -> Ordering {
        if self.order == other.order {
            self.id.cmp(&other.id)
        } else {
            self.order.cmp(&other.order)
        }
    }
}

/// Of the items from `first` on, keeps as many as a budget allows.
pub(super) fn keep_most_urgent(items: &mut Vec<Item>, first: usize, budget: Option<u32>) {
    if let Some(budget) =
        budget.map(|budget| budget as usize).filter(|&it| it < items.len() - first)
    {
        items[first..].select_nth_unstable_by(budget, Item::precedes);
        items.truncate(first + budget);
    }
}

/// Puts the most urgent `count` of some items first, in their order.
pub(super) fn sort_most_urgent(items: &mut [Item], count: usize) {
    if count < items.len() {
        items.select_nth_unstable_by(count, Item::precedes);
    }
    let count = count.min(items.len());
    items[..count].sort_unstable_by(Item::precedes);
}
