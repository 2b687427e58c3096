package ninegrid

// #include <ninegrid.h>
import "C"

// A View says how far an entity sees. The zero View sees nothing: its entity is not a watcher.
type View struct{ c C.NinegridView }

// Cells sees the cells at most so many from its own, on both axes. Cells(1) is the nine-grid.
func Cells(cells uint32) View {
	return View{C.NinegridView{kind: C.NINEGRID_VIEW_CELLS, cells: C.uint32_t(cells)}}
}

// Radius sees everything within a distance.
func Radius(radius float32) View {
	return View{C.NinegridView{kind: C.NINEGRID_VIEW_RADIUS, radius: C.float(radius)}}
}

// Cells gives the figure of a view that [Cells] made.
func (v View) Cells() (uint32, bool) { return uint32(v.c.cells), v.c.kind == C.NINEGRID_VIEW_CELLS }

// Radius gives the figure of a view that [Radius] made.
func (v View) Radius() (float32, bool) {
	return float32(v.c.radius), v.c.kind == C.NINEGRID_VIEW_RADIUS
}

// A Beacon says from how far every watcher sees an entity, whatever that watcher's view and limit.
// The zero Beacon is none.
type Beacon struct{ c C.NinegridBeacon }

// Within is seen from within a distance.
func Within(distance float32) Beacon {
	return Beacon{C.NinegridBeacon{kind: C.NINEGRID_BEACON_WITHIN, distance: C.float(distance)}}
}

// Everywhere is seen from anywhere in its space.
func Everywhere() Beacon { return Beacon{C.NinegridBeacon{kind: C.NINEGRID_BEACON_WORLD}} }

// Within gives the figure of a beacon that [Within] made.
func (b Beacon) Within() (float32, bool) {
	return float32(b.c.distance), b.c.kind == C.NINEGRID_BEACON_WITHIN
}

// A Linger is the number of ticks for which watchers keep an entity that has gone out of their sight.
type Linger uint32

// Forever lasts until the entity is removed, hidden or no longer allowed, or either changes its space.
const Forever Linger = C.NINEGRID_LINGER_FOREVER

// Properties holds some or all of what an entity sees and how it is seen. The zero value holds none.
// Those left out keep their value in a set, and get their default in an add, which is none, 0 or
// false unless it says otherwise.
//
//	player := ninegrid.Properties{}.WithView(ninegrid.Radius(80)).WithLimit(100)
//
// The getters are for those of an [Entity], which has them all. For one that was left out they give
// the zero value.
type Properties struct{ c C.NinegridProperties }

func (p Properties) has(bit C.uint32_t) bool { return p.c.has&bit != 0 }

func (p Properties) giving(bit C.uint32_t) Properties {
	p.c.has, p.c.none = p.c.has|bit, p.c.none&^bit
	return p
}

func (p Properties) clearing(bit C.uint32_t) Properties {
	p.c.has, p.c.none = p.c.has&^bit, p.c.none|bit
	return p
}

func number(truth bool) C.uint32_t {
	if truth {
		return 1
	}
	return 0
}

func limitOf(limit C.uint32_t, isGiven bool) (uint32, bool) {
	if !isGiven || limit == C.NINEGRID_NO_LIMIT {
		return 0, false
	}
	return uint32(limit), true
}
