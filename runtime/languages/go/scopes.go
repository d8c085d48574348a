package atenbind

import "runtime"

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

func withFlag(get func() bool, set func(bool), value bool, body func() error) error {
	return scoped(func() (func() error, error) {
		before := get()
		set(value)
		return func() error { set(before); return nil }, nil
	}, body)
}

// WithGradEnabled runs body with autograd on or off. Like every scope, it does not reach goroutines that body starts.
func WithGradEnabled(enabled bool, body func() error) error {
	return withFlag(GradEnabled, setGradEnabled, enabled, body)
}

// NoGrad runs body with autograd off.
func NoGrad(body func() error) error { return WithGradEnabled(false, body) }

// InferenceMode runs body in inference mode.
func InferenceMode(body func() error) error {
	// Leaving inference mode turns grad mode on, so that is restored around it.
	return NoGrad(func() error { return withFlag(InferenceEnabled, setInferenceEnabled, true, body) })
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
	device, err := stream.Device()
	if err != nil {
		return err
	}
	return WithCurrentDevice(device, func() error {
		before, err := device.CurrentStream()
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

// WithCurrentDevice runs body with the device as the one that its type means when given no index, for any type.
func WithCurrentDevice(device Device, body func() error) error {
	return scoped(func() (func() error, error) {
		before, err := device.Current()
		if err != nil {
			return nil, err
		}
		return before.setCurrent, device.setCurrent()
	}, body)
}

func withAutocast(device Device, dtype *Dtype, body func() error) error {
	return scoped(func() (func() error, error) {
		wasEnabled, before, err := AutocastGet(device)
		if err != nil {
			return nil, err
		}
		return func() error { return autocastSet(device, wasEnabled, &before) }, autocastSet(device, dtype != nil, dtype)
	}, body)
}

// Autocast runs body with the operators on this type of device in dtype where that is safe.
func Autocast(device Device, dtype Dtype, body func() error) error {
	return withAutocast(device, &dtype, body)
}

// NoAutocast runs body with autocast off for this type of device.
func NoAutocast(device Device, body func() error) error { return withAutocast(device, nil, body) }
