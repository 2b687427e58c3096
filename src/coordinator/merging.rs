//! Puts the bands' findings together into answers.

use super::world::World;
use crate::{
    band::protocol::{Findings, Nearest},
    geometry::Point,
    model::{
        EntityId,
        answers::{Answer, Answers, Span},
        query::{Filter, Refinement},
    },
    partition::BandSet,
    table::Slot,
};

/// Answers with more ids than this are counted before they are kept, so that a refusal takes little memory.
pub(super) const MOST_UNCOUNTED: u64 = 1 << 22;

/// What is left to do for a batch of queries once the bands have answered.
pub struct Plan {
    answers: Vec<Answer>,
    /// For each query, its place in `answers`.
    pub(super) of_query: Vec<u32>,
    /// See [`Answers::origins`].
    pub(super) origins: Vec<Option<Point>>,
    /// By band, for each of its stretches: the answer, and which of its spans it is.
    pub(super) stretch_uses: Vec<Vec<(u32, u32)>>,
    pub(super) merges: Vec<Merge>,
}

/// An answer made of one search in each of some bands.
pub(super) struct Merge {
    pub answer: u32,
    pub bands: BandSet,
    pub recipe: Recipe,
}

pub(super) enum Recipe {
    All,
    Nearest(Nearest),
    VisibleTo(Slot, Filter, Refinement),
    WatchersOf(Slot, Filter, Refinement),
}

#[derive(Default)]
struct Merged {
    ids: Vec<EntityId>,
    points: Vec<Point>,
    /// The ids that were not kept.
    counted: u64,
}

impl Plan {
    pub(super) fn new(bands: usize, room: usize) -> Self {
        let (answers, merges) = (Vec::with_capacity(room), Vec::with_capacity(room));
        let (of_query, origins) = (Vec::new(), Vec::with_capacity(room));
        Self { answers, of_query, origins, stretch_uses: vec![Vec::new(); bands], merges }
    }

    pub(super) fn push(&mut self, answer: Answer) -> u32 {
        self.answers.push(answer);
        self.answers.len() as u32 - 1
    }

    pub(super) fn push_empty(&mut self) -> u32 {
        self.push(Ok(Default::default()))
    }

    /// `None` if there are more than `max_ids`.
    pub(super) fn finish(
        mut self,
        world: &World,
        findings: Vec<Findings>,
        max_ids: u64,
    ) -> Option<Answers> {
        for (band, (findings, uses)) in (0..).zip(findings.iter().zip(&self.stretch_uses)) {
            for (ids, &(answer, span)) in findings.stretches.iter().zip(uses) {
                if let Ok(spans) = &mut self.answers[answer as usize] {
                    spans[span as usize] = Span { part: band, start: ids.start, end: ids.end };
                }
            }
        }
        let room = max_ids.checked_sub(self.count_ids())?;
        let mut merged = self.merge(world, &findings, MOST_UNCOUNTED, room)?;
        if merged.counted > 0 {
            merged = self.merge(world, &findings, u64::MAX, room)?;
        }
        // A merged answer may be shared too.
        max_ids.checked_sub(self.count_ids())?;
        let parts = findings.into_iter().map(|findings| (findings.ids, findings.points));
        let (parts, points) = parts.chain([(merged.ids, merged.points)]).unzip();
        let (Self { answers: distinct, of_query, origins, .. }, distance) =
            (self, world.table.rules.view.distance);
        Some(Answers { tick: world.tick, parts, distinct, of_query, points, origins, distance })
    }

    /// Over all queries.
    fn count_ids(&self) -> u64 {
        let len = |answer: &Answer| {
            answer.iter().flatten().map(|span| u64::from(span.end - span.start)).sum()
        };
        let lens: Vec<u64> = self.answers.iter().map(len).collect();
        self.of_query.iter().map(|&answer| lens[answer as usize]).sum()
    }

    fn merge(
        &mut self,
        world: &World,
        findings: &[Findings],
        most_kept: u64,
        room: u64,
    ) -> Option<Merged> {
        let (has_points, distance) = (!self.origins.is_empty(), world.table.rules.view.distance);
        let mut ranges: Vec<_> = findings.iter().map(|findings| findings.others.iter()).collect();
        let (mut merged, mut nearest, mut slots) = (Merged::default(), Vec::new(), Vec::new());
        for Merge { answer, bands, recipe } in &self.merges {
            let start = merged.ids.len();
            for band in bands.iter(findings.len()) {
                let range = ranges[band].next().expect("every search has an answer");
                let (Findings { ids, points, .. }, range) =
                    (&findings[band], range.start as usize..range.end as usize);
                let (ids, points) = (&ids[range.clone()], points.get(range).unwrap_or_default());
                match recipe {
                    Recipe::All => {
                        merged.ids.extend_from_slice(ids);
                        merged.points.extend_from_slice(if has_points { points } else { &[] });
                    }
                    Recipe::Nearest(Nearest { centre, .. }) => {
                        let rank = |(&id, &point)| {
                            (centre.distance_squared(point, distance).to_bits(), id, point)
                        };
                        nearest.extend(ids.iter().zip(points).map(rank));
                    }
                    _ => slots.extend(ids.iter().map(|&slot| slot as Slot)),
                }
            }
            let mut keep = |id, point| {
                merged.ids.push(id);
                merged.points.extend(has_points.then_some(point));
            };
            match *recipe {
                Recipe::All => {}
                Recipe::Nearest(Nearest { count, .. }) => {
                    nearest.sort_unstable_by_key(|&(distance, id, _)| (distance, id));
                    nearest
                        .drain(..)
                        .take(count as usize)
                        .for_each(|(_, id, point)| keep(id, point));
                }
                Recipe::VisibleTo(slot, filter, refinement)
                | Recipe::WatchersOf(slot, filter, refinement) => {
                    match recipe {
                        Recipe::VisibleTo(..) => world.complete_visible_to(slot, &mut slots),
                        _ => world.complete_watchers_of(slot, &mut slots),
                    }
                    let needs_spots =
                        has_points || filter.layers.is_some() || !refinement.is_none();
                    for slot in slots.drain(..) {
                        let (id, spot) = (
                            world.table.entities.id(slot),
                            needs_spots.then(|| world.old_spot(slot)),
                        );
                        if spot.is_none_or(|spot| {
                            filter.passes(spot.layers) && refinement.passes(id, spot.point.z)
                        }) {
                            keep(id, spot.map_or(Point::NOWHERE, |spot| spot.point));
                        }
                    }
                }
            }
            let span = Span {
                part: findings.len() as u32,
                start: start as u32,
                end: merged.ids.len() as u32,
            };
            self.answers[*answer as usize] = Ok([span, Span::default(), Span::default()]);
            let total = merged.counted + merged.ids.len() as u64;
            if total > room {
                return None;
            } else if total > most_kept {
                merged.counted = total;
                merged.ids.clear();
                merged.points.clear();
            }
        }
        Some(merged)
    }
}
