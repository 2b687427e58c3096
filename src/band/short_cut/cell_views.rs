//! Plain views of cells. A step within a cell changes none. So a view's change is what the altered
//! have done to the cells that it holds, and the settled members of the cells that it has moved over.

use crate::{
    band::{
        bodies::Bodies,
        index::{CellIndex, Scatter},
        renumbering::Local,
        scene::{Draft, Scene},
    },
    collections::buffers::{push_if, recycle},
    geometry::{Area, Cell, Grid, Point, Site},
    sight::{Eye, Spot},
};
use std::mem;

/// With more notices than this, every cell looks around instead. That takes no memory, and so a tick
/// with too many events is refused in time.
const MOST_NOTICES: usize = 1 << 21;
const END: u32 = u32::MAX;

/// An entity that is altered, at one of the two ticks.
#[derive(Clone, Copy)]
struct Passer {
    local: Local,
    site: Site,
    layers: u32,
    /// At the other tick. If it was absent or in another space then, it was on no layer.
    other_cell: Cell,
    other_layers: u32,
}

impl Passer {
    #[inline(always)]
    fn other_spot(&self) -> Spot {
        let (cell, space, layers) = (self.other_cell, self.site.space, self.other_layers);
        Spot { point: Point::NOWHERE, cell, space, layers }
    }
}

/// At the last tick, and now.
#[derive(Default)]
pub(in crate::band) struct Passers([Scatter<Passer>; 2]);

impl Passers {
    pub fn collect(&mut self, bodies: &Bodies) {
        self.0.iter_mut().for_each(Scatter::clear);
        bodies.altered().iter().for_each(|local| {
            let [old, new] = [bodies.old_spot(local), bodies.spot(local)];
            for (passers, (here, there)) in self.0.iter_mut().zip([(old, new), (new, old)]) {
                let (site, layers) = (Site { space: here.space, cell: here.cell }, here.layers);
                let other_layers = if there.space == here.space { there.layers } else { 0 };
                if layers != 0 {
                    passers.push(
                        site,
                        Passer { local, site, layers, other_cell: there.cell, other_layers },
                    );
                }
            }
        });
        self.0.iter_mut().for_each(Scatter::sort);
    }
}

/// Tells the settled watchers of a cell, whose views have these steps, of a passer.
struct Notice {
    target: Local,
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
    /// The cells that have any.
    cells: Vec<u32>,
}

impl Notices {
    pub fn post(&mut self, grid: &Grid, cells: &CellIndex, passers: &Passers) {
        self.cells.iter().for_each(|&cell| self.lasts[cell as usize] = END);
        recycle(&mut self.cells);
        recycle(&mut self.all);
        self.lasts.resize(cells.all().len(), END);
        for steps in cells.plain_steps() {
            for (enters, passers) in [false, true].into_iter().zip(&passers.0) {
                for passer in passers.all() {
                    if !self.are_complete() {
                        return;
                    }
                    let Passer { local: target, site, layers, other_cell, other_layers } = *passer;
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
                                push_if(&mut self.cells, cell, before == END);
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

    /// The only cells in which a settled watcher's plain view can have changed, if they are known.
    pub fn cells(&self) -> Option<&[u32]> {
        self.are_complete().then_some(&self.cells)
    }

    /// Adds the change of a view that stayed in a cell, which is the same for all that are settled there.
    #[inline(always)]
    pub fn news(&self, scene: &Scene, passers: &Passers, cell: u32, eye: &Eye, draft: &mut Draft) {
        let steps = eye.profile.steps;
        if !self.are_complete() {
            return change(scene, passers, Local::MAX, steps, [Some(eye); 2], draft);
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

#[inline(never)]
pub(super) fn change(
    scene: &Scene,
    passers: &Passers,
    watcher: Local,
    steps: u32,
    eyes: [Option<&Eye>; 2],
    draft: &mut Draft,
) {
    let areas =
        eyes.map(|eye| eye.map_or(Area::EMPTY, |eye| scene.rules.grid.around(eye.cell, steps)));
    let layers = scene.bodies.layers();
    for (side, list) in [(0, &mut draft.left), (1, &mut draft.entered)] {
        let (Some(eye), other) = (eyes[side], eyes[1 - side]) else { continue };
        passers.0[side].visit(eye.space, &areas[side], |passer| {
            let stays = other.is_some_and(|other| other.may_have_in_view(&passer.other_spot()));
            push_if(
                list,
                passer.local,
                eye.sees_layers(passer.layers) & !stays & (passer.local != watcher),
            );
        });
        for area in areas[side].beyond(&areas[1 - side]) {
            // Only a query asks about a watcher that is settled.
            let is_own = !scene.bodies.is_altered(watcher) && area.rows.contains(&eye.cell.row);
            scene.cells().visit(eye.space, &area, |cell| {
                if eye.sees_layers(cell.layers) && !is_own {
                    return list.extend_from_slice(cell.settled());
                }
                for &target in cell.settled() {
                    push_if(
                        list,
                        target,
                        eye.sees_layers(layers[target as usize]) & (target != watcher),
                    );
                }
            });
        }
    }
}
