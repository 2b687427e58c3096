//! A process whose recording outgrows what the system lets it write.
#![cfg(target_os = "linux")]

use ninegrid::{Batch, BlockingEngine, Config, Grid, Recorded, Recording, RecordingError};
use rlimit::Resource;
use std::{env, fs::File, io, process::Command};

/// Makes a second run of the test the process that records.
const PATH_VARIABLE: &str = "NINEGRID_TEST_RECORD_TO";

#[test]
fn goes_on_logs_a_warning_and_leaves_whole_ticks() {
    if let Some(path) = env::var_os(PATH_VARIABLE) {
        tracing_subscriber::fmt().with_writer(io::stderr).init();
        // The system kills a process that writes past this size, unless it blocks the signal.
        Resource::FSIZE.set(500, 500).and(Resource::CORE.set(0, 0)).unwrap();
        let config = Config::new(Grid::new(0.0..1.0, 1, 0.0..1.0, 1).unwrap());
        let engine = BlockingEngine::start(config).unwrap();
        let recorder = engine.record(File::create(path).unwrap(), u64::MAX).unwrap();
        (0..100).for_each(|_| _ = engine.tick(&mut Batch::new()).unwrap());
        assert!(matches!(recorder.finish(), Err(RecordingError::Io(_))));
        return assert_eq!(engine.tick(&mut Batch::new()).unwrap().number(), 101);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world");
    let mut game = Command::new(env::current_exe().unwrap());
    let played = game.arg("full_disk::").env(PATH_VARIABLE, &path).output().unwrap();

    let log = String::from_utf8_lossy(&played.stderr);
    assert!(played.status.success(), "{played:?}");
    assert!(log.contains("WARN") && log.contains("a recording has stopped"), "{log}");
    let mut entries: Vec<_> = Recording::open(File::open(path).unwrap()).unwrap().collect();
    assert!(matches!(entries.pop(), Some(Err(RecordingError::CutOff))));
    assert!(entries.len() > 10 && entries.iter().all(|it| matches!(it, Ok(Recorded::Tick))));
}
