//! Random worlds and commands. Each seed turns on its own mix of features, each at its own rate, so
//! that the paths for plain worlds, for rare features and for common ones all get their turn.

use crate::oracle::{Axis, Oracle, Order, Question, Setup, Shape};
use fastrand::Rng;
use ninegrid::{Beacon, Command, Gid, Place, Position, Properties, Tier, View};

/// The chance of each feature.
#[derive(Debug)]
struct Mix {
    no_view: f32,
    radius: f32,
    odd_view: f32,
    far_view: f32,
    space: f32,
    layers: f32,
    beacon: f32,
    limit: f32,
    sleeper: f32,
    follow: f32,
    set: f32,
    teleport: f32,
    turnover: f32,
    nonsense: f32,
    /// Positions on a lattice, so that ties and exact rims happen.
    lattice: f32,
    exact_queries: f32,
}

impl Setup {
    /// Keeps the size of a cell, but for rounding.
    fn resize(&mut self, columns: u32, rows: u32) {
        for (axis, cells) in [(&mut self.x, columns), (&mut self.y, rows)] {
            (axis.max, axis.cells) = (axis.min + axis.side() * cells as f32, cells);
        }
        self.radius_margin = self.radius_margin.min(self.side());
    }
}

pub struct Generator {
    pub rng: Rng,
    pub setup: Setup,
    mix: Mix,
    pub ids: Vec<u64>,
}

impl Generator {
    pub fn new(seed: u64, most_entities: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (scale, is_square) =
            (rng.choice([1.0, 1.0, 1.0, 0.001, 0.37, 4096.0]).unwrap(), rng.bool());
        let mut axis = || {
            let cells = rng.choice([1, 2, 3, 5, 8, 12, 20, 40]).unwrap();
            let side = scale * if is_square { 10.0 } else { 5.0 + 15.0 * rng.f32() };
            let min = scale * rng.choice([0.0, 0.0, -30.0, 85.3, -100_000.0]).unwrap();
            Axis { min, max: min + side * cells as f32, cells }
        };
        let (x, y) = (axis(), axis());
        let side = x.side().min(y.side());
        let tiers = [
            Tier::new(side, 4),
            Tier::new(side / 2.0, 2),
            Tier::new(2.5 * side, rng.choice([1, 8]).unwrap()),
        ];
        let setup = Setup {
            x,
            y,
            clamp: rng.bool(),
            cell_margin: side * rng.choice([0.0, 0.0, 0.1, 0.49]).unwrap(),
            radius_margin: side * rng.choice([0.0, 0.0, 0.1, 0.25, 1.0]).unwrap(),
            report_moves: rng.u8(..4) == 0,
            report_watched: rng.bool(),
            tiers: tiers[..rng.choice([0, 0, 1, 3]).unwrap()].to_vec(),
        };
        let all_at_once = rng.u8(..4) == 0;
        let mut rate = |often: f32| {
            if all_at_once { often / 2.0 } else { rng.choice([0.0, 0.0, 0.03, often]).unwrap() }
        };
        let mix = Mix {
            no_view: rate(0.6),
            radius: rate(1.0),
            odd_view: rate(0.5),
            far_view: rate(0.2),
            space: rate(0.4),
            layers: rate(0.5),
            beacon: rate(0.2),
            limit: rate(0.7),
            sleeper: rate(0.6),
            follow: rate(0.3),
            set: rate(0.2),
            teleport: rate(0.3),
            turnover: rate(0.2),
            nonsense: rate(0.1),
            lattice: rate(1.0),
            exact_queries: rate(1.0),
        };
        let mut ids = vec![0, u64::MAX];
        ids.extend(
            (0..rng.usize(1..most_entities))
                .map(|n| if rng.bool() { n as u64 + 1 } else { rng.u64(..) }),
        );
        Self { rng, setup, mix, ids }
    }

