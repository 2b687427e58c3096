//! A band's part of a tick: it finds the watchers that may have a change, and visits each.

use super::{
    neighbourhood::{Neighbourhood, Viewer, concerns_readers},
    output::Output,
    protocol::{Bounds, Report, Spares},
    visit,
};
use crate::{
    collections::Bits,
    geometry::Cell,
    index::{CellMap, Key, TileIndexes},
    sight::Source,
    world::{Body, Flags, Role, Slot, Tile, TileId, World},
};
use fearless_simd::Level;
use std::{mem, ops::Range};

/// All that a band reads.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub world: &'a World,
    pub cells: CellMap<'a>,
    pub level: Level,
    pub band: usize,
}

/// The memory that a band keeps from tick to tick.
#[derive(Default)]
pub(super) struct Workspace {
    pub visit: visit::Workspace,
    pub cohort: super::cohorts::Workspace,
    pub near: Neighbourhood,
    tiles: Vec<TileId>,
    viewers: Vec<Viewer>,
    /// The watchers that have had their visit in this tick.
    pub visited: Bits,
}

pub(super) struct Round<'a> {
    pub scene: Scene<'a>,
    pub world: &'a World,
    pub indexes: &'a mut TileIndexes,
    pub work: &'a mut Workspace,
    own_keys: Range<Key>,
}

impl<'a> Round<'a> {
    pub fn new(scene: Scene<'a>, indexes: &'a mut TileIndexes, work: &'a mut Workspace) -> Self {
        work.visit.rosters.clear();
        work.visited.clear();
        Self {
            scene,
            world: scene.world,
            indexes,
            work,
            own_keys: scene.cells.layout.keys(scene.band),
        }
    }

    pub fn tick(mut self, bounds: Bounds, spares: Spares) -> Report {
        let mut out = Output::new(self.world.columns(), bounds, spares);
        if !self.own_keys.is_empty() {
            self.visit_the_disturbed(&mut out);
            self.visit_the_concerned(&mut out);
            self.tell_cohorts(&mut out);
        }
        out.finish()
    }

    /// Goes through the band's tiles, and visits the watchers near which something has happened.
    fn visit_the_disturbed(&mut self, out: &mut Output) {
        let (world, agenda) = (self.world, &self.world.agenda);
        if world.news.active.iter().next().is_none()
            && agenda.signals.is_empty()
            && agenda.relinked_rooms.is_empty()
        {
            return;
        }
        let mut viewers = mem::take(&mut self.work.viewers);
        let widest_cell_view = world.widest_cell_view();
        for space in world.tiles.spaces() {
            let has_beacon_news = self.has_beacon_news(space);
            let mut tiles = mem::take(&mut self.work.tiles);
            tiles.clear();
            let has_readers_work = widest_cell_view.is_some()
                && (world.tiles.has_specials(space) || !agenda.signals.is_empty());
            if has_readers_work || world.has_listers() {
                world.tiles.search(space, |tile| self.may_own(tile), |tile| tiles.push(tile));
            }
            for &id in &tiles {
                let tile = &world.tiles[id];
                let has_specials_near =
                    || widest_cell_view.is_some_and(|cells| self.has_specials_near(tile, cells));
                if tile.listers == 0 && !(has_readers_work && has_specials_near())
                    || out.is_hopeless()
                {
                    continue;
                }
                viewers.clear();
                let index = self.indexes.renew(world, id);
                let mut sum = 0;
                index.for_each(index.watchers, |slot| sum ^= world.now.properties(slot).sees);
                std::hint::black_box(sum);
                index.for_each(index.watchers, |slot| {
                    if self.own_keys.contains(&self.scene.key_of(world.now.body(slot))) {
                        viewers.push(Viewer {
                            slot,
                            region: world.now.view_region(slot, world.rules()),
                        });
                    }
                });
                if !viewers.is_empty() {
                    self.work.near.find(world, &viewers);
                }
                viewers.retain(|viewer| self.is_disturbed(viewer, has_beacon_news));
                fetch_sights(world, &viewers);
                viewers.iter().for_each(|viewer| self.visit(viewer.slot, out));
            }
            self.work.tiles = tiles;
        }
        self.work.viewers = viewers;
    }

