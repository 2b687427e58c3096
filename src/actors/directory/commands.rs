//! Commands, checked and applied to the directory. A rejected one changes nothing.

use super::{Directory, Pending, table::BLOCK};
use crate::{
    Command, EntityId, Place, Position, Properties, Reason, Rejected, Rejection,
    band::protocol::{Shift, Slot, State},
    grid::Cell,
    model::batch::Move,
};

/// Hears of a stayer's move, and the row it is in.
pub(crate) trait Listener {
    /// `false` if the bands don't need positions, which makes moves within a cell nearly free.
    fn is_listening(&self) -> bool;
    fn shifted(&mut self, row: u32, shift: Shift);
}

impl Directory {
    /// The hot loop. `first_index` is the place of the first move in its batch.
    pub fn apply_moves(
        &mut self,
        moves: &[Move],
        first_index: usize,
        bands: &mut impl Listener,
        rejected: &mut Vec<Rejected>,
    ) {
        let is_listening = bands.is_listening();
        for (block, moves) in moves.chunks(BLOCK).enumerate() {
            for (offset, (turn, &Move { id, to })) in
                self.table.find_all(moves).zip(moves).enumerate()
            {
                let result = match self.table.take_turn(turn) {
                    Some((slot, row)) if self.leash.keeps(row.cell, to) => {
                        if self.touched.insert(slot) {
                            row.was = row.at;
                        }
                        row.at = to;
                        if is_listening {
                            self.tell(slot, bands);
                        }
                        continue;
                    }
                    Some((slot, _)) => self.move_slowly(slot, to.into(), bands),
                    None => Err(unknown(id)),
                };
                if let Err(rejection) = result {
                    rejected.push(Rejected {
                        index: first_index + block * BLOCK + offset,
                        id,
                        rejection,
                    });
                }
            }
        }
    }

    pub fn apply(&mut self, command: &Command, bands: &mut impl Listener) -> Result<(), Rejection> {
        match *command {
            Command::Add { id, place, ref properties } => self.add(id, place, properties)?,
            Command::Move { id, place } => self.move_slowly(self.slot_of(id)?, place, bands)?,
            Command::Set { id, ref update } => {
                let slot = self.slot_of(id)?;
                let row = self.table[slot];
                let properties = update.applied_to(&self.profiles.get(row.profile).properties);
                self.rules.check(&properties)?;
                let at = update.place.map_or(Ok(row.at), |place| self.rules.locate(place))?;
                let profile = self.profiles.acquire(&properties, &self.rules);
                self.change(
                    slot,
                    State { at, cell: self.cell_after(row.cell, at), profile },
                    bands,
                );
                self.profiles.release(row.profile);
            }
            Command::Remove { id, place } => {
                let slot = self.slot_of(id)?;
                place.map_or(Ok(()), |place| self.check_cell(slot, place))?;
                self.remove(slot);
            }
            Command::Refresh { id } => self.begin_jump(self.slot_of(id)?).refreshed = true,
            Command::Follow { id, target } => {
                let (watcher, target) = (self.slot_of(id)?, self.slot_of(target)?);
                // Nobody sees itself, so a party's loop needn't leave that pair out.
                if watcher != target && self.follows.begin(watcher, target) {
                    self.begin_jump(watcher);
                }
            }
            Command::Unfollow { id, target } => {
                let watcher = self.slot_of(id)?;
                if self.table.find(target).is_some_and(|target| self.follows.end(watcher, target)) {
                    self.begin_jump(watcher);
                }
            }
        }
        Ok(())
    }

    pub(super) fn slot_of(&self, id: EntityId) -> Result<Slot, Rejection> {
        self.table.find(id).ok_or_else(|| unknown(id))
    }

