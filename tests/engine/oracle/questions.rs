//! Queries, and their right answers.

use super::{
    Entity, Oracle,
    setup::{Point, is_distance, steps},
    shapes::{Cone, is_in_capsule, rounding},
    sorted,
    world::RoomLinks,
};
use ninegrid::{Hit, Ids, Place, Position, Query, Reason, Rejection};
use std::f32::consts::PI;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Cells(Place, u32),
    Circle(Position, f32),
    Rect(Position, Position),
    Nearest(Position, u32, Option<f32>),
    Cone { tip: Position, radius: f32, facing: f32, half_angle: f32 },
    Capsule(Position, Position, f32),
    VisibleTo(u64),
    WatchersOf(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub shape: Shape,
    pub space: Option<u32>,
    pub room: Option<u32>,
    pub layers: Option<u32>,
    pub except: Option<u64>,
    pub min_z: Option<f32>,
    pub max_z: Option<f32>,
    pub z: f32,
    pub has_positions: bool,
}

impl From<Question> for Query {
    fn from(question: Question) -> Self {
        let Question { shape, space, room, layers, except, min_z, max_z, z, has_positions } =
            question;
        let query = match shape {
            Shape::Cells(place, 0) => Self::cell(place),
            Shape::Cells(place, _) => Self::nine_grid(place),
            Shape::Circle(centre, radius) => Self::circle(centre, radius),
            Shape::Rect(min, max) => Self::rect(min.x..max.x, min.y..max.y),
            Shape::Nearest(centre, count, None) => Self::nearest(centre, count),
            Shape::Nearest(centre, count, Some(r)) => Self::nearest_within(centre, count, r),
            Shape::Cone { tip, radius, facing, half_angle } => {
                Self::cone(tip, radius, facing, half_angle)
            }
            Shape::Capsule(from, to, radius) => Self::capsule(from, to, radius),
            Shape::VisibleTo(id) => Self::visible_to(id),
            Shape::WatchersOf(id) => Self::watchers_of(id),
        };
        let query = space.map_or(query, |space| query.in_space(space));
        let query = room.map_or(query, |room| query.in_room(room));
        let query = layers.map_or(query, |layers| query.on_layers(layers));
        let query = except.map_or(query, |id| query.except(id));
        let query = min_z.map_or(query, |z| query.min_z(z));
        let query = max_z.map_or(query, |z| query.max_z(z));
        if has_positions { query.with_positions() } else { query }.at_z(z)
    }
}

impl Question {
    /// Applies the filters that the question has.
    fn passes(&self, entity: &Entity, links: &RoomLinks) -> bool {
        self.space.is_none_or(|space| entity.properties.space == space)
            && self.room.is_none_or(|room| links.shows(room, entity))
            && self.layers.is_none_or(|mask| entity.properties.layers & mask != 0)
            && self.except != Some(entity.id)
            && self.min_z.is_none_or(|min| min <= entity.z)
            && self.max_z.is_none_or(|max| entity.z < max)
    }
}

impl Oracle {
    #[track_caller]
    pub fn assert_answer(&self, question: Question, actual: Result<Ids, &Rejection>) {
        let (faults, tick) = (self.faults(question), self.ticks());
        let ids = match actual {
            Ok(ids) if faults.is_empty() => ids,
            Err(why) if faults.contains(&why.reason()) => return,
            _ => panic!("{question:?} has the faults {faults:?}, but gave {actual:?}"),
        };
        let listed = ids.to_vec();
        let found = match question.shape {
            Shape::Nearest(..) => listed.clone(),
            _ => sorted(listed.clone()),
        };
        let expected = self.answer(question, |id| found.contains(&id));
        let expected_ids: Vec<_> = expected.iter().map(|it| it.id).collect();
        assert_eq!(found, expected_ids, "{question:?} after tick {tick}");

        let hits: Option<Vec<_>> = ids.hits().map(Iterator::collect);
        let hit_ids = hits.as_ref().map(|hits| hits.iter().map(|hit| hit.id).collect());
        assert_eq!(hit_ids, question.has_positions.then_some(listed), "hits of {question:?}");
        for hit in hits.into_iter().flatten() {
            let entity = expected.iter().find(|it| it.id == hit.id).unwrap();
            assert!(self.is_right(question, hit, entity), "{hit:?} for {entity:?} in {question:?}");
        }
    }

