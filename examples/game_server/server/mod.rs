//! One task for each connection, and one for the world, which alone talks to the engine.

mod client;
mod connection;
mod news;
mod player;
mod protocol;
mod world;

use ninegrid::Error;
use std::{sync::Arc, time::Duration};
use tokio::{
    net::{TcpListener, UdpSocket},
    sync::{Semaphore, mpsc},
    time::sleep,
};
use world::{Event, World};

/// Further clients wait in the listener's backlog.
const MAX_CONNECTIONS: usize = 1000;
/// Connections wait while this many events do.
const INBOX_EVENTS: usize = 1024;

/// Runs the game until the future is dropped or the engine fails.
pub async fn serve(listener: TcpListener, datagrams: UdpSocket) -> Result<(), Error> {
    let (events, inbox) = mpsc::channel(INBOX_EVENTS);
    let world = World::start(datagrams).await?;
    tokio::select! {
        ended = world.run(inbox) => ended,
        () = accept(listener, events) => Ok(()),
    }
}

async fn accept(listener: TcpListener, events: mpsc::Sender<Event>) {
    let seats = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    // An id is never used twice, so nothing that is late for an old connection reaches a new one.
    // The odd ones are for horses.
    for id in (2..).step_by(2) {
        let Ok(seat) = seats.clone().acquire_owned().await else { return };
        match listener.accept().await {
            Ok((socket, peer)) => {
                let events = events.clone();
                tokio::spawn(async move {
                    connection::run(id, socket, peer.ip(), events).await;
                    drop(seat);
                });
            }
            // Such as having no descriptor left, which passes when a client leaves.
            Err(error) => {
                eprintln!("can't accept a client: {error}");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}
