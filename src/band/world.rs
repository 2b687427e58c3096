//! A band's entities, and its indexes of them.

use super::{
    bodies::Bodies,
    cover::Drift,
    families::Families,
    index::{ArrivalIndex, Arrivals, BeaconClasses, BeaconIndex, CellIndex, TileIndex},
    landmarks::Landmarks,
    protocol::{NewCell, Record, TickOrder},
    renumbering::{Local, Renumbering},
    rosters::Rosters,
    scene::Scene,
    short_cut::Passers,
};
use crate::{
    collections::{
        bits::Bits,
        prefetch::{AHEAD, LINE, prefetch_lines},
    },
    geometry::Site,
    model::rules::Rules,
    sight::Tiers,
    table::{Slot, Views},
};

/// An index is dropped once it has gone unused for this many ticks.
const IDLE_TICKS: u32 = 16;

/// Something for each index.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs<T = bool> {
    pub cells: T,
    pub tiles: T,
}

impl Needs {
    pub fn of(views: Views) -> Self {
        Self { cells: views.any_of_cells, tiles: views.usual_radius.is_some() }
    }
}

pub(super) struct World {
    pub rules: Rules,
    pub has_short_cut: bool,
    pub tiers: Tiers,
    pub bodies: Bodies,
    pub families: Families,
    pub landmarks: Landmarks,
    pub rosters: Rosters,
    pub drift: Drift,
    pub tiles: Option<TileIndex>,
    cells: Option<CellIndex>,
    beacon_classes: BeaconClasses,
    arrivals: Arrivals,
    /// The ticks since each was last needed.
    idle: Needs<u32>,
    pub passers: Passers,
    has_passers: bool,
}

impl World {
    pub fn new(rules: Rules, has_short_cut: bool) -> Self {
        let (families, landmarks, rosters, drift, tiles, cells, idle, passers, has_passers) =
            Default::default();
        let tiers = Tiers::new(&rules.view.tiers);
        Self {
            rules,
            has_short_cut,
            tiers,
            bodies: Bodies::new(has_short_cut),
            families,
            landmarks,
            rosters,
            drift,
            tiles,
            cells,
            beacon_classes: BeaconClasses::default(),
            arrivals: Arrivals::default(),
            idle,
            passers,
            has_passers,
        }
    }

    pub fn cross(&mut self, new_cells: &[NewCell]) {
        let site = |bodies: &Bodies, it: &NewCell| {
            Some(Site { space: bodies.detail(bodies.find(it.slot)?).space, cell: it.cell })
        };
        for (index, new_cell) in new_cells.iter().enumerate() {
            self.prefetch(&new_cells[index..], |it| it.slot, site);
            let local = self.bodies.cross(new_cell);
            self.reindex(local);
        }
    }

    /// Shows `note` each record, with its entity's local.
    #[inline]
    pub fn take_in(&mut self, records: &[Record], mut note: impl FnMut(Local, &Record)) {
        for (index, record) in records.iter().enumerate() {
            self.prefetch(&records[index..], |it| it.slot, |_, it| it.new.map(|new| new.site()));
            let local = self.bodies.record(record);
            self.families.note(local, record.kin);
            self.reindex(local);
            note(local, record);
        }
    }

    /// For a loop that comes to this news of entities next. Each step fetches what the next one reads.
    #[inline(always)]
    fn prefetch<T>(
        &self,
        news: &[T],
        slot: impl Fn(&T) -> Slot,
        site: impl Fn(&Bodies, &T) -> Option<Site>,
    ) {
        let bodies = &self.bodies;
        prefetch_lines(news, AHEAD + 8, size_of::<T>().div_ceil(LINE));
        news.get(12).inspect(|it| bodies.prefetch_local(slot(it)));
        if let Some(local) = news.get(9).map(|it| bodies.guess(slot(it))) {
            bodies.prefetch(local);
            bodies.prefetch_old_point(local);
            self.cells.iter().for_each(|cells| cells.prefetch_home(local));
        }
        if let Some(cells) = &self.cells
            && let Some([_, _, _, soon, _, _, later]) = news.first_chunk()
        {
            cells.prefetch_ends(bodies.find(slot(later)), site(bodies, later));
            cells.prefetch_members(bodies.find(slot(soon)), site(bodies, soon));
        }
    }

