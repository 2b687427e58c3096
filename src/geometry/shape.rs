//! The shapes that queries look into.

use super::{
    area::Extent,
    position::{Distance, Point, Position},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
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

    /// All that it holds lies in this.
    #[inline]
    pub fn extent(&self) -> Extent {
        match *self {
            Self::Circle { centre: Point { at, .. }, radius }
            | Self::Cone { tip: at, radius, .. } => Extent::point(at).grown(radius),
            Self::Rect { min, max } => Extent { min, max },
            Self::Capsule { from, to, radius } => Extent::point(from).including(to).grown(radius),
        }
    }

    #[inline(always)]
    pub fn holds(&self, point: Point, distance: Distance) -> bool {
        let offset = |from: Position, to: Position| {
            [f64::from(to.x) - f64::from(from.x), f64::from(to.y) - f64::from(from.y)]
        };
        let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
        match *self {
            Self::Circle { centre, radius } => {
                centre.distance_squared(point, distance) <= radius * radius
            }
            Self::Rect { min, max } => {
                (min.x..max.x).contains(&point.at.x) && (min.y..max.y).contains(&point.at.y)
            }
            Self::Cone { tip, radius, facing, half_angle_cosine } => {
                let away = offset(tip, point.at);
                tip.is_within(radius, point.at) && {
                    let length = dot(away, away).sqrt();
                    // Where both squares overflow an `f32`, any distance has passed for within.
                    length <= 1.000_001 * f64::from(radius)
                        && dot(away, facing) >= half_angle_cosine * length
                }
            }
            Self::Capsule { from, to, radius } => {
                let (along, away) = (offset(from, to), offset(from, point.at));
                let share = (dot(away, along) / dot(along, along).max(1e-300)).clamp(0.0, 1.0);
                let gap = [away[0] - share * along[0], away[1] - share * along[1]];
                dot(gap, gap) <= f64::from(radius).powi(2)
            }
        }
    }
}
