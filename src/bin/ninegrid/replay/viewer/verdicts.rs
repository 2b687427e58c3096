//! The engine's answers to `why` at one tick, for as many pairs as fit in a given size.

use super::still::{Cast, script_json};
use crate::replay::names::Names;
use anyhow::Result;
use ninegrid::{EntityId, InlineEngine, Query, Snapshot, Tick};
use std::collections::HashSet;

/// One line of JSON for each pair: the two places, `because` and the sentence. The pairs that matter
/// most come first, so that the end can be cut off when more ticks come to share the page.
pub struct Verdicts {
    lines: String,
    has_every_pair: bool,
}

/// What decides which pairs come first.
pub struct Interest<'a> {
    /// The pairs of `--why`.
    pub asked: &'a [(EntityId, EntityId)],
    pub tick: &'a Tick,
    pub snapshot: &'a Snapshot,
}

impl Verdicts {
    /// `engine` has the world of `interest`.
    pub fn ask(
        engine: &mut InlineEngine,
        interest: Interest,
        cast: &Cast,
        names: &Names,
        max_bytes: usize,
    ) -> Result<Self> {
        let mut clerk =
            Clerk { engine, cast, names, max_bytes, lines: String::new(), done: HashSet::new() };
        let has_room = clerk.add(interest.pairs())? && clerk.add_seen()?;
        let has_every_pair = has_room && clerk.add(neighbours_first(cast))?;
        Ok(Self { lines: clerk.lines, has_every_pair })
    }

    pub fn cut_to(&mut self, max_bytes: usize) {
        if self.lines.len() > max_bytes {
            let kept = self.lines.as_bytes()[..=max_bytes].iter().rposition(|&byte| byte == b'\n');
            self.lines.truncate(kept.unwrap_or(0));
            self.lines.shrink_to_fit();
            self.has_every_pair = false;
        }
    }

    /// Each line starts with a line break.
    pub fn lines(&self) -> &str {
        &self.lines
    }

    pub fn has_every_pair(&self) -> bool {
        self.has_every_pair
    }
}

impl Interest<'_> {
    fn pairs(&self) -> impl Iterator<Item = (EntityId, EntityId)> {
        let asked =
            self.asked.iter().flat_map(|&(watcher, target)| [(watcher, target), (target, watcher)]);
        let changed = self.tick.changes().flat_map(|change| {
            let targets = change.left().iter().chain(change.entered());
            targets.map(move |&target| (change.watcher(), target))
        });
        asked.chain(changed).chain(self.snapshot.waiting_enters()).chain(self.snapshot.hides())
    }
}

/// Every pair. Entities whose places are close are close in the world too.
fn neighbours_first(cast: &Cast) -> impl Iterator<Item = (EntityId, EntityId)> {
    let entities = &cast.entities;
    (1..entities.len()).chain([0]).flat_map(move |apart| {
        let pairs = entities.iter().zip(&entities[apart..]);
        pairs.flat_map(|(one, other)| [(one.id, other.id), (other.id, one.id)])
    })
}

/// Writes verdicts down. Its methods give false once one doesn't fit.
struct Clerk<'a> {
    engine: &'a mut InlineEngine,
    cast: &'a Cast,
    names: &'a Names,
    max_bytes: usize,
    lines: String,
    done: HashSet<(u32, u32)>,
}

impl Clerk<'_> {
    fn add_seen(&mut self) -> Result<bool> {
        for watcher in &self.cast.entities {
            let seen = self.engine.query(Query::visible_to(watcher.id))?.to_vec();
            if !self.add(seen.into_iter().map(|target| (watcher.id, target)))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn add(&mut self, pairs: impl Iterator<Item = (EntityId, EntityId)>) -> Result<bool> {
        for (watcher, target) in pairs {
            let Some(places) = self.cast.place(watcher).zip(self.cast.place(target)) else {
                continue;
            };
            if !self.done.insert(places) {
                continue;
            }
            let why = self.engine.why(watcher, target)?;
            let sentence = self.names.reword(&why.to_string());
            let line = script_json(&(places.0, places.1, why.because.as_str(), sentence))?;
            if self.lines.len() + 1 + line.len() > self.max_bytes {
                return Ok(false);
            }
            self.lines.extend(["\n", &line]);
        }
        Ok(true)
    }
}