    #[inline(always)]
    fn reindex(&mut self, local: Local) {
        self.cells.iter_mut().for_each(|cells| cells.update(&self.bodies, local));
        self.has_passers = false;
    }

    /// Brings the indexes up to date, and makes those that are needed.
    pub fn prepare(&mut self, views: Views, needs: Needs) {
        self.beacon_classes.expire();
        self.arrivals.expire();
        let Self { rules, has_short_cut, bodies, cells, tiles, idle, .. } = self;
        bodies.settle(|changed| tiles.iter_mut().for_each(|tiles| tiles.note(changed)));
        if needs.cells {
            idle.cells = 0;
            cells.get_or_insert_with(|| CellIndex::new(bodies));
        }
        if needs.tiles {
            idle.tiles = 0;
            let radius = views.usual_radius.unwrap_or(rules.grid.shorter_side());
            tiles.take_if(|tiles| !tiles.suits(radius));
            tiles
                .get_or_insert_with(|| TileIndex::new(&rules.grid, radius, *has_short_cut, bodies));
        }
        tiles.iter_mut().for_each(|tiles| tiles.catch_up(bodies));
    }

    pub fn collect_passers(&mut self, views: Views) {
        if views.any_of_cells && self.has_short_cut && !self.has_passers {
            self.passers.collect(&self.bodies);
            self.has_passers = true;
        }
    }

    /// Only after [`Self::prepare`] for the same needs.
    pub fn scene<'a>(
        &'a self,
        order: TickOrder,
        needs: Needs,
        recent_movers: &'a Bits,
    ) -> Scene<'a> {
        let Self { rules, has_short_cut, tiers, bodies, families, rosters, drift, .. } = self;
        Scene {
            rules,
            order,
            has_short_cut: *has_short_cut,
            is_calm: false,
            tiers,
            bodies,
            families,
            landmarks: &self.landmarks,
            rosters,
            drift,
            cells: self.cells.as_ref().filter(|_| needs.cells),
            tiles: self.tiles.as_ref().filter(|_| needs.tiles),
            beacons: BeaconIndex {
                grid: &rules.grid,
                bodies,
                farthest: order.views.farthest_beacon,
                classes: &self.beacon_classes,
            },
            arrivals: ArrivalIndex {
                bodies,
                sprinters: &drift.sprinters,
                arrivals: &self.arrivals,
            },
            recent_movers,
            movers: Default::default(),
        }
    }

    pub fn commit(&mut self) {
        let Self { bodies, cells, tiles, idle, .. } = self;
        *idle = Needs { cells: idle.cells.saturating_add(1), tiles: idle.tiles.saturating_add(1) };
        cells.take_if(|_| idle.cells > IDLE_TICKS);
        tiles.take_if(|_| idle.tiles > IDLE_TICKS);
        cells.iter_mut().for_each(|cells| cells.commit(bodies));
        bodies.commit();
        tiles.iter_mut().for_each(|tiles| tiles.commit(bodies));
        self.rosters.commit();
        self.drift.sprinters.clear();
        (self.has_passers, self.families.have_changed) = (false, false);
    }

    /// Only straight after a commit.
    pub fn renumber(&mut self) -> Renumbering {
        let Self { rules, has_short_cut, bodies, families, cells, tiles, .. } = self;
        let min_x = rules.grid.bounds().x.start;
        let numbers = bodies.renumber(|state| {
            let cell = tiles.as_ref().map_or(state.cell, |it| it.tiling().tile_at(state.point.at));
            (Site { space: state.space, cell }, (state.point.at.x - min_x).to_bits())
        });
        families.renumber(bodies, &numbers);
        self.landmarks.renumber(&numbers);
        self.rosters.forget_locals();
        cells.iter_mut().for_each(|cells| *cells = CellIndex::new(bodies));
        if let Some(tiles) = tiles {
            *tiles = TileIndex::new(&rules.grid, tiles.radius(), *has_short_cut, bodies);
            tiles.catch_up(bodies);
        }
        numbers
    }
}
