//! Undisturbed worlds on hosts.

use crate::{
    cluster::{Cluster, Host, Server},
    play::{CELLS, CIRCLE, DIGESTS, PATIENT_MS, Play, nats},
};
use ninegrid::{Batch, BlockingEngine, Config, Grid};
use std::thread;

/// Also prints the bytes that `docs/nats.md` quotes.
fn check(scenes: impl IntoIterator<Item = &'static str>) {
    let Cluster { a, b, server } = Cluster::start("");
    let total = |name| a.metric(name) + b.metric(name);
    let bytes = || ["received_bytes_total", "sent_bytes_total"].map(total);
    for scene in scenes {
        for view in [CELLS, CIRCLE] {
            let mut play = Play::on_both(scene, view, nats(&server.url(), PATIENT_MS));
            play.through(0);
            let entities = play.engine.stats().unwrap().entities as f64;
            let (before, requests) = (bytes(), total("requests_total"));
            play.finish_unharmed_on("a a b b");
            assert!(total("requests_total") >= requests + 40.0);
            let [to, from] = [0, 1].map(|way| (bytes()[way] - before[way]) / entities / 10.0);
            println!(
                "{scene}, {view:?}: {to:.1} bytes to hosts and {from:.1} back, per entity and tick"
            );
        }
    }
}

#[test]
#[ignore = "needs nats-server and an optimised build"]
fn every_scene_has_its_digest() {
    check(DIGESTS.map(|(scene, _)| scene));
}

#[test]
#[ignore = "needs nats-server"]
fn two_worlds_share_the_hosts() {
    let Cluster { a, b, server } = Cluster::start("");
    let mut plays =
        [CELLS, CIRCLE].map(|view| Play::on_both("small", view, nats(&server.url(), PATIENT_MS)));
    thread::scope(|threads| {
        for play in &mut plays {
            threads.spawn(|| play.finish_unharmed_on("a a b b"));
        }
    });
    assert_eq!([a.metric("bands"), b.metric("bands")], [4.0, 4.0]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_new_host_takes_a_share_without_a_restart() {
    let server = Server::start("");
    let _a = Host::start(&server.url(), "a");
    let mut play = Play::start("small", CIRCLE, nats(&server.url(), PATIENT_MS));
    play.through(4);
    let b = Host::start(&server.url(), "b");
    play.idle_until("a a b b");
    play.finish_unharmed_on("a a b b");
    assert_eq!(b.metric("bands"), 2.0);
}

#[test]
#[ignore = "needs nats-server"]
fn a_host_has_its_metrics_from_the_start() {
    let server = Server::start("");
    let host = Host::start(&server.url(), "a");
    for name in ["bands", "requests_total", "busy_seconds", "refused_messages_total"] {
        assert_eq!(host.metric(name), 0.0, "{name}");
    }
    assert_eq!(host.scrape().matches("# HELP ninegrid_host_").count(), 6);
    let mut play = Play::start("small", CELLS, nats(&server.url(), PATIENT_MS));
    play.finish_unharmed_on("a a a a");
    for name in
        ["bands", "requests_total", "busy_seconds", "received_bytes_total", "sent_bytes_total"]
    {
        assert!(host.metric(name) > 0.0, "{name}");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn bands_that_share_a_window_give_the_same_events() {
    let cluster = Cluster::start("");
    let config = Config::new(Grid::new(0.0..1.0, 1, 0.0..128.0, 128).unwrap()).with_bands(128);
    let engine =
        BlockingEngine::start(config.with_nats(nats(&cluster.server.url(), PATIENT_MS))).unwrap();
    let mut batch = Batch::new();
    (0..1000).for_each(|id| _ = batch.add(id, [0.5, 64.5]));
    assert_eq!(engine.tick(&mut batch).unwrap().enters(), 1000 * 999);
    let stats = engine.stats().unwrap();
    assert!(stats.band_restarts == 0 && stats.bands.iter().all(|band| band.host.is_some()));
}
