//! Commands in the flat form of a script line.

use super::{
    EntityId, GroupId,
    command::{Command, CommandKind},
    properties::{Beacon, Properties, Roles, Update, View},
};
use crate::geometry::{Gid, Place, Position};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;

/// Declares [`Line`], in which a property has the same key as in an [`Update`].
macro_rules! keys {
    (others: $($key:ident: $type:ty),*; properties: $($property:ident: $of_property:ty),*) => {
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Line {
            op: CommandKind,
            id: EntityId,
            $(
                #[serde(skip_serializing_if = "Option::is_none")]
                $key: Option<$type>,
            )*
            $(
                #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
                $property: Option<$of_property>,
            )*
            #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
            sees: Option<Sees>,
        }

        impl Line {
            fn new(command: &Command, properties: &Update) -> Self {
                let (op, id) = (command.kind(), command.id());
                Self { op, id, $($key: None,)* sees: None, $($property: properties.$property,)* }
            }

            /// But for `sees`.
            fn properties(&self) -> Update {
                Update { $($property: self.$property,)* ..Update::new() }
            }
        }
    };
}

keys! {
    others: target: EntityId, parent: EntityId, group: GroupId, x: f32, y: f32, gid: Gid, z: f32,
        jump: bool, seen: bool, scouts: bool;
    properties: view: View, space: u32, layers: u32, beacon: Option<Beacon>, limit: Option<u32>,
        wakes: bool, moves: bool, range: Option<f32>, height: Option<f32>,
        audience: Option<GroupId>, silent: bool, margin: Option<f32>, beacons: bool, priority: u8,
        enter_budget: Option<u32>, move_budget: Option<u32>
}

/// The key `sees` is a property in an `add` or a `set`, and a role in a `join`.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "`sees` must be a mask of 32 layers, or in a `join` true or false")]
enum Sees {
    Layers(u32),
    Role(bool),
}

/// Tells a key that is `null` from one that is absent.
fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

impl Line {
    fn command(self) -> Result<Command, String> {
        use CommandKind as Op;
        let Self { op, id, target, parent, group, z, jump, seen, scouts, .. } = self;
        let name = Op::NAMES[op as usize];
        let place = match (self.x, self.y, self.gid) {
            (None, None, None) => None,
            (Some(x), Some(y), None) => Some(Place::Position(Position::new(x, y))),
            (None, None, Some(gid)) => Some(Place::Cell(gid)),
            _ => return Err("a place is either `x` and `y`, or `gid`".into()),
        };
        let (mut update, mut sees) = (self.properties(), None);
        match self.sees {
            Some(Sees::Layers(layers)) => update.sees = Some(layers),
            Some(Sees::Role(role)) => sees = Some(role),
            None => {}
        }
        for (what, is_given, allowed) in [
            ("place", place.is_some(), &[Op::Add, Op::Move, Op::Set, Op::Remove][..]),
            ("`z`", z.is_some(), &[Op::Add, Op::Move, Op::Set, Op::Remove]),
            ("`jump`", jump.is_some(), &[Op::Move, Op::Set]),
            ("`target`", target.is_some(), &[Op::Follow, Op::Unfollow, Op::Hide, Op::Unhide]),
            ("`parent`", parent.is_some(), &[Op::Attach]),
            ("`group`", group.is_some(), &[Op::Join, Op::Part]),
            ("roles", sees.or(seen).or(scouts).is_some(), &[Op::Join]),
            ("properties", update != Update::new(), &[Op::Add, Op::Set]),
        ] {
            if is_given && !allowed.contains(&op) {
                return Err(format!("`{name}` takes no {what}"));
            }
        }
        let (raised, jump) = (place.map(|it| z.map_or(it, |z| it.with_z(z))), jump == Some(true));
        let a_place = || raised.ok_or_else(|| format!("`{name}` needs `x` and `y`, or `gid`"));
        let need = |key, value: Option<u64>| value.ok_or_else(|| format!("`{name}` needs `{key}`"));
        let usual = Roles::new();
        let roles = Roles {
            sees: sees.unwrap_or(usual.sees),
            seen: seen.unwrap_or(usual.seen),
            scouts: scouts.unwrap_or(usual.scouts),
        };
        let properties = update.applied_to(&Properties::new());
        Ok(match op {
            Op::Add => Command::Add { id, place: a_place()?, properties },
            Op::Move if jump => {
                Command::Set { id, update: update.with_place(a_place()?).with_jump(true) }
            }
            Op::Move => Command::Move { id, place: a_place()? },
            Op::Set => Command::Set { id, update: Update { place, z, jump, ..update } },
            Op::Remove => Command::Remove { id, place: raised },
            Op::Refresh => Command::Refresh { id },
            Op::Follow => Command::Follow { id, target: need("target", target)? },
            Op::Unfollow => Command::Unfollow { id, target: need("target", target)? },
            Op::Join => Command::Join { id, group: need("group", group)?, roles },
            Op::Part => Command::Part { id, group: need("group", group)? },
            Op::Hide => Command::Hide { id, target: need("target", target)? },
            Op::Unhide => Command::Unhide { id, target: need("target", target)? },
            Op::Attach => Command::Attach { id, parent: need("parent", parent)? },
            Op::Detach => Command::Detach { id },
        })
    }

    fn of(command: &Command) -> Self {
        let update = match *command {
            Command::Add { place, properties, .. } => Update::from(properties).with_place(place),
            Command::Move { place, .. } | Command::Remove { place: Some(place), .. } => {
                Update::new().with_place(place)
            }
            Command::Set { update, .. } => update,
            _ => Update::new(),
        };
        let mut line = Self::new(command, &update);
        (line.z, line.jump) = (update.z, update.jump.then_some(true));
        line.sees = update.sees.map(Sees::Layers);
        match update.place {
            Some(Place::Position(at)) => (line.x, line.y) = (Some(at.x), Some(at.y)),
            Some(Place::Cell(gid)) => line.gid = Some(gid),
            _ => {}
        }
        match *command {
            Command::Follow { target, .. }
            | Command::Unfollow { target, .. }
            | Command::Hide { target, .. }
            | Command::Unhide { target, .. } => line.target = Some(target),
            Command::Join { group, roles: Roles { sees, seen, scouts }, .. } => {
                (line.group, line.sees) = (Some(group), Some(Sees::Role(sees)));
                (line.seen, line.scouts) = (Some(seen), Some(scouts));
            }
            Command::Part { group, .. } => line.group = Some(group),
            Command::Attach { parent, .. } => line.parent = Some(parent),
            _ => {}
        }
        line
    }
}

impl Serialize for Command {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Line::of(self).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Line::deserialize(from)?.command().map_err(de::Error::custom)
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
