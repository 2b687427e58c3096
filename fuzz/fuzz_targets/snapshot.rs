//! Any payload under a right header is refused, or else gives an engine that works.

#![no_main]

use ninegrid::{Batch, BlockingEngine, Command, Config, Gid, Query, Snapshot};
use std::{collections::HashSet, fs, path::Path};

const HEADER_LEN: usize = 28;

libfuzzer_sys::fuzz_target!(init: write_seeds(), |payload: &[u8]| {
    let _ = Snapshot::from_bytes(payload);
    for version in [1, 2, 3] {
        if let Ok(snapshot) = Snapshot::from_bytes(&framed(version, payload)) {
            exercise(snapshot);
        }
    }
});

/// The fuzzer would never guess the checksums.
fn framed(version: u32, payload: &[u8]) -> Vec<u8> {
    let mut bytes = b"NINEGRID".to_vec();
    bytes.extend(version.to_le_bytes());
    bytes.extend((payload.len() as u64).to_le_bytes());
    bytes.extend(crc32fast::hash(payload).to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes.extend(payload);
    bytes
}

fn exercise(snapshot: Snapshot) {
    let last_tick = snapshot.tick();
    let engine = BlockingEngine::restore(snapshot.config().with_bands(2), snapshot).unwrap();
    let ids: Vec<_> = engine.dump().unwrap().cells.into_iter().flat_map(|c| c.members).collect();
    let ask = |&id| {
        let at = engine.get(id).unwrap().position;
        [Query::visible_to(id), Query::watchers_of(id), Query::nine_grid(at), Query::nearest(at, 3)]
    };
    engine.query_batch(ids.iter().flat_map(ask)).unwrap();

    // For any pair, enter and leave alternate, and every enter gets its leave.
    let mut seen = HashSet::new();
    for change in engine.picture().unwrap().changes() {
        seen.extend(change.entered().iter().map(|&target| (change.watcher(), target)));
    }
    let moves = ids.iter().map(|&id| Command::Move { id, place: Gid(0).into() }).collect();
    let removes = ids.iter().map(|&id| Command::Remove { id, place: None }).collect();
    for mut batch in [Batch::new(), moves, removes] {
        // The snapshot may hold earlier ticks that nobody claimed.
        let tick = std::iter::repeat_with(|| engine.tick(&mut batch).unwrap())
            .find(|tick| tick.number() > last_tick)
            .unwrap();
        for change in tick.changes() {
            let pair = |&target| (change.watcher(), target);
            assert!(change.left().iter().map(pair).all(|pair| seen.remove(&pair)));
            assert!(change.entered().iter().map(pair).all(|pair| seen.insert(pair)));
        }
        Snapshot::from_bytes(&engine.snapshot().unwrap().to_bytes()).unwrap();
    }
    assert_eq!(seen, HashSet::new());
    engine.shutdown().unwrap();
}

/// Seeds the corpus with the world of each test case, just before each of its ticks.
fn write_seeds() {
    let fuzz = Path::new(env!("CARGO_MANIFEST_DIR"));
    let corpus = fuzz.join("corpus/snapshot");
    fs::create_dir_all(&corpus).unwrap();
    let cases = fs::read_dir(fuzz.join("../tests/cases/views")).unwrap();
    for case in cases.map(|entry| entry.unwrap().path()) {
        let Ok(config) = Config::load(&case) else { continue };
        let engine = BlockingEngine::start(config).unwrap();
        for line in fs::read_to_string(case.with_extension("jsonl")).unwrap().lines() {
            if let Ok(command) = serde_json::from_str(line) {
                engine.submit(Batch::new().push(command)).unwrap();
            } else if line.contains("tick") {
                let bytes = engine.snapshot().unwrap().to_bytes();
                let name = format!("seed-{:08x}", crc32fast::hash(&bytes));
                fs::write(corpus.join(name), &bytes[HEADER_LEN..]).unwrap();
                engine.tick(&mut Batch::new()).unwrap();
            }
        }
        engine.shutdown().unwrap();
    }
}
