//! The commands that change a world.

use super::{
    EntityId, GroupId,
    properties::{Properties, Roles, Update},
    tables::named_enum,
};
use crate::geometry::{Place, Position};
use serde::{Deserialize, Serialize};

/// One change to the world, as data: for logs, replays and queues of your own.
/// The methods of [`Batch`](crate::Batch) build the same commands more briefly.
///
/// Its serde form leaves out unused keys, so it needs a format that names them: not postcard or
/// bincode. In JSON, a command is one line of a replay script:
///
/// ```
/// use ninegrid::Command;
///
/// let command: Command = serde_json::from_str(r#"{"op":"move","id":7,"x":1,"y":2}"#)?;
/// assert_eq!(command, Command::Move { id: 7, place: [1.0, 2.0].into() });
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Command {
    /// Puts a new entity in the world.
    Add {
        /// An id that is not in use.
        id: EntityId,
        /// Where it starts.
        place: Place,
        /// What it sees and how it is seen.
        properties: Properties,
    },
    /// Moves an entity, by any distance.
    Move {
        /// The entity.
        id: EntityId,
        /// Where to.
        place: Place,
    },
    /// Changes an entity's properties, and perhaps its place.
    Set {
        /// The entity.
        id: EntityId,
        /// What changes.
        update: Update,
    },
    /// Takes an entity out of the world, and ends its follows, memberships, hides and attachments.
    Remove {
        /// The entity.
        id: EntityId,
        /// If given, the command is rejected unless this is where the entity's cell is.
        place: Option<Place>,
    },
    /// Makes a watcher's next change leave all it saw and enter all it sees.
    Refresh {
        /// The watcher.
        id: EntityId,
    },
    /// Makes a watcher see a target wherever it is, in any space and on any layer.
    Follow {
        /// The watcher.
        id: EntityId,
        /// Whom it follows.
        target: EntityId,
    },
    /// Ends a follow, if there is one.
    Unfollow {
        /// The watcher.
        id: EntityId,
        /// Whom it stops following.
        target: EntityId,
    },
    /// Makes an entity a member of a group, or changes its roles there.
    Join {
        /// The entity.
        id: EntityId,
        /// The group.
        group: GroupId,
        /// What it does there.
        roles: Roles,
    },
    /// Takes an entity out of a group, if it is in it.
    Part {
        /// The entity.
        id: EntityId,
        /// The group.
        group: GroupId,
    },
    /// Keeps a target, and all that is attached under it, from a watcher whatever the other rules say.
    Hide {
        /// The watcher.
        id: EntityId,
        /// Whom it never sees.
        target: EntityId,
    },
    /// Ends a hide, if there is one.
    Unhide {
        /// The watcher.
        id: EntityId,
        /// Whom it may see again.
        target: EntityId,
    },
    /// Makes an entity come and go with a parent, in place of any that it had. This moves nothing.
    Attach {
        /// The child.
        id: EntityId,
        /// Its parent.
        parent: EntityId,
    },
    /// As [`Attach`](Self::Attach), and from now on the child goes where its parent goes.
    AttachCarried {
        /// The child.
        id: EntityId,
        /// Its parent.
        parent: EntityId,
    },
    /// Takes an entity from its parent, if it has one.
    Detach {
        /// The child.
        id: EntityId,
    },
    /// Says that some of an entity's state has changed: see [`Change::touched`](crate::Change::touched).
    Touch {
        /// The entity.
        id: EntityId,
        /// What has changed, as bits whose meaning is the game's.
        fields: u32,
    },
    /// Owes a watcher a target's move and some of its fields again, as after a lost packet.
    Resend {
        /// The watcher.
        id: EntityId,
        /// Whose news was lost. It does no harm if that is gone.
        target: EntityId,
        /// The fields that were lost.
        fields: u32,
    },
    /// Something that happened once at an entity, for the watchers that are told of that entity.
    Signal {
        /// The game's name for what happened.
        tag: u64,
        /// Where it happened.
        id: EntityId,
        /// If given, only watchers in the entity's space and within this distance get it.
        radius: Option<f32>,
    },
    /// Something that happened once at a place, for every watcher within a distance of it.
    SignalAt {
        /// The game's name for what happened.
        tag: u64,
        /// Where it happened, which may be outside the world.
        position: Position,
        /// The height of that.
        z: f32,
        /// Its space.
        space: u32,
        /// How far it carries.
        radius: f32,
    },
    /// Lets two rooms of one space see each other.
    LinkRooms {
        /// The space.
        space: u32,
        /// The rooms, in either order.
        rooms: [u32; 2],
    },
    /// Ends a link between two rooms, if there is one.
    UnlinkRooms {
        /// The space.
        space: u32,
        /// The rooms, in either order.
        rooms: [u32; 2],
    },
}

impl Command {
    /// The entity that the command is about, or 0 for a link of rooms or a signal at a place.
    pub fn id(&self) -> EntityId {
        self.entity().unwrap_or(0)
    }

    pub(crate) fn entity(&self) -> Option<EntityId> {
        match *self {
            Self::Add { id, .. }
            | Self::Move { id, .. }
            | Self::Set { id, .. }
            | Self::Remove { id, .. }
            | Self::Refresh { id }
            | Self::Follow { id, .. }
            | Self::Unfollow { id, .. }
            | Self::Join { id, .. }
            | Self::Part { id, .. }
            | Self::Hide { id, .. }
            | Self::Unhide { id, .. }
            | Self::Attach { id, .. }
            | Self::AttachCarried { id, .. }
            | Self::Detach { id }
            | Self::Touch { id, .. }
            | Self::Resend { id, .. }
            | Self::Signal { id, .. } => Some(id),
            Self::SignalAt { .. } | Self::LinkRooms { .. } | Self::UnlinkRooms { .. } => None,
        }
    }

    pub(crate) fn kind(&self) -> CommandKind {
        match self {
            Self::Add { .. } => CommandKind::Add,
            Self::Move { .. } => CommandKind::Move,
            Self::Set { .. } => CommandKind::Set,
            Self::Remove { .. } => CommandKind::Remove,
            Self::Refresh { .. } => CommandKind::Refresh,
            Self::Follow { .. } => CommandKind::Follow,
            Self::Unfollow { .. } => CommandKind::Unfollow,
            Self::Join { .. } => CommandKind::Join,
            Self::Part { .. } => CommandKind::Part,
            Self::Hide { .. } => CommandKind::Hide,
            Self::Unhide { .. } => CommandKind::Unhide,
            Self::Attach { .. } | Self::AttachCarried { .. } => CommandKind::Attach,
            Self::Detach { .. } => CommandKind::Detach,
            Self::Touch { .. } => CommandKind::Touch,
            Self::Resend { .. } => CommandKind::Resend,
            Self::Signal { .. } | Self::SignalAt { .. } => CommandKind::Signal,
            Self::LinkRooms { .. } => CommandKind::LinkRooms,
            Self::UnlinkRooms { .. } => CommandKind::UnlinkRooms,
        }
    }
}

named_enum! {
    /// A script's `op`, and the `kind` label of the metrics.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub(crate) enum CommandKind {
        Add = "add",
        Move = "move",
        Set = "set",
        Remove = "remove",
        Refresh = "refresh",
        Follow = "follow",
        Unfollow = "unfollow",
        Join = "join",
        Part = "part",
        Hide = "hide",
        Unhide = "unhide",
        Attach = "attach",
        Detach = "detach",
        Touch = "touch",
        Resend = "resend",
        Signal = "signal",
        LinkRooms = "link_rooms",
        UnlinkRooms = "unlink_rooms",
    }
}
