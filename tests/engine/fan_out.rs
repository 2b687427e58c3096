//! A tick's changes, looked up by watcher and split over threads.

use crate::{generator::Generator, oracle::Oracle, support::for_seeds};
use ninegrid::{Batch, BlockingEngine, Change, Tick};

/// By address, so that a copy is no match.
fn identity(change: Change) -> (u64, bool, [(usize, usize); 3]) {
    let lists = [change.left(), change.entered(), change.moved()];
    (change.watcher(), change.is_reset(), lists.map(|it| (it.as_ptr().addr(), it.len())))
}

fn for_ticks(test: impl Fn(&Tick, &[u64])) {
    for_seeds(30, |seed| {
        let mut random = Generator::new(seed, 100);
        let engine = BlockingEngine::start(random.setup.config().with_bands(3)).unwrap();
        let mut oracle = Oracle::new(random.setup.clone());
        for _ in 0..8 {
            let mut batch: Batch = random.orders(&mut oracle).into_iter().collect();
            test(&engine.tick(&mut batch).unwrap(), &random.ids);
        }
    });
}

#[test]
fn a_watchers_change_is_found_if_it_has_one() {
    for_ticks(|tick, ids| {
        for &id in ids {
            let expected = tick.changes().find(|change| change.watcher() == id);
            assert_eq!(tick.change_for(id).map(identity), expected.map(identity));
        }
    });
}

#[test]
fn chunks_hold_every_change_once() {
    for_ticks(|tick, _| {
        for count in [0, 1, 2, 7, 1000] {
            assert_eq!(tick.chunks(count).count(), count.max(1));
            assert!(tick.chunks(count).flatten().map(identity).eq(tick.changes().map(identity)));
        }
    });
}

#[test]
#[cfg(feature = "rayon")]
fn rayon_gets_every_change_once() {
    use rayon::prelude::*;
    for_ticks(|tick, _| {
        let changes: Vec<_> = tick.par_changes().map(identity).collect();
        assert!(changes.into_iter().eq(tick.changes().map(identity)));
    });
}
