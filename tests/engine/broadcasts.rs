//! What the watchers of one cell are told together.

use ninegrid::{Batch, Config, Gid, Grid, InlineEngine, Properties, Tick, View};

const WATCHERS: usize = 10;

/// The watchers are in cell 0. Entity 100 is beside them, and 101 is out of their sight.
fn world(target: Properties) -> InlineEngine {
    let grid = Grid::new(0.0..500.0, 5, 0.0..500.0, 5).unwrap();
    let mut engine = InlineEngine::start(Config::new(grid).with_report_jumps(true)).unwrap();
    let (mut batch, target) = (Batch::new(), target.with_view(View::None));
    (0..WATCHERS as u64).for_each(|id| _ = batch.add(id, Gid(0)));
    engine.tick(batch.add_with(100, Gid(1), target).add_with(101, Gid(4), target)).unwrap();
    engine
}

fn audiences(tick: &Tick) -> Vec<usize> {
    tick.broadcasts().map(|broadcast| broadcast.watchers().len()).collect()
}

#[test]
fn a_family_comes_and_goes_in_one_broadcast() {
    let mut engine = world(Properties::new());
    let pet = Properties::new().with_view(View::None).with_layers(2);
    engine.tick(Batch::new().add_with(102, Gid(24), pet).attach(102, 101)).unwrap();
    let tick = engine.tick(Batch::new().move_to(101, Gid(1))).unwrap();
    assert_eq!(audiences(&tick), [WATCHERS]);
    assert_eq!(tick.change_for(0).unwrap().entered(), [101, 102]);
    let tick = engine.tick(Batch::new().move_to(101, Gid(2))).unwrap();
    assert_eq!(audiences(&tick), [WATCHERS]);
    assert_eq!(tick.change_for(0).unwrap().left(), [102, 101]);
}

#[test]
fn a_touch_a_jump_and_a_signal_are_one_broadcast() {
    for target in [Properties::new(), Properties::new().with_linger(3)] {
        let mut batch = Batch::new();
        batch.touch(100, 6).jump_to(100, [110.0, 10.0]).signal(7, 100, None);
        let tick = world(target).tick(&mut batch).unwrap();
        assert_eq!(audiences(&tick), [WATCHERS]);
        let change = tick.change_for(0).unwrap();
        assert_eq!((change.touched(), change.touched_fields()), (&[100][..], &[6][..]));
        assert_eq!((change.jumped(), change.signals()), (&[100][..], &[7][..]));
    }
}
