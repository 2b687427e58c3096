//! The questions a game can ask between ticks.

use super::{EntityId, tables::setters};
use crate::geometry::{Place, Position};
use std::ops::Range;

/// A question whose answer is a list of ids.
///
/// The spatial queries see every command before them, with no tick needed. They look in space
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
    pub(crate) z: f32,
    pub(crate) has_positions: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Question {
    Cell(Place),
    NineGrid(Place),
    Circle { centre: Position, radius: f32 },
    Rect { min: Position, max: Position },
    Nearest { centre: Position, count: u32, radius: Option<f32> },
    Cone { tip: Position, radius: f32, facing: f32, half_angle: f32 },
    Capsule { from: Position, to: Position, radius: f32 },
    VisibleTo(EntityId),
    WatchersOf(EntityId),
}

/// What an entity must be like to be found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Filter {
    pub space: Option<u32>,
    pub layers: Option<u32>,
    pub room: Option<u32>,
    pub except: Option<EntityId>,
    pub min_z: Option<f32>,
    pub max_z: Option<f32>,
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
        Self::new(Question::Nearest { centre: centre.into(), count, radius: None })
    }

    /// [`nearest`](Self::nearest), among those within `radius`.
    pub fn nearest_within(centre: impl Into<Position>, count: u32, radius: f32) -> Self {
        Self::new(Question::Nearest { centre: centre.into(), count, radius: Some(radius) })
    }

    /// The entities within `radius` of `tip`, and at most `half_angle` (0 to π) to either side of
    /// `facing`, which is in radians from the x axis towards y. A cone is flat, its tip is inside,
    /// and it may be off by rounding at its very edge.
    pub fn cone(tip: impl Into<Position>, radius: f32, facing: f32, half_angle: f32) -> Self {
        Self::new(Question::Cone { tip: tip.into(), radius, facing, half_angle })
    }

    /// The entities within `radius` of a segment. A capsule is flat, and may be off by rounding at
    /// its very edge.
    pub fn capsule(from: impl Into<Position>, to: impl Into<Position>, radius: f32) -> Self {
        Self::new(Question::Capsule { from: from.into(), to: to.into(), radius })
    }

    /// What `watcher` saw at the last tick. Empty if there was no such entity then.
    pub fn visible_to(watcher: EntityId) -> Self {
        Self::new(Question::VisibleTo(watcher))
    }

    /// Who saw `target` at the last tick. Empty if there was no such entity then. To tell them
    /// something, a [signal](crate::Batch::signal) is cheaper, and keeps to each one's bandwidth.
    pub fn watchers_of(target: EntityId) -> Self {
        Self::new(Question::WatchersOf(target))
    }

    setters! {
        /// Makes a spatial query look in `space`. For `visible_to` and `watchers_of`, it finds only
        /// entities that were in that space at the last tick.
        #[must_use]
        #[inline]
        in_space(space: u32) => filter.space = Some(space);
        /// Finds only entities on one of `layers`: for `visible_to` and `watchers_of`, at the last tick.
        #[must_use]
        #[inline]
        on_layers(layers: u32) => filter.layers = Some(layers);
        /// Finds only entities in `room`, or in a room that is linked to it.
        #[must_use]
        in_room(room: u32) => filter.room = Some(room);
        /// Leaves one id out of the answer, such as the caster's own.
        #[must_use]
        except(id: EntityId) => filter.except = Some(id);
        /// Finds only entities at this height or above it.
        #[must_use]
        min_z(z: f32) => filter.min_z = Some(z);
        /// Finds only entities below this height.
        #[must_use]
        max_z(z: f32) => filter.max_z = Some(z);
        /// The height of the query's own point, which is otherwise 0. In a world whose distances are
        /// [solid](crate::Distance::Solid), circles and `nearest` measure from there.
        #[must_use]
        at_z(z: f32) => z = z;
    }

    /// Makes the answer carry [`Hit`](crate::Hit)s: each entity's position, and its distance from
    /// the query's own point. That is a centre, a cone's tip, a capsule's start, the place asked
    /// about, or where the entity asked about was.
    #[must_use]
    pub fn with_positions(self) -> Self {
        Self { has_positions: true, ..self }
    }

    #[inline]
    fn new(question: Question) -> Self {
        Self { question, filter: Filter::default(), z: 0.0, has_positions: false }
    }
}

impl Question {
    /// Indexed by [`Self::kind`].
    pub const KINDS: [&str; 9] = [
        "cell",
        "nine_grid",
        "circle",
        "rect",
        "nearest",
        "visible_to",
        "watchers_of",
        "cone",
        "capsule",
    ];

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
            Self::Cone { .. } => 7,
            Self::Capsule { .. } => 8,
        }
    }
}
