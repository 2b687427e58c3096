//! Delivers messages of any size whole, once and in order, over a network that loses, delays and
//! repeats. It has no I/O and no clock.
//!
//! The bytes of each direction are numbered from 0. A sender keeps them until the other end says
//! that it has them, and a receiver takes each number only once.

use super::ending::Ending;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    time::Duration,
};

/// The most bytes, and about the most segments, in flight. NATS drops what a reader is slow to take.
const WINDOW_BYTES: u64 = 1 << 20;
const WINDOW_SEGMENTS: usize = 256;

/// The most bytes in flight to one reader, over all its pipes. A NATS server cuts off a reader for
/// which it holds `max_pending`, 64 MiB by default. The rest is for repeats and headers, and for
/// senders that have yet to hear that their windows shrank.
const READER_BYTES: u64 = 16 << 20;

pub(super) const MAX_PIPES: usize = 4096;

/// What any reader can take, so a sender may use it before it has heard from one.
const MIN_WINDOW_BYTES: u64 = READER_BYTES / MAX_PIPES as u64;

/// Several segments travel at once, and a repeat adds little to a window.
const MIN_SEGMENTS_PER_WINDOW: u64 = 8;
/// The server takes a third longer over the same bytes in messages of 128 kB.
const MAX_SEGMENT_BYTES: usize = 16 << 10;

const MAX_MESSAGE_BYTES: u64 = 1 << 32;

/// Well above the requests that a coordinator leaves unanswered.
pub(super) const MAX_WAITING_MESSAGES: usize = 32;

const FIRST_RESEND: Duration = Duration::from_millis(100);

/// Part of one message. Without bytes it only acknowledges, and shows that its sender lives.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Segment {
    /// How many bytes its sender has of the other direction, with none missing.
    pub received: u64,
    /// The number of its first byte.
    pub offset: u64,
    /// How many bytes may be in flight to its sender.
    pub window: u32,
    pub ends_message: bool,
    /// Otherwise the acknowledgement waits for data to travel with, or for the next pulse.
    pub wants_answer: bool,
    pub is_repeat: bool,
    /// A repeat travels behind all that was sent before it, so what this still lacks was lost, and
    /// not just slow.
    pub answers_repeat: bool,
    #[serde(skip)]
    pub bytes: Bytes,
}

/// Times are from any fixed start.
pub(super) struct Pipe {
    outgoing: Outgoing,
    incoming: Incoming,
    /// How long the other end may be silent, or leave data unacknowledged.
    patience: Duration,
    heartbeat: Duration,
    heard_at: Duration,
    spoke_at: Duration,
    owes_acknowledgement: bool,
    must_speak: bool,
    heard_repeat: bool,
}

#[derive(Default)]
struct Outgoing {
    /// Starts at byte `acknowledged`, so the first may be only the tail of a message.
    messages: VecDeque<Bytes>,
    acknowledged: u64,
    sent: u64,
    /// Since when the first unacknowledged byte has been so.
    waiting_since: Duration,
    resend_at: Duration,
    /// What was sent when a loss was last suspected. Each gap below it is filled as soon as the
    /// answer to a repeat shows it.
    suspect_below: u64,
    must_resend: bool,
    /// The last repeat may still be queued for a slow reader, so the next is sent without bytes.
    repeat_is_unanswered: bool,
    /// What the reader last allowed.
    window: u32,
}

#[derive(Default)]
struct Incoming {
    received: u64,
    message: Vec<u8>,
    /// Segments that wait for a gap before them, by offset.
    early: BTreeMap<u64, Segment>,
}

impl Pipe {
    pub fn new(now: Duration, heartbeat: Duration, patience: Duration) -> Self {
        Self {
            outgoing: Outgoing::default(),
            incoming: Incoming::default(),
            patience,
            heartbeat,
            heard_at: now,
            spoke_at: now,
            owes_acknowledgement: false,
            must_speak: false,
            heard_repeat: false,
        }
    }

    /// `message` is not empty.
    pub fn send(&mut self, message: Bytes) -> Result<(), Ending> {
        let messages = &mut self.outgoing.messages;
        if message.len() as u64 > MAX_MESSAGE_BYTES || messages.len() == MAX_WAITING_MESSAGES {
            return Err(Ending::Overrun);
        }
        messages.push_back(message);
        Ok(())
    }

    /// Returns the messages that `segment` completes.
    pub fn receive(&mut self, now: Duration, segment: Segment) -> Result<Vec<Vec<u8>>, Ending> {
        self.heard_at = now;
        self.outgoing.acknowledge(now, &segment)?;
        self.owes_acknowledgement |= !segment.bytes.is_empty();
        self.must_speak |= segment.wants_answer;
        self.heard_repeat |= segment.is_repeat;
        self.incoming.take(segment)
    }

