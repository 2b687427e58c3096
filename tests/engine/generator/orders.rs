//! Random batches of commands.

use super::dice::Dice;
use crate::oracle::{Entity, Order, Setting, World};
use ninegrid::{Command, Place, Properties, Roles, View};

/// Writes one batch, and applies it as it goes so that each order can suit the world.
pub struct Writer<'a> {
    dice: Dice<'a>,
    world: &'a mut World,
    orders: Vec<Order>,
}

impl<'a> Writer<'a> {
    pub fn new(dice: Dice<'a>, world: &'a mut World) -> Self {
        Self { dice, world, orders: Vec::new() }
    }

    pub fn finish(self) -> Vec<Order> {
        self.orders
    }

    pub fn write(&mut self, order: Order) {
        let _ = self.world.apply(order);
        self.orders.push(order);
    }

    /// Orders for nobody, a few, everyone in the usual order, or a jumble.
    pub fn turn(&mut self) {
        let (dice, is_empty) = (&mut self.dice, self.world.entities.is_empty());
        let ids = match dice.rng.u8(if is_empty { 2..6 } else { 0..6 }) {
            0 => Vec::new(),
            1 | 2 => (0..dice.rng.usize(1..4)).map(|_| dice.id()).collect(),
            3 | 4 => dice.ids.to_vec(),
            _ => (0..2 * dice.ids.len()).map(|_| dice.id()).collect(),
        };
        ids.into_iter().for_each(|id| self.write_for(id));
        let rich = &self.dice.mix.rich;
        if rich.group > 0.05 && self.dice.chance(0.2) {
            self.muster();
        }
        if self.dice.chance(rich.attach / 4.0) {
            self.chain();
        }
    }

    /// Mostly nothing.
    pub fn now_and_then(&mut self) {
        while self.dice.chance(0.2) {
            let id = self.dice.id();
            self.write_for(id);
        }
    }

    /// Each logs out, or in, with this chance.
    pub fn turn_over(&mut self, chance: f32) {
        for &id in self.dice.ids {
            if self.dice.chance(chance) {
                match self.world.entities.contains_key(&id) {
                    true => self.write(Order::Plain(Command::Remove { id, place: None })),
                    false => self.write_for(id),
                }
            }
        }
    }

    /// Many join a group or leave it at once, which takes it past the size at which the engine
    /// keeps it in another way.
    fn muster(&mut self) {
        let (group, share) = (self.dice.group(), self.dice.one_of([0.3, 0.6, 1.0]));
        let disbands = self.dice.chance(0.25);
        for &id in self.dice.ids {
            if self.dice.chance(share) {
                let join = Command::Join { id, group, roles: self.dice.roles() };
                self.write(Order::Plain(if disbands { Command::Part { id, group } } else { join }));
            }
        }
    }

    /// Up to a little past the longest chain, in any order of its links.
    fn chain(&mut self) {
        let mut ids: Vec<_> = self.world.entities.keys().copied().collect();
        self.dice.rng.shuffle(&mut ids);
        ids.truncate(self.dice.one_of([3, 4, 16, 19]));
        let mut links: Vec<_> = ids.windows(2).collect();
        self.dice.rng.shuffle(&mut links);
        for link in links {
            self.write(Order::Plain(Command::Attach { id: link[0], parent: link[1] }));
        }
    }

    fn write_for(&mut self, id: u64) {
        let order = self.order_for(id);
        self.write(order);
    }

