//! Time and memory at the edge of what the default limits allow, and past it.

use crate::{
    Options,
    harness::{figure, millis},
    heap,
    plan::Base,
    world::{Ticks, World, events},
};
use ninegrid::{
    Batch, Beacon, BlockingEngine, Config, Error, Grid, Properties, Query, Roles, View,
};
use std::time::Instant;

/// Makes a call that gives a count, and describes it in three cells. A refusal is no failure.
fn attempt(call: impl FnOnce() -> Result<u64, Error>) -> Result<String, Error> {
    let started = Instant::now();
    let ((result, ms), peak) = heap::with_peak(|| (call(), millis(started)));
    let outcome = match result {
        Ok(count) => format!("gave {count}"),
        Err(Error::TooManyEvents { .. }) => "refused for events".into(),
        Err(Error::TooManyPairs { .. }) => "refused for pairs".into(),
        Err(Error::AnswerTooLarge { .. }) => "refused for its answer".into(),
        Err(error) => return Err(error),
    };
    Ok(format!("{outcome} | {} | {peak:.0}", figure(ms)))
}

fn attempt_tick(engine: &mut BlockingEngine, batch: &mut Batch) -> Result<String, Error> {
    attempt(|| {
        let tick = Ticks::tick(engine, batch)?;
        assert!(tick.rejected().is_empty(), "{:?}", tick.rejected()[0]);
        Ok(events(&tick))
    })
}

/// Tries a tick of `first`, and then one of `then`, which undoes it.
fn there_and_back(
    mut engine: BlockingEngine,
    [mut first, mut then]: [Batch; 2],
) -> Result<String, Error> {
    let cells = [attempt_tick(&mut engine, &mut first)?, attempt_tick(&mut engine, &mut then)?];
    engine.shutdown()?;
    Ok(cells.join(" | "))
}

fn empty_engine(bands: usize) -> Result<BlockingEngine, Error> {
    BlockingEngine::start(
        Config::new(Grid::new(0.0..8_000.0, 80, 0.0..8_000.0, 80)?).with_bands(bands),
    )
}

/// A place in one cell.
fn spot(id: u64) -> [f32; 2] {
    [id % 97, id / 97 % 97].map(|along| 4_001.0 + along as f32)
}

fn join(entities: usize) -> Result<String, Error> {
    let world = World::with_bands(&Base::NineGrid.with_entities(entities), 2)?;
    let (id, [mut join, mut part]) = (world.script.ids()[0], [Batch::new(), Batch::new()]);
    join.join(id, 1, Roles::new());
    part.part(id, 1);
    there_and_back(world.engine, [join, part])
}

fn crowd(count: usize, properties: Properties, bands: usize) -> Result<String, Error> {
    let [mut come, mut go] = [Batch::new(), Batch::new()];
    for id in 0..count as u64 {
        come.add_with(id, spot(id), properties);
        go.remove(id);
    }
    there_and_back(empty_engine(bands)?, [come, go])
}

/// Each watcher keeps the nearest 100 of a crowd in a square. Then one that all keep goes, and then another.
fn limited_crowd(count: usize, side: f32, sees: u32, has_beacon: bool) -> Result<String, Error> {
    let grid = Grid::new(0.0..8_000.0, 80, 0.0..8_000.0, 80)?;
    let engine = BlockingEngine::start(Config::new(grid).with_radius_margin(5.0))?;
    let player = Properties::new().with_view(View::Radius(100.0)).with_limit(100);
    let [mut come, mut first, mut second] = [(); 3].map(|()| Batch::new());
    for id in 0..count as u64 {
        let at = spot(id).map(|along| 4_001.0 + (along - 4_001.0) * side / 97.0);
        come.add_with(id, at, player.with_layers(1).with_sees(sees));
    }
    if has_beacon {
        come.add_with(count as u64, [0.0, 0.0], Properties::new().with_beacon(Beacon::World));
    }
    engine.tick(&mut come)?;
    first.remove(0);
    second.remove(1);
    there_and_back(engine, [first, second])
}

/// The parent is the only watcher.
fn children(count: usize, attach: fn(&mut Batch, u64, u64) -> &mut Batch) -> Result<String, Error> {
    let (engine, [mut add, mut on, mut off]) = (empty_engine(2)?, [(); 3].map(|()| Batch::new()));
    add.add(0, spot(0));
    for id in 1..=count as u64 {
        add.add_with(id, spot(id), Properties::new().with_view(View::None));
        attach(&mut on, id, 0);
        off.detach(id);
    }
    engine.tick(&mut add)?;
    there_and_back(engine, [on, off])
}

/// Each query finds 3% of the world.
fn answers(entities: usize) -> Result<String, Error> {
    let World { engine, .. } = World::with_bands(&Base::Game.with_entities(entities), 2)?;
    let side = engine.grid().bounds().x.end;
    let circle = |n| {
        Query::circle([side / 2.0, side * (0.25 + 0.5 * n as f32 / entities as f32)], side / 10.0)
    };
    let ask = |count| {
        let answers = engine.query_batch((0..count).map(circle))?;
        Ok(answers.iter().flatten().map(|ids| ids.len() as u64).sum())
    };
    let cells = [attempt(|| ask(entities))?, attempt(|| ask(1))?];
    engine.shutdown()?;
    Ok(cells.join(" | "))
}

pub fn run(options: &Options) {
    println!(
        "A call, and the one that undoes it or recovers: their events or ids, their time, and the"
    );
    println!("peak rise of the heap. A refusal should take under 1,000 MB, and nothing 6,000.\n");
    println!("| Case | Outcome | ms | MB | Then | ms | MB |\n|---|---|--:|--:|---|--:|--:|");
    let [million, many, too_many, crowded] =
        [1_000_000, 100_000, 30_000, 12_000].map(|it| options.scaled(it));
    options.print(&format!("one join among {million}"), || join(million));
    for (view_name, view) in crate::harness::VIEWS {
        let plain = Properties::new().with_view(view);
        for (count, kind, properties, bands) in [
            (too_many, "plain", plain, 2),
            (too_many, "plain", plain, 32),
            (crowded, "budgeted", plain.with_enter_budget(10), 2),
            (crowded, "silent", plain.with_silent(true), 2),
        ] {
            let name = format!("a crowd of {count} in a cell: {kind}, {view_name}, {bands} bands");
            options.print(&name, || crowd(count, properties, bands));
        }
    }
    for (name, side, sees, has_beacon) in [
        ("on one spot", 0.0, 1, false),
        ("on one spot, with a world beacon", 0.0, 1, true),
        ("on one spot, who see nobody", 0.0, 2, false),
        ("in a square of 4", 4.0, 1, false),
    ] {
        let name = format!("one leaves {crowded} with limits and a margin, {name}");
        options.print(&name, || limited_crowd(crowded, side, sees, has_beacon));
    }
    options.print(&format!("{many} children of one parent"), || children(many, Batch::attach));
    options.print(&format!("{many} carried children"), || children(many, Batch::attach_carried));
    options.print(&format!("{many} wide circles"), || answers(many));
}
