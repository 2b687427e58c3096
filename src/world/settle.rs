//! The start of a tick: each family comes into one space, and carried children go with their parents.

use super::{
    World,
    body::{Flags, Slot},
    kin::Heritage,
};
use crate::{
    collections::Bits,
    geometry::{Gid, Point, Position},
    model::properties::Properties,
};
use smallvec::SmallVec;
use std::sync::Arc;

/// What settling has done, so that a refused tick can take it back.
#[derive(Clone, Default)]
pub(super) struct Settling {
    undo: Vec<Undo>,
    /// The carried children that were stopped at the world's edge, which counts as a move.
    pub clamped: Bits,
}

#[derive(Clone)]
enum Undo {
    Place { child: Slot, point: Point, gid: Gid },
    Properties { child: Slot, properties: Arc<Properties> },
    Parent { child: Slot, parent: Slot, is_carried: bool },
}

impl Settling {
    pub fn clear(&mut self) {
        crate::collections::buffers::recycle(&mut self.undo);
        self.clamped.clear();
    }
}

impl World {
    pub(super) fn settle_families(&mut self) {
        let mut members = Vec::new();
        let carriers = self.carriers.shared_with(&self.news.active);
        for root in self.roots_of(self.news.changed.iter().copied().chain(carriers)).iter() {
            members.extend(self.now.subtree(root).skip(1));
            // Moves give out addresses, and the order of siblings may differ between copies of a world.
            members.sort_unstable_by_key(|&child| (self.now.ancestors(child).count(), child));
            members.drain(..).for_each(|child| self.settle(child));
        }
        self.share_heritages();
        self.refile_children();
    }

    /// Gives each member of a changed family what they have in common. A change to one member may
    /// change who sees any other, so all of them count as changed.
    pub(super) fn share_heritages(&mut self) {
        let mut members = Vec::new();
        for root in self.roots_of(self.news.changed.iter().copied()).iter() {
            members.extend(self.now.subtree(root));
            let (mut heritage, root_layers) = (Heritage::NONE, self.now.body(root).layers);
            for &member in &members {
                let (own, body) = (self.now.properties(member), self.now.body(member));
                // The cells know the layers of a target and its root, and of no ancestor between them.
                let may_hide_children = body.has(Flags::PARENT) && root_layers & !body.layers != 0;
                heritage.priority = heritage.priority.max(own.priority);
                heritage.is_special |=
                    may_hide_children || Flags::of(own, false).contains(Flags::SPECIAL);
            }
            for member in members.drain(..) {
                match self.now.kin[member as usize].heritage == heritage {
                    true => self.mark_changed(member),
                    false => self.redefine(member, |world| {
                        world.now.kin[member as usize].heritage = heritage
                    }),
                }
            }
        }
    }

    /// The cells show a family where its root is, so all its members change cells with that one.
    fn refile_children(&mut self) {
        for place in 0..self.news.changed_cell.len() {
            let root = self.news.changed_cell[place];
            if self.now.body(root).flags & Flags::FAMILY != Flags::PARENT {
                continue;
            }
            for member in self.now.subtree(root).collect::<SmallVec<[_; 8]>>() {
                if !self.now.body(member).has(Flags::CHANGED_CELL) {
                    self.mark(member, Flags::CHANGED_CELL);
                    self.news.changed_cell.push(member);
                }
            }
        }
    }

    /// The roots of the families of those among `slots` that have one.
    fn roots_of(&self, slots: impl Iterator<Item = Slot>) -> Bits {
        let mut roots = Bits::default();
        for slot in slots.filter(|&slot| self.now.body(slot).has(Flags::FAMILY)) {
            roots.insert(self.now.root(slot));
        }
        roots
    }

    /// Settles a child whose parent is settled.
    fn settle(&mut self, child: Slot) {
        let Some(parent) = self.now.parent(child) else { return };
        let (body, space) = (*self.now.body(child), self.now.body(parent).space);
        let is_carried = body.has(Flags::CARRIED);
        if body.space != space
            && self.last().parent(child) == Some(parent)
            && self.last().body(child).space != body.space
        {
            self.agenda.settling.undo.push(Undo::Parent { child, parent, is_carried });
            return self.set_parent(child, None, false);
        }
        let is_ruled = body.has(Flags::RULED) || self.now.body(parent).has(Flags::RULED);
        if body.space != space || is_carried && is_ruled {
            let properties = self.now.properties[child as usize].clone();
            let room = self.now.properties(if is_carried { parent } else { child }).room;
            if (space, room) != (properties.space, properties.room) {
                self.set_properties(child, Arc::new(Properties { space, room, ..*properties }));
                self.agenda.settling.undo.push(Undo::Properties { child, properties });
            }
        }
        if is_carried {
            self.carry(child, parent);
        }
    }

    fn carry(&mut self, child: Slot, parent: Slot) {
        let carry = self.news.orders.carries.get(&child).copied().unwrap_or_default();
        let body = *self.now.body(child);
        let then = carry.anchor.unwrap_or(self.last().body(parent).point).axes();
        let (now, own) = (self.now.body(parent).point.axes(), body.point.axes());
        let is_given = [carry.has_place, carry.has_place, carry.has_z];
        let [x, y, z] =
            std::array::from_fn(|axis| match now[axis] != then[axis] && !is_given[axis] {
                true => now[axis] + (own[axis] - then[axis]),
                false => own[axis],
            });
        let point = Point {
            at: self.rules().grid.clamp(Position::new(x, y)),
            z: z.clamp(f32::MIN, f32::MAX),
        };
        if point.axes() != [x, y, z] {
            self.agenda.settling.clamped.insert(child);
            self.mark(child, Flags::empty());
        }
        if point != body.point {
            self.agenda.settling.undo.push(Undo::Place { child, point: body.point, gid: body.gid });
            self.place(child, point);
        }
    }

    /// Takes back a tick that was prepared and doesn't happen.
    pub fn abandon(&mut self) {
        self.tiles.clock += 1;
        self.now.loans = Default::default();
        while let Some(undo) = self.agenda.settling.undo.pop() {
            match undo {
                Undo::Place { child, point, gid } => self.place_in(child, point, gid),
                Undo::Properties { child, properties } => self.set_properties(child, properties),
                Undo::Parent { child, parent, is_carried } => {
                    self.set_parent(child, Some(parent), is_carried)
                }
            }
        }
        self.agenda.settling.clear();
    }
}
