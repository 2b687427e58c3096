//! One change to the world.

use super::{prelude::*, properties::NinegridProperties};
use crate::{Command, Place, Properties, Roles, Update};
use std::mem::take;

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
/// Makes `id` come and go with the parent `target`, in place of any that it had. It moves nothing.
pub const NINEGRID_OP_ATTACH: u32 = 12;
/// Takes `id` from its parent, if it has one.
pub const NINEGRID_OP_DETACH: u32 = 13;
/// Says that these `fields` of the state of `id` have changed.
pub const NINEGRID_OP_TOUCH: u32 = 14;
/// Owes `id` the move of `target` and these `fields` again, as after a lost packet.
pub const NINEGRID_OP_RESEND: u32 = 15;
/// Sends `tag` to the watchers that are told of `id`.
pub const NINEGRID_OP_SIGNAL: u32 = 16;
/// Sends `tag` to every watcher in `space` within `radius` of `place`, which is a position.
pub const NINEGRID_OP_SIGNAL_AT: u32 = 17;
/// Lets the two `rooms` of `space` see each other.
pub const NINEGRID_OP_LINK_ROOMS: u32 = 18;
/// Ends the link between the two `rooms` of `space`, if there is one.
pub const NINEGRID_OP_UNLINK_ROOMS: u32 = 19;

/// In the `flags` of an add, move, set or signal at a place: `z` is given. Otherwise an entity keeps
/// its height, and a signal's is 0.
pub const NINEGRID_COMMAND_Z: u32 = 1 << 0;
/// In the `flags` of a move or set: it is a jump, such as a teleport.
pub const NINEGRID_COMMAND_JUMP: u32 = 1 << 1;
/// In the `flags` of a join: it sees the members that are seen, and what the scouts see.
pub const NINEGRID_ROLE_SEES: u32 = 1 << 2;
/// In the `flags` of a join: the members that see do so wherever it is.
pub const NINEGRID_ROLE_SEEN: u32 = 1 << 3;
/// In the `flags` of a join: it lends what it sees to the members that see.
pub const NINEGRID_ROLE_SCOUTS: u32 = 1 << 4;
/// In the `flags` of an attach: from now on the child goes where its parent goes.
pub const NINEGRID_COMMAND_CARRIED: u32 = 1 << 5;
/// In the `flags` of a `NINEGRID_OP_SIGNAL`: only watchers in the space of `id` and within `radius`
/// of it get the signal.
pub const NINEGRID_COMMAND_RADIUS: u32 = 1 << 6;

/// One change to the world. Members that its op doesn't use must be zero.
#[repr(C)]
#[derive(Clone, Copy)]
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
    /// The game's name for what a signal tells of.
    pub tag: u64,
    /// How far a signal carries.
    pub radius: f32,
    /// Parts of an entity's state, as bits whose meaning is the game's.
    pub fields: u32,
    /// The space of a signal's place, or of two rooms. An entity's is among its `properties`.
    pub space: u32,
    pub rooms: [u32; 2],
}

impl NinegridCommand {
    /// An op takes each member that it uses, and leaves zero in its place. Whatever is left is refused.
    pub(super) fn into_command(mut self) -> Result<Command, Failure> {
        let command = match self.op {
            NINEGRID_OP_SIGNAL_AT => self.take_signal_at()?,
            NINEGRID_OP_LINK_ROOMS => {
                Command::LinkRooms { space: take(&mut self.space), rooms: take(&mut self.rooms) }
            }
            NINEGRID_OP_UNLINK_ROOMS => {
                Command::UnlinkRooms { space: take(&mut self.space), rooms: take(&mut self.rooms) }
            }
            _ => self.take_entity_command()?,
        };
        self.check_nothing_is_left()?;
        Ok(command)
    }

