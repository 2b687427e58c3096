//! Commands in the flat form of a script line.

use super::{
    EntityId,
    command::{Command, CommandKind},
    properties::{Beacon, Properties, Update, View},
};
use crate::geometry::{Gid, Place, Position};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Line {
    op: CommandKind,
    id: EntityId,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<EntityId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    x: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    y: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gid: Option<Gid>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    view: Option<View>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    space: Option<u32>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    layers: Option<u32>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    sees: Option<u32>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    beacon: Option<Option<Beacon>>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    limit: Option<Option<u32>>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    wakes: Option<bool>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    moves: Option<bool>,
}

/// Tells a key that is `null` from one that is absent.
fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

impl TryFrom<Line> for Command {
    type Error = String;

    fn try_from(line: Line) -> Result<Self, String> {
        use CommandKind as Op;
        let Line {
            op,
            id,
            target,
            x,
            y,
            gid,
            view,
            space,
            layers,
            sees,
            beacon,
            limit,
            wakes,
            moves,
        } = line;
        let name = Op::NAMES[op as usize];
        let place = match (x, y, gid) {
            (None, None, None) => None,
            (Some(x), Some(y), None) => Some(Place::Position(Position::new(x, y))),
            (None, None, Some(gid)) => Some(Place::Cell(gid)),
            _ => return Err("a place is either `x` and `y`, or `gid`".into()),
        };
        let update = Update { place: None, view, space, layers, sees, beacon, limit, wakes, moves };
        let follows = matches!(op, Op::Follow | Op::Unfollow);
        for (what, is_given, is_allowed) in [
            ("place", place.is_some(), !follows && op != Op::Refresh),
            ("`target`", target.is_some(), follows),
            ("properties", update != Update::new(), matches!(op, Op::Add | Op::Set)),
        ] {
            if is_given && !is_allowed {
                return Err(format!("`{name}` takes no {what}"));
            }
        }
        let a_place = || place.ok_or_else(|| format!("`{name}` needs `x` and `y`, or `gid`"));
        let a_target = || target.ok_or_else(|| format!("`{name}` needs `target`"));
        Ok(match op {
            Op::Add => Self::Add {
                id,
                place: a_place()?,
                properties: update.applied_to(&Properties::new()),
            },
            Op::Move => Self::Move { id, place: a_place()? },
            Op::Set => Self::Set { id, update: Update { place, ..update } },
            Op::Remove => Self::Remove { id, place },
            Op::Refresh => Self::Refresh { id },
            Op::Follow => Self::Follow { id, target: a_target()? },
            Op::Unfollow => Self::Unfollow { id, target: a_target()? },
        })
    }
}

impl From<Command> for Line {
    fn from(command: Command) -> Self {
        let (update, target) = match command {
            Command::Add { place, properties, .. } => {
                (Update::from(properties).with_place(place), None)
            }
            Command::Move { place, .. } => (Update::new().with_place(place), None),
            Command::Set { update, .. } => (update, None),
            Command::Remove { place, .. } => (Update { place, ..Update::new() }, None),
            Command::Refresh { .. } => (Update::new(), None),
            Command::Follow { target, .. } | Command::Unfollow { target, .. } => {
                (Update::new(), Some(target))
            }
        };
        let Update { place, view, space, layers, sees, beacon, limit, wakes, moves } = update;
        let (x, y, gid) = match place {
            Some(Place::Position(at)) => (Some(at.x), Some(at.y), None),
            Some(Place::Cell(gid)) => (None, None, Some(gid)),
            None => (None, None, None),
        };
        let (op, id) = (command.kind(), command.id());
        Self { op, id, target, x, y, gid, view, space, layers, sees, beacon, limit, wakes, moves }
    }
}

/// A distance or `"world"` in text formats. Binary formats can't tell the two apart by looking, so
/// there it is an optional distance.
impl Serialize for Beacon {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match (*self, to.is_human_readable()) {
            (Self::Within(distance), true) => to.serialize_f32(distance),
            (Self::World, true) => to.serialize_str("world"),
            (Self::Within(distance), false) => to.serialize_some(&distance),
            (Self::World, false) => to.serialize_none(),
        }
    }
}

impl<'de> Deserialize<'de> for Beacon {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            from.deserialize_any(BeaconVisitor)
        } else {
            Ok(Option::deserialize(from)?.map_or(Self::World, Self::Within))
        }
    }
}

struct BeaconVisitor;

impl de::Visitor<'_> for BeaconVisitor {
    type Value = Beacon;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a distance or \"world\"")
    }

    fn visit_f64<E>(self, distance: f64) -> Result<Beacon, E> {
        Ok(Beacon::Within(distance as f32))
    }

    fn visit_i64<E>(self, distance: i64) -> Result<Beacon, E> {
        Ok(Beacon::Within(distance as f32))
    }

    fn visit_u64<E>(self, distance: u64) -> Result<Beacon, E> {
        Ok(Beacon::Within(distance as f32))
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Beacon, E> {
        match word {
            "world" => Ok(Beacon::World),
            _ => Err(E::invalid_value(de::Unexpected::Str(word), &self)),
        }
    }
}
