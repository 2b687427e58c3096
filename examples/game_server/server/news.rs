//! A tick's news, each piece encoded once however many clients are told of it.

use super::player::{HEALTH, Player, rider_of};
use ninegrid::{Change, Costs, EntityId, Grid, Tick};
use std::collections::HashMap;

/// The bytes of the longest line of each kind, for ids of up to seven digits. A player's enter costs
/// its name on top.
pub fn costs() -> Costs {
    let mut costs = Costs::default();
    costs.enter = 36;
    costs.leave = 16;
    costs.r#move = 30;
    costs.touch = 20;
    costs.signal = 80;
    costs.cell = 44;
    costs
}

#[derive(Default)]
struct TargetLines {
    appear: String,
    moved: String,
    health: String,
}

pub struct News {
    /// By key. Only those of the present tick's targets are up to date.
    targets: Vec<TargetLines>,
    /// By gid.
    ground: Vec<String>,
    /// By the tag of their signal.
    chats: Vec<String>,
}

impl News {
    pub fn new(grid: &Grid) -> Self {
        let ground = |gid: u32| {
            let mut rng = fastrand::Rng::with_seed(gid.into());
            let tiles: String = (0..32).map(|_| if rng.bool() { '.' } else { '^' }).collect();
            format!("ground {gid} {tiles}\n")
        };
        let ground = (0..grid.cells_x() * grid.cells_y()).map(ground).collect();
        Self { targets: Vec::new(), ground, chats: Vec::new() }
    }

    /// Keeps a line of chat for the next tick, and gives the tag for its signal.
    pub fn add_chat(&mut self, speaker: EntityId, text: &str) -> u64 {
        self.chats.push(format!("chat {speaker} {text}\n"));
        self.chats.len() as u64 - 1
    }

    pub fn forget_chats(&mut self) {
        self.chats.clear();
    }

    pub fn encode(&mut self, tick: &Tick, players: &HashMap<EntityId, Player>) {
        self.targets.resize_with(tick.key_count(), TargetLines::default);
        for target in tick.targets() {
            let (id, lines) = (target.id, &mut self.targets[target.key as usize]);
            if let Some(rider) = rider_of(id) {
                *lines =
                    TargetLines { appear: format!("horse {id} {rider}\n"), ..Default::default() };
                continue;
            }
            let Player { name, at: [x, y, z], health, .. } = &players[&id];
            if target.has_entered {
                lines.appear = format!("appear {id} {x} {y} {z} {health} {name}\n");
            }
            if target.has_moved {
                lines.moved = format!("moved {id} {x} {y} {z}\n");
            }
            if target.touched_fields & HEALTH != 0 {
                lines.health = format!("health {id} {health}\n");
            }
        }
    }

    /// What must arrive, and in this order: all that goes, then the ground, then who stands on it.
    pub fn reliable(&self, change: &Change) -> String {
        let mut lines = String::new();
        lines.extend(change.left().iter().map(|id| format!("vanish {id}\n")));
        lines.extend(change.cells_left().iter().map(|gid| format!("unload {gid}\n")));
        lines.extend(change.cells_entered().iter().map(|gid| &*self.ground[gid.0 as usize]));
        lines.extend(change.entered_keys().iter().map(|&key| &*self.targets[key as usize].appear));
        lines.extend(change.signals().iter().map(|&tag| &*self.chats[tag as usize]));
        lines
    }

    /// What may be lost. Health is this game's only field, so every touch is of that.
    pub fn updates(&self, change: &Change) -> String {
        let moves = change.moved_keys().iter().map(|&key| &*self.targets[key as usize].moved);
        let healths = change.touched_keys().iter().map(|&key| &*self.targets[key as usize].health);
        moves.chain(healths).collect()
    }
}
