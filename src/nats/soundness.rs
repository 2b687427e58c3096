//! Checks that a host's answer is of the kind that was asked for, and that all it points at exists.
//! Whether its events are true can't be checked without doing the band's work.

use crate::{
    band::protocol::{Answer, Findings, Outcome, Report, Request, RosterUpdate, Search, Task},
    geometry::Grid,
    table::Slot,
};

/// No sum over all bands of counts below this overflows.
const MAX_COUNT: u64 = 1 << 48;

/// How many there are, at least, of the things that an answer may name by number.
#[derive(Clone, Copy)]
struct Extents {
    rows: u32,
    columns: u32,
    slots: u64,
}

enum Asked {
    Nothing,
    Lent,
    Report,
    /// For each search but the stretches: whether it finds slots.
    Findings {
        stretches: usize,
        of_slots: Vec<bool>,
        has_points: bool,
    },
}

/// Follows the requests of one life.
pub(super) struct Examiner(Extents);

pub(super) struct Expectation(Asked, Extents);

impl Examiner {
    pub fn new(grid: &Grid) -> Self {
        Self(Extents { rows: grid.cells_y(), columns: grid.cells_x(), slots: 0 })
    }

    pub fn expect(&mut self, Request { updates, task }: &Request) -> Expectation {
        let in_sights = updates.sights.iter().flat_map(|sight| &sight.seen);
        let in_rosters = updates.rosters.iter().flat_map(|(_, update)| match update {
            RosterUpdate::Start(_, known) => &known[..],
            _ => &[],
        });
        let listed = in_sights.chain(in_rosters).map(|known| known.slot);
        let slots = updates.records.iter().map(|record| record.slot).chain(listed);
        let known = if updates.starts_over.is_some() { 0 } else { self.0.slots };
        self.0.slots = slots.map(|slot| u64::from(slot) + 1).fold(known, u64::max);
        let asked = match task {
            Task::Scout(_) => Asked::Lent,
            Task::Tick { .. } => Asked::Report,
            Task::Search(searches) => Asked::Findings {
                stretches: searches.stretches.len(),
                of_slots: searches
                    .others
                    .iter()
                    .map(|it| matches!(it, Search::PlainView(_) | Search::WatchersNear { .. }))
                    .collect(),
                has_points: searches.has_points,
            },
            Task::None | Task::Commit => Asked::Nothing,
        };
        Expectation(asked, self.0)
    }
}

impl Expectation {
    pub fn is_met_by(&self, Outcome(answer): &Outcome) -> bool {
        match (&self.0, answer) {
            (Asked::Nothing, answer) => matches!(answer, Answer::Done),
            (_, Answer::TooMuch) => true,
            (Asked::Report, Answer::Report(report)) => self.1.admit_report(report),
            (Asked::Lent, Answer::Lent(lent)) => lent
                .iter()
                .flat_map(|(_, seen)| seen.iter())
                .all(|slot| self.1.admit_slots([&slot].into_iter())),
            (Asked::Findings { .. }, Answer::Counted(_)) => true,
            (Asked::Findings { stretches, of_slots, has_points }, Answer::Findings(found)) => {
                (found.stretches.len(), found.others.len()) == (*stretches, of_slots.len())
                    && (!has_points || found.points.len() == found.ids.len())
                    && self.1.admit_findings(found, of_slots)
            }
            _ => false,
        }
    }
}

impl Extents {
    fn admit_slots<'a>(self, mut slots: impl Iterator<Item = &'a Slot>) -> bool {
        slots.all(|&slot| u64::from(slot) < self.slots)
    }

    fn admit_report(
        self,
        Report { page: _, counts, parts, edits, arrears, wakers, work }: &Report,
    ) -> bool {
        let in_parts =
            parts.iter().flat_map(|it| it.left.iter().chain(&it.entered).chain([&it.watcher]));
        let in_edits = edits.edits.iter().map(|edit| &edit.watcher).chain(&edits.gained);
        let in_arrears = arrears
            .accounts
            .iter()
            .map(|it| &it.watcher)
            .chain(arrears.debts.iter().map(|it| &it.target));
        let debts: u64 =
            arrears.accounts.iter().map(|it| u64::from(it.enters) + u64::from(it.moves)).sum();
        let slots =
            in_parts.chain(in_edits).chain(in_arrears).chain(wakers.iter().map(|(slot, _)| slot));
        let loads = work.loads.iter().fold(0, |sum, load| load.work.saturating_add(sum));
        self.admit_slots(slots)
            && debts == arrears.debts.len() as u64
            && [counts.leaves, counts.enters, counts.moves, counts.jumps, loads, work.total]
                .iter()
                .all(|&it| it < MAX_COUNT)
            && work.loads.iter().all(|it| it.cell.row < self.rows && it.cell.column < self.columns)
    }

    fn admit_findings(self, findings: &Findings, of_slots: &[bool]) -> bool {
        let stretches = findings.stretches.iter().map(|range| (range, &false));
        stretches.chain(findings.others.iter().zip(of_slots)).all(|(range, &of_slots)| {
            let ids = findings.ids.get(range.start as usize..range.end as usize);
            ids.is_some_and(|ids| !of_slots || ids.iter().all(|&slot| slot < self.slots))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        band::protocol::{Account, ListEdit, Part},
        geometry::Cell,
        partition::{FineRows, WorkMeter},
    };

    fn is_taken(task: Task, answer: Answer) -> bool {
        let mut examiner = Examiner::new(&Grid::new(0.0..500.0, 5, 0.0..500.0, 5).unwrap());
        examiner.expect(&Request { task, ..Request::default() }).is_met_by(&Outcome(answer))
    }

    fn is_taken_after(change: impl FnOnce(&mut Report)) -> bool {
        let mut report = Box::default();
        change(&mut report);
        is_taken(
            Task::Tick { order: Default::default(), spare: Default::default() },
            Answer::Report(report),
        )
    }

    #[test]
    fn an_answer_to_another_question_is_refused() {
        assert!(is_taken(Task::Commit, Answer::Done));
        assert!(!is_taken(Task::Commit, Answer::TooMuch));
        assert!(!is_taken(Task::Search(Default::default()), Answer::Done));
        let findings = Findings { others: vec![0..0, 0..0], ..Findings::default() };
        assert!(!is_taken(Task::Search(Default::default()), Answer::Findings(findings)));
    }

    #[test]
    fn a_report_that_points_at_nothing_is_refused() {
        assert!(is_taken_after(|_| {}));
        assert!(!is_taken_after(|it| it.parts.push(Part {
            watcher: 0,
            left: vec![],
            entered: vec![]
        })));
        assert!(!is_taken_after(|it| it.edits.edits.push(ListEdit {
            watcher: 0,
            lost: 0,
            gained: 0
        })));
        assert!(!is_taken_after(|it| it.arrears.accounts.push(Account {
            watcher: 0,
            enters: 1,
            moves: 0
        })));
        assert!(!is_taken_after(|it| it.wakers.push((0, 1))));
        for cell in [Cell { row: 5, column: 0 }, Cell { row: 0, column: 5 }] {
            let mut meter = WorkMeter::default();
            meter.fine_rows = FineRows::default().with(0);
            assert!(!is_taken_after(|it| meter.add(Some(cell), 1, &mut it.work)));
        }
        assert!(!is_taken_after(|it| it.counts.enters = u64::MAX));
    }
}
