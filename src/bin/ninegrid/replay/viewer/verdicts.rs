//! The engine's answers to `why` at one tick, for as many pairs as fit in a given size.

use super::still::{Moment, script_json};
use crate::replay::pair::Pair;
use anyhow::Result;
use ninegrid::{Entity, Query};
use std::collections::HashSet;

/// No verdict takes fewer bytes than this.
const LEAST_BYTES: usize = 10;

/// The pairs that matter most come first, so that the end can be cut off when more ticks come to
/// share the page.
pub struct Verdicts {
    /// For each pair a line break, and then as JSON the two places, `because` and the sentence.
    pub lines: String,
    pub has_every_pair: bool,
}

impl Verdicts {
    /// `asked` are the pairs of `--why`.
    pub fn ask(moment: Moment, asked: &[Pair], max_bytes: usize) -> Result<Self> {
        let Moment { mut engine, tick, snapshot, names, entities, places } = moment;
        let asked = asked.iter().flat_map(|pair| [(pair.id, pair.target), (pair.target, pair.id)]);
        let changed = tick.changes().flat_map(|change| {
            let targets = change.left().iter().chain(change.entered());
            targets.map(move |&target| (change.watcher(), target))
        });
        let withheld = snapshot.waiting_enters().chain(snapshot.hides());
        let mut seen = Vec::new();
        for &Entity { id, .. } in &entities {
            if seen.len() * LEAST_BYTES <= max_bytes {
                seen.extend(
                    engine.query(Query::visible_to(id))?.iter().map(|&target| (id, target)),
                );
            }
        }
        // Entities whose places are close are close in the world too.
        let neighbours_first = (1..entities.len()).chain([0]).flat_map(|apart| {
            let pairs = entities.iter().zip(&entities[apart..]);
            pairs.flat_map(|(one, other)| [(one.id, other.id), (other.id, one.id)])
        });

        let (mut lines, mut done) = (String::new(), HashSet::new());
        for (id, target) in asked.chain(changed).chain(withheld).chain(seen).chain(neighbours_first)
        {
            let pair = places.get(&id).zip(places.get(&target));
            let Some((first, second)) = pair.filter(|&pair| done.insert(pair)) else { continue };
            let why = engine.why(id, target)?;
            let sentence = names.reword(&why.to_string());
            let line = script_json(&(first, second, why.because.as_str(), sentence))?;
            if lines.len() + 1 + line.len() > max_bytes {
                return Ok(Self { lines, has_every_pair: false });
            }
            lines.extend(["\n", &line]);
        }
        Ok(Self { lines, has_every_pair: true })
    }

    pub fn cut_to(&mut self, max_bytes: usize) {
        if self.lines.len() > max_bytes {
            let kept = self.lines.as_bytes()[..=max_bytes].iter().rposition(|&byte| byte == b'\n');
            self.lines.truncate(kept.unwrap_or(0));
            self.lines.shrink_to_fit();
            self.has_every_pair = false;
        }
    }
}
