//! Hosts and servers that die, freeze and return change no event.

use crate::{
    cluster::{Cluster, Host, Process, Server, free_port, ninegrid, wait_for},
    play::{BRISK_MS, CELLS, CIRCLE, PATIENT_MS, Play, nats, placement},
};
use ninegrid::{Batch, Error};
use std::thread;

#[test]
#[ignore = "needs nats-server"]
fn a_killed_hosts_bands_are_rebuilt_on_the_other() {
    for (scene, view) in [("small", CIRCLE), ("churn", CELLS)] {
        let mut cluster = Cluster::start("");
        let mut play = Play::on_both(scene, view, nats(&cluster.server.url(), BRISK_MS));
        play.through(4);
        cluster.a.process.kill();
        play.finish();
        play.idle_until("b b b b");
        assert!(play.restarts() >= 2);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn with_no_host_left_the_bands_run_locally_until_one_comes() {
    let Cluster { a, b, server } = Cluster::start("");
    let mut play = Play::on_both("small", CELLS, nats(&server.url(), BRISK_MS));
    play.through(3);
    drop((a, b));
    play.through(6);
    assert_eq!(placement(&play.engine), "local local local local");
    assert!(play.restarts() >= 4);
    let _c = Host::start(&server.url(), "c");
    play.idle_until("c c c c");
    play.finish();
}

#[test]
#[ignore = "needs nats-server"]
fn a_frozen_host_that_wakes_affects_nothing_and_gets_a_share_again() {
    for (scene, view) in [("small", CIRCLE), ("open", CELLS)] {
        let cluster = Cluster::start("");
        let mut play = Play::on_both(scene, view, nats(&cluster.server.url(), BRISK_MS));
        play.through(2);
        cluster.a.process.signal("STOP");
        play.through(5);
        assert!(play.restarts() >= 2 && !placement(&play.engine).starts_with("a "));
        cluster.a.process.signal("CONT");
        play.through(7);
        play.idle_until("a a b b");
        play.finish();
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_host_that_is_told_to_stop_says_so() {
    let mut cluster = Cluster::start("");
    // `wait_for` gives up long before this deadline.
    let mut play = Play::on_both("small", CELLS, nats(&cluster.server.url(), 600_000));
    play.through(4);
    cluster.a.process.signal("TERM");
    assert!(cluster.a.process.wait().success());
    let playing = thread::spawn(move || {
        play.finish();
        play
    });
    wait_for("the bands to be rebuilt", || playing.is_finished().then_some(()));
    let play = playing.join().unwrap();
    assert_eq!((&*placement(&play.engine), play.restarts()), ("b b b b", 2));
}

#[test]
#[ignore = "needs nats-server"]
fn a_server_restart_within_the_deadline_leaves_the_bands_on_hosts() {
    for (scene, view) in [("small", CIRCLE), ("open", CELLS)] {
        let mut cluster = Cluster::start("");
        let mut play = Play::on_both(scene, view, nats(&cluster.server.url(), PATIENT_MS));
        play.through(4);
        // What the next tick sends piles up in the frozen server, and is lost with it.
        cluster.server.process.signal("STOP");
        thread::scope(|threads| {
            threads.spawn(|| play.through(5));
            cluster.server.restart("max_payload: 20000");
        });
        assert_eq!(placement(&play.engine), "a a b b");
        play.finish();
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_frozen_server_is_left_for_another_within_the_deadline() {
    const DEADLINE_MS: u32 = 8000;
    let route = format!("127.0.0.1:{}", free_port());
    let first = Server::start(&format!(r#"cluster {{ name: c, listen: "{route}" }}"#));
    let second = Server::start(&format!(
        r#"cluster {{ name: c, listen: "127.0.0.1:-1", routes: ["nats://{route}"] }}"#
    ));
    first.process.wait_for_log("Route connection created");
    let host = Host::with_deadline(&first.url(), "a", DEADLINE_MS);
    let mut play = Play::start("small", CIRCLE, nats(&first.url(), DEADLINE_MS));
    play.through(4);
    first.process.signal("STOP");
    play.through(5);
    // Had the deadline passed, the bands would have been rebuilt locally.
    assert_eq!(placement(&play.engine), "a a a a");
    first.process.signal("CONT");
    play.finish();
    drop((play, host, second));
}

#[test]
#[ignore = "needs nats-server"]
fn a_frozen_server_is_blamed_and_not_the_host() {
    let server = Server::start("");
    let host = Host::start(&server.url(), "a");
    let flags = ["load", "--scene=small", "--ticks=100000", "--nats", &server.url()];
    let world = Process::spawn(ninegrid().args(flags));
    wait_for("the world to tick", || (host.metric("requests_total") > 10.0).then_some(()));
    server.process.signal("STOP");
    world.wait_for_log("no NATS server could be reached");
    assert!(!world.log().contains("silent"), "{}", world.log());
}

#[test]
#[ignore = "needs nats-server"]
fn a_longer_outage_is_bridged_locally() {
    let mut cluster = Cluster::start("");
    let mut play = Play::on_both("small", CIRCLE, nats(&cluster.server.url(), BRISK_MS));
    play.through(3);
    cluster.server.process.kill();
    play.through(6);
    assert_eq!(placement(&play.engine), "local local local local");
    cluster.server.restart("");
    play.idle_until("a a b b");
    play.finish();
}

#[test]
#[ignore = "needs nats-server"]
fn a_panic_is_the_bands_fault_and_spares_the_host() {
    let cluster = Cluster::start("");
    let mut play = Play::on_both("small", CIRCLE, nats(&cluster.server.url(), PATIENT_MS));
    play.through(4);
    play.saboteur.kill_band(1, 3);
    play.finish();
    assert_eq!((&*placement(&play.engine), play.restarts()), ("a a b b", 3));

    play.saboteur.kill_band(1, 4);
    let ended = play.engine.tick(&mut Batch::new());
    assert!(matches!(ended, Err(Error::Failed { .. })), "{ended:?}");
    cluster.a.wait_until_empty();
    cluster.b.wait_until_empty();
}
