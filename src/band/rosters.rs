//! A band's copies of the [`Roster`]s that its watchers are shown.

use super::{
    bodies::Bodies,
    body::Body,
    protocol::{Roster, RosterUpdate},
    renumbering::Local,
};
use crate::{
    collections::{
        bits::Bits,
        buffers::Map,
        prefetch::{AHEAD, prefetch},
        shared_set::SetMaker,
    },
    model::GroupId,
    sight::kernel::LANES,
};
use std::{cell::OnceCell, ops::Index};

#[derive(Default)]
pub(super) struct Rosters(Map<GroupId, Showing>);

#[derive(Default)]
pub(super) struct Showing {
    pub old: Roster,
    pub now: Roster,
    /// Worked out for the first watcher that asks, and so once for the group.
    news: OnceCell<News>,
}

pub(super) struct News {
    /// Those that have come into the roster, with true, or gone out of it.
    pub changed: Vec<(Local, bool)>,
    /// Those that stay in it and have jumped, or whose move is due to anyone, in rising order.
    pub movers: Vec<Local>,
    pub blocks: Vec<Movers>,
}

/// Eight of them, packed for the vector kernels. An unused lane has no flags.
#[derive(Default)]
pub(super) struct Movers {
    pub coordinates: [[f32; LANES]; 3],
    pub flags: [u32; LANES],
    pub locals: [Local; LANES],
}

impl Movers {
    fn new(bodies: &Bodies, locals: &[Local]) -> Self {
        let mut movers = Self::default();
        for (lane, &local) in locals.iter().enumerate() {
            let (Body { point, flags, .. }, [xs, ys, zs]) =
                (&bodies[local], &mut movers.coordinates);
            (xs[lane], ys[lane], zs[lane]) = (point.at.x, point.at.y, point.z);
            (movers.flags[lane], movers.locals[lane]) = (*flags, local);
        }
        movers
    }
}

impl Rosters {
    pub fn update(&mut self, bodies: &mut Bodies, group: GroupId, update: &RosterUpdate) {
        match update {
            RosterUpdate::Start(old, known) => {
                known.iter().for_each(|&known| _ = bodies.find_or_add(known));
                self.0.insert(group, Showing { old: old.clone(), ..Showing::default() });
            }
            RosterUpdate::Now(now) => self.0.entry(group).or_default().now = now.clone(),
            RosterUpdate::End => _ = self.0.remove(&group),
        }
    }

    pub fn have_changed(&self) -> bool {
        let differs = |it: &Showing| it.has_other_members() || it.old.lent != it.now.lent;
        self.0.values().any(differs)
    }

    pub fn commit(&mut self) {
        for Showing { old, now, news } in self.0.values_mut() {
            (*old, *news) = (now.clone(), OnceCell::new());
        }
    }
}

impl Index<&GroupId> for Rosters {
    type Output = Showing;

    fn index(&self, group: &GroupId) -> &Showing {
        self.0.get(group).expect("a watcher's rosters come before its tick")
    }
}

impl Showing {
    pub fn has_other_members(&self) -> bool {
        self.old.members != self.now.members
    }

    /// `is_mover` is by slot.
    pub fn news(&self, bodies: &Bodies, is_mover: &Bits) -> &News {
        self.news.get_or_init(|| {
            let Self { old, now, .. } = self;
            let (members, lent) = ([&old.members, &now.members], [&old.lent, &now.lent]);
            // One that goes from one list to the other stays.
            let changed =
                [(members, lent), (lent, members)].into_iter().flat_map(|([old, now], other)| {
                    old.differences(now)
                        .filter(move |&(slot, is_new)| !other[usize::from(!is_new)].contains(slot))
                });
            let changed: Vec<_> =
                changed.filter_map(|(slot, is_new)| Some((bodies.find(slot)?, is_new))).collect();
            let (mut movers, mut maker) = (Vec::new(), SetMaker::default());
            for shown in [&now.members, &now.lent] {
                shown.among(is_mover).for_each(|slot| movers.extend(bodies.find(slot)));
            }
            maker.add(&movers);
            movers.clear();
            maker
                .finish()
                .without(&changed.iter().map(|it| it.0).collect())
                .for_each(|local| movers.push(local));
            let blocks = movers.chunks(LANES).enumerate().map(|(block, locals)| {
                let later = movers.iter().skip(block * LANES + 2 * AHEAD).take(LANES);
                later.for_each(|&local| prefetch(bodies.all(), local as usize));
                Movers::new(bodies, locals)
            });
            News { changed, blocks: blocks.collect(), movers }
        })
    }
}
