//! What a game's `tracing` subscriber is told.

use ninegrid::{Batch, BlockingEngine, Config, Grid, limits::MAX_SUBSCRIPTION_TICKS};
use std::fs;
use tempfile::NamedTempFile;

#[test]
fn a_subscription_past_the_limit_works_and_is_warned_of() {
    let config = Config::new(Grid::new(0.0..1.0, 1, 0.0..1.0, 1).unwrap());
    let (engine, log) = (BlockingEngine::start(config).unwrap(), NamedTempFile::new().unwrap());
    let logger = tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).finish();
    let _logging = tracing::subscriber::set_default(logger);

    engine.subscribe(MAX_SUBSCRIPTION_TICKS).unwrap();
    assert_eq!(fs::read_to_string(&log).unwrap(), "");
    let mut ticks = engine.subscribe(usize::MAX).unwrap();
    let said = fs::read_to_string(&log).unwrap();
    assert!(said.contains("WARN") && said.contains("the limit of 65536"), "{said}");
    engine.tick(&mut Batch::new()).unwrap();
    assert_eq!(ticks.recv_blocking().unwrap().number(), 1);
}
