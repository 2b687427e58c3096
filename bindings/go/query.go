package ninegrid

// #include <ninegrid.h>
import "C"

import "slices"

// A Query is a question whose answer is a list of ids.
//
// The spatial ones see every command before them, with no tick needed. They look in space 0, on any
// layer or none, unless told otherwise.
type Query struct{ c C.NinegridQuery }

// Cell finds the entities in one cell.
func Cell(place Place) Query {
	return Query{C.NinegridQuery{kind: C.NINEGRID_QUERY_CELL, place: place.c, z: place.z}}
}

// NineGrid finds the entities in a cell and its neighbours.
func NineGrid(place Place) Query {
	return Query{C.NinegridQuery{kind: C.NINEGRID_QUERY_NINE_GRID, place: place.c, z: place.z}}
}

func around(kind C.uint32_t, x, y, radius float32) Query {
	return Query{C.NinegridQuery{kind: kind, centre: Position{x, y}.toC(), radius: C.float(radius)}}
}

// Circle finds the entities within a radius of a point, which may lie outside the world.
func Circle(x, y, radius float32) Query { return around(C.NINEGRID_QUERY_CIRCLE, x, y, radius) }

// Rect finds the entities in a half-open rectangle.
func Rect(bounds Bounds) Query {
	return Query{C.NinegridQuery{kind: C.NINEGRID_QUERY_RECT, min: bounds.Min.toC(), max: bounds.Max.toC()}}
}

// Nearest finds the entities nearest to a point: nearest first, then by lower id.
func Nearest(x, y float32, count uint32) Query {
	q := around(C.NINEGRID_QUERY_NEAREST, x, y, 0)
	q.c.count = C.uint32_t(count)
	return q
}

// NearestWithin is [Nearest], among those within a radius.
func NearestWithin(x, y float32, count uint32, radius float32) Query {
	q := Nearest(x, y, count)
	q.c.radius, q.c.flags = C.float(radius), C.NINEGRID_FIND_WITHIN
	return q
}

// Cone finds the entities within a radius of its tip, and at most halfAngle (0 to π) to either side
// of facing, which is in radians from the x axis towards y.
func Cone(x, y, radius, facing, halfAngle float32) Query {
	q := around(C.NINEGRID_QUERY_CONE, x, y, radius)
	q.c.facing, q.c.half_angle = C.float(facing), C.float(halfAngle)
	return q
}

// Capsule finds the entities within a radius of a segment.
func Capsule(x, y, toX, toY, radius float32) Query {
	q := around(C.NINEGRID_QUERY_CAPSULE, x, y, radius)
	q.c.to = Position{toX, toY}.toC()
	return q
}

// VisibleTo finds what a watcher saw at the last tick.
func VisibleTo(watcher uint64) Query {
	return Query{C.NinegridQuery{kind: C.NINEGRID_QUERY_VISIBLE_TO, id: C.uint64_t(watcher)}}
}

// WatchersOf finds who saw a target at the last tick: the list to broadcast its actions to.
func WatchersOf(target uint64) Query {
	return Query{C.NinegridQuery{kind: C.NINEGRID_QUERY_WATCHERS_OF, id: C.uint64_t(target)}}
}

// InSpace makes a spatial query look in a space. For [VisibleTo] and [WatchersOf], it finds only
// entities that were in that space at the last tick.
func (q Query) InSpace(space uint32) Query {
	q.c.space, q.c.has = C.uint32_t(space), q.c.has|C.NINEGRID_HAS_SPACE
	return q
}

// InRoom finds only entities in a room, or in one that is linked to it.
func (q Query) InRoom(room uint32) Query {
	q.c.room, q.c.flags = C.uint32_t(room), q.c.flags|C.NINEGRID_FIND_ROOM
	return q
}

// OnLayers finds only entities on one of some layers.
func (q Query) OnLayers(layers uint32) Query {
	q.c.layers, q.c.has = C.uint32_t(layers), q.c.has|C.NINEGRID_HAS_LAYERS
	return q
}

// Except leaves one id out, such as the caster's own.
func (q Query) Except(id uint64) Query {
	q.c.except_id, q.c.flags = C.uint64_t(id), q.c.flags|C.NINEGRID_FIND_EXCEPT
	return q
}

// MinZ finds only entities at a height or above it.
func (q Query) MinZ(z float32) Query {
	q.c.min_z, q.c.flags = C.float(z), q.c.flags|C.NINEGRID_FIND_MIN_Z
	return q
}

// MaxZ finds only entities below a height.
func (q Query) MaxZ(z float32) Query {
	q.c.max_z, q.c.flags = C.float(z), q.c.flags|C.NINEGRID_FIND_MAX_Z
	return q
}

// AtZ sets the height of the query's own point, for a world with distance = "solid".
func (q Query) AtZ(z float32) Query {
	q.c.z = C.float(z)
	return q
}

// WithHits asks for [Answer.Hits].
func (q Query) WithHits() Query {
	q.c.flags |= C.NINEGRID_FIND_HITS
	return q
}

// A Hit is an entity that a query found, and where.
type Hit struct {
	ID       uint64
	Position Position
	Z        float32
	// From the query's own point, as the world measures distances.
	Distance float32
}

// An Answer is what one query found. Its lists are the caller's own.
type Answer struct {
	// The number of the last tick before the query, or 0 before the first.
	Tick uint64
	// In no particular order, except for [Nearest].
	IDs []uint64
	// In step with IDs, after [Query.WithHits].
	Hits []Hit
	// Why the query was refused, if it was.
	Err error
}

// Query answers one query. Its refusal is the error.
func (n *Engine) Query(query Query) (Answer, error) {
	answers, err := n.QueryBatch([]Query{query})
	if err != nil {
		return Answer{}, err
	}
	return answers[0], answers[0].Err
}

// QueryBatch answers many queries in one call, all from the same moment. A refused one spoils no other.
func (n *Engine) QueryBatch(queries []Query) ([]Answer, error) {
	var out *C.NinegridAnswers
	err := n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_query(engine, lend[C.NinegridQuery](queries), C.size_t(len(queries)), C.sizeof_NinegridQuery, &out, e)
	})
	if err != nil {
		return nil, err
	}
	defer C.ninegrid_answers_free(out)
	answers, hits := make([]Answer, len(queries)), borrow[*C.NinegridHit](out.hits, out.answer_count)
	for i, it := range borrow[C.NinegridAnswer](out.answers, out.answer_count) {
		answers[i] = Answer{Tick: uint64(out.tick), IDs: slices.Clone(borrow[uint64](it.ids, it.id_count))}
		if hits != nil {
			answers[i].Hits = slices.Clone(borrow[Hit](hits[i], it.id_count))
		}
		if it.status != C.NINEGRID_OK {
			answers[i].Err = newError(it.status, it.message)
		}
	}
	return answers, nil
}
