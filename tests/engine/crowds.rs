//! Limits in crowds of thousands, which are too large for the simulator.

use crate::{
    generator::Generator,
    oracle::{Events, Oracle},
    support::{assert_same, for_seeds},
};
use ninegrid::{Batch, Beacon, Command, InlineEngine, Properties, Update, View};

const COUNT: u64 = 4_000;

/// The crowd is on one spot, on a few or spread out, and the watchers see all of it or a few in it.
#[test]
fn a_limit_keeps_the_nearest_of_any_crowd() {
    for_seeds(6, |seed| {
        let Generator { mut setup, mut rng, .. } = Generator::new(seed + (3 << 32), 10);
        let side = setup.side();
        setup.radius_margin = side / 20.0;
        let (spots, seen_one_in) = ([1, 3, 10_000][seed as usize % 3], [1, 100][seed as usize % 2]);
        let corner = [setup.x.min, setup.y.min];
        let place = |rng: &mut fastrand::Rng| {
            corner.map(|min| min + side * (1 + rng.u32(..spots)) as f32 / (spots + 2) as f32)
        };
        let mut engine = InlineEngine::start(setup.config()).unwrap();
        let (mut oracle, mut orders) = (Oracle::new(setup), Vec::new());
        for id in 0..COUNT {
            let layers = if rng.u32(..seen_one_in) == 0 { 1 } else { 2 };
            let view = if id % 1_000 == 999 { View::Radius(side) } else { View::None };
            let is = Properties::new().with_view(view).with_limit(rng.u32(20..80));
            let properties = is.with_layers(layers).with_sees(1);
            orders.push(Command::Add { id, place: place(&mut rng).into(), properties });
        }
        for round in 0..3 {
            assert_eq!(oracle.apply_all(&orders), []);
            let mut batch: Batch = orders.drain(..).collect();
            assert_same(&Events::from(&engine.tick(&mut batch).unwrap()), &oracle.tick());
            orders.push(Command::Remove { id: round, place: None });
            // A beacon that goes out has the margin, though no watcher has stored it.
            let update = Update::new().with_beacon((round % 2 == 0).then_some(Beacon::World));
            orders.extend((100..110).map(|id| Command::Set { id, update }));
            for _ in 0..300 {
                orders.push(Command::Move { id: rng.u64(5..COUNT), place: place(&mut rng).into() });
            }
        }
    });
}
