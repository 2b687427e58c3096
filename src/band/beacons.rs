//! Picks the beacons that can matter to a cell, so that the rest cost it nothing.

use super::{
    index::Index,
    profile::{Body, Circle, Profile},
    protocol::{COMMON_REACH, Outlook, Record, Site},
};
use crate::{
    Position,
    buffers::Map,
    grid::{Area, Extent},
    model::rules::Rules,
};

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

/// The beacons around the cell that a tick is at. Cells come row by row, so most beacons are
/// dismissed once for a row.
#[derive(Default)]
pub(super) struct NearBeacons<'a> {
    row: Option<(u32, u32)>,
    of_row: Vec<&'a Record>,
    /// Those that a watcher in the cell can see or have seen.
    pub seen: Vec<&'a Record>,
    /// Those of them that can be news to a stayer.
    pub unsteady: Vec<&'a Record>,
}

impl<'a> NearBeacons<'a> {
    #[inline]
    pub fn move_to(&mut self, index: &'a Index, site: Site) {
        if !index.beacons.is_empty() {
            self.select(index, site);
        }
    }

    fn select(&mut self, index: &'a Index, site: Site) {
        let rules = &index.rules;
        let territory = rules.grid.territory(site.cell, rules.view.cell_margin);
        let bodies = |beacon: &'a Record| {
            beacon
                .states()
                .map(|state| index.body(state))
                .filter(move |body| body.profile.space == site.space)
        };
        let is_far = index.outlook.far.binary_search(&site).is_ok();
        let reach = if is_far { u32::MAX } else { COMMON_REACH };
        if is_far || self.row != Some((site.space, site.cell.row)) {
            self.row = (!is_far).then_some((site.space, site.cell.row));
            let row = Extent {
                min: Position::new(f32::NEG_INFINITY, territory.min.y),
                max: Position::new(f32::INFINITY, territory.max.y),
            };
            let reaches_row = |body: Body| {
                body.cell.row.abs_diff(site.cell.row) <= reach
                    || Cover::of(&row, body.at, &body.profile.beacon) != Cover::None
            };
            let in_space = index.beacons.0.get(&site.space).into_iter().flatten();
            let in_space = in_space.map(|&beacon| &index.outlook.beacons[beacon as usize]);
            self.of_row.clear();
            self.of_row.extend(in_space.filter(|beacon| bodies(beacon).any(reaches_row)));
        }
        self.seen.clear();
        self.unsteady.clear();
        let cover = |body: Body| Cover::of(&territory, body.at, &body.profile.beacon);
        for &beacon in &self.of_row {
            if bodies(beacon)
                .any(|body| body.cell.steps_to(site.cell) <= reach || cover(body) != Cover::None)
            {
                self.seen.push(beacon);
                let same_profile =
                    beacon.old.map(|old| old.profile) == beacon.new.map(|new| new.profile);
                let moves =
                    rules.has_tiers() || rules.view.report_moves && beacon.old != beacon.new;
                if moves || !same_profile || bodies(beacon).any(|body| cover(body) != Cover::All) {
                    self.unsteady.push(beacon);
                }
            }
        }
    }
}
