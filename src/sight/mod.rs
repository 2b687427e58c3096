//! Who sees whom: the rules for one watcher and one target, which ticks, queries and `why` all ask.

mod appearance;
mod rank;
mod shares;
mod watcher;
pub(crate) mod why;
mod witness;

pub(crate) use appearance::{Appearance, CellView};
pub(crate) use rank::Rank;
pub(crate) use shares::{Shares, Source};
pub(crate) use watcher::Watcher;
