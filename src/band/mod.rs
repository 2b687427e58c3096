//! One band as a plain state machine: no async, clock, thread, metric or I/O.
//!
//! All that a band knows comes from the coordinator, which can build it again. It knows nothing of
//! borders: each entity's record says what the band is to do for it.

mod bodies;
mod body;
mod cover;
mod directory;
mod emit;
mod entries;
mod families;
mod gate;
mod index;
mod landmarks;
mod lending;
mod lists;
mod machine;
mod marks;
mod movers;
mod pipeline;
mod plain_walks;
pub(crate) mod protocol;
mod renumbering;
mod rosters;
mod scene;
mod search;
mod short_cut;
mod store;
mod tick;
mod world;

pub use machine::Band;
