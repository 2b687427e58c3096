//! The stages, in order.

use super::{
    candidates::{Candidates, Watcher},
    diff,
    gather::{self, Hits},
    schedule,
    select::{self, Contender},
    test,
};
use crate::band::{
    bodies::Local,
    lists::List,
    marks::Marks,
    protocol::ListEdits,
    scene::{Draft, Scene},
};
use fearless_simd::Simd;

/// Working memory that is kept from watcher to watcher.
#[derive(Default)]
pub(in crate::band) struct Pipeline {
    found: Candidates,
    hits: Vec<Hits>,
    contenders: Vec<Contender>,
}

impl Pipeline {
    /// Brings a watcher's list up to date, and adds its net change to `draft`. Gives how many
    /// targets stayed, which are the first of the list.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "a stage names its inputs and outputs")]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        marks: &mut Marks,
        local: Local,
        List { seen, follows }: &mut List,
        draft: &mut Draft,
        edits: &mut ListEdits,
    ) -> usize {
        let (bodies, Self { found, hits, contenders }) = (scene.bodies, self);
        found.start(seen.len());
        let now = bodies.now(local).map(|now| (bodies.eye(&now), bodies.profile(now.profile)));
        let Some((eye, profile)) = now.filter(|(_, profile)| profile.watches()) else {
            follows.clear();
            return diff::apply(bodies, local, seen, found, draft, edits);
        };
        let watcher = &Watcher { local, eye, profile, marking: marks.begin(bodies, seen.len()) };

        test::stored(bodies, watcher, seen, found);
        gather::certain(scene, watcher, follows, found);
        gather::newcomers(simd, scene, watcher, hits, found);
        select::limit(bodies, watcher, seen, contenders, found);
        let stayed = diff::apply(bodies, local, seen, found, draft, edits);
        if scene.rules.view.report_moves && profile.properties.moves {
            schedule::moves(scene.tiers, &seen[..stayed], found, &mut draft.moved);
        }
        stayed
    }
}
