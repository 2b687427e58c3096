//! Queries, their answers, and looking one entity up.

use super::{
    boundary::{Lent, Messages, call, check_room, check_size, convert_each, required, start_of},
    engine::NinegridEngine,
    place::{NinegridPlace, NinegridPosition},
    properties::{NINEGRID_HAS_LAYERS, NinegridProperties},
    status::{Failure, NINEGRID_OK, NinegridError, NinegridStatus, status_of},
};
use crate::{Answers, Entity, Error, Query};
use std::{ffi::c_char, ptr};

/// The entities in the cell of `place`.
pub const NINEGRID_QUERY_CELL: u32 = 1;
/// The entities in the cell of `place` and its neighbours.
pub const NINEGRID_QUERY_NINE_GRID: u32 = 2;
/// The entities within `radius` of `centre`.
pub const NINEGRID_QUERY_CIRCLE: u32 = 3;
/// The entities in the half-open rectangle from `min` to `max`.
pub const NINEGRID_QUERY_RECT: u32 = 4;
/// The `count` entities nearest to `centre`: nearest first, then by lower id.
pub const NINEGRID_QUERY_NEAREST: u32 = 5;
/// What `id` saw at the last tick.
pub const NINEGRID_QUERY_VISIBLE_TO: u32 = 6;
/// Who saw `id` at the last tick: the list to broadcast its actions to.
pub const NINEGRID_QUERY_WATCHERS_OF: u32 = 7;

/// A question whose answer is a list of ids. It may grow at its end.
#[repr(C)]
pub struct NinegridQuery {
    pub id: u64,
    /// A `NINEGRID_QUERY_` constant.
    pub kind: u32,
    /// 0, or `NINEGRID_HAS_LAYERS` to find only entities on one of `layers`.
    pub has: u32,
    pub place: NinegridPlace,
    pub centre: NinegridPosition,
    pub min: NinegridPosition,
    pub max: NinegridPosition,
    pub radius: f32,
    pub count: u32,
    /// Where the five spatial queries look.
    pub space: u32,
    pub layers: u32,
}

impl NinegridQuery {
    fn to_query(&self) -> Result<Query, Failure> {
        let query = match self.kind {
            NINEGRID_QUERY_CELL => Query::cell(self.place.required()?),
            NINEGRID_QUERY_NINE_GRID => Query::nine_grid(self.place.required()?),
            NINEGRID_QUERY_CIRCLE => Query::circle(self.centre, self.radius),
            NINEGRID_QUERY_RECT => Query::rect(self.min.x..self.max.x, self.min.y..self.max.y),
            NINEGRID_QUERY_NEAREST => Query::nearest(self.centre, self.count),
            NINEGRID_QUERY_VISIBLE_TO => Query::visible_to(self.id),
            NINEGRID_QUERY_WATCHERS_OF => Query::watchers_of(self.id),
            kind => return Err(Failure::unknown("kind", kind)),
        };
        let has_place = matches!(self.kind, NINEGRID_QUERY_CELL | NINEGRID_QUERY_NINE_GRID);
        if !has_place && self.place.optional()?.is_some() {
            return Err(Failure::invalid("its kind doesn't use `place`, which must be zero"));
        }
        let query = query.in_space(self.space);
        match self.has {
            NINEGRID_HAS_LAYERS => Ok(query.on_layers(self.layers)),
            0 if self.layers == 0 => Ok(query),
            0 => Err(Failure::invalid("`layers` has a value, but `has` lacks NINEGRID_HAS_LAYERS")),
            has => Err(Failure::unknown("has", has)),
        }
    }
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

/// The answers to some queries, all from one moment. The library allocates it, and it may grow at
/// its end.
#[repr(C)]
pub struct NinegridAnswers {
    /// The number of the last tick before the queries, or 0 before the first.
    pub tick: u64,
    /// In the queries' order.
    pub answers: *const NinegridAnswer,
    pub answer_count: usize,
}

impl NinegridAnswers {
    /// The engine's answers share their ids. Here each is one array, so the limit is checked anew.
    fn lend(answers: &Answers, limit: u64) -> Result<Lent<Self>, Error> {
        let total: u64 = answers.iter().flatten().map(|found| found.len() as u64).sum();
        if total > limit {
            return Err(Error::AnswerTooLarge { limit });
        }
        let mut ids = Vec::with_capacity(total as usize);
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
        Ok(Lent::new((list, ids, messages), |(list, ..)| Self {
            tick: answers.tick(),
            answers: start_of(list),
            answer_count: list.len(),
        }))
    }
}

/// Answers `count` queries in one fan-out. `size` is `sizeof(NinegridQuery)`.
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
        Ok(NinegridAnswers::lend(&engine.handle.query_batch(queries)?, engine.max_answer_ids)?)
    };
    unsafe { Lent::create(out, error, query) }
}

/// Frees answers and all that they point to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_answers_free(answers: *mut NinegridAnswers) {
    unsafe { Lent::free(answers) }
}

/// An entity as it stands after every command so far. It may grow at its end.
#[repr(C)]
pub struct NinegridEntity {
    pub id: u64,
    pub position: NinegridPosition,
    /// Its cell. With a `cell_margin`, the position may lie just outside it.
    pub gid: u32,
    /// All of them, fit to be used in a command.
    pub properties: NinegridProperties,
}

/// Looks an entity up. `size` is `sizeof(NinegridEntity)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_get(
    engine: Option<&NinegridEngine>,
    id: u64,
    out: *mut NinegridEntity,
    size: usize,
    error: *mut NinegridError,
) -> NinegridStatus {
    let get = || {
        let engine = required(engine, "engine")?;
        let out = required(ptr::NonNull::new(out), "out")?;
        check_size::<NinegridEntity>(size)?;
        let Entity { id, position, gid, properties, .. } = engine.handle.get(id)?;
        let position = NinegridPosition { x: position.x, y: position.y };
        // Members that only a later header has read as zero.
        unsafe { out.cast::<u8>().write_bytes(0, size) };
        unsafe {
            out.write(NinegridEntity { id, position, gid: gid.0, properties: properties.into() })
        };
        Ok(())
    };
    unsafe { call(error, get) }
}
