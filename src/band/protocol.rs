//! What the coordinator asks of a band, and what it answers.

use crate::{
    geometry::{Area, Point, Shape},
    index::{Cells, Key, Layout},
    model::{
        answers::Findings,
        events::{Delays, EventCounts, Page},
        query::Filter,
    },
    world::{Edits, Loans, Slot, World},
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// One task for one band, with all that it reads.
pub struct Request {
    pub(crate) world: Arc<World>,
    /// It goes up when the world is built anew, with other slots and tiles.
    pub(crate) generation: u64,
    pub(crate) layout: Arc<Layout>,
    /// Every band's cells, or none if no watcher reads them.
    pub(crate) cells: Vec<Arc<Cells>>,
    pub(crate) band: usize,
    pub(crate) task: Task,
}

pub(crate) enum Task {
    /// Files the entities that the coordinator has routed to the band in its `own` cells. Without
    /// those, it starts from the last tick's state.
    File { own: Option<Arc<Cells>>, slots: Arc<Vec<Slot>> },
    /// Finds what its scouts lend, unless that is more than `most`.
    Scout { most: u64 },
    /// Works out its watchers' changes.
    Tick { bounds: Bounds, spares: Spares },
    /// Answers queries. Here each id that is found counts as an event.
    Search { searches: Arc<Vec<Search>>, bounds: Bounds },
}

/// A band's answer to a request.
pub struct Outcome(pub(crate) Answer);

pub(crate) enum Answer {
    Filed(Arc<Cells>),
    Scouted(Option<Loans>),
    Ticked(Box<Report>),
    Found(Found),
}

/// What keeps a runaway tick from taking all memory or time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Bounds {
    /// Past either of these the tick will be refused, so the band stops.
    pub max_events: u64,
    pub max_pairs: u64,
    /// Once it holds more events and edits than this, it lets them go and only counts. The
    /// coordinator asks again if the counts of all bands turn out to be within the limits.
    pub most_held: u64,
}

/// The memory of an earlier tick.
#[derive(Default)]
pub(crate) struct Spares {
    pub pages: Vec<Page>,
    pub edits: Edits,
}

/// A band's part of a tick.
#[derive(Default)]
pub(crate) struct Report {
    pub pages: Vec<Page>,
    pub edits: Edits,
    pub summary: Summary,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub counts: EventCounts,
    pub delays: Delays,
    /// The pairs that its watchers have gained, with none of the lost ones set against them.
    pub gained_pairs: u64,
    /// How many events and edits it has made. If that is past its bounds, it holds none.
    pub held: u64,
    /// Changes to the number of watchers that keep a target awake. A target may have several.
    pub wakers: Vec<(Slot, i32)>,
    /// Where it was at even steps of its work.
    pub samples: Vec<Key>,
}

/// A query that has been checked.
#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub sought: Sought,
    pub filter: Filter,
    /// The query's own point, if it asks for positions.
    pub origin: Option<Point>,
    /// How many queries share its answer.
    pub uses: u64,
}

#[derive(Clone, Debug)]
pub(crate) enum Sought {
    Nothing,
    Cells(Area),
    Shape(Shape),
    Nearest { centre: Point, count: u32, radius: f32 },
    VisibleTo(Slot),
    WatchersOf(Slot),
}

pub(crate) struct Found {
    /// It is `None` if the band only counted.
    pub findings: Option<Findings>,
    /// The ids over all the queries.
    pub count: u64,
}
