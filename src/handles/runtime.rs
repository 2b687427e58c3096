//! The threads of one engine.

use crate::{
    Config, Error, Grid,
    actors::{self, Gate, Hosts, Seat},
    coordinator::Coordinator,
    telemetry::Metrics,
    world::Crew,
};
use std::{
    num::NonZero,
    sync::{Arc, Mutex, PoisonError, Weak},
    thread::{self, JoinHandle},
};
use tokio::{runtime::Builder, sync::oneshot};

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
    pub async fn start(coordinator: Coordinator) -> Result<Arc<Self>, Error> {
        let config = coordinator.config();
        let (capacity, grid) = (config.engine.queue_capacity, config.grid().clone());
        let metrics = Metrics::new(&config.engine.name, config.bands(), capacity);
        let gate = Gate::new(capacity, Arc::new(metrics));
        let (started, has_started) = oneshot::channel();
        let ending = EndOnDrop(gate.clone());
        let actors_seat = Arc::<Seat>::default();
        let seat = Arc::downgrade(&actors_seat);
        let run = move || {
            let gate = &ending.0;
            // If the caller has dropped its future, there will be no handle to close the gate.
            let on_start = || started.send(()).unwrap_or_else(|()| gate.close());
            if let Err(error) = run_actors(coordinator, gate, actors_seat, on_start) {
                gate.fail(error);
            }
        };
        let thread = thread::Builder::new().name("ninegrid".into()).spawn(run);
        let thread = thread
            .map_err(|error| Error::failed(format_args!("its thread could not start: {error}")))?;
        let running = Arc::new(Self { grid, gate, seat, thread: Mutex::new(Some(thread)) });
        // Declared after `running`, so dropped before it: see `on_start`.
        let has_started = has_started;
        if has_started.await.is_err() {
            running.shutdown().await?;
            return Err(Error::failed("its thread panicked"));
        }
        Ok(running)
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

/// Runs the engine to its end, on a new runtime. Gives an error if it can't start.
fn run_actors(
    mut coordinator: Coordinator,
    gate: &Arc<Gate>,
    seat: Arc<Seat>,
    on_start: impl FnOnce(),
) -> Result<(), Error> {
    let config = coordinator.config().clone();
    let bands = config.bands();
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(cores.min(bands + 1)).thread_name("ninegrid-actor");
    let runtime = (builder.enable_all().build())
        .map_err(|error| Error::failed(format_args!("its runtime could not start: {error}")))?;
    let workers = runtime.handle().clone();
    // tokio keeps the last task that a worker spawns for that worker, so a crew makes one offer too many.
    let spawn = move |offer: Box<dyn FnOnce() + Send>| drop(workers.spawn(async { offer() }));
    coordinator.crew = Crew::of(cores.min(bands), spawn);
    runtime.block_on(async {
        let hosts = find_hosts(&config).await?;
        actors::run(coordinator, hosts, gate.clone(), seat, on_start).await;
        Ok(())
    })
}

/// `None` unless the config has `[nats]`, which without that feature is not valid.
async fn find_hosts(_config: &Config) -> Result<Option<Box<dyn Hosts>>, Error> {
    #[cfg(feature = "nats")]
    if let Some(nats) = &_config.nats {
        return Ok(Some(Box::new(crate::nats::NatsHosts::find(nats, _config).await?)));
    }
    Ok(None)
}
