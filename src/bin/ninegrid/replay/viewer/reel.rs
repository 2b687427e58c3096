//! An evenly spaced choice of a run's ticks, within a size, however long the run turns out to be.

/// A still's size is that of its text.
pub struct Reel<T> {
    max_bytes: usize,
    max_stills: usize,
    /// Each with its tick's place in the run.
    stills: Vec<(usize, T)>,
    bytes: usize,
    ticks: usize,
    /// One tick in this many is kept.
    stride: usize,
}

impl<T: AsRef<str>> Reel<T> {
    pub fn new(max_bytes: usize, max_stills: usize) -> Self {
        Self { max_bytes, max_stills, stills: Vec::new(), bytes: 0, ticks: 0, stride: 1 }
    }

    /// Counts a tick. If it is wanted, [`Self::add`] comes next.
    pub fn wants_next(&mut self) -> bool {
        self.ticks += 1;
        (self.ticks - 1).is_multiple_of(self.stride)
    }

    /// `None` is a tick that was too large. The next may be too, so they are tried ever more seldom.
    pub fn add(&mut self, still: Option<T>) {
        match still {
            Some(still) => self.push(still),
            None => self.stride = self.stride.saturating_mul(2),
        }
        self.make_room(0, 0);
    }

    /// Keeps the last tick, though it wasn't wanted.
    pub fn end_with(&mut self, still: T) {
        self.make_room(still.as_ref().len(), 1);
        self.push(still);
    }

    pub fn stills(&self) -> impl ExactSizeIterator<Item = &T> {
        self.stills.iter().map(|(_, still)| still)
    }

    pub fn stills_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.stills.iter_mut().map(|(_, still)| still)
    }

    pub fn ticks(&self) -> usize {
        self.ticks
    }

    fn push(&mut self, still: T) {
        self.bytes += still.as_ref().len();
        self.stills.push((self.ticks - 1, still));
    }

    fn make_room(&mut self, bytes: usize, stills: usize) {
        while self.stills.len() > 1
            && (self.bytes + bytes > self.max_bytes || self.stills.len() + stills > self.max_stills)
        {
            self.stride = self.stride.saturating_mul(2);
            self.stills.retain(|(place, _)| place.is_multiple_of(self.stride));
            self.bytes = self.stills().map(|still| still.as_ref().len()).sum();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_ticks(mut reel: Reel<String>, ticks: usize) -> Reel<String> {
        for tick in 0..ticks {
            if reel.wants_next() {
                reel.add(Some(format!("{tick:03}")));
            }
        }
        reel
    }

    #[test]
    fn either_bound_thins_it_evenly() {
        for reel in [Reel::new(12, 100), Reel::new(1000, 4)] {
            let mut reel = of_ticks(reel, 100);
            assert!(reel.stills().eq(["000", "032", "064", "096"]));
            reel.end_with("099".into());
            assert!(reel.stills().eq(["000", "064", "099"]));
        }
    }

    #[test]
    fn ticks_that_are_too_large_are_tried_ever_more_seldom() {
        let mut reel = Reel::<String>::new(12, 100);
        let tried = (0..1000).filter(|_| reel.wants_next().then(|| reel.add(None)).is_some());
        assert_eq!((tried.count(), reel.stills().count()), (10, 0));
    }
}
