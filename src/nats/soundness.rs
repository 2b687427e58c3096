//! Checks that a host's answer is of the kind that was asked for, and that all it points at exists.
//! Whether its events are true can't be checked without doing the band's work.

use crate::{
    Grid,
    band::{
        Holder,
        protocol::{Findings, Outcome, Report, Request, Search, Task},
    },
    model::events::Lists,
};
use std::ops::Range;

/// No sum over all bands of counts below this overflows.
const MAX_COUNT: u64 = 1 << 48;

/// How many there are, at least, of the things that an answer may name by number.
#[derive(Clone, Copy, Default)]
struct Extents {
    rows: u32,
    columns: u32,
    slots: u64,
    jumps: u64,
}

#[derive(Clone, Copy)]
enum Asked {
    Nothing,
    Report,
    Crowd,
    /// `of_slots` if the ids are to be slots.
    Findings {
        stretches: usize,
        others: usize,
        of_slots: bool,
    },
}

/// Follows the requests of one life.
pub(super) struct Examiner(Extents);

#[derive(Clone, Copy)]
pub(super) struct Expectation(Asked, Extents);

impl Examiner {
    pub fn new(grid: &Grid) -> Self {
        Self(Extents { rows: grid.cells_y(), columns: grid.cells_x(), ..Extents::default() })
    }

    pub fn expect(&mut self, Request { updates, task }: &Request) -> Expectation {
        let known = &mut self.0;
        let visitors = match task {
            Task::Tick { order, .. } => &order.visitors[..],
            _ => &[],
        };
        let jumps = || updates.jumps.iter().chain(visitors);
        let records = updates.stayers.iter().chain(jumps().map(|jump| &jump.record));
        let holders = updates.held.iter().map(|(holder, _)| holder.slot);
        for slot in records.map(|record| record.slot).chain(holders) {
            known.slots = known.slots.max(u64::from(slot) + 1);
        }
        for jump in jumps() {
            known.jumps = known.jumps.max(u64::from(jump.number) + 1);
        }
        let asked = match task {
            Task::Tick { .. } => Asked::Report,
            Task::FindCrowd => Asked::Crowd,
            Task::Search(searches) => Asked::Findings {
                stretches: searches.stretches.len(),
                others: searches.others.len(),
                of_slots: matches!(searches.others.first(), Some(Search::Rim { .. })),
            },
            Task::Commit => {
                known.jumps = 0;
                Asked::Nothing
            }
            Task::None | Task::UseVectorPath(_) | Task::Sabotage => Asked::Nothing,
        };
        Expectation(asked, *known)
    }
}

impl Expectation {
    pub fn is_met_by(self, outcome: &Outcome) -> bool {
        let Self(asked, known) = self;
        match (asked, outcome) {
            (Asked::Nothing, Outcome::Done) => true,
            (Asked::Report, Outcome::Report(report)) => known.admit(report),
            (Asked::Crowd, Outcome::Crowd(crowd)) => crowd.is_none_or(|crowd| {
                crowd.site.cell.row < known.rows && crowd.site.cell.column < known.columns
            }),
            (Asked::Findings { of_slots, .. }, Outcome::Findings(None)) => !of_slots,
            (Asked::Findings { stretches, others, of_slots }, Outcome::Findings(Some(found))) => {
                (found.stretches.len(), found.others.len()) == (stretches, others)
                    && has_its_ranges(found)
                    && (!of_slots || found.ids.iter().all(|&slot| slot < known.slots))
            }
            _ => false,
        }
    }
}

impl Extents {
    fn admit(self, report: &Report) -> bool {
        let Report { events, halves, counts, held, visitors_held, work, .. } = report;
        let is_known =
            |holder: Holder| holder.row < self.rows && u64::from(holder.slot) < self.slots;
        let lies_in_ids = |range: Range<usize>| events.ids.get(range).is_some();
        let is_sound = |lists: Lists| {
            [lists.left(), lists.entered(), lists.moved()].into_iter().all(lies_in_ids)
        };
        events.groups.iter().all(|group| is_sound(group.lists) && lies_in_ids(group.watchers()))
            && halves.iter().all(|half| is_sound(half.lists) && u64::from(half.number) < self.jumps)
            && [counts.leaves, counts.enters, counts.moves].iter().all(|&count| count < MAX_COUNT)
            && work.iter().all(|row| row.row < self.rows)
            && work.iter().fold(0, |sum, row| row.work.saturating_add(sum)) < MAX_COUNT
            // Lists that overrun make `iter` panic, which ends only this life's reader.
            && held.iter().chain(visitors_held.iter()).all(|(holder, _)| is_known(holder))
    }
}

fn has_its_ranges(findings: &Findings) -> bool {
    let mut ranges = findings.stretches.iter().chain(&findings.others);
    ranges.all(|range| findings.ids.get(range.start as usize..range.end as usize).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        band::{
            Held,
            protocol::{Half, RowWork, Side},
        },
        model::events::Group,
    };

    fn is_taken(task: Task, outcome: Outcome) -> bool {
        let mut examiner = Examiner::new(&Grid::new(0.0..500.0, 5, 0.0..500.0, 5).unwrap());
        examiner.expect(&Request { task, ..Request::default() }).is_met_by(&outcome)
    }

    fn is_taken_after(change: impl FnOnce(&mut Report)) -> bool {
        let mut report = Report::default();
        change(&mut report);
        let tick =
            Task::Tick { order: Default::default(), spare: Default::default(), sabotage: false };
        is_taken(tick, Outcome::Report(report))
    }

    #[test]
    fn an_answer_to_another_question_is_refused() {
        assert!(is_taken(Task::Commit, Outcome::Done));
        assert!(!is_taken(Task::FindCrowd, Outcome::Done));
        let findings = Findings { others: vec![0..0, 0..0], ..Findings::default() };
        assert!(!is_taken(Task::Search(Default::default()), Outcome::Findings(Some(findings))));
    }

    #[test]
    fn a_report_that_points_at_nothing_is_refused() {
        let (lists, mut held) = (Lists::default(), Held::default());
        held.push(Holder { slot: 0, space: 0, row: 0 }, &[1]);
        assert!(is_taken_after(|_| {}));
        assert!(!is_taken_after(|it| it.events.groups.push(Group::new(lists, 1, false))));
        assert!(!is_taken_after(|it| it.halves.push(Half { number: 0, side: Side::Old, lists })));
        assert!(!is_taken_after(|it| it.work.push(RowWork { row: 5, work: 1 })));
        assert!(!is_taken_after(|it| it.counts.enters = u64::MAX));
        assert!(!is_taken_after(|it| it.visitors_held = held.clone()));
        assert!(!is_taken_after(|it| it.held = held.into()));
    }
}
