//! The stages, in order.

use super::{
    candidates::{Candidates, Watcher},
    diff,
    gather::{self, Surroundings},
    measure::measure,
    schedule,
    select::{self, Contender},
    test,
};
use crate::{
    band::{
        bodies::flag,
        cover::Bar,
        lists::{List, Standing},
        marks::Marks,
        protocol::{ListEdits, Ties},
        renumbering::Local,
        scene::{Draft, Scene},
    },
    model::properties::View,
    sight::Eye,
};
use fearless_simd::{Simd, dispatch};

/// Working memory that is kept from watcher to watcher.
#[derive(Default)]
pub(in crate::band) struct Pipeline {
    pub around: Surroundings,
    /// What the last watcher had from its own follows, groups, beacons and view, if it scouts.
    pub scouted: Vec<Local>,
    found: Candidates,
    contenders: Vec<Contender>,
    queue: Vec<Local>,
}

impl Pipeline {
    pub fn marks(&mut self) -> &mut Marks {
        &mut self.found.marks
    }

    /// Brings a watcher's list up to date, and adds its net change to `draft`. Gives how many
    /// targets stayed, which are the first of the list.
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
        let Self { around, found, .. } = self;
        found.start(list.entries.len());
        if measure(simd, watcher, list, found) | watcher.is_stirred {
            test::doubtful(watcher, list, found);
        }
        gather::certain(watcher, around, list, found);
        if !eye.profile.is_plain {
            self.fill_view(simd, watcher, list);
        }
        if list.scouts {
            let own = list.entries.iter().filter(|it| it.standing() >= Standing::Certain);
            self.scouted.clear();
            self.scouted.extend(own.map(|entry| entry.target()));
        }
        let Self { found, queue, .. } = self;
        if found.concerns_kin | watcher.is_stirred | watcher.has_rosters {
            select::kin(watcher, queue, list, found);
        }
        if eye.profile.properties.moves {
            schedule::moves(list, found, draft);
        }

        let (bodies, is_stirred) = (scene.bodies, watcher.is_stirred);
        // A follow ends when its target is removed.
        let is_absent = |&place: &u32| !bodies[list.entries[place as usize].target()].is_present();
        if let Some(ties) = ties.as_mut().filter(|_| is_stirred || found.lost.iter().any(is_absent))
        {
            ties.certain.retain(|&slot| bodies.find_present(slot).is_some());
        }
        (list.ties, list.is_stirred) = (ties, false);
        match found.is_touched {
            true => diff::apply(bodies, local, list, &mut found.lost, draft, edits),
            false => list.seen as usize,
        }
    }

    /// Empties the list of one that has gone, or has no view.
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
        diff::apply(scene.bodies, local, list, &mut self.found.lost, draft, edits)
    }

    #[inline(always)]
    fn fill_view<S: Simd>(&mut self, simd: S, watcher: &Watcher, list: &mut List) {
        if watcher.is_stirred {
            list.cover.void();
        }
        // Before any newcomer joins the view, which would only blunt it.
        let (bar, has_room) =
            (select::bar(watcher, list, &self.found), list.in_view < watcher.limit);
        gather::arrivals(watcher, &self.around, list, &mut self.found);
        let is_covered = covers(watcher, list, bar);
        if is_covered || has_room {
            test::near(watcher, bar, list, &mut self.found);
        }
        self.keep_to_limit(watcher, list);
        if !is_covered && watcher.limit > 0 {
            self.search(simd.level(), watcher, bar, list);
        }
    }

    #[inline(always)]
    fn keep_to_limit(&mut self, watcher: &Watcher, list: &mut List) {
        if list.in_view > watcher.limit {
            select::limit(watcher, &mut self.contenders, list, &mut self.found);
        }
    }

    /// In a crowd it looks only as far as it must to fill its limit.
    #[inline(never)]
    fn search(
        &mut self,
        level: fearless_simd::Level,
        watcher: &Watcher,
        first_bar: Bar,
        list: &mut List,
    ) {
        let (radius, mut tried) = (watcher.eye.profile.radius, 0.0);
        // Unless it was full before, those in the list that can enter have been tested.
        let mut is_tested = first_bar.priority == 0 && first_bar.rank >= radius;
        loop {
            let bar = select::bar(watcher, list, &self.found);
            if is_tested && covers(watcher, list, bar) {
                return;
            }
            // The reach at which a crowd as dense as the list would fill it.
            let guess = match list.in_view {
                0 => radius / 4.0,
                in_view => {
                    1.1 * (self.found.farthest * watcher.limit as f32 / in_view as f32).sqrt()
                }
            };
            let guess = guess.max(2.0 * tried).max(radius / 16.0);
            let is_guess = list.in_view < watcher.limit
                && watcher.limit < 4096
                && guess > tried
                && guess < radius;
            let goal = if is_guess { Bar { priority: 0, rank: guess } } else { bar };
            dispatch!(level, simd => gather::search(simd, watcher, goal, list, &mut self.found));
            self.keep_to_limit(watcher, list);
            if !is_guess {
                return;
            }
            (tried, is_tested) = (guess, true);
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
    let news = flag::CHANGED | if matches!(eye.view(), View::Cells(_)) { flag::CROSSED } else { 0 };
    let has_other_members =
        |ties: &Ties| ties.rosters.iter().any(|it| scene.rosters[it].has_other_members());
    // A plain view takes targets from its list, and gives them back, as they walk.
    let is_stirred = list.is_stirred
        | eye.profile.is_plain
        | scene.bodies[local].has(news)
        | (list.hides & scene.families.have_changed)
        || list.has_rosters && ties.is_some_and(has_other_members);
    let (limit, doubts) = (eye.profile.properties.limit.unwrap_or(u32::MAX), news | flag::RANGED);
    Watcher { scene, local, eye, ties, limit, doubts, is_stirred, has_rosters: list.has_rosters }
}
