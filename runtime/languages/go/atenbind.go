// Package atenbind has every PyTorch operator, on the CPU, an accelerator or a simulated Ascend NPU.
//
//	x, err := atenbind.AtenRandnWith([]int64{2, 3}, atenbind.TensorOptions{})
//	if err != nil {
//		return err
//	}
//	total, err := x.Relu().Sum(nil).Float64()
//
// An operator's function is named after its C symbol: ab_aten_add_tensor is AtenAddTensor. Passing nil gives an
// argument its default, or None where it is optional and has no other default. A tensor that an operator leaves
// undefined is nil. Where three or more arguments have defaults, a second spelling that ends in With takes those as a
// struct.
//
// Most operators are methods of Tensor too. One that gives a single tensor returns no error, so that calls chain: if it
// fails, the tensor stands for the error, which every later call on it returns, and Err reads.
package atenbind

import (
	"atenbind/raw"
	"fmt"
)

func init() {
	setLimit()
	collectWhenDeviceIsFull()
}

// Ptr makes an argument that could also have been nil.
func Ptr[T any](value T) *T { return &value }

// Error says why a call failed. Every error from this package is an *Error, but for those that your own
// callbacks return.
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
	if own := closureFailure(raw.ErrorToken(failure)); own != nil {
		return own
	}
	kind := ErrorKind(raw.ErrorGetKind(failure))
	return &Error{kind, copyText(raw.ErrorOperator(failure)), copyText(raw.ErrorMessage(failure))}
}
