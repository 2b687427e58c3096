//! Carries one connection's messages, of any size, in segments that fit a NATS message. It has no
//! I/O and no clock.
//!
//! The bytes of each direction are numbered from 0, and every segment says where it starts, even an
//! empty heartbeat. So whatever follows a lost segment shows the gap, which ends the connection.
//!
//! NATS drops what a reader is slow to take. To prevent that, every segment also says how much its
//! sender has received, and each end keeps at most a window of bytes in flight.

use super::ending::Ending;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use std::{collections::VecDeque, mem, time::Duration};

pub(super) const MAX_CONNECTIONS: usize = 4096;

/// The most bytes in flight to or from one node, over all its connections. A NATS server cuts off a
/// reader for which it holds `max_pending`, 64 MiB by default. The rest of that is for headers, and
/// for senders that have yet to hear that their windows shrank.
const NODE_WINDOW_BYTES: u64 = 16 << 20;
const MAX_WINDOW_BYTES: u64 = 1 << 20;

/// Any node can take this much, so a sender may use it before it has heard from the other end.
const MIN_WINDOW_BYTES: u64 = NODE_WINDOW_BYTES / MAX_CONNECTIONS as u64;

/// The server takes a third longer over the same bytes in messages of 128 kB.
const MAX_SEGMENT_BYTES: usize = 16 << 10;

const MAX_MESSAGE_BYTES: u64 = 1 << 32;

/// This is well above the number of messages that a coordinator sends before it waits for an answer.
pub(super) const MAX_WAITING_MESSAGES: usize = 32;

/// Part of one message. Without bytes it is a heartbeat.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Segment {
    /// How many bytes were sent before it.
    pub offset: u64,
    /// How many bytes its sender has received.
    pub received: u64,
    /// How many bytes may be in flight to its sender.
    pub window: u64,
    pub ends_message: bool,
    #[serde(skip)]
    pub bytes: Bytes,
}

/// One end of a connection. Times are from any fixed start.
#[derive(Default)]
pub(super) struct Pipe {
    heartbeat_interval: Duration,
    max_silence: Duration,
    heard_at: Duration,
    spoke_at: Duration,

    /// The first of these may be only the tail of a message.
    unsent: VecDeque<Bytes>,
    sent: u64,
    /// How many of the sent bytes the other end is known to have.
    acknowledged: u64,
    peer_window: u64,

    partial_message: Vec<u8>,
    received: u64,
    /// How many of the received bytes the other end has been told of.
    reported: u64,
}

impl Pipe {
    pub fn new(now: Duration, heartbeat_interval: Duration, max_silence: Duration) -> Self {
        Self { heartbeat_interval, max_silence, heard_at: now, spoke_at: now, ..Self::default() }
    }

    /// Queues a message, which must not be empty.
    pub fn send(&mut self, message: Bytes) -> Result<(), Ending> {
        if message.len() as u64 > MAX_MESSAGE_BYTES || self.unsent.len() == MAX_WAITING_MESSAGES {
            return Err(Ending::Overrun);
        }
        self.unsent.push_back(message);
        Ok(())
    }

    /// Returns the message that `segment` completes, if it does.
    pub fn receive(&mut self, now: Duration, segment: Segment) -> Result<Option<Vec<u8>>, Ending> {
        if segment.offset < self.received {
            // A server that was frozen delivers old heartbeats when it wakes.
            return Ok(None);
        }
        if segment.offset > self.received {
            return Err(Ending::MessageLost);
        }
        if segment.received > self.sent {
            return Err(Ending::Nonsense);
        }
        if (self.partial_message.len() + segment.bytes.len()) as u64 > MAX_MESSAGE_BYTES {
            return Err(Ending::Overrun);
        }
        // An end that still talks, but gets nothing of what it is sent, counts as silent.
        if segment.received > self.acknowledged || self.acknowledged == self.sent {
            self.heard_at = now;
        }
        self.acknowledged = self.acknowledged.max(segment.received);
        self.peer_window = segment.window;
        self.received += segment.bytes.len() as u64;
        self.partial_message.extend_from_slice(&segment.bytes);
        Ok(segment.ends_message.then(|| mem::take(&mut self.partial_message)))
    }

    pub fn is_silent(&self, now: Duration) -> bool {
        now - self.heard_at > self.max_silence
    }

    /// The next segment to transmit, of at most `room` bytes, from a node with this many
    /// `connections`. Call it until it gives `None`, after each change and as time passes.
    pub fn next_segment(
        &mut self,
        now: Duration,
        room: usize,
        connections: usize,
    ) -> Option<Segment> {
        let own_window = (NODE_WINDOW_BYTES / connections as u64).min(MAX_WINDOW_BYTES);
        let window = own_window.min(self.peer_window).max(MIN_WINDOW_BYTES);
        let free = window.saturating_sub(self.sent - self.acknowledged) as usize;
        let (bytes, ends_message) = self.take_unsent(free.min(room).min(MAX_SEGMENT_BYTES));

        let peer_may_wait = self.received - self.reported >= MIN_WINDOW_BYTES;
        let heartbeat_is_due = now - self.spoke_at >= self.heartbeat_interval;
        if bytes.is_empty() && !peer_may_wait && !heartbeat_is_due {
            return None;
        }
        let offset = self.sent;
        self.sent += bytes.len() as u64;
        self.reported = self.received;
        self.spoke_at = now;
        Some(Segment { offset, received: self.received, window: own_window, ends_message, bytes })
    }

