//! Random worlds through each public handle, against the oracle. The simulator has the faults.

use crate::{
    generator::Generator,
    oracle::{Events, Oracle},
    sabotage::Saboteur,
    support::{assert_answers, assert_rejected, assert_same, for_seeds},
};
use ninegrid::{Batch, BlockingEngine, Command, InlineEngine, Query, Snapshot};

fn batch(commands: &[Command]) -> Batch {
    commands.iter().copied().collect()
}

/// Now and then each takes over the other's snapshot.
#[test]
fn actors_and_the_inline_engine_agree_with_the_oracle() {
    for_seeds(200, |seed| {
        let (mut random, saboteur) = (Generator::new(seed + (1 << 32), 50), Saboteur::new());
        let config = saboteur.mark(random.setup.config()).with_bands(random.rng.usize(1..7));
        let mut oracle = Oracle::new(random.setup.clone());
        let mut actors = BlockingEngine::start(config.clone()).unwrap();
        let mut inline = InlineEngine::start(config.clone()).unwrap();
        for round in 0..20 {
            let orders = random.orders(&mut oracle.clone());
            let expected = oracle.apply_all(&orders);
            for rejected in [actors.apply(&mut batch(&orders)), inline.apply(&mut batch(&orders))] {
                assert_rejected(&rejected.unwrap(), &expected);
            }
            match random.rng.u8(..12) {
                0 => saboteur.kill_band(random.rng.usize(..config.bands()), 2),
                1 => {
                    let stored = |it: Snapshot| Snapshot::from_bytes(&it.to_bytes()).unwrap();
                    let [ours, theirs] =
                        [actors.snapshot().unwrap(), inline.snapshot()].map(stored);
                    actors = BlockingEngine::restore(config.clone(), theirs).unwrap();
                    inline = InlineEngine::restore(config.clone(), ours).unwrap();
                }
                _ => {}
            }

            let questions: Vec<_> = (0..round % 3 * 4).map(|_| random.question()).collect();
            let queries = || questions.iter().map(|&question| Query::from(question));
            for answers in [actors.query_batch(queries()), inline.query_batch(queries())] {
                assert_answers(&answers.unwrap(), &questions, &oracle);
            }
            let id = random.id();
            oracle.assert_entity(id, actors.get(id).ok());
            oracle.assert_entity(id, inline.get(id).ok());
            let ids = [random.id(), id, random.id()];
            for entities in [actors.get_batch(ids).unwrap(), inline.get_batch(ids).unwrap()] {
                assert_eq!(entities.len(), ids.len());
                ids.iter().zip(entities).for_each(|(&id, it)| oracle.assert_entity(id, it.ok()));
            }

            let expected = oracle.tick();
            for tick in [actors.tick(&mut Batch::new()), inline.tick(&mut Batch::new())] {
                assert_same(&Events::from(&tick.unwrap()), &expected);
            }
            oracle.assert_whys(id, |target| match round % 8 {
                0 => actors.why(id, target),
                _ => inline.why(id, target),
            });
        }
        for picture in [actors.picture(), inline.picture()] {
            oracle.assert_picture(&picture.unwrap());
        }
    });
}
