package ninegrid

// #include <ninegrid.h>
import "C"

import "slices"

// A Snapshot is a world at one moment, with the changes that wait for its next tick. It is safe for
// concurrent use.
type Snapshot struct {
	native *handle[*C.NinegridSnapshot]
	tick   uint64
}

func newSnapshot(pointer *C.NinegridSnapshot, err error) (*Snapshot, error) {
	if err != nil {
		return nil, err
	}
	var tick C.uint64_t
	C.ninegrid_snapshot_tick(pointer, &tick, nil)
	return &Snapshot{newHandle(pointer, func(it *C.NinegridSnapshot) { C.ninegrid_snapshot_free(it) }), uint64(tick)}, nil
}

// Snapshot copies the world, while other calls wait. Close the result.
func (n *Engine) Snapshot() (*Snapshot, error) {
	var out *C.NinegridSnapshot
	err := n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_snapshot(engine, &out, e)
	})
	return newSnapshot(out, err)
}

// LoadSnapshot reads a file that [Snapshot.Save] wrote.
func LoadSnapshot(path string) (*Snapshot, error) {
	var out *C.NinegridSnapshot
	err := callWithText(path, func(path *C.char, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_snapshot_load(path, &out, e)
	})
	return newSnapshot(out, err)
}

// ParseSnapshot reads what [Snapshot.MarshalBinary] gave.
func ParseSnapshot(bytes []byte) (*Snapshot, error) {
	var out *C.NinegridSnapshot
	err := call(func(e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_snapshot_from_bytes(lend[C.uint8_t](bytes), C.size_t(len(bytes)), &out, e)
	})
	return newSnapshot(out, err)
}

// Save writes a file atomically: the path holds the old one or the whole new one, even after a crash.
func (s *Snapshot) Save(path string) error {
	return s.native.use(func(snapshot *C.NinegridSnapshot) error {
		return callWithText(path, func(path *C.char, e *C.NinegridError) C.NinegridStatus {
			return C.ninegrid_snapshot_save(snapshot, path, e)
		})
	})
}

// MarshalBinary gives the bytes of the snapshot's file.
func (s *Snapshot) MarshalBinary() ([]byte, error) {
	var out *C.NinegridBytes
	err := s.native.call(func(snapshot *C.NinegridSnapshot, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_snapshot_to_bytes(snapshot, &out, e)
	})
	if err != nil {
		return nil, err
	}
	defer C.ninegrid_bytes_free(out)
	return slices.Clone(borrow[byte](out.bytes, out.byte_count)), nil
}

// Tick is the number of the last tick before it was taken.
func (s *Snapshot) Tick() uint64 { return s.tick }

// Config gives the [world] and [view] that it was taken with, and the defaults for the rest.
func (s *Snapshot) Config() (*Config, error) {
	var out *C.NinegridConfig
	err := s.native.call(func(snapshot *C.NinegridSnapshot, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_snapshot_config(snapshot, &out, e)
	})
	return newConfig(out, err)
}

// Close frees the snapshot, which a restored engine doesn't need. It never fails.
func (s *Snapshot) Close() error {
	s.native.close()
	return nil
}

// Restore starts an engine that carries on from a snapshot, under any config whose world holds its
// entities. The first tick reports what the config changes.
func Restore(config *Config, from *Snapshot) (*Engine, error) { return restore(config, from, false) }

// RestoreInline is [Restore] for an engine like that of [StartInline].
func RestoreInline(config *Config, from *Snapshot) (*Engine, error) {
	return restore(config, from, true)
}

func restore(config *Config, from *Snapshot, inline bool) (engine *Engine, err error) {
	if from == nil {
		return nil, &Error{ErrInvalidArgument, "the snapshot is nil"}
	}
	err = from.native.use(func(snapshot *C.NinegridSnapshot) (err error) {
		engine, err = newEngine(config, func(config *C.NinegridConfig, out **C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
			if inline {
				return C.ninegrid_restore_inline(config, snapshot, out, e)
			}
			return C.ninegrid_restore(config, snapshot, out, e)
		})
		return err
	})
	return engine, err
}
