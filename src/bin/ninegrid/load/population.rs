//! How a scenario's entities move, teleport, log out and log in.
//!
//! It uses no function that differs between platforms, so a seed gives one digest everywhere.

use super::{
    quantity::{Positive, Rate},
    scenario::{Crowd, Group, Scenario},
    scene::mix,
    step::{Arrival, Order, Step},
};
use ninegrid::{Bounds, EntityId, Position, View};
use std::array;

/// How long a mover keeps its heading, on average.
const TURN_EVERY_S: f64 = 5.0;

type Point = [f64; 2];

pub struct Population<'a> {
    herds: Vec<Herd<'a>>,
    dice: Dice,
}

/// One group's entities. Distances and chances are for one tick.
struct Herd<'a> {
    group: &'a Group,
    ground: Ground,
    stride: f64,
    turn_chance: f64,
    teleport_chance: f64,
    logout_chance: f64,
    walkers: Vec<Walker>,
}

struct Walker {
    id: EntityId,
    at: Point,
    /// A unit vector, or `None` if it stands still.
    heading: Option<Point>,
}

impl<'a> Population<'a> {
    pub fn new(scenario: &'a Scenario, seed: u64, Rate(tick_rate): Rate) -> Self {
        let chance = |every_s: f64| (every_s * tick_rate).recip();
        let rare = |every_s: Option<Positive>| every_s.map_or(0.0, |every_s| chance(every_s.0));
        let herd = |group: &'a Group| Herd {
            group,
            ground: Ground::new(scenario.config.grid().bounds(), group.crowd),
            stride: group.speed.0 / tick_rate,
            turn_chance: chance(TURN_EVERY_S),
            teleport_chance: rare(group.teleport_every_s),
            logout_chance: rare(group.session_s),
            walkers: Vec::new(),
        };
        Self { herds: scenario.groups.iter().map(herd).collect(), dice: Dice(mix(seed)) }
    }

    pub fn step(&mut self) -> Step {
        let mut step = Step::default();
        for herd in &mut self.herds {
            for index in 0..herd.group.count as usize {
                if index == herd.walkers.len() || self.dice.chance(herd.logout_chance) {
                    step.arrive(herd.log_in(index, &mut self.dice));
                } else {
                    step.orders.extend(herd.wander(index, &mut self.dice));
                }
            }
        }
        step
    }
}

impl Herd<'_> {
    fn log_in(&mut self, index: usize, dice: &mut Dice) -> Arrival {
        let group = self.group;
        let mut properties = group.properties;
        properties.space += group.spaces.map_or(0, |spaces| index as u32 % spaces);
        if index as f64 >= (group.watchers.0 * f64::from(group.count)).round() {
            properties.view = View::None;
        }
        let (id, at) = (dice.roll(), self.ground.anywhere(dice));
        let walker =
            Walker { id, at, heading: dice.chance(group.movers.0).then(|| dice.heading()) };
        let replaces = self.walkers.get(index).map(|leaver| leaver.id);
        match replaces {
            Some(_) => self.walkers[index] = walker,
            None => self.walkers.push(walker),
        }
        Arrival { id, at: position(at), properties, replaces }
    }

    fn wander(&mut self, index: usize, dice: &mut Dice) -> Option<Order> {
        let walker = &mut self.walkers[index];
        if dice.chance(self.teleport_chance) {
            walker.at = self.ground.anywhere(dice);
        } else {
            let heading = walker.heading?;
            let ahead = array::from_fn(|axis| walker.at[axis] + heading[axis] * self.stride);
            let is_blocked = !self.ground.contains(ahead);
            if !is_blocked {
                walker.at = ahead;
            }
            if is_blocked || dice.chance(self.turn_chance) {
                walker.heading = Some(dice.heading());
            }
        }
        Some(Order::Move { id: walker.id, to: position(walker.at) })
    }
}

/// Where a group may stand: the part of a disc that lies in the world.
struct Ground {
    centre: Point,
    radius: f64,
    /// The corners of the box around it, both inside the world.
    low: Point,
    high: Point,
}

impl Ground {
    fn new(Bounds { x, y, .. }: Bounds, crowd: Option<Crowd>) -> Self {
        let (centre, radius) = crowd.map_or(([0.0; 2], f64::INFINITY), |crowd| {
            ([crowd.x, crowd.y].map(f64::from), crowd.radius.0)
        });
        let (first, last) = ([x.start, y.start], [x.end, y.end].map(f32::next_down));
        Self {
            centre,
            radius,
            low: array::from_fn(|axis| (centre[axis] - radius).max(first[axis].into())),
            high: array::from_fn(|axis| (centre[axis] + radius).min(last[axis].into())),
        }
    }

    fn contains(&self, at: Point) -> bool {
        (0..2).all(|axis| (self.low[axis]..=self.high[axis]).contains(&at[axis]))
            && length(array::from_fn(|axis| at[axis] - self.centre[axis])) <= self.radius
    }

    /// The box holds the centre, so most of it lies in the disc and few tries are needed.
    fn anywhere(&self, dice: &mut Dice) -> Point {
        loop {
            let at = array::from_fn(|axis| dice.between(self.low[axis], self.high[axis]));
            if self.contains(at) {
                return at;
            }
        }
    }
}

/// Rounding can't leave the world, because its first and last coordinates are `f32`s.
fn position([x, y]: Point) -> Position {
    Position::new(x as f32, y as f32)
}

fn length([x, y]: Point) -> f64 {
    (x * x + y * y).sqrt()
}

/// `mix` is one-to-one, so no roll repeats, and a roll can serve as a new id.
struct Dice(u64);

impl Dice {
    fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(1);
        mix(self.0)
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.roll() >> 11) as f64 / (1u64 << 53) as f64)
    }

    fn chance(&mut self, chance: f64) -> bool {
        chance > 0.0 && self.between(0.0, 1.0) < chance
    }

    fn heading(&mut self) -> Point {
        loop {
            let vector = array::from_fn(|_| self.between(-1.0, 1.0));
            let length = length(vector);
            if length > 0.0 && length <= 1.0 {
                return vector.map(|part| part / length);
            }
        }
    }
}
