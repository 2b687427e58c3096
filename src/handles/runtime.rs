//! The threads of one engine.

use crate::{
    actors::{self, Gate, Hosts, Seat},
    coordinator::Coordinator,
    geometry::Grid,
    model::{config::Config, error::Error},
    telemetry::Metrics,
    world::Crew,
};
use std::{
    num::NonZero,
    sync::{Arc, Mutex, PoisonError, Weak},
    thread::{self, JoinHandle},
};
use tokio::sync::oneshot;

/// What all the handles of an engine share. Dropping it shuts the engine down.
pub(super) struct Running {
    pub grid: Grid,
    pub gate: Arc<Gate>,
    pub seat: Weak<Seat>,
    /// Owns the engine's tokio runtime, which is its own so that a long tick stalls none of the
    /// game's tasks.
    thread: Mutex<Option<JoinHandle<()>>>,
}

/// Ends the engine however its thread ends, so that nobody waits for ever.
struct EndOnDrop(Arc<Gate>);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        self.0.metrics.retire();
        self.0.end();
    }
}

impl Running {
    pub async fn start(mut coordinator: Coordinator) -> Result<Arc<Self>, Error> {
        let config = coordinator.config().clone();
        let bands = config.bands();
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let (settings, grid) = (&config.engine, config.grid().clone());
        let gate = Gate::new(
            settings.queue_capacity,
            Arc::new(Metrics::new(&settings.name, bands, settings.queue_capacity)),
        );
        let (started, has_started) = oneshot::channel();
        let ending = EndOnDrop(gate.clone());
        let actors_seat = Arc::<Seat>::default();
        let seat = Arc::downgrade(&actors_seat);
        let run = move || {
            let gate = &ending.0;
            // If the caller has dropped its future, there will be no handle to close the gate.
            let on_start = || started.send(()).unwrap_or_else(|()| gate.close());
            match runtime(cores.min(bands + 1)) {
                Ok(runtime) => runtime.block_on(async {
                    let workers = tokio::runtime::Handle::current();
                    // tokio keeps the last task that a worker spawns for that worker, so a crew makes one offer too many.
                    let spawn = move |offer: Box<dyn FnOnce() + Send>| {
                        drop(workers.spawn(async { offer() }))
                    };
                    coordinator.crew = Crew::of(cores.min(bands), spawn);
                    match find_hosts(&config).await {
                        Ok(hosts) => {
                            actors::run(coordinator, hosts, gate.clone(), actors_seat, on_start)
                                .await
                        }
                        Err(error) => _ = gate.fail(error),
                    }
                }),
                Err(error) => {
                    _ = gate
                        .fail(Error::failed(format_args!("its runtime could not start: {error}")))
                }
            }
        };
        let thread = thread::Builder::new().name("ninegrid".into()).spawn(run);
        let thread = thread
            .map_err(|error| Error::failed(format_args!("its thread could not start: {error}")))?;
        let running = Arc::new(Self { grid, gate, seat, thread: Mutex::new(Some(thread)) });
        // Declared after `running`, so dropped before it: see `on_start`.
        let has_started = has_started;
        match has_started.await {
            Ok(()) => Ok(running),
            Err(_) => Err(running
                .shutdown()
                .await
                .err()
                .unwrap_or_else(|| Error::failed("its thread panicked"))),
        }
    }

    pub async fn shutdown(&self) -> Result<(), Error> {
        self.gate.close();
        let ending = self.gate.ending().await;
        // The thread has nothing left to do but return.
        if let Some(thread) = self.thread.lock().unwrap_or_else(PoisonError::into_inner).take() {
            let _ = thread.join();
        }
        if matches!(ending, Error::Stopped) { Ok(()) } else { Err(ending) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.gate.close();
        self.gate.metrics.release_label();
    }
}

/// `None` unless the config has `[nats]`, which without that feature is not valid.
async fn find_hosts(_config: &Config) -> Result<Option<Box<dyn Hosts>>, Error> {
    #[cfg(feature = "nats")]
    if let Some(nats) = &_config.nats {
        return Ok(Some(Box::new(crate::nats::NatsHosts::find(nats, _config).await?)));
    }
    Ok(None)
}

fn runtime(workers: usize) -> std::io::Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(workers).thread_name("ninegrid-actor").enable_all().build()
}
