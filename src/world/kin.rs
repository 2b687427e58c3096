//! What each entity knows of its family.

use super::body::{Flags, NOBODY, Slot};

/// An entity's place in its family. A parent's children are a doubly linked list, so that attaching
/// and detaching cost the same in a family of any size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kin {
    pub(super) parent: Slot,
    pub(super) first_child: Slot,
    pub(super) next_sibling: Slot,
    pub(super) previous_sibling: Slot,
    pub heritage: Heritage,
}

/// What all members of a family have in common, as of the last time that it was settled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Heritage {
    /// The highest that any of them has.
    pub priority: u8,
    pub is_special: bool,
}

impl Heritage {
    pub const NONE: Self = Self { priority: 0, is_special: false };
}

impl Kin {
    pub const ALONE: Self = Self {
        parent: NOBODY,
        first_child: NOBODY,
        next_sibling: NOBODY,
        previous_sibling: NOBODY,
        heritage: Heritage::NONE,
    };

    #[inline]
    pub fn parent(&self) -> Option<Slot> {
        somebody(self.parent)
    }

    /// The flags that follow from it.
    pub fn flags(&self) -> Flags {
        let mut flags = Flags::empty();
        flags.set(Flags::CHILD, self.parent != NOBODY);
        flags.set(Flags::PARENT, self.first_child != NOBODY);
        flags.set(Flags::WEIGHTED, self.heritage.priority > 0);
        flags.set(Flags::SPECIAL, self.heritage.is_special);
        flags
    }
}

#[inline(always)]
pub(super) fn somebody(slot: Slot) -> Option<Slot> {
    (slot != NOBODY).then_some(slot)
}
