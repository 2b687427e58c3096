//! One `[[population]]` table of a scenario: entities that behave alike.

use super::quantity::{Height, Positive, Share};
use anyhow::ensure;
use ninegrid::{Grid, Properties, Roles};
use serde::Deserialize;
use std::num::NonZero;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Population {
    name: Option<String>,
    pub count: u32,
    #[serde(default)]
    pub fixed: bool,
    #[serde(default)]
    pub properties: Properties,
    #[serde(default = "everyone")]
    pub watchers: Share,
    #[serde(default = "everyone")]
    pub movers: Share,
    #[serde(default = "running_speed")]
    pub speed: Positive,
    pub crowd: Option<Crowd>,
    pub z: Option<Heights>,
    pub spaces: Option<NonZero<u32>>,
    pub teleport_every_s: Option<Positive>,
    pub session_s: Option<Positive>,
    pub touch_every_s: Option<Positive>,
    pub signal_every_s: Option<Positive>,
    pub party_size: Option<NonZero<u32>>,
    #[serde(default)]
    pub joins: Vec<Membership>,
    #[serde(default)]
    pub hides: u8,
    pub attached_to: Option<String>,
    #[serde(default)]
    pub carried: bool,
    pub owned_by: Option<String>,
}

fn everyone() -> Share {
    Share(1.0)
}

fn running_speed() -> Positive {
    Positive(5.0)
}

/// A disc that a population stays in.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crowd {
    pub x: f32,
    pub y: f32,
    pub radius: Positive,
}

/// The heights that a population stays between.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Heights {
    pub min: Height,
    pub max: Height,
    pub floors: Option<NonZero<u32>>,
}

/// Deals a population out in turn to `groups` groups, counted from `group`.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Membership {
    /// Narrower than the engine's, which leaves room for the groups of parties and owners.
    pub group: u32,
    pub groups: Option<NonZero<u32>>,
    #[serde(default)]
    pub roles: Roles,
}

impl Population {
    /// The place, among the `earlier` populations, of the one that this comes and goes with. Looking
    /// only there rules circles out.
    pub fn leader(&self, earlier: &[Self]) -> Option<usize> {
        let name = self.attached_to.as_ref().or(self.owned_by.as_ref())?;
        earlier.iter().position(|it| it.name.as_ref() == Some(name) && it.count > 0)
    }

    /// The spaces that its entities are dealt out to, unless they take their leaders'.
    pub fn own_spaces(&self) -> impl Iterator<Item = u32> {
        let count = self.spaces.map_or(1, NonZero::get).min(self.count);
        (0..count).map(|turn| self.properties.space + turn)
    }

    pub fn check(&self, grid: &Grid, earlier: &[Self]) -> anyhow::Result<()> {
        if let Some(Crowd { x, y, .. }) = self.crowd {
            ensure!(
                grid.gid_at([x, y]).is_some(),
                "the crowd's centre ({x}, {y}) is outside the world: {}",
                grid.bounds()
            );
        }
        if let Some(Heights { min: Height(min), max: Height(max), .. }) = self.z {
            ensure!(min <= max, "its z has a min of {min}, which is above its max of {max}");
        }
        let more_spaces = self.spaces.map_or(0, |spaces| spaces.get() - 1);
        ensure!(
            self.properties.space.checked_add(more_spaces).is_some(),
            "its spaces run past the last one, {}",
            u32::MAX
        );
        if let Some(name) = &self.name {
            let is_new = earlier.iter().all(|other| other.name != self.name);
            ensure!(is_new, "an earlier population is named {name:?} too");
        }
        ensure!(
            !self.carried || self.attached_to.is_some(),
            "carried needs attached_to, to name what carries it"
        );
        self.check_leader(earlier)
    }

    fn check_leader(&self, earlier: &[Self]) -> anyhow::Result<()> {
        let (key, name, own_conflict) = match (&self.attached_to, &self.owned_by) {
            (None, None) => return Ok(()),
            (Some(name), owner) => ("attached_to", name, ("owned_by", owner.is_some())),
            (None, Some(name)) => {
                ("owned_by", name, ("an audience", self.properties.audience.is_some()))
            }
        };
        ensure!(
            self.count == 0 || self.leader(earlier).is_some(),
            "{key} is {name:?}, but no earlier population with entities has that name"
        );
        for (other, is_given) in [
            own_conflict,
            ("crowd", self.crowd.is_some()),
            ("z", self.z.is_some()),
            ("spaces", self.spaces.is_some()),
            ("a space", self.properties.space != 0),
            ("teleport_every_s", self.teleport_every_s.is_some()),
        ] {
            ensure!(!is_given, "{other} cannot be used with {key}, which takes that from {name:?}");
        }
        Ok(())
    }
}
