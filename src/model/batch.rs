//! Many commands, handed over as one.

use super::{
    EntityId, GroupId,
    command::{Command, CommandKind},
    error::Error,
    limits::MAX_BATCH_LEN,
    properties::{Properties, Roles, Update},
};
use crate::geometry::{Place, Position};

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
    /// Moves to a position are nearly all of the traffic, so they are packed apart.
    moves: Vec<Move>,
    others: Vec<Other>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub id: EntityId,
    pub to: Position,
}

#[derive(Clone, Copy, Debug)]
struct Other {
    moves_before: usize,
    command: Command,
}

/// The most moves in a [`Run`], so that bands can work on the start of a batch while the rest applies.
const LONGEST_RUN: usize = 2048;

/// Some moves, and the other command that follows them, if one does.
pub(crate) struct Run<'a> {
    pub first_index: usize,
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

    /// Drops the commands.
    pub fn clear(&mut self) {
        self.moves.clear();
        self.others.clear();
    }

    /// Appends any command.
    #[inline]
    pub fn push(&mut self, command: Command) -> &mut Self {
        match command {
            Command::Move { id, place: Place::Position(to) } => self.moves.push(Move { id, to }),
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

    /// Appends [`Command::Move`]. Moves are cheapest when each tick's come in the same order.
    #[inline]
    pub fn move_to(&mut self, id: EntityId, place: impl Into<Place>) -> &mut Self {
        self.push(Command::Move { id, place: place.into() })
    }

    /// Appends [`Command::Set`].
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

    pub(crate) fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let (mut start, mut others) = (0, 0);
        std::iter::from_fn(move || {
            let other = self.others.get(others);
            let end = other.map_or(self.moves.len(), |it| it.moves_before).min(start + LONGEST_RUN);
            let then = other.filter(|other| other.moves_before == end).map(|other| &other.command);
            let run = Run { first_index: start + others, moves: &self.moves[start..end], then };
            (start, others) = (end, others + usize::from(then.is_some()));
            (!run.moves.is_empty() || then.is_some()).then_some(run)
        })
    }

    pub(crate) fn checked_len(&self) -> Result<usize, Error> {
        if self.len() > MAX_BATCH_LEN { Err(Error::BatchTooLarge) } else { Ok(self.len()) }
    }

    /// How many commands of each kind it has.
    pub(crate) fn counts(&self) -> [u64; CommandKind::NAMES.len()] {
        let mut counts = [0; CommandKind::NAMES.len()];
        counts[CommandKind::Move as usize] = self.moves.len() as u64;
        self.others.iter().for_each(|other| counts[other.command.kind() as usize] += 1);
        counts
    }

    /// Empties the batch for its next use.
    pub(crate) fn recycled(mut self) -> Self {
        crate::collections::buffers::recycle(&mut self.moves);
        crate::collections::buffers::recycle(&mut self.others);
        self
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
