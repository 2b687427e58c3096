//! Commands, checked and applied to the directory. A rejected one changes nothing.

use super::{
    Directory, Pending,
    table::{BLOCK, Row},
};
use crate::{
    Command, EntityId, Place, Position, Properties, Reason, Rejected, Rejection,
    band::protocol::{ProfileId, Shift, Slot, State},
    grid::Cell,
    model::batch::Move,
};

/// Hears of a stayer's move, with its profile and its row.
pub(crate) trait Listener {
    /// `false` if the bands don't need positions, which makes moves within a cell nearly free.
    fn is_listening(&self) -> bool;
    fn shifted(&mut self, profile: ProfileId, row: u32, shift: Shift);
}

impl Directory {
    /// `first_index` is the place of the first move in its batch.
    #[inline(never)]
    pub fn apply_moves<L: Listener>(
        &mut self,
        moves: &[Move],
        first_index: usize,
        bands: &mut L,
        rejected: &mut Vec<Rejected>,
    ) {
        let (mut done, mut room) = (0, [0; BLOCK]);
        while done < moves.len() {
            done += match bands.is_listening() {
                true => self.glide(&moves[done..], |row, shift| {
                    let tell = || bands.shifted(row.profile, row.cell.row, shift);
                    row.jump().is_none().then(tell).is_some()
                }),
                false => self.glide(&moves[done..], |_, _| true),
            };
            if done == moves.len() {
                break;
            }
            let slots = self.table.look_up(&moves[done..], &mut room);
            for (&slot, &Move { id, to }) in slots.iter().zip(&moves[done..]) {
                let result = match self.table.rows().get(slot as usize) {
                    Some(row) if self.leash.keeps(row.cell, to) => {
                        self.shift(slot, to, bands);
                        Ok(())
                    }
                    Some(_) if self.rules.grid.contains(to) => {
                        self.step(slot, to);
                        Ok(())
                    }
                    Some(_) => self.move_slowly(slot, to.into(), bands),
                    None => Err(unknown(id)),
                };
                if let Err(rejection) = result {
                    rejected.push(Rejected { index: first_index + done, id, rejection });
                }
                done += 1;
            }
        }
    }

    /// The hot loop: applies moves for as long as they come in the usual order, stay in their cells
    /// and can be passed on by `tell`. Returns how many did.
    #[inline(never)]
    fn glide(&mut self, moves: &[Move], mut tell: impl FnMut(&Row, Shift) -> bool) -> usize {
        let Self { table, leash, .. } = self;
        table.follow_trail(
            moves,
            #[inline(always)]
            |slot, row: &mut Row, to| {
                let glides = leash.keeps(row.cell, to) && tell(row, Shift { slot, to });
                if glides {
                    row.at = to;
                }
                glides
            },
        )
    }

    pub fn apply(&mut self, command: &Command, bands: &mut impl Listener) -> Result<(), Rejection> {
        match *command {
            Command::Add { id, place, ref properties } => self.add(id, place, properties)?,
            Command::Move { id, place } => self.move_slowly(self.slot_of(id)?, place, bands)?,
            Command::Set { id, ref update } => {
                let slot = self.slot_of(id)?;
                let row = self.table.present(slot);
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

    /// A move into another cell.
    #[inline(always)]
    fn step(&mut self, slot: Slot, to: Position) {
        self.begin_jump(slot);
        (self.table[slot].at, self.table[slot].cell) = (to, self.rules.grid.cell_at(to));
    }

    #[inline(never)]
    fn move_slowly(
        &mut self,
        slot: Slot,
        place: Place,
        bands: &mut impl Listener,
    ) -> Result<(), Rejection> {
        let (at, row) = (self.rules.locate(place)?, self.table.present(slot));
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
        let row = self.table.present(slot);
        if (row.cell, row.profile) == (new.cell, new.profile) {
            self.table.note_move(slot);
            self.shift(slot, new.at, bands);
        } else {
            self.jump_to(slot, new);
        }
    }

    /// A move within a cell.
    #[inline(always)]
    fn shift(&mut self, slot: Slot, to: Position, bands: &mut impl Listener) {
        let row = &mut self.table[slot];
        row.at = to;
        if bands.is_listening() {
            match row.jump() {
                Some(number) => self.mark_unsent(number),
                None => bands.shifted(row.profile, row.cell.row, Shift { slot, to }),
            }
        }
    }

    pub(super) fn jump_to(&mut self, slot: Slot, new: State) {
        let old = self.begin_jump(slot).old;
        let same_profile = self.table.state(slot).is_some_and(|now| now.profile == new.profile);
        self.table.set_state(slot, new);
        if !same_profile {
            self.enrol(slot, [old, Some(new)]);
        }
    }

    /// Notes that an entity is about to jump, or to jump again.
    #[inline(never)]
    pub fn begin_jump(&mut self, slot: Slot) -> &mut Pending {
        let number = self.jump_number(slot).unwrap_or_else(|| {
            let (number, old) = (self.pending.len() as u32, self.table.state(slot));
            self.prefetch_record(slot);
            old.inspect(|old| self.profiles.retain(old.profile));
            self.pending.push(Pending {
                slot,
                old,
                refreshed: false,
                sent: None,
                is_unsent: false,
            });
            self.table[slot].set_jump(Some(number));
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
        let (old, id) = (self.begin_jump(slot).old, self.table[slot].id);
        self.profiles.release(self.table.present(slot).profile);
        self.table.remove(slot);
        self.enrol(slot, [old, None]);
        match old {
            Some(_) => _ = self.removed.insert(id, slot),
            // No tick ever hears of it.
            None => self.table.vacate(slot),
        }
    }
}

fn unknown(id: EntityId) -> Rejection {
    Rejection::new(Reason::UnknownEntity, format_args!("there is no entity {id}"))
}
