//! Plain views of cells. A step within a cell changes none. So a view's change is what the altered
//! have done to the cells that it holds, and the settled members of the cells that it has moved over.

use crate::{
    band::{
        bodies::Bodies,
        body::Past,
        index::{CellIndex, Member, Members, Scatter},
        renumbering::Local,
        scene::{Draft, Scene},
    },
    collections::{
        bits::Bits,
        buffers::{push_if, recycle},
    },
    geometry::{Area, Cell, Grid, Site},
    model::EntityId,
    sight::{Eye, ProfileId, State},
};
use std::mem;

/// With more notices than this, every cell looks around instead. That takes no memory, and so a tick
/// with too many events is refused in time.
const MOST_NOTICES: usize = 1_000_000;
const END: u32 = u32::MAX;

/// An entity that is altered, at one of the two ticks.
#[derive(Clone, Copy)]
pub(in crate::band) struct Passer {
    pub member: Member,
    pub site: Site,
    layers: u32,
    /// At the other tick. If it was absent or in another space then, it was on no layer.
    other_cell: Cell,
    other_layers: u32,
    pub profile: ProfileId,
    /// On the later of its passers, if it is one of the band's own plain views of cells.
    pub passage: Option<Passage>,
    pub is_cut: bool,
}

/// All that a watcher has done since the last tick.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::band) enum Passage {
    Came,
    Went,
    Crossed,
}

impl Passer {
    /// Whether two have crossed together, with the same view. They then have the same change, and stand
    /// side by side among the passers, so a crowd on the march costs its size and not the square of that.
    #[inline(always)]
    pub fn goes_with(&self, other: &Self) -> bool {
        let way = |it: &Self| (it.site, it.other_cell, it.profile, it.passage);
        way(self) == way(other) && self.passage == Some(Passage::Crossed)
    }

    #[inline(always)]
    pub fn other_site(&self) -> Site {
        Site { cell: self.other_cell, ..self.site }
    }
}

#[derive(Default)]
pub(in crate::band) struct Passers {
    /// At the last tick, and now.
    sides: [Scatter<Passer>; 2],
}

impl Passers {
    pub fn collect(&mut self, bodies: &Bodies) {
        self.sides.iter_mut().for_each(Scatter::clear);
        let layers_of = |state: State| bodies.profile(state.profile).plain_layers;
        for &Past { local, id, old, new, is_refreshed, duty } in bodies.pasts() {
            let passage = match (old, new) {
                _ if !duty.owns || duty.is_split || is_refreshed => None,
                (None, _) => Some(Passage::Came),
                (_, None) => Some(Passage::Went),
                _ => State::are_akin(old, new).then_some(Passage::Crossed),
            };
            let sides = [(old, new, passage.filter(|_| new.is_none())), (new, old, passage)];
            for (passers, (here, there, passage)) in self.sides.iter_mut().zip(sides) {
                let Some(here @ State { profile, .. }) = here else { continue };
                let there = there.filter(|there| there.space == here.space);
                let (other_cell, other_layers) =
                    there.map(|it| (it.cell, layers_of(it))).unwrap_or_default();
                let (member, site, layers) = (Member { id, local }, here.site(), layers_of(here));
                let (passage, is_cut) =
                    (passage.filter(|_| bodies.profile(profile).is_plain_of_cells()), duty.is_cut);
                passers.push(
                    site,
                    Passer {
                        member,
                        site,
                        layers,
                        other_cell,
                        other_layers,
                        profile,
                        passage,
                        is_cut,
                    },
                );
            }
        }
        self.sides.iter_mut().for_each(Scatter::sort);
        for crowd in self.sides[1]
            .all_mut()
            .chunk_by_mut(|a, b| a.site == b.site)
            .filter(|passers| passers.len() > 2)
        {
            crowd
                .sort_unstable_by_key(|passer| (passer.passage, passer.other_cell, passer.profile));
        }
    }

    /// Those of either tick, by site.
    pub fn all(&self) -> [&[Passer]; 2] {
        self.sides.each_ref().map(Scatter::all)
    }
}

/// Tells the settled watchers of a cell, whose views have these steps, of a passer.
struct Notice {
    /// Its place among those of its tick.
    passer: u32,
    steps: u16,
    /// Whether it is within those steps at the other tick too.
    stays_near: bool,
    /// The place of the cell's notice before it, of the same tick. That has no fewer steps.
    before: u32,
}

/// A step to the next cell is news in six cells, so telling those beats every cell looking around.
#[derive(Default)]
pub(in crate::band) struct Notices {
    all: Vec<Notice>,
    are_complete: bool,
    /// By cell: the place of its last for each tick.
    lasts: Vec<[u32; 2]>,
    /// The cells that have any …
    told: Bits,
    /// … or else all, in the order of their numbers.
    due: Vec<u32>,
    /// Working memory.
    hearers: Vec<u32>,
}

impl Notices {
    pub fn post(&mut self, grid: &Grid, cells: &CellIndex, passers: &Passers, are_all_due: bool) {
        self.due.iter().for_each(|&cell| self.lasts[cell as usize] = [END; 2]);
        self.lasts.resize(cells.all().len(), [END; 2]);
        recycle(&mut self.due);
        recycle(&mut self.all);
        self.told.clear();
        self.tell(grid, cells, passers);
        self.are_complete = self.all.len() <= MOST_NOTICES;
        if !self.are_complete {
            self.all = Vec::new();
        }
        match are_all_due || !self.are_complete {
            true => self.due.extend(0..cells.all().len() as u32),
            false => self.told.iter().for_each(|cell| self.due.push(cell)),
        }
    }

