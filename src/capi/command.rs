//! One change to the world.

use super::{
    boundary::Growing, more_properties::NinegridMoreProperties, place::NinegridPlace,
    properties::NinegridProperties, status::Failure,
};
use crate::{Command, Place, Properties, Roles, Update};
use std::mem::offset_of;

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
/// Makes `id` a member of the group `target`, with exactly the `NINEGRID_ROLE_` bits of `flags`.
pub const NINEGRID_OP_JOIN: u32 = 8;
/// Takes `id` out of the group `target`, if it is in it.
pub const NINEGRID_OP_PART: u32 = 9;
/// Keeps `target`, and all that is attached under it, from `id` whatever the other rules say.
pub const NINEGRID_OP_HIDE: u32 = 10;
/// Ends the hide of `target` from `id`, if there is one.
pub const NINEGRID_OP_UNHIDE: u32 = 11;
/// Makes `id` come and go with the parent `target`, in place of any that it had.
pub const NINEGRID_OP_ATTACH: u32 = 12;
/// Takes `id` from its parent, if it has one.
pub const NINEGRID_OP_DETACH: u32 = 13;

/// In the `flags` of an add, move or set: `z` is given. Otherwise the entity keeps its height.
pub const NINEGRID_COMMAND_Z: u32 = 1 << 0;
/// In the `flags` of a move or set: it is a jump, such as a teleport.
pub const NINEGRID_COMMAND_JUMP: u32 = 1 << 1;
/// In the `flags` of a join: it sees the members that are seen, and what the scouts see.
pub const NINEGRID_ROLE_SEES: u32 = 1 << 2;
/// In the `flags` of a join: the members that see do so wherever it is.
pub const NINEGRID_ROLE_SEEN: u32 = 1 << 3;
/// In the `flags` of a join: it lends what it sees to the members that see.
pub const NINEGRID_ROLE_SCOUTS: u32 = 1 << 4;

/// One change to the world. Members that its op doesn't use must be zero. It may grow at its end.
#[repr(C)]
pub struct NinegridCommand {
    pub id: u64,
    /// The other entity, or the group.
    pub target: u64,
    /// A `NINEGRID_OP_` constant.
    pub op: u32,
    pub place: NinegridPlace,
    pub properties: NinegridProperties,
    /// `NINEGRID_COMMAND_` or `NINEGRID_ROLE_` bits.
    pub flags: u32,
    pub z: f32,
    pub more: NinegridMoreProperties,
}

unsafe impl Growing for NinegridCommand {
    const FIRST_SIZE: usize = offset_of!(Self, flags);
}

impl NinegridCommand {
    pub(super) fn to_command(&self) -> Result<Command, Failure> {
        let &Self { id, target, op, ref place, .. } = self;
        let command = match op {
            NINEGRID_OP_ADD => {
                let properties = self.to_update()?.applied_to(&Properties::new());
                Command::Add { id, place: self.raised_place()?, properties }
            }
            NINEGRID_OP_MOVE if self.has(NINEGRID_COMMAND_JUMP) => {
                let update = Update::new().with_place(self.raised_place()?).with_jump(true);
                Command::Set { id, update }
            }
            NINEGRID_OP_MOVE => Command::Move { id, place: self.raised_place()? },
            NINEGRID_OP_SET => {
                let (place, z, jump) =
                    (place.optional()?, self.z(), self.has(NINEGRID_COMMAND_JUMP));
                Command::Set { id, update: Update { place, z, jump, ..self.to_update()? } }
            }
            NINEGRID_OP_REMOVE => Command::Remove { id, place: place.optional()? },
            NINEGRID_OP_REFRESH => Command::Refresh { id },
            NINEGRID_OP_FOLLOW => Command::Follow { id, target },
            NINEGRID_OP_UNFOLLOW => Command::Unfollow { id, target },
            NINEGRID_OP_JOIN => {
                let roles = Roles {
                    sees: self.has(NINEGRID_ROLE_SEES),
                    seen: self.has(NINEGRID_ROLE_SEEN),
                    scouts: self.has(NINEGRID_ROLE_SCOUTS),
                };
                Command::Join { id, group: target, roles }
            }
            NINEGRID_OP_PART => Command::Part { id, group: target },
            NINEGRID_OP_HIDE => Command::Hide { id, target },
            NINEGRID_OP_UNHIDE => Command::Unhide { id, target },
            NINEGRID_OP_ATTACH => Command::Attach { id, parent: target },
            NINEGRID_OP_DETACH => Command::Detach { id },
            _ => return Err(Failure::unknown("op", op)),
        };
        self.check_unused()?;
        Ok(command)
    }

    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    fn z(&self) -> Option<f32> {
        self.has(NINEGRID_COMMAND_Z).then_some(self.z)
    }

    fn raised_place(&self) -> Result<Place, Failure> {
        let place = self.place.required()?;
        Ok(self.z().map_or(place, |z| place.with_z(z)))
    }

    fn to_update(&self) -> Result<Update, Failure> {
        self.more.added_to(self.properties.to_update()?)
    }

    fn check_unused(&self) -> Result<(), Failure> {
        let has_target = matches!(self.op, NINEGRID_OP_FOLLOW..=NINEGRID_OP_ATTACH);
        let has_place = matches!(self.op, NINEGRID_OP_ADD..=NINEGRID_OP_REMOVE);
        let has_properties = matches!(self.op, NINEGRID_OP_ADD | NINEGRID_OP_SET);
        let flags = match self.op {
            NINEGRID_OP_ADD => NINEGRID_COMMAND_Z,
            NINEGRID_OP_MOVE | NINEGRID_OP_SET => NINEGRID_COMMAND_Z | NINEGRID_COMMAND_JUMP,
            NINEGRID_OP_JOIN => NINEGRID_ROLE_SEES | NINEGRID_ROLE_SEEN | NINEGRID_ROLE_SCOUTS,
            _ => 0,
        };
        let unused = if !has_target && self.target != 0 {
            "target"
        } else if !has_place && self.place.optional()?.is_some() {
            "place"
        } else if !has_properties && self.properties != NinegridProperties::default() {
            "properties"
        } else if !has_properties && self.more != NinegridMoreProperties::default() {
            "more"
        } else if self.flags & !flags != 0 {
            let stray = self.flags & !flags;
            return Err(Failure::invalid(format_args!("its op doesn't use the `flags` {stray}")));
        } else if self.z().is_none() && self.z != 0.0 {
            return Err(Failure::invalid("`z` has a value, but `flags` lacks NINEGRID_COMMAND_Z"));
        } else {
            return Ok(());
        };
        Err(Failure::invalid(format_args!("its op doesn't use `{unused}`, which must be zero")))
    }
}
