//! The watchers that read the cells and need no visit. Those that stay in one cell and are alike form
//! a *cohort*, for which one change is worked out and written.

mod news;
mod offer;
mod writing;

use super::{output::Output, round::Round, scene::Scene};
use crate::{
    collections::{Map, ones},
    index::{
        Comparison, Crossing, Filing, Group, Members, NearbyCrossings, Run, Strip, StripKey,
        Turnover,
    },
    world::Slot,
};
use news::News;
use offer::Offer;

type Strips<'a> = Map<StripKey, &'a Strip>;

/// The memory that one tick's cohorts leave to the next.
#[derive(Default)]
pub(super) struct Workspace {
    nearby: NearbyCrossings,
    /// The groups of one strip whose views are equally wide.
    readers: Vec<Group>,
    /// Some watchers that have changed their cells or views, and their turnover.
    crossers: Members,
    comparison: Comparison,
    closer_look: CloserLook,
}

/// What a cohort needs that has news, or a watcher that may not share its change.
#[derive(Default)]
struct CloserLook {
    comparison: Comparison,
    news: News,
    /// Those that share its change, and the others, which need a visit.
    sharers: Members,
    exceptions: Vec<Slot>,
    writing: writing::Workspace,
}

/// Watchers that were all filed as `before`, and are now filed as `after`.
#[derive(Clone)]
struct Cohort<'a> {
    watchers: Run<'a>,
    before: &'a Filing,
    after: &'a Filing,
}

/// The part of a band's tick that follows its visits.
struct Cohorts<'a, 'round> {
    round: &'a mut Round<'round>,
    work: &'a mut CloserLook,
    out: &'a mut Output,
    /// Whether any watcher has had a visit, or may be unable to share a change.
    has_exceptions: bool,
}

/// Tells every watcher in the band's cells that has had no visit.
pub(super) fn tell_all(round: &mut Round, work: &mut Workspace, out: &mut Output) {
    if round.scene.cells.parts.is_empty() {
        return;
    }
    let has_exceptions = !(round.visited().is_empty() && round.world.personal.is_empty());
    let Workspace { nearby, readers, crossers, comparison, closer_look } = work;
    let mut cohorts = Cohorts { round, work: closer_look, out, has_exceptions };
    let with_news = cohorts.strips_near_news();
    for (key, strip) in cohorts.strips_to_tell(with_news.as_ref()) {
        if strip.watched_from != 0 {
            let has_news = with_news.as_ref().is_none_or(|strips| strips.contains_key(&key));
            cohorts.tell_stayers(key, strip, has_news, readers, nearby);
        }
        cohorts.tell_crossers(strip, crossers, comparison);
    }
}

