//! The figures and words of `why`. Its choice of rule is tested on random worlds.

use crate::support::config;
use ninegrid::{Batch, Beacon, Because, InlineEngine, Properties, Roles, Update, View};

const NPC: Properties = {
    let mut npc = Properties::new();
    npc.view = View::None;
    npc
};

fn radius(radius: f32) -> Properties {
    Properties::new().with_view(View::Radius(radius))
}

#[track_caller]
fn assert_says(engine: &InlineEngine, [watcher, target]: [u64; 2], expected: &str) {
    let why = engine.why(watcher, target).unwrap();
    let mut said = format!("{}: {why}", why.because);
    said.extend(why.bound.map(|bound| format!("; bound {bound}")));
    said.extend(why.entity.map(|entity| format!("; entity {entity}")));
    said.extend(why.group.map(|group| format!("; group {group}")));
    assert_eq!(said, expected);
}

#[test]
fn each_way_to_be_seen_has_its_figures() {
    let (mut engine, mut batch) = (InlineEngine::start(config()).unwrap(), Batch::new());
    let far = [900.0, 0.0];
    batch.add_with(1, [0.0, 0.0], radius(50.0)).join(1, 70, Roles::new());
    batch.add_with(2, far, NPC).follow(1, 2);
    batch.add_with(3, far, NPC).join(3, 70, Roles::new());
    batch.add_with(4, [300.0, 0.0], NPC.with_beacon(Beacon::Within(400.0)));
    batch.add_with(5, far, NPC.with_beacon(Beacon::World));
    batch.add_with(6, [10.0, 10.0], NPC);
    batch.add(7, [500.0, 500.0]).join(7, 70, Roles::new().with_scouts(true));
    batch.add_with(8, [600.0, 500.0], NPC);
    batch.add_with(9, far, NPC).attach(9, 6);
    batch.add_with(10, far, NPC).attach(2, 10);
    batch.add_with(11, far, NPC).attach(1, 11);
    engine.tick(&mut batch).unwrap();
    for (pair, expected) in [
        ([1, 2], "follow: 1 follows 2"),
        ([1, 3], "group: 3 is seen in group 70, in which 1 sees; group 70"),
        ([1, 4], "beacon: 4 is 300 away, and its beacon reaches 400; bound 400"),
        ([1, 5], "beacon: 5 is a beacon for the whole world"),
        ([1, 6], "view: 6 is 14.14 away, and 1's view reaches 50; bound 50"),
        ([7, 8], "view: 8 is 1 cell away, and 7's view reaches 1"),
        ([1, 8], "scout: 7 sees 8 and scouts in group 70, in which 1 sees; entity 7; group 70"),
        ([1, 9], "family: 9 is attached to 6, which 1 sees; entity 6"),
        ([1, 10], "family: 10 is an ancestor of 2, which 1 sees; entity 2"),
        ([1, 11], "family: 11 is an ancestor of 1 itself; entity 1"),
    ] {
        assert_says(&engine, pair, expected);
    }
}

#[test]
fn each_way_not_to_be_has_its_figures() {
    let (mut engine, mut batch) = (InlineEngine::start(config()).unwrap(), Batch::new());
    let near = [10.0, 0.0];
    batch.add_with(1, [0.0, 0.0], radius(50.0).with_sees(3).with_height(5.0));
    batch.add_with(2, near, NPC).hide(1, 2);
    batch.add_with(3, near, NPC).attach(3, 2);
    batch.add_with(4, near, NPC.with_audience(70));
    batch.add_with(5, [50.001, 0.0], NPC);
    batch.add_with(6, near, NPC).attach(6, 5);
    batch.add_with(7, near, NPC.with_layers(4)).attach(7, 1);
    batch.add_with(8, near, NPC.with_space(9));
    batch.add_with(9, near, NPC.with_layers(16));
    batch.add_with(10, near, NPC.with_range(8.0));
    batch.add_with(11, [10.0, 0.0, -7.5], NPC);
    batch.add_with(12, [900.0, 900.0], Properties::new().with_silent(true));
    batch.add_with(13, [900.0, 900.0], Properties::new().with_enter_budget(0));
    engine.tick(&mut batch).unwrap();
    engine.tick(&mut batch).unwrap();
    for (pair, expected) in [
        ([1, 1], "self: nobody sees itself"),
        ([2, 1], "no_view: 2 has no view"),
        ([12, 13], "silent: 12 is silent, so it is told nothing"),
        (
            [13, 12],
            "budget: 12 has been in sight since tick 1, and is one of 1 waiting for 13's enter_budget of 0",
        ),
        ([1, 2], "hidden: 2 is hidden from 1; entity 2"),
        ([1, 3], "hidden: 3 is attached under 2, which is hidden from 1; entity 2"),
        ([1, 4], "audience: 4's audience is group 70, in which 1 doesn't see; group 70"),
        ([1, 6], "attached: 6 is attached to 5, which 1 doesn't see; entity 5"),
        (
            [1, 7],
            "attached: 7 is attached to 1, but 7 is on the layers 0x4, and 1 sees 0x3; entity 1",
        ),
        ([1, 8], "space: 8 is in space 9, and 1 in space 0"),
        ([1, 9], "layers: 9 is on the layers 0x10, and 1 sees 0x3"),
        ([1, 5], "distance: 5 is 50.001 away, and 1's view reaches 50; bound 50"),
        ([13, 1], "distance: 1 is 9 cells away, and 13's view reaches 1"),
        ([1, 10], "range: 10 is 10 away, and its range reaches 8; bound 8"),
        ([1, 11], "height: 11 is 7.5 below 1, whose height reaches 5; bound 5"),
    ] {
        assert_says(&engine, pair, expected);
    }
}

