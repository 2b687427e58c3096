//! The rules, by brute force: every pair is tested at every tick, and who sees whom is stored.
//! It shares no code with the engine, not even its geometry.

use ninegrid::{Beacon, Command, Gid, Place, Position, Properties, Reason, Tick, Tier, View};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug)]
pub struct Axis {
    pub min: f32,
    pub max: f32,
    pub cells: u32,
}

impl Axis {
    pub fn edge(&self, k: u32) -> f32 {
        let (min, max) = (f64::from(self.min), f64::from(self.max));
        (min + f64::from(k) * (max - min) / f64::from(self.cells)) as f32
    }

    pub fn side(&self) -> f32 {
        ((f64::from(self.max) - f64::from(self.min)) / f64::from(self.cells)) as f32
    }

    fn index(&self, v: f32) -> u32 {
        (0..self.cells).find(|&k| self.edge(k) <= v && v < self.edge(k + 1)).unwrap()
    }

    fn keeps(&self, k: u32, v: f32, margin: f32) -> bool {
        self.edge(k) - margin <= v && v < self.edge(k + 1) + margin
    }
}

#[derive(Clone, Debug)]
pub struct Setup {
    pub x: Axis,
    pub y: Axis,
    pub clamp: bool,
    pub cell_margin: f32,
    pub radius_margin: f32,
    pub report_moves: bool,
    pub report_watched: bool,
    pub tiers: Vec<Tier>,
}

impl Setup {
    pub fn side(&self) -> f32 {
        self.x.side().min(self.y.side())
    }

    pub fn config(&self) -> ninegrid::Config {
        use ninegrid::OutOfBounds::{Clamp, Reject};
        let (x, y) = (&self.x, &self.y);
        ninegrid::Config::new(
            ninegrid::Grid::new(x.min..x.max, x.cells, y.min..y.max, y.cells).unwrap(),
        )
        .with_out_of_bounds(if self.clamp { Clamp } else { Reject })
        .with_cell_margin(self.cell_margin)
        .with_radius_margin(self.radius_margin)
        .with_report_moves(self.report_moves)
        .with_report_watched(self.report_watched)
        .with_tiers(self.tiers.clone())
    }
}

/// A command, in a form that the oracle can look into.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    Plain(Command),
    /// Sets every property.
    Set(u64, Properties, Option<Place>),
}

impl From<Order> for Command {
    fn from(order: Order) -> Self {
        match order {
            Order::Plain(command) => command,
            Order::Set(id, properties, place) => {
                let update = ninegrid::Update::from(properties);
                Self::Set { id, update: place.map_or(update, |place| update.with_place(place)) }
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Cells(Place, u32),
    Circle(Position, f32),
    Rect(Position, Position),
    Nearest(Position, u32),
    VisibleTo(u64),
    WatchersOf(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub shape: Shape,
    pub space: u32,
    pub layers: Option<u32>,
}

impl From<Question> for ninegrid::Query {
    fn from(Question { shape, space, layers }: Question) -> Self {
        let query = match shape {
            Shape::Cells(place, 0) => Self::cell(place),
            Shape::Cells(place, _) => Self::nine_grid(place),
            Shape::Circle(centre, radius) => Self::circle(centre, radius),
            Shape::Rect(min, max) => Self::rect(min.x..max.x, min.y..max.y),
            Shape::Nearest(centre, count) => Self::nearest(centre, count),
            Shape::VisibleTo(id) => Self::visible_to(id),
            Shape::WatchersOf(id) => Self::watchers_of(id),
        };
        layers.map_or(query, |layers| query.on_layers(layers)).in_space(space)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    pub reset: bool,
    pub left: Vec<u64>,
    pub entered: Vec<(u64, Option<Position>)>,
    pub moved: Vec<(u64, Option<Position>)>,
}

/// A tick with everything sorted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Events {
    pub number: u64,
    pub changes: BTreeMap<u64, Change>,
    pub unwatched: Vec<u64>,
    pub watched: Vec<u64>,
}

impl Events {
    pub fn count(&self) -> u64 {
        self.changes.values().map(|c| (c.left.len() + c.entered.len() + c.moved.len()) as u64).sum()
    }

    /// Those that count towards `max_events_per_tick`.
    pub fn limited(&self) -> u64 {
        self.changes.values().map(|c| (c.entered.len() + c.moved.len()) as u64).sum()
    }
}

impl From<&Tick> for Events {
    fn from(tick: &Tick) -> Self {
        let placed = |ids: &[u64], positions: &[Position]| {
            assert!(positions.is_empty() || positions.len() == ids.len());
            let mut list: Vec<_> =
                ids.iter().enumerate().map(|(i, &id)| (id, positions.get(i).copied())).collect();
            list.sort_by_key(|&(id, _)| id);
            list
        };
        let mut changes = BTreeMap::new();
        for change in tick.changes() {
            let sorted = Change {
                reset: change.is_reset(),
                left: sorted(change.left().to_vec()),
                entered: placed(change.entered(), change.entered_positions()),
                moved: placed(change.moved(), change.moved_positions()),
            };
            assert!(
                changes.insert(change.watcher(), sorted).is_none(),
                "a watcher has two changes"
            );
        }
        let (unwatched, watched) =
            (sorted(tick.unwatched().to_vec()), sorted(tick.watched().to_vec()));
        let events = Self { number: tick.number(), changes, unwatched, watched };
        assert_eq!(events.count(), tick.leaves() + tick.enters() + tick.moves());
        events
    }
}

pub fn sorted(mut ids: Vec<u64>) -> Vec<u64> {
    ids.sort_unstable();
    ids
}

/// An id, and which of its lives.
type Life = (u64, u64);

#[derive(Clone, Debug)]
pub struct Entity {
    life: Life,
    pub at: Position,
    cell: [u32; 2],
    pub properties: Properties,
    refreshed: bool,
    moved_in: Vec<u64>,
}

#[derive(Clone)]
pub struct Oracle {
    pub setup: Setup,
    pub entities: BTreeMap<u64, Entity>,
    before: BTreeMap<u64, Entity>,
    follows: BTreeSet<(Life, Life)>,
    seen: BTreeSet<(Life, Life)>,
    lives: u64,
    ticks: u64,
}

fn distance_squared(a: Position, b: Position) -> f32 {
    let (dx, dy) = (a.x - b.x, a.y - b.y);
    dx * dx + dy * dy
}

fn steps(a: [u32; 2], b: [u32; 2]) -> u32 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1]))
}