impl<'round> Cohorts<'_, 'round> {
    /// The strips from which a view may hold a target with news. `None` stands for all.
    fn strips_near_news(&mut self) -> Option<Strips<'round>> {
        let (world, Scene { cells, band, .. }) = (self.round.world, self.round.scene);
        let mut spaces =
            [&world.now, world.last()].into_iter().flat_map(|it| it.links.world_beacons.keys());
        let is_quiet = !world.agenda.has_news && world.news.changed.is_empty();
        if !is_quiet && spaces.any(|space| self.round.has_beacon_news(space)) {
            return None;
        }
        cells.strips_near(world, band, cells.strips_with_news(world))
    }

    /// Neighbouring strips follow each other, as they read the same cells, which are then in the caches.
    fn strips_to_tell(&self, with_news: Option<&Strips<'round>>) -> Vec<(StripKey, &'round Strip)> {
        let Scene { world, cells, band, .. } = self.round.scene;
        let some = with_news.and_then(|with_news| {
            let mut strips = cells.strips_near(world, band, cells.busy_strips())?;
            strips.extend(with_news);
            Some(strips.into_iter().collect())
        });
        let mut strips: Vec<_> = some.unwrap_or_else(|| cells.parts[band].strips().collect());
        strips.sort_unstable_by_key(|&(key, _)| {
            (u64::from(key.space) << 32 | u64::from(key.row), key.first_column)
        });
        strips
    }

    fn tell_stayers(
        &mut self,
        key: StripKey,
        strip: &Strip,
        may_have_news: bool,
        readers: &mut Vec<Group>,
        nearby: &mut NearbyCrossings,
    ) {
        let has_news = may_have_news
            && (self.round.world.agenda.has_news || self.round.has_beacon_news(key.space));
        let sees = |group: &Group| group.kind.reader.map_or(0, |reader| reader.sees);
        for cells in ones(strip.views) {
            let with_crossings =
                nearby.find(self.round.scene.cells, key, strip.watched_from, cells as u32);
            if !has_news && with_crossings == 0 {
                continue;
            }
            readers.clear();
            for column in ones(if has_news { strip.watched_from } else { with_crossings }.into()) {
                let groups = strip.groups_within(&(column as u32..column as u32 + 1));
                readers.extend(
                    groups.iter().filter(|group| group.kind.view_bit() == 1 << cells).cloned(),
                );
            }
            readers.sort_by_key(sees);
            for alike in readers.chunk_by(|a, b| sees(a) == sees(b)) {
                let columns = alike.iter().fold(0, |all, group| all | 1 << group.column);
                nearby.sort(sees(&alike[0]), columns);
                for group @ &Group { column, kind, .. } in alike {
                    let filed = &Filing { space: key.space, cell: key.cell(column), kind };
                    let cohort =
                        Cohort { watchers: strip.members_of(group), before: filed, after: filed };
                    self.tell(cohort, nearby.turnover(column), has_news);
                }
            }
        }
    }

    /// Tells each watcher that has come to a strip, or has gone from it and from the world.
    fn tell_crossers(
        &mut self,
        strip: &Strip,
        watchers: &mut Members,
        comparison: &mut Comparison,
    ) {
        let (world, map) = (self.round.world, self.round.scene.cells);
        let (rules, may_have_news) =
            (world.rules(), world.agenda.has_news || world.has_world_beacons());
        let arrivals = strip.arrivals().chunk_by(Crossing::has_the_same_turnover);
        let is_gone = |crossing: &&Crossing| {
            crossing.before.kind.reader.is_some()
                && crossing.after.kind.reader.is_none()
                && !world.now.body(crossing.slot).is_present()
                && !world.has_successor(crossing.slot)
        };
        let gone = strip.departures().iter().filter(is_gone).map(std::slice::from_ref);
        for alike in arrivals.filter(|alike| alike[0].after.kind.reader.is_some()).chain(gone) {
            watchers.clear();
            for &Crossing { id, slot, .. } in alike {
                watchers.push_if(!self.round.visited().contains(slot), id, slot);
            }
            if watchers.len() > 0 && !self.out.is_hopeless() {
                let Crossing { before, after, slot, .. } = &alike[0];
                let (old, new) = (before.view(map.grid), after.view(map.grid));
                let readers = before.kind.reader.zip(after.kind.reader);
                if readers.is_some_and(|(was, is)| rules.heeds_change_of_wakes(was.wakes, is.wakes))
                {
                    self.round.visit_alone(&watchers.slots, self.out);
                    continue;
                }
                comparison.make(map, old.as_ref(), new.as_ref(), *slot);
                let cohort = Cohort { watchers: watchers.all(), before, after };
                self.tell(cohort, comparison.turnover(), may_have_news);
            }
        }
    }

    /// Without `may_have_news`, the turnover is all that the cohort has to be told.
    #[inline(always)]
    fn tell(&mut self, cohort: Cohort, turnover: Turnover, may_have_news: bool) {
        let (visited, personal) = (self.round.visited(), &self.round.world.personal);
        let is_exception = |&slot: &Slot| visited.contains(slot) | personal.contains(slot);
        if may_have_news | turnover.may_linger | turnover.may_have_lingered
            || self.has_exceptions && cohort.watchers.slots().iter().any(is_exception)
        {
            self.work.comparison.copy(&turnover);
            self.sort_out(cohort);
        } else if turnover.len() > 0 && !self.out.is_hopeless() {
            writing::write(self.round.scene, &cohort, &turnover, Default::default(), self.out);
        }
    }

    /// Writes a change with any news for those of a cohort that can share it, and visits the others.
    #[inline(never)]
    fn sort_out(&mut self, cohort: Cohort) {
        if self.out.is_hopeless() {
            return;
        }
        let CloserLook { comparison, news, sharers, exceptions, writing } = &mut *self.work;
        let can_share =
            !comparison.turnover().may_linger && news.gather(self.round, &cohort, comparison);
        let turnover = comparison.turnover();
        let has_change = turnover.len() + news.len() > 0;
        if can_share && !has_change && news.signals.is_empty() {
            return;
        }
        let offer = can_share.then(|| Offer::new(self.round.world, &turnover, news));
        sharers.clear();
        for (id, slot) in cohort.watchers.iter().filter(|it| !self.round.visited().contains(it.1)) {
            match offer.as_ref().is_some_and(|offer| offer.suits(slot)) {
                true => sharers.push_if(true, id, slot),
                false => exceptions.push(slot),
            }
        }
        if sharers.len() > 0 && has_change {
            let cohort = Cohort { watchers: sharers.all(), ..cohort };
            writing.write_with_news(self.round.scene, &cohort, &turnover, news, self.out);
        }
        self.round.visit_alone(exceptions, self.out);
        exceptions.clear();
    }
}
