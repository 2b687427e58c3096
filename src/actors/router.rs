//! Which band has which rows, and what waits to be sent to each.

use super::directory::Listener;
use crate::{
    band::protocol::{Jump, Record, Shift, Territory, Updates},
    grid::Borders,
};
use std::ops::Range;

/// Updates go out in chunks of about this weight, so that bands work while the rest is routed.
const CHUNK_WEIGHT: usize = 8192;

pub(super) struct Router {
    pub borders: Borders,
    pub territories: Vec<Territory>,
    /// By row: the first and the last band that mirror it. Those between them needn't.
    mirrors: Vec<[u16; 2]>,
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
            mirrors: Vec::new(),
            outboxes: vec![Updates::default(); bands],
            sends_shifts: false,
        }
    }

    pub fn bands(&self) -> Range<usize> {
        0..self.outboxes.len()
    }

    pub fn assign(&mut self, territories: Vec<Territory>) {
        self.mirrors.clear();
        self.mirrors.resize(self.borders.rows(territories.len() - 1).end as usize, [u16::MAX, 0]);
        for (band, territory) in (0..).zip(&territories) {
            for row in territory.mirrored.clone() {
                let [first, last] = &mut self.mirrors[row as usize];
                (*first, *last) = (band.min(*first), band);
            }
        }
        self.territories = territories;
    }

    /// Includes every band that mirrors `row`.
    #[inline]
    pub fn around(&self, row: u32) -> Range<usize> {
        let [first, last] = self.mirrors[row as usize];
        first.into()..usize::from(last) + 1
    }

    #[inline]
    pub fn mirrors(&self, band: usize, row: u32) -> bool {
        self.territories[band].mirrored.contains(&row)
    }

    /// Sends a jump to the bands of its old row, of its new one, and of the one they last had it in.
    pub fn send_jump(&mut self, jump: &Jump, sent_row: Option<u32>) {
        let Record { old, new, .. } = jump.record;
        let rows = [old.map(|old| old.cell.row), new.map(|new| new.cell.row), sent_row];
        let rows = || rows.into_iter().flatten();
        let bands = rows()
            .map(|row| self.around(row))
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        for band in bands.unwrap_or_default() {
            if rows().any(|row| self.mirrors(band, row)) {
                self.outboxes[band].jumps.push(*jump);
            }
        }
    }

    pub fn send_stayer(&mut self, record: &Record) {
        let Some(row) = record.new.map(|new| new.cell.row) else { return };
        for band in self.around(row) {
            if self.mirrors(band, row) {
                self.outboxes[band].stayers.push(*record);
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
        let bands = self.around(row);
        self.outboxes[bands.start].shifts.push(shift);
        for band in bands.start + 1..bands.end {
            if self.mirrors(band, row) {
                self.outboxes[band].shifts.push(shift);
            }
        }
    }
}
