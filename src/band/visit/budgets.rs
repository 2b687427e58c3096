//! Tells what is due, as far as the watcher's budgets and bandwidth allow, and defers the rest.

use super::Visit;
use crate::{
    band::output::Output,
    geometry::Gid,
    model::events::Delays,
    world::{Deferred, Flags, Pending, Slot, Terrain},
};
use std::{cmp::Reverse, collections::BinaryHeap, mem};

/// Something that can wait. The lesser of two is told first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Item {
    urgency: Reverse<u64>,
    /// The bits of its squared distance, which are in its order.
    distance: u32,
    kind: Kind,
    /// Its gid, or the id of its target or root.
    id: u64,
    /// Its place among the waiting cells or the updates, or that of its root among the enters.
    place: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Cell,
    Family,
    Update,
}

/// The memory in which items are ranked.
#[derive(Default)]
pub(super) struct Queue {
    items: Vec<Reverse<Item>>,
    /// In step with the waiting cells.
    is_cell_told: Vec<bool>,
}

/// One watcher's link during one tick.
struct Link<'a> {
    credit: i64,
    terrain: Option<Terrain>,
    delays: &'a mut Delays,
}

impl Visit<'_> {
    /// Completes the draft, and gives what the watcher is left with.
    #[inline]
    pub(super) fn tell_within_budgets(
        &mut self,
        terrain: Option<Terrain>,
        out: &mut Output,
    ) -> Pending {
        let (is, work) = (self.eye.properties, &mut *self.work);
        let has_only_enters = work.updates.len() + work.deferred.len() + work.signals.len() == 0
            && terrain.is_none()
            && !self.any_flags.intersects(Flags::CHILD | Flags::SIGNALLED);
        if has_only_enters && !is.has_budget() && self.old.pending.is_none() {
            work.draft.entered.extend(work.enters.iter().map(|enter| enter.target));
            return Pending::default();
        }
        work.queue.is_cell_told.clear();
        work.queue
            .is_cell_told
            .resize(terrain.as_ref().map_or(0, |terrain| terrain.waiting.len()), false);
        let mut link = Link { credit: self.credit(), terrain, delays: &mut out.summary.delays };
        self.group_families();
        if self.all_fits(&link) {
            self.tell_all(&mut link);
        } else {
            self.tell_by_urgency(&mut link);
        }
        self.tell_signals(&mut link);
        self.defer_the_rest(link)
    }

    /// What the watcher may be told, after what can't wait among that which is drafted.
    fn credit(&self) -> i64 {
        let (is, draft, costs) =
            (self.eye.properties, &self.work.draft, &self.eye.rules.view.costs);
        let Some(bandwidth) = is.bandwidth.filter(|_| is.is_told()) else { return i64::MAX };
        let overdraft =
            self.old.pending.as_ref().filter(|_| self.goes_on()).map_or(0, |old| old.overdraft);
        let leaves = if draft.reset { 0 } else { draft.left.len() + draft.cells_left.len() };
        let spent = leaves as i64 * i64::from(costs.leave)
            + draft.jumped.len() as i64 * i64::from(costs.jump);
        i64::from(bandwidth).saturating_sub_unsigned(overdraft).saturating_sub(spent)
    }

    /// Puts the enters of each family together, with each parent before its children.
    fn group_families(&mut self) {
        let now = &self.world.now;
        if self.any_flags.intersects(Flags::CHILD) {
            self.work.enters.sort_unstable_by_key(|enter| {
                (now.root(enter.target), now.ancestors(enter.target).count())
            });
        }
    }

    fn enter_cost(&self, target: Slot) -> i64 {
        self.world
            .now
            .properties(target)
            .enter_cost
            .unwrap_or(self.eye.rules.view.costs.enter)
            .into()
    }

    fn update_cost(&self, update: &Deferred) -> i64 {
        let costs = &self.eye.rules.view.costs;
        i64::from(update.moves) * i64::from(costs.r#move)
            + i64::from(update.owed_fields != 0) * i64::from(costs.touch)
    }

    /// Whether nothing would have to wait, so that nothing needs ranking.
    fn all_fits(&self, link: &Link) -> bool {
        let (is, work, costs) = (self.eye.properties, &*self.work, &self.eye.rules.view.costs);
        let fits = |count: usize, budget: Option<u32>| {
            budget.is_none_or(|budget| count <= budget as usize)
        };
        let cost = || {
            work.enters.iter().map(|enter| self.enter_cost(enter.target)).sum::<i64>()
                + work.updates.iter().map(|update| self.update_cost(update)).sum::<i64>()
                + work.draft.moved.len() as i64 * i64::from(costs.r#move)
                + work.queue.is_cell_told.len() as i64 * i64::from(costs.cell)
        };
        fits(work.enters.len(), is.enter_budget)
            && fits(work.updates.len() + work.draft.moved.len(), is.move_budget)
            && (is.bandwidth.is_none() || cost() < link.credit)
    }

    fn tell_all(&mut self, link: &mut Link) {
        link.charge(
            self.work.draft.moved.len() as i64 * i64::from(self.eye.rules.view.costs.r#move),
        );
        (0..self.work.queue.is_cell_told.len()).for_each(|place| self.tell_cell(place, link));
        (0..self.work.enters.len()).for_each(|place| self.tell_enter(place, link));
        (0..self.work.updates.len()).for_each(|place| self.tell_update(place, link));
    }

    fn tell_by_urgency(&mut self, link: &mut Link) {
        let (is, now) = (self.eye.properties, &self.world.now);
        let mut items = mem::take(&mut self.work.queue.items);
        items.clear();
        let (own_root, mut place) = (now.root(self.eye.slot), 0);
        while let Some(&Deferred { target, since, .. }) = self.work.enters.get(place) {
            let (root, first) = (now.root(target), place);
            place = self.family_end(first);
            if root != target || root == own_root || self.work.told_roots.contains(&root) {
                self.tell_family(first, link);
            } else {
                items.push(self.item(Kind::Family, target, since, first));
            }
        }
        keep_most_urgent(&mut items, 0, is.enter_budget);

        let families = items.len();
        self.merge_moves_into_updates();
        let updates = self.work.updates.iter().enumerate();
        items
            .extend(updates.map(|(place, update)| {
                self.item(Kind::Update, update.target, update.since, place)
            }));
        keep_most_urgent(&mut items, families, is.move_budget);

        for (place, cell) in
            link.terrain.iter().flat_map(|terrain| terrain.waiting.iter().enumerate())
        {
            let distance = self.cell_distance_squared(cell.gid);
            let (urgency, id) = (self.urgency(cell.since, 0, distance), cell.gid.0.into());
            items.push(Reverse(Item {
                urgency,
                distance: distance.to_bits(),
                kind: Kind::Cell,
                id,
                place: place as u32,
            }));
        }

        let mut queue = BinaryHeap::from(items);
        // Without a bandwidth all of them are told, so their order doesn't matter.
        if is.bandwidth.is_none() {
            queue.drain().for_each(|Reverse(item)| self.tell_item(item, link));
        }
        while let Some(Reverse(item)) = (link.credit > 0).then(|| queue.pop()).flatten() {
            self.tell_item(item, link);
        }
        let is_untold = |Reverse(item): &Reverse<Item>| {
            item.kind != Kind::Cell || !self.work.queue.is_cell_told[item.place as usize]
        };
        link.delays.full_links += u64::from(queue.iter().any(is_untold));
        self.work.queue.items = queue.into_vec();
    }

    #[inline]
    fn item(&self, kind: Kind, target: Slot, since: u32, place: usize) -> Reverse<Item> {
        let now = &self.world.now;
        let distance =
            now.nearest_eye(&self.shares.sources, target, self.eye.distance_squared(target));
        let urgency = self.urgency(since, now.priority(target), distance);
        Reverse(Item {
            urgency,
            distance: distance.to_bits(),
            kind,
            id: now.id(target),
            place: place as u32,
        })
    }

    #[inline]
    fn urgency(&self, since: u32, priority: u8, distance_squared: f32) -> Reverse<u64> {
        let rings = &self.world.past.rings;
        let weight =
            (u64::from(priority) + 1) << (rings.longest - rings.period_at(distance_squared));
        Reverse((u64::from(self.waited(since)) + 1).saturating_mul(weight))
    }

    #[inline]
    fn waited(&self, since: u32) -> u32 {
        (self.world.tick() as u32).wrapping_sub(since)
    }

    #[inline]
    fn tell_item(&mut self, item: Item, link: &mut Link) {
        match item.kind {
            Kind::Cell => self.tell_cell(item.place as usize, link),
            Kind::Family => self.tell_family(item.place as usize, link),
            Kind::Update => self.tell_update(item.place as usize, link),
        }
    }

    /// The place after the last enter of the family whose first is at `first`.
    fn family_end(&self, first: usize) -> usize {
        let (now, enters) = (&self.world.now, &self.work.enters);
        let root = now.root(enters[first].target);
        first + enters[first..].iter().take_while(|enter| now.root(enter.target) == root).count()
    }

    /// Tells a family's enters. If its root is among them, the root's cell comes with it.
    fn tell_family(&mut self, first: usize, link: &mut Link) {
        let body = self.world.now.body(self.work.enters[first].target);
        let terrain = link
            .terrain
            .as_ref()
            .filter(|terrain| terrain.space == body.space && !body.has(Flags::CHILD));
        if let Some(place) = terrain.and_then(|terrain| terrain.waiting_place(body.gid)) {
            self.tell_cell(place, link);
        }
        (first..self.family_end(first)).for_each(|place| self.tell_enter(place, link));
    }

    #[inline]
    fn tell_enter(&mut self, place: usize, link: &mut Link) {
        let Deferred { target, since, .. } = self.work.enters[place];
        self.work.enters[place].enters = false;
        self.work.draft.entered.push(target);
        link.delays.enters.note_told(self.waited(since));
        if self.eye.properties.bandwidth.is_some() {
            link.charge(self.enter_cost(target));
        }
        self.hear_signals_of(target);
    }

    #[inline]
    fn tell_update(&mut self, place: usize, link: &mut Link) {
        let update = self.work.updates[place];
        self.work.updates[place] =
            Deferred { piled_fields: update.piled_fields, ..Deferred::of(update.target) };
        if update.moves {
            self.work.draft.moved.push(update.target);
        }
        if update.owed_fields != 0 {
            self.work.draft.touched.push(update.target);
            self.work.draft.fields.push(update.owed_fields);
        }
        link.delays.updates.note_told(self.waited(update.since));
        link.charge(self.update_cost(&update));
    }

    fn tell_cell(&mut self, place: usize, link: &mut Link) {
        if let Some(terrain) = &link.terrain
            && !mem::replace(&mut self.work.queue.is_cell_told[place], true)
        {
            let cell = terrain.waiting[place];
            self.work.draft.cells_entered.push(cell.gid);
            link.delays.cells.note_told(self.waited(cell.since));
            link.charge(self.eye.rules.view.costs.cell.into());
        }
    }

    fn tell_signals(&mut self, link: &mut Link) {
        let (work, orders) = (&mut *self.work, &self.world.news.orders);
        work.signals.sort_unstable();
        work.draft
            .signals
            .extend(work.signals.iter().map(|&place| orders.signals[place as usize].tag));
        link.charge(work.signals.len() as i64 * i64::from(self.eye.rules.view.costs.signal));
    }

    fn defer_the_rest(&mut self, Link { credit, mut terrain, delays }: Link) -> Pending {
        let mut cells = mem::take(&mut self.work.draft.cells_entered);
        cells.sort_unstable_by_key(|&gid: &Gid| (self.cell_distance_squared(gid).to_bits(), gid));
        let work = &mut *self.work;
        work.draft.cells_entered = cells;
        if let Some(Terrain { waiting, .. }) = &mut terrain {
            let mut are_told = work.queue.is_cell_told.iter();
            waiting.retain(|_| are_told.next() == Some(&false));
            waiting.shrink_to_fit();
            delays.cells.waiting += waiting.len() as u64;
        }
        work.enters.retain(|enter| enter.enters);
        work.updates.retain(|update| update.is_owed() || update.piled_fields != 0);
        delays.enters.waiting += work.enters.len() as u64;
        delays.updates.waiting +=
            work.updates.iter().filter(|update| update.is_owed()).count() as u64;
        let deferred = [&work.enters[..], &work.updates, &work.deferred].concat();
        Pending { deferred, terrain, overdraft: credit.min(0).unsigned_abs() }
    }
}

impl Link<'_> {
    #[inline]
    fn charge(&mut self, cost: i64) {
        self.credit = self.credit.saturating_sub(cost);
    }
}

/// Of the items from `first` on, keeps as many as a budget allows.
fn keep_most_urgent(items: &mut Vec<Reverse<Item>>, first: usize, budget: Option<u32>) {
    if let Some(budget) =
        budget.map(|budget| budget as usize).filter(|&budget| budget < items.len() - first)
    {
        items[first..].select_nth_unstable_by_key(budget, |item| item.0);
        items.truncate(first + budget);
    }
}
