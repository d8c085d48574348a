package atenbind

import (
	"atenbind/raw"
	"runtime"
	"unsafe"
)

// Element is a Go type that is laid out as one of the dtypes.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64 | complex64 | complex128
}

func dtypeOf[T Element]() Dtype {
	switch any(*new(T)).(type) {
	case bool:
		return DtypeBool
	case int8:
		return DtypeInt8
	case int16:
		return DtypeInt16
	case int32:
		return DtypeInt32
	case int64:
		return DtypeInt64
	case uint8:
		return DtypeUint8
	case uint16:
		return DtypeUint16
	case uint32:
		return DtypeUint32
	case uint64:
		return DtypeUint64
	case float32:
		return DtypeFloat32
	case float64:
		return DtypeFloat64
	case complex64:
		return DtypeComplex64
	}
	return DtypeComplex128
}

// FromSlice copies row-major values into a new tensor.
func FromSlice[T Element](values []T, shape []int64, device Device) (*Tensor, error) {
	return FromBytes(asBytes(values), shape, dtypeOf[T](), device)
}

// FromBytes copies row-major data of any dtype, including those that Go has no type for.
func FromBytes(data []byte, shape []int64, dtype Dtype, device Device) (*Tensor, error) {
	var result raw.Tensor
	sizes, ndim := listArg(shape)
	failure := raw.TensorFromData(
		&result, startOf(data), uint64(len(data)), sizes, ndim, raw.Dtype(dtype), raw.Device(device))
	return takeTensor(result), takeError(failure)
}

// ToSlice copies the values out in row-major order. T must match the dtype.
func ToSlice[T Element](tensor *Tensor) ([]T, error) {
	dtype, err := tensor.Dtype()
	if err != nil {
		return nil, err
	}
	if dtype != dtypeOf[T]() {
		return nil, newError(ErrorKindType, "ToSlice", "the tensor holds %v, not %v", dtype, dtypeOf[T]())
	}
	return copyOut[T](tensor)
}

// Bytes copies the data out in row-major order, whatever the dtype.
func (self *Tensor) Bytes() ([]byte, error) { return copyOut[byte](self) }

// Shape gives the size of each dimension.
func (self *Tensor) Shape() ([]int64, error) { return self.perDimension(raw.TensorShape) }

// Strides gives the step of each dimension, in elements.
func (self *Tensor) Strides() ([]int64, error) { return self.perDimension(raw.TensorStrides) }

func (self *Tensor) perDimension(read func(raw.Tensor, *int64, int32) raw.Error) ([]int64, error) {
	defer runtime.KeepAlive(self)
	ndim, err := self.Ndim()
	if err != nil {
		return nil, err
	}
	values := make([]int64, ndim)
	room, _ := listArg(values)
	if err := takeError(read(self.handle(), room, ndim)); err != nil {
		return nil, err
	}
	return values, nil
}

func copyOut[T Element](tensor *Tensor) ([]T, error) {
	defer runtime.KeepAlive(tensor)
	nbytes, err := tensor.Nbytes()
	if err != nil {
		return nil, err
	}
	values := make([]T, nbytes/uint64(unsafe.Sizeof(*new(T))))
	if err := takeError(raw.TensorCopyData(tensor.handle(), startOf(asBytes(values)), nbytes)); err != nil {
		return nil, err
	}
	return values, nil
}

func asBytes[T Element](values []T) []byte {
	if len(values) == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}

func startOf(data []byte) unsafe.Pointer {
	if len(data) == 0 {
		return nil
	}
	return unsafe.Pointer(&data[0])
}
