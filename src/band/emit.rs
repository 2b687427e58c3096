//! The emit stage: writes changes into a band's report.

use super::{
    bodies::Bodies,
    body::{Detail, flag},
    protocol::{Part, Report},
    renumbering::Local,
    scene::{Draft, Scene},
    short_cut::{ABREAST, News, Walker},
};
use crate::{
    collections::{bits::Bits, buffers::keep_if},
    model::{
        EntityId,
        events::{Crossing, Lists},
    },
};

/// Takes out the targets that are listed as both left and entered. `set` is empty before and after.
#[inline(always)]
pub(super) fn cancel(set: &mut Bits, Draft { left, entered, .. }: &mut Draft) {
    if left.is_empty() || entered.is_empty() {
        return;
    }
    left.iter().for_each(|&target| _ = set.insert(target));
    keep_if(entered, |target| !set.remove(target));
    keep_if(left, |target| set.remove(target));
}

/// Parents enter first, and leave last.
#[inline(always)]
pub(super) fn order_families(bodies: &Bodies, Draft { left, entered, .. }: &mut Draft) {
    sort_by_depth(bodies, entered, |detail| detail.depth);
    sort_by_depth(bodies, left, |detail| detail.old_depth);
    left.reverse();
}

#[inline(always)]
fn sort_by_depth(bodies: &Bodies, targets: &mut [Local], depth: impl Fn(&Detail) -> u8) {
    let mut parentless = 0;
    for index in 0..targets.len() {
        let target = targets[index];
        targets.swap(index, parentless);
        // Such a one has no parent and had none, which spares a look at its details.
        parentless += usize::from(!bodies[target].has(flag::RULED | flag::CHANGED));
    }
    targets[parentless..].sort_unstable_by_key(|&target| depth(bodies.detail(target)));
}

/// Writes a change that is true for each of `watchers`.
#[inline(always)]
pub(super) fn change(
    scene: &Scene,
    watchers: &[Local],
    reset: bool,
    draft: &Draft,
    report: &mut Report,
) {
    let (bodies, Draft { left, entered, moved, jumped }) = (scene.bodies.all(), draft);
    let counts = report.page.write(
        Lists { reset, left, entered, moved, jumped, watchers },
        scene.order.columns,
        move |local| bodies[local as usize].id,
        move |local| bodies[local as usize].point,
        |local| scene.bodies.detail(local).space,
    );
    report.counts.add(counts);
}

/// The same for plain views of cells. Gives how many targets it has.
#[inline(always)]
pub(super) fn news(news: &News, watchers: &[EntityId], report: &mut Report) -> usize {
    let ids = &mut report.page.ids;
    let first_left = ids.len();
    news.list(false, ids);
    let first_entered = ids.len();
    news.list(true, ids);
    let first_watcher = ids.len();
    if first_watcher > first_left {
        ids.extend_from_slice(watchers);
        let has_gone = news.eyes[1].is_none();
        report.counts.add(report.page.close([first_left, first_entered, first_watcher], has_gone));
    }
    first_watcher - first_left
}

/// Writes the changes of a few walkers.
#[inline(always)]
pub(super) fn crossings(
    scene: &Scene,
    walkers: &[Walker],
    crossings: &[Crossing<Local>],
    report: &mut Report,
) {
    let (watchers, ids) = (walkers.iter().map(|it| it.local), scene.bodies.ids());
    let counts =
        report.page.write_crossings::<_, ABREAST>(watchers, crossings, |it| ids[it as usize]);
    report.counts.add(counts);
}

pub(super) fn part(bodies: &Bodies, watcher: Local, draft: &Draft, report: &mut Report) {
    let slots = |locals: &[Local]| locals.iter().map(|&local| bodies[local].slot).collect();
    let (left, entered) = (slots(&draft.left), slots(&draft.entered));
    report.parts.push(Part { watcher: bodies[watcher].slot, left, entered });
}

/// Notes the wakers that a change takes from its targets, and those that it gives them.
#[inline(always)]
pub(super) fn wakers(scene: &Scene, draft: &Draft, [before, now]: [i32; 2], report: &mut Report) {
    if scene.rules.view.report_watched {
        add_wakers(scene.bodies, draft.left.iter().copied(), -before, report);
        add_wakers(scene.bodies, draft.entered.iter().copied(), now, report);
    }
}

#[inline(always)]
pub(super) fn add_wakers(
    bodies: &Bodies,
    targets: impl Iterator<Item = Local>,
    change: i32,
    report: &mut Report,
) {
    if change != 0 {
        targets.for_each(|target| report.wakers.push((bodies[target].slot, change)));
    }
}
