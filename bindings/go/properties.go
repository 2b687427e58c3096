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

// Properties holds some or all of what an entity sees and how it is seen. The zero value holds none.
// Those left out get their default in an add, and keep their value in a set.
//
//	player := ninegrid.Properties{}.WithView(ninegrid.Radius(80)).WithLimit(100)
//
// The getters are for those of an [Entity], which has them all. For one that was left out they give
// the zero value.
type Properties struct {
	basic C.NinegridProperties
	more  C.NinegridMoreProperties
}

func number(truth bool) C.uint8_t {
	if truth {
		return 1
	}
	return 0
}

func (p Properties) giving(bit C.uint32_t) Properties {
	p.more.has, p.more.none = p.more.has|bit, p.more.none&^bit
	return p
}

func (p Properties) clearing(bit C.uint32_t) Properties {
	p.more.has, p.more.none = p.more.has&^bit, p.more.none|bit
	return p
}

// WithView sets how far it sees. The default is the nine-grid.
func (p Properties) WithView(view View) Properties {
	p.basic.view, p.basic.has = view.c, p.basic.has|C.NINEGRID_HAS_VIEW
	return p
}

// View gives what [Properties.WithView] sets.
func (p Properties) View() View { return View{p.basic.view} }

// WithSpace sets which copy of the map it is in. The default is 0.
func (p Properties) WithSpace(space uint32) Properties {
	p.basic.space, p.basic.has = C.uint32_t(space), p.basic.has|C.NINEGRID_HAS_SPACE
	return p
}

// Space gives what [Properties.WithSpace] sets.
func (p Properties) Space() uint32 { return uint32(p.basic.space) }

// WithLayers sets the layers it is on, as bits. The default is 1.
func (p Properties) WithLayers(layers uint32) Properties {
	p.basic.layers, p.basic.has = C.uint32_t(layers), p.basic.has|C.NINEGRID_HAS_LAYERS
	return p
}

// Layers gives what [Properties.WithLayers] sets.
func (p Properties) Layers() uint32 { return uint32(p.basic.layers) }

// WithSees sets the layers it can see, as bits. The default is all.
func (p Properties) WithSees(sees uint32) Properties {
	p.basic.sees, p.basic.has = C.uint32_t(sees), p.basic.has|C.NINEGRID_HAS_SEES
	return p
}

// Sees gives what [Properties.WithSees] sets.
func (p Properties) Sees() uint32 { return uint32(p.basic.sees) }

// WithBeacon sets from how far everyone sees it. The default is none.
func (p Properties) WithBeacon(beacon Beacon) Properties {
	p.basic.beacon, p.basic.has = beacon.c, p.basic.has|C.NINEGRID_HAS_BEACON
	return p
}

// Beacon gives what [Properties.WithBeacon] sets.
func (p Properties) Beacon() Beacon { return Beacon{p.basic.beacon} }

// WithWakes sets whether what it sees counts as watched. The default is true.
func (p Properties) WithWakes(wakes bool) Properties {
	p.basic.wakes, p.basic.has = C.uint32_t(number(wakes)), p.basic.has|C.NINEGRID_HAS_WAKES
	return p
}

// Wakes gives what [Properties.WithWakes] sets.
func (p Properties) Wakes() bool { return p.basic.wakes != 0 }

// WithLimit sets the most targets it sees through its view. The default is none.
func (p Properties) WithLimit(limit uint32) Properties {
	p.basic.limit, p.basic.has = C.uint32_t(limit), p.basic.has|C.NINEGRID_HAS_LIMIT
	return p
}

// WithoutLimit clears the limit.
func (p Properties) WithoutLimit() Properties { return p.WithLimit(C.NINEGRID_NO_LIMIT) }

// Limit gives the limit, if there is one.
func (p Properties) Limit() (uint32, bool) {
	if p.basic.has&C.NINEGRID_HAS_LIMIT == 0 || p.basic.limit == C.NINEGRID_NO_LIMIT {
		return 0, false
	}
	return uint32(p.basic.limit), true
}

// WithMoves sets whether it is told of moves. The default is true.
func (p Properties) WithMoves(moves bool) Properties {
	p.more.moves = number(moves)
	return p.giving(C.NINEGRID_HAS_MOVES)
}

// Moves gives what [Properties.WithMoves] sets.
func (p Properties) Moves() bool { return p.more.moves != 0 }

// WithSilent sets whether it is told nothing, though its sight still serves its groups.
func (p Properties) WithSilent(silent bool) Properties {
	p.more.silent = number(silent)
	return p.giving(C.NINEGRID_HAS_SILENT)
}

// Silent gives what [Properties.WithSilent] sets.
func (p Properties) Silent() bool { return p.more.silent != 0 }