    /// Mostly a small step.
    fn order_for(&mut self, id: u64) -> Order {
        let (entity, dice) = (self.world.entities.get(&id), &mut self.dice);
        let (mix, rich) = (dice.mix, &dice.mix.rich);
        let place = dice.place(entity.map(|entity| entity.at));
        let place = dice.maybe(rich.z, Dice::z).map_or(place, |z| place.with_z(z));
        Order::Plain(if entity.is_none() != dice.chance(mix.nonsense) {
            Command::Add { id, place, properties: dice.properties() }
        } else if dice.chance(mix.turnover) {
            let some_place = dice.one_of([None, Some(place)]);
            dice.one_of([Command::Remove { id, place: some_place }, Command::Refresh { id }])
        } else if dice
            .chance(mix.set.max(rich.silent.max(rich.enter_budget).max(rich.move_budget) / 4.0))
        {
            return Order::Set(id, setting(dice, entity, place));
        } else if dice.chance(rich.jump) {
            return Order::Set(
                id,
                Setting { place: Some(place), jump: true, ..Setting::default() },
            );
        } else if dice.chance(rich.group) {
            membership(dice, id)
        } else if dice.chance(rich.hide) {
            hiding(dice, id, self.world)
        } else if dice.chance(rich.attach) {
            let attach = Command::Attach { id, parent: dice.id() };
            let is_child = entity.is_some_and(|it| it.parent.is_some());
            if dice.chance(if is_child { 0.8 } else { 0.4 }) {
                Command::Detach { id }
            } else {
                attach
            }
        } else if dice.chance(mix.follow) {
            // From few ids, so that follows are also ended again.
            let target = dice.ids[(id as usize).wrapping_add(dice.rng.usize(..3)) % dice.ids.len()];
            dice.one_of([Command::Follow { id, target }, Command::Unfollow { id, target }])
        } else {
            Command::Move { id, place }
        })
    }
}

fn membership(dice: &mut Dice, id: u64) -> Command {
    let (group, roles) = (dice.group(), dice.roles());
    match dice.rng.u8(..8) {
        0..3 => Command::Part { id, group },
        3 if roles.scouts => Command::Join {
            id,
            group,
            roles: Roles::new().with_sees(false).with_seen(false).with_scouts(true),
        },
        _ => Command::Join { id, group, roles },
    }
}

/// Hides are ended as often as made, so that some entities stay hidden from nobody.
fn hiding(dice: &mut Dice, id: u64, world: &World) -> Command {
    let (target, any_hide) = (dice.id(), dice.rng.usize(..=world.hides.len()));
    match (dice.rng.u8(..8), world.hides.iter().nth(any_hide)) {
        (0, _) => Command::Unhide { id, target },
        (1..5, Some(&(id, target))) => Command::Unhide { id, target },
        _ => Command::Hide { id, target },
    }
}

fn setting(dice: &mut Dice, entity: Option<&Entity>, place: Place) -> Setting {
    let same = entity.map_or(Properties::new(), |entity| entity.properties);
    let rich = &dice.mix.rich;
    Setting {
        properties: Some(changed(dice, same)).filter(|_| dice.chance(0.9)),
        place: dice.one_of([None, Some(place)]),
        z: dice.maybe(rich.z / 2.0, Dice::z),
        jump: dice.chance(rich.jump),
    }
}

/// Mostly with one property changed, and often one that turns something on or off.
fn changed(dice: &mut Dice, same: Properties) -> Properties {
    let (other, rich) = (dice.properties(), &dice.mix.rich);
    let mut toggled = |budget: Option<u32>| budget.xor(Some(dice.budget()));
    let (enter_budget, move_budget) = (toggled(same.enter_budget), toggled(same.move_budget));
    let view = if same.view == View::None { dice.view() } else { View::None };
    let toggle = dice.one_of([
        Some(same.with_view(view)),
        (rich.silent > 0.0).then(|| same.with_silent(!same.silent)),
        (rich.enter_budget > 0.0).then(|| same.with_enter_budget(enter_budget)),
        (rich.move_budget > 0.0).then(|| same.with_move_budget(move_budget)),
    ]);
    let options = [
        other,
        other,
        same.with_view(other.view),
        same.with_space(other.space),
        same.with_layers(other.layers),
        same.with_sees(other.sees),
        same.with_beacon(other.beacon),
        same.with_limit(other.limit),
        same.with_wakes(other.wakes),
        same.with_moves(other.moves),
        same.with_range(other.range),
        same.with_height(other.height),
        same.with_audience(other.audience),
        same.with_margin(other.margin),
        same.with_beacons(other.beacons),
        same.with_priority(other.priority),
        same.with_enter_budget(other.enter_budget),
        same.with_move_budget(other.move_budget),
    ];
    // A mix varies few properties, so most picks would change nothing.
    let pick = (0..8).map(|_| dice.one_of(options)).find(|it| *it != same);
    toggle.filter(|_| dice.rng.bool()).or(pick).unwrap_or(same)
}
