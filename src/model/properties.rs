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

/// How long watchers keep an entity after it has gone out of their sight. A number converts to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linger {
    /// For this many ticks in a row. With 0 it leaves at once.
    Ticks(u32),
    /// Until it is removed, hidden or no longer allowed, or either changes its space.
    Forever,
}

impl From<u32> for Linger {
    fn from(ticks: u32) -> Self {
        Self::Ticks(ticks)
    }
}

/// The one list of properties, which it hands to the macro `$then`. Each has its type, its default,
/// its setter and the name under which files store it. Files number them in this order, so a new
/// one goes last.
macro_rules! with_properties {
    ($then:ident) => {
        $then! {
            /// How far it sees. The default is the nine-grid.
            view: View = View::Cells(1), with_view(View), View;
            /// Which copy of the map it is in: an instance or a phase. The default is 0.
            space: u32 = 0, with_space(u32), Space;
            /// The layers it is on, as bits. With 0 only followers see it. The default is 1.
            layers: u32 = 1, with_layers(u32), Layers;
            /// The layers it can see, as bits. The default is all.
            sees: u32 = u32::MAX, with_sees(u32), Sees;
            /// From how far everyone sees it.
            beacon: Option<Beacon> = None, with_beacon(impl Into<Option<Beacon>>), Beacon;
            /// The most targets it sees through its view: the nearest.
            limit: Option<u32> = None, with_limit(impl Into<Option<u32>>), Limit;
            /// Whether what it sees counts as watched. The default is true.
            wakes: bool = true, with_wakes(bool), Wakes;
            /// Whether it is told of moves, jumps, touches and signals. The default is true.
            moves: bool = true, with_moves(bool), Moves;
            /// Views hold it only from within this distance. Beacons, follows and groups ignore that.
            range: Option<f32> = None, with_range(impl Into<Option<f32>>), Range;
            /// Its view holds only targets that are at most this far above or below it.
            height: Option<f32> = None, with_height(impl Into<Option<f32>>), Height;
            /// Only watchers that see in this group get it by beacon, view, scout or parent.
            audience: Option<GroupId> = None, with_audience(impl Into<Option<GroupId>>), Audience;
            /// Whether it is told nothing. What it sees still serves its groups, and counts as watched.
            silent: bool = false, with_silent(bool), Silent;
            /// Its own `radius_margin`, in place of the world's and within the same bounds.
            margin: Option<f32> = None, with_margin(impl Into<Option<f32>>), Margin;
            /// Whether it sees beacons from afar. The default is true.
            beacons: bool = true, with_beacons(bool), Beacons;
            /// Limits keep, and budgets send, targets of a higher priority first. Each member of a
            /// family has the highest priority in it. The default is 0.
            priority: u8 = 0, with_priority(u8), Priority;
            /// The most families that enter for it in one tick. The others wait.
            enter_budget: Option<u32> = None, with_enter_budget(impl Into<Option<u32>>), EnterBudget;
            /// The most targets whose moves and touches it is told in one tick. The others wait.
            move_budget: Option<u32> = None, with_move_budget(impl Into<Option<u32>>), MoveBudget;
            /// What it may be told in a tick, in the units of the config's [`Costs`](crate::Costs).
            bandwidth: Option<u32> = None, with_bandwidth(impl Into<Option<u32>>), Bandwidth;
            /// What its own enter costs a watcher's bandwidth, in place of the config's cost.
            enter_cost: Option<u32> = None, with_enter_cost(impl Into<Option<u32>>), EnterCost;
            /// It is told of the cells at most this many from its own, on both axes. At most 32.
            terrain: Option<u32> = None, with_terrain(impl Into<Option<u32>>), Terrain;
            /// A view holds only targets in its watcher's room, or in one linked to it. The default is 0.
            room: u32 = 0, with_room(u32), Room;
            /// Its radius, which radius views, circles, cones and capsules allow for. The default is 0.
            size: f32 = 0.0, with_size(f32), Size;
            /// How long watchers keep it after it has gone out of their sight. The default is 0 ticks.
            linger: Linger = Linger::Ticks(0), with_linger(impl Into<Linger>), Linger;
        }
    };
}
pub(crate) use with_properties;

