//! The payload of format 1. These types are frozen: files that users have are read with them, and
//! later formats keep those that still serve.

use super::soundness;
use crate::{
    band::Band,
    coordinator::{
        Backlog, Coordinator,
        image::{self, EntityImage, Image},
    },
    geometry::{Gid, Grid, Position},
    model::{
        self,
        config::{Config, EngineSettings},
        error::{self, Rejection},
        events::{Lists, Page},
        properties::{self, Properties},
        rules::{self, ViewRules},
        tick::TickData,
    },
};
use fearless_simd::Level;
use serde::{Deserialize, Serialize};
use std::{sync::Arc, time::Duration};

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
    waiting: Waiting,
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
pub(super) struct Waiting {
    rejections: Rejections,
    unclaimed: Vec<Tick>,
}

#[derive(Serialize, Deserialize)]
struct Rejections {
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

#[derive(Serialize, Deserialize)]
struct Tick {
    number: u64,
    changes: Vec<Change>,
    unwatched: Vec<u64>,
    watched: Vec<u64>,
    rejections: Rejections,
}

#[derive(Serialize, Deserialize)]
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
        let mut image = Image {
            tick: self.tick,
            profiles: self.profiles.iter().map(Profile::open).collect(),
            entities: self
                .entities
                .iter()
                .map(|it| it.open(&rules.grid))
                .collect::<Result<_, _>>()?,
            old_follows: open_pairs(self.old_follows),
            follows: open_pairs(self.follows),
            seen: open_pairs(self.held),
            backlog: self.waiting.open(rules.view.report_moves)?,
        };
        soundness::check(&rules, &image)?;
        image.seen.extend(evident_pairs(&rules, &image));
        image.seen.sort_unstable();
        image.seen.dedup();
        Ok((rules, image))
    }
}

/// The pairs that format 1 leaves out, since positions show them. They are what a tick finds if
/// nobody has seen anything yet, and no limit lets anyone in.
fn evident_pairs(rules: &rules::Rules, image: &Image) -> Vec<image::Pair> {
    let existed = image.entities.iter().filter(|entity| entity.old.is_some());
    let last_tick = Image {
        profiles: image.profiles.iter().map(|it| it.with_limit(it.limit.map(|_| 0))).collect(),
        entities: existed
            .map(|it| EntityImage { new: it.old, is_refreshed: false, ..*it })
            .collect(),
        old_follows: image.old_follows.clone(),
        follows: image.old_follows.clone(),
        tick: image.tick,
        ..Image::default()
    };
    let engine =
        EngineSettings { bands: Some(1), max_events_per_tick: u64::MAX, ..Default::default() };
    let config = Config { rules: rules.clone(), engine, nats: None };
    let (mut band, mut coordinator) =
        (Band::new(&config, Level::new()), Coordinator::new(config, last_tick));
    coordinator.begin_tick();
    while let Some((number, mut request)) = coordinator.next_request() {
        coordinator.hear(number, band.handle(&mut request), request, Duration::ZERO);
    }
    coordinator.finish_tick(Vec::new()).expect("there is no limit on events");
    coordinator.commit();
    coordinator.image().seen
}

pub(super) fn store_pairs(pairs: &[image::Pair]) -> Vec<Pair> {
    pairs.iter().map(|pair| (pair.watcher, pair.target)).collect()
}

pub(super) fn open_pairs(pairs: Vec<Pair>) -> Vec<image::Pair> {
    pairs.into_iter().map(|(watcher, target)| image::Pair { watcher, target }).collect()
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
            view: ViewRules { cell_margin, radius_margin, report_moves, report_watched, tiers },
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
        &EntityImage { id, old, new, is_refreshed, last_move, wakers }: &EntityImage,
        grid: &Grid,
    ) -> Self {
        let [old, new] = [old, new].map(|placed| {
            placed.map(|it| Placed {
                at: it.at.into(),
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
            Ok::<_, String>(image::Placed { at: at.into(), cell, profile })
        };
        let (old, new) = (self.old.map(open).transpose()?, self.new.map(open).transpose()?);
        Ok(EntityImage { id, old, new, is_refreshed, last_move, wakers })
    }
}

impl Waiting {
    pub fn new(backlog: &Backlog) -> Self {
        let rejections = Rejections::new(&backlog.rejected, backlog.unlisted_rejections);
        Self { rejections, unclaimed: backlog.unclaimed.iter().map(Tick::new).collect() }
    }

    pub fn open(self, has_positions: bool) -> Result<Backlog, String> {
        Ok(Backlog {
            unlisted_rejections: self.rejections.unlisted,
            rejected: self.rejections.open()?,
            unclaimed: self
                .unclaimed
                .into_iter()
                .map(|it| it.open(has_positions))
                .collect::<Result<_, _>>()?,
        })
    }
}

impl Rejections {
    fn new(rejected: &[error::Rejected], unlisted: u64) -> Self {
        let stored = |error::Rejected { index, id, rejection }: &error::Rejected| Rejected {
            index: *index as u32,
            id: *id,
            reason: REASONS.iter().take_while(|&&reason| reason != rejection.reason()).count()
                as u32,
            message: rejection.to_string(),
        };
        Self { listed: rejected.iter().map(stored).collect(), unlisted }
    }

    fn open(self) -> Result<Vec<error::Rejected>, String> {
        let open = |Rejected { index, id, reason, message }| {
            let reason = *REASONS.get(reason as usize).ok_or("a rejection has no known reason")?;
            Ok(error::Rejected {
                index: index as usize,
                id,
                rejection: Rejection::new(reason, message),
            })
        };
        self.listed.into_iter().map(open).collect()
    }
}

impl Tick {
    fn new(tick: &model::tick::Tick) -> Self {
        let stored = |positions: &[Position]| positions.iter().map(|&at| at.into()).collect();
        let changes = tick.changes().map(|change| Change {
            watcher: change.watcher(),
            reset: change.is_reset(),
            left: change.left().into(),
            entered: change.entered().into(),
            entered_positions: stored(change.entered_positions()),
            moved: change.moved().into(),
            moved_positions: stored(change.moved_positions()),
        });
        Self {
            number: tick.number(),
            changes: changes.collect(),
            unwatched: tick.unwatched().into(),
            watched: tick.watched().into(),
            rejections: Rejections::new(tick.rejected(), tick.unlisted_rejections()),
        }
    }

    fn open(self, has_positions: bool) -> Result<model::tick::Tick, String> {
        let Self { number, changes, unwatched, watched, rejections } = self;
        let (unlisted_rejections, rejected) = (rejections.unlisted, rejections.open()?);
        let mut tick = TickData {
            number,
            unwatched,
            watched,
            rejected,
            unlisted_rejections,
            ..Default::default()
        };
        let mut page = Page::default();
        let placed = |ids: &[u64], positions: &[[f32; 2]]| -> Vec<(u64, Position)> {
            let positions =
                positions.iter().map(|&at| at.into()).chain(std::iter::repeat(Position::default()));
            ids.iter().copied().zip(positions).collect()
        };
        for change in changes {
            let lists = Lists {
                reset: change.reset,
                left: &placed(&change.left, &[]),
                entered: &placed(&change.entered, &change.entered_positions),
                moved: &placed(&change.moved, &change.moved_positions),
                watchers: &placed(&[change.watcher], &[]),
            };
            tick.counts.add(page.write(lists, |(id, _)| id, has_positions.then_some(|(_, at)| at)));
        }
        Ok(model::tick::Tick(Arc::new(TickData { pages: vec![page], ..tick })))
    }
}
