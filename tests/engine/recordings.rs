//! A recording plays back as the engine ran, and its reader takes any bytes.

use crate::{
    generator::Generator,
    oracle::{Events, Oracle},
    support::{Disk, abandon_tick, assert_same, config, for_seeds, start, tick},
};
use ninegrid::{
    Batch, Beacon, Config, Error, Gid, InlineEngine, Place, Properties, Recorded, Recording,
    RecordingError, Roles, Tick, Update, View,
};

/// [`record_every_command`], in format version 1. Never write this file again: it stands for those
/// that users have.
const VERSION_1: &[u8] = include_bytes!("version-1.recording");
const HEADER_LEN: usize = 16;

/// The ticks, of which refused ones are `None`, and the rejections.
#[derive(Default)]
struct Outcome(Vec<Option<Events>>, Vec<String>);

impl Outcome {
    fn add_tick(&mut self, tick: Result<Tick, Error>) {
        assert!(matches!(tick, Ok(_) | Err(Error::TooManyEvents { .. })), "{tick:?}");
        self.0.push(tick.ok().as_ref().map(Events::from));
    }

    fn add_rejections(&mut self, rejected: Result<Vec<ninegrid::Rejected>, Error>) {
        self.1.extend(rejected.unwrap().iter().map(ToString::to_string));
    }

    fn of(bytes: &[u8]) -> Self {
        let (recording, mut outcome) = (Recording::open(bytes).unwrap(), Self::default());
        let mut engine =
            InlineEngine::restore(recording.config(), recording.snapshot().clone()).unwrap();
        for recorded in recording {
            match recorded.unwrap() {
                Recorded::Batch(mut batch) => outcome.add_rejections(engine.apply(&mut batch)),
                _ => outcome.add_tick(engine.tick(&mut Batch::new())),
            }
        }
        outcome
    }

    #[track_caller]
    fn assert_same(&self, expected: &Self) {
        assert_eq!((self.0.len(), &self.1), (expected.0.len(), &expected.1));
        for (actual, expected) in self.0.iter().zip(&expected.0) {
            assert_eq!(actual.is_some(), expected.is_some());
            actual
                .iter()
                .zip(expected)
                .for_each(|(actual, expected)| assert_same(actual, expected));
        }
    }
}

/// Each recording starts between two ticks, with changes pending.
#[test]
fn random_worlds_replay_with_the_same_events_rejections_and_refusals() {
    for_seeds(100, |seed| {
        let mut random = Generator::new(seed + (3 << 32), 40);
        let mut oracle = Oracle::new(random.setup.clone());
        let config = (random.setup.config().with_bands(random.rng.usize(1..5)))
            .with_max_entities(random.rng.choice([10, 1000]).unwrap())
            .with_max_events_per_tick(random.rng.choice([30, 1 << 20, 1 << 20]).unwrap());
        let (actors, mut inline) = (start(config.clone()), InlineEngine::start(config).unwrap());
        let (disks, first) = ([Disk::default(), Disk::default()], random.rng.usize(..6));
        let (mut recorders, mut live) = (Vec::new(), Outcome::default());
        for round in 0..16 {
            let mut batch: Batch = random.orders(&mut oracle).into_iter().collect();
            inline.apply(&mut batch.clone()).unwrap();
            live.add_rejections(actors.apply(&mut batch));
            if round == first {
                recorders.push(actors.record(disks[0].clone(), u64::MAX).unwrap());
                recorders.push(inline.record(disks[1].clone(), u64::MAX));
                live = Outcome::default();
            }
            if random.rng.u8(..4) > 0 {
                let _ = inline.tick(&mut batch);
                live.add_tick(actors.tick(&mut batch));
            }
        }
        recorders.into_iter().for_each(|recorder| recorder.finish().unwrap());
        disks.iter().for_each(|disk| Outcome::of(&disk.bytes()).assert_same(&live));
    });
}

