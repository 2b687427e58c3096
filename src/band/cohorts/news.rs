//! What a cohort is told beyond its turnover: the news of the targets that stay, and the world's beacons.

use super::Cohort;
use crate::{
    band::round::Round,
    collections::buffers::append_those,
    index::{Comparison, Filing},
    model::events::Draft,
    sight::Source,
    world::{Flags, Slot, State, World},
};

/// If more beacons than this change at once, each watcher gets a visit.
const FEW_BEACONS: usize = 64;

#[derive(Default)]
pub(super) struct News {
    /// The targets that stay in sight and have any news.
    pub targets: Vec<Slot>,
    /// Their moves, jumps and touches, and the signals that all hear.
    pub draft: Draft,
    /// The places among the orders of the other signals at any of the cohort's targets.
    pub signals: Vec<u32>,
}

impl News {
    /// How many events it has for a watcher that is none of its targets.
    pub fn len(&self) -> usize {
        self.draft.moved.len()
            + self.draft.jumped.len()
            + self.draft.touched.len()
            + self.draft.signals.len()
    }

    /// Gives whether the news and the turnover are the same for all of a cohort.
    pub fn gather(
        &mut self,
        round: &mut Round,
        cohort: &Cohort,
        comparison: &mut Comparison,
    ) -> bool {
        let (world, map) = (round.world, round.scene.cells);
        self.targets.clear();
        self.draft.clear();
        self.signals.clear();
        if world.has_world_beacons() && !self.add_beacons(round, cohort, comparison) {
            return false;
        }
        if !(world.agenda.has_news && cohort.after.kind.reader.is_some_and(|reader| reader.moves)) {
            return true;
        }
        if let (Some(old), Some(new)) = (cohort.before.view(map.grid), cohort.after.view(map.grid))
        {
            map.find_news(world, &old, &new, &mut self.targets);
        }
        if let [alone] = cohort.watchers.slots() {
            self.targets.retain(|target| target != alone);
        }
        if !world.news.signals_of.is_empty() {
            self.add_signals(world, comparison);
        }
        self.draft_events(world)
    }

    fn add_signals(&mut self, world: &World, comparison: &Comparison) {
        let of = |source: &Slot| world.news.signals_of.get(source).into_iter().flatten();
        let told = self.targets.iter().chain(&comparison.entered.targets.slots);
        self.signals
            .extend(told.filter(|&&it| world.now.body(it).has(Flags::SIGNALLED)).flat_map(of));
        self.signals.sort_unstable();
        let signal = |place: u32| &world.news.orders.signals[place as usize];
        let heard_by_all = self.signals.extract_if(.., |place| signal(*place).radius.is_none());
        self.draft.signals.extend(heard_by_all.map(|place| signal(place).tag));
        self.signals.extend(comparison.left.targets.slots.iter().flat_map(of));
    }

    /// Gives false if a tier, which goes by each watcher's own distance, has a say in any.
    fn draft_events(&mut self, world: &World) -> bool {
        let Draft { moved, jumped, touched, fields, .. } = &mut self.draft;
        let has = |target: &Slot, flags| world.now.body(*target).has(flags);
        let all_flags =
            self.targets.iter().fold(Flags::empty(), |all, &it| all | world.now.body(it).flags);
        if all_flags.intersects(Flags::NEWS - Flags::DUE) {
            append_those(moved, &self.targets, |it| has(it, Flags::DUE));
            append_those(jumped, &self.targets, |it| has(it, Flags::JUMPED));
            append_those(touched, &self.targets, |&it| world.news.fields(it) != 0);
            fields.extend(touched.iter().map(|&target| world.news.fields(target)));
        } else {
            moved.extend(&self.targets);
        }
        !world.past.rings.thin_out() || moved.len() + touched.len() == 0
    }

    /// Adds what the beacons for the whole world have to say, and gives whether it could.
    #[inline(never)]
    fn add_beacons(
        &mut self,
        round: &mut Round,
        cohort: &Cohort,
        comparison: &mut Comparison,
    ) -> bool {
        let (world, grid) = (round.world, round.scene.cells.grid);
        let ends = [(cohort.before, world.last()), (cohort.after, &world.now)];
        // The space and layers of the beacons that it saw, and of those that it sees.
        let [wanted_before, wanted] = ends
            .map(|(end, _)| end.kind.reader.filter(|it| it.beacons).map(|it| (end.space, it.sees)));
        let has_any =
            |(end, state): &(&Filing, &State)| state.links.world_beacons.get(end.space).is_some();
        let Some((space, sees)) =
            wanted.filter(|_| wanted_before == wanted && ends.iter().any(has_any))
        else {
            return wanted_before.or(wanted).is_none() || !ends.iter().any(has_any);
        };
        let shared_list = round.shared_list(Source::Beacons(space), sees);
        if shared_list.has_ruled_changes
            || shared_list.changed.len() > FEW_BEACONS
            || shared_list.changed.iter().any(|it| cohort.watchers.slots().contains(it))
        {
            return false;
        }
        self.targets.extend(&shared_list.news);
        for &target in &shared_list.changed {
            let [saw, sees_now] = ends.map(|(end, state)| {
                state.links.world_beacons.contains(space, target)
                    && state.body(target).layers & sees != 0
                    || end.view(grid).is_some_and(|view| view.holds_entity(state, grid, target))
            });
            for (list, has) in [
                (&mut comparison.left, saw && !sees_now),
                (&mut comparison.entered, sees_now && !saw),
            ] {
                list.targets.retain(|slot| slot != target);
                list.targets.push_if(has, world.now.id(target), target);
            }
            if saw && sees_now && world.agenda.newsworthy.contains(target) {
                self.targets.push(target);
            }
        }
        true
    }
}
