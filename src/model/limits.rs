//! The sizes past which the engine refuses, before it allocates anything large.

/// The most cells in a world. Only occupied cells take memory.
pub const MAX_CELLS: u32 = crate::geometry::MAX_CELLS;
/// The most columns, and the most rows.
pub const MAX_CELLS_PER_AXIS: u32 = crate::geometry::MAX_CELLS_PER_AXIS;
/// The most bands.
pub const MAX_BANDS: usize = 256;
/// The highest `max_entities`.
pub const MAX_ENTITIES: usize = 1 << 28;
/// The highest `max_events_per_tick`.
pub const MAX_EVENTS_PER_TICK: u64 = 1 << 30;
/// The most commands, or queries, in one batch.
pub const MAX_BATCH_LEN: usize = 1 << 24;
/// The widest view, terrain or size: this many cells, or this many times a cell's shorter side.
pub const MAX_VIEW_CELLS: u32 = 32;
/// The most tiers.
pub const MAX_TIERS: usize = 16;
/// The most ticks that a subscription can buffer.
pub const MAX_SUBSCRIPTION_TICKS: usize = 1 << 16;
/// The most rejections that wait for the next tick. Further ones are only counted.
pub const MAX_WAITING_REJECTIONS: usize = 1 << 16;
/// The most groups in which one entity has the same role.
pub const MAX_GROUPS_PER_ENTITY: usize = 1 << 12;
/// The most members of one group that have the same role.
pub const MAX_GROUP_MEMBERS: usize = 1 << 20;
/// The most targets that are hidden from one watcher.
pub const MAX_HIDES_PER_WATCHER: usize = 1 << 16;
/// The most entities in a chain of attachments, its root included.
pub const MAX_CHAIN_LEN: usize = 16;
/// A recording stops when this many bytes of it wait behind the write in progress.
pub const MAX_UNWRITTEN_BYTES: usize = 64 << 20;
/// The highest `max_pairs`.
pub const MAX_PAIRS: u64 = 1 << 34;
/// What a pair that lingers, or has an event waiting, counts for towards `max_pairs`.
pub const DEFERRED_PAIR_WEIGHT: u64 = 4;
/// Apart from those pairs, scouts may lend their groups one target for every so many of `max_pairs`.
pub const LOAN_WEIGHT: u64 = 8;
/// The most links between rooms, over all spaces.
pub const MAX_ROOM_LINKS: usize = 1 << 24;
/// The most signals between two ticks.
pub const MAX_SIGNALS_PER_TICK: usize = 1 << 20;
/// The most pairs of a watcher and a target that resends name between two ticks.
pub const MAX_RESENDS_PER_TICK: usize = 1 << 22;
