//! Whole-world answers: the picture, the dump and the figures.

use super::world::World;
use crate::{
    BandStats, CellDump, Error, Query, Stats, Tick, WorldDump,
    band::protocol::Slot,
    model::{
        events::{Draft, Events},
        tick::TickData,
    },
};
use std::{sync::Arc, time::Duration};

impl World {
    pub async fn picture(&mut self) -> Result<Tick, Error> {
        let directory = &self.directory;
        let mut picture =
            TickData { number: self.tick, parts: vec![Events::default()], ..TickData::default() };
        let mut watchers = Vec::new();
        for record in (0..directory.table.rows().len() as Slot).map(|slot| directory.record(slot)) {
            if record.old.is_some_and(|old| directory.profile(&old).properties.watches()) {
                watchers.push(record.id);
            }
            if self.wakers.of(record.slot) > 0 {
                picture.watched.push(record.id);
            }
        }
        let (limit, mut draft) = (self.config.engine.max_events_per_tick, Draft::default());
        for watchers in watchers.chunks(4096) {
            let queries: Vec<_> = watchers.iter().copied().map(Query::visible_to).collect();
            for (&watcher, seen) in
                watchers.iter().zip(self.answer(&queries).await?.iter().flatten())
            {
                draft.clear();
                draft.entered.ids.extend(seen.iter());
                picture.push(watcher, false, &draft);
            }
            if picture.counts.total() > limit {
                return Err(Error::AnswerTooLarge { limit });
            }
        }
        Ok(Tick(Arc::new(picture)))
    }

    pub fn dump(&self) -> WorldDump {
        let (directory, grid) = (&self.directory, &self.directory.rules.grid);
        let rows = (0..).zip(directory.table.rows());
        let mut members: Vec<_> = rows
            .filter_map(|(slot, row)| Some((directory.site(&directory.table.state(slot)?), row.id)))
            .collect();
        members.sort_unstable();
        let cells = members.chunk_by(|a, b| a.0 == b.0).map(|members| {
            let site = members[0].0;
            let members = members.iter().map(|&(_, id)| id).collect();
            CellDump {
                gid: grid.gid(site.cell),
                space: site.space,
                bounds: grid.bounds_of(site.cell),
                members,
            }
        });
        let bands = self.router.bands().map(|band| self.router.borders.rows(band)).collect();
        WorldDump { grid: grid.clone(), bands, cells: cells.collect() }
    }

    pub fn stats(&self, coordinator_busy: Duration) -> Stats {
        let band = |band| BandStats {
            rows: self.router.borders.rows(band),
            entities: self.census.of_band(band),
            busy: self.crew.busy(band),
            host: self.crew.host(band).map(String::from),
        };
        Stats {
            tick: self.tick,
            entities: self.directory.table.len(),
            band_restarts: self.restarts,
            coordinator_busy,
            bands: self.router.bands().map(band).collect(),
        }
    }
}
