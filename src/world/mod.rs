//! The world's table: the truth about every entity, now and at the last tick.
//!
//! Only the coordinator changes it. It goes round a cycle: commands are [applied](World::apply), a
//! tick is [prepared](World::prepare), bands read the table, and the tick is
//! [committed](World::commit) or [abandoned](World::abandon).

mod address;
mod body;
mod checklist;
mod commands;
mod commit;
mod crew;
mod due;
mod edits;
mod family;
mod fences;
mod kin;
mod lingering;
mod links;
mod moves;
mod mutations;
mod news;
mod past;
mod pending;
mod prepare;
#[cfg(feature = "nats")]
pub(crate) mod replication;
pub(crate) mod saved;
mod settle;
mod sights;
mod state;
mod tiles;

pub(crate) use address::{Address, LANES, Lanes, Patch, TileId};
pub(crate) use body::{Body, Flags, Slot};
pub use crew::{Crew, Rehearsal};
pub(crate) use edits::{Attention, Edits, PatchEdit, PendingEdit, SightEdit};
pub(crate) use lingering::{LingerEdit, Lingerer};
pub(crate) use links::{Link, Role};
pub(crate) use news::{Orders, SignalSource};
pub(crate) use past::Past;
pub(crate) use pending::{Deferred, Pending, Terrain, WaitingCell};
pub(crate) use sights::Sight;
pub(crate) use state::{ALL_SENT, Loan, Loans, State};
pub(crate) use tiles::{Content, Node, NodeId, Tile, Tiles};

use crate::{
    collections::{Bits, Map, Multimap},
    geometry::{CellMargins, Region},
    model::{
        EntityId,
        error::{Reason, Rejection},
        events::Columns,
        limits::MAX_VIEW_CELLS,
        properties::Properties,
        rules::Rules,
        tiers::Rings,
    },
};
use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    sync::Arc,
};

#[derive(Clone)]
pub(crate) struct World {
    pub past: Past,
    pub now: State,
    pub news: news::News,
    /// What the tick in hand has to attend to.
    pub agenda: prepare::Agenda,
    pub tiles: Tiles,
    /// The watchers that may be unable to share a change with others, for their budgets, hides or silence.
    pub personal: Bits,
    /// From each target to the watchers that store it. It is kept only while `watchers_of` is in use.
    pub storers: Option<Multimap<Slot, Slot>>,
    /// The count that `max_pairs` limits: the stored pairs, and the deferred and lingering ones by their weight.
    pub pairs: u64,
    /// The watchers that follow a target, see in a group or have terrain.
    related: Bits,
    /// The entities that have had a carried child.
    carriers: Bits,
    /// The entities with a move that some tier has yet to tell.
    recent_movers: Bits,
    /// How many watchers read the cells, for each width of view.
    cell_readers: [u32; MAX_VIEW_CELLS as usize + 1],
    /// How many list their views instead.
    listers: u32,
    slots: Map<EntityId, Slot>,
    /// The values of `slots`.
    present: Bits,
    /// The lowest is used first, so the same commands give the same slots in any copy of the world.
    free_slots: BinaryHeap<Reverse<Slot>>,
    /// The last few sets of properties that entities were given, for more to share.
    recent_properties: VecDeque<Arc<Properties>>,
    moves: moves::Workspace,
    /// By slot, where an entity can move and concern nobody else. See [`fences`].
    fences: Vec<Region>,
    margins: CellMargins,
    max_entities: usize,
    has_heights: bool,
}

impl World {
    pub fn new(rules: Rules, max_entities: usize) -> Self {
        Self {
            margins: CellMargins::new(&rules.grid, rules.view.cell_margin),
            past: Past {
                tick: 0,
                rings: Rings::new(&rules.view.tiers),
                rules,
                state: State::default(),
                widest_cell_view: None,
                sights: Default::default(),
                lingering: Default::default(),
                wakers: Vec::new(),
                watched: Bits::default(),
                edits: Vec::new(),
                flips_by_watcher: Default::default(),
            },
            now: State::default(),
            news: Default::default(),
            agenda: Default::default(),
            tiles: Default::default(),
            personal: Bits::default(),
            storers: None,
            pairs: 0,
            related: Bits::default(),
            carriers: Bits::default(),
            recent_movers: Bits::default(),
            cell_readers: [0; _],
            listers: 0,
            slots: Map::default(),
            present: Bits::default(),
            free_slots: BinaryHeap::new(),
            recent_properties: VecDeque::new(),
            moves: Default::default(),
            fences: Vec::new(),
            max_entities,
            has_heights: false,
        }
    }

    #[inline(always)]
    pub fn rules(&self) -> &Rules {
        &self.past.rules
    }

    /// The state at the last tick.
    #[inline(always)]
    pub fn last(&self) -> &State {
        &self.past.state
    }

    pub fn entities(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn find(&self, id: EntityId) -> Result<Slot, Rejection> {
        let unknown =
            || Rejection::new(Reason::UnknownEntity, format_args!("no entity has the id {id}"));
        self.slots.get(&id).copied().ok_or_else(unknown)
    }

    /// The entity that had an id at the last tick.
    pub fn find_last(&self, id: EntityId) -> Option<Slot> {
        let slot = self.news.removed.get(&id).or_else(|| self.slots.get(&id));
        slot.copied().filter(|&slot| self.last().body(slot).is_present())
    }

    /// For an entity that was added since the last tick, the one that had its id then.
    #[inline]
    pub fn predecessor(&self, slot: Slot) -> Option<Slot> {
        self.news.removed.get(&self.now.id(slot)).copied().filter(|&old| old != slot)
    }

    /// Whether an entity that is gone has left its id to another.
    pub fn has_successor(&self, slot: Slot) -> bool {
        self.slots.contains_key(&self.now.id(slot))
    }

    /// An entity's body, or the one that it had at the last tick if it is gone.
    #[inline]
    pub fn latest_body(&self, slot: Slot) -> &Body {
        Some(self.now.body(slot))
            .filter(|body| body.is_present())
            .unwrap_or_else(|| self.last().body(slot))
    }

    /// Each entity whose cell, space or properties may differ from the last tick's, once.
    pub fn refiled(&self) -> impl Iterator<Item = Slot> {
        let only_moved =
            self.news.changed_cell.iter().filter(|&&slot| !self.now.body(slot).has(Flags::CHANGED));
        only_moved.chain(&self.news.changed).copied()
    }

    pub fn has_listers(&self) -> bool {
        self.listers > 0
    }

    /// The widest view among the watchers that read the cells, if there are any.
    pub fn widest_cell_view(&self) -> Option<u32> {
        self.cell_readers.iter().rposition(|&count| count > 0).map(|cells| cells as u32)
    }

    /// Whether any space has a beacon for the whole world, now or at the last tick.
    #[inline(always)]
    pub fn has_world_beacons(&self) -> bool {
        !(self.now.links.world_beacons.is_empty() && self.last().links.world_beacons.is_empty())
    }

    /// What events say of their targets.
    pub fn columns(&self) -> Columns {
        let rules = self.rules();
        Columns {
            positions: rules.gives_positions(),
            heights: self.has_heights,
            spaces: rules.view.reports_jumps(),
        }
    }

    /// Whether so many entities have gone that the columns are worth building anew.
    pub fn is_oversized(&self) -> bool {
        self.now.bodies.len() > 4 * self.entities() + 4096
    }
}
