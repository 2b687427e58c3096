//! Commands, checked and applied. A rejected one changes nothing.

use super::{
    entities::Entities,
    follows::Follows,
    profiles::Profiles,
    rows::{BLOCK, Row, Slot},
};
use crate::{
    geometry::{Cell, CellMargins, Place, Position},
    model::{
        EntityId,
        batch::Move,
        command::Command,
        error::{Reason, Rejected, Rejection},
        properties::{Entity, Properties},
        rules::Rules,
    },
    sight::State,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A move within a cell.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    pub slot: Slot,
    pub to: Position,
}

pub(crate) struct Table {
    pub rules: Rules,
    pub entities: Entities,
    pub follows: Follows,
    /// The watchers whose bands have yet to hear whom they follow.
    pub unsent_follows: BTreeSet<Slot>,
    margins: CellMargins,
    max_entities: usize,
}

impl Table {
    pub fn new(rules: Rules, max_entities: usize) -> Self {
        let margins = CellMargins::new(&rules.grid, rules.view.cell_margin);
        let (entities, follows, unsent_follows) = Default::default();
        Self { rules, entities, follows, unsent_follows, margins, max_entities }
    }

    pub fn get(&self, id: EntityId) -> Result<Entity, Rejection> {
        let (_, state) = self.present(id)?;
        let gid = self.rules.grid.gid(state.cell);
        Ok(Entity { id, position: state.at, gid, properties: self.properties(&state) })
    }

    pub fn properties(&self, state: &State) -> Properties {
        self.entities.profiles[state.profile].properties.with_space(state.space)
    }

    /// `first_index` is the place of the first move in its batch. `tell` hears of each step within
    /// a cell, with the entity's listeners.
    pub fn apply_moves(
        &mut self,
        moves: &[Move],
        first_index: usize,
        mut tell: impl FnMut(u64, Step),
        rejected: &mut Vec<Rejected>,
    ) {
        let (mut done, mut room) = (0, [0; BLOCK]);
        while done < moves.len() {
            done += self.step_in_usual_order(&moves[done..], &mut tell);
            if done == moves.len() {
                break;
            }
            let slots = self.entities.rows.look_up(&moves[done..], &mut room);
            for (&slot, &Move { id, to }) in slots.iter().zip(&moves[done..]) {
                let Entities { rows, changed, .. } = &mut self.entities;
                match rows.all().get(slot as usize) {
                    Some(row) if self.margins.keeps(row.cell, to) => {
                        changed.insert(slot);
                        step(&mut rows[slot], Step { slot, to }, &mut tell);
                    }
                    Some(_) if self.rules.grid.contains(to) => {
                        (rows[slot].at, rows[slot].cell) = (to, self.rules.grid.cell_at(to));
                        self.entities.mark_unsent(slot);
                    }
                    _ => {
                        if let Err(rejection) = self.apply(&Command::Move { id, place: to.into() })
                        {
                            rejected.push(Rejected { index: first_index + done, id, rejection });
                        }
                    }
                }
                done += 1;
            }
        }
    }

    /// The hot loop: applies moves for as long as they come in the usual order and stay in their
    /// cells. Returns how many did.
    #[inline(never)]
    fn step_in_usual_order(&mut self, moves: &[Move], tell: &mut impl FnMut(u64, Step)) -> usize {
        let Self { entities: Entities { rows, changed, .. }, margins, .. } = self;
        rows.follow_order(
            moves,
            #[inline(always)]
            |slot, row, to| {
                let is_step = margins.keeps(row.cell, to);
                if is_step {
                    changed.insert(slot);
                    step(row, Step { slot, to }, tell);
                }
                is_step
            },
        )
    }

    pub fn apply(&mut self, command: &Command) -> Result<(), Rejection> {
        match *command {
            Command::Add { id, place, ref properties } => self.add(id, place, properties)?,
            Command::Move { id, place } => {
                let ((slot, state), at) = (self.present(id)?, self.rules.locate(place)?);
                self.entities
                    .set(slot, State { at, cell: self.cell_after(state.cell, at), ..state });
            }
            Command::Set { id, ref update } => {
                let (slot, state) = self.present(id)?;
                let properties = update.applied_to(&self.properties(&state));
                self.rules.check(&properties)?;
                let at = update.place.map_or(Ok(state.at), |place| self.rules.locate(place))?;
                self.change(slot, at, self.cell_after(state.cell, at), &properties);
            }
            Command::Remove { id, place } => {
                let (slot, state) = self.present(id)?;
                place.map_or(Ok(()), |place| self.check_cell(id, state.cell, place))?;
                self.remove(slot);
            }
            Command::Refresh { id } => self.entities.refresh(self.present(id)?.0),
            Command::Follow { id, target } => {
                self.set_follow(self.present(id)?.0, self.present(target)?.0, true);
            }
            Command::Unfollow { id, target } => {
                let (watcher, _) = self.present(id)?;
                self.entities
                    .find(target)
                    .inspect(|&target| self.set_follow(watcher, target, false));
            }
        }
        Ok(())
    }

