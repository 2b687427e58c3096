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
use ninegrid::{Batch, Error, Query, Snapshot};
use std::panic;
use story::{Step, Story};

fn play(story: &Story) {
    let (mut oracle, mut network) = (Oracle::new(story.setup.clone()), Network::start(story));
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
            Step::Ask(questions) => {
                let queries: Vec<Query> = questions.iter().map(|&it| it.into()).collect();
                match network.query(&queries) {
                    Err(Error::AnswerTooLarge { limit, .. }) if limit < 1000 => {}
                    answers => assert_answers(&answers.unwrap(), questions, &oracle),
                }
            }
            &Step::Get(id) => {
                oracle.assert_entity(id, network.coordinator.get_batch(&[id]).remove(0).ok())
            }
            Step::Picture => match network.picture() {
                Err(Error::AnswerTooLarge { limit, .. }) if limit < 1000 => {}
                picture => assert_same(&Events::from(&picture.unwrap()), &oracle.picture()),
            },
            &Step::Restore { bands } => {
                let bytes = network.coordinator.snapshot().to_bytes();
                network = Network::restore(story, bands, Snapshot::from_bytes(&bytes).unwrap());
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

/// Views and queries over thousands of cells.
#[test]
fn vast_worlds() {
    for_seeds(150, |seed| simulate(Story::tell(Generator::vast(seed), 60)));
}
