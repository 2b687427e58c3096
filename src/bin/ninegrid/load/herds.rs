//! How a scenario's entities move, teleport, change, speak, log out and log in.
//!
//! It uses no function that differs between platforms, so a seed gives one digest everywhere.

use super::{
    dice::Dice,
    population::{Crowd, Heights, Membership, Population},
    quantity::{Height, Positive, Rate},
    rooms::{Door, FloorPlan},
    scenario::Scenario,
    step::{Arrival, Order, Step},
};
use ninegrid::{Bounds, EntityId, Grid, GroupId, Position, Roles, View};
use std::{array, mem, num::NonZero};

/// How long a mover keeps its heading, on average.
const TURN_EVERY_S: Positive = Positive(5.0);
/// A touch changes one of this many fields.
const FIELDS: u64 = 8;
/// Above every group that a scenario can name.
const PARTIES: GroupId = 1 << 62;
const OWNERS: GroupId = 1 << 63;

type Point = [f64; 2];

pub struct Herds<'a> {
    herds: Vec<Herd<'a>>,
    doors: Vec<Door>,
    dice: Dice,
}

/// One population's entities.
struct Herd<'a> {
    population: &'a Population,
    number: usize,
    /// The herd that this one is attached to or owned by.
    leader: Option<usize>,
    ground: Ground,
    floor_plan: Option<FloorPlan>,
    /// How far a mover goes in one tick.
    stride: f64,
    walkers: Vec<Walker>,
}

#[derive(Clone, Copy)]
struct Walker {
    id: EntityId,
    /// The group that only it is in, if it owns anything.
    own_group: GroupId,
    space: u32,
    room: u32,
    at: Point,
    z: f64,
    /// A unit vector, or `None` if it stands still.
    heading: Option<Point>,
    /// What a stride adds to `z`.
    climb: f64,
    /// In this step.
    did: Deed,
}

#[derive(Clone, Copy, PartialEq)]
enum Deed {
    Nothing,
    LoggedIn,
    Walked,
    Flew,
    Jumped,
}

impl<'a> Herds<'a> {
    pub fn new(scenario: &'a Scenario, grid: &Grid, seed: u64, tick_rate: Rate) -> Self {
        let herd = |(number, population): (usize, &'a Population)| Herd {
            population,
            number,
            leader: population.leader(&scenario.populations[..number]),
            ground: Ground::new(grid.bounds(), population.crowd),
            floor_plan: scenario.rooms.map(|rooms| rooms.plan(grid)),
            stride: population.speed.0 / tick_rate.0,
            walkers: Vec::new(),
        };
        let herds = scenario.populations.iter().enumerate().map(herd).collect();
        let doors = scenario.rooms.map(|rooms| rooms.doors(grid, &scenario.spaces()));
        Self { herds, doors: doors.unwrap_or_default(), dice: Dice::new(seed, tick_rate) }
    }

    pub fn step(&mut self, step_number: u64) -> Step {
        let (mut step, dice) = (Step::default(), &mut self.dice);
        for number in 0..self.herds.len() {
            let (earlier, rest) = self.herds.split_at_mut(number);
            let herd = &mut rest[0];
            for index in 0..herd.population.count as usize {
                let leader = herd.leader.map(|leaders| earlier[leaders].leader_of(index));
                if index == herd.walkers.len()
                    || leader.is_some_and(|leader| leader.did == Deed::LoggedIn)
                    || dice.once_in(herd.population.session_s)
                {
                    herd.log_in(index, leader, dice, &mut step);
                    continue;
                }
                let travel = match leader.filter(|_| herd.population.attached_to.is_some()) {
                    Some(parent) => herd.ride(index, parent),
                    None => herd.wander(index, dice),
                };
                if let Some(travel) = travel {
                    step.orders.push(travel);
                    step.orders.extend(herd.change_room(index));
                }
                herd.act(index, dice, &mut step);
            }
            herd.hide(&mut step);
        }
        self.doors.iter_mut().for_each(|door| door.swing(step_number == 0, dice, &mut step));
        step
    }
}