fn require(holds: bool, reason: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(reason) }
}

fn finite(at: Position) -> Result<(), Reason> {
    require(at.x.is_finite() && at.y.is_finite(), Reason::NotFinite)
}

impl Oracle {
    pub fn new(setup: Setup) -> Self {
        let (entities, follows) = (BTreeMap::new(), BTreeSet::new());
        Self {
            setup,
            before: entities.clone(),
            entities,
            seen: follows.clone(),
            follows,
            lives: 0,
            ticks: 0,
        }
    }

    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    pub fn gid(&self, entity: &Entity) -> Gid {
        Gid(entity.cell[1] * self.setup.x.cells + entity.cell[0])
    }

    fn locate(&self, place: Place) -> Result<Position, Reason> {
        let Setup { x, y, clamp, .. } = &self.setup;
        match place {
            Place::Position(at) => {
                finite(at)?;
                let inside = Position::new(
                    at.x.clamp(x.min, x.max.next_down()),
                    at.y.clamp(y.min, y.max.next_down()),
                );
                require(*clamp || inside == at, Reason::OutOfBounds).map(|()| inside)
            }
            Place::Cell(Gid(gid)) => {
                require(gid < x.cells * y.cells, Reason::UnknownCell)?;
                let centre = |axis: &Axis, k| {
                    ((f64::from(axis.edge(k)) + f64::from(axis.edge(k + 1))) / 2.0) as f32
                };
                Ok(Position::new(centre(x, gid % x.cells), centre(y, gid / x.cells)))
            }
            _ => unreachable!(),
        }
    }

    fn cell_at(&self, at: Position) -> [u32; 2] {
        [self.setup.x.index(at.x), self.setup.y.index(at.y)]
    }

    fn keeps(&self, cell: [u32; 2], at: Position) -> bool {
        let Setup { x, y, cell_margin, .. } = &self.setup;
        x.keeps(cell[0], at.x, *cell_margin) && y.keeps(cell[1], at.y, *cell_margin)
    }

    fn check(&self, properties: &Properties) -> Result<(), Reason> {
        let view = match properties.view {
            View::Cells(k) => k <= 32,
            View::Radius(r) => r >= 0.0 && r <= 32.0 * self.setup.side(),
            _ => true,
        };
        let beacon =
            !matches!(properties.beacon, Some(Beacon::Within(d)) if d < 0.0 || !d.is_finite());
        require(view && beacon, Reason::InvalidValue)
    }

    fn entity(&self, id: u64) -> Result<Entity, Reason> {
        self.entities.get(&id).cloned().ok_or(Reason::UnknownEntity)
    }

