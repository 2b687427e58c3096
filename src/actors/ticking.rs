//! A tick from the coordinator's side: ask every band, join their reports, and only then commit.

use super::{joining::Joiner, world::World};
use crate::{
    Error, Tick,
    band::protocol::{Outcome, Report, Task, TickOrder},
    buffers::{Map, recycle},
    model::{events::Events, tick::TickData},
};
use std::{sync::Arc, time::Duration};

/// How often bands drop the rows that they mirrored for a far watcher that has gone, and spaces that
/// have shrunk are folded again.
const TRIM_TICKS: u64 = 64;

/// What is kept from tick to tick, only so that its memory can be used again.
#[derive(Default)]
pub(super) struct Leftovers {
    joiner: Joiner,
    /// The last two ticks. The game has usually let go of one.
    ticks: Vec<Tick>,
}

impl Leftovers {
    pub fn keep(&mut self, tick: &Tick) {
        self.ticks.truncate(1);
        self.ticks.insert(0, tick.clone());
    }

    fn blank_tick(&mut self, parts: usize) -> TickData {
        let mut blank = TickData::default();
        self.ticks.retain_mut(|tick| {
            let Some(unshared) = Arc::get_mut(&mut tick.0) else { return true };
            (blank.parts, blank.joined) =
                (std::mem::take(&mut unshared.parts), std::mem::take(&mut unshared.joined));
            false
        });
        blank.parts.resize_with(parts, Events::default);
        blank.parts.iter_mut().for_each(Events::recycle);
        recycle(&mut blank.joined);
        blank
    }
}

/// A tick that has been worked out and not yet committed.
pub(super) struct Prepared {
    order: Arc<TickOrder>,
    reports: Vec<Report>,
    /// Each band's time on it.
    busy: Vec<Duration>,
}

impl World {
    /// Works out the next tick. After [`Error::TooManyEvents`] nothing has changed; after a tick,
    /// [`Self::commit`] must follow.
    pub async fn prepare_tick(
        &mut self,
        leftovers: &mut Leftovers,
    ) -> Result<(TickData, Prepared), Error> {
        let bands = self.router.bands();
        let mut busy: Vec<_> = bands.clone().map(|band| self.crew.busy(band)).collect();
        self.choose_visitors();
        self.route_for_tick().await?;
        self.directory.outlook_is_stale = true;
        self.route_outlook();
        self.hand_over_held();

        let order = Arc::new(self.tick_order());
        let mut tick = leftovers.blank_tick(bands.len() + 1);
        let mut sabotage = std::mem::replace(&mut self.sabotage, vec![0; bands.len()]);
        let task_for = |band: usize| {
            let times = sabotage[band];
            sabotage[band] = times.saturating_sub(1);
            Some(Task::Tick {
                order: order.clone(),
                spare: std::mem::take(&mut tick.parts[band]),
                sabotage: times > 0,
            })
        };
        let mut reports = Vec::new();
        let joiner = &mut leftovers.joiner;
        let outcomes = self.ask(task_for).await?;
        joiner.begin(&self.directory);
        for (band, outcome) in outcomes.into_iter().enumerate() {
            let Outcome::Report(mut report) = outcome else {
                unreachable!("a tick is answered with a report")
            };
            tick.parts[band] = std::mem::take(&mut report.events);
            tick.counts.add(report.counts);
            joiner.collect(band, &report.halves);
            busy[band] = self.crew.busy(band) - busy[band];
            reports.push(report);
        }
        if reports.iter().any(|report| report.overflowed) {
            return Err(self.refusal().await?);
        }
        joiner.join(&self.directory, &mut tick);
        if tick.counts.total() > order.max_events {
            return Err(self.refusal().await?);
        }
        if self.directory.rules.view.report_watched {
            joiner.count_wakers(&self.directory, &tick, &mut self.wakers);
            self.wakers.report(&self.directory, &mut tick);
        }
        tick.number = order.number;
        Ok((tick, Prepared { order, reports, busy }))
    }

    fn tick_order(&self) -> TickOrder {
        let directory = &self.directory;
        let mut followed = Map::default();
        if directory.rules.view.report_moves {
            for slot in directory.follows.followed() {
                followed.entry(slot).or_insert_with(|| directory.record(slot).motion());
            }
        }
        TickOrder {
            number: self.tick + 1,
            max_events: self.config.engine.max_events_per_tick,
            refollows: directory.follows.changed_lists(&directory.table),
            followed,
            visitors: self.visitors_jumps(),
        }
    }

    async fn refusal(&mut self) -> Result<Error, Error> {
        let outcomes = self.ask(|_| Some(Task::FindCrowd)).await?;
        let crowds = outcomes.into_iter().filter_map(|outcome| match outcome {
            Outcome::Crowd(crowd) => crowd,
            _ => None,
        });
        let crowd = crowds.max_by_key(|crowd| crowd.entities);
        let crowd =
            crowd.ok_or_else(|| Error::failed("a band had too many events, from no cell"))?;
        self.metrics.refused_ticks.increment(1);
        Ok(Error::TooManyEvents {
            limit: self.config.engine.max_events_per_tick,
            gid: self.directory.rules.grid.gid(crowd.site.cell),
            space: crowd.site.space,
            entities: crowd.entities,
        })
    }

    /// Makes the prepared tick the last tick. The game is already reading its events, so this is
    /// also the time for upkeep.
    pub async fn commit(
        &mut self,
        Prepared { order, reports, busy }: Prepared,
    ) -> Result<(), Error> {
        let survey = self.plan_survey();
        for band in self.router.bands() {
            self.post(band, Task::Commit).await;
            if let Some(survey) = &survey {
                self.post(band, survey.task()).await;
            }
            let refollows = order.refollows.iter().map(|(&slot, list)| (slot, list.clone()));
            self.router.outboxes[band].follows.extend(refollows);
        }
        self.tick = order.number;
        let visitors_held = Arc::new(self.share_visitors_held(&reports));
        self.held =
            reports.iter().map(|report| report.held.clone()).chain([visitors_held]).collect();
        self.metrics.handovers.increment(self.census.count_jumps(&self.directory, &self.router));
        self.directory.commit(self.tick, &order.refollows, self.router.sends_shifts);
        self.router.sends_shifts &= self.needs_every_position();
        self.finish_survey(survey).await?;

        let mut borders = self.balancer.forced.take();
        if borders.is_none() && self.config.engine.balance && reports.len() > 1 {
            for (band, report) in reports.iter().enumerate() {
                self.balancer.observe(band, &report.work, busy[band]);
            }
            borders = self.balancer.advise(&self.router.borders, &self.census);
        }
        let trims = self.tick.is_multiple_of(TRIM_TICKS);
        let folds = self.balancer.advise_folds(&self.router.folds, &self.census, trims);
        if borders.is_some() || folds != self.router.folds {
            self.redeal(borders, folds).await;
        } else if trims {
            self.adjust_territories(true).await;
        }
        if self.directory.is_oversized() {
            self.fill(&self.image()).await?;
        }
        if let Some(band) = self.crew.band_to_move() {
            self.rebuild(band..band + 1).await?;
        }
        self.publish_sizes();
        self.send_surveyed().await;
        Ok(())
    }
}
