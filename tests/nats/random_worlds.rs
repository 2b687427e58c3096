//! Every kind of view, query and rule crosses the network intact, and no true answer is refused.

use crate::{
    cluster::Cluster,
    generator::Generator,
    oracle::{Events, Oracle},
    play::{PATIENT_MS, nats, placement},
    sabotage::Saboteur,
    support::{assert_answers, assert_same, for_seeds},
};
use ninegrid::{Batch, BlockingEngine, Error, Snapshot};

#[test]
#[ignore = "needs nats-server"]
fn random_worlds_on_hosts_agree_with_the_oracle() {
    let cluster = Cluster::start("");
    for_seeds(60, |seed| {
        let mut random = Generator::new(seed, 60);
        let mut oracle = Oracle::new(random.setup.clone());
        let max_events = if seed % 8 == 0 { 100 } else { 1 << 24 };
        let saboteur = Saboteur::new();
        let config = saboteur.mark(random.setup.config()).with_bands(random.rng.usize(1..7));
        let config = config.with_max_events_per_tick(max_events);
        let config = config.with_nats(nats(&cluster.server.url(), PATIENT_MS));
        let mut engine = BlockingEngine::start(config.clone()).unwrap();
        let mut kills = 0;
        for round in 0..24 {
            let mut batch: Batch = random.orders(&mut oracle).into_iter().collect();
            engine.apply(&mut batch).unwrap();
            if round == 12 && seed % 4 == 1 {
                let snapshot = Snapshot::from_bytes(&engine.snapshot().unwrap().to_bytes());
                engine = BlockingEngine::restore(config.clone(), snapshot.unwrap()).unwrap();
            }
            let questions: Vec<_> = (0..round % 3 * 4).map(|_| random.question()).collect();
            match engine.query_batch(questions.iter().map(|&question| question.into())) {
                Err(Error::AnswerTooLarge { limit: 100, .. }) => {}
                answers => assert_answers(&answers.unwrap(), &questions, &oracle),
            }
            // A band that is rebuilt loads the world, and must then agree with those that followed it.
            if seed % 4 >= 2 && round % 3 == 1 {
                saboteur.kill_band(random.rng.usize(..config.bands()), 1);
                kills += 1;
            }
            let mut ticked = oracle.clone();
            let (expected, actual) = (ticked.tick(), engine.tick(&mut batch));
            if expected.limited() > max_events {
                assert!(matches!(actual, Err(Error::TooManyEvents { .. })), "{actual:?}");
            } else {
                assert_same(&Events::from(&actual.unwrap()), &expected);
                oracle = ticked;
            }
        }
        assert_eq!(engine.stats().unwrap().band_restarts, kills);
        assert!(!placement(&engine).contains("local"));
    });
}
