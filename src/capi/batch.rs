//! Commands, and the batches that carry them.

use super::{
    boundary::{array, call, check_room, convert_each, create, free, required},
    place::NinegridPlace,
    properties::NinegridProperties,
    status::{Failure, NinegridError, NinegridStatus},
};
use crate::{Batch, Command, Properties, Update};

/// Puts the new entity `id` at `place`, with `properties`.
pub const NINEGRID_OP_ADD: u32 = 1;
/// Moves `id` to `place`.
pub const NINEGRID_OP_MOVE: u32 = 2;
/// Changes the `properties` of `id`, and its `place` if one is given. All of it applies, or none.
pub const NINEGRID_OP_SET: u32 = 3;
/// Removes `id`. If a `place` is given, only if that is where its cell is.
pub const NINEGRID_OP_REMOVE: u32 = 4;
/// Makes the next change of `id` leave all it saw and enter all it sees.
pub const NINEGRID_OP_REFRESH: u32 = 5;
/// Makes `id` see `target` wherever it is, until either is removed.
pub const NINEGRID_OP_FOLLOW: u32 = 6;
/// Ends the follow of `target` by `id`, if there is one.
pub const NINEGRID_OP_UNFOLLOW: u32 = 7;

/// One change to the world. Members that its op doesn't use must be zero. It may grow at its end.
#[repr(C)]
pub struct NinegridCommand {
    pub id: u64,
    pub target: u64,
    /// A `NINEGRID_OP_` constant.
    pub op: u32,
    pub place: NinegridPlace,
    pub properties: NinegridProperties,
}

impl NinegridCommand {
    fn to_command(&self) -> Result<Command, Failure> {
        let &Self { id, target, op, ref place, ref properties } = self;
        let command = match op {
            NINEGRID_OP_ADD => {
                let properties = properties.to_update()?.applied_to(&Properties::new());
                Command::Add { id, place: place.required()?, properties }
            }
            NINEGRID_OP_MOVE => Command::Move { id, place: place.required()? },
            NINEGRID_OP_SET => {
                let update = Update { place: place.optional()?, ..properties.to_update()? };
                Command::Set { id, update }
            }
            NINEGRID_OP_REMOVE => Command::Remove { id, place: place.optional()? },
            NINEGRID_OP_REFRESH => Command::Refresh { id },
            NINEGRID_OP_FOLLOW => Command::Follow { id, target },
            NINEGRID_OP_UNFOLLOW => Command::Unfollow { id, target },
            _ => return Err(Failure::unknown("op", op)),
        };
        self.check_unused()?;
        Ok(command)
    }

    fn check_unused(&self) -> Result<(), Failure> {
        let has_target = matches!(self.op, NINEGRID_OP_FOLLOW | NINEGRID_OP_UNFOLLOW);
        let has_place = !has_target && self.op != NINEGRID_OP_REFRESH;
        let has_properties = matches!(self.op, NINEGRID_OP_ADD | NINEGRID_OP_SET);
        let unused = if !has_target && self.target != 0 {
            "target"
        } else if !has_place && self.place.optional()?.is_some() {
            "place"
        } else if !has_properties && self.properties != NinegridProperties::default() {
            "properties"
        } else {
            return Ok(());
        };
        Err(Failure::invalid(format_args!("its op doesn't use `{unused}`, which must be zero")))
    }
}

/// A move to a position: the short form of the commonest command.
#[repr(C)]
pub struct NinegridMove {
    pub id: u64,
    pub x: f32,
    pub y: f32,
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
        let convert = NinegridCommand::to_command;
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
        for &NinegridMove { id, x, y } in unsafe { array(moves, count, "moves") }? {
            batch.move_to(id, [x, y]);
        }
        Ok(())
    };
    unsafe { call(error, push) }
}

/// Frees a batch, and drops any commands in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_batch_free(batch: *mut NinegridBatch) {
    unsafe { free(batch) }
}
