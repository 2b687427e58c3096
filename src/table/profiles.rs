//! Each distinct set of properties, stored once.

use crate::{
    collections::buffers::{self, Map},
    model::{
        properties::{Beacon, Properties, View},
        rules::Rules,
    },
    sight::{Profile, ProfileId},
};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, ops::Index};

/// [`Properties`] without the space, bit for bit.
type Key = [u32; 13];

/// The kinds of view that are in use, or were at the last tick. Bands keep an index for each.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Views {
    pub any_of_cells: bool,
    /// Whether any is not [plain](Profile::is_plain).
    pub any_listed: bool,
    /// About the geometric mean of the radii, if there are any.
    pub usual_radius: Option<f32>,
    /// The largest [`Profile::span`].
    pub widest: f32,
    pub widest_margin: f32,
    /// The longest distance of any beacon.
    pub farthest_beacon: Option<f32>,
    pub top_priority: u8,
}

#[derive(Default)]
pub(crate) struct Profiles {
    pub has_short_cut: bool,
    /// Whether any has ever been defined that doesn't suit the short cut.
    pub need_lists: bool,
    /// Whether a step within a cell could ever have been anybody's event.
    pub need_steps: bool,
    list: Vec<Profile>,
    /// In step with `list`: the entities that have it now, plus those that had it at the last tick.
    uses: Vec<u32>,
    ids: Map<Key, ProfileId>,
    vacant: Vec<ProfileId>,
    /// Vacant once the bands have heard that nobody has them.
    released: Vec<ProfileId>,
    unsent: Vec<ProfileId>,
    audiences: i64,
    listed_views: i64,
    cell_views: i64,
    radius_views: i64,
    /// The sum of the radii's bits, which grow as their logarithms do.
    radius_bits: i64,
    /// For each of the [`measures`]: how many profiles in use have each value, and the highest of those.
    tallies: [BTreeMap<u32, i32>; 4],
    highest: [Option<u32>; 4],
}

impl Profiles {
    pub fn new(has_short_cut: bool) -> Self {
        Self { has_short_cut, need_steps: !has_short_cut, ..Self::default() }
    }

    /// The id for `properties`, with one more use.
    pub fn acquire(&mut self, properties: &Properties, rules: &Rules) -> ProfileId {
        let known = self.ids.get(&key(properties)).copied();
        let id = known.unwrap_or_else(|| self.define(properties, rules));
        self.retain(id);
        id
    }

    pub fn retain(&mut self, id: ProfileId) {
        self.count(id, 1);
    }

    pub fn release(&mut self, id: ProfileId) {
        self.count(id, -1);
        if self.uses[id as usize] == 0 {
            self.ids.remove(&key(&self[id].properties));
            self.released.push(id);
            self.tally(id, -1);
        }
    }

    fn tally(&mut self, id: ProfileId, change: i32) {
        for (value, tally) in measures(&self[id]).into_iter().zip(&mut self.tallies) {
            let Some(value) = value else { continue };
            let sharers = tally.entry(value).or_default();
            *sharers += change;
            if *sharers == 0 {
                tally.remove(&value);
            }
        }
        self.highest = self.tallies.each_ref().map(|it| it.keys().next_back().copied());
    }

    fn define(&mut self, properties: &Properties, rules: &Rules) -> ProfileId {
        let id = self.vacant.pop().unwrap_or(self.list.len() as ProfileId);
        let profile = Profile::new(properties.with_space(0), rules, self.has_short_cut);
        *buffers::entry(&mut self.list, id as usize, profile) = profile;
        buffers::entry(&mut self.uses, id as usize, 0);
        self.tally(id, 1);
        self.need_lists |= !properties.suit_the_short_cut();
        self.need_steps |= properties.heed_distance();
        self.ids.insert(key(properties), id);
        self.unsent.push(id);
        id
    }

