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
type Key = [u32; 6];

/// The kinds of view that are in use, or were at the last tick. Bands keep an index for each.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Views {
    pub any_of_cells: bool,
    /// About the geometric mean of the radii, if there are any.
    pub usual_radius: Option<f32>,
    /// The largest [`Profile::span`].
    pub widest: f32,
}

#[derive(Default)]
pub(crate) struct Profiles {
    list: Vec<Profile>,
    /// In step with `list`: the entities that have it now, plus those that had it at the last tick.
    uses: Vec<u32>,
    ids: Map<Key, ProfileId>,
    vacant: Vec<ProfileId>,
    /// Vacant once the bands have heard that nobody has them.
    released: Vec<ProfileId>,
    unsent: Vec<ProfileId>,
    cell_views: i64,
    radius_views: i64,
    /// The sum of the radii's bits, which grow as their logarithms do.
    radius_bits: i64,
    /// How many profiles in use have each span, by its bits.
    spans: BTreeMap<u32, u32>,
}

impl Profiles {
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
            let Profile { properties, span, .. } = self[id];
            self.ids.remove(&key(&properties));
            self.released.push(id);
            let sharers = self.spans.entry(span.abs().to_bits()).or_insert(1);
            *sharers -= 1;
            if *sharers == 0 {
                self.spans.remove(&span.abs().to_bits());
            }
        }
    }

    fn define(&mut self, properties: &Properties, rules: &Rules) -> ProfileId {
        let id = self.vacant.pop().unwrap_or(self.list.len() as ProfileId);
        let profile = Profile::new(properties.with_space(0), rules);
        *buffers::entry(&mut self.list, id as usize, profile) = profile;
        buffers::entry(&mut self.uses, id as usize, 0);
        *self.spans.entry(profile.span.abs().to_bits()).or_default() += 1;
        self.ids.insert(key(properties), id);
        self.unsent.push(id);
        id
    }

    fn count(&mut self, id: ProfileId, change: i32) {
        self.uses[id as usize] = self.uses[id as usize].wrapping_add_signed(change);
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

    pub fn views(&self) -> Views {
        let mean_bits = self.radius_bits.checked_div(self.radius_views);
        Views {
            any_of_cells: self.cell_views > 0,
            usual_radius: mean_bits.map(|bits| f32::from_bits(bits as u32)),
            widest: self.spans.last_key_value().map_or(0.0, |(&bits, _)| f32::from_bits(bits)),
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

fn key(properties: &Properties) -> Key {
    let &Properties { view, space: _, layers, sees, beacon, limit, wakes, moves } = properties;
    let (view_kind, view) = match view {
        View::None => (0, 0),
        View::Cells(cells) => (1, cells),
        View::Radius(radius) => (2, radius.to_bits()),
    };
    let flags = [beacon.is_some(), limit.is_some(), wakes, moves];
    let kinds = flags.into_iter().fold(view_kind, |bits, flag| bits << 1 | u32::from(flag));
    [kinds, view, layers, sees, beacon.map_or(0.0, Beacon::distance).to_bits(), limit.unwrap_or(0)]
}
