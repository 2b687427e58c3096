//! The payload of format 2, which is the one that is written. A change to these types is a new
//! format: see `docs/snapshots.md`.

use super::{
    format_1::{self, Pair, Rejections, Target, WholeChange},
    soundness::{self, require, rises},
};
use crate::{
    band::protocol::{Debt, Debts, Roster},
    coordinator::{
        Backlog,
        image::{EntityImage, Image},
    },
    geometry::{Distance, Grid},
    model::{
        self,
        change::Sighting,
        events::{Columns, Waits},
        properties::Properties,
        rules::{self, ViewRules},
        tick::TickData,
    },
};
use serde::{Deserialize, Serialize};

pub(super) const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Payload {
    rules: Rules,
    tick: u64,
    has_short_cut: bool,
    is_retuned: bool,
    profiles: Vec<Profile>,
    entities: Vec<Entity>,
    /// Follows, hides, parents, and the groups in which an entity sees, is seen and scouts.
    old_ties: [Vec<(u32, u64)>; 6],
    ties: [Vec<(u32, u64)>; 6],
    seen: Vec<Pair>,
    /// A group, its members, and what it was lent.
    rosters: Vec<(u64, Vec<u32>, Vec<u32>)>,
    /// A watcher's enters and moves, each a target and the tick in which it fell due.
    debts: Vec<(u32, [Vec<Pair>; 2])>,
    rejections: Rejections,
    unclaimed: Vec<Tick>,
}

#[derive(Serialize, Deserialize)]
struct Rules {
    base: format_1::Rules,
    report_jumps: bool,
    height_margin: f32,
    is_solid: bool,
}

#[derive(Serialize, Deserialize)]
struct Profile {
    base: format_1::Profile,
    moves: bool,
    range: Option<f32>,
    height: Option<f32>,
    audience: Option<u64>,
    silent: bool,
    margin: Option<f32>,
    beacons: bool,
    priority: u8,
    enter_budget: Option<u32>,
    move_budget: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Entity {
    base: format_1::Entity,
    /// At the last tick and now, unless both are 0.
    heights: Option<[f32; 2]>,
    was_told_to_jump: bool,
}

#[derive(Serialize, Deserialize)]
struct Tick {
    number: u64,
    /// The rules that it was made under decided these, and may not be the payload's.
    has_positions: bool,
    has_spaces: bool,
    changes: Vec<WholeChange>,
    unwatched: Vec<u64>,
    watched: Vec<u64>,
    /// Of enters, and of moves.
    waits: [[u64; 4]; 2],
    rejections: Rejections,
}

impl Payload {
    pub fn new(rules: &rules::Rules, image: &Image) -> Self {
        let ViewRules { report_jumps, height_margin, distance, .. } = rules.view;
        let (base, is_solid) = (format_1::Rules::new(rules), distance == Distance::Solid);
        let debts =
            |debts: &Vec<Debt>| debts.iter().map(|debt| (debt.target, debt.since)).collect();
        Self {
            rules: Rules { base, report_jumps, height_margin, is_solid },
            tick: image.tick,
            has_short_cut: image.has_short_cut,
            is_retuned: image.is_retuned,
            profiles: image.profiles.iter().map(Profile::new).collect(),
            entities: image.entities.iter().map(|it| Entity::new(it, &rules.grid)).collect(),
            old_ties: image.old_ties.clone(),
            ties: image.ties.clone(),
            seen: image.seen.clone(),
            rosters: image
                .rosters
                .iter()
                .map(|(id, it)| (*id, it.members.iter().collect(), it.lent.iter().collect()))
                .collect(),
            debts: image
                .debts
                .iter()
                .map(|(watcher, it)| (*watcher, [&it.enters, &it.moves].map(debts)))
                .collect(),
            rejections: Rejections::new(&image.backlog.rejected, image.backlog.unlisted_rejections),
            unclaimed: image.backlog.unclaimed.iter().map(Tick::new).collect(),
        }
    }

