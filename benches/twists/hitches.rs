//! Single ticks that meet something rare, against the usual tick.

use crate::{
    Options,
    compare::against,
    harness::{figure, median, quantile},
    plan::{Base, Effect, Effect::*, Plan, Who},
    world::{Ticks, World, player},
};
use ninegrid::{BlockingEngine, Error, Roles};
use std::{io, sync::Barrier, thread, time::Duration};

const USUAL_TICKS: usize = 11;
const LONG_RUN_TICKS: usize = 300;

/// The milliseconds of each of the next ticks.
fn times<E: Ticks>(world: &mut World<E>, ticks: usize) -> Result<Vec<f64>, Error> {
    (0..ticks).map(|_| Ok(world.step()?.ms)).collect()
}

fn cells(usual: f64, hitch: f64, goal: f64) -> String {
    format!("{} | {} | {}", against(hitch / usual, goal), figure(usual), figure(hitch))
}

/// The slower of the tick that meets an effect and the next. Of three such worlds the middle one counts.
fn meeting(plain: &Plan, who: Who, effect: Effect, goal: f64) -> Result<String, Error> {
    let usual = median(&times(&mut World::inline(plain)?, USUAL_TICKS)?);
    let hitch = |_| Ok(quantile(&times(&mut World::inline(&plain.always(who, effect))?, 2)?, 1.0));
    let hitches = (0..3).map(hitch).collect::<Result<Vec<_>, Error>>()?;
    Ok(cells(usual, median(&hitches), goal))
}

/// The slowest tick while another thread makes a call, which is just ahead of the first of them.
fn beside<T: std::marker::Send>(
    plan: &Plan,
    call: fn(&BlockingEngine) -> Result<T, Error>,
) -> Result<String, Error> {
    let mut world = World::with_bands(plan, 2)?;
    let (usual, engine) = (median(&times(&mut world, USUAL_TICKS)?), world.engine.clone());
    world.script.fill(&mut world.batch);
    let ready = Barrier::new(2);
    let ticks = thread::scope(|scope| {
        let caller = scope.spawn(|| (ready.wait(), call(&engine)).1);
        ready.wait();
        thread::sleep(Duration::from_micros(200));
        let mut ticks = vec![world.tick()?.ms];
        while !caller.is_finished() || ticks.len() < 5 {
            ticks.push(world.step()?.ms);
        }
        caller.join().unwrap().map(|_| ticks)
    })?;
    engine.shutdown()?;
    Ok(cells(usual, quantile(&ticks, 1.0), 3.0))
}

/// The same ticks are played twice, and each counts at its quicker, which leaves out the machine's hitches.
fn slowest(plan: &Plan) -> Result<String, Error> {
    let play = || times(&mut World::inline(plan)?, LONG_RUN_TICKS);
    let ticks: Vec<_> = play()?.into_iter().zip(play()?).map(|(a, b)| a.min(b)).collect();
    Ok(cells(median(&ticks), quantile(&ticks, 1.0), 1.5))
}

/// Everyone drifts across the rows, and the border follows. Each of its moves counts with the slower
/// of its tick and the next.
fn moving_border(plan: &Plan) -> Result<String, Error> {
    let drift = Walk(|it| [it.at[0], it.at[1] / 2.0 + it.side() * it.age as f32 / 1_000.0]);
    let mut world = World::with_bands(&plan.always(Who::All, drift), 2)?;
    times(&mut world, USUAL_TICKS)?;
    let (mut ticks, mut borders) = (Vec::new(), Vec::new());
    for _ in 0..LONG_RUN_TICKS {
        borders.push(world.engine.stats()?.bands[0].rows.end);
        ticks.push(world.step()?.ms);
    }
    world.engine.shutdown()?;
    let moves = borders.windows(2).zip(ticks.windows(2)).filter(|(rows, _)| rows[0] != rows[1]);
    let hitches: Vec<_> = moves.map(|(_, ticks)| ticks[0].max(ticks[1])).collect();
    Ok(match hitches.len() {
        0 => "the border never moved".into(),
        count => format!("{} (median of {count})", cells(median(&ticks), median(&hitches), 2.0)),
    })
}

pub fn run(options: &Options) {
    println!(
        "| The tick that meets | Ratio | Goal | Usual, ms | Its own, ms |\n|---|--:|--:|--:|--:|"
    );
    let [nine, game] = &Base::BOTH.map(|base| base.with_entities(options.scaled(100_000)));
    for (command, effect) in [
        ("join", Do(|batch, it| batch.join(it.id, 1, Roles::new()))),
        ("hide", Do(|batch, it| batch.hide(it.id, it.neighbour))),
        ("attach", Do(|batch, it| batch.attach(it.id, it.neighbour))),
    ] {
        let name = format!("nine-grid: the first {command}");
        options.print(&name, || meeting(nine, Who::One, effect, 3.0));
    }
    let log_in = Do(|batch, it| match it.age {
        0 => batch.add_with(it.number as u64, [150.0, 150.0], player()),
        _ => batch,
    });
    options.print("game: as many players again log in on one spot", || {
        meeting(game, Who::Players, log_in, 40.0)
    });
    let teleport = Walk(|it| it.folded(1.0, 20.0));
    options.print("game: all players teleport into a square of 20", || {
        meeting(game, Who::Players, teleport, 40.0)
    });
    for base in Base::BOTH {
        let [plan, large] = &[100_000, 1_000_000].map(|it| base.with_entities(options.scaled(it)));
        let name = |what| format!("{}: {what}", base.name());
        options.print(&name("a snapshot, at ten times the size"), || {
            beside(large, BlockingEngine::snapshot)
        });
        options.print(&name("a record, at ten times the size"), || {
            beside(large, |engine| engine.record(io::sink(), u64::MAX))
        });
        options.print(&name("a picture"), || beside(plan, BlockingEngine::picture));
        options.print(&name("the slowest of 300"), || slowest(plan));
        options.print(&name("a border on the move"), || moving_border(plan));
    }
}
