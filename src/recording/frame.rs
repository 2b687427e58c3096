//! A recording's first bytes, and the header before each of its entries.

use super::error::RecordingError;
use crate::snapshot::frame::number;
use std::{io::Read, ops::Range};

const MAGIC: &[u8; 8] = b"NINEGREC";

const PAYLOAD_LEN: Range<usize> = 0..8;
const PAYLOAD_CRC: Range<usize> = 8..12;
const HEADER_CRC: Range<usize> = 12..16;
const HEADER_LEN: usize = HEADER_CRC.end;

/// The same in every version, so that any release can tell newer from damaged.
pub(super) fn preamble(version: u32) -> Vec<u8> {
    let bytes = [&MAGIC[..], &version.to_le_bytes()].concat();
    [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat()
}

/// Appends a frame with no checksums yet: those are left to the thread that writes it.
pub(super) fn append(bytes: &mut Vec<u8>, payload: impl FnOnce(&mut Vec<u8>)) {
    let start = bytes.len();
    bytes.extend_from_slice(&[0; HEADER_LEN]);
    payload(bytes);
    let len = (bytes.len() - start - HEADER_LEN) as u64;
    bytes[start..][PAYLOAD_LEN].copy_from_slice(&len.to_le_bytes());
}

/// Gives the leading frames that fit in `room` bytes their checksums, and returns them.
pub(super) fn seal(frames: &mut [u8], room: u64) -> &[u8] {
    let mut sealed = 0;
    while let Some((header, rest)) = frames[sealed..].split_at_mut_checked(HEADER_LEN) {
        let payload = &rest[..number(&header[PAYLOAD_LEN]) as usize];
        let end = sealed + HEADER_LEN + payload.len();
        if end as u64 > room {
            break;
        }
        header[PAYLOAD_CRC].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
        let checksum = crc32fast::hash(&header[..HEADER_CRC.start]);
        header[HEADER_CRC].copy_from_slice(&checksum.to_le_bytes());
        sealed = end;
    }
    &frames[..sealed]
}

/// Gives the format version.
pub(super) fn read_preamble(from: &mut impl Read) -> Result<u32, RecordingError> {
    let mut bytes = Vec::new();
    let is_whole = read_up_to(from, preamble(0).len() as u64, &mut bytes)?;
    if !bytes.starts_with(&MAGIC[..bytes.len().min(MAGIC.len())]) {
        return Err(RecordingError::NotARecording);
    }
    if !is_whole {
        return Err(RecordingError::CutOff);
    }
    let version = number(&bytes[MAGIC.len()..][..4]) as u32;
    match bytes == preamble(version) {
        true => Ok(version),
        false => Err(RecordingError::damaged("its header's checksum is wrong")),
    }
}

/// Puts the next frame's payload in `bytes`.
pub(super) fn read(from: &mut impl Read, bytes: &mut Vec<u8>) -> Result<(), RecordingError> {
    // After a power cut, a file may end in zeros that were never written.
    if !read_up_to(from, HEADER_LEN as u64, bytes)? || **bytes == [0; HEADER_LEN] {
        return Err(RecordingError::CutOff);
    }
    let (len, checksum) = (number(&bytes[PAYLOAD_LEN]), number(&bytes[PAYLOAD_CRC]));
    check(&bytes[..HEADER_CRC.start], number(&bytes[HEADER_CRC]))?;
    if !read_up_to(from, len, bytes)? {
        return Err(RecordingError::CutOff);
    }
    check(bytes, checksum)
}

/// Whether there were that many. Memory follows what is there, not what a header claims.
pub(super) fn read_up_to(
    from: &mut impl Read,
    len: u64,
    bytes: &mut Vec<u8>,
) -> Result<bool, RecordingError> {
    bytes.clear();
    Ok(from.take(len).read_to_end(bytes)? as u64 == len)
}

fn check(bytes: &[u8], checksum: u64) -> Result<(), RecordingError> {
    match u64::from(crc32fast::hash(bytes)) == checksum {
        true => Ok(()),
        false => Err(RecordingError::damaged("a checksum is wrong")),
    }
}
