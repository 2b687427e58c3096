//! What several test files need.

use crate::oracle::{Events, Oracle, Question, Shape, sorted};
use ninegrid::{Answers, internals::SABOTAGE};
use std::{panic, sync::Once};

/// Runs `test` for `count` seeds, and names the one that fails. `NINEGRID_SEEDS=N` or `=FROM..TO`
/// picks others.
pub fn for_seeds(count: u64, test: impl Fn(u64)) {
    hush_sabotage();
    let seeds = std::env::var("NINEGRID_SEEDS").map_or(0..count, |text| {
        let (from, to) = text.split_once("..").unwrap_or(("0", &text));
        from.parse().unwrap()..to.parse().unwrap()
    });
    for seed in seeds {
        let passed = panic::catch_unwind(panic::AssertUnwindSafe(|| test(seed))).is_ok();
        assert!(passed, "seed {seed} failed: repeat it with NINEGRID_SEEDS={seed}..{}", seed + 1);
    }
}

/// Keeps the panics that tests ask for out of the output.
pub fn hush_sabotage() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !info.to_string().contains(SABOTAGE) {
                print(info);
            }
        }));
    });
}

/// Names the first watcher that differs, rather than printing two whole ticks.
#[track_caller]
pub fn assert_same(actual: &Events, expected: &Events) {
    for watcher in actual.changes.keys().chain(expected.changes.keys()) {
        let tick = expected.number;
        assert_eq!(
            actual.changes.get(watcher),
            expected.changes.get(watcher),
            "watcher {watcher} in tick {tick}"
        );
    }
    assert_eq!(actual, expected);
}

#[track_caller]
pub fn assert_answers(answers: &Answers, questions: &[Question], oracle: &Oracle) {
    assert_eq!((answers.len(), answers.tick()), (questions.len(), oracle.ticks()));
    for (&question, answer) in questions.iter().zip(answers.iter()) {
        let in_order =
            |ids| if matches!(question.shape, Shape::Nearest(..)) { ids } else { sorted(ids) };
        let answer = answer.map(|ids| in_order(ids.to_vec())).map_err(|why| why.reason());
        assert_eq!(answer, oracle.answer(question), "{question:?} after tick {}", oracle.ticks());
    }
}
