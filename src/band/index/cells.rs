//! Entities by cell, for views of cells and for queries about cells.

use super::sites::Sites;
use crate::{
    band::{bodies::Bodies, renumbering::Local},
    collections::{
        buffers::{self, push_if},
        prefetch::{prefetch, prefetch_lines},
    },
    geometry::{Area, Rows, Site},
    model::{EntityId, limits::MAX_VIEW_CELLS, properties::View},
    sight::{Profile, ProfileId},
};
use std::mem;

#[derive(Clone, Copy)]
pub(in crate::band) struct Member {
    pub id: EntityId,
    pub local: Local,
}

#[derive(Clone, Copy)]
struct Tag {
    local: Local,
    profile: ProfileId,
    role: Role,
}

/// Of a cell. What they have in common may be out of date, on the safe side.
#[derive(Default)]
pub(in crate::band) struct Members {
    /// These two are in step. Most changes are copies of runs of ids.
    ids: Vec<EntityId>,
    tags: Vec<Tag>,
    /// How many aren't altered. Those come first.
    settled: u32,
    /// The plain layers that all are on.
    pub layers: u32,
    /// How many have a [`Role`] …
    watchers: u32,
    /// … their profile, if they have the same …
    profile: Option<ProfileId>,
    /// … and their [`Duty::is_cut`](crate::band::protocol::Duty::is_cut).
    pub is_cut: bool,
}

impl Members {
    #[inline(always)]
    pub fn all(&self) -> impl Iterator<Item = Member> {
        self.ids.iter().zip(&self.tags).map(|(&id, tag)| Member { id, local: tag.local })
    }

    #[inline(always)]
    pub fn settled(&self) -> impl Iterator<Item = Member> {
        self.all().take(self.settled as usize)
    }

    #[inline(always)]
    pub fn settled_ids(&self) -> &[EntityId] {
        &self.ids[..self.settled as usize]
    }

    /// The profile of all, if they are all the band's own watchers with the same view of cells.
    #[inline(always)]
    pub fn common_profile(&self) -> Option<ProfileId> {
        self.profile.filter(|_| self.watchers as usize == self.ids.len())
    }

    /// Lists the band's own watchers with views of cells among those that are settled, by profile.
    #[inline(always)]
    pub fn list_watchers(&self, watchers: &mut Vec<(ProfileId, Member)>) {
        watchers.clear();
        let settled = &self.tags[..if self.watchers > 0 { self.settled as usize } else { 0 }];
        for (&Tag { local, profile, role }, &id) in settled.iter().zip(&self.ids) {
            push_if(watchers, (profile, Member { id, local }), role != NO_ROLE);
        }
        if self.profile.is_none() {
            watchers.sort_unstable_by_key(|&(profile, _)| profile);
        }
    }

    #[inline(always)]
    fn prefetch(&self) {
        if self.watchers > 0 {
            prefetch_lines(&self.ids, 0, 3);
            prefetch_lines(&self.tags, 0, if self.common_profile().is_some() { 0 } else { 4 });
        }
    }

    #[inline(always)]
    fn prefetch_at(&self, place: usize) {
        prefetch(&self.ids, place);
        prefetch(&self.tags, place);
    }
}

/// Of one of the band's own watchers with a view of cells: the steps of a plain view, or [`LISTED`].
type Role = u8;

const LISTED: Role = MAX_VIEW_CELLS as Role + 1;
const NO_ROLE: Role = LISTED + 1;

fn role(profile: &Profile) -> Role {
    match profile.properties.view {
        View::Cells(steps) if profile.is_plain => steps as Role,
        View::Cells(_) => LISTED,
        _ => NO_ROLE,
    }
}

#[derive(Clone, Copy)]
struct Home {
    cell: u32,
    place: u32,
}

const HOMELESS: Home = Home { cell: u32::MAX, place: 0 };

pub(in crate::band) struct CellIndex {
    cells: Sites<Members>,
    /// By cell: a bit for each role that its members have, or had since it last had no watcher.
    casts: Vec<u64>,
    /// By local.
    homes: Vec<Home>,
    /// How many have each role.
    counts: [u32; NO_ROLE as usize],
    /// All who have or had a role are in these. A band with far views holds many more.
    watched_rows: Option<Rows>,
}

impl CellIndex {
    pub fn new(bodies: &Bodies) -> Self {
        let (cells, casts, homes) = Default::default();
        let mut index = Self { cells, casts, homes, counts: [0; _], watched_rows: None };
        (0..bodies.all().len() as Local).for_each(|local| index.update(bodies, local));
        index
    }

    /// These three go before an update, in this order. Each fetches what the next one reads.
    #[inline(always)]
    pub fn prefetch_home(&self, local: Local) {
        prefetch(&self.homes, local as usize);
    }

    #[inline(always)]
    pub fn prefetch_ends(&self, local: Option<Local>, goal: Option<Site>) {
        let home = local.and_then(|it| self.homes.get(it as usize));
        for cell in
            [home.map(|it| it.cell), goal.and_then(|it| self.cells.find(it))].into_iter().flatten()
        {
            prefetch_lines(&self.cells.all, cell as usize, 2);
        }
    }

    #[inline(always)]
    pub fn prefetch_members(&self, local: Option<Local>, goal: Option<Site>) {
        if let Some(&Home { cell, place }) = local.and_then(|it| self.homes.get(it as usize))
            && let Some((_, members)) = self.cells.all.get(cell as usize)
        {
            members.prefetch_at(place as usize);
            members.prefetch_at(members.ids.len().wrapping_sub(1));
        }
        goal.and_then(|it| self.members(it)).inspect(|it| it.prefetch_at(it.ids.len()));
    }