    fn add(
        &mut self,
        id: EntityId,
        place: Place,
        properties: &Properties,
    ) -> Result<(), Rejection> {
        if self.table.find(id).is_some() {
            return Err(Rejection::new(
                Reason::DuplicateEntity,
                format_args!("there already is an entity {id}"),
            ));
        }
        if self.table.len() >= self.max_entities {
            let message = format_args!("the world is full: max_entities is {}", self.max_entities);
            return Err(Rejection::new(Reason::TooManyEntities, message));
        }
        self.rules.check(properties)?;
        let at = self.rules.locate(place)?;
        let profile = self.profiles.acquire(properties, &self.rules);
        let slot = self.table.insert(id);
        self.jump_to(slot, State { at, cell: self.rules.grid.cell_at(at), profile });
        Ok(())
    }

    #[inline(never)]
    fn move_slowly(
        &mut self,
        slot: Slot,
        place: Place,
        bands: &mut impl Listener,
    ) -> Result<(), Rejection> {
        let (at, row) = (self.rules.locate(place)?, self.table[slot]);
        self.change(
            slot,
            State { at, cell: self.cell_after(row.cell, at), profile: row.profile },
            bands,
        );
        Ok(())
    }

    fn cell_after(&self, cell: Cell, at: Position) -> Cell {
        if self.leash.keeps(cell, at) { cell } else { self.rules.grid.cell_at(at) }
    }

    pub(super) fn change(&mut self, slot: Slot, new: State, bands: &mut impl Listener) {
        let row = &mut self.table[slot];
        if (row.cell, row.profile) != (new.cell, new.profile) {
            return self.jump_to(slot, new);
        }
        if self.touched.insert(slot) {
            row.was = row.at;
        }
        row.at = new.at;
        if bands.is_listening() {
            self.tell(slot, bands);
        }
    }

    #[inline(always)]
    fn tell(&mut self, slot: Slot, bands: &mut impl Listener) {
        if self.jumped.contains(slot) {
            self.begin_jump(slot);
        } else {
            let row = &self.table[slot];
            bands.shifted(row.cell.row, Shift { slot, to: row.at });
        }
    }

    pub(super) fn jump_to(&mut self, slot: Slot, new: State) {
        let old = self.begin_jump(slot).old;
        let row = &mut self.table[slot];
        let same_profile = row.is_present() && row.profile == new.profile;
        (row.at, row.cell, row.profile) = (new.at, new.cell, new.profile);
        if !same_profile {
            self.enrol(slot, [old, Some(new)]);
        }
    }

    /// Notes that an entity is about to jump, or to jump again.
    #[inline(never)]
    pub(super) fn begin_jump(&mut self, slot: Slot) -> &mut Pending {
        let number = self.jump_number(slot).unwrap_or_else(|| {
            let (number, old) = (self.pending.len() as u32, self.record(slot).old);
            old.inspect(|old| self.profiles.retain(old.profile));
            self.pending.push(Pending {
                slot,
                old,
                refreshed: false,
                sent_row: None,
                is_unsent: false,
            });
            self.pending_of.insert(slot, number);
            self.jumped.insert(slot);
            number
        });
        self.mark_unsent(number);
        &mut self.pending[number as usize]
    }

    fn check_cell(&self, slot: Slot, place: Place) -> Result<(), Rejection> {
        let (at, row) = (self.rules.locate(place)?, &self.table[slot]);
        let gid = self.rules.grid.gid(row.cell);
        let (is_right, named): (_, &dyn std::fmt::Display) = match &place {
            Place::Cell(named) => (*named == gid, named),
            Place::Position(named) => (self.leash.keeps(row.cell, at), named),
        };
        let message = format_args!("entity {} is in cell {gid}, and not at {named}", row.id);
        if is_right { Ok(()) } else { Err(Rejection::new(Reason::WrongCell, message)) }
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        for follower in self.follows.end_all(slot) {
            self.begin_jump(follower);
        }
        let (old, row) = (self.begin_jump(slot).old, self.table[slot]);
        self.table.remove(slot);
        self.enrol(slot, [old, None]);
        self.profiles.release(row.profile);
        match old {
            Some(_) => _ = self.removed.insert(row.id, slot),
            // No tick ever hears of it.
            None => self.table.vacate(slot),
        }
    }
}

fn unknown(id: EntityId) -> Rejection {
    Rejection::new(Reason::UnknownEntity, format_args!("there is no entity {id}"))
}
