//! The questions that a game can ask.

use super::{
    prelude::*,
    properties::{NINEGRID_HAS_LAYERS, NINEGRID_HAS_SPACE},
};
use crate::Query;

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
/// The entities within `radius` of `centre`, and at most `half_angle` to either side of `facing`.
pub const NINEGRID_QUERY_CONE: u32 = 8;
/// The entities within `radius` of the segment from `centre` to `to`.
pub const NINEGRID_QUERY_CAPSULE: u32 = 9;

/// In `NinegridQuery.flags`: leaves `except_id` out.
pub const NINEGRID_FIND_EXCEPT: u32 = 1 << 0;
/// Finds only entities at `min_z` or above it.
pub const NINEGRID_FIND_MIN_Z: u32 = 1 << 1;
/// Finds only entities below `max_z`.
pub const NINEGRID_FIND_MAX_Z: u32 = 1 << 2;
/// Makes `NINEGRID_QUERY_NEAREST` find only entities within `radius`.
pub const NINEGRID_FIND_WITHIN: u32 = 1 << 3;
/// Gives positions and distances too, in `NinegridAnswers.hits`.
pub const NINEGRID_FIND_HITS: u32 = 1 << 4;
/// Finds only entities in `room`, or in a room that is linked to it.
pub const NINEGRID_FIND_ROOM: u32 = 1 << 5;
const FIND_ALL: u32 = (NINEGRID_FIND_ROOM << 1) - 1;

/// A question whose answer is a list of ids.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NinegridQuery {
    pub id: u64,
    /// A `NINEGRID_QUERY_` constant.
    pub kind: u32,
    /// `NINEGRID_HAS_LAYERS` finds only entities on one of `layers`. See `space` for the other bit.
    pub has: u32,
    pub place: NinegridPlace,
    pub centre: NinegridPosition,
    pub min: NinegridPosition,
    pub max: NinegridPosition,
    pub radius: f32,
    pub count: u32,
    /// Where the spatial queries look. The others find entities in any space, unless this is not 0 or
    /// `has` holds `NINEGRID_HAS_SPACE`.
    pub space: u32,
    pub layers: u32,
    pub except_id: u64,
    /// `NINEGRID_FIND_` bits.
    pub flags: u32,
    /// The height of the query's own point, for a world with `distance = "solid"`.
    pub z: f32,
    pub min_z: f32,
    pub max_z: f32,
    /// In radians, from the x axis towards y.
    pub facing: f32,
    /// From 0 to pi.
    pub half_angle: f32,
    pub to: NinegridPosition,
    pub room: u32,
}

impl NinegridQuery {
    pub(super) fn to_query(self) -> Result<Query, Failure> {
        let Self { centre, radius, .. } = self;
        let query = match self.kind {
            NINEGRID_QUERY_CELL => Query::cell(self.place.required()?),
            NINEGRID_QUERY_NINE_GRID => Query::nine_grid(self.place.required()?),
            NINEGRID_QUERY_CIRCLE => Query::circle(centre, radius),
            NINEGRID_QUERY_RECT => Query::rect(self.min.x..self.max.x, self.min.y..self.max.y),
            NINEGRID_QUERY_NEAREST if self.flags & NINEGRID_FIND_WITHIN != 0 => {
                Query::nearest_within(centre, self.count, radius)
            }
            NINEGRID_QUERY_NEAREST => Query::nearest(centre, self.count),
            NINEGRID_QUERY_VISIBLE_TO => Query::visible_to(self.id),
            NINEGRID_QUERY_WATCHERS_OF => Query::watchers_of(self.id),
            NINEGRID_QUERY_CONE => Query::cone(centre, radius, self.facing, self.half_angle),
            NINEGRID_QUERY_CAPSULE => Query::capsule(centre, self.to, radius),
            kind => return Err(Failure::unknown("kind", kind)),
        };
        let has_place = matches!(self.kind, NINEGRID_QUERY_CELL | NINEGRID_QUERY_NINE_GRID);
        if !has_place && self.place.optional()?.is_some() {
            return Err(Failure::invalid("its kind doesn't use `place`, which must be zero"));
        }
        let mut query = self.refined(query.at_z(self.z))?;
        if self.space != 0 || self.has & NINEGRID_HAS_SPACE != 0 {
            query = query.in_space(self.space);
        }
        match self.has & !NINEGRID_HAS_SPACE {
            NINEGRID_HAS_LAYERS => Ok(query.on_layers(self.layers)),
            0 if self.layers == 0 => Ok(query),
            0 => Err(Failure::invalid("`layers` has a value, but `has` lacks NINEGRID_HAS_LAYERS")),
            _ => Err(Failure::unknown("has", self.has)),
        }
    }

    fn refined(&self, mut query: Query) -> Result<Query, Failure> {
        if self.flags & !FIND_ALL != 0 {
            return Err(Failure::unknown("flags", self.flags));
        }
        if self.flags & NINEGRID_FIND_WITHIN != 0 && self.kind != NINEGRID_QUERY_NEAREST {
            return Err(Failure::invalid("its kind doesn't use NINEGRID_FIND_WITHIN"));
        }
        query.filter.room = self.given(NINEGRID_FIND_ROOM, "room", self.room)?;
        query.filter.except = self.given(NINEGRID_FIND_EXCEPT, "except_id", self.except_id)?;
        query.filter.min_z = self.given(NINEGRID_FIND_MIN_Z, "min_z", self.min_z)?;
        query.filter.max_z = self.given(NINEGRID_FIND_MAX_Z, "max_z", self.max_z)?;
        query.has_positions = self.flags & NINEGRID_FIND_HITS != 0;
        Ok(query)
    }

    fn given<T>(&self, flag: u32, name: &str, value: T) -> Result<Option<T>, Failure>
    where
        T: Default + PartialEq,
    {
        let problem = || format!("`{name}` has a value, but `flags` lacks its NINEGRID_FIND_ bit");
        given(self.flags & flag != 0, value, problem)
    }
}
