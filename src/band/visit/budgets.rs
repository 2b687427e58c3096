//! Tells what is due, as far as the watcher's budgets and bandwidth allow, and defers the rest.

use super::{
    Visit, Workspace,
    urgency::{Claim, Item, ItemKind, keep_most_urgent, sort_most_urgent},
};
use crate::{
    band::output::Output,
    collections::buffers::push_if,
    geometry::Gid,
    model::events::{Delays, Span},
    world::{Address, Deferred, Flags, PendingEdit, Slot, Terrain},
};
use std::mem;

/// The memory in which items are ranked.
#[derive(Default)]
pub(super) struct Queue {
    items: Vec<Item>,
    /// In step with the waiting cells.
    is_cell_told: Vec<bool>,
}

/// What one watcher's link can still take in this tick.
struct Allowance<'a> {
    credit: i64,
    terrain: Option<Terrain>,
    delays: &'a mut Delays,
}

impl Allowance<'_> {
    #[inline(always)]
    fn charge(&mut self, cost: i64) {
        self.credit = self.credit.saturating_sub(cost);
    }
}

impl Visit<'_> {
    /// Completes the draft, and gives what the watcher is left with. Its records are the last in `out`.
    #[inline]
    pub(super) fn tell_within_budgets(
        &mut self,
        terrain: Option<Terrain>,
        out: &mut Output,
    ) -> PendingEdit {
        let is_cell_told = &mut self.work.queue.is_cell_told;
        is_cell_told.clear();
        is_cell_told.resize(terrain.as_ref().map_or(0, |terrain| terrain.waiting.len()), false);
        let mut allowance =
            Allowance { credit: self.credit(), terrain, delays: &mut out.summary.delays };
        self.group_families();
        if !self.has_budget || self.all_fits(&allowance) {
            self.tell_all(&mut allowance);
        } else {
            self.tell_by_urgency(&mut allowance);
        }
        self.tell_signals(&mut allowance);
        self.defer_the_rest(allowance, &mut out.edits.deferred)
    }

    /// What the watcher may be told, after what can't wait among that which is drafted.
    fn credit(&self) -> i64 {
        let (is, Workspace { draft, plain, .. }) = (self.watcher.properties, &*self.work);
        let Some(bandwidth) = is.bandwidth.filter(|_| is.is_told()) else { return i64::MAX };
        let overdraft =
            self.old.pending.as_ref().filter(|_| self.goes_on).map_or(0, |old| old.overdraft);
        let leaves = if draft.reset {
            0
        } else {
            plain.left.count + draft.left.len() + draft.cells_left.len()
        };
        let costs = &self.watcher.rules.view.costs;
        let spent = leaves as i64 * i64::from(costs.leave)
            + draft.jumped.len() as i64 * i64::from(costs.jump);
        i64::from(bandwidth).saturating_sub_unsigned(overdraft).saturating_sub(spent)
    }

    /// Puts the enters of each family together, with each parent before its children.
    fn group_families(&mut self) {
        let now = &self.world.now;
        if self.eventful_flags.intersects(Flags::CHILD) {
            self.work.enters.sort_unstable_by_key(|enter| {
                let target = now.member(enter.target);
                (now.root(target), now.ancestors(target).count())
            });
        }
    }

    fn enter_cost(&self, target: Address) -> i64 {
        let own = self.world.now.properties(self.world.now.member(target)).enter_cost;
        own.unwrap_or(self.watcher.rules.view.costs.enter).into()
    }

    #[inline(always)]
    fn update_cost(&self, update: &Deferred) -> i64 {
        let costs = &self.watcher.rules.view.costs;
        i64::from(update.moves) * i64::from(costs.r#move)
            + i64::from(update.owed_fields != 0) * i64::from(costs.touch)
    }

    /// How many moves are due and aren't in the deferred table.
    fn plain_moves(&self) -> usize {
        self.work.plain.moved.count + self.work.draft.moved.len()
    }

    /// Whether nothing would have to wait, so that nothing needs ranking.
    fn all_fits(&self, allowance: &Allowance) -> bool {
        let (is, work, costs) =
            (self.watcher.properties, &*self.work, &self.watcher.rules.view.costs);
        let (mut updates, mut cost) =
            (self.plain_moves(), self.plain_moves() as i64 * i64::from(costs.r#move));
        for record in &work.deferred_table.records {
            (updates, cost) =
                (updates + usize::from(record.is_owed()), cost + self.update_cost(record));
        }
        cost += work.queue.is_cell_told.len() as i64 * i64::from(costs.cell);
        let enters = work.enters.iter().map(|enter| self.enter_cost(enter.target));
        is.has_budgets_for(work.enters.len(), updates)
            && (is.bandwidth.is_none()
                || cost < allowance.credit && cost + enters.sum::<i64>() < allowance.credit)
    }

    fn tell_all(&mut self, allowance: &mut Allowance) {
        allowance
            .charge(self.plain_moves() as i64 * i64::from(self.watcher.rules.view.costs.r#move));
        (0..self.work.queue.is_cell_told.len()).for_each(|place| self.tell_cell(place, allowance));
        (0..self.work.enters.len()).for_each(|place| self.tell_enter(place, allowance));
        (0..self.work.deferred_table.records.len())
            .for_each(|place| self.tell_update(place, allowance));
    }

    fn tell_by_urgency(&mut self, allowance: &mut Allowance) {
        let mut items = mem::take(&mut self.work.queue.items);
        items.clear();
        self.list_families(&mut items, allowance);
        self.list_updates(&mut items);
        for (place, cell) in
            allowance.terrain.iter().flat_map(|terrain| terrain.waiting.iter().enumerate())
        {
            let (waited, distance_squared) =
                (self.waited(cell.since), self.cell_distance_squared(cell.gid));
            let claim = Claim { waited, priority: 0, distance_squared, id: cell.gid.0.into() };
            items.push(Item::new(ItemKind::Cell, place, claim, &self.world.past.rings));
        }

        let (mut told, mut sorted) = (0, 0);
        while told < items.len() && allowance.credit > 0 {
            // Without a bandwidth all of them are told, so their order doesn't matter.
            if told == sorted && self.watcher.properties.bandwidth.is_some() {
                let costs = &self.watcher.rules.view.costs;
                let likely =
                    (allowance.credit as u64 / u64::from(costs.r#move.max(1))) as usize + 1;
                sorted += likely.max(sorted).min(items.len() - told);
                sort_most_urgent(&mut items[told..], sorted - told);
            }
            match items[told] {
                Item { kind: ItemKind::Cell, place, .. } => {
                    self.tell_cell(place as usize, allowance)
                }
                Item { kind: ItemKind::Family, place, .. } => {
                    self.tell_family(place as usize, allowance)
                }
                Item { kind: ItemKind::Update, place, .. } => {
                    self.tell_update(place as usize, allowance)
                }
            }
            told += 1;
        }
        let is_untold = |item: &Item| {
            item.kind != ItemKind::Cell || !self.work.queue.is_cell_told[item.place as usize]
        };
        allowance.delays.full_links += u64::from(items[told..].iter().any(is_untold));
        self.work.queue.items = items;
    }

    /// Tells the families that enter at once, and lists those of the others that the enter budget picks.
    fn list_families(&mut self, items: &mut Vec<Item>, allowance: &mut Allowance) {
        let mut place = 0;
        while let Some(&enter) = self.work.enters.get(place) {
            let (root, first) = (self.root_of_enter(place), place);
            place = self.family_end(first);
            let is_own = self.flags.intersects(Flags::FAMILY)
                && root == self.world.now.root(self.watcher.slot);
            if root != self.world.now.member(enter.target)
                || is_own
                || self.work.told_roots.contains(&root)
            {
                self.tell_family(first, allowance);
            } else {
                items.push(self.item(ItemKind::Family, first, &enter));
            }
        }
        keep_most_urgent(items, 0, self.watcher.properties.enter_budget);
    }

    /// Lists the updates that the move budget picks.
    fn list_updates(&mut self, items: &mut Vec<Item>) {
        self.owe_plain_moves();
        let first = items.len();
        for (place, record) in
            self.work.deferred_table.records.iter().enumerate().filter(|(_, it)| it.is_owed())
        {
            items.push(self.item(ItemKind::Update, place, record));
        }
        keep_most_urgent(items, first, self.watcher.properties.move_budget);
    }

    #[inline(always)]
    fn item(&self, kind: ItemKind, place: usize, record: &Deferred) -> Item {
        let (look, waited) = (self.looks().at(record.target), self.waited(record.since));
        let (priority, distance_squared) = (self.looks().priority(&look), self.nearest_eye(&look));
        Item::new(
            kind,
            place,
            Claim { waited, priority, distance_squared, id: look.id },
            &self.world.past.rings,
        )
    }

    #[inline(always)]
    fn waited(&self, since: u32) -> u32 {
        (self.world.tick() as u32).wrapping_sub(since)
    }

    #[inline]
    fn root_of_enter(&self, place: usize) -> Slot {
        self.looks().root(&self.looks().at(self.work.enters[place].target))
    }

    /// The place after the last enter of the family whose first is at `first`.
    fn family_end(&self, first: usize) -> usize {
        let (root, mut later) = (self.root_of_enter(first), first + 1..self.work.enters.len());
        later.find(|&place| self.root_of_enter(place) != root).unwrap_or(self.work.enters.len())
    }

    /// Tells a family's enters. If its root is among them, the root's cell comes with it.
    fn tell_family(&mut self, first: usize, allowance: &mut Allowance) {
        let (now, target) = (&self.world.now, self.work.enters[first].target);
        let cell =
            allowance.terrain.as_ref().filter(|terrain| !terrain.waiting.is_empty()).and_then(
                |terrain| {
                    let body = now.body(now.member(target));
                    terrain
                        .waiting_place(body.gid)
                        .filter(|_| terrain.space == body.space && !body.has(Flags::CHILD))
                },
            );
        if let Some(place) = cell {
            self.tell_cell(place, allowance);
        }
        (first..self.family_end(first)).for_each(|place| self.tell_enter(place, allowance));
    }

    #[inline]
    fn tell_enter(&mut self, place: usize, allowance: &mut Allowance) {
        let Deferred { target, since, .. } = self.work.enters[place];
        self.work.enters[place].enters = false;
        self.work.draft.entered.push(target);
        allowance.delays.enters.note_told(self.waited(since));
        if self.watcher.properties.bandwidth.is_some() {
            allowance.charge(self.enter_cost(target));
        }
        if self.eventful_flags.intersects(Flags::SIGNALLED) {
            self.hear_signals_of(self.world.now.member(target));
        }
    }

    /// It does nothing with a record that owes nothing. No processor could guess which do, so there is no
    /// branch on that.
    #[inline(always)]
    fn tell_update(&mut self, place: usize, allowance: &mut Allowance) {
        let Workspace { deferred_table, draft, .. } = self.work;
        let update = deferred_table.records[place];
        deferred_table.records[place] =
            Deferred { piled_fields: update.piled_fields, ..Deferred::of(update.target) };
        push_if(&mut draft.moved, update.moves, update.target);
        push_if(&mut draft.touched, update.owed_fields != 0, update.target);
        push_if(&mut draft.fields, update.owed_fields != 0, update.owed_fields);
        allowance.delays.updates.note_told(self.waited(update.since) * u32::from(update.is_owed()));
        allowance.charge(self.update_cost(&update));
    }

    fn tell_cell(&mut self, place: usize, allowance: &mut Allowance) {
        if let Some(terrain) = &allowance.terrain
            && !mem::replace(&mut self.work.queue.is_cell_told[place], true)
        {
            let cell = terrain.waiting[place];
            self.work.draft.cells_entered.push(cell.gid);
            allowance.delays.cells.note_told(self.waited(cell.since));
            allowance.charge(self.watcher.rules.view.costs.cell.into());
        }
    }

    fn tell_signals(&mut self, allowance: &mut Allowance) {
        let (work, orders) = (&mut *self.work, &self.world.news.orders);
        allowance
            .charge(work.signals.len() as i64 * i64::from(self.watcher.rules.view.costs.signal));
        work.signals.sort_unstable();
        work.draft
            .signals
            .extend(work.signals.drain(..).map(|place| orders.signals[place as usize].tag));
    }

    fn defer_the_rest(
        &mut self,
        allowance: Allowance,
        deferred: &mut Vec<Deferred>,
    ) -> PendingEdit {
        let Allowance { credit, mut terrain, delays } = allowance;
        if let Some(Terrain { waiting, .. }) = terrain.as_mut().filter(|it| !it.waiting.is_empty())
        {
            let mut cells = mem::take(&mut self.work.draft.cells_entered);
            cells.sort_unstable_by_key(|&gid: &Gid| {
                (self.cell_distance_squared(gid).to_bits(), gid)
            });
            self.work.draft.cells_entered = cells;
            let mut are_told = self.work.queue.is_cell_told.iter();
            waiting.retain(|_| are_told.next() == Some(&false));
            delays.cells.waiting += waiting.len() as u64;
        }
        let start = deferred.len() as u32;
        deferred.extend(self.work.enters.drain(..).filter(|enter| enter.enters));
        delays.enters.waiting += deferred.len() as u64 - u64::from(start);
        for &record in &self.work.deferred_table.records {
            let since = record.since * u32::from(record.is_owed());
            delays.updates.waiting += u64::from(record.is_owed());
            push_if(
                deferred,
                record.is_owed() | (record.piled_fields != 0),
                Deferred { since, ..record },
            );
        }
        let deferred = Span { start, end: deferred.len() as u32 };
        PendingEdit {
            watcher: self.address,
            deferred,
            terrain,
            overdraft: credit.min(0).unsigned_abs(),
        }
    }
}
