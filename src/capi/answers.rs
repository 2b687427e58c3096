//! Asking queries, and what they find.

use super::{prelude::*, query::NinegridQuery};
use crate::{Answers, Hit, Ids};

/// An entity that a query with `NINEGRID_FIND_HITS` found.
#[repr(C)]
pub struct NinegridHit {
    pub id: u64,
    /// For `NINEGRID_QUERY_VISIBLE_TO` and `NINEGRID_QUERY_WATCHERS_OF`, as of the last tick.
    pub position: NinegridPosition,
    pub z: f32,
    /// From the query's own point, as the world measures distances.
    pub distance: f32,
}

fn list_hits(found: Ids) -> Option<Vec<NinegridHit>> {
    let convert = |Hit { id, position, z, distance }| NinegridHit {
        id,
        position: position.into(),
        z,
        distance,
    };
    Some(found.hits()?.map(convert).collect())
}

/// What one query found, or why it was rejected.
#[repr(C)]
pub struct NinegridAnswer {
    /// In no particular order, except for `NINEGRID_QUERY_NEAREST`.
    pub ids: *const u64,
    pub id_count: usize,
    /// Names the value at fault. Null if `status` is `NINEGRID_OK`.
    pub message: *const c_char,
    pub status: NinegridStatus,
}

/// The answers to some queries, all from one moment.
#[repr(C)]
pub struct NinegridAnswers {
    /// The number of the last tick before the queries, or 0 before the first.
    pub tick: u64,
    /// In the queries' order.
    pub answers: *const NinegridAnswer,
    pub answer_count: usize,
    /// For each answer, its `id_count` hits in the order of its ids, or null if its query didn't ask
    /// for them. Null if no query did.
    pub hits: *const *const NinegridHit,
}

impl NinegridAnswers {
    fn new(all: &Answers, kept: &mut Kept) -> Self {
        let mut ids = Vec::with_capacity(all.iter().flatten().map(|found| found.len()).sum());
        all.iter().flatten().for_each(|found| ids.extend(found.iter()));

        let mut rest = ids.as_slice();
        let list = all.iter().map(|answer| {
            let (id_count, message, status) = match answer {
                Ok(found) => (found.len(), ptr::null(), NINEGRID_OK),
                Err(rejection) => (0, kept.text(rejection), status_of(rejection.reason())),
            };
            let own;
            (own, rest) = rest.split_at(id_count);
            NinegridAnswer { ids: start_of(own), id_count, message, status }
        });
        let list = list.collect();
        let (answers, answer_count) = kept.array(list);
        kept.array(ids);

        let mut hits = Vec::new();
        if all.iter().flatten().any(|found| found.hits().is_some()) {
            hits.extend(all.iter().map(|found| found.ok().and_then(list_hits).unwrap_or_default()));
        }
        let (starts, _) = kept.array(hits.iter().map(|hits| start_of(hits)).collect());
        kept.array(hits);
        Self { tick: all.tick(), answers, answer_count, hits: starts }
    }
}

/// Answers `count` queries, all from the same moment. `size` is `sizeof(NinegridQuery)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_query(
    engine: Option<&NinegridEngine>,
    queries: *const NinegridQuery,
    count: usize,
    size: usize,
    out: *mut *mut NinegridAnswers,
    error: *mut NinegridError,
) -> NinegridStatus {
    let query = |kept: &mut Kept| {
        let engine = required(engine, "engine")?;
        check_room(0, count)?;
        let convert = NinegridQuery::to_query;
        let queries = unsafe { convert_each(queries, count, size, "queries", convert) }?;
        Ok(NinegridAnswers::new(&on_either!(engine, query_batch(queries))?, kept))
    };
    unsafe { Lent::create(out, error, query) }
}

/// Frees answers and all that they point to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_answers_free(answers: *mut NinegridAnswers) {
    unsafe { Lent::free(answers) }
}
