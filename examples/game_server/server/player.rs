//! What a player can do, as commands for the engine.

use super::news;
use ninegrid::{Batch, EntityId, Grid, GroupId, Properties, Roles, View};

/// The bit that stands for health among the fields that are touched.
pub const HEALTH: u32 = 1 << 0;
/// A player sees this far up and down.
const HEIGHT: f32 = 10.0;
/// The ground reaches a cell farther than the view, which is the nine-grid.
const TERRAIN_CELLS: u32 = 2;

/// A horse's id is odd, and one more than its rider's.
pub fn rider_of(id: EntityId) -> Option<EntityId> {
    (id % 2 == 1).then(|| id - 1)
}

pub struct Player {
    id: EntityId,
    pub name: String,
    pub at: [f32; 3],
    pub health: u8,
    party: Option<GroupId>,
    horse: Option<EntityId>,
}

impl Player {
    /// It starts in the town square, close enough to meet other newcomers.
    pub fn log_in(id: EntityId, name: String, bandwidth: u32, batch: &mut Batch) -> Self {
        let at = [fastrand::u16(160..180).into(), fastrand::u16(130..150).into(), 0.0];
        let properties = Properties::new()
            .with_height(HEIGHT)
            .with_terrain(TERRAIN_CELLS)
            .with_bandwidth(bandwidth)
            .with_enter_cost(news::costs().enter + name.len() as u32);
        batch.add_with(id, at, properties);
        Self { id, name, at, health: 100, party: None, horse: None }
    }

    pub fn move_to(&mut self, to: [f32; 3], grid: &Grid, batch: &mut Batch) {
        batch.move_to(self.id, to);
        // Otherwise the engine rejects the move, and says why.
        if grid.gid_at([to[0], to[1]]).is_some() {
            self.at = to;
        }
    }

    pub fn set_health(&mut self, health: u8, batch: &mut Batch) {
        self.health = health;
        batch.touch(self.id, HEALTH);
    }

    pub fn change_party(&mut self, party: Option<GroupId>, batch: &mut Batch) {
        if let Some(old) = self.party {
            batch.part(self.id, old);
        }
        if let Some(new) = party {
            batch.join(self.id, new, Roles::new());
        }
        self.party = party;
    }

    /// The player steers, so the horse is the one that is carried. It needs no moves from here on.
    pub fn mount(&mut self, batch: &mut Batch) -> Result<(), &'static str> {
        let horse = self.id + 1;
        if self.horse.replace(horse).is_some() {
            return Err("you are mounted already");
        }
        batch.add_with(horse, self.at, Properties::new().with_view(View::None));
        batch.attach_carried(horse, self.id);
        Ok(())
    }

    pub fn dismount(&mut self, batch: &mut Batch) -> Result<(), &'static str> {
        batch.remove(self.horse.take().ok_or("you are not mounted")?);
        Ok(())
    }

    /// Removing an entity takes it out of its groups.
    pub fn log_out(self, batch: &mut Batch) {
        batch.remove(self.id);
        if let Some(horse) = self.horse {
            batch.remove(horse);
        }
    }
}