    fn is_right(&self, question: Question, hit: Hit, entity: &Entity) -> bool {
        let origin = self.origin(question);
        let distance = self.world.setup.distance_squared(origin, entity.point()).sqrt();
        let slack = match question.shape {
            // Its centre may be rounded either way.
            Shape::Rect(min, max) => rounding(&[min, max], distance.into()) as f32,
            _ => 0.0,
        };
        (hit.position, hit.z) == entity.point()
            && (hit.distance == distance || (hit.distance - distance).abs() <= slack)
    }

    fn faults(&self, Question { shape, min_z, max_z, z, .. }: Question) -> Vec<Reason> {
        let (mut numbers, mut faults) = (vec![z], Vec::new());
        let (points, radius) = match shape {
            Shape::Cells(place, _) => {
                faults.extend(self.world.setup.locate(place).err());
                (vec![], None)
            }
            Shape::Circle(centre, radius) => (vec![centre], Some(radius)),
            Shape::Rect(min, max) => (vec![min, max], None),
            Shape::Nearest(centre, _, radius) => (vec![centre], radius),
            Shape::Cone { tip, radius, facing, half_angle } => {
                numbers.push(facing);
                faults.extend((!(0.0..=PI).contains(&half_angle)).then_some(Reason::InvalidValue));
                (vec![tip], Some(radius))
            }
            Shape::Capsule(from, to, radius) => (vec![from, to], Some(radius)),
            Shape::VisibleTo(_) | Shape::WatchersOf(_) => (vec![], None),
        };
        numbers.extend(points.iter().flat_map(|at| [at.x, at.y]).chain(min_z).chain(max_z));
        faults.extend(numbers.iter().find(|it| !it.is_finite()).map(|_| Reason::NotFinite));
        faults.extend(radius.filter(|&it| !is_distance(it)).map(|_| Reason::InvalidValue));
        faults
    }

    fn origin(&self, question: Question) -> Point {
        let at = match question.shape {
            Shape::Cells(place, _) => self.world.setup.locate(place).unwrap(),
            Shape::Rect(min, max) => Position::new(min.x.midpoint(max.x), min.y.midpoint(max.y)),
            Shape::Circle(at, _)
            | Shape::Nearest(at, ..)
            | Shape::Cone { tip: at, .. }
            | Shape::Capsule(at, ..) => at,
            Shape::VisibleTo(id) | Shape::WatchersOf(id) => return self.last.entities[&id].point(),
        };
        (at, question.z)
    }

    /// Sorted by id, or for `Nearest` by distance. `on_edge` decides where rounding would.
    fn answer(&self, question: Question, on_edge: impl Fn(u64) -> bool) -> Vec<&Entity> {
        let (setup, last) = (&self.world.setup, &self.last);
        let find = |test: &dyn Fn(&Entity) -> bool| -> Vec<_> {
            let question = Question { space: question.space.or(Some(0)), ..question };
            let all = self.world.entities.values();
            all.filter(|it| question.passes(it, &self.world.room_links) && test(it)).collect()
        };
        let passed = |entity: &&Entity| question.passes(entity, &last.room_links);
        let squared = |it: &Entity| setup.distance_squared(self.origin(question), it.point());
        match question.shape {
            Shape::Cells(place, k) => {
                let cell = setup.cell_at(setup.locate(place).unwrap());
                find(&|it| steps(it.cell, cell) <= k)
            }
            Shape::Circle(_, radius) => find(&|it| {
                let reach = radius + it.properties.size;
                squared(it) <= reach * reach
            }),
            Shape::Rect(min, max) => {
                find(&|it| (min.x..max.x).contains(&it.at.x) && (min.y..max.y).contains(&it.at.y))
            }
            Shape::Nearest(_, count, radius) => {
                let mut all = find(&|it| radius.is_none_or(|r| squared(it) <= r * r));
                all.sort_by(|a, b| squared(a).total_cmp(&squared(b)));
                all.truncate(count as usize);
                all
            }
            Shape::Cone { tip, radius, facing, half_angle } => find(&|it| {
                let cone = Cone { tip, radius, facing, half_angle };
                cone.touches(it.at, it.properties.size).unwrap_or_else(|| on_edge(it.id))
            }),
            Shape::Capsule(from, to, radius) => find(&|it| {
                let reach = radius + it.properties.size;
                is_in_capsule(it.at, from, to, reach).unwrap_or_else(|| on_edge(it.id))
            }),
            Shape::VisibleTo(id) => last.told(id).filter(passed).collect(),
            Shape::WatchersOf(id) => last.watchers_of(id).filter(passed).collect(),
        }
    }
}