    fn take_entity_command(&mut self) -> Result<Command, Failure> {
        let id = take(&mut self.id);
        Ok(match self.op {
            NINEGRID_OP_ADD => {
                let properties = self.take_properties()?.applied_to(&Properties::new());
                Command::Add { id, place: self.take_place_with_z()?, properties }
            }
            NINEGRID_OP_MOVE => {
                let place = self.take_place_with_z()?;
                if self.take_flag(NINEGRID_COMMAND_JUMP) {
                    Command::Set { id, update: Update::new().with_place(place).with_jump(true) }
                } else {
                    Command::Move { id, place }
                }
            }
            NINEGRID_OP_SET => Command::Set { id, update: self.take_update()? },
            NINEGRID_OP_REMOVE => Command::Remove { id, place: take(&mut self.place).optional()? },
            NINEGRID_OP_REFRESH => Command::Refresh { id },
            NINEGRID_OP_FOLLOW => Command::Follow { id, target: take(&mut self.target) },
            NINEGRID_OP_UNFOLLOW => Command::Unfollow { id, target: take(&mut self.target) },
            NINEGRID_OP_JOIN => {
                Command::Join { id, group: take(&mut self.target), roles: self.take_roles() }
            }
            NINEGRID_OP_PART => Command::Part { id, group: take(&mut self.target) },
            NINEGRID_OP_HIDE => Command::Hide { id, target: take(&mut self.target) },
            NINEGRID_OP_UNHIDE => Command::Unhide { id, target: take(&mut self.target) },
            NINEGRID_OP_ATTACH => match self.take_flag(NINEGRID_COMMAND_CARRIED) {
                true => Command::AttachCarried { id, parent: take(&mut self.target) },
                false => Command::Attach { id, parent: take(&mut self.target) },
            },
            NINEGRID_OP_DETACH => Command::Detach { id },
            NINEGRID_OP_TOUCH => Command::Touch { id, fields: take(&mut self.fields) },
            NINEGRID_OP_RESEND => Command::Resend {
                id,
                target: take(&mut self.target),
                fields: take(&mut self.fields),
            },
            NINEGRID_OP_SIGNAL => {
                Command::Signal { tag: take(&mut self.tag), id, radius: self.take_radius()? }
            }
            op => return Err(Failure::unknown("op", op)),
        })
    }

    fn take_signal_at(&mut self) -> Result<Command, Failure> {
        let Place::Position(position) = take(&mut self.place).required()? else {
            return Err(Failure::invalid("a signal's `place` must be a position, not a cell"));
        };
        Ok(Command::SignalAt {
            tag: take(&mut self.tag),
            position,
            z: self.take_z()?.unwrap_or(0.0),
            space: take(&mut self.space),
            radius: take(&mut self.radius),
        })
    }

    fn take_flag(&mut self, flag: u32) -> bool {
        let is_set = self.flags & flag != 0;
        self.flags &= !flag;
        is_set
    }

    fn take_z(&mut self) -> Result<Option<f32>, Failure> {
        flagged("z", self.take_flag(NINEGRID_COMMAND_Z), take(&mut self.z))
    }

    fn take_radius(&mut self) -> Result<Option<f32>, Failure> {
        flagged("radius", self.take_flag(NINEGRID_COMMAND_RADIUS), take(&mut self.radius))
    }

    fn take_place_with_z(&mut self) -> Result<Place, Failure> {
        let place = take(&mut self.place).required()?;
        Ok(self.take_z()?.map_or(place, |z| place.with_z(z)))
    }

    fn take_properties(&mut self) -> Result<Update, Failure> {
        take(&mut self.properties).to_update()
    }

    fn take_update(&mut self) -> Result<Update, Failure> {
        let mut update = self.take_properties()?.with_jump(self.take_flag(NINEGRID_COMMAND_JUMP));
        if let Some(place) = take(&mut self.place).optional()? {
            update = update.with_place(place);
        }
        if let Some(z) = self.take_z()? {
            update = update.with_z(z);
        }
        Ok(update)
    }

    fn take_roles(&mut self) -> Roles {
        Roles::new()
            .with_sees(self.take_flag(NINEGRID_ROLE_SEES))
            .with_seen(self.take_flag(NINEGRID_ROLE_SEEN))
            .with_scouts(self.take_flag(NINEGRID_ROLE_SCOUTS))
    }

    fn check_nothing_is_left(self) -> Result<(), Failure> {
        let Self {
            op: _,
            id,
            target,
            place,
            properties,
            flags,
            z,
            tag,
            radius,
            fields,
            space,
            rooms,
        } = self;
        if flags != 0 {
            return Err(Failure::invalid(format_args!("its op doesn't use the `flags` {flags}")));
        }
        check_zero("id", id)?;
        check_zero("target", target)?;
        check_zero("place", place)?;
        check_zero("properties", properties)?;
        check_zero("z", z)?;
        check_zero("tag", tag)?;
        check_zero("radius", radius)?;
        check_zero("fields", fields)?;
        check_zero("space", space)?;
        check_zero("rooms", rooms)
    }
}

fn flagged(member: &str, has_flag: bool, value: f32) -> Result<Option<f32>, Failure> {
    given(has_flag, value, || {
        let flag = member.to_uppercase();
        format!("`{member}` has a value, but `flags` lacks NINEGRID_COMMAND_{flag}")
    })
}

fn check_zero<T: Default + PartialEq>(member: &str, value: T) -> Result<(), Failure> {
    if value == T::default() {
        return Ok(());
    }
    Err(Failure::invalid(format_args!("its op doesn't use `{member}`, which must be zero")))
}
