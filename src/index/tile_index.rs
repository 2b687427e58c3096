//! A band's own copy of a tile's members, as columns that are tested sixteen at a time.

use crate::{
    collections::ones,
    geometry::Region,
    world::{Flags, Slot, TILE_CAPACITY, TileId, Traits, World},
};

pub(super) const LANES: usize = 16;
/// A tile has a whole number of groups of this many blocks.
pub(super) const GROUP: usize = 4;
/// A copy that no tick or query has used for this many ticks is dropped.
const IDLE_TICKS: u64 = 64;

/// Some members of a tile. Each has the bit of its place in the tile.
pub(crate) type Lanes = u128;
const _: () = assert!(TILE_CAPACITY == Lanes::BITS as usize);

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Block {
    /// An unused lane is nowhere, so it fails every test.
    pub axes: [[f32; LANES]; 3],
    pub layers: [u32; LANES],
    pub flags: [u32; LANES],
}

/// The columns that only a tile with a range, a size or a room has.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct RuleBlock {
    pub ranges: [f32; LANES],
    pub sizes: [f32; LANES],
    pub rooms: [u32; LANES],
}

#[derive(Default)]
pub(crate) struct TileIndex {
    version: u64,
    last_used: u64,
    /// Whether any member had news, which holds for one tick only.
    has_news: bool,
    pub(super) blocks: Vec<Block>,
    pub(super) rules: Vec<RuleBlock>,
    pub slots: Vec<Slot>,
    /// The smallest region that holds the members.
    pub extent: Region,
    /// No member's id is lower, and no member's size or priority higher.
    pub lowest_id: u64,
    pub size: f32,
    pub priority: u8,
    pub prioritised: Lanes,
    pub specials: Lanes,
    pub watchers: Lanes,
    pub(super) children: Lanes,
    /// Those that are seen in a group or are beacons.
    pub shareable: Lanes,
    /// Those that have a family or an audience, or have jumped or signalled.
    pub doubtful: Lanes,
    pub touched: Lanes,
    /// The members whose beacons have a distance.
    pub beacons: Vec<Slot>,
}

impl TileIndex {
    fn fill(&mut self, world: &World, tile: TileId, level: fearless_simd::Level) {
        const UNUSED: Block =
            Block { axes: [[f32::NAN; LANES]; 3], layers: [0; LANES], flags: [0; LANES] };
        let (tile, bodies) = (&world.tiles[tile], &world.now.bodies[..]);
        (self.version, self.lowest_id) = (tile.version, tile.ids[0]);
        (self.size, self.priority, self.prioritised) = (0.0, 0, 0);
        self.slots.clone_from(&tile.members);
        self.beacons.clear();
        self.rules.clear();
        let blocks = self.slots.len().div_ceil(LANES).next_multiple_of(GROUP);
        self.blocks.truncate(self.slots.len() / LANES);
        self.blocks.reserve_exact(blocks - self.blocks.len());
        self.blocks.resize(blocks, UNUSED);
        for (members, block) in self.slots.chunks(LANES).zip(&mut self.blocks) {
            for (lane, &slot) in (0..LANES).zip(members) {
                let body = &bodies[slot as usize];
                [block.axes[0][lane], block.axes[1][lane], block.axes[2][lane]] = body.point.axes();
                (block.layers[lane], block.flags[lane]) = (body.layers, body.flags.bits());
            }
        }
        let unusual = Flags::RULED | Flags::WEIGHTED | Flags::BEACON;
        let eventful = Flags::PARENT | Flags::JUMPED | Flags::SIGNALLED;
        let wanted = [
            Flags::WATCHES,
            Flags::SPECIAL,
            Flags::CHILD,
            Flags::GROUPED | Flags::BEACON,
            eventful,
            unusual,
            Flags::NEWS,
            Flags::TOUCHED,
        ];
        let (unusual, news);
        (
            self.extent,
            [
                self.watchers,
                self.specials,
                self.children,
                self.shareable,
                self.doubtful,
                unusual,
                news,
                self.touched,
            ],
        ) = self.survey(level, wanted);
        self.doubtful |= self.children;
        self.has_news = news != 0;
        for_each_lane(unusual, |place| self.note_unusual(world, place));
    }

    fn note_unusual(&mut self, world: &World, place: usize) {
        const USUAL: RuleBlock =
            RuleBlock { ranges: [f32::INFINITY; LANES], sizes: [0.0; LANES], rooms: [0; LANES] };
        let (slot, block, lane) = (self.slots[place], place / LANES, place % LANES);
        let Traits { range, size, room, has_audience, has_near_beacon, priority } =
            world.traits[slot as usize];
        self.doubtful |= Lanes::from(has_audience) << place;
        self.size = self.size.max(size);
        self.priority = self.priority.max(priority);
        self.prioritised |= Lanes::from(priority > 0) << place;
        if has_near_beacon {
            self.beacons.push(slot);
        }
        if range < f32::INFINITY || size > 0.0 || room != 0 {
            if self.rules.is_empty() {
                self.rules.resize(self.blocks.len(), USUAL);
            }
            let rules = &mut self.rules[block];
            (rules.ranges[lane], rules.sizes[lane], rules.rooms[lane]) = (range, size, room);
        }
    }

    /// Appends some members to a list.
    #[inline(always)]
    pub fn append(&self, lanes: Lanes, list: &mut Vec<Slot>) {
        for (first, mut bits) in [(0, lanes as u64), (64, (lanes >> 64) as u64)] {
            // With the count known, the list makes room once.
            list.extend((0..bits.count_ones()).map(|_| {
                let place = first + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                self.slots[place]
            }));
        }
    }

    /// Hands some members to `take`.
    #[inline(always)]
    pub fn for_each(&self, lanes: Lanes, mut take: impl FnMut(Slot)) {
        for_each_lane(
            lanes,
            #[inline(always)]
            |place| take(self.slots[place]),
        );
    }
}

#[inline(always)]
pub(crate) fn for_each_lane(lanes: Lanes, mut take: impl FnMut(usize)) {
    for (first, bits) in [(0, lanes as u64), (64, (lanes >> 64) as u64)] {
        for place in ones(bits) {
            take(first + place);
        }
    }
}

/// The copies that one band has. It makes or renews each only when a watcher or a query looks there.
pub(crate) struct TileIndexes {
    copies: Vec<Option<Box<TileIndex>>>,
    level: fearless_simd::Level,
}

impl TileIndexes {
    pub fn new(level: fearless_simd::Level) -> Self {
        Self { copies: Vec::new(), level }
    }

    #[inline]
    pub fn renew(&mut self, world: &World, tile: TileId) -> &TileIndex {
        if self.copies.len() <= tile as usize {
            self.copies.resize_with(world.tiles.bound() as usize, || None);
        }
        let is_new = self.copies[tile as usize].is_none();
        let index = self.copies[tile as usize].get_or_insert_default();
        let has_old_news = index.has_news && index.last_used != world.past.tick;
        if is_new || has_old_news || index.version != world.tiles[tile].version {
            index.fill(world, tile, self.level);
        }
        index.last_used = world.past.tick;
        index
    }

    /// The copy of a tile that has been renewed since the world last changed.
    #[inline(always)]
    pub fn get(&self, tile: TileId) -> &TileIndex {
        self.copies[tile as usize].as_ref().expect("it has been renewed")
    }

    pub fn drop_idle(&mut self, tick: u64) {
        if tick.is_multiple_of(IDLE_TICKS) {
            for index in &mut self.copies {
                index.take_if(|index| index.last_used + IDLE_TICKS < tick);
            }
        }
    }
}
