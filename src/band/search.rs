//! Queries about where entities are now. A band answers for the rows that it owns.

use super::{
    index::Index,
    protocol::{Findings, Site, Stretch},
    store::Bucket,
};
use crate::{
    EntityId, Position,
    grid::{Area, Cell, Extent},
    model::query::Filter,
};

/// Overlapping stretches share their ids. `false` if there are more than `max_ids`.
pub(super) fn stretches(
    index: &Index,
    stretches: &[Stretch],
    max_ids: u64,
    findings: &mut Findings,
) -> bool {
    let mut order: Vec<_> = stretches.iter().map(sort_key).zip(0u32..).collect();
    order.sort_unstable_by_key(|&(key, _)| key);
    findings.stretches.resize(stretches.len(), 0..0);
    // The run of adjacent cells written last: its first cell, and where each starts and the last ends.
    let mut run: Option<(Filter, Cell)> = None;
    let mut cuts: Vec<u32> = Vec::new();
    for (_, place) in order {
        let Stretch { filter, first, cells } = stretches[place as usize];
        let continues = |&(run_filter, start): &(Filter, Cell)| {
            (run_filter, start.row) == (filter, first.row)
                && ((first.column - start.column) as usize) < cuts.len()
        };
        let (_, start) = run.filter(continues).unwrap_or_else(|| {
            cuts.clear();
            cuts.push(findings.ids.len() as u32);
            *run.insert((filter, first))
        });
        let offset = (first.column - start.column) as usize;
        while cuts.len() <= offset + cells as usize {
            let cell = Cell { column: start.column + cuts.len() as u32 - 1, ..start };
            if let Some(bucket) = index.store.atlas.get(Site { space: filter.space, cell }) {
                list_members(index, index.store.bucket(bucket), filter, &mut findings.ids);
            }
            cuts.push(findings.ids.len() as u32);
        }
        findings.stretches[place as usize] = cuts[offset]..cuts[offset + cells as usize];
        if findings.ids.len() as u64 > max_ids {
            return false;
        }
    }
    true
}

/// Sorts by filter, row and column.
fn sort_key(&Stretch { filter, first, .. }: &Stretch) -> u128 {
    let layers = filter.layers.map_or(1 << 32, u128::from);
    (layers << 32 | u128::from(filter.space)) << 48
        | u128::from(first.row) << 24
        | u128::from(first.column)
}

fn list_members(index: &Index, bucket: &Bucket, filter: Filter, ids: &mut Vec<EntityId>) {
    let all = &index.store.ids;
    match filter.layers {
        None => ids.extend_from_slice(&all[bucket.members()]),
        Some(_) => ids.extend(
            bucket
                .members()
                .filter(|&member| passes(index, member, filter))
                .map(|member| all[member]),
        ),
    }
}

#[inline]
fn passes(index: &Index, member: usize, filter: Filter) -> bool {
    filter.layers.is_none_or(|layers| index.profile_at(member).layers & layers != 0)
}

fn owned_area(index: &Index, space: u32, extent: Extent) -> Area {
    let area = index.rules.grid.covering(extent, index.rules.view.cell_margin);
    area.within_rows(&index.territory.owned_in(space))
}

/// Shows `found` every member that passes `filter` and can be in `extent`.
pub(super) fn within(
    index: &Index,
    filter: Filter,
    extent: Extent,
    mut found: impl FnMut(EntityId, Position),
) {
    index.visit(filter.space, &owned_area(index, filter.space, extent), |bucket| {
        for member in bucket.members().filter(|&member| passes(index, member, filter)) {
            found(index.store.ids[member], index.store.spots[member].at);
        }
    });
}

/// Searches ever wider circles, starting where the band's rows do, until one holds enough.
pub(super) fn nearest(
    index: &Index,
    filter: Filter,
    centre: Position,
    count: usize,
    findings: &mut Findings,
) {
    let grid = &index.rules.grid;
    let all = grid.whole().within_rows(&index.territory.owned_in(filter.space));
    let corner = |row, column| grid.territory(Cell { row, column }, 0.0);
    let rows = Extent {
        min: corner(all.rows.start, 0).min,
        max: corner(all.rows.end - 1, all.columns.end - 1).max,
    };
    let gap = centre.distance_squared(rows.nearest(centre)).sqrt();
    let mut beyond = grid.shorter_side() / 2.0;
    let mut found: Vec<(f32, EntityId)> = Vec::new();
    while found.len() < count {
        let radius = gap + beyond;
        let extent = Extent::point(centre).grown(radius);
        let is_last = owned_area(index, filter.space, extent) == all;
        found.clear();
        within(index, filter, extent, |id, at| {
            if is_last || at.is_within(radius, centre) {
                found.push((at.distance_squared(centre), id));
            }
        });
        if is_last {
            break;
        }
        beyond *= 2.0;
    }
    if count < found.len() {
        found.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        found.truncate(count);
    }
    findings.distances.extend(found.iter().map(|&(distance, _)| distance));
    findings.ids.extend(found.iter().map(|&(_, id)| id));
}
