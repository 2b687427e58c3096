//! A process that dies while it saves.
#![cfg(target_os = "linux")]

use ninegrid::{BlockingEngine, Config, Grid};
use rlimit::Resource;
use std::{env, fs, os::unix::process::ExitStatusExt, process::Command};

/// Makes a second run of the test the process that dies.
const PATH_VARIABLE: &str = "NINEGRID_TEST_SAVE_TO";

#[test]
fn leaves_the_old_file_and_no_other() {
    if let Some(path) = env::var_os(PATH_VARIABLE) {
        let config = Config::new(Grid::new(0.0..1.0, 1, 0.0..1.0, 1).unwrap());
        let snapshot = BlockingEngine::start(config).unwrap().snapshot().unwrap();
        // The system kills a process that writes past this size.
        Resource::FSIZE.set(10, 10).and(Resource::CORE.set(0, 0)).unwrap();
        return snapshot.save(path).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world");
    fs::write(&path, "the old file").unwrap();
    let mut saver = Command::new(env::current_exe().unwrap());
    let saved = saver.arg("killed_save::").env(PATH_VARIABLE, &path).output().unwrap();

    assert!(saved.status.signal().is_some(), "{saved:?}");
    assert_eq!(fs::read_to_string(path).unwrap(), "the old file");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
