//! Snapshot files. That a restored engine gives the same events is tested on random worlds.

use crate::{
    oracle::Events,
    support::{abandon_tick, assert_same, config, start, tick},
};
use ninegrid::{
    Batch, Beacon, BlockingEngine, Config, Distance, Grid, InlineEngine, Linger, OutOfBounds,
    Properties, Query, Roles, Snapshot, SnapshotError, Tier, Update, View,
};

/// [`every_feature`], in format version 1. Never write this file again: it stands for those that
/// users have.
const VERSION_1: &[u8] = include_bytes!("version-1.snapshot");
/// [`every_later_feature`], in format version 2. Nor this one.
const VERSION_2: &[u8] = include_bytes!("version-2.snapshot");
/// [`every_latest_feature`], in format version 3. Nor this one.
const VERSION_3: &[u8] = include_bytes!("version-3.snapshot");

fn rules() -> Config {
    let config = config()
        .with_out_of_bounds(OutOfBounds::Clamp)
        .with_cell_margin(4.0)
        .with_radius_margin(5.0)
        .with_report_jumps(false);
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

fn later_rules() -> Config {
    rules().with_report_jumps(true).with_height_margin(2.0).with_distance(Distance::Solid)
}

/// The same for what version 2 added: heights, groups, hides, a family, and enters and
/// moves that wait.
fn every_later_feature() -> BlockingEngine {
    let (engine, mut batch) = (start(later_rules()), Batch::new());
    let npc = Properties::new().with_view(View::None);
    let player = Properties::new().with_view(View::Radius(60.0)).with_height(9.0).with_margin(1.5);
    batch.add_with(1, [100.0, 495.0, 3.0], player.with_enter_budget(2).with_move_budget(1));
    batch.add_with(2, [800.0, 100.0], player.with_silent(true).with_beacons(false));
    batch.add_with(3, [810.0, 100.0], npc.with_range(30.0).with_priority(200));
    batch.add_with(4, [815.0, 100.0], npc.with_audience(1 << 40).with_moves(false));
    batch.add(5, [820.0, 100.0]).attach(5, 3).hide(5, 4);
    batch.join(1, 1 << 40, Roles::new().with_seen(false));
    batch.join(2, 1 << 40, Roles::new().with_scouts(true));
    (10..20).for_each(|id| _ = batch.add_with(id, [90.0 + id as f32, 500.0], npc));
    engine.tick(&mut batch).unwrap();
    (10..20).for_each(|id| _ = batch.move_to(id, [90.0 + id as f32, 501.0]));
    batch.jump_to(3, [811.0, 100.0, -1.0]).remove(66);
    abandon_tick(&engine, batch);
    let mut pending = Batch::new();
    pending.jump_to(10, [101.0, 490.0, 2.0]).unhide(5, 4).hide(1, 19).detach(5).attach(18, 11);
    engine.submit(pending.join(5, 7, Roles::new()).follow(5, 1).add(1, [0.0, 0.0])).unwrap();
    engine
}

/// The same for what version 3 added: carried children, fields and terrain that wait, an overdraft,
/// rooms, sizes, lingering targets, signals and resends.
fn every_latest_feature() -> BlockingEngine {
    let (engine, mut batch) = (start(later_rules()), Batch::new());
    let npc = Properties::new().with_view(View::None).with_room(1);
    let player = Properties::new().with_view(View::Radius(60.0)).with_room(1);
    batch.add_with(1, [100.0, 495.0], player.with_bandwidth(50).with_terrain(2));
    batch.add_with(2, [105.0, 495.0], player);
    batch
        .add_with(3, [170.0, 495.0], npc.with_size(20.0).with_room(2).with_linger(Linger::Ticks(5)))
        .link_rooms(0, [1, 2]);
    (10..20).for_each(|id| _ = batch.add_with(id, [110.0 + id as f32, 500.0], npc));
    engine.tick(batch.attach_carried(11, 10)).unwrap();
    (10..20).for_each(|id| _ = batch.touch(id, 1 << id));
    batch.move_to(10, [121.0, 501.0]).unlink_rooms(0, [1, 2]).remove(66);
    abandon_tick(&engine, batch);
    let mut pending = Batch::new();
    (20..40).for_each(|id| _ = pending.add_with(id, [90.0, 470.0 + id as f32], npc));
    pending.touch(12, 1).signal(7, 13, None).resend(2, 14, 6).move_to(10, [122.0, 501.0]);
    engine.submit(pending.link_rooms(0, [2, 3]).add(1, [0.0, 0.0])).unwrap();
    engine
}

fn assert_goes_on_alike(bytes: &[u8], original: BlockingEngine, rules: Config) {
    let snapshot = Snapshot::from_bytes(bytes).unwrap();
    assert_eq!((snapshot.tick(), snapshot.config().with_bands(2)), (2, rules.clone()));
    let restored = BlockingEngine::restore(rules.with_bands(5), snapshot).unwrap();
    let (mut events, mut rejections) = (0, 0);
    for _ in 0..8 {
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
    for entity in original.snapshot().unwrap().entities() {
        assert_eq!(restored.get(entity.id).unwrap(), entity);
    }
}

#[test]
fn a_version_1_file_opens_whole() {
    assert_goes_on_alike(VERSION_1, every_feature(), rules());
}

#[test]
fn a_version_2_file_opens_whole() {
    assert_eq!(VERSION_2[8], 2);
    // Its budgets were filled in another order, so other enters wait than in a file of today.
    let snapshot = Snapshot::from_bytes(VERSION_2).unwrap();
    let restored = BlockingEngine::restore(later_rules(), snapshot).unwrap();
    let original = every_later_feature();
    let mut entered = Vec::new();
    for _ in 0..8 {
        tick(&original);
        for change in tick(&restored).changes() {
            entered.extend(change.entered().iter().map(|&target| (change.watcher(), target)));
        }
    }
    entered.sort();
    let told_to_1 = [2, 4, 11, 12, 13, 14, 15, 16, 17, 18].map(|target| (1, target));
    assert_eq!(entered, [&told_to_1[..], &[(5, 1)]].concat());
    let seen = |engine: &BlockingEngine, id| {
        let mut seen = engine.query(Query::visible_to(id)).unwrap().to_vec();
        seen.sort();
        seen
    };
    for entity in original.snapshot().unwrap().entities() {
        assert_eq!(seen(&restored, entity.id), seen(&original, entity.id));
        assert_eq!(restored.get(entity.id).unwrap(), entity);
    }

    let snapshot = Snapshot::from_bytes(VERSION_2).unwrap();
    assert!(snapshot.follows().eq([(5, 1)]) && snapshot.hides().eq([(1, 19)]));
    assert!(snapshot.parents().eq([(18, 11)]));
    assert_eq!((snapshot.entities().count(), snapshot.groups().count()), (15, 3));
    assert!(snapshot.waiting_enters().count() > 3);
}

#[test]
fn a_version_3_file_opens_whole() {
    assert_eq!(VERSION_3[8], 3);
    assert_goes_on_alike(VERSION_3, every_latest_feature(), later_rules());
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

fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let checksum = crc32fast::hash(&bytes[28..]);
    bytes[20..24].copy_from_slice(&checksum.to_le_bytes());
    let checksum = crc32fast::hash(&bytes[..24]);
    bytes[24..28].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

#[test]
fn any_payload_under_right_checksums_is_refused_or_plays() {
    let (mut rng, mut played) = (fastrand::Rng::with_seed(1), 0);
    let other = Config::new(Grid::new(50.0..1200.0, 7, 50.0..1200.0, 30).unwrap());
    for round in 0..10_000 {
        let file = [VERSION_2, VERSION_3][round / 2 % 2];
        let mut bytes = file.to_vec();
        for _ in 0..rng.u8(1..3) {
            let most = rng.choice([3, 20, u8::MAX]).unwrap();
            bytes[rng.usize(28..file.len())] = rng.u8(..=most);
        }
        let Ok(snapshot) = Snapshot::from_bytes(&resealed(bytes)) else { continue };
        let config = match round % 2 {
            0 => snapshot.config(),
            _ => other.clone().with_report_moves(true).with_report_watched(true),
        };
        let ids: Vec<_> = snapshot.entities().map(|it| it.id).collect();
        assert!(snapshot.groups().all(|(member, ..)| ids.contains(&member)));
        let Ok(mut engine) = InlineEngine::restore(config, snapshot) else { continue };
        ids.iter().for_each(|&id| _ = engine.why(1, id));
        (0..2).for_each(|_| _ = engine.tick(&mut Batch::new()).unwrap());
        Snapshot::from_bytes(&engine.snapshot().to_bytes()).unwrap();
        played += 1;
    }
    assert!(played > 1000, "only {played} were played");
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
