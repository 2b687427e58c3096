//! The payload of format 2, which is the one that is written. A change to these types is a new
//! format: see `docs/snapshots.md`.

use super::{
    format_1::{self, Entity, Pair, Waiting, open_pairs, store_pairs},
    soundness,
};
use crate::{
    coordinator::image::Image,
    model::{properties::Properties, rules::Rules},
};
use serde::{Deserialize, Serialize};

pub(super) const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Payload {
    rules: format_1::Rules,
    tick: u64,
    profiles: Vec<Profile>,
    entities: Vec<Entity>,
    old_follows: Vec<Pair>,
    follows: Vec<Pair>,
    seen: Vec<Pair>,
    waiting: Waiting,
}

#[derive(Serialize, Deserialize)]
struct Profile {
    base: format_1::Profile,
    moves: bool,
}

impl Payload {
    pub fn new(rules: &Rules, image: &Image) -> Self {
        let profile =
            |it: &Properties| Profile { base: format_1::Profile::new(it), moves: it.moves };
        Self {
            rules: format_1::Rules::new(rules),
            tick: image.tick,
            profiles: image.profiles.iter().map(profile).collect(),
            entities: image
                .entities
                .iter()
                .map(|entity| Entity::new(entity, &rules.grid))
                .collect(),
            old_follows: store_pairs(&image.old_follows),
            follows: store_pairs(&image.follows),
            seen: store_pairs(&image.seen),
            waiting: Waiting::new(&image.backlog),
        }
    }

    pub fn open(self) -> Result<(Rules, Image), String> {
        let rules = self.rules.open()?;
        let image = Image {
            tick: self.tick,
            profiles: self.profiles.iter().map(|it| it.base.open().with_moves(it.moves)).collect(),
            entities: self
                .entities
                .iter()
                .map(|it| it.open(&rules.grid))
                .collect::<Result<_, _>>()?,
            old_follows: open_pairs(self.old_follows),
            follows: open_pairs(self.follows),
            seen: open_pairs(self.seen),
            backlog: self.waiting.open(rules.view.report_moves)?,
        };
        soundness::check(&rules, &image)?;
        Ok((rules, image))
    }
}
