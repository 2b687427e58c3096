//! `ninegrid load`, run as a user runs it.
#![cfg(feature = "cli")]

mod browser;
mod budget;
mod capacity;
#[cfg(unix)]
mod chromium;
mod clients;
mod costs;
mod digests;
mod features;
mod flags;
mod frame;
mod games;
#[cfg(unix)]
mod interrupt;
mod network;
mod pacing;
mod queries;
mod report;
mod rules;
mod run;
mod scenarios;
mod summary;
