//! Many commands, handed over as one.

use super::{
    EntityId, GroupId,
    command::{Command, CommandKind},
    error::Error,
    limits::MAX_BATCH_LEN,
    properties::{Properties, Roles, Update},
};
use crate::geometry::{Gid, Place, Position};

/// Commands that apply in order, with nothing between them.
///
/// Handing a batch to the engine empties it. Keep it and fill it again: it holds on to its memory.
///
/// ```
/// use ninegrid::{Batch, Properties, View};
///
/// let mut batch = Batch::new();
/// batch.add(1, [10.0, 10.0]).move_to(1, [12.0, 10.0]);
/// batch.add_with(2, [15.0, 10.0], Properties::new().with_view(View::None));
/// assert_eq!(batch.len(), 3);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// Commands that only give a place or touch are nearly all of the traffic, so they are packed apart.
    moves: Vec<Move>,
    others: Vec<Other>,
    label: u64,
}

/// A [`Command::Move`], a [`Command::Set`] that gives a place and no property, or a [`Command::Touch`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub id: EntityId,
    /// The bits of `x` and `y`, or a gid, or the fields of a touch.
    to: [u32; 2],
    z: f32,
    is_by_gid: bool,
    has_z: bool,
    kind: CommandKind,
    pub jumps: bool,
}

impl Move {
    #[inline]
    fn new(id: EntityId, place: Place) -> Self {
        let (to, is_by_gid) = match place {
            Place::Position(at) | Place::PositionWithZ(at, _) => {
                ([at.x, at.y].map(f32::to_bits), false)
            }
            Place::Cell(gid) | Place::CellWithZ(gid, _) => ([gid.0, 0], true),
        };
        let z = place.split().1;
        Self {
            id,
            to,
            z: z.unwrap_or(0.0),
            is_by_gid,
            has_z: z.is_some(),
            kind: CommandKind::Move,
            jumps: false,
        }
    }

    /// Where it goes on the map.
    #[inline]
    pub fn place(&self) -> Place {
        match self.is_by_gid {
            true => Place::Cell(Gid(self.to[0])),
            false => Place::Position(self.to.map(f32::from_bits).into()),
        }
    }

    #[inline]
    pub fn z(&self) -> Option<f32> {
        self.has_z.then_some(self.z)
    }

    /// Where it goes, if it is a [`Command::Move`] to a position with no height.
    #[inline]
    pub fn flat_position(&self) -> Option<Position> {
        (!(self.is_by_gid || self.has_z) && self.kind == CommandKind::Move)
            .then(|| self.to.map(f32::from_bits).into())
    }

    /// Where it goes, unless it is by gid or is a touch.
    #[inline(always)]
    pub fn position(&self) -> Option<Position> {
        (!self.is_by_gid).then(|| self.to.map(f32::from_bits).into())
    }

    /// The command as it was given.
    pub fn command(&self) -> Command {
        let (id, place) = (self.id, self.z().map_or(self.place(), |z| self.place().with_z(z)));
        match self.kind {
            CommandKind::Move => Command::Move { id, place },
            CommandKind::Touch => Command::Touch { id, fields: self.to[0] },
            _ => Command::Set { id, update: Update::new().with_place(place).with_jump(self.jumps) },
        }
    }

    /// Its fields, if it is a touch.
    #[inline(always)]
    pub fn fields(&self) -> Option<u32> {
        (self.kind == CommandKind::Touch).then_some(self.to[0])
    }
}

#[derive(Clone, Copy, Debug)]
struct Other {
    moves_before: usize,
    command: Command,
}

/// Some moves, and the other command that follows them, if one does.
pub(crate) struct Run<'a> {
    pub moves: &'a [Move],
    pub then: Option<&'a Command>,
}

impl Batch {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of commands.
    pub fn len(&self) -> usize {
        self.moves.len() + self.others.len()
    }

    /// Whether it has no commands. After a dropped call, this tells whether it was handed over.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Drops the commands and the label.
    pub fn clear(&mut self) {
        self.label = 0;
        self.moves.clear();
        self.others.clear();
    }

    /// Gives the batch a number of the game's choosing, which each of its [`Rejected`](crate::Rejected)
    /// commands carries. That tells apart the rejections of batches that were submitted. It is 0
    /// again once the batch has been handed over.
    pub fn label(&mut self, label: u64) -> &mut Self {
        self.label = label;
        self
    }

