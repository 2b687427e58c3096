//! One self-contained HTML page about a run.

use ninegrid::BlockingEngine;
use std::{path::Path, time::Duration};

/// Collects what the page shows while a run goes on. Its memory is bounded however long that is.
pub struct Report {}

impl Report {
    /// `title` is shown as text.
    pub fn new(_title: &str) -> Self {
        Self {}
    }

    pub fn record_tick(&mut self, _took: Duration) {}

    /// Adds a line to the table at the top.
    pub fn add_fact(&mut self, _name: &str, _value: impl std::fmt::Display) {}

    /// Reads the bands and the density from `engine`, and writes the page.
    pub fn write(&self, _engine: &BlockingEngine, _path: &Path) -> anyhow::Result<()> {
        anyhow::bail!("reports are not built yet")
    }
}
