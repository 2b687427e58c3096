//! What an engine exports. `stack/` checks what Prometheus and Grafana make of it.
#![cfg(feature = "exporter")]

mod catalogue;
mod counts;
mod descriptor_limit;
mod endpoint;
mod exporter;
mod labels;

#[allow(dead_code)]
#[path = "../engine/sabotage.rs"]
mod sabotage;
