//! A band: it keeps its own cells, works out what the watchers in them are told, and answers the
//! queries that begin in them. It reads the world's table, and changes nothing that another reads.

mod broods;
mod cohorts;
mod neighbourhood;
mod output;
pub(crate) mod protocol;
mod round;
mod scene;
mod search;
mod shared_lists;
pub(crate) mod told;
mod visit;

use crate::index::{Cells, TileIndexes};
use fearless_simd::Level;
use output::Output;
use protocol::{Answer, Outcome, Request, Task};
use round::Round;
use std::sync::Arc;

/// A state machine with no I/O. All that it keeps between requests is working memory and copies of
/// tiles, so a new band can take over from one that failed at any time.
pub struct Band {
    level: Level,
    indexes: TileIndexes,
    workspace: round::Workspace,
    cohorts: cohorts::Workspace,
    /// The [generation](Request::generation) of the world that its copies are of.
    generation: u64,
}

impl Band {
    /// A band that uses the vector instructions of `level`.
    pub fn new(level: Level) -> Self {
        Self {
            level,
            indexes: TileIndexes::new(level),
            workspace: Default::default(),
            cohorts: Default::default(),
            generation: 0,
        }
    }

    /// Carries out a request. By the time that it returns, the band has let go of the world.
    pub fn handle(&mut self, request: Request) -> Outcome {
        let Request { world, generation, layout, cells, band, task } = request;
        if generation != self.generation {
            *self = Self { generation, ..Self::new(self.level) };
        }
        let grid = &world.rules().grid;
        let cells = crate::index::CellMap { parts: &cells, layout: &layout, grid };
        let scene = scene::Scene { world: &world, cells, level: self.level, band };
        Outcome(match task {
            Task::File { own, slots } => {
                let mut own =
                    own.unwrap_or_else(|| Arc::new(Cells::of(world.last(), grid, &layout, band)));
                Arc::make_mut(&mut own).advance(&world, &layout, band, &slots);
                Answer::Filed(own)
            }
            Task::Scout { most } => Answer::Scouted(
                Round::new(scene, &mut self.indexes, &mut self.workspace).scout(most),
            ),
            Task::Tick { bounds, spares } => {
                self.indexes.drop_idle(world.past.tick);
                let mut out = Output::new(world.columns(), bounds, spares);
                let mut round = Round::new(scene, &mut self.indexes, &mut self.workspace);
                round.visit_all(&mut out);
                cohorts::tell_all(&mut round, &mut self.cohorts, &mut out);
                Answer::Ticked(Box::new(out.finish()))
            }
            Task::Search { searches, bounds } => {
                Answer::Found(search::run(scene, &mut self.indexes, &searches, bounds))
            }
        })
    }
}
