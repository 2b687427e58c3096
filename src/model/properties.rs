//! What an entity sees and how it is seen.

use super::{EntityId, GroupId};
use crate::geometry::{Gid, Place, Position};
use serde::{Deserialize, Serialize};

/// How far an entity sees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum View {
    /// Not a watcher: it sees nothing, not even beacons or what it follows.
    None,
    /// The cells at most this many from its own, on both axes. `Cells(1)` is the nine-grid.
    Cells(u32),
    /// Everything within this distance.
    Radius(f32),
}

/// From how far every watcher sees an entity, whatever that watcher's view and limit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Beacon {
    /// From within this distance.
    Within(f32),
    /// From anywhere in its space.
    World,
}

/// Everything about an entity but its place.
///
/// ```
/// use ninegrid::{Properties, View};
///
/// let player = Properties::new().with_view(View::Radius(80.0)).with_limit(100);
/// let monster = Properties::new().with_view(View::None).with_space(7);
/// assert_eq!((player.limit, monster.space), (Some(100), 7));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Properties {
    /// How far it sees. The default is the nine-grid.
    pub view: View,
    /// Which copy of the map it is in: an instance or a phase. The default is 0.
    pub space: u32,
    /// The layers it is on, as bits. With 0 only followers see it. The default is 1.
    pub layers: u32,
    /// The layers it can see, as bits. The default is all.
    pub sees: u32,
    /// From how far everyone sees it.
    pub beacon: Option<Beacon>,
    /// The most targets it sees through its view: the nearest.
    pub limit: Option<u32>,
    /// Whether what it sees counts as watched. The default is true.
    pub wakes: bool,
    /// Whether it is told of moves, in a world that reports them. The default is true.
    pub moves: bool,
    /// Views hold it only from within this distance. Beacons, follows and groups ignore that.
    pub range: Option<f32>,
    /// Its view holds only targets that are at most this far above or below it.
    pub height: Option<f32>,
    /// Only watchers that see in this group get it by beacon, view, scout or parent.
    pub audience: Option<GroupId>,
    /// Whether it is told nothing. What it sees still serves its groups, and counts as watched.
    pub silent: bool,
    /// Its own `radius_margin`, in place of the world's and within the same bounds.
    pub margin: Option<f32>,
    /// Whether it sees beacons from afar. The default is true.
    pub beacons: bool,
    /// Limits keep, and budgets send, targets of a higher priority first. The default is 0.
    pub priority: u8,
    /// The most families that enter for it in one tick. The others wait.
    pub enter_budget: Option<u32>,
    /// The most moves that it is told in one tick. The others wait.
    pub move_budget: Option<u32>,
}

impl Properties {
    /// The defaults: a nine-grid watcher in space 0, on the lowest layer.
    pub const fn new() -> Self {
        Self {
            view: View::Cells(1),
            space: 0,
            layers: 1,
            sees: u32::MAX,
            beacon: None,
            limit: None,
            wakes: true,
            moves: true,
            range: None,
            height: None,
            audience: None,
            silent: false,
            margin: None,
            beacons: true,
            priority: 0,
            enter_budget: None,
            move_budget: None,
        }
    }

    #[inline]
    pub(crate) fn watches(&self) -> bool {
        !matches!(self.view, View::None)
    }
}

impl Default for Properties {
    fn default() -> Self {
        Self::new()
    }
}

/// Declares [`Update`], and gives it and [`Properties`] the same setters.
macro_rules! properties {
    ($($setter:ident($field:ident: $given:ty) -> $type:ty;)*) => {
        /// A change to some of an entity's properties, and perhaps its place. All of it applies, or
        /// none.
        ///
        /// ```
        /// use ninegrid::Update;
        ///
        /// let enter_dungeon = Update::new().with_space(7).with_place([10.0, 10.0]);
        /// let lift_the_limit = Update::new().with_limit(None);
        /// assert_eq!((enter_dungeon.space(), enter_dungeon.limit()), (Some(7), None));
        /// assert_eq!(enter_dungeon.place(), Some([10.0, 10.0].into()));
        /// assert_eq!(lift_the_limit.limit(), Some(None));
        ///
        /// let teleport = Update::new().with_place([5.0, 5.0, 30.0]).with_jump(true);
        /// assert_eq!((teleport.z(), teleport.jump()), (Some(30.0), true));
        /// ```
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct Update {
            /// Never with a height.
            pub(crate) place: Option<Place>,
            pub(crate) z: Option<f32>,
            pub(crate) jump: bool,
            $(pub(crate) $field: Option<$type>,)*
        }

        impl Properties {$(
            #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
            #[must_use]
            #[inline]
            pub fn $setter(mut self, $field: $given) -> Self {
                self.$field = $field.into();
                self
            }
        )*}

        impl Update {
            $(
                #[doc = concat!("Changes [`Properties::", stringify!($field), "`].")]
                #[must_use]
                pub fn $setter(mut self, $field: $given) -> Self {
                    self.$field = Some($field.into());
                    self
                }
            )*

            $(
                #[doc = concat!("What it changes [`Properties::", stringify!($field), "`] to, if it does.")]
                pub fn $field(&self) -> Option<$type> {
                    self.$field
                }
            )*

            pub(crate) fn applied_to(&self, old: &Properties) -> Properties {
                Properties { $($field: self.$field.unwrap_or(old.$field)),* }
            }
        }

        /// An update that sets every property.
        impl From<Properties> for Update {
            fn from(all: Properties) -> Self {
                Self { place: None, z: None, jump: false, $($field: Some(all.$field)),* }
            }
        }
    };
}

