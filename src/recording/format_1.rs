//! The entries of format 1. These types are frozen: files that users have are read with them. They
//! hold a command as it was given, however wrong, so that it is rejected again in the same way.

use super::error::RecordingError;
use crate::{
    geometry::{self, Gid},
    model::{
        batch::{Batch, Move, Run},
        command,
        config::Config,
        limits::MAX_BATCH_LEN,
        properties::{self, Properties, Roles},
    },
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub(super) const VERSION: u32 = 1;

/// The start of a frame's payload.
#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    /// A snapshot follows.
    Start(Settings),
    /// Runs of commands follow.
    Batch,
    Tick,
    End,
}

/// What an engine's config has beside its snapshot's: the two limits decide what is refused.
#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    bands: u32,
    max_entities: u32,
    max_events_per_tick: u64,
}

#[derive(Serialize, Deserialize)]
enum Command {
    Add(u64, Place, Update),
    Move(u64, Place),
    Set(u64, Update),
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
}

#[derive(Serialize, Deserialize)]
enum Place {
    Position([f32; 2]),
    Cell(u32),
    PositionWithZ([f32; 2], f32),
    CellWithZ(u32, f32),
}

#[derive(Serialize, Deserialize)]
enum View {
    None,
    Cells(u32),
    Radius(f32),
}

#[derive(Serialize, Deserialize)]
enum Beacon {
    None,
    Within(f32),
    World,
}

/// Declares [`Update`] and converts it both ways, so that neither can miss a field.
macro_rules! update {
    ($($field:ident: $type:ty),*) => {
        #[derive(Serialize, Deserialize)]
        struct Update {
            place: Option<Place>,
            jump: bool,
            view: Option<View>,
            beacon: Option<Beacon>,
            $($field: Option<$type>,)*
        }

        impl Update {
            fn new(properties::Update { place, jump, view, beacon, $($field),* }: properties::Update) -> Self {
                let (place, view) = (place.map(Place::new), view.map(View::new));
                Self { place, jump, view, beacon: beacon.map(Beacon::new), $($field),* }
            }

            fn open(self) -> properties::Update {
                let Self { place, jump, view, beacon, $($field),* } = self;
                let (view, beacon) = (view.map(View::open), beacon.map(Beacon::open));
                let update = properties::Update { place: None, jump, view, beacon, $($field),* };
                place.map_or(update, |place| update.with_place(place.open()))
            }
        }
    };
}

update! {
    z: f32, space: u32, layers: u32, sees: u32, limit: Option<u32>, wakes: bool, moves: bool,
    range: Option<f32>, height: Option<f32>, audience: Option<u64>, silent: bool,
    margin: Option<f32>, beacons: bool, priority: u8, enter_budget: Option<u32>,
    move_budget: Option<u32>
}

pub(super) fn put(bytes: &mut Vec<u8>, value: &impl Serialize) {
    postcard::to_io(value, bytes).expect("a vector takes any plain data");
}

pub(super) fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, RecordingError> {
    let value;
    (value, *bytes) = postcard::take_from_bytes(bytes).map_err(RecordingError::damaged)?;
    Ok(value)
}

/// Each run is a count, that many moves, and perhaps another command. A move's id is stored as the
/// step from the last move's, which most games keep small.
pub(super) fn put_batch(bytes: &mut Vec<u8>, batch: &Batch) {
    put(bytes, &Entry::Batch);
    let mut last_id = 0;
    for Run { moves, then, .. } in batch.runs() {
        put(bytes, &(moves.len() as u32));
        put_moves(bytes, moves, &mut last_id);
        put(bytes, &then.map(Command::new));
    }
}

/// Nearly all of the work of framing, so it spells out what postcard makes of an
/// `(i64, [f32; 2])`.
fn put_moves(bytes: &mut Vec<u8>, moves: &[Move], last_id: &mut u64) {
    const LONGEST_MOVE: usize = 10 + 8;
    let mut chunk = [0; 64 * LONGEST_MOVE];
    for moves in moves.chunks(64) {
        let mut len = 0;
        for &Move { id, to } in moves {
            let step = id.wrapping_sub(std::mem::replace(last_id, id)) as i64;
            let (varint, varint_len) = varint((step << 1 ^ step >> 63) as u64);
            let room = &mut chunk[len..len + LONGEST_MOVE];
            room[..16].copy_from_slice(&varint.to_le_bytes());
            room[varint_len..][..4].copy_from_slice(&to.x.to_le_bytes());
            room[varint_len + 4..][..4].copy_from_slice(&to.y.to_le_bytes());
            len += varint_len + 8;
        }
        bytes.extend_from_slice(&chunk[..len]);
    }
}

