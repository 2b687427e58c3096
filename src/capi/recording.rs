//! Writing a recording, and reading it back.

use super::prelude::*;
use crate::{Batch, Recorded, Recorder, Recording};
use std::{
    fmt,
    fs::{self, File},
    io::ErrorKind,
};

/// A recording that is being written. It may outlive its engine.
pub struct NinegridRecorder(Recorder);

fn in_file(path: &str, cause: impl fmt::Display) -> Failure {
    Failure::new(NINEGRID_RECORDING_ERROR, format_args!("{path}: {cause}"))
}

/// Writes a snapshot and then every command and tick to a new file, for `ninegrid replay`. A file
/// that exists is refused and left alone, so give each run's recording a name of its own. A thread
/// of its own writes, at most `max_bytes`. If that is reached, or the disk is full or too slow, the
/// recording stops and the engine goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_record(
    engine: Option<&NinegridEngine>,
    path: *const c_char,
    max_bytes: u64,
    out: *mut *mut NinegridRecorder,
    error: *mut NinegridError,
) -> NinegridStatus {
    let record = || {
        let (engine, path) = (required(engine, "engine")?, unsafe { text(path, "path") }?);
        // A pipe or a device holds nothing that could be lost.
        let is_stream = fs::metadata(path).is_ok_and(|found| !found.is_file());
        let file = File::options().write(true).create_new(!is_stream).open(path);
        let file = file.map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => {
                in_file(path, "the file exists, and a recording replaces none: use another name")
            }
            _ => in_file(path, cause),
        })?;
        let recorder = on_either!(engine, Ok(record(file, max_bytes)));
        if recorder.is_err() && !is_stream {
            // The empty file would stand in the way of the next try.
            let _ = fs::remove_file(path);
        }
        Ok(NinegridRecorder(recorder?))
    };
    unsafe { create(out, error, record) }
}

/// Gives how many bytes have been written so far, or `NINEGRID_RECORDING_ERROR` if the recording
/// has stopped by itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_recorder_check(
    recorder: Option<&NinegridRecorder>,
    out: *mut u64,
    error: *mut NinegridError,
) -> NinegridStatus {
    let check = || {
        let NinegridRecorder(recorder) = required(recorder, "recorder")?;
        recorder.error().map_or(Ok(recorder.written_bytes()), |cause| Err(cause.into()))
    };
    unsafe { fill(out, error, check) }
}

/// Ends a recording, waits until all is written, and frees the recorder, which may be null. Gives
/// `NINEGRID_RECORDING_ERROR` if the recording stopped early, and frees it all the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_recorder_finish(
    recorder: *mut NinegridRecorder,
    error: *mut NinegridError,
) -> NinegridStatus {
    if recorder.is_null() {
        return NINEGRID_OK;
    }
    unsafe { call(error, || Ok(Box::from_raw(recorder).0.finish()?)) }
}

/// A recording that is being read. Only one thread may use it at a time.
pub struct NinegridRecording(Recording<File>);

/// The recording has no more.
pub const NINEGRID_RECORDED_END: u32 = 0;
/// The commands of one call, rejected ones included.
pub const NINEGRID_RECORDED_BATCH: u32 = 1;
/// A tick. Its own batch came before it.
pub const NINEGRID_RECORDED_TICK: u32 = 2;

/// Opens a file that `ninegrid_record` wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_recording_open(
    path: *const c_char,
    out: *mut *mut NinegridRecording,
    error: *mut NinegridError,
) -> NinegridStatus {
    let open = || {
        let path = unsafe { text(path, "path") }?;
        let file = File::open(path).map_err(|cause| in_file(path, cause))?;
        Recording::open(file).map(NinegridRecording).map_err(|cause| in_file(path, cause))
    };
    unsafe { create(out, error, open) }
}

/// Gives the config to play a recording with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_recording_config(
    recording: Option<&NinegridRecording>,
    out: *mut *mut NinegridConfig,
    error: *mut NinegridError,
) -> NinegridStatus {
    let copy = || Ok(NinegridConfig(required(recording, "recording")?.0.config()));
    unsafe { create(out, error, copy) }
}

/// Gives the world as a recording began.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_recording_snapshot(
    recording: Option<&NinegridRecording>,
    out: *mut *mut NinegridSnapshot,
    error: *mut NinegridError,
) -> NinegridStatus {
    let copy = || Ok(NinegridSnapshot(required(recording, "recording")?.0.snapshot().clone()));
    unsafe { create(out, error, copy) }
}

/// Reads the next thing that the engine was told. It gives a `NINEGRID_RECORDED_` constant, and
/// replaces the commands of `batch` with that thing's, if it has any, or else with none. A file
/// that was cut off gives `NINEGRID_RECORDING_ERROR` after the last that is whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_recording_next(
    recording: Option<&mut NinegridRecording>,
    batch: Option<&mut NinegridBatch>,
    out: *mut u32,
    error: *mut NinegridError,
) -> NinegridStatus {
    let next = || {
        let (recording, batch) = (required(recording, "recording")?, required(batch, "batch")?);
        let kind;
        (kind, batch.0) = match recording.0.next().transpose()? {
            None => (NINEGRID_RECORDED_END, Batch::new()),
            Some(Recorded::Batch(commands)) => (NINEGRID_RECORDED_BATCH, commands),
            Some(Recorded::Tick) => (NINEGRID_RECORDED_TICK, Batch::new()),
        };
        Ok(kind)
    };
    unsafe { fill(out, error, next) }
}

/// Closes a recording that was being read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_recording_free(recording: *mut NinegridRecording) {
    unsafe { free(recording) }
}
