//! What a view of cells has lost and gained between the last tick and the one in hand.

use super::{
    filing::End,
    map::CellMap,
    members::{Members, Run},
    strip::Strip,
};
use crate::{
    geometry::Area,
    model::EntityId,
    sight::{Appearance, CellView},
    world::Slot,
};
use std::ops::Range;

/// Each list is in the order in which it is told.
#[derive(Clone)]
pub(crate) struct Turnover<'a> {
    pub left: Run<'a>,
    pub entered: Run<'a>,
    /// Whether a watcher may keep one that has left, and whether it may have kept one that has entered.
    pub may_linger: bool,
    pub may_have_lingered: bool,
}

impl Turnover<'_> {
    /// A view that stays where it is seldom loses or gains more than this.
    pub const FEW: usize = 4;

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.left.len() + self.entered.len()
    }
}

/// The targets that a view holds at one end of the tick alone.
#[derive(Default)]
pub(crate) struct Difference {
    pub targets: Members,
    may_linger: bool,
    /// These have yet to be put among the targets, after their parents.
    children: Vec<Child>,
}

struct Child {
    depth: u8,
    id: EntityId,
    slot: Slot,
}

/// The turnover of one view, which may have changed its place, its width or its layers.
#[derive(Default)]
pub(crate) struct Comparison {
    pub left: Difference,
    pub entered: Difference,
}

impl Comparison {
    /// Either end of the view of `watcher` may be missing.
    pub fn make(
        &mut self,
        map: CellMap,
        old: Option<&CellView>,
        new: Option<&CellView>,
        watcher: Slot,
    ) {
        self.left.find(map, End::Before, old, new, watcher);
        self.entered.find(map, End::After, new, old, watcher);
    }

    /// Starts from a turnover that has been found already.
    pub fn copy(&mut self, turnover: &Turnover) {
        self.left.targets.clear();
        self.left.targets.extend(&turnover.left);
        self.entered.targets.clear();
        self.entered.targets.extend(&turnover.entered);
        (self.left.may_linger, self.entered.may_linger) =
            (turnover.may_linger, turnover.may_have_lingered);
    }

    #[inline(always)]
    pub fn turnover(&self) -> Turnover<'_> {
        Turnover {
            left: self.left.targets.all(),
            entered: self.entered.targets.all(),
            may_linger: self.left.may_linger,
            may_have_lingered: self.entered.may_linger,
        }
    }
}

impl Difference {
    /// Lists what `view` holds at one end of the tick, and `other` doesn't at the other.
    #[inline(always)]
    fn find(
        &mut self,
        map: CellMap,
        end: End,
        view: Option<&CellView>,
        other: Option<&CellView>,
        watcher: Slot,
    ) {
        self.targets.clear();
        self.may_linger = false;
        let Some(view) = view else { return };
        let other = other.cloned().unwrap_or(CellView { area: Area::EMPTY, ..*view });
        let overlap =
            view.area.within(if other.space == view.space { &other.area } else { &Area::EMPTY });
        map.for_strips(
            view.space,
            &view.area,
            #[inline(always)]
            |key, strip, columns| {
                for crossing in strip.crossings_within(end, &columns) {
                    let [here, there] = crossing.ends(end);
                    let is_found = here.kind.target.shows_to(view.sees)
                        & !there.is_in(&other)
                        & (crossing.slot != watcher);
                    self.may_linger |= is_found & crossing.may_linger;
                    self.add_if(is_found, here.kind.target, crossing.id, crossing.slot);
                }
                if !overlap.rows.contains(&key.row) {
                    return self.add_stayers(strip, columns, view.sees, 0);
                }
                let Range { start, end } = key.columns_of(&overlap.columns);
                self.add_stayers(strip, columns.start..start, view.sees, 0);
                self.add_stayers(strip, end..columns.end, view.sees, 0);
                if other.sees != view.sees {
                    self.add_stayers(strip, start..end, view.sees, other.sees);
                }
            },
        );
        if !self.children.is_empty() {
            self.add_children(end);
        }
    }

    #[inline(always)]
    fn add_if(&mut self, is_wanted: bool, target: Appearance, id: EntityId, slot: Slot) {
        match target.depth {
            0 => self.targets.push_if(is_wanted, id, slot),
            depth => self.children.extend(is_wanted.then_some(Child { depth, id, slot })),
        }
    }

    /// Adds those that show to a view that sees the first layers, and not to one that sees the second.
    #[inline(always)]
    fn add_stayers(&mut self, strip: &Strip, columns: Range<u32>, sees: u32, unless: u32) {
        if columns.is_empty() {
            return;
        }
        if strip.common_layers & sees != 0 && unless == 0 {
            return self.targets.extend(&strip.stayers_within(&columns));
        }
        for group in strip.groups_within(&columns) {
            let (target, members) = (group.kind.target, strip.members_of(group));
            if target.shows_to(sees) && !target.shows_to(unless) {
                self.may_linger |= target.lingers;
                match target.depth {
                    0 => self.targets.extend(&members),
                    depth => self.children.extend(members.iter().map(|(id, slot)| Child {
                        depth,
                        id,
                        slot,
                    })),
                }
            }
        }
    }

    #[inline(never)]
    fn add_children(&mut self, end: End) {
        self.children.sort_unstable_by_key(|child| child.depth);
        for Child { id, slot, .. } in self.children.drain(..) {
            self.targets.push_if(true, id, slot);
        }
        if let End::Before = end {
            self.targets.ids.reverse();
            self.targets.slots.reverse();
        }
    }
}
