//! Asking queries, and what they find.

use super::{
    boundary::{Lent, Messages, check_room, convert_each, required, start_of},
    engine::{NinegridEngine, on_either},
    place::NinegridPosition,
    query::NinegridQuery,
    status::{NINEGRID_OK, NinegridError, NinegridStatus, status_of},
};
use crate::{Answers, Hit, Ids};
use std::{ffi::c_char, ptr};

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
    fn lend(answers: &Answers) -> Lent<Self> {
        let mut ids = Vec::with_capacity(answers.iter().flatten().map(|found| found.len()).sum());
        answers.iter().flatten().for_each(|found| ids.extend(found.iter()));

        let (mut rest, mut messages) = (ids.as_slice(), Messages::default());
        let list = answers.iter().map(|answer| {
            let (id_count, message, status) = match answer {
                Ok(found) => (found.len(), ptr::null(), NINEGRID_OK),
                Err(rejection) => (0, messages.keep(rejection), status_of(rejection.reason())),
            };
            let own;
            (own, rest) = rest.split_at(id_count);
            NinegridAnswer { ids: start_of(own), id_count, message, status }
        });
        let list: Vec<_> = list.collect();
        let hits: Vec<_> = if answers.iter().flatten().any(|found| found.hits().is_some()) {
            answers.iter().map(|found| found.ok().and_then(list_hits).unwrap_or_default()).collect()
        } else {
            Vec::new()
        };
        let starts: Vec<_> = hits.iter().map(|hits| start_of(hits)).collect();
        Lent::new((list, starts, hits, ids, messages), |(list, starts, ..)| Self {
            tick: answers.tick(),
            answers: start_of(list),
            answer_count: list.len(),
            hits: start_of(starts),
        })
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
    let query = || {
        let engine = required(engine, "engine")?;
        check_room(0, count)?;
        let convert = NinegridQuery::to_query;
        let queries = unsafe { convert_each(queries, count, size, "queries", convert) }?;
        let answers = on_either!(engine, query_batch(queries))?;
        Ok(NinegridAnswers::lend(&answers))
    };
    unsafe { Lent::create(out, error, query) }
}

/// Frees answers and all that they point to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_answers_free(answers: *mut NinegridAnswers) {
    unsafe { Lent::free(answers) }
}
