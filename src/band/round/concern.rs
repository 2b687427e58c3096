//! Which watchers need a visit because they are *concerned*: by a command, a far target or something that waits.

use super::Round;
use crate::{
    model::properties::View,
    sight::{Appearance, Source},
    world::{Address, Attention, Flags, Lanes, Patch, Role, Slot, State, World},
};

impl Round<'_> {
    /// Whether anything has happened to the beacons for the whole world in a space.
    pub fn has_beacon_news(&mut self, space: u32) -> bool {
        let world = self.world;
        [&world.now, world.last()]
            .iter()
            .any(|state| state.links.world_beacons.get(space).is_some())
            && self.work.visit.shared_lists.get(world, Source::Beacons(space), u32::MAX).is_eventful
    }

    /// Those among some entities for which a command, a far target or something that waits calls for a visit.
    pub fn concerned(&mut self, Patch { tile, lanes }: Patch) -> Lanes {
        let called = lanes & self.world.agenda.called.of(tile);
        let unsure = Patch { tile, lanes: lanes & self.world.agenda.to_check.of(tile) & !called };
        let concerned = unsure.addresses().filter(|&address| self.is_concerned(address));
        concerned.fold(called, |lanes, address| lanes | address.bit())
    }

    #[inline]
    fn is_concerned(&mut self, address: Address) -> bool {
        let (world, slot) = (self.world, self.world.now.member(address));
        let mut last_address = Some(address);
        if world.agenda.refiled.contains(address) {
            if world.now.body(slot).has(Flags::CHANGED) {
                return !self.is_left_to_the_cells(slot);
            }
            if world.now.body(slot).has(Flags::CHANGED_CELL) {
                return true;
            }
            last_address = world.past.address(slot);
        }
        let is_lister = world.tiles[address.tile()].listers & address.bit() != 0;
        let stored = &world.past.sights.at(last_address).stored;
        match world.past.sights.attention(last_address) {
            Attention::Restless => true,
            Attention::Sharing if self.has_news_from_groups(slot) => true,
            _ => stored.iter().any(|&patch| has_news(world, slot, is_lister, patch)),
        }
    }

    /// Whether an entity that is gone needs a visit.
    pub fn needs_seeing_off(&self, slot: Slot) -> bool {
        !(self.world.has_successor(slot) || self.is_left_to_the_cells(slot))
    }

    fn has_news_from_groups(&mut self, watcher: Slot) -> bool {
        let (world, now) = (self.world, &self.world.now);
        let mut sources =
            now.links.groups(Role::Sees).of(watcher).filter_map(|it| Source::of_group(now, it));
        sources.any(|source| {
            let shared_list = self.shared_list(source, now.properties(watcher).sees);
            shared_list.is_eventful
                || shared_list.crossers.iter().any(|&it| crosses_view(world, watcher, it))
        })
    }

    /// Whether all that follows from a command about an entity is for the cells to tell, if anything does.
    fn is_left_to_the_cells(&self, slot: Slot) -> bool {
        let (world, ends) = (self.world, [self.world.last().body(slot), self.world.now.body(slot)]);
        if !ends[0].is_present() && ends[1].is_present() && world.predecessor(slot).is_some() {
            return false;
        }
        if !ends.iter().any(|body| body.has(Flags::WATCHES)) {
            return true;
        }
        ends.iter().all(|body| body.has(Flags::READS_CELLS) || !body.is_present())
            && !ends.iter().any(|body| body.has(Flags::FAMILY))
            && world.past.attention(slot) == Attention::None
            && !(world.personal.contains(slot) || world.is_related(slot))
            && !(world.agenda.relinked.contains(&slot)
                || world.news.orders.refreshed.contains(&slot))
    }
}

/// Whether anything that matters to a watcher has happened to some targets that it stores.
#[inline(always)]
fn has_news(world: &World, watcher: Slot, is_lister: bool, Patch { tile, lanes }: Patch) -> bool {
    let dirty = Patch { tile, lanes: lanes & world.tiles.dirty.of(tile) };
    if dirty.lanes == 0 || is_lister || lanes & world.tiles.reassigned.of(tile) != 0 {
        return dirty.lanes != 0;
    }
    // To a view of cells, a move that isn't told matters only if it crosses the view's edge.
    let refiled = Patch { tile, lanes: lanes & world.agenda.refiled.of(tile) };
    let matters =
        |target| world.now.body(target).has(Flags::CHANGED) || crosses_view(world, watcher, target);
    world.agenda.has_news && world.now.members(dirty).any(|it| world.agenda.newsworthy.contains(it))
        || refiled.lanes != 0 && world.now.members(refiled).any(matters)
}

/// Whether a target has crossed the edge of the cells that a watcher reads, which is in the same cell as
/// before. If the watcher sees it anyway, its cohort's change would be wrong for it.
fn crosses_view(world: &World, watcher: Slot, target: Slot) -> bool {
    let (grid, own) = (&world.rules().grid, world.now.body(watcher));
    if !(own.has(Flags::READS_CELLS) && world.now.body(target).has(Flags::CHANGED_CELL)) {
        return false;
    }
    let View::Cells(cells) = world.now.properties(watcher).view else { return false };
    let is_near = |state: &State| {
        grid.cell_of(Appearance::gid(state, target)).cells_to(grid.cell_of(own.gid)) <= cells
    };
    is_near(world.last()) != is_near(&world.now)
}
