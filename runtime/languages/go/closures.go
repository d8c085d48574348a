package atenbind

// #include <stdint.h>
// #include <stdlib.h>
// void atenbindEnter(void *context, uintptr_t call);
// void atenbindRelease(void *context);
import "C"

import (
	"atenbind/raw"
	"runtime"
	"runtime/cgo"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// The failures of closures on their way through the library, by token. Each returns the error or resumes the panic.
// One that libtorch dropped reaches no caller, so only the latest are kept.
const keptFailures = 256

var (
	pendingFailures sync.Map
	lastToken       atomic.Uint64
)

func closureFailure(token uint64) error {
	if resume, found := pendingFailures.LoadAndDelete(token); found {
		return resume.(func() error)()
	}
	return nil
}

func (self *Call) sendBack(message string, resume func() error) {
	token := lastToken.Add(1)
	pendingFailures.Delete(token - keptFailures)
	if self.Fail(ErrorKindRuntime, strings.ReplaceAll(message, "\x00", " "), &token) == nil {
		pendingFailures.Store(token, resume)
	}
}

//export atenbindEnter
func atenbindEnter(context unsafe.Pointer, handle C.uintptr_t) {
	current := takeCall(raw.Call(handle))
	defer current.Close()
	hasReturned := false
	defer func() {
		if !hasReturned {
			cause := recover()
			if cause == nil {
				// runtime.Goexit cannot be stopped, and abandons the library's frames with the modes that they have set.
				// Go ends a thread whose goroutine exits while locked to it, so no other goroutine inherits those.
				runtime.LockOSThread()
			}
			current.sendBack("a Go function panicked", func() error { panic(cause) })
		}
	}()
	if err := (*cgo.Handle)(context).Value().(func(*Call) error)(current); err != nil {
		current.sendBack(err.Error(), func() error { return err })
	}
	hasReturned = true
}

//export atenbindRelease
func atenbindRelease(context unsafe.Pointer) {
	(*cgo.Handle)(context).Delete()
	C.free(context)
}

// NewClosure makes a closure that handles its Call itself. Each type of closure has a typed constructor, such as
// NewGradientHook. An error or a panic in a closure comes back out of the call that led to it.
func NewClosure(body func(*Call) error) (*Closure, error) {
	context := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(context) = cgo.NewHandle(body)
	var result raw.Closure
	failure := raw.ClosureNew(&result, C.atenbindEnter, context, C.atenbindRelease)
	return takeClosure(result), takeError(failure)
}

// Backward is what the backward of a CustomFunction is given.
type Backward struct {
	// Gradients has the gradient of each output.
	Gradients []*Tensor
	Saved     []*Tensor
	// NeedsGradient says for each input whether its gradient is wanted.
	NeedsGradient []bool
}

// CustomFunction is a function of inputs with a derivative of your own. forward runs with autograd off. backward returns
// the gradient of each input, or nil for it. It can be differentiated in turn if what was saved are inputs and outputs.
func CustomFunction(
	inputs []*Tensor, forward func() (outputs, saved []*Tensor, err error), backward func(Backward) ([]*Tensor, error),
) ([]*Tensor, error) {
	var outputs, saved []*Tensor
	if err := NoGrad(func() (err error) { outputs, saved, err = forward(); return }); err != nil {
		return nil, err
	}
	closure, err := NewCustomBackward(func(gradients, saved []*Tensor, needsGradient []bool) ([]*Tensor, error) {
		return backward(Backward{gradients, saved, needsGradient})
	})
	if err != nil {
		return nil, err
	}
	defer closure.Close()
	return AutogradFunction(inputs, outputs, closure, saved, nil, nil)
}

// OnGradient calls hook with each gradient of the tensor, which a tensor that it returns replaces. It gives the number
// for RemoveHook.
func (self *Tensor) OnGradient(hook func(gradient *Tensor) (*Tensor, error)) (int64, error) {
	closure, err := NewGradientHook(hook)
	if err != nil {
		return 0, err
	}
	defer closure.Close()
	return self.RegisterHook(closure)
}

// OnWarning sends libtorch's warnings to handler. SetWarningHandler(nil) sends them to standard error again.
func OnWarning(handler func(message string)) error {
	closure, err := NewWarningHandler(func(message string) error { handler(message); return nil })
	if err != nil {
		return err
	}
	defer closure.Close()
	return SetWarningHandler(closure)
}