    fn set(
        &mut self,
        id: u64,
        properties: Option<Properties>,
        place: Option<Place>,
    ) -> Result<(), Reason> {
        let mut entity = self.entity(id)?;
        entity.properties = properties.unwrap_or(entity.properties);
        self.check(&entity.properties)?;
        entity.at = place.map_or(Ok(entity.at), |place| self.locate(place))?;
        if !self.keeps(entity.cell, entity.at) {
            entity.cell = self.cell_at(entity.at);
        }
        self.entities.insert(id, entity);
        Ok(())
    }

    pub fn apply(&mut self, order: Order) -> Result<(), Reason> {
        let command = match order {
            Order::Set(id, properties, place) => return self.set(id, Some(properties), place),
            Order::Plain(command) => command,
        };
        match command {
            Command::Add { id, place, properties } => {
                require(!self.entities.contains_key(&id), Reason::DuplicateEntity)?;
                self.check(&properties)?;
                let at = self.locate(place)?;
                self.lives += 1;
                let (life, cell) = ((id, self.lives), self.cell_at(at));
                self.entities.insert(
                    id,
                    Entity { life, at, cell, properties, refreshed: false, moved_in: Vec::new() },
                );
            }
            Command::Move { id, place } => self.set(id, None, Some(place))?,
            Command::Remove { id, place } => {
                let entity = self.entity(id)?;
                if let Some(place) = place {
                    require(self.keeps(entity.cell, self.locate(place)?), Reason::WrongCell)?;
                }
                self.entities.remove(&id);
                self.follows
                    .retain(|&(watcher, target)| watcher != entity.life && target != entity.life);
            }
            Command::Refresh { id } => {
                self.entities.get_mut(&id).ok_or(Reason::UnknownEntity)?.refreshed = true
            }
            Command::Follow { id, target } => {
                _ = self.follows.insert((self.entity(id)?.life, self.entity(target)?.life))
            }
            Command::Unfollow { id, target } => {
                let life = self.entity(id)?.life;
                self.follows.retain(|&(watcher, followed)| (watcher, followed.0) != (life, target));
            }
            _ => unreachable!(),
        }
        Ok(())
    }

    /// Gives the places and the reasons of those rejected.
    pub fn apply_all(&mut self, orders: &[Order]) -> Vec<(usize, Reason)> {
        let rejection = |(index, &order)| Some((index, self.apply(order).err()?));
        orders.iter().enumerate().filter_map(rejection).collect()
    }

    #[track_caller]
    pub fn assert_entity(&self, id: u64, actual: Option<ninegrid::Entity>) {
        let expected = self.entities.get(&id).map(|e| (e.at, self.gid(e), e.properties));
        assert_eq!(actual.map(|e| (e.position, e.gid, e.properties)), expected);
    }

    fn sight_of(&self, w: &Entity) -> Vec<Life> {
        let (mut sure, mut ranked) = (Vec::new(), Vec::new());
        for t in
            self.entities.values().filter(|t| t.life != w.life && w.properties.view != View::None)
        {
            let margin =
                if self.seen.contains(&(w.life, t.life)) { self.setup.radius_margin } else { 0.0 };
            let within = |r: f32| distance_squared(w.at, t.at) <= (r + margin) * (r + margin);
            let admitted = w.properties.space == t.properties.space
                && w.properties.sees & t.properties.layers != 0;
            let lit = match t.properties.beacon {
                Some(Beacon::Within(distance)) => within(distance),
                other => other.is_some(),
            };
            let in_view = match w.properties.view {
                View::Cells(k) => steps(w.cell, t.cell) <= k,
                View::Radius(r) => within(r),
                _ => false,
            };
            if self.follows.contains(&(w.life, t.life)) || admitted && lit {
                sure.push(t.life);
            } else if admitted && in_view {
                ranked.push((distance_squared(w.at, t.at).sqrt() - margin, t.life));
            }
        }
        ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
        ranked.truncate(w.properties.limit.map_or(usize::MAX, |limit| limit as usize));
        sure.into_iter().chain(ranked.into_iter().map(|(_, life)| life)).collect()
    }

    fn is_reported(&self, w: &Entity, t: &Entity) -> bool {
        let mut tiers = self.setup.tiers.clone();
        tiers.sort_by(|a, b| a.beyond.total_cmp(&b.beyond));
        let turn = |n: u32| (u128::from(self.ticks) + u128::from(t.life.0)) % u128::from(n) == 0;
        let largest = tiers.iter().map(|tier| tier.every).max().unwrap_or(1);
        let passed =
            tiers.iter().rfind(|tier| distance_squared(w.at, t.at) > tier.beyond * tier.beyond);
        let n = if turn(largest) { largest } else { passed.map_or(1, |tier| tier.every) };
        w.properties.moves
            && turn(n)
            && t.moved_in.iter().any(|tick| tick + u64::from(n) > self.ticks)
    }

