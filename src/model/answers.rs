//! What queries find.

use super::{
    EntityId,
    error::{Error, Rejection},
};
use crate::geometry::{Distance, Point, Position};
use std::{
    fmt,
    ops::{Deref, Range},
};

/// The ids that one query found, in no particular order unless it was
/// [`Query::nearest`](crate::Query::nearest). Dereferences to a slice.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    tick: u64,
    ids: Vec<EntityId>,
    hits: Option<Vec<Hit>>,
}

// No figure of a hit is NaN.
impl Eq for Found {}

/// An entity that a query [with positions](crate::Query::with_positions) found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The entity.
    pub id: EntityId,
    /// Where it is. For `visible_to` and `watchers_of`, where it was at the last tick.
    pub position: Position,
    /// Its height.
    pub z: f32,
    /// From the query's own point, as the world measures distances.
    pub distance: f32,
}

impl Found {
    /// The ids with their positions, or `None` if the query didn't ask for those.
    pub fn hits(&self) -> Option<&[Hit]> {
        self.hits.as_deref()
    }

    /// The number of the last tick before the query, or 0 before the first.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The ids, without a copy.
    pub fn into_vec(self) -> Vec<EntityId> {
        self.ids
    }
}

impl Deref for Found {
    type Target = [EntityId];

    fn deref(&self) -> &[EntityId] {
        &self.ids
    }
}

impl IntoIterator for Found {
    type Item = EntityId;
    type IntoIter = std::vec::IntoIter<EntityId>;

    fn into_iter(self) -> Self::IntoIter {
        self.ids.into_iter()
    }
}

impl<'a> IntoIterator for &'a Found {
    type Item = &'a EntityId;
    type IntoIter = std::slice::Iter<'a, EntityId>;

    fn into_iter(self) -> Self::IntoIter {
        self.ids.iter()
    }
}

/// The answers to a batch of queries, in the queries' order, all from one moment.
///
/// Queries about the same cell, or its nine-grid, share one list of ids.
///
/// ```
/// # use ninegrid::{BlockingEngine, Config, Grid, Query};
/// # let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// engine.add(1, [10.0, 10.0])?;
/// let answers = engine.query_batch([[20.0, 20.0], [400.0, 400.0]].map(Query::nine_grid))?;
/// for (ids, expected) in answers.iter().zip([1, 0]) {
///     assert_eq!(ids?.len(), expected);
/// }
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Answers {
    pub(crate) tick: u64,
    /// What each band found.
    pub(crate) findings: Vec<Findings>,
    /// For each query, where its answer is.
    pub(crate) of_query: Vec<Address>,
    pub(crate) rejections: Vec<Rejection>,
    pub(crate) distance: Distance,
}

/// Where a query's answer is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    /// A place in [`Answers::findings`], and in its `answers`.
    Found { band: u16, answer: u32 },
    /// A place in [`Answers::rejections`].
    Rejected(u32),
}

/// The answers of one band.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    pub ids: Vec<EntityId>,
    /// The points of the ids of those answers that have an origin.
    pub points: Vec<Point>,
    pub answers: Vec<Answer>,
}

#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub ids: Range<usize>,
    pub first_point: usize,
    /// The query's own point, if it asked for positions.
    pub origin: Option<Point>,
}

impl Answers {
    /// The number of the last tick before the queries, or 0 before the first.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The number of queries.
    pub fn len(&self) -> usize {
        self.of_query.len()
    }

    /// Whether there were no queries.
    pub fn is_empty(&self) -> bool {
        self.of_query.is_empty()
    }

    /// What the query at `index` found or why it was rejected, or `None` past the last query.
    pub fn get(&self, index: usize) -> Option<Result<Ids<'_>, &Rejection>> {
        (index < self.len()).then(|| self.read(index))
    }

    /// What each query found, or why it was rejected.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Result<Ids<'_>, &Rejection>> {
        (0..self.len()).map(|index| self.read(index))
    }

    /// The answer to a batch of one.
    pub(crate) fn into_found(self) -> Result<Found, Error> {
        let ids = self.read(0)?;
        Ok(Found { tick: self.tick, ids: ids.to_vec(), hits: ids.hits().map(Iterator::collect) })
    }

    #[inline]
    fn read(&self, query: usize) -> Result<Ids<'_>, &Rejection> {
        match self.of_query[query] {
            Address::Rejected(place) => Err(&self.rejections[place as usize]),
            Address::Found { band, answer } => {
                let findings = &self.findings[usize::from(band)];
                let Answer { ids, first_point, origin } = &findings.answers[answer as usize];
                let (ids, points) = (&findings.ids[ids.clone()], &findings.points[*first_point..]);
                Ok(Ids { ids, points, origin: *origin, distance: self.distance })
            }
        }
    }
}

impl fmt::Debug for Answers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// The ids that one query of a batch found, borrowed from its [`Answers`].
#[derive(Clone, Copy)]
pub struct Ids<'a> {
    ids: &'a [EntityId],
    points: &'a [Point],
    origin: Option<Point>,
    distance: Distance,
}

impl<'a> Ids<'a> {
    /// The number of ids.
    #[inline]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether the query found nothing.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The ids.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = EntityId> + Clone + use<'a> {
        self.ids.iter().copied()
    }

    /// The ids with their positions, or `None` if the query didn't ask for those.
    pub fn hits(&self) -> Option<impl Iterator<Item = Hit> + Clone + use<'a>> {
        let (origin, measure) = (self.origin?, self.distance);
        Some(self.iter().zip(self.points).map(move |(id, &point)| {
            let distance = origin.distance_squared(point, measure).sqrt();
            Hit { id, position: point.at, z: point.z, distance }
        }))
    }

    /// A copy of the ids.
    pub fn to_vec(&self) -> Vec<EntityId> {
        self.ids.to_vec()
    }
}

impl fmt::Debug for Ids<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
