//! One axis of the grid, with every cell edge worked out once.

use std::{ops::Range, sync::Arc};

pub const MAX_CELLS_PER_AXIS: u32 = 1 << 20;
/// Between these two, no squared distance across the world overflows or vanishes in `f32`.
const MAX_COORDINATE: f32 = 1e15;
const MIN_CELL_SIDE: f64 = 1e-9;

/// Six numbers that make no grid. The message names the one at fault and what is allowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct GridError(pub(super) String);

#[derive(Clone, PartialEq)]
pub(crate) struct Axis {
    /// Strictly rising, and one longer than the number of cells.
    edges: Arc<[f32]>,
    side: f64,
    cells_per_unit: f32,
}

impl Axis {
    pub fn new(name: char, span: Range<f32>, cells: u32) -> Result<Self, GridError> {
        let Range { start: min, end: max } = span;
        for (key, bound) in [("min", min), ("max", max)] {
            if !(-MAX_COORDINATE..=MAX_COORDINATE).contains(&bound) {
                return Err(GridError(format!(
                    "{key}_{name} is {bound:?}, but must be a number within ±{MAX_COORDINATE:e}"
                )));
            }
        }
        if min >= max {
            return Err(GridError(format!(
                "max_{name} is {max}, but must be above min_{name}, which is {min}"
            )));
        }
        if !(1..=MAX_CELLS_PER_AXIS).contains(&cells) {
            return Err(GridError(format!(
                "cells_{name} is {cells}, but must be from 1 to {MAX_CELLS_PER_AXIS}"
            )));
        }
        let length = f64::from(max) - f64::from(min);
        let edge = |k| (f64::from(min) + f64::from(k) * length / f64::from(cells)) as f32;
        let edges: Arc<[f32]> = (0..cells).map(edge).chain([max]).collect();
        let widths = edges.windows(2).map(|pair| f64::from(pair[1]) - f64::from(pair[0]));
        let narrowest = widths.fold(f64::INFINITY, f64::min);
        if narrowest < MIN_CELL_SIDE {
            return Err(GridError(format!(
                "cells_{name} is {cells}, which cuts {min}..{max} too finely for 32-bit \
                 coordinates: use fewer cells or a wider world"
            )));
        }
        let side = length / f64::from(cells);
        Ok(Self { edges, side, cells_per_unit: side.recip() as f32 })
    }

    #[inline]
    pub fn cells(&self) -> u32 {
        self.edges.len() as u32 - 1
    }

    #[inline]
    pub fn span(&self) -> Range<f32> {
        self.edges[0]..self.edges[self.edges.len() - 1]
    }

    pub fn side(&self) -> f32 {
        self.side as f32
    }

    #[inline]
    pub fn bounds(&self, index: u32) -> Range<f32> {
        self.edges[index as usize]..self.edges[index as usize + 1]
    }

    pub fn centre(&self, index: u32) -> f32 {
        let Range { start, end } = self.bounds(index);
        start.midpoint(end).min(end.next_down())
    }

    pub fn clamp(&self, value: f32) -> f32 {
        let Range { start, end } = self.span();
        value.clamp(start, end.next_down())
    }

    /// The cell that holds `value`, or the outermost cell on its side.
    #[inline]
    pub fn index(&self, value: f32) -> u32 {
        let last = self.edges.len() - 2;
        let estimate = (value - self.edges[0]) * self.cells_per_unit;
        let mut index = (estimate as u32 as usize).min(last);
        while index > 0 && value < self.edges[index] {
            index -= 1;
        }
        while index < last && value >= self.edges[index + 1] {
            index += 1;
        }
        index as u32
    }
}