/// Declares [`Properties`], [`Update`] and [`Property`], with the conversions between them.
macro_rules! declare {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $default:expr, $setter:ident($given:ty), $tag:ident;)*) => {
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
            $($(#[$doc])* pub $field: $type,)*
        }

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
            /// It never has a height, which is in `z`.
            pub(crate) place: Option<Place>,
            pub(crate) z: Option<f32>,
            pub(crate) jump: bool,
            $(pub(crate) $field: Option<$type>,)*
        }

        /// One property with its value, as snapshots and recordings store it. They hold only those
        /// that are given, so a new property needs no new format.
        #[derive(Clone, Copy, Debug, Serialize, Deserialize)]
        pub(crate) enum Property {
            $($tag($type),)*
        }

        impl Properties {
            /// The defaults: a nine-grid watcher in space 0, on the lowest layer.
            pub const fn new() -> Self {
                Self { $($field: $default,)* }
            }

            $(
                #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
                #[must_use]
                #[inline]
                pub fn $setter(mut self, $field: $given) -> Self {
                    self.$field = $field.into();
                    self
                }
            )*

            /// An update that turns the defaults into these.
            pub(crate) fn beyond_defaults(&self) -> Update {
                let usual = Self::new();
                Update {
                    $($field: Some(self.$field).filter(|value| *value != usual.$field),)*
                    ..Update::new()
                }
            }
        }

        impl Update {
            $(
                #[doc = concat!("Changes [`Properties::", stringify!($field), "`].")]
                #[must_use]
                #[inline]
                pub fn $setter(mut self, $field: $given) -> Self {
                    self.$field = Some($field.into());
                    self
                }

                #[doc = concat!("What it changes [`Properties::", stringify!($field), "`] to, if it does.")]
                pub fn $field(&self) -> Option<$type> {
                    self.$field
                }
            )*

            pub(crate) fn applied_to(&self, old: &Properties) -> Properties {
                Properties { $($field: self.$field.unwrap_or(old.$field)),* }
            }

            #[inline]
            pub(crate) fn has_properties(&self) -> bool {
                $(self.$field.is_some())||*
            }

            /// The properties that it gives.
            pub(crate) fn properties(&self) -> Vec<Property> {
                [$(self.$field.map(Property::$tag)),*].into_iter().flatten().collect()
            }

            /// An update that gives these properties and nothing else.
            pub(crate) fn of(properties: &[Property]) -> Self {
                let mut update = Self::new();
                for &property in properties {
                    match property {
                        $(Property::$tag(value) => update.$field = Some(value),)*
                    }
                }
                update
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
with_properties!(declare);

impl Properties {
    #[inline]
    pub(crate) fn watches(&self) -> bool {
        !matches!(self.view, View::None)
    }

    /// Whether it is a watcher that isn't silent.
    #[inline]
    pub(crate) fn is_told(&self) -> bool {
        self.watches() && !self.silent
    }

    /// Whether so many enters and updates are within its `enter_budget` and `move_budget`.
    #[inline]
    pub(crate) fn has_budgets_for(&self, enters: usize, updates: usize) -> bool {
        self.enter_budget.is_none_or(|budget| enters <= budget as usize)
            && self.move_budget.is_none_or(|budget| updates <= budget as usize)
    }

    /// Whether anything can hold back what it is told.
    #[inline]
    pub(crate) fn has_budget(&self) -> bool {
        self.enter_budget.is_some() || self.move_budget.is_some() || self.bandwidth.is_some()
    }

    /// The distance of its beacon, unless it has none or one for the whole world.
    #[inline]
    pub(crate) fn beacon_distance(&self) -> Option<f32> {
        if let Some(Beacon::Within(distance)) = self.beacon { Some(distance) } else { None }
    }
}

impl Default for Properties {
    fn default() -> Self {
        Self::new()
    }
}

impl Update {
    /// An update that changes nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also moves the entity.
    #[must_use]
    #[inline]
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
