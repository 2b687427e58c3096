//! The header around a snapshot's payload, as `docs/snapshots.md` describes it.

use crate::model::error::SnapshotError;
use serde::{Serialize, de::DeserializeOwned};
use std::{
    io::{self, Read},
    ops::Range,
};

const MAGIC: &[u8; 8] = b"NINEGRID";

// The header is the same in every version, so that any release can tell newer from damaged.
const VERSION: Range<usize> = 8..12;
const PAYLOAD_LEN: Range<usize> = 12..20;
const PAYLOAD_CRC: Range<usize> = 20..24;
const HEADER_CRC: Range<usize> = 24..28;
const HEADER_LEN: usize = HEADER_CRC.end;

pub(super) fn encode(version: u32, payload: &impl Serialize) -> Vec<u8> {
    let mut bytes =
        postcard::to_extend(payload, vec![0; HEADER_LEN]).expect("a vector takes any plain data");
    let (header, payload) = bytes.split_at_mut(HEADER_LEN);
    header[..MAGIC.len()].copy_from_slice(MAGIC);
    header[VERSION].copy_from_slice(&version.to_le_bytes());
    header[PAYLOAD_LEN].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    header[PAYLOAD_CRC].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
    let checksum = crc32fast::hash(&header[..HEADER_CRC.start]);
    header[HEADER_CRC].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

/// Reads only as much as the header promises, and one byte more, so a wrong file is refused quickly.
pub(super) fn read(mut file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.by_ref().take(HEADER_LEN as u64).read_to_end(&mut bytes)?;
    if let Ok(payload_len) = check_header(&bytes) {
        file.take(payload_len.saturating_add(1)).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Gives the format version, from 1 to `newest`, and the payload.
pub(super) fn check(bytes: &[u8], newest: u32) -> Result<(u32, &[u8]), SnapshotError> {
    let expected = check_header(bytes)?.saturating_add(HEADER_LEN as u64);
    let version = match number(&bytes[VERSION]) as u32 {
        0 => return Err(damaged("there is no format version 0")),
        version if version > newest => return Err(SnapshotError::Newer { version }),
        version => version,
    };
    let (found, payload) = (bytes.len() as u64, &bytes[HEADER_LEN..]);
    if found < expected {
        return Err(SnapshotError::Truncated { expected, found });
    }
    if found > expected {
        return Err(damaged("there are bytes after its end"));
    }
    if number(&bytes[PAYLOAD_CRC]) != u64::from(crc32fast::hash(payload)) {
        return Err(damaged("its checksum is wrong"));
    }
    Ok((version, payload))
}

pub(super) fn decode<T: DeserializeOwned>(payload: &[u8]) -> Result<T, SnapshotError> {
    match postcard::take_from_bytes(payload).map_err(damaged)? {
        (contents, []) => Ok(contents),
        _ => Err(damaged("there are bytes after its contents")),
    }
}

/// Returns the length of the payload.
fn check_header(bytes: &[u8]) -> Result<u64, SnapshotError> {
    if !bytes.starts_with(&MAGIC[..bytes.len().min(MAGIC.len())]) {
        return Err(SnapshotError::NotASnapshot);
    }
    if bytes.len() < HEADER_LEN {
        return Err(SnapshotError::Truncated {
            expected: HEADER_LEN as u64,
            found: bytes.len() as u64,
        });
    }
    if number(&bytes[HEADER_CRC]) != u64::from(crc32fast::hash(&bytes[..HEADER_CRC.start])) {
        return Err(damaged("its header's checksum is wrong"));
    }
    Ok(number(&bytes[PAYLOAD_LEN]))
}

pub(crate) fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn damaged(cause: impl ToString) -> SnapshotError {
    SnapshotError::Damaged(cause.to_string())
}
