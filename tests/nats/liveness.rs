//! Only silence is death, and an ended world leaves nothing behind.

use crate::{
    cluster::{Cluster, Host, Server, wait_for},
    play::{BRISK_MS, CELLS, PATIENT_MS, Play, nats, placement, tiny_world},
    relay::{Fate, relay},
};
use ninegrid::{Batch, BlockingEngine, Properties, View};
use std::{
    env, fs,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

const DEADLINE: Duration = Duration::from_millis(BRISK_MS as u64);

#[test]
#[ignore = "needs nats-server"]
fn an_idle_world_keeps_its_bands() {
    let cluster = Cluster::start("");
    let mut play = Play::on_both("small", CELLS, nats(&cluster.server.url(), BRISK_MS));
    play.through(4);
    thread::sleep(4 * DEADLINE);
    play.finish_unharmed_on("a a b b");
}

#[test]
#[ignore = "needs nats-server"]
fn a_tick_longer_than_the_deadline_is_no_death() {
    let server = Server::start("");
    let _host = Host::start(&server.url(), "a");
    let config = tiny_world(nats(&server.url(), BRISK_MS)).with_bands(1);
    let engine = BlockingEngine::start(config).unwrap();
    let picky = Properties::new().with_view(View::Radius(1.0)).with_limit(1);
    let (mut entities, mut busy) = (0, Duration::ZERO);
    // A crowd on one spot, in which each seeks its nearest, grows until a single tick is work enough.
    loop {
        let (mut batch, more) = (Batch::new(), 2000 + entities / 2);
        for id in entities..entities + more {
            batch.add_with(id, [50.0, 50.0], picky);
        }
        engine.tick(&mut batch).unwrap();
        let stats = engine.stats().unwrap();
        assert_eq!((&*placement(&engine), stats.band_restarts), ("a", 0));
        if stats.bands[0].busy - busy > DEADLINE * 3 / 2 {
            break;
        }
        (entities, busy) = (entities + more, stats.bands[0].busy);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn hosts_free_the_bands_of_a_coordinator_that_vanished() {
    let (cluster, is_cut) = (Cluster::start(""), Arc::new(AtomicBool::new(false)));
    let url = relay(cluster.server.port, {
        let is_cut = is_cut.clone();
        move |_| if is_cut.load(Ordering::Relaxed) { Fate::Lose } else { Fate::Pass }
    });
    let mut play = Play::on_both("small", CELLS, nats(&url, BRISK_MS));
    play.through(4);
    assert_eq!(cluster.a.metric("bands"), 2.0);
    is_cut.store(true, Ordering::Relaxed);
    cluster.a.wait_until_empty();
    cluster.b.wait_until_empty();

    is_cut.store(false, Ordering::Relaxed);
    play.idle_until("a a b b");
    play.finish();
    assert!(play.restarts() >= 4);
}

#[test]
#[ignore = "needs nats-server"]
fn a_shutdown_frees_the_bands_and_leaves_no_thread() {
    const ALONE: &str = "NINEGRID_TEST_RUNS_ALONE";
    // Threads are counted for a whole process, so this test gets one to itself.
    if env::var_os(ALONE).is_none() {
        let mut alone = Command::new(env::current_exe().unwrap());
        let ran = alone.args(["--ignored", "leaves_no_thread"]).env(ALONE, "1").output().unwrap();
        let output = String::from_utf8_lossy(&ran.stdout);
        return assert!(output.contains(" 1 passed"), "{output}");
    }
    let threads = || fs::read_dir("/proc/self/task").unwrap().count();
    let (server, before) = (Server::start(""), threads());
    let a = Host::start(&server.url(), "a");
    let b = ninegrid::Host::start(nats(&server.url(), PATIENT_MS), "b").unwrap();
    let mut play = Play::on_both("small", CELLS, nats(&server.url(), PATIENT_MS));
    play.finish_unharmed_on("a a b b");
    play.engine.shutdown().unwrap();
    // The host would keep the bands of a silent world for longer than this waits.
    a.wait_until_empty();
    drop(b);
    // The kernel lists a thread for a moment after it was joined.
    wait_for("the threads to end", || (threads() == before).then_some(()));
}
