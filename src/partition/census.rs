//! How many entities each row, each band and each space had at the last tick.

use super::layout::Layout;
use crate::{collections::buffers::Map, geometry::Site, sight::Profile};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Default)]
pub(super) struct Population {
    pub entities: usize,
    pub watchers: usize,
}

impl Population {
    fn change(&mut self, profile: &Profile, change: isize) {
        self.entities = self.entities.wrapping_add_signed(change);
        self.watchers = self.watchers.wrapping_add_signed(change * isize::from(profile.watches()));
    }
}

pub(crate) struct Census {
    pub(super) world: Population,
    /// The occupied ones, but for 0.
    pub(super) spaces: Map<u32, Population>,
    /// Of the spaces that are cut.
    pub(super) rows: Vec<u32>,
    bands: Vec<usize>,
    /// By band: how many of its watchers in those spaces see how many cells far.
    reaches: Vec<BTreeMap<u32, usize>>,
}

impl Census {
    pub fn new(layout: &Layout) -> Self {
        let bands = layout.bands();
        Self {
            world: Population::default(),
            spaces: Map::default(),
            rows: vec![0; layout.borders.rows(bands - 1).end as usize],
            bands: vec![0; bands],
            reaches: vec![BTreeMap::new(); bands],
        }
    }

    /// Counts an entity in, with a `change` of 1, or out, with -1.
    pub fn count(&mut self, layout: &Layout, site: Site, profile: &Profile, change: isize) {
        let band = layout.owner(site);
        self.world.change(profile, change);
        self.bands[band] = self.bands[band].wrapping_add_signed(change);
        if site.space != 0 {
            let space = self.spaces.entry(site.space).or_default();
            space.change(profile, change);
            if space.entities == 0 {
                self.spaces.remove(&site.space);
            }
        }
        if layout.home(site.space).is_none() {
            let row = &mut self.rows[site.cell.row as usize];
            *row = row.wrapping_add_signed(change as i32);
            let watchers = self.reaches[band].entry(profile.reach()).or_default();
            *watchers = watchers.wrapping_add_signed(change);
            if *watchers == 0 {
                self.reaches[band].remove(&profile.reach());
            }
        }
    }

    pub fn of_band(&self, band: usize) -> usize {
        self.bands[band]
    }

    /// The least [`Layout::reaches`] that serve the watchers.
    pub fn reaches(&self) -> Vec<u32> {
        self.reaches
            .iter()
            .map(|band| band.last_key_value().map_or(0, |(&steps, _)| steps))
            .collect()
    }
}
