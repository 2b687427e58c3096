//! Small, lost, late, repeated and damaged messages change nothing.

use crate::{
    cluster::{Cluster, Host, Server},
    play::{BRISK_MS, CELLS, CIRCLE, PATIENT_MS, Play, nats, placement, tiny_world},
    relay::{Fate, relay},
};
use ninegrid::{Batch, BlockingEngine};
use std::sync::Mutex;

#[test]
#[ignore = "needs nats-server"]
fn ticks_and_rebuilds_pass_a_tiny_max_payload() {
    for (scene, view, max_payload) in [("small", CIRCLE, 512), ("open", CELLS, 4096)] {
        let cluster = Cluster::start(&format!("max_payload: {max_payload}"));
        let mut play = Play::on_both(scene, view, nats(&cluster.server.url(), PATIENT_MS));
        play.through(4);
        play.saboteur.kill_band(2, 1);
        play.finish();
        assert_eq!((&*placement(&play.engine), play.restarts()), ("a a b b", 1));
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_max_payload_too_small_to_use_is_refused() {
    let server = Server::start("max_payload: 100");
    let error = BlockingEngine::start(tiny_world(nats(&server.url(), BRISK_MS))).unwrap_err();
    assert!(error.to_string().contains("max_payload is 100, but must be at least 512"), "{error}");
}

#[test]
#[ignore = "needs nats-server"]
fn a_bad_network_costs_no_band() {
    let (server, random) =
        (Server::start("max_payload: 2048"), Mutex::new(fastrand::Rng::with_seed(0)));
    let url = relay(server.port, move |_| {
        let mut random = random.lock().unwrap();
        match random.u8(..20) {
            0 => Fate::Lose,
            1 => Fate::Damage,
            2 | 3 => Fate::Repeat,
            4 => Fate::Delay(random.usize(1..30)),
            5 | 6 => Fate::RepeatLater(random.usize(1..300)),
            _ => Fate::Pass,
        }
    });
    let hosts = ["a", "b"].map(|name| Host::start(&url, name));
    Play::on_both("small", CIRCLE, nats(&url, PATIENT_MS)).finish_unharmed_on("a a b b");
    assert!(hosts.iter().map(|host| host.metric("refused_messages_total")).sum::<f64>() > 0.0);
}

#[test]
#[ignore = "needs nats-server"]
fn hosts_that_answer_but_get_no_data_through_neither_hang_nor_end_the_engine() {
    let server = Server::start("");
    let url = relay(server.port, |size| if size > 1000 { Fate::Lose } else { Fate::Pass });
    let _hosts = ["a", "b", "c", "d", "e", "f"].map(|name| Host::start(&url, name));
    let engine =
        BlockingEngine::start(tiny_world(nats(&server.url(), BRISK_MS)).with_bands(1)).unwrap();
    let mut batch = Batch::new();
    (0..1000).for_each(|id| _ = batch.add(id, [250.0, 250.0]));
    assert_eq!(engine.tick(&mut batch).unwrap().enters(), 1000 * 999);
    assert_eq!(engine.stats().unwrap().band_restarts, 3);
}

#[test]
#[ignore = "needs nats-server"]
fn the_threads_that_write_to_sockets_alone_block_sigpipe() {
    let server = Server::start("");
    let host = Host::start(&server.url(), "a");
    let threads = ["ninegrid-nats", "ninegrid-metric", "ninegrid"];
    assert_eq!(threads.map(|name| host.process.blocks_sigpipe(name)), [true, true, false]);
}
