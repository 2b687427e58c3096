//! One line of a script.
//!
//! [`Command`]'s own serde form can't serve here: it refuses `"gid":-1` and `"gid":"a"` alike,
//! where a script goes on after a bad number and stops at a malformed line.

use super::{
    lines::Line,
    number::{self, Decimal, NotWhole},
    quoted,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use ninegrid::{
    Beacon, Command, EntityId, Gid, GroupId, Place, Position, Properties, Query, Reason, Roles,
    Update, View,
};
use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;
use std::{
    borrow::Cow,
    fmt,
    io::{self, Read},
};

const OPS: &str = "add, move, set, remove, refresh, follow, unfollow, join, part, hide, unhide, \
                   attach, detach, tick, get, cell, nine_grid, circle, rect, nearest, cone, \
                   capsule, visible_to, watchers_of and why";
/// No op has as many, and the search for a repeated key is quadratic.
const MAX_KEYS: usize = 32;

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
    pub fn of(self, mut ids: Vec<EntityId>) -> Vec<EntityId> {
        if self == Self::ById {
            ids.sort_unstable();
        }
        ids
    }
}

/// An error means that the line is malformed.
pub fn parse(line: &Line) -> Result<Step> {
    let mut keys = Keys { unread: Object::parse(line)?.0, rejected: None };
    let op = keys.need("op")?;
    let op = op.text().ok_or_else(|| op.is_not("a string"))?;
    let step = keys.step(&op)?;
    if let Some(Entry { key, .. }) = keys.unread.first() {
        bail!("`{op}` takes no key {}", quoted(key));
    }
    Ok(keys.rejected.unwrap_or(step))
}

/// Each reader takes its keys out, so those that remain are unknown. A bad number is noted and
/// read as 0, so that the rest of the line is still checked.
struct Keys<'a> {
    unread: Vec<Entry<'a>>,
    rejected: Option<Step>,
}

/// Calls the setter of each property that the line has, on [`Properties`] or an [`Update`].
macro_rules! with_properties {
    ($keys:ident, $base:expr) => {
        with_properties!($keys, $base, "view" view with_view, "space" small with_space,
            "layers" small with_layers, "sees" small with_sees, "beacon" beacon with_beacon,
            "limit" limit with_limit, "wakes" flag with_wakes, "moves" flag with_moves,
            "range" distance with_range, "height" distance with_height,
            "audience" audience with_audience, "silent" flag with_silent,
            "margin" distance with_margin, "beacons" flag with_beacons,
            "priority" priority with_priority, "enter_budget" limit with_enter_budget,
            "move_budget" limit with_move_budget)
    };
    ($keys:ident, $base:expr, $($key:literal $read:ident $set:ident),*) => {{
        let mut all = $base;
        $(if let Some(entry) = $keys.take($key) {
            all = all.$set($keys.$read(&entry)?);
        })*
        all
    }};
}

impl<'a> Keys<'a> {
    fn step(&mut self, op: &str) -> Result<Step> {
        Ok(Step::Command(match op {
            "add" => Command::Add {
                id: self.id("id")?,
                place: self.place_with_z()?,
                properties: with_properties!(self, Properties::new()),
            },
            "move" => match (self.id("id")?, self.place_with_z()?, self.flag_or("jump", false)?) {
                (id, place, false) => Command::Move { id, place },
                (id, place, true) => {
                    Command::Set { id, update: Update::new().with_place(place).with_jump(true) }
                }
            },
            "set" => Command::Set { id: self.id("id")?, update: self.update()? },
            "remove" => {
                let (id, place) = (self.id("id")?, self.place_if_any()?);
                Command::Remove { id, place: place.map(|place| self.raised(place)).transpose()? }
            }
            "refresh" => Command::Refresh { id: self.id("id")? },
            "follow" => Command::Follow { id: self.id("id")?, target: self.id("target")? },
            "unfollow" => Command::Unfollow { id: self.id("id")?, target: self.id("target")? },
            "join" => {
                Command::Join { id: self.id("id")?, group: self.id("group")?, roles: self.roles()? }
            }
            "part" => Command::Part { id: self.id("id")?, group: self.id("group")? },
            "hide" => Command::Hide { id: self.id("id")?, target: self.id("target")? },
            "unhide" => Command::Unhide { id: self.id("id")?, target: self.id("target")? },
            "attach" => Command::Attach { id: self.id("id")?, parent: self.id("parent")? },
            "detach" => Command::Detach { id: self.id("id")? },
            "tick" => return Ok(Step::Tick),
            "get" => return Ok(Step::Get(self.id("id")?)),
            "why" => return Ok(Step::Why { watcher: self.id("id")?, target: self.id("target")? }),
            _ => return self.query(op),
        }))
    }

    fn update(&mut self) -> Result<Update> {
        let update = with_properties!(self, Update::new());
        let update = self.place_if_any()?.map_or(update, |place| update.with_place(place));
        let update = self.real_if_any("z")?.map_or(update, |z| update.with_z(z));
        Ok(update.with_jump(self.flag_or("jump", false)?))
    }

