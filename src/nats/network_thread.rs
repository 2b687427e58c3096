//! The thread that a node runs on.

use crate::sigpipe;
use std::{
    io,
    thread::{self, JoinHandle},
};
use tokio::{
    runtime::{Builder, Runtime},
    sync::oneshot,
};

/// Dropping this tells the thread to stop, and waits until it has.
pub(super) struct NetworkThread(Option<(oneshot::Sender<()>, JoinHandle<io::Result<()>>)>);

/// Resolves when it is time to stop.
pub(super) type Stop = oneshot::Receiver<()>;

impl NetworkThread {
    pub fn spawn(
        run: impl FnOnce(&Runtime, Stop) -> io::Result<()> + Send + 'static,
    ) -> io::Result<Self> {
        const NAME: &str = "ninegrid-nats";
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name(NAME.into()).spawn(move || {
            sigpipe::block_on_this_thread()?;
            run(&Builder::new_current_thread().thread_name(NAME).enable_all().build()?, stopped)
        })?;
        Ok(Self(Some((stop, thread))))
    }

    /// Why the thread gave up before it had started its node.
    pub fn failure(mut self) -> io::Error {
        self.finish().unwrap_or_else(|| io::Error::other("the NATS thread panicked"))
    }

    fn finish(&mut self) -> Option<io::Error> {
        let (stop, thread) = self.0.take()?;
        drop(stop);
        thread.join().ok()?.err()
    }
}

impl Drop for NetworkThread {
    fn drop(&mut self) {
        self.finish();
    }
}
