//! What an entity sees and how it is seen.

use super::EntityId;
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

/// A change to some of an entity's properties, and perhaps its place. All of it applies, or none.
///
/// ```
/// use ninegrid::Update;
///
/// let enter_dungeon = Update::new().with_space(7).with_place([10.0, 10.0]);
/// let lift_the_limit = Update::new().with_limit(None);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Update {
    pub(crate) place: Option<Place>,
    pub(crate) view: Option<View>,
    pub(crate) space: Option<u32>,
    pub(crate) layers: Option<u32>,
    pub(crate) sees: Option<u32>,
    pub(crate) beacon: Option<Option<Beacon>>,
    pub(crate) limit: Option<Option<u32>>,
    pub(crate) wakes: Option<bool>,
    pub(crate) moves: Option<bool>,
}

impl Update {
    /// An update that changes nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also moves the entity.
    #[must_use]
    pub fn with_place(mut self, place: impl Into<Place>) -> Self {
        self.place = Some(place.into());
        self
    }

    pub(crate) fn applied_to(&self, old: &Properties) -> Properties {
        Properties {
            view: self.view.unwrap_or(old.view),
            space: self.space.unwrap_or(old.space),
            layers: self.layers.unwrap_or(old.layers),
            sees: self.sees.unwrap_or(old.sees),
            beacon: self.beacon.unwrap_or(old.beacon),
            limit: self.limit.unwrap_or(old.limit),
            wakes: self.wakes.unwrap_or(old.wakes),
            moves: self.moves.unwrap_or(old.moves),
        }
    }
}

/// An update that sets every property.
impl From<Properties> for Update {
    fn from(all: Properties) -> Self {
        Self {
            place: None,
            view: Some(all.view),
            space: Some(all.space),
            layers: Some(all.layers),
            sees: Some(all.sees),
            beacon: Some(all.beacon),
            limit: Some(all.limit),
            wakes: Some(all.wakes),
            moves: Some(all.moves),
        }
    }
}

/// Gives [`Properties`] and [`Update`] the same setters.
macro_rules! setters {
    ($($setter:ident($field:ident: $type:ty) => $value:expr;)*) => {
        impl Properties {$(
            #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
            #[must_use]
            #[inline]
            pub fn $setter(mut self, $field: $type) -> Self {
                self.$field = $value;
                self
            }
        )*}

        impl Update {$(
            #[doc = concat!("Changes [`Properties::", stringify!($field), "`].")]
            #[must_use]
            pub fn $setter(mut self, $field: $type) -> Self {
                self.$field = Some($value);
                self
            }
        )*}
    };
}

setters! {
    with_view(view: View) => view;
    with_space(space: u32) => space;
    with_layers(layers: u32) => layers;
    with_sees(sees: u32) => sees;
    with_beacon(beacon: impl Into<Option<Beacon>>) => beacon.into();
    with_limit(limit: impl Into<Option<u32>>) => limit.into();
    with_wakes(wakes: bool) => wakes;
    with_moves(moves: bool) => moves;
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
    /// Its cell. With a `cell_margin`, the position may lie just outside it.
    pub gid: Gid,
    /// What it sees and how it is seen.
    pub properties: Properties,
}