    /// Whether the band may own an entity in a tile.
    fn may_own(&self, tile: &Tile) -> bool {
        let (grid, layout) = (self.scene.cells.grid, self.scene.cells.layout);
        if layout.bands() == 1 {
            return true;
        }
        let area = grid.covering(&tile.region, self.world.rules().view.cell_margin);
        let first = grid.gid(Cell { row: area.rows.start, column: area.columns.start });
        let last = grid.gid(Cell { row: area.rows.end - 1, column: area.columns.end - 1 });
        layout.strip_key(tile.space, first, grid) < self.own_keys.end
            && layout.key(tile.space, last) >= self.own_keys.start
    }

    /// Whether a view of so many cells could reach a special target or a signal from a tile.
    fn has_specials_near(&self, tile: &Tile, cells: u32) -> bool {
        let grid = self.scene.cells.grid;
        let reach = tile
            .region
            .at_every_height()
            .grown((cells + 2) as f32 * grid.cell_width().max(grid.cell_height()));
        let mut has_any = false;
        let is_wanted = |other: &Tile| {
            (other.specials > 0 || other.pad > 0.0) && other.region.is_near(&reach, other.pad)
        };
        self.world.tiles.search(tile.space, is_wanted, |_| has_any = true);
        has_any
    }

    /// Whether anything has happened to the beacons for the whole world in a space.
    pub fn has_beacon_news(&mut self, space: u32) -> bool {
        let world = self.world;
        [&world.now, world.last()]
            .iter()
            .any(|state| state.links.world_beacons.get(space).is_some())
            && self.work.visit.rosters.get(world, Source::Beacons(space), u32::MAX).is_eventful
    }

    #[inline]
    fn is_disturbed(&mut self, viewer: &Viewer, has_beacon_news: bool) -> bool {
        let (world, near, body) =
            (self.world, &mut self.work.near, self.world.now.body(viewer.slot));
        let rooms = &world.agenda.relinked_rooms;
        let has_new_links = || {
            !rooms.is_empty()
                && rooms.contains(&[body.space, world.now.properties(viewer.slot).room])
        };
        let is_in_earshot =
            |&place: &u32| world.news.orders.signals[place as usize].reaches(body, world.rules());
        if body.has(Flags::LISTS_VIEW) {
            world.news.active.contains(viewer.slot)
                || has_beacon_news
                || near.disturbs_lister(world, viewer)
                || has_new_links()
                || near.signals.iter().any(is_in_earshot)
        } else {
            near.disturbs_reader(world, self.indexes, viewer)
                || near.has_specials && has_new_links()
                || near.signals.iter().any(is_in_earshot)
        }
    }

    /// Visits the other watchers that may have a change: for a command about them, for a target
    /// that is far away, or for something that waits.
    fn visit_the_concerned(&mut self, out: &mut Output) {
        for slot in self.world.agenda.to_check.iter() {
            if !self.work.visited.contains(slot)
                && self.owns(slot)
                && !out.is_hopeless()
                && self.is_concerned(slot)
            {
                self.visit_alone(slot, out);
            }
        }
    }

    pub fn owns(&self, slot: Slot) -> bool {
        self.own_keys.contains(&self.scene.key_of(self.world.latest_body(slot)))
    }

