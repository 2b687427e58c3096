//! Makes one tick of the bands' reports.

use super::world::World;
use crate::{
    band::protocol::{Part, Report},
    collections::buffers::recycle,
    geometry::Point,
    model::{
        events::{EventCounts, Lists, Page},
        tick::{Tick, TickData},
    },
    table::Slot,
};
use std::{mem, sync::Arc};

/// Pages that a burst has left too large are cut down once they have been so for this many ticks.
const ROOMY_TICKS: u32 = 8;

/// The last two ticks, for their memory. The game has usually let go of one.
#[derive(Default)]
pub(super) struct OldTicks {
    ticks: Vec<Tick>,
    /// The one that the next is written in. Nobody else has it.
    next: Option<Tick>,
    roomy_ticks: u32,
}

impl OldTicks {
    /// Those of a tick that the game has let go of, if there is one.
    pub fn take_pages(&mut self) -> impl Iterator<Item = Page> {
        let unshared = self.ticks.extract_if(.., |tick| Arc::get_mut(&mut tick.0).is_some());
        self.next = unshared.last().or(self.next.take());
        let pages = &mut unshared_data(&mut self.next).pages;
        self.roomy_ticks = (self.roomy_ticks + 1) * u32::from(pages.iter().any(Page::is_roomy));
        if self.roomy_ticks >= ROOMY_TICKS {
            pages.iter_mut().for_each(Page::fit);
            self.roomy_ticks = 0;
        }
        pages.drain(..)
    }

    /// The next tick, empty, to be written and then [handed out](Self::hand_out).
    pub fn blank(&mut self) -> &mut TickData {
        let tick = unshared_data(&mut self.next);
        let TickData { pages, mut unwatched, mut watched, .. } = mem::take(tick);
        [&mut unwatched, &mut watched].into_iter().for_each(recycle);
        *tick = TickData { pages, unwatched, watched, ..TickData::default() };
        tick
    }

    pub fn hand_out(&mut self) -> Tick {
        let tick = self.next.take().expect("it has been written");
        self.ticks.truncate(1);
        self.ticks.insert(0, tick.clone());
        tick
    }
}

fn unshared_data(tick: &mut Option<Tick>) -> &mut TickData {
    let Tick(data) = tick.get_or_insert_with(|| Tick(Arc::default()));
    Arc::get_mut(data).expect("nobody else has it")
}

/// Fills a blank tick. `None` if there are too many events. Neither it nor the world has then changed.
pub(super) fn assemble(
    world: &mut World,
    reports: &mut [Box<Report>],
    max_events: u64,
    tick: &mut TickData,
) -> Option<()> {
    let (joined, mut counts) = join(world, reports);
    reports.iter().for_each(|report| counts.add(report.counts));
    if counts.limited() > max_events {
        return None;
    }
    (tick.number, tick.counts) = (world.tick + 1, counts);
    tick.pages.extend(reports.iter_mut().map(|report| mem::take(&mut report.page)).chain([joined]));
    for report in reports {
        world.sights.count_wakers(&report.wakers);
        tick.enter_waits.add(report.arrears.enters);
        tick.move_waits.add(report.arrears.moves);
    }
    if world.table.rules.view.report_watched {
        world.sights.count_wakers(&world.groups.count_wakers());
    }
    if let Some(retuned) = &world.retuned {
        world.sights.count_wakers(&retuned.uncounted_wakers);
    }
    world.sights.settle_wakers(|target, is_watched| {
        let list = if is_watched { &mut tick.watched } else { &mut tick.unwatched };
        list.push(world.table.entities.id(target));
    });
    Some(())
}

/// Writes one change for each id of which there are parts.
fn join(world: &World, reports: &[Box<Report>]) -> (Page, EventCounts) {
    let (entities, mut page, mut counts) =
        (&world.table.entities, Page::default(), EventCounts::default());
    let mut parts: Vec<&Part> = reports.iter().flat_map(|report| &report.parts).collect();
    parts.sort_by_key(|part| entities.id(part.watcher));
    for parts in parts.chunk_by(|a, b| entities.id(a.watcher) == entities.id(b.watcher)) {
        let mut left: Vec<_> = parts.iter().flat_map(|part| &part.left).copied().collect();
        let mut entered: Vec<_> = parts.iter().flat_map(|part| &part.entered).copied().collect();
        let id = entities.id(parts[0].watcher);
        let (old, new) = (entities.find_old(id), entities.find(id));
        let is_refreshed = new.is_some_and(|new| entities.is_refreshed(new));
        let restarts = old != new || is_refreshed;
        if !restarts {
            cancel(&mut left, &mut entered);
        }
        let before = old.and_then(|old| entities.profile(entities.old(old)));
        let reset = restarts && before.is_some_and(|profile| profile.is_told());
        if left.len() + entered.len() > 0 || reset && is_refreshed {
            let watchers = &[parts[0].watcher];
            counts.add(page.write(
                Lists { reset, left: &left, entered: &entered, moved: &[], jumped: &[], watchers },
                world.columns(),
                |slot| entities.id(slot),
                |slot| entities.now(slot).map_or(Point::NOWHERE, |now| now.point),
                |slot| entities.now(slot).map_or(0, |now| now.space),
            ));
        }
    }
    (page, counts)
}

/// Takes out the targets that are in both.
fn cancel(left: &mut Vec<Slot>, entered: &mut Vec<Slot>) {
    left.sort_unstable();
    entered.sort_unstable();
    let saw = left.clone();
    left.retain(|target| entered.binary_search(target).is_err());
    entered.retain(|target| saw.binary_search(target).is_err());
}
