//! The exact definition of the whole games: their worlds, and the commands of each step.
//!
//! `docs/load-test.md` describes them. The benchmarks include this file.

use super::scene::{CELL, bounce, mix};
use ninegrid::{Beacon, Config, Grid, GridError, Properties, Tier, View};

pub const GAMES: [&str; 5] = ["arena", "continent", "battle", "dungeons", "planet"];
pub const RADIUS_MARGIN: f32 = 5.0;
/// `(beyond, every)`.
pub const TIERS: [(f32, u64); 2] = [(30.0, 2), (60.0, 4)];

/// The map of a scene or a game.
pub fn square_grid(side: u64) -> Result<Grid, GridError> {
    let (side, cells) = (side as f32, (side as f32 / CELL) as u32);
    Grid::new(0.0..side, cells, 0.0..side, cells)
}

/// An entity's properties, in the form that the benchmarks' baselines keep them.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub radius: Option<f32>,
    pub limit: Option<u32>,
    pub beacon: Option<f32>,
    pub space: u32,
    pub layers: u32,
    pub sees: u32,
    pub wakes: bool,
}

impl Traits {
    pub fn properties(self) -> Properties {
        Properties::new()
            .with_view(self.radius.map_or(View::None, View::Radius))
            .with_limit(self.limit)
            .with_beacon(self.beacon.map(Beacon::Within))
            .with_space(self.space)
            .with_layers(self.layers)
            .with_sees(self.sees)
            .with_wakes(self.wakes)
    }
}

#[derive(Clone, Copy)]
pub enum Command {
    Add { id: u64, at: [f32; 2], traits: Traits },
    Move { id: u64, to: [f32; 2] },
    Remove { id: u64 },
    Follow { id: u64, target: u64 },
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Player,
    Monster,
    Boss,
}

impl Kind {
    fn moves(self, n: u64) -> bool {
        match self {
            Self::Player => !n.is_multiple_of(5),
            Self::Monster => n.is_multiple_of(5),
            Self::Boss => true,
        }
    }

    fn traits(self, n: u64, space: u32) -> Traits {
        let monster = Traits { space, layers: 2, sees: 1, ..Traits::default() };
        match self {
            Self::Player => Traits {
                radius: Some(100.0),
                limit: Some(100),
                layers: 1,
                sees: 3,
                wakes: true,
                ..monster
            },
            Self::Monster => Traits { radius: n.is_multiple_of(10).then_some(20.0), ..monster },
            Self::Boss => Traits { beacon: Some(1000.0), ..monster },
        }
    }
}

/// Entities of one kind that stay in one square.
#[derive(Clone, Copy)]
struct Group {
    kind: Kind,
    count: u64,
    corner: [u64; 2],
    side: u64,
}

#[derive(Clone)]
pub struct Game {
    pub side: u64,
    pub spaces: u64,
    groups: Vec<Group>,
    seed: u64,
}

impl Game {
    pub fn named(name: &str, seed: u64) -> Option<Self> {
        use Kind::{Boss, Monster, Player};
        let anywhere = |kind, count, side| Group { kind, count, corner: [0, 0], side };
        let crowd = |count, corner, side| Group { kind: Player, count, corner, side };
        let mixed = |players, monsters, side| {
            vec![anywhere(Player, players, side), anywhere(Monster, monsters, side)]
        };
        let land = |side: u64, scale: u64| {
            let mut groups = mixed(12_000 * scale, 80_000 * scale, side);
            groups.extend((0..5 * scale).map(|town| {
                let corner = [0, 1].map(|axis| mix(2 * town + axis) % (side - 500));
                let is_siege = town % 5 == 4;
                if is_siege { crowd(2_000, corner, 300) } else { crowd(1_500, corner, 500) }
            }));
            groups.push(anywhere(Boss, 5, side));
            (side, 1, groups)
        };
        let (side, spaces, groups) = match name {
            "arena" => (600, 1, mixed(100, 900, 600)),
            "continent" => land(10_000, 1),
            "battle" => (2_000, 1, vec![crowd(10_000, [800, 800], 400)]),
            "dungeons" => (300, 2_000, mixed(10_000, 90_000, 300)),
            "planet" => land(31_700, 10),
            _ => return None,
        };
        Some(Self { side, spaces, groups, seed })
    }

