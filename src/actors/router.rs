//! Which band has which rows, and what waits to be sent to each.

use super::directory::{Directory, Listener};
use crate::{
    band::{
        Folds, Territory,
        protocol::{Jump, ProfileId, Record, Shift, Site, Updates},
    },
    buffers,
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
    /// By profile: the zone of its space if that is folded, else 0 or nothing. Those zones come after
    /// all zones of rows, so the greater of this and `zone_of` is an entity's zone.
    zone_of_profile: Vec<u16>,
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
            zone_of_profile: Vec::new(),
            outboxes: vec![Updates::default(); bands],
            sends_shifts: false,
        }
    }

    pub fn bands(&self) -> Range<usize> {
        0..self.outboxes.len()
    }

    pub fn assign(&mut self, territories: Vec<Territory>, directory: &Directory) {
        let ends = territories.iter().flat_map(|it| [it.mirrored.start, it.mirrored.end]);
        let mut cuts: Vec<_> = ends.collect();
        cuts.sort_unstable();
        cuts.dedup();
        debug_assert!(self.zones.iter().all(|zone| zone.shifts.is_empty()));
        (self.zones, self.zone_of, self.zone_of_profile) = Default::default();
        for rows in cuts.windows(2) {
            let bands = self.bands().filter(|&band| territories[band].mirrored.contains(&rows[0]));
            self.zone_of.resize(rows[1] as usize, self.zones.len() as u16);
            self.zones.push(Zone { bands: bands.collect(), shifts: Vec::new() });
        }
        self.zones.extend(self.bands().map(|band| Zone { bands: vec![band], shifts: Vec::new() }));
        self.territories = territories;
        directory.profiles.all().for_each(|(id, properties)| self.learn(id, properties.space));
    }

    /// Must come before any shift of an entity with that profile.
    pub fn learn(&mut self, profile: ProfileId, space: u32) {
        let zone = self.folded_zone(space);
        if zone.is_some() || (profile as usize) < self.zone_of_profile.len() {
            *buffers::entry(&mut self.zone_of_profile, profile as usize, 0) =
                zone.unwrap_or(0) as u16;
        }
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
        self.folded_zone(site.space).unwrap_or_else(|| self.zone_of[site.cell.row as usize].into())
    }

    #[inline(always)]
    fn folded_zone(&self, space: u32) -> Option<usize> {
        let home = self.folds.home(space)?;
        Some(self.zones.len() - self.bands().len() + self.borders.owner(home))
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

    #[inline]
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
    fn shifted(&mut self, profile: ProfileId, row: u32, shift: Shift) {
        let folded = self.zone_of_profile.get(profile as usize).copied().unwrap_or(0);
        self.zones[usize::from(self.zone_of[row as usize].max(folded))].shifts.push(shift);
    }
}
