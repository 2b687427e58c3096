//! Lists the watchers that a tick must look at, whether or not anything has happened near them.

use super::{
    World,
    address::Patch,
    body::Flags,
    links::{Link, Role},
    prepare::Agenda,
};
use crate::{
    collections::{Map, Set},
    model::GroupId,
};

impl World {
    pub(super) fn choose_watchers(&mut self) {
        self.note_links();
        self.note_regrouped_families();
        self.note_lingerers();
        self.call_watchers();
        self.choose_watchers_to_check();
    }

    fn note_links(&mut self) {
        let Agenda { relinked, relinked_rooms, .. } = &mut self.agenda;
        (*relinked, *relinked_rooms) = Default::default();
        for link in &self.news.toggled {
            match *link {
                Link::Hide { watcher, .. } => _ = relinked.insert(watcher),
                Link::Member { member, role: Role::Sees, .. } => _ = relinked.insert(member),
                Link::Rooms(link) => {
                    relinked_rooms.extend(link.rooms.map(|room| [link.space, room]))
                }
                Link::Follow { .. } | Link::Member { .. } => {}
            }
        }
    }

    /// A hide covers all that is attached to its target.
    fn note_regrouped_families(&mut self) {
        let (now, last, mut regrouped) = (&self.now, &self.past.state, Set::default());
        for &slot in self.news.changed.iter().take_while(|_| !now.links.hides.backward.is_empty()) {
            if !now.ancestors(slot).eq(last.ancestors(slot)) {
                let ancestors = now.ancestors(slot).chain(last.ancestors(slot));
                regrouped.extend(ancestors.filter(|&it| now.links.hides.backward.count(it) > 0));
            }
        }
        for hidden in regrouped {
            self.agenda.relinked.extend(now.links.hides.backward.of(hidden));
        }
    }

    fn note_lingerers(&mut self) {
        let (lingering, lingerers) = (&self.past.lingering, &mut self.agenda.lingerers);
        *lingerers = Map::default();
        if lingering.keepers.is_empty() {
            return;
        }
        for &target in self.news.changed.iter().chain(&self.news.touched) {
            let (is_changed, fields) =
                (self.now.body(target).has(Flags::CHANGED), self.news.fields(target));
            let has_new_fields = |watcher| {
                let lingerer = lingering.of(watcher).and_then(|kept| kept.get(&target));
                lingerer.is_none_or(|it| fields & !it.untold_fields != 0)
            };
            for watcher in
                lingering.keepers.of(target).filter(|&it| is_changed || has_new_fields(it))
            {
                lingerers.entry(watcher).or_default().push(target);
            }
        }
        for (watcher, root) in lingering.due(self.past.tick + 1) {
            lingerers.entry(watcher).or_default().extend(self.now.subtree(root));
        }
    }

    fn call_watchers(&mut self) {
        let Agenda { called, lingerers, relinked, .. } = &mut self.agenda;
        let (now, links, last_links) = (&self.now, &self.now.links, &self.past.state.links);
        // A watcher may not store a target that it is linked to, and yet see it once that has changed.
        let changed = || self.news.changed.iter().copied();
        let followers = changed().flat_map(|target| links.follows.backward.of(target));
        let of_changed = changed().flat_map(|member| links.groups(Role::Seen).of(member));
        let toggled = self.news.toggled.iter().filter_map(|link| match *link {
            Link::Member { group, role: Role::Seen | Role::Scouts, .. } => Some(group),
            _ => None,
        });
        // Those that share a group keep track of it by themselves.
        let stays_shared = |group: &GroupId| {
            links.shared_groups.contains(group) && last_links.shared_groups.contains(group)
        };
        let groups: Set<_> =
            of_changed.chain(toggled).filter(|group| !stays_shared(group)).collect();
        let in_groups = groups.into_iter().flat_map(|group| links.members(Role::Sees).of(group));
        let named = relinked.iter().chain(lingerers.keys()).chain(self.news.orders.resends.keys());
        called.clear();
        called.lengthen(self.tiles.bound());
        for body in named.copied().chain(followers).chain(in_groups).map(|slot| now.body(slot)) {
            if body.is_present() {
                called.insert(body.address);
            }
        }
    }

    fn choose_watchers_to_check(&mut self) {
        let Agenda { to_check, called, refiled, .. } = &mut self.agenda;
        let (far, reassigned) = (&self.past.sights.far, &self.tiles.reassigned);
        refiled.clone_from(reassigned);
        for body in
            self.news.changed.iter().chain(&self.news.changed_cell).map(|&it| self.now.body(it))
        {
            refiled.insert(body.address);
        }
        to_check.clone_from(far);
        to_check.lengthen(self.tiles.bound());
        to_check.remove_all(reassigned);
        to_check.insert_all(called);
        let moved_away = reassigned
            .patches()
            .map(|Patch { tile, lanes }| Patch { tile, lanes: lanes & far.of(tile) })
            .filter(|patch| patch.lanes != 0)
            .flat_map(|patch| self.past.state.members(patch));
        for body in
            moved_away.chain(self.news.changed.iter().copied()).map(|slot| self.now.body(slot))
        {
            if body.is_present() {
                to_check.insert(body.address);
            }
        }
    }
}
