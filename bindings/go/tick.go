package ninegrid

// #include <ninegrid.h>
import "C"

import "iter"

// A Tick is the net change since the tick before. Any number of goroutines may read it at once.
//
// Its lists, and those of its changes, lie where the engine wrote them. Don't write to them, and
// don't use them after [Tick.Close]: copy what you keep. The garbage collector can't tell when they
// are in use, so a Tick that is not closed is never freed.
type Tick struct {
	// Counts from 1.
	Number uint64
	// The number of events of each kind, over all watchers.
	Leaves, Enters, Moves, Jumps, Touches, Signals, CellsLeft, CellsEntered uint64
	// What budgets and bandwidths held back. A target's move and its touched fields wait as one.
	EnterWaits, MoveWaits, CellWaits Waits
	// The number of watchers whose bandwidth held something back.
	FullLinks uint64
	// Every [Target.Key] of this tick is below this, which is about the number of entities.
	KeyCount int
	// All the commands that were rejected since the last tick, in order. They stay valid after Close.
	Rejected []Rejected
	// The two parts of Rejected: that of other batches, such as those that were submitted, and that of
	// the batch that was given to the call that returned this tick.
	EarlierRejections, OwnRejections []Rejected
	// How many more were rejected while too many were already waiting for this tick.
	UnlistedRejections uint64
	// With report_watched: the entities that lost their last watcher, or were removed while watched,
	// and those that gained their first. Handle them in this order.
	Unwatched, Watched []uint64

	native  *C.NinegridTick
	changes []C.NinegridChange
}

// Waits says what budgets did to one kind of event in a tick, over all watchers.
type Waits struct {
	// How many wait for a later tick.
	Waiting uint64
	// How many of those that the tick reports had waited.
	Late uint64
	// The ticks that those had waited: added up, and at most.
	LateTicks, LongestTicks uint64
}

func waitsOf(it C.NinegridWaits) Waits {
	return Waits{uint64(it.waiting), uint64(it.late), uint64(it.late_ticks), uint64(it.longest_ticks)}
}

func newTick(it *C.NinegridTick, err error) (*Tick, error) {
	if err != nil {
		return nil, err
	}
	rejected, earlier := copyRejected(it.rejected, it.rejected_count), it.earlier_rejected_count
	return &Tick{
		Number:             uint64(it.number),
		Leaves:             uint64(it.leaves),
		Enters:             uint64(it.enters),
		Moves:              uint64(it.moves),
		Jumps:              uint64(it.jumps),
		Touches:            uint64(it.touches),
		Signals:            uint64(it.signals),
		CellsLeft:          uint64(it.cells_left),
		CellsEntered:       uint64(it.cells_entered),
		EnterWaits:         waitsOf(it.enter_waits),
		MoveWaits:          waitsOf(it.move_waits),
		CellWaits:          waitsOf(it.cell_waits),
		FullLinks:          uint64(it.full_links),
		KeyCount:           int(it.key_count),
		Rejected:           rejected,
		EarlierRejections:  rejected[:earlier:earlier],
		OwnRejections:      rejected[earlier:],
		UnlistedRejections: uint64(it.unlisted_rejections),
		Unwatched:          borrow[uint64](it.unwatched, it.unwatched_count),
		Watched:            borrow[uint64](it.watched, it.watched_count),
		native:             it,
		changes:            borrow[C.NinegridChange](it.changes, it.change_count),
	}, nil
}

// Close frees the lists, and leaves the tick with none. It may be repeated, and never fails.
func (t *Tick) Close() error {
	C.ninegrid_tick_free(t.native)
	t.native, t.changes, t.Unwatched, t.Watched = nil, nil, nil, nil
	return nil
}

// Changes yields one change for each watcher that has any, in no particular order.
func (t *Tick) Changes() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for i := 0; i < len(t.changes) && yield(t.Change(i)); i++ {
		}
	}
}

// Len is the number of changes.
func (t *Tick) Len() int { return len(t.changes) }

// Change is the change at an index below [Tick.Len], for sharing them out among goroutines.
func (t *Tick) Change(index int) Change { return Change{&t.changes[index]} }

var noExtras C.NinegridExtras

// ChangeFor gives the change of one watcher, if it has any. The first call indexes the watchers.
func (t *Tick) ChangeFor(watcher uint64) (Change, bool) {
	found := C.ninegrid_tick_change_for(t.native, C.uint64_t(watcher))
	if found == nil {
		return Change{&C.NinegridChange{watcher: C.uint64_t(watcher), extras: &noExtras}}, false
	}
	return Change{found}, true
}

// A Change is what changed for one watcher. Handle Left, then Entered, then the other lists.
// A list such as EnteredZ is in step with the one that it is named after, or else nil. A Change is
// valid until its tick is closed.
type Change struct{ c *C.NinegridChange }

// Watcher is whose view changed.
func (c Change) Watcher() uint64 { return uint64(c.c.watcher) }

// IsReset says that the watcher was removed or refreshed since the last tick. Its leaves are then for
// the game's bookkeeping alone, as the client that they concern is gone.
func (c Change) IsReset() bool { return c.c.flags&C.NINEGRID_CHANGE_RESET != 0 }