    fn is_concerned(&mut self, slot: Slot) -> bool {
        let (world, now, body) = (self.world, &self.world.now, self.world.now.body(slot));
        if body.has(Flags::CHANGED) {
            let is_left_to_successor = !body.is_present() && world.has_successor(slot);
            return !is_left_to_successor && !self.is_left_to_the_cells(slot);
        }
        if world.restless.contains(slot) || world.is_named(slot) {
            return true;
        }
        if !body.has(Flags::WATCHES) || body.has(Flags::CHANGED_CELL) {
            return body.has(Flags::WATCHES);
        }
        let has_moved = world.news.active.contains(slot);
        let concerns = |target| match body.has(Flags::READS_CELLS) {
            true => concerns_readers(world, target, has_moved),
            false => world.news.active.contains(target),
        };
        if world.far.contains(slot)
            && world.past.sight(slot).stored.iter().any(|&target| concerns(target))
        {
            return true;
        }
        let is_eventful =
            |target| world.news.active.contains(target) && now.body(target).has(Flags::EVENTFUL);
        now.links.follows.forward.of(slot).any(is_eventful)
            || now.links.groups(Role::Sees).of(slot).any(|group| {
                match [now, world.last()].map(|state| Source::of_group(state, group)) {
                    [None, None] => now.links.members(Role::Seen).of(group).any(is_eventful),
                    [Some(source), Some(_)] => {
                        self.work
                            .visit
                            .rosters
                            .get(world, source, now.properties(slot).sees)
                            .is_eventful
                    }
                    _ => true,
                }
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
            && !(world.far.contains(slot)
                || world.personal.contains(slot)
                || world.is_related(slot)
                || world.is_named(slot))
            && !(world.agenda.relinked.contains(&slot)
                || world.news.orders.refreshed.contains(&slot))
    }

    /// Visits a watcher whose neighbourhood has yet to be found.
    pub fn visit_alone(&mut self, slot: Slot, out: &mut Output) {
        self.find_neighbourhood(slot);
        self.visit(slot, out);
    }

    pub fn find_neighbourhood(&mut self, slot: Slot) {
        let world = self.world;
        if world.now.body(slot).has(Flags::WATCHES) {
            self.work.near.find(
                world,
                &[Viewer { slot, region: world.now.view_region(slot, world.rules()) }],
            );
            self.work.near.open(world, self.indexes);
        }
    }

    #[inline]
    fn visit(&mut self, slot: Slot, out: &mut Output) {
        let world = self.world;
        if world.now.body(slot).has(Flags::WATCHES) {
            self.work.near.open(world, self.indexes);
        }
        self.work.visited.insert(slot);
        let Workspace { visit, near, .. } = self.work;
        let work = visit::tell(self.scene, slot, near, self.indexes, visit, out);
        out.end_change(self.scene.key_of(world.latest_body(slot)), work);
    }
}

/// Reads what these watchers' visits will, which lies all over memory. Here the waits for it overlap,
/// where each visit would wait alone.
fn fetch_sights(world: &World, viewers: &[Viewer]) {
    let mut sum = 0;
    for viewer in viewers {
        sum ^= world.past.sight(viewer.slot).stored.len() as u64 ^ world.now.id(viewer.slot);
    }
    for viewer in viewers {
        let stored = &world.past.sight(viewer.slot).stored;
        sum ^= u64::from(
            stored.iter().step_by(16).chain(stored.last()).fold(0, |sum, slot| sum ^ slot),
        );
    }
    for viewer in viewers.iter().filter(|viewer| world.is_related(viewer.slot)) {
        for &target in world
            .now
            .links
            .follows
            .forward
            .get(viewer.slot)
            .and_then(|all| all.as_slice())
            .unwrap_or(&[])
            .iter()
            .take(8)
        {
            sum ^=
                u64::from(world.now.body(target).layers ^ world.tiles.addresses[target as usize])
                    ^ world.now.id(target);
        }
    }
    std::hint::black_box(sum);
}

impl Scene<'_> {
    #[inline(always)]
    pub fn key_of(&self, body: &Body) -> Key {
        self.cells.layout.key_of(body, self.cells.grid)
    }
}
