//! One random command of each kind.

use super::{dice::Dice, mix::Mix, writer::Writer};
use crate::oracle::differences;
use ninegrid::{Command, Place, Position, Properties, Roles, Update, View};

#[derive(Clone, Copy)]
pub enum Kind {
    Turnover,
    Set,
    Jump,
    Membership,
    Hiding,
    Attachment,
    Following,
    Door,
    Signal,
    Resend,
    Touch,
    Move,
}

impl Kind {
    pub const ALL: [Self; 12] = {
        use Kind::*;
        [
            Turnover, Set, Jump, Membership, Hiding, Attachment, Following, Door, Signal, Resend,
            Touch, Move,
        ]
    };

    /// Its chance, if none of the kinds before it is picked.
    pub fn rate(self, mix: &Mix) -> f32 {
        let rich = &mix.rich;
        let switched =
            [rich.silent, rich.enter_budget, rich.move_budget, rich.bandwidth, rich.room];
        match self {
            Self::Turnover => mix.turnover,
            Self::Set => mix.set.max(switched.into_iter().fold(0.0, f32::max) / 4.0),
            Self::Jump => rich.jump,
            Self::Membership => rich.group,
            Self::Hiding => rich.hide,
            Self::Attachment => rich.attach,
            Self::Following => mix.follow,
            Self::Door => rich.room / 5.0,
            Self::Signal => rich.signal,
            Self::Resend => rich.resend,
            Self::Touch => rich.touch,
            Self::Move => 1.0,
        }
    }
}

impl Writer<'_> {
    /// An id that isn't in the world is nearly always added instead.
    pub fn command(&mut self, kind: Kind, id: u64) -> Command {
        if self.world.entities.contains_key(&id) == self.dice.chance(self.dice.mix.nonsense) {
            return Command::Add { id, place: self.place(id), properties: self.dice.properties() };
        }
        match kind {
            Kind::Turnover => {
                let place = Some(self.place(id)).filter(|_| self.dice.rng.bool());
                self.dice.one_of([Command::Remove { id, place }, Command::Refresh { id }])
            }
            Kind::Set => Command::Set { id, update: self.update(id) },
            Kind::Jump => Command::Set {
                id,
                update: Update::new().with_place(self.place(id)).with_jump(true),
            },
            Kind::Membership => membership(&mut self.dice, id),
            Kind::Hiding => self.hiding(id),
            Kind::Attachment => self.attachment(id),
            Kind::Following => following(&mut self.dice, id),
            Kind::Door => door(&mut self.dice),
            Kind::Signal => self.signal(id),
            Kind::Resend => {
                Command::Resend { id, target: self.neighbour(id), fields: self.dice.fields() }
            }
            Kind::Touch => Command::Touch { id, fields: self.dice.fields() },
            Kind::Move => self.movement(id),
        }
    }

    fn position(&self, id: u64) -> Option<Position> {
        self.world.entities.get(&id).map(|entity| entity.at)
    }

    /// Mostly a place near the entity, and now and then the very one at which it is.
    fn place(&mut self, id: u64) -> Place {
        let at = self.position(id);
        let place = match at.filter(|_| self.dice.chance(0.05)) {
            Some(at) => at.into(),
            None => self.dice.place(at),
        };
        self.dice.maybe(self.dice.mix.rich.z, Dice::z).map_or(place, |z| place.with_z(z))
    }

    /// The nearest of a few ids, so that the two often see each other.
    pub fn neighbour(&mut self, id: u64) -> u64 {
        let candidates: Vec<_> = (0..self.dice.rng.u8(1..8)).map(|_| self.dice.id()).collect();
        let gap = |other: &u64| match (self.position(id), self.position(*other)) {
            (Some(a), Some(b)) if *other != id => (a.x - b.x).hypot(a.y - b.y).to_bits(),
            _ => u32::MAX,
        };
        candidates.into_iter().min_by_key(gap).unwrap()
    }

    /// The entity itself, or one of its ancestors.
    pub fn relative(&mut self, id: u64) -> u64 {
        let Some(entity) = self.world.entities.get(&id) else { return id };
        let lineage: Vec<_> = self.world.lineage(entity).map(|member| member.id).collect();
        self.dice.rng.choice(lineage).unwrap()
    }

    /// A game seldom moves a carried child itself.
    fn movement(&mut self, id: u64) -> Command {
        let carried = self.world.entities.get(&id).filter(|entity| entity.is_carried());
        let root = carried.map(|child| self.world.root(child).id);
        let id = root.filter(|_| self.dice.chance(0.7)).unwrap_or(id);
        Command::Move { id, place: self.place(id) }
    }

    /// Hides are ended as often as made, so that some entities stay hidden from nobody.
    fn hiding(&mut self, id: u64) -> Command {
        let (target, any_hide) =
            (self.neighbour(id), self.dice.rng.usize(..=self.world.hides.len()));
        match (self.dice.rng.u8(..8), self.world.hides.iter().nth(any_hide)) {
            (0, _) => Command::Unhide { id, target },
            (1..5, Some(&(id, target))) => Command::Unhide { id, target },
            _ => Command::Hide { id, target },
        }
    }

    fn attachment(&mut self, id: u64) -> Command {
        let old = self.world.entities.get(&id).and_then(|child| child.parent);
        match (self.dice.rng.u8(..10), old) {
            (0..2, Some(same)) => self.dice.attach(id, same),
            (0..4, _) | (4..8, Some(_)) => Command::Detach { id },
            _ => {
                let parent = self.neighbour(id);
                self.dice.attach(id, parent)
            }
        }
    }

    /// Tags come from few numbers, so that some repeat.
    fn signal(&mut self, id: u64) -> Command {
        let (near, dice) = (self.position(id), &mut self.dice);
        let (tag, radius) = (dice.one_of([0, 1, 2, 3, 4, 5, u64::MAX]), dice.distance());
        if dice.chance(0.7) {
            return Command::Signal { tag, id, radius: Some(radius).filter(|_| dice.rng.bool()) };
        }
        let mut position = dice.position(near);
        if dice.chance(dice.mix.nonsense) {
            position.x = dice.one_of([f32::NAN, -1e30, dice.setup.x.min - radius / 2.0]);
        }
        let z = dice.maybe(dice.mix.rich.z, Dice::z).unwrap_or(0.0);
        Command::SignalAt { tag, position, z, space: dice.space(), radius }
    }

    fn update(&mut self, id: u64) -> Update {
        let same = self.world.entities.get(&id).map_or(Properties::new(), |old| old.properties);
        let (place, dice) = (self.place(id), &mut self.dice);
        let (mut update, rich) = (changed(dice, same), &dice.mix.rich);
        if dice.chance(0.3) {
            update = update.with_place(place);
        }
        if dice.chance(rich.z / 3.0) {
            update = update.with_z(dice.z());
        }
        update.with_jump(dice.chance(rich.jump))
    }
}

