//! The spaces of a list's targets, which C reads as an array although the engine keeps none.

use super::lending::start_of;
use crate::{collections::Map, model::change::ListColumns};
use std::ptr;

/// Owns the arrays of one tick. Nearly every list is all in one space, and those lists share an array
/// that repeats its number, so a tick's events are not visited.
#[derive(Default)]
pub(super) struct SpaceArrays {
    /// For each space, the longest array so far that repeats it.
    uniform: Map<u32, Vec<u32>>,
    /// The arrays that were outgrown, and those of lists with several spaces.
    others: Vec<Vec<u32>>,
}

impl SpaceArrays {
    /// Null for an empty list, or in a world without `report_jumps`.
    pub fn of(&mut self, list: &ListColumns) -> *const u32 {
        let count = list.positions.len();
        match list.space {
            Some(space) if !list.elsewhere.is_empty() => self.mixed(space, list),
            Some(space) if count > 0 => self.repeated(space, count),
            _ => ptr::null(),
        }
    }

    fn repeated(&mut self, space: u32, count: usize) -> *const u32 {
        let array = self.uniform.entry(space).or_default();
        if array.len() < count {
            self.others.push(std::mem::replace(array, vec![space; count.next_power_of_two()]));
        }
        start_of(array)
    }

    fn mixed(&mut self, usual: u32, list: &ListColumns) -> *const u32 {
        let mut array = vec![usual; list.positions.len()];
        for target in list.elsewhere {
            array[(target.place - list.first_place) as usize] = target.space;
        }
        let start = start_of(&array);
        self.others.push(array);
        start
    }
}
