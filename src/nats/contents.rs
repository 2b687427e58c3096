//! What a connection carries: an [`Opening`], then requests one way and a [`Response`] to each.

use super::{ending::Ending, packing::PackedPage};
use crate::{
    band::protocol::{Answer, Outcome, Report, Request, Task},
    model::config::Config,
};
use serde::{Deserialize, Serialize};
use std::{mem, time::Duration};

/// Which band of which world this is to be.
#[derive(Serialize, Deserialize)]
pub(super) struct Opening {
    pub number: usize,
    pub config: Config,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Response {
    outcome: Outcome,
    /// The page of the outcome's report, if it has one.
    page: PackedPage,
    /// This includes the decoding, which the band's core pays for too.
    took_ns: u64,
}

impl Response {
    pub fn new(outcome: Outcome, took: Duration) -> Self {
        let page = match &outcome.0 {
            Answer::Report(report) => PackedPage::new(&report.page),
            _ => PackedPage::default(),
        };
        Self { outcome, page, took_ns: took.as_nanos() as u64 }
    }

    pub fn open(self) -> Result<(Outcome, Duration), Ending> {
        let Self { mut outcome, page, took_ns } = self;
        if let Answer::Report(report) = &mut outcome.0 {
            report.page = page.unpack().ok_or(Ending::Nonsense)?;
        }
        Ok((outcome, Duration::from_nanos(took_ns)))
    }
}

/// Keeps the memory of a request that has been sent, for the coordinator to fill again.
pub(super) fn emptied(request: Request) -> Request {
    Request { updates: request.updates.recycled(), ..Request::default() }
}

/// Keeps the memory of a response that has been sent, for the band to fill again.
#[derive(Default)]
pub(super) struct SpareReport(Box<Report>);

impl SpareReport {
    pub fn take_from(&mut self, response: Response) {
        if let Answer::Report(report) = response.outcome.0 {
            self.0 = report;
        }
    }

    pub fn lend_to(&mut self, request: &mut Request) {
        if let Task::Tick { spare, .. } = &mut request.task {
            mem::swap(spare, &mut self.0);
        }
    }
}
