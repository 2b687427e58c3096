//! What queries find.

use super::{
    EntityId,
    error::{Error, Rejection},
};
use crate::{
    collections::prefetch::{prefetch, prefetch_lines},
    geometry::{Distance, Point, Position},
};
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
/// Answers that overlap share their ids, so everyone's nine-grid takes each id once, not nine times.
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
    pub(crate) parts: Vec<Vec<EntityId>>,
    pub(crate) distinct: Vec<Answer>,
    /// For each query, its place in `distinct`.
    pub(crate) of_query: Vec<u32>,
    /// In step with `parts`, if any query asked for positions.
    pub(crate) points: Vec<Vec<Point>>,
    /// Then also, for each query that did, its own point.
    pub(crate) origins: Vec<Option<Point>>,
    pub(crate) distance: Distance,
}

/// A stretch of one of [`Answers::parts`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub part: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A nine-grid is one span for each of its rows. Any other answer needs only the first.
pub(crate) type Answer = Result<[Span; 3], Rejection>;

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
        (0..self.len()).map(|index| {
            self.prefetch_after(index);
            self.read(index)
        })
    }

    /// The answer to a batch of one.
    pub(crate) fn into_found(self) -> Result<Found, Error> {
        let ids = self.read(0)?;
        Ok(Found { tick: self.tick, ids: ids.to_vec(), hits: ids.hits().map(Iterator::collect) })
    }

    /// Answers are read in no order that the processor could guess.
    #[inline(always)]
    fn prefetch_after(&self, index: usize) {
        if let Some(&[soon, .., later]) = self.of_query.get(index + 2..index + 8) {
            prefetch(&self.distinct, later as usize);
            for span in self.distinct[soon as usize].iter().flatten() {
                prefetch_lines(&self.parts[span.part as usize], span.start as usize, 6);
            }
        }
    }

    #[inline]
    fn read(&self, query: usize) -> Result<Ids<'_>, &Rejection> {
        let [a, b, c] = self.distinct[self.of_query[query] as usize].as_ref()?;
        let slice = |span: &Span| &self.parts[span.part as usize][span.range()];
        Ok(Ids { slices: [slice(a), slice(b), slice(c)], answers: self, query })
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
    slices: [&'a [EntityId]; 3],
    answers: &'a Answers,
    query: usize,
}

impl<'a> Ids<'a> {
    /// The number of ids.
    #[inline]
    pub fn len(&self) -> usize {
        self.slices.iter().map(|slice| slice.len()).sum()
    }

    /// Whether the query found nothing.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The ids. `for_each`, `fold` and `sum` run at the speed of slices.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = EntityId> + Clone + use<'a> {
        self.slices.into_iter().flatten().copied()
    }

    /// The ids with their positions, or `None` if the query didn't ask for those.
    pub fn hits(&self) -> Option<impl Iterator<Item = Hit> + Clone + use<'a>> {
        let Answers { distinct, of_query, points, origins, distance, .. } = self.answers;
        let origin = (*origins.get(self.query)?)?;
        let spans = distinct[of_query[self.query] as usize].iter().flatten();
        let points = spans.flat_map(|span| &points[span.part as usize][span.range()]);
        Some(self.iter().zip(points).map(move |(id, &point)| {
            let distance = origin.distance_squared(point, *distance).sqrt();
            Hit { id, position: point.at, z: point.z, distance }
        }))
    }

    /// A copy of the ids.
    pub fn to_vec(&self) -> Vec<EntityId> {
        self.slices.concat()
    }
}

impl fmt::Debug for Ids<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
