//! The distinct targets of a tick, for a game that encodes each once.

use super::{EntityId, change::Sighting, events::Page};

/// An entity that some watcher is told of in a tick, from [`Tick::targets`](crate::Tick::targets).
///
/// ```
/// # use ninegrid::{Batch, Config, Grid, InlineEngine};
/// # let grid = Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?;
/// # let mut engine = InlineEngine::start(Config::new(grid).with_report_moves(true))?;
/// let tick = engine.tick(Batch::new().add(1, [10.0, 10.0]).add(2, [20.0, 20.0]).add(3, [30.0, 30.0]))?;
///
/// // Keep this table from tick to tick.
/// let mut spawns = Vec::new();
/// spawns.resize(tick.key_count(), String::new());
/// for target in tick.targets().iter().filter(|target| target.has_entered) {
///     spawns[target.key as usize] = format!("spawn {};", target.id);
/// }
/// let packet = |keys: &[u32]| keys.iter().map(|&key| &*spawns[key as usize]).collect::<String>();
/// assert!(packet(tick.change_for(1).unwrap().entered_keys()).contains("spawn 3;"));
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// The entity.
    pub id: EntityId,
    /// A number below [`Tick::key_count`](crate::Tick::key_count) that stands for it throughout this
    /// tick. A change gives the key of each of its targets, so an array can take a map's place.
    pub key: u32,
    /// Where it is, in a world with `report_moves` or `report_jumps`.
    pub sighting: Option<Sighting>,
    /// Whether some watcher has it in `entered`.
    pub has_entered: bool,
    /// Whether some watcher has it in `moved`.
    pub has_moved: bool,
    /// Whether some watcher has it in `jumped`.
    pub has_jumped: bool,
    /// The fields that any watcher is told of.
    pub touched_fields: u32,
}

/// Lists each target of these pages once.
pub(super) fn list(pages: &[Page], key_count: usize) -> Vec<Target> {
    let mut targets = Vec::new();
    // For each key, one more than its target's place, or 0.
    let mut places = vec![0_u32; key_count];
    for page in pages {
        for entry in &page.entries {
            let mut find = |targets: &mut Vec<Target>, place: u32| {
                let key = page.keys[place as usize];
                let found = &mut places[key as usize];
                if *found == 0 {
                    targets.push(Target {
                        id: page.ids[place as usize],
                        key,
                        sighting: page.columns.positions.then(|| page.sighting(entry, place)),
                        has_entered: false,
                        has_moved: false,
                        has_jumped: false,
                        touched_fields: 0,
                    });
                    *found = targets.len() as u32;
                }
                *found as usize - 1
            };
            let extras = page.extras_of(entry);
            for place in entry.entered.start..entry.entered.end {
                let target = find(&mut targets, place);
                targets[target].has_entered = true;
            }
            // A lone watcher isn't told of its own move.
            let own = if entry.watchers.len() == 1 { entry.moving_watchers } else { 0 };
            for place in entry.moved.start + own..entry.moved.end {
                let target = find(&mut targets, place);
                targets[target].has_moved = true;
            }
            for place in extras.jumped.start..extras.jumped.end {
                let target = find(&mut targets, place);
                targets[target].has_jumped = true;
            }
            for (place, fields) in (extras.touched.start..).zip(extras.fields.of(&page.fields)) {
                let target = find(&mut targets, place);
                targets[target].touched_fields |= fields;
            }
        }
    }
    targets
}
