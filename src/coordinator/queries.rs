//! The steps of the calls that ask and change nothing.

use super::{
    Coordinator,
    exchange::Question,
    machine::Round,
    merging::{MOST_UNCOUNTED, Plan},
    planner::Planner,
};
use crate::{
    band::protocol::{Answer, Findings, Searches},
    model::{
        EntityId,
        answers::Answers,
        error::{Error, Rejection},
        properties::Entity,
        query::Query,
        tick::Tick,
    },
};
use std::{mem, sync::Arc};

impl Coordinator {
    /// Asks the bands that own the queries' rows.
    pub fn begin_queries(&mut self, queries: &[Query]) -> Plan {
        if !self.router.sends_steps && queries.iter().any(Query::needs_positions) {
            self.send_steps();
        }
        if queries.iter().any(Query::is_of_last_tick) {
            self.finish_tidying();
        }
        let (plan, mut searches) = Planner::plan(&self.world, &self.router, queries);
        let (max_ids, views) =
            (self.config.engine.max_events_per_tick, self.world.table.entities.profiles.views());
        self.round = Round::Searching;
        self.ask(|band| {
            let searches = Searches {
                max_ids,
                most_kept: MOST_UNCOUNTED,
                views,
                ..mem::take(&mut searches[band])
            };
            let is_asked = searches.stretches.len() + searches.others.len() > 0;
            is_asked.then(|| Question::Search(Arc::new(searches)))
        });
        plan
    }

    /// Asks again for the findings that were only counted, unless they are too many.
    pub(super) fn finish_counting(&mut self) {
        self.round = Round::Other;
        let count = |answer: &Answer| match answer {
            Answer::Findings(findings) => findings.ids.len() as u64,
            Answer::Counted(count) => *count,
            _ => u64::MAX,
        };
        if self.exchange.answers().map(count).fold(0, u64::saturating_add)
            <= self.config.engine.max_events_per_tick
        {
            self.exchange.search_in_full();
        }
    }

    /// Puts the bands' findings together.
    pub fn finish_queries(&mut self, plan: Plan) -> Result<Answers, Error> {
        self.round = Round::Other;
        let answers: Vec<_> = self.exchange.take_answers().collect();
        let findings = answers.into_iter().map(|answer| match answer {
            Answer::Findings(findings) => Some(findings),
            Answer::Done => Some(Findings::default()),
            _ => None,
        });
        let (findings, limit) =
            (findings.collect::<Option<_>>(), self.config.engine.max_events_per_tick);
        let answers = findings.and_then(|findings| plan.finish(&self.world, findings, limit));
        answers.ok_or(Error::AnswerTooLarge { limit })
    }

    /// Asks what every watcher saw at the last tick.
    pub fn begin_picture(&mut self) -> Plan {
        self.begin_queries(&self.world.old_watchers().map(Query::visible_to).collect::<Vec<_>>())
    }

    /// The last tick's sights, as a tick in which everything enters.
    pub fn finish_picture(&mut self, plan: Plan) -> Result<Tick, Error> {
        let sights = self.finish_queries(plan)?;
        Ok(Tick(Arc::new(self.world.picture(&sights))))
    }

    /// Each entity's place and properties, after every command so far.
    pub fn get_batch(&self, ids: &[EntityId]) -> Vec<Result<Entity, Rejection>> {
        ids.iter().map(|&id| self.world.table.get(id)).collect()
    }
}
