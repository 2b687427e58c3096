//! The way to one client: a stream for what must arrive, and datagrams for updates.

use super::{news::News, protocol::LINK_BYTES};
use ninegrid::{Batch, Change, EntityId};
use std::{
    fmt::{self, Write},
    mem,
    net::IpAddr,
};
use tokio::{net::UdpSocket, sync::mpsc};

/// A datagram that isn't acknowledged within this many ticks counts as lost.
const ACK_TICKS: u64 = 6;
/// The engine doesn't know of the `tick` lines, one in the stream and one in the datagram.
const HEADER_BYTES: u32 = 32;

/// An update in a datagram that has yet to be acknowledged.
struct InFlight {
    tick: u64,
    target: EntityId,
    fields: u32,
}

pub struct Client {
    peer: IpAddr,
    /// Without one, updates go in the stream.
    pub udp_port: Option<u16>,
    /// What its link carries in a tick.
    pub link_bytes: u32,
    /// It stays until the end of this tick, so that its last requests are still carried out.
    pub is_leaving: bool,
    outbox: mpsc::Sender<String>,
    /// What the stream gets at the end of this tick.
    lines: String,
    in_flight: Vec<InFlight>,
}

impl Client {
    pub fn new(peer: IpAddr, outbox: mpsc::Sender<String>) -> Self {
        Self {
            peer,
            udp_port: None,
            link_bytes: *LINK_BYTES.end(),
            is_leaving: false,
            outbox,
            lines: String::new(),
            in_flight: Vec::new(),
        }
    }

    pub fn bandwidth(&self) -> u32 {
        self.link_bytes - HEADER_BYTES
    }

    pub fn send(&mut self, line: impl fmt::Display) {
        writeln!(self.lines, "{line}").expect("a string takes any text");
    }

    pub fn send_change(&mut self, tick: u64, change: &Change, news: &News, socket: &UdpSocket) {
        self.send(format_args!("tick {tick}"));
        self.lines += &news.reliable(change);
        let updates = news.updates(change);
        let Some(port) = self.udp_port.filter(|_| !updates.is_empty()) else {
            return self.lines += &updates;
        };
        // One that can't be sent is never acknowledged, like any other that is lost.
        let datagram = format!("tick {tick}\n{updates}");
        let _ = socket.try_send_to(datagram.as_bytes(), (self.peer, port).into());
        for &target in change.moved() {
            self.in_flight.push(InFlight { tick, target, fields: 0 });
        }
        for (&target, &fields) in change.touched().iter().zip(change.touched_fields()) {
            self.in_flight.push(InFlight { tick, target, fields });
        }
    }

    pub fn acknowledge(&mut self, tick: u64) {
        self.in_flight.retain(|update| update.tick != tick);
    }

    /// The engine owes these again, so the client gets the state as it is by then, within its bandwidth.
    pub fn resend_lost(&mut self, id: EntityId, tick: u64, batch: &mut Batch) {
        for lost in self.in_flight.extract_if(.., |update| update.tick + ACK_TICKS <= tick) {
            batch.resend(id, lost.target, lost.fields);
        }
    }

    /// Hands the stream its lines, and says whether the client keeps up. One that missed a line would
    /// have a wrong picture for good.
    pub fn flush(&mut self) -> bool {
        self.lines.is_empty() || self.outbox.try_send(mem::take(&mut self.lines)).is_ok()
    }
}
