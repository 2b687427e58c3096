//! The questions a game can ask between ticks.

use super::{EntityId, error::Error, limits::MAX_BATCH_LEN};
use crate::geometry::{Place, Position};
use std::ops::Range;

/// A question whose answer is a list of ids.
///
/// The five spatial queries see every command before them, with no tick needed. They look in space
/// 0, on any layer or none, unless told otherwise. [`visible_to`](Self::visible_to) and
/// [`watchers_of`](Self::watchers_of) answer as of the last tick, so they agree with its events.
///
/// ```
/// use ninegrid::Query;
///
/// const MONSTERS: u32 = 1 << 1;
/// let blast = Query::circle([40.0, 40.0], 12.0).in_space(7).on_layers(MONSTERS);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Query {
    pub(crate) question: Question,
    pub(crate) filter: Filter,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Question {
    Cell(Place),
    NineGrid(Place),
    Circle { centre: Position, radius: f32 },
    Rect { min: Position, max: Position },
    Nearest { centre: Position, count: u32 },
    VisibleTo(EntityId),
    WatchersOf(EntityId),
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
)]
pub(crate) struct Filter {
    pub space: u32,
    pub layers: Option<u32>,
}

impl Query {
    /// The entities in one cell.
    #[inline]
    pub fn cell(place: impl Into<Place>) -> Self {
        Self::new(Question::Cell(place.into()))
    }

    /// The entities in a cell and its neighbours.
    #[inline]
    pub fn nine_grid(place: impl Into<Place>) -> Self {
        Self::new(Question::NineGrid(place.into()))
    }

    /// The entities within `radius` of `centre`, which may lie outside the world.
    pub fn circle(centre: impl Into<Position>, radius: f32) -> Self {
        Self::new(Question::Circle { centre: centre.into(), radius })
    }

    /// The entities in a half-open rectangle, which may reach outside the world. A range that
    /// runs backwards is empty.
    pub fn rect(x: Range<f32>, y: Range<f32>) -> Self {
        let (min, max) = (Position::new(x.start, y.start), Position::new(x.end, y.end));
        Self::new(Question::Rect { min, max })
    }

    /// The `count` entities nearest to `centre`: nearest first, then by lower id.
    pub fn nearest(centre: impl Into<Position>, count: u32) -> Self {
        Self::new(Question::Nearest { centre: centre.into(), count })
    }

    /// What `watcher` saw at the last tick. Empty if there was no such entity then.
    pub fn visible_to(watcher: EntityId) -> Self {
        Self::new(Question::VisibleTo(watcher))
    }

    /// Who saw `target` at the last tick: the list to broadcast its actions to. Empty if there was
    /// no such entity then.
    pub fn watchers_of(target: EntityId) -> Self {
        Self::new(Question::WatchersOf(target))
    }

    /// Makes a spatial query look in `space`.
    #[must_use]
    #[inline]
    pub fn in_space(mut self, space: u32) -> Self {
        self.filter.space = space;
        self
    }

    /// Makes a spatial query find only entities on one of `layers`.
    #[must_use]
    #[inline]
    pub fn on_layers(mut self, layers: u32) -> Self {
        self.filter.layers = Some(layers);
        self
    }

    /// Stops at the first query past the limit.
    pub(crate) fn collect(queries: impl IntoIterator<Item = Self>) -> Result<Vec<Self>, Error> {
        let queries: Vec<_> = queries.into_iter().take(MAX_BATCH_LEN + 1).collect();
        if queries.len() > MAX_BATCH_LEN { Err(Error::BatchTooLarge) } else { Ok(queries) }
    }

    #[inline]
    fn new(question: Question) -> Self {
        Self { question, filter: Filter::default() }
    }
}

impl Question {
    /// Indexed by [`Self::kind`].
    pub const KINDS: [&str; 7] =
        ["cell", "nine_grid", "circle", "rect", "nearest", "visible_to", "watchers_of"];

    #[inline]
    pub fn kind(&self) -> usize {
        match self {
            Self::Cell(_) => 0,
            Self::NineGrid(_) => 1,
            Self::Circle { .. } => 2,
            Self::Rect { .. } => 3,
            Self::Nearest { .. } => 4,
            Self::VisibleTo(_) => 5,
            Self::WatchersOf(_) => 6,
        }
    }
}
