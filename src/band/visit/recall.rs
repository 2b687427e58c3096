//! The start of a visit: who the watcher is, and what it stored at the last tick.

use super::{Viewer, Visit, Workspace};
use crate::{
    band::{neighbourhood::Neighbourhood, scene::Scene},
    index::TileIndexes,
    model::properties::View,
    sight::{Shares, Watcher},
    world::{Address, Flags, Patch, Slot, World},
};

impl Viewer {
    pub fn of(world: &World, slot: Slot) -> Self {
        Self { slot, address: world.now.body(slot).address, is_copied: false }
    }
}

impl<'a> Visit<'a> {
    /// Makes a visit with no watcher yet. Call [`Self::begin`] before any step.
    pub fn new(
        scene: Scene<'a>,
        near: &'a Neighbourhood,
        indexes: &'a TileIndexes,
        work: &'a mut Workspace,
    ) -> Self {
        let (world, rules) = (scene.world, scene.world.rules());
        work.marks.lengthen(world.tiles.bound());
        let watcher = Watcher::new(&world.now, rules, 0);
        Self {
            flags: Flags::empty(),
            address: Address::FIRST,
            copy: None,
            last_address: None,
            was: watcher.properties,
            old: world.past.sights.at(None),
            old_shares: Shares::nothing(world.last(), rules, 0),
            shares: Shares::nothing(&world.now, rules, 0),
            shared_lists: Default::default(),
            has_shares: false,
            hears_moves: false,
            resends: None,
            is_refreshed: false,
            goes_on: false,
            hears: false,
            has_budget: false,
            is_steady: false,
            tells_at_once: false,
            has_strays: false,
            sees_far: false,
            is_restless: false,
            viewed: 0,
            gained: 0,
            growth: 0,
            eventful_flags: Flags::empty(),
            scene,
            world,
            near,
            indexes,
            work,
            watcher,
        }
    }

    #[inline(always)]
    pub(super) fn begin(&mut self, Viewer { slot, address, is_copied }: Viewer) {
        let (world, lane) = (self.world, address.lane());
        let index = is_copied.then(|| self.indexes.get(address.tile()));
        let (flags, point, is) = match index.zip(index.and_then(|index| index.watcher(lane))) {
            Some((index, is)) => (index.flags(lane), index.point(lane), is),
            None => {
                (world.now.body(slot).flags, world.now.body(slot).point, world.now.properties(slot))
            }
        };
        (self.flags, self.address, self.copy) = (flags, address, index);
        self.watcher = Watcher::at(&world.now, world.rules(), slot, point, is);
        self.last_address = match world.tiles.reassigned.contains(address) {
            true => world.past.address(slot),
            false => Some(address),
        };
        self.old = world.past.sights.at(self.last_address);
        self.resends = world.news.orders.resends.get(&slot);

        let is_changed = flags.intersects(Flags::CHANGED);
        (self.was, self.is_refreshed, self.goes_on, self.is_steady) =
            (is, false, is.is_told(), true);
        if is_changed {
            self.compare_properties();
        }
        (self.hears, self.has_budget) = (is.is_told() & is.moves, is.has_budget());
        self.hears_moves = self.hears & world.rules().view.report_moves;
        self.tells_at_once =
            self.goes_on & self.old.deferred().is_empty() & world.past.lingering.of(slot).is_none();

        (self.has_strays, self.sees_far, self.is_restless) = (false, false, false);
        (self.viewed, self.gained, self.growth, self.eventful_flags) = (0, 0, 0, Flags::empty());
        if flags.intersects(Flags::READS_CELLS)
            || is_changed
                && (matches!(self.was.view, View::Cells(_))
                    || !world.last().links.shared_groups.is_empty())
            || Shares::may_have_sources(world, slot)
            || self.has_shares
        {
            self.find_shares();
        }
    }

    #[inline(never)]
    fn compare_properties(&mut self) {
        let (was, is) = (self.world.last().properties(self.watcher.slot), self.watcher.properties);
        self.was = was;
        self.is_refreshed = self.world.news.orders.refreshed.contains(&self.watcher.slot);
        self.goes_on = was.is_told() && is.is_told() && !self.is_refreshed;
        self.is_steady = (self.goes_on || !is.is_told() && !was.is_told())
            && !self.watcher.rules.heeds_change_of_wakes(was.wakes, is.wakes);
    }

    #[inline(never)]
    fn find_shares(&mut self) {
        let (world, slot) = (self.world, self.watcher.slot);
        if self.flags.intersects(Flags::CHANGED | Flags::CHANGED_CELL)
            || Shares::may_have_sources(world, slot)
        {
            self.old_shares = Shares::new(world.last(), world.rules(), slot);
            self.shares = Shares::new(&world.now, world.rules(), slot);
        } else {
            let area =
                self.watcher.area.as_ref().filter(|_| self.flags.intersects(Flags::READS_CELLS));
            for shares in [&mut self.old_shares, &mut self.shares] {
                shares.become_view(slot, self.watcher.properties, area);
            }
        }
        self.has_shares = !(self.old_shares.is_empty() && self.shares.is_empty());
        self.shared_lists.clear();
        for &source in &self.shares.sources {
            self.shared_lists
                .push(self.work.shared_lists.get(world, source, self.shares.sees).clone());
        }
    }

    /// Marks what the watcher stored and deferred at the last tick.
    #[inline(always)]
    pub(super) fn recall(&mut self) {
        self.work.viewed.clear();
        self.work.singles.clear();
        let reassigned = &self.world.tiles.reassigned;
        if self.work.marks.recall(&self.old.stored, |tile| reassigned.of(tile)) {
            self.follow_strays();
        }
        if self.old.pending.is_some() || self.resends.is_some() {
            self.recall_what_waits();
        }
    }

    /// Marks the stored targets that have new addresses there.
    #[inline(never)]
    fn follow_strays(&mut self) {
        self.has_strays = true;
        for &Patch { tile, lanes } in &self.old.stored {
            let strays = Patch { tile, lanes: lanes & self.world.tiles.reassigned.of(tile) };
            for target in self.world.last().members(strays) {
                let address = self.world.now.body(target).address;
                self.work.marks.around(address).saw |= address.bit();
            }
        }
    }

    #[inline(never)]
    fn recall_what_waits(&mut self) {
        let (world, Workspace { deferred_table, marks, gone, .. }) = (self.world, &mut *self.work);
        for &(mut record) in self.old.deferred() {
            if world.tiles.reassigned.contains(record.target) {
                record.target = world.now.body(world.last().member(record.target)).address;
                if !world.now.body(world.now.member(record.target)).is_present() {
                    gone.push(record.target);
                }
            }
            deferred_table.push(record);
            if record.enters {
                marks.around(record.target).eventful |= record.target.bit();
            }
        }
        for &target in self.resends.into_iter().flat_map(|resends| resends.keys()) {
            let address = world.now.body(target).address;
            marks.around(address).eventful |= address.bit();
        }
    }
}
