//! What a player can do, as commands for the engine.

use ninegrid::{Batch, EntityId, Grid, GroupId, Position, Properties, Roles, View};

/// A horse's id is its rider's with this bit set.
const HORSE: EntityId = 1 << 63;

pub fn is_horse(id: EntityId) -> bool {
    id & HORSE != 0
}

pub struct Player {
    id: EntityId,
    pub name: String,
    at: Position,
    party: Option<GroupId>,
    horse: Option<EntityId>,
}

impl Player {
    pub fn log_in(id: EntityId, name: String, at: Position, batch: &mut Batch) -> Self {
        batch.add(id, at);
        Self { id, name, at, party: None, horse: None }
    }

    /// Attaching moves nothing, so a horse is moved with its rider.
    pub fn move_to(&mut self, to: Position, grid: &Grid, batch: &mut Batch) {
        batch.move_to(self.id, to);
        // Otherwise the engine rejects the move, and says why.
        if grid.gid_at(to).is_some() {
            self.at = to;
            if let Some(horse) = self.horse {
                batch.move_to(horse, to);
            }
        }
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

    /// From here on, whoever sees one of the two sees both.
    pub fn mount(&mut self, batch: &mut Batch) -> Result<(), &'static str> {
        let horse = self.id | HORSE;
        if self.horse.replace(horse).is_some() {
            return Err("you are mounted already");
        }
        batch.add_with(horse, self.at, Properties::new().with_view(View::None));
        batch.attach(self.id, horse);
        Ok(())
    }

    /// Removing a parent detaches its children.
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
