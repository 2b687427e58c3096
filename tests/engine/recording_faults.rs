//! Whatever stops a recording, the engine goes on, and the other way round.

use crate::{
    sabotage::Saboteur,
    support::{Disk, Stall, config, start, tick},
};
use ninegrid::{
    Batch, BlockingEngine, Error, InlineEngine, Properties, Recorded, Recording, RecordingError,
    View, limits::MAX_UNWRITTEN_BYTES,
};
use std::{
    io::{self, Write},
    pin::pin,
    sync::{Arc, Mutex, mpsc},
    task::{Context, Wake, Waker},
    thread,
    time::{Duration, Instant},
};

/// A disk that asks before each write how much of it to take.
struct Faulty<F>(Disk, F);

impl<F: FnMut(usize) -> io::Result<usize>> Write for Faulty<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&bytes[..self.1(bytes.len())?])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// How many ticks a recording has, and the error that ends it.
fn ticks(disk: &Disk) -> (usize, Option<RecordingError>) {
    let mut ticks = 0;
    let read = Recording::open(&disk.bytes()[..]).and_then(|mut recording| {
        recording.try_for_each(|it| it.map(|it| ticks += usize::from(matches!(it, Recorded::Tick))))
    });
    (ticks, read.err())
}

fn play_50_ticks(engine: &BlockingEngine) {
    engine.tick(Batch::new().add(1, [5.0, 5.0])).unwrap();
    for _ in 1..50 {
        assert_eq!(engine.tick(Batch::new().remove(2).add(2, [6.0, 5.0])).unwrap().enters(), 2);
    }
}

#[track_caller]
fn await_that(holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about");
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_recording_ends_whole_within_its_size() {
    let engine = start(config());
    let recordings: Vec<_> = [0, 60]
        .into_iter()
        .chain(1000..1100)
        .map(|max_bytes| {
            let disk = Disk::default();
            (max_bytes, engine.record(disk.clone(), max_bytes).unwrap(), disk)
        })
        .collect();
    play_50_ticks(&engine);
    for (max_bytes, recorder, disk) in recordings {
        assert!(matches!(recorder.finish(), Err(RecordingError::Limit { .. })));
        let len = disk.bytes().len() as u64;
        if max_bytes < 1000 {
            assert_eq!(len, 0, "the snapshot doesn't fit");
        } else {
            assert!((max_bytes - 100..=max_bytes).contains(&len), "{len} of {max_bytes}");
            assert!(matches!(ticks(&disk), (5..50, None)), "{:?}", ticks(&disk));
        }
    }
}

#[test]
fn a_full_disk_stops_the_recording_and_not_the_game() {
    let (engine, disk, mut room) = (start(config()), Disk::default(), 1001);
    let fills_up = move |len: usize| {
        let taken = len.min(room);
        room -= taken;
        if taken == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(taken) }
    };
    let recorder = engine.record(Faulty(disk.clone(), fills_up), u64::MAX).unwrap();
    play_50_ticks(&engine);
    await_that(|| recorder.error().is_some());
    assert_eq!(tick(&engine).number(), 51);
    let error = recorder.finish();
    assert!(
        matches!(&error, Err(RecordingError::Io(it)) if it.kind() == io::ErrorKind::StorageFull)
    );
    assert!(matches!(ticks(&disk), (5..50, Some(RecordingError::CutOff))), "{:?}", ticks(&disk));
}

#[test]
fn a_disk_that_hangs_holds_up_no_tick_and_loses_nothing_that_waited() {
    let (mut engine, disk) = (InlineEngine::start(config()).unwrap(), Disk::default());
    let (release, released) = mpsc::channel::<()>();
    let hangs = move |len| released.recv().map(|()| len).or(Ok(len));
    let recorder = engine.record(Faulty(disk.clone(), hangs), u64::MAX);
    let (ids, mut batch) = ([1, 1 << 63], Batch::new());
    for id in ids {
        engine.add_with(id, [5.0, 5.0], Properties::new().with_view(View::None)).unwrap();
    }
    // A little over a mebibyte.
    ids.iter().cycle().take(60_000).for_each(|&id| _ = batch.move_to(id, [6.0, 5.0]));
    let mebibytes = MAX_UNWRITTEN_BYTES >> 20;
    (0..mebibytes + 2).for_each(|_| _ = engine.tick(&mut batch.clone()).unwrap());
    assert!(matches!(recorder.error(), Some(RecordingError::TooSlow)));
    assert_eq!(recorder.written_bytes(), 0);

    drop(release);
    assert!(matches!(recorder.finish(), Err(RecordingError::TooSlow)));
    assert_eq!(disk.bytes().len() >> 20, mebibytes);
    let (ticks, error) = ticks(&disk);
    assert!((mebibytes - 4..mebibytes).contains(&ticks) && error.is_none(), "{ticks}, {error:?}");
}

#[test]
fn a_writer_that_panics_stops_only_its_recording() {
    let (engine, sound) = (start(config()), Disk::default());
    let panics = |_| std::panic::resume_unwind(Box::new(()));
    let failing = engine.record(Faulty(Disk::default(), panics), u64::MAX).unwrap();
    let other = engine.record(sound.clone(), u64::MAX).unwrap();
    play_50_ticks(&engine);
    assert!(matches!(failing.finish(), Err(RecordingError::Io(_))));
    other.finish().unwrap();
    assert!(matches!(ticks(&sound), (50, None)));
}

#[test]
fn ticks_reach_the_disk_unasked_and_a_dropped_recorder_ends_them() {
    let (engine, disk) = (start(config()), Disk::default());
    let recorder = engine.record(disk.clone(), u64::MAX).unwrap();
    play_50_ticks(&engine);
    await_that(|| matches!(ticks(&disk), (50, Some(RecordingError::CutOff))));
    await_that(|| recorder.written_bytes() == disk.bytes().len() as u64);
    drop(recorder);
    tick(&engine);
    await_that(|| matches!(ticks(&disk), (50, None)));
}

#[test]
fn a_recording_has_the_tick_that_ended_its_engine() {
    let (saboteur, disk) = (Saboteur::new(), Disk::default());
    let engine = start(saboteur.mark(config()));
    let _recorder = engine.record(disk.clone(), u64::MAX).unwrap();
    play_50_ticks(&engine);
    saboteur.kill_band(0, 4);
    assert!(matches!(engine.tick(Batch::new().remove(2)), Err(Error::Failed { .. })));
    await_that(|| matches!(ticks(&disk), (51, None)));
}

#[test]
fn a_call_that_hangs_is_on_record() {
    /// The coordinator wakes its callers itself, so this holds it up within the call.
    struct Hang(Mutex<mpsc::Receiver<()>>);
    impl Wake for Hang {
        fn wake(self: Arc<Self>) {
            let _ = self.0.lock().unwrap().recv();
        }
    }
    let (engine, disk, mut batch) = (start(config()), Disk::default(), Batch::new());
    let _recorder = engine.record(disk.clone(), u64::MAX).unwrap();
    let (stall, (_goes_on, hang)) = (Stall::new(&engine), mpsc::channel());
    let waker = Waker::from(Arc::new(Hang(Mutex::new(hang))));
    let mut call = pin!(engine.as_async().tick(batch.add(1, [5.0, 5.0])));
    assert!(call.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    drop(stall);
    await_that(|| ticks(&disk).0 == 1);
}
