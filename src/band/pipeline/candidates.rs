//! What the stages know of one watcher's targets.

use crate::{
    band::{bodies::Local, marks::Marking},
    sight::{Due, Eye, Profile},
};

/// A watcher that has a view now.
pub(super) struct Watcher<'a> {
    pub local: Local,
    pub eye: Eye,
    pub profile: &'a Profile,
    /// Each target of its stored list has its place there. Any other that has been dealt with, the
    /// watcher included, has the list's length.
    pub marking: Marking,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Verdict {
    Out,
    /// It stays if it makes the limit.
    InView,
    /// It stays whatever the view and the limit.
    Certain,
}

/// A target in view that the watcher didn't see.
#[derive(Clone, Copy)]
pub(super) struct Newcomer {
    pub local: Local,
    pub rank: f32,
}

#[derive(Default)]
pub(super) struct Candidates {
    /// These three are in step with the stored list. Distances are squared.
    pub verdicts: Vec<Verdict>,
    pub distances: Vec<f32>,
    pub dues: Vec<Due>,
    pub newcomers: Vec<Newcomer>,
    /// The targets that the watcher didn't see, and does.
    pub gained: Vec<Local>,
    /// The squared distances of the certain targets and of the watcher itself, as far as a search of
    /// its view would find them.
    pub settled: Vec<f32>,
}

impl Candidates {
    /// With every stored target out.
    #[inline(always)]
    pub fn start(&mut self, stored: usize) {
        self.verdicts.clear();
        self.verdicts.resize(stored, Verdict::Out);
        self.distances.resize(stored, 0.0);
        self.dues.resize(stored, Due::default());
        self.newcomers.clear();
        self.gained.clear();
        self.settled.clear();
    }

    /// How many stored targets are in view, and within a squared distance.
    #[inline(always)]
    pub fn in_view_within(&self, bound: f32) -> usize {
        let stored = self.verdicts.iter().zip(&self.distances);
        let counts =
            stored.map(|(&it, &distance)| u32::from((it == Verdict::InView) & (distance <= bound)));
        counts.sum::<u32>() as usize
    }

    /// The squared distance of the farthest stored target in view, or 0.
    #[inline(always)]
    pub fn farthest_in_view(&self) -> f32 {
        // Distances are in the order of their bits, which vector code can compare.
        let stored = self.verdicts.iter().zip(&self.distances);
        let bits =
            stored.map(|(&it, distance)| distance.to_bits() * u32::from(it == Verdict::InView));
        f32::from_bits(bits.fold(0, u32::max))
    }
}
