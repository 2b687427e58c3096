//! A deterministic simulator. From one seed it tells a [`Story`], plays it on the coordinator and its
//! bands with late messages, crashes, moving borders and restores, and checks every answer against
//! the oracle. A story that fails is shrunk, and printed as a script for `ninegrid replay`.

mod network;
mod shrink;
pub mod story;

use crate::{
    generator::Generator,
    oracle::{Events, Oracle},
    support::{assert_answers, assert_rejected, assert_same, for_seeds},
};
use network::Network;
use ninegrid::{Batch, Error, Query, SnapshotError};
use std::panic;
use story::{Step, Story};

fn play(story: &Story) {
    let (mut oracle, mut network) = (Oracle::new(story.setup.clone()), Network::start(story));
    let mut restored_at = None;
    for step in &story.steps {
        match step {
            Step::Apply(orders) => {
                let expected = oracle.apply_all(orders);
                let batch: Batch = orders.iter().map(|&order| order.into()).collect();
                assert_rejected(&network.apply(&batch), &expected);
            }
            Step::Tick(layout) => {
                let mut ticked = oracle.clone();
                let (expected, actual) = (ticked.tick(), network.tick(layout.as_ref()));
                if expected.limited() > story.max_events {
                    assert!(matches!(actual, Err(Error::TooManyEvents { .. })), "{actual:?}");
                } else {
                    assert_same(&Events::from(&actual.unwrap()), &expected);
                    oracle = ticked;
                }
            }
            // The engine no longer has those positions.
            Step::Ask(_) | Step::Why(_) | Step::Picture if oracle.had_any_outside() => {}
            Step::Ask(questions) => {
                let queries: Vec<Query> = questions.iter().map(|&it| it.into()).collect();
                match network.query(&queries) {
                    Err(Error::AnswerTooLarge { limit, .. }) if limit < 1000 => {}
                    answers => {
                        let answers = answers.unwrap();
                        let ids = answers.iter().flatten().map(|ids| ids.len() as u64);
                        assert!(ids.sum::<u64>() <= story.max_events, "it should be refused");
                        assert_answers(&answers, questions, &oracle)
                    }
                }
            }
            &Step::Get(id) => {
                oracle.assert_entity(id, network.coordinator.get_batch(&[id]).remove(0).ok())
            }
            &Step::Why(watcher) => {
                network.coordinator.finish_tidying();
                let is_restored = restored_at == Some(oracle.ticks());
                oracle.assert_whys(watcher, is_restored, |target| {
                    Ok(network.coordinator.why(watcher, target)?)
                });
            }
            Step::Picture => match network.picture() {
                Err(Error::AnswerTooLarge { limit, .. }) if limit < 1000 => {}
                picture => assert_same(&Events::from(&picture.unwrap()), &oracle.picture()),
            },
            &Step::Restore { bands } => {
                network.coordinator.finish_tidying();
                oracle.assert_lists(&network.coordinator.snapshot());
                let config = story.config(&oracle.world.setup, bands);
                network = network.restore(config, story.luck).unwrap();
                restored_at = Some(oracle.ticks());
            }
            Step::Retune(setup) => {
                network.coordinator.finish_tidying();
                let restored = network.restore(story.config(setup, story.bands), story.luck);
                match (oracle.retune(setup), restored) {
                    (true, Ok(restored)) => network = restored,
                    (false, Err(Error::Snapshot(SnapshotError::Mismatch(_)))) => {}
                    (fits, restored) => panic!("it fits: {fits}, but gave {:?}", restored.err()),
                }
                oracle.assert_lists(&network.coordinator.snapshot());
            }
            Step::Sights(ids) => {
                for &id in ids {
                    let answers = network.query(&[Query::visible_to(id), Query::watchers_of(id)]);
                    match answers {
                        Err(Error::AnswerTooLarge { limit, .. }) if limit < 1000 => {}
                        answers => oracle.assert_sights(id, &answers.unwrap()),
                    }
                }
            }
            &Step::Crash { band, after } => network.crash(band, after),
        }
    }
}

fn simulate(story: Story) {
    let fails = |story: &Story| panic::catch_unwind(|| play(story)).is_err();
    if fails(&story) {
        let least = shrink::shrink(story, fails);
        println!("{least}");
        play(&least);
    }
}

#[test]
fn small_worlds() {
    for_seeds(1500, |seed| simulate(Story::tell(Generator::new(seed, 30), 60)));
}

#[test]
fn crowded_worlds() {
    for_seeds(20, |seed| simulate(Story::tell(Generator::new(!seed, 400), 30)));
}

#[test]
fn dense_worlds() {
    for_seeds(40, |seed| simulate(Story::tell(Generator::dense(seed), 24)));
}

/// The engine keeps each watcher's neighbourhood from tick to tick, until it goes stale.
#[test]
fn long_walks() {
    for_seeds(150, |seed| simulate(Story::walk(Generator::for_walks(seed), 100)));
}

#[test]
fn restless_walks() {
    for_seeds(30, |seed| simulate(Story::walk(Generator::for_restless_walks(seed), 80)));
}

#[test]
fn walks_among_landmarks() {
    for_seeds(60, |seed| simulate(Story::walk(Generator::with_landmarks(seed), 40)));
}

/// Views and queries over thousands of cells.
#[test]
fn vast_worlds() {
    for_seeds(150, |seed| simulate(Story::tell(Generator::vast(seed), 60)));
}

#[test]
fn retuned_worlds() {
    for_seeds(300, |seed| simulate(Story::retune(Generator::new(seed + (5 << 32), 30), 40)));
}

#[test]
fn retuned_worlds_with_budgets() {
    for_seeds(30, |seed| simulate(Story::retune(Generator::with_budgets(seed), 40)));
}
