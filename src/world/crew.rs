//! The threads among which the coordinator shares its own work on a large table.
//!
//! Each takes a part of the table that no other touches, and no result depends on how many parts there are.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Mutex, PoisonError, RwLock},
    time::{Duration, Instant},
};

/// A part with fewer items than this is over before another thread would have woken.
const LEAST_ITEMS: usize = 4096;

/// An offer of work, for some other thread to take up soon.
type HelpJob = Box<dyn FnOnce() + Send>;

/// The default is the calling thread alone.
#[derive(Default)]
pub struct Crew {
    others: usize,
    help: Option<Help>,
}

enum Help {
    Threads(Box<dyn Fn(HelpJob) + Send + Sync>),
    Rehearsal(Rehearsal),
}

/// What a crew would have done, had it had threads.
#[derive(Clone, Debug, Default)]
pub struct Rehearsal {
    least_items: usize,
    /// The number of parts each time that there were several.
    pub forks: Vec<usize>,
    /// The time of all those parts but the longest of each.
    pub saved: Duration,
}

impl Crew {
    /// So many threads, the calling one among them. The others are those to which `spawn` hands an offer.
    pub(crate) fn of(size: usize, spawn: impl Fn(HelpJob) + Send + Sync + 'static) -> Self {
        Self { others: size - 1, help: Some(Help::Threads(Box::new(spawn))) }
    }

    /// It makes parts as a crew of `size` would, or smaller ones, and the calling thread works on each in turn.
    pub fn rehearsing(size: usize, least_items: Option<usize>) -> Self {
        let rehearsal =
            Rehearsal { least_items: least_items.unwrap_or(LEAST_ITEMS), ..Rehearsal::default() };
        Self { others: size - 1, help: Some(Help::Rehearsal(rehearsal)) }
    }

    /// What has been rehearsed since the last call.
    pub fn take_rehearsal(&mut self) -> Rehearsal {
        let Some(Help::Rehearsal(rehearsal)) = &mut self.help else { return Rehearsal::default() };
        std::mem::replace(
            rehearsal,
            Rehearsal { least_items: rehearsal.least_items, ..Rehearsal::default() },
        )
    }

    /// How many parts to make of the work on so many items.
    pub(super) fn parts(&self, items: usize) -> usize {
        let least_items =
            if let Some(Help::Rehearsal(it)) = &self.help { it.least_items } else { LEAST_ITEMS };
        (items / least_items).clamp(1, self.others + 1)
    }

    /// Works on all parts, of which there are at most `count`.
    pub(super) fn share<Part>(
        &mut self,
        count: usize,
        parts: impl Iterator<Item = Part> + Send,
        work: impl Fn(Part) + Sync,
    ) {
        match self.help.as_mut().filter(|_| count > 1) {
            None => parts.for_each(work),
            Some(Help::Rehearsal(rehearsal)) => rehearsal.play(parts, work),
            Some(Help::Threads(spawn)) => {
                let parts = Mutex::new(parts);
                let next = || parts.lock().unwrap_or_else(PoisonError::into_inner).next();
                run_with_help(&|| std::iter::from_fn(next).for_each(&work), count, spawn);
            }
        }
    }
}

/// Runs `work` here, and on each thread that takes up one of the offers meanwhile. Unlike a scope of
/// rayon's or the standard library's, it doesn't wait for a thread that is slow to wake.
fn run_with_help(work: &(dyn Fn() + Sync), offers: usize, spawn: &dyn Fn(HelpJob)) {
    struct LentWork(Arc<RwLock<Option<&'static (dyn Fn() + Sync)>>>);

    impl Drop for LentWork {
        fn drop(&mut self) {
            *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }

    #[expect(unsafe_code)]
    // SAFETY: other threads use the reference only while they hold the read lock. Before this function
    // returns or unwinds, dropping the loan waits for the write lock and takes the reference back.
    let lent =
        unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
    let (loan, failure) = (LentWork(Arc::new(RwLock::new(Some(lent)))), Arc::new(Mutex::new(None)));
    for _ in 0..offers {
        let (lent, failure) = (loan.0.clone(), failure.clone());
        spawn(Box::new(move || {
            let Ok(lent) = lent.try_read() else { return };
            if let Err(cause) = panic::catch_unwind(AssertUnwindSafe(|| lent.map(|work| work()))) {
                *failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(cause);
            }
        }));
    }
    work();
    drop(loan);
    if let Some(cause) = failure.lock().unwrap_or_else(PoisonError::into_inner).take() {
        panic::resume_unwind(cause);
    }
}

impl Rehearsal {
    fn play<Part>(&mut self, parts: impl Iterator<Item = Part>, work: impl Fn(Part)) {
        let time = |part| {
            let started = Instant::now();
            work(part);
            started.elapsed()
        };
        let times: Vec<_> = parts.map(time).collect();
        self.forks.push(times.len());
        self.saved +=
            times.iter().sum::<Duration>() - times.iter().copied().max().unwrap_or_default();
    }
}
