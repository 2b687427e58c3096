//! No thread outlives its engine. Alone in its process, as it counts the process's threads.
#![cfg(target_os = "linux")]

#[allow(dead_code)]
#[path = "engine/sabotage.rs"]
mod sabotage;

use ninegrid::{Batch, BlockingEngine, Config, Engine, Grid};
use std::{
    pin::pin,
    task::{Context, Waker},
    time::Duration,
};

fn threads() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

#[test]
fn however_an_engine_ends_it_leaves_no_thread() {
    let (config, before) =
        (Config::new(Grid::new(0.0..9.0, 9, 0.0..9.0, 9).unwrap()).with_bands(4), threads());
    let (stopped, failed) = (
        BlockingEngine::start(config.clone()).unwrap(),
        BlockingEngine::start(config.clone()).unwrap(),
    );
    assert!(threads() > before);
    stopped.tick(Batch::new().add(1, [1.0, 1.0])).unwrap();
    stopped.shutdown().unwrap();
    sabotage::on_coordinator(&failed, sabotage::die);
    drop(BlockingEngine::start(config.clone()).unwrap());
    drop(pin!(Engine::start(config)).poll(&mut Context::from_waker(Waker::noop())));

    // Only `shutdown` waits for the threads, and the system lists one a moment longer than it runs.
    let all_gone = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        threads() == before
    });
    assert!(all_gone, "{} threads are left", threads() - before);
}
