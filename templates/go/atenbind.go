// Package atenbind has every PyTorch operator, on the CPU or a simulated Ascend NPU.
//
// An operator's function is named after its C symbol: ab_aten_add_tensor is AtenAddTensor. Passing nil gives an
// argument its default, or None where it is optional and has no other default. A tensor that an operator leaves
// undefined is nil.
package atenbind

import (
	"atenbind/raw"
	"fmt"
)

func init() {
	if found := raw.AbiVersion(); found != raw.AB_ABI_VERSION {
		const hint = "generate and build both with one atenbind"
		panic(fmt.Sprintf("atenbind: the library has ABI version %d, but these bindings need %d: %s",
			found, raw.AB_ABI_VERSION, hint))
	}
	collectWhenDeviceIsFull()
}

// Version is atenbind's release.
func Version() string { return copyText(raw.Version()) }

// TorchVersion is the PyTorch release that the library was compiled against.
func TorchVersion() string { return copyText(raw.TorchVersion()) }

// LiveHandles counts the tensor, generator, storage and stream handles that are out and not yet freed.
func LiveHandles() int64 { return raw.LiveHandles() }

// Ptr makes an argument that could also have been nil.
func Ptr[T any](value T) *T { return &value }

// Error says why a call failed. Every error from this package is an *Error.
type Error struct {
	Kind ErrorKind
	// Operator is such as "aten::add.Tensor", or the name of the runtime function.
	Operator string
	// Message is the operator's name, a colon and the cause.
	Message string
}

func (self *Error) Error() string { return self.Message }

func newError(kind ErrorKind, operator, format string, values ...any) error {
	return &Error{kind, operator, operator + ": " + fmt.Sprintf(format, values...)}
}

func takeError(failure raw.Error) error {
	if failure == 0 {
		return nil
	}
	defer raw.ErrorFree(failure)
	kind := ErrorKind(raw.ErrorGetKind(failure))
	return &Error{kind, copyText(raw.ErrorOperator(failure)), copyText(raw.ErrorMessage(failure))}
}
