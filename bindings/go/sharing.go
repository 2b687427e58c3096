package ninegrid

// #include <ninegrid.h>
import "C"

// Events says which lists of a tick's changes hold a target, as bits.
type Events uint32

const (
	Entered Events = C.NINEGRID_TARGET_ENTERED
	Moved   Events = C.NINEGRID_TARGET_MOVED
	Jumped  Events = C.NINEGRID_TARGET_JUMPED
)

// A Target is an entity that some watcher is told of in a tick.
type Target struct {
	ID uint64
	// A number below [Tick.KeyCount] that stands for it throughout this tick. A change gives the key of
	// each of its targets, as in [Change.EnteredKeys], so a slice can take a map's place.
	Key    uint32
	Events Events
	// The fields that any watcher is told of.
	TouchedFields uint32
	// Where it is, with report_moves or report_jumps.
	Position Position
	Z        float32
	// Its space, with report_jumps.
	Space uint32
}

// Targets gives each entity that any watcher has in Entered, Moved, Jumped or Touched, once, so that
// a game can encode each once. The first call takes a pass over the events. The list is valid until
// the tick is closed.
func (t *Tick) Targets() ([]Target, error) {
	var out C.NinegridTargets
	err := t.call(func(e *C.NinegridError) C.NinegridStatus { return C.ninegrid_tick_targets(t.native, &out, e) })
	return borrow[Target](out.targets, out.target_count), err
}

// A Broadcast is one change for one or more watchers. Nine-grid watchers that stay in one cell are
// told the same, so a game can build their packet once.
type Broadcast struct{ c C.NinegridBroadcast }

// Watchers gives those who are told it.
func (b Broadcast) Watchers() []uint64 { return borrow[uint64](b.c.watchers, b.c.watcher_count) }

// Shared gives what all of them are told, as a change of the first. Its Moved may hold some of the
// watchers themselves: each is told that list less itself.
func (b Broadcast) Shared() Change { return Change{b.c.shared} }

// Broadcasts gives the same changes as [Tick.Changes], with the watchers that share one together. The
// list is valid until the tick is closed.
func (t *Tick) Broadcasts() ([]Broadcast, error) {
	var out C.NinegridBroadcasts
	err := t.call(func(e *C.NinegridError) C.NinegridStatus { return C.ninegrid_tick_broadcasts(t.native, &out, e) })
	return borrow[Broadcast](out.broadcasts, out.broadcast_count), err
}

func (t *Tick) call(body func(*C.NinegridError) C.NinegridStatus) error {
	if t.native == nil {
		return &Error{ErrStopped, "the tick was closed"}
	}
	return call(body)
}
