//! Gathers what scouts lend, in memory that is bounded however many bands there are.
//!
//! Each band may first find its share of the limit. Those that have more are then asked one at a time.

use super::{Coordinator, Phase, exchange::Job};
use crate::{
    band::protocol::Answer,
    model::limits::LOAN_WEIGHT,
    world::{Loans, Role},
};
use std::{mem, sync::Arc};

/// The bands that have yet to be asked by themselves. It is `None` while all are being asked at once.
pub(super) type Stragglers = Option<Vec<usize>>;

impl Coordinator {
    fn most_loans(&self) -> u64 {
        self.config.engine.max_pairs / LOAN_WEIGHT
    }

    pub(super) fn begin_scouting(&mut self) -> Phase {
        if self.world.now.links.groups(Role::Scouts).is_empty() {
            return self.begin_ticking();
        }
        let most = self.most_loans() / self.working_bands().len() as u64;
        self.working_bands().for_each(|band| self.exchange.give(band, Job::Scout { most }));
        Phase::Scouting(None)
    }

    pub(super) fn after_scouting(&mut self, stragglers: Stragglers) -> Phase {
        let (most, was_alone) = (self.most_loans(), stragglers.is_some());
        let (mut stragglers, mut is_too_much) = (stragglers.unwrap_or_default(), false);
        let loans = &mut Arc::make_mut(&mut self.world).now.loans;
        for (band, answer) in self.exchange.take_answers() {
            match answer {
                Answer::Scouted(Some(found)) => merge(loans, found),
                _ if was_alone => is_too_much = true,
                _ => stragglers.push(band),
            }
        }
        if is_too_much || loans.values().map(|lent| lent.len() as u64).sum::<u64>() > most {
            return Phase::TooManyLoans;
        }
        let Some(band) = stragglers.pop() else { return self.begin_ticking() };
        self.exchange.give(band, Job::Scout { most });
        Phase::Scouting(Some(stragglers))
    }
}

fn merge(loans: &mut Loans, found: Loans) {
    for (group, mut found) in found {
        let known = loans.entry(group).or_default();
        if found.len() > known.len() {
            mem::swap(known, &mut found);
        }
        for (slot, loan) in found {
            known.entry(slot).or_insert(loan).merge(loan);
        }
    }
}
