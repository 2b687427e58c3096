//! A world's settings, and its geometry.

use ninegrid::{Costs, Distance, Gid, Place, Position, Reason, Tier};

#[derive(Clone, Debug, PartialEq)]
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

#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    pub x: Axis,
    pub y: Axis,
    pub clamp: bool,
    pub cell_margin: f32,
    pub radius_margin: f32,
    pub report_moves: bool,
    pub report_watched: bool,
    pub report_jumps: bool,
    pub height_margin: f32,
    pub solid: bool,
    pub tiers: Vec<Tier>,
    pub costs: Costs,
}

impl Setup {
    pub fn side(&self) -> f32 {
        self.x.side().min(self.y.side())
    }

    pub fn config(&self) -> ninegrid::Config {
        use ninegrid::OutOfBounds::{Clamp, Reject};
        let (x, y) = (&self.x, &self.y);
        let config = ninegrid::Config::new(
            ninegrid::Grid::new(x.min..x.max, x.cells, y.min..y.max, y.cells).unwrap(),
        )
        .with_out_of_bounds(if self.clamp { Clamp } else { Reject })
        .with_cell_margin(self.cell_margin)
        .with_radius_margin(self.radius_margin)
        .with_report_moves(self.report_moves)
        .with_report_watched(self.report_watched)
        .with_height_margin(self.height_margin)
        .with_distance(if self.solid { Distance::Solid } else { Distance::Flat })
        .with_tiers(self.tiers.clone())
        .with_costs(self.costs);
        // By default, jumps are reported if moves are.
        match self.report_jumps == self.report_moves {
            true => config,
            false => config.with_report_jumps(self.report_jumps),
        }
    }

    pub(super) fn largest_every(&self) -> u32 {
        self.tiers.iter().map(|tier| tier.every).max().unwrap_or(1)
    }

    /// The `every` of the tier that a squared distance is in.
    pub(super) fn every(&self, squared: f32) -> u32 {
        let passed = self.tiers.iter().filter(|tier| squared > tier.beyond * tier.beyond);
        passed.max_by(|a, b| a.beyond.total_cmp(&b.beyond)).map_or(1, |tier| tier.every)
    }

    pub fn clamped(&self, at: Position) -> Position {
        let inside = |axis: &Axis, v: f32| v.clamp(axis.min, axis.max.next_down());
        Position::new(inside(&self.x, at.x), inside(&self.y, at.y))
    }

    /// Says nothing of the place's height.
    pub(super) fn locate(&self, place: Place) -> Result<Position, Reason> {
        let Self { x, y, .. } = self;
        match place {
            Place::Position(at) | Place::PositionWithZ(at, _) => match self.clamped(at) {
                _ if !(at.x.is_finite() && at.y.is_finite()) => Err(Reason::NotFinite),
                inside if self.clamp || inside == at => Ok(inside),
                _ => Err(Reason::OutOfBounds),
            },
            Place::Cell(Gid(gid)) | Place::CellWithZ(Gid(gid), _) if gid < x.cells * y.cells => {
                Ok(self.centre(gid))
            }
            _ => Err(Reason::UnknownCell),
        }
    }

    fn centre(&self, gid: u32) -> Position {
        let centre =
            |axis: &Axis, k| ((f64::from(axis.edge(k)) + f64::from(axis.edge(k + 1))) / 2.0) as f32;
        Position::new(centre(&self.x, gid % self.x.cells), centre(&self.y, gid / self.x.cells))
    }

    /// The squared distance to a cell's centre, which is always flat.
    pub(super) fn squared_to_cell(&self, from: Position, gid: u32) -> f32 {
        self.distance_squared((from, 0.0), (self.centre(gid), 0.0))
    }

    pub(super) fn gid(&self, [column, row]: Cell) -> u32 {
        row * self.x.cells + column
    }

    pub(super) fn cell_at(&self, at: Position) -> Cell {
        [self.x.index(at.x), self.y.index(at.y)]
    }

    pub(super) fn keeps(&self, cell: Cell, at: Position) -> bool {
        let Self { x, y, cell_margin, .. } = self;
        x.keeps(cell[0], at.x, *cell_margin) && y.keeps(cell[1], at.y, *cell_margin)
    }

    pub(super) fn distance_squared(&self, (a, a_z): Point, (b, b_z): Point) -> f32 {
        let (dx, dy, dz) = (a.x - b.x, a.y - b.y, a_z - b_z);
        if self.solid { (dx * dx + dy * dy) + dz * dz } else { dx * dx + dy * dy }
    }
}

/// A position and its height.
pub type Point = (Position, f32);

/// A column and a row.
pub type Cell = [u32; 2];

pub fn height_of(place: Place) -> Option<f32> {
    match place {
        Place::PositionWithZ(_, z) | Place::CellWithZ(_, z) => Some(z),
        _ => None,
    }
}

pub fn steps(a: Cell, b: Cell) -> u32 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1]))
}

pub fn is_distance(value: f32) -> bool {
    value >= 0.0 && value.is_finite()
}
