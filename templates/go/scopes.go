package atenbind

import (
	"atenbind/raw"
	"runtime"
)

// The library keeps its modes by thread, and a goroutine may change threads at any time. So a mode can be set only for
// the length of a function, during which the goroutine keeps its thread and no other goroutine runs there.
func scoped(enter func() (leave func() error, err error), body func() error) (err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	leave, err := enter()
	if err != nil {
		return err
	}
	defer func() {
		if failure := leave(); err == nil {
			err = failure
		}
	}()
	return body()
}

func withFlag(get func() int32, set func(int32), value bool, body func() error) error {
	return scoped(func() (func() error, error) {
		before := get()
		set(boolArg(value))
		return func() error { set(before); return nil }, nil
	}, body)
}

// GradEnabled tells whether this goroutine's operators are recorded for autograd.
func GradEnabled() bool { return raw.GradEnabled() != 0 }

// InferenceEnabled tells whether this goroutine is in inference mode.
func InferenceEnabled() bool { return raw.InferenceEnabled() != 0 }

// WithGradEnabled runs body with autograd on or off. Like every scope, it does not reach goroutines that body starts.
func WithGradEnabled(enabled bool, body func() error) error {
	return withFlag(raw.GradEnabled, raw.SetGradEnabled, enabled, body)
}

// NoGrad runs body with autograd off.
func NoGrad(body func() error) error { return WithGradEnabled(false, body) }

// InferenceMode runs body in inference mode.
func InferenceMode(body func() error) error {
	// Leaving inference mode turns grad mode on, so that is restored around it.
	return NoGrad(func() error { return withFlag(raw.InferenceEnabled, raw.SetInferenceEnabled, true, body) })
}

// WithDevice runs body with that npu as the current one.
func WithDevice(device int32, body func() error) error {
	return scoped(func() (func() error, error) {
		before, err := NpuCurrentDevice()
		if err != nil {
			return nil, err
		}
		return func() error { return npuSetDevice(&before) }, npuSetDevice(&device)
	}, body)
}

// WithStream runs body with the stream, and its device, as the current ones.
func WithStream(stream *Stream, body func() error) error {
	device, err := stream.DeviceIndex()
	if err != nil {
		return err
	}
	return WithDevice(device, func() error {
		before, err := StreamCurrent(nil)
		if err != nil {
			return err
		}
		defer before.Close()
		return scoped(func() (func() error, error) { return before.setCurrent, stream.setCurrent() }, body)
	})
}

// WithPool runs body with its allocations on the device coming from a private pool.
func WithPool(pool int64, device *int32, body func() error) error {
	return scoped(func() (func() error, error) {
		return func() error { return npuPoolEnd(pool, device) }, npuPoolBegin(pool, device)
	}, body)
}

// Capture records what body issues on the current stream, so it belongs inside WithStream. A pool of 0 makes a new one.
func (self *Graph) Capture(pool int64, mode GraphCaptureMode, body func() error) error {
	return scoped(func() (func() error, error) { return self.captureEnd, self.captureBegin(pool, mode) }, body)
}
