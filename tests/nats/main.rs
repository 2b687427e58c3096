//! Bands on hosts, with a real `nats-server` and real `ninegrid host` processes on loopback.
//! `.ci/parts/nats.sh` runs the tests that need them.

#![cfg(all(feature = "cli", feature = "nats", target_os = "linux"))]

mod access;
mod cases;
mod cluster;
mod failures;
mod liveness;
mod network;
mod play;
mod random_worlds;
mod relay;
mod scenes;
mod settings;
mod strangers;

#[allow(dead_code)]
#[path = "../engine/generator/mod.rs"]
mod generator;
#[allow(dead_code, unused_imports)]
#[path = "../engine/oracle/mod.rs"]
mod oracle;
#[allow(dead_code)]
#[path = "../replay/support.rs"]
mod replay;
#[allow(dead_code)]
#[path = "../engine/sabotage.rs"]
mod sabotage;
#[allow(dead_code)]
#[path = "../../src/bin/ninegrid/load/scene.rs"]
mod scene;
#[allow(dead_code)]
#[path = "../engine/support.rs"]
mod support;
