//! The properties that `NinegridProperties`, whose layout is fixed, has no room for.

use super::{properties::given, status::Failure};
use crate::{Properties, Update};

/// The bits of `NinegridMoreProperties.has`.
pub const NINEGRID_HAS_MOVES: u32 = 1 << 7;
pub const NINEGRID_HAS_SILENT: u32 = 1 << 8;
pub const NINEGRID_HAS_BEACONS: u32 = 1 << 9;
pub const NINEGRID_HAS_PRIORITY: u32 = 1 << 10;
/// These may be in `NinegridMoreProperties.none` instead.
pub const NINEGRID_HAS_RANGE: u32 = 1 << 11;
pub const NINEGRID_HAS_HEIGHT: u32 = 1 << 12;
pub const NINEGRID_HAS_MARGIN: u32 = 1 << 13;
pub const NINEGRID_HAS_AUDIENCE: u32 = 1 << 14;
pub const NINEGRID_HAS_ENTER_BUDGET: u32 = 1 << 15;
pub const NINEGRID_HAS_MOVE_BUDGET: u32 = 1 << 16;
const HAS_ALL_MORE: u32 = (NINEGRID_HAS_MOVE_BUDGET << 1) - NINEGRID_HAS_MOVES;
const CLEARABLE: u32 = (NINEGRID_HAS_MOVE_BUDGET << 1) - NINEGRID_HAS_RANGE;

/// Some or all of an entity's other properties. Those left out keep their value in a set, and get
/// their default in an add, which is none or 0 unless it says otherwise. It may grow at its end.
#[repr(C)]
#[derive(Default, PartialEq)]
pub struct NinegridMoreProperties {
    /// A `NINEGRID_HAS_` bit for each member that is given. The other members must be zero.
    pub has: u32,
    /// A `NINEGRID_HAS_` bit for each member that is cleared.
    pub none: u32,
    /// Only watchers that see in this group get it by beacon, view, scout or parent.
    pub audience: u64,
    /// Views hold it only from within this distance.
    pub range: f32,
    /// Its view holds only targets that are at most this far above or below it.
    pub height: f32,
    /// Its own `radius_margin`.
    pub margin: f32,
    /// The most families that enter for it in one tick.
    pub enter_budget: u32,
    /// The most moves that it is told in one tick.
    pub move_budget: u32,
    /// Not 0 if it is told of moves. The default is 1.
    pub moves: u8,
    /// Not 0 if it is told nothing. What it sees still serves its groups, and counts as watched.
    pub silent: u8,
    /// Not 0 if it sees beacons from afar. The default is 1.
    pub beacons: u8,
    /// Limits keep, and budgets send, targets of a higher priority first.
    pub priority: u8,
}

impl NinegridMoreProperties {
    pub(super) fn added_to(&self, update: Update) -> Result<Update, Failure> {
        if self.has & !HAS_ALL_MORE != 0 {
            return Err(Failure::unknown("more.has", self.has));
        }
        if self.none & (!CLEARABLE | self.has) != 0 {
            return Err(Failure::invalid(
                "`more.none` names a property that can't be cleared, or that `more.has` names too",
            ));
        }
        let truth = |bit, name, value| {
            Ok::<_, Failure>(self.given(bit, name, value)?.map(|it: u8| it != 0))
        };
        Ok(Update {
            moves: truth(NINEGRID_HAS_MOVES, "moves", self.moves)?,
            silent: truth(NINEGRID_HAS_SILENT, "silent", self.silent)?,
            beacons: truth(NINEGRID_HAS_BEACONS, "beacons", self.beacons)?,
            priority: self.given(NINEGRID_HAS_PRIORITY, "priority", self.priority)?,
            range: self.optional(NINEGRID_HAS_RANGE, "range", self.range)?,
            height: self.optional(NINEGRID_HAS_HEIGHT, "height", self.height)?,
            margin: self.optional(NINEGRID_HAS_MARGIN, "margin", self.margin)?,
            audience: self.optional(NINEGRID_HAS_AUDIENCE, "audience", self.audience)?,
            enter_budget: self.optional(
                NINEGRID_HAS_ENTER_BUDGET,
                "enter_budget",
                self.enter_budget,
            )?,
            move_budget: self.optional(
                NINEGRID_HAS_MOVE_BUDGET,
                "move_budget",
                self.move_budget,
            )?,
            ..update
        })
    }

    fn given<T>(&self, bit: u32, name: &str, value: T) -> Result<Option<T>, Failure>
    where
        T: Default + PartialEq,
    {
        given("more", self.has & bit != 0, name, value)
    }

    fn optional<T>(&self, bit: u32, name: &str, value: T) -> Result<Option<Option<T>>, Failure>
    where
        T: Default + PartialEq,
    {
        let value = self.given(bit, name, value)?;
        Ok(((self.has | self.none) & bit != 0).then_some(value))
    }
}

impl From<Properties> for NinegridMoreProperties {
    fn from(all: Properties) -> Self {
        fn or_note<T: Default>(value: Option<T>, bit: u32, none: &mut u32) -> T {
            *none |= if value.is_none() { bit } else { 0 };
            value.unwrap_or_default()
        }
        let mut none = 0;
        Self {
            audience: or_note(all.audience, NINEGRID_HAS_AUDIENCE, &mut none),
            range: or_note(all.range, NINEGRID_HAS_RANGE, &mut none),
            height: or_note(all.height, NINEGRID_HAS_HEIGHT, &mut none),
            margin: or_note(all.margin, NINEGRID_HAS_MARGIN, &mut none),
            enter_budget: or_note(all.enter_budget, NINEGRID_HAS_ENTER_BUDGET, &mut none),
            move_budget: or_note(all.move_budget, NINEGRID_HAS_MOVE_BUDGET, &mut none),
            moves: all.moves.into(),
            silent: all.silent.into(),
            beacons: all.beacons.into(),
            priority: all.priority,
            has: HAS_ALL_MORE & !none,
            none,
        }
    }
}
