//! Stands in for a band on a host: it sends the questions, and checks the answers.

use super::{
    connection::Connection,
    contents::{Findings, PackedReport, Response, Step},
    ending::Ending,
    journal::{Attempt, Journal},
    soundness, wire,
};
use crate::{
    actors::{Asking, BandReply, RemoteBand},
    band::protocol::{Answer, Outcome, Report, Request, Task},
};
use std::{borrow::Cow, time::Duration};

pub(super) struct Proxy {
    pub connection: Connection,
    pub journal: Journal,
    /// The attempt that the host's replica has been taken to.
    pub reached: Option<Attempt>,
}

impl RemoteBand for Proxy {
    fn ask(&mut self, request: Request) -> Asking<'_> {
        // The connection ends before the coordinator hears of the loss, and asks for its cause.
        Box::pin(async {
            self.answer(request).await.map_err(|ending| self.connection.sender.end(ending)).ok()
        })
    }
}

impl Proxy {
    async fn answer(&mut self, request: Request) -> Result<BandReply, Ending> {
        let question = match request.task {
            Task::Scout { most } => Step::Scout { most },
            Task::Tick { bounds, .. } => {
                Step::Tick(bounds, Cow::Borrowed(&request.world.now.loans))
            }
            _ => unreachable!("a host is asked only to scout and to tick"),
        };
        if let Some(steps) = self.journal.catch_up(&mut self.reached, &request) {
            self.connection.sender.send(steps);
        }
        self.connection.sender.send(wire::pack(&question));
        let Response { findings, took_ns, history } =
            wire::unpack(&self.connection.receive().await?)?;
        let is_replica = history == request.world.tiles.history;
        let answer = open(findings, request).filter(|_| is_replica).ok_or(Ending::Nonsense)?;
        Ok(BandReply { outcome: Outcome(answer), took: Duration::from_nanos(took_ns) })
    }
}

/// `None` unless a band could have answered so.
fn open(findings: Findings, request: Request) -> Option<Answer> {
    let Request { world, layout, band, task, .. } = request;
    match (findings, task) {
        (Findings::Scouted(loans), Task::Scout { .. }) => loans
            .iter()
            .all(|it| soundness::are_possible_loans(it, &world))
            .then_some(Answer::Scouted(loans)),
        (Findings::Ticked(report), Task::Tick { mut spares, .. }) => {
            let PackedReport { pages, edits, summary } = *report;
            let is_possible = soundness::is_possible_summary(&summary, &world)
                && soundness::are_possible_edits(&edits, &world)
                && soundness::are_own_edits(&edits, &world, &layout, band);
            let pages = pages
                .into_iter()
                .map(|page| page.unpack(&world, spares.pages.pop().unwrap_or_default()))
                .collect::<Option<_>>()?;
            is_possible.then(|| Answer::Ticked(Box::new(Report { pages, edits, summary })))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Batch, Config, Grid, Properties, View,
        coordinator::Coordinator,
        model::events::Span,
        nats::{contents::Opening, replica::Replica},
        world::{Address, PendingEdit},
    };

    /// Whether a band's report of a first tick is taken, after some damage.
    fn is_taken(damage: fn(&mut PackedReport)) -> bool {
        let config = Config::new(Grid::new(0.0..20.0, 2, 0.0..20.0, 2).unwrap()).with_bands(2);
        let (mut batch, watcher) = (Batch::new(), Properties::new().with_view(View::Radius(9.0)));
        batch.add_with(1, [1.0, 9.0], watcher).add_with(2, [1.0, 11.0], watcher);
        let mut coordinator = Coordinator::start(config.clone());
        coordinator.apply(&batch);
        coordinator.begin_tick();
        // The second band has the tile.
        let (number, request) = std::iter::from_fn(|| coordinator.next_request()).last().unwrap();
        let Task::Tick { bounds, .. } = request.task else { panic!("there is nothing to file") };

        let mut replica = Replica::new(Opening { number, config });
        let mut steps = &Journal::default().catch_up(&mut None, &request).unwrap()[..];
        while !steps.is_empty() {
            replica.obey(wire::take(&mut steps).unwrap()).unwrap();
        }
        let response = replica.obey(Step::Tick(bounds, Cow::default())).unwrap().unwrap();
        let Findings::Ticked(mut report) = response.findings else { panic!("it has ticked") };
        damage(&mut report);
        open(Findings::Ticked(report), request).is_some()
    }

    #[test]
    fn an_impossible_report_is_refused() {
        assert!(is_taken(|_| {}));
        let damages: [fn(&mut PackedReport); 13] = [
            |it| it.pages[0].keys[0] = 2,
            |it| it.pages[0].keys.clear(),
            |it| it.pages[0].entries[0].watchers = 0,
            |it| it.pages[0].entries[0].moving_watchers = 1,
            |it| it.edits.patches[0].added = 4,
            |it| it.edits.patches[0].dropped = 1,
            |it| it.edits.patches[0].tile = 9,
            |it| it.edits.sights[0].patches = Span { start: 0, end: 9 },
            |it| it.edits.sights[0].watcher = Address::new(0, 2),
            |it| it.edits.sights.push(it.edits.sights[0]),
            |it| {
                it.edits
                    .pending
                    .push(PendingEdit { watcher: Address::new(9, 0), ..Default::default() })
            },
            |it| it.summary.wakers.push((2, 1)),
            |it| it.summary.counts.enters = u64::MAX,
        ];
        for (number, damage) in damages.into_iter().enumerate() {
            assert!(!is_taken(damage), "damage {number}");
        }
    }
}
