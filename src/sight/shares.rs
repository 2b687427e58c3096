//! The part of a sight that is never stored, because it follows from one state and is the same for
//! many watchers: the plain targets in a view of cells, large groups, and beacons for the whole world.
//!
//! Snapshots leave these pairs out too, so a change to which they are needs a new snapshot format.

use super::appearance::CellView;
use crate::{
    collections::Values,
    geometry::Area,
    model::{
        GroupId,
        properties::{Properties, View},
        rules::Rules,
    },
    world::{Flags, Role, Slot, State, World},
};
use smallvec::SmallVec;

/// A larger family is never shared, so that asking about one of its members stays cheap.
const MOST_IN_OPEN_FAMILY: usize = 32;

/// Something that shows the same entities to many watchers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// Its members that are seen, and what its scouts lend.
    Group(GroupId),
    /// The beacons for the whole world in this space.
    Beacons(u32),
}

impl Source {
    /// The source of a group, if it is shared.
    #[inline]
    pub fn of_group(state: &State, group: GroupId) -> Option<Self> {
        state.links.shared_groups.contains(&group).then_some(Self::Group(group))
    }

    /// The members that are there by their own role or beacon, and not on loan.
    pub fn own_members(self, state: &State) -> impl Iterator<Item = Slot> {
        self.own_set(state).into_iter().flat_map(Values::iter)
    }

    fn own_set(self, state: &State) -> Option<&Values<Slot>> {
        match self {
            Self::Group(group) => state.links.members(Role::Seen).get(group),
            Self::Beacons(space) => state.links.world_beacons.get(space),
        }
    }

    pub fn lent(self, state: &State) -> impl Iterator<Item = Slot> {
        let loans = if let Self::Group(group) = self { state.loans.get(&group) } else { None };
        loans.into_iter().flatten().filter(|(_, loan)| loan.is_lent).map(|(&slot, _)| slot)
    }

    pub fn lends(self, state: &State, slot: Slot) -> bool {
        let Self::Group(group) = self else { return false };
        state.loans.get(&group).and_then(|loans| loans.get(&slot)).is_some_and(|loan| loan.is_lent)
    }

    pub fn members(self, state: &State) -> impl Iterator<Item = Slot> {
        self.own_members(state).chain(self.lent(state))
    }

    fn owns(self, state: &State, slot: Slot) -> bool {
        self.own_set(state).is_some_and(|members| members.contains(slot))
    }

    fn has(self, state: &State, slot: Slot) -> bool {
        self.owns(state, slot) || self.lends(state, slot)
    }

    /// Whether a command since the last tick may have changed who is shown a member, loans aside. Most
    /// commands, such as one that sets a budget, don't.
    #[inline]
    pub fn may_show_differently(self, world: &World, member: Slot) -> bool {
        let (now, last) = (&world.now, world.last());
        let looks = |state: &State, slot| {
            let body = state.body(slot);
            let flags = body.flags - Flags::EVENTFUL - Flags::WATCHES;
            (body.is_present(), flags, body.layers, body.space, state.properties(slot).audience)
        };
        let is_alike = |(place, slot)| {
            place < MOST_IN_OPEN_FAMILY
                && looks(now, slot) == looks(last, slot)
                && now.ancestors(slot).eq(last.ancestors(slot))
        };
        now.body(member).has(Flags::CHANGED)
            && !(self.owns(now, member) == self.owns(last, member)
                && now.family(member).enumerate().all(is_alike)
                && now.family(member).eq(last.family(member)))
    }
}

impl State {
    /// Whether an entity's family is *open* to watchers that see these layers: each member is on one
    /// of them, and none has an audience. Whoever sees one member of such a family sees them all.
    #[inline]
    pub fn is_open(&self, slot: Slot, sees: u32) -> bool {
        let is_open =
            |member| self.body(member).layers & sees != 0 && self.audience(member).is_none();
        if !self.body(slot).has(Flags::FAMILY) {
            return is_open(slot);
        }
        self.family(slot)
            .enumerate()
            .all(|(place, member)| place < MOST_IN_OPEN_FAMILY && is_open(member))
    }
}

/// What one watcher shares in one state.
pub(crate) struct Shares<'a> {
    pub state: &'a State,
    rules: &'a Rules,
    watcher: Slot,
    pub sees: u32,
    pub view: Option<CellView>,
    pub sources: SmallVec<[Source; 2]>,
}

