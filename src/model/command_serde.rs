//! Commands in the flat form of a script line.

use super::{
    EntityId, GroupId,
    command::{Command, CommandKind},
    properties::{Beacon, Linger, Properties, Roles, Update, View, with_properties},
};
use crate::geometry::{Gid, Place, Position};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The type of a property's key.
macro_rules! key_type {
    (sees, $type:ty) => {
        Sees
    };
    ($field:ident, $type:ty) => {
        $type
    };
}

/// Declares [`Line`]: every property's key, and those that are listed here.
macro_rules! line {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $default:expr, $setter:ident($given:ty), $tag:ident;)*) => {
        line! {
            @ id: EntityId, target: EntityId, parent: EntityId, group: GroupId, tag: u64, x: f32, y: f32,
            gid: Gid, z: f32, jump: bool, seen: bool, scouts: bool, carried: bool, fields: u32,
            radius: f32, rooms: [u32; 2];
            $($field: $type),*
        }
    };
    (@ $($key:ident: $of_key:ty),*; $($field:ident: $type:ty),*) => {
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Line {
            op: CommandKind,
            $(
                #[serde(skip_serializing_if = "Option::is_none")]
                $key: Option<$of_key>,
            )*
            $(
                #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
                $field: Option<key_type!($field, $type)>,
            )*
        }

        impl Line {
            fn new(op: CommandKind, properties: &Update) -> Self {
                Self { op, $($key: None,)* $($field: properties.$field.map(Into::into),)* }
            }

            fn properties(&self) -> Update {
                Update { $($field: self.$field.and_then(|key| key.try_into().ok()),)* ..Update::new() }
            }
        }
    };
}
with_properties!(line);

/// The key `sees` is a property in an `add` or a `set`, and a role in a `join`.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "`sees` must be a mask of 32 layers, or in a `join` true or false")]
enum Sees {
    Layers(u32),
    Role(bool),
}

impl From<u32> for Sees {
    fn from(layers: u32) -> Self {
        Self::Layers(layers)
    }
}

impl TryFrom<Sees> for u32 {
    type Error = ();

    fn try_from(sees: Sees) -> Result<u32, ()> {
        if let Sees::Layers(layers) = sees { Ok(layers) } else { Err(()) }
    }
}

/// Tells a key that is `null` from one that is absent.
fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

impl Line {
    fn command(self) -> Result<Command, String> {
        use CommandKind as Op;
        let Self { op, z, radius, .. } = self;
        let flat = match (self.x, self.y, self.gid) {
            (None, None, None) => None,
            (Some(x), Some(y), None) => Some(Place::Position(Position::new(x, y))),
            (None, None, Some(gid)) => Some(Place::Cell(gid)),
            _ => return Err("a place is either `x` and `y`, or `gid`".into()),
        };
        self.check_keys(flat)?;

        let place = flat.map(|place| z.map_or(place, |z| place.with_z(z)));
        let a_place = || place.ok_or_else(|| format!("`{op}` needs `x` and `y`, or `gid`"));
        let missing = |key| format!("`{op}` needs `{key}`");
        let id = || self.id.ok_or_else(|| missing("id"));
        let target = || self.target.ok_or_else(|| missing("target"));
        let group = || self.group.ok_or_else(|| missing("group"));
        let parent = || self.parent.ok_or_else(|| missing("parent"));
        let fields = || self.fields.ok_or_else(|| missing("fields"));
        let rooms = || self.rooms.ok_or_else(|| missing("rooms"));
        let (update, jump) = (self.properties(), self.jump == Some(true));
        let space = update.space.unwrap_or(0);
        Ok(match op {
            Op::Add => {
                let properties = update.applied_to(&Properties::new());
                Command::Add { id: id()?, place: a_place()?, properties }
            }
            Op::Move if jump => {
                Command::Set { id: id()?, update: update.with_place(a_place()?).with_jump(true) }
            }
            Op::Move => Command::Move { id: id()?, place: a_place()? },
            Op::Set => {
                Command::Set { id: id()?, update: Update { place: flat, z, jump, ..update } }
            }
            Op::Remove => Command::Remove { id: id()?, place },
            Op::Refresh => Command::Refresh { id: id()? },
            Op::Follow => Command::Follow { id: id()?, target: target()? },
            Op::Unfollow => Command::Unfollow { id: id()?, target: target()? },
            Op::Join => Command::Join { id: id()?, group: group()?, roles: self.roles() },
            Op::Part => Command::Part { id: id()?, group: group()? },
            Op::Hide => Command::Hide { id: id()?, target: target()? },
            Op::Unhide => Command::Unhide { id: id()?, target: target()? },
            Op::Attach if self.carried == Some(true) => {
                Command::AttachCarried { id: id()?, parent: parent()? }
            }
            Op::Attach => Command::Attach { id: id()?, parent: parent()? },
            Op::Detach => Command::Detach { id: id()? },
            Op::Touch => Command::Touch { id: id()?, fields: fields()? },
            Op::Resend => {
                Command::Resend { id: id()?, target: target()?, fields: self.fields.unwrap_or(0) }
            }
            Op::Signal => {
                let tag = self.tag.ok_or_else(|| missing("tag"))?;
                match (self.id, flat) {
                    (Some(id), None) if z.is_none() && update.space.is_none() => {
                        Command::Signal { tag, id, radius }
                    }
                    (None, Some(Place::Position(position))) => {
                        let radius = radius.ok_or_else(|| missing("radius"))?;
                        Command::SignalAt { tag, position, z: z.unwrap_or(0.0), space, radius }
                    }
                    _ => {
                        return Err(
                            "`signal` takes either `id`, or `x` and `y` with any `z` and `space`"
                                .into(),
                        );
                    }
                }
            }
            Op::LinkRooms => Command::LinkRooms { space, rooms: rooms()? },
            Op::UnlinkRooms => Command::UnlinkRooms { space, rooms: rooms()? },
        })
    }

