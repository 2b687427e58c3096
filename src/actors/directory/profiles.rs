//! Each distinct set of properties, stored once.

use crate::{
    Beacon, Properties, View,
    band::protocol::{COMMON_REACH, ProfileId},
    buffers::{self, Map},
    model::rules::Rules,
};

/// [`Properties`], bit for bit.
type Key = [u64; 4];

#[derive(Clone, Copy)]
pub(crate) struct Profile {
    pub properties: Properties,
    pub reach: u32,
    is_unsent: bool,
}

/// All that a mere move needs of a profile, so that a thousand of them stay in the nearest cache.
#[derive(Clone, Copy)]
struct Stub {
    space: u32,
    /// The entities that have it now, plus the jumpers that had it at the last tick.
    uses: u32,
}

#[derive(Default)]
pub(crate) struct Profiles {
    list: Vec<Profile>,
    /// In step with `list`.
    stubs: Vec<Stub>,
    ids: Map<Key, ProfileId>,
    vacant: Vec<ProfileId>,
    unsent: Vec<ProfileId>,
    /// Whether any of those had another space before.
    any_changed_space: bool,
    /// How many profiles in use have each common reach.
    reaches: [usize; COMMON_REACH as usize + 1],
    limited: usize,
}

impl Profile {
    pub fn is_far(&self) -> bool {
        self.reach > COMMON_REACH
    }

    pub fn is_limited(&self) -> bool {
        self.properties.watches() && self.properties.limit.is_some()
    }

    pub fn has_circle(&self) -> bool {
        self.radii().next().is_some()
    }

    /// Of its view and its beacon, as far as those are circles.
    pub fn radii(&self) -> impl Iterator<Item = f32> + use<> {
        let Properties { view, beacon, .. } = self.properties;
        let view = if let View::Radius(radius) = view { Some(radius) } else { None };
        let beacon =
            if let Some(Beacon::Within(distance)) = beacon { Some(distance) } else { None };
        view.into_iter().chain(beacon)
    }
}

impl Profiles {
    #[inline]
    pub fn get(&self, id: ProfileId) -> &Profile {
        &self.list[id as usize]
    }

    #[inline(always)]
    pub fn space(&self, id: ProfileId) -> u32 {
        self.stubs[id as usize].space
    }

    /// The id for `properties`, with one more use.
    pub fn acquire(&mut self, properties: &Properties, rules: &Rules) -> ProfileId {
        let id = self
            .ids
            .get(&key(properties))
            .copied()
            .unwrap_or_else(|| self.define(properties, rules));
        self.retain(id);
        id
    }

    pub fn retain(&mut self, id: ProfileId) {
        self.stubs[id as usize].uses += 1;
    }

    pub fn release(&mut self, id: ProfileId) {
        let uses = &mut self.stubs[id as usize].uses;
        *uses -= 1;
        if *uses == 0 {
            let profile = *self.get(id);
            self.ids.remove(&key(&profile.properties));
            self.vacant.push(id);
            self.count(&profile, -1);
        }
    }

    fn define(&mut self, properties: &Properties, rules: &Rules) -> ProfileId {
        let id = self.vacant.pop().unwrap_or(self.list.len() as ProfileId);
        if !self.list.get(id as usize).is_some_and(|earlier| earlier.is_unsent) {
            self.unsent.push(id);
        }
        self.any_changed_space |=
            self.stubs.get(id as usize).is_some_and(|earlier| earlier.space != properties.space);
        let profile = Profile {
            properties: *properties,
            reach: rules.reach(properties.view),
            is_unsent: true,
        };
        *buffers::entry(&mut self.list, id as usize, profile) = profile;
        let stub = Stub { space: properties.space, uses: 0 };
        *buffers::entry(&mut self.stubs, id as usize, stub) = stub;
        self.ids.insert(key(properties), id);
        self.count(&profile, 1);
        id
    }

    fn count(&mut self, profile: &Profile, change: isize) {
        let reach = self.reaches.get_mut(profile.reach as usize);
        for count in reach.into_iter().chain(profile.is_limited().then_some(&mut self.limited)) {
            *count = count.wrapping_add_signed(change);
        }
    }

    /// The reach of the widest common view in use.
    pub fn common_reach(&self) -> u32 {
        self.reaches.iter().rposition(|&count| count > 0).unwrap_or(0) as u32
    }

    pub fn any_limited(&self) -> bool {
        self.limited > 0
    }

    /// Whether an id has been given to a profile of another space since [`Self::take_unsent`].
    pub fn any_changed_space(&self) -> bool {
        self.any_changed_space
    }

    /// The profiles that the bands have not been told of.
    pub fn take_unsent(&mut self) -> Vec<(ProfileId, Properties)> {
        self.any_changed_space = false;
        let sent = |id: ProfileId| {
            let profile = &mut self.list[id as usize];
            profile.is_unsent = false;
            (id, profile.properties)
        };
        std::mem::take(&mut self.unsent).into_iter().map(sent).collect()
    }

    pub fn all(&self) -> impl Iterator<Item = (ProfileId, Properties)> {
        (0..).zip(self.list.iter().map(|profile| profile.properties))
    }
}

fn key(&Properties { view, space, layers, sees, beacon, limit, wakes }: &Properties) -> Key {
    let pack = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let (view_kind, view) = match view {
        View::None => (0, 0),
        View::Cells(cells) => (1, cells),
        View::Radius(radius) => (2, radius.to_bits()),
    };
    let (beacon_kind, beacon) = match beacon {
        None => (0, 0),
        Some(Beacon::World) => (1, 0),
        Some(Beacon::Within(distance)) => (2, distance.to_bits()),
    };
    let kinds = u32::from_le_bytes([view_kind, beacon_kind, limit.is_some().into(), wakes.into()]);
    [pack(kinds, view), pack(space, layers), pack(sees, beacon), limit.unwrap_or(0).into()]
}
