//! A whole world as plain data, which is what a snapshot holds.
//!
//! Snapshot format 3 is these types, and those that they contain, as postcard encodes them. A change
//! to any of them is a new format. A new property is not: see [`Property`].

use super::{
    World,
    body::{Flags, Slot},
    crew::Crew,
    edits::{Attention, Edits, PatchEdit, SightEdit},
    lingering::LingerEdit,
    links::Link,
    news::Orders,
    past::Past,
    pending::Pending,
    sights::Sight,
    state::{ALL_SENT, Loans, State},
};
use crate::{
    collections::Map,
    geometry::{Gid, Point},
    model::{
        EntityId,
        events::Span,
        limits::DEFERRED_PAIR_WEIGHT,
        properties::{Properties, Property, Update},
        rules::Rules,
        tiers::Period,
    },
};
use serde::{Deserialize, Serialize};
use std::{cmp::Reverse, sync::Arc};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SavedWorld {
    pub tick: u64,
    /// Whether `sights` are whole, and not only what watchers don't share.
    pub lists_all: bool,
    pub profiles: Vec<Profile>,
    /// By slot. An id that was removed and added again since the last tick has two.
    pub entities: Vec<SavedEntity>,
    /// The links of the last tick, and those that have ended and begun since.
    pub links: Vec<Link>,
    pub ended_links: Vec<Link>,
    pub new_links: Vec<Link>,
    pub loans: Loans,
    pub sights: Vec<(Slot, SavedSight)>,
    pub lingering: Vec<LingerEdit>,
    /// Each watcher with a margin, and the targets that came into its sight or went out at the last tick.
    pub flips: Vec<(Slot, Vec<Slot>)>,
    pub orders: Orders,
    /// Those that were told to jump.
    pub jumped: Vec<Slot>,
    /// Each entity that was touched, with the fields.
    pub touched: Vec<(Slot, u32)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SavedSight {
    pub stored: Vec<Slot>,
    pub pending: Option<Box<Pending<Slot>>>,
}

impl SavedSight {
    pub fn of(past: &Past, sight: &Sight, stored: Vec<Slot>) -> Self {
        Self {
            stored,
            pending: sight.pending.as_ref().map(|it| it.renamed(|at| past.state.member(at))),
        }
    }
}

/// Properties that any number of entities have.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<Property>", into = "Vec<Property>")]
pub(crate) struct Profile(pub Arc<Properties>);

impl From<Vec<Property>> for Profile {
    fn from(properties: Vec<Property>) -> Self {
        Self(Arc::new(Update::of(&properties).applied_to(&Properties::new())))
    }
}

impl From<Profile> for Vec<Property> {
    fn from(profile: Profile) -> Self {
        profile.0.beyond_defaults().properties()
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct SavedEntity {
    pub id: EntityId,
    pub last: Option<Placed>,
    pub now: Option<Placed>,
    pub unsent: Period,
    pub wakers: u32,
    pub is_watched: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Placed {
    pub point: Point,
    pub gid: Gid,
    /// A place in [`SavedWorld::profiles`].
    pub profile: u32,
    pub parent: Option<Slot>,
    pub is_carried: bool,
}

impl SavedWorld {
    pub fn of(world: &World) -> Self {
        let (past, last) = (&world.past, world.last());
        let (mut profiles, mut places) = (Vec::new(), Map::default());
        let mut placed = |state: &State, slot: Slot| {
            let (body, properties) = (state.body(slot), &state.properties[slot as usize]);
            let body = Some(body).filter(|body| body.is_present())?;
            let profile = *places.entry(Arc::as_ptr(properties)).or_insert_with(|| {
                profiles.push(Profile(properties.clone()));
                profiles.len() as u32 - 1
            });
            let (parent, is_carried) = (state.ancestors(slot).next(), body.has(Flags::CARRIED));
            Some(Placed { point: body.point, gid: body.gid, profile, parent, is_carried })
        };
        let entities = last.slots().map(|slot| {
            let at_last_tick = placed(last, slot);
            SavedEntity {
                id: world.now.id(slot),
                last: at_last_tick,
                now: if world.news.active.contains(slot) {
                    placed(&world.now, slot)
                } else {
                    at_last_tick
                },
                unsent: if at_last_tick.is_some() { last.unsent[slot as usize] } else { ALL_SENT },
                wakers: past.wakers.get(slot as usize).copied().unwrap_or(0),
                is_watched: past.watched.contains(slot),
            }
        });
        let entities = entities.collect();
        let (ended_links, new_links) =
            world.news.toggled.iter().partition(|&&link| last.links.holds(link));
        let sights = last.slots().filter_map(|watcher| {
            let sight = Some(past.sight(watcher)).filter(|sight| !sight.is_empty())?;
            Some((watcher, SavedSight::of(past, sight, past.stored(sight).collect())))
        });
        let flips = past.flips().map(|(watcher, targets)| (last.member(watcher), targets.to_vec()));
        Self {
            tick: past.tick,
            lists_all: last.lists_all,
            profiles,
            entities,
            links: last.links.all().collect(),
            ended_links,
            new_links,
            loans: last.loans.clone(),
            sights: sights.collect(),
            lingering: past.lingering.all().collect(),
            flips: flips.collect(),
            orders: world.news.orders.clone(),
            jumped: world
                .news
                .active
                .iter()
                .filter(|&it| world.now.body(it).has(Flags::TOLD_TO_JUMP))
                .collect(),
            touched: world
                .news
                .touched
                .iter()
                .map(|&slot| (slot, world.news.fields(slot)))
                .filter(|&(_, fields)| fields != 0)
                .collect(),
        }
    }

    pub fn properties(&self, placed: Placed) -> &Arc<Properties> {
        &self.profiles[placed.profile as usize].0
    }

    /// The links that hold after every command so far.
    pub fn present_links(&self) -> impl Iterator<Item = Link> {
        let ended: crate::collections::Set<_> = self.ended_links.iter().collect();
        self.links.iter().filter(move |link| !ended.contains(link)).chain(&self.new_links).copied()
    }

    /// Closes the gaps between the slots of a saved world that was taken straight after a commit.
    pub fn packed(mut self) -> Self {
        let mut next = 0..;
        let slots: Vec<_> =
            self.entities.iter().map(|entity| entity.last.and_then(|_| next.next())).collect();
        let moved = |slot: &mut Slot| {
            *slot = slots[*slot as usize].expect("only a present entity is referred to")
        };
        self.entities.retain(|entity| entity.last.is_some());
        let placed = self
            .entities
            .iter_mut()
            .flat_map(|entity| entity.last.iter_mut().chain(&mut entity.now));
        placed.flat_map(|placed| &mut placed.parent).for_each(moved);
        self.links.iter_mut().flat_map(Link::slots_mut).for_each(moved);
        for loans in self.loans.values_mut() {
            *loans = loans
                .drain()
                .filter_map(|(slot, loan)| Some((slots[slot as usize]?, loan)))
                .collect();
        }
        for (watcher, SavedSight { stored, pending }) in &mut self.sights {
            let deferred = pending.iter_mut().flat_map(|pending| &mut pending.deferred);
            stored
                .iter_mut()
                .chain(deferred.map(|deferred| &mut deferred.target))
                .chain([watcher])
                .for_each(moved);
        }
        self.lingering
            .iter_mut()
            .flat_map(|edit| [&mut edit.watcher, &mut edit.target])
            .for_each(moved);
        self.flips.retain(|&(watcher, _)| slots[watcher as usize].is_some());
        for (watcher, targets) in &mut self.flips {
            targets.retain(|&target| slots[target as usize].is_some());
            targets.iter_mut().chain([watcher]).for_each(moved);
        }
        self
    }
}

impl World {
    /// Builds a world from a sound saved world of its rules: first the last tick, then what came after it.
    pub fn from_saved(rules: Rules, max_entities: usize, mut saved: SavedWorld) -> Self {
        let mut world = Self::without_sights(rules, max_entities, &mut saved);
        world.restore_sights(saved);
        // A saved world doesn't say who needs attention, so the next tick finds that out anew.
        let past = &mut world.past;
        for (slot, body) in (0..).zip(&past.state.bodies) {
            let is = past.state.properties(slot);
            let has_own_state = body.is_present() && !past.sights.at(Some(body.address)).is_empty()
                || past.lingering.of(slot).is_some()
                || world.related.contains(slot);
            if body.has(Flags::LISTS_VIEW) || is.watches() && (is.silent || has_own_state) {
                past.sights.attend(body.address, Attention::Restless);
            }
        }
        world
    }

    pub(super) fn without_sights(
        rules: Rules,
        max_entities: usize,
        saved: &mut SavedWorld,
    ) -> Self {
        let mut world = Self::new(rules, max_entities);
        world.now.lengthen(saved.entities.len());
        world.past.state.lengthen(saved.entities.len());
        world.restore_last_state(saved);
        world.restore_present(saved);
        saved.touched.iter().for_each(|&(slot, fields)| world.touch(slot, fields));
        saved.jumped.iter().for_each(|&slot| world.mark(slot, Flags::TOLD_TO_JUMP));
        world.restore_orders(std::mem::take(&mut saved.orders));
        world
    }

    fn restore_last_state(&mut self, saved: &mut SavedWorld) {
        (self.past.tick, self.now.lists_all) = (saved.tick, saved.lists_all);
        let existed = || {
            (0..)
                .zip(&saved.entities)
                .filter_map(|(slot, entity)| Some((slot, entity, entity.last?)))
        };
        for (slot, entity, last) in existed() {
            self.insert(slot, entity.id, last.point, last.gid, saved.properties(last).clone());
            self.now.unsent[slot as usize] = entity.unsent;
            self.past.watched.set(slot, entity.is_watched);
        }
        for (slot, _, last) in existed().filter(|(.., last)| last.parent.is_some()) {
            self.set_parent(slot, last.parent, last.is_carried);
        }
        saved.links.iter().for_each(|&link| self.set_link(link, true));
        self.share_heritages();
        if self.rules().view.report_watched {
            self.past.wakers = saved.entities.iter().map(|entity| entity.wakers).collect();
        }
        self.now.loans = std::mem::take(&mut saved.loans);
        self.copy_to_past(&mut Crew::default());
        self.now.lists_all = false;
    }

    pub(super) fn restore_sights(&mut self, saved: SavedWorld) {
        let past = &mut self.past;
        past.sights.lengthen(self.tiles.bound());
        for (watcher, SavedSight { stored, pending }) in saved.sights {
            let deferred = pending.as_ref().map_or(0, |pending| pending.len());
            self.pairs += stored.len() as u64 + deferred as u64 * DEFERRED_PAIR_WEIGHT;
            let mut addresses: Vec<_> =
                stored.iter().map(|&it| past.state.body(it).address).collect();
            addresses.sort_unstable();
            let patches = addresses.chunk_by(|a, b| a.tile() == b.tile()).map(|all| {
                let added = all.iter().fold(0, |lanes, address| lanes | address.bit());
                PatchEdit { tile: all[0].tile(), dropped: 0, added }
            });
            past.sights.change(past.state.body(watcher).address, |sight| {
                sight.edit(&patches.collect::<Vec<_>>());
                sight.pending = pending.map(|it| it.renamed(|slot| past.state.body(slot).address));
            });
        }
        for edit in saved.lingering {
            self.pairs += DEFERRED_PAIR_WEIGHT;
            past.lingering.edit(edit);
        }
        let mut edits = Edits::default();
        for (watcher, targets) in saved.flips {
            if let Some(watcher) = past.address(watcher) {
                let flipped = Span::append(&mut edits.flipped, targets);
                edits.sights.push(SightEdit { watcher, flipped, ..SightEdit::default() });
            }
        }
        past.edits = vec![edits];
    }

    fn restore_present(&mut self, saved: &SavedWorld) {
        let entities = || (0..).zip(&saved.entities);
        for (slot, entity) in entities() {
            match (entity.last, entity.now) {
                (None, None) => self.free_slots.push(Reverse(slot)),
                (Some(_), None) => self.delete(slot),
                _ => {}
            }
        }
        let mut attached = Vec::new();
        for (slot, entity) in
            entities().filter(|(_, entity)| entity.last != entity.now || saved.lists_all)
        {
            let Some(now) = entity.now else { continue };
            let properties = saved.properties(now).clone();
            match entity.last {
                None => self.insert(slot, entity.id, now.point, now.gid, properties),
                Some(last) => {
                    self.place_in(slot, now.point, now.gid);
                    if last.profile != now.profile || saved.lists_all {
                        self.set_properties(slot, properties);
                    }
                }
            }
            if (self.now.parent(slot), self.now.body(slot).has(Flags::CARRIED))
                != (now.parent, now.is_carried)
            {
                self.set_parent(slot, None, false);
                attached.push((slot, now));
            }
        }
        attached
            .into_iter()
            .for_each(|(slot, now)| self.set_parent(slot, now.parent, now.is_carried));
        saved.ended_links.iter().for_each(|&link| self.set_link(link, false));
        saved.new_links.iter().for_each(|&link| self.set_link(link, true));
    }

    fn restore_orders(&mut self, orders: Orders) {
        orders
            .refreshed
            .iter()
            .chain(orders.carries.keys())
            .for_each(|&slot| self.mark_changed(slot));
        let resend_count = orders.resends.values().map(|resends| resends.len()).sum();
        self.news.orders = Orders { resend_count, ..orders };
        (0..self.news.orders.signals.len()).for_each(|place| self.note_signal(place));
    }
}