properties! {
    with_view(view: View) -> View;
    with_space(space: u32) -> u32;
    with_layers(layers: u32) -> u32;
    with_sees(sees: u32) -> u32;
    with_beacon(beacon: impl Into<Option<Beacon>>) -> Option<Beacon>;
    with_limit(limit: impl Into<Option<u32>>) -> Option<u32>;
    with_wakes(wakes: bool) -> bool;
    with_moves(moves: bool) -> bool;
    with_range(range: impl Into<Option<f32>>) -> Option<f32>;
    with_height(height: impl Into<Option<f32>>) -> Option<f32>;
    with_audience(audience: impl Into<Option<GroupId>>) -> Option<GroupId>;
    with_silent(silent: bool) -> bool;
    with_margin(margin: impl Into<Option<f32>>) -> Option<f32>;
    with_beacons(beacons: bool) -> bool;
    with_priority(priority: u8) -> u8;
    with_enter_budget(enter_budget: impl Into<Option<u32>>) -> Option<u32>;
    with_move_budget(move_budget: impl Into<Option<u32>>) -> Option<u32>;
}

impl Update {
    /// An update that changes nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also moves the entity.
    #[must_use]
    pub fn with_place(self, place: impl Into<Place>) -> Self {
        let (place, z) = place.into().split();
        Self { place: Some(place), z: z.or(self.z), ..self }
    }

    /// Also moves the entity up or down.
    #[must_use]
    pub fn with_z(self, z: f32) -> Self {
        Self { z: Some(z), ..self }
    }

    /// Whether the entity jumps, as in a teleport: see [`Change::jumped`](crate::Change::jumped).
    #[must_use]
    pub fn with_jump(self, jump: bool) -> Self {
        Self { jump, ..self }
    }

    /// Where it moves the entity, if it does. Any height is in [`z`](Self::z).
    pub fn place(&self) -> Option<Place> {
        self.place
    }

    /// The height that it gives the entity, if it does.
    pub fn z(&self) -> Option<f32> {
        self.z
    }

    /// Whether it makes the entity jump.
    pub fn jump(&self) -> bool {
        self.jump
    }
}

/// What a member does in a group.
///
/// ```
/// use ninegrid::Roles;
///
/// let party_member = Roles::new();
/// let drone = Roles::new().with_sees(false).with_scouts(true);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Roles {
    /// It sees the members that are seen, what the scouts see, and those whose audience the group
    /// is. The default is true.
    pub sees: bool,
    /// The members that see do so wherever it is, in any space and on any layer. The default is true.
    pub seen: bool,
    /// It lends what it sees to the members that see. The default is false.
    pub scouts: bool,
}

impl Roles {
    /// The defaults: it sees the other members, and they see it.
    pub const fn new() -> Self {
        Self { sees: true, seen: true, scouts: false }
    }

    /// Sets [`sees`](Self::sees).
    #[must_use]
    pub const fn with_sees(self, sees: bool) -> Self {
        Self { sees, ..self }
    }

    /// Sets [`seen`](Self::seen).
    #[must_use]
    pub const fn with_seen(self, seen: bool) -> Self {
        Self { seen, ..self }
    }

    /// Sets [`scouts`](Self::scouts).
    #[must_use]
    pub const fn with_scouts(self, scouts: bool) -> Self {
        Self { scouts, ..self }
    }
}

impl Default for Roles {
    fn default() -> Self {
        Self::new()
    }
}

/// An entity as it stands after every command so far, from [`Engine::get`](crate::Engine::get).
///
/// ```
/// # use ninegrid::{BlockingEngine, Config, Gid, Grid, Position, View};
/// # let engine = BlockingEngine::start(Config::new(Grid::new(0.0..500.0, 5, 0.0..500.0, 5)?))?;
/// engine.add(7, Gid(1))?;
/// let entity = engine.get(7)?;
/// assert_eq!((entity.position, entity.gid), (Position::new(150.0, 50.0), Gid(1)));
/// assert_eq!(entity.properties.view, View::Cells(1));
/// # Ok::<(), ninegrid::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entity {
    /// The game's name for it.
    pub id: EntityId,
    /// Where it is.
    pub position: Position,
    /// Its height, which is 0 at first.
    pub z: f32,
    /// Its cell. With a `cell_margin`, the position may lie just outside it.
    pub gid: Gid,
    /// What it sees and how it is seen.
    pub properties: Properties,
}
