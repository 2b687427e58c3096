//! Which band has which rows, and what waits to be sent to each.

use super::directory::Listener;
use crate::{
    band::{
        Folds, Territory,
        protocol::{Jump, Record, Shift, Site, Updates},
    },
    grid::{Borders, Rows},
};
use std::ops::Range;

/// Updates go out in chunks of about this weight, so that bands work while the rest is routed.
const CHUNK_WEIGHT: usize = 8192;

/// Adjacent rows that the same bands mirror, or the folded spaces of one band.
struct Zone {
    bands: Vec<usize>,
    /// Sorting moves by zone takes no branch, however many bands are to hear of them.
    shifts: Vec<Shift>,
}

pub(super) struct Router {
    pub borders: Borders,
    pub folds: Folds,
    pub territories: Vec<Territory>,
    zones: Vec<Zone>,
    /// By row.
    zone_of: Vec<u16>,
    /// By home row.
    zone_of_folded: Vec<u16>,
    pub outboxes: Vec<Updates>,
    /// Whether the bands hear of moves within a cell.
    pub sends_shifts: bool,
}

impl Router {
    /// No band has any rows until [`Self::assign`].
    pub fn new(borders: Borders, folds: Folds) -> Self {
        let bands = borders.bands();
        Self {
            borders,
            folds,
            territories: vec![Territory::default(); bands],
            zones: Vec::new(),
            zone_of: Vec::new(),
            zone_of_folded: Vec::new(),
            outboxes: vec![Updates::default(); bands],
            sends_shifts: false,
        }
    }

    pub fn bands(&self) -> Range<usize> {
        0..self.outboxes.len()
    }

    pub fn assign(&mut self, territories: Vec<Territory>) {
        let ends = territories.iter().flat_map(|it| [it.mirrored.start, it.mirrored.end]);
        let mut cuts: Vec<_> = ends.collect();
        cuts.sort_unstable();
        cuts.dedup();
        debug_assert!(self.zones.iter().all(|zone| zone.shifts.is_empty()));
        (self.zones, self.zone_of, self.zone_of_folded) = Default::default();
        for rows in cuts.windows(2) {
            let bands = self.bands().filter(|&band| territories[band].mirrored.contains(&rows[0]));
            self.zone_of.resize(rows[1] as usize, self.zones.len() as u16);
            self.zones.push(Zone { bands: bands.collect(), shifts: Vec::new() });
        }
        for (band, territory) in territories.iter().enumerate() {
            self.zone_of_folded.resize(territory.owned.end as usize, self.zones.len() as u16);
            self.zones.push(Zone { bands: vec![band], shifts: Vec::new() });
        }
        self.territories = territories;
    }

    #[inline]
    pub fn owner(&self, site: Site) -> usize {
        self.borders.owner(self.folds.row_of(site))
    }

    /// The bands that own any of some rows of a space.
    pub fn owners(&self, space: u32, rows: Rows) -> Range<usize> {
        self.borders.owners(&self.folds.home(space).map_or(rows, |home| home..home + 1))
    }

    /// Includes every band that mirrors `site`.
    #[inline]
    pub fn around(&self, site: Site) -> Range<usize> {
        let bands = &self.zones[self.zone(site)].bands;
        bands[0]..bands[bands.len() - 1] + 1
    }

    #[inline(always)]
    fn zone(&self, site: Site) -> usize {
        usize::from(match self.folds.home(site.space) {
            None => self.zone_of[site.cell.row as usize],
            Some(home) => self.zone_of_folded[home as usize],
        })
    }

    /// Sends a jump once to each band that mirrors any of `sites`.
    pub fn send_jump(&mut self, jump: &Jump, sites: [Option<Site>; 3]) {
        let zones = sites.map(|site| site.map(|site| self.zone(site)));
        for (place, &zone) in zones.iter().enumerate() {
            let earlier = &zones[..place];
            let Some(zone) = zone.filter(|_| !earlier.contains(&zone)) else { continue };
            for band in &self.zones[zone].bands {
                if !earlier.iter().flatten().any(|&zone| self.zones[zone].bands.contains(band)) {
                    self.outboxes[*band].jumps.push(*jump);
                }
            }
        }
    }

    pub fn send_stayer(&mut self, record: &Record, site: Site) {
        for &band in &self.zones[self.zone(site)].bands {
            self.outboxes[band].stayers.push(*record);
        }
    }

    /// Moves the shifts into the outboxes. It must come before anything else is sent or assigned.
    pub fn send_shifts(&mut self) {
        if self.sends_shifts {
            for zone in self.zones.iter_mut().filter(|zone| !zone.shifts.is_empty()) {
                for &band in &zone.bands {
                    self.outboxes[band].shifts.extend_from_slice(&zone.shifts);
                }
                zone.shifts.clear();
            }
        }
    }

    pub fn is_full(&self, band: usize) -> bool {
        self.outboxes[band].weight() >= CHUNK_WEIGHT
    }
}

impl Listener for Router {
    fn is_listening(&self) -> bool {
        self.sends_shifts
    }

    #[inline(always)]
    fn shifted(&mut self, site: Site, shift: Shift) {
        let zone = self.zone(site);
        self.zones[zone].shifts.push(shift);
    }
}
