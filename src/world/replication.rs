//! A copy of a world for another machine. Edits name entities by their addresses, which a saved world leaves
//! out, so this has those too.

use super::{
    World,
    address::{Address, LANES, Patch},
    body::{NOBODY, Slot},
    crew::Crew,
    edits::Attention,
    saved::SavedWorld,
    state::State,
    tiles::{Content, Tiles},
};
use crate::model::rules::Rules;
use serde::{Deserialize, Serialize};

/// A world whose tick in hand is prepared.
#[derive(Serialize, Deserialize)]
pub(crate) struct WholeWorld {
    /// As it was before the tick was prepared.
    pub saved: SavedWorld,
    tiles: Tiles,
    /// Each entity that has an address, at the last tick and in the tick in hand.
    addresses: [Vec<(Slot, Address)>; 2],
    attentions: Vec<(Slot, Attention)>,
}

impl WholeWorld {
    pub fn of(world: &World) -> Self {
        let mut unprepared = world.clone();
        unprepared.abandon();
        let addresses = [world.last(), &world.now].map(|state| {
            let occupants = (0..).zip(&state.occupants).flat_map(|(tile, occupants)| {
                (0..LANES).map(move |lane| (occupants[lane], Address::new(tile, lane)))
            });
            occupants.filter(|&(slot, _)| slot != NOBODY).collect()
        });
        let far = world.past.sights.far.patches().flat_map(Patch::addresses);
        let attention = |at| (world.last().member(at), world.past.sights.attention(Some(at)));
        let (saved, tiles) = (SavedWorld::of(&unprepared), world.tiles.clone());
        Self { saved, tiles, addresses, attentions: far.map(attention).collect() }
    }

    /// Its saved world must be sound. It gives `None` if the rest can't be of the same world.
    pub fn into_world(mut self, rules: Rules, max_entities: usize) -> Option<World> {
        let mut world = World::without_sights(rules, max_entities, &mut self.saved);
        world.settle_families();
        is_a_forest(&self.tiles).then_some(())?;
        world.tiles = self.tiles;
        world.tiles.doubt_all_pads();
        world.tiles.recut = (0..world.tiles.bound()).collect();
        let [last, now] = self.addresses;
        give_lane(&mut world.past.state, &world.tiles, last)?;
        give_lane(&mut world.now, &world.tiles, now)?;
        world.restore_sights(self.saved);
        for (watcher, attention) in self.attentions {
            let address = world.past.state.bodies.get(watcher as usize)?.address;
            world.past.sights.attend(address, attention);
        }
        world.draw_up_agenda(&mut Crew::default());
        Some(world)
    }
}

fn give_lane(state: &mut State, tiles: &Tiles, addresses: Vec<(Slot, Address)>) -> Option<()> {
    state.occupants = vec![[NOBODY; LANES]; tiles.bound() as usize];
    state.bodies.iter_mut().for_each(|body| body.address = Address::FIRST);
    for (slot, address) in addresses {
        state.occupants.get_mut(address.tile() as usize)?[address.lane()] = slot;
        state.bodies.get_mut(slot as usize)?.address = address;
    }
    Some(())
}

/// Whether every way down from a root ends at a tile.
fn is_a_forest(tiles: &Tiles) -> bool {
    let mut stack: Vec<_> = tiles.tree.roots().map(|(_, root)| root).collect();
    for _ in 0..=tiles.tree.bound() {
        match stack.pop() {
            None => return true,
            Some(node) if node >= tiles.tree.bound() => return false,
            Some(node) => match tiles.tree[node].content {
                Content::Halves(halves) => stack.extend(halves),
                Content::Tile(tile) if tile >= tiles.bound() => return false,
                Content::Tile(_) => {}
            },
        }
    }
    false
}
