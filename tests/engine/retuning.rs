//! A restore under another config. The simulator tests it on random worlds.

use crate::{
    oracle::Events,
    support::{abandon_tick, assert_same, config, start, tick},
};
use ninegrid::{
    Batch, BlockingEngine, Config, Error, Grid, Position, Properties, Snapshot, SnapshotError,
    Tier, Update, View,
};

fn restart(engine: &BlockingEngine, config: Config) -> Result<BlockingEngine, Error> {
    BlockingEngine::restore(config, Snapshot::from_bytes(&engine.snapshot()?.to_bytes())?)
}

fn square(from: f32, cells: u32) -> Config {
    Config::new(Grid::new(from..1000.0, cells, from..1000.0, cells).unwrap()).with_bands(2)
}

#[test]
fn other_cells_give_the_difference_in_the_first_tick() {
    let engine = start(config());
    engine
        .tick(Batch::new().add(1, [10.0, 10.0]).add(2, [150.0, 10.0]).add(3, [300.0, 10.0]))
        .unwrap();
    let counts = |engine: &BlockingEngine| {
        [tick(engine), tick(engine)].map(|tick| (tick.number(), tick.leaves(), tick.enters()))
    };
    assert_eq!(counts(&restart(&engine, square(0.0, 20)).unwrap()), [(2, 2, 0), (3, 0, 0)]);
    assert_eq!(counts(&restart(&engine, square(0.0, 5)).unwrap()), [(2, 0, 4), (3, 0, 0)]);

    let why = restart(&engine, square(0.0, 5)).unwrap().why(1, 3).unwrap();
    assert!(!why.sees() && why.to_string().ends_with("the last tick had another"), "{why}");
}

#[test]
fn a_restored_entity_that_is_silent_and_has_no_view_can_be_removed() {
    let (engine, mute) =
        (start(config()), Properties::new().with_view(View::None).with_silent(true));
    engine.tick(Batch::new().add(1, [10.0, 10.0]).add_with(2, [20.0, 10.0], mute)).unwrap();
    for config in [config(), square(0.0, 20)] {
        let restored = restart(&engine, config).unwrap();
        let removal = restored.tick(Batch::new().remove(2)).unwrap();
        assert_eq!(removal.change_for(1).unwrap().left(), [2]);
        assert_eq!(tick(&restored).changes().count(), 0);
        assert_eq!(restored.stats().unwrap().band_restarts, 0);
    }
}

#[test]
fn a_world_without_room_for_an_entity_is_refused_by_its_id() {
    let engine = start(config());
    let far_sighted = Properties::new().with_view(View::Radius(400.0));
    engine
        .tick(Batch::new().add(7, [10.0, 500.0]).add_with(8, [500.0, 500.0], far_sighted))
        .unwrap();
    for (config, cause) in [
        (square(100.0, 9), "entity 7 is at"),
        (square(0.0, 100), "entity 8: the view's radius is 400"),
        (config().with_max_entities(1), "max_entities"),
    ] {
        let error = restart(&engine, config).unwrap_err();
        assert!(matches!(error, Error::Snapshot(SnapshotError::Mismatch(_))), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn what_was_outside_or_too_wide_at_the_last_tick_is_no_obstacle() {
    let engine = start(config().with_report_moves(true));
    let view = |radius| Properties::new().with_view(View::Radius(radius));
    let mut batch = Batch::new();
    batch.add_with(1, [200.0, 500.0], view(400.0)).add(2, [10.0, 500.0]).add(3, [20.0, 500.0]);
    engine.tick(&mut batch).unwrap();
    engine
        .apply(batch.set(1, Update::from(view(200.0))).move_to(2, [100.0, 500.0]).remove(3))
        .unwrap();

    let smaller = square(100.0, 90).with_report_moves(true);
    let first = tick(&restart(&restart(&engine, smaller.clone()).unwrap(), smaller).unwrap());
    let change = first.change_for(1).unwrap();
    assert_eq!((change.left(), change.moved()), (&[3][..], &[2][..]));
    assert_eq!(change.moved_positions(), [Position::new(100.0, 500.0)]);
}

#[test]
fn a_move_that_the_old_tiers_held_back_is_not_lost() {
    let engine = start(config().with_report_moves(true).with_tiers([Tier::new(1.0, 64)]));
    engine.tick(Batch::new().add(1, [10.0, 10.0]).add(2, [50.0, 10.0])).unwrap();
    assert_eq!(engine.tick(Batch::new().move_to(2, [60.0, 10.0])).unwrap().moves(), 0);
    let engine = restart(&engine, config().with_report_moves(true)).unwrap();
    assert_eq!(tick(&engine).change_for(1).unwrap().moved_positions(), [Position::new(60.0, 10.0)]);
    assert_eq!(tick(&engine).moves(), 0);
}

#[test]
fn an_unclaimed_tick_stays_as_its_own_config_made_it() {
    let with_positions = config().with_report_jumps(true);
    for [from, to] in [[config(), with_positions.clone()], [with_positions, config()]] {
        let engine = start(from);
        abandon_tick(&engine, Batch::new().add(1, [10.0, 10.0]).add(2, [50.0, 10.0]).clone());
        let twice = restart(&restart(&engine, to.clone()).unwrap(), to).unwrap();
        assert_same(&Events::from(&tick(&twice)), &Events::from(&tick(&engine)));
    }
}
