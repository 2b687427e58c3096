//! Groups, hides, chains, signals, resends and links work up to their limits. One more is refused, and
//! changes nothing.

use crate::{oracle::sorted, support::config};
use ninegrid::{
    Batch, Command, Error, Gid, InlineEngine, Properties, Query, Reason, Roles, View,
    limits::{
        MAX_CHAIN_LEN, MAX_GROUP_MEMBERS, MAX_GROUPS_PER_ENTITY, MAX_HIDES_PER_WATCHER,
        MAX_RESENDS_PER_TICK, MAX_ROOM_LINKS, MAX_SIGNALS_PER_TICK,
    },
};

const WATCHER: u64 = u64::MAX;
const NEAR: Gid = Gid(0);
const FAR: Gid = Gid(99);

/// [`WATCHER`], and targets from 0 to `last`.
fn world(last: u64, place: Gid) -> InlineEngine {
    let (mut engine, mut batch) = (InlineEngine::start(config()).unwrap(), Batch::new());
    (0..=last)
        .for_each(|id| _ = batch.add_with(id, place, Properties::new().with_view(View::None)));
    assert_eq!(engine.apply(batch.add(WATCHER, NEAR)).unwrap(), []);
    engine
}

fn seen(engine: &mut InlineEngine) -> Vec<u64> {
    engine.tick(&mut Batch::new()).unwrap();
    sorted(engine.query(Query::visible_to(WATCHER)).unwrap().into_vec())
}

#[track_caller]
fn assert_refused(outcome: Result<(), Error>, limit: u64) {
    let Err(Error::Rejected(rejection)) = outcome else { panic!("{outcome:?}") };
    assert_eq!(rejection.reason(), Reason::InvalidValue);
    assert!(rejection.to_string().contains(&limit.to_string()), "{rejection}");
}

#[test]
fn a_chain_is_limited_wherever_it_is_joined() {
    let most = MAX_CHAIN_LEN as u64;
    for gap in [0, most / 2, most - 1] {
        let mut engine = world(most, FAR);
        (0..most).filter(|&id| id != gap).for_each(|id| engine.attach(id + 1, id).unwrap());
        engine.follow(WATCHER, 0).unwrap();
        assert_refused(engine.attach(gap + 1, gap), most);
        assert!(seen(&mut engine).into_iter().eq(0..=gap));
    }
}

#[test]
fn a_refused_attachment_keeps_the_old_parent() {
    let mut engine = world(2, FAR);
    engine.apply(Batch::new().attach(1, 0).attach(2, 1).follow(WATCHER, 0)).unwrap();
    let rejected = engine.apply(Batch::new().attach(1, 2).attach(1, 1)).unwrap();
    assert!(rejected.iter().map(|it| it.rejection.reason()).eq([Reason::InvalidValue; 2]));
    assert_eq!(seen(&mut engine), [0, 1, 2]);
}

#[test]
fn a_watchers_hides_are_limited() {
    let most = MAX_HIDES_PER_WATCHER as u64;
    let (mut engine, mut batch) = (world(most, NEAR), Batch::new());
    (0..most).for_each(|id| _ = batch.hide(WATCHER, id));
    assert_eq!(engine.apply(batch.hide(WATCHER, 0)).unwrap(), [], "a repeat takes no room");
    assert_refused(engine.hide(WATCHER, most), most);
    assert_eq!(seen(&mut engine), [most]);

    engine.unhide(WATCHER, 7).unwrap();
    engine.hide(WATCHER, most).unwrap();
    assert_eq!(seen(&mut engine), [7]);
}

#[test]
fn an_entitys_groups_are_limited_for_each_role() {
    let most = MAX_GROUPS_PER_ENTITY as u64;
    let (mut engine, mut batch) = (world(0, FAR), Batch::new());
    let (only_sees, only_seen) = (Roles::new().with_seen(false), Roles::new().with_sees(false));
    (0..most).for_each(|group| _ = batch.join(0, group, only_seen));
    batch.join(0, 0, only_seen).join(WATCHER, most, Roles::new());
    assert_eq!(engine.apply(&mut batch).unwrap(), [], "a repeat takes no room");
    assert_refused(engine.join(0, most, Roles::new()), most);
    engine.join(0, most, only_sees).unwrap();
    assert_refused(engine.join(0, most, Roles::new()), most);
    assert_eq!(seen(&mut engine), [0; 0]);

    engine.part(0, 7).unwrap();
    engine.join(0, most, Roles::new()).unwrap();
    assert_eq!(seen(&mut engine), [0]);
}

