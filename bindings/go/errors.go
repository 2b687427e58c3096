package ninegrid

// #include <ninegrid.h>
import "C"

import "fmt"

// A Code is a kind of failure. Test for one with [errors.Is].
type Code int32

// Why a call failed.
const (
	// An argument is malformed, such as an add with no place.
	ErrInvalidArgument Code = C.NINEGRID_INVALID_ARGUMENT
	// The config can't be read, or is impossible.
	ErrConfig Code = C.NINEGRID_CONFIG_ERROR
	// A snapshot could not be written, read or restored.
	ErrSnapshot Code = C.NINEGRID_SNAPSHOT_ERROR
	// The address can't be bound, or the process serves metrics already.
	ErrMetrics Code = C.NINEGRID_METRICS_ERROR
	// The engine's queue has no room. The batch is untouched.
	ErrFull Code = C.NINEGRID_FULL
	// There are too many commands or queries for one batch.
	ErrBatchTooLarge Code = C.NINEGRID_BATCH_TOO_LARGE
	// The tick would pass max_events_per_tick. Its batch has applied, and the changes stay pending.
	ErrTooManyEvents Code = C.NINEGRID_TOO_MANY_EVENTS
	// The tick would pass max_pairs. Its batch has applied, and the changes stay pending.
	ErrTooManyPairs Code = C.NINEGRID_TOO_MANY_PAIRS
	// The answers would hold more ids than max_events_per_tick.
	ErrAnswerTooLarge Code = C.NINEGRID_ANSWER_TOO_LARGE
	// The engine, the subscription or the tick was closed.
	ErrStopped Code = C.NINEGRID_STOPPED
	// The engine could not start, or has ended on a fault that it could not mend.
	ErrFailed Code = C.NINEGRID_FAILED
	// The call met a bug in the library.
	ErrPanicked Code = C.NINEGRID_PANICKED
	// An inline engine takes no submit and no subscriber.
	ErrUnsupported Code = C.NINEGRID_UNSUPPORTED
	// A recording could not be written.
	ErrRecording Code = C.NINEGRID_RECORDING_ERROR
)

// Why the world refused a command or a query.
const (
	ErrOutOfBounds     Code = C.NINEGRID_OUT_OF_BOUNDS
	ErrNotFinite       Code = C.NINEGRID_NOT_FINITE
	ErrUnknownCell     Code = C.NINEGRID_UNKNOWN_CELL
	ErrWrongCell       Code = C.NINEGRID_WRONG_CELL
	ErrUnknownEntity   Code = C.NINEGRID_UNKNOWN_ENTITY
	ErrDuplicateEntity Code = C.NINEGRID_DUPLICATE_ENTITY
	ErrInvalidValue    Code = C.NINEGRID_INVALID_VALUE
	ErrTooManyEntities Code = C.NINEGRID_TOO_MANY_ENTITIES
)

var codeNames = map[Code]string{
	ErrInvalidArgument: "invalid_argument",
	ErrConfig:          "config_error",
	ErrSnapshot:        "snapshot_error",
	ErrMetrics:         "metrics_error",
	ErrFull:            "full",
	ErrBatchTooLarge:   "batch_too_large",
	ErrTooManyEvents:   "too_many_events",
	ErrTooManyPairs:    "too_many_pairs",
	ErrAnswerTooLarge:  "answer_too_large",
	ErrStopped:         "stopped",
	ErrFailed:          "failed",
	ErrPanicked:        "panicked",
	ErrUnsupported:     "unsupported",
	ErrRecording:       "recording_error",
	ErrOutOfBounds:     "out_of_bounds",
	ErrNotFinite:       "not_finite",
	ErrUnknownCell:     "unknown_cell",
	ErrWrongCell:       "wrong_cell",
	ErrUnknownEntity:   "unknown_entity",
	ErrDuplicateEntity: "duplicate_entity",
	ErrInvalidValue:    "invalid_value",
	ErrTooManyEntities: "too_many_entities",
}

// Error is the code's name. Those of refusals are as in scripts and metrics.
func (c Code) Error() string {
	if name, ok := codeNames[c]; ok {
		return name
	}
	return fmt.Sprint("status ", int32(c))
}

// An Error is a failure, with a message that names the value at fault.
type Error struct {
	Code    Code
	Message string
}

func newError(status C.NinegridStatus, message *C.char) *Error {
	return &Error{Code(status), C.GoString(message)}
}

func (e *Error) Error() string { return "ninegrid: " + e.Message }

// Unwrap gives the [Code].
func (e *Error) Unwrap() error { return e.Code }

// Rejected is a command that the world refused. It changed nothing, and the rest of its batch applied.
type Rejected struct {
	// Its place in its batch, from 0.
	Index int
	// The entity that it was about, or 0 if it was about none.
	ID  uint64
	Err *Error
	// What [Batch.Label] gave its batch, or 0.
	Label uint64
}

func copyRejected(start *C.NinegridRejected, count C.size_t) (all []Rejected) {
	for _, it := range borrow[C.NinegridRejected](start, count) {
		all = append(all, Rejected{int(it.index), uint64(it.id), newError(it.status, it.message), uint64(it.label)})
	}
	return all
}

// A LagError says that a subscriber fell behind, and the oldest ticks were dropped. Later ticks still
// come, and [Engine.Picture] makes up for the gap.
type LagError struct {
	Missed uint64
}

func (e *LagError) Error() string {
	return fmt.Sprintf("ninegrid: the subscriber fell behind and missed %d ticks", e.Missed)
}
