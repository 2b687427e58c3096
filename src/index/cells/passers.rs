//! Who comes into the views from one strip and who goes out of them, found once for all its columns.

use super::{
    CellChanges, CellMap,
    filing::{Crossing, Filing, StripKey},
    strip::Members,
};
use crate::{model::EntityId, world::Slot};

/// An entity that is at one end of its way in the views from some columns, and isn't at the other.
struct Passer {
    id: EntityId,
    slot: Slot,
    columns: u32,
    /// That holds for a view that sees any of the first layers, and none of the second.
    layers: [u32; 2],
    is_special: bool,
}

#[derive(Default)]
pub(crate) struct Passers {
    leaving: Vec<Passer>,
    entering: Vec<Passer>,
    /// A bit for each column that has any.
    pub columns: u32,
}

impl Passers {
    /// For the views that reach so many cells from a strip.
    pub fn find(&mut self, map: CellMap, key: StripKey, cells: u32) {
        let (Self { leaving, entering, .. }, mut all_columns) = (&mut *self, 0);
        leaving.clear();
        entering.clear();
        let mut add = |list: &mut Vec<_>, crossing: &Crossing, here: &Filing, there: &Filing| {
            let (&Crossing { id, slot, is_special, .. }, layers) = (crossing, here.kind.layers);
            let [from_here, from_there] = [here, there].map(|end| key.columns_near(end, cells));
            let mut push = |columns: u32, unless: u32| {
                if columns != 0 && layers & !unless != 0 {
                    all_columns |= columns;
                    list.push(Passer { id, slot, columns, layers: [layers, unless], is_special });
                }
            };
            push(from_here & !from_there, 0);
            if layers != there.kind.layers {
                push(from_here & from_there, there.kind.layers);
            }
        };
        map.for_traffic(key.space, &key.surroundings(cells, map.grid), |traffic, columns| {
            traffic
                .departures
                .within(columns)
                .iter()
                .for_each(|it| add(leaving, it, &it.before, &it.after));
            traffic
                .arrivals
                .within(columns)
                .iter()
                .for_each(|it| add(entering, it, &it.after, &it.before));
        });
        self.columns = all_columns;
    }

    /// Lists what a view from one column lost and gained, as [`CellMap::compare`] would.
    #[inline]
    pub fn pick(&self, column: u32, sees: u32, changes: &mut CellChanges) {
        let pick = |passers: &[Passer], picked: &mut Members| {
            let mut has_specials = false;
            picked.clear();
            for &Passer { id, slot, columns, layers: [wanted, unless], is_special } in passers {
                let passes =
                    (columns >> column & 1 != 0) & (wanted & sees != 0) & (unless & sees == 0);
                picked.push_if(passes, id, slot);
                has_specials |= passes & is_special;
            }
            has_specials
        };
        changes.has_lost_specials = pick(&self.leaving, &mut changes.left);
        pick(&self.entering, &mut changes.entered);
        changes.news.clear();
    }
}
