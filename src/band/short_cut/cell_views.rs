//! Plain views of cells. A step within a cell changes none. So a view's change is what the altered
//! have done to the cells that it holds, and the settled members of the cells that it has moved over.

use crate::{
    band::{
        bodies::{Bodies, Past},
        index::{CellIndex, Member, Members, Scatter},
        renumbering::Local,
        scene::{Draft, Scene},
    },
    collections::{
        bits::Bits,
        buffers::{push_if, recycle},
    },
    geometry::{Area, Cell, Grid, Point, Site},
    sight::{Eye, ProfileId, Spot, State},
};
use std::mem;

/// With more notices than this, every cell looks around instead. That takes no memory, and so a tick
/// with too many events is refused in time.
const MOST_NOTICES: usize = 1 << 21;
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
#[derive(Clone, Copy)]
pub(in crate::band) enum Passage {
    Came,
    Went,
    Crossed,
}

impl Passer {
    #[inline(always)]
    pub fn other_site(&self) -> Site {
        Site { cell: self.other_cell, ..self.site }
    }

    #[inline(always)]
    fn other_spot(&self) -> Spot {
        let (cell, space, layers) = (self.other_cell, self.site.space, self.other_layers);
        Spot { point: Point::NOWHERE, cell, space, layers }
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
        let layers_of = |state: State| bodies.profile(state.profile).properties.layers;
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
                let (member, site, layers) = (Member::new(id, local), here.site(), layers_of(here));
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
    }

    /// Those of either tick, by site.
    pub fn all(&self) -> [&[Passer]; 2] {
        self.sides.each_ref().map(Scatter::all)
    }
}

/// Tells the settled watchers of a cell, whose views have these steps, of a passer.
struct Notice {
    target: Member,
    /// Those on which they can see it at its own tick, and at the other.
    layers: [u32; 2],
    enters: bool,
    steps: u8,
    /// The place of the cell's notice before it.
    before: u32,
}

/// A step to the next cell is news in six cells, so telling those beats every cell looking around.
#[derive(Default)]
pub(in crate::band) struct Notices {
    all: Vec<Notice>,
    /// By cell: the place of its last.
    lasts: Vec<u32>,
    /// The cells that have any …
    told: Bits,
    /// … or else all, in the order of their numbers.
    due: Vec<u32>,
}

impl Notices {
    pub fn post(&mut self, grid: &Grid, cells: &CellIndex, passers: &Passers, are_all_due: bool) {
        self.due.iter().for_each(|&cell| self.lasts[cell as usize] = END);
        self.lasts.resize(cells.all().len(), END);
        recycle(&mut self.due);
        recycle(&mut self.all);
        self.told.clear();
        self.tell(grid, cells, passers);
        match are_all_due || !self.are_complete() {
            true => self.due.extend(0..cells.all().len() as u32),
            false => self.told.iter().for_each(|cell| self.due.push(cell)),
        }
    }

    fn tell(&mut self, grid: &Grid, cells: &CellIndex, passers: &Passers) {
        for steps in cells.plain_steps() {
            for (enters, passers) in [false, true].into_iter().zip(&passers.sides) {
                for passer in passers.all() {
                    if !self.are_complete() {
                        return;
                    }
                    let Passer { member: target, site, layers, other_cell, other_layers, .. } =
                        *passer;
                    let mut tell = |area: &Area, layers| {
                        cells.visit_plain(
                            site.space,
                            area,
                            steps,
                            #[inline(always)]
                            |cell| {
                                let place = self.all.len() as u32;
                                let before = mem::replace(&mut self.lasts[cell as usize], place);
                                self.all.push(Notice {
                                    target,
                                    layers,
                                    enters,
                                    steps: steps as u8,
                                    before,
                                });
                                self.told.insert(cell);
                            },
                        );
                    };
                    let area = grid.around(site.cell, steps);
                    let kept = if other_layers == 0 {
                        Area::EMPTY
                    } else {
                        area.within(&grid.around(other_cell, steps))
                    };
                    area.beyond(&kept).for_each(|area| tell(&area, [layers, 0]));
                    if layers & !other_layers != 0 {
                        tell(&kept, [layers, other_layers]);
                    }
                }
            }
        }
    }

    fn are_complete(&self) -> bool {
        self.all.len() <= MOST_NOTICES
    }

    /// The cells in which a settled watcher's view may have changed.
    pub fn due(&self) -> &[u32] {
        &self.due
    }

    /// Adds the change of a view that stayed in a cell, which is the same for all that are settled there.
    #[inline(always)]
    pub fn news(
        &self,
        scene: &Scene,
        passers: &Passers,
        cell: u32,
        eye: &Eye,
        draft: &mut Draft<Member>,
    ) {
        let steps = eye.profile.steps;
        if !self.are_complete() {
            return change(scene, passers, Local::MAX, [Some(eye); 2], draft);
        }
        let mut place = self.lasts[cell as usize];
        while let Some(notice) = self.all.get(place as usize) {
            let [here, there] = notice.layers.map(|layers| eye.sees_layers(layers));
            let list = if notice.enters { &mut draft.entered } else { &mut draft.left };
            push_if(list, notice.target, (u32::from(notice.steps) == steps) & here & !there);
            place = notice.before;
        }
    }
}

/// Adds the change of a view that is at least one of `eyes`. If it is both, they differ only in their cells.
#[inline(never)]
pub(in crate::band) fn change(
    scene: &Scene,
    passers: &Passers,
    watcher: Local,
    eyes: [Option<&Eye>; 2],
    draft: &mut Draft<Member>,
) {
    let around = |eye: &Eye| scene.rules.grid.around(eye.cell, eye.profile.steps);
    let areas = eyes.map(|eye| eye.map_or(Area::EMPTY, around));
    for (side, list) in [(0, &mut draft.left), (1, &mut draft.entered)] {
        let (Some(eye), other) = (eyes[side], eyes[1 - side]) else { continue };
        passers.sides[side].visit(eye.space, &areas[side], |passer| {
            let stays = other.is_some_and(|other| other.may_have_in_view(&passer.other_spot()));
            push_if(
                list,
                passer.member,
                eye.sees_layers(passer.layers) & !stays & (passer.member.local != watcher),
            );
        });
        // Only a query asks about a watcher that is settled.
        let is_settled = !scene.bodies.is_altered(watcher);
        let mut list_settled = |cell: &Members| {
            if eye.sees_layers(cell.layers) && !is_settled {
                return list.extend_from_slice(cell.settled());
            }
            for &target in cell.settled() {
                let layers = scene.bodies.layers()[target.local as usize];
                push_if(list, target, eye.sees_layers(layers) & (target.local != watcher));
            }
        };
        for area in areas[side].beyond(&areas[1 - side]) {
            scene.cells().visit(eye.space, &area, &mut list_settled);
        }
    }
}
