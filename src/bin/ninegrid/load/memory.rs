//! The process's resident memory, where the system tells it.

use serde::Serialize;

/// In bytes, for the engine and the generator together.
#[derive(Serialize)]
pub struct Memory {
    pub warm: u64,
    pub peak: u64,
    pub end: u64,
}

impl Memory {
    /// `warm` is what [`resident`] gave when the measured ticks began.
    pub fn since(warm: Option<u64>) -> Option<Self> {
        let (warm, end) = (warm?, resident()?);
        // The kernel updates its high-water mark lazily.
        Some(Self { warm, peak: status("VmHWM:")?.max(warm).max(end), end })
    }
}

pub fn resident() -> Option<u64> {
    status("VmRSS:")
}

fn status(key: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}