// WithBeacons sets whether it sees beacons from afar. The default is true.
func (p Properties) WithBeacons(beacons bool) Properties {
	p.more.beacons = number(beacons)
	return p.giving(C.NINEGRID_HAS_BEACONS)
}

// Beacons gives what [Properties.WithBeacons] sets.
func (p Properties) Beacons() bool { return p.more.beacons != 0 }

// WithPriority sets its rank in limits and budgets, which take higher ones first.
func (p Properties) WithPriority(priority uint8) Properties {
	p.more.priority = C.uint8_t(priority)
	return p.giving(C.NINEGRID_HAS_PRIORITY)
}

// Priority gives what [Properties.WithPriority] sets.
func (p Properties) Priority() uint8 { return uint8(p.more.priority) }

// WithRange sets the distance from within which views hold it.
func (p Properties) WithRange(distance float32) Properties {
	p.more._range = C.float(distance)
	return p.giving(C.NINEGRID_HAS_RANGE)
}

// WithoutRange clears the range.
func (p Properties) WithoutRange() Properties {
	return p.WithRange(0).clearing(C.NINEGRID_HAS_RANGE)
}

// Range gives the range, if there is one.
func (p Properties) Range() (float32, bool) {
	return float32(p.more._range), p.more.has&C.NINEGRID_HAS_RANGE != 0
}

// WithHeight sets how far above or below it a target of its view may be.
func (p Properties) WithHeight(height float32) Properties {
	p.more.height = C.float(height)
	return p.giving(C.NINEGRID_HAS_HEIGHT)
}

// WithoutHeight clears the height.
func (p Properties) WithoutHeight() Properties {
	return p.WithHeight(0).clearing(C.NINEGRID_HAS_HEIGHT)
}

// Height gives the height, if there is one.
func (p Properties) Height() (float32, bool) {
	return float32(p.more.height), p.more.has&C.NINEGRID_HAS_HEIGHT != 0
}

// WithMargin sets its own radius_margin, in place of the world's.
func (p Properties) WithMargin(margin float32) Properties {
	p.more.margin = C.float(margin)
	return p.giving(C.NINEGRID_HAS_MARGIN)
}

// WithoutMargin clears the margin.
func (p Properties) WithoutMargin() Properties {
	return p.WithMargin(0).clearing(C.NINEGRID_HAS_MARGIN)
}

// Margin gives the margin, if there is one.
func (p Properties) Margin() (float32, bool) {
	return float32(p.more.margin), p.more.has&C.NINEGRID_HAS_MARGIN != 0
}

// WithAudience sets the group whose members alone get it by beacon, view, scout or parent.
func (p Properties) WithAudience(group uint64) Properties {
	p.more.audience = C.uint64_t(group)
	return p.giving(C.NINEGRID_HAS_AUDIENCE)
}

// WithoutAudience clears the audience.
func (p Properties) WithoutAudience() Properties {
	return p.WithAudience(0).clearing(C.NINEGRID_HAS_AUDIENCE)
}

// Audience gives the audience, if there is one.
func (p Properties) Audience() (uint64, bool) {
	return uint64(p.more.audience), p.more.has&C.NINEGRID_HAS_AUDIENCE != 0
}

// WithEnterBudget sets the most families that enter for it in one tick.
func (p Properties) WithEnterBudget(enterBudget uint32) Properties {
	p.more.enter_budget = C.uint32_t(enterBudget)
	return p.giving(C.NINEGRID_HAS_ENTER_BUDGET)
}

// WithoutEnterBudget clears the enter budget.
func (p Properties) WithoutEnterBudget() Properties {
	return p.WithEnterBudget(0).clearing(C.NINEGRID_HAS_ENTER_BUDGET)
}

// EnterBudget gives the enter budget, if there is one.
func (p Properties) EnterBudget() (uint32, bool) {
	return uint32(p.more.enter_budget), p.more.has&C.NINEGRID_HAS_ENTER_BUDGET != 0
}

// WithMoveBudget sets the most moves that it is told in one tick.
func (p Properties) WithMoveBudget(moveBudget uint32) Properties {
	p.more.move_budget = C.uint32_t(moveBudget)
	return p.giving(C.NINEGRID_HAS_MOVE_BUDGET)
}

// WithoutMoveBudget clears the move budget.
func (p Properties) WithoutMoveBudget() Properties {
	return p.WithMoveBudget(0).clearing(C.NINEGRID_HAS_MOVE_BUDGET)
}

// MoveBudget gives the move budget, if there is one.
func (p Properties) MoveBudget() (uint32, bool) {
	return uint32(p.more.move_budget), p.more.has&C.NINEGRID_HAS_MOVE_BUDGET != 0
}