fn membership(dice: &mut Dice, id: u64) -> Command {
    let (group, roles) = (dice.group(), dice.roles());
    let only_scouts = Roles::new().with_sees(false).with_seen(false).with_scouts(true);
    match dice.rng.u8(..8) {
        0..3 => Command::Part { id, group },
        3 if roles.scouts => Command::Join { id, group, roles: only_scouts },
        _ => Command::Join { id, group, roles },
    }
}

/// The target is one of few ids, so that follows are also ended again.
fn following(dice: &mut Dice, id: u64) -> Command {
    let target = dice.ids[(id as usize).wrapping_add(dice.rng.usize(..3)) % dice.ids.len()];
    dice.one_of([Command::Follow { id, target }, Command::Unfollow { id, target }])
}

fn door(dice: &mut Dice) -> Command {
    let (space, rooms) = (dice.space(), [dice.room(), dice.room()]);
    dice.one_of([Command::LinkRooms { space, rooms }, Command::UnlinkRooms { space, rooms }])
}

/// Mostly one property, which gets another value, goes back to its default, or is turned on or off.
fn changed(dice: &mut Dice, same: Properties) -> Update {
    let other = match dice.rng.u8(..20) {
        0 => return Update::new(),
        1 => return same.into(),
        2 | 3 => return dice.properties().into(),
        4..8 => Properties::new(),
        8..12 => switched(dice, same),
        _ => dice.properties(),
    };
    dice.rng.choice(differences(&same, &other)).unwrap_or_default()
}

/// With the view, and those of the budgets and of silence that the mix has, turned on or off.
fn switched(dice: &mut Dice, same: Properties) -> Properties {
    let rich = &dice.mix.rich;
    let switch = |old: Option<u32>, rate: f32, new: u32| old.xor((rate > 0.0).then_some(new));
    same.with_view(if same.view == View::None { dice.view() } else { View::None })
        .with_silent(!same.silent && rich.silent > 0.0)
        .with_enter_budget(switch(same.enter_budget, rich.enter_budget, dice.budget()))
        .with_move_budget(switch(same.move_budget, rich.move_budget, dice.budget()))
        .with_bandwidth(switch(same.bandwidth, rich.bandwidth, dice.bandwidth()))
}
