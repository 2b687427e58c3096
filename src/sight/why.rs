//! Puts a verdict in figures and words.

use super::witness::{Verdict, Witness};
use crate::{
    model::{
        EntityId,
        properties::{Properties, View},
        why::{Because, Why},
    },
    world::{Past, Slot},
};

pub(crate) fn explain(past: &Past, watcher: Slot, target: Slot) -> Why {
    let witness = &Witness::new(past, watcher);
    let verdict = witness.verdict(target);
    let (watcher, state) = (&witness.watcher, witness.watcher.state);
    let pair = Pair {
        witness,
        target,
        properties: state.properties(target),
        ids: [state.id(watcher.slot), state.id(target)],
        distance: watcher.distance_squared(target).sqrt(),
        saw: witness.saw(target),
    };
    pair.explain(verdict)
}

struct Pair<'a> {
    witness: &'a Witness<'a>,
    target: Slot,
    /// The target's.
    properties: &'a Properties,
    /// The watcher's and the target's.
    ids: [EntityId; 2],
    distance: f32,
    saw: bool,
}

impl Pair<'_> {
    fn explain(&self, verdict: Verdict) -> Why {
        let [w, t] = self.ids;
        let seen =
            |id| if id == w { format!("{w} itself") } else { format!("{id}, which {w} sees") };
        match verdict {
            Verdict::Plain(because) => self.plain(because),
            Verdict::Group(group) => {
                let message = format!("{t} is seen in group {group}, in which {w} sees");
                Why { group: Some(group), ..self.why(Because::Group, message) }
            }
            Verdict::Scout { scout, group } => {
                let say =
                    |id| format!("{id} sees {t} and scouts in group {group}, in which {w} sees");
                Why { group: Some(group), ..self.through(scout, Because::Scout, say) }
            }
            Verdict::Ancestor(under) => self.through(under, Because::Family, |id| {
                format!("{t} is an ancestor of {}", seen(id))
            }),
            Verdict::Child(parent) => self
                .through(parent, Because::Family, |id| format!("{t} is attached to {}", seen(id))),
            Verdict::Limit(None) => self.why(Because::Limit, format!("{w}'s limit keeps nobody")),
            Verdict::Limit(Some(last)) => {
                let far = self.witness.watcher.distance_squared(last).sqrt();
                Why {
                    bound: Some(far),
                    ..self.through(last, Because::Limit, |id| self.limit(last, id, far))
                }
            }
        }
    }

    fn plain(&self, because: Because) -> Why {
        let (watcher, [w, t]) = (&self.witness.watcher, self.ids);
        let (own, its) = (watcher.properties, self.properties);
        let message = match because {
            Because::Follow => format!("{w} follows {t}"),
            Because::Beacon => match its.beacon_distance() {
                Some(reach) => return self.reach(because, "its beacon", reach),
                None => format!("{t} is a beacon for the whole world"),
            },
            Because::Linger => self.linger(),
            Because::Itself => "nobody sees itself".into(),
            Because::NoView => format!("{w} has no view"),
            Because::Silent => format!("{w} is silent, so it is told nothing"),
            Because::Budget => self.budget(),
            Because::Hidden => {
                return self.through(
                    watcher.hidden(self.target).unwrap_or(self.target),
                    because,
                    |id| match id == t {
                        true => format!("{t} is hidden from {w}"),
                        false => format!("{t} is attached under {id}, which is hidden from {w}"),
                    },
                );
            }
            Because::Audience => {
                let group = its.audience.unwrap_or_default();
                let message = format!("{t}'s audience is group {group}, in which {w} doesn't see");
                return Why { group: Some(group), ..self.why(because, message) };
            }
            Because::Attached => {
                let parent = watcher.state.parent(self.target).unwrap_or(self.target);
                return self.through(parent, because, |id| self.attached(parent, id));
            }
            Because::Space => {
                format!("{t} is in space {}, and {w} in space {}", its.space, own.space)
            }
            Because::Layers => self.layers(),
            Because::Range => {
                return self.reach(because, "its range", its.range.unwrap_or_default());
            }
            Because::Height => return self.height(),
            Because::Room => format!(
                "{t} is in room {}, which isn't linked to {w}'s room {}",
                its.room, own.room
            ),
            _ => return self.view(because),
        };
        self.why(because, message)
    }

    fn why(&self, because: Because, message: String) -> Why {
        let (tick, distance) = (self.witness.past.tick, self.distance);
        Why { tick, because, distance, bound: None, entity: None, group: None, message }
    }

    /// For a rule that applies through a third entity.
    fn through(&self, slot: Slot, because: Because, say: impl Fn(EntityId) -> String) -> Why {
        let id = self.witness.watcher.state.id(slot);
        Why { entity: Some(id), ..self.why(because, say(id)) }
    }

    fn view(&self, because: Because) -> Why {
        let (watcher, [w, t], size) = (&self.witness.watcher, self.ids, self.properties.size);
        let View::Cells(reach) = watcher.properties.view else {
            let what = if size > 0.0 {
                format!("{w}'s view, with its size of {size},")
            } else {
                format!("{w}'s view")
            };
            return self.reach(because, &what, watcher.radius + size);
        };
        let [own, its] = [watcher.slot, self.target]
            .map(|slot| watcher.rules.grid.cell_of(watcher.state.body(slot).gid));
        let apart = own.cells_to(its);
        let cells = if apart == 1 { "cell" } else { "cells" };
        self.why(because, format!("{t} is {apart} {cells} away, and {w}'s view reaches {reach}"))
    }

    fn reach(&self, because: Because, what: &str, reach: f32) -> Why {
        let margin = self.witness.watcher.margin_for(self.saw);
        let ([away, far], t) = (lengths([self.distance, reach + margin]), self.ids[1]);
        let message =
            format!("{t} is {away} away, and {what} reaches {far}{}", with_margin(margin));
        Why { bound: Some(reach + margin), ..self.why(because, message) }
    }

    fn height(&self) -> Why {
        let (watcher, [w, t]) = (&self.witness.watcher, self.ids);
        let (rise, bound) =
            (watcher.state.body(self.target).point.z - watcher.point.z, watcher.height(self.saw));
        let [apart, far] = lengths([rise.abs(), bound]);
        let side = if rise > 0.0 { "above" } else { "below" };
        let margin = with_margin(if self.saw { watcher.rules.view.height_margin } else { 0.0 });
        let message = format!("{t} is {apart} {side} {w}, whose height reaches {far}{margin}");
        Why { bound: Some(bound), ..self.why(Because::Height, message) }
    }

    fn linger(&self) -> String {
        let (Witness { past, watcher, .. }, [w, t]) = (self.witness, self.ids);
        let kept = past
            .lingering
            .of(watcher.slot)
            .and_then(|kept| kept.get(&watcher.state.root(self.target)));
        let end = kept
            .and_then(|root| root.deadline)
            .map_or("for good".into(), |tick| format!("until tick {tick}"));
        format!("{t} has gone out of {w}'s sight, and lingers {end}")
    }

    fn budget(&self) -> String {
        let (Witness { past, watcher, .. }, [w, t]) = (self.witness, self.ids);
        let waiting =
            || past.sight(watcher.slot).deferred().iter().filter(|deferred| deferred.enters);
        let since = waiting()
            .find(|waiting| Some(waiting.target) == past.address(self.target))
            .map_or(0, |waiting| waiting.since);
        let since = past.tick.saturating_sub((past.tick as u32).wrapping_sub(since).into());
        let budgets = [
            ("enter_budget", watcher.properties.enter_budget),
            ("bandwidth", watcher.properties.bandwidth),
        ];
        let budgets: Vec<_> = budgets
            .iter()
            .filter_map(|(name, value)| Some(format!("{name} of {}", (*value)?)))
            .collect();
        format!(
            "{t} has been in sight since tick {since}, and is one of {} waiting for {w}'s {}",
            waiting().count(),
            budgets.join(" and ")
        )
    }

    fn attached(&self, parent: Slot, id: EntityId) -> String {
        let (watcher, [w, t]) = (&self.witness.watcher, self.ids);
        match watcher.properties.sees & self.properties.layers {
            0 if parent == watcher.slot || self.witness.has_in_sight(parent) => {
                format!("{t} is attached to {id}, but {}", self.layers())
            }
            _ => format!("{t} is attached to {id}, which {w} doesn't see"),
        }
    }

    fn layers(&self) -> String {
        let (sees, [w, t]) = (self.witness.watcher.properties.sees, self.ids);
        format!("{t} is on the layers {:#x}, and {w} sees {sees:#x}", self.properties.layers)
    }

    /// `last`, with that `id`, is the last that the limit keeps, and is `far` away.
    fn limit(&self, last: Slot, id: EntityId, far: f32) -> String {
        let (watcher, t) = (&self.witness.watcher, self.ids[1]);
        let kept =
            format!("the last of the {} kept, {id},", watcher.properties.limit.unwrap_or_default());
        let [its, least] = [self.target, last].map(|slot| watcher.state.priority(slot));
        if its < least {
            return format!("{t} has priority {its}, and {kept} has {least}");
        }
        let edge = match watcher.margin_for(self.witness.saw(last)) {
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
