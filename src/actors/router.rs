//! Which band has which rows, and what waits to be sent to each.

use super::directory::Listener;
use crate::{
    band::protocol::{Jump, Record, Shift, Territory, Updates},
    grid::Borders,
};
use std::ops::Range;

/// Updates go out in chunks of about this weight, so that bands work while the rest is routed.
const CHUNK_WEIGHT: usize = 8192;

/// Adjacent rows that the same bands mirror.
struct Zone {
    bands: Vec<usize>,
    /// Sorting moves by zone takes no branch, however many bands are to hear of them.
    shifts: Vec<Shift>,
}

pub(super) struct Router {
    pub borders: Borders,
    pub territories: Vec<Territory>,
    zones: Vec<Zone>,
    /// By row.
    zone_of: Vec<u16>,
    pub outboxes: Vec<Updates>,
    /// Whether the bands hear of moves within a cell.
    pub sends_shifts: bool,
}

impl Router {
    /// No band has any rows until [`Self::assign`].
    pub fn new(borders: Borders) -> Self {
        let bands = borders.bands();
        Self {
            borders,
            territories: vec![Territory::default(); bands],
            zones: Vec::new(),
            zone_of: Vec::new(),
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
        self.territories = territories;
        self.zone_of.clear();
        debug_assert!(self.zones.iter().all(|zone| zone.shifts.is_empty()));
        self.zones.clear();
        for (zone, rows) in (0..).zip(cuts.windows(2)) {
            let bands = self.bands().filter(|&band| self.mirrors(band, rows[0])).collect();
            self.zones.push(Zone { bands, shifts: Vec::new() });
            self.zone_of.resize(rows[1] as usize, zone);
        }
    }

    /// Includes every band that mirrors `row`.
    #[inline]
    pub fn around(&self, row: u32) -> Range<usize> {
        let bands = &self.zone(row).bands;
        bands[0]..bands[bands.len() - 1] + 1
    }

    #[inline]
    fn zone(&self, row: u32) -> &Zone {
        &self.zones[usize::from(self.zone_of[row as usize])]
    }

    #[inline]
    fn mirrors(&self, band: usize, row: u32) -> bool {
        self.territories[band].mirrored.contains(&row)
    }

    /// Sends a jump to the bands of its old row, of its new one, and of the one they last had it in.
    pub fn send_jump(&mut self, jump: &Jump, sent_row: Option<u32>) {
        let Record { old, new, .. } = jump.record;
        let rows = [old.map(|old| old.cell.row), new.map(|new| new.cell.row), sent_row];
        let zones = rows.map(|row| row.map(|row| usize::from(self.zone_of[row as usize])));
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

    pub fn send_stayer(&mut self, record: &Record) {
        let Some(row) = record.new.map(|new| new.cell.row) else { return };
        for &band in &self.zones[usize::from(self.zone_of[row as usize])].bands {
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
    fn shifted(&mut self, row: u32, shift: Shift) {
        self.zones[usize::from(self.zone_of[row as usize])].shifts.push(shift);
    }
}
