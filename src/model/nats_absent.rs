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

#[test]
fn a_nats_table_is_refused_with_the_reason() {
    let error = crate::Config::from_toml(include_str!("../../config/nats.toml")).unwrap_err();
    assert!(error.to_string().contains("with the cargo feature `nats`"), "{error}");
}
