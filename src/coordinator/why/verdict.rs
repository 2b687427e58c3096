//! What decided one pair.

use crate::{model::GroupId, table::Slot};

/// A [`Because`](crate::Because), with what it took to find that.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Follow,
    Group(GroupId),
    Beacon,
    View,
    Scout(Slot, GroupId),
    /// The target is an ancestor of this one.
    Ancestor(Slot),
    /// The target is a child of this one.
    Child(Slot),
    Itself,
    NoView,
    Silent,
    /// With the low bits of the tick in which the enter fell due.
    Budget(u32),
    Hidden(Slot),
    Audience(GroupId),
    Attached(Slot),
    Space,
    Layers,
    Distance,
    Range(f32),
    Height,
    /// With the last target that it keeps.
    Limit(Option<Slot>),
}
