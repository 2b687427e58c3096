//! Spares a watcher most searches. A search lists the targets a little beyond those that can enter
//! its view, and as long as nobody can have walked in from farther away, testing those is enough.

use super::{bodies::Bodies, body::flag, renumbering::Local};
use crate::{
    collections::buffers::recycle,
    geometry::{Position, padded},
};

/// How far the band's entities may have walked.
#[derive(Default)]
pub(super) struct Drift {
    /// Each tick's pace, added up.
    odometer: f64,
    /// The longest step of this tick, but for those of `sprinters`.
    pace: f32,
    /// A few that are far faster than the rest in this tick. They are treated as if they had just been added.
    pub sprinters: Vec<Local>,
    fast: Vec<(f32, Local)>,
}

impl Drift {
    /// Once a tick. No step longer than `most` sets the pace.
    pub fn measure(&mut self, bodies: &Bodies, most: f32) {
        let (usual, mut longest, mut count) = (4.0 * self.pace * self.pace, 0f32, 0);
        recycle(&mut self.fast);
        bodies.changed().for_each_with_later(|local, later| {
            bodies.prefetch_points(later);
            let step = bodies[local].point.at.distance_squared(bodies.old_point(local).at);
            count += 1;
            if step <= usual {
                longest = if step > longest { step } else { longest };
            } else if !bodies[local].has(flag::CHANGED) {
                self.fast.push((step, local));
            }
        });
        let allowed = 4 + count / 256;
        if self.fast.len() > allowed {
            let (_, &mut (step, _), _) =
                self.fast.select_nth_unstable_by(allowed, |a, b| b.0.total_cmp(&a.0));
            longest = (1.5 * step).min(most * most).max(longest);
        }
        self.sprinters.extend(self.fast.iter().filter(|it| it.0 > longest).map(|it| it.1));
        self.pace = longest.sqrt().min(most);
        self.odometer += padded(longest.sqrt());
    }
}

/// What a target has to beat to enter a view: it must have a higher priority, or this one and no
/// higher rank.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    pub priority: u8,
    pub rank: f32,
}

/// What a watcher's last search has listed, of all that its view could hold.
#[derive(Clone, Copy)]
pub(super) struct Cover {
    odometer: f64,
    pub from: Position,
    /// All of this priority within `reach`, and all of a higher one within `wide_reach`.
    pub priority: u8,
    pub reach: f32,
    pub wide_reach: f32,
    /// How much farther than needed the next search looks. Negative before the first.
    pub skin: f32,
}

impl Default for Cover {
    fn default() -> Self {
        let nothing = f32::NEG_INFINITY;
        let from = Position::default();
        Self { odometer: 0.0, from, priority: 0, reach: nothing, wide_reach: nothing, skin: -1.0 }
    }
}

impl Cover {
    /// For a search that is about to be made. `radius` is `None` if no target outranks the bar's priority.
    pub fn renew(&mut self, drift: &Drift, from: Position, bar: Bar, radius: Option<f32>) {
        let reach = |needed| padded(needed + self.skin) as f32;
        let (reach, wide_reach) = (reach(bar.rank), radius.map_or(f32::NEG_INFINITY, reach));
        *self = Self {
            odometer: drift.odometer,
            from,
            priority: bar.priority,
            reach,
            wide_reach,
            ..*self
        };
    }

    pub fn void(&mut self) {
        *self = Self { skin: self.skin, ..Self::default() };
    }

    /// Whether every target that beats the bar is still listed, without a crowd of a priority that no
    /// longer can. `radius` is `None` if no target outranks the cover's priority.
    #[inline(always)]
    pub fn serves(&self, drift: &Drift, at: Position, bar: Bar, radius: Option<f32>) -> bool {
        let walked =
            (drift.odometer - self.odometer) as f32 + self.from.distance_squared(at).sqrt();
        let reaches = |reach: f32, needed: f32| reach >= 1.0001 * (needed + walked) + 1e-17;
        radius.is_none_or(|radius| reaches(self.wide_reach, radius))
            && (bar.priority == self.priority && reaches(self.reach, bar.rank)
                || self.reach == f32::INFINITY)
    }

    /// How far away a target of some priority may be and belong in the list.
    #[inline(always)]
    pub fn reach_for(&self, priority: u8) -> f32 {
        match priority.cmp(&self.priority) {
            std::cmp::Ordering::Less => f32::NEG_INFINITY,
            std::cmp::Ordering::Equal => self.reach,
            std::cmp::Ordering::Greater => self.wide_reach,
        }
    }
}
