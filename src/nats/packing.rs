//! A page of events as it travels. A target goes as its slot alone, since the coordinator's own world
//! has its id and position. The coordinator writes the page anew, so no span in it can be wrong.

use super::soundness::exists;
use crate::{
    geometry::Gid,
    model::{
        EntityId,
        events::{Entry, Extras, Page, Span},
    },
    world::{Slot, World},
};
use serde::{Deserialize, Serialize};

/// Each entry's lists follow those of the one before in each column.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct PackedPage {
    pub entries: Vec<PackedEntry>,
    /// The watchers, and the targets that left.
    ids: Vec<EntityId>,
    pub keys: Vec<Slot>,
    fields: Vec<u32>,
    signals: Vec<u64>,
    cells: Vec<Gid>,
}

/// An [`Entry`] with the length of each list in place of its span.
#[derive(Serialize, Deserialize)]
pub(super) struct PackedEntry {
    pub watchers: u32,
    left: u32,
    entered: u32,
    moved: u32,
    pub moving_watchers: u32,
    extras: Option<PackedExtras>,
    space: u32,
    reset: bool,
}

#[derive(Serialize, Deserialize)]
struct PackedExtras {
    jumped: u32,
    /// There are as many fields.
    touched: u32,
    signals: u32,
    cells_left: u32,
    cells_entered: u32,
}

/// Appends a list of one column to another, and gives its length.
fn put<T: Copy>(list: Span, from: &[T], to: &mut Vec<T>) -> u32 {
    to.extend_from_slice(list.of(from));
    list.len()
}

/// Moves a list from the start of one column to the end of another, and gives its span there.
fn take<T: Copy>(len: u32, from: &mut &[T], to: &mut Vec<T>) -> Option<Span> {
    Some(Span::append(to, from.split_off(..len as usize)?.iter().copied()))
}

impl PackedPage {
    pub fn new(page: &Page) -> Self {
        let mut packed = Self::default();
        let Self { entries, ids, keys, fields, signals, cells } = &mut packed;
        entries.extend(page.entries.iter().map(|entry| PackedEntry {
            watchers: put(entry.watchers, &page.watchers, ids),
            left: put(entry.left, &page.left, ids),
            entered: put(entry.entered, &page.keys, keys),
            moved: put(entry.moved, &page.keys, keys),
            moving_watchers: entry.moving_watchers,
            extras: (entry.extras > 0).then(|| {
                let extras = page.extras_of(entry);
                put(extras.fields, &page.fields, fields);
                PackedExtras {
                    jumped: put(extras.jumped, &page.keys, keys),
                    touched: put(extras.touched, &page.keys, keys),
                    signals: put(extras.signals, &page.signals, signals),
                    cells_left: put(extras.cells_left, &page.cells, cells),
                    cells_entered: put(extras.cells_entered, &page.cells, cells),
                }
            }),
            space: entry.space,
            reset: entry.reset,
        }));
        packed
    }

    /// Writes it into the memory of `page`. It gives `None` unless its parts fit together.
    pub fn unpack(&self, world: &World, mut page: Page) -> Option<Page> {
        if !self.keys.iter().all(|&key| exists(key, world)) {
            return None;
        }
        page.recycle(world.columns());
        let (mut ids, mut keys, mut cells) = (&self.ids[..], &self.keys[..], &self.cells[..]);
        let (mut fields, mut signals) = (&self.fields[..], &self.signals[..]);
        for packed in &self.entries {
            let PackedEntry { watchers, moving_watchers, space, reset, .. } = *packed;
            if watchers == 0 || moving_watchers > watchers {
                return None;
            }
            let mut next_keys = |len: u32| keys.split_off(..len as usize);
            let (entered, moved) = (next_keys(packed.entered)?, next_keys(packed.moved)?);
            let mut entry = Entry {
                watchers: take(watchers, &mut ids, &mut page.watchers)?,
                left: take(packed.left, &mut ids, &mut page.left)?,
                entered: page.append(entered, space, &world.now),
                moved: page.append(moved, space, &world.now),
                moving_watchers,
                extras: 0,
                space,
                reset,
            };
            page.append(moved.get(..moving_watchers as usize)?, space, &world.now);
            if let Some(packed) = &packed.extras {
                let extras = Extras {
                    jumped: page.append(next_keys(packed.jumped)?, space, &world.now),
                    touched: page.append(next_keys(packed.touched)?, space, &world.now),
                    fields: take(packed.touched, &mut fields, &mut page.fields)?,
                    signals: take(packed.signals, &mut signals, &mut page.signals)?,
                    cells_left: take(packed.cells_left, &mut cells, &mut page.cells)?,
                    cells_entered: take(packed.cells_entered, &mut cells, &mut page.cells)?,
                };
                page.extras.push(extras);
                entry.extras = page.extras.len() as u32;
            }
            page.entries.push(entry);
        }
        Some(page)
    }
}
