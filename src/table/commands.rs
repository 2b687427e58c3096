//! Commands, checked and applied. A rejected one changes nothing.

use super::{
    entities::Entities,
    profiles::Profiles,
    rows::{Row, Slot},
    ties::{Tie, Ties},
};
use crate::{
    geometry::{Cell, CellMargins, Place, Point, Position},
    model::{
        EntityId,
        batch::Move,
        command::Command,
        error::{Reason, Rejected, Rejection},
        properties::{Entity, Properties, Roles, Update},
        rules::{Rules, check_number},
    },
    sight::State,
};
use serde::{Deserialize, Serialize};

/// A new position. If the cell is new too, another message says so.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    pub slot: Slot,
    pub to: Position,
}

pub(crate) struct Table {
    pub rules: Rules,
    pub entities: Entities,
    pub ties: Ties,
    margins: CellMargins,
    max_entities: usize,
}

impl Table {
    pub fn new(rules: Rules, max_entities: usize, has_short_cut: bool) -> Self {
        let margins = CellMargins::new(&rules.grid, rules.view.cell_margin);
        Self {
            rules,
            entities: Entities::new(has_short_cut),
            ties: Ties::default(),
            margins,
            max_entities,
        }
    }

    /// Whether a rule has come into use that the short cut knows nothing of.
    #[inline]
    pub fn has_outgrown_the_short_cut(&self) -> bool {
        let profiles = &self.entities.profiles;
        profiles.has_short_cut && (profiles.need_lists || self.ties.need_lists())
    }

    /// Whether every watcher of a group sees it alike: it has no family or audience, and nobody hides it.
    #[inline]
    pub fn is_simple(&self, slot: Slot) -> bool {
        let Self { entities, ties, .. } = self;
        !(ties.has_any(slot) && (ties.has_family(slot) || ties[Tie::Hides].count_slots(slot) > 0))
            && entities.profile_of(slot).properties.audience.is_none()
    }

    pub fn are_all_simple(&self) -> bool {
        let Self { entities, ties, .. } = self;
        ties[Tie::Parent].is_unused()
            && ties[Tie::Hides].is_unused()
            && !entities.profiles.have_audiences()
    }

    pub fn get(&self, id: EntityId) -> Result<Entity, Rejection> {
        let (_, state) = self.present(id)?;
        let (Point { at: position, z }, gid) = (state.point, self.rules.grid.gid(state.cell));
        Ok(Entity { id, position, z, gid, properties: self.properties(&state) })
    }

    pub fn properties(&self, state: &State) -> Properties {
        self.entities.profiles[state.profile].properties.with_space(state.space)
    }

    /// `first_index` is the place of the first move in its batch. `tell` hears of each step,
    /// with the entity's listeners.
    pub fn apply_moves(
        &mut self,
        moves: &[Move],
        first_index: usize,
        mut tell: impl FnMut(u64, Step),
        rejected: &mut Vec<Rejected>,
    ) {
        let mut reject = |place: usize, rejection| {
            rejected.push(Rejected { index: first_index + place, id: moves[place].id, rejection })
        };
        let mut done = 0;
        while done < moves.len() {
            done += self.step_in_usual_order(&moves[done..], &mut tell);
            let Some(&next) = moves.get(done) else { break };
            if let Some(slot) = self.entities.rows.take_guess(next.id) {
                self.move_row(slot, next, &mut tell).unwrap_or_else(|it| reject(done, it));
                done += 1;
                continue;
            }
            let mut lookup = self.entities.rows.look_up(&moves[done..]);
            while let Some(slot) = lookup.next(&mut self.entities.rows) {
                self.move_row(slot, moves[done], &mut tell).unwrap_or_else(|it| reject(done, it));
                done += 1;
            }
        }
    }

    /// `slot` is out of range for an unknown id.
    #[inline(always)]
    fn move_row(
        &mut self,
        slot: Slot,
        Move { id, to }: Move,
        tell: &mut impl FnMut(u64, Step),
    ) -> Result<(), Rejection> {
        let rows = &mut self.entities.rows;
        match rows.all().get(slot as usize) {
            Some(row) if self.margins.keeps(row.cell, to) => {
                step(&mut rows[slot], Step { slot, to }, tell)
            }
            Some(_) if self.rules.grid.contains(to) => {
                step(&mut rows[slot], Step { slot, to }, tell);
                self.entities.cross(slot, self.rules.grid.cell_at(to));
            }
            _ => return self.apply(&Command::Move { id, place: to.into() }),
        }
        Ok(())
    }

    /// The hot loop: applies moves for as long as they come in the usual order and stay in their
    /// cells. Returns how many did.
    #[inline(never)]
    fn step_in_usual_order(&mut self, moves: &[Move], tell: &mut impl FnMut(u64, Step)) -> usize {
        let keeps = self.margins.keeper();
        self.entities.rows.follow_order(
            moves,
            #[inline(always)]
            |slot, row, to| {
                let is_step = keeps(row.cell, to);
                if is_step {
                    step(row, Step { slot, to }, tell);
                }
                is_step
            },
        )
    }

