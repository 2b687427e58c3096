//! Writes one change for all the watchers of a cohort.

use super::{Cohort, news::News};
use crate::{
    band::{output::Output, scene::Scene},
    collections::{Bits, buffers::append_those},
    index::{Members, Run, Turnover},
    model::events::{Entry, Span},
    world::{Slot, State},
};

/// What the balancer is told that a cohort costs, besides its watchers and events.
const WORK_OF_A_COHORT: usize = 32;
/// Most cohorts have no more watchers than this.
const FEW_WATCHERS: usize = 24;

#[derive(Default)]
pub(super) struct Workspace {
    /// The watchers and the moves, each with the watchers that have moved first.
    watchers: Members,
    moves: Vec<Slot>,
    /// It is empty between cohorts.
    unmoved: Bits,
}

impl Workspace {
    /// No watcher has jumped, been touched or signalled, unless nobody is told that.
    pub fn write_with_news(
        &mut self,
        scene: Scene,
        cohort: &Cohort,
        turnover: &Turnover,
        news: &News,
        out: &mut Output,
    ) {
        let (now, space) = (&scene.world.now, cohort.after.space);
        let movers = self.put_movers_first(now, &cohort.watchers, &news.draft.moved);
        // A watcher whose own move is all that there is to tell has no change.
        let is_alone = movers == 1 && news.len() + turnover.len() == 1;
        let (skipped, movers) = if is_alone { (1, 0) } else { (0, movers) };
        if self.watchers.len() > skipped {
            let moved = Span::of_next(self.moves.len(), &out.page.ids);
            // With the movers repeated after the list, each finds all the others in one run that begins after itself.
            self.moves.extend_from_within(..movers);
            out.page.ids.extend(self.moves.iter().map(|&slot| now.id(slot)));
            out.page.keys.extend(&self.moves);
            out.page.locate_the_rest(now);
            let extras = out.page.append_extras(&news.draft, space, now);
            let entry = Entry { moved, moving_watchers: movers as u32, extras, ..Entry::default() };
            let watchers = Run { list: &self.watchers, places: skipped..self.watchers.len() };
            write(scene, &Cohort { watchers, ..*cohort }, turnover, entry, out);
        }
    }

    /// Gives how many of the watchers have moved.
    fn put_movers_first(&mut self, now: &State, all: &Run, targets: &[Slot]) -> usize {
        let Self { watchers, moves, unmoved } = self;
        all.slots().iter().for_each(|&slot| unmoved.insert(slot));
        moves.clear();
        append_those(moves, targets, |&target| unmoved.contains(target));
        let movers = moves.len();
        append_those(moves, targets, |&target| !unmoved.contains(target));
        watchers.clear();
        for &slot in &moves[..movers] {
            watchers.push_if(true, now.id(slot), slot);
            unmoved.set(slot, false);
        }
        for (id, slot) in all.iter() {
            watchers.push_if(unmoved.contains(slot), id, slot);
            unmoved.set(slot, false);
        }
        movers
    }
}

/// `news` is an entry with all but the watchers and their turnover, which is in the page already.
#[inline(always)]
pub(super) fn write(
    scene: Scene,
    cohort: &Cohort,
    turnover: &Turnover,
    news: Entry,
    out: &mut Output,
) {
    let (Cohort { watchers, before, after }, Turnover { left, entered, .. }) = (cohort, turnover);
    let (world, page) = (scene.world, &mut out.page);
    let entry = Entry {
        watchers: Span::of_next(watchers.len(), &page.watchers),
        left: Span::of_next(left.len(), &page.left),
        entered: Span::of_next(entered.len(), &page.ids),
        space: after.space,
        reset: after.kind.reader.is_none(),
        ..news
    };
    watchers.append_ids::<FEW_WATCHERS>(&mut page.watchers);
    left.append_ids::<{ Turnover::FEW }>(&mut page.left);
    entered.append_ids::<{ Turnover::FEW }>(&mut page.ids);
    entered.append_slots::<{ Turnover::FEW }>(&mut page.keys);
    page.locate_the_rest(&world.now);
    page.close(entry, &mut out.summary.counts);
    let latest = if after.kind.reader.is_some() { after } else { before };
    if world.rules().view.report_watched && latest.kind.reader.is_some_and(|reader| reader.wakes) {
        out.count_wakers(left.slots().iter().copied(), -(watchers.len() as i32));
        out.count_wakers(entered.slots().iter().copied(), watchers.len() as i32);
    }
    let (grid, layout) = (scene.cells.grid, scene.cells.layout);
    let work = WORK_OF_A_COHORT + (watchers.len() + turnover.len()) / 2 + news.moved.len() as usize;
    out.end_change(|| layout.strip_key(latest.space, grid.gid(latest.cell), grid), work);
}