    fn count(&mut self, id: ProfileId, change: i32) {
        self.uses[id as usize] = self.uses[id as usize].wrapping_add_signed(change);
        self.audiences += i64::from(change) * i64::from(self[id].properties.audience.is_some());
        self.listed_views +=
            i64::from(change) * i64::from(self[id].watches() && !self[id].is_plain);
        match self[id].properties.view {
            View::None => {}
            View::Cells(_) => self.cell_views += i64::from(change),
            View::Radius(radius) => {
                // Beside a view that holds only its own spot, any index is as good as another.
                let radius = if radius > 0.0 { radius } else { 1.0 };
                self.radius_views += i64::from(change);
                self.radius_bits += i64::from(change) * i64::from(radius.to_bits());
            }
        }
    }

    /// Now or at the last tick.
    pub fn have_audiences(&self) -> bool {
        self.audiences > 0
    }

    /// Now or at the last tick.
    pub fn have_beacons(&self) -> bool {
        self.views().farthest_beacon.is_some()
    }

    pub fn views(&self) -> Views {
        let mean_bits = self.radius_bits.checked_div(self.radius_views);
        let [span, margin, beacon, priority] = self.highest;
        Views {
            any_of_cells: self.cell_views > 0,
            any_listed: self.listed_views > 0,
            usual_radius: mean_bits.map(|bits| f32::from_bits(bits as u32)),
            widest: span.map_or(0.0, f32::from_bits),
            widest_margin: margin.map_or(0.0, f32::from_bits),
            farthest_beacon: beacon.map(f32::from_bits),
            top_priority: priority.unwrap_or(0) as u8,
        }
    }

    /// The profiles that the bands have not been told of. They must hear of every unsent entity
    /// along with these.
    pub fn take_unsent(&mut self) -> Vec<(ProfileId, Properties)> {
        self.vacant.append(&mut self.released);
        self.unsent.drain(..).map(|id| (id, self.list[id as usize].properties)).collect()
    }

    pub fn all(&self) -> impl Iterator<Item = (ProfileId, Properties)> {
        (0..).zip(self.list.iter().map(|profile| profile.properties))
    }
}

impl Index<ProfileId> for Profiles {
    type Output = Profile;

    #[inline]
    fn index(&self, id: ProfileId) -> &Profile {
        &self.list[id as usize]
    }
}

/// What [`Views`] gives the highest of. Distances are in the order of their bits.
fn measures(&Profile { span, margin, properties, .. }: &Profile) -> [Option<u32>; 4] {
    let bits = |distance: f32| distance.abs().to_bits();
    let beacon = properties.beacon.map(|beacon| bits(beacon.distance()));
    [Some(bits(span)), Some(bits(margin)), beacon, Some(properties.priority.into())]
}

fn key(properties: &Properties) -> Key {
    let &Properties {
        view,
        space: _,
        layers,
        sees,
        beacon,
        limit,
        wakes,
        moves,
        range,
        height,
        audience,
        silent,
        margin,
        beacons,
        priority,
        enter_budget,
        move_budget,
    } = properties;
    let (view_kind, view) = match view {
        View::None => (0, 0),
        View::Cells(cells) => (1, cells),
        View::Radius(radius) => (2, radius.to_bits()),
    };
    let [beacon, range, height, margin] =
        [beacon.map(Beacon::distance), range, height, margin].map(|it| it.map(f32::to_bits));
    let [low, high] = [0, 32].map(|shift| audience.map(|group| (group >> shift) as u32));
    let options = [beacon, range, height, margin, low, high, limit, enter_budget, move_budget];
    let flags = options.iter().map(Option::is_some).chain([wakes, moves, silent, beacons]);
    let kinds =
        flags.fold(u32::from(priority) << 2 | view_kind, |bits, flag| bits << 1 | u32::from(flag));
    let mut key = [0; _];
    key[..4].copy_from_slice(&[kinds, view, layers, sees]);
    key[4..].copy_from_slice(&options.map(Option::unwrap_or_default));
    key
}
