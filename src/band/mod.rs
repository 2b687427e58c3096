//! One band as a plain state machine: no async, clock, thread, metric or I/O.
//!
//! A band is only an index. All it knows comes from the coordinator, which can build it again.

mod atlas;
mod beacons;
mod cell_views;
mod circle_views;
mod columns;
mod held;
mod index;
mod kernel;
mod lanes;
mod ledger;
mod margins;
mod mask;
mod nine_grids;
mod passers;
mod profile;
pub(crate) mod protocol;
mod recall;
mod ribbon;
mod search;
mod steady;
mod store;
mod sweep;
mod territory;
mod vector_path;
mod watcher;

pub(crate) use held::{Held, Holder};
pub use kernel::KernelProbe;
pub(crate) use territory::{Folds, Territory};
pub use vector_path::VectorPath;

use crate::{
    buffers::recycle,
    model::{events::Events, rules::Rules},
};
use atlas::BucketId;
use cell_views::CellViews;
use fearless_simd::Level;
use index::Index;
use nine_grids::NineGrids;
use passers::Passers;
use protocol::{Findings, Outcome, Report, Search, Searches, Task, TickOrder, Updates};
use std::sync::Arc;
use sweep::{Scratch, Sweep};

/// The message of a panic that was asked for.
pub const SABOTAGE: &str = "this panic was asked for, to test recovery";

pub(crate) struct Band {
    index: Index,
    level: Level,
    scratch: Scratch,
    passers: Passers,
    nine_grids: NineGrids,
    /// The cells that the last [`Task::Tick`] looked at.
    due: Vec<BucketId>,
    /// That tick's number and held pairs, until it is committed.
    uncommitted: Option<(u64, Arc<Held>)>,
}

impl Band {
    pub fn new(rules: Rules) -> Self {
        Self {
            index: Index::new(rules),
            level: VectorPath::default().level(),
            scratch: Scratch::default(),
            passers: Passers::default(),
            nine_grids: NineGrids::default(),
            due: Vec::new(),
            uncommitted: None,
        }
    }

    pub fn handle(&mut self, updates: &Updates, task: Task) -> Outcome {
        self.index.update(updates);
        match task {
            Task::None => {}
            Task::Tick { order, spare, sabotage } => {
                return Outcome::Report(self.tick(&order, spare, sabotage));
            }
            Task::Commit => {
                let (tick, held) = self.uncommitted.take().expect("a commit follows its tick");
                self.index.commit(tick, held);
            }
            Task::FindCrowd => {
                self.list_due(true);
                return Outcome::Crowd(sweep::fullest(&self.index, &self.due));
            }
            Task::Search(searches) => return Outcome::Findings(self.search(&searches)),
            Task::UseVectorPath(path) => self.level = path.level(),
            Task::Sabotage => panic!("{SABOTAGE}"),
        }
        Outcome::Done
    }

    fn list_due(&mut self, follows_begin: bool) {
        recycle(&mut self.due);
        self.index.list_due(follows_begin || self.index.follows_anyone(), &mut self.due);
    }

    fn tick(&mut self, order: &TickOrder, spare: Events, sabotage: bool) -> Report {
        self.list_due(!order.refollows.is_empty());
        self.passers.collect(&self.index);
        self.nine_grids.prepare(&self.index, &self.passers);
        let Self { index, passers, nine_grids, level, scratch, due, .. } = self;
        let views = CellViews { index, passers, nine_grids };
        // A crowd that looks too big is counted before any memory is spent on its events.
        let refusal = passers
            .have_more_cellmates(order.max_events)
            .then(|| Sweep::new(views, order, *level, scratch).rehearse(due))
            .filter(|rehearsal| rehearsal.overflowed);
        let report = refusal
            .unwrap_or_else(|| Sweep::new(views, order, *level, scratch).run(due, spare, sabotage));
        self.uncommitted = Some((order.number, report.held.clone()));
        if report.overflowed { Report { overflowed: true, ..Report::default() } } else { report }
    }

    fn search(&mut self, searches: &Searches) -> Option<Findings> {
        let (index, mut findings) = (&self.index, Findings::default());
        if !search::stretches(index, &searches.stretches, searches.max_ids, &mut findings) {
            return None;
        }
        for search in &searches.others {
            let (start, ids) = (findings.ids.len() as u32, &mut findings.ids);
            match *search {
                Search::Circle { filter, centre, radius } => {
                    search::within(index, filter, search.extent()?, |id, at| {
                        ids.extend(at.is_within(radius, centre).then_some(id));
                    })
                }
                Search::Rect { filter, min, max } => {
                    search::within(index, filter, search.extent()?, |id, at| {
                        ids.extend(
                            ((min.x..max.x).contains(&at.x) && (min.y..max.y).contains(&at.y))
                                .then_some(id),
                        );
                    })
                }
                Search::Nearest { filter, centre, count } => {
                    search::nearest(index, filter, centre, count as usize, &mut findings);
                }
                Search::VisibleTo { ref watcher, is_visitor } => recall::visible_to(
                    index,
                    self.level,
                    &mut self.scratch,
                    watcher,
                    is_visitor,
                    ids,
                ),
                Search::WatchersOf(ref target) => recall::watchers_of(index, target, ids),
                Search::Rim { ref of, slack } => recall::rim(index, of, slack, ids),
            }
            if findings.ids.len() as u64 > searches.max_ids {
                return None;
            }
            findings.others.push(start..findings.ids.len() as u32);
        }
        Some(findings)
    }
}