    /// A few hundred entities in a few cells, mostly alike and mostly walking.
    pub fn dense(seed: u64) -> Self {
        let mut dense = Self::new(seed, 2);
        let Self { rng, setup, mix, ids } = &mut dense;
        let (columns, rows) = rng.choice([(2, 2), (4, 5), (20, 3), (40, 1)]).unwrap();
        setup.resize(columns, rows);
        mix.radius = rng.choice([0.0, 0.5, 1.0, 1.0]).unwrap();
        for rate in [&mut mix.limit, &mut mix.follow, &mut mix.beacon, &mut mix.far_view] {
            *rate /= 20.0;
        }
        ids.extend(10..rng.u64(200..500));
        dense
    }

    /// Many cells, and watchers and beacons that reach far over them.
    pub fn vast(seed: u64) -> Self {
        let mut vast = Self::new(seed, 80);
        let Self { rng, setup, mix, .. } = &mut vast;
        let [columns, rows] = [(); 2].map(|()| rng.choice([50, 70, 130]).unwrap());
        setup.resize(columns, rows);
        mix.far_view = rng.choice([0.1, 0.3, 0.5, 1.0]).unwrap();
        mix.limit /= 4.0;
        vast
    }

    fn chance(&mut self, of: fn(&Mix) -> f32) -> bool {
        self.rng.f32() < of(&self.mix)
    }

