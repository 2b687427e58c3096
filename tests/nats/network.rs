//! Small, lost, late, repeated and damaged messages change no event.

use crate::{
    cluster::{Cluster, Host, Server, wait_for},
    play::{BRISK_MS, CELLS, CIRCLE, PATIENT_MS, Play, nats, placement, tiny_world},
    relay::{Fate, relay},
};
use ninegrid::{Batch, BlockingEngine, Config, Grid, Properties, View};
use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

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
fn a_lost_message_costs_one_rebuild_on_the_same_host() {
    let server = Server::start("max_payload: 2048");
    let next_fate = Arc::new(Mutex::new(None));
    let faulty = relay(server.port, {
        let next_fate = next_fate.clone();
        move |size| next_fate.lock().unwrap().take_if(|_| size > 1000).unwrap_or(Fate::Pass)
    });
    for (hosts_url, worlds_url) in [(&faulty, &server.url()), (&server.url(), &faulty)] {
        let _host = Host::start(hosts_url, "a");
        let mut play = Play::start("small", CIRCLE, nats(worlds_url, PATIENT_MS));
        for (step, fate) in (1..).zip([Fate::Lose, Fate::Damage]) {
            play.through(step - 1);
            *next_fate.lock().unwrap() = Some(fate);
            play.through(step);
            assert_eq!((&*placement(&play.engine), play.restarts()), ("a a a a", step));
        }
        play.finish();
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_large_tick_waits_for_a_slow_host_and_loses_nothing() {
    let server = Server::start("max_payload: 512");
    let host = Host::start(&server.url(), "a");
    let published = Arc::new(AtomicUsize::new(0));
    let url = relay(server.port, {
        let published = published.clone();
        move |size| {
            published.fetch_add(size, Ordering::Relaxed);
            Fate::Pass
        }
    });
    let config = Config::new(Grid::new(0.0..1000.0, 128, 0.0..1000.0, 128).unwrap());
    let config = config.with_bands(128).with_nats(nats(&url, PATIENT_MS));
    let engine = BlockingEngine::start(config).unwrap();
    let mut batch = Batch::new();
    engine.tick(&mut batch).unwrap();
    let (short_sighted, mut random) =
        (Properties::new().with_view(View::Radius(0.01)), fastrand::Rng::with_seed(0));
    for id in 0..12_000 {
        batch.add_with(id, [999.0 * random.f32(), 999.0 * random.f32()], short_sighted);
    }
    host.process.signal("STOP");
    thread::scope(|threads| {
        threads.spawn(|| engine.tick(&mut batch).unwrap());
        wait_for("a backlog", || (published.load(Ordering::Relaxed) > 8 << 20).then_some(()));
        host.process.signal("CONT");
    });
    assert_eq!(engine.stats().unwrap().band_restarts, 0);
    assert_eq!(placement(&engine), ["a"; 128].join(" "));
}

#[test]
#[ignore = "needs nats-server"]
fn a_network_that_keeps_failing_changes_no_event() {
    let server = Server::start("max_payload: 2048");
    let faults = Arc::new(Mutex::new(None::<fastrand::Rng>));
    let relays_faults = faults.clone();
    let url = relay(server.port, move |_| {
        let Some(random) = &mut *relays_faults.lock().unwrap() else { return Fate::Pass };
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
    let mut play = Play::start("small", CIRCLE, nats(&url, BRISK_MS));
    // With faults from the start, no host might ever get a whole request.
    play.through(0);
    assert!(hosts.iter().any(|host| host.metric("requests_total") > 0.0));
    *faults.lock().unwrap() = Some(fastrand::Rng::with_seed(0));
    play.finish();
    assert!(play.restarts() > 0);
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
