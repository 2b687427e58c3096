//! A tick tells the rejections of its own batch from those that came before.

use crate::support::{abandon_tick, config, start, tick};
use ninegrid::{Batch, Error, Gid, InlineEngine, Rejected, Snapshot, Tick};

/// A batch whose second command is rejected, as no entity has its label for an id.
fn faulty(label: u64) -> Batch {
    Batch::new().label(label).link_rooms(0, [1, 2]).remove(label).clone()
}

/// The labels of a tick's earlier rejections, and of its own.
#[track_caller]
fn labels(tick: &Tick) -> [Vec<u64>; 2] {
    let parts = [tick.earlier_rejections(), tick.own_rejections()];
    assert_eq!(parts.concat(), tick.rejected());
    let label = |rejected: &Rejected| {
        assert_eq!((rejected.index, rejected.id), (1, rejected.batch));
        rejected.batch
    };
    parts.map(|part| part.iter().map(label).collect())
}

#[test]
fn submitted_batches_are_earlier_and_keep_their_labels() {
    let engine = start(config());
    engine.submit(&mut faulty(70)).unwrap();
    engine.try_submit(&mut faulty(71)).unwrap();
    assert_eq!(labels(&engine.tick(&mut faulty(72)).unwrap()), [vec![70, 71], vec![72]]);
    assert_eq!(tick(&engine).rejected(), []);
}

#[test]
fn a_label_goes_with_its_batch() {
    let (actors, mut inline) = (start(config()), InlineEngine::start(config()).unwrap());
    let [mut first, mut second] = [faulty(70), faulty(70)];
    assert_eq!(actors.apply(&mut first).unwrap()[0].batch, 70);
    assert_eq!(inline.apply(&mut second).unwrap()[0].batch, 70);
    for tick in [actors.tick(first.remove(5)), inline.tick(second.remove(5))] {
        let tick = tick.unwrap();
        assert_eq!((tick.earlier_rejections().len(), tick.own_rejections()[0].batch), (0, 0));
    }
}

#[test]
fn the_batch_of_a_refused_tick_is_earlier() {
    let config = config().with_max_events_per_tick(1);
    let (actors, mut inline) = (start(config.clone()), InlineEngine::start(config).unwrap());
    type Call<'a> = &'a mut dyn FnMut(&mut Batch) -> Result<Tick, Error>;
    let calls: [Call; 2] = [&mut |batch| actors.tick(batch), &mut |batch| inline.tick(batch)];
    for call in calls {
        let refused = call(faulty(70).add(1, Gid(0)).add(2, Gid(0)));
        assert!(matches!(refused, Err(Error::TooManyEvents { .. })), "{refused:?}");
        assert_eq!(labels(&call(faulty(71).remove(2)).unwrap()), [[70], [71]]);
    }
}

/// The tick had run before its second caller came, so that caller's rejections wait for the next.
#[test]
fn no_rejection_of_an_unclaimed_tick_is_its_next_callers_own() {
    let engine = start(config());
    abandon_tick(&engine, faulty(70));
    let unclaimed = engine.tick(&mut faulty(71)).unwrap();
    assert_eq!((unclaimed.number(), labels(&unclaimed)), (1, [vec![70], vec![]]));
    assert_eq!(labels(&engine.tick(&mut faulty(72)).unwrap()), [[71], [72]]);
}

#[test]
fn a_snapshot_keeps_the_labels_of_rejections_that_wait() {
    let engine = start(config());
    engine.submit(&mut faulty(70)).unwrap();
    let snapshot = Snapshot::from_bytes(&engine.snapshot().unwrap().to_bytes()).unwrap();
    let mut restored = InlineEngine::restore(config(), snapshot).unwrap();
    assert_eq!(labels(&restored.tick(&mut faulty(71)).unwrap()), [[70], [71]]);
}
