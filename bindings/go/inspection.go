package ninegrid

// #include <ninegrid.h>
import "C"

import (
	"slices"
	"time"
)

// Stats says how an engine is doing. Busy times are totals since it started.
type Stats struct {
	// The number of the last tick, or 0 before the first.
	Tick     uint64
	Entities int
	// How often a band had to be rebuilt after a fault.
	BandRestarts    uint64
	CoordinatorBusy time.Duration
	Bands           []BandStats
}

// BandStats says how one band is doing.
type BandStats struct {
	// The rows that it owns, without EndRow.
	FirstRow, EndRow uint32
	// How many it owned at the last tick.
	Entities int
	Busy     time.Duration
	// Empty if it runs in this process.
	Host string
}

// Stats gives the engine's figures.
func (n *Engine) Stats() (Stats, error) {
	var out *C.NinegridStats
	err := n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_stats(engine, &out, e)
	})
	if err != nil {
		return Stats{}, err
	}
	defer C.ninegrid_stats_free(out)
	var bands []BandStats
	for _, it := range borrow[C.NinegridBandStats](out.bands, out.band_count) {
		bands = append(bands, BandStats{
			uint32(it.first_row), uint32(it.end_row), int(it.entities), time.Duration(it.busy_ns), C.GoString(it.host),
		})
	}
	return Stats{
		uint64(out.tick), int(out.entities), uint64(out.band_restarts), time.Duration(out.coordinator_busy_ns), bands,
	}, nil
}

// A Dump is cells with their members.
type Dump struct {
	// By space, and then by gid.
	Cells []CellDump
	text  string
}

// String has a line for each cell, and in a world's dump for each band too.
func (d Dump) String() string { return d.text }

// A CellDump is one cell of one space.
type CellDump struct {
	Gid, Space uint32
	Bounds     Bounds
	// In rising order.
	Members []uint64
}

// Dump gives the world's occupied cells.
func (n *Engine) Dump() (Dump, error) {
	var out *C.NinegridDump
	err := n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_dump(engine, &out, e)
	})
	return copyDump(out, err)
}

// DumpCell gives one cell of one space, even if it is empty.
func (n *Engine) DumpCell(place Place, space uint32) (Dump, error) {
	var out *C.NinegridDump
	err := n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_dump_cell(engine, &place.c, C.uint32_t(space), &out, e)
	})
	return copyDump(out, err)
}

func copyDump(out *C.NinegridDump, err error) (Dump, error) {
	if err != nil {
		return Dump{}, err
	}
	defer C.ninegrid_dump_free(out)
	dump := Dump{text: C.GoString(out.text)}
	for _, it := range borrow[C.NinegridCell](out.cells, out.cell_count) {
		members := slices.Clone(borrow[uint64](it.members, it.member_count))
		dump.Cells = append(dump.Cells, CellDump{uint32(it.gid), uint32(it.space), boundsOf(it.bounds), members})
	}
	return dump, nil
}

// Why is the rule that decided whether a watcher saw a target, and the figures behind it.
type Why struct {
	// The number of the tick that it explains.
	Tick uint64
	Sees bool
	// The rule's name, as in scripts: "view", "limit", "hidden" and so on.
	Because string
	// All of it, in a sentence.
	Message string
	// How far apart the two were.
	Distance float32
	// The length that the rule allows, or nil.
	Bound *float32
	// The entity and the group through which the rule applies, or nil.
	Entity, Group *uint64
}

func (w Why) String() string { return w.Message }

// Why explains the last tick for one pair, or gives [ErrUnknownEntity] if either wasn't there.
func (n *Engine) Why(watcher, target uint64) (Why, error) {
	var out *C.NinegridWhy
	err := n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_why(engine, C.uint64_t(watcher), C.uint64_t(target), &out, e)
	})
	if err != nil {
		return Why{}, err
	}
	defer C.ninegrid_why_free(out)
	return Why{
		uint64(out.tick), out.sees != 0, C.GoString(out.because), C.GoString(out.message), float32(out.distance),
		copyOf((*float32)(out.bound)), copyOf((*uint64)(out.entity)), copyOf((*uint64)(out.group)),
	}, nil
}

func copyOf[T any](optional *T) *T {
	if optional == nil {
		return nil
	}
	value := *optional
	return &value
}
