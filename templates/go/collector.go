package atenbind

// void atenbindCollect(void *context);
import "C"

import (
	"atenbind/raw"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// A cell holds a handle and has the finaliser. Setting one costs about as much as a small operator, so closed cells
// are used again with theirs still set.
type cell struct {
	handle uintptr
	bytes  int64
	free   func(uintptr)
}

var spareCells = sync.Pool{New: func() any {
	fresh := new(cell)
	runtime.SetFinalizer(fresh, (*cell).empty)
	return fresh
}}

func (self *cell) empty() {
	if self.handle != 0 {
		self.free(self.handle)
		self.handle = 0
		heldBytes.Add(-self.bytes)
	}
}

func (self *cell) recycle() {
	self.empty()
	spareCells.Put(self)
}

func newCell(handle uintptr, bytes uint64, free func(uintptr)) *cell {
	held := spareCells.Get().(*cell)
	*held = cell{handle, int64(bytes), free}
	if heldBytes.Add(int64(bytes)) > leastGrowth+2*survivingBytes.Load() {
		collectOverLimit()
	}
	return held
}

// Go's collector cannot be told of memory outside its heap. So tensors are counted here, and a collection is forced
// when they have doubled since the last one.
const leastGrowth = 128 << 20

var (
	heldBytes      atomic.Int64
	survivingBytes atomic.Int64
	pacing         sync.Mutex
)

func collectOverLimit() {
	pacing.Lock()
	defer pacing.Unlock()
	if heldBytes.Load() > leastGrowth+2*survivingBytes.Load() {
		Collect()
	}
}

// Collect frees every handle that can no longer be reached, and returns when that is done.
func Collect() {
	runtime.GC()
	// Finalisers run in batches, in no order within one. The first marker may share a batch with ours; the second cannot.
	awaitMarker()
	awaitMarker()
	survivingBytes.Store(heldBytes.Load())
}

func awaitMarker() {
	done := make(chan struct{})
	runtime.SetFinalizer(new(cell), func(*cell) { close(done) })
	runtime.GC()
	// One goroutine runs all finalisers, and it may be blocked in someone else's, or be this one.
	timeout := time.NewTimer(time.Second)
	defer timeout.Stop()
	select {
	case <-done:
	case <-timeout.C:
	}
}

//export atenbindCollect
func atenbindCollect(unsafe.Pointer) { Collect() }

func collectWhenDeviceIsFull() {
	// This fails only in a library with no simulated device, which then cannot fill.
	raw.ErrorFree(raw.NpuAddOomHook(C.atenbindCollect, nil))
}