    #[inline]
    pub fn update(&mut self, bodies: &Bodies, local: Local) {
        self.remove(local);
        let Some(now) = bodies.now(local) else { return };
        let (cell, duty) = (self.cells.find_or_open(now.site()), bodies.detail(local).duty);
        let (members, profile) = (&mut self.cells[cell], bodies.profile(now.profile));
        let (place, role) =
            (members.ids.len() as u32, if duty.owns { role(profile) } else { NO_ROLE });
        self.homes[local as usize] = Home { cell, place };
        buffers::extend_snugly(&mut members.ids, &[bodies[local].id]);
        buffers::extend_snugly(&mut members.tags, &[Tag { local, profile: now.profile, role }]);
        members.layers = profile.plain_layers & if place > 0 { members.layers } else { !0 };
        let cast = buffers::entry(&mut self.casts, cell as usize, 0);
        if role != NO_ROLE {
            members.profile = Some(now.profile)
                .filter(|&it| members.watchers == 0 || members.profile == Some(it));
            (members.watchers, members.is_cut) = (members.watchers + 1, duty.is_cut);
            *cast |= 1 << role;
            self.counts[role as usize] += 1;
            let (row, rows) = (now.cell.row, &mut self.watched_rows);
            let rows = rows.get_or_insert(row..row);
            *rows = rows.start.min(row)..rows.end.max(row + 1);
        }
        if !bodies.is_altered(local) {
            self.settle(local);
        }
    }

    #[inline]
    fn remove(&mut self, local: Local) {
        let home = buffers::entry(&mut self.homes, local as usize, HOMELESS);
        let Home { cell, place: mut gap } = mem::replace(home, HOMELESS);
        let Some((_, Members { ids, tags, settled, watchers, .. })) =
            self.cells.all.get_mut(cell as usize)
        else {
            return;
        };
        let role = tags[gap as usize].role;
        // The last of each part that lies behind the gap fills it.
        let fillers = [settled.saturating_sub(1), ids.len() as u32 - 1];
        *settled -= u32::from(gap < *settled);
        for filler in fillers {
            if filler > gap {
                ids[gap as usize] = ids[filler as usize];
                tags[gap as usize] = tags[filler as usize];
                self.homes[tags[gap as usize].local as usize].place =
                    mem::replace(&mut gap, filler);
            }
        }
        ids.pop();
        tags.pop();
        if role != NO_ROLE {
            *watchers -= 1;
            self.casts[cell as usize] *= u64::from(*watchers > 0);
            self.counts[role as usize] -= 1;
        }
        // A crowd that passes through leaves no memory behind.
        if ids.capacity() > 4 * ids.len() + 32 {
            ids.shrink_to(2 * ids.len());
            tags.shrink_to(2 * ids.len());
        }
        if ids.is_empty() {
            self.cells.close(cell);
        }
    }

    /// Of the last member of a cell, which wasn't settled.
    #[inline]
    fn settle(&mut self, local: Local) {
        let Home { cell, place } = self.homes[local as usize];
        let Members { ids, tags, settled, .. } = &mut self.cells[cell];
        ids.swap(place as usize, *settled as usize);
        tags.swap(place as usize, *settled as usize);
        self.homes[tags[place as usize].local as usize].place = place;
        self.homes[local as usize].place = *settled;
        *settled += 1;
    }

    /// Before that of `bodies`.
    pub fn commit(&mut self, bodies: &Bodies) {
        for Home { cell, .. } in bodies.altered().iter().map(|local| self.homes[local as usize]) {
            if let Some((_, members)) = self.cells.all.get_mut(cell as usize) {
                members.settled = members.ids.len() as u32;
            }
        }
    }

    /// The steps that its plain views have.
    pub fn plain_steps(&self) -> impl DoubleEndedIterator<Item = u32> {
        (0..LISTED.into()).filter(|&steps| self.counts[steps as usize] > 0)
    }

    pub fn has_other_views(&self) -> bool {
        self.counts[LISTED as usize] > 0
    }

    /// By number. Some may be empty.
    #[inline(always)]
    pub fn all(&self) -> &[(Site, Members)] {
        &self.cells.all
    }

    #[inline]
    pub fn members(&self, site: Site) -> Option<&Members> {
        self.cells.find(site).map(|cell| &self.cells[cell])
    }

    /// Shows `found` the occupied cells of an area.
    #[inline(always)]
    pub fn visit<'a>(&'a self, space: u32, area: &Area, mut found: impl FnMut(&'a Members)) {
        self.cells.visit(
            space,
            area,
            #[inline(always)]
            |cell| found(&self.cells[cell]),
        );
    }

    /// Lists the numbers of those that may have a plain view of this many steps.
    #[inline(always)]
    pub fn list_plain(&self, space: u32, area: &Area, steps: u32, found: &mut Vec<u32>) {
        found.clear();
        let rows = self.watched_rows.clone().unwrap_or_default();
        self.cells.visit(
            space,
            &area.within(&Area { rows, columns: area.columns.clone() }),
            #[inline(always)]
            |cell| push_if(found, cell, self.casts[cell as usize] >> steps & 1 == 1),
        );
    }

    /// For a walk that comes to these cells next. Each step fetches what the next one reads.
    #[inline(always)]
    pub fn prefetch_cells(&self, cells: &[u32]) {
        if let Some(&[.., soon, _, _, _, later]) = cells.first_chunk::<9>() {
            prefetch_lines(&self.cells.all, later as usize, 2);
            self.cells[soon].prefetch();
        }
    }
}
