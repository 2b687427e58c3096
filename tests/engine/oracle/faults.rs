//! What is wrong with a command.

use super::{
    Entity, World,
    setup::{height_of, is_distance},
    updates::updated,
};
use ninegrid::{Beacon, Command, Place, Properties, Reason, View};

fn unless(holds: bool, reason: Reason) -> Option<Reason> {
    (!holds).then_some(reason)
}

fn unless_finite(numbers: impl IntoIterator<Item = f32>) -> Option<Reason> {
    unless(numbers.into_iter().all(f32::is_finite), Reason::NotFinite)
}

impl World {
    pub(super) fn faults(&self, command: Command) -> Vec<Reason> {
        let entity = self.entities.get(&command.id());
        let mut faults = Vec::from_iter(match command {
            Command::Add { .. } => unless(entity.is_none(), Reason::DuplicateEntity),
            Command::SignalAt { .. } | Command::LinkRooms { .. } | Command::UnlinkRooms { .. } => {
                None
            }
            _ => unless(entity.is_some(), Reason::UnknownEntity),
        });
        match command {
            Command::Add { place, properties, .. } => {
                faults.extend(self.faults_of(place));
                faults.extend(unless(self.is_valid(&properties), Reason::InvalidValue));
            }
            Command::Move { place, .. } => faults.extend(self.faults_of(place)),
            Command::Set { update, .. } => {
                faults.extend(update.place().into_iter().flat_map(|place| self.faults_of(place)));
                faults.extend(unless_finite(update.z()));
                let properties = updated(Properties::new(), &update);
                faults.extend(unless(self.is_valid(&properties), Reason::InvalidValue));
            }
            Command::Remove { place: Some(place), .. } => {
                faults.extend(self.faults_of(place));
                if let (Some(entity), Ok(at)) = (entity, self.setup.locate(place)) {
                    faults.extend(unless(self.setup.keeps(entity.cell, at), Reason::WrongCell));
                }
            }
            Command::Follow { target, .. } | Command::Hide { target, .. } => {
                faults.extend(unless(self.entities.contains_key(&target), Reason::UnknownEntity));
            }
            Command::Attach { id, parent } | Command::AttachCarried { id, parent } => {
                faults.extend(match self.entities.get(&parent) {
                    Some(parent) => unless(self.can_attach(id, parent), Reason::InvalidValue),
                    None => Some(Reason::UnknownEntity),
                });
            }
            Command::Signal { radius, .. } => {
                faults.extend(unless(radius.is_none_or(is_distance), Reason::InvalidValue));
            }
            Command::SignalAt { position, z, radius, .. } => {
                faults.extend(unless_finite([position.x, position.y, z]));
                faults.extend(unless(is_distance(radius), Reason::InvalidValue));
            }
            _ => {}
        }
        faults
    }

    fn faults_of(&self, place: Place) -> impl Iterator<Item = Reason> + use<> {
        self.setup.locate(place).err().into_iter().chain(unless_finite(height_of(place)))
    }

    fn can_attach(&self, id: u64, parent: &Entity) -> bool {
        let depth_under_it = |entity| self.lineage(entity).position(|member| member.id == id);
        let below = self.entities.values().filter_map(depth_under_it).max().unwrap_or(0);
        depth_under_it(parent).is_none() && self.lineage(parent).count() + 1 + below <= 16
    }

    pub(super) fn is_valid(&self, properties: &Properties) -> bool {
        let side = self.setup.side();
        let is_radius = |radius: f32| (0.0..=32.0 * side).contains(&radius);
        let view = match properties.view {
            View::Cells(k) => k <= 32,
            View::Radius(radius) => is_radius(radius),
            _ => true,
        };
        view && !matches!(properties.beacon, Some(Beacon::Within(d)) if !is_distance(d))
            && [properties.range, properties.height].into_iter().flatten().all(is_distance)
            && properties.margin.is_none_or(|margin| (0.0..=side).contains(&margin))
            && properties.terrain.is_none_or(|k| k <= 32)
            && is_radius(properties.size)
    }
}
