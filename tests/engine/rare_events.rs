//! Cases that random worlds seldom hit.

use crate::{
    oracle::sorted,
    support::{config, start, tick},
};
use ninegrid::{Batch, Beacon, BlockingEngine, Config, Gid, Grid, Properties, Update, View};

fn npc() -> Properties {
    Properties::new().with_view(View::None)
}

fn entered(engine: &BlockingEngine) -> Vec<u64> {
    tick(engine).changes().flat_map(|change| change.entered()).copied().collect()
}

/// The one way in which a tick has events though nothing has changed.
#[test]
fn a_beacon_in_its_margin_frees_its_place_in_a_limit_a_tick_later() {
    let engine = start(config().with_radius_margin(5.0));
    engine.add_with(1, [0.0, 0.0], Properties::new().with_limit(1)).unwrap();
    engine.add_with(2, [8.0, 0.0], npc().with_beacon(Beacon::Within(5.0))).unwrap();
    engine.add_with(3, [20.0, 0.0], npc()).unwrap();
    assert_eq!([(); 3].map(|()| entered(&engine)), [vec![2], vec![3], vec![]]);
}

#[test]
fn a_view_across_bands_finds_nobody_who_only_passed_through_between_queries() {
    for asked in [Gid(0), Gid(99)] {
        let engine = start(config());
        engine.add_with(1, Gid(0), npc()).unwrap();
        for gid in [Gid(70), Gid(99)] {
            engine.nine_grid_at(asked).unwrap();
            engine.move_to(1, gid).unwrap();
        }
        engine.add_with(2, Gid(40), Properties::new().with_view(View::Cells(3))).unwrap();
        assert_eq!(entered(&engine), [0; 0], "asking cell {asked}");
    }
}

#[test]
fn a_target_that_changes_layers_as_it_steps_into_the_margin_is_still_seen() {
    let engine = start(config().with_radius_margin(5.0));
    engine.add_with(1, [10.0, 10.0], Properties::new().with_view(View::Radius(20.0))).unwrap();
    engine.add_with(2, [29.0, 10.0], npc()).unwrap();
    assert_eq!(entered(&engine), [2]);
    engine.set(2, Update::new().with_layers(2).with_place([33.0, 10.0])).unwrap();
    assert_eq!(tick(&engine).leaves(), 0);
    engine.move_to(2, [36.0, 10.0]).unwrap();
    assert_eq!(tick(&engine).leaves(), 1);
}

#[test]
fn two_crowds_see_each_other_across_the_margin_while_they_stand_and_step() {
    const CROWD: u64 = 300;
    let (engine, mut batch) = (start(config().with_radius_margin(5.0)), Batch::new());
    for id in 0..2 * CROWD {
        batch.add_with(id, [900.0, 900.0], Properties::new().with_view(View::Radius(20.0)));
    }
    let mut events = |xs: [f32; 2], y: f32| {
        (0..2 * CROWD).for_each(|id| _ = batch.move_to(id, [xs[id as usize % 2], y]));
        let tick = engine.tick(&mut batch).unwrap();
        (tick.enters(), tick.leaves())
    };
    let across = 2 * CROWD * CROWD;
    assert_eq!(events([90.0, 105.0], 99.0), (2 * CROWD * (2 * CROWD - 1), 0));
    assert_eq!(events([90.0, 113.0], 99.0), (0, 0));
    assert_eq!(events([90.0, 113.0], 101.0), (0, 0));
    assert_eq!(events([90.0, 116.0], 101.0), (0, across));
    assert_eq!(events([90.0, 113.0], 101.0), (0, 0));
    assert_eq!(events([90.0, 110.0], 101.0), (across, 0));
}

#[test]
fn an_entity_that_passed_through_an_instance_between_ticks_leaves_nothing_behind() {
    for space in 1..=4 {
        let engine = start(config());
        engine.add_with(1, Gid(0), npc()).unwrap();
        engine.add_with(2, Gid(0), npc()).unwrap();
        engine.nine_grid_at(Gid(99)).unwrap();
        engine.set(1, Update::new().with_space(space)).unwrap();
        engine.nine_grid_at(Gid(99)).unwrap();
        engine.remove(1).unwrap();
        engine.set(2, Update::new().with_view(View::Cells(1))).unwrap();
        assert_eq!(entered(&engine), [0; 0], "through space {space}");
    }
}

