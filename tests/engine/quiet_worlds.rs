//! In a large world in which little happens, the engine passes over most watchers. It must miss none.

use crate::{oracle::sorted, support::config};
use ninegrid::{Batch, Beacon, Config, Grid, InlineEngine, Properties, Roles, View};

type Point = [f32; 2];

fn npc() -> Properties {
    Properties::new().with_view(View::None)
}

/// One target walks among 10,000 watchers that stand still and don't see each other.
fn walk(view: View, walker: Properties, sees: fn(Point, Point) -> bool) {
    const WALKER: u64 = 10_000;
    let grid = Grid::new(0.0..2000.0, 200, 0.0..2000.0, 200).unwrap();
    let mut engine = InlineEngine::start(Config::new(grid).with_report_moves(true)).unwrap();
    let home = |id: u64| [id % 100, id / 100].map(|along| 20.0 * along as f32 + 5.0);
    let (mut batch, watcher) = (Batch::new(), Properties::new().with_layers(2).with_sees(1));
    (0..WALKER).for_each(|id| _ = batch.add_with(id, home(id), watcher.with_view(view)));
    engine.tick(&mut batch).unwrap();

    let mut saw = vec![false; WALKER as usize];
    for step in 0..60 {
        let at = [601.5 + 7.0 * step as f32, 703.5 + 3.0 * step as f32];
        match step {
            0 => batch.add_with(WALKER, at, walker.with_layers(1)),
            _ => batch.move_to(WALKER, at),
        };
        let tick = engine.tick(&mut batch).unwrap();
        assert_eq!(tick.rejected(), []);
        let mut told = vec![[false; 3]; WALKER as usize];
        for it in tick.changes() {
            told[it.watcher() as usize] =
                [it.entered(), it.moved(), it.left()].map(|ids| ids == [WALKER]);
        }
        for (id, (told, saw)) in (0..).zip(told.into_iter().zip(&mut saw)) {
            let (was, is) = (*saw, sees(home(id), at));
            assert_eq!(told, [is && !was, is && was, was && !is], "watcher {id} at step {step}");
            *saw = is;
        }
    }
}

fn distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

#[test]
fn wide_views_of_cells_hear_of_one_walker() {
    walk(View::Cells(3), npc(), |a, b| {
        (0..2).all(|axis| ((a[axis] / 10.0).floor() - (b[axis] / 10.0).floor()).abs() <= 3.0)
    });
}

#[test]
fn narrow_views_hear_of_one_beacon_or_large_body_from_afar() {
    let view = View::Radius(15.0);
    walk(view, npc(), |a, b| distance(a, b) <= 15.0);
    walk(view, npc().with_beacon(Beacon::Within(600.0)), |a, b| distance(a, b) <= 600.0);
    walk(view, npc().with_size(300.0), |a, b| distance(a, b) <= 315.0);
}

#[test]
fn a_large_group_no_longer_shows_a_member_that_moves_under_a_hidden_sibling() {
    let (watcher, root) = (1, 2);
    for (hidden, member) in [(3, 4), (4, 3)] {
        let (mut engine, mut batch) = (InlineEngine::start(config()).unwrap(), Batch::new());
        batch.add(watcher, [5.0, 5.0]).join(watcher, 7, Roles::new());
        (2..50).for_each(|id| _ = batch.add_with(id, [900.0, 900.0], npc()));
        (5..50).chain([member]).for_each(|id| _ = batch.join(id, 7, Roles::new()));
        batch.attach(3, root).attach(4, root).hide(watcher, hidden);
        assert_eq!(engine.tick(&mut batch).unwrap().enters(), 47);

        let tick = engine.tick(batch.attach(member, hidden)).unwrap();
        let left = tick.changes().flat_map(|change| change.left()).copied().collect();
        assert_eq!(sorted(left), [root, member]);
    }
}
