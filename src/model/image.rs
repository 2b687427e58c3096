//! A whole world as plain data, with no trace of its bands.
//!
//! These types, in this order, are the payload of a snapshot. A change to them, or to a type that
//! they hold, is a new format version: see `docs/snapshots.md`.

use super::{
    EntityId,
    error::{Reason, Rejected, Rejection},
    events::{Draft, Events, Targets},
    properties::Properties,
    tick::{Tick, TickData},
};
use crate::grid::{Gid, Position};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Image {
    pub tick: u64,
    pub profiles: Vec<Properties>,
    pub entities: Vec<EntityImage>,
    pub old_follows: Vec<Pair>,
    pub follows: Vec<Pair>,
    /// The pairs that were seen at the last tick because of a margin or a limit.
    pub held: Vec<Pair>,
    pub rejections: Rejections,
    /// Ticks whose callers had gone, oldest first.
    pub unclaimed: Vec<TickImage>,
}

/// An id that was removed and added again since the last tick is two of these.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct EntityImage {
    pub id: EntityId,
    /// At the last tick.
    pub old: Option<Placed>,
    pub new: Option<Placed>,
    pub refreshed: bool,
    pub last_move: u64,
    /// How many watchers kept it awake at the last tick.
    pub wakers: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Placed {
    pub at: Position,
    pub gid: Gid,
    /// A place in [`Image::profiles`].
    pub profile: u32,
}

/// Two places in [`Image::entities`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Pair {
    pub watcher: u32,
    pub target: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Rejections {
    listed: Vec<RejectedImage>,
    pub unlisted: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct RejectedImage {
    index: u32,
    id: EntityId,
    reason: Reason,
    message: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TickImage {
    pub number: u64,
    changes: Vec<ChangeImage>,
    unwatched: Vec<EntityId>,
    watched: Vec<EntityId>,
    rejections: Rejections,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct ChangeImage {
    watcher: EntityId,
    reset: bool,
    left: Vec<EntityId>,
    entered: Vec<EntityId>,
    entered_positions: Vec<Position>,
    moved: Vec<EntityId>,
    moved_positions: Vec<Position>,
}

impl Rejections {
    pub fn new(rejected: &[Rejected], unlisted: u64) -> Self {
        let image = |Rejected { index, id, rejection }: &Rejected| RejectedImage {
            index: *index as u32,
            id: *id,
            reason: rejection.reason(),
            message: rejection.to_string(),
        };
        Self { listed: rejected.iter().map(image).collect(), unlisted }
    }

    pub fn listed(&self) -> Vec<Rejected> {
        let rejected = |image: &RejectedImage| Rejected {
            index: image.index as usize,
            id: image.id,
            rejection: Rejection::new(image.reason, &image.message),
        };
        self.listed.iter().map(rejected).collect()
    }
}

impl From<&Tick> for TickImage {
    fn from(tick: &Tick) -> Self {
        let changes = tick.changes().map(|change| ChangeImage {
            watcher: change.watcher(),
            reset: change.is_reset(),
            left: change.left().into(),
            entered: change.entered().into(),
            entered_positions: change.entered_positions().into(),
            moved: change.moved().into(),
            moved_positions: change.moved_positions().into(),
        });
        Self {
            number: tick.number(),
            changes: changes.collect(),
            unwatched: tick.unwatched().into(),
            watched: tick.watched().into(),
            rejections: Rejections::new(tick.rejected(), tick.unlisted_rejections()),
        }
    }
}

impl From<TickImage> for Tick {
    fn from(TickImage { number, changes, unwatched, watched, rejections }: TickImage) -> Self {
        let mut tick = TickData {
            number,
            parts: vec![Events::default()],
            unwatched,
            watched,
            rejected: rejections.listed(),
            unlisted_rejections: rejections.unlisted,
            ..TickData::default()
        };
        for change in changes {
            let draft = Draft {
                left: change.left,
                entered: Targets { ids: change.entered, positions: change.entered_positions },
                moved: Targets { ids: change.moved, positions: change.moved_positions },
            };
            tick.push(change.watcher, change.reset, &draft);
        }
        Self(Arc::new(tick))
    }
}