#[test]
fn far_views_in_every_cell_hear_of_a_crowd_that_comes_and_goes() {
    let grid = Grid::new(0.0..3200.0, 32, 0.0..3200.0, 32).unwrap();
    let (engine, mut batch) = (start(Config::new(grid).with_bands(1)), Batch::new());
    let watcher = Properties::new().with_view(View::Cells(32)).with_layers(1).with_sees(2);
    (0..1024).for_each(|gid| _ = batch.add_with(gid.into(), Gid(gid), watcher));
    engine.tick(&mut batch).unwrap();

    let crowd: Vec<u64> = (5_000..7_100).collect();
    crowd
        .iter()
        .for_each(|&id| _ = batch.add_with(id, Gid(id as u32 % 1024), npc().with_layers(2)));
    let came = engine.tick(batch.add_with(9_000, Gid(0), npc().with_layers(4))).unwrap();
    crowd.iter().for_each(|&id| _ = batch.remove(id));
    let went = engine.tick(batch.move_to(9_000, Gid(1))).unwrap();
    assert_eq!((came.changes().count(), came.leaves()), (1024, 0));
    assert_eq!((went.changes().count(), went.enters()), (1024, 0));
    let lists = came.changes().map(|it| it.entered()).chain(went.changes().map(|it| it.left()));
    lists.for_each(|list| assert_eq!(sorted(list.to_vec()), crowd));
}

#[test]
fn a_move_to_minus_zero_ends_in_the_cell_that_starts_at_zero() {
    let engine = start(Config::new(Grid::new(-100.0..100.0, 2, 0.0..100.0, 1).unwrap()));
    engine.tick(Batch::new().add(1, [-5.0, 5.0]).add(2, [5.0, 5.0])).unwrap();
    engine.tick(Batch::new().move_to(1, [-0.0, -0.0]).move_to(2, [-0.0, -0.0])).unwrap();
    assert_eq!([1, 2].map(|id| engine.get(id).unwrap().gid), [Gid(1); 2]);
}

#[test]
fn moves_of_the_highest_priority_that_wait_long_still_take_turns() {
    let (engine, mut batch) = (start(config().with_report_moves(true)), Batch::new());
    batch.add_with(0, [0.0, 0.0], Properties::new().with_move_budget(1));
    (1..=40).for_each(|id| _ = batch.add_with(id, [id as f32, 0.0], npc().with_priority(255)));
    engine.tick(&mut batch).unwrap();
    for turn in 0..120 {
        (1..=40).for_each(|id| _ = batch.move_to(id, [id as f32, 0.5 + turn as f32 / 4.0]));
        let tick = engine.tick(&mut batch).unwrap();
        assert_eq!(tick.changes().next().unwrap().moved(), [1 + turn % 40]);
    }
}

#[test]
fn a_crowd_that_crosses_a_border_together_hears_only_of_others() {
    let (engine, mut batch) = (start(config().with_bands(1)), Batch::new());
    let marcher = Properties::new().with_layers(1).with_sees(2);
    (60_000..60_200).for_each(|id| _ = batch.add_with(id, Gid(55), marcher));
    let [behind, ahead] = [(70_000, Gid(54)), (70_001, Gid(57))].map(|(id, gid)| {
        batch.add_with(id, gid, npc().with_layers(2));
        id
    });
    engine.tick(&mut batch).unwrap();
    (60_000..60_200).for_each(|id| _ = batch.move_to(id, Gid(if id % 4 == 0 { 45 } else { 56 })));
    let tick = engine.tick(&mut batch).unwrap();
    assert_eq!(
        sorted(tick.changes().map(|it| it.watcher()).collect()),
        Vec::from_iter((60_000..60_200).filter(|id| id % 4 != 0))
    );
    tick.changes()
        .for_each(|it| assert_eq!((it.left(), it.entered()), (&[behind][..], &[ahead][..])));
}
