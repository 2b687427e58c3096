package ninegrid

// #include <ninegrid.h>
import "C"

// A Recorder is a recording that is being written. It is safe for concurrent use. Keep it: the
// garbage collector ends the recording of one that is dropped.
type Recorder struct {
	native *handle[*C.NinegridRecorder]
	// Written once, as the handle closes.
	outcome *error
}

// Record writes a snapshot and then every command and tick to a new file, for `ninegrid replay`. A
// file that exists is refused and left alone. At maxBytes, or if the disk is full or too slow, the
// recording stops and the engine goes on. Close the result.
func (n *Engine) Record(path string, maxBytes uint64) (*Recorder, error) {
	var out *C.NinegridRecorder
	err := n.native.use(func(engine *C.NinegridEngine) error {
		return callWithText(path, func(path *C.char, e *C.NinegridError) C.NinegridStatus {
			return C.ninegrid_record(engine, path, C.uint64_t(maxBytes), &out, e)
		})
	})
	if err != nil {
		return nil, err
	}
	var outcome error
	finish := func(it *C.NinegridRecorder) {
		outcome = call(func(e *C.NinegridError) C.NinegridStatus { return C.ninegrid_recorder_finish(it, e) })
	}
	return &Recorder{newHandle(out, finish), &outcome}, nil
}

// Check gives how many bytes have been written, or [ErrRecording] if the recording has stopped by itself.
func (r *Recorder) Check() (uint64, error) {
	var written C.uint64_t
	err := r.native.call(func(recorder *C.NinegridRecorder, e *C.NinegridError) C.NinegridStatus {
		return C.ninegrid_recorder_check(recorder, &written, e)
	})
	return uint64(written), err
}

// Close ends the recording, and waits until all is written. It gives [ErrRecording] if the recording
// stopped early.
func (r *Recorder) Close() error {
	r.native.close()
	return *r.outcome
}
