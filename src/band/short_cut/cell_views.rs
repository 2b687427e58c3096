//! Plain views of cells. A step within a cell changes none, so only the altered entities matter, and
//! the cells that a view has moved over.

use crate::{
    band::{
        bodies::{Bodies, Local},
        scene::{Draft, Scene},
    },
    collections::buffers::{Map, push_if, recycle, recycle_map},
    geometry::{Area, Site},
    sight::{Eye, Spot},
};
use std::ops::Range;

/// An altered entity at one of the two ticks.
struct Passer {
    site: Site,
    local: Local,
    is_new: bool,
    /// At the last tick and now.
    spots: [Spot; 2],
}

/// The altered entities, each at its old place and at its new one.
#[derive(Default)]
pub(in crate::band) struct Passers {
    /// By site.
    sorted: Vec<Passer>,
    /// In step with `sorted`.
    columns: Vec<u32>,
    /// By space and row.
    rows: Map<(u32, u32), Range<u32>>,
}

impl Passers {
    pub fn collect(&mut self, bodies: &Bodies) {
        let Self { sorted, columns, rows } = self;
        recycle(sorted);
        recycle(columns);
        recycle_map(rows);
        bodies.altered().iter().for_each(|local| {
            let spots = [bodies.old_spot(local), bodies[local].spot];
            for (Spot { space, cell, .. }, is_new) in
                spots.into_iter().zip([false, true]).filter(|(spot, _)| spot.is_present())
            {
                sorted.push(Passer { site: Site { space, cell }, local, is_new, spots });
            }
        });
        sorted.sort_unstable_by_key(|passer| passer.site);
        columns.extend(sorted.iter().map(|passer| passer.site.cell.column));
        let mut start = 0;
        for row in sorted
            .chunk_by(|a, b| (a.site.space, a.site.cell.row) == (b.site.space, b.site.cell.row))
        {
            let (Site { space, cell }, end) = (row[0].site, start + row.len() as u32);
            rows.insert((space, cell.row), start..end);
            start = end;
        }
    }

    #[inline(always)]
    fn visit(&self, space: u32, Area { rows, columns }: &Area, mut found: impl FnMut(&Passer)) {
        for run in rows.clone().filter_map(|row| self.rows.get(&(space, row))) {
            let run = run.start as usize..run.end as usize;
            let first =
                run.start + self.columns[run.clone()].partition_point(|&it| it < columns.start);
            let inside = (first..run.end).take_while(|&place| self.columns[place] < columns.end);
            inside.for_each(|place| found(&self.sorted[place]));
        }
    }

    /// Adds the change of a view that stayed in its cell, which is the same for every watcher there
    /// that wasn't altered.
    #[inline]
    pub fn news(&self, eye: &Eye, area: &Area, draft: &mut Draft) {
        self.visit(eye.space, area, |passer| {
            let [before, now] = passer.spots.each_ref().map(|spot| eye.has_in_view(spot, false));
            if before != now && now == passer.is_new {
                (if now { &mut draft.entered } else { &mut draft.left }).push(passer.local);
            }
        });
    }
}

pub(super) fn change(
    scene: &Scene,
    passers: &Passers,
    watcher: Local,
    steps: u32,
    eyes: [Option<&Eye>; 2],
    draft: &mut Draft,
) {
    let (bodies, grid) = (scene.bodies, &scene.rules.grid);
    for (this, list) in [(0, &mut draft.left), (1, &mut draft.entered)] {
        let (Some(eye), other) = (eyes[this], eyes[1 - this]) else { continue };
        let is_news = |here: &Spot, there: &Spot| {
            eye.has_in_view(here, false)
                & !other.is_some_and(|other| other.has_in_view(there, false))
        };
        let area = grid.around(eye.cell, steps);
        passers.visit(eye.space, &area, |&Passer { local, is_new, ref spots, .. }| {
            let is_on_this_side = usize::from(is_new) == this && local != watcher;
            push_if(list, local, is_on_this_side & is_news(&spots[this], &spots[1 - this]));
        });
        let fresh = match other {
            Some(other) => area.beyond(&grid.around(other.cell, steps)),
            None => area,
        };
        scene.cells().visit(eye.space, &fresh, |members| {
            for &target in members {
                let (spot, has_stayed) = (&bodies[target].spot, !bodies.is_altered(target));
                push_if(list, target, has_stayed & (target != watcher) & is_news(spot, spot));
            }
        });
    }
}
