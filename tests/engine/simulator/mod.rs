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
    for step in &story.steps {
        match step {
            Step::Apply(commands) => {
                let batch: Batch = commands.iter().copied().collect();
                assert_rejected(&network.coordinator.apply(&batch), &oracle.apply_all(commands));
            }
            &Step::Tick(borders) => {
                let mut ticked = oracle.clone();
                let (expected, actual) = (ticked.tick(), network.tick(borders));
                if expected.limited() > story.max_events {
                    assert!(matches!(actual, Err(Error::TooManyEvents { .. })), "{actual:?}");
                } else {
                    assert_same(&Events::from(&actual.unwrap()), &expected);
                    oracle = ticked;
                }
                // Families settle in a tick, unless it is refused.
                let ids: Vec<_> = oracle.world.entities.keys().copied().collect();
                for (&id, entity) in ids.iter().zip(network.coordinator.get_batch(&ids)) {
                    oracle.assert_entity(id, entity.ok());
                }
            }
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
                oracle
                    .assert_whys(watcher, |target| Ok(network.coordinator.why(watcher, target)?));
            }
            Step::Picture => match network.coordinator.picture() {
                Err(Error::AnswerTooLarge { limit, .. }) if limit < 1000 => {}
                picture => oracle.assert_picture(&picture.unwrap()),
            },
            &Step::Restore { bands } => {
                oracle.assert_lists(&network.coordinator.snapshot());
                let config = story.config(&oracle.world.setup, bands);
                network = network.restore(config, story.luck).unwrap();
            }
            Step::Retune(setup) => {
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
    for_seeds(1200, |seed| simulate(Story::tell(Generator::new(seed, 30), 60)));
}

#[test]
fn crowded_worlds() {
    for_seeds(15, |seed| simulate(Story::tell(Generator::new(!seed, 400), 30)));
}

#[test]
fn dense_worlds() {
    for_seeds(20, |seed| simulate(Story::tell(Generator::dense(seed), 24)));
}

/// The engine skips the watchers near which nothing has happened.
#[test]
fn quiet_worlds() {
    for_seeds(400, |seed| simulate(Story::quiet(Generator::new(seed + (6 << 32), 30), 100)));
}

#[test]
fn quiet_worlds_with_budgets() {
    for_seeds(40, |seed| simulate(Story::quiet(Generator::with_budgets(!seed), 100)));
}

#[test]
fn quiet_worlds_of_nine_grids() {
    for_seeds(40, |seed| simulate(Story::quiet(Generator::of_nine_grids(!seed >> 1), 80)));
}

#[test]
fn quiet_worlds_with_large_groups_and_families() {
    for_seeds(40, |seed| simulate(Story::quiet(Generator::with_large_circles(!seed >> 1), 80)));
}

#[test]
fn large_groups_and_families() {
    for_seeds(80, |seed| simulate(Story::walk(Generator::with_large_circles(seed), 30)));
}

/// The engine splits a crowded part of its index, and merges it again.
#[test]
fn stampedes() {
    for_seeds(40, |seed| simulate(Story::walk(Generator::with_stampedes(seed), 24)));
}

#[test]
fn walks_of_nine_grids() {
    for_seeds(80, |seed| simulate(Story::walk(Generator::of_nine_grids(seed), 30)));
}

#[test]
fn walks_with_budgets() {
    for_seeds(80, |seed| simulate(Story::walk(Generator::with_budgets(seed + (4 << 32)), 40)));
}

#[test]
fn long_walks() {
    for_seeds(100, |seed| simulate(Story::walk(Generator::for_walks(seed), 100)));
}

#[test]
fn restless_walks() {
    for_seeds(15, |seed| simulate(Story::walk(Generator::for_restless_walks(seed), 80)));
}

#[test]
fn walks_among_landmarks() {
    for_seeds(30, |seed| simulate(Story::walk(Generator::with_landmarks(seed), 40)));
}

/// Views and queries over thousands of cells.
#[test]
fn vast_worlds() {
    for_seeds(100, |seed| simulate(Story::tell(Generator::vast(seed), 60)));
}

#[test]
fn retuned_worlds() {
    for_seeds(300, |seed| simulate(Story::retune(Generator::new(seed + (5 << 32), 30), 40)));
}

#[test]
fn retuned_worlds_with_budgets() {
    for_seeds(30, |seed| simulate(Story::retune(Generator::with_budgets(seed), 40)));
}
