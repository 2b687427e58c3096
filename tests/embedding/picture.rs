//! What a client of the example server knows of the world, from the lines that it was sent alone.

use std::collections::{BTreeMap, BTreeSet};

/// Bots keep to whole numbers, so that the truth needs no floating point.
pub type Point = [i32; 3];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Player {
    pub name: String,
    pub at: Point,
    pub health: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chat {
    pub speaker: u64,
    pub text: String,
}

/// For each player, the value of the latest tick that was heard of.
#[derive(Default)]
struct Latest<T>(BTreeMap<u64, (u64, T)>);

impl<T: Copy> Latest<T> {
    fn hear(&mut self, id: u64, tick: u64, value: T) {
        if self.0.get(&id).is_none_or(|&(known, _)| known < tick) {
            self.0.insert(id, (tick, value));
        }
    }

    fn of(&self, id: u64) -> T {
        self.0[&id].1
    }
}

#[derive(Default)]
pub struct Picture {
    names: BTreeMap<u64, String>,
    positions: Latest<Point>,
    healths: Latest<u8>,
    /// Each with its rider.
    pub horses: BTreeMap<u64, u64>,
    pub ground: BTreeSet<i32>,
    pub chats: Vec<Chat>,
}

impl Picture {
    pub fn players(&self) -> BTreeMap<u64, Player> {
        let player = |(&id, name): (&u64, &String)| {
            let (at, health) = (self.positions.of(id), self.healths.of(id));
            (id, Player { name: name.clone(), at, health })
        };
        self.names.iter().map(player).collect()
    }

    pub fn ids(&self) -> BTreeSet<u64> {
        self.names.keys().chain(self.horses.keys()).copied().collect()
    }

    pub fn take_in(&mut self, tick: u64, line: &str) {
        let words: Vec<_> = line.split(' ').collect();
        let id: u64 = words[1].parse().unwrap();
        match words[0] {
            "appear" => {
                assert_eq!(self.names.insert(id, words[6..].join(" ")), None, "{id} came twice");
                self.positions.hear(id, tick, point(&words[2..]));
                self.healths.hear(id, tick, words[5].parse().unwrap());
            }
            "horse" => assert_eq!(self.horses.insert(id, words[2].parse().unwrap()), None),
            "vanish" => {
                let was_seen =
                    self.names.remove(&id).is_some() || self.horses.remove(&id).is_some();
                assert!(was_seen, "{id} vanished unseen");
            }
            "ground" => assert!(self.ground.insert(id as i32), "cell {id} came twice"),
            "unload" => assert!(self.ground.remove(&(id as i32)), "cell {id} wasn't loaded"),
            "moved" => self.positions.hear(id, tick, point(&words[2..])),
            "health" => self.healths.hear(id, tick, words[2].parse().unwrap()),
            "chat" => {
                assert!(self.names.contains_key(&id), "{id} spoke unseen");
                self.chats.push(Chat { speaker: id, text: words[2..].join(" ") });
            }
            _ => panic!("unknown line: {line}"),
        }
    }
}

pub fn point(words: &[&str]) -> Point {
    [0, 1, 2].map(|axis| words[axis].parse().unwrap())
}
