//! The commands that change a world.

use super::{
    EntityId,
    command_serde::Line,
    properties::{Properties, Update},
};
use crate::geometry::Place;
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
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Line", into = "Line")]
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
    /// Takes an entity out of the world, and ends the follows it is part of.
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
}

impl Command {
    /// The entity that the command is about.
    pub fn id(&self) -> EntityId {
        match *self {
            Self::Add { id, .. }
            | Self::Move { id, .. }
            | Self::Set { id, .. }
            | Self::Remove { id, .. }
            | Self::Refresh { id }
            | Self::Follow { id, .. }
            | Self::Unfollow { id, .. } => id,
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
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CommandKind {
    Add,
    Move,
    Set,
    Remove,
    Refresh,
    Follow,
    Unfollow,
}

impl CommandKind {
    /// In the order of the variants.
    pub const NAMES: [&str; 7] = ["add", "move", "set", "remove", "refresh", "follow", "unfollow"];
}
