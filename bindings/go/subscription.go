package ninegrid

// #include <ninegrid.h>
import "C"

import (
	"context"
	"errors"
	"sync"
)

// A Subscription delivers every tick since [Engine.Subscribe], in order. It is safe for concurrent use.
type Subscription struct {
	native *handle[*C.NinegridSubscription]
	turn   sync.Mutex
}

// Subscribe delivers every later tick, whoever runs it. At least capacity ticks are buffered, up to
// 65,536. The engine never waits for a subscriber.
func (n *Engine) Subscribe(capacity int) (*Subscription, error) {
	var out *C.NinegridSubscription
	err := n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_subscribe(engine, C.size_t(max(capacity, 0)), &out, e)
	})
	if err != nil {
		return nil, err
	}
	free := func(it *C.NinegridSubscription) { C.ninegrid_subscription_free(it) }
	return &Subscription{native: newHandle(out, free)}, nil
}

// Nothing interrupts a call to C, so a wait is made of short ones.
const waitMs = 20

// Next waits for the next tick. Close the result. It gives a [*LagError] if ticks were dropped,
// [ErrStopped] after the last tick, and the context's error within about 20 ms of its end.
func (s *Subscription) Next(ctx context.Context) (*Tick, error) {
	var out *C.NinegridTick
	var missed C.uint64_t
	for ctx.Err() == nil {
		err := s.native.call(func(ticks *C.NinegridSubscription, e *C.NinegridError) C.NinegridStatus {
			s.turn.Lock()
			defer s.turn.Unlock()
			return C.ninegrid_subscription_next(ticks, waitMs, &out, &missed, e)
		})
		if errors.Is(err, Code(C.NINEGRID_LAGGED)) {
			return nil, &LagError{uint64(missed)}
		}
		if !errors.Is(err, Code(C.NINEGRID_TIMED_OUT)) {
			return newTick(out, err)
		}
	}
	return nil, ctx.Err()
}

// Close ends the subscription, and any wait in [Subscription.Next]. It never fails.
func (s *Subscription) Close() error {
	s.native.close()
	return nil
}

// Picture gives who saw whom at the last tick, as one tick of that number in which everything enters.
// A subscriber that is late or has lagged forgets what it knew, applies this, and skips the ticks up
// to its number. Close the result.
func (n *Engine) Picture() (*Tick, error) {
	var out *C.NinegridTick
	err := n.native.call(func(engine *C.NinegridEngine, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_picture(engine, &out, e)
	})
	return newTick(out, err)
}
