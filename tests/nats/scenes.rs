//! Undisturbed worlds on hosts.

use crate::{
    cluster::{Cluster, Host, Server, wait_for},
    play::{CELLS, CIRCLE, DIGESTS, PATIENT_MS, Play, nats, placement, tiny_world},
};
use metrics_exporter_prometheus::PrometheusBuilder;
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
fn a_host_takes_up_a_recorder_that_is_installed_later() {
    let server = Server::start("");
    let _host = ninegrid::Host::start(nats(&server.url(), PATIENT_MS), "early").unwrap();
    let mut play = Play::start("small", CELLS, nats(&server.url(), PATIENT_MS));
    play.through(4);
    let recorder = PrometheusBuilder::new().install_recorder().unwrap();
    play.finish_unharmed_on("early early early early");
    for series in ["bands{host=\"early\"} 4\n", "requests_total{host=\"early\"} 24\n"] {
        wait_for(series, || recorder.render().contains(series).then_some(()));
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_long_run_of_commands_reaches_a_host_as_the_world_that_it_leaves() {
    let server = Server::start("");
    let host = Host::start(&server.url(), "a");
    let config = tiny_world(nats(&server.url(), PATIENT_MS)).with_bands(1);
    let (engine, mut batch) = (BlockingEngine::start(config).unwrap(), Batch::new());
    engine.tick(batch.add(1, [10.0, 10.0]).add(2, [490.0, 490.0])).unwrap();
    for _ in 0..30 {
        (0..10_000).for_each(|_| _ = batch.move_to(2, [20.0, 20.0]));
        engine.apply(&mut batch).unwrap();
    }
    assert_eq!(engine.tick(&mut batch).unwrap().enters(), 2);
    assert_eq!(engine.tick(batch.remove(2)).unwrap().leaves(), 2);
    assert!(host.metric("received_bytes_total") < 300_000.0);
    assert_eq!((&*placement(&engine), engine.stats().unwrap().band_restarts), ("a", 0));
}

#[test]
#[ignore = "needs nats-server"]
fn hosts_follow_a_world_that_shrinks_and_gets_new_slots() {
    let cluster = Cluster::start("");
    let config = Config::new(Grid::new(0.0..30_000.0, 30_000, 0.0..1.0, 1).unwrap()).with_bands(2);
    let engine =
        BlockingEngine::start(config.with_nats(nats(&cluster.server.url(), PATIENT_MS))).unwrap();
    let mut batch = Batch::new();
    (0..10_000).for_each(|id| _ = batch.add(id, [3.0 * id as f32, 0.5]));
    engine.tick(&mut batch).unwrap();
    (0..9998).for_each(|id| _ = batch.remove(id));
    engine.tick(&mut batch).unwrap();
    let tick = engine.tick(batch.move_to(9999, [3.0 * 9998.0, 0.5])).unwrap();
    assert_eq!((tick.key_count(), tick.change_for(9998).unwrap().entered()), (2, &[9999][..]));
    assert_eq!(engine.stats().unwrap().band_restarts, 0);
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
