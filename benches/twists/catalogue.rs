//! Every twist that the hunt tries. A new rule joins with one line.

use crate::plan::{
    Effect::{self, *},
    Turn,
};
use ninegrid::{Batch, Beacon, Distance, Linger, Query, Roles, Tier, Update, View};
use std::hint::black_box;

pub const HILLS: Effect = Lift(|it| it.ground());
pub const BY_SET: Effect = Send(|batch, it| batch.set(it.id, new().with_place(it.place())));
pub const BY_GID: Effect = Send(|batch, it| batch.move_to(it.id, it.grid.gid_at(it.at).unwrap()));
pub const BY_JUMP: Effect = Send(|batch, it| batch.jump_to(it.id, it.place()));

/// A name, and what it does. Most have one effect.
pub struct Twist(pub &'static str, pub &'static [Effect]);

#[rustfmt::skip]
pub const TWISTS: &[Twist] = &[
    Twist("nothing", &[Configure(|config| config)]),
    Twist("cell_margin", &[Configure(|config| config.with_cell_margin(5.0))]),
    Twist("radius_margin", &[Configure(|config| config.with_radius_margin(20.0))]),
    Twist("report_moves", &[Configure(|config| config.with_report_moves(true))]),
    Twist("report_jumps", &[Configure(|config| config.with_report_jumps(true))]),
    Twist("report_watched", &[Configure(|config| config.with_report_watched(true))]),
    Twist("three tiers", &[Configure(|config| config.with_report_moves(true).with_tiers([(20.0, 2), (40.0, 4), (80.0, 8)].map(|(beyond, every)| Tier::new(beyond, every))))]),

    Twist("no view", &[Set(|it| new().with_view(it.either(View::None, View::Cells(0))))]),
    Twist("view of cells", &[Set(|it| new().with_view(View::Cells(it.either(2, 1))))]),
    Twist("tiny radius", &[Set(|it| new().with_view(View::Radius(it.either(1.0, 0.0))))]),
    Twist("radius", &[Set(|it| new().with_view(View::Radius(it.either(60.0, 61.0))))]),
    Twist("wide radius", &[Set(|it| new().with_view(View::Radius(it.either(1_000.0, 1_001.0))).with_limit(100))]),
    Twist("spaces", &[Set(|it| new().with_space(1 + it.kind(4) + it.either(0, 1)))]),
    Twist("own space", &[Set(|it| new().with_space(1 + it.number as u32 + it.either(0, 1 << 24)))]),
    Twist("layers", &[Set(|it| new().with_layers(it.either(4, 8) << it.kind(4)))]),
    Twist("sees", &[Set(|it| new().with_sees(it.either(2, 6)))]),
    Twist("near beacon", &[Set(|it| new().with_beacon(Beacon::Within(it.either(50.0, 51.0))))]),
    Twist("far beacon", &[Set(|it| new().with_beacon(Beacon::Within(it.either(300.0, 301.0))))]),
    Twist("world beacon", &[Set(|it| new().with_beacon(it.either(Some(Beacon::World), None)))]),
    Twist("no beacons", &[Set(|it| new().with_beacons(it.either(false, true)))]),
    Twist("limit", &[Set(|it| new().with_limit(it.either(20, 21)))]),
    Twist("wakes", &[Configure(|config| config.with_report_watched(true)), Set(|it| new().with_wakes(it.either(false, true)))]),
    Twist("no moves", &[Set(|it| new().with_moves(it.either(false, true)))]),
    Twist("range", &[Set(|it| new().with_range(it.either(60.0, 61.0)))]),
    Twist("height", &[HILLS, Set(|it| new().with_height(it.either(5.0, 5.5)))]),
    Twist("audience", &[Set(|it| new().with_audience(it.either(1, 2)))]),
    Twist("own audience", &[Set(|it| new().with_audience(it.among(1) + it.either(0, 1)))]),
    Twist("silent", &[Set(|it| new().with_silent(it.either(true, false)))]),
    Twist("margin", &[Set(|it| new().with_margin(it.either(10.0, 11.0)))]),
    Twist("priority", &[Set(|it| new().with_priority(it.kind(3) as u8 + it.either(1, 2)))]),
    Twist("enter_budget", &[Set(|it| new().with_enter_budget(it.either(2, 3)))]),
    Twist("move_budget", &[Set(|it| new().with_move_budget(it.either(10, 11)))]),
    Twist("tight bandwidth", &[Set(|it| new().with_bandwidth(it.either(300, 320)))]),
    Twist("ample bandwidth", &[Set(|it| new().with_bandwidth(it.either(1 << 20, 1 << 21)))]),
    Twist("enter_cost", &[Set(|it| new().with_enter_cost(it.either(100, 200)))]),
    Twist("terrain", &[Set(|it| new().with_terrain(it.either(2, 3)))]),
    Twist("room", &[Set(|it| new().with_room(room_at(it, 200.0) + it.either(1, 2)))]),
    Twist("size", &[Set(|it| new().with_size(it.either(2.0, 3.0)))]),
    Twist("huge size", &[Set(|it| new().with_size(it.either(200.0, 201.0)))]),
    Twist("linger", &[Set(|it| new().with_linger(it.either(3, 4)))]),
    Twist("linger for good", &[Set(|it| new().with_linger(it.either(Linger::Forever, Linger::Ticks(1_000))))]),

    Twist("remove and add", &[Do(|batch, it| batch.remove(it.id).add(it.id, it.place()))]),
    Twist("refresh", &[Do(|batch, it| batch.refresh(it.id))]),
    Twist("follow", &[Do(|batch, it| it.either::<Link>(Batch::follow, Batch::unfollow)(batch, it.id, it.next()))]),
    Twist("follow one star", &[Do(|batch, it| it.either::<Link>(Batch::follow, Batch::unfollow)(batch, it.id, star(it)))]),
    Twist("hide", &[Do(|batch, it| it.either::<Link>(Batch::hide, Batch::unhide)(batch, it.id, it.neighbour))]),
    Twist("parties", &[Do(|batch, it| join_or_part(batch, it, 5, Roles::new()))]),
    Twist("guilds", &[Do(|batch, it| join_or_part(batch, it, 200, Roles::new()))]),
    Twist("scouts", &[Do(|batch, it| join_or_part(batch, it, 5, Roles::new().with_scouts(true)))]),
    Twist("attach", &[Do(|batch, it| mount(batch, it, Batch::attach))]),
    Twist("attach_carried", &[Do(|batch, it| mount(batch, it, Batch::attach_carried)), Send(move_unless_rider)]),
    Twist("touch", &[Do(|batch, it| batch.touch(it.id, it.either(1, 2)))]),
    Twist("resend", &[Do(|batch, it| batch.resend(it.id, it.neighbour, 1))]),
    Twist("signal", &[Do(|batch, it| batch.signal(1, it.id, None))]),
    Twist("signal in earshot", &[Do(|batch, it| batch.signal(1, it.id, 20.0))]),
    Twist("signal_at", &[Do(|batch, it| batch.signal_at(1, 0, [it.at[0], it.at[1], 0.0], 50.0))]),
    Twist("doors", &[Do(|batch, it| it.either::<Door>(Batch::link_rooms, Batch::unlink_rooms)(batch, 0, [0, 1 + it.number as u32]))]),

    Twist("places by set", &[BY_SET]),
    Twist("places by gid", &[BY_GID]),
    Twist("places by jump_to", &[BY_JUMP]),
    Twist("standing still", &[Send(|batch, _| batch)]),
    Twist("moving twice", &[Send(|batch, it| batch.move_to(it.id, [1.0, 1.0]).move_to(it.id, it.place()))]),
    Twist("fast", &[Walk(|it| it.folded(30.0, it.side()))]),
    Twist("teleporting", &[Walk(|it| it.places[(it.number + 1 + it.age as usize) % it.places.len()])]),
    Twist("dense", &[Walk(|it| it.folded(1.0, it.side() / 2.0))]),
    Twist("crowd", &[Walk(|it| if it.number < it.ids.len() / 10 { it.folded(1.0, 100.0) } else { it.at })]),
    Twist("hills", &[HILLS]),
    Twist("solid hills", &[SOLID, HILLS]),
    Twist("deep in z", &[SOLID, FLOORS]),
    Twist("tower", &[SOLID, FLOORS, Walk(|it| it.folded(1.0, it.side() / 2.0)), Set(|it| new().with_height(it.either(20.0, 21.0)))]),

    Twist("ask cell", &[Ask(|it| Query::cell(it.at))]),
    Twist("ask nine_grid", &[Ask(|it| Query::nine_grid(it.at))]),
    Twist("ask circle", &[Ask(|it| Query::circle(it.at, 30.0))]),
    Twist("ask circle with positions", &[Ask(|it| Query::circle(it.at, 30.0).except(it.id).with_positions())]),
    Twist("ask circle in a room", &[Ask(|it| Query::circle(it.at, 30.0).in_room(0))]),
    Twist("ask circle of one floor", &[FLOORS, Ask(|it| Query::circle(it.at, 100.0).at_z(200.0).min_z(190.0).max_z(210.0))]),
    Twist("ask circle in an empty space", &[Ask(|it| Query::circle(it.at, 1_000.0).in_space(1 << 30))]),
    Twist("ask rect", &[Ask(|it| Query::rect(it.at[0]..it.at[0] + 60.0, it.at[1]..it.at[1] + 60.0))]),
    Twist("ask cone", &[Ask(|it| Query::cone(it.at, 60.0, it.number as f32, 0.5))]),
    Twist("ask capsule", &[Ask(|it| Query::capsule(it.at, it.at.map(|along| along + 300.0), 3.0))]),
    Twist("ask nearest", &[Ask(|it| Query::nearest(it.at, 10))]),
    Twist("ask nearest_within", &[Ask(|it| Query::nearest_within(it.at, 1, 30.0))]),
    Twist("ask nearest on an empty layer", &[Ask(|it| Query::nearest(it.at, 10).on_layers(1 << 31))]),
    Twist("ask nearest from outside", &[Ask(|it| Query::nearest([it.at[0], -50_000.0], 10))]),
    Twist("ask visible_to", &[Ask(|it| Query::visible_to(it.id))]),
    Twist("ask watchers_of", &[Ask(|it| Query::watchers_of(it.id))]),
    Twist("ask get", &[Call(|engine, it| engine.get(it.id).map(|entity| _ = black_box(entity)))]),
    Twist("ask why", &[Call(|engine, it| engine.why(it.id, it.neighbour).map(|why| _ = black_box(why)))]),
];

