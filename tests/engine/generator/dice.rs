//! Random values, at the rates of a mix.

use super::mix::Mix;
use crate::oracle::{Axis, Setup};
use fastrand::Rng;
use ninegrid::{Beacon, Command, Gid, Linger, Place, Position, Properties, Roles, View};

pub struct Dice<'a> {
    pub rng: &'a mut Rng,
    pub setup: &'a Setup,
    pub ids: &'a [u64],
    pub mix: &'a Mix,
    pub groups: &'a [u64],
    pub huddle: [f32; 2],
}

impl Dice<'_> {
    pub fn chance(&mut self, rate: f32) -> bool {
        self.rng.f32() < rate
    }

    pub fn maybe<T>(&mut self, rate: f32, value: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.chance(rate).then(|| value(self))
    }

    pub fn one_of<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.rng.usize(..N)]
    }

    pub fn id(&mut self) -> u64 {
        self.ids[self.rng.usize(..self.ids.len())]
    }

    pub fn group(&mut self) -> u64 {
        self.groups[self.rng.usize(..self.groups.len())]
    }

    pub fn roles(&mut self) -> Roles {
        let roles = Roles::new().with_scouts(self.chance(self.mix.rich.scouts));
        match self.chance(self.mix.rich.odd_roles) {
            true => roles.with_sees(self.rng.bool()).with_seen(self.rng.bool()),
            false => roles,
        }
    }

    /// A length given in cells, or now and then one that is no good.
    fn length(&mut self, cells: f32) -> f32 {
        let nonsense = self.one_of([-1.0, f32::NAN, f32::INFINITY, 33.0, 1e20]);
        self.setup.side() * if self.chance(self.mix.nonsense) { nonsense } else { cells }
    }

    fn length_of<const N: usize>(&mut self, cells: [f32; N]) -> f32 {
        let cells = self.one_of(cells);
        self.length(cells)
    }

    pub fn distance(&mut self) -> f32 {
        let any = 3.0 * self.rng.f32();
        if self.chance(self.mix.odd_view) {
            self.length_of([0.0, 0.5, 2.0, any])
        } else if self.chance(self.mix.far_view) {
            self.length_of([4.0, 9.5, 32.0])
        } else {
            self.length(1.0)
        }
    }

    pub fn view(&mut self) -> View {
        match self.chance(self.mix.radius) {
            true => View::Radius(self.distance()),
            false => View::Cells((self.distance() / self.setup.side()).round() as u32),
        }
    }

    pub fn budget(&mut self) -> u32 {
        self.one_of([0, 1, 1, 1, 2, 2, 3, 8, u32::MAX])
    }

    pub fn bandwidth(&mut self) -> u32 {
        self.one_of([0, 1, 20, 50, 64, 100, 100, 300, 300, 1000, 5000, u32::MAX])
    }

    fn enter_cost(&mut self) -> u32 {
        if self.chance(self.mix.nonsense) { u32::MAX } else { self.one_of([0, 1, 40, 500]) }
    }

    fn terrain(&mut self) -> u32 {
        if self.chance(self.mix.nonsense) {
            self.one_of([33, u32::MAX])
        } else if self.chance(self.mix.far_view / 8.0) {
            self.one_of([5, 9, 32])
        } else {
            self.one_of([0, 1, 1, 2])
        }
    }

    fn size(&mut self) -> f32 {
        let any = self.rng.f32();
        if self.chance(0.1) { self.distance() } else { self.length_of([0.01, 0.25, 0.5, any]) }
    }

    fn linger(&mut self) -> Linger {
        let ticks = self.one_of([1, 1, 2, 3, 6, u32::MAX]);
        if self.chance(0.25) { Linger::Forever } else { Linger::Ticks(ticks) }
    }

    pub fn space(&mut self) -> u32 {
        self.maybe(self.mix.space, |dice| dice.one_of([1, 1, 2, u32::MAX])).unwrap_or(0)
    }

    pub fn room(&mut self) -> u32 {
        self.one_of([0, 0, 1, 1, 2, 3, u32::MAX])
    }

    /// Mostly one bit.
    pub fn fields(&mut self) -> u32 {
        let (one, any) = (1 << self.rng.u32(..32), self.rng.u32(..));
        self.one_of([0, 1, one, one, one, one, any])
    }

    pub fn attach(&mut self, id: u64, parent: u64) -> Command {
        match self.chance(self.mix.rich.carried) {
            true => Command::AttachCarried { id, parent },
            false => Command::Attach { id, parent },
        }
    }

    pub fn properties(&mut self) -> Properties {
        let (mix, mut properties) = (self.mix, Properties::new());
        properties.view = if self.chance(mix.no_view) { View::None } else { self.view() };
        properties.space = self.space();
        if self.chance(mix.layers) {
            (properties.layers, properties.sees) =
                (self.rng.u32(..4), self.one_of([0, 1, 2, 3, u32::MAX]));
        }
        if self.chance(mix.beacon) {
            let within = Beacon::Within(self.distance() * self.one_of([0.5, 1.0, 4.0]));
            properties.beacon =
                Some(if self.chance(mix.world_beacon) { Beacon::World } else { within });
        }
        let (rich, any) = (&mix.rich, self.rng.f32());
        let priority = self.maybe(rich.priority, |dice| dice.one_of([1, 1, 2, 7, 255]));
        properties
            .with_limit(self.maybe(mix.limit, |dice| dice.one_of([0, 1, 2, 5, 30, u32::MAX])))
            .with_wakes(!self.chance(mix.sleeper))
            .with_moves(!self.chance(mix.sleeper))
            .with_range(self.maybe(rich.range, |dice| dice.length_of([0.0, 0.5, 1.0, 2.0 * any])))
            .with_height(self.maybe(rich.height, |dice| dice.length_of([0.0, 0.25, 0.5, any])))
            .with_audience(self.maybe(rich.audience, Self::group))
            .with_silent(self.chance(rich.silent))
            .with_margin(self.maybe(rich.margin, |dice| dice.length_of([0.0, 0.25, 1.0, any])))
            .with_beacons(!self.chance(rich.no_beacons))
            .with_priority(priority.unwrap_or(0))
            .with_enter_budget(self.maybe(rich.enter_budget, Self::budget))
            .with_move_budget(self.maybe(rich.move_budget, Self::budget))
            .with_bandwidth(self.maybe(rich.bandwidth, Self::bandwidth))
            .with_enter_cost(self.maybe(rich.enter_cost, Self::enter_cost))
            .with_terrain(self.maybe(rich.terrain, Self::terrain))
            .with_room(self.maybe(rich.room, Self::room).unwrap_or(0))
            .with_size(self.maybe(rich.size, Self::size).unwrap_or(0.0))
            .with_linger(self.maybe(rich.linger, Self::linger).unwrap_or(Linger::Ticks(0)))
    }

    pub fn z(&mut self) -> f32 {
        let side = self.setup.side() * self.mix.depth;
        let floor = self.rng.i8(-2..5) as f32 * side / 4.0;
        if self.chance(self.mix.nonsense) {
            self.one_of([f32::NAN, f32::NEG_INFINITY, 1e30, f32::MAX, f32::MIN])
        } else if self.chance(self.mix.lattice) {
            self.one_of([floor, floor, floor.next_down(), floor.next_up()])
        } else {
            let any = side * (2.0 * self.rng.f32() - 0.5);
            self.one_of([0.0, floor, any, any])
        }
    }

    pub fn position(&mut self, near: Option<Position>) -> Position {
        let (setup, side) = (self.setup, self.setup.side());
        let (on_lattice, huddles) = (self.chance(self.mix.lattice), self.chance(self.mix.huddle));
        let stride = side * self.one_of([0.02, 0.1, 0.1, 0.6]);
        let [huddle_x, huddle_y] = self.huddle;
        let mut coordinate = |axis: &Axis, huddle: f32, near: Option<f32>| {
            let whole = axis.max - axis.min;
            let part = if huddles { whole.min(3.5 * side) } else { whole };
            let anywhere = axis.min + (whole - part) * huddle + part * self.rng.f32();
            let v = near.map_or(anywhere, |near| near + stride * (2.0 * self.rng.f32() - 1.0));
            let snapped = axis.min + ((v - axis.min) / side * 4.0).round() * side / 4.0;
            if on_lattice {
                self.one_of([snapped, snapped, snapped.next_down(), snapped.next_up()])
            } else {
                v
            }
        };
        Position::new(
            coordinate(&setup.x, huddle_x, near.map(|near| near.x)),
            coordinate(&setup.y, huddle_y, near.map(|near| near.y)),
        )
    }

    /// Without a height.
    pub fn place(&mut self, near: Option<Position>) -> Place {
        let near = near.filter(|_| !self.chance(self.mix.teleport));
        let at = self.position(near);
        if self.chance(self.mix.nonsense) {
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
}
