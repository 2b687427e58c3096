//! Tells the bands of moves within a cell only when something depends on them.

use super::world::{STRIDE, World};
use crate::{
    Error, Position,
    band::protocol::{Outcome, Search, Searches, Slot, State, Task},
    prefetch::prefetch,
};
use std::sync::Arc;

/// Up to this many radius views and beacons are served by fetching the positions along their rims.
const FEW_CIRCLES: usize = 16;

/// How many ticks the bands go on hearing of every move after a query that needed positions.
const QUERY_TICKS: u64 = 8;

/// How far a circle may go in a tick, in cell sides, and still be served by the rim surveyed before.
const SLACK: f32 = 0.125;

/// The rims as of the last tick. Their members are fetched, and their positions routed, while the game
/// reads that tick. So the next waits only for the few that cross a circle.
#[derive(Default)]
pub(super) struct Survey {
    circles: Vec<State>,
    members: Vec<Member>,
    /// Whether the bands have heard of no move of theirs since.
    pub is_current: bool,
}

struct Member {
    slot: Slot,
    was: Position,
}

/// Asks the bands for the members of the cells along the rims of `circles`.
pub(super) struct RimSearch {
    circles: Vec<State>,
    searches: Arc<Searches>,
}

impl RimSearch {
    fn new(circles: Vec<State>, slack: f32) -> Option<Self> {
        (!circles.is_empty()).then(|| {
            let others = circles.iter().map(|&of| Search::Rim { of, slack }).collect();
            let searches = Searches { others, max_ids: u32::MAX.into(), ..Searches::default() };
            Self { circles, searches: Arc::new(searches) }
        })
    }

    pub fn task(&self) -> Task {
        Task::Search(self.searches.clone())
    }
}

fn members_in(outcomes: Vec<Outcome>) -> impl Iterator<Item = Slot> {
    outcomes.into_iter().flat_map(|outcome| {
        let Outcome::Findings(Some(rims)) = outcome else {
            unreachable!("rims hold fewer slots than that")
        };
        rims.ids.into_iter().map(|slot| slot as Slot)
    })
}

impl World {
    pub fn needs_every_position(&self) -> bool {
        let directory = &self.directory;
        directory.rules.view.report_moves
            || directory.profiles.any_limited()
            || directory.circles.len() > FEW_CIRCLES
            || self.tick < self.positions_wanted_until
    }

    pub async fn send_positions_for_query(&mut self) {
        self.positions_wanted_until = self.tick + QUERY_TICKS;
        self.send_every_position().await;
    }

    /// Routes the jumps, and the positions that the tick depends on.
    pub async fn route_for_tick(&mut self) -> Result<(), Error> {
        if self.needs_every_position() {
            self.send_every_position().await;
        } else if !self.router.sends_shifts {
            self.directory.resend_moved_jumps();
        }
        self.route_jumps().await;
        self.adjust_territories(false).await;
        if !self.router.sends_shifts && self.directory.circles.len() > 0 {
            self.send_rims().await?;
        }
        Ok(())
    }

    async fn send_every_position(&mut self) {
        if !std::mem::replace(&mut self.router.sends_shifts, true) {
            self.directory.resend_moved_jumps();
            let untold = self.directory.take_untold();
            self.send_stayers(untold.iter()).await;
        }
    }

    /// The search to post right behind a commit. In a round of its own it would wake the bands once
    /// more, which on few cores slows the next tick more than the rims do.
    pub fn plan_survey(&self) -> Option<RimSearch> {
        if self.router.sends_shifts {
            return None;
        }
        let directory = &self.directory;
        let states = directory.circles.iter().filter_map(|slot| directory.table.state(slot));
        let circles = states.filter(|state| directory.profile(state).has_circle());
        RimSearch::new(circles.collect(), self.slack())
    }

    /// Only straight after the directory's commit, and before anything else is posted.
    pub async fn finish_survey(&mut self, search: Option<RimSearch>) -> Result<(), Error> {
        self.survey = Survey::default();
        if let Some(search) = search {
            let outcomes =
                self.await_outcomes(self.router.bands(), |_| Some(search.task())).await?;
            let slots: Vec<_> = members_in(outcomes).chain(self.directory.circles.iter()).collect();
            self.directory.keep_positions_of(&slots);
            let member = |slot| Member { slot, was: self.directory.table[slot].at };
            self.survey.members = slots.into_iter().map(member).collect();
            self.survey.circles = search.circles;
        }
        Ok(())
    }

    /// Must follow any change of territories, as the positions may wait in the outboxes.
    pub async fn send_surveyed(&mut self) {
        let slots: Vec<_> = self.survey.members.iter().map(|member| member.slot).collect();
        self.send_stayers(slots.into_iter()).await;
        self.survey.is_current = true;
    }

    fn slack(&self) -> f32 {
        SLACK * self.directory.rules.grid.shorter_side()
    }

    async fn send_rims(&mut self) -> Result<(), Error> {
        let (directory, slack) = (&self.directory, self.slack());
        let is_surveyed = |state: &State| {
            self.survey
                .circles
                .iter()
                .any(|known| known.profile == state.profile && known.at.is_within(slack, state.at))
        };
        let records = directory.circles.iter().map(|slot| directory.record(slot));
        let strays: Vec<_> = records
            .flat_map(|record| [record.old, record.new])
            .flatten()
            .filter(|state| !is_surveyed(state))
            .collect();
        let mut members = Vec::new();
        if let Some(search) = RimSearch::new(strays, 0.0) {
            members.extend(members_in(self.ask(|_| Some(search.task())).await?));
        }
        members.extend(self.directory.circles.iter().chain(self.members_to_send()));
        self.survey.is_current = false;
        members.iter().for_each(|&slot| self.directory.prefetch_record(slot));
        self.send_stayers(members.into_iter()).await;
        Ok(())
    }

    /// Leaves out the surveyed members whose last positions will do.
    fn members_to_send(&self) -> impl Iterator<Item = Slot> {
        let (directory, Survey { members, is_current, .. }) = (&self.directory, &self.survey);
        let margin = directory.rules.view.radius_margin;
        let mut rims = Vec::new();
        for state in directory.circles.iter().filter_map(|slot| directory.table.state(slot)) {
            for radius in directory.profile(&state).radii() {
                rims.extend([(state.at, radius), (state.at, radius + margin)]);
            }
        }
        rims.dedup();
        members.iter().for_each(|member| prefetch(directory.table.rows(), member.slot as usize));
        let has_crossed = move |&&Member { slot, was }: &&Member| {
            let at = directory.table[slot].at;
            rims.iter().any(|&(centre, radius)| {
                was.is_within(radius, centre) != at.is_within(radius, centre)
            })
        };
        members
            .iter()
            .filter(move |member| !is_current || has_crossed(member))
            .map(|member| member.slot)
    }

    async fn send_stayers(&mut self, slots: impl Iterator<Item = Slot>) {
        for (sent, slot) in slots.enumerate() {
            if let (None, Some(site)) =
                (self.directory.jump_number(slot), self.directory.site_of(slot))
            {
                self.router.send_stayer(&self.directory.record(slot), site);
            }
            if sent % STRIDE == 0 {
                self.post_full().await;
            }
        }
    }
}
