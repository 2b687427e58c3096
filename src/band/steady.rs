//! Moves and limits make a watcher look at all that it sees. Most of that stays in view, and is
//! settled here in bulk, which leaves the ledger the few pairs that change.

use super::{
    columns::Gathered,
    kernel::{self, Eye, Pick},
    ledger::{Distances, Ledger, Target, is_due, longest_period},
    mask::Mask,
    profile::Circle,
    protocol::{Halves, Side},
    watcher::{Role, Watcher},
};
use crate::{Tier, model::rules::Rules};
use fearless_simd::Level;

/// What holds of the gathered targets for any watcher, by lane.
#[derive(Default)]
struct Roll {
    targets: Vec<Target>,
    /// All but the ghosts.
    present: Mask,
    /// Those whose move is due for a watcher within every tier, then for one beyond each tier.
    due: Vec<Mask>,
}

#[derive(Default)]
pub(super) struct Steady {
    roll: Roll,
    /// The targets that the watcher in hand saw and still sees.
    staying: Mask,
    /// For a limit: those in its view that it didn't see, and all ranks.
    newcomers: Mask,
    ranks: Vec<f32>,
    /// For moves: those that are due for it, and those within a tier.
    due: Mask,
    within: Mask,
}

/// One watcher's look at the gathered targets.
pub(super) struct Look<'a> {
    pub level: Level,
    pub gathered: &'a Gathered,
    pub eyes: [Eye; 2],
}

impl Look<'_> {
    /// Fills `mask` with the targets that are now within a squared distance.
    #[inline(always)]
    fn within(&self, inner: f32, mask: &mut Mask) {
        let eye = Eye { at: self.eyes[1].at, view: Circle { inner, ..Circle::NONE } };
        kernel::pick(self.level, self.gathered, &[Eye::SHUT, eye], Pick::InsideNow, mask);
    }

    /// Fills `mask` with the targets that are inside the view, and were within a squared distance.
    #[inline(always)]
    fn inside(&self, before: f32, mask: &mut Mask) {
        let [mut old, new] = self.eyes;
        old.view.inner = before;
        kernel::pick(self.level, self.gathered, &[old, new], Pick::Inside, mask);
    }

    #[inline(always)]
    pub fn distances(&self, lane: usize) -> Distances {
        let ([old, new], spot) = (&self.eyes, self.gathered.columns.get(lane));
        Distances { old: old.at.distance_squared(spot.was), new: new.at.distance_squared(spot.at) }
    }
}

impl Steady {
    /// Takes in the gathered targets, before the first of their watchers.
    #[inline(always)]
    pub fn enrol(&mut self, targets: impl Iterator<Item = Target>, rules: &Rules, tick: u64) {
        let (Roll { targets: all, present, due }, tiers) = (&mut self.roll, &rules.view.tiers);
        all.clear();
        all.extend(targets);
        present.fill(all, |target| target.role.finds(Side::New));
        if rules.view.report_moves {
            due.resize_with(1 + tiers.len(), Mask::default);
            let periods = [1].into_iter().chain(tiers.iter().map(|tier| tier.every));
            let longest = longest_period(tiers);
            for (due, every) in due.iter_mut().zip(periods) {
                due.fill(all, |target| is_due(tick, every, longest, target.id, target.motion));
            }
        }
    }

    /// Takes out of `picked` the targets that can neither enter nor leave, and reports their moves.
    pub fn settle(&mut self, look: &Look, rules: &Rules, picked: &mut Mask, ledger: &mut Ledger) {
        let Watcher { role, halves, .. } = *ledger.watcher;
        match ledger.limit {
            Some(limit) if ledger.certain_before < 0.0 => {
                self.sift_crowd(look, limit as usize, picked, ledger)
            }
            None if halves == Halves::Net => look.inside(ledger.certain_before, &mut self.staying),
            _ => return,
        }
        if halves == Halves::Net {
            picked.update(|word, bits| bits & !self.staying[word]);
            if rules.view.report_moves && role != Role::Ghost {
                self.report_moves(look, &rules.view.tiers, ledger);
            }
        }
    }

    /// A newcomer is out if it ranks after a limit's worth of targets that were seen, and one of those
    /// keeps its place if it ranks before every newcomer.
    fn sift_crowd(&mut self, look: &Look, limit: usize, picked: &mut Mask, ledger: &mut Ledger) {
        let Self { roll, staying, newcomers, ranks, .. } = self;
        let (role, view) = (ledger.watcher.role, look.eyes[1].view);
        staying.fill(&roll.targets, |target| ledger.remembers(target.slot));
        picked.update(|word, bits| bits & staying[word]);
        if role == Role::Ghost {
            return;
        }
        look.within(view.outer, staying);
        staying.update(|word, bits| bits & roll.present[word] & picked[word]);
        ranks.resize(roll.targets.len(), 0.0);
        let mut last_seen = 0.0;
        staying.retain(|lane| {
            ranks[lane] = ledger.rank(look.distances(lane), true);
            last_seen = if ranks[lane] > last_seen { ranks[lane] } else { last_seen };
            !ledger.passes_over(roll.targets[lane].slot)
        });

        // Whatever the rounding, no square past this one has a root of `last_seen` or less.
        let cut = last_seen.next_up() * last_seen.next_up();
        look.within(
            if staying.count() < limit { view.inner } else { view.inner.min(cut) },
            newcomers,
        );
        newcomers.update(|word, bits| bits & roll.present[word] & !picked[word]);
        newcomers.retain(|lane| !ledger.passes_over(roll.targets[lane].slot));
        picked.update(|word, bits| bits | newcomers[word]);

        let others = staying.count() + ledger.contenders();
        if role == Role::Arrival || others > limit {
            staying.update(|_, _| 0);
        } else if others + newcomers.count() > limit {
            let mut first_new = f32::INFINITY;
            newcomers.for_each(|lane| {
                first_new = first_new.min(ledger.rank(look.distances(lane), false))
            });
            staying.retain(|lane| ranks[lane] < first_new);
        }
        ledger.limit = Some((limit - staying.count()) as u32);
    }

    fn report_moves(&mut self, look: &Look, tiers: &[Tier], ledger: &mut Ledger) {
        let Self { roll, staying, due, within, .. } = self;
        due.copy_from(&roll.due[0]);
        for (tier, due_beyond) in tiers.iter().zip(&roll.due[1..]) {
            look.within(tier.beyond * tier.beyond, within);
            due.update(|word, bits| bits & within[word] | due_beyond[word] & !within[word]);
        }
        due.update(|word, bits| bits & staying[word] & roll.present[word]);
        due.for_each(|lane| {
            let Target { slot, id, motion, .. } = roll.targets[lane];
            if !ledger.passes_over(slot) {
                ledger.books.draft.moved.push(id, Some(motion.at));
            }
        });
    }
}
