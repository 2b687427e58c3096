//! One client's socket. No client can make the world wait, or make it hold much memory.

use super::{client::Client, world::Event};
use ninegrid::EntityId;
use std::{io, net::IpAddr, pin::pin, time::Duration};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{
        TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::mpsc,
    time::{sleep, timeout},
};

/// With its line ending.
const MAX_LINE_BYTES: u64 = 256;
/// The pause after each request. TCP holds back a client that sends faster.
const REQUEST_GAP: Duration = Duration::from_millis(10);
/// A client that falls this many ticks behind its socket is dropped.
const OUTBOX_TICKS: usize = 64;
/// How long a client may be silent. A peer that lost power never closes its socket.
const READ_TIMEOUT: Duration = Duration::from_secs(600);
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn run(id: EntityId, mut socket: TcpStream, peer: IpAddr, events: mpsc::Sender<Event>) {
    let (outbox, outgoing) = mpsc::channel(OUTBOX_TICKS);
    let opened = Event::Opened(id, Client::new(peer, outbox));
    if socket.set_nodelay(true).is_err() || events.send(opened).await.is_err() {
        return;
    }
    let (reader, writer) = socket.split();
    let mut writing = pin!(write(writer, outgoing));
    // However either half ends, the client is gone.
    let is_writing = tokio::select! {
        _ = read(id, reader, &events) => true,
        _ = &mut writing => false,
    };
    if events.send(Event::Closed(id)).await.is_ok() && is_writing {
        // The world's last words, such as why it hangs up.
        let _ = writing.await;
    }
}

async fn read(id: EntityId, socket: ReadHalf<'_>, events: &mpsc::Sender<Event>) -> io::Result<()> {
    let (mut socket, mut line) = (BufReader::new(socket), Vec::new());
    let report = |request| events.send(Event::Request(id, request));
    loop {
        line.clear();
        let mut limited = (&mut socket).take(MAX_LINE_BYTES);
        timeout(READ_TIMEOUT, limited.read_until(b'\n', &mut line)).await??;
        if !line.ends_with(b"\n") {
            if limited.limit() == 0 {
                report(Err("the line is too long")).await.map_err(io::Error::other)?;
            }
            return Ok(());
        }
        let text = str::from_utf8(line.trim_ascii()).map_err(|_| "the line is not UTF-8");
        report(text.and_then(str::parse)).await.map_err(io::Error::other)?;
        sleep(REQUEST_GAP).await;
    }
}

async fn write(mut socket: WriteHalf<'_>, mut outgoing: mpsc::Receiver<String>) -> io::Result<()> {
    while let Some(lines) = outgoing.recv().await {
        timeout(WRITE_TIMEOUT, socket.write_all(lines.as_bytes())).await??;
    }
    Ok(())
}
