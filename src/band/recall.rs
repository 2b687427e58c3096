//! Queries about who saw whom at the last tick, and about whose positions decide that.

use super::{
    beacons::{Cover, area_of},
    index::Index,
    ledger::{self, Ledger},
    profile::{Body, Circle},
    protocol::{Halves, Jump, Record, Side, State, TickOrder},
    store::Bucket,
    sweep::Scratch,
    watcher::Watcher,
};
use crate::{EntityId, grid::EVERY_ROW};
use fearless_simd::Level;

/// What a watcher saw is what it would leave if it were removed.
pub(super) fn visible_to(
    index: &Index,
    level: Level,
    scratch: &mut Scratch,
    record: &Record,
    is_visitor: bool,
    ids: &mut Vec<EntityId>,
) {
    let removal = Jump { record: Record { new: None, ..*record }, number: 0, halves: Halves::Net };
    let Some(watcher) = Watcher::jumper(index, &removal, Side::Old) else { return };
    let order = TickOrder::default();
    let owned = index.territory.owned_in(watcher.here.profile.space);
    scratch.books.draft.clear();
    let mut ledger = Ledger::open(index, &order, &watcher, &mut scratch.books);
    scratch.lanes.gather(index, None, &[watcher], if is_visitor { &owned } else { &EVERY_ROW });
    scratch.lanes.show(level, index, &watcher, &mut ledger);
    ledger.close_part();
    ids.extend_from_slice(&scratch.books.draft.left);
}

/// The band's own watchers that saw a target, other than by following it.
pub(super) fn watchers_of(index: &Index, record: &Record, ids: &mut Vec<EntityId>) {
    let Some(target) = index.body_on(record, Side::Old) else { return };
    let space = target.profile.space;
    let owned = &index.territory.owned_in(space);
    let mut ask = |bucket: &Bucket| {
        let stayers = bucket.stayers().filter(|&member| index.profile_at(member).watches);
        let stayers = stayers.map(|member| Watcher::stayer(index, bucket, member));
        let ghosts =
            index.ghosts(bucket).filter_map(|jump| Watcher::jumper(index, jump, Side::Old));
        stayers.chain(ghosts).filter(|watcher| watcher.slot != record.slot).for_each(|watcher| {
            let is_held = || index.held.of(watcher.slot).contains(&record.slot);
            if watcher.on(Side::Old).is_some_and(|body| ledger::saw(body, &target, is_held)) {
                ids.push(watcher.id);
            }
        });
    };
    let common = index.rules.grid.around(target.cell, index.outlook.reach);
    let area =
        common.hull(&area_of(target.at, &target.profile.beacon, &index.rules)).within_rows(owned);
    index.visit(space, &area, &mut ask);
    let far = &index.outlook.far;
    let in_space = far[far.partition_point(|site| site.space < space)..]
        .iter()
        .take_while(|site| site.space == space);
    let elsewhere =
        in_space.filter(|site| owned.contains(&site.cell.row) && !area.contains(site.cell));
    elsewhere
        .filter_map(|&site| index.store.atlas.get(site))
        .for_each(|bucket| ask(index.store.bucket(bucket)));
}

/// The stayers of the owned cells that an entity's radius or beacon can cut through, if it strays by
/// `slack`. Anywhere else, any position in the cell gives the same answer.
pub(super) fn rim(index: &Index, state: &State, slack: f32, slots: &mut Vec<u64>) {
    let (rules, Body { at, profile, .. }) = (&index.rules, index.body(state));
    for circle in [profile.view, profile.beacon].into_iter().filter(Circle::is_bounded) {
        let circle = &circle.blurred(slack);
        let area = area_of(at, circle, rules).within_rows(&index.territory.owned_in(profile.space));
        index.visit(profile.space, &area, |bucket| {
            let territory = rules.grid.territory(bucket.site.cell, rules.view.cell_margin);
            if Cover::of(&territory, at, circle) == Cover::Part {
                let tags = &index.store.tags[bucket.stayers()];
                slots.extend(tags.iter().map(|tag| u64::from(tag.slot)));
            }
        });
    }
}
