//! Looking into an engine: its figures, its cells, and why it decided as it did.

use super::prelude::*;
use crate::CellDump;

/// How one band is doing.
#[repr(C)]
pub struct NinegridBandStats {
    /// It owns the rows from this one up to, but not including, `end_row`. A crowded row that bands
    /// share counts for the first of them, so the others may have none.
    pub first_row: u32,
    pub end_row: u32,
    /// How many entities it owned at the last tick.
    pub entities: u64,
    /// The time that it has worked since the engine started.
    pub busy_ns: u64,
    /// The name of the host that it runs on, or null if it runs in this process.
    pub host: *const c_char,
}

/// How an engine is doing.
#[repr(C)]
pub struct NinegridStats {
    /// The number of the last tick, or 0 before the first.
    pub tick: u64,
    /// How many entities the world holds now.
    pub entities: u64,
    /// How often a band had to be rebuilt after a fault.
    pub band_restarts: u64,
    /// The time that the coordinator has worked since the engine started.
    pub coordinator_busy_ns: u64,
    /// From the lowest rows up.
    pub bands: *const NinegridBandStats,
    pub band_count: usize,
}

/// Gives an engine's figures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_stats(
    engine: Option<&NinegridEngine>,
    out: *mut *mut NinegridStats,
    error: *mut NinegridError,
) -> NinegridStatus {
    let gather = |kept: &mut Kept| {
        let stats = on_either!(required(engine, "engine")?, Ok(stats()))?;
        let bands = stats.bands.iter().map(|band| NinegridBandStats {
            first_row: band.rows.start,
            end_row: band.rows.end,
            entities: band.entities as u64,
            busy_ns: band.busy.as_nanos() as u64,
            host: band.host.as_ref().map_or(ptr::null(), |host| kept.text(host)),
        });
        let bands = bands.collect();
        let (bands, band_count) = kept.array(bands);
        Ok(NinegridStats {
            tick: stats.tick,
            entities: stats.entities as u64,
            band_restarts: stats.band_restarts,
            coordinator_busy_ns: stats.coordinator_busy.as_nanos() as u64,
            bands,
            band_count,
        })
    };
    unsafe { Lent::create(out, error, gather) }
}

/// Frees figures and all that they point to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_stats_free(stats: *mut NinegridStats) {
    unsafe { Lent::free(stats) }
}

/// One cell of one space.
#[repr(C)]
pub struct NinegridCell {
    pub gid: u32,
    pub space: u32,
    pub bounds: NinegridBounds,
    /// In rising order.
    pub members: *const u64,
    pub member_count: usize,
}

/// Cells with their members.
#[repr(C)]
pub struct NinegridDump {
    /// For people to read: a line for each cell, and in a world's dump for each band too.
    pub text: *const c_char,
    /// By space, and then by gid.
    pub cells: *const NinegridCell,
    pub cell_count: usize,
}

impl NinegridDump {
    fn new(text: String, cells: Vec<CellDump>, kept: &mut Kept) -> Self {
        let convert = |CellDump { gid, space, bounds, members }| {
            let (members, member_count) = kept.array(members);
            NinegridCell { gid: gid.0, space, bounds: bounds.into(), members, member_count }
        };
        let cells = cells.into_iter().map(convert).collect();
        let (cells, cell_count) = kept.array(cells);
        Self { text: kept.text(text), cells, cell_count }
    }
}

/// Gives the world's occupied cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_dump(
    engine: Option<&NinegridEngine>,
    out: *mut *mut NinegridDump,
    error: *mut NinegridError,
) -> NinegridStatus {
    let dump = |kept: &mut Kept| {
        let world = on_either!(required(engine, "engine")?, Ok(dump()))?;
        Ok(NinegridDump::new(world.to_string(), world.cells, kept))
    };
    unsafe { Lent::create(out, error, dump) }
}

/// Gives the cell of `place` in `space`, even if it is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_dump_cell(
    engine: Option<&NinegridEngine>,
    place: Option<&NinegridPlace>,
    space: u32,
    out: *mut *mut NinegridDump,
    error: *mut NinegridError,
) -> NinegridStatus {
    let dump = |kept: &mut Kept| {
        let (engine, place) = (required(engine, "engine")?, required(place, "place")?.required()?);
        let cell = on_either!(engine, dump_cell(place, space))?;
        Ok(NinegridDump::new(cell.to_string(), vec![cell], kept))
    };
    unsafe { Lent::create(out, error, dump) }
}

/// Frees a dump and all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_dump_free(dump: *mut NinegridDump) {
    unsafe { Lent::free(dump) }
}

/// The rule that decided whether a watcher saw a target at the last tick, and the figures behind it.
#[repr(C)]
pub struct NinegridWhy {
    /// The number of the tick that it explains.
    pub tick: u64,
    /// 1 if the watcher saw the target, and otherwise 0.
    pub sees: u32,
    /// How far apart the two were, as the world measures distances.
    pub distance: f32,
    /// The rule's name, as in scripts: "view", "limit", "hidden" and so on.
    pub because: *const c_char,
    /// All of it, in a sentence.
    pub message: *const c_char,
    /// The length that the rule allows, with any margin that applied, or null.
    pub bound: *const f32,
    /// The entity and the group through which the rule applies, or null.
    pub entity: *const u64,
    pub group: *const u64,
}

/// Explains the last tick for one pair, or gives `NINEGRID_UNKNOWN_ENTITY` if either wasn't there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_why(
    engine: Option<&NinegridEngine>,
    watcher: u64,
    target: u64,
    out: *mut *mut NinegridWhy,
    error: *mut NinegridError,
) -> NinegridStatus {
    let explain = |kept: &mut Kept| {
        let why = on_either!(required(engine, "engine")?, why(watcher, target))?;
        Ok(NinegridWhy {
            tick: why.tick,
            sees: why.sees().into(),
            distance: why.distance,
            because: kept.text(why.because),
            message: kept.text(&why),
            bound: kept.optional(why.bound),
            entity: kept.optional(why.entity),
            group: kept.optional(why.group),
        })
    };
    unsafe { Lent::create(out, error, explain) }
}

/// Frees an explanation and all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ninegrid_why_free(why: *mut NinegridWhy) {
    unsafe { Lent::free(why) }
}
