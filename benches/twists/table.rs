//! The twists that have a goal of their own.

use crate::{
    Options,
    catalogue::{self, BY_GID, BY_JUMP, BY_SET, HILLS},
    compare::{Comparison, Effort, Round, against},
    harness::figure,
    heap,
    plan::{Base, Effect::*, PLAYERS, Plan, Turn, Who::*},
    world::World,
};
use ninegrid::{Batch, Beacon, Error, Linger, Properties, Query, Roles, Update, View};

const EFFORT: Effort = Effort { warm_up_ticks: 4, most_rounds: 31, seconds: 1.0 };
/// The town has this many rooms a side.
const TOWN: u32 = 45;
const SCENERY: u64 = 10_000;

struct Row {
    name: &'static str,
    goal: f64,
    base: Plan,
    twisted: Plan,
    ratio: fn(&Round) -> f64,
}

fn row(name: &'static str, goal: f64, base: &Plan, twisted: Plan) -> Row {
    Row { name, goal, base: base.clone(), twisted, ratio: Round::time }
}

impl Row {
    fn by(self, ratio: fn(&Round) -> f64) -> Self {
        Self { ratio, ..self }
    }

    fn measure(&self) -> Result<String, Error> {
        let (mut base, mut twisted) = (World::inline(&self.base)?, World::inline(&self.twisted)?);
        let found = Comparison::of(&mut base, &mut twisted, EFFORT)?;
        let columns: [fn(&Round) -> f64; 3] = [|it| it.base.ms, |it| it.twisted.ms, Round::work];
        let figures = columns.map(|column| figure(found.median(column))).join(" | ");
        Ok(format!(
            "{} | {figures}{}",
            against(found.median(self.ratio), self.goal),
            found.remark()
        ))
    }
}

#[rustfmt::skip]
fn rows(options: &Options) -> Vec<Row> {
    let [nine, game] = &Base::BOTH.map(|base| base.with_entities(options.scaled(100_000)));
    let aggro = &game.once(Monsters, Set(|_| radius(30.0)));
    let asked = &game.always(First(1_000), Ask(|it| Query::watchers_of(it.id)));
    let circles = &game.always(First(1_000), Ask(|it| Query::circle(it.at, 100.0).on_layers(PLAYERS)));
    let guilds = &game.moving(First(100)).once(Players, Do(|batch, it| batch.join(it.id, it.among(5_000), Roles::new())));
    let budgets = |plan: &Plan| plan.always(Players, Set(|it| Update::new().with_move_budget(it.either(20, 21))));
    let swords = &game.once(Players, Do(|batch, it| batch.add_with(sword(it), it.at, unseeing())));
    let moved_swords = &swords.once(Players, Do(|batch, it| batch.attach(sword(it), it.id))).always(Players, Do(|batch, it| batch.move_to(sword(it), it.at)));
    let touch = Do(|batch, it| batch.touch(it.id, 1));
    let town = game.once(One, Do(build_town)).always(One, Do(move_doors)).always(All, Do(change_rooms));
    let village = Base::Game.with_entities(options.scaled(10_000));
    let fleeting = village.once(One, Do(|batch, it| add_scenery(batch, it, Linger::Ticks(0)))).always(One, Do(show_scenery));
    let lasting = village.once(One, Do(|batch, it| add_scenery(batch, it, Linger::Forever)));
    vec![
        row("game: every move has a z", 1.3, game, game.always(All, HILLS)),
        row("nine-grid: every move has a z", 1.5, nine, nine.always(All, HILLS)),
        row("game: places come by set", 2.0, game, game.always(All, BY_SET)),
        row("game: places come by gid", 2.0, game, game.always(All, BY_GID)),
        row("game: places come by jump_to", 2.0, game, game.always(All, BY_JUMP)),
        row("nine-grid: one trap of radius 3", 2.0, nine, nine.once(One, Set(|_| radius(3.0)))),
        row("nine-grid: one spectator of radius 0", 2.0, nine, nine.once(One, Set(|_| radius(0.0)))),
        row("nine-grid: one entity is in a group", 2.0, nine, nine.once(One, Do(|batch, it| batch.join(it.id, 1, Roles::new())))),
        row("game: aggro views of 1, against 30", 2.0, aggro, game.once(Monsters, Set(|_| radius(1.0)))),
        row("game: monsters have a range", 2.0, game, game.once(Monsters, Set(|_| Update::new().with_range(60.0)))),
        row("game: move_budget is set in every tick", 2.0, game, game.always(Players, Set(|it| Update::new().with_move_budget(it.either(100, 101))))),
        row("game: a move_budget that binds is set in every tick", 2.0, game, budgets(game)),
        row("game, 1,000 watchers_of: one view of 1,000", 2.0, asked, asked.once(One, Set(|_| radius(1_000.0)))),
        row("game, 1,000 watchers_of: one view of 1,000 in another space", 2.0, asked, asked.once(One, Set(|_| radius(1_000.0).with_space(1)))),
        row("game, guilds of 500, 100 move: all members mounted", 3.0, guilds, guilds.once(Players, Do(|batch, it| batch.attach(it.id, it.next())))),
        row("game, guilds of 500, 100 move: move_budget is set in every tick, against no guilds", 3.0, &budgets(&game.moving(First(100))), budgets(guilds)),
        row("nine-grid: none moves, and one is touched", 0.15, nine, nine.moving(First(0)).always(One, touch)),
        row("game: only 100 move", 0.15, game, game.moving(First(100))),
        row("game: carried children, against those that the host moves", 1.0, moved_swords, swords.once(Players, Do(|batch, it| batch.attach_carried(sword(it), it.id)))),
        row("game: a told touch when none move, against a told move", 2.0, game, game.moving(First(0)).always(All, touch)).by(for_each_event),
        row("game: a told touch when all move, against a told move", 2.0, game, game.always(All, touch)).by(for_each_added_event),
        row("game: a bandwidth that isn't reached", 1.15, game, game.once(Players, Set(|_| Update::new().with_bandwidth(1 << 20)))),
        row("game: watchers_of against circles, for each id found", 2.0, circles, asked.clone()).by(for_each_answer),
        row("game: a town of rooms", 1.5, game, town),
        // It should slow only those near it, which is lost in the noise of a tenth.
        row("game: one body of size 500", 1.1, game, game.once(One, Set(|_| Update::new().with_size(500.0)))),
        row("game of a tenth the size: 10,000 linger for good for each player", 1.1, &fleeting, lasting.always(One, Do(show_scenery))),
        // In both of these worlds pairs begin to linger as the players walk, so it is the cost of keeping them.
        row("game of a tenth the size: 10,000 linger for good, against only those that it has passed", 1.1, &lasting, lasting.always(One, Do(show_scenery))),
    ]
}