    fn present(&self, id: EntityId) -> Result<(Slot, State), Rejection> {
        let found = self.entities.find(id).and_then(|slot| Some((slot, self.entities.now(slot)?)));
        found.ok_or_else(|| {
            Rejection::new(Reason::UnknownEntity, format_args!("there is no entity {id}"))
        })
    }

    fn add(
        &mut self,
        id: EntityId,
        place: Place,
        properties: &Properties,
    ) -> Result<(), Rejection> {
        if self.entities.find(id).is_some() {
            let message = format_args!("there already is an entity {id}");
            return Err(Rejection::new(Reason::DuplicateEntity, message));
        }
        if self.entities.len() >= self.max_entities {
            let message = format_args!("the world is full: max_entities is {}", self.max_entities);
            return Err(Rejection::new(Reason::TooManyEntities, message));
        }
        self.rules.check(properties)?;
        let at = self.rules.locate(place)?;
        self.insert(id, at, self.rules.grid.cell_at(at), properties);
        Ok(())
    }

    pub fn insert(
        &mut self,
        id: EntityId,
        at: Position,
        cell: Cell,
        properties: &Properties,
    ) -> Slot {
        let profile = self.entities.profiles.acquire(properties, &self.rules);
        self.entities.insert(id, State { at, cell, space: properties.space, profile })
    }

    pub fn change(&mut self, slot: Slot, at: Position, cell: Cell, properties: &Properties) {
        let Some(before) = self.entities.now(slot) else { return };
        // A band keeps the follows only of those who have a view.
        if self.entities.profiles[before.profile].watches() != properties.watches() {
            self.unsent_follows.insert(slot);
        }
        let profile = self.entities.profiles.acquire(properties, &self.rules);
        self.entities.set(slot, State { at, cell, space: properties.space, profile });
        self.entities.profiles.release(before.profile);
    }

    pub fn remove(&mut self, slot: Slot) {
        for target in self.follows.targets_of(slot).collect::<Vec<_>>() {
            self.set_follow(slot, target, false);
        }
        // Its slot is about to serve again, so nothing may point at it.
        if self.entities.old(slot).is_none() {
            for follower in self.follows.followers_of(slot).collect::<Vec<_>>() {
                self.set_follow(follower, slot, false);
            }
        }
        self.entities.remove(slot);
    }

    pub fn set_follow(&mut self, watcher: Slot, target: Slot, follows: bool) {
        // Nobody sees itself, so a party's loop needn't leave that pair out.
        if watcher != target && self.follows.set(watcher, target, follows) {
            self.unsent_follows.insert(watcher);
            self.entities.mark_unsent(target);
        }
    }

    fn cell_after(&self, cell: Cell, at: Position) -> Cell {
        if self.margins.keeps(cell, at) { cell } else { self.rules.grid.cell_at(at) }
    }

    fn check_cell(&self, id: EntityId, cell: Cell, place: Place) -> Result<(), Rejection> {
        let (at, gid) = (self.rules.locate(place)?, self.rules.grid.gid(cell));
        let (is_right, named): (_, &dyn std::fmt::Display) = match &place {
            Place::Cell(named) => (*named == gid, named),
            Place::Position(named) => (self.margins.keeps(cell, at), named),
        };
        let message = format_args!("entity {id} is in cell {gid}, and not at {named}");
        if is_right { Ok(()) } else { Err(Rejection::new(Reason::WrongCell, message)) }
    }

    /// Makes now the last tick. `on_change` hears of the old and the new state of each entity that
    /// did more than step within a cell.
    pub fn commit(&mut self, tick: u64, mut on_change: impl FnMut(&Profiles, [Option<State>; 2])) {
        self.entities.commit(tick, |profiles, slot, states| {
            if let [_, None] = states {
                self.follows.forget(slot);
            }
            on_change(profiles, states);
        });
        self.follows.commit();
    }
}

#[inline(always)]
fn step(row: &mut Row, step: Step, tell: &mut impl FnMut(u64, Step)) {
    row.at = step.to;
    tell(row.listeners, step);
}