#[test]
fn a_limit_says_what_outranked_the_target() {
    let mut engine = InlineEngine::start(config().with_radius_margin(5.0)).unwrap();
    let mut batch = Batch::new();
    batch.add_with(1, [0.0, 0.0], radius(50.0).with_limit(1));
    batch.add_with(2, [20.0, 0.0], NPC).add_with(3, [0.0, 20.0], NPC);
    for (change, expected) in [
        (None, "3 is 20 away, and the last of the 1 kept, 2, is 20 away and has the lower id"),
        (
            Some((3, Update::new().with_place([0.0, 18.0]))),
            "3 is 18 away, and the last of the 1 kept, 2, is 20 away less the margin of 5",
        ),
        (
            Some((3, Update::new().with_place([0.0, 30.0]))),
            "3 is 30 away, and the last of the 1 kept, 2, is 20 away",
        ),
        (
            Some((2, Update::new().with_priority(9))),
            "3 has priority 0, and the last of the 1 kept, 2, has 9",
        ),
    ] {
        change.inspect(|&(id, update)| _ = batch.set(id, update));
        engine.tick(&mut batch).unwrap();
        assert_says(&engine, [1, 3], &format!("limit: {expected}; bound 20; entity 2"));
    }
    engine.tick(batch.set(1, Update::new().with_limit(0))).unwrap();
    assert_says(&engine, [1, 3], "limit: 1's limit keeps nobody");
}

#[test]
fn a_margin_counts_for_what_was_in_sight_the_tick_before() {
    let mut engine = InlineEngine::start(config().with_radius_margin(5.0)).unwrap();
    engine.add_with(1, [0.0, 0.0], radius(50.0)).unwrap();
    engine.add_with(2, [0.0, 0.0], NPC).unwrap();
    for (x, expected) in [
        (53.0, "distance: 2 is 53 away, and 1's view reaches 50; bound 50"),
        (49.0, "view: 2 is 49 away, and 1's view reaches 50; bound 50"),
        (53.0, "view: 2 is 53 away, and 1's view reaches 55 with the margin of 5; bound 55"),
        (56.0, "distance: 2 is 56 away, and 1's view reaches 55 with the margin of 5; bound 55"),
        (56.0, "distance: 2 is 56 away, and 1's view reaches 50; bound 50"),
    ] {
        engine.tick(Batch::new().move_to(2, [x, 0.0])).unwrap();
        assert_says(&engine, [1, 2], expected);
    }
}

/// The engine stores no pairs for a large group.
#[test]
fn a_margin_counts_for_what_a_group_showed_the_tick_before() {
    for (view_before, expected) in
        [(View::Radius(50.0), Because::Limit), (View::None, Because::Distance)]
    {
        let mut engine = InlineEngine::start(config().with_radius_margin(5.0)).unwrap();
        let mut batch = Batch::new();
        batch.add_with(1, [0.0, 0.0], Properties::new().with_view(view_before).with_limit(0));
        (2..50).for_each(|id| _ = batch.add_with(id, [53.0, 0.0], NPC));
        (1..50).for_each(|id| _ = batch.join(id, 70, Roles::new()));
        engine.tick(&mut batch).unwrap();
        engine.tick(batch.part(1, 70).set(1, Update::new().with_view(View::Radius(50.0)))).unwrap();
        assert_eq!(engine.why(1, 2).unwrap().because, expected);
        engine.tick(&mut batch).unwrap();
        assert_eq!(engine.why(1, 2).unwrap().because, Because::Distance);
    }
}
