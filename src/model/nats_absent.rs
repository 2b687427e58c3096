//! Stands in for the `[nats]` table in a build without the `nats` feature.

use super::error::ConfigError;
use serde::{Deserialize, Serialize};

/// A `[nats]` table, which can only be refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Nats {}

impl Nats {
    pub fn validate(&self) -> Result<(), ConfigError> {
        Err(ConfigError("[nats] needs a build of ninegrid with the cargo feature `nats`".into()))
    }
}
