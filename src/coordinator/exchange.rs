//! The jobs that bands have been given, and their answers.

use crate::{
    band::protocol::{Answer, Bounds, Search, Spares, Task},
    index::Cells,
    model::error::Error,
    world::Slot,
};
use std::{collections::VecDeque, sync::Arc, time::Duration};

/// A band that fails more often than this over one job would fail for ever.
const MAX_REBUILDS: u32 = 3;

/// What a [`Task`] is made of. It is kept until its answer is taken, in case it has to be sent again.
#[derive(Clone)]
pub(super) enum Job {
    File(Arc<Vec<Slot>>),
    Scout { most: u64 },
    Tick(Bounds),
    Search(Arc<Vec<Search>>, Bounds),
}

impl Job {
    pub fn task(
        &self,
        cells: impl FnOnce() -> Option<Arc<Cells>>,
        spares: impl FnOnce() -> Spares,
    ) -> Task {
        match self.clone() {
            Self::File(slots) => Task::File { own: cells(), slots },
            Self::Scout { most } => Task::Scout { most },
            Self::Tick(bounds) => Task::Tick { bounds, spares: spares() },
            Self::Search(searches, bounds) => Task::Search { searches, bounds },
        }
    }

    pub fn reads_cells(&self) -> bool {
        !matches!(self, Self::File(_))
    }
}

#[derive(Default)]
struct Line {
    job: Option<Job>,
    answer: Option<Answer>,
    busy: Duration,
    /// The band's own failures, since it last answered.
    failures: u32,
}

pub(super) struct Exchange {
    lines: Vec<Line>,
    /// The bands whose jobs have yet to be sent.
    unsent: VecDeque<usize>,
    pub restarts: u64,
}

impl Exchange {
    pub fn new(bands: usize) -> Self {
        Self {
            lines: (0..bands).map(|_| Line::default()).collect(),
            unsent: VecDeque::new(),
            restarts: 0,
        }
    }

    pub fn give(&mut self, band: usize, job: Job) {
        self.lines[band].job = Some(job);
        self.unsent.push_back(band);
    }

    pub fn next_job(&mut self) -> Option<(usize, Job)> {
        let band = self.unsent.pop_front()?;
        Some((band, self.lines[band].job.clone()?))
    }

    pub fn hear(&mut self, band: usize, answer: Answer, took: Duration) {
        let line = &mut self.lines[band];
        (line.answer, line.failures) = (Some(answer), 0);
        line.busy += took;
    }

    pub fn awaited(&self) -> Option<usize> {
        self.lines.iter().position(|line| line.job.is_some() && line.answer.is_none())
    }

    /// Gives a failed band's job to its successor.
    pub fn retry(&mut self, band: usize, is_its_fault: bool) -> Result<(), Error> {
        let line = &mut self.lines[band];
        line.failures += u32::from(is_its_fault);
        if line.failures > MAX_REBUILDS {
            return Err(Error::failed(format_args!(
                "band {band} failed {} times in a row",
                line.failures
            )));
        }
        self.restarts += 1;
        if line.job.is_some() && line.answer.is_none() && !self.unsent.contains(&band) {
            self.unsent.push_back(band);
        }
        Ok(())
    }

    /// Asks each band that only counted to do its job again, and to hold all that it finds.
    pub fn lift_bounds(&mut self) {
        for (band, line) in self.lines.iter_mut().enumerate() {
            let Some(Job::Tick(bounds) | Job::Search(_, bounds)) = &mut line.job else { continue };
            let has_let_go = match &line.answer {
                Some(Answer::Ticked(report)) => report.summary.held > bounds.most_held,
                Some(Answer::Found(found)) => found.findings.is_none(),
                _ => false,
            };
            if has_let_go {
                (bounds.most_held, line.answer) = (u64::MAX, None);
                self.unsent.push_back(band);
            }
        }
    }

    pub fn answers(&self) -> impl Iterator<Item = &Answer> {
        self.lines.iter().filter_map(|line| line.answer.as_ref())
    }

    /// Ends the phase, and gives each band that was asked with its answer. All must be taken.
    pub fn take_answers(&mut self) -> impl Iterator<Item = (usize, Answer)> {
        self.lines.iter_mut().enumerate().filter_map(|(band, line)| {
            line.job = None;
            Some((band, line.answer.take()?))
        })
    }

    pub fn busy(&self, band: usize) -> Duration {
        self.lines[band].busy
    }
}
