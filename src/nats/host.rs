//! Offers this machine's cores to worlds.

use super::{
    host_metrics::HostMetrics,
    known_hosts::check_name,
    network_thread::NetworkThread,
    node::{Node, Role},
    wire::Offer,
};
use crate::model::nats::Nats;
use std::{
    fmt, io,
    num::NonZero,
    sync::{Arc, mpsc},
    thread,
};
use tokio::runtime::Builder;

/// Runs bands for every world that asks on a NATS server. `ninegrid host` is one of these.
///
/// It has threads of its own: one for each core, and one for the network. Dropping it tells the
/// worlds that it is leaving, and waits for those threads.
///
/// ```no_run
/// use ninegrid::{Host, Nats};
///
/// let host = Host::start(Nats::new("nats://127.0.0.1:4222"), "rack-7")?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[must_use = "a host stops when it is dropped"]
pub struct Host {
    name: String,
    _thread: NetworkThread,
}

impl Host {
    /// Blocks until worlds can find the host, or gives the reason why they can't.
    ///
    /// `name` is how metrics, logs and [`BandStats`](crate::BandStats) call it. The deadline of
    /// `nats` sets only how soon the host leaves a silent server: each world brings its own for its
    /// bands.
    pub fn start(nats: Nats, name: impl Into<String>) -> io::Result<Self> {
        let name = name.into();
        check_name(&name)?;
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let offer = Offer { name: name.clone(), cores: cores as u32, bands: 0 };
        let metrics = Arc::new(HostMetrics::new(&name));
        let (started, has_started) = mpsc::sync_channel(1);
        let thread = NetworkThread::spawn(move |network, stop| {
            let mut workers = Builder::new_multi_thread();
            let workers =
                workers.worker_threads(cores).thread_name("ninegrid-actor").enable_all().build()?;
            let name = format!("ninegrid host {}", offer.name);
            let role = Role::Host { offer, workers: workers.handle().clone(), metrics };
            let node = network.block_on(Node::start(&nats, &name, role))?;
            let _ = started.send(());
            network.block_on(node.serve_until(stop));
            Ok(())
        })?;
        match has_started.recv() {
            Ok(()) => Ok(Self { name, _thread: thread }),
            Err(_) => Err(thread.failure()),
        }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("name", &self.name).finish_non_exhaustive()
    }
}