const SOLID: Effect = Configure(|config| config.with_distance(Distance::Solid));
/// Fifty of them, out of each other's sight.
const FLOORS: Effect = Lift(|it| 200.0 * it.kind(50) as f32 + it.ground());

type Link = fn(&mut Batch, u64, u64) -> &mut Batch;
type Door = fn(&mut Batch, u32, [u32; 2]) -> &mut Batch;

fn new() -> Update {
    Update::new()
}

/// The room that it stands in, if rooms are squares of this width.
pub fn room_at(it: &Turn, width: f32) -> u32 {
    let [column, row] = it.at.map(|along| (along / width) as u32);
    row * (it.side() / width).round() as u32 + column
}

/// The last entity, which itself follows the first.
fn star(it: &Turn) -> u64 {
    it.ids[it.ids.len() - 1..].iter().copied().find(|&star| star != it.id).unwrap_or(it.ids[0])
}

fn join_or_part<'a>(batch: &'a mut Batch, it: &Turn, size: usize, roles: Roles) -> &'a mut Batch {
    match it.either(true, false) {
        true => batch.join(it.id, it.among(size), roles),
        false => batch.part(it.id, it.among(size)),
    }
}

fn is_rider(it: &Turn) -> bool {
    it.number.is_multiple_of(2)
}

/// Every other entity gets on the next, or off it.
fn mount<'a>(batch: &'a mut Batch, it: &Turn, attach: Link) -> &'a mut Batch {
    match (is_rider(it), it.either(true, false)) {
        (false, _) => batch,
        (true, true) => attach(batch, it.id, it.next()),
        (true, false) => batch.detach(it.id),
    }
}

fn move_unless_rider<'a>(batch: &'a mut Batch, it: &Turn) -> &'a mut Batch {
    if is_rider(it) { batch } else { batch.move_to(it.id, it.place()) }
}
