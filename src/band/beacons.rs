//! Picks the beacons that can matter to a cell, so that the rest cost it nothing.

use super::{
    index::Index,
    profile::{Body, Circle, Profile},
    protocol::{COMMON_REACH, Motion, Outlook, Record, Site},
    store::Spot,
};
use crate::{
    Position,
    buffers::Map,
    grid::{Area, Extent, hull},
    model::rules::Rules,
};
use std::ops::Range;

/// The places of each space's beacons in the outlook's list.
#[derive(Default)]
pub(super) struct Beacons(Map<u32, Vec<u32>>);

impl Beacons {
    pub fn new(beacons: &[Record], profiles: &[Profile]) -> Self {
        let mut by_space = Map::<_, Vec<_>>::default();
        for (index, beacon) in (0..).zip(beacons) {
            for state in beacon.states() {
                let list = by_space.entry(profiles[state.profile as usize].space).or_default();
                if list.last() != Some(&index) {
                    list.push(index);
                }
            }
        }
        Self(by_space)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Calls `mark` for each area in which a beacon can be news.
    pub fn areas_of_change(
        outlook: &Outlook,
        profiles: &[Profile],
        rules: &Rules,
        mut mark: impl FnMut(u32, Area),
    ) {
        // A beacon that made a watcher's limit from inside its own margin is seen as a beacon one
        // tick later. That frees its place for another target, though nothing has changed.
        let may_free_a_place = outlook.has_limits && rules.view.radius_margin > 0.0;
        for beacon in &outlook.beacons {
            let same_profile =
                beacon.old.map(|old| old.profile) == beacon.new.map(|new| new.profile);
            for body in beacon.states().map(|state| Body::new(state, profiles)) {
                let place_matters = body.profile.beacon.is_bounded() || rules.view.report_moves;
                let is_restless = may_free_a_place && body.profile.beacon.is_bounded();
                if is_restless || !same_profile || place_matters && beacon.old != beacon.new {
                    mark(body.profile.space, area_of(body.at, &body.profile.beacon, rules));
                }
            }
        }
    }
}

/// The cells whose members can be within `circle` of `centre`.
pub(super) fn area_of(centre: Position, circle: &Circle, rules: &Rules) -> Area {
    rules.grid.covering(Extent::point(centre).grown(circle.extent), rules.view.cell_margin)
}

/// How a circle lies over a cell's territory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cover {
    None,
    Part,
    All,
}

impl Cover {
    #[inline]
    pub fn of(territory: &Extent, centre: Position, circle: &Circle) -> Self {
        if centre.distance_squared(territory.nearest(centre)) > circle.outer {
            Self::None
        } else if centre.distance_squared(territory.farthest(centre)) <= circle.inner {
            Self::All
        } else {
            Self::Part
        }
    }
}

/// A beacon that reaches a row of cells.
struct Candidate<'a> {
    record: &'a Record,
    columns: Range<u32>,
    /// Whether every cell of the row is wholly inside it.
    covers_row: bool,
}

/// A beacon near a cell, as far as it takes to dismiss it for one watcher.
struct Glow {
    spot: Spot,
    circle: Circle,
    /// Whether it has come, gone or changed.
    is_new: bool,
    /// Whether a view from the cell can hold it.
    is_in_reach: bool,
}

/// The beacons around the cell that a tick is at. Cells come row by row, so most beacons are
/// dismissed once for a row.
#[derive(Default)]
pub(super) struct NearBeacons<'a> {
    row: Option<(u32, u32)>,
    of_row: Vec<Candidate<'a>>,
    /// The first column of the row for which the lists below may be wrong.
    stale_from: u32,
    /// Those that a watcher in the cell can see or have seen.
    pub seen: Vec<&'a Record>,
    /// In step with `seen`.
    glows: Vec<Glow>,
    /// Those of them that can be news to a stayer.
    pub unsteady: Vec<&'a Record>,
    /// Whether some of those don't cover the whole cell at both ticks, or have changed.
    pub is_uneven: bool,
}

impl<'a> NearBeacons<'a> {
    #[inline(always)]
    pub fn move_to(&mut self, index: &'a Index, site: Site) {
        let still_holds = || {
            self.row == Some((site.space, site.cell.row))
                && site.cell.column < self.stale_from
                && index.outlook.far.binary_search(&site).is_err()
        };
        if !index.beacons.is_empty() && !still_holds() {
            self.select(index, site);
        }
    }

