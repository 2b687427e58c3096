// Package ninegrid tells a game server who sees whom.
//
// Fill a [Batch] with what happened, hand it to [Engine.Tick], and send each watcher its [Change].
// The package calls the ninegrid C library, which pkg-config must be able to find. The library is
// linked into the program, unless that is built with the tag ninegrid_shared.
package ninegrid

/*
#cgo !windows,!ninegrid_shared pkg-config: ninegrid-static
#cgo windows,!ninegrid_shared pkg-config: --static ninegrid
#cgo ninegrid_shared pkg-config: ninegrid
// Go's cache tells two builds apart by their flags, and not by their pkg-config lines.
#cgo ninegrid_shared CPPFLAGS: -DNINEGRID_SHARED
#include <stdlib.h>
#include <ninegrid.h>

void ninegridGoLog(void *context, uint32_t level, char *message);
*/
import "C"

import (
	"context"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Version is that of the C library.
func Version() string {
	return C.GoString(C.ninegrid_version())
}

// ServeMetrics serves every engine's metrics at http://ADDRESS/metrics until the process ends.
// The address is an IP address and a port. Call it once, at any time.
func ServeMetrics(address string) error {
	return callWithText(address, func(address *C.char, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_serve_metrics(address, e)
	})
}

var (
	logger    atomic.Pointer[slog.Logger]
	logLevels = [...]slog.Level{
		C.NINEGRID_LOG_ERROR: slog.LevelError,
		C.NINEGRID_LOG_WARN:  slog.LevelWarn,
		C.NINEGRID_LOG_INFO:  slog.LevelInfo,
		C.NINEGRID_LOG_DEBUG: slog.LevelDebug,
		C.NINEGRID_LOG_TRACE: slog.LevelDebug - 4,
	}
)

// SetLogger sends every engine's log to a logger, at the levels that it has enabled now, or nowhere
// if it is nil. Its handler must not call this package.
func SetLogger(to *slog.Logger) error {
	var level C.uint32_t
	var callback C.NinegridLogCallback
	for it := C.NINEGRID_LOG_ERROR; to != nil && it < len(logLevels); it++ {
		if to.Enabled(context.Background(), logLevels[it]) {
			level, callback = C.uint32_t(it), C.NinegridLogCallback(C.ninegridGoLog)
		}
	}
	logger.Store(to)
	return call(func(e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_set_log(level, callback, nil, e)
	})
}

//export ninegridGoLog
func ninegridGoLog(_ unsafe.Pointer, level C.uint32_t, message *C.char) {
	if to := logger.Load(); to != nil {
		to.Log(context.Background(), logLevels[level], C.GoString(message))
	}
}

// What is passed to C escapes to the heap, and a message takes a kilobyte.
var messages = sync.Pool{New: func() any { return new(C.NinegridError) }}

func call(body func(*C.NinegridError) C.NinegridStatus) error {
	e := messages.Get().(*C.NinegridError)
	defer messages.Put(e)
	if status := body(e); status != C.NINEGRID_OK {
		return newError(status, &e.message[0])
	}
	return nil
}

func callWithText(text string, body func(*C.char, *C.NinegridError) C.NinegridStatus) error {
	if strings.IndexByte(text, 0) >= 0 {
		return &Error{ErrInvalidArgument, "the text holds a zero byte"}
	}
	copied := C.CString(text)
	defer C.free(unsafe.Pointer(copied))
	return call(func(e *C.NinegridError) C.NinegridStatus { return body(copied, e) })
}

// A handle owns an object of the C library, and keeps it from being freed during a call.
type handle[P comparable] struct {
	lock    sync.RWMutex
	pointer P
	free    func(P)
}

// newHandle leaves the object to the garbage collector unless it is closed, so nothing may borrow
// the object's memory.
func newHandle[P comparable](pointer P, free func(P)) *handle[P] {
	h := &handle[P]{pointer: pointer, free: free}
	runtime.SetFinalizer(h, (*handle[P]).close)
	return h
}

func (h *handle[P]) call(body func(P, *C.NinegridError) C.NinegridStatus) error {
	return h.use(func(pointer P) error {
		return call(func(e *C.NinegridError) C.NinegridStatus { return body(pointer, e) })
	})
}

func (h *handle[P]) use(body func(P) error) error {
	if h == nil {
		return &Error{ErrInvalidArgument, "a zero value can't stand for one that the package makes"}
	}
	h.lock.RLock()
	defer h.lock.RUnlock()
	if h.pointer == *new(P) {
		return &Error{ErrStopped, "it was closed"}
	}
	return body(h.pointer)
}

func (h *handle[P]) close() {
	if h == nil {
		return
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.pointer != *new(P) {
		h.free(h.pointer)
		h.pointer = *new(P)
	}
}

// borrow views a C array as a slice of a type with the same layout. A null array is nil.
func borrow[T, From any](start *From, count C.size_t) []T {
	if start == nil {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(start)), count)
}

// lend is the inverse of borrow.
func lend[To, T any](items []T) *To {
	return (*To)(unsafe.Pointer(unsafe.SliceData(items)))
}
