//! Checks each command, and carries it out if all of it is good.

use super::{
    World,
    body::{Flags, Slot},
    crew::Crew,
    links::{Link, Role, RoomLink},
    news::{Carry, Signal, SignalSource},
};
use crate::{
    collections::{buffers::lengthen, prefetch},
    geometry::{Place, Point},
    model::{
        EntityId, GroupId,
        batch::{Batch, Run},
        command::Command,
        error::{Reason, Rejected, Rejection},
        limits::*,
        properties::{Properties, Roles, Update},
        rules::{check_distance, check_finite, check_number},
    },
};
use smallvec::SmallVec;
use std::fmt::Display;

const COMMANDS_AT_ONCE: usize = 32;

fn require(holds: bool, otherwise: impl Display) -> Result<(), Rejection> {
    if holds { Ok(()) } else { Err(Rejection::new(Reason::InvalidValue, otherwise)) }
}

impl World {
    /// Applies a batch in order, and gives the commands of it that were rejected.
    pub fn apply(&mut self, batch: &Batch, crew: &mut Crew) -> Vec<Rejected> {
        self.tiles.clock += 1;
        let mut rejected = Vec::new();
        let mut reject = |index, id, rejection| {
            rejected.push(Rejected { batch: batch.given_label(), index, id, rejection });
        };
        let left = self.apply_simple_moves(batch, crew);
        let mut applied = 0;
        let mut moves_so_far = 0;
        for (others_so_far, Run { moves, then }) in batch.runs().enumerate() {
            if others_so_far.is_multiple_of(COMMANDS_AT_ONCE) {
                self.prefetch_entities(batch.other_ids(others_so_far).take(COMMANDS_AT_ONCE));
            }
            moves_so_far += moves.len();
            while let Some(place) =
                left.get(applied).map(|&it| it as usize).filter(|&it| it < moves_so_far)
            {
                if applied.is_multiple_of(COMMANDS_AT_ONCE) {
                    self.prefetch_movers(
                        batch,
                        &left[applied..left.len().min(applied + COMMANDS_AT_ONCE)],
                    );
                }
                applied += 1;
                let command = &batch.moves()[place];
                if let Err(rejection) =
                    self.find_mover(place, command.id).and_then(|slot| match command.fields() {
                        Some(fields) => {
                            self.touch(slot, fields);
                            Ok(())
                        }
                        None => {
                            self.move_to(slot, Some(command.place()), command.z(), command.jumps)
                        }
                    })
                {
                    reject(others_so_far + place, command.id, rejection);
                }
            }
            if let Some(command) = then
                && let Err(rejection) = self.obey(command)
            {
                reject(others_so_far + moves_so_far, command.id(), rejection);
            }
        }
        self.release_the_held();
        rejected
    }

    /// Looks some ids up ahead of their commands, so that the waits for their memory overlap.
    fn prefetch_entities(&self, ids: impl Iterator<Item = EntityId>) {
        let slots: SmallVec<[_; COMMANDS_AT_ONCE]> =
            ids.filter_map(|id| self.slots.get(&id).copied()).collect();
        for &slot in &slots {
            prefetch(self.now.body(slot));
            prefetch(&self.now.kin[slot as usize]);
            prefetch(self.now.properties(slot));
        }
    }

