package atenbind

import "C"

import (
	"atenbind/raw"
	"math"
	"unsafe"
)

// The names here each have a capital letter, so that no argument of an operator can hide one.

var negativeZero = math.Copysign(0, -1)

func valueOr[T any](value *T, otherwise T) T {
	if value == nil {
		return otherwise
	}
	return *value
}

// unlessNil gives an argument that may be None its default where its option is nil.
func unlessNil[T any](isNil bool, option *T) *T {
	if isNil {
		return nil
	}
	return option
}

func listOr[T any](items, otherwise []T) []T {
	if items == nil {
		return otherwise
	}
	return items
}

func mapList[T, U any](items []T, convert func(T) U) []U {
	if items == nil {
		return nil
	}
	converted := make([]U, len(items))
	for index, item := range items {
		converted[index] = convert(item)
	}
	return converted
}

func boolArg(value bool) int32 {
	if value {
		return 1
	}
	return 0
}

func optionalArg[T any](given *T) (value T, isNull int32) {
	return valueOr(given, value), boolArg(given == nil)
}

// A length that does not fit becomes a negative one, which the library refuses.
func listArg[T any](items []T) (*T, int32) {
	if len(items) == 0 {
		return nil, 0
	}
	if len(items) > math.MaxInt32 {
		return nil, math.MinInt32
	}
	return &items[0], int32(len(items))
}

func optionalListArg[T any](items []T) (*T, int32) {
	if items == nil {
		return nil, raw.AB_NONE
	}
	return listArg(items)
}

func copyText(text *byte) string { return C.GoString((*C.char)(unsafe.Pointer(text))) }

func takeString(text *byte) string {
	defer raw.ListFree(unsafe.Pointer(text))
	return copyText(text)
}

func takeBool(value int32) bool { return value != 0 }

func takeNumber[T any](value T) T { return value }

func takeEnum[U, T ~int32](value T) U { return U(value) }

func enumsArg[U, T ~int32](values []T) []U { return mapList(values, takeEnum[U, T]) }

func takeList[T, U any](items *T, length int32, take func(T) U) []U {
	defer raw.ListFree(unsafe.Pointer(items))
	return mapList(unsafe.Slice(items, length), take)
}

func textOrError(text string, err error) string {
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return text
}