    pub fn tick(&mut self) -> Events {
        self.ticks += 1;
        for (id, entity) in &mut self.entities {
            if self.before.get(id).is_some_and(|old| old.life == entity.life && old.at != entity.at)
            {
                entity.moved_in.push(self.ticks);
            }
        }
        let pairs =
            |w: &Entity| self.sight_of(w).into_iter().map(|t| (w.life, t)).collect::<Vec<_>>();
        let seen: BTreeSet<_> = self.entities.values().flat_map(pairs).collect();
        let restarts = |life: Life| {
            self.entities.get(&life.0).is_none_or(|now| now.life != life || now.refreshed)
        };

        let mut events = Events { number: self.ticks, ..Events::default() };
        for &(w, t) in self.seen.iter().filter(|pair| restarts(pair.0) || !seen.contains(pair)) {
            events.changes.entry(w.0).or_default().left.push(t.0);
        }
        for &(w, t) in &seen {
            let target = &self.entities[&t.0];
            let placed = (t.0, self.setup.report_moves.then_some(target.at));
            if restarts(w) || !self.seen.contains(&(w, t)) {
                events.changes.entry(w.0).or_default().entered.push(placed);
            } else if self.setup.report_moves && self.is_reported(&self.entities[&w.0], target) {
                events.changes.entry(w.0).or_default().moved.push(placed);
            }
        }
        let is_reset = |id: &u64| {
            let old = self.before.get(id);
            old.is_some_and(|old| old.properties.view != View::None && restarts(old.life))
        };
        for (&id, _) in self.entities.iter().filter(|(id, it)| it.refreshed && is_reset(id)) {
            events.changes.entry(id).or_default();
        }
        events.changes.iter_mut().for_each(|(id, change)| change.reset = is_reset(id));
        let was_awake = self.awake();
        self.entities.values_mut().for_each(|entity| entity.refreshed = false);
        (self.seen, self.before) = (seen, self.entities.clone());
        events.unwatched = was_awake.difference(&self.awake()).map(|life| life.0).collect();
        events.watched = self.awake().difference(&was_awake).map(|life| life.0).collect();
        events
    }

    fn awake(&self) -> BTreeSet<Life> {
        let wakes = |w: Life| self.setup.report_watched && self.before[&w.0].properties.wakes;
        self.seen.iter().filter(|pair| wakes(pair.0)).map(|pair| pair.1).collect()
    }

    pub fn picture(&self) -> Events {
        let watched = self.awake().iter().map(|life| life.0).collect();
        let mut events = Events { number: self.ticks, watched, ..Events::default() };
        for (w, t) in &self.seen {
            events.changes.entry(w.0).or_default().entered.push((t.0, None));
        }
        events
    }

    /// Sorted by id, or for `Nearest` by distance.
    pub fn answer(&self, Question { shape, space, layers }: Question) -> Result<Vec<u64>, Reason> {
        let passes = |e: &&Entity| {
            e.properties.space == space && layers.is_none_or(|mask| e.properties.layers & mask != 0)
        };
        let find = |test: &dyn Fn(&Entity) -> bool| -> Vec<u64> {
            self.entities.values().filter(passes).filter(|e| test(e)).map(|e| e.life.0).collect()
        };
        Ok(match shape {
            Shape::Cells(place, k) => {
                let cell = self.cell_at(self.locate(place)?);
                find(&|e| steps(e.cell, cell) <= k)
            }
            Shape::Circle(centre, r) => {
                finite(centre).and(require(r >= 0.0 && r.is_finite(), Reason::InvalidValue))?;
                find(&|e| distance_squared(e.at, centre) <= r * r)
            }
            Shape::Rect(min, max) => {
                finite(min).and(finite(max))?;
                find(&|e| min.x <= e.at.x && e.at.x < max.x && min.y <= e.at.y && e.at.y < max.y)
            }
            Shape::Nearest(centre, count) => {
                finite(centre)?;
                let mut all = find(&|_| true);
                let distance = |id: &u64| distance_squared(self.entities[id].at, centre);
                all.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
                all.into_iter().take(count as usize).collect()
            }
            Shape::VisibleTo(id) => {
                self.seen.iter().filter(|(w, _)| w.0 == id).map(|(_, t)| t.0).collect()
            }
            Shape::WatchersOf(id) => {
                self.seen.iter().filter(|(_, t)| t.0 == id).map(|(w, _)| w.0).collect()
            }
        })
    }
}