impl<'a> Shares<'a> {
    #[inline]
    pub fn nothing(state: &'a State, rules: &'a Rules, watcher: Slot) -> Self {
        Self { state, rules, watcher, sees: 0, view: None, sources: SmallVec::new() }
    }

    /// False only if a watcher that hasn't changed has no sources, now or at the last tick.
    #[inline(always)]
    pub fn may_have_sources(world: &World, watcher: Slot) -> bool {
        let (now, last) = (&world.now.links, &world.last().links);
        world.has_world_beacons()
            || now.shared_groups.len() + last.shared_groups.len() > 0 && world.is_related(watcher)
    }

    #[inline]
    pub fn new(state: &'a State, rules: &'a Rules, watcher: Slot) -> Self {
        let (body, mut shares) = (state.body(watcher), Self::nothing(state, rules, watcher));
        if !body.has(Flags::WATCHES) || state.lists_all {
            return shares;
        }
        let (properties, grid) = (state.properties(watcher), &rules.grid);
        shares.sees = properties.sees;
        if let View::Cells(cells) = properties.view
            && body.has(Flags::READS_CELLS)
        {
            let area = grid.around(grid.cell_of(body.gid), cells);
            shares.view = Some(CellView { space: body.space, area, sees: properties.sees });
        }
        if properties.beacons && state.links.world_beacons.get(body.space).is_some() {
            shares.sources.push(Source::Beacons(body.space));
        }
        if let Some(groups) = state.links.groups(Role::Sees).get(watcher) {
            shares.sources.extend(groups.iter().filter_map(|group| Source::of_group(state, group)));
        }
        shares
    }

    /// Makes it that of a watcher with no sources, which reads the cells of `area` if it has one.
    #[inline]
    pub fn become_view(
        &mut self,
        watcher: Slot,
        &Properties { space, sees, .. }: &Properties,
        area: Option<&Area>,
    ) {
        (self.watcher, self.sees, self.view) =
            (watcher, sees, area.map(|area| CellView { space, area: area.clone(), sees }));
        self.sources.clear();
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.view.is_none() && self.sources.is_empty()
    }

    /// Whether scouts lend anything to one of its groups.
    #[inline]
    pub fn has_loans(&self) -> bool {
        let has_loans = |source: &Source| matches!(source, Source::Group(it) if self.state.loans.contains_key(it));
        self.sources.iter().any(has_loans)
    }

    #[inline(always)]
    pub fn has_groups(&self) -> bool {
        matches!(self.sources.last(), Some(Source::Group(_)))
    }

    #[inline]
    pub fn holds(&self, target: Slot) -> bool {
        !self.is_empty() && self.holds_some(target)
    }

    fn holds_some(&self, target: Slot) -> bool {
        let state = self.state;
        let hides = || state.links.hides.forward.get(self.watcher);
        let is_hidden = |slot| hides().and_then(|hides| state.first_among(hides, slot)).is_some();
        let is_in_view = |view: &CellView| view.holds_entity(state, &self.rules.grid, target);
        let is_shown = |member| {
            self.sources.iter().any(|source| source.has(state, member)) && !is_hidden(member)
        };
        let is_in_a_source = || {
            !self.sources.is_empty()
                && state.is_open(target, self.sees)
                && state.family(target).any(is_shown)
        };
        target != self.watcher
            && (self.view.as_ref().is_some_and(is_in_view) || is_in_a_source())
            && !is_hidden(target)
    }

    /// Every target that it holds through a source is among these, perhaps more than once.
    pub fn candidates(&self, source: Source) -> impl Iterator<Item = Slot> + use<'a> {
        let (state, sees) = (self.state, self.sees);
        let open = source.members(state).filter(move |&member| state.is_open(member, sees));
        open.flat_map(|member| state.family(member))
    }
}

impl State {
    /// A target's squared distance for tiers and budgets: the watcher's `own`, or a nearer scout's.
    #[inline]
    pub fn nearest_eye(&self, sources: &[Source], target: Slot, own: f32) -> f32 {
        let loans = sources.iter().filter_map(|source| match source {
            Source::Group(group) => self.loans.get(group)?.get(&target),
            Source::Beacons(_) => None,
        });
        loans.fold(own, |nearest, loan| nearest.min(loan.distance_squared))
    }
}