    /// Refuses a key that the line's `op` doesn't take.
    fn check_keys(&self, place: Option<Place>) -> Result<(), String> {
        use CommandKind::*;
        let (op, update) = (self.op, self.properties());
        let has_place = matches!(op, Add | Move | Set | Remove | Signal);
        let has_target = matches!(op, Follow | Unfollow | Hide | Unhide | Resend);
        let is_link = matches!(op, LinkRooms | UnlinkRooms);
        let has_roles = self.sees_role().or(self.seen).or(self.scouts).is_some();
        let has_space = update.space.is_some() && (is_link || op == Signal);
        let properties = Update { space: update.space.filter(|_| !has_space), ..update };
        for (what, is_given, is_taken) in [
            ("`id`", self.id.is_some(), !is_link),
            ("place", place.is_some(), has_place),
            ("`z`", self.z.is_some(), has_place),
            ("`jump`", self.jump.is_some(), matches!(op, Move | Set)),
            ("`target`", self.target.is_some(), has_target),
            ("`parent`", self.parent.is_some(), op == Attach),
            ("`carried`", self.carried.is_some(), op == Attach),
            ("`group`", self.group.is_some(), matches!(op, Join | Part)),
            ("`fields`", self.fields.is_some(), matches!(op, Touch | Resend)),
            ("`tag`", self.tag.is_some(), op == Signal),
            ("`radius`", self.radius.is_some(), op == Signal),
            ("`rooms`", self.rooms.is_some(), is_link),
            ("roles", has_roles, op == Join),
            ("properties", properties.has_properties(), matches!(op, Add | Set)),
        ] {
            if is_given && !is_taken {
                return Err(format!("`{op}` takes no {what}"));
            }
        }
        Ok(())
    }

    fn sees_role(&self) -> Option<bool> {
        if let Some(Sees::Role(role)) = self.sees { Some(role) } else { None }
    }

    fn roles(&self) -> Roles {
        let usual = Roles::new();
        Roles {
            sees: self.sees_role().unwrap_or(usual.sees),
            seen: self.seen.unwrap_or(usual.seen),
            scouts: self.scouts.unwrap_or(usual.scouts),
        }
    }

    fn of(command: &Command) -> Self {
        let update = match *command {
            Command::Add { place, properties, .. } => Update::from(properties).with_place(place),
            Command::Move { place, .. } | Command::Remove { place: Some(place), .. } => {
                Update::new().with_place(place)
            }
            Command::Set { update, .. } => update,
            Command::SignalAt { position, z, space, .. } => {
                Update::new().with_place(position).with_z(z).with_space(space)
            }
            Command::LinkRooms { space, .. } | Command::UnlinkRooms { space, .. } => {
                Update::new().with_space(space)
            }
            _ => Update::new(),
        };
        let mut line = Self::new(command.kind(), &update);
        (line.id, line.z, line.jump) = (command.entity(), update.z, update.jump.then_some(true));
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
            Command::AttachCarried { parent, .. } => {
                (line.parent, line.carried) = (Some(parent), Some(true));
            }
            Command::Touch { fields, .. } => line.fields = Some(fields),
            Command::Resend { target, fields, .. } => {
                (line.target, line.fields) = (Some(target), Some(fields));
            }
            Command::Signal { tag, radius, .. } => (line.tag, line.radius) = (Some(tag), radius),
            Command::SignalAt { tag, radius, .. } => {
                (line.tag, line.radius) = (Some(tag), Some(radius))
            }
            Command::LinkRooms { rooms, .. } | Command::UnlinkRooms { rooms, .. } => {
                line.rooms = Some(rooms);
            }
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
