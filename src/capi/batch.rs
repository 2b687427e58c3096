//! Batches of commands.

use super::{command::NinegridCommand, prelude::*};
use crate::Batch;

/// A move to a position: the short form of the commonest command.
#[repr(C)]
pub struct NinegridMove {
    pub id: u64,
    pub x: f32,
    pub y: f32,
}

fn push_moves(batch: &mut Batch, moves: &[NinegridMove]) {
    for &NinegridMove { id, x, y } in moves {
        batch.move_to(id, [x, y]);
    }
}

/// Commands that apply in order, with nothing between them. Handing it to an engine empties it. Keep
/// it and fill it again: it holds on to its memory. Only one thread may use it at a time.
pub struct NinegridBatch(pub(super) Batch);

/// Makes an empty batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_batch_new(
    out: *mut *mut NinegridBatch,
    error: *mut NinegridError,
) -> NinegridStatus {
    unsafe { create(out, error, || Ok(NinegridBatch(Batch::new()))) }
}

/// Appends `count` commands, or none if one is malformed. `size` is `sizeof(NinegridCommand)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_batch_push(
    batch: Option<&mut NinegridBatch>,
    commands: *const NinegridCommand,
    count: usize,
    size: usize,
    error: *mut NinegridError,
) -> NinegridStatus {
    let push = || {
        let NinegridBatch(batch) = required(batch, "batch")?;
        check_room(batch.len(), count)?;
        let convert = NinegridCommand::into_command;
        batch.extend(unsafe { convert_each(commands, count, size, "commands", convert) }?);
        Ok(())
    };
    unsafe { call(error, push) }
}

/// Appends `count` moves. They are cheapest when each tick's come in the same order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_batch_push_moves(
    batch: Option<&mut NinegridBatch>,
    moves: *const NinegridMove,
    count: usize,
    error: *mut NinegridError,
) -> NinegridStatus {
    let push = || {
        let NinegridBatch(batch) = required(batch, "batch")?;
        check_room(batch.len(), count)?;
        push_moves(batch, unsafe { array(moves, count, "moves") }?);
        Ok(())
    };
    unsafe { call(error, push) }
}

/// Appends moves and other commands in one call, or nothing if it fails: for languages in which a
/// call is dear. `commands[i]` comes after the first `moves_before[i]` moves, so those numbers may
/// not fall, nor pass `move_count`. `size` is `sizeof(NinegridCommand)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_batch_push_mixed(
    batch: Option<&mut NinegridBatch>,
    moves: *const NinegridMove,
    move_count: usize,
    commands: *const NinegridCommand,
    moves_before: *const u32,
    command_count: usize,
    size: usize,
    error: *mut NinegridError,
) -> NinegridStatus {
    let push = || {
        let NinegridBatch(batch) = required(batch, "batch")?;
        check_room(batch.len(), move_count.saturating_add(command_count))?;
        let moves = unsafe { array(moves, move_count, "moves") }?;
        let ends = unsafe { array(moves_before, command_count, "moves_before") }?;
        if !ends.is_sorted() || ends.last().is_some_and(|&end| end as usize > move_count) {
            return Err(Failure::invalid("`moves_before` may not fall, nor pass `move_count`"));
        }
        let convert = NinegridCommand::into_command;
        let commands = unsafe { convert_each(commands, command_count, size, "commands", convert) }?;
        let mut start = 0;
        for (command, &end) in commands.into_iter().zip(ends) {
            push_moves(batch, &moves[start..end as usize]);
            batch.push(command);
            start = end as usize;
        }
        push_moves(batch, &moves[start..]);
        Ok(())
    };
    unsafe { call(error, push) }
}

/// Gives a batch, which may be null, a number that each of its rejected commands carries. That tells
/// apart the rejections of batches that were submitted. It is 0 again once an engine has the batch.
#[unsafe(no_mangle)]
pub extern "C" fn ninegrid_batch_label(batch: Option<&mut NinegridBatch>, label: u64) {
    if let Some(NinegridBatch(batch)) = batch {
        batch.label(label);
    }
}

/// How many commands a batch holds, or 0 for null. After a failed call, this tells whether the
/// engine took them.
#[unsafe(no_mangle)]
pub extern "C" fn ninegrid_batch_count(batch: Option<&NinegridBatch>) -> usize {
    batch.map_or(0, |batch| batch.0.len())
}

/// Drops the commands of a batch, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn ninegrid_batch_clear(batch: Option<&mut NinegridBatch>) {
    if let Some(NinegridBatch(batch)) = batch {
        batch.clear();
    }
}

/// Frees a batch, and drops any commands in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_batch_free(batch: *mut NinegridBatch) {
    unsafe { free(batch) }
}