    fn roles(&mut self) -> Result<Roles> {
        let usual = Roles::new();
        Ok(usual
            .with_sees(self.flag_or("sees", usual.sees)?)
            .with_seen(self.flag_or("seen", usual.seen)?)
            .with_scouts(self.flag_or("scouts", usual.scouts)?))
    }

    fn query(&mut self, op: &str) -> Result<Step> {
        let mut query = match op {
            "visible_to" => Query::visible_to(self.id("id")?),
            "watchers_of" => Query::watchers_of(self.id("id")?),
            _ => self.spatial_query(op)?,
        };
        if let Some(layers) = self.take("layers") {
            query = query.on_layers(self.small(&layers)?);
        }
        if let Some(except) = self.take("except") {
            query = query.except(self.whole(&except, Reason::InvalidValue)?);
        }
        let query = self.real_if_any("min_z")?.map_or(query, |z| query.min_z(z));
        let query = self.real_if_any("max_z")?.map_or(query, |z| query.max_z(z));
        Ok(Step::Query { query, order: if op == "nearest" { Order::AsFound } else { Order::ById } })
    }

    fn spatial_query(&mut self, op: &str) -> Result<Query> {
        let query = match op {
            "cell" => Query::cell(self.place()?),
            "nine_grid" => Query::nine_grid(self.place()?),
            "circle" => Query::circle(self.position()?, self.real("radius")?)
                .at_z(self.real_if_any("z")?.unwrap_or(0.0)),
            "rect" => Query::rect(
                self.real("min_x")?..self.real("max_x")?,
                self.real("min_y")?..self.real("max_y")?,
            ),
            "nearest" => self.nearest()?.at_z(self.real_if_any("z")?.unwrap_or(0.0)),
            "cone" => Query::cone(
                self.position()?,
                self.real("radius")?,
                self.real("facing")?,
                self.real("half_angle")?,
            ),
            "capsule" => Query::capsule(
                self.position()?,
                [self.real("to_x")?, self.real("to_y")?],
                self.real("radius")?,
            ),
            _ => bail!("unknown op {}: the ops are {OPS}", quoted(op)),
        };
        self.take("space").map_or(Ok(query), |space| Ok(query.in_space(self.small(&space)?)))
    }

    fn nearest(&mut self) -> Result<Query> {
        let count = self.need("count")?;
        let (centre, count) = (self.position()?, self.count(&count)?);
        Ok(match self.real_if_any("radius")? {
            Some(radius) => Query::nearest_within(centre, count, radius),
            None => Query::nearest(centre, count),
        })
    }

