//! The emit stage: writes changes into a band's report.

use super::{
    bodies::{Bodies, Local},
    marks::Marks,
    protocol::{Part, Report},
    scene::{Draft, Scene},
};
use crate::{collections::buffers, model::events::Lists, partition::RowWork};

/// Takes out the targets that are listed as both left and entered.
#[inline(always)]
pub(super) fn cancel(bodies: &Bodies, marks: &mut Marks, Draft { left, entered, .. }: &mut Draft) {
    const LEFT: usize = 0;
    const BOTH: usize = 1;
    if left.is_empty() || entered.is_empty() {
        return;
    }
    let (marking, before) = (marks.begin(bodies, BOTH), entered.len());
    left.iter().for_each(|&target| marking.set(&bodies[target], LEFT));
    entered.retain(|&target| {
        marking.get(&bodies[target]).inspect(|_| marking.set(&bodies[target], BOTH)).is_none()
    });
    if entered.len() < before {
        left.retain(|&target| marking.get(&bodies[target]) == Some(LEFT));
    }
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
    let (bodies, Draft { left, entered, moved }) = (scene.bodies.all(), draft);
    let position = |local: Local| bodies[local as usize].spot.at;
    let counts = report.page.write(
        Lists { reset, left, entered, moved, watchers },
        |local| bodies[local as usize].id,
        scene.rules.view.report_moves.then_some(position),
    );
    report.counts.add(counts);
}

pub(super) fn part(bodies: &Bodies, watcher: Local, draft: &Draft, report: &mut Report) {
    let slots = |locals: &[Local]| locals.iter().map(|&local| bodies[local].slot).collect();
    let (left, entered) = (slots(&draft.left), slots(&draft.entered));
    report.parts.push(Part { watcher: bodies[watcher].slot, left, entered });
}

/// Notes that each of `targets` has `change` more watchers that wake it.
#[inline(always)]
pub(super) fn wakers(bodies: &Bodies, targets: &[Local], change: i32, report: &mut Report) {
    if change != 0 {
        report.wakers.extend(targets.iter().map(|&target| (bodies[target].slot, change)));
    }
}

/// Adds up a tick's work by row, for balancing.
#[derive(Default)]
pub(super) struct WorkMeter {
    /// By row: one more than its place in the report.
    places: Vec<u32>,
}

impl WorkMeter {
    #[inline(always)]
    pub fn add(&mut self, bodies: &Bodies, watcher: Local, work: usize, report: &mut Report) {
        let (body, work, rows) = (&bodies[watcher], work as u64, &mut report.work.rows);
        report.work.total += work;
        if body.duty.is_cut && body.spot.is_present() {
            let row = body.spot.cell.row;
            let place = buffers::entry(&mut self.places, row as usize, 0);
            match rows.get_mut((*place as usize).wrapping_sub(1)).filter(|known| known.row == row) {
                Some(known) => known.work += work,
                None => {
                    rows.push(RowWork { row, work });
                    *place = rows.len() as u32;
                }
            }
        }
    }
}