    fn tell(&mut self, grid: &Grid, cells: &CellIndex, passers: &Passers) {
        for steps in cells.plain_steps().rev() {
            for (side, passers) in passers.sides.iter().enumerate() {
                for (passer, passing) in (0..).zip(passers.all()) {
                    if self.all.len() > MOST_NOTICES {
                        return;
                    }
                    let Passer { site, layers, other_cell, other_layers, .. } = *passing;
                    let mut tell = |area: &Area, stays_near| {
                        cells.list_plain(site.space, area, steps, &mut self.hearers);
                        for &cell in &self.hearers {
                            let place = self.all.len() as u32;
                            let before = mem::replace(&mut self.lasts[cell as usize][side], place);
                            let steps = steps as u16;
                            self.all.push(Notice { passer, steps, stays_near, before });
                            self.told.insert(cell);
                        }
                    };
                    let area = grid.around(site.cell, steps);
                    let kept = if other_layers == 0 {
                        Area::EMPTY
                    } else {
                        area.within(&grid.around(other_cell, steps))
                    };
                    area.beyond(&kept).for_each(|area| tell(&area, false));
                    if layers & !other_layers != 0 {
                        tell(&kept, true);
                    }
                }
            }
        }
    }

    /// The cells in which a settled watcher's view may have changed.
    pub fn due(&self) -> &[u32] {
        &self.due
    }
}

/// The change of a plain view of cells. It is the same for all that are settled in a cell.
pub(in crate::band) struct News<'a> {
    pub scene: &'a Scene<'a>,
    pub passers: &'a Passers,
    /// At the last tick and now, at least one of them. If both, they differ only in their cells.
    pub eyes: [Option<&'a Eye<'a>>; 2],
    pub of: Whom<'a>,
}

#[derive(Clone, Copy)]
pub(in crate::band) enum Whom<'a> {
    Watcher(Local),
    /// Those that are settled in the cell of this number.
    Settled(&'a Notices, u32),
}

/// What a list of targets holds for each.
pub(in crate::band) trait Name: Copy {
    fn of(member: Member) -> Self;

    #[inline(always)]
    fn list_settled(members: &Members, list: &mut Vec<Self>) {
        list.extend(members.settled().map(Self::of));
    }
}

impl Name for Local {
    #[inline(always)]
    fn of(member: Member) -> Self {
        member.local
    }
}

impl Name for EntityId {
    #[inline(always)]
    fn of(member: Member) -> Self {
        member.id
    }

    #[inline(always)]
    fn list_settled(members: &Members, list: &mut Vec<Self>) {
        list.extend_from_slice(members.settled_ids());
    }
}

impl News<'_> {
    #[inline(always)]
    pub fn draft(&self, draft: &mut Draft) {
        self.list(false, &mut draft.left);
        self.list(true, &mut draft.entered);
    }

    /// Appends the leaves or the enters.
    #[inline(always)]
    pub fn list<T: Name>(&self, enters: bool, list: &mut Vec<T>) {
        let Some(eye) = self.eyes[usize::from(enters)] else { return };
        match self.of {
            Whom::Settled(notices, cell) if notices.are_complete => {
                let mut place = notices.lasts[cell as usize][usize::from(enters)];
                let (passers, ours) = (self.passers.all()[usize::from(enters)], eye.profile.steps);
                while let Some(&Notice { passer, steps, stays_near, before }) =
                    notices.all.get(place as usize).filter(|it| u32::from(it.steps) <= ours)
                {
                    let Passer { member, layers, other_layers, .. } = passers[passer as usize];
                    let stays = stays_near & eye.sees_layers(other_layers);
                    let is_news = (u32::from(steps) == ours) & eye.sees_layers(layers) & !stays;
                    push_if(list, T::of(member), is_news);
                    place = before;
                }
            }
            Whom::Settled(..) => self.look(eye, enters, Local::MAX, list),
            Whom::Watcher(watcher) => self.look(eye, enters, watcher, list),
        }
    }

    #[inline(never)]
    fn look<T: Name>(&self, eye: &Eye, enters: bool, watcher: Local, list: &mut Vec<T>) {
        let (Self { scene, passers, .. }, other) = (self, self.eyes[usize::from(!enters)]);
        let around = |eye: &Eye| scene.rules.grid.around(eye.cell, eye.profile.steps);
        let (area, other_area) = (around(eye), other.map_or(Area::EMPTY, around));
        passers.sides[usize::from(enters)].visit(eye.space, &area, |passer| {
            let stays =
                other_area.contains(passer.other_cell) & eye.sees_layers(passer.other_layers);
            let is_seen = eye.sees_layers(passer.layers) & (passer.member.local != watcher);
            push_if(list, T::of(passer.member), is_seen & !stays);
        });
        // Only a query asks about a watcher that is settled.
        let is_settled = !scene.bodies.is_altered(watcher);
        for area in area.beyond(&other_area) {
            scene.cells().visit(eye.space, &area, |cell| {
                if eye.sees_layers(cell.layers) && !is_settled {
                    return T::list_settled(cell, list);
                }
                for target in cell.settled() {
                    let layers = scene.bodies.plain_layers(target.local);
                    push_if(
                        list,
                        T::of(target),
                        eye.sees_layers(layers) & (target.local != watcher),
                    );
                }
            });
        }
    }
}
