//! The right answers to `why`.

use super::Oracle;
use ninegrid::{Because, Error, Reason, Why};

impl Oracle {
    /// Asks why `watcher` saw each entity that was there at the last tick, or is now.
    #[track_caller]
    pub fn assert_whys(&self, watcher: u64, why: impl Fn(u64) -> Result<Why, Error>) {
        let (last, setup) = (&self.last, &self.world.setup);
        let was_there = |id| last.entities.contains_key(&id);
        let strangers = self.world.entities.keys().chain([&watcher]);
        for &target in strangers.filter(|&&target| !was_there(watcher) || !was_there(target)) {
            let reason = match why(target) {
                Err(Error::Rejected(rejection)) => rejection.reason(),
                other => panic!("why {watcher}, {target} gave {other:?}"),
            };
            assert_eq!(reason, Reason::UnknownEntity);
        }
        if !was_there(watcher) {
            return;
        }
        let told: Vec<_> = last.told(watcher).map(|it| it.id).collect();
        let Some(reasons) = &last.reasons else {
            // The last tick was under other settings, so only what it came to is certain.
            let is_right = |target: &u64| why(*target).unwrap().sees() == told.contains(target);
            return assert!(last.entities.keys().all(is_right));
        };

        for (target, &because) in last.entities.values().zip(&reasons[&watcher]) {
            let why = why(target.id).unwrap();
            let squared = setup.distance_squared(last.entities[&watcher].point(), target.point());
            assert_eq!(
                (why.tick, why.sees(), why.distance),
                (last.number, told.contains(&target.id), squared.sqrt()),
                "{why:?}"
            );
            assert_eq!(why.because, because, "why {watcher}, {}: {why:?}", target.id);
            assert!(has_fitting_figures(&why), "{why:?}");
        }
    }
}

fn has_fitting_figures(&Why { because, distance, bound, entity, group, .. }: &Why) -> bool {
    use Because::*;
    // A root may be rounded across the bound that its square was compared with, and a square that
    // overflows holds every distance.
    let is_bound_right = match because {
        Beacon | View => bound.is_none_or(|it| distance <= it.next_up() || (it * it).is_infinite()),
        Distance | Range => bound.is_none_or(|bound| distance >= bound.next_down()),
        _ => bound.is_some() == (because == Height || because == Limit && entity.is_some()),
    };
    is_bound_right
        && (because == Limit
            || entity.is_some() == matches!(because, Scout | Family | Hidden | Attached))
        && group.is_some() == matches!(because, Group | Scout | Audience)
}
