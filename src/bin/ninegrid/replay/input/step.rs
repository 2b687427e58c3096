//! What one line of a script asks for.

use ninegrid::{Command, EntityId, Query, Reason};

pub const OPS: &str = "add, move, set, remove, refresh, follow, unfollow, join, part, hide, unhide, \
                       attach, detach, touch, resend, signal, link_rooms, unlink_rooms, tick, get, \
                       cell, nine_grid, circle, rect, nearest, cone, capsule, visible_to, \
                       watchers_of and why";

pub enum Step {
    Command(Command),
    Query {
        query: Query,
        order: Order,
    },
    Get(EntityId),
    Why {
        watcher: EntityId,
        target: EntityId,
    },
    Tick,
    /// A well-formed line with a number that the engine's types can't hold.
    Rejected {
        reason: Reason,
        message: String,
    },
}

/// How a list of ids is printed.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    ById,
    AsFound,
}

impl Order {
    pub fn of<T: Ord>(self, mut ids: Vec<T>) -> Vec<T> {
        if self == Self::ById {
            ids.sort_unstable();
        }
        ids
    }
}
