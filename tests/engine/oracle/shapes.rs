//! Cones and capsules, in `f64`. Each test gives `None` where rounding decides.

use ninegrid::Position;
use std::f32::consts::PI;

type Offset = (f64, f64);

fn offset(from: Position, to: Position) -> Offset {
    (f64::from(to.x) - f64::from(from.x), f64::from(to.y) - f64::from(from.y))
}

/// How far `f32` arithmetic may be off in a `length` that comes from these points.
pub fn rounding(points: &[Position], length: f64) -> f64 {
    let largest = points.iter().map(|at| at.x.abs().max(at.y.abs())).fold(0.0, f32::max);
    f64::from(f32::EPSILON) * (f64::from(largest) + 8.0 * length)
}

fn is_at_most(value: f64, bound: f64, slack: f64) -> Option<bool> {
    ((value - bound).abs() > slack).then_some(value <= bound)
}

fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if [a, b].contains(&Some(false)) { Some(false) } else { a.and(b) }
}

fn either(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if [a, b].contains(&Some(true)) { Some(true) } else { a.and(b) }
}

/// The distance from a point to the segment that runs from the origin to `(sx, sy)`.
fn to_segment((dx, dy): Offset, (sx, sy): Offset) -> f64 {
    let squared = sx * sx + sy * sy;
    let along = if squared == 0.0 { 0.0 } else { ((dx * sx + dy * sy) / squared).clamp(0.0, 1.0) };
    (dx - along * sx).hypot(dy - along * sy)
}

pub fn is_in_capsule(at: Position, from: Position, to: Position, radius: f32) -> Option<bool> {
    let (dx, dy) = offset(from, at);
    let distance = to_segment((dx, dy), offset(from, to));
    is_at_most(distance, radius.into(), rounding(&[at, from], dx.hypot(dy)))
}

pub struct Cone {
    pub tip: Position,
    pub radius: f32,
    pub facing: f32,
    pub half_angle: f32,
}

impl Cone {
    /// Whether a body is within its `size` of the cone: straight out from the tip, or of a side.
    pub fn touches(&self, at: Position, size: f32) -> Option<bool> {
        if at == self.tip {
            return Some(true);
        }
        let [radius, facing, half_angle, size] =
            [self.radius, self.facing, self.half_angle, size].map(f64::from);
        let (dx, dy) = offset(self.tip, at);
        let distance = dx.hypot(dy);
        let is_near = is_at_most(distance, radius + size, rounding(&[at, self.tip], distance));
        let cosine = (dy.atan2(dx) - facing).cos();
        let is_ahead = match self.half_angle {
            PI => Some(true),
            _ => is_at_most(half_angle.cos(), cosine, 8.0 * f64::from(f32::EPSILON)),
        };
        let is_by_side = |angle: f64| {
            let gap = to_segment((dx, dy), (radius * angle.cos(), radius * angle.sin()));
            is_at_most(gap, size, rounding(&[at, self.tip], 4.0 * distance))
        };
        let is_beside = either(is_by_side(facing - half_angle), is_by_side(facing + half_angle));
        either(both(is_near, is_ahead), is_beside)
    }
}
