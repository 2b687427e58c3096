//! One line of a script.

use super::{
    command,
    lines::Line,
    number::NotWhole,
    object::{Entry, Object},
    quoted,
    step::{Order, Step},
};
use anyhow::{Context, Result, bail};
use ninegrid::{EntityId, Gid, Place, Position, Query, Reason};

/// An error means that the line is malformed.
pub fn parse(line: &Line) -> Result<Step> {
    let mut keys = Keys { unread: Object::parse(line)?.0, rejected: None };
    let op_entry = keys.need("op")?;
    let op = op_entry.text().ok_or_else(|| op_entry.is_not("a string"))?;
    let Some(step) = keys.step(&op)? else {
        keys.unread.insert(0, op_entry);
        return command::parse(&op, &keys.unread);
    };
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

impl<'a> Keys<'a> {
    /// Reads an op that is no command. For any other it reads nothing.
    fn step(&mut self, op: &str) -> Result<Option<Step>> {
        let query = match op {
            "tick" => return Ok(Some(Step::Tick)),
            "get" => return Ok(Some(Step::Get(self.id("id")?))),
            "why" => {
                return Ok(Some(Step::Why { watcher: self.id("id")?, target: self.id("target")? }));
            }
            "visible_to" => Some(Query::visible_to(self.id("id")?)),
            "watchers_of" => Some(Query::watchers_of(self.id("id")?)),
            _ => self.spatial_query(op)?,
        };
        let Some(query) = query else { return Ok(None) };
        let query = self.whole_if_any("layers")?.map_or(query, |layers| query.on_layers(layers));
        let query = self.whole_if_any("except")?.map_or(query, |id| query.except(id));
        let query = self.real_if_any("min_z")?.map_or(query, |z| query.min_z(z));
        let query = self.real_if_any("max_z")?.map_or(query, |z| query.max_z(z));
        let order = if op == "nearest" { Order::AsFound } else { Order::ById };
        Ok(Some(Step::Query { query, order }))
    }

    fn spatial_query(&mut self, op: &str) -> Result<Option<Query>> {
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
            _ => return Ok(None),
        };
        let query = self.whole_if_any("space")?.map_or(query, |space| query.in_space(space));
        Ok(Some(self.whole_if_any("room")?.map_or(query, |room| query.in_room(room))))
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
        let has_position = self.unread.iter().any(|entry| matches!(&*entry.key, "x" | "y"));
        Ok(match (has_position, self.take("gid")) {
            (false, None) => bail!("the place is missing: give `x` and `y`, or `gid`"),
            (true, None) => self.position()?.into(),
            (false, Some(gid)) => Gid(self.whole(&gid, Reason::UnknownCell)?).into(),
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

    fn whole_if_any<T: TryFrom<u64> + Default>(&mut self, key: &str) -> Result<Option<T>> {
        self.take(key).map(|entry| self.whole(&entry, Reason::InvalidValue)).transpose()
    }

    /// No world holds `u32::MAX` entities, so any larger count means the same.
    fn count(&mut self, entry: &Entry) -> Result<u32> {
        match entry.whole::<u32>()? {
            Err(NotWhole::TooLarge) => Ok(u32::MAX),
            _ => self.whole(entry, Reason::InvalidValue),
        }
    }

    fn whole<T: TryFrom<u64> + Default>(&mut self, entry: &Entry, reason: Reason) -> Result<T> {
        Ok(entry.whole()?.unwrap_or_else(|fault| {
            let message = format!("`{}` is {}, which {fault}", entry.key, quoted(entry.json));
            self.rejected.get_or_insert(Step::Rejected { reason, message });
            T::default()
        }))
    }
}
