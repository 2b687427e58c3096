//! The entries of a recording. Files that users have are read with these types, so they only ever gain
//! variants at their ends. They hold a command as it was given, however wrong, so that it is rejected
//! again in the same way.
//!
//! Format 1 differs from format 2 in having no `max_pairs`, and a fixed list of properties in an update.

use super::error::RecordingError;
use crate::{
    geometry::{self, Gid, Position},
    model::{
        batch::{Batch, Run},
        command::Command as Given,
        config::Config,
        limits::MAX_BATCH_LEN,
        properties::{self, Properties, Property, Roles, View},
    },
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub(crate) const VERSION: u32 = 2;

/// The start of a frame's payload.
#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    /// A snapshot follows.
    Start(Settings),
    /// Runs of commands follow.
    Batch,
    Tick,
    End,
    /// The start of format 2, with `max_pairs`. A snapshot follows.
    StartWithMaxPairs(Settings, u64),
}

/// What an engine's config has beside its snapshot's: the two limits decide what is refused.
#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    bands: u32,
    max_entities: u32,
    max_events_per_tick: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Command<U> {
    Add(u64, Place, U),
    Move(u64, Place),
    Set(u64, U),
    Remove(u64, Option<Place>),
    Refresh(u64),
    Follow(u64, u64),
    Unfollow(u64, u64),
    /// With whether it sees, is seen and scouts.
    Join(u64, u64, [bool; 3]),
    Part(u64, u64),
    Hide(u64, u64),
    Unhide(u64, u64),
    Attach(u64, u64),
    Detach(u64),
    AttachCarried(u64, u64),
    Touch {
        id: u64,
        fields: u32,
    },
    Resend {
        id: u64,
        target: u64,
        fields: u32,
    },
    Signal {
        tag: u64,
        id: u64,
        radius: Option<f32>,
    },
    SignalAt {
        tag: u64,
        position: Position,
        z: f32,
        space: u32,
        radius: f32,
    },
    LinkRooms {
        space: u32,
        rooms: [u32; 2],
    },
    UnlinkRooms {
        space: u32,
        rooms: [u32; 2],
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Place {
    Position([f32; 2]),
    Cell(u32),
    PositionWithZ([f32; 2], f32),
    CellWithZ(u32, f32),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Update {
    place: Option<Place>,
    z: Option<f32>,
    jump: bool,
    properties: Vec<Property>,
}

impl From<properties::Update> for Update {
    fn from(given: properties::Update) -> Self {
        let properties::Update { place, z, jump, .. } = given;
        Self { place: place.map(Place::new), z, jump, properties: given.properties() }
    }
}

impl From<Update> for properties::Update {
    fn from(Update { place, z, jump, properties }: Update) -> Self {
        let update = Self { z, jump, ..Self::of(&properties) };
        place.map_or(update, |place| update.with_place(place.open()))
    }
}

#[derive(Deserialize)]
enum Beacon1 {
    None,
    Within(f32),
    World,
}

/// Declares [`Update1`], the update of format 1.
macro_rules! update_1 {
    ($($field:ident: $type:ty),*) => {
        #[derive(Deserialize)]
        struct Update1 {
            place: Option<Place>,
            jump: bool,
            view: Option<View>,
            beacon: Option<Beacon1>,
            $($field: Option<$type>,)*
        }

        impl From<Update1> for properties::Update {
            fn from(Update1 { place, jump, view, beacon, $($field),* }: Update1) -> Self {
                let beacon = beacon.map(|beacon| match beacon {
                    Beacon1::None => None,
                    Beacon1::Within(distance) => Some(properties::Beacon::Within(distance)),
                    Beacon1::World => Some(properties::Beacon::World),
                });
                let update = Self { jump, view, beacon, $($field,)* ..Self::new() };
                place.map_or(update, |place| update.with_place(place.open()))
            }
        }
    };
}
update_1! {
    z: f32, space: u32, layers: u32, sees: u32, limit: Option<u32>, wakes: bool, moves: bool,
    range: Option<f32>, height: Option<f32>, audience: Option<u64>, silent: bool,
    margin: Option<f32>, beacons: bool, priority: u8, enter_budget: Option<u32>,
    move_budget: Option<u32>
}

pub(super) fn put(bytes: &mut Vec<u8>, value: &impl Serialize) {
    *bytes =
        postcard::to_extend(value, std::mem::take(bytes)).expect("a vector takes any plain data");
}

pub(super) fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, RecordingError> {
    let value;
    (value, *bytes) = postcard::take_from_bytes(bytes).map_err(RecordingError::damaged)?;
    Ok(value)
}

/// Each run is a count, that many moves to a position with no height, and perhaps another command. Such
/// a move's id is stored as the step from the last one's, which most games keep small.
pub(crate) fn put_batch(bytes: &mut Vec<u8>, batch: &Batch) {
    let mut last_id = 0;
    for Run { mut moves, then, .. } in batch.runs() {
        loop {
            let count =
                moves.iter().take_while(|command| command.flat_position().is_some()).count();
            put(bytes, &(count as u32));
            for command in moves.split_off(..count).unwrap_or_default() {
                let step =
                    command.id.wrapping_sub(std::mem::replace(&mut last_id, command.id)) as i64;
                put(bytes, &(step, command.flat_position().unwrap_or_default()));
            }
            let Some(other) = moves.split_off_first() else { break };
            put(bytes, &Some(Command::new(&other.command())));
        }
        put(bytes, &then.map(Command::new));
    }
}

/// From what follows an [`Entry::Batch`] in a file of this version.
pub(crate) fn take_batch(mut bytes: &[u8], version: u32) -> Result<Batch, RecordingError> {
    let (mut batch, mut id) = (Batch::new(), 0_u64);
    while !bytes.is_empty() {
        for _ in 0..take::<u32>(&mut bytes)? {
            let (step, to): (i64, Position) = take(&mut bytes)?;
            id = id.wrapping_add_signed(step);
            batch.move_to(id, to);
        }
        batch.extend(match version {
            1 => take::<Option<Command<Update1>>>(&mut bytes)?.map(Command::open),
            _ => take::<Option<Command<Update>>>(&mut bytes)?.map(Command::open),
        });
        if batch.len() > MAX_BATCH_LEN {
            return Err(RecordingError::damaged("a batch is longer than any engine takes"));
        }
    }
    Ok(batch)
}

impl Entry {
    /// The first entry of a recording of an engine with this config.
    pub fn start(config: &Config) -> Self {
        let settings = Settings {
            bands: config.bands() as u32,
            max_entities: config.engine.max_entities as u32,
            max_events_per_tick: config.engine.max_events_per_tick,
        };
        Self::StartWithMaxPairs(settings, config.engine.max_pairs)
    }
}

impl Settings {
    pub fn apply_to(&self, config: Config) -> Config {
        config
            .with_bands(self.bands as usize)
            .with_max_entities(self.max_entities as usize)
            .with_max_events_per_tick(self.max_events_per_tick)
    }
}

impl Command<Update> {
    fn new(command: &Given) -> Self {
        match *command {
            Given::Add { id, place, properties } => {
                Self::Add(id, Place::new(place), properties.beyond_defaults().into())
            }
            Given::Move { id, place } => Self::Move(id, Place::new(place)),
            Given::Set { id, update } => Self::Set(id, update.into()),
            Given::Remove { id, place } => Self::Remove(id, place.map(Place::new)),
            Given::Refresh { id } => Self::Refresh(id),
            Given::Follow { id, target } => Self::Follow(id, target),
            Given::Unfollow { id, target } => Self::Unfollow(id, target),
            Given::Join { id, group, roles: Roles { sees, seen, scouts } } => {
                Self::Join(id, group, [sees, seen, scouts])
            }
            Given::Part { id, group } => Self::Part(id, group),
            Given::Hide { id, target } => Self::Hide(id, target),
            Given::Unhide { id, target } => Self::Unhide(id, target),
            Given::Attach { id, parent } => Self::Attach(id, parent),
            Given::Detach { id } => Self::Detach(id),
            Given::AttachCarried { id, parent } => Self::AttachCarried(id, parent),
            Given::Touch { id, fields } => Self::Touch { id, fields },
            Given::Resend { id, target, fields } => Self::Resend { id, target, fields },
            Given::Signal { tag, id, radius } => Self::Signal { tag, id, radius },
            Given::SignalAt { tag, position, z, space, radius } => {
                Self::SignalAt { tag, position, z, space, radius }
            }
            Given::LinkRooms { space, rooms } => Self::LinkRooms { space, rooms },
            Given::UnlinkRooms { space, rooms } => Self::UnlinkRooms { space, rooms },
        }
    }
}

impl<U: Into<properties::Update>> Command<U> {
    fn open(self) -> Given {
        match self {
            Self::Add(id, place, update) => {
                let properties = update.into().applied_to(&Properties::new());
                Given::Add { id, place: place.open(), properties }
            }
            Self::Move(id, place) => Given::Move { id, place: place.open() },
            Self::Set(id, update) => Given::Set { id, update: update.into() },
            Self::Remove(id, place) => Given::Remove { id, place: place.map(Place::open) },
            Self::Refresh(id) => Given::Refresh { id },
            Self::Follow(id, target) => Given::Follow { id, target },
            Self::Unfollow(id, target) => Given::Unfollow { id, target },
            Self::Join(id, group, [sees, seen, scouts]) => {
                Given::Join { id, group, roles: Roles { sees, seen, scouts } }
            }
            Self::Part(id, group) => Given::Part { id, group },
            Self::Hide(id, target) => Given::Hide { id, target },
            Self::Unhide(id, target) => Given::Unhide { id, target },
            Self::Attach(id, parent) => Given::Attach { id, parent },
            Self::Detach(id) => Given::Detach { id },
            Self::AttachCarried(id, parent) => Given::AttachCarried { id, parent },
            Self::Touch { id, fields } => Given::Touch { id, fields },
            Self::Resend { id, target, fields } => Given::Resend { id, target, fields },
            Self::Signal { tag, id, radius } => Given::Signal { tag, id, radius },
            Self::SignalAt { tag, position, z, space, radius } => {
                Given::SignalAt { tag, position, z, space, radius }
            }
            Self::LinkRooms { space, rooms } => Given::LinkRooms { space, rooms },
            Self::UnlinkRooms { space, rooms } => Given::UnlinkRooms { space, rooms },
        }
    }
}

impl Place {
    fn new(place: geometry::Place) -> Self {
        match place {
            geometry::Place::Position(at) => Self::Position(at.into()),
            geometry::Place::Cell(gid) => Self::Cell(gid.0),
            geometry::Place::PositionWithZ(at, z) => Self::PositionWithZ(at.into(), z),
            geometry::Place::CellWithZ(gid, z) => Self::CellWithZ(gid.0, z),
        }
    }

    fn open(self) -> geometry::Place {
        match self {
            Self::Position(at) => geometry::Place::Position(at.into()),
            Self::Cell(gid) => geometry::Place::Cell(Gid(gid)),
            Self::PositionWithZ(at, z) => geometry::Place::PositionWithZ(at.into(), z),
            Self::CellWithZ(gid, z) => geometry::Place::CellWithZ(Gid(gid), z),
        }
    }
}
