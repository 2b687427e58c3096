//! Numbers a few bodies at a time, so that "is it one of these, and which?" takes no search.

use super::{bodies::Bodies, body::Body};

/// Hands out ranges of values for [`Body::mark`]. A new range makes all earlier marks void, so none
/// has to be wiped.
#[derive(Default)]
pub(super) struct Marks {
    used: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Marking {
    first: u32,
}

impl Marks {
    /// Room for the numbers up to `highest`.
    #[inline(always)]
    pub fn begin(&mut self, bodies: &Bodies, highest: usize) -> Marking {
        let count = highest as u32 + 1;
        if self.used > u32::MAX / 2 {
            bodies.all().iter().for_each(|body| body.mark.set(0));
            self.used = 0;
        }
        self.used += count;
        Marking { first: self.used - count + 1 }
    }

    /// More room for the latest marking.
    #[inline(always)]
    pub fn extend(&mut self, Marking { first }: Marking, highest: usize) {
        self.used = self.used.max(first + highest as u32);
    }
}

impl Marking {
    #[inline(always)]
    pub fn set(self, body: &Body, number: usize) {
        body.mark.set(self.first + number as u32);
    }

    #[inline(always)]
    pub fn get(self, body: &Body) -> Option<usize> {
        body.mark.get().checked_sub(self.first).map(|number| number as usize)
    }
}

#[test]
fn marks_stay_void_when_the_numbers_run_out() {
    let (mut bodies, mut marks) = (Bodies::default(), Marks { used: u32::MAX / 2 - 10 });
    let local = bodies.find_or_add(super::protocol::Known { slot: 0, id: 7, old_depth: 0 });
    for _ in 0..8 {
        let marking = marks.begin(&bodies, 2);
        assert_eq!(marking.get(&bodies[local]), None);
        marking.set(&bodies[local], 2);
        assert_eq!(marking.get(&bodies[local]), Some(2));
    }
}