    /// Appends any command.
    #[inline(always)]
    pub fn push(&mut self, command: Command) -> &mut Self {
        match command {
            Command::Move { id, place } => self.moves.push(Move::new(id, place)),
            Command::Set { id, update: update @ Update { place: Some(place), z, jump, .. } }
                if !update.has_properties() =>
            {
                let place = z.map_or(place, |z| place.with_z(z));
                self.moves.push(Move {
                    kind: CommandKind::Set,
                    jumps: jump,
                    ..Move::new(id, place)
                });
            }
            Command::Touch { id, fields } => self
                .moves
                .push(Move { kind: CommandKind::Touch, ..Move::new(id, Place::Cell(Gid(fields))) }),
            _ => self.others.push(Other { moves_before: self.moves.len(), command }),
        }
        self
    }

    /// Adds a nine-grid watcher: an entity with the default [`Properties`].
    pub fn add(&mut self, id: EntityId, place: impl Into<Place>) -> &mut Self {
        self.add_with(id, place, Properties::new())
    }

    /// Appends [`Command::Add`].
    pub fn add_with(
        &mut self,
        id: EntityId,
        place: impl Into<Place>,
        properties: Properties,
    ) -> &mut Self {
        self.push(Command::Add { id, place: place.into(), properties })
    }

    /// Appends [`Command::Move`].
    #[inline]
    pub fn move_to(&mut self, id: EntityId, place: impl Into<Place>) -> &mut Self {
        self.push(Command::Move { id, place: place.into() })
    }

    /// Appends [`Command::Set`].
    #[inline]
    pub fn set(&mut self, id: EntityId, update: Update) -> &mut Self {
        self.push(Command::Set { id, update })
    }

    /// Appends [`Command::Remove`].
    pub fn remove(&mut self, id: EntityId) -> &mut Self {
        self.push(Command::Remove { id, place: None })
    }

    /// Removes an entity only if `place` is where its cell is.
    pub fn remove_at(&mut self, id: EntityId, place: impl Into<Place>) -> &mut Self {
        self.push(Command::Remove { id, place: Some(place.into()) })
    }

    /// Appends [`Command::Refresh`].
    pub fn refresh(&mut self, id: EntityId) -> &mut Self {
        self.push(Command::Refresh { id })
    }

    /// Appends [`Command::Follow`].
    pub fn follow(&mut self, id: EntityId, target: EntityId) -> &mut Self {
        self.push(Command::Follow { id, target })
    }

    /// Appends [`Command::Unfollow`].
    pub fn unfollow(&mut self, id: EntityId, target: EntityId) -> &mut Self {
        self.push(Command::Unfollow { id, target })
    }

    /// Moves an entity as a jump, such as a teleport: see [`Change::jumped`](crate::Change::jumped).
    #[inline]
    pub fn jump_to(&mut self, id: EntityId, place: impl Into<Place>) -> &mut Self {
        self.push(Command::Set { id, update: Update::new().with_place(place).with_jump(true) })
    }

    /// Makes an entity a member of a group, or changes its roles there.
    pub fn join(&mut self, id: EntityId, group: GroupId, roles: Roles) -> &mut Self {
        self.push(Command::Join { id, group, roles })
    }

    /// Takes an entity out of a group, if it is in it.
    pub fn part(&mut self, id: EntityId, group: GroupId) -> &mut Self {
        self.push(Command::Part { id, group })
    }

    /// Keeps `target`, and all that is attached under it, from a watcher whatever the other rules say.
    pub fn hide(&mut self, id: EntityId, target: EntityId) -> &mut Self {
        self.push(Command::Hide { id, target })
    }

    /// Ends a hide, if there is one.
    pub fn unhide(&mut self, id: EntityId, target: EntityId) -> &mut Self {
        self.push(Command::Unhide { id, target })
    }

    /// Makes an entity come and go with `parent`, in place of any that it had. This moves nothing.
    pub fn attach(&mut self, id: EntityId, parent: EntityId) -> &mut Self {
        self.push(Command::Attach { id, parent })
    }

    /// Takes an entity from its parent, if it has one.
    pub fn detach(&mut self, id: EntityId) -> &mut Self {
        self.push(Command::Detach { id })
    }

    /// As [`attach`](Self::attach), and from now on the child goes where its parent goes, as a
    /// sword, a rider or a passenger does.
    pub fn attach_carried(&mut self, id: EntityId, parent: EntityId) -> &mut Self {
        self.push(Command::AttachCarried { id, parent })
    }

    /// Says that these `fields` of an entity's state have changed.
    #[inline]
    pub fn touch(&mut self, id: EntityId, fields: u32) -> &mut Self {
        self.push(Command::Touch { id, fields })
    }

