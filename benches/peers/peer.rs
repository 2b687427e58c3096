//! Plays scenes on any contestant, and keeps a digest of each step to check them against each other.

use crate::harness::{
    Host, Player, millis,
    scene::{Command, Scene, mix},
};
use std::{hint::black_box, time::Instant};

/// `(watcher, target)` pairs found by one thread.
#[derive(Clone, Default)]
pub struct Events {
    pub enters: Vec<(u64, u64)>,
    pub leaves: Vec<(u64, u64)>,
}

pub trait Peer {
    fn tick(&mut self, commands: &[Command], events: &mut [Events]);
}

/// Enters less leaves, so that a peer that reports after each command agrees with a net tick.
fn digest(
    enters: impl Iterator<Item = (u64, u64)>,
    leaves: impl Iterator<Item = (u64, u64)>,
) -> u64 {
    let add = |sum: u64, (watcher, target)| sum.wrapping_add(mix(mix(watcher) ^ target));
    enters.fold(0, add).wrapping_sub(leaves.fold(0, add))
}

pub struct Ours {
    pub host: Host,
    /// From step 1.
    pub digests: Vec<u64>,
    pub last_events: usize,
}

impl Player for Ours {
    fn step(&mut self) -> f64 {
        let (took, tick) = self.host.play();
        let enters = tick
            .changes()
            .flat_map(|change| change.entered().iter().map(move |&id| (change.watcher(), id)));
        let leaves = tick
            .changes()
            .flat_map(|change| change.left().iter().map(move |&id| (change.watcher(), id)));
        self.digests.push(digest(enters, leaves));
        self.last_events = (tick.enters() + tick.leaves()) as usize;
        took
    }
}

pub struct Theirs {
    peer: Box<dyn Peer>,
    scene: Scene,
    events: Vec<Events>,
    pub digests: Vec<u64>,
}

impl Theirs {
    pub fn new(mut peer: Box<dyn Peer>, scene: Scene) -> Self {
        let mut events = vec![Events::default(); rayon::current_num_threads()];
        peer.tick(&scene.commands(0), &mut events);
        Self { peer, scene, events, digests: Vec::new() }
    }
}

impl Player for Theirs {
    fn step(&mut self) -> f64 {
        let commands = self.scene.commands(self.digests.len() as u64 + 1);
        for part in &mut self.events {
            part.enters.clear();
            part.leaves.clear();
        }
        let started = Instant::now();
        self.peer.tick(&commands, &mut self.events);
        let enters = || self.events.iter().flat_map(|part| part.enters.iter().copied());
        let leaves = || self.events.iter().flat_map(|part| part.leaves.iter().copied());
        black_box(
            enters()
                .chain(leaves())
                .fold(0u64, |sum, (watcher, target)| sum.wrapping_add(watcher ^ target)),
        );
        let took = millis(started);
        self.digests.push(digest(enters(), leaves()));
        took
    }
}

/// Only copies: a step's commands in, and as many ids out as there are events, which are then read.
pub struct Floor {
    scene: Scene,
    commands: Vec<Command>,
    ids: [Vec<u64>; 2],
}

impl Floor {
    pub fn new(scene: Scene, events: usize) -> Self {
        Self { scene, commands: Vec::new(), ids: [(0..events as u64).collect(), vec![1; events]] }
    }
}

impl Player for Floor {
    fn step(&mut self) -> f64 {
        let (commands, [from, to]) = (self.scene.commands(1), &mut self.ids);
        let started = Instant::now();
        self.commands.clone_from(&commands);
        to.copy_from_slice(from);
        black_box((
            &self.commands,
            black_box(to).iter().fold(0u64, |sum, id| sum.wrapping_add(*id)),
        ));
        millis(started)
    }
}
