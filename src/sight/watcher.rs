//! A watcher, ready to judge targets.

use crate::{
    collections::Values,
    geometry::{Area, Distance, Point, Region},
    model::{
        GroupId,
        properties::{Beacon, Properties, View},
        rules::Rules,
        why::Because,
    },
    world::{Flags, Role, Slot, State},
};

/// Wherever a method takes `saw`, that is whether the target was in sight the tick before, which
/// gives it the margins.
pub(crate) struct Watcher<'a> {
    pub state: &'a State,
    pub rules: &'a Rules,
    pub slot: Slot,
    pub properties: &'a Properties,
    pub point: Point,
    pub margin: f32,
    /// It is infinite for a view of cells, which has an `area` instead.
    pub radius: f32,
    pub area: Option<Area>,
    pub hides: Option<&'a Values<Slot>>,
}

impl<'a> Watcher<'a> {
    #[inline]
    pub fn new(state: &'a State, rules: &'a Rules, slot: Slot) -> Self {
        Self::at(state, rules, slot, state.body(slot).point, state.properties(slot))
    }

    /// For a caller that has the watcher's point and properties at hand.
    #[inline(always)]
    pub fn at(
        state: &'a State,
        rules: &'a Rules,
        slot: Slot,
        point: Point,
        properties: &'a Properties,
    ) -> Self {
        let around = |cells| rules.grid.around(rules.grid.cell_of(state.body(slot).gid), cells);
        let (radius, area) = match properties.view {
            View::Radius(radius) => (radius, None),
            View::Cells(cells) => (f32::INFINITY, Some(around(cells))),
            View::None => (0.0, Some(Area::EMPTY)),
        };
        let margin = properties.margin.unwrap_or(rules.view.radius_margin);
        let hides = state.links.hides.forward.get(slot);
        Self { state, rules, slot, properties, point, margin, radius, area, hides }
    }

    /// Holds the centre of every target of size 0 that the view can hold.
    #[inline(always)]
    pub fn view_region(&self) -> Region {
        match &self.area {
            Some(area) if area.is_empty() => Region::point(self.point),
            Some(area) => self.rules.grid.region_of(area, self.rules.view.cell_margin),
            None => Region::around(self.point, self.radius + self.margin, self.measure()),
        }
    }

    #[inline(always)]
    pub fn measure(&self) -> Distance {
        self.rules.view.distance
    }

    #[inline(always)]
    pub fn distance_squared(&self, target: Slot) -> f32 {
        self.point.distance_squared(self.state.body(target).point, self.measure())
    }

    #[inline(always)]
    pub fn margin_for(&self, saw: bool) -> f32 {
        if saw { self.margin } else { 0.0 }
    }

    #[inline(always)]
    fn is_within(&self, length: f32, distance_squared: f32, saw: bool) -> bool {
        let bound = length + self.margin_for(saw);
        distance_squared <= bound * bound
    }

    /// How far up and down its view reaches.
    #[inline(always)]
    pub fn height(&self, saw: bool) -> f32 {
        let margin = if saw { self.rules.view.height_margin } else { 0.0 };
        self.properties.height.map_or(f32::INFINITY, |height| height + margin)
    }

    pub fn has_hides(&self) -> bool {
        self.hides.is_some()
    }

    /// The target, or the nearest of its ancestors, that is hidden from the watcher.
    #[inline]
    pub fn hidden(&self, target: Slot) -> Option<Slot> {
        self.state.first_among(self.hides?, target)
    }

    #[inline]
    pub fn sees_in(&self, group: GroupId) -> bool {
        self.state.links.groups(Role::Sees).contains(self.slot, group)
    }

    #[inline(always)]
    pub fn is_in_audience(&self, target: Slot) -> bool {
        self.state.audience(target).is_none_or(|group| self.sees_in(group))
    }

    /// Whether the target is on a layer that the watcher sees, and the watcher is in its audience.
    #[inline]
    pub fn allows(&self, target: Slot) -> bool {
        self.state.body(target).layers & self.properties.sees != 0 && self.is_in_audience(target)
    }

    /// Whether a target's beacon admits it, hides aside.
    #[inline]
    pub fn sees_beacon(&self, target: Slot, saw: bool) -> bool {
        let reaches = |beacon| match beacon {
            Beacon::Within(reach) => self.is_within(reach, self.distance_squared(target), saw),
            Beacon::World => true,
        };
        self.properties.beacons
            && self.state.body(target).space == self.properties.space
            && self.state.properties(target).beacon.is_some_and(reaches)
            && self.allows(target)
    }

    /// [`Because::View`] if the view holds a target, the limit aside, and otherwise the first reason
    /// that it doesn't.
    #[inline(always)]
    pub fn verdict(&self, target: Slot, distance_squared: f32, saw: bool) -> Because {
        let (body, own) = (self.state.body(target), self.properties);
        let ruled = body.has(Flags::RULED).then(|| self.state.properties(target));
        let is_in_area = |area: &Area| area.contains(self.rules.grid.cell_of(body.gid));
        let is_in_range = |range| self.is_within(range, distance_squared, saw);
        if self.hidden(target).is_some() {
            Because::Hidden
        } else if !self.is_in_audience(target) {
            Because::Audience
        } else if body.has(Flags::CHILD) {
            Because::Attached
        } else if body.space != own.space {
            Because::Space
        } else if body.layers & own.sees == 0 {
            Because::Layers
        } else if !self.is_within(self.radius + self.state.size(target), distance_squared, saw)
            || !self.area.as_ref().is_none_or(is_in_area)
        {
            Because::Distance
        } else if !ruled.and_then(|ruled| ruled.range).is_none_or(is_in_range) {
            Because::Range
        } else if (body.point.z - self.point.z).abs() > self.height(saw) {
            Because::Height
        } else if !self
            .state
            .links
            .joins(own.space, [own.room, ruled.map_or(0, |ruled| ruled.room)])
        {
            Because::Room
        } else {
            Because::View
        }
    }

    /// Whether a target would give away an ancestor: one that isn't allowed, isn't the watcher or
    /// its ancestor, and that `is_admitted` doesn't accept.
    pub fn gives_away(&self, target: Slot, is_admitted: impl Fn(Slot) -> bool) -> bool {
        let is_own =
            |slot| slot == self.slot || self.state.ancestors(self.slot).any(|own| own == slot);
        self.state
            .ancestors(target)
            .any(|slot| !self.allows(slot) && !is_admitted(slot) && !is_own(slot))
    }
}