    fn obey(&mut self, command: &Command) -> Result<(), Rejection> {
        match *command {
            Command::Add { id, place, ref properties } => self.add(id, place, properties)?,
            Command::Move { id, place } => {
                self.set(self.find(id)?, &Update::new().with_place(place))?
            }
            Command::Set { id, ref update } => self.set(self.find(id)?, update)?,
            Command::Remove { id, place } => self.remove(self.find(id)?, place)?,
            Command::Refresh { id } => self.refresh(self.find(id)?),
            Command::Follow { id, target } => {
                let (watcher, target) = (self.find(id)?, self.find(target)?);
                self.set_link(Link::Follow { watcher, target }, watcher != target);
            }
            Command::Hide { id, target } => self.hide(self.find(id)?, self.find(target)?)?,
            Command::Unfollow { id, target } => {
                if let (watcher, Some(&target)) = (self.find(id)?, self.slots.get(&target)) {
                    self.set_link(Link::Follow { watcher, target }, false);
                }
            }
            Command::Unhide { id, target } => {
                if let (watcher, Some(&target)) = (self.find(id)?, self.slots.get(&target)) {
                    self.set_link(Link::Hide { watcher, target }, false);
                }
            }
            Command::Join { id, group, roles: Roles { sees, seen, scouts } } => {
                self.set_roles(self.find(id)?, group, [sees, seen, scouts])?;
            }
            Command::Part { id, group } => self.set_roles(self.find(id)?, group, [false; 3])?,
            Command::Attach { id, parent } => {
                self.attach(self.find(id)?, self.find(parent)?, false)?
            }
            Command::AttachCarried { id, parent } => {
                self.attach(self.find(id)?, self.find(parent)?, true)?
            }
            Command::Detach { id } => {
                let child = self.find(id)?;
                if self.now.parent(child).is_some() {
                    self.set_parent(child, None, false);
                }
            }
            Command::Touch { id, fields } => self.touch(self.find(id)?, fields),
            Command::Resend { id, target, fields } => {
                self.resend(self.find(id)?, target, fields)?
            }
            Command::Signal { tag, id, radius } => {
                let slot = self.find(id)?;
                let (source, body) = (SignalSource::Entity(slot), self.now.body(slot));
                self.signal(Signal { tag, source, space: body.space, point: body.point, radius })?;
            }
            Command::SignalAt { tag, position, z, space, radius } => {
                check_finite(position).and(check_number("z", z))?;
                let (source, point) = (SignalSource::Place, Point { at: position, z });
                self.signal(Signal { tag, source, space, point, radius: Some(radius) })?;
            }
            Command::LinkRooms { space, rooms } => {
                let links = &self.now.links;
                require(
                    links.room_links < MAX_ROOM_LINKS || links.joins(space, rooms),
                    format_args!("a world may have at most {MAX_ROOM_LINKS} links between rooms"),
                )?;
                self.set_link(Link::Rooms(RoomLink::new(space, rooms)), rooms[0] != rooms[1]);
            }
            Command::UnlinkRooms { space, rooms } => {
                self.set_link(Link::Rooms(RoomLink::new(space, rooms)), false)
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        id: EntityId,
        place: Place,
        properties: &Properties,
    ) -> Result<(), Rejection> {
        if self.slots.contains_key(&id) {
            let message = format_args!("an entity already has the id {id}");
            return Err(Rejection::new(Reason::DuplicateEntity, message));
        }
        let rules = &self.past.rules;
        let point = Point { at: rules.locate(place)?, z: place.split().1.unwrap_or(0.0) };
        rules.check(properties)?;
        if self.entities() >= self.max_entities {
            let message = format_args!(
                "the world already holds {} entities (max_entities)",
                self.max_entities
            );
            return Err(Rejection::new(Reason::TooManyEntities, message));
        }
        let gid = rules.grid.gid(rules.grid.cell_at(point.at));
        let (slot, properties) = (self.next_slot(), self.share(properties));
        self.insert(slot, id, point, gid, properties);
        Ok(())
    }

    #[inline(never)]
    fn move_to(
        &mut self,
        slot: Slot,
        place: Option<Place>,
        z: Option<f32>,
        jumps: bool,
    ) -> Result<(), Rejection> {
        let body = self.now.body(slot);
        let at = place.map_or(Ok(body.point.at), |place| self.rules().locate(place))?;
        let point =
            Point { at, z: z.map_or(Ok(body.point.z), |z| check_number("z", z).map(|()| z))? };
        if body.has(Flags::CARRIED) {
            let carry = self.news.orders.carries.entry(slot).or_default();
            carry.has_place |= place.is_some();
            carry.has_z |= z.is_some();
        }
        if jumps {
            self.now.body_mut(slot).flags |= Flags::TOLD_TO_JUMP;
        }
        self.place(slot, point);
        Ok(())
    }

    fn set(&mut self, slot: Slot, update: &Update) -> Result<(), Rejection> {
        let properties = update.applied_to(self.now.properties(slot));
        self.rules().check(&properties)?;
        self.move_to(slot, update.place, update.z, update.jump)?;
        if properties != *self.now.properties(slot) {
            let properties = self.share(&properties);
            self.set_properties(slot, properties);
        }
        Ok(())
    }

    fn remove(&mut self, slot: Slot, place: Option<Place>) -> Result<(), Rejection> {
        if let Some(place) = place {
            let (at, gid) = (self.rules().locate(place)?, self.now.body(slot).gid);
            if !self.margins.keeps(self.rules().grid.cell_of(gid), at) {
                let message = format_args!(
                    "entity {} is in cell {gid}, which doesn't hold {at}",
                    self.now.id(slot)
                );
                return Err(Rejection::new(Reason::WrongCell, message));
            }
        }
        let (now, orders) = (&mut self.now, &mut self.news.orders);
        if now.body(slot).has(Flags::SIGNALLED) {
            if self.past.state.body(slot).is_present() {
                let lineage = now.ancestors(slot).chain([slot]);
                let hiders = lineage.flat_map(|hidden| now.links.hides.backward.of(hidden));
                orders.hidden_when_removed.insert(slot, hiders.collect());
            } else {
                // The slot is free at once, and the next entity in it must not inherit these.
                for place in self.news.signals_of.remove(&slot).unwrap_or_default() {
                    orders.signals[place as usize].source = SignalSource::Gone;
                }
                now.body_mut(slot).flags.remove(Flags::SIGNALLED);
            }
        }
        orders.refreshed.remove(&slot);
        if let Some(fields) = self.news.fields.get_mut(slot as usize) {
            *fields = 0;
        }
        orders.carries.remove(&slot);
        self.delete(slot);
        Ok(())
    }

    fn refresh(&mut self, slot: Slot) {
        self.news.orders.refreshed.insert(slot);
        self.mark_changed(slot);
    }

    fn hide(&mut self, watcher: Slot, target: Slot) -> Result<(), Rejection> {
        let hides = &self.now.links.hides.forward;
        require(
            watcher == target
                || hides.count(watcher) < MAX_HIDES_PER_WATCHER
                || hides.contains(watcher, target),
            format_args!("at most {MAX_HIDES_PER_WATCHER} targets may be hidden from one watcher"),
        )?;
        self.set_link(Link::Hide { watcher, target }, watcher != target);
        Ok(())
    }

    fn set_roles(
        &mut self,
        member: Slot,
        group: GroupId,
        roles: [bool; 3],
    ) -> Result<(), Rejection> {
        let (links, roles) = (&self.now.links, Role::ALL.into_iter().zip(roles));
        for (role, _) in
            roles.clone().filter(|&(role, has)| has && !links.groups(role).contains(member, group))
        {
            require(
                links.groups(role).count(member) < MAX_GROUPS_PER_ENTITY,
                format_args!(
                    "an entity may have the same role in at most {MAX_GROUPS_PER_ENTITY} groups"
                ),
            )?;
            require(
                links.members(role).count(group) < MAX_GROUP_MEMBERS,
                format_args!(
                    "at most {MAX_GROUP_MEMBERS} members of group {group} may have the same role"
                ),
            )?;
        }
        roles.for_each(|(role, has)| self.set_link(Link::Member { member, group, role }, has));
        Ok(())
    }

    fn attach(&mut self, child: Slot, parent: Slot, is_carried: bool) -> Result<(), Rejection> {
        let (now, body) = (&self.now, self.now.body(child));
        if now.parent(child) == Some(parent) && body.has(Flags::CARRIED) == is_carried {
            return Ok(());
        }
        require(
            parent != child && now.ancestors(parent).all(|ancestor| ancestor != child),
            format_args!("attaching {} to {} would make a circle", now.id(child), now.id(parent)),
        )?;
        let depth = |slot| now.ancestors(slot).count();
        let below = now.subtree(child).map(depth).max().unwrap_or(0) - depth(child);
        require(
            depth(parent) + 2 + below <= MAX_CHAIN_LEN,
            format_args!("a chain of attachments may have at most {MAX_CHAIN_LEN} entities"),
        )?;
        if is_carried {
            let last = self.last().body(child);
            let had_moved = last.has(Flags::CARRIED) || last.point != body.point;
            let carry =
                Carry { anchor: Some(now.body(parent).point), had_moved, ..Carry::default() };
            self.news.orders.carries.insert(child, carry);
        }
        self.set_parent(child, Some(parent), is_carried);
        Ok(())
    }

    pub(super) fn touch(&mut self, slot: Slot, fields: u32) {
        if fields != 0 {
            lengthen(&mut self.news.fields, slot as usize + 1, || 0);
            self.news.fields[slot as usize] |= fields;
            if !self.now.body(slot).has(Flags::TOUCHED) {
                self.news.touched.push(slot);
                self.mark(slot, Flags::TOUCHED);
            }
        }
    }

    fn resend(&mut self, watcher: Slot, target: EntityId, fields: u32) -> Result<(), Rejection> {
        let was_there = |slot: &Slot| self.last().body(*slot).is_present();
        let Some(target) = self
            .slots
            .get(&target)
            .copied()
            .filter(|target| was_there(target) && was_there(&watcher))
        else {
            return Ok(());
        };
        let orders = &mut self.news.orders;
        let is_new =
            orders.resends.get(&watcher).is_none_or(|resends| !resends.contains_key(&target));
        require(
            !is_new || orders.resend_count < MAX_RESENDS_PER_TICK,
            format_args!("at most {MAX_RESENDS_PER_TICK} resends may wait for a tick"),
        )?;
        orders.resend_count += usize::from(is_new);
        *orders.resends.entry(watcher).or_default().entry(target).or_default() |= fields;
        Ok(())
    }

    fn signal(&mut self, signal: Signal) -> Result<(), Rejection> {
        check_distance("the signal's radius", signal.radius.unwrap_or(0.0))?;
        let place = self.news.orders.signals.len();
        require(
            place < MAX_SIGNALS_PER_TICK,
            format_args!("at most {MAX_SIGNALS_PER_TICK} signals may wait for a tick"),
        )?;
        self.news.orders.signals.push(signal);
        self.note_signal(place);
        Ok(())
    }

    /// Marks the source of the signal at this place among the orders.
    pub(super) fn note_signal(&mut self, place: usize) {
        if let SignalSource::Entity(slot) = self.news.orders.signals[place].source {
            self.news.signals_of.entry(slot).or_default().push(place as u32);
            self.mark(slot, Flags::SIGNALLED);
        }
    }
}
