//! Works out again who saw whom, where positions alone show it.

use super::{
    Coordinator,
    image::{EntityImage, Image},
};
use crate::{
    band::Band,
    model::{
        config::{Config, EngineSettings},
        rules::Rules,
    },
};
use fearless_simd::Level;
use std::time::Duration;

impl Image {
    /// Adds to `seen` what a tick finds if nobody has seen anything yet, and no limit lets anyone in.
    /// Only for a world whose last tick had no ties but follows.
    pub fn add_evident_pairs(&mut self, rules: &Rules) {
        let existed = self.entities.iter().filter(|entity| entity.old.is_some());
        let last_tick = Self {
            tick: self.tick,
            has_short_cut: self.has_short_cut,
            profiles: self.profiles.iter().map(|it| it.with_limit(it.limit.map(|_| 0))).collect(),
            entities: existed
                .map(|it| EntityImage { new: it.old, is_refreshed: false, ..*it })
                .collect(),
            old_ties: self.old_ties.clone(),
            ties: self.old_ties.clone(),
            ..Self::default()
        };
        let engine =
            EngineSettings { bands: Some(1), max_events_per_tick: u64::MAX, ..Default::default() };
        let config = Config { rules: rules.clone(), engine, nats: None };
        let (mut band, mut coordinator) =
            (Band::new(&config, Level::new()), Coordinator::new(config, last_tick));
        coordinator.begin_tick();
        while let Some((number, mut request)) = coordinator.next_request() {
            coordinator.hear(number, band.handle(&mut request), request, Duration::ZERO);
        }
        coordinator.finish_tick(Vec::new()).expect("there is no limit on events");
        coordinator.commit();
        coordinator.finish_tidying();
        self.seen.append(&mut coordinator.image().seen);
        self.seen.sort();
        self.seen.dedup();
    }
}
