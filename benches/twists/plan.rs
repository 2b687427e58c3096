//! A world and its twists, as data.

use ninegrid::{Batch, Config, EntityId, Error, Grid, InlineEngine, Place, Query, Update};

/// The layer that the players of the game are on, besides the usual one.
pub const PLAYERS: u32 = 2;

/// Both have walkers, 100,000 to a square of 8,000.
#[derive(Clone, Copy)]
pub enum Base {
    /// All are default entities.
    NineGrid,
    /// A tenth are players with a radius and a limit of 100. It has a margin, moves and one tier.
    Game,
}

impl Base {
    pub const BOTH: [Self; 2] = [Self::NineGrid, Self::Game];

    pub fn name(self) -> &'static str {
        match self {
            Self::NineGrid => "nine-grid",
            Self::Game => "game",
        }
    }

    pub fn with_entities(self, entities: usize) -> Plan {
        Plan { base: self, entities, movers: Who::All, rules: Vec::new() }
    }
}

/// Some of the entities, by their numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    /// In the game it is a player.
    One,
    /// In the game they are a tenth of the players and a tenth of the monsters.
    Tenth,
    All,
    Players,
    Monsters,
    First(usize),
}

impl Who {
    pub fn holds(self, number: usize) -> bool {
        match self {
            Self::One => number == 0,
            Self::Tenth => number % 100 < 10,
            Self::All => true,
            Self::Players => number.is_multiple_of(10),
            Self::Monsters => !Self::Players.holds(number),
            Self::First(count) => number < count,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    Once,
    Always,
}

/// Appends commands, and gives the batch back as its own methods do.
pub type Commands = for<'a> fn(&'a mut Batch, &Turn) -> &'a mut Batch;

/// What a twist does to each entity that it concerns.
#[derive(Clone, Copy)]
pub enum Effect {
    /// Changes the config, for all and from the start.
    Configure(fn(Config) -> Config),
    /// Changes its properties.
    Set(fn(&Turn) -> Update),
    /// Gives commands.
    Do(Commands),
    /// Changes where it walks.
    Walk(fn(&Turn) -> [f32; 2]),
    /// Gives each of its moves a height.
    Lift(fn(&Turn) -> f32),
    /// Gives commands in place of its move.
    Send(Commands),
    /// Asks a query after the tick.
    Ask(fn(&Turn) -> Query),
    /// Makes a call after the tick, which counts as one answer.
    Call(fn(&InlineEngine, &Turn) -> Result<(), Error>),
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub effect: Effect,
    pub who: Who,
    pub when: When,
}

#[derive(Clone)]
pub struct Plan {
    pub base: Base,
    pub entities: usize,
    pub movers: Who,
    pub rules: Vec<Rule>,
}

impl Plan {
    pub fn with(&self, rule: Rule) -> Self {
        Self { rules: [&self.rules[..], &[rule]].concat(), ..self.clone() }
    }

    pub fn once(&self, who: Who, effect: Effect) -> Self {
        self.with(Rule { effect, who, when: When::Once })
    }

    pub fn always(&self, who: Who, effect: Effect) -> Self {
        self.with(Rule { effect, who, when: When::Always })
    }

    pub fn moving(&self, movers: Who) -> Self {
        Self { movers, ..self.clone() }
    }
}

/// One entity in one tick.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub number: usize,
    pub id: EntityId,
    pub at: [f32; 2],
    pub z: Option<f32>,
    /// The ticks since the twists began.
    pub age: u32,
    /// One that started in the same cell, if any did.
    pub neighbour: EntityId,
    pub ids: &'a [EntityId],
    /// Where everyone would be with no twist.
    pub places: &'a [[f32; 2]],
    pub grid: &'a Grid,
}

impl Turn<'_> {
    /// The two in turn, so that what is given in every tick is a change in every tick.
    pub fn either<T>(&self, first: T, second: T) -> T {
        if self.age.is_multiple_of(2) { first } else { second }
    }

    /// The entity with the next number, which may be anywhere.
    pub fn next(&self) -> EntityId {
        self.ids[(self.number + 1) % self.ids.len()]
    }

    /// Which run of `size` numbers it is in.
    pub fn among(&self, size: usize) -> u64 {
        (self.number / size) as u64
    }

    /// One of `count` kinds, each with its share of players.
    pub fn kind(&self, count: u32) -> u32 {
        self.among(10) as u32 % count
    }

    pub fn side(&self) -> f32 {
        self.grid.bounds().x.end
    }

    pub fn place(&self) -> Place {
        let place = Place::from(self.at);
        self.z.map_or(place, |z| place.with_z(z))
    }

    /// Its walk, `speed` times as fast, and folded into a square in the world's corner.
    pub fn folded(&self, speed: f32, side: f32) -> [f32; 2] {
        self.at.map(|along| (along * speed % (2.0 * side) - side).abs())
    }

    /// The height of gentle hills where it stands.
    pub fn ground(&self) -> f32 {
        10.0 * ((self.at[0] / 200.0).sin() + (self.at[1] / 200.0).sin())
    }
}
