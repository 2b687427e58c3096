//! Puts a verdict in figures and words.

use super::{verdict::Verdict, watcher::Watcher};
use crate::{
    model::{
        EntityId,
        properties::{Beacon, View},
        why::{Because, Why},
    },
    sight::Spot,
    table::Slot,
};

pub(super) fn explain(watcher: &Watcher, target: Slot, verdict: Verdict) -> Why {
    let pair = Pair {
        watcher,
        target,
        ids: [watcher.slot, target].map(|slot| watcher.world.table.entities.id(slot)),
        spot: watcher.world.old_spot(target),
        distance: watcher.distance_squared(target).sqrt(),
        saw: watcher.saw(target),
    };
    pair.explain(verdict)
}

struct Pair<'a> {
    watcher: &'a Watcher<'a>,
    target: Slot,
    /// The watcher's and the target's.
    ids: [EntityId; 2],
    spot: Spot,
    distance: f32,
    saw: bool,
}

impl Pair<'_> {
    fn explain(&self, verdict: Verdict) -> Why {
        let (eye, [w, t]) = (&self.watcher.eye, self.ids);
        let through = |slot, because, say: &dyn Fn(EntityId) -> String| {
            let id = self.watcher.world.table.entities.id(slot);
            Why { entity: Some(id), ..self.why(because, say(id)) }
        };
        let seen =
            |id| if id == w { format!("{w} itself") } else { format!("{id}, which {w} sees") };
        match verdict {
            Verdict::Follow => self.why(Because::Follow, format!("{w} follows {t}")),
            Verdict::Group(group) => {
                let message = format!("{t} is seen in group {group}, in which {w} sees");
                Why { group: Some(group), ..self.why(Because::Group, message) }
            }
            Verdict::Beacon => match self.watcher.properties(self.target).beacon {
                Some(Beacon::Within(reach)) => self.reach(Because::Beacon, "its beacon", reach),
                _ => self.why(Because::Beacon, format!("{t} is a beacon for the whole world")),
            },
            Verdict::View => self.view(Because::View),
            Verdict::Scout(scout, group) => {
                let say =
                    |id| format!("{id} sees {t} and scouts in group {group}, in which {w} sees");
                Why { group: Some(group), ..through(scout, Because::Scout, &say) }
            }
            Verdict::Ancestor(under) => {
                through(under, Because::Family, &|id| format!("{t} is an ancestor of {}", seen(id)))
            }
            Verdict::Child(parent) => {
                through(parent, Because::Family, &|id| format!("{t} is attached to {}", seen(id)))
            }
            Verdict::Itself => self.why(Because::Itself, "nobody sees itself".into()),
            Verdict::NoView => self.why(Because::NoView, format!("{w} has no view")),
            Verdict::Silent => {
                self.why(Because::Silent, format!("{w} is silent, so it is told nothing"))
            }
            Verdict::Budget(since) => self.budget(since),
            Verdict::Hidden(hidden) => through(hidden, Because::Hidden, &|id| match id == t {
                true => format!("{t} is hidden from {w}"),
                false => format!("{t} is attached under {id}, which is hidden from {w}"),
            }),
            Verdict::Audience(group) => {
                let message = format!("{t}'s audience is group {group}, in which {w} doesn't see");
                Why { group: Some(group), ..self.why(Because::Audience, message) }
            }
            Verdict::Attached(parent) => {
                through(parent, Because::Attached, &|id| self.attached(parent, id))
            }
            Verdict::Space => {
                let (its, own) = (self.spot.space, eye.space);
                self.why(Because::Space, format!("{t} is in space {its}, and {w} in space {own}"))
            }
            Verdict::Layers => self.why(Because::Layers, self.layers()),
            Verdict::Distance => self.view(Because::Distance),
            Verdict::Range(range) => self.reach(Because::Range, "its range", range),
            Verdict::Height => self.height(),
            Verdict::Limit(None) => self.why(Because::Limit, format!("{w}'s limit keeps nobody")),
            Verdict::Limit(Some(last)) => {
                let far = self.watcher.distance_squared(last).sqrt();
                Why {
                    bound: Some(far),
                    ..through(last, Because::Limit, &|id| self.limit(last, id, far))
                }
            }
        }
    }

    fn why(&self, because: Because, message: String) -> Why {
        let (tick, distance) = (self.watcher.world.tick, self.distance);
        Why { tick, because, distance, bound: None, entity: None, group: None, message }
    }

    fn view(&self, because: Because) -> Why {
        let (eye, [w, t]) = (&self.watcher.eye, self.ids);
        let View::Cells(reach) = eye.view() else {
            return self.reach(because, &format!("{w}'s view"), eye.profile.radius);
        };
        let steps = eye.cell.steps_to(self.spot.cell);
        let cells = if steps == 1 { "cell" } else { "cells" };
        self.why(because, format!("{t} is {steps} {cells} away, and {w}'s view reaches {reach}"))
    }

    fn reach(&self, because: Because, what: &str, reach: f32) -> Why {
        let margin = self.watcher.eye.allowance(self.saw);
        let ([away, far], t) = (lengths([self.distance, reach + margin]), self.ids[1]);
        let message =
            format!("{t} is {away} away, and {what} reaches {far}{}", with_margin(margin));
        Why { bound: Some(reach + margin), ..self.why(because, message) }
    }

    fn height(&self) -> Why {
        let (eye, [w, t]) = (&self.watcher.eye, self.ids);
        let (rise, bound) = (self.spot.point.z - eye.point.z, eye.height(self.saw));
        let [apart, far] = lengths([rise.abs(), bound]);
        let side = if rise > 0.0 { "above" } else { "below" };
        let margin = with_margin(if self.saw {
            self.watcher.world.table.rules.view.height_margin
        } else {
            0.0
        });
        let message = format!("{t} is {apart} {side} {w}, whose height reaches {far}{margin}");
        Why { bound: Some(bound), ..self.why(Because::Height, message) }
    }

    fn budget(&self, since: u32) -> Why {
        let (Watcher { world, slot, eye, .. }, [w, t]) = (self.watcher, self.ids);
        let since = world.tick.saturating_sub((world.tick as u32).wrapping_sub(since).into());
        let waiting = world.ledger.slices(*slot).0.len();
        let budget = eye.profile.properties.enter_budget.unwrap_or_default();
        let message = format!(
            "{t} has been in sight since tick {since}, and is one of {waiting} waiting for {w}'s \
             enter_budget of {budget}"
        );
        self.why(Because::Budget, message)
    }

    fn attached(&self, parent: Slot, id: EntityId) -> String {
        let (Watcher { world, slot, eye, .. }, [w, t]) = (self.watcher, self.ids);
        match eye.sees_layers(self.spot.layers) {
            false if parent == *slot || world.had_in_sight(*slot, parent) => {
                format!("{t} is attached to {id}, but {}", self.layers())
            }
            _ => format!("{t} is attached to {id}, which {w} doesn't see"),
        }
    }

    fn layers(&self) -> String {
        let (sees, [w, t]) = (self.watcher.eye.profile.properties.sees, self.ids);
        format!("{t} is on the layers {:#x}, and {w} sees {sees:#x}", self.spot.layers)
    }

    /// `last`, with that `id`, is the last that the limit keeps, and is `far` away.
    fn limit(&self, last: Slot, id: EntityId, far: f32) -> String {
        let (watcher, t) = (self.watcher, self.ids[1]);
        let limit = watcher.eye.profile.properties.limit.unwrap_or_default();
        let kept = format!("the last of the {limit} kept, {id},");
        let [its, least] = [self.target, last].map(|it| watcher.properties(it).priority);
        if its < least {
            return format!("{t} has priority {its}, and {kept} has {least}");
        }
        let edge = match watcher.eye.allowance(watcher.saw(last)) {
            _ if self.distance > far => String::new(),
            margin if margin > 0.0 && !self.saw => format!(" less the margin of {margin}"),
            _ => " and has the lower id".into(),
        };
        let [away, far] = lengths([self.distance, far]);
        format!("{t} is {away} away, and {kept} is {far} away{edge}")
    }
}

fn with_margin(margin: f32) -> String {
    if margin > 0.0 { format!(" with the margin of {margin}") } else { String::new() }
}

/// Two lengths to a hundredth, or in full where that would hide that they differ.
fn lengths(both: [f32; 2]) -> [f32; 2] {
    let rounded = both.map(|length| ((f64::from(length) * 100.0).round() / 100.0) as f32);
    if rounded[0] == rounded[1] && both[0] != both[1] { both } else { rounded }
}
