//! The stages, in order.

use super::{
    candidates::{Candidates, Watcher},
    diff,
    gather::{self, Surroundings},
    limit::Contest,
    measure::{measure, pick_doubtful},
    schedule,
    select::{self, Family},
    test,
};
use crate::{
    band::{
        body::flag,
        cover::Bar,
        entries::{Entries, Standing},
        index::Stretches,
        lists::{Header, List},
        marks::Marks,
        protocol::{ListEdits, Ties},
        renumbering::Local,
        scene::{Draft, Scene},
    },
    model::properties::View,
    sight::{Eye, kernel},
};
use fearless_simd::prelude::*;

/// Working memory that is kept from watcher to watcher.
#[derive(Default)]
pub(in crate::band) struct Pipeline {
    pub around: Surroundings,
    /// What the last watcher had from its own follows, groups, beacons and view, if it scouts.
    pub scouted: Vec<Local>,
    found: Candidates,
    contest: Contest,
    family: Family,
    queue: Vec<Local>,
    stretches: Stretches,
}

impl Pipeline {
    pub fn marks(&mut self) -> &mut Marks {
        &mut self.found.marks
    }

    /// Brings a watcher's list up to date, and adds its net change to `draft`, which has that of its
    /// plain view. Gives how many targets stayed, which are the first of the list.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "a stage names its inputs and outputs")]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        local: Local,
        eye: Eye,
        list: &mut List,
        draft: &mut Draft,
        edits: &mut ListEdits,
    ) -> usize {
        let mut ties = list.ties.take();
        let watcher = &watcher(scene, local, eye, ties.as_deref(), list);
        let Self { around, found, queue, .. } = self;
        found.start(list.entries.len());
        if watcher.is_stirred {
            list.resting = 0;
        } else if scene.landmarks.have_changed {
            list.count_resting(scene.landmarks, eye.profile);
        }
        if watcher.is_stirred || !scene.is_calm_for(eye.profile) {
            measure(simd, watcher, list, found);
            if watcher.is_stirred || pick_doubtful(simd, watcher, list, found) {
                test::doubtful(watcher, list, found);
            }
            gather::certain(simd, watcher, around, queue, list, found);
        }
        match eye.profile.is_plain {
            true => test::crossers(simd, watcher, draft, list, found),
            false => self.fill_view(simd, watcher, list),
        }
        if list.scouts {
            self.scouted.clear();
            kernel::append(
                &mut self.scouted,
                list.entries.blocks().iter(),
                #[inline(always)]
                |block| {
                    let entries = Entries::new(simd, block);
                    let own = entries.stand(Standing::Certain) | entries.stand(Standing::InView);
                    (entries.targets(), own)
                },
            );
        }
        let Self { found, family, queue, .. } = self;
        if scene.order.has_families & found.is_touched {
            select::note_relatives(list, found);
        }
        if watcher.doubts_all_families() | !found.relatives.is_empty() {
            select::kin(simd, watcher, family, list, found);
        }
        if eye.profile.properties.moves & eye.profile.is_told() & !eye.profile.is_plain {
            schedule::moves(simd, scene.tiers, list, found, draft);
        }

        // A follow ends when its target is removed.
        let (bodies, is_stirred) = (scene.bodies, watcher.is_stirred);
        let may_be_unlisted = is_stirred | eye.profile.is_plain;
        if let Some(ties) = ties.as_mut().filter(|_| may_be_unlisted | found.has_lost_certain) {
            ties.certain.retain(|&slot| bodies.find_present(slot).is_some());
        }
        (list.ties, list.is_stirred) = (ties, false);
        let stayed = match found.is_touched {
            true => diff::apply(bodies, local, list, found, queue, draft, edits),
            false => list.seen as usize,
        };
        if is_stirred {
            list.count_resting(scene.landmarks, eye.profile);
        }
        stayed
    }

    /// Empties the list of one that has gone, or has no view.
    #[inline(never)]
    pub fn blind(
        &mut self,
        scene: &Scene,
        local: Local,
        list: &mut List,
        draft: &mut Draft,
        edits: &mut ListEdits,
    ) -> usize {
        self.found.start(list.entries.len());
        (0..list.entries.len()).for_each(|place| self.found.set(list, place, Standing::Gone));
        diff::apply(scene.bodies, local, list, &mut self.found, &mut self.queue, draft, edits)
    }

    #[inline(always)]
    fn fill_view<S: Simd>(&mut self, simd: S, watcher: &Watcher, list: &mut List) {
        if watcher.is_stirred {
            list.cover.void();
        }
        // The bar is that of the last in view, so nobody who won't stay may be in there yet.
        let (contest, found) = (&mut self.contest, &mut self.found);
        if list.in_view > watcher.limit {
            contest.limit(simd, watcher, list, found);
        }
        let bar = contest.bar(simd, watcher, list, found);
        let mut guess = contest.guess(simd, watcher, list, found);
        let (mut goal, mut widening) = (guess.unwrap_or(bar), 0.03);
        gather::arrivals(simd, watcher, &self.around, list, found);
        loop {
            if watcher.limit > 0 && !covers(watcher, list, goal) {
                let memory = (&mut self.queue, &mut self.stretches);
                gather::search(simd, watcher, goal, memory, list, found);
            }
            test::near(simd, watcher, goal, list, found);
            if list.in_view > watcher.limit {
                contest.limit(simd, watcher, list, found);
            }
            let Some(tried) = guess else { return };
            let bar = contest.bar(simd, watcher, list, found);
            if (bar.priority, tried.rank) >= (tried.priority, bar.rank) {
                return;
            }
            // It grows faster the more of the view is still empty.
            widening += 0.5 * (1.0 - list.in_view as f32 / watcher.limit as f32);
            widening = f32::min(2.0 * widening, 1.0);
            guess = Some(Bar { rank: (1.0 + widening) * tried.rank, ..tried })
                .filter(|wider| list.in_view < watcher.limit && wider.rank < bar.rank);
            goal = guess.unwrap_or(bar);
        }
    }
}

#[inline(always)]
fn covers(watcher: &Watcher, list: &List, bar: Bar) -> bool {
    let (scene, eye, head_start) = (watcher.scene, &watcher.eye, watcher.head_start());
    let has_betters = scene.order.views.top_priority > list.cover.priority;
    let (bar, radius) =
        (Bar { rank: bar.rank + head_start, ..bar }, eye.profile.radius + head_start);
    list.cover.serves(scene.drift, eye.point.at, bar, has_betters.then_some(radius))
}

#[inline(always)]
fn watcher<'a>(
    scene: &'a Scene,
    local: Local,
    eye: Eye<'a>,
    ties: Option<&'a Ties>,
    list: &List,
) -> Watcher<'a> {
    let lists_cells = matches!(eye.view(), View::Cells(_)) & !eye.profile.is_plain;
    let news = flag::CHANGED | if lists_cells { flag::CROSSED } else { 0 };
    let has_other_members =
        |ties: &Ties| ties.rosters.iter().any(|it| scene.rosters[it].has_other_members());
    let is_stirred = list.is_stirred
        | scene.bodies[local].has(news)
        | (list.hides & scene.families.have_changed)
        || list.has_rosters && ties.is_some_and(has_other_members);
    let (limit, doubts) = (eye.profile.properties.limit.unwrap_or(u32::MAX), news | flag::RANGED);
    let Header { keys, has_certain, has_rosters, hides, .. } = **list;
    Watcher {
        scene,
        local,
        eye,
        ties,
        limit,
        doubts,
        is_stirred,
        keys,
        has_certain,
        has_rosters,
        hides,
    }
}
