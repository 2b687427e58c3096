//! What one NATS message holds, and where it is sent.
//!
//! | Bytes | |
//! |---|---|
//! | 8 | `ninegrid` |
//! | 4 | CRC-32 of all that follows, little-endian |
//! | varies | the [`Envelope`], in postcard |
//! | varies | the [`Body`], in postcard |
//! | the rest | a [`Segment`]'s bytes |
//!
//! All up to the body must stay as it is for good: it is how two versions find that they differ.

use super::{ending::Ending, pipe::Segment};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, RandomState};

const MAGIC: &[u8] = b"ninegrid";

/// Both ends must have the same. It rises whenever a message changes its shape, which `shape.rs`
/// enforces, or its meaning, which no test can tell.
pub(super) const VERSION: &str = "6";

/// Every host listens here.
pub(super) const ROLL_CALL_SUBJECT: &str = "ninegrid.hosts";

/// More than the bytes that come before a segment's.
pub(super) const SEGMENT_OVERHEAD: usize = 96 + VERSION.len();

/// Any body fits into this, as does a segment of a useful size.
pub(super) const MIN_PAYLOAD: usize = 512;

/// One run of a coordinator or a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct NodeId([u8; 8]);

/// A band gets a new one each time it starts, so nothing from an earlier connection can be taken
/// for part of a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct ConnectionId([u8; 8]);

fn random() -> [u8; 8] {
    RandomState::new().hash_one(()).to_le_bytes()
}

impl NodeId {
    pub fn random() -> Self {
        Self(random())
    }

    pub fn subject(self) -> String {
        format!("ninegrid.node.{:016x}", u64::from_be_bytes(self.0))
    }
}

impl ConnectionId {
    pub fn random() -> Self {
        Self(random())
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Envelope<'a> {
    version: &'a str,
    sender: NodeId,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Body {
    /// A coordinator asks which hosts there are.
    RollCall,
    Offer(Offer),
    /// A coordinator starts a connection, and so a band, on a host.
    Open {
        id: ConnectionId,
        deadline_ms: u32,
    },
    Segment {
        id: ConnectionId,
        segment: Segment,
    },
    End {
        id: ConnectionId,
        ending: Ending,
    },
    /// A node sends this to itself, to learn that the server has handled all it sent before.
    Echo,
}

/// A host's answer to a roll call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Offer {
    pub name: String,
    pub cores: u32,
    /// How many bands it runs, for all worlds.
    pub bands: u32,
}

/// Why a NATS message was not read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Refusal {
    #[error("it is not a ninegrid message")]
    Foreign,
    #[error("its checksum is wrong")]
    Damaged,
    #[error("it can't be decoded")]
    Undecodable,
    #[error("its sender speaks protocol version {version:?}, and this is version {VERSION:?}")]
    OtherVersion { sender: NodeId, version: String },
}

pub(super) fn encode(sender: NodeId, body: &Body) -> Bytes {
    let bytes = match body {
        Body::Segment { segment, .. } => &segment.bytes[..],
        _ => &[],
    };
    let mut message = Vec::with_capacity(SEGMENT_OVERHEAD + bytes.len());
    message.extend_from_slice(MAGIC);
    message.extend_from_slice(&[0; 4]);
    let checked_from = message.len();
    let mut message = append(&(Envelope { version: VERSION, sender }, body), message);
    message.extend_from_slice(bytes);
    let checksum = crc32fast::hash(&message[checked_from..]);
    message[MAGIC.len()..checked_from].copy_from_slice(&checksum.to_le_bytes());
    message.into()
}

pub(super) fn decode(message: &Bytes) -> Result<(NodeId, Body), Refusal> {
    let rest = message.strip_prefix(MAGIC).ok_or(Refusal::Foreign)?;
    let (checksum, rest) = rest.split_first_chunk().ok_or(Refusal::Damaged)?;
    if u32::from_le_bytes(*checksum) != crc32fast::hash(rest) {
        return Err(Refusal::Damaged);
    }
    let (Envelope { version, sender }, rest) =
        postcard::take_from_bytes(rest).map_err(|_| Refusal::Undecodable)?;
    if version != VERSION {
        return Err(Refusal::OtherVersion { sender, version: format!("{version:.32}") });
    }
    let (mut body, rest) = postcard::take_from_bytes(rest).map_err(|_| Refusal::Undecodable)?;
    match &mut body {
        Body::Segment { segment, .. } => segment.bytes = message.slice_ref(rest),
        _ if rest.is_empty() => {}
        _ => return Err(Refusal::Undecodable),
    }
    Ok((sender, body))
}

/// A message for a pipe.
pub(super) fn pack(value: &impl Serialize) -> Bytes {
    append(value, Vec::new()).into()
}

pub(super) fn unpack<'a, T: Deserialize<'a>>(mut message: &'a [u8]) -> Result<T, Ending> {
    let value = take(&mut message)?;
    if message.is_empty() { Ok(value) } else { Err(Ending::Undecodable) }
}

/// Reads the next of a message's values.
pub(super) fn take<'a, T: Deserialize<'a>>(message: &mut &'a [u8]) -> Result<T, Ending> {
    let value;
    (value, *message) = postcard::take_from_bytes(message).map_err(|_| Ending::Undecodable)?;
    Ok(value)
}

pub(super) fn append(value: &impl Serialize, to: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, to).expect("postcard can write all of these types")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::config::MAX_NAME_BYTES;

    fn widest_segment() -> Body {
        let segment = Segment {
            received: u64::MAX,
            offset: u64::MAX,
            window: u64::MAX,
            bytes: Bytes::from_static(b"!"),
            ..Segment::default()
        };
        Body::Segment { id: ConnectionId::random(), segment }
    }

    #[test]
    fn every_body_fits_the_smallest_payload() {
        let offer = Offer { name: "n".repeat(MAX_NAME_BYTES), cores: u32::MAX, bands: u32::MAX };
        assert!(encode(NodeId::random(), &Body::Offer(offer)).len() <= MIN_PAYLOAD);
        assert!(encode(NodeId::random(), &widest_segment()).len() <= SEGMENT_OVERHEAD);
    }

    #[test]
    fn any_flipped_bit_or_lost_tail_is_refused() {
        let message = encode(NodeId::random(), &widest_segment());
        assert!(decode(&message).is_ok());
        for bit in 0..8 * message.len() {
            let mut damaged = message.to_vec();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(decode(&damaged.into()).is_err(), "bit {bit}");
            assert!(decode(&message.slice(..bit / 8)).is_err(), "{} bytes", bit / 8);
        }
    }
}
