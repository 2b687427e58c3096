//! Moves everyone in `open`, then asks for everyone's nine-grid and reads every id.

use crate::{
    harness::{self, Host, Player, figure, millis, paired, scene::Command},
    zinx::Zinx,
};
use ninegrid::{Query, View};
use rayon::prelude::*;
use std::time::Instant;

fn destination(command: &Command) -> [f32; 2] {
    match *command {
        Command::Move { to, .. } => to,
        _ => unreachable!("`open` only moves"),
    }
}

struct Ours {
    host: Host,
    sums: Vec<u64>,
}

impl Player for Ours {
    fn step(&mut self) -> f64 {
        let commands = self.host.scene.commands(self.sums.len() as u64 + 1);
        let started = Instant::now();
        self.host.fill(&commands);
        self.host.engine.apply(&mut self.host.batch).unwrap();
        let answers = self
            .host
            .engine
            .query_batch(commands.iter().map(destination).map(Query::nine_grid))
            .unwrap();
        self.sums.push(
            answers.iter().fold(0, |sum, ids| ids.unwrap().iter().fold(sum, u64::wrapping_add)),
        );
        millis(started)
    }
}

struct Theirs {
    zinx: Zinx,
    on_every_core: bool,
    sums: Vec<u64>,
}

impl Player for Theirs {
    fn step(&mut self) -> f64 {
        let commands = harness::scene("open").commands(self.sums.len() as u64 + 1);
        let started = Instant::now();
        commands.iter().for_each(|&command| self.zinx.apply(command, None));
        let read = |command| {
            self.zinx.ids_around(destination(command)).into_iter().fold(0, u64::wrapping_add)
        };
        let sum = match self.on_every_core {
            true => commands.par_iter().map(read).reduce(|| 0, u64::wrapping_add),
            false => commands.iter().map(read).fold(0, u64::wrapping_add),
        };
        self.sums.push(sum);
        millis(started)
    }
}

pub fn compare() {
    println!(
        "\n| Everyone's nine-grid | ninegrid, ms | Zinx's design, ms | Ratio |\n|---|--:|--:|--:|"
    );
    let scene = harness::scene("open");
    for (name, on_every_core) in [("Zinx on one thread", false), ("Zinx on every core", true)] {
        let mut ours = Ours {
            host: Host::new(scene, View::Cells(1), harness::config(scene)),
            sums: Vec::new(),
        };
        let mut theirs = Theirs { zinx: Zinx::new(scene.side), on_every_core, sums: Vec::new() };
        scene.commands(0).into_iter().for_each(|command| theirs.zinx.apply(command, None));
        let times = paired(9, &mut ours, &mut theirs);
        assert!(
            ours.sums.iter().zip(&theirs.sums).all(|(ours, theirs)| ours == theirs),
            "the answers differ"
        );
        println!(
            "| {name} | {} | {} | {} |",
            figure(times.first_ms),
            figure(times.second_ms),
            figure(times.ratio)
        );
    }
}
