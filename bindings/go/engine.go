package ninegrid

// #include <ninegrid.h>
import "C"

import "errors"

// An Engine is a running world. It is safe for concurrent use: all calls take effect in one order
// that keeps each goroutine's own.
type Engine struct {
	native *handle[*C.NinegridEngine]
}

// Start starts an engine with an empty world, on threads of its own.
func Start(config *Config) (*Engine, error) {
	return newEngine(config, func(config *C.NinegridConfig, out **C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_start(config, out, e)
	})
}

// StartInline starts an engine that has no threads: each call does its work on the caller's, and calls
// take turns. It suits small worlds, and gives the same events.
func StartInline(config *Config) (*Engine, error) {
	return newEngine(config, func(config *C.NinegridConfig, out **C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_start_inline(config, out, e)
	})
}

func newEngine(config *Config, start func(*C.NinegridConfig, **C.NinegridEngine, *C.NinegridError) C.NinegridStatus) (*Engine, error) {
	if config == nil {
		return nil, &Error{ErrInvalidArgument, "the config is nil"}
	}
	var out *C.NinegridEngine
	err := config.native.call(func(config *C.NinegridConfig, e *C.NinegridError) C.NinegridStatus {
		return start(config, &out, e)
	})
	if err != nil {
		return nil, err
	}
	return &Engine{newHandle(out, func(it *C.NinegridEngine) { C.ninegrid_engine_free(it) })}, nil
}

// Close finishes the calls already accepted, and frees the engine. Later calls give [ErrStopped].
// It gives the fault, if one ended the engine first. Ticks stay valid.
func (n *Engine) Close() error {
	defer n.native.close()
	err := n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_shutdown(engine, e)
	})
	if errors.Is(err, ErrStopped) {
		return nil
	}
	return err
}

func (n *Engine) take(batch *Batch, body func(*C.NinegridEngine, *C.NinegridBatch, *C.NinegridError) C.NinegridStatus) error {
	return batch.handOver(func(batch *C.NinegridBatch) error {
		return n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
			return body(engine, batch, e)
		})
	})
}

// Tick applies a batch, which may be nil, then reports the net change since the last tick. Close the
// result. Rejected commands are no error: the tick lists them.
func (n *Engine) Tick(batch *Batch) (*Tick, error) {
	var out *C.NinegridTick
	err := n.take(batch, func(engine *C.NinegridEngine, batch *C.NinegridBatch, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_tick(engine, batch, &out, e)
	})
	return newTick(out, err)
}

// Apply applies a batch, and gives the commands of it that were rejected.
func (n *Engine) Apply(batch *Batch) ([]Rejected, error) {
	var out *C.NinegridRejections
	err := n.take(batch, func(engine *C.NinegridEngine, batch *C.NinegridBatch, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_apply(engine, batch, &out, e)
	})
	if err != nil {
		return nil, err
	}
	defer C.ninegrid_rejections_free(out)
	return copyRejected(out.rejected, out.rejected_count), nil
}

// Submit hands a batch over as soon as the queue has room, without waiting for it to apply. Its
// rejections come with the next tick.
func (n *Engine) Submit(batch *Batch) error {
	return n.take(batch, func(engine *C.NinegridEngine, batch *C.NinegridBatch, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_submit(engine, batch, e)
	})
}

// TrySubmit is [Engine.Submit] that never waits: with no room it gives [ErrFull].
func (n *Engine) TrySubmit(batch *Batch) error {
	return n.take(batch, func(engine *C.NinegridEngine, batch *C.NinegridBatch, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_try_submit(engine, batch, e)
	})
}

// An Entity is one as it stands after every command so far.
type Entity struct {
	ID       uint64
	Position Position
	Z        float32
	// Its cell. With a cell_margin, the position may lie just outside it.
	Gid        uint32
	Properties Properties
}

func entityOf(it *C.NinegridEntity) Entity {
	return Entity{uint64(it.id), positionOf(it.position), float32(it.z), uint32(it.gid), propertiesOf(&it.properties)}
}

// Get looks an entity up, or gives [ErrUnknownEntity].
func (n *Engine) Get(id uint64) (Entity, error) {
	var out C.NinegridEntity
	err := n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_get(engine, C.uint64_t(id), &out, C.sizeof_NinegridEntity, e)
	})
	return entityOf(&out), err
}

// GetBatch looks many entities up at one moment. It gives those that exist, in the order of ids.
func (n *Engine) GetBatch(ids []uint64) (found []Entity, err error) {
	out, statuses := make([]C.NinegridEntity, len(ids)), make([]C.NinegridStatus, len(ids))
	err = n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_get_batch(engine, lend[C.uint64_t](ids), C.size_t(len(ids)),
			lend[C.NinegridEntity](out), C.sizeof_NinegridEntity, lend[C.NinegridStatus](statuses), e)
	})
	for i, status := range statuses {
		if err == nil && status == C.NINEGRID_OK {
			found = append(found, entityOf(&out[i]))
		}
	}
	return found, err
}
