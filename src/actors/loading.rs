//! Gives bands their rows. A start, a restore, a crash and a moved border all come down to this.

use super::{
    census::Census,
    world::{STRIDE, World},
};
use crate::{
    Error,
    band::{
        Folds, Held, Holder, Territory,
        protocol::{Site, Slot, Task, Updates},
    },
    bits::Bits,
    grid::{Borders, Rows, hull},
};
use std::{ops::Range, sync::Arc};

/// What a band is to mirror, and what it already does.
struct Load {
    band: usize,
    wanted: Territory,
    had: Territory,
}

impl Load {
    #[inline]
    fn brings(&self, site: Site) -> bool {
        self.wanted.mirrors(site) && !self.had.mirrors(site)
    }

    /// Includes every row that it brings, and the home of every folded space that it brings.
    fn rows(&self) -> impl Iterator<Item = u32> {
        let Self { wanted, had, .. } = self;
        let had_all = |row: &u32| {
            wanted.folds == had.folds
                && had.mirrored.contains(row)
                && (had.owned.contains(row) || !wanted.owned.contains(row))
        };
        wanted.mirrored.clone().filter(move |row| !had_all(row))
    }
}

impl World {
    /// Replaces bands with new ones that know all that the old ones should have.
    pub async fn rebuild(&mut self, bands: Range<usize>) -> Result<(), Error> {
        let outlook = Arc::new(self.directory.outlook());
        let mut loads = Vec::new();
        for band in bands {
            self.crew.replace(band).await?;
            let territory = self.router.territories[band].clone();
            loads.push(Load { band, wanted: territory.clone(), had: Territory::default() });
            self.router.outboxes[band] = Updates {
                profiles: self.directory.profiles.all().collect(),
                outlook: Some(outlook.clone()),
                follows: self
                    .directory
                    .follows
                    .lists()
                    .iter()
                    .map(|(&slot, list)| (slot, list.clone()))
                    .collect(),
                held: self.held_where(|holder| {
                    holder.is_owned_by(&territory)
                        || self.is_visitor(holder.slot)
                        || self
                            .directory
                            .site_of(holder.slot)
                            .is_some_and(|site| self.router.owner(site) == band)
                }),
                territory: Some(territory),
                ..Updates::default()
            };
            self.post(band, self.vector_path.map_or(Task::None, Task::UseVectorPath)).await;
        }
        self.load(&loads).await;
        Ok(())
    }

    fn held_where(&self, is_wanted: impl Fn(Holder) -> bool) -> Held {
        let mut wanted = Held::default();
        for (holder, targets) in self.held.iter().flat_map(|held| held.iter()) {
            if is_wanted(holder) {
                wanted.push(holder, targets);
            }
        }
        wanted
    }

    /// Passes the held pairs of watchers that jumped into another band's rows on to that band, and
    /// those of visitors to all.
    pub fn hand_over_held(&mut self) {
        if self.held.iter().all(|held| held.is_empty()) {
            return;
        }
        let Self { directory, router, visitors, .. } = self;
        let mut crossers = Bits::default();
        visitors.iter().for_each(|&slot| _ = crossers.insert(slot));
        for pending in &directory.pending {
            let owners = [pending.old, directory.table.state(pending.slot)]
                .map(|state| state.map(|state| router.owner(directory.site(&state))));
            if matches!(owners, [Some(old), Some(new)] if old != new) {
                crossers.insert(pending.slot);
            }
        }
        for (holder, targets) in self.held.iter().flat_map(|held| held.of_any(&crossers)) {
            let owner = directory.site_of(holder.slot).map(|site| router.owner(site));
            for band in router
                .bands()
                .filter(|&band| owner == Some(band) || visitors.contains(&holder.slot))
            {
                router.outboxes[band].held.push(holder, targets);
            }
        }
    }

