//! Groups, hides and chains work up to their limits. One more is refused, and changes nothing.

use crate::{oracle::sorted, support::config};
use ninegrid::{
    Batch, Error, Gid, InlineEngine, Properties, Query, Reason, Roles, View,
    limits::{MAX_CHAIN_LEN, MAX_GROUP_MEMBERS, MAX_GROUPS_PER_ENTITY, MAX_HIDES_PER_WATCHER},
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
