//! The requests that wait to be sent, and the questions that bands have yet to answer.

use crate::band::protocol::{
    Answer, FreshStart, Report, Request, Searches, Task, TickOrder, Updates,
};
use std::{collections::VecDeque, mem, sync::Arc};

/// Updates go out in chunks of about this weight, so that bands work while the rest is routed.
pub(super) const CHUNK_WEIGHT: usize = 8192;
/// How many emptied buffers are kept for each band: a few more than its link has in flight.
const SPARES: usize = 12;

/// A task that has an answer. It is kept until then, in case the band has to be asked again.
#[derive(Clone)]
pub(super) enum Question {
    Scout(TickOrder),
    Tick(TickOrder),
    Search(Arc<Searches>),
}

#[derive(Default)]
enum Line {
    #[default]
    Idle,
    Asked(Question),
    Answered(Question, Answer),
}

pub(super) struct Exchange {
    /// By band: what has been routed to it and not yet posted.
    pub outboxes: Vec<Updates>,
    /// By band: an old report, for its memory.
    pub spare_reports: Vec<Option<Box<Report>>>,
    lines: Vec<Line>,
    posted: VecDeque<(usize, Request)>,
    spare_updates: Vec<Updates>,
}

impl Exchange {
    pub fn new(bands: usize) -> Self {
        fn each<T: Default>(bands: usize) -> Vec<T> {
            (0..bands).map(|_| T::default()).collect()
        }
        let (posted, spare_updates) = Default::default();
        Self {
            outboxes: each(bands),
            spare_reports: each(bands),
            lines: each(bands),
            posted,
            spare_updates,
        }
    }

    /// Posts a band's outbox with a task, unless there is neither.
    pub fn post(&mut self, band: usize, task: Task) {
        if self.outboxes[band].weight() > 0 || !matches!(task, Task::None) {
            let updates = mem::replace(
                &mut self.outboxes[band],
                self.spare_updates.pop().unwrap_or_default(),
            );
            self.posted.push_back((band, Request { updates, task }));
        }
    }

    #[inline]
    pub fn post_if_full(&mut self, band: usize) {
        if self.outboxes[band].weight() >= 2 * CHUNK_WEIGHT {
            self.post(band, Task::None);
        }
    }

    /// Posts a band's outbox, with a question if there is one.
    pub fn ask(&mut self, band: usize, question: Option<Question>) {
        let task = match question.clone() {
            Some(Question::Scout(order)) => Task::Scout(order),
            Some(Question::Tick(order)) => {
                Task::Tick { order, spare: self.spare_reports[band].take().unwrap_or_default() }
            }
            Some(Question::Search(searches)) => Task::Search(searches),
            None => Task::None,
        };
        question.into_iter().for_each(|question| self.lines[band] = Line::Asked(question));
        self.post(band, task);
    }

    /// Drops what waits for a band that has to start over, and gives the question that it owes.
    pub fn recall(&mut self, band: usize, start: FreshStart) -> Option<Question> {
        self.posted.retain(|&(to, _)| to != band);
        self.outboxes[band] = Updates { starts_over: Some(start), ..Updates::default() };
        if let Line::Asked(question) = &self.lines[band] { Some(question.clone()) } else { None }
    }

    #[inline]
    pub fn next_request(&mut self) -> Option<(usize, Request)> {
        self.posted.pop_front()
    }

    pub fn hear(&mut self, band: usize, answer: Answer, emptied: Updates) {
        if let Line::Asked(question) = &self.lines[band]
            && !matches!(answer, Answer::Done)
        {
            self.lines[band] = Line::Answered(question.clone(), answer);
        }
        if self.spare_updates.len() < SPARES * self.lines.len() {
            self.spare_updates.push(emptied);
        }
    }

    pub fn awaited(&self) -> Option<usize> {
        self.lines.iter().position(|line| matches!(line, Line::Asked(_)))
    }

    pub fn answers(&self) -> impl Iterator<Item = &Answer> {
        self.lines.iter().filter_map(|line| {
            if let Line::Answered(_, answer) = line { Some(answer) } else { None }
        })
    }

    /// Asks the bands that have only counted their findings for the findings themselves.
    pub fn search_in_full(&mut self) {
        for band in 0..self.lines.len() {
            if let Line::Answered(Question::Search(searches), Answer::Counted(_)) =
                &self.lines[band]
            {
                let searches = Searches { most_kept: u64::MAX, ..Searches::clone(searches) };
                self.ask(band, Some(Question::Search(Arc::new(searches))));
            }
        }
    }

    /// By band, and all must be taken. One that wasn't asked gives [`Answer::Done`].
    pub fn take_answers(&mut self) -> impl Iterator<Item = Answer> {
        let answer = |line: &mut Line| match mem::take(line) {
            Line::Idle => Answer::Done,
            Line::Asked(_) => unreachable!("a call is finished only once no band is awaited"),
            Line::Answered(_, answer) => answer,
        };
        self.lines.iter_mut().map(answer)
    }
}