    pub fn apply(&mut self, command: &Command) -> Result<(), Rejection> {
        if let Command::Add { id, place, ref properties } = *command {
            return self.add(id, place, properties);
        }
        let (slot, state) = self.present(command.id())?;
        let slot_of = |table: &Self, id| table.present(id).map(|(slot, _)| slot);
        match *command {
            Command::Add { .. } => {}
            Command::Move { place, .. } => {
                let point = self.point_at(place, state.point.z)?;
                self.entities.set(
                    slot,
                    State { point, cell: self.cell_after(state.cell, point.at), ..state },
                );
            }
            Command::Set { ref update, .. } => self.update(slot, state, update)?,
            Command::Remove { id, place } => {
                place.map_or(Ok(()), |place| self.check_cell(id, state.cell, place))?;
                self.remove(slot);
            }
            Command::Refresh { .. } => self.entities.refresh(slot),
            Command::Follow { target, .. } => {
                self.set_tie(Tie::Follows, slot, slot_of(self, target)?.into(), true);
            }
            Command::Unfollow { target, .. } => self.untie(Tie::Follows, slot, target),
            Command::Join { group, roles, .. } => {
                self.ties.join(&mut self.entities, slot, group, roles)?
            }
            Command::Part { group, .. } => {
                let none = Roles { sees: false, seen: false, scouts: false };
                self.ties.join(&mut self.entities, slot, group, none)?;
            }
            Command::Hide { target, .. } => {
                let target = slot_of(self, target)?;
                self.ties.hide(&mut self.entities, slot, target)?;
            }
            Command::Unhide { target, .. } => self.untie(Tie::Hides, slot, target),
            Command::Attach { parent, .. } => {
                let parent = slot_of(self, parent)?;
                self.ties.attach(&mut self.entities, slot, parent)?;
            }
            Command::Detach { .. } => self.ties.end(&mut self.entities, Tie::Parent, slot),
        }
        Ok(())
    }

    fn update(&mut self, slot: Slot, state: State, update: &Update) -> Result<(), Rejection> {
        let properties = update.applied_to(&self.properties(&state));
        self.rules.check(&properties)?;
        let z = update.z.unwrap_or(state.point.z);
        check_number("z", z)?;
        let at = update.place.map_or(Ok(state.point.at), |place| self.rules.locate(place))?;
        self.change(slot, Point { at, z }, self.cell_after(state.cell, at), &properties);
        if update.jump {
            self.entities.jump(slot);
        }
        Ok(())
    }

    /// At the height `z`, unless the place has its own.
    fn point_at(&self, place: Place, z: f32) -> Result<Point, Rejection> {
        Ok(Point { at: self.rules.locate(place)?, z: place.split().1.unwrap_or(z) })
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
        let point = self.point_at(place, 0.0)?;
        self.insert(id, point, self.rules.grid.cell_at(point.at), properties);
        Ok(())
    }

    pub fn insert(
        &mut self,
        id: EntityId,
        point: Point,
        cell: Cell,
        properties: &Properties,
    ) -> Slot {
        let profile = self.entities.profiles.acquire(properties, &self.rules);
        self.entities.insert(id, State { point, cell, space: properties.space, profile })
    }

    pub fn change(&mut self, slot: Slot, point: Point, cell: Cell, properties: &Properties) {
        let Some(before) = self.entities.now(slot) else { return };
        let for_ties = |it: &Properties| (it.watches(), it.wakes, it.audience.is_some());
        if self.ties.has_any(slot) && for_ties(&self.properties(&before)) != for_ties(properties) {
            self.ties.unsent_watchers.insert(slot);
            Tie::ROLES.into_iter().for_each(|role| self.ties.regroup(role, slot));
        }
        let profile = self.entities.profiles.acquire(properties, &self.rules);
        self.entities.set(slot, State { point, cell, space: properties.space, profile });
        self.entities.profiles.release(before.profile);
    }

    pub fn remove(&mut self, slot: Slot) {
        self.ties.remove(&mut self.entities, slot);
        self.entities.remove(slot);
    }

    pub fn set_tie(&mut self, tie: Tie, slot: Slot, key: u64, holds: bool) {
        self.ties.set(&mut self.entities, tie, slot, key, holds);
    }

    fn untie(&mut self, tie: Tie, slot: Slot, target: EntityId) {
        self.entities.find(target).inspect(|&target| self.set_tie(tie, slot, target.into(), false));
    }

    fn cell_after(&self, cell: Cell, at: Position) -> Cell {
        if self.margins.keeps(cell, at) { cell } else { self.rules.grid.cell_at(at) }
    }

    fn check_cell(&self, id: EntityId, cell: Cell, place: Place) -> Result<(), Rejection> {
        let (at, gid) = (self.rules.locate(place)?, self.rules.grid.gid(cell));
        let (is_right, named): (_, &dyn std::fmt::Display) = match &place {
            Place::Cell(named) | Place::CellWithZ(named, _) => (*named == gid, named),
            Place::Position(named) | Place::PositionWithZ(named, _) => {
                (self.margins.keeps(cell, at), named)
            }
        };
        let message = format_args!("entity {id} is in cell {gid}, and not at {named}");
        if is_right { Ok(()) } else { Err(Rejection::new(Reason::WrongCell, message)) }
    }

    /// Makes now the last tick. `on_change` hears of the old and the new state of each entity that
    /// did more than step within a cell.
    pub fn commit(&mut self, tick: u64, mut on_change: impl FnMut(&Profiles, [Option<State>; 2])) {
        self.entities.commit(tick, |profiles, slot, states| {
            if let [_, None] = states {
                self.ties.forget(slot);
            }
            on_change(profiles, states);
        });
        self.ties.commit();
    }
}

#[inline(always)]
fn step(row: &mut Row, step: Step, tell: &mut impl FnMut(u64, Step)) {
    row.at = step.to;
    tell(row.listeners, step);
}