    /// Each band's own rows, and around them as many as its watchers see into. Unless it may
    /// `shrink`, a band keeps the rows it has.
    pub fn territories_needed(&self, shrink: bool) -> Vec<Territory> {
        let (directory, router) = (&self.directory, &self.router);
        let last = directory.rules.grid.cells_y();
        let widened =
            |rows: &Rows, by: u32| rows.start.saturating_sub(by)..(rows.end + by).min(last);
        let territory = |band| {
            let (owned, had) = (router.borders.rows(band), &router.territories[band].mirrored);
            let mirrored = widened(&owned, directory.profiles.common_reach().max(1));
            Territory {
                mirrored: if shrink || had.is_empty() { mirrored } else { hull(&mirrored, had) },
                owned,
                folds: router.folds.clone(),
            }
        };
        let mut territories: Vec<_> = router.bands().map(territory).collect();
        let residents = directory.far.iter().filter(|&slot| !self.is_visitor(slot));
        for record in residents.map(|slot| directory.record(slot)) {
            for state in record
                .states()
                .filter(|state| router.folds.home(directory.site(state).space).is_none())
            {
                let (row, reach) = (state.cell.row, directory.profile(state).reach);
                let mirrored = &mut territories[router.borders.owner(row)].mirrored;
                *mirrored = hull(mirrored, &widened(&(row..row + 1), reach));
            }
        }
        territories
    }

    /// Brings the bands' rows in line with the borders and the far watchers. They may `shrink` only
    /// straight after a commit.
    pub async fn adjust_territories(&mut self, shrink: bool) {
        let territories = self.territories_needed(shrink);
        if territories == self.router.territories {
            return;
        }
        let mut loads = Vec::new();
        for (band, territory) in territories.iter().enumerate() {
            let had = self.router.territories[band].clone();
            if *territory != had {
                loads.push(Load { band, wanted: territory.clone(), had });
                // A jump that still waits there may be stale, if it leads to a row that the band lacked.
                self.post_jumps(band).await;
                self.router.outboxes[band].territory = Some(territory.clone());
                self.post(band, Task::None).await;
            }
        }
        self.router.assign(territories, &self.directory);
        self.load(&loads).await;
    }

    /// Moves the borders, or folds other spaces. Only straight after a commit.
    pub async fn redeal(&mut self, borders: Option<Borders>, folds: Folds) {
        if let Some(borders) = borders {
            tracing::debug!(first_rows = ?borders.inner(), "band borders moved");
            self.metrics.border_moves.increment(1);
            self.router.borders = borders;
            self.census.recount_bands(&self.router);
        }
        self.set_folds(folds);
        let router = &mut self.router;
        for (holder, targets) in self.held.iter().flat_map(|held| held.iter()) {
            let band = router.owners(holder.space, holder.row..holder.row + 1).start;
            if !holder.is_owned_by(&router.territories[band]) {
                router.outboxes[band].held.push(holder, targets);
            }
        }
        self.adjust_territories(true).await;
    }

    pub fn set_folds(&mut self, folds: Folds) {
        if folds != self.router.folds {
            tracing::debug!(?folds, "other spaces are cut by rows");
            self.router.folds = folds;
            self.census = Census::new(&self.directory, &self.router);
        }
    }

    /// One pass over the table serves all the loads.
    async fn load(&mut self, loads: &[Load]) {
        let mut rows = Bits::default();
        let mut any_rows = false;
        loads.iter().flat_map(Load::rows).for_each(|row| any_rows |= rows.insert(row));
        if !any_rows {
            return;
        }
        self.survey.is_current = false;
        let slots = self.directory.table.rows().len();
        for first in (0..slots).step_by(STRIDE) {
            for slot in first as Slot..slots.min(first + STRIDE) as Slot {
                if let Some(site) = self.directory.site_of(slot)
                    && rows.contains(self.router.folds.row_of(site))
                    && self.directory.jump_number(slot).is_none()
                {
                    for load in loads.iter().filter(|load| load.brings(site)) {
                        self.router.outboxes[load.band].stayers.push(self.directory.record(slot));
                    }
                }
            }
            self.post_full().await;
        }
        for number in 0..self.directory.pending.len() as u32 {
            let jump = self.directory.jump(number);
            for load in loads.iter().filter(|load| {
                jump.record.states().any(|state| load.brings(self.directory.site(state)))
            }) {
                self.router.outboxes[load.band].jumps.push(jump);
            }
            if (number as usize).is_multiple_of(STRIDE) {
                self.post_full().await;
            }
        }
        for load in loads {
            self.post(load.band, Task::None).await;
        }
    }
}
