//! The payload of format 1. These types are frozen: files that users have are read with them, and
//! later formats keep those that still serve.

use super::soundness;
use crate::{
    coordinator::{
        Backlog,
        image::{self, EntityImage, Image},
    },
    geometry::{Gid, Grid, Point},
    model::{
        self,
        error::{self, Rejection},
        events::{Columns, Lists, Page},
        properties::{self, Properties},
        rules::{self, ViewRules},
        tick::TickData,
    },
    table::Tie,
};
use serde::{Deserialize, Serialize};
use std::{iter, sync::Arc};

#[derive(Deserialize)]
pub(super) struct Payload {
    rules: Rules,
    tick: u64,
    profiles: Vec<Profile>,
    entities: Vec<Entity>,
    old_follows: Vec<Pair>,
    follows: Vec<Pair>,
    /// The pairs that were seen at the last tick only through a margin or a limit.
    held: Vec<Pair>,
    rejections: Rejections,
    unclaimed: Vec<Tick>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Rules {
    x: (f32, f32, u32),
    y: (f32, f32, u32),
    out_of_bounds: OutOfBounds,
    cell_margin: f32,
    radius_margin: f32,
    report_moves: bool,
    report_watched: bool,
    tiers: Vec<(f32, u32)>,
}

#[derive(Serialize, Deserialize)]
enum OutOfBounds {
    Reject,
    Clamp,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Profile {
    view: View,
    space: u32,
    layers: u32,
    sees: u32,
    /// Without a distance, it is seen from the whole world.
    beacon: Option<Option<f32>>,
    limit: Option<u32>,
    wakes: bool,
}

#[derive(Serialize, Deserialize)]
enum View {
    None,
    Cells(u32),
    Radius(f32),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entity {
    id: u64,
    old: Option<Placed>,
    new: Option<Placed>,
    is_refreshed: bool,
    last_move: u64,
    wakers: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Placed {
    at: [f32; 2],
    gid: u32,
    profile: u32,
}

/// A watcher's and a target's places among the entities.
pub(super) type Pair = (u32, u32);

#[derive(Serialize, Deserialize)]
pub(super) struct Rejections {
    listed: Vec<Rejected>,
    unlisted: u64,
}

#[derive(Serialize, Deserialize)]
struct Rejected {
    index: u32,
    id: u64,
    /// A place in [`REASONS`].
    reason: u32,
    message: String,
}

const REASONS: [error::Reason; 8] = {
    use error::Reason::*;
    [
        OutOfBounds,
        NotFinite,
        UnknownCell,
        WrongCell,
        UnknownEntity,
        DuplicateEntity,
        InvalidValue,
        TooManyEntities,
    ]
};

#[derive(Deserialize)]
struct Tick {
    number: u64,
    changes: Vec<Change>,
    unwatched: Vec<u64>,
    watched: Vec<u64>,
    rejections: Rejections,
}

#[derive(Deserialize)]
struct Change {
    watcher: u64,
    reset: bool,
    left: Vec<u64>,
    entered: Vec<u64>,
    entered_positions: Vec<[f32; 2]>,
    moved: Vec<u64>,
    moved_positions: Vec<[f32; 2]>,
}

impl Payload {
    pub fn open(self) -> Result<(rules::Rules, Image), String> {
        let rules = self.rules.open()?;
        let unclaimed = self.unclaimed.into_iter().map(|tick| tick.open(&rules));
        let mut image = Image {
            tick: self.tick,
            profiles: self.profiles.iter().map(Profile::open).collect(),
            entities: self
                .entities
                .iter()
                .map(|it| it.open(&rules.grid))
                .collect::<Result<_, _>>()?,
            seen: self.held,
            backlog: Backlog {
                unclaimed: unclaimed.collect::<Result<_, _>>()?,
                ..self.rejections.open()?
            },
            ..Image::empty(&rules)
        };
        for (ties, follows) in
            [(&mut image.old_ties, self.old_follows), (&mut image.ties, self.follows)]
        {
            ties[Tie::Follows as usize] =
                follows.iter().map(|&(watcher, target)| (watcher, target.into())).collect();
        }
        soundness::check(&rules, &image)?;
        image.add_evident_pairs(&rules);
        Ok((rules, image))
    }
}

impl Rules {
    pub fn new(rules::Rules { grid, out_of_bounds, view }: &rules::Rules) -> Self {
        let bounds = grid.bounds();
        Self {
            x: (bounds.x.start, bounds.x.end, grid.cells_x()),
            y: (bounds.y.start, bounds.y.end, grid.cells_y()),
            out_of_bounds: match out_of_bounds {
                rules::OutOfBounds::Reject => OutOfBounds::Reject,
                rules::OutOfBounds::Clamp => OutOfBounds::Clamp,
            },
            cell_margin: view.cell_margin,
            radius_margin: view.radius_margin,
            report_moves: view.report_moves,
            report_watched: view.report_watched,
            tiers: view.tiers.iter().map(|tier| (tier.beyond, tier.every)).collect(),
        }
    }

    pub fn open(self) -> Result<rules::Rules, String> {
        let Self { x, y, cell_margin, radius_margin, report_moves, report_watched, .. } = self;
        let tiers =
            self.tiers.iter().map(|&(beyond, every)| rules::Tier::new(beyond, every)).collect();
        let rules = rules::Rules {
            grid: Grid::new(x.0..x.1, x.2, y.0..y.1, y.2).map_err(|why| why.to_string())?,
            out_of_bounds: match self.out_of_bounds {
                OutOfBounds::Reject => rules::OutOfBounds::Reject,
                OutOfBounds::Clamp => rules::OutOfBounds::Clamp,
            },
            view: ViewRules {
                cell_margin,
                radius_margin,
                report_moves,
                report_watched,
                tiers,
                ..ViewRules::default()
            },
        };
        rules.validate().map_err(|why| why.to_string())?;
        Ok(rules)
    }
}

impl Profile {
    pub fn new(
        &Properties { view, space, layers, sees, beacon, limit, wakes, .. }: &Properties,
    ) -> Self {
        let view = match view {
            properties::View::None => View::None,
            properties::View::Cells(cells) => View::Cells(cells),
            properties::View::Radius(radius) => View::Radius(radius),
        };
        let beacon = beacon.map(|beacon| Some(beacon.distance()).filter(|it| it.is_finite()));
        Self { view, space, layers, sees, beacon, limit, wakes }
    }

    pub fn open(&self) -> Properties {
        let &Self { space, layers, sees, limit, wakes, .. } = self;
        let view = match self.view {
            View::None => properties::View::None,
            View::Cells(cells) => properties::View::Cells(cells),
            View::Radius(radius) => properties::View::Radius(radius),
        };
        let beacon =
            self.beacon.map(|it| it.map_or(properties::Beacon::World, properties::Beacon::Within));
        Properties { view, space, layers, sees, beacon, limit, wakes, ..Properties::new() }
    }
}

impl Entity {
    pub fn new(
        &EntityImage { id, old, new, is_refreshed, last_move, wakers, .. }: &EntityImage,
        grid: &Grid,
    ) -> Self {
        let [old, new] = [old, new].map(|placed| {
            placed.map(|it| Placed {
                at: it.point.at.into(),
                gid: grid.gid(it.cell).0,
                profile: it.profile,
            })
        });
        Self { id, old, new, is_refreshed, last_move, wakers }
    }

    pub fn open(&self, grid: &Grid) -> Result<EntityImage, String> {
        let &Self { id, is_refreshed, last_move, wakers, .. } = self;
        let open = |Placed { at, gid, profile }| {
            let cell = grid.cell(Gid(gid)).ok_or_else(|| format!("entity {id} is in no cell"))?;
            Ok::<_, String>(image::Placed { point: Point { at: at.into(), z: 0.0 }, cell, profile })
        };
        let (old, new) = (self.old.map(open).transpose()?, self.new.map(open).transpose()?);
        Ok(EntityImage { id, old, new, is_refreshed, was_told_to_jump: false, last_move, wakers })
    }
}

impl Rejections {
    pub fn new(rejected: &[error::Rejected], unlisted: u64) -> Self {
        let stored = |error::Rejected { index, id, rejection }: &error::Rejected| Rejected {
            index: *index as u32,
            id: *id,
            reason: REASONS.iter().take_while(|&&reason| reason != rejection.reason()).count()
                as u32,
            message: rejection.to_string(),
        };
        Self { listed: rejected.iter().map(stored).collect(), unlisted }
    }

    /// As a backlog with no tick.
    pub fn open(self) -> Result<Backlog, String> {
        let open = |Rejected { index, id, reason, message }| {
            let reason = *REASONS.get(reason as usize).ok_or("a rejection has no known reason")?;
            Ok(error::Rejected {
                index: index as usize,
                id,
                rejection: Rejection::new(reason, message),
            })
        };
        let rejected = self.listed.into_iter().map(open).collect::<Result<_, String>>()?;
        Ok(Backlog { rejected, unlisted_rejections: self.unlisted, unclaimed: Vec::new() })
    }
}

impl Tick {
    fn open(self, rules: &rules::Rules) -> Result<model::tick::Tick, String> {
        let targets = |ids: Vec<u64>, positions: Vec<[f32; 2]>| -> Vec<Target> {
            let positions = positions.into_iter().chain(iter::repeat([0.0; 2]));
            ids.into_iter().zip(positions).map(|(id, [x, y])| (id, [x, y, 0.0], 0)).collect()
        };
        let changes = self.changes.into_iter().map(|it| {
            let placed = [
                targets(it.entered, it.entered_positions),
                targets(it.moved, it.moved_positions),
                Vec::new(),
            ];
            (it.watcher, it.reset, it.left, placed)
        });
        let Self { number, unwatched, watched, .. } = self;
        let tick = TickData { number, unwatched, watched, ..TickData::default() };
        let columns = Columns { positions: rules.gives_positions(), ..Columns::default() };
        open_tick(tick, columns, changes, self.rejections)
    }
}

/// An id, a point and a space.
pub(super) type Target = (u64, [f32; 3], u32);
/// A watcher, whether it is reset, those that left, and those that entered, moved and jumped.
pub(super) type WholeChange = (u64, bool, Vec<u64>, [Vec<Target>; 3]);

/// Completes a tick of any format.
pub(super) fn open_tick(
    mut tick: TickData,
    columns: Columns,
    changes: impl IntoIterator<Item = WholeChange>,
    rejections: Rejections,
) -> Result<model::tick::Tick, String> {
    let mut page = Page::default();
    let unplaced = |id| (id, [0.0; 3], 0);
    for (watcher, reset, left, [entered, moved, jumped]) in changes {
        let (left, watchers): (Vec<_>, _) =
            (left.into_iter().map(unplaced).collect(), &[unplaced(watcher)]);
        tick.counts.add(page.write(
            Lists {
                reset,
                left: &left,
                entered: &entered,
                moved: &moved,
                jumped: &jumped,
                watchers,
            },
            columns,
            |(id, ..)| id,
            |(_, [x, y, z], _)| Point { at: [x, y].into(), z },
            |(.., space)| space,
        ));
    }
    let Backlog { rejected, unlisted_rejections, .. } = rejections.open()?;
    Ok(model::tick::Tick(Arc::new(TickData {
        pages: vec![page],
        rejected,
        unlisted_rejections,
        ..tick
    })))
}
