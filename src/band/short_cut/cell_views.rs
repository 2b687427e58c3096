//! Plain views of cells. A step within a cell changes none. So a view's change is what others have
//! done to the cells that it held, and then the members of the cells that it has moved over.

use crate::{
    band::{
        bodies::Bodies,
        index::Scatter,
        renumbering::Local,
        scene::{Draft, Scene},
    },
    collections::buffers::push_if,
    geometry::{Area, Cell, Site},
    sight::{Eye, Spot},
};

/// An entity that went to the next cell along one axis, and changed in no other way. It is news only
/// to the views that have the border it crossed as an edge.
struct Crosser {
    local: Local,
    layers: u32,
    /// Towards the higher row or column.
    is_rising: bool,
}

/// Any other entity that is altered, at one of the two ticks.
struct Leaper {
    local: Local,
    is_new: bool,
    /// At the last tick and now.
    spots: [Spot; 2],
}

#[derive(Default)]
pub(in crate::band) struct Passers {
    /// Between rows, and between columns. A border has the number of the higher of the two, and is
    /// the "row" of a site. The site's "column" is the place along it.
    crossers: [Scatter<Crosser>; 2],
    leapers: Scatter<Leaper>,
}

impl Passers {
    pub fn collect(&mut self, bodies: &Bodies) {
        let Self { crossers, leapers } = self;
        crossers.iter_mut().for_each(Scatter::clear);
        leapers.clear();
        bodies.altered().iter().for_each(|local| {
            let spots @ [old, new] = [bodies.old_spot(local), bodies.spot(local)];
            let (from, to, space, layers) = (old.cell, new.cell, new.space, new.layers);
            if (old.space, old.layers) == (space, layers)
                && from.row.abs_diff(to.row) + from.column.abs_diff(to.column) == 1
            {
                let (axis, cell) = match from.row == to.row {
                    false => (0, Cell { row: from.row.max(to.row), column: to.column }),
                    true => (1, Cell { row: from.column.max(to.column), column: to.row }),
                };
                return crossers[axis]
                    .push(Site { space, cell }, Crosser { local, layers, is_rising: to > from });
            }
            // One that is absent is on no layer.
            for (spot, is_new) in
                [(old, false), (new, true)].into_iter().filter(|it| it.0.layers != 0)
            {
                leapers.push(
                    Site { space: spot.space, cell: spot.cell },
                    Leaper { local, is_new, spots },
                );
            }
        });
        crossers.iter_mut().for_each(Scatter::sort);
        leapers.sort();
    }

    /// Adds the change of a view that stayed in its cell, which is the same for every watcher there
    /// that wasn't altered.
    #[inline(always)]
    pub fn news(&self, eye: &Eye, area @ Area { rows, columns }: &Area, draft: &mut Draft) {
        for (crossers, across, along) in
            [(&self.crossers[0], rows, columns), (&self.crossers[1], columns, rows)]
        {
            for (edge, is_lower) in [(across.start, true), (across.end, false)] {
                crossers.visit_row(eye.space, edge, along, |crosser| {
                    let list = if crosser.is_rising == is_lower {
                        &mut draft.entered
                    } else {
                        &mut draft.left
                    };
                    push_if(list, crosser.local, eye.sees_layers(crosser.layers));
                });
            }
        }
        self.leapers.visit(eye.space, area, |leaper| {
            let [before, now] =
                [&leaper.spots[0], &leaper.spots[1]].map(|it| eye.may_have_in_view(it));
            let list = if now { &mut draft.entered } else { &mut draft.left };
            push_if(list, leaper.local, before != now && now == leaper.is_new);
        });
    }
}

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
    let start = [draft.left.len(), draft.entered.len()];
    eyes[0].inspect(|old| passers.news(old, &areas[0], draft));
    let layers = scene.bodies.layers();
    for (this, list) in [(0, &mut draft.left), (1, &mut draft.entered)] {
        let mut len = start[this];
        for index in start[this]..list.len() {
            list[len] = list[index];
            len += usize::from(list[index] != watcher);
        }
        list.truncate(len);
        let Some(eye) = eyes[this] else { continue };
        let sees = eye.profile.properties.sees;
        for area in areas[this].beyond(&areas[1 - this]).iter().filter(|area| !area.is_empty()) {
            scene.cells().visit(eye.space, area, |members| {
                let mut len = list.len();
                list.extend_from_slice(members);
                for &target in members {
                    list[len] = target;
                    len += usize::from((layers[target as usize] & sees != 0) & (target != watcher));
                }
                list.truncate(len);
            });
        }
    }
}