#[test]
fn submitted_batches_and_unclaimed_ticks_are_recorded_once() {
    let (engine, disk) = (start(config()), Disk::default());
    abandon_tick(&engine, Batch::new().add(1, [5.0, 5.0]).remove(9).clone());
    let recorder = engine.record(disk.clone(), u64::MAX).unwrap();
    engine.submit(Batch::new().add(2, [6.0, 5.0])).unwrap();
    assert_eq!(engine.tick(Batch::new().add(3, [7.0, 5.0])).unwrap().number(), 1);
    let second = tick(&engine);
    recorder.finish().unwrap();
    assert_eq!((second.number(), second.enters()), (2, 6));
    Outcome::of(&disk.bytes()).assert_same(&Outcome(vec![Some(Events::from(&second))], vec![]));
}

#[test]
fn moves_keep_their_ids_and_order_in_a_batch_of_any_length() {
    let (mut rng, mut batch) = (fastrand::Rng::with_seed(1), Batch::new());
    for count in 0..10_000 {
        batch.move_to(rng.u64(..) >> rng.u32(..64), [rng.f32(), -0.0]);
        batch.extend((count % 4097 == 0).then_some(ninegrid::Command::Refresh { id: count }));
    }
    let (mut engine, disk) = (InlineEngine::start(config()).unwrap(), Disk::default());
    let recorder = engine.record(disk.clone(), u64::MAX);
    engine.apply(&mut batch.clone()).unwrap();
    recorder.finish().unwrap();
    assert_eq!(read(&disk.bytes()).0, [format!("{:?}", Recorded::Batch(batch))]);
}

/// Each command, place and property, with values that tell the fields apart. Some are rejected.
fn every_command() -> [Batch; 2] {
    let all = (Properties::new().with_view(View::Radius(40.0)).with_space(2).with_layers(3))
        .with_sees(5)
        .with_beacon(Beacon::Within(60.0))
        .with_limit(7)
        .with_wakes(false)
        .with_range(80.0)
        .with_height(9.0)
        .with_audience(1 << 40)
        .with_margin(1.5)
        .with_priority(200)
        .with_enter_budget(11)
        .with_move_budget(12);
    let (mut first, mut second) = (Batch::new(), Batch::new());
    first.add_with(3, Gid(1), all).add(u64::MAX, [20.0, 10.0, 4.0]);
    first.move_to(2, [12.0, 10.0]).move_to(u64::MAX, [21.0, 10.0]).move_to(1, [f32::NAN, 0.0]);
    first.move_to(3, Place::from(Gid(2)).with_z(-1.0)).refresh(1).follow(1, 3).hide(2, 1);
    first.join(1, 70, Roles::new().with_seen(false)).join(2, 70, Roles::new().with_scouts(true));
    first.attach(u64::MAX, 2).set(3, Update::new().with_beacon(Beacon::Within(f32::INFINITY)));
    second.set(3, Update::new().with_view(View::None).with_beacon(Beacon::World).with_moves(false));
    second.set(3, Update::new().with_limit(None).with_beacon(None).with_silent(true).with_z(3.0));
    second.set(1, Update::new().with_beacons(false).with_view(View::Cells(2)));
    second.jump_to(2, [30.0, 30.0]).unfollow(1, 3).unhide(2, 1).part(1, 70).detach(u64::MAX);
    second.remove_at(3, Gid(9)).remove(u64::MAX);
    [first, second]
}

fn version_1_config() -> Config {
    let config = config().with_report_moves(true).with_report_jumps(false);
    // That release stored any number of pairs.
    let config = config.with_max_pairs(ninegrid::limits::MAX_PAIRS);
    config.with_max_entities(99).with_max_events_per_tick(999)
}

fn record_every_command() -> Vec<u8> {
    let (engine, disk) = (start(version_1_config()), Disk::default());
    engine.tick(Batch::new().add(1, [10.0, 10.0]).add(2, [11.0, 10.0])).unwrap();
    let recorder = engine.record(disk.clone(), u64::MAX).unwrap();
    every_command().iter_mut().for_each(|batch| _ = engine.tick(batch).unwrap());
    recorder.finish().unwrap();
    disk.bytes()
}

