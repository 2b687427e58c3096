//! Stands in for this module in a build without the `nats` feature, where no band has a host.

use crate::{Config, ConfigError, Error, actors::BandCall};
use ractor::{ActorCell, ActorRef, SpawnErr};
use serde::{Deserialize, Serialize};

/// A `[nats]` table, which can only be refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Nats {}

impl Nats {
    pub fn validate(&self) -> Result<(), ConfigError> {
        Err(ConfigError("[nats] needs a build of ninegrid with the cargo feature `nats`".into()))
    }
}

pub(crate) enum Hosts {}

impl Hosts {
    pub async fn find(_: &Nats, _: &Config, _: usize) -> Result<Self, Error> {
        unreachable!("a config with [nats] is not valid")
    }

    pub async fn start(
        &mut self,
        _: usize,
        _: ActorCell,
    ) -> Option<Result<ActorRef<BandCall>, SpawnErr>> {
        match *self {}
    }

    pub fn name(&self, _: usize) -> Option<&str> {
        match *self {}
    }

    pub fn blame(&mut self, _: usize) -> bool {
        match *self {}
    }

    pub fn band_to_move(&mut self) -> Option<usize> {
        match *self {}
    }
}

#[test]
fn a_nats_table_is_refused_with_the_reason() {
    let error = Config::from_toml(include_str!("../../config/nats.toml")).unwrap_err();
    assert!(error.to_string().contains("with the cargo feature `nats`"), "{error}");
}
