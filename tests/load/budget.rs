//! `--budget-ms` decides the exit status.

use crate::run::{json_of, load};
use std::io;

#[test]
fn a_missed_budget_fails_after_printing_the_result() {
    let output = load("--scene small --ticks 5 --unpaced --json --budget-ms 0.000001").output();
    assert_eq!(output.status.code(), Some(3));
    let result = json_of(&output);
    assert_eq!(result["within_budget"], false);
    assert_eq!(result["ticks"], 5);
}

#[test]
fn a_met_budget_succeeds() {
    let result = load("--scene small --ticks 5 --unpaced --budget-ms 1e9").json();
    assert_eq!(result["within_budget"], true);
}

/// The band panics are there to make the engine log.
#[test]
fn a_missed_budget_fails_even_if_nobody_reads_the_output() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let mut run =
        load("--scene small --ticks 2 --unpaced --kill-band-every 1 --budget-ms 0.000001");
    run.0.stdout(writer.try_clone().unwrap()).stderr(writer);
    assert_eq!(run.output().status.code(), Some(3));
}
