//! Each script in `tests/cases` gives its expected output with its bands on hosts.

use crate::{
    cluster::Cluster,
    play::PATIENT_MS,
    replay::{Case, Folder, cases},
};

#[test]
#[ignore = "needs nats-server"]
fn every_script_gives_its_output() {
    let Cluster { a, b, server } = Cluster::start("");
    let nats = format!("[nats]\nurl = \"{}\"\ndeadline_ms = {PATIENT_MS}", server.url());
    let requests = || a.metric("requests_total") + b.metric("requests_total");
    for Case { name, script, config, expected } in cases() {
        let folder =
            Folder::new().with("script", script).with("world.toml", format!("{config}\n{nats}"));
        for bands in [1, 5] {
            println!("{name} with {bands} bands");
            let before = requests();
            let run = folder.run(&format!("replay script --config world.toml --bands {bands}"));
            run.prints(&expected);
            // A band that fails on a host runs locally, and the output is right all the same.
            let has_ticked = !run.stderr.contains("ticks 0,");
            assert!(
                (requests() > before) == has_ticked && !run.stderr.contains("WARN"),
                "{}",
                run.stderr
            );
        }
    }
}