    fn take(&mut self, key: &str) -> Option<Entry<'a>> {
        let index = self.unread.iter().position(|entry| entry.key == key)?;
        Some(self.unread.remove(index))
    }

    fn need(&mut self, key: &str) -> Result<Entry<'a>> {
        self.take(key).with_context(|| format!("the key `{key}` is missing"))
    }

    fn place(&mut self) -> Result<Place> {
        self.place_if_any()?.context("the place is missing: give `x` and `y`, or `gid`")
    }

    fn place_with_z(&mut self) -> Result<Place> {
        self.place().and_then(|place| self.raised(place))
    }

    /// `place` at the line's `z`, if it has one.
    fn raised(&mut self, place: Place) -> Result<Place> {
        Ok(self.real_if_any("z")?.map_or(place, |z| place.with_z(z)))
    }

    fn place_if_any(&mut self) -> Result<Option<Place>> {
        let has_position = self.unread.iter().any(|entry| matches!(&*entry.key, "x" | "y"));
        Ok(match (has_position, self.take("gid")) {
            (false, None) => None,
            (true, None) => Some(self.position()?.into()),
            (false, Some(gid)) => Some(Gid(self.whole(&gid, Reason::UnknownCell)?).into()),
            (true, Some(_)) => bail!("a place is either `x` and `y`, or `gid`, but not both"),
        })
    }

    fn position(&mut self) -> Result<Position> {
        Ok(Position::new(self.real("x")?, self.real("y")?))
    }

    fn real(&mut self, key: &str) -> Result<f32> {
        self.need(key)?.real()
    }

    fn real_if_any(&mut self, key: &str) -> Result<Option<f32>> {
        self.take(key).map(|entry| entry.real()).transpose()
    }

    fn id(&mut self, key: &str) -> Result<EntityId> {
        let id = self.need(key)?;
        self.whole(&id, Reason::InvalidValue)
    }

    fn small(&mut self, entry: &Entry) -> Result<u32> {
        self.whole(entry, Reason::InvalidValue)
    }

    /// No world holds `u32::MAX` entities, so any larger count means the same.
    fn count(&mut self, entry: &Entry) -> Result<u32> {
        match entry.whole::<u32>()? {
            Err(NotWhole::TooLarge) => Ok(u32::MAX),
            _ => self.small(entry),
        }
    }

    fn whole<T: TryFrom<u64> + Default>(&mut self, entry: &Entry, reason: Reason) -> Result<T> {
        Ok(entry.whole()?.unwrap_or_else(|fault| {
            let message = format!("`{}` is {}, which {fault}", entry.key, quoted(entry.json));
            self.rejected.get_or_insert(Step::Rejected { reason, message });
            T::default()
        }))
    }

    fn view(&mut self, view: &Entry) -> Result<View> {
        match serde_json::from_str::<Object>(view.json).as_ref().map(|object| object.0.as_slice()) {
            Ok([cells]) if cells.key == "cells" => Ok(View::Cells(self.small(cells)?)),
            Ok([radius]) if radius.key == "radius" => Ok(View::Radius(radius.real()?)),
            _ if view.text().as_deref() == Some("none") => Ok(View::None),
            _ => Err(view.is_not(r#""none", {"cells": k} or {"radius": r}"#)),
        }
    }

    fn beacon(&self, beacon: &Entry) -> Result<Option<Beacon>> {
        match number::real(beacon.json) {
            Some(distance) => Ok(Some(Beacon::Within(distance))),
            None if beacon.json == "null" => Ok(None),
            None if beacon.text().as_deref() == Some("world") => Ok(Some(Beacon::World)),
            None => Err(beacon.is_not(r#"a distance, "world" or null"#)),
        }
    }

    fn limit(&mut self, limit: &Entry) -> Result<Option<u32>> {
        (limit.json != "null").then(|| self.count(limit)).transpose()
    }

    fn distance(&self, distance: &Entry) -> Result<Option<f32>> {
        let real =
            || number::real(distance.json).ok_or_else(|| distance.is_not("a distance or null"));
        (distance.json != "null").then(real).transpose()
    }

    fn audience(&mut self, group: &Entry) -> Result<Option<GroupId>> {
        (group.json != "null").then(|| self.whole(group, Reason::InvalidValue)).transpose()
    }

    fn priority(&mut self, priority: &Entry) -> Result<u8> {
        if priority.whole::<u8>()?.is_err() {
            let given = quoted(priority.json);
            let message =
                format!("`priority` is {given}, but must be a whole number from 0 to 255");
            self.rejected.get_or_insert(Step::Rejected { reason: Reason::InvalidValue, message });
        }
        self.whole(priority, Reason::InvalidValue)
    }

    fn flag_or(&mut self, key: &str, default: bool) -> Result<bool> {
        self.take(key).map_or(Ok(default), |flag| self.flag(&flag))
    }

    fn flag(&self, flag: &Entry) -> Result<bool> {
        flag.json.parse().map_err(|_| flag.is_not("true or false"))
    }
}

/// A key with its value as written, so that no number is rounded before its type is known.
struct Entry<'a> {
    key: Cow<'a, str>,
    json: &'a str,
}

impl<'a> Entry<'a> {
    fn text(&self) -> Option<Cow<'a, str>> {
        serde_json::from_str(self.json).ok().map(|Text(text)| text)
    }

    fn real(&self) -> Result<f32> {
        number::real(self.json).ok_or_else(|| self.is_not("a number"))
    }

    /// The outer error is for what is no number at all.
    fn whole<T: TryFrom<u64>>(&self) -> Result<Result<T, NotWhole>> {
        let number = Decimal::parse(self.json).ok_or_else(|| self.is_not("a whole number"))?;
        Ok(number.whole().and_then(|whole| whole.try_into().map_err(|_| NotWhole::TooLarge)))
    }

    fn is_not(&self, expected: &str) -> anyhow::Error {
        anyhow!("`{}` is {}, but must be {expected}", self.key, quoted(self.json))
    }
}

/// A JSON string, borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// A JSON object's entries, cut off at one more than [`MAX_KEYS`].
#[derive(Default)]
struct Object<'a>(Vec<Entry<'a>>);

impl<'a> Object<'a> {
    /// No key may come twice.
    fn parse(Line { number, text: json }: &'a Line) -> Result<Self> {
        ensure!(
            json.trim_start().starts_with('{'),
            "each line of a script must be one JSON object, but this is {}",
            quoted(json)
        );
        let Self(entries) = serde_json::from_str(json).map_err(|error| {
            // The parser's message has a line number, so it is asked again with the line in place.
            let in_place = io::repeat(b'\n').take(number - 1).chain(json.as_bytes());
            let located = serde_json::from_reader::<_, de::IgnoredAny>(in_place).err();
            anyhow!("bad JSON: {}", located.unwrap_or(error))
        })?;
        ensure!(entries.len() <= MAX_KEYS, "the object has too many keys");
        for (index, Entry { key, .. }) in entries.iter().enumerate() {
            let is_new = entries[..index].iter().all(|earlier| earlier.key != *key);
            ensure!(is_new, "the key {} comes twice", quoted(key));
        }
        Ok(Self(entries))
    }
}

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self::default())
    }
}

impl<'a> de::Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: de::MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((Text(key), value)) = map.next_entry::<_, &RawValue>()? {
            if self.0.len() <= MAX_KEYS {
                self.0.push(Entry { key, json: value.get() });
            }
        }
        Ok(self)
    }
}
