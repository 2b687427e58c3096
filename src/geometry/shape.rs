//! The shapes that queries look into.

use super::{
    position::{Distance, Point, Position},
    region::Region,
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    Circle {
        centre: Point,
        radius: f32,
    },
    /// Half-open.
    Rect {
        min: Position,
        max: Position,
    },
    Cone {
        tip: Position,
        radius: f32,
        facing: [f64; 2],
        half_angle_cosine: f64,
    },
    Capsule {
        from: Position,
        to: Position,
        radius: f32,
    },
}

impl Shape {
    pub fn cone(tip: Position, radius: f32, facing: f32, half_angle: f32) -> Self {
        let (y, x) = f64::from(facing).sin_cos();
        // So that rounding loses nothing straight ahead of a ray, or straight behind a full circle.
        let half_angle_cosine = f64::from(half_angle).cos() - 1e-14;
        Self::Cone { tip, radius, facing: [x, y], half_angle_cosine }
    }

    /// Every point that it holds lies in this.
    #[inline]
    pub fn region(&self, distance: Distance) -> Region {
        match *self {
            Self::Circle { centre, radius } => Region::around(centre, radius, distance),
            Self::Cone { tip, radius, .. } => Region::column(tip, tip).grown(radius),
            Self::Rect { min, max } => Region::column(min, max),
            Self::Capsule { from, to, radius } => {
                Region::column(from, from).including(&Region::column(to, to)).grown(radius)
            }
        }
    }

    /// Whether it is sure to hold no entity of at most a size whose centre is in a region. That is worth
    /// asking only of the shapes that leave much of their own region empty.
    #[inline]
    pub fn misses(&self, Region { min, max }: &Region, size: f32) -> bool {
        if matches!(self, Self::Circle { .. } | Self::Rect { .. }) {
            return false;
        }
        let at = Position::new(min[0].midpoint(max[0]), min[1].midpoint(max[1]));
        let rounding = (at.x.abs() + at.y.abs()) * f32::EPSILON;
        let reach = 0.501 * (max[0] - min[0]).hypot(max[1] - min[1]) + 1.001 * size + rounding;
        !self.holds(Point { at, z: 0.0 }, reach, Distance::Flat)
    }

    /// Whether it holds an entity at `point` whose radius is `size`. A rectangle goes by the centre.
    #[inline(always)]
    pub fn holds(&self, point: Point, size: f32, distance: Distance) -> bool {
        match *self {
            Self::Circle { centre, radius } => {
                centre.distance_squared(point, distance) <= (radius + size) * (radius + size)
            }
            Self::Rect { min, max } => {
                (min.x..max.x).contains(&point.at.x) && (min.y..max.y).contains(&point.at.y)
            }
            Self::Cone { tip, radius, facing, half_angle_cosine } => {
                let away = offset(tip, point.at);
                let length = dot(away, away).sqrt();
                // Where both squares overflow an `f32`, any distance has passed for within.
                let is_near = tip.is_within(radius + size, point.at)
                    && length <= 1.000_001 * f64::from(radius + size);
                let is_ahead = dot(away, facing) >= half_angle_cosine * length;
                let reaches_an_edge = || {
                    // By symmetry, only the edge on the entity's own side needs a look.
                    let aside = (away[1] * facing[0] - away[0] * facing[1]).abs();
                    let cosine = half_angle_cosine.max(-1.0);
                    let edge = [cosine, (1.0 - cosine * cosine).sqrt()]
                        .map(|part| part * f64::from(radius));
                    is_by_segment([dot(away, facing), aside], edge, size)
                };
                is_near && (is_ahead || size > 0.0 && reaches_an_edge())
            }
            Self::Capsule { from, to, radius } => {
                is_by_segment(offset(from, point.at), offset(from, to), radius + size)
            }
        }
    }
}

type Vector = [f64; 2];

fn offset(from: Position, to: Position) -> Vector {
    [f64::from(to.x) - f64::from(from.x), f64::from(to.y) - f64::from(from.y)]
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

/// Whether `point` is within `distance` of the segment from the origin to `end`.
fn is_by_segment(point: Vector, end: Vector, distance: f32) -> bool {
    let share = (dot(point, end) / dot(end, end).max(1e-300)).clamp(0.0, 1.0);
    let gap = [point[0] - share * end[0], point[1] - share * end[1]];
    dot(gap, gap) <= f64::from(distance).powi(2)
}