    /// Owes a watcher the move of `target` and these `fields` again, as after a lost packet.
    pub fn resend(&mut self, id: EntityId, target: EntityId, fields: u32) -> &mut Self {
        self.push(Command::Resend { id, target, fields })
    }

    /// Sends `tag` to the watchers that are told of entity `id`, or with a `radius` to those of them
    /// that are in its space and within that distance.
    pub fn signal(&mut self, tag: u64, id: EntityId, radius: impl Into<Option<f32>>) -> &mut Self {
        self.push(Command::Signal { tag, id, radius: radius.into() })
    }

    /// Sends `tag` to every watcher in `space` that is within `radius` of a point, given as `[x, y, z]`.
    pub fn signal_at(
        &mut self,
        tag: u64,
        space: u32,
        [x, y, z]: [f32; 3],
        radius: f32,
    ) -> &mut Self {
        self.push(Command::SignalAt { tag, position: Position::new(x, y), z, space, radius })
    }

    /// Lets two rooms of a space see each other.
    pub fn link_rooms(&mut self, space: u32, rooms: [u32; 2]) -> &mut Self {
        self.push(Command::LinkRooms { space, rooms })
    }

    /// Ends a link between two rooms of a space, if there is one.
    pub fn unlink_rooms(&mut self, space: u32, rooms: [u32; 2]) -> &mut Self {
        self.push(Command::UnlinkRooms { space, rooms })
    }

    pub(crate) fn given_label(&self) -> u64 {
        self.label
    }

    pub(crate) fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// The ids for which it matters whether a move comes before or after one of the other commands.
    pub(crate) fn placed_ids(&self) -> impl Iterator<Item = EntityId> {
        let placed = |other: &Other| match other.command {
            Command::Set { id, update } if update.place.is_some() || update.z.is_some() => {
                [Some(id), None]
            }
            Command::Remove { id, .. } | Command::Signal { id, .. } => [Some(id), None],
            Command::Attach { id, parent } | Command::AttachCarried { id, parent } => {
                [Some(id), Some(parent)]
            }
            _ => [None; 2],
        };
        self.others.iter().flat_map(placed).flatten()
    }

    /// The ids of the commands that aren't packed, from the one at a place among those on.
    pub(crate) fn other_ids(&self, first: usize) -> impl Iterator<Item = EntityId> {
        self.others[first..].iter().map(|other| other.command.id())
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let mut start = 0;
        (0..=self.others.len()).map(move |others| {
            let other = self.others.get(others);
            let end = other.map_or(self.moves.len(), |other| other.moves_before);
            let moves = &self.moves[start..end];
            start = end;
            Run { moves, then: other.map(|other| &other.command) }
        })
    }

    pub(crate) fn checked_len(&self) -> Result<usize, Error> {
        if self.len() > MAX_BATCH_LEN { Err(Error::BatchTooLarge) } else { Ok(self.len()) }
    }

    /// How many commands of each kind it has.
    pub(crate) fn counts(&self) -> [u64; CommandKind::NAMES.len()] {
        let mut counts = [0; CommandKind::NAMES.len()];
        counts[CommandKind::Move as usize] = self.moves.len() as u64;
        for command in self.moves.iter().filter(|command| command.kind != CommandKind::Move) {
            counts[CommandKind::Move as usize] -= 1;
            counts[command.kind as usize] += 1;
        }
        self.others.iter().for_each(|other| counts[other.command.kind() as usize] += 1);
        counts
    }

    /// Empties the batch for its next use.
    pub(crate) fn recycled(mut self) -> Self {
        crate::collections::buffers::recycle(&mut self.moves);
        crate::collections::buffers::recycle(&mut self.others);
        Self { label: 0, ..self }
    }
}

impl Extend<Command> for Batch {
    fn extend<I: IntoIterator<Item = Command>>(&mut self, commands: I) {
        for command in commands {
            self.push(command);
        }
    }
}

impl FromIterator<Command> for Batch {
    fn from_iter<I: IntoIterator<Item = Command>>(commands: I) -> Self {
        let mut batch = Self::new();
        batch.extend(commands);
        batch
    }
}

/// Collects a batch of queries or ids, and stops at the first past the limit.
pub(crate) fn collect_batch<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>, Error> {
    let items: Vec<_> = items.into_iter().take(MAX_BATCH_LEN + 1).collect();
    if items.len() > MAX_BATCH_LEN { Err(Error::BatchTooLarge) } else { Ok(items) }
}
