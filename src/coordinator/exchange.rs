//! The requests that wait to be sent, and the questions that bands have yet to answer.

use crate::band::protocol::{Answer, Report, Request, Searches, Task, TickOrder, Updates};
use std::{collections::VecDeque, mem, sync::Arc};

/// How many emptied buffers are kept for each band.
const SPARES: usize = 8;

/// A task that has an answer. It is kept until then, in case the band has to be asked again.
#[derive(Clone)]
pub(super) enum Question {
    Tick(TickOrder),
    Search(Arc<Searches>),
}

#[derive(Default)]
enum Line {
    #[default]
    Idle,
    Asked(Question),
    Answered(Answer),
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

    /// Posts a band's outbox, with a question if there is one.
    pub fn ask(&mut self, band: usize, question: Option<Question>) {
        let task = match question.clone() {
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
    pub fn recall(&mut self, band: usize) -> Option<Question> {
        self.posted.retain(|&(to, _)| to != band);
        self.outboxes[band] = Updates { starts_over: true, ..Updates::default() };
        if let Line::Asked(question) = &self.lines[band] { Some(question.clone()) } else { None }
    }

    #[inline]
    pub fn next_request(&mut self) -> Option<(usize, Request)> {
        self.posted.pop_front()
    }

    pub fn hear(&mut self, band: usize, answer: Answer, emptied: Updates) {
        if !matches!(answer, Answer::Done) {
            self.lines[band] = Line::Answered(answer);
        }
        if self.spare_updates.len() < SPARES * self.lines.len() {
            self.spare_updates.push(emptied);
        }
    }

    pub fn awaited(&self) -> Option<usize> {
        self.lines.iter().position(|line| matches!(line, Line::Asked(_)))
    }

    /// By band. One that wasn't asked gives [`Answer::Done`].
    pub fn take_answers(&mut self) -> Vec<Answer> {
        let answer = |line: &mut Line| match mem::take(line) {
            Line::Idle => Answer::Done,
            Line::Asked(_) => unreachable!("a call is finished only once no band is awaited"),
            Line::Answered(answer) => answer,
        };
        self.lines.iter_mut().map(answer).collect()
    }
}