/// The entries in words, as NaN equals nothing, and the error that ends them.
fn read(bytes: &[u8]) -> (Vec<String>, Option<RecordingError>) {
    let mut entries = Vec::new();
    let read = Recording::open(bytes).and_then(|mut recording| {
        recording.try_for_each(|recorded| recorded.map(|it| entries.push(format!("{it:?}"))))
    });
    (entries, read.err())
}

#[test]
fn a_version_1_file_opens_whole() {
    let recording = Recording::open(VERSION_1).unwrap();
    assert_eq!(recording.config(), version_1_config());
    assert_eq!(recording.snapshot().tick(), 1);
    let told = every_command().into_iter().flat_map(|it| [Recorded::Batch(it), Recorded::Tick]);
    assert_eq!(read(VERSION_1).0, told.map(|it| format!("{it:?}")).collect::<Vec<_>>());

    let (then, today) = (Outcome::of(VERSION_1), Outcome::of(&record_every_command()));
    then.assert_same(&today);
    assert_eq!((then.0.iter().flatten().filter(|it| it.count() > 0).count(), then.1.len()), (2, 3));
}

/// Where each entry's header starts.
fn starts(bytes: &[u8]) -> Vec<usize> {
    let next = |&start: &usize| {
        let len = u64::from_le_bytes(*bytes[start..].first_chunk()?);
        Some(start + HEADER_LEN + len as usize)
    };
    std::iter::successors(Some(HEADER_LEN), next).collect()
}

#[test]
fn a_file_that_is_cut_anywhere_gives_each_whole_entry() {
    let ((all, _), starts) = (read(VERSION_1), starts(VERSION_1));
    for len in 0..VERSION_1.len() {
        let (entries, error) = read(&VERSION_1[..len]);
        assert_eq!(entries, all[..starts[2..].iter().filter(|&&end| end <= len).count()]);
        assert!(matches!(error, Some(RecordingError::CutOff)), "{error:?} at {len}");
    }
    let (entries, error) = read(&[&VERSION_1[..starts[3]], &[0; 4096]].concat());
    assert!(entries == all[..2] && matches!(error, Some(RecordingError::CutOff)), "{error:?}");
}

#[test]
fn any_wrong_bit_is_found_before_it_is_played() {
    let (all, _) = read(VERSION_1);
    for bit in 0..8 * VERSION_1.len() {
        let mut bytes = VERSION_1.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        match read(&bytes) {
            (_, Some(RecordingError::NotARecording)) => assert!(bit < 64),
            (entries, Some(RecordingError::Damaged(_))) => assert!(all.starts_with(&entries)),
            other => panic!("bit {bit} gave {other:?}"),
        }
    }
    let (entries, error) = read(&[VERSION_1, VERSION_1].concat());
    assert!(entries == all && matches!(error, Some(RecordingError::Damaged(_))), "{error:?}");
}

fn reseal(header: &mut [u8]) {
    let checksum = crc32fast::hash(&header[..12]);
    header[12..HEADER_LEN].copy_from_slice(&checksum.to_le_bytes());
}

#[test]
fn a_later_version_is_told_from_damage() {
    let mut bytes = VERSION_1.to_vec();
    bytes[8] = 3;
    reseal(&mut bytes);
    assert!(matches!(read(&bytes).1, Some(RecordingError::Newer)));
}

#[test]
fn any_entry_under_right_checksums_is_refused_or_plays() {
    let (starts, mut rng, mut played) = (starts(VERSION_1), fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let (mut bytes, entry) = (VERSION_1.to_vec(), rng.usize(1..starts.len() - 1));
        let (header, payload) = bytes[starts[entry]..starts[entry + 1]].split_at_mut(HEADER_LEN);
        (0..rng.u8(1..4)).for_each(|_| payload[rng.usize(..payload.len())] = rng.u8(..));
        header[8..12].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
        reseal(header);
        match read(&bytes).1 {
            None => played += usize::from(!Outcome::of(&bytes).0.is_empty()),
            // The end has turned into a tick or an empty batch.
            Some(RecordingError::CutOff) => assert_eq!(starts[entry + 1], bytes.len()),
            Some(error) => assert!(matches!(error, RecordingError::Damaged(_)), "{error}"),
        }
    }
    assert!(played > 50, "only {played} were played");
}