#[test]
#[ignore = "takes a million entities"]
fn a_groups_members_are_limited_for_each_role() {
    let most = MAX_GROUP_MEMBERS as u64;
    let (mut engine, mut batch) = (world(most, FAR), Batch::new());
    let only_seen = Roles::new().with_sees(false);
    (0..most).for_each(|id| _ = batch.join(id, 7, only_seen));
    batch.join(0, 7, only_seen).join(WATCHER, 7, Roles::new().with_seen(false));
    assert_eq!(engine.apply(&mut batch).unwrap(), [], "a repeat takes no room");
    assert_refused(engine.join(most, 7, only_seen), most);
    assert!(seen(&mut engine).into_iter().eq(0..most));

    engine.remove(0).unwrap();
    engine.join(most, 7, only_seen).unwrap();
    assert!(seen(&mut engine).into_iter().eq(1..=most));
}

/// Applies very many commands, in batches that take little memory.
fn apply_all(engine: &mut InlineEngine, mut commands: impl Iterator<Item = Command>) {
    let mut batch = Batch::new();
    loop {
        batch.extend(commands.by_ref().take(4096));
        if batch.is_empty() {
            return;
        }
        assert_eq!(engine.apply(&mut batch).unwrap(), []);
    }
}

#[test]
fn the_signals_of_one_tick_are_limited() {
    let (most, mut engine) = (MAX_SIGNALS_PER_TICK as u64, world(0, NEAR));
    apply_all(&mut engine, (0..most).map(|tag| Command::Signal { tag, id: 0, radius: None }));
    assert_refused(engine.signal(most, 0, None), most);
    assert_refused(engine.signal_at(most, 0, [0.0; 3], 500.0), most);
    let tick = engine.tick(&mut Batch::new()).unwrap();
    assert!(tick.change_for(WATCHER).unwrap().signals().iter().copied().eq(0..most));
    assert_eq!(engine.tick(Batch::new().signal(most, 0, None)).unwrap().signals(), 1);
}

#[test]
#[ignore = "takes four million resends"]
fn the_resends_of_one_tick_are_limited() {
    let (most, mut batch) = (MAX_RESENDS_PER_TICK as u64, Batch::new());
    let (targets, watchers) = (4096, most / 4096);
    let mut engine = world(targets - 1, NEAR);
    for id in targets..targets + watchers {
        batch.add_with(id, NEAR, Properties::new().with_layers(0));
    }
    engine.tick(&mut batch).unwrap();
    let resend = |n| Command::Resend { id: targets + n / targets, target: n % targets, fields: 1 };
    // The repeat at the end takes no room.
    apply_all(&mut engine, (0..most).chain([0]).map(resend));
    assert_refused(engine.resend(WATCHER, 0, 1), most);
    assert_eq!(engine.tick(&mut batch).unwrap().touches(), most);
    assert_eq!(engine.tick(batch.resend(WATCHER, 0, 1)).unwrap().touches(), 1);
}

#[test]
#[ignore = "takes sixteen million links"]
fn the_links_between_rooms_are_limited() {
    let (most, mut engine) = (MAX_ROOM_LINKS as u32, world(0, NEAR));
    engine.set(0, ninegrid::Update::new().with_room(1)).unwrap();
    let link = |n| Command::LinkRooms { space: 0, rooms: [2 + n / 4096, 10_000 + n % 4096] };
    // The repeat at the end takes no room.
    apply_all(&mut engine, (0..most).chain([0]).map(link));
    assert_refused(engine.link_rooms(0, [0, 1]), most.into());
    assert_eq!(seen(&mut engine), [0; 0]);

    engine.unlink_rooms(0, [2, 10_000]).unwrap();
    engine.link_rooms(0, [0, 1]).unwrap();
    assert_eq!(seen(&mut engine), [0]);
}