    pub fn entities(&self) -> u64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    /// The game at the same density: with more instances if it has them, or else with its map and
    /// its crowds grown alike.
    pub fn with_entities(&self, entities: u64) -> Self {
        let (mut scaled, total, mut before) = (self.clone(), self.entities(), 0);
        if self.spaces > 1 {
            scaled.spaces = (self.spaces * entities).div_ceil(total);
        } else {
            let side = self.side as f64 * (entities as f64 / total as f64).sqrt();
            scaled.side = ((side / f64::from(CELL)).round() as u64).max(1) * CELL as u64;
        }
        for group in &mut scaled.groups {
            // Rounding the running total keeps the sum exact.
            let after = before + group.count;
            group.count = after * entities / total - before * entities / total;
            before = after;
            group.corner = group.corner.map(|start| start * scaled.side / self.side);
            group.side = (group.side * scaled.side / self.side).max(1);
        }
        scaled
    }

    pub fn config(&self) -> Result<Config, GridError> {
        square_grid(self.side).map(Self::config_on)
    }

    pub fn config_on(grid: Grid) -> Config {
        Config::new(grid)
            .with_radius_margin(RADIUS_MARGIN)
            .with_tiers(TIERS.map(|(beyond, every)| Tier::new(beyond, every as u32)))
            .with_report_moves(true)
            .with_report_watched(true)
    }

    /// Step 0 adds everyone and forms the parties. Each step's commands come in a new order, as
    /// packets do.
    pub fn commands(&self, step: u64) -> Vec<Command> {
        let (mut keyed, mut follows, mut first) = (Vec::new(), Vec::new(), 0);
        for &Group { kind, count, corner, side } in &self.groups {
            let hash = |n: u64, life: u64, field: u64| {
                mix((self.seed << 48).wrapping_add(8 * (first + n + (life << 24)) + field))
            };
            for n in 0..count {
                let in_party = kind == Kind::Player && n % 10 < 5;
                let logs_out = kind == Kind::Player && !in_party;
                let life = |step| if logs_out { (n / 10 + step) / 250 } else { 0 };
                let (id, key) = (hash(n, life(step), 4), mix((first + n) ^ mix(step)));
                let moves = kind.moves(n);
                let along = |axis: u64| {
                    let roll = |field| hash(n, life(step), field);
                    let speed = if moves { (roll(2 + axis) % 17) as i64 - 8 } else { 0 };
                    bounce(corner[axis as usize], side, roll(axis), speed * step as i64)
                };
                let previous = step.checked_sub(1).map(|before| hash(n, life(before), 4));
                if previous != Some(id) {
                    keyed.extend(previous.map(|id| (key, Command::Remove { id })));
                    let traits = kind.traits(n, (n * self.spaces / count) as u32);
                    keyed.push((key, Command::Add { id, at: [0, 1].map(along), traits }));
                } else if moves {
                    keyed.push((key, Command::Move { id, to: [0, 1].map(along) }));
                }
                if step == 0 && in_party {
                    let leader = n - n % 10;
                    let mates = (leader..count.min(leader + 5)).filter(|&mate| mate != n);
                    follows
                        .extend(mates.map(|mate| Command::Follow { id, target: hash(mate, 0, 4) }));
                }
            }
            first += count;
        }
        // Stable, so a removal stays just before the add that replaces it.
        keyed.sort_by_key(|&(key, _)| key);
        keyed.into_iter().map(|(_, command)| command).chain(follows).collect()
    }
}
