//! The select stage: who makes the limit.

use super::candidates::{Candidates, Verdict, Watcher};
use crate::{
    band::bodies::{Bodies, Local},
    model::EntityId,
};

pub(super) struct Contender {
    rank: f32,
    id: EntityId,
    local: Local,
    /// In the stored list.
    place: Option<u32>,
}

/// Puts the stored targets that lose their places out, and adds the newcomers that win one to those
/// gained.
#[inline(always)]
pub(super) fn limit(
    bodies: &Bodies,
    watcher: &Watcher,
    seen: &[Local],
    contenders: &mut Vec<Contender>,
    found: &mut Candidates,
) {
    let limit = watcher.profile.properties.limit.map_or(usize::MAX, |limit| limit as usize);
    let is_short = seen.len() + found.newcomers.len() <= limit;
    let kept = if is_short { 0 } else { found.in_view_within(f32::INFINITY) };
    let Some(excess @ 1..) = (kept + found.newcomers.len()).checked_sub(limit) else {
        return found.gained.extend(found.newcomers.iter().map(|newcomer| newcomer.local));
    };

    // While the stored targets alone fit, those that rank before every newcomer are safe.
    let best = found.newcomers.iter().map(|newcomer| newcomer.rank).fold(f32::INFINITY, f32::min);
    let safe = if kept <= limit { watcher.eye.distance_ranking_before(best) } else { 0.0 };
    let contender = |local, rank, place| Contender { rank, id: bodies[local].id, local, place };
    contenders.clear();
    contenders.extend(found.newcomers.iter().map(|it| contender(it.local, it.rank, None)));
    for (place, &distance) in found.distances.iter().enumerate() {
        if distance >= safe * safe && found.verdicts[place] == Verdict::InView {
            let rank = watcher.eye.rank(distance, true);
            contenders.push(contender(seen[place], rank, Some(place as u32)));
        }
    }

    let places = contenders.len() - excess;
    contenders
        .select_nth_unstable_by(places, |a, b| a.rank.total_cmp(&b.rank).then(a.id.cmp(&b.id)));
    let (winners, losers) = contenders.split_at(places);
    found.gained.extend(winners.iter().filter(|it| it.place.is_none()).map(|it| it.local));
    for place in losers.iter().filter_map(|loser| loser.place) {
        found.verdicts[place as usize] = Verdict::Out;
    }
}
