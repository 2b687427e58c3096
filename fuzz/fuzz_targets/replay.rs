//! Any bytes are read as a script or a trace, or refused, and any trace fits the world made for it.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../src/bin/ninegrid/replay/fit.rs"]
mod fit;
#[path = "../../src/bin/ninegrid/replay/input/mod.rs"]
mod input;

use input::{Lines, script, trace::Trace};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut lines = Lines::new(bytes);
    if input::is_script(&mut lines).unwrap_or(false) {
        while let Ok(Some(line)) = lines.take() {
            let _ = script::parse(&line);
        }
    } else if let Ok(trace) = Trace::read(lines, &Default::default(), None, |_| ()) {
        let positions = trace.rows.iter().map(|row| row.at);
        let grid = fit::grid_around(positions.clone(), None).unwrap();
        for at in positions.filter(|at| at.x.abs() < 1e15 && at.y.abs() < 1e15) {
            assert!(grid.gid_at(at).is_some());
        }
    }
});