    pub fn open(self) -> Result<(rules::Rules, Image), String> {
        let Rules { base, report_jumps, height_margin, is_solid } = self.rules;
        let (mut rules, distance) =
            (base.open()?, if is_solid { Distance::Solid } else { Distance::Flat });
        rules.view = ViewRules { report_jumps, height_margin, distance, ..rules.view };
        rules.validate().map_err(|why| why.to_string())?;
        let are_sets = self.rosters.iter().all(|(_, members, lent)| rises(members) && rises(lent));
        require(are_sets, "a group is impossible")?;
        let roster = |(id, members, lent): (_, Vec<_>, Vec<_>)| {
            let [members, lent] = [members, lent].map(|it| it.into_iter().collect());
            (id, Roster { members, lent, ..Roster::default() })
        };
        let debts = |(watcher, debts): (_, [Vec<Pair>; 2])| {
            let [enters, moves] = debts
                .map(|it| it.into_iter().map(|(target, since)| Debt { target, since }).collect());
            (watcher, Debts { enters, moves })
        };
        let unclaimed = self.unclaimed.into_iter().map(Tick::open);
        let image = Image {
            tick: self.tick,
            has_short_cut: self.has_short_cut,
            is_retuned: self.is_retuned,
            profiles: self.profiles.iter().map(Profile::open).collect(),
            entities: self
                .entities
                .iter()
                .map(|it| it.open(&rules.grid))
                .collect::<Result<_, _>>()?,
            old_ties: self.old_ties,
            ties: self.ties,
            seen: self.seen,
            rosters: self.rosters.into_iter().map(roster).collect(),
            debts: self.debts.into_iter().map(debts).collect(),
            backlog: Backlog {
                unclaimed: unclaimed.collect::<Result<_, _>>()?,
                ..self.rejections.open()?
            },
        };
        soundness::check(&rules, &image)?;
        Ok((rules, image))
    }
}

/// Converts both ways, so that neither can miss a field.
macro_rules! profile_conversions {
    ($($field:ident),*) => {
        impl Profile {
            fn new(properties: &Properties) -> Self {
                Self { base: format_1::Profile::new(properties), $($field: properties.$field),* }
            }

            fn open(&self) -> Properties {
                Properties { $($field: self.$field,)* ..self.base.open() }
            }
        }
    };
}

profile_conversions!(
    moves,
    range,
    height,
    audience,
    silent,
    margin,
    beacons,
    priority,
    enter_budget,
    move_budget
);

impl Entity {
    fn new(entity: &EntityImage, grid: &Grid) -> Self {
        let heights = [entity.old, entity.new].map(|placed| placed.map_or(0.0, |it| it.point.z));
        let (base, heights) =
            (format_1::Entity::new(entity, grid), (heights != [0.0; 2]).then_some(heights));
        Self { base, heights, was_told_to_jump: entity.was_told_to_jump }
    }

    fn open(&self, grid: &Grid) -> Result<EntityImage, String> {
        let mut entity =
            EntityImage { was_told_to_jump: self.was_told_to_jump, ..self.base.open(grid)? };
        for (placed, z) in
            [&mut entity.old, &mut entity.new].into_iter().zip(self.heights.unwrap_or_default())
        {
            placed.iter_mut().for_each(|placed| placed.point.z = z);
        }
        Ok(entity)
    }
}

impl Tick {
    fn new(tick: &model::tick::Tick) -> Self {
        fn targets(ids: &[u64], mut sightings: impl Iterator<Item = Sighting>) -> Vec<Target> {
            let placed =
                |it: Sighting| (it.id, [it.position.x, it.position.y, it.z], it.space.unwrap_or(0));
            ids.iter().map(|&id| sightings.next().map_or((id, [0.0; 3], 0), placed)).collect()
        }
        let changes = tick.changes().map(|change| {
            let placed = [
                targets(change.entered(), change.entered_sightings()),
                targets(change.moved(), change.moved_sightings()),
                targets(change.jumped(), change.jumped_sightings()),
            ];
            (change.watcher(), change.is_reset(), change.left().into(), placed)
        });
        Self {
            number: tick.number(),
            has_positions: tick.0.pages.iter().any(|page| !page.positions.is_empty()),
            has_spaces: tick.0.pages.iter().any(|page| !page.spaces.is_empty()),
            changes: changes.collect(),
            unwatched: tick.unwatched().into(),
            watched: tick.watched().into(),
            waits: [tick.enter_waits(), tick.move_waits()]
                .map(|it| [it.waiting, it.late, it.late_ticks, it.longest_ticks]),
            rejections: Rejections::new(tick.rejected(), tick.unlisted_rejections()),
        }
    }

    fn open(self) -> Result<model::tick::Tick, String> {
        let Self { number, changes, unwatched, watched, waits, rejections, .. } = self;
        let positions = self.has_positions;
        let columns = Columns { positions, heights: positions, spaces: self.has_spaces };
        let [enter_waits, move_waits] = waits.map(|[waiting, late, late_ticks, longest_ticks]| {
            Waits { waiting, late, late_ticks, longest_ticks }
        });
        let tick =
            TickData { number, unwatched, watched, enter_waits, move_waits, ..TickData::default() };
        format_1::open_tick(tick, columns, changes, rejections)
    }
}