/// A number's bytes, seven bits to each, and how many they are. No processor could guess that for
/// random ids, so there is no branch on it.
#[inline(always)]
fn varint(number: u64) -> (u128, usize) {
    let low = number & 0x0FFF_FFFF | (number & 0x00FF_FFFF_F000_0000) << 4;
    let low = low & 0x0000_3FFF_0000_3FFF | (low & 0x0FFF_C000_0FFF_C000) << 2;
    let low = low & 0x007F_007F_007F_007F | (low & 0x3F80_3F80_3F80_3F80) << 1;
    let high = number >> 56 & 0x7F | number >> 63 << 8;
    let last = (number | 1).ilog2() as usize / 7;
    let more_follow = u128::from_le_bytes([0x80; 16]) & ((1 << (8 * last)) - 1);
    (u128::from(high) << 64 | u128::from(low) | more_follow, last + 1)
}

/// From what follows an [`Entry::Batch`].
pub(super) fn take_batch(mut bytes: &[u8]) -> Result<Batch, RecordingError> {
    let (mut batch, mut id) = (Batch::new(), 0_u64);
    while !bytes.is_empty() {
        for _ in 0..take::<u32>(&mut bytes)? {
            let (step, to): (i64, [f32; 2]) = take(&mut bytes)?;
            id = id.wrapping_add_signed(step);
            batch.move_to(id, to);
        }
        batch.extend(take::<Option<Command>>(&mut bytes)?.map(Command::open));
        if batch.len() > MAX_BATCH_LEN {
            return Err(RecordingError::damaged("a batch is longer than any engine takes"));
        }
    }
    Ok(batch)
}

impl Settings {
    pub fn new(config: &Config) -> Self {
        Self {
            bands: config.bands() as u32,
            max_entities: config.engine.max_entities as u32,
            max_events_per_tick: config.engine.max_events_per_tick,
        }
    }

    pub fn apply_to(&self, config: Config) -> Config {
        config
            .with_bands(self.bands as usize)
            .with_max_entities(self.max_entities as usize)
            .with_max_events_per_tick(self.max_events_per_tick)
    }
}

impl Command {
    fn new(command: &command::Command) -> Self {
        use command::Command as Given;
        match *command {
            Given::Add { id, place, properties } => {
                Self::Add(id, Place::new(place), Update::new(properties.into()))
            }
            Given::Move { id, place } => Self::Move(id, Place::new(place)),
            Given::Set { id, update } => Self::Set(id, Update::new(update)),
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
        }
    }

    fn open(self) -> command::Command {
        use command::Command as Given;
        match self {
            Self::Add(id, place, update) => {
                let properties = update.open().applied_to(&Properties::new());
                Given::Add { id, place: place.open(), properties }
            }
            Self::Move(id, place) => Given::Move { id, place: place.open() },
            Self::Set(id, update) => Given::Set { id, update: update.open() },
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

impl View {
    fn new(view: properties::View) -> Self {
        match view {
            properties::View::None => Self::None,
            properties::View::Cells(cells) => Self::Cells(cells),
            properties::View::Radius(radius) => Self::Radius(radius),
        }
    }

    fn open(self) -> properties::View {
        match self {
            Self::None => properties::View::None,
            Self::Cells(cells) => properties::View::Cells(cells),
            Self::Radius(radius) => properties::View::Radius(radius),
        }
    }
}

impl Beacon {
    fn new(beacon: Option<properties::Beacon>) -> Self {
        match beacon {
            None => Self::None,
            Some(properties::Beacon::Within(distance)) => Self::Within(distance),
            Some(properties::Beacon::World) => Self::World,
        }
    }

    fn open(self) -> Option<properties::Beacon> {
        match self {
            Self::None => None,
            Self::Within(distance) => Some(properties::Beacon::Within(distance)),
            Self::World => Some(properties::Beacon::World),
        }
    }
}
