//! Waits for one of the engine's futures on a plain thread.

use crossbeam_channel::{Receiver, Sender, bounded};
use std::{
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
    time::Instant,
};

struct Bell(Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        // A full channel has already been rung.
        let _ = self.0.try_send(());
    }
}

pub(super) fn wait<T>(future: impl Future<Output = T>) -> T {
    wait_until(None, future).expect("only a deadline ends a wait early")
}

/// The engine's own threads wake the future, so this needs no runtime, and is safe inside one.
pub(super) fn wait_until<T>(
    deadline: Option<Instant>,
    future: impl Future<Output = T>,
) -> Option<T> {
    let (bell, rung): (_, Receiver<()>) = bounded(1);
    let waker = Waker::from(Arc::new(Bell(bell)));
    // Inside a task whose budget has run out, tokio's channels would otherwise wait for that task
    // to yield, which it can't.
    let mut future = pin!(tokio::task::coop::unconstrained(future));
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(value);
        }
        match deadline {
            Some(deadline) => rung.recv_deadline(deadline).ok()?,
            None => rung.recv().ok()?,
        }
    }
}
