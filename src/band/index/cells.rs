//! Entities by cell, for views of cells and for queries about cells.

use super::buckets::Buckets;
use crate::{
    band::{bodies::Bodies, renumbering::Local},
    geometry::{Area, Site},
    model::properties::View,
    sight::ProfileId,
};

#[derive(Default)]
pub(in crate::band) struct CellIndex {
    cells: Buckets<Site>,
    groups: Buckets<(Site, ProfileId)>,
}

/// The band's own watchers in one cell that have the same view of cells.
pub(in crate::band) struct Group<'a> {
    pub site: Site,
    pub profile: ProfileId,
    pub watchers: &'a [Local],
}

impl CellIndex {
    pub fn new(bodies: &Bodies) -> Self {
        let mut index = Self::default();
        (0..bodies.all().len() as Local).for_each(|local| index.update(bodies, local));
        index
    }

    pub fn update(&mut self, bodies: &Bodies, local: Local) {
        let now = bodies.now(local);
        let watcher = now.filter(|now| {
            let view = bodies.profile(now.profile).properties.view;
            bodies.detail(local).duty.owns && matches!(view, View::Cells(_))
        });
        self.cells.put(local, now.map(|now| now.site()), drop);
        self.groups.put(local, watcher.map(|now| (now.site(), now.profile)), drop);
    }

    #[inline]
    pub fn members(&self, site: Site) -> &[Local] {
        self.cells.get(site).map_or(&[], |cell| &cell.members)
    }

    #[inline(always)]
    pub fn visit(&self, space: u32, area: &Area, mut found: impl FnMut(&[Local])) {
        self.cells.visit(space, area, |cell| found(&cell.members));
    }

    pub fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let occupied = self.groups.all.iter().filter(|group| !group.members.is_empty());
        occupied.map(|it| Group { site: it.key.0, profile: it.key.1, watchers: &it.members })
    }
}
