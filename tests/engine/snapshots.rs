//! Snapshot files. That a restored engine gives the same events is tested on random worlds.

use crate::{
    oracle::Events,
    support::{abandon_tick, assert_same, config, start, tick},
};
use ninegrid::{
    Batch, Beacon, BlockingEngine, Config, Error, OutOfBounds, Properties, Snapshot, SnapshotError,
    Tier, Update, View,
};

/// [`every_feature`], in format version 1. Never write this file again: it stands for those that
/// users have.
const VERSION_1: &[u8] = include_bytes!("version-1.snapshot");

fn rules() -> Config {
    let config = config()
        .with_out_of_bounds(OutOfBounds::Clamp)
        .with_cell_margin(4.0)
        .with_radius_margin(5.0);
    config.with_report_moves(true).with_report_watched(true).with_tiers([Tier::new(20.0, 4)])
}

/// Something in each part of the format: held pairs, follows, pending changes, a waiting rejection
/// and a tick that nobody has taken.
fn every_feature() -> BlockingEngine {
    let (engine, mut batch, npc) =
        (start(rules()), Batch::new(), Properties::new().with_view(View::None));
    batch.add_with(1, [100.0, 495.0], Properties::new().with_view(View::Radius(30.0)).with_sees(3));
    batch.add_with(2, [100.0, 520.0], npc.with_layers(2)).add_with(
        3,
        [110.0, 490.0],
        Properties::new().with_limit(1),
    );
    batch.add_with(4, [900.0, 900.0], npc.with_beacon(Beacon::World));
    batch.add_with(
        5,
        [300.0, 495.0],
        Properties::new().with_beacon(Beacon::Within(250.0)).with_wakes(false),
    );
    batch.add_with(u64::MAX, [5.0, 5.0], npc.with_space(7)).follow(1, u64::MAX);
    engine.tick(&mut batch).unwrap();
    batch.move_to(2, [98.0, 528.0]).move_to(4, [910.0, 900.0]).add(6, [120.0, 480.0]).remove(66);
    abandon_tick(&engine, batch);
    let mut pending = Batch::new();
    pending
        .remove(6)
        .add(6, [700.0, 100.0])
        .refresh(3)
        .unfollow(1, u64::MAX)
        .follow(3, u64::MAX)
        .add(1, [0.0, 0.0]);
    engine
        .submit(pending.move_to(1, [101.0, 495.0]).set(5, Update::new().with_wakes(true)))
        .unwrap();
    engine
}

#[test]
fn a_version_1_file_opens_whole() {
    let (original, snapshot) = (every_feature(), Snapshot::from_bytes(VERSION_1).unwrap());
    assert_eq!((snapshot.tick(), snapshot.config().with_bands(2)), (2, rules()));
    let restored = BlockingEngine::restore(rules().with_bands(5), snapshot).unwrap();
    let (mut events, mut rejections) = (0, 0);
    for _ in 0..6 {
        let (expected, actual) = (tick(&original), tick(&restored));
        assert_same(&Events::from(&actual), &Events::from(&expected));
        let reasons = |tick: &ninegrid::Tick| {
            tick.rejected().iter().map(|r| (r.id, r.rejection.reason())).collect::<Vec<_>>()
        };
        assert_eq!(reasons(&actual), reasons(&expected));
        (events, rejections) =
            (events + Events::from(&actual).count(), rejections + actual.rejected().len());
    }
    assert!(events > 20 && rejections == 2, "{events} events and {rejections} rejections");
    for id in [1, 2, 3, 4, 5, 6, u64::MAX] {
        assert_eq!(restored.get(id).unwrap(), original.get(id).unwrap());
    }
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    for len in 0..VERSION_1.len() {
        assert!(
            matches!(Snapshot::from_bytes(&VERSION_1[..len]), Err(SnapshotError::Truncated { .. })),
            "{len}"
        );
    }
    for bit in 0..8 * VERSION_1.len() {
        let mut bytes = VERSION_1.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        match Snapshot::from_bytes(&bytes) {
            Err(SnapshotError::NotASnapshot) if bit < 64 => {}
            Err(SnapshotError::Damaged(_)) => {}
            other => panic!("bit {bit}: {other:?}"),
        }
    }
    assert!(matches!(
        Snapshot::from_bytes(&[VERSION_1, &[0]].concat()),
        Err(SnapshotError::Damaged(_))
    ));
}

#[test]
fn a_newer_file_is_refused_as_such() {
    let mut bytes = VERSION_1.to_vec();
    bytes[8] = 200;
    let checksum = crc32fast::hash(&bytes[..24]);
    bytes[24..28].copy_from_slice(&checksum.to_le_bytes());
    assert!(matches!(Snapshot::from_bytes(&bytes), Err(SnapshotError::Newer { version: 200, .. })));
}

#[test]
fn a_config_that_would_change_the_events_is_refused() {
    for (config, key) in [
        (rules().with_radius_margin(6.0), "radius_margin"),
        (rules().with_tiers([]), "tiers"),
        (rules().with_max_entities(6), "max_entities"),
    ] {
        let error =
            BlockingEngine::restore(config, Snapshot::from_bytes(VERSION_1).unwrap()).unwrap_err();
        assert!(
            matches!(error, Error::Snapshot(SnapshotError::Mismatch(_)))
                && error.to_string().contains(key),
            "{error}"
        );
    }
}

#[test]
fn saving_replaces_the_file_and_errors_name_it() {
    let (folder, snapshot) = (tempfile::tempdir().unwrap(), every_feature().snapshot().unwrap());
    let path = folder.path().join("world");
    assert!(Snapshot::load(&path).unwrap_err().to_string().contains(path.to_str().unwrap()));
    assert!(matches!(snapshot.save(path.join("nowhere")), Err(SnapshotError::Io { .. })));

    std::fs::write(&path, "an older file").unwrap();
    assert!(matches!(Snapshot::load(&path), Err(SnapshotError::NotASnapshot)));
    snapshot.save(&path).unwrap();
    assert_eq!(Snapshot::load(&path).unwrap().to_bytes(), snapshot.to_bytes());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