    /// To be called several times in [`FIRST_RESEND`].
    pub fn pulse(&mut self, now: Duration) -> Result<(), Ending> {
        if now - self.heard_at > self.patience {
            return Err(Ending::Silent);
        }
        self.must_speak |= self.owes_acknowledgement || now - self.spoke_at >= self.heartbeat;
        let outgoing = &mut self.outgoing;
        if outgoing.acknowledged < outgoing.sent && now >= outgoing.resend_at {
            let waited = now - outgoing.waiting_since;
            if waited > self.patience {
                return Err(Ending::Stalled);
            }
            outgoing.resend_at = now + (waited / 2).min(self.heartbeat);
            (outgoing.suspect_below, outgoing.must_resend) = (outgoing.sent, true);
        }
        Ok(())
    }

    /// The next segment to transmit, with at most `room` bytes, on a connection that `pipes` share.
    /// Call it after every other method, until it gives `None`.
    pub fn next_segment(&mut self, now: Duration, room: usize, pipes: usize) -> Option<Segment> {
        let segment = self.outgoing.next_segment(now, room);
        let segment = segment.or_else(|| self.must_speak.then(Segment::default))?;
        (self.spoke_at, self.owes_acknowledgement, self.must_speak) = (now, false, false);
        let answers_repeat = mem::take(&mut self.heard_repeat);
        let window = (READER_BYTES / pipes as u64) as u32;
        Some(Segment { received: self.incoming.received, window, answers_repeat, ..segment })
    }
}

impl Outgoing {
    fn acknowledge(&mut self, now: Duration, segment: &Segment) -> Result<(), Ending> {
        let received = segment.received;
        if received > self.sent {
            return Err(Ending::Nonsense);
        }
        self.window = segment.window;
        self.repeat_is_unanswered &= !segment.answers_repeat;
        if received <= self.acknowledged {
            return Ok(());
        }
        let mut fresh = (received - mem::replace(&mut self.acknowledged, received)) as usize;
        while fresh > 0 {
            let first = &mut self.messages[0];
            fresh -= first.split_to(fresh.min(first.len())).len();
            if first.is_empty() {
                self.messages.pop_front();
            }
        }
        self.must_resend = segment.answers_repeat && received < self.suspect_below;
        self.start_waiting(now);
        Ok(())
    }

    fn start_waiting(&mut self, now: Duration) {
        (self.waiting_since, self.resend_at) = (now, now + FIRST_RESEND);
    }

    fn next_segment(&mut self, now: Duration, room: usize) -> Option<Segment> {
        let in_flight = self.sent - self.acknowledged;
        let window = u64::from(self.window).clamp(MIN_WINDOW_BYTES, WINDOW_BYTES);
        let room = room.min(MAX_SEGMENT_BYTES).min((window / MIN_SEGMENTS_PER_WINDOW) as usize);
        if mem::take(&mut self.must_resend) {
            let segment = if mem::replace(&mut self.repeat_is_unanswered, true) {
                Segment::default()
            } else {
                self.cut(self.acknowledged, room.min(in_flight as usize))?
            };
            return Some(Segment { wants_answer: true, is_repeat: true, ..segment });
        }
        let window = window.min((room * WINDOW_SEGMENTS) as u64);
        if in_flight + room as u64 > window {
            return None;
        }
        let segment = self.cut(self.sent, room)?;
        if in_flight == 0 {
            self.start_waiting(now);
        }
        self.sent += segment.bytes.len() as u64;
        Some(Segment { wants_answer: in_flight >= window / 4, ..segment })
    }

    /// The segment that starts at `offset`, unless the messages end there.
    fn cut(&self, offset: u64, room: usize) -> Option<Segment> {
        let mut start = (offset - self.acknowledged) as usize;
        for message in &self.messages {
            if start < message.len() {
                let end = message.len().min(start + room);
                let (ends_message, bytes) = (end == message.len(), message.slice(start..end));
                return Some(Segment { offset, ends_message, bytes, ..Segment::default() });
            }
            start -= message.len();
        }
        None
    }
}