    /// A guess at whether a beacon's rim runs through a cell that is soon to come.
    #[inline(always)]
    pub fn may_cut(&self, site: Site) -> bool {
        !self.of_row.is_empty() && site.cell.column >= self.stale_from
    }

    #[inline(never)]
    fn select(&mut self, index: &'a Index, site: Site) {
        let is_far = index.outlook.far.binary_search(&site).is_ok();
        let reach = if is_far { index.rules.widest_reach() } else { COMMON_REACH };
        if is_far || self.row != Some((site.space, site.cell.row)) {
            self.row = (!is_far).then_some((site.space, site.cell.row));
            self.select_row(index, site, reach);
        }
        if site.cell.column >= self.stale_from {
            self.select_cell(index, site, reach);
        }
    }

    /// Whether any can be news to a watcher that went from `was` to `at` and has a [`Shortcut`].
    ///
    /// [`Shortcut`]: super::profile::Shortcut
    #[inline]
    pub fn concern(&self, watcher: Spot) -> bool {
        self.glows.iter().any(|&Glow { spot, circle, is_new, is_in_reach }| {
            let old = watcher.was.distance_squared(spot.was);
            let new = watcher.at.distance_squared(spot.at);
            let is_near = is_in_reach | (old <= circle.outer) | (new <= circle.outer);
            is_new | is_near & !((old <= circle.inner) & (new <= circle.inner))
        })
    }

    fn select_row(&mut self, index: &'a Index, site: Site, reach: u32) {
        let rules = &index.rules;
        let territory = rules.grid.territory(site.cell, rules.view.cell_margin);
        let row = Extent {
            min: Position::new(f32::NEG_INFINITY, territory.min.y),
            max: Position::new(f32::INFINITY, territory.max.y),
        };
        let cover = |body: &Body| Cover::of(&row, body.at, &body.profile.beacon);
        let reaches_row = |body: &Body| {
            body.cell.row.abs_diff(site.cell.row) <= reach || cover(body) != Cover::None
        };
        let columns = |body: Body| {
            let lit = area_of(body.at, &body.profile.beacon, rules).columns;
            hull(&lit, &rules.grid.around(body.cell, reach).columns)
        };
        let candidate = |&place: &u32| {
            let record = &index.outlook.beacons[place as usize];
            let bodies = || bodies_in(index, record, site.space);
            let columns = bodies().filter(reaches_row).map(columns).reduce(|a, b| hull(&a, &b))?;
            let covers_row = bodies().all(|body| cover(&body) == Cover::All);
            Some(Candidate { record, columns, covers_row })
        };
        self.of_row.clear();
        self.of_row
            .extend(index.beacons.0.get(&site.space).into_iter().flatten().filter_map(candidate));
        self.stale_from = 0;
    }

    fn select_cell(&mut self, index: &'a Index, site: Site, reach: u32) {
        let (rules, column) = (&index.rules, site.cell.column);
        let territory = rules.grid.territory(site.cell, rules.view.cell_margin);
        self.seen.clear();
        self.glows.clear();
        self.unsteady.clear();
        (self.stale_from, self.is_uneven) = (u32::MAX, false);
        for &Candidate { record, ref columns, covers_row } in &self.of_row {
            if column < columns.end && !covers_row {
                self.stale_from = self.stale_from.min(columns.start);
            }
            if !columns.contains(&column) {
                continue;
            }
            let (mut circle, mut is_in_reach) = (Circle::NONE, covers_row);
            let (mut touches, mut covers) = (false, true);
            for body in bodies_in(index, record, site.space) {
                circle = body.profile.beacon;
                let cover = Cover::of(&territory, body.at, &circle);
                is_in_reach |= body.cell.steps_to(site.cell) <= reach;
                touches |= cover != Cover::None;
                covers &= cover == Cover::All;
            }
            if is_in_reach || touches {
                let is_new = record.old.map(|old| old.profile) != record.new.map(|new| new.profile);
                let Motion { was, at, .. } = record.motion();
                self.seen.push(record);
                self.glows.push(Glow { spot: Spot { was, at }, circle, is_new, is_in_reach });
                let moves =
                    rules.has_tiers() || rules.view.report_moves && record.old != record.new;
                self.is_uneven |= is_new || !covers;
                if moves || is_new || !covers {
                    self.unsteady.push(record);
                }
            }
        }
    }
}

fn bodies_in<'a>(
    index: &'a Index,
    record: &'a Record,
    space: u32,
) -> impl Iterator<Item = Body<'a>> {
    record.states().map(|state| index.body(state)).filter(move |body| body.profile.space == space)
}
