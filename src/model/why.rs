//! Why a watcher sees a target, or doesn't.

use super::{EntityId, GroupId, tables::named_enum};
use std::fmt;

/// The rule that decided whether a watcher saw a target at the last tick, and the figures behind it,
/// from [`Engine::why`](crate::Engine::why). Its `Display` says the same in a sentence.
///
/// ```
/// use ninegrid::{Batch, Because, Config, Grid, InlineEngine, Properties, View};
///
/// let mut engine = InlineEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// let player = Properties::new().with_view(View::Radius(30.0));
/// engine.tick(Batch::new().add_with(17, [10.0, 10.0], player).add(4031, [50.0, 10.0]))?;
///
/// let why = engine.why(17, 4031)?;
/// assert_eq!((why.sees(), why.because), (false, Because::Distance));
/// assert_eq!((why.distance, why.bound), (40.0, Some(30.0)));
/// assert_eq!(why.to_string(), "4031 is 40 away, and 17's view reaches 30");
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Why {
    /// The number of the tick that it explains.
    pub tick: u64,
    /// The rule. Each says which of `bound`, `entity` and `group` come with it.
    pub because: Because,
    /// How far apart the two were, as the world measures distances.
    pub distance: f32,
    /// The length that the rule allows, with any margin that applied.
    pub bound: Option<f32>,
    /// The entity through which the rule applies.
    pub entity: Option<EntityId>,
    /// The group through which the rule applies.
    pub group: Option<GroupId>,
    pub(crate) message: String,
}

impl Why {
    /// Whether the target is in the watcher's [`Query::visible_to`](crate::Query::visible_to).
    pub fn sees(&self) -> bool {
        use Because::*;
        matches!(self.because, Follow | Group | Beacon | View | Scout | Family | Linger)
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

named_enum! {
    /// The rule in a [`Why`]. A target that is seen gets the first of the first seven that admits it, and
    /// any other the first of the rest that applies.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[non_exhaustive]
    pub enum Because {
        /// The watcher follows the target.
        Follow = "follow",
        /// The target is seen in `group`, in which the watcher sees.
        Group = "group",
        /// The target is a beacon that reaches `bound`, or with none the whole world.
        Beacon = "beacon",
        /// The target is in the watcher's view, which reaches `bound` if it is a radius.
        View = "view",
        /// `entity` sees the target, and scouts in `group`, in which the watcher sees.
        Scout = "scout",
        /// The target comes with `entity`: its parent, or one that is attached under it.
        Family = "family",
        /// The target has gone out of sight, and lingers.
        Linger = "linger",
        /// The target is the watcher.
        Itself = "self",
        /// The watcher has no view.
        NoView = "no_view",
        /// The watcher is silent.
        Silent = "silent",
        /// The target is in sight, and waits for the watcher's `enter_budget` or `bandwidth`.
        Budget = "budget",
        /// `entity`, which is the target or an ancestor of it, is hidden from the watcher.
        Hidden = "hidden",
        /// The target's audience is `group`, in which the watcher doesn't see.
        Audience = "audience",
        /// The target is attached to `entity`, so no view admits it.
        Attached = "attached",
        /// They are in different spaces.
        Space = "space",
        /// The watcher sees none of the target's layers.
        Layers = "layers",
        /// The target is outside the watcher's view, which reaches `bound` if it is a radius.
        Distance = "distance",
        /// The target's `range` reaches only `bound`.
        Range = "range",
        /// The watcher sees only `bound` up and down.
        Height = "height",
        /// The target's room is neither the watcher's nor linked to it.
        Room = "room",
        /// The watcher's limit is full. The last target that it keeps is `entity`, which is `bound` away.
        Limit = "limit",
    }
}

impl Because {
    /// The name used in script output, such as `no_view`.
    pub fn as_str(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}
