//! What a connection carries. The coordinator sends an [`Opening`], and then messages that are each a
//! run of [`Step`]s. The host sends a [`Response`] to each step that asks for one.

use super::packing::PackedPage;
use crate::{
    band::protocol::{Bounds, Summary},
    index::Layout,
    model::config::Config,
    world::{Edits, Loans, replication::WholeWorld},
};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Which band of which world this is to be.
#[derive(Serialize, Deserialize)]
pub(super) struct Opening {
    pub number: usize,
    pub config: Config,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Step<'a> {
    /// Replaces the replica's world, and begins a tick.
    Load(Box<WholeWorld>, Layout),
    /// A batch, as a recording holds it.
    Apply(&'a [u8]),
    /// Begins a tick.
    Prepare(Layout),
    /// Asks for [`Findings::Scouted`].
    Scout { most: u64 },
    /// Asks for [`Findings::Ticked`], given what the scouts of all bands have found.
    Tick(Bounds, Cow<'a, Loans>),
    /// Ends a tick with the edits of all bands.
    Commit(Cow<'a, [Edits]>),
    /// Ends a tick that was refused.
    Abandon,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Response {
    pub findings: Findings,
    /// Only the band's own share of the work, as moving a border changes nothing of the rest.
    pub took_ns: u64,
    /// The [history](crate::world::Tiles::history) of the replica's tiles.
    pub history: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Findings {
    Scouted(Option<Loans>),
    Ticked(Box<PackedReport>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct PackedReport {
    pub pages: Vec<PackedPage>,
    pub edits: Edits,
    pub summary: Summary,
}
