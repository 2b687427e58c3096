//! A plain game loop with no async: a player walks down a road, past monsters that sleep while
//! nobody sees them.
//!
//! ```sh
//! cargo run --example game_loop
//! ```

use ninegrid::{Batch, BlockingEngine, Config, Error, Grid, Properties, View};
use std::{
    thread,
    time::{Duration, Instant},
};

const PLAYER: u64 = 1;
const FRAME: Duration = Duration::from_millis(50);

fn main() -> Result<(), Error> {
    let grid = Grid::new(0.0..1000.0, 10, 0.0..1000.0, 10)?;
    let engine = BlockingEngine::start(Config::new(grid).with_report_watched(true))?;

    // One batch serves every frame: a tick empties it and keeps its memory.
    let mut batch = Batch::new();
    batch.add_with(PLAYER, [0.0, 500.0], Properties::new().with_view(View::Radius(80.0)));
    for (monster, x) in [(101, 200.0), (102, 300.0), (103, 700.0)] {
        batch.add_with(monster, [x, 520.0], Properties::new().with_view(View::None));
    }

    let start = Instant::now();
    for frame in 1..=20 {
        batch.move_to(PLAYER, [40.0 * frame as f32, 500.0]);

        let tick = engine.tick(&mut batch)?;
        for rejected in tick.rejected() {
            eprintln!("frame {frame}: {rejected}");
        }
        for change in tick.changes() {
            for target in change.left() {
                println!("frame {frame}: {} no longer sees {target}", change.watcher());
            }
            for target in change.entered() {
                println!("frame {frame}: {} sees {target}", change.watcher());
            }
        }
        for monster in tick.unwatched() {
            println!("frame {frame}: {monster} falls asleep");
        }
        for monster in tick.watched() {
            println!("frame {frame}: {monster} wakes");
        }

        thread::sleep((FRAME * frame).saturating_sub(start.elapsed()));
    }
    engine.shutdown()
}