    fn one_of<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.rng.usize(..N)]
    }

    pub fn id(&mut self) -> u64 {
        self.ids[self.rng.usize(..self.ids.len())]
    }

    fn distance(&mut self) -> f32 {
        let any = 3.0 * self.rng.f32();
        let cells =
            if self.chance(|mix| mix.far_view) { self.one_of([4.0, 9.5, 32.0]) } else { 1.0 };
        let cells =
            if self.chance(|mix| mix.odd_view) { self.one_of([0.0, 0.5, 2.0, any]) } else { cells };
        let nonsense = self.chance(|mix| mix.nonsense);
        self.setup.side()
            * if nonsense {
                self.one_of([-1.0, f32::NAN, f32::INFINITY, 33.0, 1e20])
            } else {
                cells
            }
    }

    fn properties(&mut self) -> Properties {
        let mut properties = Properties::new();
        properties.view = match (self.chance(|mix| mix.no_view), self.chance(|mix| mix.radius)) {
            (true, _) => View::None,
            (_, true) => View::Radius(self.distance()),
            _ => View::Cells((self.distance() / self.setup.side()).round() as u32),
        };
        if self.chance(|mix| mix.space) {
            properties.space = self.one_of([1, 1, 2, u32::MAX]);
        }
        if self.chance(|mix| mix.layers) {
            (properties.layers, properties.sees) =
                (self.rng.u32(..4), self.one_of([0, 1, 2, 3, u32::MAX]));
        }
        if self.chance(|mix| mix.beacon) {
            let distance = self.distance() * self.one_of([0.5, 1.0, 4.0]);
            properties.beacon = Some(self.one_of([
                Beacon::World,
                Beacon::Within(distance),
                Beacon::Within(distance),
            ]));
        }
        if self.chance(|mix| mix.limit) {
            properties.limit = Some(self.one_of([0, 1, 2, 5, 30, u32::MAX]));
        }
        properties
            .with_wakes(!self.chance(|mix| mix.sleeper))
            .with_moves(!self.chance(|mix| mix.sleeper))
    }

    fn position(&mut self, near: Option<Position>) -> Position {
        let (side, on_lattice) = (self.setup.side(), self.chance(|mix| mix.lattice));
        let stride = side * self.one_of([0.02, 0.1, 0.1, 0.6]);
        let Setup { x, y, .. } = self.setup.clone();
        let mut coordinate = |axis: Axis, near: Option<f32>| {
            let anywhere = axis.min + (axis.max - axis.min) * self.rng.f32();
            let v = near.map_or(anywhere, |near| near + stride * (2.0 * self.rng.f32() - 1.0));
            let snapped = axis.min + ((v - axis.min) / side * 4.0).round() * side / 4.0;
            if on_lattice {
                self.one_of([snapped, snapped, snapped.next_down(), snapped.next_up()])
            } else {
                v
            }
        };
        Position::new(
            coordinate(x, near.map(|near| near.x)),
            coordinate(y, near.map(|near| near.y)),
        )
    }

    fn place(&mut self, near: Option<Position>) -> Place {
        let near = near.filter(|_| !self.chance(|mix| mix.teleport));
        let at = self.position(near);
        if self.chance(|mix| mix.nonsense) {
            let gid = Gid(self.rng.u32(..self.setup.x.cells * self.setup.y.cells + 2));
            return self.one_of([
                gid.into(),
                gid.into(),
                [f32::NAN, at.y].into(),
                [at.x, 1e30].into(),
                [-1e30, at.y].into(),
            ]);
        }
        at.into()
    }

    /// Mostly a small step.
    fn order_for(&mut self, id: u64, oracle: &Oracle) -> Order {
        let entity = oracle.entities.get(&id);
        let near = entity.map(|entity| entity.at);
        let place = self.place(near);
        Order::Plain(if entity.is_none() != self.chance(|mix| mix.nonsense) {
            Command::Add { id, place, properties: self.properties() }
        } else if self.chance(|mix| mix.turnover) {
            let some_place = self.one_of([None, Some(place)]);
            self.one_of([Command::Remove { id, place: some_place }, Command::Refresh { id }])
        } else if self.chance(|mix| mix.set) {
            let (other, same) =
                (self.properties(), entity.map_or(Properties::new(), |entity| entity.properties));
            let properties = self.one_of([
                other,
                same.with_view(other.view),
                same.with_space(other.space),
                same.with_layers(other.layers),
                same.with_beacon(other.beacon),
                same.with_limit(other.limit),
                same.with_wakes(other.wakes),
                same.with_moves(other.moves),
            ]);
            return Order::Set(id, properties, self.one_of([None, Some(place)]));
        } else if self.chance(|mix| mix.follow) {
            // From few ids, so that follows are also ended again.
            let target = self.ids[(id as usize).wrapping_add(self.rng.usize(..3)) % self.ids.len()];
            self.one_of([Command::Follow { id, target }, Command::Unfollow { id, target }])
        } else {
            Command::Move { id, place }
        })
    }

    /// The ids for one batch: nobody, a few, everyone in the usual order, or a jumble.
    fn turn(&mut self) -> Vec<u64> {
        match self.rng.u8(..6) {
            0 => Vec::new(),
            1 | 2 => (0..self.rng.usize(1..4)).map(|_| self.id()).collect(),
            3 | 4 => self.ids.clone(),
            _ => (0..2 * self.ids.len()).map(|_| self.id()).collect(),
        }
    }

    /// A batch, which `oracle` then knows of.
    pub fn orders(&mut self, oracle: &mut Oracle) -> Vec<Order> {
        let ids = self.turn();
        let order = |id| {
            let order = self.order_for(id, oracle);
            let _ = oracle.apply(order);
            order
        };
        ids.into_iter().map(order).collect()
    }

    pub fn question(&mut self) -> Question {
        let (id, place, near) = (self.id(), self.place(None), self.position(None));
        let shape = if self.chance(|mix| mix.exact_queries) {
            let outside =
                Position::new(near.x - 50.0 * self.setup.side(), near.y + 7.0 * self.setup.side());
            let at = self.one_of([
                near,
                near,
                near,
                outside,
                Position::new(1e30, 0.0),
                Position::new(0.0, f32::NAN),
            ]);
            let (radius, corner, count) =
                (self.distance(), self.position(None), self.one_of([0, 1, 3, 10, u32::MAX]));
            self.one_of([
                Shape::Circle(at, radius),
                Shape::Rect(at, corner),
                Shape::Nearest(at, count),
            ])
        } else {
            self.one_of([Shape::Cells(place, 0), Shape::Cells(place, 1)])
        };
        let shape = self.one_of([shape, shape, Shape::VisibleTo(id), Shape::WatchersOf(id)]);
        Question {
            shape,
            space: self.one_of([0, 0, 0, 1]),
            layers: self.one_of([None, None, Some(1), Some(2)]),
        }
    }
}