    /// Takes up to `most` bytes of the first unsent message, and says whether they are its last.
    fn take_unsent(&mut self, most: usize) -> (Bytes, bool) {
        let Some(message) = self.unsent.front_mut() else { return (Bytes::new(), false) };
        let bytes = message.split_to(most.min(message.len()));
        let ends_message = message.is_empty();
        if ends_message {
            self.unsent.pop_front();
        }
        (bytes, ends_message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::iter;

    const HEARTBEAT: Duration = Duration::from_millis(250);
    const DEADLINE: Duration = Duration::from_secs(2);

    fn pipe() -> Pipe {
        Pipe::new(Duration::ZERO, HEARTBEAT, DEADLINE)
    }

    #[test]
    fn messages_arrive_whole_and_in_order_without_waiting_for_a_heartbeat() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut ends = [pipe(), pipe()];
            let mut expected = [VecDeque::new(), VecDeque::new()];
            for from in (0..40).map(|number| number % 2) {
                let most = 1 << random.u32(1..18);
                let mut message = vec![0; random.usize(1..most)];
                random.fill(&mut message);
                ends[from].send(message.clone().into()).unwrap();
                expected[1 - from].push_back(message);
            }
            let mut on_the_way = [VecDeque::new(), VecDeque::new()];
            loop {
                for (from, end) in ends.iter_mut().enumerate() {
                    let room = random.usize(300..30_000);
                    let connections = 1 << random.u32(..=MAX_CONNECTIONS.ilog2());
                    let next = || end.next_segment(Duration::ZERO, room, connections);
                    on_the_way[1 - from].extend(iter::from_fn(next));
                }
                let busy = (0..2).filter(|&to| !on_the_way[to].is_empty());
                let Some(to) = random.choice(busy.collect::<Vec<_>>()) else { break };
                let segment = on_the_way[to].pop_front().unwrap();
                if let Some(message) = ends[to].receive(Duration::ZERO, segment).unwrap() {
                    assert!(Some(message) == expected[to].pop_front(), "seed {seed}");
                }
            }
            assert!(expected.iter().all(VecDeque::is_empty), "seed {seed}");
        }
    }

    /// Sends 1,000 bytes from end 0 in three segments, and idles for an hour. `copies` is given each
    /// segment with its sender. An error names the end that gave up first.
    fn run(copies: impl Fn(usize, &Segment) -> usize) -> Result<(), (usize, Ending)> {
        let mut ends = [pipe(), pipe()];
        ends[0].send(vec![7; 1000].into()).unwrap();
        for now in (0..3600 * 4).map(|beats| HEARTBEAT * beats) {
            for (from, to) in [(0, 1), (1, 0)] {
                if ends[from].is_silent(now) {
                    return Err((from, Ending::Silent));
                }
                while let Some(segment) = ends[from].next_segment(now, 400, 1) {
                    for _ in 0..copies(from, &segment) {
                        ends[to].receive(now, segment.clone()).map_err(|ending| (to, ending))?;
                    }
                }
            }
        }
        assert_eq!(ends[1].received, 1000);
        Ok(())
    }

    #[test]
    fn idleness_and_repeats_are_no_fault() {
        assert_eq!(run(|_, _| 1), Ok(()));
        assert_eq!(run(|_, _| 2), Ok(()));
    }

    #[test]
    fn any_lost_segment_is_noticed() {
        for lost in [0, 400, 800] {
            let outcome = run(|from, segment| usize::from((from, segment.offset) != (0, lost)));
            assert_eq!(outcome, Err((1, Ending::MessageLost)), "offset {lost}");
        }
    }

    #[test]
    fn a_sender_notices_silence_in_either_direction() {
        for cut in 0..2 {
            assert_eq!(run(|from, _| usize::from(from != cut)), Err((0, Ending::Silent)));
        }
    }

    #[test]
    fn a_frozen_reader_is_sent_less_than_a_server_holds_for_it() {
        const ROOM: usize = 1 << 20;
        for connections in [1, 16, 256, MAX_CONNECTIONS] {
            let (mut sender, mut reader) = (pipe(), pipe());
            let heartbeat = reader.next_segment(HEARTBEAT, ROOM, connections).unwrap();
            sender.receive(HEARTBEAT, heartbeat).unwrap();
            sender.send(vec![7; 4 << 20].into()).unwrap();
            let segments = iter::from_fn(|| sender.next_segment(DEADLINE, ROOM, 1));
            let pending: usize = segments.map(|segment| segment.bytes.len()).sum();
            assert_eq!(pending * connections, connections.min(16) << 20);
        }
    }

    #[test]
    fn acknowledging_what_was_never_sent_ends_the_connection() {
        let segment = Segment { received: 1, ..Segment::default() };
        assert_eq!(pipe().receive(Duration::ZERO, segment), Err(Ending::Nonsense));
    }
}