fn for_each_event(round: &Round) -> f64 {
    round.time() * round.base.events as f64 / round.twisted.events as f64
}

fn for_each_added_event(Round { base, twisted }: &Round) -> f64 {
    (twisted.ms / base.ms - 1.0) / (twisted.events as f64 / base.events as f64 - 1.0)
}

fn for_each_answer(Round { base, twisted }: &Round) -> f64 {
    twisted.asking_ms / base.asking_ms * base.answers as f64 / twisted.answers as f64
}

fn radius(radius: f32) -> Update {
    Update::new().with_view(View::Radius(radius))
}

fn unseeing() -> Properties {
    Properties::new().with_view(View::None)
}

/// The scenes' ids are hashes, so small numbers are free.
fn sword(owner: &Turn) -> u64 {
    owner.number as u64
}

/// Each room is linked to the eight around it and to two more, which makes about 10,000 links.
fn build_town<'a>(batch: &'a mut Batch, _: &Turn) -> &'a mut Batch {
    for room in 0..TOWN * TOWN {
        for further in [1, 2, TOWN - 1, TOWN, TOWN + 1] {
            batch.link_rooms(0, [room, room + further]);
        }
    }
    batch
}

/// Ten doors shut, and the ten that shut last open.
fn move_doors<'a>(batch: &'a mut Batch, it: &Turn) -> &'a mut Batch {
    for door in 0..10 {
        let rooms = |age: u32| [0, 1].map(|side| (door * 199 + age) % (TOWN * TOWN) + side);
        batch.link_rooms(0, rooms(it.age)).unlink_rooms(0, rooms(it.age + 1));
    }
    batch
}

/// Everyone starts in the room where it stands, and then one in fifty goes next door or back.
fn change_rooms<'a>(batch: &'a mut Batch, it: &Turn) -> &'a mut Batch {
    let turns = it.age + it.number as u32 % 50;
    match it.age == 0 || turns.is_multiple_of(50) {
        true => {
            let room = catalogue::room_at(it, it.side() / TOWN as f32) + turns / 50 % 2;
            batch.set(it.id, Update::new().with_room(room))
        }
        false => batch,
    }
}

/// Adds still targets all over the map.
fn add_scenery<'a>(batch: &'a mut Batch, it: &Turn, linger: Linger) -> &'a mut Batch {
    for id in 0..SCENERY {
        let at = [id % 100, id / 100].map(|along| along as f32 * it.side() / 100.0);
        batch.add_with(id, at, unseeing().with_linger(linger));
    }
    batch
}

/// Every player sees all the scenery for one tick.
fn show_scenery<'a>(batch: &'a mut Batch, it: &Turn) -> &'a mut Batch {
    for id in (0..SCENERY).take_while(|_| it.age < 2) {
        batch.set(id, Update::new().with_beacon((it.age == 0).then_some(Beacon::World)));
    }
    batch
}

fn peak_megabytes(plan: &Plan) -> Result<f64, Error> {
    let (played, peak) = heap::with_peak(|| {
        let mut world = World::with_bands(plan, 32)?;
        (0..20).try_for_each(|_| world.step().map(drop))?;
        world.engine.shutdown()
    });
    played.map(|()| peak)
}

fn audiences(options: &Options) -> Result<String, Error> {
    let game = Base::Game.with_entities(options.scaled(100_000));
    let own = game.once(Monsters, Set(|it| Update::new().with_audience(it.among(1))));
    let (base, twisted) = (peak_megabytes(&game)?, peak_megabytes(&own)?);
    Ok(format!("{} | {base:.0} MB | {twisted:.0} MB |", against(twisted / base, 1.5)))
}

pub fn run(options: &Options) {
    println!("The median of an inline engine's time a tick, over that of the base world.\n");
    println!("| Twist | Ratio | Goal | Base, ms | Twisted, ms | Work |\n|---|--:|--:|--:|--:|--:|");
    for row in rows(options) {
        options.print(row.name, || row.measure());
    }
    options
        .print("game, peak heap at 32 bands: an audience for each monster", || audiences(options));
}
