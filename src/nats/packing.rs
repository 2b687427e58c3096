//! A page of events as it travels. Neighbours are told of the same targets, so both ends keep a table
//! of recent targets with their positions, and most events are a place in that: two bytes.

use crate::{
    geometry::Position,
    model::{
        EntityId,
        events::{Entry, Page},
    },
};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

type Code = [u8; 2];
type Word = [u8; 8];

const MOST_RECENT: usize = 1 << 15;
/// The code of a target that the table lacks.
const NEW: Code = [u8::MAX; 2];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct PackedPage {
    /// They lie one after another, so their firsts don't travel.
    entries: Vec<Entry>,
    has_positions: bool,
    /// One for each id.
    codes: Bytes,
    /// For each [`NEW`]: an id, and a position if the page has one for it.
    words: Bytes,
    heights: Vec<f32>,
    spaces: Vec<u32>,
}

/// Ids, and the bits of positions, by a hash of the id.
struct Recent(Vec<(EntityId, u64)>);

impl Recent {
    fn for_page_of(ids: usize) -> Self {
        Self(vec![(0, 0); (ids / 2).next_power_of_two().min(MOST_RECENT)])
    }

    #[inline]
    fn place_of(&self, id: EntityId) -> usize {
        (id.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as usize & (self.0.len() - 1)
    }

    #[inline(always)]
    fn code(&mut self, id: EntityId, at: Option<&Position>, words: &mut Vec<Word>) -> Code {
        let place = self.place_of(id);
        let target = (id, at.map_or(self.0[place].1, bits_of));
        if self.0[place] == target {
            return (place as u16).to_le_bytes();
        }
        self.0[place] = target;
        words.push(id.to_le_bytes());
        words.extend(at.map(|_| target.1.to_le_bytes()));
        NEW
    }

    #[inline(always)]
    fn read(
        &mut self,
        code: Code,
        is_placed: bool,
        words: &mut &[Word],
    ) -> Option<(EntityId, u64)> {
        if code != NEW {
            return self.0.get(usize::from(u16::from_le_bytes(code))).copied();
        }
        let mut word = || words.split_off_first().map(|&word| u64::from_le_bytes(word));
        let id = word()?;
        let place = self.place_of(id);
        self.0[place] = (id, if is_placed { word()? } else { self.0[place].1 });
        Some(self.0[place])
    }
}

/// An entry's ids, as runs: how long each is, and whether it has positions.
fn runs(entry: &Entry, has_positions: bool) -> [(usize, bool); 3] {
    let placed = entry.entered as usize + entry.moved as usize + entry.jumped as usize;
    [(entry.left as usize, false), (placed, has_positions), (entry.watchers as usize, false)]
}

impl PackedPage {
    pub fn new(Page { ids, positions, heights, spaces, entries }: &Page) -> Self {
        let (has_positions, mut recent) = (!positions.is_empty(), Recent::for_page_of(ids.len()));
        let (mut codes, mut words) = (Vec::with_capacity(ids.len()), Vec::new());
        let (mut ids, mut positions) = (&ids[..], &positions[..]);
        for entry in entries {
            for (len, is_placed) in runs(entry, has_positions) {
                let ids = ids.split_off(..len).unwrap_or_default().iter();
                if is_placed {
                    let placed = ids.zip(positions.split_off(..len).unwrap_or_default());
                    codes.extend(placed.map(|(&id, at)| recent.code(id, Some(at), &mut words)));
                } else {
                    codes.extend(ids.map(|&id| recent.code(id, None, &mut words)));
                }
            }
        }
        Self {
            entries: entries.clone(),
            has_positions,
            codes: codes.into_flattened().into(),
            words: words.into_flattened().into(),
            heights: heights.clone(),
            spaces: spaces.clone(),
        }
    }

    /// `None` unless its parts fit together.
    pub fn unpack(self) -> Option<Page> {
        let Self { mut entries, has_positions, codes, words, heights, spaces } = self;
        let (codes, mut words) = (codes.as_chunks().0, words.as_chunks().0);
        let (mut recent, mut ids) = (Recent::for_page_of(codes.len()), vec![0; codes.len()]);
        let mut positions = vec![Position::default(); if has_positions { codes.len() } else { 0 }];
        let (mut done, mut placed) = (0, 0);
        for entry in &mut entries {
            (entry.first_id, entry.first_position) = (done, placed);
            for (len, is_placed) in runs(entry, has_positions) {
                let run = codes[done..].get(..len)?.iter().zip(&mut ids[done..]);
                done += len;
                if is_placed {
                    for ((&code, id), position) in run.zip(&mut positions[placed..]) {
                        let (target, at) = recent.read(code, true, &mut words)?;
                        (*id, *position) = (target, position_of(at));
                    }
                    placed += len;
                } else {
                    for (&code, id) in run {
                        *id = recent.read(code, false, &mut words)?.0;
                    }
                }
            }
        }
        positions.truncate(placed);
        let fits = |column: usize| column == 0 || column == positions.len();
        (done == codes.len() && fits(heights.len()) && fits(spaces.len())).then_some(Page {
            ids,
            positions,
            heights,
            spaces,
            entries,
        })
    }
}

#[inline]
fn bits_of(at: &Position) -> u64 {
    u64::from(at.y.to_bits()) << 32 | u64::from(at.x.to_bits())
}

#[inline]
fn position_of(bits: u64) -> Position {
    Position::new(f32::from_bits(bits as u32), f32::from_bits((bits >> 32) as u32))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        geometry::Point,
        model::events::{Columns, Lists},
    };

    fn page(seed: u64) -> Page {
        let (mut random, mut page) = (fastrand::Rng::with_seed(seed), Page::default());
        let columns = Columns { positions: random.bool(), heights: random.bool(), spaces: true };
        for _ in 0..random.usize(1..200) {
            let [left, entered, moved, jumped, watchers] = &[0, 0, 0, 0, 1].map(|fewest| {
                (0..random.usize(fewest..9)).map(|_| random.u64(..60)).collect::<Vec<_>>()
            });
            let lists = Lists { reset: random.bool(), left, entered, moved, jumped, watchers };
            // Two targets share each id.
            let point = |it| Point { at: Position::new(it as f32, -0.0), z: 1.0 };
            page.write(lists, columns, |it| it / 2, point, |it| it as u32);
        }
        page
    }

    #[test]
    fn a_page_comes_back_as_it_was() {
        for page in (0..200).map(page) {
            let unpacked = PackedPage::new(&page).unpack().unwrap();
            assert_eq!(format!("{unpacked:?}"), format!("{page:?}"));
        }
    }

    #[test]
    fn parts_that_do_not_fit_are_refused() {
        let damages: [fn(&mut PackedPage); 5] = [
            |it| it.entries[0].left = u32::MAX,
            |it| _ = it.entries.pop(),
            |it| it.words.clear(),
            |it| it.codes = vec![0xFE; it.codes.len()].into(),
            |it| it.spaces.push(0),
        ];
        for (seed, damage) in (0..50).zip(damages.iter().cycle()) {
            let mut packed = PackedPage::new(&page(seed));
            damage(&mut packed);
            assert!(packed.unpack().is_none(), "seed {seed}");
        }
    }
}
