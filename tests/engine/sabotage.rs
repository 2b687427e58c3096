//! Makes bands and coordinators panic from outside, as a host's own code could.

#[path = "../../src/bin/ninegrid/load/sabotage.rs"]
mod logger;

use ninegrid::{BlockingEngine, Config};
use std::{
    panic,
    pin::pin,
    sync::{
        Arc, Once,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    task::{Context, Wake, Waker},
};
use tracing_subscriber::prelude::*;

/// Before the first engine starts: `tracing` could miss a logger that comes while a band logs.
pub fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| tracing_subscriber::registry().with(logger::layer()).init());
}

/// Tells one engine from those of the other tests.
pub struct Saboteur(String);

impl Saboteur {
    pub fn new() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        install();
        Self(format!("doomed-{}", COUNT.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn mark(&self, config: Config) -> Config {
        config.with_name(&self.0)
    }

    /// In the middle of its next ticks.
    pub fn kill_band(&self, band: usize, times: usize) {
        (0..times).for_each(|_| logger::doom(Some(&self.0), band));
    }
}

/// Runs `act` on the coordinator's thread, which wakes its callers itself, and returns once that
/// has begun.
pub fn on_coordinator(engine: &BlockingEngine, act: impl Fn() + Send + Sync + 'static) {
    struct Act<F>(mpsc::Sender<()>, Arc<F>);
    impl<F: Fn()> Wake for Act<F> {
        fn wake(self: Arc<Self>) {
            if self.0.send(()).is_ok() {
                self.1();
            }
        }
    }
    let act = Arc::new(act);
    loop {
        let (begins, has_begun) = mpsc::channel();
        let waker = Waker::from(Arc::new(Act(begins, act.clone())));
        let mut call = pin!(tokio::task::coop::unconstrained(engine.as_async().stats()));
        if call.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
            return has_begun.recv().unwrap();
        }
    }
}

pub fn die() {
    panic::panic_any(logger::SABOTAGE)
}
