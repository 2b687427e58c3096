//! Random queries.

use super::dice::Dice;
use crate::oracle::{Question, Shape};
use ninegrid::Position;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

pub fn question(dice: &mut Dice) -> Question {
    let (id, place, filters) = (dice.id(), dice.place(None), dice.mix.filters);
    let shape = match dice.chance(dice.mix.exact_queries.max(0.2)) {
        true => exact_shape(dice),
        false => Shape::Cells(place, dice.rng.u32(..2)),
    };
    Question {
        shape: dice.one_of([shape, shape, Shape::VisibleTo(id), Shape::WatchersOf(id)]),
        space: dice.one_of([None, None, None, Some(0), Some(1)]),
        room: dice.maybe(dice.mix.rich.room.max(filters / 4.0), Dice::room),
        layers: dice.one_of([None, None, Some(1), Some(2)]),
        except: dice.maybe(filters, Dice::id),
        min_z: dice.maybe(filters, Dice::z),
        max_z: dice.maybe(filters, Dice::z),
        z: dice.maybe(filters, Dice::z).unwrap_or(0.0),
        has_positions: dice.chance(filters.max(0.1)),
    }
}

fn exact_shape(dice: &mut Dice) -> Shape {
    let (near, other, side) = (dice.position(None), dice.position(None), dice.setup.side());
    let outside = Position::new(near.x - 50.0 * side, near.y + 7.0 * side);
    let odd =
        dice.one_of([outside, outside, Position::new(1e30, 0.0), Position::new(0.0, f32::NAN)]);
    let at = dice.one_of([near, near, odd]);
    let (radius, count) = (dice.distance(), dice.one_of([0, 1, 3, 10, u32::MAX]));
    match dice.rng.u8(..6) {
        0 => Shape::Circle(at, radius),
        1 => Shape::Rect(at, other),
        2 => Shape::Nearest(at, count, None),
        3 => Shape::Nearest(at, count, Some(radius)),
        4 => Shape::Capsule(at, dice.one_of([other, other, other, at, outside]), radius),
        _ => cone(dice, at, radius),
    }
}

fn cone(dice: &mut Dice, tip: Position, radius: f32) -> Shape {
    let (any, nonsense) = (dice.rng.f32(), dice.mix.nonsense);
    let facing = match dice.chance(nonsense) {
        true => dice.one_of([f32::NAN, f32::INFINITY]),
        false => dice.one_of([0.0, FRAC_PI_2, PI, -FRAC_PI_4, TAU * any, -2.0 * TAU * any]),
    };
    let any = PI * dice.rng.f32();
    let half_angle = match dice.chance(nonsense) {
        true => dice.one_of([-0.1, PI.next_up(), f32::NAN]),
        false => dice.one_of([0.0, FRAC_PI_4, FRAC_PI_2, PI, any, any]),
    };
    Shape::Cone { tip, radius, facing, half_angle }
}
