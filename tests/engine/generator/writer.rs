//! Random batches of commands.

use super::{commands::Kind, dice::Dice};
use crate::oracle::World;
use ninegrid::{Command, Position};

/// Writes one batch, and applies it as it goes so that each command can suit the world.
pub struct Writer<'a> {
    pub dice: Dice<'a>,
    pub world: &'a mut World,
    commands: Vec<Command>,
}

/// The engine keeps a group or a family in another way from about this many members.
const LARGE: usize = 32;

impl<'a> Writer<'a> {
    pub fn new(dice: Dice<'a>, world: &'a mut World) -> Self {
        Self { dice, world, commands: Vec::new() }
    }

    pub fn finish(self) -> Vec<Command> {
        self.commands
    }

    pub fn write(&mut self, command: Command) {
        let _ = self.world.apply(command);
        self.commands.push(command);
    }

    /// Commands for nobody, a few, everyone in the usual order, or a jumble.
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
        while self.dice.chance(0.4) {
            self.episode();
        }
        self.upheavals();
    }

    /// Mostly nothing.
    pub fn now_and_then(&mut self) {
        while self.dice.chance(0.2) {
            let id = self.dice.id();
            self.write_for(id);
        }
        let rich = &self.dice.mix.rich;
        for &id in self.dice.ids {
            for (kind, rate) in [(Kind::Touch, rich.touch), (Kind::Resend, rich.resend / 4.0)] {
                if self.dice.chance(rate / 2.0) {
                    self.write_kind(kind, id);
                }
            }
        }
        self.upheavals();
    }

    /// One or two commands of any kind, or none, or an episode.
    pub fn stir(&mut self) {
        match self.dice.rng.u8(..8) {
            0 | 1 => {}
            2 => self.episode(),
            roll => {
                for _ in 0..roll / 3 {
                    let (kind, id) = (self.dice.one_of(Kind::ALL), self.dice.id());
                    self.write_kind(kind, id);
                }
            }
        }
    }

    /// Each logs out, or in, with this chance.
    pub fn turn_over(&mut self, chance: f32) {
        for &id in self.dice.ids {
            if self.dice.chance(chance) {
                match self.world.entities.contains_key(&id) {
                    true => self.write(Command::Remove { id, place: None }),
                    false => self.write_for(id),
                }
            }
        }
    }

    /// Adds all who are missing.
    pub fn populate(&mut self) {
        for &id in self.dice.ids {
            if !self.world.entities.contains_key(&id) {
                self.write_for(id);
            }
        }
    }

    /// Several commands for one entity and its parent, since their order between two ticks matters.
    fn episode(&mut self) {
        let (hero, mix) = (self.dice.id(), self.dice.mix);
        let kinds: Vec<_> = Kind::ALL.into_iter().filter(|kind| kind.rate(mix) > 0.0).collect();
        for _ in 0..self.dice.rng.u8(2..7) {
            let parent = self.world.entities.get(&hero).and_then(|hero| hero.parent);
            let id = parent.filter(|_| self.dice.chance(0.3)).unwrap_or(hero);
            let kind = *self.dice.rng.choice(&kinds).unwrap();
            self.write_kind(kind, id);
        }
    }

    fn upheavals(&mut self) {
        let mix = self.dice.mix;
        if self.dice.chance(mix.stampede) {
            self.stampede();
        }
        if self.dice.chance(mix.large_group) {
            self.resize_group();
        }
        if self.dice.chance(mix.large_family) {
            self.resize_family();
        }
    }

    /// Many go to one exact spot, or scatter.
    fn stampede(&mut self) {
        let (spot, share) = (self.dice.position(None), self.dice.one_of([0.3, 0.6, 1.0]));
        let spot = self.dice.maybe(0.5, |dice| dice.setup.clamped(spot));
        let has_heights = self.dice.chance(self.dice.mix.rich.z);
        for &id in self.dice.ids {
            if self.dice.chance(share) {
                let Position { x, y, .. } = spot.unwrap_or_else(|| self.dice.position(None));
                let z = if has_heights { self.dice.z() } else { 0.0 };
                self.write(Command::Move { id, place: [x, y, z].into() });
            }
        }
    }

    /// Many join a group or leave it at once.
    fn muster(&mut self) {
        let (group, share) = (self.dice.group(), self.dice.one_of([0.3, 0.6, 1.0]));
        let disbands = self.dice.chance(0.25);
        for &id in self.dice.ids {
            if self.dice.chance(share) {
                let join = Command::Join { id, group, roles: self.dice.roles() };
                self.write(if disbands { Command::Part { id, group } } else { join });
            }
        }
    }

    /// A size close to [`LARGE`], or now and then far from it.
    fn critical_size(&mut self) -> usize {
        let close = self.dice.rng.usize(LARGE - 2..=LARGE + 2);
        self.dice.one_of([close, close, close, close, LARGE / 4, LARGE / 2, 3 * LARGE / 2])
    }

    fn shuffled_ids(&mut self) -> Vec<u64> {
        let mut ids: Vec<_> = self.world.entities.keys().copied().collect();
        self.dice.rng.shuffle(&mut ids);
        ids
    }

    /// Brings the number of a group's seen members to a critical size.
    fn resize_group(&mut self) {
        let (group, size) = (self.dice.group(), self.critical_size());
        let ids = self.shuffled_ids();
        let is_seen =
            |id: &u64| self.world.roles.get(&(*id, group)).is_some_and(|roles| roles.seen);
        let (members, others): (Vec<_>, Vec<_>) = ids.into_iter().partition(is_seen);
        for &id in members.iter().skip(size) {
            let unseen = Command::Join { id, group, roles: self.dice.roles().with_seen(false) };
            let command = self.dice.one_of([Command::Part { id, group }, unseen]);
            self.write(command);
        }
        for &id in others.iter().take(size.saturating_sub(members.len())) {
            let roles = self.dice.roles().with_seen(true);
            self.write(Command::Join { id, group, roles });
        }
    }

    /// Brings the family of one of the first two ids to about a critical size.
    fn resize_family(&mut self) {
        let (first, size) = (self.dice.ids[self.dice.rng.usize(..2)], self.critical_size());
        let ids = self.shuffled_ids();
        let root_of = |id: u64| Some(self.world.root(self.world.entities.get(&id)?).id);
        let Some(root) = root_of(first) else { return };
        let (mut members, others): (Vec<_>, Vec<_>) =
            ids.into_iter().partition(|&id| root_of(id) == Some(root));
        for &id in members.iter().skip(size) {
            self.write(Command::Detach { id });
        }
        for &id in others.iter().take(size.saturating_sub(members.len())) {
            let any = *self.dice.rng.choice(&members).unwrap();
            let parent = self.dice.one_of([root, root, any]);
            let attach = self.dice.attach(id, parent);
            self.write(attach);
            members.push(id);
        }
    }

    /// Up to a little past the longest chain, in any order of its links.
    fn chain(&mut self) {
        let mut ids = self.shuffled_ids();
        ids.truncate(self.dice.one_of([3, 4, 16, 19]));
        let mut links: Vec<_> = ids.windows(2).collect();
        self.dice.rng.shuffle(&mut links);
        for link in links {
            let attach = self.dice.attach(link[0], link[1]);
            self.write(attach);
        }
    }

    /// Mostly a small step.
    fn write_for(&mut self, id: u64) {
        let mix = self.dice.mix;
        let kind = Kind::ALL.into_iter().find(|kind| self.dice.chance(kind.rate(mix)));
        self.write_kind(kind.unwrap(), id);
    }

    fn write_kind(&mut self, kind: Kind, id: u64) {
        let command = self.command(kind, id);
        self.write(command);
        // A death cry, perhaps of one that somebody has just stopped seeing.
        if matches!(command, Command::Signal { .. }) && self.dice.chance(0.2) {
            if self.dice.chance(2.0 * self.dice.mix.rich.hide) {
                let hide = Command::Hide { id: self.neighbour(id), target: self.relative(id) };
                self.write(hide);
            }
            self.write(Command::Remove { id, place: None });
        }
    }
}
