//! Margins of the targets that a view of cells must measure.

use ninegrid::{Batch, Beacon, Config, Grid, InlineEngine, Properties, Update, View};

fn scenery() -> Properties {
    Properties::new().with_view(View::None)
}

#[test]
fn a_beacon_for_the_world_keeps_the_margin_when_it_is_given_a_distance() {
    let grid = Grid::new(0.0..1000.0, 20, 0.0..1000.0, 20).unwrap();
    for (reach, leaves) in [(200.0, 0), (194.0, 1)] {
        let mut engine =
            InlineEngine::start(Config::new(grid.clone()).with_radius_margin(10.0)).unwrap();
        let mut batch = Batch::new();
        batch.add(1, [25.0, 25.0]).add_with(2, [230.0, 25.0], scenery().with_beacon(Beacon::World));
        assert_eq!(engine.tick(&mut batch).unwrap().enters(), 1);
        batch.set(2, Update::new().with_beacon(Beacon::Within(reach)));
        assert_eq!(engine.tick(&mut batch).unwrap().leaves(), leaves);
    }
}

#[test]
fn a_target_leaves_a_margin_that_is_finer_than_the_coordinates() {
    // Coordinates step by an eighth here. The crowd ends the watcher's tile just beyond it.
    let edge = 1_572_864.0;
    let grid = Grid::new(edge - 512.0..edge + 512.0, 4, 0.0..1024.0, 4).unwrap();
    let mut engine = InlineEngine::start(Config::new(grid).with_radius_margin(0.05)).unwrap();
    let (mut batch, x) = (Batch::new(), edge - 1.0);
    (10..80).for_each(|id| _ = batch.add_with(id, [edge + 100.0, 10.0], scenery().with_layers(0)));
    batch.add(1, [x, 10.0]).add_with(2, [x + 10.0, 10.0], scenery().with_range(10.1));
    assert_eq!(engine.tick(&mut batch).unwrap().enters(), 1);
    for (distance, leaves) in [(10.125, 0), (12.0, 1)] {
        assert_eq!(engine.tick(batch.move_to(2, [x + distance, 10.0])).unwrap().leaves(), leaves);
    }
}