impl Incoming {
    fn take(&mut self, segment: Segment) -> Result<Vec<Vec<u8>>, Ending> {
        let end = segment.offset.saturating_add(segment.bytes.len() as u64);
        if end > self.received + WINDOW_BYTES || segment.bytes.len() > MAX_SEGMENT_BYTES {
            return Err(Ending::Nonsense);
        }
        let has_room = segment.offset <= self.received || self.early.len() < 2 * WINDOW_SEGMENTS;
        if has_room && !segment.bytes.is_empty() {
            self.early.insert(segment.offset, segment);
        }
        let mut messages = Vec::new();
        while let Some(first) = self.early.first_entry().filter(|at| *at.key() <= self.received) {
            let Segment { offset, ends_message, bytes, .. } = first.remove();
            // A repeat may be cut differently, since a server can return with another max_payload.
            let known = usize::try_from(self.received - offset).unwrap_or(usize::MAX);
            let Some(fresh @ [_, ..]) = bytes.get(known..) else { continue };
            if (self.message.len() + fresh.len()) as u64 > MAX_MESSAGE_BYTES {
                return Err(Ending::Overrun);
            }
            self.message.extend_from_slice(fresh);
            self.received += fresh.len() as u64;
            if ends_message {
                messages.push(mem::take(&mut self.message));
            }
        }
        Ok(messages)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PULSE: Duration = Duration::from_millis(25);
    const PATIENCE: Duration = Duration::from_secs(10);

    fn pipe() -> Pipe {
        Pipe::new(Duration::ZERO, Duration::from_millis(250), PATIENCE)
    }

    #[test]
    fn messages_arrive_once_and_in_order_whatever_the_network_does() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut message = |_| {
                let most = 1 << random.u32(1..18);
                let mut message = vec![0; random.usize(1..most)];
                random.fill(&mut message);
                message
            };
            let sent: [Vec<_>; 2] = [(); 2].map(|()| (0..20).map(&mut message).collect());
            let (mut ends, mut got) = ([pipe(), pipe()], [Vec::new(), Vec::new()]);
            for (end, messages) in ends.iter_mut().zip(&sent) {
                messages.iter().for_each(|message| end.send(message.clone().into()).unwrap());
            }
            let (mut now, mut network) = (Duration::ZERO, Vec::new());
            while got.iter().any(|got| got.len() < 20) || !network.is_empty() {
                now += PULSE;
                for (from, end) in ends.iter_mut().enumerate() {
                    end.pulse(now).unwrap();
                    while let Some(segment) = end.next_segment(now, random.usize(300..3000), 1) {
                        let copies = [0, 1, 1, 1, 2][random.usize(..5)];
                        network.extend(vec![(1 - from, segment); copies]);
                    }
                }
                random.shuffle(&mut network);
                for (to, segment) in network.split_off(random.usize(..=network.len()) / 2) {
                    got[to].extend(ends[to].receive(now, segment).unwrap());
                }
            }
            assert!(got[0] == sent[1] && got[1] == sent[0], "seed {seed}");
        }
    }

    /// Runs a sender and a receiver for an hour, or until the sender gives up.
    fn run(passes: impl Fn(&Segment) -> bool) -> Result<(), Ending> {
        let mut ends = [pipe(), pipe()];
        ends[0].send(vec![7; 1000].into())?;
        for now in (0..3600 * 40).map(|pulses| PULSE * pulses) {
            for from in 0..2 {
                ends[from].pulse(now)?;
                while let Some(segment) = ends[from].next_segment(now, 400, 1) {
                    if passes(&segment) {
                        ends[1 - from].receive(now, segment)?;
                    }
                }
            }
        }
        Ok(())
    }

    #[test]
    fn idleness_is_no_fault_but_silence_and_a_stall_are() {
        assert_eq!(run(|_| true), Ok(()));
        assert_eq!(run(|_| false), Err(Ending::Silent));
        assert_eq!(run(|segment| segment.bytes.len() < 400), Err(Ending::Stalled));
    }

    #[test]
    fn a_reader_that_was_only_slow_costs_one_repeat() {
        let (mut sender, mut reader, late) = (pipe(), pipe(), FIRST_RESEND);
        sender.send(vec![7; 100_000].into()).unwrap();
        let mut network: VecDeque<_> =
            std::iter::from_fn(|| sender.next_segment(Duration::ZERO, 1000, 1)).collect();
        sender.pulse(late).unwrap();
        network.extend(sender.next_segment(late, 1000, 1));
        let mut repeats = 0;
        while let Some(segment) = network.pop_front() {
            repeats += u32::from(segment.is_repeat);
            reader.receive(late, segment).unwrap();
            if let Some(answer) = reader.next_segment(late, 1000, 1) {
                sender.receive(late, answer).unwrap();
                network.extend(sender.next_segment(late, 1000, 1));
            }
        }
        assert_eq!(repeats, 1);
    }

    #[test]
    fn a_frozen_reader_is_sent_less_than_a_server_holds_for_it() {
        const ROOM: usize = 1 << 20;
        let message = Bytes::from(vec![7; 4 << 20]);
        for (pipes, repeat) in [(1, 16 << 10), (16, 16 << 10), (256, 8 << 10), (MAX_PIPES, 512)] {
            let (mut sender, mut reader, mut now) = (pipe(), pipe(), Duration::ZERO);
            reader.send(vec![7].into()).unwrap();
            sender.receive(now, reader.next_segment(now, ROOM, pipes).unwrap()).unwrap();
            sender.send(message.clone()).unwrap();
            let mut pending = 0;
            while sender.pulse(now).is_ok() {
                while let Some(segment) = sender.next_segment(now, ROOM, 1) {
                    pending += segment.bytes.len() * pipes;
                }
                now += PULSE;
            }
            // The windows, and one repeat in each.
            assert_eq!(pending, (pipes.min(16) << 20) + pipes * repeat, "{pipes} pipes");
        }
    }

    #[test]
    fn impossible_numbers_end_the_pipe() {
        let bytes = Bytes::from_static(b"far ahead");
        for segment in [
            Segment { received: 1, ..Segment::default() },
            Segment { offset: u64::MAX, bytes, ..Segment::default() },
        ] {
            assert_eq!(pipe().receive(Duration::ZERO, segment), Err(Ending::Nonsense));
        }
    }
}