impl Herd<'_> {
    fn group(&self, kind: GroupId, index: usize) -> GroupId {
        kind | (self.number as u64) << 32 | index as u64
    }

    /// The walker that another herd's `follower` comes and goes with.
    fn leader_of(&self, follower: usize) -> Walker {
        self.walkers[follower % self.walkers.len()]
    }

    fn log_in(&mut self, index: usize, leader: Option<Walker>, dice: &mut Dice, step: &mut Step) {
        let (population, id) = (self.population, dice.roll());
        let mut properties = population.properties;
        properties.space += population.spaces.map_or(0, |spaces| index as u32 % spaces);
        if index as f64 >= (population.watchers.0 * f64::from(population.count)).round() {
            properties.view = View::None;
        }
        let (space, (at, z)) = match leader {
            Some(leader) => (leader.space, (leader.at, leader.z)),
            None => (properties.space, self.anywhere(dice)),
        };
        properties.space = space;
        let room = self.floor_plan.map_or(properties.room, |plan| plan.room_at(at));
        properties.room = room;
        let owner = leader.filter(|_| population.owned_by.is_some());
        properties.audience = owner.map(|owner| owner.own_group).or(properties.audience);

        let walks = dice.chance(population.movers.0);
        let (heading, climb) = if walks { self.course(dice) } else { (None, 0.0) };
        let own_group = self.group(OWNERS, index);
        let walker =
            Walker { id, own_group, space, room, at, z, heading, climb, did: Deed::LoggedIn };
        let replaces = self.walkers.get(index).map(|leaver| leaver.id);
        match replaces {
            Some(_) => self.walkers[index] = walker,
            None => self.walkers.push(walker),
        }
        let z = (z != 0.0).then_some(z as f32);
        step.arrive(Arrival { id, at: position(at), z, properties, walks, replaces });
        for (group, roles) in self.memberships(index) {
            step.orders.push(Order::Join { id, group, roles });
        }
        let unseen = Roles::new().with_seen(false);
        step.orders.extend(leader.map(|leader| match owner {
            Some(_) => Order::Join { id: leader.id, group: leader.own_group, roles: unseen },
            None if population.carried => Order::Carry { id, parent: leader.id },
            None => Order::Attach { id, parent: leader.id },
        }));
    }

    fn memberships(&self, index: usize) -> impl Iterator<Item = (GroupId, Roles)> {
        let party = self.population.party_size.map(|size| {
            // Spaces are dealt out in turn, and a party's members share one.
            let spaces = self.population.spaces.map_or(1, NonZero::get) as usize;
            let first = index - index / spaces % size.get() as usize * spaces;
            (self.group(PARTIES, first), Roles::new())
        });
        let joins =
            self.population.joins.iter().map(move |&Membership { group, groups, roles }| {
                let turn = groups.map_or(0, |groups| index as u32 % groups);
                (u64::from(group) + u64::from(turn), roles)
            });
        joins.chain(party)
    }

    /// A log-out ends the hides both ways, so those of either side's successor are made again.
    fn hide(&self, step: &mut Step) {
        let count = self.walkers.len();
        let hides = usize::from(self.population.hides).min(count.saturating_sub(1));
        for gap in (1..=hides).map(|nth| nth * (count / (hides + 1))) {
            for (watcher, target) in self.walkers.iter().zip(self.walkers.iter().cycle().skip(gap))
            {
                if watcher.did == Deed::LoggedIn || target.did == Deed::LoggedIn {
                    step.orders.push(Order::Hide { id: watcher.id, target: target.id });
                }
            }
        }
    }

    fn anywhere(&self, dice: &mut Dice) -> (Point, f64) {
        let at = self.ground.anywhere(dice);
        let z = self.population.z.map(|Heights { min: Height(min), max: Height(max), floors }| {
            let Some(floors) = floors.map(|floors| u64::from(floors.get())) else {
                return dice.between(min, max);
            };
            min + (max - min) * (dice.roll() % floors) as f64 / (floors - 1).max(1) as f64
        });
        (at, z.unwrap_or(0.0))
    }

    /// The heights between which its movers climb and sink, if they do.
    fn airspace(&self) -> Option<Heights> {
        self.population.z.filter(|heights| heights.floors.is_none())
    }

    /// A new heading and climb.
    fn course(&self, dice: &mut Dice) -> (Option<Point>, f64) {
        let heading = any_heading(dice);
        (Some(heading), self.airspace().map_or(0.0, |_| dice.between(-self.stride, self.stride)))
    }

    fn wander(&mut self, index: usize, dice: &mut Dice) -> Option<Order> {
        let mut walker = Walker { did: Deed::Nothing, ..self.walkers[index] };
        if dice.once_in(self.population.teleport_every_s) {
            ((walker.at, walker.z), walker.did) = (self.anywhere(dice), Deed::Jumped);
        } else if let Some(heading) = walker.heading {
            let ahead = array::from_fn(|axis| walker.at[axis] + heading[axis] * self.stride);
            let is_blocked = !self.ground.contains(ahead);
            if !is_blocked {
                walker.at = ahead;
            }
            walker.did = Deed::Walked;
            if let Some(Heights { min, max, .. }) = self.airspace() {
                (walker.z, walker.did) =
                    ((walker.z + walker.climb).clamp(min.0, max.0), Deed::Flew);
            }
            if is_blocked || dice.once_in(Some(TURN_EVERY_S)) {
                (walker.heading, walker.climb) = self.course(dice);
            }
        }
        self.walkers[index] = walker;
        walker.order()
    }

    /// One that is carried or stands still gets no moves, but still leads its own children.
    fn ride(&mut self, index: usize, parent: Walker) -> Option<Order> {
        let rider = &mut self.walkers[index];
        (rider.at, rider.z, rider.did) = (parent.at, parent.z, parent.did);
        rider.order().filter(|_| rider.heading.is_some() && !self.population.carried)
    }

    fn change_room(&mut self, index: usize) -> Option<Order> {
        let walker = &mut self.walkers[index];
        let room = self.floor_plan?.room_at(walker.at);
        (mem::replace(&mut walker.room, room) != room)
            .then_some(Order::Room { id: walker.id, room })
    }

    fn act(&self, index: usize, dice: &mut Dice, step: &mut Step) {
        let id = self.walkers[index].id;
        if dice.once_in(self.population.touch_every_s) {
            step.orders.push(Order::Touch { id, fields: 1 << (dice.roll() % FIELDS) });
        }
        if dice.once_in(self.population.signal_every_s) {
            step.orders.push(Order::Signal { id, tag: dice.roll() });
        }
    }
}

impl Walker {
    fn order(&self) -> Option<Order> {
        let (id, to, z) = (self.id, position(self.at), self.z as f32);
        match self.did {
            Deed::Nothing | Deed::LoggedIn => None,
            Deed::Walked => Some(Order::Move { id, to }),
            Deed::Flew => Some(Order::Fly { id, to, z }),
            Deed::Jumped => Some(Order::Jump { id, to, z }),
        }
    }
}

/// Where a population may stand: the part of a disc that lies in the world.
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

/// A unit vector.
fn any_heading(dice: &mut Dice) -> Point {
    loop {
        let vector = array::from_fn(|_| dice.between(-1.0, 1.0));
        let length = length(vector);
        if length > 0.0 && length <= 1.0 {
            return vector.map(|part| part / length);
        }
    }
}
